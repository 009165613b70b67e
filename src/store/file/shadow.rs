//! A file whose changes stay in memory. redb verifies all of a file, and repairs one, only when it may write.

use std::fs::File;
use std::sync::{Mutex, MutexGuard};

use redb::backends::FileBackend;
use redb::{BackendError, StorageBackend};

use super::backend::unless_empty;
use crate::base::locked::locked;

type Result<T> = std::result::Result<T, BackendError>;

#[derive(Debug)]
pub struct Shadow {
    file: FileBackend,
    changes: Mutex<Changes>,
}

#[derive(Debug)]
struct Changes {
    length: u64,
    /// The real file's bytes count up to here. After it, a file that grew again has zeros.
    real_length: u64,
    /// Offsets and bytes, oldest first. An open makes a few dozen.
    writes: Vec<(u64, Vec<u8>)>,
}

impl Shadow {
    pub fn new(file: File) -> Result<Self> {
        let file = FileBackend::new(file);
        let length = unless_empty(file.len()?)?;
        Ok(Self { file, changes: Mutex::new(Changes { length, real_length: length, writes: Vec::new() }) })
    }

    fn changes(&self) -> MutexGuard<'_, Changes> {
        locked(&self.changes)
    }
}

impl StorageBackend for Shadow {
    fn len(&self) -> Result<u64> {
        Ok(self.changes().length)
    }

    fn read(&self, offset: u64, out: &mut [u8]) -> Result<()> {
        let changes = self.changes();
        let end = offset.saturating_add(out.len() as u64);
        if end > changes.length {
            return Err(std::io::Error::from(std::io::ErrorKind::UnexpectedEof).into());
        }
        let (real, zeros) = out.split_at_mut(changes.real_length.min(end).saturating_sub(offset) as usize);
        self.file.read(offset, real)?;
        zeros.fill(0);
        for (at, bytes) in &changes.writes {
            let shared = offset.max(*at)..end.min(at + bytes.len() as u64);
            if !shared.is_empty() {
                let from = |origin: u64| (shared.start - origin) as usize..(shared.end - origin) as usize;
                out[from(offset)].copy_from_slice(&bytes[from(*at)]);
            }
        }
        Ok(())
    }

    fn set_len(&self, length: u64) -> Result<()> {
        let mut changes = self.changes();
        (changes.length, changes.real_length) = (length, changes.real_length.min(length));
        for (at, bytes) in &mut changes.writes {
            bytes.truncate(usize::try_from(length.saturating_sub(*at)).unwrap_or(usize::MAX));
        }
        Ok(())
    }

    fn sync_data(&self) -> Result<()> {
        Ok(())
    }

    fn write(&self, offset: u64, data: &[u8]) -> Result<()> {
        self.changes().writes.push((offset, data.into()));
        Ok(())
    }
}
