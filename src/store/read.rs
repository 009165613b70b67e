//! Typed, unfiltered reads. Outside `campaign` and the search cache, records are read through a view.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use serde::de::DeserializeOwned;

use super::codec::decode;
use super::index::{Class, Index, Listed, Posting, Shelf, Side, link_key, timer_spans};
use super::kind::{RecordKey, RecordKind};
use super::patch::State;
use super::record::Record;
use super::revision::{FIRST_REVISION, Head, Revision, Step};
use super::rows::{RowKey, Rows};
use super::sealed::Scan;
use super::tables::Source;
use crate::base::error::{Error, Result, refusal};
use crate::model::{CheckpointId, EntityId, Face, Game, Id, Link, LinkId, Moment, RevisionId, World, WorldId};

pub fn unknown_world(id: WorldId) -> Error {
    refusal!(NotFound, "No world {id}.", hint = "list_worlds shows the worlds and their IDs.")
}

/// The whole save at one moment.
#[derive(Clone, Copy)]
pub struct Snapshot<'a>(pub(super) &'a dyn Source);

impl<'a> Snapshot<'a> {
    pub fn world(self, id: WorldId) -> Result<WorldData<'a>> {
        if self.0.row(Rows::Heads, (id.0, 0))?.is_none() {
            return Err(unknown_world(id));
        }
        Ok(WorldData { source: self.0, id })
    }

    pub fn worlds(self) -> Result<Vec<WorldData<'a>>> {
        let heads = self.0.rows(Rows::Heads, (0, 0)..=(u64::MAX, 0))?;
        heads.map(|head| Ok(WorldData { source: self.0, id: WorldId(head?.0.0) })).collect()
    }

    /// Whether a world was ever made here, even one that is gone.
    pub fn has_used_ids(self) -> Result<bool> {
        Ok(self.0.register()?.last_id(RecordKind::World) > 0)
    }

    /// The fingerprint of the file that this save was made from.
    pub fn origin(self) -> Result<Option<u64>> {
        Ok(self.0.register()?.origin)
    }

    pub fn signing_key(self) -> Result<[u8; 32]> {
        Ok(self.0.register()?.signing_key)
    }
}

/// One world of a [`Snapshot`].
#[derive(Clone, Copy)]
pub struct WorldData<'a> {
    pub(super) source: &'a dyn Source,
    pub id: WorldId,
}

/// The entities of one class in a list.
pub struct Part {
    pub shelf: Shelf,
    pub class: Class,
    pub size: u64,
}

/// Sorts after every text: no UTF-8 has this byte.
const PAST_TEXT: &[u8] = &[0xff];

/// Records.
impl<'a> WorldData<'a> {
    pub fn save(self) -> Snapshot<'a> {
        Snapshot(self.source)
    }

    pub fn get<R: Record>(self, id: R::Id) -> Result<Option<R>> {
        self.row(Rows::Records(R::KIND), id)
    }

    /// A record that an index or another record points to.
    pub fn require<R: Record>(self, id: R::Id) -> Result<R> {
        self.get(id)?.ok_or_else(|| self.missing(format_args!("{:?} {id}", R::KIND)))
    }

    pub fn world(self) -> Result<World> {
        self.require(0)
    }

    pub fn game(self) -> Result<Game> {
        Ok(self.get(0)?.unwrap_or_default())
    }

    /// The last ID of a kind that any world was given.
    pub fn last_id(self, kind: RecordKind) -> Result<u64> {
        Ok(self.source.register()?.last_id(kind))
    }

    pub(super) fn key(self, id: impl Id) -> RowKey {
        (self.id.0, id.raw())
    }

    /// In order of ID.
    pub fn scan<R: Record>(self, ids: RangeInclusive<R::Id>) -> Result<Scan<'a, R>> {
        let rows = self.source.rows(Rows::Records(R::KIND), self.key(*ids.start())..=self.key(*ids.end()))?;
        Ok(Box::new(rows.map(|row| decode(&row?.1))))
    }

    pub fn all<R: Record>(self) -> Result<Scan<'a, R>> {
        self.scan(R::Id::ALL)
    }

    pub fn last<R: Record>(self) -> Result<Option<R>> {
        self.all()?.next_back().transpose()
    }

    pub(super) fn state(self, key: RecordKey) -> Result<State> {
        self.source.row(Rows::Records(key.kind), self.key(key.id))
    }

    /// A table's rows as they are stored, in order of ID.
    pub(super) fn raw(self, table: Rows) -> Result<Scan<'a, (u64, Vec<u8>)>> {
        let rows = self.source.rows(table, self.key(0)..=self.key(u64::MAX))?;
        Ok(Box::new(rows.map(|row| row.map(|((_, id), bytes)| (id, bytes)))))
    }

    fn row<T: DeserializeOwned>(self, table: Rows, id: impl Id) -> Result<Option<T>> {
        match self.source.row(table, self.key(id))? {
            Some(bytes) => decode(&bytes).map(Some),
            None => Ok(None),
        }
    }

    fn missing(self, what: impl std::fmt::Display) -> Error {
        Error::Damaged(format!("world {} lacks its {what}", self.id))
    }
}

