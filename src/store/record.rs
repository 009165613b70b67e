//! Which index entries each record has. They are a pure function of the record, so the write
//! path, a rewind, a rebuild and `check` all agree on them.

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::codec::decode;
use super::index::{
    Class, Filing, Index, Shelf, Side, link_key, name_key, pair_key, tag_owner, timer_key, timer_spans,
};
use super::kind::RecordKind;
use crate::base::error::Result;
use crate::model::{
    Checkpoint, CheckpointId, Entity, EntityId, Event, EventId, Face, Game, Id, Imports, Kind, Link, LinkId, Message,
    MessageId, Occasion, Provenance, ProvenanceId, Scene, SceneId, Topic, Words, World, limits, text,
};

pub trait Record: Serialize + DeserializeOwned + 'static {
    const KIND: RecordKind;

    type Id: Id;

    /// 0 for a record that a world has one of.
    fn id(&self) -> Self::Id {
        Id::from_raw(0)
    }

    fn entries(&self) -> Vec<Filing> {
        Vec::new()
    }
}

/// Sorted and without repeats.
pub(super) fn entries_of(record: &impl Record) -> Vec<Filing> {
    let mut entries = record.entries();
    entries.sort();
    entries.dedup();
    entries
}

pub(super) fn entries_of_stored(kind: RecordKind, bytes: &[u8]) -> Result<Vec<Filing>> {
    Ok(match kind {
        RecordKind::World => entries_of(&decode::<World>(bytes)?),
        RecordKind::Entity => entries_of(&decode::<Entity>(bytes)?),
        RecordKind::Link => entries_of(&decode::<Link>(bytes)?),
        RecordKind::Scene => entries_of(&decode::<Scene>(bytes)?),
        RecordKind::Event => entries_of(&decode::<Event>(bytes)?),
        RecordKind::Checkpoint => entries_of(&decode::<Checkpoint>(bytes)?),
        RecordKind::Game => entries_of(&decode::<Game>(bytes)?),
        RecordKind::Message => entries_of(&decode::<Message>(bytes)?),
        RecordKind::Imports => entries_of(&decode::<Imports>(bytes)?),
        RecordKind::Provenance => entries_of(&decode::<Provenance>(bytes)?),
    })
}

fn known<'a>(index: Index, knowers: &'a [EntityId], secret: bool) -> impl Iterator<Item = Filing> + 'a {
    knowers.iter().map(move |&knower| (index.of(knower).secret(secret), String::new()))
}

fn under<'a>(index: Index, owners: impl IntoIterator<Item = &'a EntityId>) -> impl Iterator<Item = Filing> {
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
        entity.parent.or(is_outermost.then(EntityId::default)).map(|id| Index::Children.of(id)),
        whereabouts.holder.map(|id| Index::Held.of(id)),
        entity.pinned.then(|| Index::Pinned.whole()),
    ];
    let tags = entity.words(Words::Tags, face).iter().map(|tag| Index::Tagged.of(tag_owner(tag)));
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
    type Id = EntityId;

    fn id(&self) -> EntityId {
        self.id
    }

    fn entries(&self) -> Vec<Filing> {
        let name = sort_name(self);
        let mut entries = Vec::new();
        for ((list, class), side) in sided(self, |face| lists_of(self, face)) {
            entries.push((list.class(class, side), name.clone()));
        }
        let timers = |face| self.timers_in(face).into_iter().map(|timer| (timer.schedule.at, timer.name)).collect();
        for ((at, timer), side) in sided(self, timers) {
            entries.push((Index::Timers.whole().side(side, self.secret), timer_key(at, &timer)));
            let spans = timer_spans(at).map(|span| Index::TimersWithin.of(span).side(side, self.secret));
            entries.extend(spans.map(|shelf| (shelf, timer.clone())));
        }
        if !self.status.is_empty() && self.fact(&Topic::Status, Face::Players) != self.fact(&Topic::Status, Face::Truth)
        {
            entries.push((Index::HiddenStatus.whole(), name_key(&self.status)));
        }
        entries.extend(self.next_upkeep().map(|at| (Index::Upkeep.whole(), timer_key(at, ""))));
        for character in self.told_characters() {
            entries.extend(under(Index::ToldTo, [&character]));
            entries.extend(under(Index::ToldAt, &self.whereabouts(Face::Character(character)).container()));
        }

        let by_secrecy = |index: Index| index.whole().secret(self.secret);
        entries.push((by_secrecy(Index::Named), name_key(&self.name)));
        entries.push((by_secrecy(Index::NamedBackwards), name_key(&self.name).chars().rev().collect()));
        for (index, list) in [(Index::Named, Words::Aliases), (Index::Triggers, Words::Triggers)] {
            for (word, side) in sided(self, |face| self.words(list, face).iter().collect()) {
                entries.push((
                    if side == Side::Truth { index.whole().hidden() } else { by_secrecy(index) },
                    name_key(word),
                ));
            }
        }
        entries.extend((!self.cue.patterns.is_empty()).then(|| (by_secrecy(Index::Patterned), String::new())));
        entries.extend(known(Index::KnownEntities, &self.known_by, self.secret));
        entries
    }
}

