//! Reading whatever was given to `import`, file by file, into one draft.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use super::document::{Chat, Document, file_stem, is_index, is_markdown, without_extension, without_id};
use super::draft::{Draft, Source, Splitting};
use super::files::{Listing, SourceFile};
use super::formats::{self, Sink, unread};
use super::import::Import;
use super::report::Report;
use super::rules::{self, Rules};
use super::sqlite;
use super::words::{self, Sense};
use crate::base::error::{At, Result, refuse};
use crate::base::pattern::pattern;
use crate::base::refusal::Ground;
use crate::campaign::{Contents, Memory};
use crate::exchange::document::Audience;
use crate::model::{Event, Flags, Root, limits, text};

/// A refusal lists so many conversations.
const TITLES_SHOWN: usize = 500;
/// More make a vault.
const FEW_NOTES: usize = 10;

pub struct Request<'a> {
    pub paths: &'a [PathBuf],
    pub flags: &'a Flags,
    /// Of the world that it goes into, if that exists.
    pub memory: Option<&'a Memory>,
}

pub type Progress<'a> = &'a mut dyn FnMut(std::fmt::Arguments);

pub fn read(request: &Request, progress: Progress) -> Result<Import> {
    if let ([path], None) = (request.paths, request.memory)
        && sqlite::is_sqlite(path)
    {
        return read_save(path, request.flags).of(path.display());
    }
    let (mut draft, mut matched) = (Draft::new(), HashSet::new());
    draft.contents.imports = request.memory.map(|memory| memory.imports.clone()).unwrap_or_default();
    let mut conversations = Conversations::default();
    let mut read_roots = HashSet::new();
    for path in request.paths {
        let (root, within) = recognise(path, request, &mut draft.contents.imports.roots);
        let Root { path: root_path, flags } = draft.contents.imports.roots[root].clone();
        let rules = Rules::new(flags, &root_path)?;
        let place = Place { root, within: &within, rules: &rules };
        read_path(path, place, &mut draft, &mut conversations, progress).of(path.display())?;
        matched.extend(rules.matched().map(str::to_owned));
        read_roots.insert(root);
    }
    conversations.check(request.flags)?;
    warn_of_idle_globs(request.flags, &matched, &mut draft.report);
    let mut missing: HashSet<(usize, String)> = request.memory.iter().flat_map(|memory| memory.paths.clone()).collect();
    missing.retain(|(at, path)| match draft.contents.imports.roots.get(*at).map(|root| Path::new(&root.path)) {
        Some(root) if root.is_file() => read_roots.contains(at),
        Some(root) => !root.join(path.split('#').next().unwrap_or_default()).exists(),
        None => false,
    });
    let import =
        draft.finish(request.memory).of(request.paths.first().map_or(Path::new(""), PathBuf::as_path).display())?;
    Ok(Import { missing, ..import })
}

fn warn_of_idle_globs(flags: &Flags, matched: &HashSet<String>, report: &mut Report) {
    let Flags { hide, show, skip, kinds, .. } = flags;
    for glob in hide.iter().chain(show).chain(skip).chain(kinds.iter().map(|(glob, _)| glob)) {
        if !matched.contains(glob) {
            report.warn(format!("\"{glob}\" matches no file, so its flag did nothing."));
        }
    }
}

/// By itself, a save keeps its worlds apart, and their IDs.
fn read_save(path: &Path, flags: &Flags) -> Result<Import> {
    if !flags.skip.is_empty() || !flags.kinds.is_empty() {
        refuse!("A save is imported as it is, so --skip and --kind do not apply.");
    }
    let (mut import, _) = sqlite::read(path)?;
    let (rules, name) = (Rules::new(flags.clone(), "")?, name_of(path));
    let is_hidden = |part: &str| rules.ruling(&name, part).secret.is_some_and(|(secret, _)| secret);
    for (_, contents) in &mut import.worlds {
        contents.entities.iter_mut().for_each(|entity| entity.secret |= is_hidden(&entity.name));
        contents.events.iter_mut().filter(|_| is_hidden("")).for_each(Event::hide);
    }
    warn_of_idle_globs(flags, &rules.matched().map(str::to_owned).collect(), &mut import.report);
    Ok(import)
}

fn name_of(path: &Path) -> String {
    let real = path.canonicalize().unwrap_or_else(|_| path.into());
    path.file_name().or(real.file_name()).unwrap_or_default().to_string_lossy().into()
}