/// Indexes.
impl<'a> WorldData<'a> {
    /// A shelf's entries from `text` on.
    pub fn listed_from(self, shelf: Shelf, text: &str) -> Result<Scan<'a, Listed>> {
        self.listed(Posting::new(self.id, shelf, text, 0)..=Posting::new(self.id, shelf, PAST_TEXT, 0))
    }

    /// A shelf's entries before `text`.
    pub fn listed_before(self, shelf: Shelf, text: &str) -> Result<Scan<'a, Listed>> {
        self.listed(Posting::new(self.id, shelf, "", 0)..=Posting::new(self.id, shelf, text, 0))
    }

    fn listed(self, range: RangeInclusive<Posting>) -> Result<Scan<'a, Listed>> {
        let listed =
            |Posting { text, id, .. }| Listed { text: String::from_utf8(text).unwrap_or_default(), id: EntityId(id) };
        Ok(Box::new(self.source.entries(range)?.map(move |posting| posting.map(listed))))
    }

    /// The IDs within `ids` that a shelf lists under exactly `text`.
    pub fn ids_under<I: Id>(self, shelf: Shelf, text: &str, ids: RangeInclusive<I>) -> Result<Scan<'a, I>> {
        let key = |id: &I| Posting::new(self.id, shelf, text, *id);
        Ok(Box::new(self.source.entries(key(ids.start())..=key(ids.end()))?.map(|entry| Ok(I::from_raw(entry?.id)))))
    }

    /// The highest owner that an index has.
    pub fn last_owner(self, index: Index) -> Result<Option<u64>> {
        let [first, last] = [0, u64::MAX].map(|end| Posting::new(self.id, index.of(end), "", end));
        Ok(self.source.entries(first..=last)?.next_back().transpose()?.map(|entry| entry.shelf.owner))
    }

    /// Whether a shelf's index and owner list anything.
    pub fn has_any(self, shelf: Shelf) -> Result<bool> {
        Ok(!self.ids::<u64>(shelf)?.is_empty())
    }

    /// Every ID on every part of a shelf's index and owner.
    pub fn ids<I: Id>(self, shelf: Shelf) -> Result<Vec<I>> {
        let first = Posting::new(self.id, Shelf { part: 0, ..shelf }, "", 0);
        let last = Posting::new(self.id, Shelf { part: u8::MAX, ..shelf }, PAST_TEXT, 0);
        self.source.entries(first..=last)?.map(|entry| Ok(I::from_raw(entry?.id))).collect()
    }

    /// The size of a counted shelf.
    pub fn count(self, shelf: Shelf) -> Result<u64> {
        Ok(self.counts(shelf..=shelf)?.into_values().sum())
    }

    /// The sizes of the shelves of one counted index, without the empty ones.
    pub fn counts(self, shelves: RangeInclusive<Shelf>) -> Result<BTreeMap<Shelf, u64>> {
        self.source.counts(self.id.0, shelves)
    }

    /// The parts that an entity list has in one face, in order of kind.
    pub fn parts(self, list: Shelf, face: Face) -> Result<Vec<Part>> {
        let mut parts = Vec::new();
        for (shelf, size) in self.counts(Shelf { part: 0, ..list }..=Shelf { part: u8::MAX, ..list })? {
            let (class, side) = shelf.parting().ok_or_else(|| self.missing("class"))?;
            if Side::seen_in(face).contains(&side) {
                parts.push(Part { shelf, class, size });
            }
        }
        Ok(parts)
    }

    /// How many timers in one face are before `end`.
    pub fn count_timers(self, end: Moment, face: Face, secrecies: &[bool]) -> Result<u64> {
        let mut total = 0;
        for span in timer_spans(end) {
            let spans = Index::TimersWithin.of(span & !0xff)..=Index::TimersWithin.of(span);
            for (shelf, count) in self.counts(spans)?.into_iter().filter(|(shelf, _)| shelf.owner < span) {
                let (class, side) = shelf.parting().ok_or_else(|| self.missing("class"))?;
                if Side::seen_in(face).contains(&side) && secrecies.contains(&class.secret) {
                    total += count;
                }
            }
        }
        Ok(total)
    }
}