impl Record for Link {
    const KIND: RecordKind = RecordKind::Link;
    type Id = LinkId;

    fn id(&self) -> LinkId {
        self.id
    }

    fn entries(&self) -> Vec<Filing> {
        under(Index::LinksOf, [&self.from, &self.to])
            .chain([(Index::LinkByEnds.of(self.from), link_key(self.to, &self.relation))])
            .chain(self.secret.then(|| (Index::SecretLinks.whole(), pair_key(self.from, self.to))))
            .chain(known(Index::KnownLinks, &self.known_by, self.secret))
            .collect()
    }
}

impl Record for Scene {
    const KIND: RecordKind = RecordKind::Scene;
    type Id = SceneId;

    fn id(&self) -> SceneId {
        self.id
    }

    fn entries(&self) -> Vec<Filing> {
        under(Index::ScenesOf, self.location.iter().chain(&self.participants).chain(&self.left)).collect()
    }
}

impl Record for Event {
    const KIND: RecordKind = RecordKind::Event;
    type Id = EventId;

    fn id(&self) -> EventId {
        self.id
    }

    fn entries(&self) -> Vec<Filing> {
        under(Index::EventsOf, &self.entities)
            .map(|(shelf, text)| (shelf.secret(self.secret), text))
            .chain(known(Index::KnownEvents, self.known_by(), true))
            .chain([(Index::Events.whole().secret(self.secret), String::new())])
            .collect()
    }
}

impl Record for Checkpoint {
    const KIND: RecordKind = RecordKind::Checkpoint;
    type Id = CheckpointId;

    fn id(&self) -> CheckpointId {
        self.id
    }

    fn entries(&self) -> Vec<Filing> {
        vec![(Index::Checkpoints.whole(), String::new())]
    }
}

impl Record for World {
    const KIND: RecordKind = RecordKind::World;
    type Id = u64;
}

impl Record for Game {
    const KIND: RecordKind = RecordKind::Game;
    type Id = u64;
}

impl Record for Message {
    const KIND: RecordKind = RecordKind::Message;
    type Id = MessageId;

    fn id(&self) -> MessageId {
        self.id
    }

    fn entries(&self) -> Vec<Filing> {
        let shelves = self.turn().map(|turn| Index::Turn.of(turn)).into_iter();
        let is_unread = !self.is_read && !self.secret && self.occasion != Occasion::Play;
        let unread = is_unread.then(|| Index::Unread.of(u64::from(self.occasion == Occasion::Chat)));
        let entries = shelves
            .chain(unread)
            .chain([Index::Messages.whole().secret(self.secret)])
            .map(|shelf| (shelf, String::new()));
        entries.chain(known(Index::KnownMessages, if self.secret { &self.witnesses.ids } else { &[] }, true)).collect()
    }
}

impl Record for Imports {
    const KIND: RecordKind = RecordKind::Imports;
    type Id = u64;
}

impl Record for Provenance {
    const KIND: RecordKind = RecordKind::Provenance;
    type Id = ProvenanceId;

    fn id(&self) -> ProvenanceId {
        self.id
    }

    fn entries(&self) -> Vec<Filing> {
        under(Index::ProvenanceOf, &self.outcome.entity()).collect()
    }
}
