//! Checking, copying, compacting and restoring the save.

use std::path::Path;

use crate::base::error::Result;
use crate::campaign::handle::Campaign;
use crate::model::WorldId;
use crate::store::{Erased, Restored};

/// What `check` found in one world.
pub struct Checked {
    pub world: WorldId,
    pub faults: Vec<String>,
    pub revisions: u64,
    pub journal_bytes: usize,
}

impl Campaign {
    /// Verifies every page, and every index against the records.
    pub fn check(&self) -> Result<Vec<Checked>> {
        self.own_store()?.verify()?;
        self.store.read(|save| {
            let mut checked = Vec::new();
            for data in save.worlds()? {
                let faults = data.faults()?;
                let journal_bytes = data.journal_bytes()?;
                checked.push(Checked {
                    world: data.id,
                    faults,
                    revisions: data.head()?.last_revision.0,
                    journal_bytes,
                });
            }
            Ok(checked)
        })
    }

    pub fn backup(&self, directory: &Path) -> Result<()> {
        self.own_store()?.backup(directory)
    }

    /// For a server that ends cleanly: sees to it that the save has a snapshot.
    pub fn secure(&self) {
        if let Err(failure) = self.store.secure() {
            tracing::warn!("no snapshot was taken: {failure}");
        }
    }

    /// Leaves no deleted world's text anywhere in the save.
    pub fn compact(&self) -> Result<Erased> {
        let erased = self.own_store()?.compact()?;
        self.indexes.clear()?;
        self.prune_vectors()?;
        Ok(erased)
    }

    /// Puts back a backup, or the newest sound snapshot.
    pub fn restore(&self, backup: Option<&Path>) -> Result<Restored> {
        self.own_store()?.restore(backup)
    }
}
