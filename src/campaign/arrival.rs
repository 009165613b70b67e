//! Storing worlds that come from elsewhere.

use super::Campaign;
use super::contents::{Contents, Ids};
use super::worlds::free_name;
use crate::error::{At, Result};
use crate::model::Id;
use crate::store::{Snapshot, Transaction};

pub struct Arrival {
    /// Each with the ID that it had, if it came from a save.
    pub worlds: Vec<(Option<Id>, Contents)>,
    /// What the history says that they came from.
    pub source: String,
}

impl Arrival {
    /// Refuses a name that the save already has. Names from a save are otherwise taken as they are.
    fn check_names(&self, save: Snapshot) -> Result<()> {
        if !save.has_used_ids()? && self.worlds.iter().all(|(id, _)| id.is_some()) {
            return Ok(());
        }
        let way_out = match self.worlds.len() {
            1 => "--world or --rename sets another",
            _ => "--world picks one, and --rename renames it",
        };
        for (id, Contents { world, .. }) in &self.worlds {
            if id.is_none() || !world.name.trim().is_empty() {
                free_name(save, &world.name, None).at(format_args!("The world's name ({way_out})"))?;
            }
        }
        Ok(())
    }

    /// IDs are kept if the worlds came from a save and this one has never used any.
    pub(super) fn store(self, transaction: &mut Transaction) -> Result<Vec<Id>> {
        transaction.author = super::Author::Import;
        let keeps_ids = !transaction.snapshot().has_used_ids()?;
        self.check_names(transaction.snapshot())?;
        let stored = self.worlds.into_iter().map(|(id, mut contents)| {
            contents.record_baselines();
            let ids = id.filter(|_| keeps_ids).map_or(Ids::New, Ids::Kept);
            contents.store(transaction, ids, format!("Imported from {}", self.source))
        });
        stored.collect()
    }
}

impl Campaign {
    /// All of the worlds, or none. Returns their IDs.
    pub fn import(&self, arrival: Arrival) -> Result<Vec<Id>> {
        self.write(|transaction| arrival.store(transaction))
    }

    /// Refuses what [`Self::import`] would, and stores nothing.
    pub fn rehearse_import(&self, arrival: &Arrival) -> Result<()> {
        self.own_store()?.read(|save| arrival.check_names(save))
    }
}
