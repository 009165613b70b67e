//! What redb's errors and panics mean, in our words.

use std::cell::Cell;
use std::io;
use std::panic::{self, AssertUnwindSafe};
use std::path::Path;
use std::sync::Once;
use std::time::Duration;

use crate::base::error::{Error, Result};

/// How long a call waits for another process to let go of the file.
pub const PATIENCE: Duration = Duration::from_secs(10);

pub fn busy() -> Error {
    Error::Busy(format!(
        "The save is busy: another process has held it for {} seconds. It may be a long backup, import or upgrade, \
         or a server that was suspended. Nothing was stored. Try again, or end that process.",
        PATIENCE.as_secs()
    ))
}

/// A failure to read or write the save's own file.
pub fn storage(cause: io::Error) -> Error {
    match cause.kind() {
        io::ErrorKind::InvalidData | io::ErrorKind::UnexpectedEof => Error::Damaged(cause.to_string()),
        io::ErrorKind::TimedOut => busy(),
        _ => Error::Storage(cause.to_string()),
    }
}

fn classify(error: redb::Error) -> Error {
    match error {
        redb::Error::Io(cause) => storage(cause),
        redb::Error::Corrupted(_)
        | redb::Error::UpgradeRequired(_)
        | redb::Error::TableDoesNotExist(_)
        | redb::Error::TableTypeMismatch(_) => Error::Damaged(error.to_string()),
        _ => Error::Storage(error.to_string()),
    }
}

macro_rules! from_redb {
    ($($source:ident),*) => {$(
        impl From<redb::$source> for Error {
            fn from(error: redb::$source) -> Self {
                classify(error.into())
            }
        }
    )*};
}

from_redb!(StorageError, TableError, TransactionError, CommitError, DatabaseError, CompactionError);

impl From<redb::BackendError> for Error {
    fn from(error: redb::BackendError) -> Self {
        match error {
            redb::BackendError::Io(cause) => storage(cause),
            other => Self::Storage(other.to_string()),
        }
    }
}

/// Adds the file's name and the way out to a failure of that file.
pub fn explain(path: &Path, error: Error) -> Error {
    let path = path.display();
    match error {
        Error::Damaged(cause) => Error::Damaged(format!(
            "{path} is damaged or is not an rpg-worldstate save ({cause}). It was left as it is. \
             `rpg-worldstate restore` puts back a snapshot or a backup; or move it away to start a new save."
        )),
        Error::Storage(cause) => Error::Storage(format!(
            "Cannot use {path} ({cause}). Nothing was stored. If the disk is full, make room and try again; \
             if the place is not writable, set --db or RPG_WORLDSTATE_DB to another."
        )),
        other => other,
    }
}

thread_local! {
    static IS_VERIFYING: Cell<bool> = const { Cell::new(false) };
}

/// Runs redb on a file that nothing has verified yet, where it may panic instead of failing.
pub fn distrusting<T>(open: impl FnOnce() -> Result<T>) -> Result<T> {
    static QUIET: Once = Once::new();
    QUIET.call_once(|| {
        let report = panic::take_hook();
        panic::set_hook(Box::new(move |panic| {
            if !IS_VERIFYING.get() {
                report(panic);
            }
        }));
    });
    IS_VERIFYING.set(true);
    let result = panic::catch_unwind(AssertUnwindSafe(open));
    IS_VERIFYING.set(false);
    result.unwrap_or_else(|_| Err(Error::Damaged("its pages contradict each other".into())))
}
