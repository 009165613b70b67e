//! Full-text search: one tantivy index per world, a cache of the store.
//!
//! The index holds words as they were written. Parts of words, inflections and typos are found at
//! query time in its vocabulary, so whether a word matches a record depends on those two alone,
//! and never on secrets elsewhere in the world.

mod analysis;
mod cache;
mod document;
mod expand;
mod index;
mod language;
mod loaded;
mod matcher;
mod query;
mod score;
mod segment;

pub use self::analysis::{Word, content_words};
pub use self::document::Source;
pub use self::loaded::Indexes;
pub use self::matcher::Sight;
pub use self::query::{Hit, Searcher};
