//! Who was there.

use serde::{Deserialize, Serialize};

use super::facts::repointed;
use super::id::EntityId;

/// The characters who know of an event or a message. Only the game master's view has them.
#[derive(Debug, Default, Clone, PartialEq, Serialize, Deserialize)]
pub struct Witnesses {
    pub circle: Circle,
    pub ids: Vec<EntityId>,
}

#[derive(Debug, Default, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Circle {
    /// From an import or an earlier format. Those whom it names or changed know it too.
    #[default]
    Unrecorded,
    Listed,
    Everyone,
}

impl Witnesses {
    pub const EVERYONE: Self = Self { circle: Circle::Everyone, ids: Vec::new() };

    pub fn listed(ids: Vec<EntityId>) -> Self {
        Self { circle: Circle::Listed, ids }
    }

    /// Whether it is on record that a character does not know.
    pub fn leave_out(&self, character: EntityId) -> bool {
        self.circle == Circle::Listed && !self.ids.contains(&character)
    }

    pub fn add(&mut self, more: &[EntityId]) {
        if self.circle != Circle::Everyone {
            self.ids = super::facts::distinct_ids([&self.ids, more].concat());
        }
    }

    pub fn repoint(&mut self, new: impl Fn(EntityId) -> Option<EntityId>) {
        self.ids = repointed(&self.ids, new);
    }
}
