//! The indexes that a process has in memory.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use super::cache;
use super::index::{Segments, WorldIndex};
use crate::base::error::{Error, Result};
use crate::base::locked::locked;
use crate::model::WorldId;
use crate::store::{Store, WorldData};

/// How many worlds' indexes stay in memory.
const LOADED_WORLDS: usize = 8;

type Slot = Arc<Mutex<Option<WorldIndex>>>;

pub struct Indexes {
    save: PathBuf,
    directory: PathBuf,
    /// Last used last.
    loaded: Mutex<Vec<(WorldId, Slot)>>,
}

impl Indexes {
    /// `save` is the save's file.
    pub fn new(save: &Path) -> Self {
        Self { save: save.into(), directory: save.with_file_name(crate::store::CACHE_FOLDER), loaded: Mutex::default() }
    }

    /// `read` gets a snapshot and an index that agrees with it. Only catching up takes turns.
    pub fn read<T>(
        &self,
        store: &Store,
        world: WorldId,
        read: impl FnOnce(WorldData, &Segments) -> Result<T>,
    ) -> Result<T> {
        // An unknown world must not push a loaded one out.
        store.read(|save| save.world(world).map(drop))?;
        let slot = self.slot(world);
        let mut slot = locked(&slot);
        // Locked and loaded before the snapshot is taken, so the index is never ahead of it.
        // Taken out of its slot, so a failure leaves no half-updated index behind.
        let mut index = slot.take().unwrap_or_else(|| WorldIndex::load(self.path(world), self.save.clone()));
        store.read(move |save| {
            let data = save.world(world)?;
            index.catch_up(data)?;
            let segments = index.segments();
            *slot = Some(index);
            drop(slot);
            read(data, &segments)
        })
    }

    pub fn remove(&self, world: WorldId) {
        locked(&self.loaded).retain(|(id, _)| *id != world);
        // What cannot be removed now is never read again, and `clear` reports it.
        let _ = std::fs::remove_file(self.path(world));
    }

    /// Deletes every stored index, and nothing else: a save may be in a folder that had an `index` of its own.
    pub fn clear(&self) -> Result<()> {
        if !self.directory.is_dir() {
            return Ok(());
        }
        crate::store::sweep_drafts(&self.directory);
        let entries = std::fs::read_dir(&self.directory).and_then(Iterator::collect::<Result<Vec<_>, _>>);
        for entry in entries.map_err(|cause| Error::io(format_args!("list {}", self.directory.display()), cause))? {
            let name = entry.file_name();
            let path = entry.path();
            if name.to_str().is_some_and(|name| name.starts_with(cache::PREFIX) && name.ends_with(cache::SUFFIX)) {
                std::fs::remove_file(&path)
                    .map_err(|cause| Error::io(format_args!("remove {}", path.display()), cause))?;
            }
        }
        Ok(())
    }

    fn path(&self, world: WorldId) -> PathBuf {
        self.directory.join(format!("{}{world}{}", cache::PREFIX, cache::SUFFIX))
    }

    fn slot(&self, world: WorldId) -> Slot {
        let mut loaded = locked(&self.loaded);
        let slot = loaded.iter().position(|(id, _)| *id == world).map(|at| loaded.remove(at).1).unwrap_or_default();
        if loaded.len() >= LOADED_WORLDS {
            loaded.remove(0);
        }
        loaded.push((world, slot.clone()));
        slot
    }
}

impl From<tantivy::TantivyError> for Error {
    fn from(cause: tantivy::TantivyError) -> Self {
        Self::Index(format!(
            "The search index failed ({cause}). The save is not affected: try again, or delete its folder index."
        ))
    }
}

#[test]
fn a_search_does_not_wait_for_another_in_the_same_world() {
    use crate::model::World;
    use crate::store::Revised;
    let directory = tempfile::tempdir().unwrap();
    let store = Store::new(directory.path(), Some(Box::new(|_| Ok(()))), 0);
    let founded = |edit: &mut crate::store::Edit| {
        edit.put(&World::default()).map(|value| Revised { value, summary: String::new() })
    };
    store.write(|transaction| transaction.found_world(WorldId(1), [0; 32], transaction.now(), founded)).unwrap();
    let indexes = Indexes::new(store.path());
    let is_free = indexes.read(&store, WorldId(1), |_, _| Ok(indexes.slot(WorldId(1)).try_lock().is_ok()));
    assert_eq!(is_free, Ok(true));
}
