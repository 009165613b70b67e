//! A whole world as plain records: what forks, imports and exports are made of.

use std::collections::BTreeMap;

use super::reader::Reader;
use crate::base::error::Result;
use crate::model::{
    Checkpoint, Entity, Event, Face, Game, Id, Imports, Link, Message, Provenance, Scene, Timestamp, Topic, World,
};
use crate::store::{Past, Record, RecordKind};

/// Each list is in order of ID.
#[derive(Debug, Default)]
pub struct Contents {
    pub world: World,
    pub updated_at: Timestamp,
    pub entities: Vec<Entity>,
    pub links: Vec<Link>,
    pub scenes: Vec<Scene>,
    pub events: Vec<Event>,
    pub checkpoints: Vec<Checkpoint>,

    pub game: Game,
    pub messages: Vec<Message>,
    /// This and `provenances` are in no view's contents.
    pub imports: Imports,
    pub provenances: Vec<Provenance>,
}

impl Reader<'_> {
    /// Everything in view.
    pub fn contents(&self) -> Result<Contents> {
        let stored = Contents::stored(&Past::present(self.data), self.data.head()?.updated_at)?;
        let mut entities = Vec::new();
        for entity in stored.entities {
            entities.extend(self.show_entity(entity)?);
        }
        let mut links = Vec::new();
        for link in stored.links {
            links.extend(self.show_link(link)?);
        }
        let mut events = Vec::new();
        for event in stored.events {
            let entities = self.pointers(&event.entities)?;
            events.extend(self.show_event(event).map(|event| Event { entities, ..event }));
        }
        Ok(Contents {
            world: self.show_world(stored.world),
            updated_at: stored.updated_at,
            entities,
            links,
            scenes: stored.scenes.into_iter().map(|scene| self.show_scene(scene)).collect::<Result<_>>()?,
            events,
            checkpoints: stored.checkpoints.into_iter().map(|row| self.show_checkpoint(row)).collect::<Result<_>>()?,
            game: self.show_game(stored.game),
            messages: stored
                .messages
                .into_iter()
                .filter_map(|own| self.show_message(own).transpose())
                .collect::<Result<_>>()?,
            imports: Imports::default(),
            provenances: Vec::new(),
        })
    }
}

/// Old IDs to new.
struct Renumbering<I>(BTreeMap<I, I>);

impl<I: Id> Renumbering<I> {
    /// Gives each record its new ID.
    fn of<R: Record<Id = I>>(
        records: &mut [R],
        id: fn(&mut R) -> &mut I,
        new_id: &mut impl FnMut(RecordKind, u64) -> Result<u64>,
    ) -> Result<Self> {
        let mut pairs = BTreeMap::new();
        for own in records.iter_mut().map(id) {
            let new = I::from_raw(new_id(R::KIND, own.raw())?);
            pairs.insert(std::mem::replace(own, new), new);
        }
        Ok(Self(pairs))
    }

    fn one(&self, id: Option<I>) -> Option<I> {
        self.0.get(&id?).copied()
    }

    fn all(&self, ids: &[I]) -> Vec<I> {
        ids.iter().filter_map(|&id| self.one(Some(id))).collect()
    }

    /// The last ID up to `cursor`.
    fn cursor(&self, cursor: Option<I>) -> Option<I> {
        self.0.range(..=cursor?).next_back().map(|(_, &id)| id)
    }
}

