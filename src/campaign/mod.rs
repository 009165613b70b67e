//! The operations on worlds and their rules. A [`Reader`] is the only way to read, and a method of
//! [`Campaign`] the only way to write.

mod allowance;
mod arrival;
pub mod batch;
mod chronicle;
mod connections;
mod contents;
mod corrections;
mod dating;
mod embedding;
mod grant;
mod history;
mod invites;
mod listing;
mod lookup;
mod names;
mod reader;
mod reimport;
mod request;
mod rolls;
mod shown;
mod timeline;
mod timers;
mod turns;
mod upkeep;
mod warnings;
mod worlds;

use std::path::Path;
use std::sync::Arc;

pub use self::arrival::Arrival;
pub use self::chronicle::{Cut, Entry, Strand};
pub use self::connections::{ACCESS_SECONDS, Tokens, is_access_token};
pub use self::contents::Contents;
pub use self::history::{Rewound, Target};
pub use self::invites::{Seat, is_token, new_token};
pub use self::listing::{Filter, List};
pub use self::lookup::{EntityQuery, Wording};
pub use self::reader::{Audience, Reader, SceneView, WorldInfo};
pub use self::reimport::{Finding, Known, Memory, Refresh, Refreshed};
pub use self::request::Request;
pub use self::rolls::roll_all;
pub use self::timeline::EventQuery;
pub use self::timers::{Reminder, Reminders};
pub use self::turns::{DEFAULT_WORLD, NewTurn, Report};
pub use self::worlds::{NewCalendar, NewCheckpoint, WorldFields, Written};

pub use crate::store::{Author, Credential, FILE_NAME, Restored, RestoredWorld, Revision, Tie, TieChange, Version};

use self::allowance::{Allowances, Turn};
use self::grant::Grant;
use crate::cancel::Cancel;
use crate::error::{Error, Result, refuse};
use crate::meaning::{Meaning, Models};
use crate::model::Id;
use crate::search::{Indexes, Searcher};
use crate::store::{Seed, Store, Transaction};

/// A handle on a save. Clones share it.
#[derive(Clone)]
pub struct Campaign {
    store: Store,
    indexes: Arc<Indexes>,
    meaning: Arc<Meaning>,
    allowances: Arc<Allowances>,
    grant: Grant,
    only_world: Option<Id>,
    /// A world, and the revision that it must be at for a write.
    expected: Option<(Id, u64)>,
}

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
        let (indexes, meaning) = (Indexes::new(store.path()).into(), Meaning::new(None, store.path()).into());
        let grant = Grant::GameMaster(Author::Model);
        Self { store, indexes, meaning, allowances: Arc::default(), grant, only_world: None, expected: None }
    }

    /// A handle that recalls by meaning too, whenever a model is installed among `models`.
    pub fn with_models(self, models: Option<Models>) -> Self {
        Self { meaning: Meaning::new(models, self.path()).into(), ..self }
    }

    /// Opens the save now. Returns the fingerprint of the file that it was made from.
    pub fn open(&self) -> Result<Option<u64>> {
        self.store.read(|save| save.origin())
    }

    /// Only this save's servers can make it.
    pub fn signature(&self, text: &str) -> Result<blake3::Hash> {
        Ok(blake3::keyed_hash(&self.own_store()?.read(|save| save.signing_key())?, text.as_bytes()))
    }

    /// The save's file.
    pub fn path(&self) -> &Path {
        self.store.path()
    }

    /// A handle whose writes fail with [`Error::Overtaken`] once `world` has left `revision`.
    pub fn only_at(&self, world: Id, revision: u64) -> Self {
        Self { expected: Some((world, revision)), ..self.clone() }
    }

    /// A handle whose waits, searches and writes end with `cancel`.
    pub fn until(&self, cancel: Cancel) -> Self {
        Self { store: self.store.until(cancel), ..self.clone() }
    }

    /// An invite's calls are counted.
    fn take_turn(&self) -> Result<Option<Turn<'_>>> {
        let Grant::Invite { id, .. } = self.grant else { return Ok(None) };
        self.allowances.take(id).map(Some)
    }

    pub fn read<T>(&self, world: Id, audience: &Audience, read: impl FnOnce(&Reader) -> Result<T>) -> Result<T> {
        self.admit(audience)?;
        self.admit_world(world)?;
        let _turn = self.take_turn()?;
        self.store.read(|save| read(&self.reader(save.world(world)?, audience)?))
    }

    /// As [`Self::read`], with the world's search index in the same view and at the same revision.
    pub fn search<T>(
        &self,
        world: Id,
        audience: &Audience,
        read: impl FnOnce(&Reader, &Searcher) -> Result<T>,
    ) -> Result<T> {
        self.admit(audience)?;
        self.admit_world(world)?;
        let _turn = self.take_turn()?;
        self.indexes.read(&self.store, world, |data, index| {
            let reader = self.reader(data, audience)?;
            let link_ends = |id: Id| Ok(reader.link(id)?.map(|link| [link.from, link.to]));
            read(&reader, &Searcher::new(index, reader.sight()?, &link_ends, self.store.cancel()))
        })
    }

    /// Reads every world, last changed first.
    pub fn each_world<T>(&self, audience: &Audience, read: impl Fn(&Reader) -> Result<T>) -> Result<Vec<T>> {
        self.admit(audience)?;
        let _turn = self.take_turn()?;
        self.store.read(|save| {
            let mut worlds = Vec::new();
            for data in save.worlds()?.into_iter().filter(|data| self.knows_world(data.id)) {
                let head = data.head()?;
                worlds.push((std::cmp::Reverse((head.updated_at, head.write_number)), data));
            }
            worlds.sort_by_key(|(order, _)| *order);
            worlds.into_iter().map(|(_, data)| read(&self.reader(data, audience)?)).collect()
        })
    }

    fn write<T>(&self, write: impl FnOnce(&mut Transaction) -> Result<T>) -> Result<T> {
        self.own_store()?.write(|transaction| {
            if let Grant::GameMaster(author) = self.grant {
                transaction.author = author;
            }
            if let Some((world, revision)) = self.expected
                && transaction.snapshot().world(world)?.head()?.revision != revision
            {
                return Err(Error::Overtaken);
            }
            write(transaction)
        })
    }

    /// The file itself, which is the game master's.
    fn own_store(&self) -> Result<&Store> {
        if self.is_for_players() {
            refuse!("This connection is for players, and cannot change a world.");
        }
        Ok(&self.store)
    }
}
