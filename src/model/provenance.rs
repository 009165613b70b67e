//! What a world remembers of its imports, so that a later one can tell what changed where. No view but the
//! game master's has any of it, and no export.

use std::collections::HashSet;

use serde::{Deserialize, Serialize};

use super::digest::Digest;
use super::entity::Kind;
use super::id::{EntityId, ProvenanceId};
use super::records::Link;
use crate::model::text;

#[derive(Debug, Default, Clone, PartialEq, Serialize, Deserialize)]
pub struct Imports {
    pub roots: Vec<Root>,
}

/// A file, folder or archive that was given to `import`.
#[derive(Debug, Default, Clone, PartialEq, Serialize, Deserialize)]
pub struct Root {
    /// Absolute, where it was last found.
    pub path: String,
    pub flags: Flags,
}

/// What the user said about a root's files.
#[derive(Debug, Default, Clone, PartialEq, Serialize, Deserialize)]
pub struct Flags {
    pub secret: bool,
    pub hide: Vec<String>,
    pub show: Vec<String>,
    pub skip: Vec<String>,
    pub kinds: Vec<(String, Kind)>,
    pub secret_labels: Vec<String>,
    pub conversations: Vec<String>,
    /// Its notes are for players, unless they are marked.
    pub public: bool,
}

/// Where an entity or a chat came from, and how it was then.
#[derive(Debug, Default, Clone, PartialEq, Serialize, Deserialize)]
pub struct Provenance {
    pub id: ProvenanceId,
    /// Its place in [`Imports::roots`].
    pub root: usize,
    /// Within the root: a file, and after `#` a part of it.
    pub path: String,
    pub outcome: Outcome,
    pub baseline: Baseline,
    pub doubts: Vec<Doubt>,
    /// Of what was read, before any other file or the world had a say in it.
    pub source: Digest,
    /// The doubtful passages that a person has let stand.
    pub checked: Vec<Digest>,
    pub withheld: Option<Withheld>,
}

/// What of a note is hidden only because nothing marked it for players.
#[derive(Debug, Default, Clone, PartialEq, Serialize, Deserialize)]
pub struct Withheld {
    /// Among those of `gmNotes`.
    pub paragraphs: Vec<Digest>,
    pub links: Vec<ImportedLink>,
}

impl Withheld {
    /// The paragraphs of `notes` that it has, and the others.
    pub fn split(&self, notes: &str) -> (String, String) {
        let own: HashSet<&Digest> = self.paragraphs.iter().collect();
        let (unmarked, marked): (Vec<&str>, Vec<&str>) =
            notes.split("\n\n").partition(|paragraph| own.contains(&Digest::of(*paragraph)));
        (unmarked.join("\n\n"), marked.join("\n\n"))
    }
}

#[derive(Debug, Default, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Outcome {
    Entity(EntityId),
    MergedInto(EntityId),
    #[default]
    Deleted,
    Chat,
}

impl Outcome {
    /// The entity that has its text now.
    pub fn entity(self) -> Option<EntityId> {
        match self {
            Self::Entity(id) | Self::MergedInto(id) => Some(id),
            Self::Deleted | Self::Chat => None,
        }
    }

    /// With another ID for the same entity, or none if that is gone.
    pub fn renumbered(self, new: impl Fn(EntityId) -> Option<EntityId>) -> Self {
        match self {
            Self::Entity(id) => new(id).map_or(Self::Deleted, Self::Entity),
            Self::MergedInto(id) => new(id).map_or(Self::Deleted, Self::MergedInto),
            other => other,
        }
    }
}

/// The source as the last import read it.
#[derive(Debug, Default, Clone, PartialEq, Serialize, Deserialize)]
pub struct Baseline {
    pub secret: bool,
    pub name: Digest,
    /// The name and the value of each field and attribute that was set.
    pub values: Vec<(Digest, Digest)>,
    /// Each line of `gmNotes`.
    pub hidden_lines: Vec<Digest>,
    pub container: Option<EntityId>,
    pub links: Vec<ImportedLink>,
    /// Of a chat: each message.
    pub messages: Vec<Digest>,
}

impl Baseline {
    pub fn value_of(&self, key: Digest) -> Option<Digest> {
        self.values.iter().find(|(own, _)| *own == key).map(|(_, value)| *value)
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct ImportedLink {
    pub to: EntityId,
    pub relation: Digest,
    pub secret: bool,
}

/// A passage that a person should look at.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Doubt {
    /// Whether players can read it.
    pub is_public: bool,
    pub passage: String,
    pub reason: String,
}

impl ImportedLink {
    pub fn of(link: &Link) -> Self {
        Self { to: link.to, relation: Digest::of(&text::lower(&link.relation)), secret: link.secret }
    }
}

impl Provenance {
    /// For a copy of the world, whose entities have other IDs.
    pub fn renumber(&mut self, new: impl Fn(EntityId) -> Option<EntityId>) {
        self.outcome = self.outcome.renumbered(&new);
        self.baseline.container = self.baseline.container.and_then(&new);
        for links in std::iter::once(&mut self.baseline.links).chain(self.withheld.as_mut().map(|own| &mut own.links)) {
            links.retain_mut(|link| new(link.to).map(|to| link.to = to).is_some());
        }
    }

    /// Its file, within its root.
    pub fn file(&self) -> &str {
        self.path.split('#').next().unwrap_or_default()
    }
}
