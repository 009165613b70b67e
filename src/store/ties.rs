//! What a revision changed about an entity without changing its record: its links, and what it carries.

use serde::{Deserialize, Serialize};

use super::codec::decode;
use super::kind::RecordKind;
use crate::base::error::Result;
use crate::model::{Entity, EntityId, Link};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct TieChange {
    pub tie: Tie,
    pub is_gained: bool,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum Tie {
    Link { from: EntityId, to: EntityId, relation: String, secret: bool },
    Carries { holder: EntityId, item: EntityId },
}

impl Tie {
    /// The entities in whose history it stands. An item has it in its own record.
    pub fn owners(&self) -> [EntityId; 2] {
        match *self {
            Self::Link { from, to, .. } => [from, to],
            Self::Carries { holder, .. } => [holder, holder],
        }
    }

    fn of(kind: RecordKind, state: Option<&[u8]>) -> Result<Option<Self>> {
        use RecordKind::{Checkpoint, Event, Game, Imports, Message, Provenance, Scene, World};
        let Some(bytes) = state else { return Ok(None) };
        Ok(match kind {
            RecordKind::Link => {
                let Link { from, to, relation, secret, .. } = decode(bytes)?;
                Some(Self::Link { from, to, relation, secret })
            }
            RecordKind::Entity => {
                let item: Entity = decode(bytes)?;
                item.holder.map(|holder| Self::Carries { holder, item: item.id })
            }
            World | Scene | Event | Checkpoint | Game | Message | Imports | Provenance => None,
        })
    }
}

/// Of one record.
pub(super) fn between(kind: RecordKind, before: Option<&[u8]>, after: Option<&[u8]>) -> Result<Vec<TieChange>> {
    let lost = Tie::of(kind, before)?;
    let gained = Tie::of(kind, after)?;
    if lost == gained {
        return Ok(Vec::new());
    }
    let sides = [(lost, false), (gained, true)].into_iter();
    Ok(sides.filter_map(|(tie, is_gained)| Some(TieChange { tie: tie?, is_gained })).collect())
}
