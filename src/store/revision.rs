//! The journal's rows. A world's revisions form a tree, and its records show one of them, the head.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::index::{Index, Shelf};
use super::kind::{RecordKey, RecordKind};
use super::patch::Patch;
use super::ties::TieChange;
use crate::model::{CheckpointId, EntityId, InviteId, Moment, RevisionId, Timestamp};

/// A new world, a fork or an import. It is never undone, so it has no patches.
pub const FIRST_REVISION: RevisionId = RevisionId(1);

/// What a rewind must not take back.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Head {
    pub revision: RevisionId,
    pub last_revision: RevisionId,
    pub updated_at: Timestamp,
    /// Orders worlds that changed within one millisecond.
    pub write_number: u64,
    /// Decides the world's dice. Never shown or exported.
    pub dice_key: [u8; 32],
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Revision {
    pub number: RevisionId,
    /// Lower than `number`; 0 for the first revision.
    pub parent: RevisionId,
    /// Random, to tell this revision from the same number in another save or a restored backup.
    pub stamp: u64,
    /// Neither the head nor an ancestor of it.
    pub abandoned: bool,
    pub created_at: Timestamp,
    pub summary: String,
    /// The checkpoint that it made.
    pub checkpoint: Option<CheckpointId>,
    pub author: Author,
    /// It is no step of undo by itself, and is taken back with its parent.
    pub joins_step: bool,
    /// The world's clock after it.
    pub now: Option<Moment>,
}

#[derive(Debug, Default, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Author {
    #[default]
    Model,
    Desk,
    Import,
    Invite(InviteId),
    /// A turn of the adventure.
    Adventure,
    /// A turn that the server's own game master ran.
    Referee,
    /// Another telling of one.
    Narrator,
    Scribe,
}

/// A revision as it is stored. Every patch leads away from the head: back to the parent or, in an
/// abandoned revision, from the parent to it. So nothing is stored both here and in a record.
#[derive(Serialize, Deserialize)]
pub struct Step {
    pub revision: Revision,
    /// In order of key.
    pub patches: Vec<(RecordKey, Patch)>,
    pub ties: Vec<TieChange>,
}

impl Step {
    /// The shelves that list its number.
    pub fn shelves(&self) -> impl Iterator<Item = Shelf> {
        let entities = self.patches.iter().filter(|(key, _)| key.kind == RecordKind::Entity);
        let changed = entities.map(|(key, _)| Index::RevisionsOf.of(key.id));
        let tied: BTreeSet<EntityId> = self.ties.iter().flat_map(|change| change.tie.owners()).collect();
        let changed = changed.chain(tied.into_iter().map(|id| Index::TiesOf.of(id)));
        let by_author = match self.revision.author {
            Author::Adventure => Some(Index::Played.whole()),
            Author::Invite(_) => Some(Index::SeatRolls.whole()),
            Author::Model | Author::Desk | Author::Import | Author::Referee | Author::Narrator | Author::Scribe => None,
        };
        changed.chain(self.revision.checkpoint.map(|id| Index::Anchor.of(id))).chain(by_author)
    }
}
