//! What is worth recalling, before any budget.

use std::collections::{HashMap, HashSet};

use super::answer::Why;
use super::mention::mentioned;
use super::story::{self, ON_TOPIC, Passage, RELEVANT, Ranked};
use crate::campaign::{Filter, List, Reader, Reminder, Reminders, SceneView, WorldInfo};
use crate::error::Result;
use crate::model::{Checkpoint, Entity, Event, Id, Kind};
use crate::search::{Hit, Searcher, Source, Word, content_words};

/// The words of a message that are searched for. A longer one is searched by its end.
const WORDS: usize = 96;
const DUE: usize = 20;
const UPCOMING: usize = 5;
const PINNED: usize = 1_000;
/// The links of mentioned entities that are followed.
const LINKS: usize = 500;

// How many entities of each sort a turn needs. More would crowd out what it is about, so those are spare.
const AT_PLACE: usize = 60;
const CARRIED: usize = 40;
/// When resuming. A turn gets as many as events.
const PLOTS: usize = 25;
const LINKED: usize = 24;
const MATCHES: usize = 5;
/// Each sort has one spare row for this much of the budget.
const BYTES_PER_SPARE: usize = 120;

/// The parts of an answer in their order, each under its key.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Section {
    World,
    Checkpoint,
    Scene,
    Due,
    Upcoming,
    Entities,
    Events,
    Passages,
    Recent,
}

/// One row of a [`Selection`].
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Slot {
    pub section: Section,
    pub at: usize,
}

pub struct Pick {
    pub entity: Entity,
    pub why: Why,
    /// A participant of the scene, or its place.
    pub on_stage: bool,
    /// Whether its texts are cut to what the message asks about, or just to their start.
    pub is_asked_about: bool,
    /// Shown only if the others leave room.
    pub is_spare: bool,
}

#[derive(Default)]
pub struct Selection {
    pub words: Vec<Word>,
    pub world: Option<WorldInfo>,
    pub checkpoint: Option<Checkpoint>,
    pub scene: Option<SceneView>,
    pub due: Reminders,
    pub upcoming: Vec<Reminder>,
    pub entities: Vec<Pick>,
    /// Beyond what any budget would hold.
    pub more_entities: usize,
    pub events: Ranked<Event>,
    pub passages: Ranked<Passage>,
    /// Newest first.
    pub recent: Vec<Event>,
    spare: usize,
    picked: HashSet<Id>,
}

impl Selection {
    pub fn to_resume(reader: &Reader, bytes: usize) -> Result<Self> {
        let mut selection = Self::new(reader, bytes)?;
        selection.resume(reader)?;
        Ok(selection)
    }

    pub fn to_answer(reader: &Reader, searcher: &Searcher, text: &str, bytes: usize) -> Result<Self> {
        let mut selection = Self::new(reader, bytes)?;
        selection.answer(reader, searcher, text, (bytes / 1_000).clamp(5, 20))?;
        Ok(selection)
    }

    fn new(reader: &Reader, bytes: usize) -> Result<Self> {
        let (due, upcoming) = (reader.due(None, DUE)?, reader.upcoming(UPCOMING)?);
        Ok(Self { scene: reader.current_scene()?, due, upcoming, spare: bytes / BYTES_PER_SPARE, ..Self::default() })
    }

    fn resume(&mut self, reader: &Reader) -> Result<()> {
        self.world = Some(reader.world()?);
        self.checkpoint = reader.latest_checkpoint()?;
        (self.recent, self.events.more) =
            story::since(reader, self.checkpoint.as_ref().map(|checkpoint| checkpoint.id))?;
        self.passages = story::last_turns(reader)?;
        self.pick_entities(reader, Vec::new(), Vec::new(), 0.0, PLOTS)
    }

