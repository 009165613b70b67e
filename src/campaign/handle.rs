//! A handle on the save. Every read and write asks here what it may see and do.

use std::path::Path;
use std::sync::Arc;

use super::allowance::{Allowances, Meter};
use super::grant::{Grant, Power, current_invite, seat_of};
use super::held::Held;
use super::read::listing::Stream;
use super::read::lookup::{EntityQuery, Found, Wording};
use super::read::reader::Reader;
use super::read::timeline::EventQuery;
use crate::base::cancel::Cancel;
use crate::base::error::{Error, Result, refuse};
use crate::meaning::Meaning;
use crate::model::{Entity, EntityId, Event, InviteId, Kind, Ref, RevisionId, Viewer, WorldId};
use crate::search::{Indexes, Searcher};
use crate::store::{Author, Store, Transaction, WorldData, unknown_world};

/// A handle on a save. Clones share it.
#[derive(Clone)]
pub struct Campaign {
    pub(super) store: Store,
    pub(super) indexes: Arc<Indexes>,
    pub(super) meaning: Arc<Meaning>,
    pub(super) allowances: Arc<Allowances>,
    pub(super) held: Arc<Held>,
    pub(super) grant: Grant,
    pub(super) only_world: Option<WorldId>,
    /// A world, and the revision that it must be at for a write.
    pub(super) expected: Option<(WorldId, RevisionId)>,
    /// Under which a write in that world leaves a receipt.
    pub(super) receipt: Option<String>,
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
    pub fn only_at(&self, world: WorldId, revision: RevisionId) -> Self {
        Self { expected: Some((world, revision)), ..self.clone() }
    }

    /// As [`Self::only_at`], and the save remembers that a write was made under `key`.
    pub fn once_for(&self, key: &str, world: WorldId, revision: RevisionId) -> Self {
        Self { receipt: Some(key.into()), ..self.only_at(world, revision) }
    }

    /// A handle whose waits, searches and writes end with `cancel`.
    pub fn until(&self, cancel: Cancel) -> Self {
        Self { store: self.store.until(cancel), ..self.clone() }
    }

