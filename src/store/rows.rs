//! The tables of postcard values under a world and an ID.

use enum_map::{Enum, EnumMap};
use redb::TableDefinition;

use super::kind::RecordKind;

/// World, ID.
pub type RowKey = (u64, u64);

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Enum)]
pub enum Rows {
    Records(RecordKind),
    Heads,
    Journal,
    /// Under world 0.
    Invites,
    /// Its one row is under world 0 and ID 0.
    Register,
    /// Under world 0.
    Connections,
    Proceedings,
}

impl Rows {
    pub fn all() -> impl Iterator<Item = Self> {
        EnumMap::from_fn(|table: Self| table).into_values()
    }

    pub fn definition(self) -> TableDefinition<'static, RowKey, &'static [u8]> {
        TableDefinition::new(match self {
            Self::Records(kind) => kind.table(),
            Self::Heads => "heads",
            Self::Register => "register",
            Self::Journal => "journal",
            Self::Invites => "invites",
            Self::Connections => "connections",
            Self::Proceedings => "proceedings",
        })
    }
}
