//! Import and export.

mod decode;
mod draft;
mod export;
mod fields;
mod forms;
mod json;
mod memory;
mod report;
pub mod sqlite;
mod tavern;
mod vault;

use std::fs;
use std::path::Path;

pub use self::export::{Format, Target};
pub use self::report::Report;

use crate::campaign::{Arrival, Contents};
use crate::error::{At, Result, refusal, refuse};
use crate::model::{Event, Id, text};

/// For any one file that is not a SQLite save.
const FILE_BYTES: u64 = 1 << 30;

const FORMATS: &str = "a Markdown file or folder, a SillyTavern lorebook or character card (JSON or PNG), \
    memory-server JSONL, a SQLite save of the Node server, and rpg-worldstate's own JSON";

/// Worlds that were read, and not yet stored.
pub struct Import {
    /// Each with the ID that it had, if it came from a save.
    pub worlds: Vec<(Option<Id>, Contents)>,
    pub report: Report,
}

/// Reads whatever is at `path`, going by its content. `progress` hears of long work.
pub fn read(path: &Path, progress: &mut dyn FnMut(std::fmt::Arguments)) -> Result<Import> {
    let metadata = fs::metadata(path).map_err(|cause| refusal!("Cannot read {}: {cause}.", path.display()))?;
    let file_name = path.file_name().unwrap_or(path.as_os_str()).to_string_lossy();
    let import = match () {
        () if metadata.is_dir() => vault::read_folder(path, progress),
        () if !metadata.is_file() => Err(refusal!("It is neither a file nor a folder.")),
        () if sqlite::is_sqlite(path) => sqlite::read(path).map(|(import, _)| import),
        () if metadata.len() > FILE_BYTES => Err(refusal!("It is larger than the limit of 1 GiB for one file.")),
        () => fs::read(path).map_err(|cause| refusal!("{cause}.")).and_then(|bytes| read_bytes(&bytes, &file_name)),
    };
    import.at(path.display())
}

pub fn read_bytes(bytes: &[u8], file_name: &str) -> Result<Import> {
    let unknown = |cause: &str| refusal!("{cause} The formats that can be imported are {FORMATS}.");
    if bytes.starts_with(b"\x89PNG") {
        return tavern::read(&tavern::card_in_png(bytes)?, file_name);
    }
    let text = decode::text(bytes).ok_or_else(|| unknown("Its format is unknown: it is not text."))?;
    let (start, is_markdown) = (text.trim_start(), vault::is_note(Path::new(file_name)));
    match decode::json(start) {
        _ if start.is_empty() => Err(unknown("It is empty.")),
        Ok(value) if json::is_ours(&value) => json::read(value, file_name),
        Ok(value) if tavern::is_tavern(&value) => tavern::read(&value, file_name),
        Ok(value) if memory::is_graph(&value) => memory::read_graph(&value, file_name),
        _ if !is_markdown && memory::is_lines(start) => memory::read_lines(&text, file_name),
        _ if is_markdown || start.starts_with("---\n") || start.starts_with("# ") => vault::read_note(&text, file_name),
        Err(cause) if start.starts_with(['{', '[']) => refuse!("It is not valid JSON: {cause}."),
        _ => Err(unknown("Its format is unknown.")),
    }
}

impl Import {
    /// Names the one world. Of several, picks the one that has this name, which a second call then renames.
    pub fn name_world(&mut self, name: &str) -> Result<()> {
        if let [(_, only)] = &mut self.worlds[..] {
            only.world.name = name.trim().into();
            return Ok(());
        }
        let names: Vec<String> =
            self.worlds.iter().map(|(_, contents)| format!("\"{}\"", contents.world.name)).collect();
        // The Node server allows names that differ only in case.
        let has_exact = self.worlds.iter().any(|(_, contents)| contents.world.name == name);
        self.worlds.retain(
            |(_, Contents { world, .. })| {
                if has_exact { world.name == name } else { text::same(&world.name, name.trim()) }
            },
        );
        if self.worlds.is_empty() {
            refuse!("--world: This save holds {} worlds, so it picks one of them: {}.", names.len(), names.join(", "));
        }
        Ok(())
    }

    pub fn make_secret(&mut self) {
        for (_, contents) in &mut self.worlds {
            contents.entities.iter_mut().for_each(|entity| entity.secret = true);
            contents.events.iter_mut().for_each(Event::hide);
        }
    }

    pub fn into_arrival(self) -> Arrival {
        Arrival { worlds: self.worlds, source: self.report.format }
    }
}
