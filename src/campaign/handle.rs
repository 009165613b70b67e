//! A handle on the save. Every read and write asks here what it may see and do.

use std::path::Path;
use std::sync::Arc;

use super::allowance::{Allowances, Turn};
use super::grant::{Grant, current_invite, seat_of};
use super::read::listing::Stream;
use super::read::lookup::{EntityQuery, Found, Wording};
use super::read::reader::{Audience, Reader, View};
use super::read::timeline::EventQuery;
use crate::base::cancel::Cancel;
use crate::base::error::{Error, Result, refuse};
use crate::meaning::Meaning;
use crate::model::{Entity, Event, Id, Kind};
use crate::search::{Indexes, Searcher};
use crate::store::{Author, Store, Transaction, WorldData, unknown_world};

/// A handle on a save. Clones share it.
#[derive(Clone)]
pub struct Campaign {
    pub(super) store: Store,
    pub(super) indexes: Arc<Indexes>,
    pub(super) meaning: Arc<Meaning>,
    pub(super) allowances: Arc<Allowances>,
    pub(super) grant: Grant,
    pub(super) only_world: Option<Id>,
    /// A world, and the revision that it must be at for a write.
    pub(super) expected: Option<(Id, u64)>,
}

impl Campaign {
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
    pub(super) fn take_turn(&self) -> Result<Option<Turn<'_>>> {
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

    pub(super) fn write<T>(&self, write: impl FnOnce(&mut Transaction) -> Result<T>) -> Result<T> {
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
    pub(super) fn own_store(&self) -> Result<&Store> {
        if self.is_for_players() {
            refuse!("This connection is for players, and cannot change a world.");
        }
        Ok(&self.store)
    }
}

impl Campaign {
    pub fn find_entities<T>(
        &self,
        world: Id,
        audience: &Audience,
        (query, wording): (&EntityQuery, Option<&Wording>),
        show: impl FnOnce(&Reader, Found) -> Result<T>,
    ) -> Result<T> {
        match wording {
            Some(wording) => self.search(world, audience, |reader, searcher| {
                show(reader, reader.search_entities(searcher, wording, query)?)
            }),
            None => self.read(world, audience, |reader| show(reader, reader.list_entities(query)?)),
        }
    }
}

impl Campaign {
    /// `show` gets the events that have all of `words`, newest first.
    pub fn find_events<T>(
        &self,
        world: Id,
        audience: &Audience,
        (query, words): (&EventQuery, Option<&str>),
        show: impl FnOnce(&Reader, Stream<Event>) -> Result<T>,
    ) -> Result<T> {
        match words {
            Some(words) => self.search(world, audience, |reader, searcher| {
                show(reader, reader.search_events(searcher, words, query)?)
            }),
            None => self.read(world, audience, |reader| show(reader, reader.events(query)?)),
        }
    }
}

impl Campaign {
    /// A handle that can neither write nor see a secret, whatever is asked of it.
    pub fn for_players(&self) -> Self {
        Self { grant: Grant::Player, ..self.clone() }
    }

    /// A handle to which every other world is unknown.
    pub fn only_for(&self, world: Id) -> Self {
        Self { only_world: self.only_world.or(Some(world)), ..self.clone() }
    }

    /// The game master's look through a character's eyes.
    pub fn previewing(&self, character: Id) -> Self {
        Self { grant: if self.is_for_players() { Grant::Player } else { Grant::Preview(character) }, ..self.clone() }
    }

    /// The history will name `author` for its writes.
    pub fn writing_as(&self, author: Author) -> Self {
        Self { grant: if self.is_for_players() { self.grant } else { Grant::GameMaster(author) }, ..self.clone() }
    }

    pub fn is_for_players(&self) -> bool {
        !matches!(self.grant, Grant::GameMaster(_))
    }

    /// As its holder may hear it. A failure's message has the save's path, and is not for players.
    pub fn screened(&self, error: Error) -> Error {
        match error {
            Error::Damaged(cause)
            | Error::Storage(cause)
            | Error::Index(cause)
            | Error::Io(cause)
            | Error::Internal(cause)
                if self.is_for_players() =>
            {
                tracing::warn!("{cause}");
                Error::Storage("The save cannot be used. Tell your game master.".into())
            }
            other => other,
        }
    }

    /// The invite that this handle is.
    pub fn invite_id(&self) -> Option<Id> {
        if let Grant::Invite { id, .. } = self.grant { Some(id) } else { None }
    }

    /// Whether it is an invite that may record rolls.
    pub fn may_roll(&self) -> bool {
        matches!(self.grant, Grant::Invite { has_character: true, .. })
    }

    pub fn only_world(&self) -> Option<Id> {
        self.only_world
    }

    /// The most that this handle may see. To an invite, the players' audience means its own.
    pub fn widest_audience(&self) -> Audience {
        if self.is_for_players() { Audience::Player } else { Audience::GameMaster }
    }

    pub(super) fn admit(&self, audience: &Audience) -> Result<()> {
        match audience {
            Audience::GameMaster if self.is_for_players() => {
                refuse!(at = "includeSecrets", "This connection is for players, and shows no secrets.")
            }
            Audience::Character(_) if self.is_for_players() => {
                refuse!(at = "asCharacter", "This connection is for players, and shows no secrets.")
            }
            _ => Ok(()),
        }
    }

    pub(super) fn knows_world(&self, world: Id) -> bool {
        self.only_world.is_none_or(|only| only == world)
    }

    pub(super) fn admit_world(&self, world: Id) -> Result<()> {
        if self.knows_world(world) { Ok(()) } else { Err(unknown_world(world)) }
    }

    /// The caller has admitted the audience and the world.
    pub(super) fn reader<'a>(&self, data: WorldData<'a>, audience: &Audience) -> Result<Reader<'a>> {
        let character = match self.grant {
            Grant::GameMaster(_) | Grant::Player => return Reader::new(data, audience),
            Grant::Invite { id, .. } => seat_of(data, &current_invite(data.save(), id)?)?,
            Grant::Preview(id) => data.get::<Entity>(id)?.filter(|entity| entity.kind == Kind::Character),
        };
        match character {
            Some(character) => Ok(Reader::in_view(data, View::of_character(data, character.id, true)?)),
            None => Ok(Reader::player(data)),
        }
    }
}
