//! A save that any number of threads and processes share.
//!
//! The file is opened on first use, and for writing only by the first write. So reading changes no
//! byte, and never waits for a writer.

use std::fs;
use std::panic::{self, AssertUnwindSafe};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard};

use redb::{ReadTransaction, WriteTransaction};

use super::file::{
    CURRENT_FORMAT, Draft, FILE_NAME, Hold, OpenFile, Patience, build, explain, format_of, has_current_index,
    mark_as_current, sweep_drafts,
};
use super::read::Snapshot;
use super::register::Register;
use super::tables::{Source, Tables};
use super::upgrade::{rebuild_indexes, upgrade};
use super::upkeep::{self, Erased, Restored, Snapshots};
use super::writable::Writable;
use super::write::Transaction;
use crate::base::cancel::Cancel;
use crate::base::error::{Error, Result, refusal};
use crate::base::locked::locked;
use crate::model::Timestamp;
use crate::store::file::{finish_replacing, storage};

/// Fills a new save before any other process can see it.
pub type Seed = Box<dyn Fn(&mut Transaction) -> Result<()> + Send>;

/// How often a call follows the file to the one that has replaced it.
const REOPENINGS: usize = 8;

/// Clones share the open file.
#[derive(Clone)]
pub struct Store {
    shared: Arc<Shared>,
    cancel: Cancel,
}

struct Shared {
    path: PathBuf,
    snapshots: Snapshots,
    slot: Mutex<Slot>,
    /// Queues this process's writers, so that only one of them polls the file's lock.
    writers: Mutex<()>,
    /// Set once a call has met damage. No write is made until the whole file has been found sound.
    is_suspect: AtomicBool,
}

struct Slot {
    /// `None` after a failure: redb refuses everything from then on until it is reopened.
    file: Option<Arc<OpenFile>>,
    /// Gone after the first open: a save that vanishes later is not silently begun anew.
    seed: Option<Seed>,
}

/// A file to read, and what keeps it true meanwhile.
struct Readable {
    file: Arc<OpenFile>,
    hold: Option<Hold>,
}

impl Store {
    /// Touches nothing yet. With a `seed`, the first use makes the save if there is none.
    pub fn new(directory: &Path, seed: Option<Seed>, snapshots_kept: usize) -> Self {
        let shared = Shared {
            path: directory.join(FILE_NAME),
            snapshots: Snapshots::new(directory, snapshots_kept),
            slot: Mutex::new(Slot { file: None, seed }),
            writers: Mutex::default(),
            is_suspect: AtomicBool::default(),
        };
        Self { shared: Arc::new(shared), cancel: Cancel::default() }
    }

    /// A handle whose waits and writes end with `cancel`.
    pub fn until(&self, cancel: Cancel) -> Self {
        Self { shared: self.shared.clone(), cancel }
    }

    pub fn cancel(&self) -> &Cancel {
        &self.cancel
    }

    pub fn path(&self) -> &Path {
        &self.shared.path
    }

    /// Reads one consistent snapshot. The closure keeps a transaction from outliving its call,
    /// which would make the file grow with every commit.
    pub fn read<T>(&self, read: impl FnOnce(Snapshot) -> Result<T>) -> Result<T> {
        self.explained(self.read_tables(|tables| read(Snapshot(tables))))
    }

    fn read_tables<T>(&self, read: impl FnOnce(&Tables<ReadTransaction>) -> Result<T>) -> Result<T> {
        for _ in 0..REOPENINGS {
            let Readable { file, hold: _hold } = self.readable()?;
            let begun = file.begin_read().map(Tables::new);
            let begun = begun.and_then(|tables| Ok((format_of(&tables, self.path())?, tables)));
            if let Some(tables) = self.if_still_ours(&file, begun)? {
                return self.guarded(&file, || read(&tables));
            }
        }
        Err(keeps_changing())
    }

    /// Runs one transaction. On `Ok` it is on disk; on `Err` nothing of it is.
    pub fn write<T>(&self, write: impl FnOnce(&mut Transaction) -> Result<T>) -> Result<T> {
        self.transact(write, |transaction| Ok(transaction.commit()?))
    }

    /// Runs a transaction, and stores nothing of it.
    pub fn rehearse<T>(&self, write: impl FnOnce(&mut Transaction) -> Result<T>) -> Result<T> {
        self.transact(write, |transaction| Ok(transaction.abort()?))
    }

    fn transact<T>(
        &self,
        write: impl FnOnce(&mut Transaction) -> Result<T>,
        end: fn(WriteTransaction) -> Result<()>,
    ) -> Result<T> {
        let patience = Patience::new(&self.cancel);
        let _turn = locked(&self.shared.writers);
        self.explained(self.begin_write(&patience).and_then(|(file, transaction)| {
            self.guarded(&file, || {
                let mut writing = Transaction::new(Writable::new(&transaction), Timestamp::now());
                let value = write(&mut writing)?;
                writing.close()?;
                // Its caller would never learn that it was stored.
                self.cancel.check()?;
                end(transaction)?;
                Ok(value)
            })
        }))
    }

