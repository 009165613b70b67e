//! One model's vectors for a save, by a hash of their text: in memory, and in a file that only grows.
//!
//! Processes append whole records and read each other's. A record starts with a mark and ends with
//! a checksum, so a torn or damaged one costs only itself.

use std::collections::HashMap;
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use same_file::Handle;

use super::quantized::{Factor, Row, Table, push_quantized};
use crate::store::Draft;

const MARK: [u8; 4] = *b"\xffVec";
const CHECKSUM: usize = 8;
/// The mark, the width, the key and the scale.
const HEAD: usize = 4 + 2 + 8 + 4;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct TextKey(pub u64);

impl TextKey {
    pub fn of(text: &str) -> Self {
        Self(u64::from_le_bytes(short_hash(text.as_bytes())))
    }
}

fn short_hash(bytes: &[u8]) -> [u8; 8] {
    blake3::hash(bytes).as_bytes().first_chunk().copied().unwrap_or_default()
}

pub struct Vectors {
    path: PathBuf,
    /// The save's file, whose owner the cache gets.
    save: PathBuf,
    /// The file that was read, and how far.
    read: Option<(Handle, u64)>,
    /// Made when the first vector tells its width.
    table: Option<Table>,
    rows: HashMap<TextKey, u32>,
    /// How often the vectors were forgotten, because their file went.
    pub losses: u64,
}

impl Vectors {
    pub fn new(path: PathBuf, save: PathBuf) -> Self {
        Self { path, save, read: None, table: None, rows: HashMap::default(), losses: 0 }
    }

    pub fn is_empty(&self) -> bool {
        self.rows.is_empty()
    }

    pub fn get(&self, key: TextKey) -> Option<Row<'_>> {
        self.table.as_ref()?.get(*self.rows.get(&key)? as usize)
    }

    /// Gives the product of `factor` with a text's vector. All are worked out at once, in the order of memory, which is
    /// several times quicker than one by one.
    pub fn products(&self, factor: &Factor) -> impl Fn(TextKey) -> Option<f32> {
        let rows = self.table.iter().flat_map(|table| (0..table.len()).filter_map(|at| table.get(at)));
        let products: Vec<f32> = rows.map(|row| factor.dot(row)).collect();
        move |key| products.get(*self.rows.get(&key)? as usize).copied()
    }

    /// Whether [`Self::catch_up`] has nothing to do.
    pub fn is_current(&self) -> bool {
        match (&self.read, Handle::from_path(&self.path)) {
            (Some((known, length)), Ok(found)) => {
                *known == found && found.as_file().metadata().is_ok_and(|now| now.len() == *length)
            }
            (known, found) => known.is_none() && found.is_err(),
        }
    }

    /// Reads what was added to the file, by any process.
    pub fn catch_up(&mut self) -> io::Result<()> {
        let found = Handle::from_path(&self.path);
        let goes_on = |(known, length): &(Handle, u64)| {
            found
                .as_ref()
                .is_ok_and(|found| found == known && found.as_file().metadata().is_ok_and(|now| now.len() >= *length))
        };
        if self.read.as_ref().is_some_and(|read| !goes_on(read)) {
            *self = Self { losses: self.losses + 1, ..Self::new(self.path.clone(), self.save.clone()) };
        }
        let (mut handle, mut length) = (found?, self.read.as_ref().map_or(0, |(_, length)| *length));
        handle.as_file_mut().seek(SeekFrom::Start(length))?;
        let mut unread = Vec::new();
        while handle.as_file().take(1 << 20).read_to_end(&mut unread)? > 0 {
            let used = self.take_records(&unread);
            unread.drain(..used);
            length += used as u64;
        }
        self.read = Some((handle, length));
        Ok(())
    }

    /// Returns how many bytes need no second look.
    fn take_records(&mut self, bytes: &[u8]) -> usize {
        let mut at = 0;
        while let Some(start) = memchr::memmem::find(&bytes[at..], &MARK).map(|found| at + found) {
            let Some(&[.., low, high]) = bytes[start..].first_chunk::<6>() else { return start };
            let width = usize::from(u16::from_le_bytes([low, high]));
            let is_possible = self.table.as_ref().is_none_or(|table| table.width == width);
            at = match bytes.get(start..start + HEAD + width + CHECKSUM) {
                Some(record) if is_possible && self.take_record(record).is_some() => start + record.len(),
                None if is_possible => return start,
                _ => start + 1,
            };
        }
        at.max(bytes.len().saturating_sub(MARK.len() - 1))
    }

    fn take_record(&mut self, record: &[u8]) -> Option<()> {
        let (content, _) = record.split_last_chunk().filter(|(content, checksum)| short_hash(content) == **checksum)?;
        let (key, rest) = content.get(6..)?.split_first_chunk()?;
        let (scale, bytes) = rest.split_first_chunk()?;
        let table = self.table.get_or_insert_with(|| Table::new(bytes.len()));
        self.rows.entry(TextKey(u64::from_le_bytes(*key))).or_insert_with(|| {
            table.push_row(f32::from_le_bytes(*scale), bytes.iter().map(|byte| byte.cast_signed()));
            table.len() as u32 - 1
        });
        Some(())
    }

    /// It is in memory even if it could not be written.
    pub fn add(&mut self, key: TextKey, vector: &[f32]) -> io::Result<()> {
        let mut bytes = Vec::new();
        let scale = push_quantized(&mut bytes, vector, i8::MAX);
        let record = record(key, Row { scale, bytes: &bytes });
        self.take_records(&record);
        appendable(&self.path, &self.save)?.write_all(&record)
    }

    /// Writes the file anew with only these.
    pub fn keep_only(&self, keys: impl Iterator<Item = TextKey>) -> io::Result<()> {
        let draft = Draft::in_new_folder(&self.path, &self.save)?;
        let mut out = io::BufWriter::new(File::create(draft.path())?);
        keys.filter_map(|key| Some(record(key, self.get(key)?))).try_for_each(|record| out.write_all(&record))?;
        drop(out.into_inner()?);
        draft.replace_unsynced()
    }
}

