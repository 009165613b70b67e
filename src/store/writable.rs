//! Raw writes: into the ledger while they are few, and from there into the tables.

use std::cell::OnceCell;
use std::collections::BTreeMap;

use redb::{Key, ReadableTable, Table, TableDefinition, Value, WriteTransaction};
use serde::Serialize;

use super::codec::encode;
use super::index::Posting;
use super::ledger::{Ledger, Pending};
use super::rows::{RowKey, Rows};
use super::tables::{
    COUNTS, CountKey, ENTRIES, HEADER, LEDGER, RECEIPTS, ReceiptKey, Source, Tables, count_key, counts_of, entries_of,
    entry_key, opened,
};
use crate::base::error::{Error, Result};
use crate::model::Id;

/// The most that a commit leaves in the ledger. With redb's header it fits four pages, which lie side by side.
const LEDGER_BYTES: usize = 16_000;
/// Each transaction decodes the pending index changes one by one, however short they are.
const PENDING_ENTRIES: usize = 128;
/// Those that a large transaction keeps in memory.
const ENTRIES_IN_MEMORY: usize = 50_000;

pub type Writable<'t> = Tables<&'t WriteTransaction>;

/// The ledger as a transaction left it, which saves the next one from decoding it.
pub struct Closed {
    bytes: Vec<u8>,
    ledger: Ledger,
}

fn opened_mut<'a, 't, K: Key + 'static, V: Value + 'static>(
    transaction: &'t WriteTransaction,
    cell: &'a mut OnceCell<Table<'t, K, V>>,
    definition: TableDefinition<K, V>,
) -> Result<&'a mut Table<'t, K, V>> {
    opened(&transaction, cell, definition)?;
    cell.get_mut().ok_or_else(|| Error::Internal(format!("Table {definition} did not open")))
}

impl<'t> Writable<'t> {
    /// Makes every table in an empty database.
    pub fn create(transaction: &'t WriteTransaction, ledger: Ledger) -> Result<Self> {
        for table in Rows::all() {
            transaction.open_table(table.definition())?;
        }
        transaction.open_table(ENTRIES)?;
        transaction.open_table(COUNTS)?;
        transaction.open_table(RECEIPTS)?;
        Ok(Self { ledger: ledger.into(), ..Self::new(transaction) })
    }

    /// `last` is only used if it is what is stored: its commit may have failed, or another may have followed.
    pub fn after(transaction: &'t WriteTransaction, last: Option<Closed>) -> Result<Self> {
        let Some(Closed { bytes, ledger }) = last else { return Ok(Self::new(transaction)) };
        let is_stored = transaction.open_table(LEDGER)?.get(())?.is_some_and(|stored| stored.value() == bytes);
        Ok(Self { ledger: if is_stored { ledger.into() } else { OnceCell::new() }, ..Self::new(transaction) })
    }

    /// Stores the ledger. The transaction must not commit without it.
    pub fn close(mut self) -> Result<Closed> {
        if self.ledger()?.pending_entries.len() > PENDING_ENTRIES {
            self.settle_index()?;
        }
        let mut bytes = encode(self.ledger()?)?;
        if bytes.len() > LEDGER_BYTES {
            self.settle_rows()?;
            self.settle_index()?;
            bytes = encode(self.ledger()?)?;
        }
        self.access.open_table(LEDGER)?.insert((), &bytes[..])?;
        Ok(Closed { bytes, ledger: std::mem::take(self.ledger_mut()?) })
    }

    pub fn put_header(&mut self, key: &str, value: u64) -> Result<()> {
        opened_mut(self.access, &mut self.header, HEADER)?.insert(key, value)?;
        Ok(())
    }

    pub fn ledger_mut(&mut self) -> Result<&mut Ledger> {
        self.ledger()?;
        self.ledger.get_mut().ok_or_else(|| Error::Internal("The ledger did not load".into()))
    }

    /// Returns what was there.
    pub fn replace_row(&mut self, table: Rows, key: RowKey, new: Option<&[u8]>) -> Result<Option<Vec<u8>>> {
        if !self.may_wait(new.unwrap_or_default())? {
            return self.store_row(table, key, new);
        }
        let old = self.row(table, key)?;
        self.ledger_mut()?.pending_rows.insert((table, key), new.map(|bytes| bytes.to_vec().into()));
        Ok(old)
    }

    pub fn put_row(&mut self, table: Rows, key: RowKey, value: &impl Serialize) -> Result<()> {
        let bytes = encode(value)?;
        if !self.may_wait(&bytes)? {
            return self.store_row(table, key, Some(&bytes)).map(drop);
        }
        self.ledger_mut()?.pending_rows.insert((table, key), Some(bytes.into()));
        Ok(())
    }

