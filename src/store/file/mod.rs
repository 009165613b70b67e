//! The file as a whole: opening it without trusting it, sharing it, and replacing it.

mod backend;
mod draft;
mod failure;
mod format;
mod lock;
mod open;
mod shadow;

pub use self::draft::{Draft, finish_replacing, sweep_drafts};
pub(super) use self::failure::{explain, storage};
pub(super) use self::format::{CURRENT_FORMAT, format_of, has_current_index, mark_as_current};
pub(super) use self::lock::{Hold, Patience};
pub(super) use self::open::{OpenFile, build};

pub const FILE_NAME: &str = "save.redb";
/// Beside the file, for the caches.
pub const CACHE_FOLDER: &str = "index";
