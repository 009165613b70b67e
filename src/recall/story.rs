//! The events about one entity or since a checkpoint, in the order in which they are worth showing.

use std::collections::{BTreeMap, VecDeque};

use crate::base::error::Result;
use crate::campaign::{EventQuery, Reader};
use crate::model::{CheckpointId, Entity, Event, EventId, Kind, text};
use crate::search::{Searcher, content_words};

/// The names and aliases that are searched for.
const NAMES: usize = 12;

/// Oldest first.
pub fn events(
    reader: &Reader,
    searcher: &Searcher,
    about: Option<&Entity>,
    since_checkpoint: Option<CheckpointId>,
) -> Result<Vec<Event>> {
    let span = EventQuery { since_checkpoint, ..EventQuery::default() };
    let changed = EventQuery { since_checkpoint, entity: about.map(|entity| format!("#{}", entity.id)), before: None };
    let mut events = BTreeMap::new();
    for event in reader.events(&changed)? {
        let event = event?;
        events.insert(event.id, event);
    }
    for name in about.map_or(Ok(Vec::new()), |entity| names(searcher, entity))? {
        for event in naming(reader, searcher, &name, &span)? {
            let event = event?;
            events.insert(event.id, event);
        }
    }
    Ok(events.into_values().collect())
}

/// The latest `count` events before one that changed an entity or name it, newest first.
pub fn latest(
    reader: &Reader,
    searcher: &Searcher,
    entity: &Entity,
    before: Option<EventId>,
    count: usize,
) -> Result<Vec<Event>> {
    let span = EventQuery { before, ..EventQuery::default() };
    let changed = EventQuery { before, entity: Some(format!("#{}", entity.id)), since_checkpoint: None };
    let mut events: Vec<Event> = reader.events(&changed)?.take(count).collect::<Result<_>>()?;
    for name in
        names(searcher, entity)?.iter().filter(|name| name.chars().count() > 1 && name.contains(char::is_alphabetic))
    {
        for event in naming(reader, searcher, name, &span)?.take(count) {
            events.push(event?);
        }
    }
    events.sort_by_key(|event| std::cmp::Reverse(event.id));
    events.dedup_by_key(|event| event.id);
    events.truncate(count);
    Ok(events)
}

/// The events that have a name in them, newest first.
pub fn naming<'r>(
    reader: &'r Reader,
    searcher: &Searcher,
    name: &str,
    span: &EventQuery,
) -> Result<impl Iterator<Item = Result<Event>> + use<'r>> {
    let phrase = text::phrase(text::prefix(name, 100));
    let found = reader.search_events(searcher, &phrase, span)?;
    Ok(found.filter(move |event| event.as_ref().map_or(true, |event| has_name(&event.summary(), &phrase))))
}

/// Also with a possessive "s" that has no apostrophe.
fn has_name(summary: &str, phrase: &str) -> bool {
    let summary = text::phrase(summary);
    text::has_phrase(&summary, phrase) || text::has_phrase(&summary, &format!("{phrase}s"))
}

/// What a story calls an entity: also without "The", and a person by any name that nobody else has.
fn names(searcher: &Searcher, entity: &Entity) -> Result<Vec<String>> {
    let bare = |name: &str| {
        name.split_once(' ')
            .filter(|(first, _)| first.eq_ignore_ascii_case("the"))
            .map_or(name, |(_, rest)| rest)
            .to_owned()
    };
    let mut names: Vec<String> = entity.names().take(NAMES).map(bare).collect();
    let first = content_words(&entity.name).into_iter().find(|word| !is_title(&word.folded));
    if let Some(first) =
        first.filter(|word| entity.kind == Kind::Character && word.length() >= 3 && !entity.name.starts_with("The "))
        && searcher.named_by(&first)?.entities == [entity.id]
    {
        names.push(first.spelling);
    }
    Ok(text::distinct(names))
}

pub fn is_title(word: &str) -> bool {
    const TITLES: &str = "lord lady sir dame king queen prince princess duke baron count captain general brother sister father \
        mother master mistress doctor dr professor old young little big black white red grey gray";
    TITLES.split_whitespace().any(|title| title == word)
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
