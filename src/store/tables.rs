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
use super::ledger::{Ledger, Pending};
use super::overlay::{overlay, overlay_entries};
use super::rows::{RowKey, Rows};
use crate::base::error::{Error, Result};
use crate::model::Id;

type Bytes = &'static [u8];
/// World, index, owner, part, text, ID.
type EntryKey<'a> = (u64, u8, u64, u8, &'a [u8], u64);
/// World, index, owner, part.
pub(super) type CountKey = (u64, u8, u64, u8);
/// World, request ID, revision.
pub(super) type ReceiptKey<'a> = (u64, &'a str, u64);

/// The same in every format, so that any release can tell which one a file has.
pub(super) const HEADER: TableDefinition<&str, u64> = TableDefinition::new("header");
pub(super) const ENTRIES: TableDefinition<EntryKey, ()> = TableDefinition::new("index");
pub(super) const COUNTS: TableDefinition<CountKey, u64> = TableDefinition::new("counts");
pub(super) const RECEIPTS: TableDefinition<ReceiptKey, Bytes> = TableDefinition::new("receipts");
pub(super) const LEDGER: TableDefinition<(), Bytes> = TableDefinition::new("ledger");

pub type Scan<'a, T> = Box<dyn DoubleEndedIterator<Item = Result<T>> + 'a>;

/// Reading, in either kind of transaction. It includes the changes that are pending in the ledger.
pub(super) trait Source {
    fn header(&self, key: &str) -> Result<Option<u64>>;
    fn ledger(&self) -> Result<&Ledger>;
    fn row(&self, table: Rows, key: RowKey) -> Result<Option<Vec<u8>>>;
    fn rows(&self, table: Rows, range: RangeInclusive<RowKey>) -> Result<Scan<'_, (RowKey, Vec<u8>)>>;
    /// Both ends are in one index of one world.
    fn entries(&self, range: RangeInclusive<Posting>) -> Result<Scan<'_, Posting>>;
    /// The sizes of the shelves that are not empty. Both ends are in one index.
    fn counts(&self, world: Id, shelves: RangeInclusive<Shelf>) -> Result<BTreeMap<Shelf, u64>>;
    /// How many entries a world has in all, and what its counts add up to.
    fn index_size(&self, world: Id) -> Result<(u64, u64)>;
    /// A request's receipts, under their revisions.
    fn receipts(&self, world: Id, request: &str) -> Result<Scan<'_, (u64, Vec<u8>)>>;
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
    pub(super) entries: OnceCell<A::Table<EntryKey<'static>, ()>>,
    pub(super) counts: OnceCell<A::Table<CountKey, u64>>,
    pub(super) receipts: OnceCell<A::Table<ReceiptKey<'static>, Bytes>>,
    pub(super) ledger: OnceCell<Ledger>,
    pub(super) access: A,
    /// Of rows and receipts.
    pub(super) bytes_written: usize,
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
        let (header, rows, entries, counts, receipts, ledger) = Default::default();
        Self { header, rows, entries, counts, receipts, ledger, access, bytes_written: 0 }
    }
}

fn scan<'a, K: Key + 'static, V: Value + 'static, T>(
    range: redb::Range<'a, K, V>,
    read: impl Fn(K::SelfType<'_>, V::SelfType<'_>) -> T + 'a,
) -> Scan<'a, T> {
    Box::new(range.map(move |pair| {
        let (key, value) = pair?;
        Ok(read(key.value(), value.value()))
    }))
}

pub(super) fn entry_key(Posting { world, shelf, text, id }: &Posting) -> EntryKey<'_> {
    (*world, shelf.index as u8, shelf.owner, shelf.part, text, *id)
}

pub(super) fn count_key(world: Id, shelf: Shelf) -> CountKey {
    (world, shelf.index as u8, shelf.owner, shelf.part)
}

pub(super) fn entries_of(world: Id) -> RangeInclusive<EntryKey<'static>> {
    (world, 0, 0, 0, &[][..], 0)..=(world, u8::MAX, 0, 0, &[][..], 0)
}

pub(super) fn counts_of(world: Id) -> RangeInclusive<CountKey> {
    (world, 0, 0, 0)..=(world, u8::MAX, 0, 0)
}

/// Leaves out the shelves that are then empty.
pub(super) fn add_pending_counts(
    counts: &mut BTreeMap<Shelf, u64>,
    pending: &BTreeMap<Posting, Pending>,
    world: Id,
    shelves: RangeInclusive<Shelf>,
) {
    let pending = pending.range(Posting::new(world, *shelves.start(), "", 0)..);
    for (posting, change) in
        pending.take_while(|(posting, _)| posting.world == world && posting.shelf <= *shelves.end())
    {
        let count = counts.entry(posting.shelf).or_default();
        *count = count.wrapping_add_signed(change.count());
    }
    counts.retain(|_, count| *count > 0);
}

impl<A: Access> Source for Tables<A> {
    fn header(&self, key: &str) -> Result<Option<u64>> {
        Ok(opened(&self.access, &self.header, HEADER)?.get(key)?.map(|value| value.value()))
    }

