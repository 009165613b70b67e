//! The values of an entity that can change off stage, and who believes which.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::{Attribute, Entity, Id, Moment, Timer, text};
use crate::error::Result;

/// Whose version of an entity.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Face {
    Truth,
    Players,
    /// The players', but for what this character was told.
    Character(Id),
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
}

impl Topic {
    /// Attributes and timers change too often off stage to need a secret event each time.
    pub fn needs_secret_event(&self) -> bool {
        !matches!(self, Self::Attribute(_) | Self::Timer(_))
    }
}

impl PartialEq for Topic {
    fn eq(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Attribute(a), Self::Attribute(b)) | (Self::Timer(a), Self::Timer(b)) => text::same(a, b),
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
            Self::Attribute(name) | Self::Timer(name) => name,
        })
    }
}

/// At most one is set.
#[derive(Debug, Default, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Whereabouts {
    pub location: Option<Id>,
    pub holder: Option<Id>,
}

impl Whereabouts {
    pub fn container(self) -> Option<Id> {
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
    Timer(String, Option<Moment>),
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
        }
    }

    fn is_about(&self, topic: &Topic) -> bool {
        match (self, topic) {
            (Self::Attribute(Attribute { name, .. }), Topic::Attribute(other))
            | (Self::Timer(name, _), Topic::Timer(other)) => text::same(name, other),
            (Self::Attribute(_) | Self::Timer(..), _) => false,
            _ => self.topic() == *topic,
        }
    }

    pub fn is_unset(&self) -> bool {
        match self {
            Self::Status(text) | Self::Role(text) => text.is_empty(),
            Self::Active(_) => false,
            Self::Whereabouts(whereabouts) => whereabouts.container().is_none(),
            Self::Attribute(attribute) => attribute.is_unset(),
            Self::Timer(_, at) => at.is_none(),
        }
    }
}

/// The other faces of one value. All of its facts have one topic.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Hidden {
    pub players_see: Fact,
    /// What each of these characters was last told.
    pub told: Vec<(Id, Fact)>,
}

impl Hidden {
    /// `None` for the truth, which the entity itself holds.
    fn seen_by(&self, face: Face) -> Option<&Fact> {
        match face {
            Face::Truth => None,
            Face::Players => Some(&self.players_see),
            Face::Character(id) => Some(self.told_to(id).unwrap_or(&self.players_see)),
        }
    }

    pub fn told_to(&self, character: Id) -> Option<&Fact> {
        self.told.iter().find(|(id, _)| *id == character).map(|(_, fact)| fact)
    }

    pub fn tell(&mut self, character: Id, fact: Fact) {
        self.told.retain(|(id, _)| *id != character);
        self.told.push((character, fact));
        self.told.sort_by_key(|(id, _)| *id);
    }

    fn facts_mut(&mut self) -> impl Iterator<Item = &mut Fact> {
        std::iter::once(&mut self.players_see).chain(self.told.iter_mut().map(|(_, fact)| fact))
    }
}

/// Reading.
impl Entity {
    pub fn hidden_on(&self, topic: &Topic) -> Option<&Hidden> {
        self.hidden.iter().find(|hidden| hidden.players_see.is_about(topic))
    }

    pub fn fact(&self, topic: &Topic, face: Face) -> Fact {
        if let Some(believed) = self.hidden_on(topic).and_then(|hidden| hidden.seen_by(face)) {
            return believed.clone();
        }
        match topic {
            Topic::Status => Fact::Status(self.status.clone()),
            Topic::Role => Fact::Role(self.role.clone()),
            Topic::Active => Fact::Active(self.active),
            Topic::Whereabouts => Fact::Whereabouts(Whereabouts { location: self.location, holder: self.holder }),
            Topic::Attribute(name) => {
                Fact::Attribute(self.attribute(name).cloned().unwrap_or_else(|| Attribute::unset(name)))
            }
            Topic::Timer(name) => match self.timers.iter().find(|timer| text::same(&timer.name, name)) {
                Some(timer) => Fact::Timer(timer.name.clone(), Some(timer.at)),
                None => Fact::Timer(name.clone(), None),
            },
        }
    }

