//! What is worth recalling, before any budget.

use std::collections::{HashMap, HashSet};

use super::cast::{Cast, FRESH_EVENTS, Leads, Setting};
use super::demand::BYTES_PER_SPARE;
use super::excerpt::Focus;
use super::finding::{Found, Utterance};
use super::past::{self, Passage, RECENT, Ranked};
use super::story::{self, Thread};
use crate::base::error::{At, Result};
use crate::campaign::{Reader, Reminder, Reminders, SceneView, WorldInfo};
use crate::meaning::TextKey;
use crate::model::{Checkpoint, CheckpointId, Entity, EntityId, Event, EventId, Id, Witnesses, text};
use crate::search::Searcher;

const UNKNOWN_TO: usize = 4;
const DUE: usize = 20;
const UPCOMING: usize = 5;
/// No event or chapter takes less.
const SMALLEST_ROW: usize = 24;

/// The parts of an answer in their order, each under its key.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Section {
    World,
    Chapters,
    Checkpoint,
    Scene,
    Due,
    Upcoming,
    Entities,
    Story,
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

#[derive(Default)]
pub struct Selection {
    pub focus: Focus,
    pub world: Option<WorldInfo>,
    /// Newest first.
    pub chapters: Ranked<Checkpoint>,
    pub checkpoint: Option<Checkpoint>,
    pub scene: Option<SceneView>,
    pub due: Reminders,
    pub upcoming: Vec<Reminder>,
    pub cast: Cast,
    /// In the order in which they are worth showing.
    pub story: Ranked<Event>,
    pub events: Ranked<Event>,
    /// The part of each of those that is nearest in meaning.
    pub gists: HashMap<EventId, TextKey>,
    pub passages: Ranked<Passage>,
    /// Newest first.
    pub recent: Vec<Event>,
    /// For the game master: the scene's active participants, those whom the message mentions first.
    listeners: Vec<(EntityId, String)>,
}

impl Selection {
    /// What any answer starts from, whatever was asked.
    pub fn standing(reader: &Reader, bytes: usize) -> Result<Self> {
        let recent = past::recent(reader, reader.latest_checkpoint()?.map(|latest| latest.id), RECENT)?;
        Self { scene: reader.current_scene()?, recent, ..Self::default() }.with_cast(reader, Leads::default(), bytes)
    }

    pub fn to_resume(reader: &Reader, bytes: usize) -> Result<Self> {
        Self::resuming(reader, bytes)?.with_cast(reader, Leads::default(), bytes)
    }

    /// Without a message, it also resumes.
    pub fn to_answer(
        reader: &Reader,
        searcher: &Searcher,
        message: Option<&Utterance>,
        thread: Thread,
        bytes: usize,
    ) -> Result<Self> {
        let about: Option<Entity> =
            thread.about.map(|reference| reader.find(reference, &[])).transpose().at("about")?;
        let (mut selection, mut leads) = match message {
            Some(message) => {
                let present = Self::present(reader)?;
                let current = present.scene.as_ref().map(|view| view.scene.id);
                let Found { focus, events, gists, passages, recent, leads } =
                    Found::of(reader, searcher, message, current, bytes)?;
                (Self { focus, events, gists, passages, recent, ..present }, leads)
            }
            None => (Self::resuming(reader, bytes)?, Leads::default()),
        };
        if thread.is_given() {
            selection.tell(story::events(reader, searcher, about.as_ref(), thread)?, bytes);
        }
        leads.mentions.splice(..0, about);
        selection.with_cast(reader, leads, bytes)
    }

    fn present(reader: &Reader) -> Result<Self> {
        let (due, upcoming) = (reader.due(None, DUE)?, reader.upcoming(UPCOMING)?);
        Ok(Self { scene: reader.current_scene()?, due, upcoming, ..Self::default() })
    }

    fn resuming(reader: &Reader, bytes: usize) -> Result<Self> {
        let mut checkpoints = reader.checkpoints(CheckpointId::MAX)?;
        let checkpoint = checkpoints.next().transpose()?;
        let rows: Vec<Checkpoint> = checkpoints.take(bytes / SMALLEST_ROW).collect::<Result<_>>()?;
        let more = (reader.checkpoint_count()? as usize).saturating_sub(rows.len() + 1);
        let (recent, more_events) = past::since(reader, checkpoint.as_ref().map(|latest| latest.id))?;
        Ok(Self {
            world: Some(reader.world()?),
            chapters: Ranked { core: rows.len(), rows, more },
            checkpoint,
            events: Ranked { more: more_events, ..Ranked::default() },
            passages: past::last_turns(reader)?,
            recent,
            ..Self::present(reader)?
        })
    }

