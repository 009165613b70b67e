//! The redb tables, and raw access to them that is the same in read and write transactions.

use std::cell::OnceCell;
use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use enum_map::EnumMap;
use redb::{
    Key, ReadOnlyTable, ReadTransaction, ReadableTable, ReadableTableMetadata, TableDefinition, Value, WriteTransaction,
};

use super::codec::decode;
use super::index::{Posting, Shelf};
use super::register::Register;
use super::rows::{RowKey, Rows};
use super::sealed::{self, Bytes, Scan};
use crate::base::error::{Error, Result};

/// World, index, owner, part, text, ID.
type EntryKey<'a> = (u64, u8, u64, u8, &'a [u8], u64);
/// World, index, owner, part.
pub(super) type CountKey = (u64, u8, u64, u8);
/// World, request ID, revision.
pub(super) type ReceiptKey<'a> = (u64, &'a str, u64);

/// The same in every format, so that any release can tell which one a file has.
pub(super) const HEADER: TableDefinition<&str, u64> = TableDefinition::new("header");
pub(super) const ENTRIES: TableDefinition<EntryKey, Bytes> = TableDefinition::new("index");
pub(super) const COUNTS: TableDefinition<CountKey, Bytes> = TableDefinition::new("counts");
pub(super) const RECEIPTS: TableDefinition<ReceiptKey, Bytes> = TableDefinition::new("receipts");

/// Reading, in either kind of transaction.
pub(super) trait Source {
    fn header(&self, key: &str) -> Result<Option<u64>>;
    fn row(&self, table: Rows, key: RowKey) -> Result<Option<Vec<u8>>>;
    fn rows(&self, table: Rows, range: RangeInclusive<RowKey>) -> Result<Scan<'_, (RowKey, Vec<u8>)>>;
    /// Both ends are in one index of one world.
    fn entries(&self, range: RangeInclusive<Posting>) -> Result<Scan<'_, Posting>>;
    /// The sizes of the shelves that are not empty. Both ends are in one index.
    fn counts(&self, world: u64, shelves: RangeInclusive<Shelf>) -> Result<BTreeMap<Shelf, u64>>;
    /// How many entries a world has in all, and what its counts add up to.
    fn index_size(&self, world: u64) -> Result<(u64, u64)>;
    /// A request's receipts, under their revisions.
    fn receipts(&self, world: u64, request: &str) -> Result<Scan<'_, (u64, Vec<u8>)>>;

    fn register(&self) -> Result<Register> {
        decode(&self.row(Rows::Register, (0, 0))?.ok_or_else(|| Error::Damaged("it has no register".into()))?)
    }
}

pub(super) trait Access {
    type Table<K: Key + 'static, V: Value + 'static>: ReadableTable<K, V>;
    fn open<K: Key + 'static, V: Value + 'static>(&self, table: TableDefinition<K, V>) -> Result<Self::Table<K, V>>;
}

impl Access for ReadTransaction {
    type Table<K: Key + 'static, V: Value + 'static> = ReadOnlyTable<K, V>;
    fn open<K: Key + 'static, V: Value + 'static>(&self, table: TableDefinition<K, V>) -> Result<Self::Table<K, V>> {
        Ok(self.open_table(table)?)
    }
}

impl<'t> Access for &'t WriteTransaction {
    type Table<K: Key + 'static, V: Value + 'static> = redb::Table<'t, K, V>;
    fn open<K: Key + 'static, V: Value + 'static>(&self, table: TableDefinition<K, V>) -> Result<Self::Table<K, V>> {
        Ok(self.open_table(table)?)
    }
}

/// The tables of one transaction, each opened on first use.
pub(super) struct Tables<A: Access> {
    pub(super) header: OnceCell<A::Table<&'static str, u64>>,
    pub(super) rows: EnumMap<Rows, OnceCell<A::Table<RowKey, Bytes>>>,
    pub(super) entries: OnceCell<A::Table<EntryKey<'static>, Bytes>>,
    pub(super) counts: OnceCell<A::Table<CountKey, Bytes>>,
    pub(super) receipts: OnceCell<A::Table<ReceiptKey<'static>, Bytes>>,
    pub(super) access: A,
}

pub(super) fn opened<'a, A: Access, K: Key + 'static, V: Value + 'static>(
    access: &A,
    cell: &'a OnceCell<A::Table<K, V>>,
    definition: TableDefinition<K, V>,
) -> Result<&'a A::Table<K, V>> {
    if let Some(table) = cell.get() {
        return Ok(table);
    }
    let table = access.open(definition)?;
    Ok(cell.get_or_init(|| table))
}

impl<A: Access> Tables<A> {
    pub fn new(access: A) -> Self {
        let (header, rows, entries, counts, receipts) = Default::default();
        Self { header, rows, entries, counts, receipts, access }
    }