/// Which root a path is, and where in it. Adds the new flags to that root's, or a new root.
fn recognise(path: &Path, request: &Request, roots: &mut Vec<Root>) -> (usize, String) {
    let real = path.canonicalize().unwrap_or_else(|_| path.into());
    let around = roots.iter().enumerate().filter_map(|(at, root)| Some((at, real.strip_prefix(&root.path).ok()?)));
    let around = around.filter(|(_, within)| request.memory.is_some() || within.as_os_str().is_empty());
    let around = around.min_by_key(|(_, within)| within.components().count()).map(|(at, within)| {
        let folder = if real.is_dir() { within } else { within.parent().unwrap_or(within) };
        (at, folder.iter().map(|part| format!("{}/", part.to_string_lossy())).collect())
    });
    let (root, within) = around.unwrap_or_else(|| {
        let root = request.memory.and_then(|memory| moved_from(path, request.flags, memory)).unwrap_or(roots.len());
        if root == roots.len() {
            // The user's own marks hold for whatever else they bring.
            let secret_labels = text::distinct(roots.iter().flat_map(|root| &root.flags.secret_labels));
            roots.push(Root { flags: Flags { secret_labels, ..Flags::default() }, ..Root::default() });
        }
        roots[root].path = real.to_string_lossy().into();
        (root, String::new())
    });
    let mut flags = request.flags.clone();
    if Path::new(&roots[root].path) != real {
        // Of a part of a root, they say nothing about the rest.
        let part = if real.is_dir() { within.clone() } else { format!("{within}{}", name_of(path)) };
        flags.hide.extend(std::mem::take(&mut flags.secret).then(|| part.clone()));
        let opens = std::mem::take(&mut flags.public) && !roots[root].flags.public;
        flags.show.extend(opens.then(|| format!("/{part}")));
    }
    roots[root].flags = rules::combined(std::mem::take(&mut roots[root].flags), &flags);
    (root, within)
}

/// The root that had most of the same files or entries, under another name or in another place.
fn moved_from(path: &Path, flags: &Flags, memory: &Memory) -> Option<usize> {
    let (mut trial, rules) = (Draft::new(), Rules::new(flags.clone(), "").ok()?);
    let is_read = read_path(
        path,
        Place { root: 0, within: "", rules: &rules },
        &mut trial,
        &mut Conversations::default(),
        &mut |_| {},
    );
    let key = |own: &str| {
        if own.contains('/') { own.to_owned() } else { own.split_once('#').map_or(own, |(_, part)| part).to_owned() }
    };
    let keys: HashSet<String> = trial.contents.provenances.iter().map(|provenance| key(&provenance.path)).collect();
    let scored = memory.imports.roots.iter().enumerate().filter_map(|(at, root)| {
        let own = memory.paths.iter().filter(|(root, _)| *root == at);
        let (all, shared) = (own.clone().count(), own.filter(|(_, path)| keys.contains(&key(path))).count());
        let has_same_name = name_of(Path::new(&root.path)) == name_of(path);
        let is_same =
            has_same_name && (shared > 0 || keys.is_empty() || is_read.is_err()) || 2 * shared > all && all > 1;
        is_same.then_some((shared, at))
    });
    scored.max().map(|(_, at)| at)
}

#[derive(Clone, Copy)]
struct Place<'a> {
    root: usize,
    /// The folders between the root and the path that was given.
    within: &'a str,
    rules: &'a Rules,
}