    pub fn put_receipt(&mut self, key @ (world, request, revision): ReceiptKey, value: &impl Serialize) -> Result<()> {
        let bytes = encode(value)?;
        if !self.may_wait(&bytes)? {
            return self.store_receipt(key, &bytes);
        }
        self.ledger_mut()?.pending_receipts.insert((world, request.into(), revision), bytes.into());
        Ok(())
    }

    /// Whether a value goes to the ledger. Once a transaction has outgrown that, no row or receipt is
    /// pending, and the rest go straight to their tables.
    fn may_wait(&mut self, value: &[u8]) -> Result<bool> {
        self.bytes_written += size_of::<RowKey>() + value.len();
        let fits = self.bytes_written <= LEDGER_BYTES;
        if !fits {
            self.settle_rows()?;
        }
        Ok(fits)
    }

    fn store_row(&mut self, table: Rows, key: RowKey, new: Option<&[u8]>) -> Result<Option<Vec<u8>>> {
        let rows = opened_mut(self.access, &mut self.rows[table], table.definition())?;
        let old = match new {
            Some(bytes) => rows.insert(key, bytes)?,
            None => rows.remove(key)?,
        };
        Ok(old.map(|old| old.value().to_vec()))
    }

    fn store_receipt(&mut self, key: ReceiptKey, bytes: &[u8]) -> Result<()> {
        opened_mut(self.access, &mut self.receipts, RECEIPTS)?.insert(key, bytes)?;
        Ok(())
    }

    /// Moves the pending rows and receipts into their tables.
    fn settle_rows(&mut self) -> Result<()> {
        for ((table, key), new) in std::mem::take(&mut self.ledger_mut()?.pending_rows) {
            self.store_row(table, key, new.as_deref().map(Vec::as_slice))?;
        }
        for ((world, request, revision), bytes) in std::mem::take(&mut self.ledger_mut()?.pending_receipts) {
            self.store_receipt((world, &request, revision), &bytes)?;
        }
        Ok(())
    }

    pub fn change_entry(&mut self, posting: Posting, change: Pending) -> Result<()> {
        let pending = &mut self.ledger_mut()?.pending_entries;
        change.note(posting, pending);
        if pending.len() > ENTRIES_IN_MEMORY { self.settle_index() } else { Ok(()) }
    }

    /// Moves the pending changes into the index and its counts.
    fn settle_index(&mut self) -> Result<()> {
        let pending = std::mem::take(&mut self.ledger_mut()?.pending_entries);
        let entries = opened_mut(self.access, &mut self.entries, ENTRIES)?;
        let mut differences = BTreeMap::<CountKey, i64>::new();
        for (posting, change) in pending {
            match change {
                Pending::Added => entries.insert(entry_key(&posting), ())?,
                Pending::Removed => entries.remove(entry_key(&posting))?,
            };
            if posting.shelf.index.is_counted() {
                *differences.entry(count_key(posting.world, posting.shelf)).or_default() += change.count();
            }
        }
        let counts = opened_mut(self.access, &mut self.counts, COUNTS)?;
        for (key, difference) in differences.into_iter().filter(|&(_, difference)| difference != 0) {
            let count = counts.get(key)?.map_or(0, |count| count.value());
            match count.saturating_add_signed(difference) {
                0 => counts.remove(key)?,
                count => counts.insert(key, count)?,
            };
        }
        Ok(())
    }

    pub fn clear_index(&mut self, world: Id) -> Result<()> {
        self.ledger_mut()?.pending_entries.retain(|posting, _| posting.world != world);
        opened_mut(self.access, &mut self.entries, ENTRIES)?.retain_in(entries_of(world), |_, _| false)?;
        opened_mut(self.access, &mut self.counts, COUNTS)?.retain_in(counts_of(world), |_, _| false)?;
        Ok(())
    }

    pub fn clear_world(&mut self, world: Id) -> Result<()> {
        self.settle_rows()?;
        for table in Rows::all() {
            let rows = opened_mut(self.access, &mut self.rows[table], table.definition())?;
            rows.retain_in((world, 0)..=(world, u64::MAX), |_, _| false)?;
        }
        let receipts = opened_mut(self.access, &mut self.receipts, RECEIPTS)?;
        receipts.retain_in((world, "", 0)..(world.saturating_add(1), "", 0), |_, _| false)?;
        self.clear_index(world)
    }
}

#[cfg(test)]
mod tests {
    use rand::prelude::*;
    use redb::{Database, ReadableDatabase, ReadableTableMetadata};

    use super::*;
    use crate::store::kind::RecordKind;

    const TABLES: [Rows; 3] = [Rows::Records(RecordKind::Entity), Rows::Records(RecordKind::Event), Rows::Journal];