    /// Reads every value, and so verifies its checksum.
    pub fn verify(&self) -> Result<()> {
        for table in Rows::all() {
            sealed::verify(opened(&self.access, &self.rows[table], table.definition())?)?;
        }
        sealed::verify(opened(&self.access, &self.entries, ENTRIES)?)?;
        sealed::verify(opened(&self.access, &self.counts, COUNTS)?)?;
        sealed::verify(opened(&self.access, &self.receipts, RECEIPTS)?)
    }
}

pub(super) fn entry_key(Posting { world, shelf, text, id }: &Posting) -> EntryKey<'_> {
    (*world, shelf.index as u8, shelf.owner, shelf.part, text, *id)
}

pub(super) fn count_key(world: u64, shelf: Shelf) -> CountKey {
    (world, shelf.index as u8, shelf.owner, shelf.part)
}

pub(super) fn entries_of(world: u64) -> RangeInclusive<EntryKey<'static>> {
    (world, 0, 0, 0, &[][..], 0)..=(world, u8::MAX, 0, 0, &[][..], 0)
}

pub(super) fn counts_of(world: u64) -> RangeInclusive<CountKey> {
    (world, 0, 0, 0)..=(world, u8::MAX, 0, 0)
}

impl<A: Access> Source for Tables<A> {
    fn header(&self, key: &str) -> Result<Option<u64>> {
        Ok(opened(&self.access, &self.header, HEADER)?.get(key)?.map(|value| value.value()))
    }

    fn row(&self, table: Rows, key: RowKey) -> Result<Option<Vec<u8>>> {
        sealed::get(opened(&self.access, &self.rows[table], table.definition())?, key)
    }

    fn rows(&self, table: Rows, range: RangeInclusive<RowKey>) -> Result<Scan<'_, (RowKey, Vec<u8>)>> {
        let table = opened(&self.access, &self.rows[table], table.definition())?;
        Ok(sealed::scan(table, range, |key, value| (key, value.to_vec())))
    }

    fn entries(&self, range: RangeInclusive<Posting>) -> Result<Scan<'_, Posting>> {
        let table = opened(&self.access, &self.entries, ENTRIES)?;
        let index = range.start().shelf.index;
        Ok(sealed::scan(table, entry_key(range.start())..=entry_key(range.end()), move |key, _| {
            let (world, _, owner, part, text, id) = key;
            Posting::new(world, Shelf { index, owner, part }, text, id)
        }))
    }

    fn counts(&self, world: u64, shelves: RangeInclusive<Shelf>) -> Result<BTreeMap<Shelf, u64>> {
        let table = opened(&self.access, &self.counts, COUNTS)?;
        let (first, last) = shelves.into_inner();
        let read = |(.., owner, part): CountKey, count: &[u8]| Ok((Shelf { owner, part, ..first }, decode(count)?));
        sealed::scan(table, count_key(world, first)..=count_key(world, last), read).map(Result::flatten).collect()
    }

    fn index_size(&self, world: u64) -> Result<(u64, u64)> {
        let entries = sealed::scan(opened(&self.access, &self.entries, ENTRIES)?, entries_of(world), |_, _| 1);
        let counts = opened(&self.access, &self.counts, COUNTS)?;
        let counts = sealed::scan(counts, counts_of(world), |_, count| decode::<u64>(count)).map(Result::flatten);
        Ok((entries.sum::<Result<u64>>()?, counts.sum::<Result<u64>>()?))
    }

    fn receipts(&self, world: u64, request: &str) -> Result<Scan<'_, (u64, Vec<u8>)>> {
        let table = opened(&self.access, &self.receipts, RECEIPTS)?;
        let range = (world, request, 0)..=(world, request, u64::MAX);
        Ok(sealed::scan(table, range, |(.., revision), value| (revision, value.to_vec())))
    }
}

/// Copies every table into an empty database. `each_row` can stop it.
pub(super) fn copy_all(from: &ReadTransaction, to: &WriteTransaction, each_row: &dyn Fn() -> Result<()>) -> Result<()> {
    fn copy<K: Key + 'static, V: Value + 'static>(
        (from, to, each_row): (&ReadTransaction, &WriteTransaction, &dyn Fn() -> Result<()>),
        table: TableDefinition<K, V>,
    ) -> Result<()> {
        let source = from.open_table(table)?;
        let mut copy = to.open_table(table)?;
        for pair in source.iter()? {
            each_row()?;
            let (key, value) = pair?;
            copy.insert(key.value(), value.value())?;
        }
        if copy.len()? != source.len()? {
            return Err(Error::Damaged(format!("its table {table} is out of order")));
        }
        Ok(())
    }
    let job = (from, to, each_row);
    for table in Rows::all() {
        copy(job, table.definition())?;
    }
    copy(job, HEADER)?;
    copy(job, ENTRIES)?;
    copy(job, COUNTS)?;
    copy(job, RECEIPTS)
}
