//! Each kind of ID has a type of its own, so that one cannot stand in for another.

use std::fmt;
use std::hash::Hash;
use std::ops::RangeInclusive;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

/// A plain `u64` is the ID of a record whose kind is only known while the program runs.
pub trait Id: Copy + Ord + Hash + fmt::Display + 'static {
    const MAX: Self;
    const ALL: RangeInclusive<Self>;

    fn from_raw(raw: u64) -> Self;
    fn raw(self) -> u64;

    fn next(self) -> Self {
        Self::from_raw(self.raw().saturating_add(1))
    }

    fn previous(self) -> Self {
        Self::from_raw(self.raw().saturating_sub(1))
    }

    /// Every ID up to and with this one.
    fn and_earlier(self) -> RangeInclusive<Self> {
        Self::from_raw(0)..=self
    }
}

impl Id for u64 {
    const MAX: Self = u64::MAX;
    const ALL: RangeInclusive<Self> = 0..=u64::MAX;

    fn from_raw(raw: u64) -> Self {
        raw
    }

    fn raw(self) -> u64 {
        self
    }
}

macro_rules! ids {
    ($($name:ident,)*) => {$(
        /// They count from 1, so the default is that of no record.
        #[derive(Debug, Default, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
        #[derive(schemars::JsonSchema)]
        #[schemars(description = "", extend("x-is" = "id"))]
        pub struct $name(pub u64);

        impl Id for $name {
            const MAX: Self = Self(u64::MAX);
            const ALL: RangeInclusive<Self> = Self(0)..=Self(u64::MAX);

            fn from_raw(raw: u64) -> Self {
                Self(raw)
            }

            fn raw(self) -> u64 {
                self.0
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                self.0.fmt(f)
            }
        }

        impl FromStr for $name {
            type Err = std::num::ParseIntError;

            fn from_str(digits: &str) -> Result<Self, Self::Err> {
                digits.parse().map(Self)
            }
        }
    )*};
}

ids! {
    WorldId,
    RevisionId,
    EntityId,
    LinkId,
    SceneId,
    EventId,
    CheckpointId,
    MessageId,
    ProvenanceId,
    InviteId,
    ConnectionId,
}
