//! Two ways to copy a save: its bytes, which is quick, or its rows, which leaves out what was deleted.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use crate::base::cancel::Cancel;
use crate::base::error::{Error, Result, refuse};
use crate::model::Timestamp;
use crate::store::file::{CURRENT_FORMAT, Draft, FILE_NAME, Hold, OpenFile, Patience, build, format_of, storage};
use crate::store::tables::{Tables, copy_all};
use crate::store::upgrade::convert;
use crate::store::writable::Writable;
use crate::store::write::Transaction;

/// Writers wait while it copies: a copy made beside one is corrupt.
pub fn backup(path: &Path, directory: &Path, patience: &Patience) -> Result<()> {
    let destination = directory.join(FILE_NAME);
    let failed = |cause: io::Error| Error::io(format_args!("copy the save to {}", directory.display()), cause);
    if !destination.exists() {
        let draft = Draft::in_new_folder(&destination, path).map_err(failed)?;
        copy_bytes(path, &Hold::shared(path, patience)?, &draft, &patience.cancel)?;
        verify(&draft)?;
        patience.cancel.check()?;
        if draft.add().map_err(failed)? {
            return Ok(());
        }
    }
    refuse!("{} already holds a save, which is never overwritten.", directory.display(), hint = "Give a new folder.")
}

pub fn copy_bytes(path: &Path, _: &Hold, draft: &Draft, cancel: &Cancel) -> Result<()> {
    const PART: u64 = 16 << 20;
    let failed = |cause: io::Error| Error::io(format_args!("copy the save to {}", draft.path().display()), cause);
    let from = File::open(path).map_err(storage)?;
    let mut to = File::create(draft.path()).map_err(failed)?;
    while io::copy(&mut (&from).take(PART), &mut to).map_err(failed)? > 0 {
        cancel.check()?;
    }
    Ok(())
}

/// The copy of an open file is marked as open. This clears the mark too.
pub fn verify(draft: &Draft) -> Result<()> {
    let copy = OpenFile::writing(draft.path())?;
    Tables::new(copy.begin_read()?).verify()?;
    copy.close()
}

/// redb's own compaction would leave deleted text in branch keys and in the slack of pages.
pub fn copy_rows(from: &OpenFile, draft: &Draft, cancel: &Cancel) -> Result<()> {
    Tables::new(from.begin_read()?).verify()?;
    build(draft.path(), |to| copy_all(&from.begin_read()?, to, &|| cancel.check()))
}

/// The same for a save of any format, which the copy then has as the current one.
pub fn copy_as_current(source: &Path, hold: &Hold, draft: &Draft, cancel: &Cancel) -> Result<()> {
    let file = OpenFile::unchanged(source, hold)?;
    match format_of(&Tables::new(file.begin_read()?), source)? {
        CURRENT_FORMAT => copy_rows(&file, draft, cancel),
        format => convert(&file.begin_read()?, format, draft, cancel),
    }
}

/// One transaction on a copy.
pub fn amend(draft: &Draft, write: impl FnOnce(&mut Transaction) -> Result<()>) -> Result<()> {
    let copy = OpenFile::writing(draft.path())?;
    copy.amend(|transaction| write(&mut Transaction::new(Writable::new(transaction), Timestamp::now())))?;
    copy.close()
}
