//! What an import into a world in play brings, and what came of it.

use std::collections::HashSet;

use crate::campaign::read::contents::Contents;
use crate::model::{EntityId, RevisionId};

/// Sources as they are now.
pub struct Refresh {
    pub contents: Contents,
    /// The entities of `contents` that only stand for one of the world, and its ID there.
    pub stand_ins: Vec<(EntityId, EntityId)>,
    /// The roots and paths of earlier imports that are no longer there.
    pub missing: HashSet<(usize, String)>,
    pub source: String,
}

#[derive(Default)]
pub struct Refreshed {
    pub revision: RevisionId,
    pub added: usize,
    pub updated: usize,
    pub unchanged: usize,
    /// Hidden until now for lack of a mark.
    pub opened: usize,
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
