//! Raw writes.
use std::cell::OnceCell;

use redb::{Key, Table, TableDefinition, Value, WriteTransaction};
use serde::Serialize;

use super::codec::{decode, encode};
use super::index::Posting;
use super::register::Register;
use super::rows::{RowKey, Rows};
use super::sealed;
use super::tables::{
    COUNTS, ENTRIES, HEADER, RECEIPTS, ReceiptKey, Source, Tables, count_key, counts_of, entries_of, entry_key, opened,
};
use crate::base::error::{Error, Result};

pub type Writable<'t> = Tables<&'t WriteTransaction>;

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
    pub fn create(transaction: &'t WriteTransaction, register: &Register) -> Result<Self> {
        for table in Rows::all() {
            transaction.open_table(table.definition())?;
        }
        transaction.open_table(ENTRIES)?;
        transaction.open_table(COUNTS)?;
        transaction.open_table(RECEIPTS)?;
        let mut tables = Self::new(transaction);
        tables.put_row(Rows::Register, (0, 0), register)?;
        Ok(tables)
    }

    pub fn put_header(&mut self, key: &str, value: u64) -> Result<()> {
        opened_mut(self.access, &mut self.header, HEADER)?.insert(key, value)?;
        Ok(())
    }

    pub fn amend_register<T>(&mut self, amend: impl FnOnce(&mut Register) -> T) -> Result<T> {
        let mut register = self.register()?;
        let value = amend(&mut register);
        self.put_row(Rows::Register, (0, 0), &register)?;
        Ok(value)
    }

    /// Returns what was there.
    pub fn replace_row(&mut self, table: Rows, key: RowKey, new: Option<&[u8]>) -> Result<Option<Vec<u8>>> {
        sealed::replace(opened_mut(self.access, &mut self.rows[table], table.definition())?, key, new)
    }

    pub fn put_row(&mut self, table: Rows, key: RowKey, value: &impl Serialize) -> Result<()> {
        self.replace_row(table, key, Some(&encode(value)?)).map(drop)
    }

    pub fn put_receipt(&mut self, key: ReceiptKey, value: &impl Serialize) -> Result<()> {
        sealed::replace(opened_mut(self.access, &mut self.receipts, RECEIPTS)?, key, Some(&encode(value)?)).map(drop)
    }

    /// Adds an index entry that is not there, or removes one that is, and keeps its shelf's count.
    pub fn set_entry(&mut self, posting: &Posting, is_listed: bool) -> Result<()> {
        let entries = opened_mut(self.access, &mut self.entries, ENTRIES)?;
        if sealed::replace(entries, entry_key(posting), is_listed.then_some(&[]))?.is_some() == is_listed {
            return Err(Error::Damaged(format!("its {:?} index differs from its records", posting.shelf.index)));
        }
        if posting.shelf.index.is_counted() {
            let counts = opened_mut(self.access, &mut self.counts, COUNTS)?;
            let key = count_key(posting.world, posting.shelf);
            let old: u64 = sealed::get(counts, key)?.map_or(Ok(0), |count| decode(&count))?;
            let new = if is_listed { old + 1 } else { old.saturating_sub(1) };
            sealed::replace(counts, key, (new > 0).then_some(&encode(&new)?))?;
        }
        Ok(())
    }

    pub fn clear_index(&mut self, world: u64) -> Result<()> {
        opened_mut(self.access, &mut self.entries, ENTRIES)?.retain_in(entries_of(world), |_, _| false)?;
        opened_mut(self.access, &mut self.counts, COUNTS)?.retain_in(counts_of(world), |_, _| false)?;
        Ok(())
    }

    pub fn clear_world(&mut self, world: u64) -> Result<()> {
        for table in Rows::all() {
            let rows = opened_mut(self.access, &mut self.rows[table], table.definition())?;
            rows.retain_in((world, 0)..=(world, u64::MAX), |_, _| false)?;
        }
        let receipts = opened_mut(self.access, &mut self.receipts, RECEIPTS)?;
        receipts.retain_in((world, "", 0)..(world.saturating_add(1), "", 0), |_, _| false)?;
        self.clear_index(world)
    }
}