    /// The story takes its events from the other lists. Its ends come first, then what matches the message.
    fn tell(&mut self, story: Vec<Event>, bytes: usize) {
        let ids: HashSet<EventId> = story.iter().map(|event| event.id).collect();
        let matching: HashSet<EventId> =
            self.events.rows.iter().map(|event| event.id).filter(|id| ids.contains(id)).take(5).collect();
        self.events.core -= self.events.rows[..self.events.core].iter().filter(|event| ids.contains(&event.id)).count();
        self.events.rows.retain(|event| !ids.contains(&event.id));
        self.recent.retain(|event| !ids.contains(&event.id));
        let mut order = story::spread(story.len());
        if let Some(middle) = order.get_mut(2..) {
            middle.sort_by_key(|&at| !matching.contains(&story[at].id));
        }
        // The last few are standing rows, and need a place whatever the budget.
        let is_kept = |&(rank, at): &(usize, usize)| rank < bytes / SMALLEST_ROW || at + RECENT >= story.len();
        let rows: Vec<Event> = order.into_iter().enumerate().filter(is_kept).map(|(_, at)| story[at].clone()).collect();
        self.story = Ranked { core: rows.len(), more: story.len() - rows.len(), rows };
    }

    fn with_cast(mut self, reader: &Reader, leads: Leads, bytes: usize) -> Result<Self> {
        let setting = Setting {
            scene: self.scene.as_ref(),
            fresh_from: past::recent(reader, None, FRESH_EVENTS)?.last().map(|event| event.id).unwrap_or_default(),
            spare: bytes / BYTES_PER_SPARE,
            wants_every_plot: self.world.is_some(),
        };
        let listeners =
            self.scene.iter().flat_map(|view| &view.participants).filter(|own| own.active && reader.has_witnesses());
        self.listeners = listeners.map(|own| (own.id, text::clip(&own.name, 60).into())).collect();
        self.listeners.sort_by_key(|(id, _)| leads.mentions.iter().all(|own| own.id != *id));
        self.cast = Cast::choose(reader, &setting, leads)?;
        Ok(self)
    }

    pub fn unknown_to(&self, witnesses: &Witnesses, secret: bool) -> Vec<String> {
        let unaware =
            self.listeners.iter().filter(|(id, _)| witnesses.leave_out(*id) || secret && !witnesses.ids.contains(id));
        unaware.take(UNKNOWN_TO).map(|(_, name)| name.clone()).collect()
    }

    pub fn len(&self, section: Section) -> usize {
        match section {
            Section::World => self.world.iter().len(),
            Section::Chapters => self.chapters.rows.len(),
            Section::Checkpoint => self.checkpoint.iter().len(),
            Section::Scene => self.scene.iter().len(),
            Section::Due => self.due.first.len(),
            Section::Upcoming => self.upcoming.len(),
            Section::Entities => self.cast.picks.len(),
            Section::Story => self.story.rows.len(),
            Section::Events => self.events.rows.len(),
            Section::Passages => self.passages.rows.len(),
            Section::Recent => self.recent.len(),
        }
    }

    /// The slot of the record that `other` has in `slot`.
    pub fn slot_of(&self, other: &Self, slot: Slot) -> Option<Slot> {
        let in_section = |section: Section, at: Option<usize>| at.map(|at| Slot { section, at });
        match slot.section {
            Section::Scene => self.scene.as_ref().map(|_| slot),
            Section::Entities => {
                let id = other.cast.picks.get(slot.at)?.entity.id;
                in_section(Section::Entities, self.cast.picks.iter().position(|pick| pick.entity.id == id))
            }
            Section::Recent => {
                let id = other.recent.get(slot.at)?.id;
                let lists = [
                    (Section::Recent, &self.recent),
                    (Section::Story, &self.story.rows),
                    (Section::Events, &self.events.rows),
                ];
                lists
                    .into_iter()
                    .find_map(|(section, events)| in_section(section, events.iter().position(|event| event.id == id)))
            }
            _ => None,
        }
    }
}
