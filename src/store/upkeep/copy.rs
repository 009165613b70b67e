//! Two ways to copy a save: its bytes, which is quick, or its rows, which leaves out what was deleted.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use redb::ReadTransaction;

use crate::base::cancel::Cancel;
use crate::base::error::{Error, Result, refuse};
use crate::store::file::{Draft, FILE_NAME, Hold, OpenFile, Patience, build, storage};
use crate::store::ledger::Ledger;
use crate::store::tables::copy_all;
use crate::store::writable::Writable;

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
    let (from, mut to) = (File::open(path).map_err(storage)?, File::create(draft.path()).map_err(failed)?);
    while io::copy(&mut (&from).take(PART), &mut to).map_err(failed)? > 0 {
        cancel.check()?;
    }
    Ok(())
}

/// The copy of an open file is marked as open. This clears the mark too.
pub fn verify(draft: &Draft) -> Result<()> {
    OpenFile::writing(draft.path())?.close()
}

/// redb's own compaction would leave deleted text in branch keys and in the slack of pages.
pub fn copy_rows(
    from: &ReadTransaction,
    draft: &Draft,
    cancel: &Cancel,
    amend: impl FnOnce(&mut Ledger),
) -> Result<()> {
    build(draft.path(), |to| {
        copy_all(from, to, &|| cancel.check())?;
        let mut tables = Writable::new(to);
        amend(tables.ledger_mut()?);
        tables.close().map(drop)
    })
}