/// Opens a file of the cache, which gets the owner of `save` if it is new.
pub fn appendable(path: &Path, save: &Path) -> io::Result<File> {
    if !path.exists() {
        Draft::in_new_folder(path, save)?.add()?;
    }
    File::options().append(true).open(path)
}

fn record(key: TextKey, Row { scale, bytes }: Row) -> Vec<u8> {
    let mut record =
        [&MARK[..], &(bytes.len() as u16).to_le_bytes(), &key.0.to_le_bytes(), &scale.to_le_bytes()].concat();
    record.extend(bytes.iter().map(|byte| byte.cast_unsigned()));
    record.extend(short_hash(&record));
    record
}

#[test]
fn damage_costs_only_the_records_that_it_hits() {
    let folder = tempfile::tempdir().unwrap();
    let (path, save) = (folder.path().join("index/vectors"), folder.path().join("save"));
    std::fs::write(&save, "").unwrap();
    let [mut writer, mut reader] = [(); 2].map(|()| Vectors::new(path.clone(), save.clone()));
    (0..3).for_each(|key| writer.add(TextKey(key), &[key as f32, -1.0]).unwrap());
    let mut bytes = std::fs::read(&path).unwrap();
    bytes[HEAD] ^= 1;
    bytes.truncate(bytes.len() - 3);
    std::fs::write(&path, bytes).unwrap();
    reader.catch_up().unwrap();
    writer.add(TextKey(3), &[0.5, 0.0]).unwrap();
    reader.catch_up().unwrap();
    let found: Vec<u64> = (0..4).filter(|&key| reader.get(TextKey(key)).is_some()).collect();
    assert_eq!((found, reader.is_current()), (vec![1, 3], true));
    assert_eq!(reader.get(TextKey(1)).unwrap().values().collect::<Vec<_>>(), [1.0, -1.0]);
}
