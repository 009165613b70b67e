//! The files that a path holds: itself, a folder's or an archive's. An archive is never unpacked to disk.

use std::fs::{self, File};
use std::io::{self, BufReader, Cursor, Read, Seek};
use std::path::{Path, PathBuf};

use walkdir::WalkDir;
use zip::ZipArchive;

use super::formats::unread;
use super::report::Report;
use super::room;
use crate::base::error::{Error, Result, refusal, refuse};
use crate::campaign::FILE_NAME;

/// For one file, and for all that is read or unpacked from one path.
const BYTES: u64 = 1 << 30;
const FILES: usize = 500_000;
/// Notion packs an archive into another.
const NESTED_ARCHIVES: usize = 3;

trait Stream: Read + Seek {}
impl<T: Read + Seek> Stream for T {}

pub struct SourceFile {
    /// With `/` between its parts. The path's own name, if that is a file.
    pub path: String,
    pub size: u64,
    place: Place,
}

enum Place {
    Disk(PathBuf),
    Archive { archive: usize, index: usize },
}

#[derive(Default)]
pub struct Listing {
    pub entries: Vec<SourceFile>,
    /// The path itself is the one entry.
    pub is_single: bool,
    pub contents: Contents,
}

/// Reads the entries.
#[derive(Default)]
pub struct Contents {
    archives: Vec<ZipArchive<Box<dyn Stream>>>,
    bytes_read: u64,
}

fn over_the_limit() -> Error {
    refusal!("It is over the limit of {FILES} files or 1 GiB, unpacked.", hint = "Import its folders one by one.")
}

fn is_hidden(name: &str) -> bool {
    name.starts_with('.') || name == "__MACOSX"
}

fn has_extension(name: &str, extensions: &[&str]) -> bool {
    name.rsplit_once('.').is_some_and(|(_, own)| extensions.iter().any(|known| own.eq_ignore_ascii_case(known)))
}

fn is_archive(name: &str) -> bool {
    has_extension(name, &["zip", "charx"])
}

impl Listing {
    pub fn of(root: &Path, report: &mut Report) -> Result<Self> {
        let metadata = fs::metadata(root).map_err(|cause| refusal!("It cannot be read: {cause}."))?;
        let mut listing = Self::default();
        if metadata.is_dir() {
            listing.add_folder(root, report)?;
        } else if !metadata.is_file() {
            refuse!("It is neither a file nor a folder.");
        } else {
            let name = root.file_name().unwrap_or(root.as_os_str()).to_string_lossy().into_owned();
            let mut start = [0; 4];
            let is_zip = File::open(root).and_then(|mut file| file.read_exact(&mut start)).is_ok()
                && start.starts_with(b"PK")
                && start[2] < 8;
            listing.is_single = !is_zip && !has_extension(&name, &["charx"]);
            let entry = SourceFile { path: name, size: metadata.len(), place: Place::Disk(root.into()) };
            if listing.is_single {
                listing.entries.push(entry);
            } else {
                listing.add_archive(&entry, "", 1, report)?;
            }
        }
        Ok(listing)
    }

    fn add_folder(&mut self, root: &Path, report: &mut Report) -> Result<()> {
        if root.join(FILE_NAME).exists() {
            refuse!("It is a save.", hint = "Open it with --db, or export a world from it and import that.");
        }
        let mut walk = WalkDir::new(root).min_depth(1).sort_by_file_name().into_iter();
        while let Some(found) = walk.next() {
            let found = found.map_err(|cause| refusal!("{cause}."))?;
            let parts =
                found.path().strip_prefix(root).unwrap_or(found.path()).iter().map(|part| part.to_string_lossy());
            let (path, kind) = (parts.collect::<Vec<_>>().join("/"), found.file_type());
            if is_hidden(&found.file_name().to_string_lossy()) {
                report.skipped(path, "it is hidden");
                if kind.is_dir() {
                    walk.skip_current_dir();
                }
            } else if kind.is_file() {
                let size = found.metadata().map_or(0, |metadata| metadata.len());
                self.add(SourceFile { path, size, place: Place::Disk(found.into_path()) }, 0, report)?;
            } else if !kind.is_dir() {
                report.skipped(path, "it is a link or a special file");
            }
        }
        Ok(())
    }

    fn add(&mut self, entry: SourceFile, depth: usize, report: &mut Report) -> Result<()> {
        if self.entries.len() >= FILES {
            return Err(over_the_limit());
        }
        if !is_archive(&entry.path) {
            self.entries.push(entry);
        } else if depth >= NESTED_ARCHIVES {
            report.skipped(&entry.path, "it is an archive inside too many others");
        } else {
            // A part of Notion's export has a name of no meaning.
            let folder =
                if depth > 0 && entry.path.starts_with("Export-") { String::new() } else { format!("{}/", entry.path) };
            match self.add_archive(&entry, &folder, depth + 1, report) {
                Err(refused) if refused != over_the_limit() => report.skipped(&entry.path, refused),
                added => added?,
            }
        }
        Ok(())
    }

