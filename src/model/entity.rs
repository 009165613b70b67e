//! An entity, and its values in each face.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::attribute::Attribute;
use super::cue::Cue;
use super::facts::{Face, Fact, Hidden, Topic, Whereabouts, Words, repointed};
use super::id::EntityId;
use super::time::Timestamp;
use super::timer::{Condition, Schedule, Timer};
use super::{limits, text};
use crate::base::error::Result;

/// Its fields hold the truth. A view's copy holds what that view believes.
#[derive(Debug, Default, Clone, PartialEq, Serialize, Deserialize)]
pub struct Entity {
    pub id: EntityId,
    pub kind: Kind,
    pub name: String,
    pub description: String,
    pub status: String,
    pub role: String,
    pub location: Option<EntityId>,
    pub parent: Option<EntityId>,
    pub holder: Option<EntityId>,
    pub active: bool,
    pub secret: bool,
    pub pinned: bool,
    pub aliases: Vec<String>,
    pub tags: Vec<String>,
    /// Words that bring the entity into `recall` without being names for it.
    pub triggers: Vec<String>,
    pub cue: Cue,
    pub attributes: Vec<Attribute>,
    /// Earliest first.
    pub timers: Vec<Timer>,
    /// By name, since any other order would tell of those that came or went off stage.
    pub conditions: Vec<Condition>,
    /// What others see in place of the values that changed off stage.
    pub hidden: Vec<Hidden>,
    pub gm_notes: String,
    pub known_by: Vec<EntityId>,
    /// What it was created as, once it has another name. Its dice go by this.
    pub first_name: Option<String>,
    pub created_at: Timestamp,
    pub updated_at: Timestamp,
}

impl Entity {
    pub fn new(id: EntityId, kind: Kind, name: String, now: Timestamp) -> Self {
        Self { id, kind, name, active: true, created_at: now, updated_at: now, ..Self::default() }
    }

    /// What the entity is directly in or on.
    pub fn container(&self) -> Option<EntityId> {
        self.holder.or(self.parent).or(self.location)
    }

    /// The name, then the aliases.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        std::iter::once(&self.name).chain(&self.aliases).map(String::as_str)
    }

    /// `"Mara" (#7)`, for messages.
    pub fn label(&self) -> String {
        format!("\"{}\" (#{})", text::clip(&self.name, limits::NAME), self.id)
    }
}

/// In alphabetical order, which is the order of lists.
#[derive(
    Debug, Default, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, schemars::JsonSchema,
)]
#[serde(rename_all = "lowercase")]
#[schemars(description = "")]
pub enum Kind {
    Character,
    Item,
    Location,
    #[default]
    Note,
    Plot,
}

impl Kind {
    pub const ALL: [Self; 5] = [Self::Character, Self::Item, Self::Location, Self::Note, Self::Plot];

