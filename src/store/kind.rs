//! The kinds of record. Whatever depends on the kind matches on it without a wildcard, so a new
//! one does not compile until it is handled everywhere.

use enum_map::{Enum, EnumMap};
use serde::{Deserialize, Serialize};

/// The order is stored: a new kind goes last.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, Enum)]
pub enum RecordKind {
    World,
    Entity,
    Link,
    Scene,
    Event,
    Checkpoint,
    Game,
    Message,
    Imports,
    Provenance,
}

impl RecordKind {
    pub fn all() -> impl Iterator<Item = Self> {
        EnumMap::from_fn(|kind: Self| kind).into_values()
    }

    pub(super) fn table(self) -> &'static str {
        match self {
            Self::World => "worlds",
            Self::Entity => "entities",
            Self::Link => "links",
            Self::Scene => "scenes",
            Self::Event => "events",
            Self::Checkpoint => "checkpoints",
            Self::Game => "games",
            Self::Message => "messages",
            Self::Imports => "imports",
            Self::Provenance => "provenance",
        }
    }

    /// Whether its IDs come from a counter that all worlds share.
    pub(super) fn has_counter(self) -> bool {
        match self {
            Self::World | Self::Entity | Self::Link | Self::Scene | Self::Event | Self::Checkpoint => true,
            Self::Message | Self::Provenance => true,
            Self::Game | Self::Imports => false,
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct RecordKey {
    pub kind: RecordKind,
    pub id: u64,
}
