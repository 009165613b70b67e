//! One world, put together from the documents of any format, within our rules.

mod addition;
mod doubts;
mod kinds;
mod linking;
mod long_texts;
mod places;
mod secrecy;
mod subjects;
mod targets;
mod template_lines;
mod values;

use std::collections::{HashMap, HashSet};

pub use self::subjects::Splitting;

use self::linking::Tie;
use self::targets::Targets;
use self::template_lines::TemplateLines;
use super::document::{Chat, Document, without_extension, without_id};
use super::prose::Findings;
use super::rules::Rules;
use super::{Import, Report, room, vault};
use crate::campaign::{Contents, Memory};
use crate::error::{Result, refuse};
use crate::exchange::report::Action;
use crate::model::{
    Baseline, ChatMessage, Digest, Doubt, Entity, Event, Id, Kind, Link, Outcome, Provenance, Timestamp, World, limits,
    text,
};

/// The file that a document is in.
#[derive(Clone, Copy)]
pub struct Source<'a> {
    pub root: usize,
    /// The root's name, if it is a folder or an archive.
    pub root_name: &'a str,
    pub path: &'a str,
    pub rules: &'a Rules,
    pub splitting: Splitting,
}

impl<'a> Source<'a> {
    /// Those around the file, outermost first.
    fn folders(self) -> impl Iterator<Item = &'a str> {
        let folders = self.path.rsplit_once('/').into_iter().flat_map(|(folders, _)| folders.split('/'));
        folders.map(|folder| without_id(if folder.ends_with(".zip") { without_extension(folder) } else { folder }))
    }
}

/// What is still to do for an entity once all documents are read.
#[derive(Default)]
struct Pending {
    /// Its place among the provenances. A stand-in has none.
    provenance: Option<usize>,
    ties: Box<[Tie]>,
    /// Its text is ours to change: it is of no export of ours.
    is_foreign: bool,
    /// Nothing said what kind it is.
    is_untyped: bool,
    publishing: secrecy::Publishing,
}

pub struct Draft {
    pub contents: Contents,
    pub report: Report,
    /// By entity, as `contents` lists them.
    pending: Vec<Pending>,
    /// The last number given to a repeat of each name, and of each path.
    uses: HashMap<Digest, u32>,
    links: HashSet<Digest>,
    template_lines: TemplateLines,
    /// Of our own export, what can be read only when all entities are there.
    exported: Vec<(Id, Document)>,
    pages: Vec<(usize, String, Document)>,
    has_saved_world: bool,
}

impl Draft {
    pub fn new() -> Self {
        let now = Timestamp::now();
        let world = World { created_at: now, ..World::default() };
        Self {
            contents: Contents { world, updated_at: now, ..Contents::default() },
            report: Report::default(),
            pending: Vec::new(),
            uses: HashMap::new(),
            links: HashSet::new(),
            template_lines: TemplateLines::default(),
            exported: Vec::new(),
            pages: Vec::new(),
            has_saved_world: false,
        }
    }

    /// `id` is of this draft.
    fn entity(&mut self, id: Id) -> &mut Entity {
        &mut self.contents.entities[id as usize - 1]
    }

    fn get(&self, id: Id) -> &Entity {
        &self.contents.entities[id as usize - 1]
    }

    fn provenance(&self, id: Id) -> Option<&Provenance> {
        self.contents.provenances.get(self.pending[id as usize - 1].provenance?)
    }

    fn path(&self, id: Id) -> String {
        self.provenance(id).map(|provenance| provenance.path.clone()).unwrap_or_default()
    }

    /// `wanted`, or that with a number if `scope` has had it.
    fn unique(&mut self, scope: impl serde::Serialize, wanted: &str) -> String {
        let key = |name: &str| Digest::of(&(&scope, text::lower(name)));
        let mut name = wanted.to_owned();
        while self.uses.contains_key(&key(&name)) {
            let number = self.uses.entry(key(wanted)).and_modify(|number| *number += 1).or_insert(2);
            name = format!(
                "{} ({number})",
                if wanted.len() > limits::NAME { wanted } else { text::prefix(wanted, limits::NUMBERED_NAME) }
            );
        }
        self.uses.insert(key(&name), 1);
        name
    }

    fn add_provenance(&mut self, root: usize, path: &str, outcome: Outcome, doubts: Vec<Doubt>) -> usize {
        let (at, path) = (self.contents.provenances.len(), self.unique(root, path));
        let baseline = Baseline::default();
        self.contents.provenances.push(Provenance { id: at as Id + 1, root, path, outcome, baseline, doubts });
        at
    }

