//! Storing worlds that come from elsewhere.

use super::worlds::free_name;
use crate::base::error::{At, Result};
use crate::campaign::handle::Campaign;
use crate::campaign::read::contents::Contents;
use crate::dice::Chance;
use crate::model::WorldId;
use crate::store::{Author, Edit, Record, RecordKind, Revised, Snapshot, Transaction};

pub struct Arrival {
    /// Each with the ID that it had, if it came from a save.
    pub worlds: Vec<(Option<WorldId>, Contents)>,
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
                free_name(save, &world.name, None).of(format_args!("The world's name ({way_out})"))?;
            }
        }
        Ok(())
    }

    /// IDs are kept if the worlds came from a save and this one has never used any.
    pub fn store(self, transaction: &mut Transaction) -> Result<Vec<WorldId>> {
        transaction.author = Author::Import;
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
    pub fn import(&self, arrival: Arrival) -> Result<Vec<WorldId>> {
        self.write(|transaction| arrival.store(transaction))
    }

    /// Refuses what [`Self::import`] would, and stores nothing.
    pub fn rehearse_import(&self, arrival: &Arrival) -> Result<()> {
        self.own_store()?.read(|save| arrival.check_names(save))
    }
}

#[derive(Clone, Copy)]
pub(super) enum Ids {
    New,
    /// Keep every ID, and give the world this one. Only for a save that has never used an ID.
    Kept(WorldId),
}

impl Contents {
    /// Stores it as the first revision of a new world. The caller has checked its name.
    pub(super) fn store(mut self, transaction: &mut Transaction, ids: Ids, summary: String) -> Result<WorldId> {
        fn put_all(edit: &mut Edit, records: Vec<impl Record>) -> Result<()> {
            records.into_iter().try_for_each(|record| edit.put(&record))
        }
        let mut new_id = |kind: RecordKind, old: u64| match ids {
            Ids::New => transaction.next_id(kind),
            Ids::Kept(_) => transaction.reserve_id(kind, old).map(|()| old),
        };
        let id = WorldId(new_id(RecordKind::World, if let Ids::Kept(id) = ids { id.0 } else { 0 })?);
        self.renumber(new_id)?;
        let Self {
            world,
            updated_at,
            entities,
            links,
            scenes,
            events,
            checkpoints,
            game,
            messages,
            imports,
            provenances,
        } = self;
        // With its original's dice key, a what-if would show that world's coming rolls.
        transaction.found_world(id, Chance::from_os().bytes(), updated_at, |edit| {
            edit.put(&world)?;
            edit.put(&game)?;
            put_all(edit, entities)?;
            put_all(edit, links)?;
            put_all(edit, scenes)?;
            put_all(edit, events)?;
            put_all(edit, checkpoints)?;
            put_all(edit, messages)?;
            put_all(edit, provenances)?;
            put_all(edit, Vec::from_iter(Some(imports).filter(|imports| !imports.roots.is_empty())))?;
            Ok(Revised { value: (), summary })
        })?;
        Ok(id)
    }
}
