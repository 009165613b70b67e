//! The daily copies in `snapshots/`, each named after its time.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use super::copy::{copy_bytes, verify};
use crate::base::error::{Error, Result};
use crate::model::Timestamp;
use crate::store::file::{Draft, Hold, Patience, sweep_drafts};

pub struct Snapshots {
    folder: PathBuf,
    kept: usize,
    /// No snapshot is due before this, so a write need not look.
    next_look: Mutex<Timestamp>,
}

/// For a file's name, where Windows allows no colon.
pub fn time_as_name(time: Timestamp) -> String {
    time.to_string().replace(':', "_")
}

impl Snapshots {
    pub fn new(save: &Path, kept: usize) -> Self {
        Self { folder: save.join("snapshots"), kept, next_look: Mutex::default() }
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
        created_at: impl FnOnce() -> Result<Timestamp>,
    ) -> Result<()> {
        let now = Timestamp::now();
        let mut next_look = self.next_look.lock().unwrap_or_else(PoisonError::into_inner);
        if self.kept == 0 || now < *next_look {
            return Ok(());
        }
        let created_at = created_at()?;
        let modified = fs::metadata(path).and_then(|file| file.modified()).map_or(now, Timestamp::from);
        let old_enough = created_at.min(modified).a_day_later();
        if now < old_enough {
            *next_look = old_enough;
            return Ok(());
        }
        let has_one_today = || self.list().iter().any(|(time, _)| time.midnight() == now.midnight());
        if !has_one_today() {
            let hold = Hold::exclusive(path, patience)?;
            // Another process may have taken it while this one waited.
            if !has_one_today() {
                self.take(path, &hold, patience)?;
            }
        }
        *next_look = now.midnight().a_day_later();
        Ok(())
    }

    /// A failure is logged: no work should stop for want of a snapshot.
    pub fn take(&self, path: &Path, hold: &Hold, patience: &Patience) -> Result<()> {
        match self.try_to_take(path, hold, patience) {
            Err(Error::Cancelled) => return Err(Error::Cancelled),
            Err(failure) => tracing::warn!("no snapshot was taken in {}: {failure}", self.folder.display()),
            Ok(()) => {}
        }
        Ok(())
    }

    fn try_to_take(&self, path: &Path, hold: &Hold, patience: &Patience) -> Result<()> {
        if self.kept == 0 {
            return Ok(());
        }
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
