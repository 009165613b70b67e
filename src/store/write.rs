//! The one write path. Every change of a record is in the journal.

use std::collections::BTreeMap;

use super::codec::encode;
use super::index::{Filing, Posting};
use super::kind::{RecordKey, RecordKind};
use super::past::{Past, Version, key_of};
use super::patch::{Patch, State};
use super::read::{Snapshot, WorldData};
use super::record::{Record, entries_of, entries_of_stored};
use super::revision::{Author, FIRST_REVISION, Head, Revision, Step};
use super::rows::Rows;
use super::writable::Writable;
use crate::base::error::{Error, Result, refusal};
use crate::model::{CheckpointId, Entity, EntityId, Id, Message, RevisionId, Timestamp, WorldId};

pub struct Transaction<'t> {
    pub(super) tables: Writable<'t>,
    now: Timestamp,
    /// Of the revisions that it makes.
    pub author: Author,
    /// Set while a revision is half made, and for good if it fails.
    is_torn: bool,
}

/// What a revision made, and how the history tells of it.
pub struct Revised<T> {
    pub value: T,
    pub summary: String,
}

impl<'t> Transaction<'t> {
    pub(super) fn new(tables: Writable<'t>, now: Timestamp) -> Self {
        Self { tables, now, author: Author::Model, is_torn: false }
    }

    /// Makes it ready to commit.
    pub(super) fn close(self) -> Result<()> {
        if self.is_torn {
            return Err(Error::Internal("A failed revision was about to be stored. Nothing was.".into()));
        }
        Ok(())
    }

    pub fn now(&self) -> Timestamp {
        self.now
    }

    /// The save with this transaction's writes so far.
    pub fn snapshot(&self) -> Snapshot<'_> {
        Snapshot(&self.tables)
    }

    pub fn next_id<I: Id>(&mut self, kind: RecordKind) -> Result<I> {
        let id = self.tables.amend_register(|register| {
            register.last_id(kind).checked_add(1).inspect(|&id| register.reserve_id(kind, id))
        })?;
        id.map(I::from_raw).ok_or_else(|| refusal!("The save has run out of IDs."))
    }

    /// Keeps [`Self::next_id`] from handing out an imported ID.
    pub fn reserve_id(&mut self, kind: RecordKind, id: u64) -> Result<()> {
        self.tables.amend_register(|register| register.reserve_id(kind, id))
    }

    /// Remembers a fingerprint of the file that this save was made from.
    pub fn set_origin(&mut self, fingerprint: u64) -> Result<()> {
        self.tables.amend_register(|register| register.origin = Some(fingerprint))
    }

    /// Makes a world's first revision.
    pub fn found_world(
        &mut self,
        world: WorldId,
        dice_key: [u8; 32],
        updated_at: Timestamp,
        fill: impl FnOnce(&mut Edit) -> Result<Revised<()>>,
    ) -> Result<()> {
        let none = RevisionId::default();
        let head = Head { revision: none, last_revision: none, updated_at, write_number: 0, dice_key };
        self.tables.put_row(Rows::Heads, (world.0, 0), &head)?;
        self.revise_at(world, updated_at, fill).map(drop)
    }

    /// Makes a world's next revision of whatever `make` changes, and returns its number.
    pub fn revise<T>(
        &mut self,
        world: WorldId,
        make: impl FnOnce(&mut Edit) -> Result<Revised<T>>,
    ) -> Result<(T, RevisionId)> {
        self.revise_at(world, self.now, make)
    }

    fn revise_at<T>(
        &mut self,
        world: WorldId,
        now: Timestamp,
        make: impl FnOnce(&mut Edit) -> Result<Revised<T>>,
    ) -> Result<(T, RevisionId)> {
        let head = self.snapshot().world(world)?.head()?;
        let number = head.last_revision.next();
        let was_torn = std::mem::replace(&mut self.is_torn, true);
        let mut edit = Edit { transaction: self, world, number, now, joins_step: false, before: BTreeMap::new() };
        let Revised { value, summary } = make(&mut edit)?;

        let mut patches = Vec::new();
        let mut ties = Vec::new();
        let mut checkpoint = None;
        for (key, before) in std::mem::take(&mut edit.before) {
            if key.kind == RecordKind::Checkpoint && before.is_none() {
                checkpoint = Some(CheckpointId(key.id));
            }
            let after = edit.data().state(key)?;
            ties.extend(super::ties::between(key.kind, before.as_deref(), after.as_deref())?);
            patches.push((key, Patch::between(after.as_deref(), before.as_deref())));
        }
        let revision = Revision {
            number,
            parent: head.revision,
            stamp: rand::random(),
            abandoned: false,
            created_at: now,
            summary,
            checkpoint,
            joins_step: edit.joins_step,
            now: edit.data().world()?.clock.now,
            author: self.author,
        };
        let step = Step { revision, patches, ties };
        for shelf in step.shelves() {
            self.tables.set_entry(&Posting::new(world, shelf, "", number), true)?;
        }
        self.put_step(world, &step)?;
        self.move_head(world, head, &step.revision)?;
        self.is_torn = was_torn;
        Ok((value, number))
    }

    /// Adds a new message to a revision on the head's line, so that a rewind to there keeps it. No other revision has
    /// touched the message, so the patches of the later ones still fit.
    pub fn complete(&mut self, world: WorldId, revision: RevisionId, message: Message) -> Result<()> {
        let message = Message { id: self.next_id(RecordKind::Message)?, ..message };
        let key = RecordKey { kind: RecordKind::Message, id: message.id.0 };
        self.replace(world, key, Some(&encode(&message)?), &entries_of(&message))?;
        if revision == FIRST_REVISION {
            return Ok(());
        }
        let mut step = self.snapshot().world(world)?.step(revision)?;
        step.patches.insert(step.patches.partition_point(|(other, _)| *other < key), (key, Patch::Set(None)));
        self.put_step(world, &step)
    }

    fn put_step(&mut self, world: WorldId, step: &Step) -> Result<()> {
        self.tables.put_row(Rows::Journal, (world.0, step.revision.number.0), step)
    }

    /// Moves a world to one of its revisions, and returns those that it undid, newest first.
    pub fn rewind(&mut self, world: WorldId, target: RevisionId) -> Result<Vec<Revision>> {
        let data = self.snapshot().world(world)?;
        let head = data.head()?;
        let arrival = data.require_revision(target)?;
        let mut past = Past::present(data);
        let mut steps = Vec::new();
        for number in data.route(head.revision, target)? {
            let Step { revision, patches, ties } = data.step(number)?;
            let revision = Revision { abandoned: !revision.abandoned, ..revision };
            steps.push(Step { revision, patches: past.cross(patches)?, ties });
        }
        // Records are written once, however many revisions touched them.
        for (key, state) in past.into_states() {
            let entries = state.as_deref().map_or(Ok(Vec::new()), |bytes| entries_of_stored(key.kind, bytes))?;
            self.replace(world, key, state.as_deref(), &entries)?;
        }
        for step in &steps {
            self.put_step(world, step)?;
        }
        self.move_head(world, head, &arrival)?;
        Ok(steps.into_iter().map(|step| step.revision).filter(|revision| revision.abandoned).collect())
    }

    /// Removes a world with its indexes and history, and ends its invites.
    pub fn delete_world(&mut self, world: WorldId) -> Result<()> {
        let mark = self.snapshot().world(world)?.mark()?;
        self.tables.amend_register(|register| register.deleted_worlds.push(mark))?;
        self.end_invites(|invite| invite.world == world)?;
        self.tables.clear_world(world.0)
    }

    /// Puts or removes a record, keeps its index entries, and returns what was there.
    fn replace(&mut self, world: WorldId, key: RecordKey, new: Option<&[u8]>, entries: &[Filing]) -> Result<State> {
        let old = self.tables.replace_row(Rows::Records(key.kind), (world.0, key.id), new)?;
        let old_entries = old.as_deref().map_or(Ok(Vec::new()), |old| entries_of_stored(key.kind, old))?;
        let sides = [(&old_entries[..], entries, false), (entries, &old_entries[..], true)];
        for (these, those, is_listed) in sides {
            for (shelf, text) in these.iter().filter(|entry| those.binary_search(entry).is_err()) {
                self.tables.set_entry(&Posting::new(world, *shelf, text.as_str(), key.id), is_listed)?;
            }
        }
        Ok(old)
    }

    fn move_head(&mut self, world: WorldId, head: Head, to: &Revision) -> Result<()> {
        let write_number = self.tables.amend_register(|register| {
            register.writes += 1;
            register.writes
        })?;
        let head = Head {
            revision: to.number,
            last_revision: head.last_revision.max(to.number),
            updated_at: to.created_at,
            write_number,
            ..head
        };
        self.tables.put_row(Rows::Heads, (world.0, 0), &head)
    }
}

