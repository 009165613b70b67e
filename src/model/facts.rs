//! The values of an entity that can change off stage, and who believes which.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::attribute::Attribute;
use super::id::EntityId;
use super::text;
use super::timer::{Schedule, Term};

/// Whose version of an entity.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Face {
    Truth,
    Players,
    /// The players', but for what this character was told.
    Character(EntityId),
}

/// What a [`Fact`] is about. Names compare ignoring case.
#[derive(Debug, Clone)]
pub enum Topic {
    Status,
    Role,
    Active,
    Whereabouts,
    Attribute(String),
    Timer(String),
    Condition(String),
    Words(Words),
}

/// An entity's lists of words. Only an import hides one.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Words {
    Aliases,
    Tags,
    Triggers,
}

impl Words {
    pub const ALL: [Self; 3] = [Self::Aliases, Self::Tags, Self::Triggers];

    pub fn as_str(self) -> &'static str {
        match self {
            Self::Aliases => "aliases",
            Self::Tags => "tags",
            Self::Triggers => "triggers",
        }
    }
}

impl Topic {
    /// Attributes, timers and conditions change too often off stage to need a secret event each time.
    pub fn needs_secret_event(&self) -> bool {
        matches!(self, Self::Status | Self::Role | Self::Active | Self::Whereabouts)
    }
}

impl PartialEq for Topic {
    fn eq(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Attribute(a), Self::Attribute(b))
            | (Self::Timer(a), Self::Timer(b))
            | (Self::Condition(a), Self::Condition(b)) => text::same(a, b),
            (Self::Words(a), Self::Words(b)) => a == b,
            _ => std::mem::discriminant(self) == std::mem::discriminant(other),
        }
    }
}

/// As `reveal` takes it.
impl fmt::Display for Topic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Status => "status",
            Self::Role => "role",
            Self::Active => "active",
            Self::Whereabouts => "whereabouts",
            Self::Attribute(name) | Self::Timer(name) | Self::Condition(name) => name,
            Self::Words(list) => list.as_str(),
        })
    }
}

/// At most one is set.
#[derive(Debug, Default, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Whereabouts {
    pub location: Option<EntityId>,
    pub holder: Option<EntityId>,
}

impl Whereabouts {
    pub fn container(self) -> Option<EntityId> {
        self.holder.or(self.location)
    }
}

/// One value, which may be "unset".
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum Fact {
    Status(String),
    Role(String),
    Active(bool),
    Whereabouts(Whereabouts),
    Attribute(Attribute),
    Timer(String, Option<Schedule>),
    Words(Words, Vec<String>),
    Condition(String, Option<Term>),
}

impl Fact {
    pub fn topic(&self) -> Topic {
        match self {
            Self::Status(_) => Topic::Status,
            Self::Role(_) => Topic::Role,
            Self::Active(_) => Topic::Active,
            Self::Whereabouts(_) => Topic::Whereabouts,
            Self::Attribute(attribute) => Topic::Attribute(attribute.name.clone()),
            Self::Timer(name, _) => Topic::Timer(name.clone()),
            Self::Condition(name, _) => Topic::Condition(name.clone()),
            Self::Words(list, _) => Topic::Words(*list),
        }
    }

    pub(super) fn is_about(&self, topic: &Topic) -> bool {
        match (self, topic) {
            (Self::Attribute(Attribute { name, .. }), Topic::Attribute(other))
            | (Self::Timer(name, _), Topic::Timer(other))
            | (Self::Condition(name, _), Topic::Condition(other)) => text::same(name, other),
            (Self::Attribute(_) | Self::Timer(..) | Self::Condition(..), _) => false,
            _ => self.topic() == *topic,
        }
    }

    pub fn is_unset(&self) -> bool {
        match self {
            Self::Status(text) | Self::Role(text) => text.is_empty(),
            Self::Active(_) => false,
            Self::Whereabouts(whereabouts) => whereabouts.container().is_none(),
            Self::Attribute(attribute) => attribute.is_unset(),
            Self::Timer(_, schedule) => schedule.is_none(),
            Self::Condition(_, term) => term.is_none(),
            Self::Words(_, words) => words.is_empty(),
        }
    }
}

/// The other faces of one value. All of its facts have one topic.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Hidden {
    pub players_see: Fact,
    /// What each of these characters was last told.
    pub told: Vec<(EntityId, Fact)>,
}

impl Hidden {
    /// `None` for the truth, which the entity itself holds.
    pub(super) fn seen_by(&self, face: Face) -> Option<&Fact> {
        match face {
            Face::Truth => None,
            Face::Players => Some(&self.players_see),
            Face::Character(id) => Some(self.told_to(id).unwrap_or(&self.players_see)),
        }
    }

    pub fn told_to(&self, character: EntityId) -> Option<&Fact> {
        self.told.iter().find(|(id, _)| *id == character).map(|(_, fact)| fact)
    }

    pub fn tell(&mut self, character: EntityId, fact: Fact) {
        self.told.retain(|(id, _)| *id != character);
        self.told.push((character, fact));
        self.told.sort_by_key(|(id, _)| *id);
    }

    pub(super) fn facts(&self) -> impl Iterator<Item = &Fact> {
        std::iter::once(&self.players_see).chain(self.told.iter().map(|(_, fact)| fact))
    }

    pub(super) fn facts_mut(&mut self) -> impl Iterator<Item = &mut Fact> {
        std::iter::once(&mut self.players_see).chain(self.told.iter_mut().map(|(_, fact)| fact))
    }
}

/// In their order, each once.
pub fn distinct_ids(ids: impl IntoIterator<Item = EntityId>) -> Vec<EntityId> {
    let mut seen = std::collections::HashSet::new();
    ids.into_iter().filter(|&id| seen.insert(id)).collect()
}

pub fn repointed(ids: &[EntityId], new: impl Fn(EntityId) -> Option<EntityId>) -> Vec<EntityId> {
    distinct_ids(ids.iter().filter_map(|&id| new(id)))
}