impl Contents {
    /// Gives every record the ID that `new_id` makes of its own. A pointer to what is not there
    /// is dropped.
    pub fn renumber(&mut self, mut new_id: impl FnMut(RecordKind, u64) -> Result<u64>) -> Result<()> {
        let entities = Renumbering::of(&mut self.entities, |row| &mut row.id, &mut new_id)?;
        let scenes = Renumbering::of(&mut self.scenes, |row| &mut row.id, &mut new_id)?;
        let events = Renumbering::of(&mut self.events, |row| &mut row.id, &mut new_id)?;
        Renumbering::of(&mut self.checkpoints, |row| &mut row.id, &mut new_id)?;
        Renumbering::of(&mut self.messages, |row| &mut row.id, &mut new_id)?;
        Renumbering::of(&mut self.provenances, |row| &mut row.id, &mut new_id)?;
        self.links.retain_mut(|link| {
            let ends = entities.one(Some(link.from)).zip(entities.one(Some(link.to)));
            link.known_by = entities.all(&link.known_by);
            ends.map(|ends| (link.from, link.to) = ends).is_some()
        });
        Renumbering::of(&mut self.links, |row| &mut row.id, &mut new_id)?;

        // No invite follows a world into its copy.
        self.game.inherited.clear();
        self.world.current_scene = scenes.one(self.world.current_scene);
        for entity in &mut self.entities {
            entity.repoint(|id| entities.one(Some(id)));
        }
        for provenance in &mut self.provenances {
            provenance.renumber(|id| entities.one(Some(id)));
        }
        for scene in &mut self.scenes {
            scene.repoint(|id| entities.one(Some(id)));
        }
        for message in &mut self.messages {
            message.repoint(|id| entities.one(Some(id)));
        }
        for event in &mut self.events {
            event.witnesses.repoint(|id| entities.one(Some(id)));
            event.public_entities.retain(|id| event.secret && event.entities.contains(id));
            event.entities = entities.all(&event.entities);
            event.public_entities = entities.all(&event.public_entities);
        }
        for checkpoint in &mut self.checkpoints {
            checkpoint.scene = scenes.one(checkpoint.scene);
            checkpoint.event_cursor = events.cursor(checkpoint.event_cursor);
        }
        Ok(())
    }

    /// Numbers each list from 1, but the entities from after `last_entity`.
    pub fn renumber_after(&mut self, last_entity: u64) -> Result<()> {
        let mut last = BTreeMap::from([(RecordKind::Entity, last_entity)]);
        self.renumber(|kind, _| Ok(*last.entry(kind).and_modify(|id| *id += 1).or_insert(1)))
    }

    /// How many pointers there are, to tell how many [`Self::renumber`] dropped.
    pub fn pointer_count(&self) -> usize {
        let of_entity = |entity: &Entity| {
            let hidden = entity.hidden_on(&Topic::Whereabouts).and(entity.whereabouts(Face::Players).container());
            let pointers = [entity.location, entity.parent, entity.holder, hidden].into_iter().flatten();
            pointers.count() + entity.known_by.len() + entity.told_characters().len()
        };
        let of_scene = |scene: &Scene| scene.location.iter().len() + scene.participants.len();
        let of_link = |link: &Link| 1 + link.known_by.len();
        self.entities
            .iter()
            .map(of_entity)
            .chain(self.scenes.iter().map(of_scene))
            .chain(self.links.iter().map(of_link))
            .sum()
    }
}

impl Contents {
    /// With its secrets.
    pub(in crate::campaign) fn stored(past: &Past, updated_at: Timestamp) -> Result<Self> {
        let mut contents = Self { updated_at, ..Self::default() };
        for kind in RecordKind::all() {
            match kind {
                RecordKind::World => contents.world = past.all()?.pop().unwrap_or_default(),
                RecordKind::Entity => contents.entities = past.all()?,
                RecordKind::Link => contents.links = past.all()?,
                RecordKind::Scene => contents.scenes = past.all()?,
                RecordKind::Event => contents.events = past.all()?,
                RecordKind::Checkpoint => contents.checkpoints = past.all()?,
                RecordKind::Game => contents.game = past.all()?.pop().unwrap_or_default(),
                RecordKind::Message => contents.messages = past.all()?,
                RecordKind::Imports => contents.imports = past.all()?.pop().unwrap_or_default(),
                RecordKind::Provenance => contents.provenances = past.all()?,
            }
        }
        Ok(contents)
    }
}
