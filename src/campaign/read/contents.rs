//! A whole world as plain records: what forks, imports and exports are made of.

use std::collections::BTreeMap;

use super::reader::Reader;
use crate::base::error::Result;
use crate::model::{
    ChatMessage, Checkpoint, Entity, Event, Face, Game, Id, Imports, Link, Provenance, Scene, Timestamp, Topic, Turn,
    World,
};
use crate::store::{Past, RecordKind};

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
    pub turns: Vec<Turn>,
    pub game: Game,
    pub chat: Vec<ChatMessage>,
    /// This and `provenances` are in no view's contents.
    pub imports: Imports,
    pub provenances: Vec<Provenance>,
}

impl Reader<'_> {
    /// Everything in view.
    pub fn contents(&self) -> Result<Contents> {
        let stored = Contents::stored(&Past::present(self.data), self.data.head()?.updated_at)?;
        let (mut entities, mut links, mut events) = (Vec::new(), Vec::new(), Vec::new());
        for entity in stored.entities {
            entities.extend(self.show_entity(entity)?);
        }
        for link in stored.links {
            links.extend(self.show_link(link)?);
        }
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
            turns: stored.turns.into_iter().map(|turn| self.show_turn(turn)).collect(),
            game: self.show_game(stored.game),
            chat: stored.chat.into_iter().filter_map(|message| self.show_message(message)).collect(),
            imports: Imports::default(),
            provenances: Vec::new(),
        })
    }
}

/// Old IDs to new.
struct Renumbering(BTreeMap<Id, Id>);

impl Renumbering {
    fn one(&self, id: Option<Id>) -> Option<Id> {
        self.0.get(&id?).copied()
    }

    fn all(&self, ids: &[Id]) -> Vec<Id> {
        ids.iter().filter_map(|&id| self.one(Some(id))).collect()
    }

    /// The last ID up to `cursor`.
    fn cursor(&self, cursor: Option<Id>) -> Option<Id> {
        self.0.range(..=cursor?).next_back().map(|(_, &id)| id)
    }
}

impl Contents {
    /// Gives every record the ID that `new_id` makes of its own. A pointer to what is not there
    /// is dropped.
    pub fn renumber(&mut self, mut new_id: impl FnMut(RecordKind, Id) -> Result<Id>) -> Result<()> {
        let mut assign = |kind: RecordKind, ids: Vec<&mut Id>| {
            let pairs = ids.into_iter().map(|id| Ok((std::mem::replace(id, new_id(kind, *id)?), *id)));
            pairs.collect::<Result<_>>().map(Renumbering)
        };
        let entities = assign(RecordKind::Entity, self.entities.iter_mut().map(|row| &mut row.id).collect())?;
        let scenes = assign(RecordKind::Scene, self.scenes.iter_mut().map(|row| &mut row.id).collect())?;
        let events = assign(RecordKind::Event, self.events.iter_mut().map(|row| &mut row.id).collect())?;
        assign(RecordKind::Checkpoint, self.checkpoints.iter_mut().map(|row| &mut row.id).collect())?;
        assign(RecordKind::Chat, self.chat.iter_mut().map(|row| &mut row.id).collect())?;
        assign(RecordKind::Provenance, self.provenances.iter_mut().map(|row| &mut row.id).collect())?;
        self.links.retain_mut(|link| {
            let ends = entities.one(Some(link.from)).zip(entities.one(Some(link.to)));
            link.known_by = entities.all(&link.known_by);
            ends.map(|ends| (link.from, link.to) = ends).is_some()
        });
        assign(RecordKind::Link, self.links.iter_mut().map(|row| &mut row.id).collect())?;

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
            (scene.location, scene.participants) = (entities.one(scene.location), entities.all(&scene.participants));
        }
        for event in &mut self.events {
            event.known_by = if event.secret { entities.all(&event.known_by) } else { Vec::new() };
            event.public_entities.retain(|id| event.secret && event.entities.contains(id));
            (event.entities, event.public_entities) =
                (entities.all(&event.entities), entities.all(&event.public_entities));
        }
        for checkpoint in &mut self.checkpoints {
            (checkpoint.scene, checkpoint.event_cursor) =
                (scenes.one(checkpoint.scene), events.cursor(checkpoint.event_cursor));
        }
        Ok(())
    }

    /// Numbers each list from 1, but the entities from after `last_entity`.
    pub fn renumber_after(&mut self, last_entity: Id) -> Result<()> {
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
                RecordKind::Turn => contents.turns = past.all()?,
                RecordKind::Game => contents.game = past.all()?.pop().unwrap_or_default(),
                RecordKind::Chat => contents.chat = past.all()?,
                RecordKind::Imports => contents.imports = past.all()?.pop().unwrap_or_default(),
                RecordKind::Provenance => contents.provenances = past.all()?,
            }
        }
        Ok(contents)
    }
}