    pub fn parse(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|kind| kind.as_str().eq_ignore_ascii_case(name.trim()))
    }

    pub fn as_str(self) -> &'static str {
        match self {
            Self::Character => "character",
            Self::Item => "item",
            Self::Location => "location",
            Self::Note => "note",
            Self::Plot => "plot",
        }
    }

    /// "a character", "an item".
    pub fn with_article(self) -> String {
        format!("{} {self}", if self == Self::Item { "an" } else { "a" })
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
                Some(timer) => Fact::Timer(timer.name.clone(), Some(timer.schedule.clone())),
                None => Fact::Timer(name.clone(), None),
            },
            Topic::Condition(name) => match self.conditions.iter().find(|own| text::same(&own.name, name)) {
                Some(condition) => Fact::Condition(condition.name.clone(), Some(condition.term)),
                None => Fact::Condition(name.clone(), None),
            },
            Topic::Words(list) => Fact::Words(*list, self.words(*list, face).into()),
        }
    }

    pub fn attribute(&self, name: &str) -> Option<&Attribute> {
        self.attributes.iter().find(|attribute| text::same(&attribute.name, name))
    }

    pub fn words(&self, list: Words, face: Face) -> &[String] {
        match (self.hidden_on(&Topic::Words(list)).and_then(|hidden| hidden.seen_by(face)), list) {
            (Some(Fact::Words(_, believed)), _) => believed,
            (_, Words::Aliases) => &self.aliases,
            (_, Words::Tags) => &self.tags,
            (_, Words::Triggers) => &self.triggers,
        }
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
            if let Fact::Timer(name, schedule) = fact {
                set_timer(&mut timers, name, schedule.clone());
            }
        }
        timers
    }

    /// Everything that it has a value for, in any face.
    pub fn topics(&self) -> Vec<Topic> {
        let mut topics = vec![Topic::Status, Topic::Role, Topic::Active, Topic::Whereabouts];
        topics.extend(self.attributes.iter().map(|attribute| Topic::Attribute(attribute.name.clone())));
        topics.extend(self.timers.iter().map(|timer| Topic::Timer(timer.name.clone())));
        topics.extend(self.conditions.iter().map(|condition| Topic::Condition(condition.name.clone())));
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

    /// What players see in place of each hidden value.
    pub fn players_see(&self) -> impl Iterator<Item = &Fact> {
        self.hidden.iter().map(|hidden| &hidden.players_see)
    }

    /// The same without the attributes, timers and conditions that neither side has.
    pub fn players_see_instead(&self) -> impl Iterator<Item = &Fact> {
        self.players_see().filter(|believed| !self.is_void(believed))
    }

    /// Whether an attribute, a timer or a condition is as absent in truth as in this belief.
    fn is_void(&self, believed: &Fact) -> bool {
        let topic = believed.topic();
        !topic.needs_secret_event() && believed.is_unset() && self.fact(&topic, Face::Truth).is_unset()
    }

    pub fn told_to(&self, character: EntityId) -> impl Iterator<Item = &Fact> {
        self.hidden.iter().filter_map(move |hidden| hidden.told_to(character))
    }

    /// The characters who were told any of its hidden values, each once.
    pub fn told_characters(&self) -> Vec<EntityId> {
        let mut ids: Vec<EntityId> = self.hidden.iter().flat_map(|hidden| &hidden.told).map(|(id, _)| *id).collect();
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
            Fact::Timer(name, schedule) => set_timer(&mut self.timers, &name, schedule),
            Fact::Condition(name, term) => {
                self.conditions.retain(|condition| !text::same(&condition.name, &name));
                self.conditions.extend(term.map(|term| Condition { name, term }));
                self.conditions.sort_by_cached_key(|condition| text::lower(&condition.name));
            }
            Fact::Words(Words::Aliases, words) => self.aliases = words,
            Fact::Words(Words::Tags, words) => self.tags = words,
            Fact::Words(Words::Triggers, words) => self.triggers = words,
        }
    }

    pub fn drop_unset_attributes(&mut self) {
        let is_hidden =
            |name: &str| self.hidden.iter().any(|hidden| hidden.players_see.is_about(&Topic::Attribute(name.into())));
        self.attributes.retain(|attribute| !attribute.is_unset() || is_hidden(&attribute.name));
    }

    /// Stops hiding an attribute, a timer or a condition that nobody has, or believes in.
    pub fn forget_if_void(&mut self, topic: &Topic) {
        let is_void = |hidden: &Hidden| {
            self.is_void(&hidden.players_see) && hidden.told.iter().all(|(_, believed)| believed.is_unset())
        };
        if self.hidden_on(topic).is_some_and(is_void) {
            self.reveal(topic);
        }
    }

    /// What players, and those who were told, believe in place of one value. Nothing unless it is hidden.
    pub fn beliefs_mut(&mut self, topic: &Topic) -> impl Iterator<Item = &mut Fact> {
        self.hidden.iter_mut().find(|hidden| hidden.players_see.is_about(topic)).into_iter().flat_map(Hidden::facts_mut)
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

    /// Changes what players see, and leaves the truth.
    pub fn let_players_see(&mut self, fact: Fact) {
        let topic = fact.topic();
        let truth = self.fact(&topic, Face::Truth);
        // To players it is a new attribute, and those come last.
        if let Topic::Attribute(name) = &topic
            && self.fact(&topic, Face::Players).is_unset()
        {
            self.attributes.retain(|attribute| !text::same(&attribute.name, name));
            self.set_fact(truth.clone());
        }
        self.hide(truth).players_see = fact;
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
        let truth = combined(Face::Truth)?;
        let mut hidden = Hidden { players_see: combined(Face::Players)?, told: Vec::new() };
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
    pub fn repoint(&mut self, new: impl Fn(EntityId) -> Option<EntityId>) {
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

fn set_timer(timers: &mut Vec<Timer>, name: &str, schedule: Option<Schedule>) {
    timers.retain(|timer| !text::same(&timer.name, name));
    timers.extend(schedule.map(|schedule| Timer { name: name.into(), schedule }));
    timers.sort_by(|a, b| (a.schedule.at, &a.name).cmp(&(b.schedule.at, &b.name)));
}

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.as_str())
    }
}
