//! A checksum on every stored value, verified whenever it is read.
//!
//! redb checks its pages only when it opens a file, and gives a damaged page a valid checksum when it next
//! rewrites it. Ours covers the key too, and stays with the value.

use std::cmp::Ordering;
use std::ops::{Bound, RangeInclusive};

use redb::{AccessGuard, Cursor, Key, ReadableTable, Table};

use crate::base::error::{Error, Result};

pub type Bytes = &'static [u8];
pub type Scan<'a, T> = Box<dyn DoubleEndedIterator<Item = Result<T>> + 'a>;

fn checksum(key: &[u8], value: &[u8]) -> [u8; 4] {
    let mut hasher = crc32fast::Hasher::new();
    hasher.update(key);
    hasher.update(value);
    hasher.finalize().to_le_bytes()
}

fn unsealed<'v>(key: &[u8], stored: &'v [u8]) -> Result<&'v [u8]> {
    match stored.split_last_chunk() {
        Some((value, seal)) if *seal == checksum(key, value) => Ok(value),
        _ => Err(Error::Damaged("a stored value does not match its checksum".into())),
    }
}

fn bytes_of<K: Key>(key: &K::SelfType<'_>) -> Vec<u8> {
    K::as_bytes(key).as_ref().to_vec()
}

pub fn get<K: Key + 'static>(table: &impl ReadableTable<K, Bytes>, key: K::SelfType<'_>) -> Result<Option<Vec<u8>>> {
    let key_bytes = bytes_of::<K>(&key);
    match table.get(&key)? {
        Some(stored) => Ok(Some(unsealed(&key_bytes, stored.value())?.to_vec())),
        // A damaged key would look like none at all.
        None => {
            between(table, Bound::Included(key_bytes.clone()), Bound::Included(key_bytes), |_, value| value.to_vec())
                .next()
                .transpose()
        }
    }
}

/// Puts or removes a value, and returns what was there.
pub fn replace<K: Key + 'static>(
    table: &mut Table<K, Bytes>,
    key: K::SelfType<'_>,
    new: Option<&[u8]>,
) -> Result<Option<Vec<u8>>> {
    let key_bytes = bytes_of::<K>(&key);
    let old = match new {
        Some(value) => table.insert(&key, &*[value, &checksum(&key_bytes, value)].concat())?,
        None => table.remove(&key)?,
    };
    old.map(|old| Ok(unsealed(&key_bytes, old.value())?.to_vec())).transpose()
}

pub fn scan<'a, K: Key + 'static, T: 'a>(
    table: &'a impl ReadableTable<K, Bytes>,
    range: RangeInclusive<K::SelfType<'_>>,
    read: impl Fn(K::SelfType<'_>, &[u8]) -> T + 'a,
) -> Scan<'a, T> {
    between(table, Bound::Included(bytes_of::<K>(range.start())), Bound::Included(bytes_of::<K>(range.end())), read)
}

/// Verifies a whole table.
pub fn verify<K: Key + 'static>(table: &impl ReadableTable<K, Bytes>) -> Result<()> {
    between(table, Bound::Unbounded, Bound::Unbounded, |_, _| ()).collect()
}

fn between<'a, K: Key + 'static, T: 'a>(
    table: &'a impl ReadableTable<K, Bytes>,
    first: Bound<Vec<u8>>,
    last: Bound<Vec<u8>>,
    read: impl Fn(K::SelfType<'_>, &[u8]) -> T + 'a,
) -> Scan<'a, T> {
    let front = End { bound: first, inward: Ordering::Greater, cursor: None };
    let back = End { bound: last, inward: Ordering::Less, cursor: None };
    Box::new(Verified { table, front, back, read, has_ended: false })
}

/// A range that also verifies the key just outside each end that it uses. A damaged key may belong inside.
struct Verified<'a, K: Key + 'static, S, F> {
    table: &'a S,
    front: End<'a, K>,
    back: End<'a, K>,
    read: F,
    has_ended: bool,
}

struct End<'a, K: Key + 'static> {
    /// It moves past each key that was read from this end.
    bound: Bound<Vec<u8>>,
    /// How a key inside compares with the bound.
    inward: Ordering,
    cursor: Option<Cursor<'a, K, Bytes>>,
}

type Pair<'a, K> = (AccessGuard<'a, K>, AccessGuard<'a, Bytes>);

impl<'a, K: Key + 'static> End<'a, K> {
    fn admits(&self, key: &[u8]) -> bool {
        match &self.bound {
            Bound::Included(bound) => K::compare(key, bound) != self.inward.reverse(),
            Bound::Excluded(bound) => K::compare(key, bound) == self.inward,
            Bound::Unbounded => true,
        }
    }

    /// A key on the wrong side of the bound means that the way through the tree was damaged.
    fn expect(&self, pair: &Pair<K>, is_inside: bool) -> Result<Vec<u8>> {
        let key = bytes_of::<K>(&pair.0.value());
        unsealed(&key, pair.1.value())?;
        if self.admits(&key) == is_inside { Ok(key) } else { Err(Error::Damaged("a table is out of order".into())) }
    }

    fn step(&mut self, table: &'a impl ReadableTable<K, Bytes>) -> Result<Option<Pair<'a, K>>> {
        let is_front = self.inward == Ordering::Greater;
        let mut cursor = match self.cursor.take() {
            Some(cursor) => cursor,
            None => {
                let bound = self.bound.as_ref().map(|key| K::from_bytes(key));
                let mut cursor = if is_front { table.lower_bound(bound)? } else { table.upper_bound(bound)? };
                if let Some(outside) = if is_front { cursor.peek_prev()? } else { cursor.peek_next()? } {
                    self.expect(&outside, false)?;
                }
                cursor
            }
        };
        let pair = if is_front { cursor.next()? } else { cursor.prev()? };
        self.cursor = Some(cursor);
        Ok(pair)
    }
}

impl<K: Key + 'static, S: ReadableTable<K, Bytes>, T, F: Fn(K::SelfType<'_>, &[u8]) -> T> Verified<'_, K, S, F> {
    fn take(&mut self, is_front: bool) -> Result<Option<T>> {
        let (near, far) = if is_front { (&mut self.front, &self.back) } else { (&mut self.back, &self.front) };
        if std::mem::replace(&mut self.has_ended, true) {
            return Ok(None);
        }
        let Some(pair) = near.step(self.table)? else { return Ok(None) };
        let key = near.expect(&pair, true)?;
        if !far.admits(&key) {
            return Ok(None);
        }
        near.bound = Bound::Excluded(key);
        self.has_ended = false;
        let stored = pair.1.value();
        Ok(Some((self.read)(pair.0.value(), &stored[..stored.len() - size_of::<u32>()])))
    }
}

impl<K: Key + 'static, S: ReadableTable<K, Bytes>, T, F: Fn(K::SelfType<'_>, &[u8]) -> T> Iterator
    for Verified<'_, K, S, F>
{
    type Item = Result<T>;

    fn next(&mut self) -> Option<Result<T>> {
        self.take(true).transpose()
    }
}

impl<K: Key + 'static, S: ReadableTable<K, Bytes>, T, F: Fn(K::SelfType<'_>, &[u8]) -> T> DoubleEndedIterator
    for Verified<'_, K, S, F>
{
    fn next_back(&mut self) -> Option<Result<T>> {
        self.take(false).transpose()
    }
}
