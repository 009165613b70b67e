//! Which index entries each record has. They are a pure function of the record, so the write
//! path, a rewind, a rebuild and `check` all agree on them.

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::codec::decode;
use super::index::{
    Class, Entry, Index, Shelf, Side, keyword_owner, link_key, name_key, tag_owner, timer_key, timer_spans,
};
use super::kind::RecordKind;
use crate::base::error::Result;
use crate::model::{
    ChatMessage, Checkpoint, Entity, Event, Face, Game, Id, Imports, Kind, Link, Provenance, Scene, Turn, World,
    limits, text,
};

pub trait Record: Serialize + DeserializeOwned + 'static {
    const KIND: RecordKind;

    /// 0 for a record that a world has one of.
    fn id(&self) -> Id {
        0
    }

    fn entries(&self) -> Vec<Entry> {
        Vec::new()
    }
}

/// Sorted and without repeats.
pub(super) fn entries_of(record: &impl Record) -> Vec<Entry> {
    let mut entries = record.entries();
    entries.sort();
    entries.dedup();
    entries
}

pub(super) fn entries_of_stored(kind: RecordKind, bytes: &[u8]) -> Result<Vec<Entry>> {
    Ok(match kind {
        RecordKind::World => entries_of(&decode::<World>(bytes)?),
        RecordKind::Entity => entries_of(&decode::<Entity>(bytes)?),
        RecordKind::Link => entries_of(&decode::<Link>(bytes)?),
        RecordKind::Scene => entries_of(&decode::<Scene>(bytes)?),
        RecordKind::Event => entries_of(&decode::<Event>(bytes)?),
        RecordKind::Checkpoint => entries_of(&decode::<Checkpoint>(bytes)?),
        RecordKind::Turn => entries_of(&decode::<Turn>(bytes)?),
        RecordKind::Game => entries_of(&decode::<Game>(bytes)?),
        RecordKind::Chat => entries_of(&decode::<ChatMessage>(bytes)?),
        RecordKind::Imports => entries_of(&decode::<Imports>(bytes)?),
        RecordKind::Provenance => entries_of(&decode::<Provenance>(bytes)?),
    })
}

fn under<'a>(index: Index, owners: impl IntoIterator<Item = &'a Id>) -> impl Iterator<Item = Entry> {
    owners.into_iter().map(move |&owner| (index.of(owner), String::new()))
}

/// The lists that have an entity in one face, and its class there.
pub fn lists_of(entity: &Entity, face: Face) -> Vec<(Shelf, Class)> {
    let class = Class { kind: entity.kind, secret: entity.secret, active: entity.is_active(face) };
    let whereabouts = entity.whereabouts(face);
    let is_outermost = entity.kind == Kind::Location && whereabouts.location.is_none();
    let lists = [
        Some(Index::Roster.whole()),
        whereabouts.location.map(|id| Index::At.of(id)),
        entity.parent.or(is_outermost.then_some(0)).map(|id| Index::Children.of(id)),
        whereabouts.holder.map(|id| Index::Held.of(id)),
        entity.pinned.then(|| Index::Pinned.whole()),
    ];
    let tags = entity.tags.iter().map(|tag| Index::Tagged.of(tag_owner(tag)));
    lists.into_iter().flatten().chain(tags).map(|list| (list, class)).collect()
}

/// An entity's text in those lists.
pub fn sort_name(entity: &Entity) -> String {
    text::fold(text::prefix(&entity.name, limits::NAME))
}

/// What `of` gives for the truth and for the players, with what they share listed once.
fn sided<T: PartialEq>(entity: &Entity, of: impl Fn(Face) -> Vec<T>) -> Vec<(T, Side)> {
    let truth = of(Face::Truth);
    if entity.hidden.is_empty() {
        return truth.into_iter().map(|item| (item, Side::Both)).collect();
    }
    let (shared, believed): (Vec<T>, Vec<T>) = of(Face::Players).into_iter().partition(|item| truth.contains(item));
    let mut items: Vec<(T, Side)> = believed.into_iter().map(|item| (item, Side::Players)).collect();
    for item in truth {
        let side = if shared.contains(&item) { Side::Both } else { Side::Truth };
        items.push((item, side));
    }
    items
}

impl Record for Entity {
    const KIND: RecordKind = RecordKind::Entity;

