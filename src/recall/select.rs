//! What is worth recalling, before any budget.

use std::collections::{HashMap, HashSet};

use super::cast::{Cast, FRESH_EVENTS, Leads, Setting};
use super::excerpt::Focus;
use super::mention::mentioned;
use super::past::{self, Passage, RECENT, RELEVANT, Ranked, Rivals};
use super::{fusion, story};
use crate::base::error::{At, Result};
use crate::campaign::{Reader, Reminder, Reminders, SceneView, WorldInfo};
use crate::meaning::{Probe, TextKey};
use crate::model::{Checkpoint, CheckpointId, Entity, EntityId, Event, EventId, Id, Witnesses, text};
use crate::search::{Hit, Searcher, Source, content_words};

/// The words of a message that are searched for. A longer one is searched by its end.
const WORDS: usize = 96;
/// It may have been a question after all.
const SMALL_TALK_HITS: usize = 3;
const UNKNOWN_TO: usize = 4;
const DUE: usize = 20;
const UPCOMING: usize = 5;
/// Each sort has one spare row for this much of the budget.
const BYTES_PER_SPARE: usize = 120;
/// A question has one matching event for this much, and an action, which needs the present more, for this.
const BYTES_PER_ANSWER: usize = 240;
const BYTES_PER_REMINDER: usize = 1_000;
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

/// A player's message.
#[derive(Clone, Copy)]
pub struct Utterance<'a> {
    pub text: &'a str,
    pub probe: Option<&'a Probe>,
}

/// Which story is asked for.
#[derive(Default, Clone, Copy)]
pub struct Thread<'a> {
    /// A ref.
    pub about: Option<&'a str>,
    pub since_checkpoint: Option<CheckpointId>,
}

impl Thread<'_> {
    pub fn is_given(self) -> bool {
        self.about.is_some() || self.since_checkpoint.is_some()
    }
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
        message: Option<Utterance>,
        thread: Thread,
        bytes: usize,
    ) -> Result<Self> {
        let about: Option<Entity> =
            thread.about.map(|reference| reader.find(reference, &[])).transpose().at("about")?;
        let (mut selection, mut leads) = match message {
            Some(message) => Self::answering(reader, searcher, message, bytes)?,
            None => (Self::resuming(reader, bytes)?, Leads::default()),
        };
        if thread.is_given() {
            selection.tell(story::events(reader, searcher, about.as_ref(), thread.since_checkpoint)?, bytes);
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

    fn answering(reader: &Reader, searcher: &Searcher, message: Utterance, bytes: usize) -> Result<(Self, Leads)> {
        let (mut words, spare) = (content_words(message.text), bytes / BYTES_PER_SPARE);
        words.drain(..words.len().saturating_sub(WORDS));
        let mut selection = Self { focus: Focus::new(&words), ..Self::present(reader)? };
        let (mentions, mut hits) = (mentioned(reader, searcher, message.text, &words)?, searcher.any_word(&words)?);
        if let Some(probe) = message.probe {
            hits = fusion::fuse(hits, searcher.similar_to(probe)?, probe);
            if probe.measure.is_small_talk && mentions.is_empty() {
                Hit::keep_best(&mut hits, SMALL_TALK_HITS);
            }
        }
        let (best, current) = (Hit::best_score(&hits), selection.scene.as_ref().map(|view| view.scene.id));
        let others: Vec<Hit> = hits.iter().filter(|hit| hit.source != Source::Entity).copied().collect();
        hits.retain(|hit| hit.source == Source::Entity && hit.score >= RELEVANT * best);
        let (event_hits, mut passage_hits): (Vec<Hit>, Vec<Hit>) =
            others.into_iter().partition(|hit| hit.source == Source::Event);
        let chat_hits: Vec<Hit> = passage_hits.extract_if(.., |hit| hit.source == Source::Message).collect();
        passage_hits.retain(|hit| hit.source != Source::Scene || Some(hit.id()) != current);
        let rivals = Rivals { best, events: &event_hits, focus: &selection.focus };
        selection.passages = past::best_passages(reader, passage_hits, &rivals, spare)?;
        selection.gists = event_hits.iter().filter_map(|hit| Some((hit.id(), hit.passage?))).collect();

        let bytes_per_event =
            if message.text.contains(['?', '？', '؟']) { BYTES_PER_ANSWER } else { BYTES_PER_REMINDER };
        let wanted = (bytes / bytes_per_event).clamp(5, 30);
        let messages = past::best_messages(reader, searcher, chat_hits, &rivals, wanted)?;
        let core = selection.passages.core;
        selection.passages.core += messages.len();
        selection.passages.rows.splice(core..core, messages);
        let mut events = past::best_events(reader, searcher, event_hits, wanted, spare)?;
        let (mut recent, mut about) =
            (past::recent(reader, None, RECENT)?, past::latest_about(reader, searcher, &mentions)?);
        about.retain(|event| events.rows[..events.core].iter().chain(&recent).all(|other| other.id != event.id));
        let (core, matching) = (events.core, events.rows.split_off(events.core));
        recent.retain(|event| events.rows.iter().all(|shown| shown.id != event.id));
        let placed: HashSet<EventId> = recent.iter().chain(&about).map(|event| event.id).collect();
        events.core = core + about.len();
        events.rows.extend(about.into_iter().chain(matching.into_iter().filter(|event| !placed.contains(&event.id))));
        (selection.events, selection.recent) = (events, recent);
        Ok((selection, Leads { mentions, hits, best }))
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
            self.scene.iter().flat_map(|view| &view.participants).filter(|own| own.active && reader.is_game_master());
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
