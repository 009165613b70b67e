//! The tables of postcard values under a world and an ID.

use enum_map::{Enum, EnumMap};
use redb::TableDefinition;
use serde::{Deserialize, Serialize};

use super::kind::RecordKind;

/// World, ID.
pub type RowKey = (u64, u64);

/// The order is stored: a new table goes last.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, Enum)]
pub enum Rows {
    Records(RecordKind),
    Heads,
    Journal,
    /// Under world 0.
    Invites,
    /// Under world 0.
    Connections,
}

impl Rows {
    pub fn all() -> impl Iterator<Item = Self> {
        EnumMap::from_fn(|table: Self| table).into_values()
    }

    pub fn definition(self) -> TableDefinition<'static, RowKey, &'static [u8]> {
        TableDefinition::new(match self {
            Self::Records(kind) => kind.table(),
            Self::Heads => "heads",
            Self::Journal => "journal",
            Self::Invites => "invites",
            Self::Connections => "connections",
        })
    }
}