    /// Adds an entity, under another name if its own is blank, too long or taken.
    fn insert(&mut self, root: usize, path: &str, mut entity: Entity, doubts: Vec<Doubt>) -> Result<Id> {
        let wanted = std::mem::take(&mut entity.name);
        let (name, mut reason) = match wanted.chars().count() {
            _ if text::lower(&wanted).trim().is_empty() => ("Untitled".to_owned(), Some("it has no name".to_owned())),
            length if length > limits::NAME => {
                entity.description = format!("{wanted}\n\n{}", entity.description).trim_end().into();
                (
                    text::clip(&wanted, limits::NUMBERED_NAME - 1).into(),
                    Some(format!("a name has at most {} characters", limits::NAME)),
                )
            }
            _ => (wanted.clone(), None),
        };
        entity.name = self.unique(entity.kind, &name);
        if entity.name != name {
            reason.get_or_insert_with(|| format!("another {} is called \"{wanted}\"", entity.kind));
        }
        if let Some(reason) = reason {
            self.report.remark(Action::Renamed, path, format_args!("it is now \"{}\", because {reason}", entity.name));
        }
        (entity.created_at, entity.updated_at) = (self.contents.updated_at, self.contents.updated_at);
        entity.id = self.contents.entities.len() as Id + 1;
        let provenance = self.add_provenance(root, path, Outcome::Entity(entity.id), doubts);
        self.push(entity, Pending { provenance: Some(provenance), ..Pending::default() })
    }

    fn push(&mut self, entity: Entity, pending: Pending) -> Result<Id> {
        let count = self.contents.entities.len();
        if count == self.contents.entities.capacity() {
            // By a quarter, where a list would double.
            let more = count / 4 + 64;
            room::require((count + more) * (size_of::<Entity>() + size_of::<Provenance>() + size_of::<Pending>()))?;
            self.contents.entities.reserve_exact(more);
            self.contents.provenances.reserve_exact(more);
            self.pending.reserve_exact(more);
        }
        self.contents.entities.push(entity);
        self.pending.push(pending);
        Ok(count as Id + 1)
    }

    /// A repeat of a link adds nothing.
    fn link(&mut self, mut link: Link) {
        link.relation = text::prefix(link.relation.trim(), limits::NAME).into();
        if self.links.insert(Digest::of(&(link.from, link.to, text::lower(&link.relation)))) {
            self.contents.links.push(Link { id: self.contents.links.len() as Id + 1, ..link });
        }
    }

    pub fn add_chat(&mut self, source: Source, chat: Chat) {
        let ruling = source.rules.ruling(source.path, &chat.title);
        if ruling.is_skipped {
            return self.report.skipped(format_args!("{}#{}", source.path, chat.title), "--skip says so");
        }
        let path = format!("{}#{}", source.path, chat.title);
        let reason = match ruling.secret {
            Some((secret, flag)) => secret.then_some(flag),
            None => secrecy::by_folder(source, source.folders(), &mut Findings::default()),
        };
        match &reason {
            Some(reason) => self.report.secret(&path, reason),
            None => self.doubt_chat(&path, &chat.messages, &source.rules.labels),
        }
        self.push_chat(source.root, &path, chat.messages, reason.is_some());
    }

    fn push_chat(&mut self, root: usize, path: &str, messages: Vec<ChatMessage>, secret: bool) {
        let (first, mut time) = (self.contents.chat.len(), self.contents.updated_at);
        time =
            messages.iter().map(|message| message.created_at).find(|own| *own != Timestamp::default()).unwrap_or(time);
        for mut message in messages {
            time = if message.created_at == Timestamp::default() { time } else { message.created_at };
            let whole = std::mem::take(&mut message.text);
            for part in long_texts::parts(&whole, limits::TEXT) {
                let (id, speaker) =
                    (self.contents.chat.len() as Id + 1, text::prefix(&message.speaker, limits::NAME).into());
                self.contents.chat.push(ChatMessage {
                    id,
                    speaker,
                    text: part.into(),
                    secret: secret || message.secret,
                    created_at: time,
                });
            }
        }
        if first < self.contents.chat.len() {
            let (at, messages) =
                (self.add_provenance(root, path, Outcome::Chat, Vec::new()), &self.contents.chat[first..]);
            self.contents.provenances[at].baseline = Baseline {
                secret,
                messages: messages.iter().map(ChatMessage::digest).collect(),
                ..Baseline::default()
            };
        }
    }

