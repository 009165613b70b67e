//! The one read path: a [`Reader`] returns only what its view may see.

use std::cell::OnceCell;
use std::collections::{BTreeSet, HashMap, HashSet};
use std::ops::RangeInclusive;

use crate::base::error::{At, Result};
use crate::dice::Chance;
use crate::model::{
    ChatMessage, Checkpoint, Clock, Entity, Event, Face, Game, Id, Kind, Link, Moment, Scene, Timestamp, Turn, World,
    limits, text,
};
use crate::search::Sight;
use crate::store::{Index, Scan, WorldData};

/// Whom a read is for.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Audience {
    Player,
    /// By a ref.
    Character(String),
    GameMaster,
}

pub enum View {
    Player,
    Character {
        id: Id,
        known_entities: HashSet<Id>,
        /// The entities in view of which it was told a hidden value, as stored. The indexes have them
        /// where players believe them to be.
        told_of: HashMap<Id, Entity>,
        /// A player reads it, and must not learn even that a secret was touched.
        is_seat: bool,
    },
    GameMaster,
}

impl View {
    pub(in crate::campaign) fn of_character(data: WorldData, id: Id, is_seat: bool) -> Result<Self> {
        let known_entities: HashSet<Id> = data.ids(Index::KnownEntities.of(id))?.into_iter().chain([id]).collect();
        let mut told_of = HashMap::new();
        for other in data.ids(Index::ToldTo.of(id))? {
            let entity: Entity = data.require(other)?;
            if !entity.secret || known_entities.contains(&other) {
                told_of.insert(other, entity);
            }
        }
        Ok(Self::Character { id, known_entities, told_of, is_seat })
    }
}

pub struct Reader<'a> {
    pub(in crate::campaign) data: WorldData<'a>,
    pub(in crate::campaign) view: View,
    clock: OnceCell<Clock>,
}

pub struct WorldInfo {
    pub id: Id,
    pub world: World,
    pub updated_at: Timestamp,
    pub revision: u64,
}

pub struct SceneView {
    pub scene: Scene,
    pub location: Option<Entity>,
    /// By name.
    pub participants: Vec<Entity>,
}

impl<'a> Reader<'a> {
    pub(in crate::campaign) fn new(data: WorldData<'a>, audience: &Audience) -> Result<Self> {
        let view = match audience {
            Audience::Player => View::Player,
            Audience::GameMaster => View::GameMaster,
            Audience::Character(reference) => {
                // The character may be a secret, but the suggestions in a refusal may not be.
                let find = |reader: Self| reader.find(reference, &[Kind::Character]);
                let id = find(Self::game_master(data)).or_else(|_| find(Self::player(data))).at("asCharacter")?.id;
                View::of_character(data, id, false)?
            }
        };
        Ok(Self::in_view(data, view))
    }

    pub(in crate::campaign) fn in_view(data: WorldData<'a>, view: View) -> Self {
        Self { data, view, clock: OnceCell::new() }
    }

    pub(in crate::campaign) fn game_master(data: WorldData<'a>) -> Self {
        Self::in_view(data, View::GameMaster)
    }

    pub(in crate::campaign) fn player(data: WorldData<'a>) -> Self {
        Self::in_view(data, View::Player)
    }

    /// The same world in the narrowest view.
    pub fn as_player(&self) -> Self {
        Self::player(self.data)
    }

    /// The character whose player reads this.
    pub fn seat(&self) -> Option<Id> {
        if let View::Character { id, is_seat: true, .. } = self.view { Some(id) } else { None }
    }

    /// Of a character's view: the first entities of which it knows more than the players, and its latest secret events.
    pub fn own_knowledge(&self, most: usize) -> Result<(Vec<Entity>, Vec<Event>)> {
        let View::Character { id, known_entities, told_of, .. } = &self.view else { return Ok(Default::default()) };
        let ids: BTreeSet<Id> =
            known_entities.iter().chain(told_of.keys()).copied().filter(|other| other != id).collect();
        let (mut entities, mut events) = (Vec::new(), Vec::new());
        for other in ids {
            let (own, public) = (self.entity(other)?, self.as_player().entity(other)?);
            entities.extend(own.filter(|own| Some(own) != public.as_ref()));
            if entities.len() == most {
                break;
            }
        }
        for event in self.data.ids_under(Index::KnownEvents.of(*id), "", 0..=Id::MAX)?.rev().take(most) {
            events.extend(self.event(event?)?);
        }
        Ok((entities, events))
    }

