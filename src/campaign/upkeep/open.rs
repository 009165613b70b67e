//! Opening a save, or making one.

use std::path::Path;
use std::sync::Arc;

use crate::base::error::Result;
use crate::campaign::grant::Grant;
use crate::campaign::handle::Campaign;
use crate::campaign::write::arrival::Arrival;
use crate::meaning::{Meaning, Models};
use crate::search::Indexes;
use crate::store::{Seed, Store};

/// Reads the worlds that a new save starts with, and a fingerprint of the file that they are from.
pub type Origin = Box<dyn Fn() -> Result<(Arrival, u64)> + Send>;

/// What the first use does if there is no save.
pub enum IfMissing {
    Refuse,
    Create,
    Import(Origin),
}

impl Campaign {
    /// The save is opened on first use.
    pub fn new(directory: &Path, if_missing: IfMissing, snapshots_kept: usize) -> Self {
        let seed: Option<Seed> = match if_missing {
            IfMissing::Refuse => None,
            IfMissing::Create => Some(Box::new(|_| Ok(()))),
            IfMissing::Import(origin) => Some(Box::new(move |transaction| {
                let (arrival, fingerprint) = origin()?;
                arrival.store(transaction)?;
                transaction.set_origin(fingerprint)
            })),
        };
        let store = Store::new(directory, seed, snapshots_kept);
        let indexes = Indexes::new(store.path()).into();
        let meaning = Meaning::new(None, store.path()).into();
        let grant = Grant::GAME_MASTER;
        Self {
            store,
            indexes,
            meaning,
            allowances: Arc::default(),
            grant,
            only_world: None,
            expected: None,
            receipt: None,
            held: Arc::default(),
        }
    }

    /// A handle that recalls by meaning too, whenever a model is installed among `models`.
    pub fn with_models(self, models: Option<Models>) -> Self {
        Self { meaning: Meaning::new(models, self.path()).into(), ..self }
    }

    /// Opens the save now. Returns the fingerprint of the file that it was made from.
    pub fn open(&self) -> Result<Option<u64>> {
        self.store.read(|save| save.origin())
    }
}