    fn answer(&mut self, reader: &Reader, searcher: &Searcher, text: &str, per_turn: usize) -> Result<()> {
        self.words = content_words(text);
        self.words.drain(..self.words.len().saturating_sub(WORDS));
        let (mentions, mut hits) = (mentioned(reader, searcher, text, &self.words)?, searcher.any_word(&self.words)?);
        let (best, current) = (Hit::best_score(&hits), self.scene.as_ref().map(|view| view.scene.id));
        let others: Vec<Hit> = hits.iter().filter(|hit| hit.source != Source::Entity).copied().collect();
        hits.retain(|hit| hit.source == Source::Entity && hit.score >= RELEVANT * best);
        let (event_hits, mut passage_hits): (_, Vec<Hit>) =
            others.into_iter().partition(|hit| hit.source == Source::Event);
        passage_hits.retain(|hit| hit.source != Source::Scene || Some(hit.id) != current);
        self.passages = story::best_passages(reader, passage_hits, best, self.spare)?;

        self.events = story::best_events(reader, event_hits, per_turn, self.spare)?;
        self.recent = story::recent(reader)?;
        let (events, mut about) = (&mut self.events, story::latest_about(reader, searcher, &mentions)?);
        about.retain(|event| events.rows.iter().chain(&self.recent).all(|other| other.id != event.id));
        let core = events.core;
        events.core += about.len();
        events.rows.splice(core..core, about);
        self.recent.retain(|event| events.rows[..core].iter().all(|shown| shown.id != event.id));
        events.rows.retain(|event| self.recent.iter().all(|shown| shown.id != event.id));

        self.pick_entities(reader, mentions, hits, best, per_turn)
    }

    pub fn len(&self, section: Section) -> usize {
        match section {
            Section::World => self.world.iter().len(),
            Section::Checkpoint => self.checkpoint.iter().len(),
            Section::Scene => self.scene.iter().len(),
            Section::Due => self.due.first.len(),
            Section::Upcoming => self.upcoming.len(),
            Section::Entities => self.entities.len(),
            Section::Events => self.events.rows.len(),
            Section::Passages => self.passages.rows.len(),
            Section::Recent => self.recent.len(),
        }
    }

    /// Of those that are not picked yet, all after the first `core` are spare.
    fn add(&mut self, why: Why, entities: impl IntoIterator<Item = Entity>, core: usize) {
        let on_stage = |id: Id| {
            self.scene
                .as_ref()
                .is_some_and(|view| view.scene.location == Some(id) || view.scene.participants.contains(&id))
        };
        let is_asked_about = matches!(why, Why::Pinned | Why::Mentioned | Why::Match);
        let new = entities.into_iter().filter(|entity| self.picked.insert(entity.id)).enumerate();
        self.entities.extend(new.map(|(at, entity)| Pick {
            on_stage: on_stage(entity.id),
            entity,
            why,
            is_asked_about,
            is_spare: at >= core,
        }));
    }

    /// Reads the first of `ids` that are not picked yet.
    fn add_first(&mut self, reader: &Reader, why: Why, ids: impl Iterator<Item = Id>, core: usize) -> Result<()> {
        let entities = reader.entities(ids.filter(|id| !self.picked.contains(id)).take(core + self.spare))?;
        self.add(why, entities, core);
        Ok(())
    }