    /// Takes the write lock, which all processes share, on the file that is at the path now.
    fn begin_write(&self, patience: &Patience) -> Result<(Arc<OpenFile>, WriteTransaction)> {
        if self.shared.is_suspect.load(Ordering::Acquire) {
            self.read_tables(Tables::verify)?;
            self.shared.is_suspect.store(false, Ordering::Release);
        }
        let created_at = || self.read_tables(|tables| Ok(tables.register()?.created_at));
        self.shared.snapshots.before_write(self.path(), patience, Timestamp::now(), created_at)?;
        for _ in 0..REOPENINGS {
            let file = self.writable(patience)?;
            let begun = patience.until(|| file.try_begin_write()).and_then(|transaction| {
                let format = format_of(&Tables::new(&transaction), self.path())?;
                Ok((format, transaction))
            });
            // Whoever had the lock before may have put another file in this one's place.
            if !file.is_current(self.path()) {
                file.abandon();
            } else if let Some(transaction) = self.if_still_ours(&file, begun)? {
                return Ok((file, transaction));
            }
        }
        Err(keeps_changing())
    }

    /// `None` if a transaction's start showed that the file was overwritten, and needs opening anew.
    fn if_still_ours<T>(&self, file: &Arc<OpenFile>, begun: Result<(u64, T)>) -> Result<Option<T>> {
        match begun {
            Ok((CURRENT_FORMAT, transaction)) => return Ok(Some(transaction)),
            Err(failure) if file.is_current(self.path()) => return self.guarded(file, || Err(failure)),
            _ => file.abandon(),
        }
        Ok(None)
    }

    /// Lets go of a file that failed. The next call opens it again, and verifies it.
    fn guarded<T>(&self, file: &Arc<OpenFile>, work: impl FnOnce() -> Result<T>) -> Result<T> {
        let result = panic::catch_unwind(AssertUnwindSafe(work));
        // redb can panic on a page that was damaged after it opened the file.
        if matches!(result, Err(_) | Ok(Err(Error::Damaged(_) | Error::Storage(_)))) {
            self.shared.is_suspect.store(true, Ordering::Release);
            file.abandon();
            self.slot().file.take_if(|open| Arc::ptr_eq(open, file));
        }
        result.unwrap_or_else(|panic| self.readable().and_then(|_| panic::resume_unwind(panic)))
    }

    fn explained<T>(&self, result: Result<T>) -> Result<T> {
        result.map_err(|error| explain(self.path(), error))
    }