    pub(in crate::campaign) fn face(&self) -> Face {
        match self.view {
            View::Player => Face::Players,
            View::Character { id, .. } => Face::Character(id),
            View::GameMaster => Face::Truth,
        }
    }

    /// The entities, as stored, that this view may place otherwise than the indexes do.
    pub(in crate::campaign) fn retold(&self) -> impl Iterator<Item = &Entity> {
        let told_of = if let View::Character { told_of, .. } = &self.view { Some(told_of.values()) } else { None };
        told_of.into_iter().flatten()
    }

    pub(in crate::campaign) fn is_retold(&self, entity: Id) -> bool {
        matches!(&self.view, View::Character { told_of, .. } if told_of.contains_key(&entity))
    }

    pub fn clock(&self) -> Result<&Clock> {
        if let Some(clock) = self.clock.get() {
            return Ok(clock);
        }
        let clock = self.show_world(self.data.require(0)?).clock;
        Ok(self.clock.get_or_init(|| clock))
    }

    /// A moment as answers show it.
    pub fn when(&self, moment: Option<Moment>) -> Result<Option<String>> {
        let Some(moment) = moment else { return Ok(None) };
        Ok(Some(self.clock()?.show(moment)))
    }

    pub fn world_id(&self) -> Id {
        self.data.id
    }

    pub fn is_game_master(&self) -> bool {
        matches!(self.view, View::GameMaster)
    }

    pub fn world(&self) -> Result<WorldInfo> {
        let head = self.data.head()?;
        Ok(WorldInfo {
            id: self.data.id,
            world: self.show_world(self.data.require(0)?),
            updated_at: head.updated_at,
            revision: head.revision,
        })
    }

    pub fn entity(&self, id: Id) -> Result<Option<Entity>> {
        self.data.get(id)?.map_or(Ok(None), |entity| self.show_entity(entity))
    }

    /// Those of `ids` that are in view.
    pub fn entities(&self, ids: impl IntoIterator<Item = Id>) -> Result<Vec<Entity>> {
        let mut entities = Vec::new();
        for id in ids {
            entities.extend(self.entity(id)?);
        }
        Ok(entities)
    }

    pub fn name_of(&self, id: Option<Id>) -> Result<Option<String>> {
        let Some(id) = id else { return Ok(None) };
        Ok(self.stored_in_view(id)?.map(|entity| entity.name))
    }

    /// What an entity is in, outermost first, as far as the view can follow.
    pub fn path(&self, entity: &Entity) -> Result<Vec<Entity>> {
        let mut path: Vec<Entity> = Vec::new();
        let mut next = entity.container();
        while let Some(outer) = next.map_or(Ok(None), |id| self.entity(id))? {
            // Imported data may hold a cycle.
            if outer.id == entity.id || path.len() > 3 * limits::NESTING || path.iter().any(|seen| seen.id == outer.id)
            {
                break;
            }
            next = outer.container();
            path.push(outer);
        }
        path.reverse();
        Ok(path)
    }

