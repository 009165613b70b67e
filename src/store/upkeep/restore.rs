//! Putting a backup or a snapshot in the save's place. Running servers follow at their next call.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use super::copy::{amend, copy_as_current};
use super::snapshots::{Snapshots, time_as_name};
use crate::base::cancel::Cancel;
use crate::base::error::{Error, Result, refusal, refuse};
use crate::model::{RevisionId, Timestamp, WorldId};
use crate::store::file::{
    CURRENT_FORMAT, Draft, FILE_NAME, Hold, OpenFile, Patience, explain, format_of, has_current_index, storage,
};
use crate::store::read::Snapshot;
use crate::store::revision::Head;
use crate::store::rows::Rows;
use crate::store::tables::{Source, Tables};
use crate::store::upgrade::rebuild_indexes;
use crate::store::writable::Writable;
use crate::store::{connections, invites};

pub struct Restored {
    pub source: PathBuf,
    pub worlds: Vec<RestoredWorld>,
    /// Where the replaced file is now.
    pub kept: Option<PathBuf>,
}

pub struct RestoredWorld {
    pub id: WorldId,
    pub name: String,
    pub revision: RevisionId,
    pub updated_at: Timestamp,
}

/// `given` is a save's folder or file. Without it, the newest sound snapshot is taken.
pub fn restore(path: &Path, given: Option<&Path>, snapshots: &Snapshots, cancel: &Cancel) -> Result<Restored> {
    let (source, draft) = match given {
        Some(given) => {
            let source = if given.is_dir() { given.join(FILE_NAME) } else { given.into() };
            if !source.is_file() {
                return Err(refusal!(
                    NotFound,
                    "There is no save at {}.",
                    given.display(),
                    hint = "Give a backup's folder, or a snapshot."
                ));
            }
            if same_file::is_same_file(&source, path).unwrap_or(false) {
                refuse!("{} is the save itself.", given.display(), hint = "Give a backup's folder, or a snapshot.");
            }
            let draft = verified_copy(&source, path, cancel).map_err(|error| unusable(&source, error))?;
            (source, draft)
        }
        None => newest_sound(path, snapshots, cancel)?,
    };
    let (worlds, kept) = swap_in(draft, path, cancel).map_err(|error| explain(path, error))?;
    Ok(Restored { source, worlds, kept })
}

fn unusable(source: &Path, error: Error) -> Error {
    let source = source.display();
    match error {
        Error::Damaged(cause) => {
            Error::Damaged(format!("{source} is damaged or is no save ({cause}). Nothing was restored."))
        }
        Error::Storage(cause) => {
            Error::Io(format!("Cannot copy {source} into the save ({cause}). Nothing was restored."))
        }
        other => other,
    }
}

fn newest_sound(path: &Path, snapshots: &Snapshots, cancel: &Cancel) -> Result<(PathBuf, Draft)> {
    for (_, snapshot) in snapshots.list() {
        match verified_copy(&snapshot, path, cancel) {
            Ok(draft) => return Ok((snapshot, draft)),
            Err(Error::Damaged(cause)) => {
                tracing::warn!("passing over {}, which is damaged ({cause})", snapshot.display())
            }
            Err(failure) => return Err(unusable(&snapshot, failure)),
        }
    }
    Err(refusal!(
        NotFound,
        "The save has no sound snapshot, so nothing was restored.",
        hint = "Give the folder of a backup."
    ))
}

