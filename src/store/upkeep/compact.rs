//! Rewriting the file without its free space, and erasing deleted worlds from the whole save.

use std::fs;
use std::path::{Path, PathBuf};

use super::copy::{amend, copy_as_current, copy_rows};
use super::snapshots::Snapshots;
use crate::base::cancel::Cancel;
use crate::base::error::{Error, Result};
use crate::store::file::{Draft, Hold, OpenFile, Patience, storage};
use crate::store::read::Snapshot;
use crate::store::tables::{Source, Tables};

/// What became of the snapshots and kept copies that held a deleted world.
#[derive(Default)]
pub struct Erased {
    pub rewritten: Vec<PathBuf>,
    /// They cannot be read, so they are left as they are, and may hold any world.
    pub unreadable: Vec<PathBuf>,
}

pub fn compact(path: &Path, snapshots: &Snapshots, patience: &Patience) -> Result<Erased> {
    let hold = Hold::exclusive(path, patience)?;
    let file = OpenFile::unchanged(path, &hold)?;
    let mut copies = kept_copies(path)?;
    // A killed upgrade or restore can leave the file itself with a second name.
    for alias in copies.extract_if(.., |copy| same_file::is_same_file(copy, path).unwrap_or(false)) {
        fs::remove_file(alias).map_err(storage)?;
    }
    copies.extend(snapshots.list().into_iter().map(|(_, snapshot)| snapshot));
    let tables = Tables::new(file.begin_read()?);
    let mut deleted = tables.register()?.deleted_worlds;
    // A restore can bring a deleted world back.
    for world in Snapshot(&tables).worlds()? {
        let mark = world.mark()?;
        deleted.retain(|other| *other != mark);
    }
    drop(tables);
    // They go first: the new file no longer knows which worlds were deleted.
    let mut erased = Erased::default();
    for copy in copies.into_iter().filter(|_| !deleted.is_empty()) {
        match erase_from(&copy, &deleted, &patience.cancel) {
            Ok(true) => erased.rewritten.push(copy),
            Ok(false) => {}
            Err(Error::Damaged(_) | Error::Refused(_)) => erased.unreadable.push(copy),
            Err(failure) => return Err(failure),
        }
    }
    let draft = rewritten(&file, path, &patience.cancel)?;
    amend(&draft, |transaction| transaction.tables.amend_register(|register| register.deleted_worlds.clear()))?;
    draft.replace().map_err(storage)?;
    snapshots.sweep();
    Ok(erased)
}

/// Mends a file whose tables are sound, but not its record of the free pages.
pub fn repair(path: &Path, patience: &Patience) -> Result<()> {
    let hold = Hold::exclusive(path, patience)?;
    rewritten(&OpenFile::unchanged(path, &hold)?, path, &patience.cancel)?.replace().map_err(storage)?;
    tracing::warn!("{} was damaged outside its worlds, and has been repaired. Nothing was lost", path.display());
    Ok(())
}

fn rewritten(file: &OpenFile, path: &Path, cancel: &Cancel) -> Result<Draft> {
    // If the path is a link, other processes may use the file that it leads to.
    let real = path.canonicalize().map_err(storage)?;
    let draft = Draft::new(&real, &real).map_err(storage)?;
    copy_rows(file, &draft, cancel)?;
    Ok(draft)
}

/// Rewrites a copy without the worlds that have these marks. Returns whether it held any, if only in free pages.
fn erase_from(copy: &Path, deleted: &[u64], cancel: &Cancel) -> Result<bool> {
    let hold = Hold::shared(copy, &Patience::new(cancel))?;
    let interim = Draft::new(copy, copy).map_err(storage)?;
    copy_as_current(copy, &hold, &interim, cancel)?;
    let mut held_any = false;
    amend(&interim, |transaction| {
        held_any = transaction.tables.register()?.deleted_worlds.iter().any(|mark| deleted.contains(mark));
        let worlds = transaction.snapshot().worlds()?.into_iter().map(|world| Ok((world.id, world.mark()?)));
        for (world, mark) in worlds.collect::<Result<Vec<_>>>()? {
            if deleted.contains(&mark) {
                held_any = true;
                transaction.delete_world(world)?;
            }
        }
        transaction.tables.amend_register(|register| register.deleted_worlds.clear())
    })?;
    if held_any {
        let draft = Draft::new(copy, copy).map_err(storage)?;
        copy_rows(&OpenFile::writing(interim.path())?, &draft, cancel)?;
        draft.replace().map_err(storage)?;
    }
    Ok(held_any)
}

/// The files that an upgrade or a restore replaced.
fn kept_copies(path: &Path) -> Result<Vec<PathBuf>> {
    let mut copies = Vec::new();
    for entry in fs::read_dir(path.parent().unwrap_or(Path::new("."))).map_err(storage)? {
        let entry = entry.map_err(storage)?;
        let name = entry.file_name().to_string_lossy().into_owned();
        // The save may be a link to a file with such a name.
        let is_the_save = entry.path().canonicalize().ok() == path.canonicalize().ok();
        if !is_the_save
            && ["save.format-", "save.replaced-"].iter().any(|start| name.starts_with(start))
            && name.ends_with(".redb")
        {
            copies.push(entry.path());
        }
    }
    Ok(copies)
}