    fn database() -> Database {
        let database = Database::builder().create_with_backend(redb::backends::InMemoryBackend::new()).unwrap();
        let transaction = database.begin_write().unwrap();
        Writable::create(&transaction, Ledger::default()).unwrap().close().unwrap();
        transaction.commit().unwrap();
        database
    }

    #[derive(Default, Clone)]
    struct Model {
        rows: BTreeMap<(Rows, RowKey), Vec<u8>>,
        receipts: BTreeMap<(Id, &'static str, u64), Vec<u8>>,
    }

    impl Model {
        fn change(&mut self, tables: &mut Writable, rng: &mut StdRng) {
            let (table, world, id) = (*TABLES.choose(rng).unwrap(), rng.random_range(1..3), rng.random_range(0..20));
            let longest = if rng.random_bool(0.03) { 2 * LEDGER_BYTES } else { 1_500 };
            let (place, value) = ((table, (world, id)), vec![rng.random::<u8>(); rng.random_range(0..longest)]);
            match rng.random_range(0..100) {
                0 => {
                    tables.clear_world(world).unwrap();
                    self.rows.retain(|(_, key), _| key.0 != world);
                    self.receipts.retain(|key, _| key.0 != world);
                }
                1..20 => assert_eq!(tables.replace_row(table, (world, id), None).unwrap(), self.rows.remove(&place)),
                20..50 => {
                    let old = tables.replace_row(table, (world, id), Some(&value)).unwrap();
                    assert_eq!(old, self.rows.insert(place, value));
                }
                50..80 => {
                    tables.put_row(table, (world, id), &value).unwrap();
                    self.rows.insert(place, encode(&value).unwrap());
                }
                _ => {
                    let key = (world, *["a", "ab"].choose(rng).unwrap(), id);
                    tables.put_receipt(key, &value).unwrap();
                    self.receipts.insert(key, encode(&value).unwrap());
                }
            }
        }

        fn assert_is_read_from(&self, source: &dyn Source, rng: &mut StdRng) {
            let mut key = || (rng.random_range(1..3), rng.random_range(0..20));
            for table in TABLES {
                // Half of these run backwards, and are empty.
                let range = key()..=key();
                let within = self.rows.iter().filter(|((own, key), _)| *own == table && range.contains(key));
                let expected: Vec<_> = within.map(|((_, key), bytes)| (*key, bytes.clone())).collect();
                assert!(source.rows(table, range.clone()).unwrap().map(Result::unwrap).eq(expected));
                assert_eq!(source.row(table, *range.end()).unwrap().as_ref(), self.rows.get(&(table, *range.end())));
            }
            let expected = self.receipts.range((1, "a", 0)..=(1, "a", u64::MAX));
            let expected = expected.map(|(key, bytes)| (key.2, bytes.clone()));
            assert!(source.receipts(1, "a").unwrap().map(Result::unwrap).rev().eq(expected.rev()));
        }
    }

    #[test]
    fn rows_and_receipts_read_the_same_wherever_they_lie() {
        let (database, mut committed, mut rng) = (database(), Model::default(), StdRng::seed_from_u64(1));
        let mut last = None;
        for _ in 0..400 {
            let (transaction, mut model) = (database.begin_write().unwrap(), committed.clone());
            let mut tables = Writable::after(&transaction, last.take_if(|_| rng.random_bool(0.8))).unwrap();
            for _ in 0..*[1, 2, 4, 30].choose(&mut rng).unwrap() {
                model.change(&mut tables, &mut rng);
                model.assert_is_read_from(&tables, &mut rng);
            }
            // An older one that stays stands for a write by another process in between.
            last.get_or_insert(tables.close().unwrap());
            if rng.random_bool(0.9) {
                transaction.commit().unwrap();
                committed = model;
            }
            let reading = database.begin_read().unwrap();
            assert!(reading.open_table(LEDGER).unwrap().get(()).unwrap().unwrap().value().len() <= LEDGER_BYTES);
            committed.assert_is_read_from(&Tables::new(reading), &mut rng);
        }
    }

    #[test]
    fn small_commits_reach_their_table_together() {
        let database = database();
        let stored_after = |number: u64| {
            let transaction = database.begin_write().unwrap();
            let mut tables = Writable::new(&transaction);
            tables.replace_row(Rows::Journal, (1, number), Some(&[0; LEDGER_BYTES / 4])).unwrap();
            tables.close().unwrap();
            transaction.commit().unwrap();
            database.begin_read().unwrap().open_table(Rows::Journal.definition()).unwrap().len().unwrap()
        };
        assert_eq!(Vec::from_iter((1..=8).map(stored_after)), [0, 0, 0, 4, 4, 4, 4, 8]);
    }
}
