//! What the save knows about itself.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::kind::RecordKind;
use crate::model::Timestamp;

#[derive(Default, Serialize, Deserialize)]
pub struct Register {
    pub created_at: Timestamp,
    /// A fingerprint of the SQLite save that this one was made from.
    pub origin: Option<u64>,
    /// Signs what a client is to hand back unchanged, to any process.
    pub signing_key: [u8; 32],
    pub last_ids: BTreeMap<RecordKind, u64>,
    pub writes: u64,
    /// The marks of the worlds that were deleted since the last `compact`. Free pages and copies may have their text.
    pub deleted_worlds: Vec<u64>,
}

impl Register {
    /// The mark of a world that was deleted before an upgrade.
    pub const UNKNOWN_WORLD: u64 = 0;

    pub fn last_id(&self, kind: RecordKind) -> u64 {
        self.last_ids.get(&kind).copied().unwrap_or(0)
    }

    /// Keeps the counter from handing out `id`, or any before it.
    pub fn reserve_id(&mut self, kind: RecordKind, id: u64) {
        self.last_ids.insert(kind, self.last_id(kind).max(id));
    }
}
