//! The one read path: a [`Reader`] returns only what its view may see.

use std::cell::OnceCell;
use std::ops::RangeInclusive;

use crate::base::cancel::Cancel;
use crate::base::error::{At, Error, Result};
use crate::dice::Chance;
use crate::model::{
    Checkpoint, CheckpointId, Clock, Entity, EntityId, Event, EventId, Game, Id, Kind, Link, LinkId, Message,
    MessageId, Moment, Ref, RevisionId, Scene, SceneId, Sort, Timestamp, Turn, View, Viewer, World, WorldId, limits,
    text,
};
use crate::search::{Scope, Searcher, Segment};
use crate::store::{Index, Scan, WorldData};

pub struct Reader<'a> {
    pub(in crate::campaign) data: WorldData<'a>,
    pub(in crate::campaign) view: View,
    /// The entities of [`View::told_of`], as stored. The indexes have them where players believe them to be.
    pub(super) retold: Vec<Entity>,
    clock: OnceCell<Clock>,
}

pub struct WorldInfo {
    pub id: WorldId,
    pub world: World,
    pub updated_at: Timestamp,
    pub revision: RevisionId,
}

pub struct SceneView {
    pub scene: Scene,
    pub location: Option<Entity>,
    /// By name.
    pub participants: Vec<Entity>,
}

impl SceneView {
    /// The fight's round, and its fighters in order with whether it is their turn.
    pub fn turn_order(&self) -> Option<(u64, Vec<(&Entity, bool)>)> {
        let fight = self.scene.fight.as_ref()?;
        let now = fight.now()?.id;
        let fighters =
            fight.order.iter().filter_map(|fighter| self.participants.iter().find(|own| own.id == fighter.id));
        Some((fight.round, fighters.map(|fighter| (fighter, fighter.id == now)).collect()))
    }

    /// The participants whom players do not see. Only the game master's view has any.
    pub fn unseen(&self) -> impl Iterator<Item = &Entity> {
        self.participants.iter().filter(|entity| self.scene.unseen.contains(&entity.id))
    }
}

impl<'a> Reader<'a> {
    pub(in crate::campaign) fn new(data: WorldData<'a>, viewer: Viewer) -> Result<Self> {
        Self::in_view(data, View::new(viewer))
    }

    /// Looks up what the view's character knows.
    pub(in crate::campaign) fn in_view(data: WorldData<'a>, mut view: View) -> Result<Self> {
        let Some(character) = view.character() else { return Ok(Self::knowing_nothing(data, view)) };
        for (sort, index) in [
            (Sort::Entity, Index::KnownEntities),
            (Sort::Link, Index::KnownLinks),
            (Sort::Event, Index::KnownEvents),
            (Sort::Message, Index::KnownMessages),
        ] {
            view.known[sort].extend(data.ids::<u64>(index.of(character))?);
        }
        view.known[Sort::Entity].insert(character.0);
        let mut reader = Self::knowing_nothing(data, view);
        for id in data.ids(Index::ToldTo.of(character))? {
            reader.retold.extend(reader.stored_in_view(id)?);
        }
        reader.view.told_of = reader.retold.iter().map(|entity| entity.id).collect();
        Ok(reader)
    }

    fn knowing_nothing(data: WorldData<'a>, view: View) -> Self {
        Self { data, view, retold: Vec::new(), clock: OnceCell::new() }
    }

    pub(in crate::campaign) fn as_asked(data: WorldData<'a>, viewer: &Viewer<Ref>) -> Result<Self> {
        // The character may be a secret, but the suggestions in a refusal may not be.
        let find = |reference: &Ref| {
            let in_view = |reader: Self| reader.find(reference, &[Kind::Character]);
            in_view(Self::game_master(data)).or_else(|_| in_view(Self::player(data))).at("asCharacter")
        };
        match viewer {
            Viewer::GameMaster => Ok(Self::game_master(data)),
            Viewer::Players => Ok(Self::player(data)),
            Viewer::Character(reference) => Self::new(data, Viewer::Character(find(reference)?.id)),
            Viewer::Mind(_) => Err(Error::internal("A mind is read through its game master")),
            Viewer::Seat(reference) => Self::new(data, Viewer::Seat(find(reference)?.id)),
        }
    }

