//! Import and export.
//!
//! `files` lists what a path holds, `formats` reads each file as documents, and `draft` makes one world of them.

mod decode;
mod document;
mod draft;
mod export;
mod fields;
mod files;
mod formats;
mod forms;
mod import;
mod intake;
mod json;
mod prose;
mod report;
mod rolls;
mod room;
mod rules;
pub mod sqlite;
mod vault;
mod words;

pub use self::export::{Format, Target, is_save};
pub use self::import::Import;
pub use self::intake::{Request, read};
pub use self::report::Report;