    /// An invite's calls are counted.
    pub(super) fn meter(&self) -> Result<Option<Meter<'_>>> {
        self.invite_id().map(|id| self.allowances.start_call(id)).transpose()
    }

    pub fn read<T>(
        &self,
        world: WorldId,
        audience: &Viewer<Ref>,
        read: impl FnOnce(&Reader) -> Result<T>,
    ) -> Result<T> {
        self.admit(audience)?;
        self.admit_world(world)?;
        let _meter = self.meter()?;
        self.store.read(|save| read(&self.reader(save.world(world)?, audience)?))
    }

    /// As [`Self::read`], with the world's search index in the same view and at the same revision.
    pub fn search<T>(
        &self,
        world: WorldId,
        audience: &Viewer<Ref>,
        read: impl FnOnce(&Reader, &Searcher) -> Result<T>,
    ) -> Result<T> {
        self.admit(audience)?;
        self.admit_world(world)?;
        let _meter = self.meter()?;
        self.indexes.read(&self.store, world, |data, segments| {
            self.reader(data, audience)?.searching(segments, self.store.cancel(), read)
        })
    }

    /// Holds a user's message for the next batch, and returns those that are held from before.
    pub fn hold(&self, world: WorldId, message: &str) -> Result<Vec<String>> {
        self.grant.require(Power::Administer)?;
        self.store.read(|save| self.held.hold(save.world(world)?, message))
    }

    /// Reads every world, last changed first.
    pub fn each_world<T>(&self, audience: &Viewer<Ref>, read: impl Fn(&Reader) -> Result<T>) -> Result<Vec<T>> {
        self.admit(audience)?;
        let _meter = self.meter()?;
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
        self.grant.require(Power::Administer)?;
        self.write_unchecked(write)
    }

    /// The caller checks the power that it needs.
    pub(super) fn write_unchecked<T>(&self, write: impl FnOnce(&mut Transaction) -> Result<T>) -> Result<T> {
        self.store.write(|transaction| {
            transaction.author = self.grant.author;
            if let Some((world, revision)) = self.expected
                && transaction.snapshot().world(world)?.head()?.revision != revision
            {
                return Err(Error::Overtaken);
            }
            let value = write(transaction)?;
            if let Some(((world, before), key)) = self.expected.zip(self.receipt.as_ref()) {
                let revision = transaction.snapshot().world(world)?.head()?.revision;
                if revision > before {
                    transaction.put_receipt(world, revision, key, Default::default(), "")?;
                }
            }
            Ok(value)
        })
    }

    /// The file itself, which is the game master's.
    pub(super) fn own_store(&self) -> Result<&Store> {
        self.grant.require(Power::Administer)?;
        Ok(&self.store)
    }

    pub fn find_entities<T>(
        &self,
        world: WorldId,
        audience: &Viewer<Ref>,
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

    /// `show` gets the events that have all of `words`, newest first.
    pub fn find_events<T>(
        &self,
        world: WorldId,
        audience: &Viewer<Ref>,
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
        Self { grant: Grant::PLAYERS, ..self.clone() }
    }

    /// A handle to which every other world is unknown.
    pub fn only_for(&self, world: WorldId) -> Self {
        Self { only_world: self.only_world.or(Some(world)), ..self.clone() }
    }

    /// The game master's look through a character's eyes.
    pub fn previewing(&self, character: EntityId) -> Self {
        let viewer = if self.is_for_players() { Viewer::Players } else { Viewer::Seat(character) };
        Self { grant: Grant { viewer, ..Grant::PLAYERS }, ..self.clone() }
    }

    /// The history will name `author` for its writes.
    pub fn writing_as(&self, author: Author) -> Self {
        let author = if self.is_for_players() { self.grant.author } else { author };
        Self { grant: Grant { author, ..self.grant }, ..self.clone() }
    }

    pub fn is_for_players(&self) -> bool {
        !self.grant.sees_secrets()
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
    pub fn invite_id(&self) -> Option<InviteId> {
        if let Author::Invite(id) = self.grant.author { Some(id) } else { None }
    }

    /// Whether it is an invite that was made for a character.
    pub fn had_a_character(&self) -> Result<bool> {
        let Some(id) = self.invite_id() else { return Ok(false) };
        self.store.read(|save| Ok(current_invite(save, id)?.character.is_some()))
    }

    /// Whether it is an invite that may record rolls.
    pub fn may_roll(&self) -> bool {
        self.invite_id().is_some() && self.grant.powers.contains(&Power::Roll)
    }

    /// Whether it is an invite that may send its character's messages.
    pub fn may_speak(&self) -> bool {
        self.grant.powers.contains(&Power::Speak)
    }

    /// Counts one against an invite's share.
    pub fn count_message(&self) -> Result<()> {
        self.invite_id().map_or(Ok(()), |invite| self.allowances.count_message(invite))
    }

    pub fn only_world(&self) -> Option<WorldId> {
        self.only_world
    }

    /// The most that this handle may see. To an invite, the players' audience means its own.
    pub fn widest_audience(&self) -> Viewer<Ref> {
        if self.is_for_players() { Viewer::Players } else { Viewer::GameMaster }
    }

    pub(super) fn admit(&self, audience: &Viewer<Ref>) -> Result<()> {
        match audience {
            Viewer::GameMaster if self.is_for_players() => {
                refuse!(at = "includeSecrets", "This connection is for players, and shows no secrets.")
            }
            Viewer::Character(_) | Viewer::Seat(_) | Viewer::Mind(_) if self.is_for_players() => {
                refuse!(at = "asCharacter", "This connection is for players, and shows no secrets.")
            }
            _ => Ok(()),
        }
    }

    pub(super) fn knows_world(&self, world: WorldId) -> bool {
        self.only_world.is_none_or(|only| only == world)
    }

    pub(super) fn admit_world(&self, world: WorldId) -> Result<()> {
        if self.knows_world(world) { Ok(()) } else { Err(unknown_world(world)) }
    }

    /// The caller has admitted the audience and the world.
    pub(super) fn reader<'a>(&self, data: WorldData<'a>, audience: &Viewer<Ref>) -> Result<Reader<'a>> {
        let character = match (self.invite_id(), self.grant.viewer) {
            (Some(id), _) => seat_of(data, &current_invite(data.save(), id)?)?,
            (None, Viewer::Seat(id)) => data.get::<Entity>(id)?.filter(|entity| entity.kind == Kind::Character),
            (None, _) => return Reader::as_asked(data, audience),
        };
        Reader::new(data, character.map_or(Viewer::Players, |character| Viewer::Seat(character.id)))
    }
}
