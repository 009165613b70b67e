//! The events and passages that best answer a message.

use std::collections::{BTreeMap, HashMap};

use super::answer::PassageSource;
use super::demand::{Demand, RELEVANT};
use super::excerpt::Focus;
use super::story;
use crate::base::error::Result;
use crate::campaign::{EventQuery, Reader};
use crate::model::{Checkpoint, CheckpointId, Entity, Event, EventId, Id, Message, MessageId, Turn, Witnesses};
use crate::search::{Embedded, Hit, Searcher, Source};

/// With this share, a text is about what was asked.
pub const ON_TOPIC: f32 = 0.6;

const PASSAGES: usize = 4;
pub const RECENT: usize = 3;
/// So many of the best hits lift their neighbours.
const CONTENDERS: usize = 300;
const SINCE_CHECKPOINT: usize = 200;
/// How many mentioned entities bring their latest events, and how many each way of finding them gives.
const SUBJECTS: usize = 3;
const LATEST: usize = 2;
/// What an event takes from the better of those one and two steps away: a story's answer is often next door.
const NEIGHBOUR_SHARES: [f32; 2] = [0.3, 0.15];

pub struct Passage {
    pub source: PassageSource,
    pub id: u64,
    pub text: String,
    pub secret: bool,
    /// Plans from before the latest checkpoint.
    pub outdated: bool,
    /// Of a message.
    pub witnesses: Option<Witnesses>,
    /// The part that is nearest in meaning.
    pub gist: Option<String>,
}

/// Rows, best first. Those after the `core` only fill a budget that has room left.
pub struct Ranked<T> {
    pub rows: Vec<T>,
    pub core: usize,
    /// As good as the spare ones, but beyond any budget.
    pub more: usize,
}

impl<T> Default for Ranked<T> {
    fn default() -> Self {
        Self { rows: Vec::new(), core: 0, more: 0 }
    }
}

fn on_topic(hits: &[Hit], best: f32) -> usize {
    hits.iter().filter(|hit| hit.score >= ON_TOPIC * best).count()
}

/// `hits` are all of one `source`.
fn add_neighbours(searcher: &Searcher, source: Source, hits: &mut [Hit]) {
    let scores: HashMap<u64, f32> = hits.iter().map(|hit| (hit.id, hit.score)).collect();
    let timeline = if hits.len() > 1 { searcher.timeline(source) } else { Vec::new() };
    for hit in hits {
        let Ok(at) = timeline.binary_search(&hit.id) else { continue };
        let score = |at: Option<usize>| at.and_then(|at| scores.get(timeline.get(at)?)).copied().unwrap_or(0.0);
        for (steps, share) in (1..).zip(NEIGHBOUR_SHARES) {
            hit.score += share * score(at.checked_sub(steps)).max(score(Some(at + steps)));
        }
    }
}

/// The transcript's best messages. It is a story like the events, and gets as many rows as they would.
pub fn best_messages(
    reader: &Reader,
    searcher: &Searcher,
    mut hits: Vec<Hit>,
    rivals: &Rivals,
    demand: Demand,
) -> Result<Vec<Passage>> {
    Hit::keep_best(&mut hits, CONTENDERS);
    add_neighbours(searcher, Source::Message, &mut hits);
    Hit::keep_best(&mut hits, demand.core);
    let best = Hit::best_score(&hits).max(rivals.best);
    let mut rows: Vec<Passage> = Vec::new();
    for hit in hits.iter().filter(|hit| hit.score >= demand.share * best) {
        let Some(message) = reader.message(hit.id())? else { continue };
        let passage = match message.turn().map_or(Ok(None), |number| reader.turn(number))? {
            Some(turn) => Passage::from(turn),
            None => Passage::from(&message),
        };
        if rows.iter().all(|row| (row.source, row.id) != (passage.source, passage.id)) {
            rows.push(Passage { gist: gist(&message, hit), ..passage });
        }
    }
    Ok(rows)
}

