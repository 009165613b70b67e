//! Which index entries each record has. They are a pure function of the record, so the write
//! path, a rewind, a rebuild and `check` all agree on them.

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::codec::decode;
use super::index::{Class, Entry, Index, link_key, name_key, tag_owner};
use super::kind::RecordKind;
use crate::error::Result;
use crate::model::{Checkpoint, Entity, Event, Game, Id, Kind, Link, Scene, Turn, World, limits, text};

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
    })
}

fn under<'a>(index: Index, owners: impl IntoIterator<Item = &'a Id>) -> impl Iterator<Item = Entry> {
    owners.into_iter().map(move |&owner| (index.of(owner), String::new()))
}

impl Record for Entity {
    const KIND: RecordKind = RecordKind::Entity;

    fn id(&self) -> Id {
        self.id
    }

    fn entries(&self) -> Vec<Entry> {
        let class = Class { kind: self.kind, secret: self.secret, active: self.active };
        let sort_name = text::fold(text::prefix(&self.name, limits::NAME));
        let is_outermost = self.kind == Kind::Location && self.location.is_none();
        let lists = [
            Some(Index::Roster.whole()),
            self.location.map(|id| Index::At.of(id)),
            self.parent.or(is_outermost.then_some(0)).map(|id| Index::Children.of(id)),
            self.holder.map(|id| Index::Held.of(id)),
            self.pinned.then(|| Index::Pinned.whole()),
        ];
        let tags = self.tags.iter().map(|tag| Index::Tagged.of(tag_owner(tag)));
        let mut entries: Vec<Entry> =
            lists.into_iter().flatten().chain(tags).map(|list| (list.class(class), sort_name.clone())).collect();

        let by_secrecy = |index: Index| index.whole().secret(self.secret);
        entries.extend(self.names().map(|name| (by_secrecy(Index::Named), name_key(name))));
        entries.push((by_secrecy(Index::NamedBackwards), name_key(&self.name).chars().rev().collect()));
        entries.extend(self.triggers.iter().map(|word| (by_secrecy(Index::Triggers), name_key(word))));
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