    fn slot(&self) -> MutexGuard<'_, Slot> {
        locked(&self.shared.slot)
    }

    /// Opens anew after a failure, and when another file has taken the path.
    fn readable(&self) -> Result<Readable> {
        let mut slot = self.slot();
        if let Some(replaced) = slot.file.take_if(|file| !file.is_current(self.path())) {
            replaced.abandon();
        }
        if let Some(file) = &slot.file {
            return Ok(Readable { file: file.clone(), hold: None });
        }
        self.make_if_missing(slot.seed.as_ref())?;
        let readable = self.open()?;
        slot.seed = None;
        // A hold keeps writers out, so it lasts for one call only.
        slot.file = readable.hold.is_none().then(|| readable.file.clone());
        Ok(readable)
    }

    fn open(&self) -> Result<Readable> {
        let path = self.path();
        for _ in 0..REOPENINGS {
            let (file, hold) = match OpenFile::reading(path)? {
                Some(file) => (file, None),
                None if is_write_protected(path) => {
                    let hold = Hold::shared(path, &Patience::new(&self.cancel))?;
                    (OpenFile::shadow(path, &hold)?, Some(hold))
                }
                None => (self.open_for_writing(&Patience::new(&self.cancel))?, None),
            };
            let tables = Tables::new(file.begin_read()?);
            let format = format_of(&tables, path)?;
            let has_index = has_current_index(&tables)?;
            if format == CURRENT_FORMAT {
                // Before anything opens the file for writing, which changes its bytes.
                tables.register()?;
            }
            drop(tables);
            if format < CURRENT_FORMAT {
                upgrade(path, &file, &Patience::new(&self.cancel))?;
            } else if !has_index {
                self.reindex()?;
            } else {
                return Ok(Readable { file: Arc::new(file), hold });
            }
        }
        Err(keeps_changing())
    }

    fn reindex(&self) -> Result<()> {
        tracing::info!("rebuilding the indexes of {} for this version", self.path().display());
        let file = self.open_for_writing(&Patience::new(&self.cancel))?;
        let transaction = Patience::new(&self.cancel).until(|| file.try_begin_write())?;
        let mut tables = Writable::new(&transaction);
        if format_of(&tables, self.path())? == CURRENT_FORMAT && !has_current_index(&tables)? {
            rebuild_indexes(&mut tables, &self.cancel)?;
        }
        drop(tables);
        Ok(transaction.commit()?)
    }

    fn writable(&self, patience: &Patience) -> Result<Arc<OpenFile>> {
        if let Some(file) = Some(self.readable()?.file).filter(|file| file.is_writable()) {
            return Ok(file);
        }
        // Readers go on with the file that they have, while this waits for the lock. Then it goes
        // first, so that the two caches are not in memory together.
        drop(Hold::exclusive(self.path(), patience)?);
        self.slot().file = None;
        let file = Arc::new(self.open_for_writing(patience)?);
        self.slot().file = Some(file.clone());
        Ok(file)
    }

    fn open_for_writing(&self, patience: &Patience) -> Result<OpenFile> {
        // redb would wait for the lock too, but could not be cancelled.
        drop(Hold::exclusive(self.path(), patience)?);
        match OpenFile::writing(self.path()) {
            Err(Error::Damaged(_)) => {
                upkeep::repair(self.path(), patience)?;
                OpenFile::writing(self.path())
            }
            opened => opened,
        }
    }

    /// Of two processes that make a save at once, one wins and both use its file.
    fn make_if_missing(&self, seed: Option<&Seed>) -> Result<()> {
        let path = self.path();
        let directory = self.path().parent().unwrap_or(Path::new("."));
        finish_replacing(path).map_err(storage)?;
        let seed = match (seed, path.exists()) {
            (None, true) => return Ok(()),
            (None, false) => {
                return Err(refusal!(
                    NotFound,
                    "There is no save at {}.",
                    path.display(),
                    hint = "Put it back, or restart the server to begin a new one."
                ));
            }
            (Some(_), true) => {
                sweep_drafts(directory);
                self.shared.snapshots.sweep();
                return Ok(());
            }
            (Some(seed), false) => seed,
        };
        let unwritable = |cause: &dyn std::fmt::Display| {
            Error::Io(format!(
                "Cannot make a save in {}: {cause}. Set --db or RPG_WORLDSTATE_DB to a folder that you can write to.",
                directory.display()
            ))
        };
        fs::create_dir_all(directory).map_err(|cause| unwritable(&cause))?;
        let draft = Draft::new(path, directory).map_err(|cause| unwritable(&cause))?;
        let built = build(draft.path(), |transaction| {
            let now = Timestamp::now();
            let register = Register { created_at: now, signing_key: rand::random(), ..Register::default() };
            let mut tables = Writable::create(transaction, &register)?;
            mark_as_current(&mut tables)?;
            let mut transaction = Transaction::new(tables, now);
            seed(&mut transaction)?;
            transaction.close()
        });
        match built {
            Ok(()) => draft.add().map(drop).map_err(|cause| unwritable(&cause)),
            Err(Error::Storage(cause)) => Err(unwritable(&cause)),
            Err(other) => Err(other),
        }
    }
}

/// Whole-file work.
impl Store {
    /// Verifies every checksum and the record of the free pages, and changes nothing.
    pub fn verify(&self) -> Result<()> {
        self.explained(self.read_tables(Tables::verify))?;
        let hold = self.explained(Hold::shared(self.path(), &Patience::new(&self.cancel)))?;
        match OpenFile::shadow(self.path(), &hold) {
            Err(Error::Damaged(cause)) => Err(Error::Damaged(format!(
                "{} is damaged in its record of the free pages ({cause}). Its worlds are whole, and it was left as it \
                 is. `rpg-worldstate compact` repairs it, and so does the next write. No backup is needed.",
                self.path().display()
            ))),
            other => self.explained(other.map(drop)),
        }
    }

    pub fn backup(&self, directory: &Path) -> Result<()> {
        self.read(|_| Ok(()))?;
        self.explained(upkeep::backup(self.path(), directory, &Patience::new(&self.cancel)))
    }

    /// Takes a snapshot if the save has been written to, and has none.
    pub fn secure(&self) -> Result<()> {
        if self.slot().file.is_none() || is_write_protected(self.path()) || !self.read(|save| save.has_used_ids())? {
            return Ok(());
        }
        let patience = Patience::brief(&self.cancel);
        self.shared.snapshots.take_unless_one_since(Timestamp::default(), self.path(), &patience)
    }

    pub fn compact(&self) -> Result<Erased> {
        self.read(|_| Ok(()))?;
        self.explained(upkeep::compact(self.path(), &self.shared.snapshots, &Patience::new(&self.cancel)))
    }

    /// Works on a save that is damaged or gone, too.
    pub fn restore(&self, source: Option<&Path>) -> Result<Restored> {
        // An older format is upgraded first, so that its invites and counters carry over.
        let _ = self.read(|_| Ok(()));
        upkeep::restore(self.path(), source, &self.shared.snapshots, &self.cancel)
    }
}

fn is_write_protected(path: &Path) -> bool {
    fs::File::options().write(true).open(path).is_err()
}

fn keeps_changing() -> Error {
    Error::Busy("The save keeps being replaced by another process. Nothing was stored. Try again.".into())
}
