//! The Obsidian vault that we export, and the parts of it that only we can read back.

mod layout;
mod off_stage;
mod read;
mod witnesses;
mod write;

pub use self::off_stage::{has_off_stage, read_off_stage};
pub use self::read::{MARK, is_own_key, is_page, prepare, read_page, texts};
pub use self::write::{leftover, write};