    pub fn attribute(&self, name: &str) -> Option<&Attribute> {
        self.attributes.iter().find(|attribute| text::same(&attribute.name, name))
    }

    pub fn whereabouts(&self, face: Face) -> Whereabouts {
        match self.fact(&Topic::Whereabouts, face) {
            Fact::Whereabouts(whereabouts) => whereabouts,
            _ => Whereabouts::default(),
        }
    }

    pub fn is_active(&self, face: Face) -> bool {
        self.fact(&Topic::Active, face) == Fact::Active(true)
    }

    /// Earliest first.
    pub fn timers_in(&self, face: Face) -> Vec<Timer> {
        let mut timers = self.timers.clone();
        for fact in self.hidden.iter().filter_map(|hidden| hidden.seen_by(face)) {
            if let Fact::Timer(name, at) = fact {
                set_timer(&mut timers, name, *at);
            }
        }
        timers
    }

    /// Everything that it has a value for, in any face.
    pub fn topics(&self) -> Vec<Topic> {
        let mut topics = vec![Topic::Status, Topic::Role, Topic::Active, Topic::Whereabouts];
        topics.extend(self.attributes.iter().map(|attribute| Topic::Attribute(attribute.name.clone())));
        topics.extend(self.timers.iter().map(|timer| Topic::Timer(timer.name.clone())));
        for topic in self.hidden_topics() {
            if !topics.contains(&topic) {
                topics.push(topic);
            }
        }
        topics
    }

    pub fn hidden_topics(&self) -> Vec<Topic> {
        self.hidden.iter().map(|hidden| hidden.players_see.topic()).collect()
    }

    /// The characters who were told any of its hidden values, each once.
    pub fn told_characters(&self) -> Vec<Id> {
        let mut ids: Vec<Id> = self.hidden.iter().flat_map(|hidden| &hidden.told).map(|(id, _)| *id).collect();
        ids.sort_unstable();
        ids.dedup();
        ids
    }

    /// The truth, then the other faces in which it may differ.
    pub fn faces(&self) -> Vec<Face> {
        let players = (!self.hidden.is_empty()).then_some(Face::Players);
        [Face::Truth]
            .into_iter()
            .chain(players)
            .chain(self.told_characters().into_iter().map(Face::Character))
            .collect()
    }

    /// As if what that face believes were true, and nothing hidden.
    pub fn into_face(mut self, face: Face) -> Self {
        let mut told_alone = Vec::new();
        for hidden in std::mem::take(&mut self.hidden) {
            match hidden.seen_by(face).cloned() {
                // Its place in the list would tell when it was first hidden.
                Some(Fact::Attribute(attribute)) if hidden.players_see.is_unset() => {
                    self.set_fact(hidden.players_see);
                    told_alone.push(attribute);
                }
                Some(fact) => self.set_fact(fact),
                None => {}
            }
        }
        told_alone.sort_by(|a, b| a.name.cmp(&b.name));
        self.attributes.extend(told_alone);
        self.drop_unset_attributes();
        self
    }
}

fn set_timer(timers: &mut Vec<Timer>, name: &str, at: Option<Moment>) {
    timers.retain(|timer| !text::same(&timer.name, name));
    timers.extend(at.map(|at| Timer { at, name: name.into() }));
    timers.sort();
}

/// Changing.
impl Entity {
    /// Changes the truth alone.
    pub fn set_fact(&mut self, fact: Fact) {
        match fact {
            Fact::Status(status) => self.status = status,
            Fact::Role(role) => self.role = role,
            Fact::Active(active) => self.active = active,
            Fact::Whereabouts(Whereabouts { location, holder }) => (self.location, self.holder) = (location, holder),
            Fact::Attribute(new) => match self.attributes.iter_mut().find(|old| text::same(&old.name, &new.name)) {
                Some(old) => *old = new,
                None => self.attributes.push(new),
            },
            Fact::Timer(name, at) => set_timer(&mut self.timers, &name, at),
        }
    }

