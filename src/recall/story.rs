//! The events and passages that are worth recalling.

use std::collections::HashMap;

use super::answer::PassageSource;
use crate::campaign::{EventQuery, Reader};
use crate::error::Result;
use crate::model::{Entity, Event, Id, Turn, text};
use crate::search::{Hit, Searcher, Source};

/// A hit with less than this share of the best one's score has only the question's small words.
pub const RELEVANT: f32 = 0.4;
/// With this share, a text is about what was asked.
pub const ON_TOPIC: f32 = 0.6;

const PASSAGES: usize = 4;
const RECENT: usize = 5;
const SINCE_CHECKPOINT: usize = 200;
/// How many mentioned entities bring their latest events, and how many each way of finding them gives.
const SUBJECTS: usize = 3;
const LATEST: usize = 2;
/// What an event takes from the events before and after it: a story's answer is often next door.
const NEIGHBOUR_SHARE: f32 = 0.12;

pub struct Passage {
    pub source: PassageSource,
    pub id: Id,
    pub text: String,
    pub secret: bool,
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

pub fn best_events(reader: &Reader, mut hits: Vec<Hit>, core: usize, spare: usize) -> Result<Ranked<Event>> {
    let on_topic = on_topic(&hits, Hit::best_score(&hits));
    Hit::keep_best(&mut hits, 200.max(core + spare));
    let scores: HashMap<Id, f32> = hits.iter().map(|hit| (hit.id, hit.score)).collect();
    let by_own_score: Vec<Id> = hits.iter().take(on_topic).map(|hit| hit.id).collect();
    hits.truncate(core + 20);
    for hit in &mut hits {
        let neighbours = reader.adjacent_events(hit.id)?;
        hit.score += NEIGHBOUR_SHARE * neighbours.iter().filter_map(|id| scores.get(id)).sum::<f32>();
    }
    Hit::keep_best(&mut hits, core);
    let best = Hit::best_score(&hits);
    let wanted = hits
        .iter()
        .enumerate()
        .filter(|(rank, hit)| hit.score >= best * if *rank < 5 { RELEVANT / 2.0 } else { RELEVANT });
    let mut ids: Vec<Id> = wanted.map(|(_, hit)| hit.id).collect();
    let core = ids.len();
    ids.extend(by_own_score.iter().filter(|id| !ids[..core].contains(id)).take(spare).collect::<Vec<_>>());
    let more = on_topic - by_own_score.iter().filter(|id| ids.contains(id)).count();
    let rows = ids.into_iter().filter_map(|id| reader.event(id).transpose()).collect::<Result<_>>()?;
    Ok(Ranked { rows, core, more })
}

/// The latest events that changed these entities or call them by an alias, which a message's own words miss.
pub fn latest_about(reader: &Reader, searcher: &Searcher, entities: &[Entity]) -> Result<Vec<Event>> {
    let mut events = Vec::new();
    for entity in entities.iter().take(SUBJECTS) {
        events.extend(reader.events_of(entity.id)?.take(LATEST).collect::<Result<Vec<_>>>()?);
        for name in entity.names().take(if entity.aliases.is_empty() { 0 } else { 4 }) {
            let phrase = text::phrase(text::prefix(name, 100));
            let found = reader.search_events(searcher, &phrase, &EventQuery::default())?;
            let found = found.take(4 * LATEST).collect::<Result<Vec<_>>>()?;
            let has_name = |event: &Event| text::has_phrase(&text::phrase(&event.summary), &phrase);
            events.extend(found.into_iter().filter(has_name).take(LATEST));
        }
    }
    events.sort_by_key(|event| std::cmp::Reverse(event.id));
    events.dedup_by_key(|event| event.id);
    Ok(events)
}

/// `best` is the best score of any hit.
pub fn best_passages(reader: &Reader, mut hits: Vec<Hit>, best: f32, spare: usize) -> Result<Ranked<Passage>> {
    // Hits that only repeat one another must not hide the one that knows something else.
    let best = Hit::best_score(&hits).max(best / 2.0);
    let on_topic = on_topic(&hits, best);
    Hit::keep_best(&mut hits, on_topic.clamp(PASSAGES, PASSAGES + spare));
    let mut ranked = Ranked { more: on_topic.saturating_sub(hits.len()), ..Ranked::default() };
    for (rank, hit) in hits.iter().filter(|hit| hit.score >= RELEVANT * best).enumerate() {
        ranked.rows.extend(passages(reader, hit)?);
        if rank < PASSAGES {
            ranked.core = ranked.rows.len();
        }
    }
    Ok(ranked)
}

fn passages(reader: &Reader, hit: &Hit) -> Result<Vec<Passage>> {
    let id = hit.id;
    let passage = |source: PassageSource, text: String, secret: bool| Passage { source, id, text, secret };
    Ok(match hit.source {
        Source::Checkpoint => {
            let texts = reader
                .checkpoint(id)?
                .into_iter()
                .flat_map(|found| [(found.player_recap, false), (found.gm_notes, true)]);
            texts
                .filter(|(text, _)| !text.is_empty())
                .map(|(text, secret)| passage(PassageSource::Checkpoint, text, secret))
                .collect()
        }
        Source::Scene => Vec::from_iter(
            reader
                .scene(id)?
                .map(|scene| passage(PassageSource::Scene, format!("{}: {}", scene.title, scene.summary), false)),
        ),
        Source::Turn => Vec::from_iter(reader.turn(id)?.map(turn_passage)),
        Source::Entity | Source::Event => Vec::new(),
    })
}

fn turn_passage(turn: Turn) -> Passage {
    let text = format!("{}\n{}", turn.action, turn.narrative).trim_end().into();
    Passage { source: PassageSource::Turn, id: turn.number, text, secret: false }
}

/// Where an adventure stopped, newest first.
pub fn last_turns(reader: &Reader) -> Result<Ranked<Passage>> {
    let rows: Vec<_> =
        reader.turns_after(0)?.rev().take(PASSAGES).map(|turn| turn.map(turn_passage)).collect::<Result<_>>()?;
    Ok(Ranked { core: rows.len(), rows, more: 0 })
}

/// Newest first.
pub fn recent(reader: &Reader) -> Result<Vec<Event>> {
    reader.events(&EventQuery::default())?.take(RECENT).collect()
}

/// Newest first, and how many more there are.
pub fn since(reader: &Reader, since_checkpoint: Option<Id>) -> Result<(Vec<Event>, usize)> {
    let events = reader.events(&EventQuery { since_checkpoint, ..EventQuery::default() })?;
    let events: Vec<Event> = events.take(SINCE_CHECKPOINT).collect::<Result<_>>()?;
    let more = reader.count_events(since_checkpoint)?.saturating_sub(events.len());
    Ok((events, more))
}
