//! What the save knows about itself, and its latest changes. Every write changes it, so it is one row.
//!
//! A commit pays for each scattered page that it touches, and a turn would touch a path in each of
//! several trees. So small changes wait here, as durable as any row, and reach their tables together.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;

use super::index::Posting;
use super::kind::RecordKind;
use super::rows::{RowKey, Rows};
use crate::model::{Id, Timestamp};

#[derive(Default, Serialize, Deserialize)]
pub struct Ledger {
    pub created_at: Timestamp,
    /// A fingerprint of the SQLite save that this one was made from.
    pub origin: Option<u64>,
    /// Signs what a client is to hand back unchanged, to any process.
    pub signing_key: [u8; 32],
    pub last_ids: BTreeMap<RecordKind, Id>,
    pub writes: u64,
    /// The marks of the worlds that were deleted since the last `compact`. Free pages may have their text.
    pub deleted_worlds: Vec<u64>,
    /// Changes that the index and its counts do not have yet.
    pub pending_entries: BTreeMap<Posting, Pending>,
    /// Rows that their tables do not have yet. `None` removes one.
    pub pending_rows: BTreeMap<(Rows, RowKey), Option<ByteBuf>>,
    /// Under world, request ID and revision.
    pub pending_receipts: BTreeMap<(Id, String, u64), ByteBuf>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Pending {
    Added,
    Removed,
}

impl Pending {
    /// An entry is only added where it is not and removed where it is, so a second change undoes the first.
    pub fn note(self, posting: Posting, pending: &mut BTreeMap<Posting, Self>) {
        if pending.remove(&posting).is_none() {
            pending.insert(posting, self);
        }
    }

    pub fn count(self) -> i64 {
        match self {
            Self::Added => 1,
            Self::Removed => -1,
        }
    }
}

impl Ledger {
    pub fn last_id(&self, kind: RecordKind) -> Id {
        self.last_ids.get(&kind).copied().unwrap_or(0)
    }

    /// Keeps the counter from handing out `id`, or any before it.
    pub fn reserve_id(&mut self, kind: RecordKind, id: Id) {
        self.last_ids.insert(kind, self.last_id(kind).max(id));
    }
}

/// The worlds whose text a file may hold, by their marks.
#[derive(Default)]
pub struct Census {
    pub living: Vec<u64>,
    pub deleted: Vec<u64>,
}

impl Census {
    pub const UNKNOWN_WORLD: u64 = 0;
}
