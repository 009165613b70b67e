//! An open file. Each way of opening verifies the pages that it will trust.

use std::fs::File;
use std::path::Path;
use std::sync::Arc;

use redb::{
    Builder, CompactionMode, ConcurrencyMode, Database, DatabaseError, ReadOnlyDatabase, ReadTransaction,
    ReadableDatabase, TransactionError, WriteTransaction,
};
use same_file::Handle;

use super::backend::{Watch, Watched};
use super::draft::open_replaceable;
use super::failure::{distrusting, storage};
use super::lock::{Hold, is_at};
use super::shadow::Shadow;
use crate::base::error::{Error, Result};

/// redb's default is 1 GiB. The operating system's cache holds the rest.
const CACHE_BYTES: usize = 8 << 20;

fn builder(mode: ConcurrencyMode) -> Builder {
    let mut builder = Builder::new();
    builder.set_cache_size(CACHE_BYTES).set_concurrency_mode(mode).set_check_integrity_on_open(true);
    builder
}

enum Access {
    Reading(ReadOnlyDatabase),
    Writing(Database),
    /// It does not follow other processes' commits, so it needs a [`Hold`] to stay true.
    Shadow(Database),
}

pub struct OpenFile {
    access: Access,
    identity: Handle,
    watch: Arc<Watch>,
}

impl OpenFile {
    /// Verifies the tables, changes nothing, and waits for no writer. `None` if the last process
    /// to write was killed, and the file needs a repair.
    pub fn reading(path: &Path) -> Result<Option<Self>> {
        let ((file, identity), watch) = (identified(path, false)?, Arc::<Watch>::default());
        let backend = Watched::new(file, watch.clone());
        distrusting(|| match builder(ConcurrencyMode::MultiWriter).open_read_only_with_backend(backend) {
            Ok(database) => Ok(Some(Self { access: Access::Reading(database), identity, watch })),
            Err(DatabaseError::RepairAborted) => Ok(None),
            Err(failure) => Err(failure.into()),
        })
    }

    /// Also verifies redb's record of the free pages, which only a writer uses, and repairs after a kill.
    pub fn writing(path: &Path) -> Result<Self> {
        let ((file, identity), watch) = (identified(path, true)?, Arc::<Watch>::default());
        let backend = Watched::new(file, watch.clone());
        let database = distrusting(|| Ok(builder(ConcurrencyMode::MultiWriter).create_with_backend(backend)?))?;
        Ok(Self { access: Access::Writing(database), identity, watch })
    }

    /// All that [`Self::writing`] does, in memory. It must not outlive the hold.
    pub fn shadow(path: &Path, _: &Hold) -> Result<Self> {
        let (file, identity) = identified(path, false)?;
        let backend = Shadow::new(file)?;
        let database = distrusting(|| Ok(builder(ConcurrencyMode::ExclusiveWriter).create_with_backend(backend)?))?;
        Ok(Self { access: Access::Shadow(database), identity, watch: Arc::default() })
    }

    /// For reading any sound file without changing it. It must not outlive the hold.
    pub fn unchanged(path: &Path, hold: &Hold) -> Result<Self> {
        Self::reading(path)?.map_or_else(|| Self::shadow(path, hold), Ok)
    }

    pub fn is_writable(&self) -> bool {
        matches!(self.access, Access::Writing(_))
    }

    /// False once another file has taken its place, by a rename or byte for byte.
    pub fn is_current(&self, path: &Path) -> bool {
        !self.watch.is_abandoned() && is_at(&self.identity, path)
    }

    /// Lets go of a file that must not be written again, not even to close it.
    pub fn abandon(&self) {
        self.watch.abandon();
    }

    pub fn begin_read(&self) -> Result<ReadTransaction> {
        Ok(match &self.access {
            Access::Reading(database) => database.begin_read()?,
            Access::Writing(database) | Access::Shadow(database) => database.begin_read()?,
        })
    }

    /// `None` while another writer has its turn.
    pub fn try_begin_write(&self) -> Result<Option<WriteTransaction>> {
        let Access::Writing(database) = &self.access else {
            return Err(Error::Internal("The save is not open for writing".into()));
        };
        match database.try_begin_write() {
            Ok(transaction) => Ok(Some(transaction)),
            Err(TransactionError::WouldBlock) => Ok(None),
            Err(failure) => Err(failure.into()),
        }
    }

    /// One transaction on a file that no other process knows of.
    pub fn amend<T>(&self, write: impl FnOnce(&WriteTransaction) -> Result<T>) -> Result<T> {
        let transaction = self.try_begin_write()?.ok_or_else(|| Error::Internal("A draft is in use".into()))?;
        let value = write(&transaction)?;
        transaction.commit()?;
        Ok(value)
    }

    /// Unlike dropping it, tells of a failure.
    pub fn close(self) -> Result<()> {
        match self.access {
            Access::Reading(database) => Ok(database.close()?),
            Access::Writing(database) | Access::Shadow(database) => Ok(database.close()?),
        }
    }
}

fn identified(path: &Path, for_writing: bool) -> Result<(File, Handle)> {
    let file = open_replaceable(path, File::options().read(true).write(for_writing)).map_err(storage)?;
    let identity = file.try_clone().and_then(Handle::from_file).map_err(storage)?;
    Ok((file, identity))
}

/// Makes a database without free space in an empty file.
pub fn build(path: &Path, fill: impl FnOnce(&WriteTransaction) -> Result<()>) -> Result<()> {
    let mut database = builder(ConcurrencyMode::MultiWriter).create(path)?;
    let transaction = database.begin_write()?;
    fill(&transaction)?;
    transaction.commit()?;
    database.compact(CompactionMode::Maximum)?;
    Ok(database.close()?)
}
