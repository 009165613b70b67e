//! The one write path. A record changes only inside a revision, or by a rewind to one.

use std::collections::BTreeMap;

use super::codec::encode;
use super::index::{Entry, Posting};
use super::kind::{RecordKey, RecordKind};
use super::ledger::Pending;
use super::past::Past;
use super::patch::{Patch, State};
use super::read::{Snapshot, WorldData};
use super::record::{Record, entries_of, entries_of_stored};
use super::revision::{Author, FIRST_REVISION, Head, Revision, Step};
use super::rows::Rows;
use super::writable::{Closed, Writable};
use crate::base::error::{Error, Result, refusal};
use crate::model::{Id, Timestamp};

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
    pub(super) fn close(self) -> Result<Closed> {
        if self.is_torn {
            return Err(Error::Internal("A failed revision was about to be stored. Nothing was.".into()));
        }
        self.tables.close()
    }

    pub fn now(&self) -> Timestamp {
        self.now
    }

    /// The save with this transaction's writes so far.
    pub fn snapshot(&self) -> Snapshot<'_> {
        Snapshot(&self.tables)
    }

    pub fn next_id(&mut self, kind: RecordKind) -> Result<Id> {
        let ledger = self.tables.ledger_mut()?;
        let id = ledger.last_id(kind).checked_add(1).ok_or_else(|| refusal!("The save has run out of IDs."))?;
        ledger.reserve_id(kind, id);
        Ok(id)
    }

    /// Keeps [`Self::next_id`] from handing out an imported ID.
    pub fn reserve_id(&mut self, kind: RecordKind, id: Id) -> Result<()> {
        self.tables.ledger_mut()?.reserve_id(kind, id);
        Ok(())
    }

    /// Remembers a fingerprint of the file that this save was made from.
    pub fn set_origin(&mut self, fingerprint: u64) -> Result<()> {
        self.tables.ledger_mut()?.origin = Some(fingerprint);
        Ok(())
    }

    /// Makes a world's first revision.
    pub fn found_world(
        &mut self,
        world: Id,
        dice_key: [u8; 32],
        updated_at: Timestamp,
        fill: impl FnOnce(&mut Edit) -> Result<Revised<()>>,
    ) -> Result<()> {
        let head = Head { revision: 0, last_revision: 0, updated_at, write_number: 0, dice_key };
        self.tables.put_row(Rows::Heads, (world, 0), &head)?;
        self.revise_at(world, updated_at, fill).map(drop)
    }

    /// Makes a world's next revision of whatever `make` changes, and returns its number.
    pub fn revise<T>(&mut self, world: Id, make: impl FnOnce(&mut Edit) -> Result<Revised<T>>) -> Result<(T, u64)> {
        self.revise_at(world, self.now, make)
    }

    fn revise_at<T>(
        &mut self,
        world: Id,
        now: Timestamp,
        make: impl FnOnce(&mut Edit) -> Result<Revised<T>>,
    ) -> Result<(T, u64)> {
        let head = self.snapshot().world(world)?.head()?;
        let number = head.last_revision + 1;
        let was_torn = std::mem::replace(&mut self.is_torn, true);
        let mut edit = Edit { transaction: self, world, number, now, before: BTreeMap::new() };
        let Revised { value, summary } = make(&mut edit)?;

        let (mut patches, mut ties, mut checkpoint) = (Vec::new(), Vec::new(), None);
        for (key, before) in std::mem::take(&mut edit.before) {
            if key.kind == RecordKind::Checkpoint && before.is_none() {
                checkpoint = Some(key.id);
            }
            let after = edit.data().state(key)?;
            ties.extend(super::ties::between(key.kind, before.as_deref(), after.as_deref())?);
            patches.push((key, Patch::between(after.as_deref(), before.as_deref())));
        }
        let (parent, stamp) = (head.revision, rand::random());
        let author = self.author;
        let revision =
            Revision { number, parent, stamp, abandoned: false, created_at: now, summary, checkpoint, author };
        let step = Step { revision, patches, ties };
        for shelf in step.shelves() {
            self.tables.change_entry(Posting::new(world, shelf, "", number), Pending::Added)?;
        }
        self.tables.put_row(Rows::Journal, (world, number), &step)?;
        self.move_head(world, head, &step.revision)?;
        self.is_torn = was_torn;
        Ok((value, number))
    }

    /// Moves a world to one of its revisions, and returns those that it undid, newest first.
    pub fn rewind(&mut self, world: Id, target: u64) -> Result<Vec<Revision>> {
        let data = self.snapshot().world(world)?;
        let (head, arrival) = (data.head()?, data.require_revision(target)?);
        let (mut past, mut steps) = (Past::present(data), Vec::new());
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
            self.tables.put_row(Rows::Journal, (world, step.revision.number), step)?;
        }
        self.move_head(world, head, &arrival)?;
        Ok(steps.into_iter().map(|step| step.revision).filter(|revision| revision.abandoned).collect())
    }

    /// Removes a world with its indexes and history.
    pub fn delete_world(&mut self, world: Id) -> Result<()> {
        let mark = self.snapshot().world(world)?.mark()?;
        self.tables.ledger_mut()?.deleted_worlds.push(mark);
        self.tables.clear_world(world)
    }

    /// Puts or removes a record, keeps its index entries, and returns what was there.
    fn replace(&mut self, world: Id, key: RecordKey, new: Option<&[u8]>, entries: &[Entry]) -> Result<State> {
        let old = self.tables.replace_row(Rows::Records(key.kind), (world, key.id), new)?;
        let old_entries = old.as_deref().map_or(Ok(Vec::new()), |old| entries_of_stored(key.kind, old))?;
        let sides = [(&old_entries[..], entries, Pending::Removed), (entries, &old_entries[..], Pending::Added)];
        for (these, those, change) in sides {
            for (shelf, text) in these.iter().filter(|entry| those.binary_search(entry).is_err()) {
                self.tables.change_entry(Posting::new(world, *shelf, text.as_str(), key.id), change)?;
            }
        }
        Ok(old)
    }

    fn move_head(&mut self, world: Id, head: Head, to: &Revision) -> Result<()> {
        let ledger = self.tables.ledger_mut()?;
        ledger.writes += 1;
        let head = Head {
            revision: to.number,
            last_revision: head.last_revision.max(to.number),
            updated_at: to.created_at,
            write_number: ledger.writes,
            ..head
        };
        self.tables.put_row(Rows::Heads, (world, 0), &head)
    }
}

/// One revision of one world, in the making. Only [`Transaction`] makes one, and it journals it.
pub struct Edit<'a, 't> {
    transaction: &'a mut Transaction<'t>,
    world: Id,
    number: u64,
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

    pub fn revision(&self) -> u64 {
        self.number
    }

    pub fn next_id(&mut self, kind: RecordKind) -> Result<Id> {
        self.transaction.next_id(kind)
    }

    pub fn put<R: Record>(&mut self, record: &R) -> Result<()> {
        self.change(RecordKey { kind: R::KIND, id: record.id() }, Some(&encode(record)?), &entries_of(record))
    }

    pub fn remove<R: Record>(&mut self, id: Id) -> Result<()> {
        self.change(RecordKey { kind: R::KIND, id }, None, &[])
    }

    fn change(&mut self, key: RecordKey, new: Option<&[u8]>, entries: &[Entry]) -> Result<()> {
        let old = self.transaction.replace(self.world, key, new, entries)?;
        if self.number != FIRST_REVISION && old.as_deref() != new {
            self.before.entry(key).or_insert(old);
        }
        Ok(())
    }
}
