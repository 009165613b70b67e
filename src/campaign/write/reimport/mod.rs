//! Importing into a world that is in play: a merge of three, with the last import as their common past.

mod baseline;
mod chat;

mod hidden_text;
mod matching;
mod merge;
mod opening;
mod refresh;
mod review;

pub use self::refresh::{Finding, Refresh, Refreshed};
pub use self::review::Doubtful;

use self::merge::Merge;
use crate::base::error::{Error, Result};
use crate::campaign::handle::Campaign;
use crate::campaign::read::contents::Contents;
use crate::campaign::read::reader::Reader;
use crate::model::{Entity, EntityId, Imports, Kind, Outcome, Provenance, WorldId};
use crate::store::{Author, Revised, Transaction};

/// What a world knows of its earlier imports, and of the entities that new notes may link to.
#[derive(Default)]
pub struct Memory {
    pub imports: Imports,
    /// Each provenance's root and path.
    pub paths: Vec<(usize, String)>,
    pub entities: Vec<InPlay>,
}

pub struct InPlay {
    pub id: EntityId,
    pub kind: Kind,
    pub secret: bool,
    /// The name, then the aliases.
    pub names: Vec<String>,
    /// The root and path that it came from.
    pub source: Option<(usize, String)>,
}

impl Contents {
    /// Notes how each imported entity is now, for the next import to compare with.
    pub fn record_baselines(&mut self) {
        let links = baseline::by_source(&self.links);
        for provenance in &mut self.provenances {
            let Outcome::Entity(id) = provenance.outcome else { continue };
            if let Ok(at) = self.entities.binary_search_by_key(&id, |entity| entity.id) {
                provenance.baseline =
                    baseline::baseline(&self.entities[at], links.get(&id).into_iter().flatten().copied());
            }
        }
    }
}

impl Reader<'_> {
    pub fn import_memory(&self) -> Result<Memory> {
        self.require_game_master()?;
        let mut memory = Memory { imports: self.data.get(0)?.unwrap_or_default(), ..Memory::default() };
        let mut sources = std::collections::HashMap::new();
        for provenance in self.data.all::<Provenance>()? {
            let Provenance { root, path, outcome, .. } = provenance?;
            if let Outcome::Entity(id) = outcome {
                sources.insert(id, (root, path.clone()));
            }
            memory.paths.push((root, path));
        }
        for entity in self.data.all::<Entity>()? {
            let entity = entity?;
            let names = entity.names().map(Into::into).collect();
            let source = sources.remove(&entity.id);
            memory.entities.push(InPlay { id: entity.id, kind: entity.kind, secret: entity.secret, names, source });
        }
        Ok(memory)
    }
}

impl Campaign {
    /// One revision.
    pub fn import_into(&self, world: WorldId, refresh: Refresh) -> Result<Refreshed> {
        self.write(|transaction| merge_into(transaction, world, refresh))
    }

    /// What [`Self::import_into`] would do.
    pub fn rehearse_import_into(&self, world: WorldId, refresh: Refresh) -> Result<Refreshed> {
        let mut rehearsed = None;
        let dropped = self.write(|transaction| {
            rehearsed = Some(merge_into(transaction, world, refresh)?);
            // So that the transaction is dropped.
            Err(Error::Cancelled)
        });
        rehearsed.map_or(dropped, Ok)
    }
}

fn merge_into(transaction: &mut Transaction, world: WorldId, refresh: Refresh) -> Result<Refreshed> {
    transaction.author = Author::Import;
    let summary = format!("Imported from {}", refresh.source);
    let (refreshed, revision) =
        transaction.revise(world, |edit| Ok(Revised { value: Merge::new(edit).run(refresh)?, summary }))?;
    Ok(Refreshed { revision, ..refreshed })
}
