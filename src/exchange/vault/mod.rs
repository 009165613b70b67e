//! Markdown folders and Obsidian vaults.

mod exported;
mod front_matter;
mod linking;
mod note;
mod off_stage;
mod prose;
mod secrets;

use std::collections::{HashMap, HashSet};
use std::path::Path;

use walkdir::WalkDir;

pub use self::exported::{leftover, write};

use self::note::Note;
use super::draft::{Draft, file_stem};
use super::fields::{flag, text_of};
use super::{Import, decode};
use crate::campaign::FILE_NAME;
use crate::error::{Result, refusal, refuse};
use crate::model::text;

const FORMAT: &str = "Markdown notes";
const NOTE_BYTES: u64 = 16 << 20;
const FILES: usize = 500_000;
/// A callout's line that this many notes with plugin code share came from their template.
const TEMPLATE_USES: usize = 5;

pub fn is_note(path: &Path) -> bool {
    path.extension()
        .is_some_and(|extension| ["md", "markdown"].iter().any(|known| extension.eq_ignore_ascii_case(known)))
}

pub fn read_note(text: &str, file_name: &str) -> Result<Import> {
    if text.len() as u64 > NOTE_BYTES {
        refuse!("It is larger than the limit of 16 MiB for a note.");
    }
    assemble(Draft::new(FORMAT, &file_stem(file_name)), vec![Note::parse(file_name.into(), text)])
}

pub fn read_folder(root: &Path, progress: &mut dyn FnMut(std::fmt::Arguments)) -> Result<Import> {
    if root.join(FILE_NAME).exists() {
        refuse!("It is a save. Open it with --db, or export a world from it and import that.");
    }
    let name = root.canonicalize().ok().and_then(|root| Some(root.file_name()?.to_string_lossy().into_owned()));
    let mut draft = Draft::new(FORMAT, name.as_deref().unwrap_or("Vault"));
    let (mut files, mut bytes) = (Vec::new(), 0);
    let mut entries = WalkDir::new(root).min_depth(1).sort_by_file_name().into_iter();
    for count in 0.. {
        let Some(entry) = entries.next() else { break };
        let entry = entry.map_err(|cause| refusal!("{cause}."))?;
        let parts = entry.path().strip_prefix(root).unwrap_or(entry.path()).iter().map(|part| part.to_string_lossy());
        let (source, name) = (parts.collect::<Vec<_>>().join("/"), entry.file_name().to_string_lossy());
        let (is_folder, size) = (entry.file_type().is_dir(), entry.metadata().map_or(0, |metadata| metadata.len()));
        let reason = match () {
            () if name.starts_with('.') || name == "__MACOSX" => "it is hidden",
            () if is_folder
                && text::words(&name)
                    .iter()
                    .any(|word| ["templates", "template", "vorlagen"].contains(&word.as_str())) =>
            {
                "it holds templates"
            }
            () if is_folder => continue,
            () if !entry.file_type().is_file() => "it is a link or a special file",
            () if !is_note(entry.path()) => "it is not a Markdown note",
            () if name.ends_with(".excalidraw.md") => "it is a drawing",
            () if size > NOTE_BYTES => "it is larger than the limit of 16 MiB for a note",
            () => "",
        };
        if reason.is_empty() {
            bytes += size;
            files.push((source, entry.into_path()));
        } else {
            draft.report.skipped(source, reason);
            is_folder.then(|| entries.skip_current_dir());
        }
        if count >= FILES || bytes > super::FILE_BYTES {
            refuse!("It is over the limit of {FILES} files or 1 GiB of notes. Import its folders one by one.");
        }
    }
    let (mut notes, total) = (Vec::new(), files.len());
    for (at, (source, path)) in files.into_iter().enumerate() {
        progress(format_args!("Read {at} of {total} notes"));
        match decode::text(&std::fs::read(path).map_err(|cause| refusal!("Cannot read {source}: {cause}."))?) {
            Some(text) => notes.push(Note::parse(source, &text)),
            None => draft.report.skipped(source, "it is not text"),
        }
    }
    assemble(draft, notes)
}

fn assemble(mut draft: Draft, mut notes: Vec<Note>) -> Result<Import> {
    let pages: Vec<Note> = notes.extract_if(.., |note| exported::is_page(note)).collect();
    drop_template_lines(&mut draft, &mut notes);
    let entities: Vec<_> = notes.iter().map(|note| note.add_to(&mut draft)).collect();
    let targets = linking::connect(&mut draft, &notes, &entities);
    for (note, added) in notes.iter().zip(&entities).filter(|(note, _)| note.exported_body.is_some()) {
        off_stage::read(&mut draft, note, added.id, &targets);
    }
    pages.iter().for_each(|page| exported::read_page(&mut draft, page, &targets));
    draft.finish()
}

fn drop_template_lines(draft: &mut Draft, notes: &mut [Note]) {
    let is_candidate = |line: &prose::Line| line.in_callout && line.role == prose::Role::Text && line.text.len() > 20;
    let mut uses = HashMap::<String, (usize, String)>::new();
    for note in notes.iter().filter(|note| note.has_plugins) {
        for text in note.lines.iter().filter(|line| is_candidate(line)).map(|line| &line.text).collect::<HashSet<_>>() {
            uses.entry(text.clone()).or_insert_with(|| (0, note.source.clone())).0 += 1;
        }
    }
    uses.retain(|_, (count, _)| *count >= TEMPLATE_USES);
    for note in notes.iter_mut().filter(|note| note.has_plugins) {
        note.lines.retain(|line| !is_candidate(line) || !uses.contains_key(&line.text));
    }
    let mut uses: Vec<_> = uses.into_iter().collect();
    uses.sort();
    for (line, (count, first)) in uses {
        draft.report.skipped(
            format_args!("{first} and {} more", count - 1),
            format_args!("\"{}\" is template text", text::clip(&line, 80)),
        );
    }
}
