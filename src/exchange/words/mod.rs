//! The words by which people mark secrets, kinds and fields, in several languages.

mod labels;
mod senses;

pub use self::labels::{Labels, Verdict, marks_for_players};
pub use self::senses::{Sense, Token, flag, has, meaning, spaced, tokens};