fn read_path(
    path: &Path,
    place: Place,
    draft: &mut Draft,
    conversations: &mut Conversations,
    progress: Progress,
) -> Result<()> {
    let name = name_of(path);
    let (root, rules, is_first) = (place.root, place.rules, draft.contents.world.name.is_empty());
    if sqlite::is_sqlite(path) {
        let (mut import, _) = sqlite::read(path)?;
        let (Some((_, world)), true) = (import.worlds.pop(), import.worlds.is_empty()) else {
            refuse!("It does not hold exactly one world, so it must be imported by itself.");
        };
        draft.report.absorb(import.report);
        return draft.add_world(Source { root, root_name: "", path: &name, rules, splitting: Splitting::Never }, world);
    }
    let Listing { entries, is_single, mut contents } = Listing::of(path, &mut draft.report)?;
    let root_name = if path.is_dir() { without_id(&name) } else { file_stem(&name) };
    if is_first {
        draft.contents.world.name = text::prefix(root_name.trim(), limits::NAME).into();
    }
    let paths = || entries.iter().map(|entry| entry.path.as_str()).filter(|path| is_markdown(path));
    let folder_of = |path: &str| path.rsplit_once('/').map(|(folder, _)| text::lower(folder));
    let folders: HashSet<String> = paths().filter_map(folder_of).collect();
    let with_own_notes: HashSet<String> = paths().filter(|path| !is_index(path)).filter_map(folder_of).collect();
    let notes = paths().count();
    let is_alone = is_single || entries.len() == 1;
    let export = chat_export_in(&entries, path.is_file());
    let mut wanted = Vec::new();
    for entry in &entries {
        let path = format!("{}{}", place.within, entry.path);
        let ruling = rules.ruling(&path, "");
        let is_upload = export.is_some_and(|folder| entry.path.starts_with(folder)) && !is_conversations(&entry.path);
        let guess = || match is_upload {
            true => Some("it is beside the conversations of a chat export".into()),
            false => reason_to_skip(entry, &folders, &entries).filter(|_| !is_single && !ruling.is_asked_for()),
        };
        match ruling.is_skipped.then(|| "--skip says so".into()).or_else(guess) {
            Some(reason) => draft.report.skipped(path, reason),
            None => wanted.push((entry, path)),
        }
    }
    if !is_single {
        contents.check_room_for(wanted.iter().map(|(entry, _)| *entry))?;
    }
    let count = wanted.len();
    conversations.has_shards |= wanted.iter().filter(|(entry, _)| is_conversations(&entry.path)).count() > 1;
    for (at, (entry, path)) in wanted.into_iter().enumerate() {
        progress(format_args!("Read {at} of {count} files"));
        let splitting = match () {
            // The subjects of a folder's own note have their notes in the folder.
            () if is_index(&entry.path) && folder_of(&entry.path).is_some_and(|own| with_own_notes.contains(&own)) => {
                Splitting::Never
            }
            () if folders.contains(&text::lower(without_extension(&entry.path))) => Splitting::Never,
            () if notes > FEW_NOTES || !place.within.is_empty() => Splitting::Lists,
            () => Splitting::AnyFile,
        };
        let source = Source { root, root_name: if is_single { "" } else { root_name }, path: &path, rules, splitting };
        let mut intake = Intake {
            source,
            draft,
            conversations,
            is_alone: is_alone && is_first,
            is_among_others: !is_alone,
            is_fatal: false,
        };
        let read = contents
            .read(entry)
            .inspect_err(|_| intake.is_fatal = !is_single)
            .and_then(|bytes| formats::read(bytes, &mut intake));
        match read {
            Ok(format) => draft.report.read_as(format),
            Err(error) if is_single => return Err(error),
            Err(error) if intake.is_fatal || !error.is_refusal() || error.ground() == Some(Ground::TooLarge) => {
                return Err(error).of(path);
            }
            Err(error) if error.ground() == Some(Ground::UnknownFormat) => {
                draft.report.skipped(path, "its format is unknown")
            }
            Err(error) => draft.report.skipped(path, error),
        }
    }
    Ok(())
}

fn is_conversations(path: &str) -> bool {
    pattern!(r"(?i)(?:^|/)conversations(?:[-_]\d+)?\.json$").is_match(path)
}

/// The folder of a ChatGPT or Claude export, known by the files that come with its conversations.
fn chat_export_in(entries: &[SourceFile], is_archive: bool) -> Option<&str> {
    let path = &entries.iter().find(|entry| is_conversations(&entry.path))?.path;
    let folder = &path[..path.rfind('/').map_or(0, |at| at + 1)];
    let own = pattern!(
        r"^(?:chat\.html|(?:users?|projects|memories|message_feedback|shared_conversations|export_manifest)\.json|file[-_].*|user-.*/.*)$"
    );
    let comes_with_it = |entry: &SourceFile| entry.path.strip_prefix(folder).is_some_and(|name| own.is_match(name));
    (is_archive && folder.is_empty() || entries.iter().any(comes_with_it)).then_some(folder)
}

fn reason_to_skip(entry: &SourceFile, folders: &HashSet<String>, entries: &[SourceFile]) -> Option<String> {
    let (path, stem) = (entry.path.as_str(), without_extension(&entry.path));
    let mut parts = stem.split('/').rev();
    let (name, mut outer) = (parts.next().unwrap_or_default(), parts);
    let is_table = path.ends_with(".csv") && without_id(stem) != stem;
    Some(match () {
        () if outer.clone().any(|folder| words::has(folder, Sense::Template)) => {
            "it is in a folder of templates".into()
        }
        () if words::meaning(name).has(Sense::Template) => "it holds templates".into(),
        () if outer.any(|folder| folder == "logseq" || folder == "node_modules") => "it is a program's own file".into(),
        () if !path.contains('/')
            && words::meaning(name).has(Sense::Boilerplate)
            && (name == name.to_uppercase() || !is_markdown(path)) =>
        {
            "it is about a repository".into()
        }
        () if is_table
            && [stem.trim_end_matches("_all"), without_id(stem)]
                .iter()
                .any(|own| folders.contains(&text::lower(own))) =>
        {
            "its rows are the pages beside it".into()
        }
        () if is_table && entries.iter().any(|other| other.path.strip_suffix("_all.csv") == Some(stem)) => {
            "another file has all of its rows".into()
        }
        () if formats::may_be_known(path) => return None,
        () => unread::by_name(path).unwrap_or("it is not of a format that can be imported".into()),
    })
}