/// Revisions.
impl<'a> WorldData<'a> {
    pub fn head(self) -> Result<Head> {
        self.row(Rows::Heads, 0)?.ok_or_else(|| self.missing("head"))
    }

    /// Tells this world from any other, also in a copy of the save.
    pub fn mark(self) -> Result<u64> {
        Ok(self.require_revision(FIRST_REVISION)?.stamp)
    }

    pub fn revision(self, number: RevisionId) -> Result<Option<Revision>> {
        self.row(Rows::Journal, number)
    }

    pub fn require_revision(self, number: RevisionId) -> Result<Revision> {
        self.revision(number)?.ok_or_else(|| self.missing(format_args!("revision {number}")))
    }

    pub(super) fn step(self, number: RevisionId) -> Result<Step> {
        self.row(Rows::Journal, number)?.ok_or_else(|| self.missing(format_args!("revision {number}")))
    }

    /// Oldest first, up to and with `last`.
    pub fn revisions(self, last: RevisionId) -> Result<Scan<'a, Revision>> {
        let rows = self.source.rows(Rows::Journal, self.key(0)..=self.key(last))?;
        Ok(Box::new(rows.map(|row| decode(&row?.1))))
    }

    pub fn link_between(self, from: EntityId, to: EntityId, relation: &str) -> Result<Option<Link>> {
        match self.ids_under(Index::LinkByEnds.of(from), &link_key(to, relation), LinkId::ALL)?.next() {
            Some(id) => self.require(id?).map(Some),
            None => Ok(None),
        }
    }

    /// The revisions that played a turn of the adventure, also those that are undone.
    pub fn played(self) -> Result<Scan<'a, Revision>> {
        let numbers = self.ids_under(Index::Played.whole(), "", RevisionId::ALL)?;
        Ok(Box::new(numbers.map(move |number| self.require_revision(number?))))
    }

    /// The first revision of the step of undo that `number` is in.
    pub fn step_start(self, number: RevisionId) -> Result<Revision> {
        let mut revision = self.require_revision(number)?;
        while revision.joins_step && revision.parent < revision.number {
            revision = self.require_revision(revision.parent)?;
        }
        Ok(revision)
    }

    /// The revision that made a checkpoint, unless the checkpoint was imported or copied.
    pub fn anchor(self, checkpoint: CheckpointId) -> Result<Option<RevisionId>> {
        Ok(self.ids(Index::Anchor.of(checkpoint))?.pop())
    }
}
