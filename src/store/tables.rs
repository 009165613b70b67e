//! The redb tables, and raw access to them that is the same in read and write transactions.

use std::cell::OnceCell;
use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use enum_map::{Enum, EnumMap};
use redb::{
    Key, ReadOnlyTable, ReadTransaction, ReadableTable, ReadableTableMetadata, TableDefinition, Value, WriteTransaction,
};
use serde::Serialize;

use super::codec::{decode, encode};
use super::index::{Posting, Shelf};
use super::kind::RecordKind;
use super::ledger::{Ledger, Pending};
use super::overlay::overlay;
use crate::error::{Error, Result};
use crate::model::Id;

type Bytes = &'static [u8];
/// World, ID.
pub(super) type RowKey = (u64, u64);
/// World, index, owner, part, text, ID.
type EntryKey<'a> = (u64, u8, u64, u8, &'a [u8], u64);
/// World, index, owner, part.
type CountKey = (u64, u8, u64, u8);
/// World, request ID, revision.
pub(super) type ReceiptKey<'a> = (u64, &'a str, u64);

/// The same in every format, so that any release can tell which one a file has.
pub(super) const HEADER: TableDefinition<&str, u64> = TableDefinition::new("header");
const ENTRIES: TableDefinition<EntryKey, ()> = TableDefinition::new("index");
const COUNTS: TableDefinition<CountKey, u64> = TableDefinition::new("counts");
const RECEIPTS: TableDefinition<ReceiptKey, Bytes> = TableDefinition::new("receipts");

/// In [`Rows::Heads`], where no world has the ID 0. The two change together, and so share a page.
const LEDGER: RowKey = (0, 0);
/// The pending index changes that a commit leaves in the ledger at most, and the bytes of their texts.
const PENDING_ENTRIES: usize = 128;
const PENDING_BYTES: usize = 1_500;
/// Those that a large transaction keeps in memory.
const PENDING_IN_MEMORY: usize = 50_000;

/// A table of postcard values under [`RowKey`]s.
#[derive(Debug, Clone, Copy, Enum)]
pub(super) enum Rows {
    Records(RecordKind),
    Heads,
    Journal,
    /// Under world 0.
    Invites,
    /// Under world 0.
    Connections,
}

impl Rows {
    pub fn all() -> impl Iterator<Item = Self> {
        EnumMap::from_fn(|table: Self| table).into_values()
    }

    fn definition(self) -> TableDefinition<'static, RowKey, Bytes> {
        TableDefinition::new(match self {
            Self::Records(kind) => kind.table(),
            Self::Heads => "heads",
            Self::Journal => "journal",
            Self::Invites => "invites",
            Self::Connections => "connections",
        })
    }
}

pub type Scan<'a, T> = Box<dyn DoubleEndedIterator<Item = Result<T>> + 'a>;

/// Reading, in either kind of transaction. Entries and counts include the pending changes.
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
    fn receipts(&self, range: RangeInclusive<ReceiptKey<'_>>) -> Result<Scan<'_, (u64, Vec<u8>)>>;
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
    header: OnceCell<A::Table<&'static str, u64>>,
    rows: EnumMap<Rows, OnceCell<A::Table<RowKey, Bytes>>>,
    entries: OnceCell<A::Table<EntryKey<'static>, ()>>,
    counts: OnceCell<A::Table<CountKey, u64>>,
    receipts: OnceCell<A::Table<ReceiptKey<'static>, Bytes>>,
    ledger: OnceCell<Ledger>,
    access: A,
}

fn opened<'a, A: Access, K: Key + 'static, V: Value + 'static>(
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

fn opened_mut<'a, A: Access, K: Key + 'static, V: Value + 'static>(
    access: &A,
    cell: &'a mut OnceCell<A::Table<K, V>>,
    definition: TableDefinition<K, V>,
) -> Result<&'a mut A::Table<K, V>> {
    opened(access, cell, definition)?;
    cell.get_mut().ok_or_else(|| Error::Internal(format!("Table {definition} did not open")))
}

impl<A: Access> Tables<A> {
    pub fn new(access: A) -> Self {
        let (header, rows, entries, counts, receipts, ledger) = Default::default();
        Self { header, rows, entries, counts, receipts, ledger, access }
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

fn entry_key(Posting { world, shelf, text, id }: &Posting) -> EntryKey<'_> {
    (*world, shelf.index as u8, shelf.owner, shelf.part, text, *id)
}

fn count_key(world: Id, shelf: Shelf) -> CountKey {
    (world, shelf.index as u8, shelf.owner, shelf.part)
}

fn entries_of(world: Id) -> RangeInclusive<EntryKey<'static>> {
    (world, 0, 0, 0, &[][..], 0)..=(world, u8::MAX, 0, 0, &[][..], 0)
}