/// `source` in the current format, ready to take the place of `path`.
fn verified_copy(source: &Path, path: &Path, cancel: &Cancel) -> Result<Draft> {
    let hold = Hold::shared(source, &Patience::new(cancel))?;
    let real = path.canonicalize().unwrap_or_else(|_| path.into());
    let model = [&real, real.parent().unwrap_or(source)].into_iter().find(|model| model.exists()).unwrap_or(source);
    let draft = Draft::in_new_folder(&real, model).map_err(storage)?;
    copy_as_current(source, &hold, &draft, cancel)?;
    amend(&draft, |transaction| {
        if !has_current_index(&transaction.tables)? {
            rebuild_indexes(&mut transaction.tables, cancel)?;
        }
        for world in transaction.snapshot().worlds()? {
            if let Some(fault) = world.faults()?.into_iter().next() {
                return Err(Error::Damaged(format!("in world {}, {fault}", world.id)));
            }
        }
        Ok(())
    })?;
    Ok(draft)
}

fn swap_in(draft: Draft, path: &Path, cancel: &Cancel) -> Result<(Vec<RestoredWorld>, Option<PathBuf>)> {
    let copy = OpenFile::writing(draft.path())?;
    let hold = if path.exists() { Some(Hold::exclusive(path, &Patience::new(cancel))?) } else { None };
    let file = hold.as_ref().and_then(|hold| OpenFile::unchanged(path, hold).ok());
    let replaced = file.as_ref().map(OpenFile::begin_read).transpose()?.map(Tables::new);
    let replaced = replaced.filter(|replaced| format_of(replaced, path) == Ok(CURRENT_FORMAT));
    match inherit(&copy, replaced.as_ref().map(|tables| tables as &dyn Source)) {
        // The copy was verified, so the damage is the replaced file's, which must never stop a restore.
        Err(Error::Damaged(_)) => inherit(&copy, None)?,
        other => other?,
    }
    drop((replaced, file));
    let worlds = list_worlds(&Tables::new(copy.begin_read()?))?;
    copy.close()?;
    cancel.check()?;
    if hold.is_none() {
        draft.replace().map_err(storage)?;
        return Ok((worlds, None));
    }
    let stem = format!("save.replaced-{}", time_as_name(Timestamp::now()));
    let kept = draft.replace_keeping(path.parent().unwrap_or(Path::new(".")), &stem).map_err(storage)?;
    Ok((worlds, Some(kept)))
}

/// Gives the copy what outlasts a restore. `replaced` is `None` if that file cannot be read.
fn inherit(copy: &OpenFile, replaced: Option<&dyn Source>) -> Result<()> {
    copy.amend(|transaction| {
        let mut restored = Writable::new(transaction);
        invites::carry_over(replaced, &mut restored)?;
        connections::carry_over(replaced, &mut restored)?;
        replaced.map_or(Ok(()), |replaced| carry_over(replaced, &mut restored))
    })
}

/// What a restore must not take back. A client may still hold an ID or a revision from after the
/// backup, and that must never come to mean something else.
fn carry_over(replaced: &dyn Source, restored: &mut Writable) -> Result<()> {
    let later = replaced.register()?;
    restored.amend_register(|register| {
        later.last_ids.iter().for_each(|(&kind, &id)| register.reserve_id(kind, id));
        register.deleted_worlds.extend(&later.deleted_worlds);
    })?;
    let mut last_revisions = HashMap::new();
    for world in Snapshot(replaced).worlds()? {
        last_revisions.insert(world.mark()?, world.head()?.last_revision);
    }
    let mut heads = Vec::new();
    for world in Snapshot(restored).worlds()? {
        let head = world.head()?;
        let last = last_revisions.get(&world.mark()?).copied().unwrap_or_default();
        heads.push((world.id, Head { last_revision: head.last_revision.max(last), ..head }));
    }
    for (world, head) in heads {
        restored.put_row(Rows::Heads, (world.0, 0), &head)?;
    }
    Ok(())
}

fn list_worlds(tables: &dyn Source) -> Result<Vec<RestoredWorld>> {
    let mut worlds = Vec::new();
    for data in Snapshot(tables).worlds()? {
        let (Head { revision, updated_at, .. }, name) = (data.head()?, data.world()?.name);
        worlds.push(RestoredWorld { id: data.id, name, revision, updated_at });
    }
    Ok(worlds)
}