/// Those of all exports in one import.
#[derive(Default)]
struct Conversations {
    /// Of the exports that have several.
    titles: Vec<String>,
    /// The choices that fitted one.
    chosen: HashSet<String>,
    /// How often each title was met, in lower case.
    uses: HashMap<String, usize>,
    /// An export is in several files.
    has_shards: bool,
}

impl Conversations {
    fn check(&self, flags: &Flags) -> Result<()> {
        let missing = flags.conversations.iter().find(|title| !self.chosen.contains(*title));
        let cause = match missing {
            Some(title) => format!("--conversation: None is called \"{title}\"."),
            None if self.chosen.is_empty() && !self.titles.is_empty() => {
                "Choose a conversation with --conversation TITLE.".into()
            }
            None => return Ok(()),
        };
        let more = self.titles.len().saturating_sub(TITLES_SHOWN);
        let listed: String = self.titles.iter().take(TITLES_SHOWN).map(|title| format!("\n  {title}")).collect();
        let more = if more > 0 { format!("\n  and {more} more") } else { String::new() };
        refuse!("{cause} Nothing was imported. There are {} to choose from:{listed}{more}", self.titles.len())
    }
}

struct Intake<'a> {
    source: Source<'a>,
    draft: &'a mut Draft,
    conversations: &'a mut Conversations,
    /// The file may name the world.
    is_alone: bool,
    is_among_others: bool,
    /// The whole import must stop with it.
    is_fatal: bool,
}

impl Sink for Intake<'_> {
    fn path(&self) -> &str {
        self.source.path
    }

    fn report(&mut self) -> &mut Report {
        &mut self.draft.report
    }

    fn document(&mut self, document: Document) -> Result<()> {
        self.draft.add(self.source, document)
    }

    fn choose_chat(&mut self, title: &str, id: &str, count: usize) -> Option<String> {
        let own = &mut *self.conversations;
        let title = match own.uses.entry(text::lower(title)).and_modify(|uses| *uses += 1).or_insert(1) {
            1 => title.to_owned(),
            number => format!("{title} ({number})"),
        };
        let wanted = &self.source.rules.flags.conversations;
        let choice = wanted.iter().find(|given| [&title, id].iter().any(|name| text::same(name, given.trim())));
        own.chosen.extend(choice.cloned());
        if count == 1 && !own.has_shards && wanted.is_empty() {
            return Some(title);
        }
        own.titles.push(title.clone());
        choice.map(|_| title)
    }

    fn chat(&mut self, chat: Chat) {
        self.introduce(&chat.title, "");
        self.draft.add_chat(self.source, chat);
    }

    fn world(&mut self, contents: Contents) -> Result<()> {
        if self.is_among_others {
            refuse!("It is a whole world. Name it to import it.");
        }
        self.draft.add_world(self.source, contents)
    }

    fn introduce(&mut self, name: &str, description: &str) {
        if self.draft.has_saved_world() {
            return;
        }
        if !name.is_empty() && std::mem::take(&mut self.is_alone) {
            self.draft.contents.world.name = text::prefix(name, limits::NAME).into();
        }
        if description.is_empty() {
            return;
        }
        let reading = super::prose::Reading { labels: &self.source.rules.labels, subject: name, only_sections: false };
        let is_plain = super::prose::split_value(description, reading, &mut Default::default()).hidden.is_empty();
        let is_ruled = self.source.rules.ruling(self.source.path, "").secret.is_some_and(|(secret, _)| secret);
        let own = &mut self.draft.contents.world.description;
        if is_plain && !is_ruled && !self.is_among_others && own.is_empty() && description.len() <= limits::TEXT {
            *own = description.into();
        } else {
            let name = format!("About {}", if name.is_empty() { file_stem(self.source.path) } else { name });
            // Only a lack of memory refuses a document, and the entries that follow meet that too.
            let _ = self.document(Document {
                texts: vec![description.into()],
                audience: Audience::Everyone,
                ..Document::named(&name)
            });
        }
    }
}