pub fn best_events(
    reader: &Reader,
    searcher: &Searcher,
    mut hits: Vec<Hit>,
    Demand { core, spare, share }: Demand,
) -> Result<Ranked<Event>> {
    let on_topic = on_topic(&hits, Hit::best_score(&hits));
    Hit::keep_best(&mut hits, CONTENDERS.max(spare));
    let by_own_score: Vec<EventId> = hits.iter().take(on_topic).map(Hit::id).collect();
    add_neighbours(searcher, Source::Event, &mut hits);
    Hit::keep_best(&mut hits, core);
    let best = Hit::best_score(&hits);
    let wanted =
        hits.iter().enumerate().filter(|(rank, hit)| hit.score >= best * if *rank < 5 { share / 2.0 } else { share });
    let mut ids: Vec<EventId> = wanted.map(|(_, hit)| hit.id()).collect();
    let mut core = ids.len();
    ids.extend(by_own_score.iter().filter(|id| !ids[..core].contains(id)).take(spare).collect::<Vec<_>>());
    let more = on_topic - by_own_score.iter().filter(|id| ids.contains(id)).count();
    let rows = ids.into_iter().map(|id| reader.event(id)).collect::<Result<Vec<_>>>()?;
    // A turn that is only tried out searches the stored world's index, and may have undone a hit.
    core -= rows[..core].iter().filter(|row| row.is_none()).count();
    Ok(Ranked { rows: rows.into_iter().flatten().collect(), core, more })
}

/// The latest events that changed these entities or call them by an alias, which a message's own words miss.
pub fn latest_about(
    reader: &Reader,
    searcher: &Searcher,
    entities: &[Entity],
    wants_rolls: bool,
) -> Result<Vec<Event>> {
    let mut events = BTreeMap::new();
    for entity in entities.iter().take(SUBJECTS) {
        let mut found: Vec<Result<Event>> =
            with_rolls(reader.events_of(entity.id)?, if wants_rolls { LATEST } else { 0 }).take(LATEST).collect();
        if !entity.aliases.is_empty() {
            found.extend(story::naming(reader, searcher, entity, &EventQuery::default(), LATEST)?.into_iter().map(Ok));
        }
        for event in found {
            let event = event?;
            events.insert(event.id, event);
        }
    }
    Ok(events.into_values().rev().filter(|event| wants_rolls || event.rolls().is_empty()).collect())
}

/// What a passage is judged against.
pub struct Rivals<'a> {
    /// The best score of any hit.
    pub best: f32,
    pub events: &'a [Hit],
    pub focus: &'a Focus,
}

pub fn best_passages(reader: &Reader, mut hits: Vec<Hit>, rivals: &Rivals, spare: usize) -> Result<Ranked<Passage>> {
    // Hits that only repeat one another must not hide the one that knows something else.
    let best = Hit::best_score(&hits).max(rivals.best / 2.0);
    let on_topic = on_topic(&hits, best);
    Hit::keep_best(&mut hits, on_topic.clamp(PASSAGES, PASSAGES + spare));
    let mut ranked = Ranked { more: on_topic.saturating_sub(hits.len()), ..Ranked::default() };
    for (rank, hit) in hits.iter().filter(|hit| hit.score >= RELEVANT * best).enumerate() {
        ranked.rows.extend(passages(reader, hit, rivals)?);
        if rank < PASSAGES {
            ranked.core = ranked.rows.len();
        }
    }
    Ok(ranked)
}

fn gist(record: &impl Embedded, hit: &Hit) -> Option<String> {
    hit.passage.and_then(|key| record.passages().find(key))
}

fn passages(reader: &Reader, hit: &Hit, rivals: &Rivals) -> Result<Vec<Passage>> {
    Ok(match hit.source {
        Source::Checkpoint => match reader.checkpoint(hit.id())? {
            Some(checkpoint) => checkpoint_passages(reader, checkpoint, hit, rivals)?,
            None => Vec::new(),
        },
        Source::Scene => Vec::from_iter(reader.scene(hit.id())?.map(|scene| Passage {
            gist: gist(&scene, hit),
            ..Passage::public(PassageSource::Scene, hit.id, format!("{}: {}", scene.title, scene.summary))
        })),
        Source::Message | Source::Entity | Source::Event | Source::Link => Vec::new(),
    })
}