    /// An entity's links in both directions, oldest first.
    pub fn links(&self, entity: Id) -> Result<impl Iterator<Item = Result<Link>> + '_> {
        let ids = self.data.ids_under(Index::LinksOf.of(entity), "", 0..=Id::MAX)?;
        Ok(ids.filter_map(|id| id.and_then(|id| self.show_link(self.data.require(id)?)).transpose()))
    }

    pub fn link(&self, id: Id) -> Result<Option<Link>> {
        self.data.get(id)?.map_or(Ok(None), |link| self.show_link(link))
    }

    pub fn event(&self, id: Id) -> Result<Option<Event>> {
        Ok(self.data.get(id)?.and_then(|event| self.show_event(event)))
    }

    pub fn scene(&self, id: Id) -> Result<Option<Scene>> {
        self.data.get(id)?.map(|scene| self.show_scene(scene)).transpose()
    }

    pub fn current_scene(&self) -> Result<Option<SceneView>> {
        let current = self.data.require::<World>(0)?.current_scene;
        let Some(scene) = current.map_or(Ok(None), |id| self.scene(id))? else { return Ok(None) };
        let mut participants = self.entities(scene.participants.iter().copied())?;
        participants.sort_by_cached_key(|entity| (text::fold(&entity.name), entity.id));
        Ok(Some(SceneView { location: self.entities(scene.location)?.pop(), participants, scene }))
    }

    pub fn checkpoint(&self, id: Id) -> Result<Option<Checkpoint>> {
        self.data.get(id)?.map(|checkpoint| self.show_checkpoint(checkpoint)).transpose()
    }

    /// Newest first, up to and with `last`.
    pub fn checkpoints(&self, last: Id) -> Result<impl Iterator<Item = Result<Checkpoint>> + '_> {
        Ok(self.data.scan(0..=last)?.rev().map(|checkpoint| self.show_checkpoint(checkpoint?)))
    }

    pub fn checkpoint_count(&self) -> Result<u64> {
        self.data.count(Index::Checkpoints.whole())
    }

    pub fn latest_checkpoint(&self) -> Result<Option<Checkpoint>> {
        self.checkpoints(Id::MAX)?.next().transpose()
    }

    pub fn message(&self, id: Id) -> Result<Option<ChatMessage>> {
        Ok(self.data.get(id)?.and_then(|message| self.show_message(message)))
    }

    /// The chat in order, within `ids`.
    pub fn chat(&self, ids: RangeInclusive<Id>) -> Result<Scan<'_, ChatMessage>> {
        if self.is_game_master() {
            return self.data.scan(ids);
        }
        let public = self.data.ids_under(Index::Chat.whole().secret(false), "", ids)?;
        Ok(Box::new(public.filter_map(|id| id.and_then(|id| self.message(id)).transpose())))
    }

    pub fn game(&self) -> Result<Game> {
        Ok(self.show_game(self.data.get(0)?.unwrap_or_default()))
    }

    pub fn turn(&self, number: u64) -> Result<Option<Turn>> {
        Ok(self.data.get(number)?.map(|turn| self.show_turn(turn)))
    }

    pub fn turns_after(&self, number: u64) -> Result<Scan<'_, Turn>> {
        Ok(Box::new(self.data.scan(number.saturating_add(1)..=u64::MAX)?.map(|turn| Ok(self.show_turn(turn?)))))
    }

    pub fn last_turn(&self) -> Result<Option<Turn>> {
        self.turns_after(0)?.next_back().transpose()
    }

    /// Whether no turn was played after the last one and then undone.
    pub fn last_turn_is_the_latest(&self) -> Result<bool> {
        self.data.last_turn_is_the_latest()
    }

    /// Randomness that is the same whenever this world asks `question` about `turn`.
    pub fn fate(&self, question: &str, turn: u64) -> Result<Chance> {
        Ok(Chance::derived(&self.data.head()?.dice_key, question, turn))
    }

    /// What a search may find.
    pub(in crate::campaign) fn sight(&self) -> Result<Sight> {
        Ok(match &self.view {
            View::Player => Sight::Player,
            View::GameMaster => Sight::GameMaster,
            View::Character { id, known_entities, told_of, .. } => Sight::Character {
                id: *id,
                told_of: told_of.keys().copied().collect(),
                entities: known_entities.clone(),
                events: self.data.ids(Index::KnownEvents.of(*id))?.into_iter().collect(),
            },
        })
    }

    pub(in crate::campaign) fn sees_entity(&self, id: Id, secret: bool) -> bool {
        match &self.view {
            View::Player => !secret,
            View::Character { known_entities, .. } => !secret || known_entities.contains(&id),
            View::GameMaster => true,
        }
    }

    /// The values of `secret` that can be in view.
    pub(in crate::campaign) fn secrecies(&self) -> &'static [bool] {
        if matches!(self.view, View::Player) { &[false] } else { &[false, true] }
    }

    pub(in crate::campaign) fn knows(&self, secret: bool, known_by: &[Id]) -> bool {
        match &self.view {
            View::Player => !secret,
            View::Character { id, .. } => !secret || known_by.contains(id),
            View::GameMaster => true,
        }
    }

    /// For what every view sees of an entity that it sees at all.
    pub(in crate::campaign) fn stored_in_view(&self, id: Id) -> Result<Option<Entity>> {
        Ok(self.data.get::<Entity>(id)?.filter(|entity| self.sees_entity(entity.id, entity.secret)))
    }
}
