//! The events about one entity or since a checkpoint, in the order in which they are worth showing.

use std::collections::{BTreeMap, VecDeque};

use crate::base::error::{Result, refuse};
use crate::campaign::{EventQuery, Mentions, Reader};
use crate::model::{CheckpointId, Entity, Event, EventId};
use crate::search::Searcher;

/// Beyond so many, rolls do take an event's place.
const ROLLS_PER_EVENT: usize = 10;

/// Which story is asked for.
#[derive(Default, Clone, Copy)]
pub struct Thread<'a> {
    /// A ref.
    pub about: Option<&'a str>,
    pub since_checkpoint: Option<CheckpointId>,
    pub until_checkpoint: Option<CheckpointId>,
}

impl Thread<'_> {
    pub fn is_given(self) -> bool {
        self.about.is_some() || self.since_checkpoint.is_some() || self.until_checkpoint.is_some()
    }
}

/// Oldest first.
pub fn events(reader: &Reader, searcher: &Searcher, about: Option<&Entity>, thread: Thread) -> Result<Vec<Event>> {
    let Thread { since_checkpoint, until_checkpoint, .. } = thread;
    if since_checkpoint.zip(until_checkpoint).is_some_and(|(since, until)| until <= since) {
        refuse!(at = "untilCheckpointId", "It is not after sinceCheckpointId.");
    }
    let span = EventQuery { since_checkpoint, until_checkpoint, ..EventQuery::default() };
    let changed = EventQuery { entity: about.map(|entity| format!("#{}", entity.id)), ..span };
    let mut events = BTreeMap::new();
    for event in reader.events(&changed)? {
        let event = event?;
        events.insert(event.id, event);
    }
    if let Some(entity) = about {
        events.extend(naming(reader, searcher, entity, &span, usize::MAX)?.into_iter().map(|event| (event.id, event)));
    }
    let mut events: Vec<Event> = events.into_values().filter(|event| event.rolls().is_empty()).collect();
    events.sort_by_key(|event| event.when);
    Ok(events)
}

/// The latest events before one that changed an entity or name it, newest first. Rolls do not count towards `count`.
pub fn latest(
    reader: &Reader,
    searcher: &Searcher,
    entity: &Entity,
    before: Option<EventId>,
    count: usize,
) -> Result<Vec<Event>> {
    let changed = EventQuery { before, entity: Some(format!("#{}", entity.id)), ..EventQuery::default() };
    let mut events = first_told(reader.events(&changed)?, count)?;
    events.extend(naming(reader, searcher, entity, &EventQuery { before, ..EventQuery::default() }, count)?);
    events.sort_by_key(|event| std::cmp::Reverse(event.id));
    events.dedup_by_key(|event| event.id);
    first_told(events.into_iter().map(Ok), count)
}

/// Up to the `count`th that is no roll.
fn first_told(events: impl Iterator<Item = Result<Event>>, count: usize) -> Result<Vec<Event>> {
    let (mut kept, mut told) = (Vec::new(), 0);
    for event in events.take(count.saturating_mul(1 + ROLLS_PER_EVENT)) {
        let event = event?;
        told += usize::from(event.rolls().is_empty());
        kept.push(event);
        if told == count {
            break;
        }
    }
    Ok(kept)
}

/// The latest `most` events for each thing that an entity is called.
pub fn naming(
    reader: &Reader,
    searcher: &Searcher,
    entity: &Entity,
    span: &EventQuery,
    most: usize,
) -> Result<Vec<Event>> {
    let (mentions, mut events) = (Mentions::new(reader), Vec::new());
    for calling in Mentions::callings(entity)
        .iter()
        .filter(|calling| calling.chars().count() > 1 && calling.contains(char::is_alphabetic))
    {
        let names_it = |event: Result<Event>| {
            let event = event?;
            Ok(mentions.names(&event.summary(), entity)?.then_some(event))
        };
        events.extend(first_told(
            reader.search_events(searcher, calling, span)?.filter_map(|event| names_it(event).transpose()),
            most,
        )?);
    }
    Ok(events)
}

/// The last, the first, and then always the middle of the widest gap: however few fit, they cover the whole span.
pub fn spread(count: usize) -> Vec<usize> {
    let Some(last) = count.checked_sub(1) else { return Vec::new() };
    let (mut order, mut gaps) = (vec![last, 0], VecDeque::from([(0, last)]));
    order.dedup();
    while let Some((low, high)) = gaps.pop_front() {
        if high - low > 1 {
            let middle = low.midpoint(high);
            order.push(middle);
            gaps.extend([(middle, high), (low, middle)]);
        }
    }
    order
}

#[test]
fn any_few_cover_the_span() {
    assert_eq!(spread(9), [8, 0, 4, 6, 2, 7, 5, 3, 1]);
    assert_eq!([spread(0), spread(1), spread(2)], [vec![], vec![0], vec![1, 0]]);
}
