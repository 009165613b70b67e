//! The file as redb gets it: watched for being overwritten, and never waited on for ever.

use std::fs::File;
use std::io;
use std::ops::Bound;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};

use redb::backends::FileBackend;
use redb::{BackendError, StorageBackend};

use super::lock::Patience;
use crate::base::cancel::Cancel;
use crate::base::error::Error;
use crate::base::locked::locked;

type Result<T> = std::result::Result<T, BackendError>;

/// The current one of the two commit slots in redb's header, as its design page lays them out.
#[derive(Debug, PartialEq)]
struct Commit {
    number: u64,
    checksum: [u8; 16],
}

impl Commit {
    fn in_header(header: &[u8]) -> Option<Self> {
        const SLOT_BYTES: usize = 128;
        let slot = header.get(64 + SLOT_BYTES * usize::from(header.get(9)? & 1)..)?.get(..SLOT_BYTES)?;
        let (rest, checksum) = slot.split_last_chunk()?;
        Some(Self { number: u64::from_le_bytes(*rest.last_chunk()?), checksum: *checksum })
    }
}

/// redb trusts its caches while the commit's number is the one that it knows, and a copy written
/// over the file can have that number too. So we look at the whole commit.
#[derive(Debug, Default)]
pub struct Watch {
    latest: Mutex<Option<Commit>>,
    is_abandoned: AtomicBool,
}

impl Watch {
    /// Stops all writing through this handle, even what redb writes when it closes.
    pub fn abandon(&self) {
        self.is_abandoned.store(true, Ordering::Release);
    }

    pub fn is_abandoned(&self) -> bool {
        self.is_abandoned.load(Ordering::Acquire)
    }

    /// Commits only ever move on.
    fn observe(&self, offset: u64, bytes: &[u8]) -> Result<()> {
        let Some(commit) = Commit::in_header(bytes).filter(|_| offset == 0) else { return Ok(()) };
        let mut latest = locked(&self.latest);
        if latest.as_ref().is_some_and(|known| commit.number <= known.number && commit != *known) {
            self.abandon();
            return self.allow_write();
        }
        *latest = Some(commit);
        Ok(())
    }

    fn allow_write(&self) -> Result<()> {
        if self.is_abandoned() { Err(io::Error::other("it was replaced while in use").into()) } else { Ok(()) }
    }
}

#[derive(Debug)]
pub struct Watched {
    file: FileBackend,
    watch: Arc<Watch>,
}

impl Watched {
    pub fn new(file: File, watch: Arc<Watch>) -> Self {
        Self { file: FileBackend::new(file), watch }
    }
}

/// redb would make a new database of an empty file.
pub fn unless_empty(length: u64) -> Result<u64> {
    if length == 0 { Err(io::Error::new(io::ErrorKind::UnexpectedEof, "the file is empty").into()) } else { Ok(length) }
}

fn patiently(try_lock: impl Fn() -> Result<bool>) -> Result<()> {
    if try_lock()? {
        return Ok(());
    }
    match Patience::new(&Cancel::default()).until(|| Ok(try_lock()?.then_some(()))) {
        Ok(()) => Ok(()),
        Err(Error::Busy(_)) => Err(io::Error::from(io::ErrorKind::TimedOut).into()),
        Err(failure) => Err(io::Error::other(failure).into()),
    }
}

impl StorageBackend for Watched {
    fn len(&self) -> Result<u64> {
        unless_empty(self.file.len()?)
    }

    fn read(&self, offset: u64, out: &mut [u8]) -> Result<()> {
        self.file.read(offset, out)?;
        self.watch.observe(offset, out)
    }

    fn set_len(&self, len: u64) -> Result<()> {
        self.watch.allow_write()?;
        self.file.set_len(len)
    }

    fn sync_data(&self) -> Result<()> {
        self.file.sync_data()
    }

    fn write(&self, offset: u64, data: &[u8]) -> Result<()> {
        self.watch.allow_write()?;
        self.file.write(offset, data)?;
        self.watch.observe(offset, data)
    }

    fn close(&self) -> Result<()> {
        self.file.close()
    }

    fn try_lock_range(&self, start: Bound<u64>, end: Bound<u64>) -> Result<bool> {
        self.file.try_lock_range(start, end)
    }

    fn try_lock_shared_range(&self, start: Bound<u64>, end: Bound<u64>) -> Result<bool> {
        self.file.try_lock_shared_range(start, end)
    }

    fn lock_range(&self, start: Bound<u64>, end: Bound<u64>) -> Result<()> {
        patiently(|| self.file.try_lock_range(start, end))
    }

    fn lock_shared_range(&self, start: Bound<u64>, end: Bound<u64>) -> Result<()> {
        patiently(|| self.file.try_lock_shared_range(start, end))
    }

    fn unlock_range(&self, start: Bound<u64>, end: Bound<u64>) -> Result<()> {
        self.file.unlock_range(start, end)
    }

    fn query_lock_range(&self, start: Bound<u64>, end: Bound<u64>) -> Result<bool> {
        self.file.query_lock_range(start, end)
    }
}
