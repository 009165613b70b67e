//! A world as an earlier revision left it, with its indexes, so that any read can be made of it.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use super::index::{Posting, Shelf};
use super::kind::RecordKey;
use super::ledger::{Ledger, Pending};
use super::overlay::{overlay, overlay_entries};
use super::past::Past;
use super::patch::State;
use super::read::WorldData;
use super::record::entries_of_stored;
use super::rows::{RowKey, Rows};
use super::tables::{Scan, Source, add_pending_counts};
use crate::base::error::Result;
use crate::model::Id;

/// Its head and its journal are still today's.
pub struct Earlier<'a> {
    now: WorldData<'a>,
    states: BTreeMap<RecordKey, State>,
    /// What turns today's index into that revision's.
    entries: BTreeMap<Posting, Pending>,
}

impl<'a> Earlier<'a> {
    pub fn new(now: WorldData<'a>, revision: u64) -> Result<Self> {
        let (states, mut entries) = (Past::at(now, revision)?.into_states(), BTreeMap::new());
        for (&key, state) in &states {
            for (side, change) in [(&now.state(key)?, Pending::Removed), (state, Pending::Added)] {
                let Some(bytes) = side else { continue };
                for (shelf, text) in entries_of_stored(key.kind, bytes)? {
                    change.note(Posting::new(now.id, shelf, text.as_str(), key.id), &mut entries);
                }
            }
        }
        Ok(Self { now, states, entries })
    }

    pub fn data(&self) -> WorldData<'_> {
        WorldData { source: self, id: self.now.id }
    }

    fn state(&self, table: Rows, id: Id) -> Option<&State> {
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
        let (world, today) = (self.now.id, self.now.source.rows(table, range.clone())?);
        let states = self.states.iter().filter(move |(key, _)| key.kind == kind && range.contains(&(world, key.id)));
        Ok(Box::new(overlay(today, states.map(move |(key, state)| ((world, key.id), state.clone())))))
    }

    fn entries(&self, range: RangeInclusive<Posting>) -> Result<Scan<'_, Posting>> {
        let today = self.now.source.entries(range.clone())?;
        Ok(if range.is_empty() { today } else { Box::new(overlay_entries(today, self.entries.range(range))) })
    }

    fn counts(&self, world: Id, shelves: RangeInclusive<Shelf>) -> Result<BTreeMap<Shelf, u64>> {
        let mut counts = self.now.source.counts(world, shelves.clone())?;
        add_pending_counts(&mut counts, &self.entries, world, shelves);
        Ok(counts)
    }

    fn header(&self, key: &str) -> Result<Option<u64>> {
        self.now.source.header(key)
    }

    fn ledger(&self) -> Result<&Ledger> {
        self.now.source.ledger()
    }

    fn index_size(&self, world: Id) -> Result<(u64, u64)> {
        self.now.source.index_size(world)
    }

    fn receipts(&self, world: Id, request: &str) -> Result<Scan<'_, (u64, Vec<u8>)>> {
        self.now.source.receipts(world, request)
    }
}