    fn ledger(&self) -> Result<&Ledger> {
        if let Some(ledger) = self.ledger.get() {
            return Ok(ledger);
        }
        let table = self.access.open(LEDGER)?;
        let ledger = decode(table.get(())?.ok_or_else(|| Error::Damaged("it has no ledger".into()))?.value())?;
        Ok(self.ledger.get_or_init(|| ledger))
    }

    fn row(&self, table: Rows, key: RowKey) -> Result<Option<Vec<u8>>> {
        if let Some(pending) = self.ledger()?.pending_rows.get(&(table, key)) {
            return Ok(pending.as_deref().cloned());
        }
        let table = opened(&self.access, &self.rows[table], table.definition())?;
        Ok(table.get(key)?.map(|value| value.value().to_vec()))
    }

    fn rows(&self, table: Rows, range: RangeInclusive<RowKey>) -> Result<Scan<'_, (RowKey, Vec<u8>)>> {
        if range.is_empty() {
            return Ok(Box::new(std::iter::empty()));
        }
        let pending = self.ledger()?.pending_rows.range((table, *range.start())..=(table, *range.end()));
        let stored = opened(&self.access, &self.rows[table], table.definition())?.range(range)?;
        let stored = scan(stored, |key, value| (key, value.to_vec()));
        Ok(Box::new(overlay(stored, pending.map(|(&(_, key), bytes)| (key, bytes.as_deref().cloned())))))
    }

    fn entries(&self, range: RangeInclusive<Posting>) -> Result<Scan<'_, Posting>> {
        if range.is_empty() {
            return Ok(Box::new(std::iter::empty()));
        }
        let (table, index) = (opened(&self.access, &self.entries, ENTRIES)?, range.start().shelf.index);
        let stored = table.range(entry_key(range.start())..=entry_key(range.end()))?;
        let stored = scan(stored, move |(world, _, owner, part, text, id), ()| {
            Posting::new(world, Shelf { index, owner, part }, text, id)
        });
        let pending = self.ledger()?.pending_entries.range(range);
        Ok(if pending.clone().next().is_none() { stored } else { Box::new(overlay_entries(stored, pending)) })
    }

    fn counts(&self, world: Id, shelves: RangeInclusive<Shelf>) -> Result<BTreeMap<Shelf, u64>> {
        let (first, last) = shelves.into_inner();
        let mut counts = BTreeMap::new();
        let table = opened(&self.access, &self.counts, COUNTS)?;
        // A range goes down the tree twice.
        if first == last {
            counts.extend(table.get(count_key(world, first))?.map(|count| (first, count.value())));
        } else {
            for pair in table.range(count_key(world, first)..=count_key(world, last))? {
                let (key, count) = pair?;
                let (.., owner, part) = key.value();
                counts.insert(Shelf { owner, part, ..first }, count.value());
            }
        }
        add_pending_counts(&mut counts, &self.ledger()?.pending_entries, world, first..=last);
        Ok(counts)
    }

    fn index_size(&self, world: Id) -> Result<(u64, u64)> {
        let mut entries = opened(&self.access, &self.entries, ENTRIES)?.range(entries_of(world))?.count() as u64;
        let mut counted = 0_u64;
        for pair in opened(&self.access, &self.counts, COUNTS)?.range(counts_of(world))? {
            counted = counted.wrapping_add(pair?.1.value());
        }
        for (posting, change) in self.ledger()?.pending_entries.iter().filter(|(posting, _)| posting.world == world) {
            entries = entries.wrapping_add_signed(change.count());
            if posting.shelf.index.is_counted() {
                counted = counted.wrapping_add_signed(change.count());
            }
        }
        Ok((entries, counted))
    }

    fn receipts(&self, world: Id, request: &str) -> Result<Scan<'_, (u64, Vec<u8>)>> {
        let stored = opened(&self.access, &self.receipts, RECEIPTS)?;
        let stored = stored.range((world, request, 0)..=(world, request, u64::MAX))?;
        let stored = scan(stored, |(.., revision), value| (revision, value.to_vec()));
        let pending = &self.ledger()?.pending_receipts;
        let pending = pending.range((world, request.into(), 0)..=(world, request.into(), u64::MAX));
        Ok(Box::new(overlay(stored, pending.map(|(&(.., revision), bytes)| (revision, Some(bytes.to_vec()))))))
    }
}

/// Copies every table into an empty database. `each_row` can stop it.
pub(super) fn copy_all(from: &ReadTransaction, to: &WriteTransaction, each_row: &dyn Fn() -> Result<()>) -> Result<()> {
    fn copy<K: Key + 'static, V: Value + 'static>(
        (from, to, each_row): (&ReadTransaction, &WriteTransaction, &dyn Fn() -> Result<()>),
        table: TableDefinition<K, V>,
    ) -> Result<()> {
        let (source, mut copy) = (from.open_table(table)?, to.open_table(table)?);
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
    copy(job, LEDGER)?;
    copy(job, ENTRIES)?;
    copy(job, COUNTS)?;
    copy(job, RECEIPTS)
}