    fn add_archive(&mut self, file: &SourceFile, folder: &str, depth: usize, report: &mut Report) -> Result<()> {
        let stream: Box<dyn Stream> = match &file.place {
            Place::Disk(path) => {
                Box::new(BufReader::new(File::open(path).map_err(|cause| refusal!("It cannot be read: {cause}."))?))
            }
            Place::Archive { .. } => Box::new(Cursor::new(self.contents.read(file)?)),
        };
        let broken = |cause: zip::result::ZipError| refusal!("It is a broken ZIP archive: {cause}.");
        let mut archive = ZipArchive::new(stream).map_err(broken)?;
        if archive.len() > FILES {
            return Err(over_the_limit());
        }
        let mut entries = Vec::new();
        for index in 0..archive.len() {
            let packed = archive.by_index_raw(index).map_err(broken)?;
            if packed.encrypted() {
                refuse!("It is a ZIP archive with a password.", hint = "Unpack it, and import the folder.");
            }
            // Many programs write UTF-8 and do not say so.
            let name = std::str::from_utf8(packed.name_raw())
                .map_or_else(|_| packed.name().map(Into::into).unwrap_or_default(), str::to_owned);
            let parts: Vec<&str> = name.split(['/', '\\']).filter(|part| !["", ".", ".."].contains(part)).collect();
            if packed.is_file() && !name.ends_with(['/', '\\']) {
                let place = Place::Archive { archive: self.contents.archives.len(), index };
                entries.push(SourceFile { path: parts.join("/"), size: packed.size(), place });
            }
        }
        self.contents.archives.push(archive);
        if let Some(format) = unread::in_archive(|name| entries.iter().any(|entry| entry.path == name)) {
            refuse!("{format}");
        }
        let is_card = entries.iter().any(|entry| entry.path == "card.json");
        entries.sort_by(|a, b| a.path.split('/').cmp(b.path.split('/')));
        entries.retain(|entry| {
            let is_asset = is_card && entry.path != "card.json";
            let is_kept = !is_asset && !entry.path.split('/').any(is_hidden);
            if !is_kept {
                report.skipped(
                    format_args!("{folder}{}", entry.path),
                    if is_asset { "it is an asset of a card" } else { "it is hidden" },
                );
            }
            is_kept
        });
        self.contents.check_room_for(entries.iter().filter(|entry| is_archive(&entry.path)))?;
        let wrapper =
            entries.first().and_then(|first| first.path.split_once('/')).map(|(outer, _)| format!("{outer}/"));
        let wrapper = wrapper
            .filter(|outer| outer.starts_with("Export-") && entries.iter().all(|entry| entry.path.starts_with(outer)));
        for entry in entries {
            let path = format!("{folder}{}", &entry.path[wrapper.as_ref().map_or(0, String::len)..]);
            self.add(SourceFile { path, ..entry }, depth, report)?;
        }
        Ok(())
    }
}

impl Contents {
    /// Refuses by their listed sizes, before any of them is unpacked.
    pub fn check_room_for<'a>(&self, entries: impl IntoIterator<Item = &'a SourceFile>) -> Result<()> {
        let total = entries.into_iter().fold(self.bytes_read, |total, entry| total.saturating_add(entry.size));
        if total > BYTES { Err(over_the_limit()) } else { Ok(()) }
    }

    pub fn read(&mut self, entry: &SourceFile) -> Result<Vec<u8>> {
        if entry.size > BYTES && matches!(entry.place, Place::Disk(_)) {
            refuse!("It is larger than the limit of 1 GiB for one file.");
        }
        self.check_room_for([entry])?;
        self.bytes_read += entry.size;
        room::require(2 * entry.size as usize)?;
        let mut bytes = Vec::with_capacity(entry.size as usize + 1);
        // An archive can lie about a size.
        let mut fill = |stream: &mut dyn Read| stream.take(entry.size + 1).read_to_end(&mut bytes);
        let read = match entry.place {
            Place::Disk(ref path) => File::open(path).and_then(|mut file| fill(&mut file)),
            Place::Archive { archive, index } => {
                self.archives[archive].by_index(index).map_err(io::Error::other).and_then(|mut file| fill(&mut file))
            }
        };
        match read {
            Ok(length) if length as u64 > entry.size => refuse!("It is longer than its listed size."),
            Ok(_) => Ok(bytes),
            Err(cause) => refuse!("It cannot be read: {cause}."),
        }
    }
}