    fn id(&self) -> Id {
        self.id
    }

    fn entries(&self) -> Vec<Entry> {
        let (name, mut entries) = (sort_name(self), Vec::new());
        for ((list, class), side) in sided(self, |face| lists_of(self, face)) {
            entries.push((list.class(class, side), name.clone()));
        }
        for (timer, side) in sided(self, |face| self.timers_in(face)) {
            entries.push((Index::Timers.whole().side(side, self.secret), timer_key(timer.at, &timer.name)));
            let spans = timer_spans(timer.at).map(|span| Index::TimersWithin.of(span).side(side, self.secret));
            entries.extend(spans.map(|shelf| (shelf, timer.name.clone())));
        }
        for character in self.told_characters() {
            entries.extend(under(Index::ToldTo, [&character]));
            entries.extend(under(Index::ToldAt, &self.whereabouts(Face::Character(character)).container()));
        }

        let by_secrecy = |index: Index| index.whole().secret(self.secret);
        for key in self.names().map(name_key) {
            entries.extend(self.secret.then(|| (Index::SecretKeywords.of(keyword_owner(&key)), String::new())));
            entries.push((by_secrecy(Index::Named), key));
        }
        entries.push((by_secrecy(Index::NamedBackwards), name_key(&self.name).chars().rev().collect()));
        entries.extend(self.triggers.iter().map(|word| (by_secrecy(Index::Triggers), name_key(word))));
        entries.extend((!self.cue.patterns.is_empty()).then(|| (by_secrecy(Index::Patterned), String::new())));
        entries.extend(under(Index::KnownEntities, &self.known_by));
        entries
    }
}

impl Record for Link {
    const KIND: RecordKind = RecordKind::Link;

    fn id(&self) -> Id {
        self.id
    }

    fn entries(&self) -> Vec<Entry> {
        under(Index::LinksOf, [&self.from, &self.to])
            .chain([(Index::LinkByEnds.of(self.from), link_key(self.to, &self.relation))])
            .chain(under(Index::KnownLinks, &self.known_by))
            .collect()
    }
}

impl Record for Scene {
    const KIND: RecordKind = RecordKind::Scene;

    fn id(&self) -> Id {
        self.id
    }

    fn entries(&self) -> Vec<Entry> {
        under(Index::ScenesOf, self.location.iter().chain(&self.participants)).collect()
    }
}

impl Record for Event {
    const KIND: RecordKind = RecordKind::Event;

    fn id(&self) -> Id {
        self.id
    }

    fn entries(&self) -> Vec<Entry> {
        under(Index::EventsOf, &self.entities)
            .map(|(shelf, text)| (shelf.secret(self.secret), text))
            .chain(under(Index::KnownEvents, &self.known_by))
            .chain([(Index::Events.whole().secret(self.secret), String::new())])
            .collect()
    }
}

impl Record for Checkpoint {
    const KIND: RecordKind = RecordKind::Checkpoint;

    fn id(&self) -> Id {
        self.id
    }

    fn entries(&self) -> Vec<Entry> {
        vec![(Index::Checkpoints.whole(), String::new())]
    }
}

impl Record for Turn {
    const KIND: RecordKind = RecordKind::Turn;

    fn id(&self) -> Id {
        self.number
    }
}

impl Record for World {
    const KIND: RecordKind = RecordKind::World;
}

impl Record for Game {
    const KIND: RecordKind = RecordKind::Game;
}

impl Record for ChatMessage {
    const KIND: RecordKind = RecordKind::Chat;

    fn id(&self) -> Id {
        self.id
    }

    fn entries(&self) -> Vec<Entry> {
        vec![(Index::Chat.whole().secret(self.secret), String::new())]
    }
}

impl Record for Imports {
    const KIND: RecordKind = RecordKind::Imports;
}

impl Record for Provenance {
    const KIND: RecordKind = RecordKind::Provenance;

    fn id(&self) -> Id {
        self.id
    }

    fn entries(&self) -> Vec<Entry> {
        let entity = self.outcome.entity();
        let doubtful = entity.filter(|_| !self.doubts.is_empty()).map(|_| (Index::Doubtful.whole(), String::new()));
        under(Index::ProvenanceOf, &entity).chain(doubtful).collect()
    }
}
