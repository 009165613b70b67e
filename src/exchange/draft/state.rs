//! A world in the making, and how a record gets into it.

use std::collections::{HashMap, HashSet};

use super::subjects::Splitting;
use super::ties::Tie;
use crate::base::error::Result;
use crate::campaign::Contents;
use crate::exchange::document::{Document, without_extension, without_id};
use crate::exchange::prose::Dropped;
use crate::exchange::report::{Action, Report};
use crate::exchange::room;
use crate::exchange::rules::Rules;
use crate::model::{
    Digest, Doubt, Entity, EntityId, Id, Link, Message, Outcome, Provenance, Timestamp, World, limits, text,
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
    pub(super) fn folders(self) -> impl Iterator<Item = &'a str> {
        let folders = self.path.rsplit_once('/').into_iter().flat_map(|(folders, _)| folders.split('/'));
        folders.map(|folder| without_id(if folder.ends_with(".zip") { without_extension(folder) } else { folder }))
    }
}

/// What is still to do for an entity once all documents are read.
#[derive(Default)]
pub struct Pending {
    /// Its place among the provenances. A stand-in has none.
    pub(super) provenance: Option<usize>,
    pub(super) ties: Box<[Tie]>,
    /// Its text is ours to change: it is of no export of ours.
    pub(super) is_foreign: bool,
    /// Nothing said what kind it is.
    pub(super) is_untyped: bool,
    pub(super) publishing: Publishing,
    pub(super) withholding: Option<Box<Withholding>>,
    /// See [`Document::ids`].
    pub(super) ids: Box<[String]>,
}

/// Until the links are made, the entity's description has the unmarked text.
pub struct Withholding {
    /// What the note marks for players.
    pub shared: String,
    /// Nothing says that it is secret.
    pub is_by_default: bool,
}

pub struct Draft {
    pub contents: Contents,
    pub report: Report,
    /// By entity, as `contents` lists them.
    pub(super) pending: Vec<Pending>,
    /// The last number given to a repeat of each name, and of each path.
    pub(super) uses: HashMap<Digest, u32>,
    pub(super) links: HashSet<Digest>,
    pub(super) template_lines: TemplateLines,
    /// Of our own export, what can be read only when all entities are there.
    pub(super) exported: Vec<(EntityId, Document)>,
    pub(super) pages: Vec<(usize, String, Document)>,
    pub(super) has_saved_world: bool,
    /// That world's adventure, which goes after all chats.
    pub(super) turns: Vec<Message>,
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
            turns: Vec::new(),
        }
    }

    /// `id` is of this draft.
    pub(super) fn entity(&mut self, id: EntityId) -> &mut Entity {
        &mut self.contents.entities[place_of(id)]
    }

    pub(super) fn get(&self, id: EntityId) -> &Entity {
        &self.contents.entities[place_of(id)]
    }

    /// Of the entities so far.
    pub(super) fn ids(&self) -> impl Iterator<Item = EntityId> + use<> {
        (0..self.pending.len()).map(id_after)
    }

    pub(super) fn provenance(&self, id: EntityId) -> Option<&Provenance> {
        self.contents.provenances.get(self.pending[place_of(id)].provenance?)
    }

    pub(super) fn path(&self, id: EntityId) -> String {
        self.provenance(id).map(|provenance| provenance.path.clone()).unwrap_or_default()
    }

    /// `wanted`, or that with a number if `scope` has had it.
    pub(super) fn unique(&mut self, scope: impl serde::Serialize, wanted: &str) -> String {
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

    pub(super) fn add_provenance(&mut self, root: usize, path: &str, outcome: Outcome, doubts: Vec<Doubt>) -> usize {
        let (at, path) = (self.contents.provenances.len(), self.unique(root, path));
        self.contents.provenances.push(Provenance {
            id: id_after(at),
            root,
            path,
            outcome,
            doubts,
            ..Provenance::default()
        });
        at
    }

    /// Adds an entity, under another name if its own is blank, too long or taken.
    pub(super) fn insert(
        &mut self,
        root: usize,
        path: &str,
        mut entity: Entity,
        doubts: Vec<Doubt>,
    ) -> Result<EntityId> {
        let source = Digest::of(&entity);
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
        entity.id = id_after(self.contents.entities.len());
        let provenance = self.add_provenance(root, path, Outcome::Entity(entity.id), doubts);
        self.contents.provenances[provenance].source = source;
        self.push(entity, Pending { provenance: Some(provenance), ..Pending::default() })
    }

    pub(super) fn push(&mut self, entity: Entity, pending: Pending) -> Result<EntityId> {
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
        Ok(id_after(count))
    }

    /// A repeat of a link adds nothing.
    pub(super) fn link(&mut self, mut link: Link) {
        link.relation = text::prefix(link.relation.trim(), limits::NAME).into();
        if self.links.insert(Digest::of(&(link.from, link.to, text::lower(&link.relation)))) {
            self.contents.links.push(Link { id: id_after(self.contents.links.len()), ..link });
        }
    }
}

#[derive(Default, Clone, Copy, PartialEq)]
pub enum Publishing {
    /// It is no note, or a flag has decided.
    #[default]
    Settled,
    Silent,
    Published,
}

#[derive(Default)]
pub struct TemplateLines(pub HashMap<String, Vec<EntityId>>);

impl TemplateLines {
    pub fn count(&mut self, id: EntityId, dropped: Dropped) {
        for line in dropped.callout_lines.into_iter().filter(|line| dropped.plugin_code && !line.contains("[[")) {
            let users = self.0.entry(line).or_default();
            users.extend((users.last() != Some(&id)).then_some(id));
        }
    }
}

/// A draft's records are numbered from 1, in the order of their lists.
pub fn id_after<I: Id>(count: usize) -> I {
    I::from_raw(count as u64 + 1)
}

pub fn place_of(id: EntityId) -> usize {
    id.0 as usize - 1
}
