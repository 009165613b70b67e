//! Waiting for other processes, but not for ever.

use std::fs::File;
use std::ops::Bound;
use std::path::Path;
use std::time::{Duration, Instant};

use redb::StorageBackend;
use redb::backends::FileBackend;
use same_file::Handle;

use super::draft::open_replaceable;
use super::failure::{PATIENCE, busy, storage};
use crate::base::cancel::Cancel;
use crate::base::error::Result;

/// One call's allowance of waiting.
pub struct Patience {
    pub cancel: Cancel,
    since: Instant,
    allowance: Duration,
}

impl Patience {
    pub fn new(cancel: &Cancel) -> Self {
        Self { cancel: cancel.clone(), since: Instant::now(), allowance: PATIENCE }
    }

    /// For work that another process can do as well.
    pub fn brief(cancel: &Cancel) -> Self {
        Self { allowance: Duration::from_millis(500), ..Self::new(cancel) }
    }

    /// Polls, because a wait for a file lock can be neither timed nor cancelled.
    pub fn until<T>(&self, mut attempt: impl FnMut() -> Result<Option<T>>) -> Result<T> {
        const WORTH_TELLING: Duration = Duration::from_secs(1);
        const LONGEST_PAUSE: Duration = Duration::from_millis(2);
        let mut pause = Duration::from_micros(50);
        let mut has_told = false;
        loop {
            self.cancel.check()?;
            if let Some(value) = attempt()? {
                return Ok(value);
            }
            if self.since.elapsed() > self.allowance {
                return Err(busy());
            }
            if self.since.elapsed() > WORTH_TELLING && !has_told {
                tracing::info!("waiting up to {} seconds for another process that holds the save", PATIENCE.as_secs());
                has_told = true;
            }
            std::thread::sleep(pause);
            pause = LONGEST_PAUSE.min(pause * 2);
        }
    }
}

/// The byte that redb's locking protocol has a write transaction lock.
const WRITER_BYTE: Bound<u64> = Bound::Included(1 << 62);

/// Keeps every process from writing to a file. Unlike a write transaction it changes no byte, and
/// works on a file that redb cannot open.
pub struct Hold(FileBackend);

type TryLock = fn(&FileBackend, Bound<u64>, Bound<u64>) -> Result<bool, redb::BackendError>;

impl Hold {
    /// For copying or verifying the file, which may be write-protected.
    pub fn shared(path: &Path, patience: &Patience) -> Result<Self> {
        Self::take(path, File::options().read(true), FileBackend::try_lock_shared_range, patience)
    }

    /// For replacing the file.
    pub fn exclusive(path: &Path, patience: &Patience) -> Result<Self> {
        Self::take(path, File::options().read(true).write(true), FileBackend::try_lock_range, patience)
    }

    fn take(path: &Path, options: &std::fs::OpenOptions, try_lock: TryLock, patience: &Patience) -> Result<Self> {
        patience.until(|| {
            let file = open_replaceable(path, options).map_err(storage)?;
            let identity = file.try_clone().and_then(Handle::from_file).map_err(storage)?;
            let hold = Self(FileBackend::new(file));
            // Whoever held it before may have put another file in its place.
            let is_held = try_lock(&hold.0, WRITER_BYTE, WRITER_BYTE)? && is_at(&identity, path);
            Ok(is_held.then_some(hold))
        })
    }
}

impl Drop for Hold {
    fn drop(&mut self) {
        // Closing the file lets go of it too, only later on Windows.
        let _ = self.0.close();
    }
}

#[cfg(unix)]
pub fn is_at(identity: &Handle, path: &Path) -> bool {
    use std::os::unix::fs::MetadataExt;
    path.metadata().is_ok_and(|current| (current.dev(), current.ino()) == (identity.dev(), identity.ino()))
}

/// Here a file must be opened to tell.
#[cfg(not(unix))]
pub fn is_at(identity: &Handle, path: &Path) -> bool {
    Handle::from_path(path).is_ok_and(|current| current == *identity)
}
