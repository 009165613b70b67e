//! A world as an earlier revision left it, with its indexes, so that any read can be made of it.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use super::index::{Posting, Shelf};
use super::kind::RecordKey;
use super::overlay::overlay;
use super::past::Past;
use super::patch::State;
use super::read::WorldData;
use super::record::entries_of_stored;
use super::rows::{RowKey, Rows};
use super::sealed::Scan;
use super::tables::Source;
use crate::base::error::Result;
use crate::model::RevisionId;

/// Its head and its journal are still today's.
pub struct Earlier<'a> {
    now: WorldData<'a>,
    states: BTreeMap<RecordKey, State>,
    /// The entries that it has and today's index has not, and as `false` the reverse.
    entries: BTreeMap<Posting, bool>,
}

impl<'a> Earlier<'a> {
    pub fn new(now: WorldData<'a>, revision: RevisionId) -> Result<Self> {
        let states = Past::at(now, revision)?.into_states();
        let mut entries = BTreeMap::new();
        for (&key, state) in &states {
            for (side, is_listed) in [(&now.state(key)?, false), (state, true)] {
                let Some(bytes) = side else { continue };
                for (shelf, text) in entries_of_stored(key.kind, bytes)? {
                    let posting = Posting::new(now.id, shelf, text.as_str(), key.id);
                    if entries.remove(&posting).is_none() {
                        entries.insert(posting, is_listed);
                    }
                }
            }
        }
        Ok(Self { now, states, entries })
    }

    pub fn data(&self) -> WorldData<'_> {
        WorldData { source: self, id: self.now.id }
    }

    fn state(&self, table: Rows, id: u64) -> Option<&State> {
        let Rows::Records(kind) = table else { return None };
        self.states.get(&RecordKey { kind, id })
    }
}

impl Source for Earlier<'_> {
    fn row(&self, table: Rows, key: RowKey) -> Result<Option<Vec<u8>>> {
        self.state(table, key.1).map_or_else(|| self.now.source.row(table, key), |state| Ok(state.clone()))
    }

    fn rows(&self, table: Rows, range: RangeInclusive<RowKey>) -> Result<Scan<'_, (RowKey, Vec<u8>)>> {
        let Rows::Records(kind) = table else { return self.now.source.rows(table, range) };
        let world = self.now.id.0;
        let today = self.now.source.rows(table, range.clone())?;
        let states = self.states.iter().filter(move |(key, _)| key.kind == kind && range.contains(&(world, key.id)));
        Ok(Box::new(overlay(today, states.map(move |(key, state)| ((world, key.id), state.clone())))))
    }

    fn entries(&self, range: RangeInclusive<Posting>) -> Result<Scan<'_, Posting>> {
        let today = self.now.source.entries(range.clone())?;
        if range.is_empty() {
            return Ok(today);
        }
        let changes = self.entries.range(range).map(|(posting, is_listed)| (posting.clone(), is_listed.then_some(())));
        Ok(Box::new(overlay(today.map(|posting| Ok((posting?, ()))), changes).map(|pair| Ok(pair?.0))))
    }

    fn counts(&self, world: u64, shelves: RangeInclusive<Shelf>) -> Result<BTreeMap<Shelf, u64>> {
        let mut counts = self.now.source.counts(world, shelves.clone())?;
        let changes = self.entries.range(Posting::new(world, *shelves.start(), "", 0)..);
        for (posting, &is_listed) in changes.take_while(|(posting, _)| posting.shelf <= *shelves.end()) {
            let count = counts.entry(posting.shelf).or_default();
            *count = count.wrapping_add_signed(if is_listed { 1 } else { -1 });
        }
        counts.retain(|_, count| *count > 0);
        Ok(counts)
    }

    fn header(&self, key: &str) -> Result<Option<u64>> {
        self.now.source.header(key)
    }

    fn index_size(&self, world: u64) -> Result<(u64, u64)> {
        self.now.source.index_size(world)
    }

    fn receipts(&self, world: u64, request: &str) -> Result<Scan<'_, (u64, Vec<u8>)>> {
        self.now.source.receipts(world, request)
    }
}
