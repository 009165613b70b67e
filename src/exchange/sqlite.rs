//! The Node server's SQLite saves. The original is only ever read as bytes.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use super::import::Import;
use crate::base::error::{Result, refusal};

#[cfg(feature = "sqlite-import")]
mod rows;

/// A save's last writes may be only in the files beside it.
const SUFFIXES: [&str; 3] = ["", "-wal", "-journal"];

pub fn is_sqlite(path: &Path) -> bool {
    let mut magic = [0; 16];
    path.is_file()
        && File::open(path).and_then(|mut file| file.read_exact(&mut magic)).is_ok()
        && &magic == b"SQLite format 3\0"
}

fn with_suffix(path: &Path, suffix: &str) -> PathBuf {
    let mut name = path.as_os_str().to_owned();
    name.push(suffix);
    name.into()
}

/// Changes whenever the save's bytes do.
pub fn fingerprint(path: &Path) -> io::Result<u64> {
    let mut hasher = blake3::Hasher::new();
    for file in SUFFIXES.map(|suffix| with_suffix(path, suffix)).iter().filter(|file| file.exists()) {
        hasher.update_reader(File::open(file)?)?;
    }
    let mut bytes = [0; 8];
    hasher.finalize_xof().fill(&mut bytes);
    Ok(u64::from_le_bytes(bytes))
}

/// The worlds, and the [`fingerprint`] of what was read.
#[cfg(feature = "sqlite-import")]
pub fn read(path: &Path) -> Result<(Import, u64)> {
    const LARGEST: u64 = 4 << 30;
    let failed = |cause: io::Error| refusal!("It cannot be copied for reading: {cause}.");
    if path.metadata().map_err(failed)?.len() > LARGEST {
        return Err(refusal!("It is larger than the limit of 4 GiB for a SQLite save."));
    }
    // SQLite writes even when it only reads a save with a log, so it gets a copy.
    for _ in 0..5 {
        let scratch = tempfile::tempdir().map_err(failed)?;
        let copy = scratch.path().join("copy");
        for suffix in SUFFIXES.into_iter().filter(|suffix| with_suffix(path, suffix).exists()) {
            let mut to = File::create(with_suffix(&copy, suffix)).map_err(failed)?;
            File::open(with_suffix(path, suffix)).and_then(|mut from| io::copy(&mut from, &mut to)).map_err(failed)?;
        }
        let copied = fingerprint(&copy).map_err(failed)?;
        if copied == fingerprint(path).map_err(failed)? {
            return Ok((rows::read(&copy, &path.file_name().unwrap_or_default().to_string_lossy())?, copied));
        }
    }
    Err(refusal!("It keeps changing while it is read. Stop the Node server, and try again."))
}

#[cfg(not(feature = "sqlite-import"))]
pub fn read(_: &Path) -> Result<(Import, u64)> {
    Err(refusal!(
        "It is a SQLite save, and this build lacks the sqlite-import feature.",
        hint = "Install rpg-worldstate with its default features."
    ))
}