fn counts_of(world: Id) -> RangeInclusive<CountKey> {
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
        let bytes = self.row(Rows::Heads, LEDGER)?.ok_or_else(|| Error::Damaged("it has no ledger".into()))?;
        let ledger = decode(&bytes)?;
        Ok(self.ledger.get_or_init(|| ledger))
    }

    fn row(&self, table: Rows, key: RowKey) -> Result<Option<Vec<u8>>> {
        let table = opened(&self.access, &self.rows[table], table.definition())?;
        Ok(table.get(key)?.map(|value| value.value().to_vec()))
    }

    fn rows(&self, table: Rows, range: RangeInclusive<RowKey>) -> Result<Scan<'_, (RowKey, Vec<u8>)>> {
        let table = opened(&self.access, &self.rows[table], table.definition())?;
        Ok(scan(table.range(range)?, |key, value| (key, value.to_vec())))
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
        let pending = self.ledger()?.pending.range(range);
        Ok(if pending.clone().next().is_none() { stored } else { Box::new(overlay(stored, pending)) })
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
        add_pending_counts(&mut counts, &self.ledger()?.pending, world, first..=last);
        Ok(counts)
    }

    fn index_size(&self, world: Id) -> Result<(u64, u64)> {
        let mut entries = opened(&self.access, &self.entries, ENTRIES)?.range(entries_of(world))?.count() as u64;
        let mut counted = 0_u64;
        for pair in opened(&self.access, &self.counts, COUNTS)?.range(counts_of(world))? {
            counted = counted.wrapping_add(pair?.1.value());
        }
        for (posting, change) in self.ledger()?.pending.iter().filter(|(posting, _)| posting.world == world) {
            entries = entries.wrapping_add_signed(change.count());
            if posting.shelf.index.is_counted() {
                counted = counted.wrapping_add_signed(change.count());
            }
        }
        Ok((entries, counted))
    }

    fn receipts(&self, range: RangeInclusive<ReceiptKey<'_>>) -> Result<Scan<'_, (u64, Vec<u8>)>> {
        let range = opened(&self.access, &self.receipts, RECEIPTS)?.range(range)?;
        Ok(scan(range, |(.., revision), value| (revision, value.to_vec())))
    }
}

pub(super) type Writable<'t> = Tables<&'t WriteTransaction>;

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

    /// Stores the ledger. The transaction must not commit without it.
    pub fn close(mut self) -> Result<()> {
        let pending = &self.ledger()?.pending;
        let bytes: usize = pending.keys().map(|posting| posting.text.len()).sum();
        if pending.len() > PENDING_ENTRIES || bytes > PENDING_BYTES {
            self.settle_index()?;
        }
        let bytes = encode(self.ledger()?)?;
        self.replace_row(Rows::Heads, LEDGER, Some(&bytes)).map(drop)
    }

    pub fn put_header(&mut self, key: &str, value: u64) -> Result<()> {
        opened_mut(&self.access, &mut self.header, HEADER)?.insert(key, value)?;
        Ok(())
    }

    pub fn ledger_mut(&mut self) -> Result<&mut Ledger> {
        self.ledger()?;
        self.ledger.get_mut().ok_or_else(|| Error::Internal("The ledger did not load".into()))
    }

    /// Returns what was there.
    pub fn replace_row(&mut self, table: Rows, key: RowKey, new: Option<&[u8]>) -> Result<Option<Vec<u8>>> {
        let rows = opened_mut(&self.access, &mut self.rows[table], table.definition())?;
        let old = match new {
            Some(bytes) => rows.insert(key, bytes)?,
            None => rows.remove(key)?,
        };
        Ok(old.map(|old| old.value().to_vec()))
    }

    pub fn put_row(&mut self, table: Rows, key: RowKey, value: &impl Serialize) -> Result<()> {
        self.replace_row(table, key, Some(&encode(value)?)).map(drop)
    }

    pub fn put_receipt(&mut self, key: ReceiptKey, value: &impl Serialize) -> Result<()> {
        opened_mut(&self.access, &mut self.receipts, RECEIPTS)?.insert(key, &encode(value)?[..])?;
        Ok(())
    }

    pub fn change_entry(&mut self, posting: Posting, change: Pending) -> Result<()> {
        let ledger = self.ledger_mut()?;
        change.note(posting, &mut ledger.pending);
        if ledger.pending.len() > PENDING_IN_MEMORY { self.settle_index() } else { Ok(()) }
    }

    /// Moves the pending changes into the index and its counts.
    fn settle_index(&mut self) -> Result<()> {
        let pending = std::mem::take(&mut self.ledger_mut()?.pending);
        let entries = opened_mut(&self.access, &mut self.entries, ENTRIES)?;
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
        let counts = opened_mut(&self.access, &mut self.counts, COUNTS)?;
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
        self.ledger_mut()?.pending.retain(|posting, _| posting.world != world);
        opened_mut(&self.access, &mut self.entries, ENTRIES)?.retain_in(entries_of(world), |_, _| false)?;
        opened_mut(&self.access, &mut self.counts, COUNTS)?.retain_in(counts_of(world), |_, _| false)?;
        Ok(())
    }

    pub fn clear_world(&mut self, world: Id) -> Result<()> {
        for table in Rows::all() {
            let rows = opened_mut(&self.access, &mut self.rows[table], table.definition())?;
            rows.retain_in((world, 0)..=(world, u64::MAX), |_, _| false)?;
        }
        let receipts = opened_mut(&self.access, &mut self.receipts, RECEIPTS)?;
        receipts.retain_in((world, "", 0)..(world.saturating_add(1), "", 0), |_, _| false)?;
        self.clear_index(world)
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
    copy(job, ENTRIES)?;
    copy(job, COUNTS)?;
    copy(job, RECEIPTS)
}