    pub(in crate::campaign) fn game_master(data: WorldData<'a>) -> Self {
        Self::knowing_nothing(data, View::new(Viewer::GameMaster))
    }

    pub(in crate::campaign) fn player(data: WorldData<'a>) -> Self {
        Self::knowing_nothing(data, View::new(Viewer::Players))
    }

    /// The same world in the narrowest view.
    pub fn as_player(&self) -> Self {
        Self::player(self.data)
    }

    /// With a world's search index in this view.
    pub(in crate::campaign) fn searching<T>(
        &self,
        segments: &[Segment],
        cancel: &Cancel,
        read: impl FnOnce(&Reader, &Searcher) -> Result<T>,
    ) -> Result<T> {
        let link_ends = |id: LinkId| Ok(self.link(id)?.map(|link| [link.from, link.to]));
        read(self, &Searcher(Scope { segments, view: &self.view, link_ends: &link_ends, cancel }))
    }

    /// With the index that another view's searcher has.
    pub fn beside<T>(&self, other: &Searcher, read: impl FnOnce(&Reader, &Searcher) -> Result<T>) -> Result<T> {
        self.searching(other.0.segments, other.0.cancel, read)
    }

    /// The character whose view this is.
    pub fn character(&self) -> Option<EntityId> {
        self.view.character()
    }

    /// The character whose player reads this.
    pub fn seat(&self) -> Option<EntityId> {
        if let Viewer::Seat(id) = self.view.viewer { Some(id) } else { None }
    }

    pub fn clock(&self) -> Result<&Clock> {
        if let Some(clock) = self.clock.get() {
            return Ok(clock);
        }
        let clock = self.show_world(self.data.world()?).clock;
        Ok(self.clock.get_or_init(|| clock))
    }

    /// A moment as answers show it.
    pub fn when(&self, moment: Option<Moment>) -> Result<Option<String>> {
        let Some(moment) = moment else { return Ok(None) };
        Ok(Some(self.clock()?.show(moment)))
    }

    pub fn world_id(&self) -> WorldId {
        self.data.id
    }

    /// Whether a write that was made under [`Campaign::once_for`] stands.
    pub fn has_receipt(&self, key: &str) -> Result<bool> {
        Ok(self.data.receipt(key)?.is_some())
    }

    pub fn is_game_master(&self) -> bool {
        self.view.viewer == Viewer::GameMaster
    }

    pub fn has_witnesses(&self) -> bool {
        self.view.has_witnesses
    }

    pub fn world(&self) -> Result<WorldInfo> {
        let head = self.data.head()?;
        Ok(WorldInfo {
            id: self.data.id,
            world: self.show_world(self.data.world()?),
            updated_at: head.updated_at,
            revision: head.revision,
        })
    }

    pub fn entity(&self, id: EntityId) -> Result<Option<Entity>> {
        self.data.get(id)?.map_or(Ok(None), |entity| self.show_entity(entity))
    }

    /// Those of `ids` that are in view.
    pub fn entities(&self, ids: impl IntoIterator<Item = EntityId>) -> Result<Vec<Entity>> {
        let mut entities = Vec::new();
        for id in ids {
            entities.extend(self.entity(id)?);
        }
        Ok(entities)
    }

    pub fn name_of(&self, id: Option<EntityId>) -> Result<Option<String>> {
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
    pub fn links(&self, entity: EntityId) -> Result<impl Iterator<Item = Result<Link>> + '_> {
        let ids = self.data.ids_under(Index::LinksOf.of(entity), "", LinkId::ALL)?;
        Ok(ids.filter_map(|id| id.and_then(|id| self.show_link(self.data.require(id)?)).transpose()))
    }

    pub fn link(&self, id: LinkId) -> Result<Option<Link>> {
        self.data.get(id)?.map_or(Ok(None), |link| self.show_link(link))
    }

    pub fn event(&self, id: EventId) -> Result<Option<Event>> {
        Ok(self.data.get(id)?.and_then(|event| self.show_event(event)))
    }

    pub fn scene(&self, id: SceneId) -> Result<Option<Scene>> {
        self.data.get(id)?.map(|scene| self.show_scene(scene)).transpose()
    }

