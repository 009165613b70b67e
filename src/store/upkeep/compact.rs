//! Rewriting the file without its free space, and erasing deleted worlds from the whole save.

use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};

use super::copy::copy_rows;
use super::snapshots::Snapshots;
use crate::base::error::{Error, Result};
use crate::store::file::{Draft, Hold, OpenFile, Patience, format_of, storage};
use crate::store::ledger::{Census, Ledger};
use crate::store::read::Snapshot;
use crate::store::tables::{Source, Tables};
use crate::store::upgrade::format1_census;

/// Returns the snapshots and kept copies that it removed.
pub fn compact(path: &Path, snapshots: &Snapshots, patience: &Patience) -> Result<Vec<PathBuf>> {
    let hold = Hold::exclusive(path, patience)?;
    let file = OpenFile::unchanged(path, &hold)?;
    let mut copies = kept_copies(path)?;
    // A killed upgrade or restore can leave the file itself with a second name.
    for alias in copies.extract_if(.., |copy| same_file::is_same_file(copy, path).unwrap_or(false)) {
        fs::remove_file(alias).map_err(storage)?;
    }
    copies.extend(snapshots.list().into_iter().map(|(_, snapshot)| snapshot));
    let doomed = holding_deleted_worlds(&census(&file, path)?, copies, patience)?;
    let draft = rewritten(&file, path, patience, |ledger| ledger.deleted_worlds.clear())?;
    // They go first: the new file no longer knows which worlds were deleted.
    for copy in &doomed {
        fs::remove_file(copy).map_err(|cause| Error::io(format_args!("remove {}", copy.display()), cause))?;
    }
    draft.replace().map_err(storage)?;
    drop((file, hold));
    snapshots.sweep();
    if !doomed.is_empty() {
        snapshots.take(path, &Hold::exclusive(path, &Patience::new(&patience.cancel))?, patience)?;
    }
    Ok(doomed)
}

/// Mends a file whose tables are sound, but not its record of the free pages.
pub fn repair(path: &Path, patience: &Patience) -> Result<()> {
    let hold = Hold::exclusive(path, patience)?;
    rewritten(&OpenFile::unchanged(path, &hold)?, path, patience, |_| {})?.replace().map_err(storage)?;
    tracing::warn!("{} was damaged outside its worlds, and has been repaired. Nothing was lost", path.display());
    Ok(())
}

fn rewritten(file: &OpenFile, path: &Path, patience: &Patience, amend: impl FnOnce(&mut Ledger)) -> Result<Draft> {
    // If the path is a link, other processes may use the file that it leads to.
    let real = path.canonicalize().map_err(storage)?;
    let draft = Draft::new(&real, &real).map_err(storage)?;
    copy_rows(&file.begin_read()?, &draft, &patience.cancel, amend)?;
    Ok(draft)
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

fn census(file: &OpenFile, path: &Path) -> Result<Census> {
    let tables = Tables::new(file.begin_read()?);
    if format_of(&tables, path)? == 1 {
        return format1_census(&file.begin_read()?);
    }
    let living = Snapshot(&tables).worlds()?.into_iter().map(|world| world.mark()).collect::<Result<_>>()?;
    Ok(Census { living, deleted: tables.ledger()?.deleted_worlds.clone() })
}

/// A copy that cannot be read may hold any world.
fn holding_deleted_worlds(save: &Census, copies: Vec<PathBuf>, patience: &Patience) -> Result<Vec<PathBuf>> {
    let mut counted = Vec::new();
    for copy in copies {
        patience.cancel.check()?;
        let hold = Hold::shared(&copy, &Patience::new(&patience.cancel));
        let census = hold.and_then(|hold| census(&OpenFile::unchanged(&copy, &hold)?, &copy));
        counted.push((copy, census.ok()));
    }
    let everywhere = counted.iter().filter_map(|(_, census)| census.as_ref()).chain([save]);
    // A restore can bring a deleted world back.
    let deleted: HashSet<u64> =
        everywhere.flat_map(|census| &census.deleted).copied().filter(|mark| !save.living.contains(mark)).collect();
    counted.retain(|(_, census)| match census {
        Some(census) => census.living.iter().chain(&census.deleted).any(|mark| deleted.contains(mark)),
        None => !deleted.is_empty(),
    });
    Ok(counted.into_iter().map(|(copy, _)| copy).collect())
}
