//! A world's index on disk: tantivy's files packed into one, with checksums.
//!
//! One file is replaced in one rename, so processes need no lock. It is read into memory instead
//! of mapped, so damage to it cannot reach a running server.

use std::collections::BTreeSet;
use std::fs::File;
use std::io::{self, BufWriter, Read, Write};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use tantivy::directory::RamDirectory;
use tantivy::{Directory, Index};

use super::analysis;
use super::document::{Key, Source};
use crate::base::error::Result;
use crate::model::{Id, Message, MessageId, RevisionId};
use crate::store::{Draft, WorldData};

pub const PREFIX: &str = "world-";
pub const SUFFIX: &str = ".tantivy";

/// The revision that an index shows.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Mark {
    pub revision: RevisionId,
    pub stamp: u64,
    /// A narration is added to a revision that is already there.
    last_message: MessageId,
}

impl Mark {
    pub fn of(data: WorldData) -> Result<Self> {
        let revision = data.head()?.revision;
        let last_message = data.last::<Message>()?.map(|last| last.id).unwrap_or_default();
        Ok(Self { revision, stamp: data.require_revision(revision)?.stamp, last_message })
    }

    /// The records that may differ at a later mark.
    pub fn changed_until(self, later: Self, data: WorldData) -> Result<BTreeSet<Key>> {
        let mut changed: BTreeSet<Key> =
            data.changed_between(self.revision, later.revision)?.into_iter().filter_map(Key::of).collect();
        for message in data.scan::<Message>(self.last_message.next()..=MessageId::MAX)? {
            changed.insert(Key { source: Source::Message, id: message?.id.0 });
        }
        Ok(changed)
    }

    /// It is not, after a restore or in another save.
    pub fn is_in(self, data: WorldData) -> Result<bool> {
        Ok(data.revision(self.revision)?.is_some_and(|known| known.stamp == self.stamp))
    }
}

#[derive(Serialize, Deserialize)]
struct Manifest {
    analysis: u32,
    mark: Mark,
    /// Name, length and hash.
    files: Vec<(PathBuf, u64, [u8; 32])>,
}

/// The file gets the owner of `save`.
pub fn write(path: &Path, save: &Path, files: &RamDirectory, index: &Index, mark: Mark) -> io::Result<()> {
    let mut names = index.directory().list_managed_files();
    names.extend(["meta.json", ".managed.json"].map(PathBuf::from));
    let mut contents = Vec::new();
    for name in names {
        if let Ok(file) = files.open_read(&name) {
            contents.push((name, file.read_bytes()?));
        }
    }
    let files = contents.iter().map(|(name, bytes)| (name.clone(), bytes.len() as u64, blake3::hash(bytes).into()));
    let manifest = Manifest { analysis: analysis::VERSION, mark, files: files.collect() };
    let manifest = postcard::to_stdvec(&manifest).map_err(io::Error::other)?;

    let draft = Draft::in_new_folder(path, save)?;
    let mut out = BufWriter::new(File::create(draft.path())?);
    out.write_all(&(manifest.len() as u64).to_le_bytes())?;
    out.write_all(blake3::hash(&manifest).as_bytes())?;
    out.write_all(&manifest)?;
    contents.iter().try_for_each(|(_, bytes)| out.write_all(bytes))?;
    drop(out.into_inner()?);
    draft.replace_unsynced()
}

pub fn read(path: &Path) -> io::Result<(RamDirectory, Mark)> {
    let mut file = File::open(path)?;
    let mut length = [0; 8];
    let mut hash = [0; 32];
    file.read_exact(&mut length)?;
    file.read_exact(&mut hash)?;
    let manifest = verified(&file, u64::from_le_bytes(length), hash)?;
    let manifest: Manifest = postcard::from_bytes(&manifest).map_err(io::Error::other)?;
    if manifest.analysis != analysis::VERSION {
        return Err(io::Error::other("it is from another version"));
    }
    let files = RamDirectory::create();
    for (name, length, hash) in manifest.files {
        files.atomic_write(&name, &verified(&file, length, hash)?)?;
    }
    Ok((files, manifest.mark))
}

fn verified(file: &File, length: u64, hash: [u8; 32]) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::with_capacity(length.min(file.metadata()?.len()) as usize);
    file.take(length).read_to_end(&mut bytes)?;
    if blake3::hash(&bytes) == hash { Ok(bytes) } else { Err(io::Error::other("it is damaged")) }
}