    pub fn current_scene(&self) -> Result<Option<SceneView>> {
        let current =
            self.data.world()?.current_scene.filter(|_| !self.is_mind() || !self.view.mind.company.is_empty());
        let Some(scene) = current.map_or(Ok(None), |id| self.scene(id))? else { return Ok(None) };
        let mut participants = self.entities(scene.participants.iter().copied())?;
        participants.sort_by_cached_key(|entity| (text::fold(&entity.name), entity.id));
        Ok(Some(SceneView { location: self.entities(scene.location)?.pop(), participants, scene }))
    }

    pub fn checkpoint(&self, id: CheckpointId) -> Result<Option<Checkpoint>> {
        self.data.get(id)?.map(|checkpoint| self.show_checkpoint(checkpoint)).transpose()
    }

    /// Newest first, up to and with `last`.
    pub fn checkpoints(&self, last: CheckpointId) -> Result<impl Iterator<Item = Result<Checkpoint>> + '_> {
        let most = if self.is_mind() { 0 } else { usize::MAX };
        Ok(self.data.scan(last.and_earlier())?.rev().take(most).map(|checkpoint| self.show_checkpoint(checkpoint?)))
    }

    pub fn checkpoint_count(&self) -> Result<u64> {
        if self.is_mind() { Ok(0) } else { self.data.count(Index::Checkpoints.whole()) }
    }

    pub fn latest_checkpoint(&self) -> Result<Option<Checkpoint>> {
        self.checkpoints(CheckpointId::MAX)?.next().transpose()
    }

    pub fn message(&self, id: MessageId) -> Result<Option<Message>> {
        self.data.get(id)?.map_or(Ok(None), |message| self.show_message(message))
    }

    /// The transcript in order, within `ids`.
    pub fn messages(&self, ids: RangeInclusive<MessageId>) -> Result<Scan<'_, Message>> {
        let stored: Scan<Message> = if self.is_mind() {
            Box::new(self.known_within(Sort::Message, &ids).into_iter().map(|id| self.data.require(id)))
        } else if self.view.has_all(Sort::Message, true) || !self.view.known[Sort::Message].is_empty() {
            self.data.scan(ids)?
        } else {
            let public = self.data.ids_under(Index::Messages.whole().secret(false), "", ids)?;
            Box::new(public.map(|id| self.data.require(id?)))
        };
        Ok(Box::new(stored.filter_map(|message| message.and_then(|message| self.show_message(message)).transpose())))
    }

    /// In order.
    pub(super) fn known_within<I: Id>(&self, sort: Sort, ids: &RangeInclusive<I>) -> Vec<I> {
        let mut known: Vec<I> =
            self.view.known[sort].iter().map(|&id| I::from_raw(id)).filter(|id| ids.contains(id)).collect();
        known.sort_unstable();
        known
    }

    pub fn game(&self) -> Result<Game> {
        Ok(self.show_game(self.data.game()?))
    }

    pub fn turn(&self, number: u64) -> Result<Option<Turn>> {
        let mut messages = Vec::new();
        for id in self.data.ids(Index::Turn.of(number))? {
            messages.extend(self.message(id)?);
        }
        Ok(Turn::all_in(messages).pop())
    }

    pub fn turns_after(&self, number: u64) -> Result<Scan<'_, Turn>> {
        let numbers = number.saturating_add(1)..=self.data.last_owner(Index::Turn)?.unwrap_or(0);
        Ok(Box::new(numbers.filter_map(|number| self.turn(number).transpose())))
    }

    pub fn last_turn(&self) -> Result<Option<Turn>> {
        self.turns_after(0)?.next_back().transpose()
    }

    /// Whether no turn was played after the last one and then undone.
    pub fn last_turn_is_the_latest(&self) -> Result<bool> {
        Ok(self.data.played()?.next_back().transpose()?.is_none_or(|latest| !latest.abandoned))
    }

    /// Randomness that is the same whenever this world asks `question` about `turn`.
    pub fn fate(&self, question: &str, turn: u64) -> Result<Chance> {
        Ok(Chance::derived(&self.data.head()?.dice_key, question, turn))
    }

    /// For what every view sees of an entity that it sees at all.
    pub(in crate::campaign) fn stored_in_view(&self, id: EntityId) -> Result<Option<Entity>> {
        Ok(self.data.get::<Entity>(id)?.filter(|entity| self.view.sees(entity.id, entity.secret)))
    }
}
