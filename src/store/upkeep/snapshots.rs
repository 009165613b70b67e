//! The copies in `snapshots/`, each named after its time.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, OnceLock};

use super::copy::{copy_bytes, verify};
use crate::base::error::{Error, Result};
use crate::base::locked::locked;
use crate::model::Timestamp;
use crate::store::file::{Draft, Hold, Patience, sweep_drafts};

pub struct Snapshots {
    folder: PathBuf,
    kept: usize,
    /// No snapshot is due before this, so a write need not look.
    next_look: Mutex<Timestamp>,
    /// Of this process.
    first_write: OnceLock<Timestamp>,
}

/// For a file's name, where Windows allows no colon.
pub fn time_as_name(time: Timestamp) -> String {
    time.to_string().replace(':', "_")
}

impl Snapshots {
    pub fn new(save: &Path, kept: usize) -> Self {
        Self { folder: save.join("snapshots"), kept, next_look: Mutex::default(), first_write: OnceLock::new() }
    }

    pub fn sweep(&self) {
        sweep_drafts(&self.folder);
    }

    /// Newest first.
    pub fn list(&self) -> Vec<(Timestamp, PathBuf)> {
        let mut found = Vec::new();
        for entry in fs::read_dir(&self.folder).into_iter().flatten().flatten() {
            let name = entry.file_name().to_string_lossy().into_owned();
            let time = name.strip_suffix(".redb").and_then(|stem| Timestamp::parse(&stem.replace('_', ":")));
            // A copy that a person named is theirs.
            if let Some(time) = time.filter(|&time| name.starts_with(&time_as_name(time))) {
                found.push((time, entry.path()));
            }
        }
        found.sort_by(|a, b| b.cmp(a));
        found
    }

    /// Fails only where the write would fail too. `created_at` tells when the save was made.
    pub fn before_write(
        &self,
        path: &Path,
        patience: &Patience,
        now: Timestamp,
        created_at: impl FnOnce() -> Result<Timestamp>,
    ) -> Result<()> {
        let mut next_look = locked(&self.next_look);
        if self.kept == 0 || now < *next_look {
            return Ok(());
        }
        let modified = fs::metadata(path).and_then(|file| file.modified()).map_or(now, Timestamp::from);
        let second_day = created_at()?.min(modified).a_day_later();
        let first_write = *self.first_write.get_or_init(|| now);
        *next_look = if now >= second_day {
            self.take_unless_one_since(now.midnight(), path, patience)?;
            now.midnight().a_day_later()
        } else if now >= first_write.an_hour_later() {
            self.take_unless_one_since(first_write, path, patience)?;
            second_day
        } else {
            first_write.an_hour_later().min(second_day)
        };
        Ok(())
    }

    pub fn take_unless_one_since(&self, since: Timestamp, path: &Path, patience: &Patience) -> Result<()> {
        let has_one = || self.kept == 0 || self.list().iter().any(|(time, _)| *time >= since);
        if has_one() {
            return Ok(());
        }
        let hold = Hold::exclusive(path, patience)?;
        // Another process may have taken it while this one waited.
        if has_one() {
            return Ok(());
        }
        match self.take(path, &hold, patience) {
            Err(Error::Cancelled) => return Err(Error::Cancelled),
            // No work should stop for want of a snapshot.
            Err(failure) => tracing::warn!("no snapshot was taken in {}: {failure}", self.folder.display()),
            Ok(()) => {}
        }
        Ok(())
    }

    fn take(&self, path: &Path, hold: &Hold, patience: &Patience) -> Result<()> {
        let failed = |cause: std::io::Error| Error::Io(cause.to_string());
        let earlier = self.list();
        let name = format!("{}.redb", time_as_name(Timestamp::now()));
        let draft = Draft::in_new_folder(&self.folder.join(name), path).map_err(failed)?;
        copy_bytes(path, hold, &draft, &patience.cancel)?;
        verify(&draft)?;
        draft.replace().map_err(failed)?;
        for (_, surplus) in earlier.into_iter().skip(self.kept - 1) {
            fs::remove_file(surplus).map_err(failed)?;
        }
        Ok(())
    }
}

#[test]
fn an_hour_of_writing_on_the_first_day_takes_one() {
    let directory = tempfile::tempdir().unwrap();
    let store = crate::store::Store::new(directory.path(), Some(Box::new(|_| Ok(()))), 0);
    store.read(|_| Ok(())).unwrap();
    let snapshots = Snapshots::new(directory.path(), 3);
    let start = Timestamp::now();
    let count_at = |now: Timestamp| {
        snapshots.before_write(store.path(), &Patience::new(store.cancel()), now, || Ok(start)).unwrap();
        snapshots.list().len()
    };
    let later = start.an_hour_later();
    assert_eq!([start, start, later, later.an_hour_later()].map(count_at), [0, 0, 1, 1]);
}
