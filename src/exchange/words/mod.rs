//! The words by which people mark secrets, kinds and fields, in several languages.

mod labels;
mod senses;

pub use self::labels::{Labels, Verdict};
pub use self::senses::{Sense, Token, flag, has, hint_in, meaning, spaced, tokens};