/// Notes are mostly plans, so they come only if they match by themselves, and no later event tells how it went.
fn checkpoint_passages(reader: &Reader, checkpoint: Checkpoint, hit: &Hit, rivals: &Rivals) -> Result<Vec<Passage>> {
    let gist = gist(&checkpoint, hit);
    let focus = rivals.focus.around(gist.clone());
    let passage = |text: &String| Passage {
        gist: gist.clone(),
        ..Passage::public(PassageSource::Checkpoint, hit.id, text.clone())
    };
    let outdated = reader.latest_checkpoint()?.is_some_and(|latest| latest.id != checkpoint.id);
    let is_overtaken = rivals
        .events
        .iter()
        .any(|event| Some(event.id()) > checkpoint.event_cursor && event.score >= ON_TOPIC * hit.score);
    let notes_match = focus.finds_in(&checkpoint.gm_notes);
    let mut passages = Vec::new();
    if !notes_match || focus.finds_in(&checkpoint.player_recap) {
        passages.push(passage(&checkpoint.player_recap));
    }
    if notes_match && !is_overtaken && (!outdated || hit.score >= rivals.best) {
        passages.push(Passage { secret: true, outdated, ..passage(&checkpoint.gm_notes) });
    }
    Ok(passages)
}

impl Passage {
    fn public(source: PassageSource, id: u64, text: String) -> Self {
        Self { source, id, text, secret: false, outdated: false, witnesses: None, gist: None }
    }
}

impl From<&Message> for Passage {
    fn from(message: &Message) -> Self {
        Self {
            secret: message.secret,
            witnesses: Some(message.witnesses.clone()),
            ..Self::public(PassageSource::Chat, message.id.0, message.line())
        }
    }
}

impl From<Turn> for Passage {
    fn from(turn: Turn) -> Self {
        Self::public(PassageSource::Turn, turn.number, format!("{}\n{}", turn.action, turn.narrative).trim_end().into())
    }
}

/// Where an adventure stopped, newest first. A world that has only its chat stopped there.
pub fn last_turns(reader: &Reader) -> Result<Ranked<Passage>> {
    let mut rows: Vec<_> = reader
        .turns_after(0)?
        .rev()
        .take(if reader.is_mind() { 0 } else { PASSAGES })
        .map(|turn| turn.map(Passage::from))
        .collect::<Result<_>>()?;
    if rows.is_empty() && reader.checkpoint_count()? == 0 {
        for message in reader.messages(MessageId::ALL)?.rev().take(PASSAGES) {
            rows.extend(Some(&message?).filter(|message| message.turn().is_none()).map(Passage::from));
        }
    }
    Ok(Ranked { core: rows.len(), rows, more: 0 })
}

/// Newest first. Only the last roll is among them, or a fight would push out the story.
pub fn recent(reader: &Reader, since_checkpoint: Option<CheckpointId>, most: usize) -> Result<Vec<Event>> {
    with_rolls(reader.events(&EventQuery { since_checkpoint, ..EventQuery::default() })?, 1).take(most).collect()
}

/// Passes over all rolls but the first `rolls`.
fn with_rolls(events: impl Iterator<Item = Result<Event>>, mut rolls: usize) -> impl Iterator<Item = Result<Event>> {
    events.filter(move |event| {
        let is_roll = event.as_ref().is_ok_and(|event| !event.rolls().is_empty());
        let is_kept = !is_roll || rolls > 0;
        rolls = rolls.saturating_sub(is_roll.into());
        is_kept
    })
}

/// Newest first, and how many more there are.
pub fn since(reader: &Reader, since_checkpoint: Option<CheckpointId>) -> Result<(Vec<Event>, usize)> {
    let events = recent(reader, since_checkpoint, SINCE_CHECKPOINT)?;
    let more = reader.count_events(since_checkpoint)?.saturating_sub(events.len());
    Ok((events, more))
}
