//! Full-text search: one tantivy index per world, a cache of the store.
//!
//! The index holds words as they were written. Parts of words, inflections and typos are found at
//! query time in its vocabulary, so whether a word matches a record depends on those two alone,
//! and never on secrets elsewhere in the world.

mod analysis;
mod backlog;
mod cache;
mod document;
mod expand;
mod hit;
mod index;
mod language;
mod loaded;
mod matcher;
mod passages;
mod query;
mod score;
mod segment;
mod similar;
mod witnessed;

pub use self::analysis::{Word, content_words};
pub use self::backlog::Backlog;
pub use self::document::{Source, Witness};
pub use self::hit::Hit;
pub use self::language::common_words;
pub use self::loaded::Indexes;

pub use self::matcher::Scope;
pub use self::passages::Embedded;
pub use self::query::Searcher;
pub use self::segment::Segment;
pub use self::similar::Similar;