/// One revision of one world, in the making. Only [`Transaction`] makes one, and it journals it.
pub struct Edit<'a, 't> {
    transaction: &'a mut Transaction<'t>,
    world: WorldId,
    number: RevisionId,
    /// See [`Revision::joins_step`].
    pub joins_step: bool,
    now: Timestamp,
    /// Each touched record as this revision found it.
    before: BTreeMap<RecordKey, State>,
}

impl Edit<'_, '_> {
    pub fn data(&self) -> WorldData<'_> {
        WorldData { source: &self.transaction.tables, id: self.world }
    }

    pub fn now(&self) -> Timestamp {
        self.now
    }

    pub fn revision(&self) -> RevisionId {
        self.number
    }

    /// An entity's changes before this revision, newest first.
    pub fn earlier_versions(&self, entity: EntityId) -> Result<impl Iterator<Item = Result<Version<Entity>>>> {
        let key = key_of(entity);
        let state = self.before.get(&key).map_or_else(|| self.data().state(key), |found| Ok(found.clone()))?;
        self.data().versions_before(entity, state, RevisionId::MAX)
    }

    pub fn next_id<R: Record>(&mut self) -> Result<R::Id> {
        self.transaction.next_id(R::KIND)
    }

    pub fn put<R: Record>(&mut self, record: &R) -> Result<()> {
        self.change(RecordKey { kind: R::KIND, id: record.id().raw() }, Some(&encode(record)?), &entries_of(record))
    }

    pub fn remove<R: Record>(&mut self, id: R::Id) -> Result<()> {
        self.change(RecordKey { kind: R::KIND, id: id.raw() }, None, &[])
    }

    fn change(&mut self, key: RecordKey, new: Option<&[u8]>, entries: &[Filing]) -> Result<()> {
        let old = self.transaction.replace(self.world, key, new, entries)?;
        if self.number != FIRST_REVISION && old.as_deref() != new {
            self.before.entry(key).or_insert(old);
        }
        Ok(())
    }
}
