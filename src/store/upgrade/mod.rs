//! Bringing an older save to the current format. The new file is made beside the old one, which is
//! only read, so a kill at any moment leaves one of the two whole.

mod format1;
mod format2;
mod from_format1;
mod from_format2;
mod progress;
mod target;

pub(super) use self::target::rebuild_indexes;

use std::path::Path;

use redb::ReadTransaction;

use self::progress::Progress;
use super::file::{CURRENT_FORMAT, Draft, Hold, OpenFile, Patience, build, format_of, storage};
use super::tables::Tables;
use crate::base::cancel::Cancel;
use crate::base::error::{Error, Result};

/// Replaces the file at `path`, which `old` has open, and keeps that beside it.
pub(super) fn upgrade(path: &Path, old: &OpenFile, patience: &Patience) -> Result<()> {
    let _hold = Hold::exclusive(path, patience)?;
    // Another process may just have done it.
    if !old.is_current(path) {
        return Ok(());
    }
    let format = format_of(&Tables::new(old.begin_read()?), path)?;
    tracing::info!("upgrading {} from format {format} to {CURRENT_FORMAT}", path.display());
    // If the path is a link, other processes may use the file that it leads to.
    let real = path.canonicalize().map_err(storage)?;
    let draft = Draft::new(&real, &real).map_err(storage)?;
    convert(&old.begin_read()?, format, &draft, &patience.cancel)?;
    let directory = path.parent().unwrap_or(Path::new("."));
    old.abandon();
    let kept = draft.replace_keeping(directory, &format!("save.format-{format}")).map_err(storage)?;
    tracing::info!("upgraded. The old file is kept as {}, which you may delete", kept.display());
    Ok(())
}

/// Fills `draft` with a save of an older `format`, in the current one.
pub(super) fn convert(old: &ReadTransaction, format: u64, draft: &Draft, cancel: &Cancel) -> Result<()> {
    build(draft.path(), |new| {
        let mut progress = Progress::new(cancel);
        let mut tables = match format {
            1 => from_format1::convert(old, new, &mut progress)?,
            2 => from_format2::convert(old, new, &mut progress)?,
            _ => return Err(Error::Internal(format!("There is no upgrade from format {format}"))),
        };
        progress.begin("rebuilding the indexes", 0);
        rebuild_indexes(&mut tables, cancel)
    })
}