    fn pick_entities(
        &mut self,
        reader: &Reader,
        mentions: Vec<Entity>,
        mut hits: Vec<Hit>,
        best: f32,
        plots: usize,
    ) -> Result<()> {
        let is_plot = |hit: &Hit| hit.class.kind == Kind::Plot && hit.class.active;
        let is_on_topic = |hit: &Hit, plot: bool| hit.score >= ON_TOPIC * best && is_plot(hit) == plot;
        let mut plot_hits: Vec<Hit> = hits.iter().filter(|hit| is_on_topic(hit, true)).copied().collect();
        let on_topic = hits.iter().filter(|hit| is_on_topic(hit, false)).count();
        Hit::keep_best(&mut plot_hits, 3);
        Hit::keep_best(&mut hits, 200 + self.spare);
        let scores: HashMap<Id, f32> = hits.iter().map(|hit| (hit.id, hit.score)).collect();
        let by_score = |a: &Id, b: &Id| scores.get(b).unwrap_or(&0.0).total_cmp(scores.get(a).unwrap_or(&0.0));

        let pinned = self.up_to(reader, &[List::Pinned], Filter::ANY, PINNED)?;
        self.add(Why::Pinned, pinned, usize::MAX);
        let mut linked = linked_to(reader, &mentions)?;
        self.add(Why::Mentioned, mentions, usize::MAX);
        let (stage, mut around) = self.present(reader)?;
        around.sort_by(|a, b| by_score(&a.id, &b.id));
        self.add(Why::Present, stage, usize::MAX);
        self.add(Why::Present, around, AT_PLACE + CARRIED);
        let (active_plots, plot_count) = reader.active_plots(plots + self.spare)?;
        self.add(
            Why::Plot,
            reader.entities(plot_hits.iter().map(|hit| hit.id))?.into_iter().chain(active_plots),
            plots,
        );
        linked.sort_by(by_score);
        self.add_first(reader, Why::Linked, linked.iter().copied(), LINKED)?;
        let new_hits: Vec<&Hit> = hits.iter().filter(|hit| !self.picked.contains(&hit.id)).collect();
        let matches = new_hits.iter().enumerate().filter(|(rank, hit)| *rank < MATCHES || hit.score >= ON_TOPIC * best);
        self.add_first(reader, Why::Match, matches.map(|(_, hit)| hit.id), MATCHES)?;

        self.entities.iter_mut().for_each(|pick| pick.is_asked_about |= scores.contains_key(&pick.entity.id));
        let picked_plots =
            self.entities.iter().filter(|pick| pick.entity.kind == Kind::Plot && pick.entity.active).count();
        let picked_hits = hits.iter().filter(|hit| is_on_topic(hit, false) && self.picked.contains(&hit.id)).count();
        let more_linked = linked.iter().filter(|id| !self.picked.contains(id)).count();
        self.more_entities += plot_count.saturating_sub(picked_plots) + (on_topic - picked_hits) + more_linked;
        Ok(())
    }

    /// The participants and the place; then who and what is there or carried.
    fn present(&mut self, reader: &Reader) -> Result<(Vec<Entity>, Vec<Entity>)> {
        let Some(view) = &self.scene else { return Ok(Default::default()) };
        let stage: Vec<Entity> = view.participants.iter().chain(&view.location).cloned().collect();
        let active = Filter { kind: None, active: Some(true) };
        let place: Vec<List> = view.scene.location.map(List::At).into_iter().collect();
        let mut around = self.up_to(reader, &place, active, AT_PLACE + self.spare)?;
        let holders: HashSet<Id> = stage.iter().chain(&around).map(|holder| holder.id).collect();
        let hands: Vec<List> = holders.into_iter().map(List::Held).collect();
        let carried = self.up_to(reader, &hands, active, CARRIED + self.spare)?;
        let crowd = around.split_off(around.len().min(AT_PLACE));
        around.extend(carried.into_iter().chain(crowd));
        Ok((stage, around))
    }

    fn up_to(&mut self, reader: &Reader, lists: &[List], filter: Filter, most: usize) -> Result<Vec<Entity>> {
        self.more_entities += reader.count(lists, filter)?.saturating_sub(most);
        reader.first(lists, filter, most)
    }
}

/// The other ends of the entities' links, each once.
fn linked_to(reader: &Reader, entities: &[Entity]) -> Result<Vec<Id>> {
    let (mut ends, mut seen) = (Vec::new(), HashSet::new());
    for entity in entities {
        for link in reader.links(entity.id)?.take(LINKS / entities.len()) {
            ends.extend(link.map(|link| [link.from, link.to])?.into_iter().filter(|&end| seen.insert(end)));
        }
    }
    Ok(ends)
}
