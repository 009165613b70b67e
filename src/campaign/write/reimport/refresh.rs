//! What an import into a world in play brings, and what came of it.

use crate::campaign::read::contents::Contents;
use crate::model::Id;

/// Sources as they are now.
pub struct Refresh {
    pub contents: Contents,
    /// The entities of `contents` that only stand for one of the world, and its ID there.
    pub stand_ins: Vec<(Id, Id)>,
    pub source: String,
}

#[derive(Default)]
pub struct Refreshed {
    pub revision: u64,
    pub added: usize,
    pub updated: usize,
    pub unchanged: usize,
    pub messages: usize,
    pub findings: Vec<(Finding, String, String)>,
}

/// Each is told with a path and the details.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Finding {
    PlayWins,
    NowHidden,
    StaysHidden,
    Renamed,
}