    pub fn drop_unset_attributes(&mut self) {
        let is_hidden =
            |name: &str| self.hidden.iter().any(|hidden| hidden.players_see.is_about(&Topic::Attribute(name.into())));
        self.attributes.retain(|attribute| !attribute.is_unset() || is_hidden(&attribute.name));
    }

    /// Lets players go on seeing `players_see`, unless that value is hidden already.
    pub fn hide(&mut self, players_see: Fact) -> &mut Hidden {
        let topic = players_see.topic();
        let at = self.hidden.iter().position(|hidden| hidden.players_see.is_about(&topic)).unwrap_or(self.hidden.len());
        if at == self.hidden.len() {
            self.hidden.push(Hidden { players_see, told: Vec::new() });
        }
        &mut self.hidden[at]
    }

    pub fn reveal(&mut self, topic: &Topic) {
        let Some(hidden) = self.hidden.extract_if(.., |hidden| hidden.players_see.is_about(topic)).next() else {
            return;
        };
        // To players it is a new attribute, and those come last.
        if let Topic::Attribute(name) = topic
            && hidden.players_see.is_unset()
        {
            self.attributes.sort_by_key(|attribute| text::same(&attribute.name, name));
        }
    }

    /// Sets one value to what `rule` makes of this entity and `other` in each face, so that no face
    /// learns of another's.
    pub fn combine(&mut self, other: &Self, topic: &Topic, rule: impl Fn(&Self, Face) -> Result<Fact>) -> Result<()> {
        let combined = |face: Face| rule(self, face);
        let own = self.hidden_on(topic);
        let (truth, mut hidden) =
            (combined(Face::Truth)?, Hidden { players_see: combined(Face::Players)?, told: Vec::new() });
        for (character, _) in own.into_iter().chain(other.hidden_on(topic)).flat_map(|hidden| &hidden.told) {
            let believed = combined(Face::Character(*character))?;
            if believed != hidden.players_see || own.is_some_and(|own| own.told_to(*character).is_some()) {
                hidden.tell(*character, believed);
            }
        }
        if own.is_some() || truth != hidden.players_see || !hidden.told.is_empty() {
            let players_see = hidden.players_see.clone();
            *self.hide(players_see) = hidden;
        }
        self.set_fact(truth);
        Ok(())
    }

    /// Replaces every entity that it points to, in any face. `None` clears the pointer.
    pub fn repoint(&mut self, new: impl Fn(Id) -> Option<Id>) {
        for pointer in [&mut self.location, &mut self.parent, &mut self.holder] {
            *pointer = pointer.and_then(&new);
        }
        self.known_by = repointed(&self.known_by, &new);
        for hidden in &mut self.hidden {
            for fact in hidden.facts_mut() {
                if let Fact::Whereabouts(Whereabouts { location, holder }) = fact {
                    (*location, *holder) = (location.and_then(&new), holder.and_then(&new));
                }
            }
            // Where two become one, the one that keeps its ID keeps what it was told.
            let mut told = std::mem::take(&mut hidden.told);
            told.sort_by_key(|(character, _)| new(*character) == Some(*character));
            for (character, fact) in told {
                if let Some(character) = new(character) {
                    hidden.tell(character, fact);
                }
            }
        }
    }
}

/// In their order, each once.
pub fn distinct_ids(ids: impl IntoIterator<Item = Id>) -> Vec<Id> {
    let mut seen = std::collections::HashSet::new();
    ids.into_iter().filter(|&id| seen.insert(id)).collect()
}

pub fn repointed(ids: &[Id], new: impl Fn(Id) -> Option<Id>) -> Vec<Id> {
    distinct_ids(ids.iter().filter_map(|&id| new(id)))
}
