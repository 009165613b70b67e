//! Reading a world through a view. Nothing here writes.

pub mod chronicle;
pub mod contents;
pub(super) mod history;
pub mod knowledge;
pub mod leaks;
pub mod listing;
pub mod lookup;
pub mod mentions;
mod mind;
pub mod names;
pub mod played;
pub mod public;
pub mod reader;
mod shown;
pub mod throws;
pub mod timeline;
pub mod timers;