    /// A world of our own is kept as it is, whatever rule it breaks.
    pub fn add_world(&mut self, source: Source, mut saved: Contents) -> Result<()> {
        if std::mem::replace(&mut self.has_saved_world, true) {
            refuse!("It is a second whole world, and two cannot become one. Import it by itself.");
        }
        saved.renumber_after(self.contents.entities.len() as Id)?;
        let is_hidden = |part: &str| source.rules.ruling(source.path, part).secret.is_some_and(|(secret, _)| secret);
        for mut entity in saved.entities {
            entity.secret |= is_hidden(&entity.name);
            self.uses.insert(Digest::of(&(&entity.kind, text::lower(&entity.name))), 1);
            let path = format!("{}#{}", source.path, text::prefix(&entity.name, limits::NAME));
            let provenance = Some(self.add_provenance(source.root, &path, Outcome::Entity(entity.id), Vec::new()));
            self.push(entity, Pending { provenance, ..Pending::default() })?;
        }
        for link in saved.links {
            self.links.insert(Digest::of(&(link.from, link.to, text::lower(&link.relation))));
            self.contents.links.push(Link { id: self.contents.links.len() as Id + 1, ..link });
        }
        if is_hidden("") {
            saved.events.iter_mut().for_each(Event::hide);
        }
        self.push_chat(source.root, source.path, saved.chat, is_hidden(""));
        let own = &mut self.contents;
        (own.world, own.updated_at, own.scenes, own.events) =
            (saved.world, saved.updated_at, saved.scenes, saved.events);
        (own.checkpoints, own.turns, own.game) = (saved.checkpoints, saved.turns, saved.game);
        Ok(())
    }

    pub fn has_saved_world(&self) -> bool {
        self.has_saved_world
    }

    /// With `memory`, for a world that is in play.
    pub fn finish(mut self, memory: Option<&Memory>) -> Result<Import> {
        self.drop_template_lines();
        self.hide_unpublished();
        let stand_ins = memory.map_or(Ok(Vec::new()), |memory| self.add_stand_ins(memory))?;
        let mut targets = Targets::new(&self);
        for (known, (own, _)) in memory.iter().flat_map(|memory| &memory.entities).zip(&stand_ins) {
            targets.add_known(known, *own);
        }
        self.connect(&mut targets)?;
        self.read_exported(&targets)?;
        self.doubt_named_secrets();
        self.split_long_texts()?;
        let Contents { entities, events, chat, .. } = &self.contents;
        if entities.len() == stand_ins.len() && events.is_empty() && chat.is_empty() && !self.has_saved_world {
            refuse!("It reads as {}, but holds nothing to import.{}", self.report.format(), self.report.first_cause());
        }
        if memory.is_some() {
            let Contents { scenes, events, checkpoints, turns, .. } = &self.contents;
            let story = scenes.len() + events.len() + checkpoints.len() + turns.len();
            if story > 0 {
                self.report.skipped(
                    "--into",
                    format_args!("{story} scenes, events, recaps and turns, since the world has a story of its own"),
                );
            }
        }
        Ok(Import { worlds: vec![(None, self.contents)], stand_ins, report: self.report })
    }

    /// One for each entity of the world, so that a new note can link to it.
    fn add_stand_ins(&mut self, memory: &Memory) -> Result<Vec<(Id, Id)>> {
        let mut pairs = Vec::new();
        for known in &memory.entities {
            let (id, name) = (self.contents.entities.len() as Id + 1, known.names.first().cloned().unwrap_or_default());
            let entity = Entity { secret: known.secret, ..Entity::new(id, known.kind, name, Timestamp::default()) };
            pairs.push((self.push(entity, Pending::default())?, known.id));
        }
        Ok(pairs)
    }

    fn read_exported(&mut self, targets: &Targets) -> Result<()> {
        for (id, note) in std::mem::take(&mut self.exported) {
            let path = self.path(id);
            if let Err(cause) = vault::read_off_stage(self.entity(id), &note, &|name| targets.find(name, &path)) {
                self.report.remark(
                    Action::Note,
                    &path,
                    format_args!("its timers and hidden values are in gmNotes ({cause})"),
                );
            }
        }
        for (root, path, page) in std::mem::take(&mut self.pages) {
            let read = vault::read_page(&mut self.contents, &page, &|name| targets.find(name, &path));
            if let Some(fault) = read.fault {
                self.report.skipped(&path, fault);
            }
            if page.secret.is_some() {
                self.contents.events.iter_mut().for_each(Event::hide);
            }
            self.push_chat(root, &path, read.chat, page.secret.is_some());
            // What a person added to a page and has no place there is kept as a secret note.
            if !read.added.is_empty() {
                let note = Entity::new(0, Kind::Note, format!("Notes on {path}"), Timestamp::default());
                self.insert(
                    root,
                    &format!("{path}#notes"),
                    Entity { secret: true, gm_notes: read.added, ..note },
                    Vec::new(),
                )?;
            }
        }
        Ok(())
    }
}
