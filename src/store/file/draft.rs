//! New files in a save: whole or absent, owned by the save's owner, and never left behind for good.

use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::ops::Bound;
use std::path::{Path, PathBuf};

use redb::StorageBackend;
use redb::backends::FileBackend;
use tempfile::TempPath;

const PREFIX: &str = "rpg-worldstate-draft-";
const FORMAT_1_PREFIX: &str = ".save.redb-draft-";

/// Before the name that a whole draft is about to take.
const NEXT_PREFIX: &str = "rpg-worldstate-draft-next-";
/// Locked for as long as a draft's maker lives. redb has no use for this byte.
const MAKER_BYTE: Bound<u64> = Bound::Included(1 << 61);

/// A file that will take a name once it is whole. Dropping it removes it.
pub struct Draft {
    path: TempPath,
    destination: PathBuf,
    lock: FileBackend,
}

impl Draft {
    /// It gets the owner and the permissions of `model`: root's work must not lock the user out.
    pub fn new(destination: &Path, model: &Path) -> io::Result<Self> {
        let directory = folder_of(destination);
        sweep_drafts(directory);
        loop {
            let (file, path) = tempfile::Builder::new().prefix(PREFIX).tempfile_in(directory)?.into_parts();
            let lock = FileBackend::new(file);
            // Another process's sweep can come between making it and locking it.
            if lock.try_lock_range(MAKER_BYTE, MAKER_BYTE).map_err(io::Error::other)? && path.exists() {
                make_like(&path, model)?;
                return Ok(Self { path, destination: destination.into(), lock });
            }
        }
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Takes its name, from any file that has it. A power cut leaves one or the other.
    pub fn replace(self) -> io::Result<()> {
        self.lock.sync_data().map_err(io::Error::other)?;
        let destination = self.destination.clone();
        self.replace_unsynced()?;
        sync_folder(&destination)
    }

    /// As [`Self::replace`], and keeps the replaced file in `directory`, as `stem.redb` or the like.
    pub fn replace_keeping(self, directory: &Path, stem: &str) -> io::Result<PathBuf> {
        let replaced = self.destination.clone();
        let kept = keep_as(&replaced, directory, stem)?;
        let failure = self.replace().err();
        // A second name for the save itself would pass for a backup.
        if failure.is_some() && same_file::is_same_file(&kept, &replaced).unwrap_or(false) {
            let _ = fs::remove_file(&kept);
        }
        failure.map_or(Ok(kept), Err)
    }

    /// For a cache, which checks itself.
    pub fn replace_unsynced(self) -> io::Result<()> {
        // On Windows, `persist` refuses a destination that is open, and `rename` does not on NTFS.
        match fs::rename(&self.path, &self.destination) {
            Err(cause) if cause.kind() == ErrorKind::PermissionDenied && self.destination.is_file() => {
                self.replace_in_steps()
            }
            renamed => renamed,
        }
    }

    /// FAT, exFAT and Wine refuse to replace an open file, but let it be moved. While the name is free, the draft
    /// waits under one by which anyone can [`finish_replacing`].
    fn replace_in_steps(self) -> io::Result<()> {
        let next = next_of(&self.destination);

        fs::rename(&self.path, &next)?;
        // The old file takes the draft's name, and goes with it.
        if let Err(cause) = fs::rename(&self.destination, &self.path) {
            let _ = fs::remove_file(&next);
            return Err(cause);
        }
        finish_replacing(&self.destination)
    }

    /// Takes its name, unless a file has it. Returns whether it did.
    pub fn add(self) -> io::Result<bool> {
        self.lock.sync_data().map_err(io::Error::other)?;
        match self.path.persist_noclobber(&self.destination) {
            Ok(()) => sync_folder(&self.destination).map(|()| true),
            Err(failure) if failure.error.kind() == ErrorKind::AlreadyExists => Ok(false),
            Err(failure) => Err(failure.error),
        }
    }

    /// Makes the folder that is to hold `destination` too.
    pub fn in_new_folder(destination: &Path, model: &Path) -> io::Result<Self> {
        make_folder(folder_of(destination), model)?;
        Self::new(destination, model)
    }
}

fn folder_of(file: &Path) -> &Path {
    file.parent().unwrap_or(Path::new("."))
}

fn next_of(destination: &Path) -> PathBuf {
    destination.with_file_name(format!("{NEXT_PREFIX}{}", destination.file_name().unwrap_or_default().display()))
}

/// If a replacement of `path` has left the name free, gives it to the new file.
pub fn finish_replacing(path: &Path) -> io::Result<()> {
    if path.exists() {
        return Ok(());
    }
    match fs::rename(next_of(path), path) {
        // There is none, or another process was quicker.
        Err(cause) if cause.kind() == ErrorKind::NotFound => Ok(()),
        renamed => renamed,
    }
}

/// Opens a file that another process may be replacing.
pub fn open_replaceable(path: &Path, options: &fs::OpenOptions) -> io::Result<File> {
    options.open(path).or_else(|_| finish_replacing(path).and_then(|()| options.open(path)))
}

/// Makes a folder that belongs to the owner of `model`, if it is not there.
fn make_folder(path: &Path, model: &Path) -> io::Result<()> {
    if path.is_dir() {
        return Ok(());
    }
    fs::create_dir_all(path)?;
    make_like(path, model)
}

/// As far as this user and the file system allow. A copy of a write-protected file is writable.
#[cfg(unix)]
fn make_like(path: &Path, model: &Path) -> io::Result<()> {
    use std::os::unix::fs::{MetadataExt, PermissionsExt, chown};
    let model = fs::metadata(model)?;
    if chown(path, Some(model.uid()), Some(model.gid())).is_err() {
        let _ = chown(path, None, Some(model.gid()));
    }
    if model.is_file() && path.is_file() {
        let _ = fs::set_permissions(path, fs::Permissions::from_mode(model.mode() & 0o777 | 0o200));
    }
    Ok(())
}

/// A new file inherits its folder's access list.
#[cfg(not(unix))]
fn make_like(_: &Path, _: &Path) -> io::Result<()> {
    Ok(())
}

/// Removes the drafts whose makers were killed. What it cannot remove waits for the next sweep.
pub fn sweep_drafts(directory: &Path) {
    for entry in fs::read_dir(directory).into_iter().flatten().flatten() {
        let name = entry.file_name();
        if ![PREFIX, FORMAT_1_PREFIX].iter().any(|prefix| name.to_string_lossy().starts_with(prefix)) {
            continue;
        }
        let awaited = name.to_str().and_then(|name| name.strip_prefix(NEXT_PREFIX));
        if awaited.is_some_and(|name| finish_replacing(&directory.join(name)).is_err()) {
            continue;
        }
        let Ok(file) = File::open(entry.path()).map(FileBackend::new) else { continue };
        if file.try_lock_shared_range(MAKER_BYTE, MAKER_BYTE).is_ok_and(|is_free| is_free) {
            let _ = fs::remove_file(entry.path());
        }
    }
}

/// Gives a file that is about to be replaced a second name: `stem.redb`, or one like it that is free.
fn keep_as(file: &Path, directory: &Path, stem: &str) -> io::Result<PathBuf> {
    let mut kept = directory.join(format!("{stem}.redb"));
    for number in 2.. {
        if !kept.exists() {
            break;
        }
        // A killed attempt got this far.
        if same_file::is_same_file(&kept, file)? {
            return Ok(kept);
        }
        kept = directory.join(format!("{stem}-{number}.redb"));
    }
    if fs::hard_link(file, &kept).is_err() {
        let draft = Draft::new(&kept, file)?;
        io::copy(&mut File::open(file)?, &mut File::create(draft.path())?)?;
        draft.replace()?;
    }
    sync_folder(&kept)?;
    Ok(kept)
}

/// Makes a new name for `file` survive a power cut. Windows has no such call, and needs none.
fn sync_folder(file: &Path) -> io::Result<()> {
    if cfg!(unix) { File::open(folder_of(file))?.sync_all() } else { Ok(()) }
}

#[cfg(unix)]
#[test]
fn a_replacement_that_fails_leaves_no_second_name() {
    let folder = tempfile::tempdir().unwrap();
    let save = folder.path().join("save.redb");
    fs::write(&save, "old").unwrap();
    let draft = Draft::new(&save, &save).unwrap();
    fs::remove_file(draft.path()).unwrap();
    assert!(draft.replace_keeping(folder.path(), "kept").is_err());
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
}

#[test]
fn a_replacement_in_steps_leaves_one_whole_file_wherever_it_stops() {
    let folder = tempfile::tempdir().unwrap();
    let save = folder.path().join("save.redb");
    let only_file = || {
        assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
        fs::read_to_string(&save).unwrap()
    };
    fs::write(&save, "first").unwrap();
    let draft = Draft::new(&save, &save).unwrap();
    fs::write(draft.path(), "second").unwrap();
    draft.replace_in_steps().unwrap();
    assert_eq!(only_file(), "second");

    fs::write(next_of(&save), "third").unwrap();
    sweep_drafts(folder.path());
    assert_eq!(only_file(), "second");

    fs::write(next_of(&save), "third").unwrap();
    fs::rename(&save, folder.path().join(PREFIX)).unwrap();
    sweep_drafts(folder.path());
    assert_eq!(only_file(), "third");
}
