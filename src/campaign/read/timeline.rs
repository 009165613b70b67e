//! Reading a world's events.

use std::cmp::Reverse;
use std::ops::RangeInclusive;

use super::listing::{Stream, merged};
use super::reader::Reader;
use crate::base::error::{At, Result, refusal};
use crate::model::{Checkpoint, CheckpointId, EntityId, Event, EventId, Extent, Id, Sort, Timestamp};
use crate::search::{Searcher, Source};
use crate::store::{Index, Shelf};

#[derive(Default)]
pub struct EventQuery {
    pub before: Option<EventId>,
    pub since_checkpoint: Option<CheckpointId>,
    pub until_checkpoint: Option<CheckpointId>,
    /// A ref.
    pub entity: Option<String>,
}

/// An [`EventQuery`] with its refs looked up.
struct Span {
    ids: RangeInclusive<EventId>,
    not_before: Option<Timestamp>,
    entity: Option<EntityId>,
}

impl Reader<'_> {
    /// Newest first.
    pub fn events(&self, query: &EventQuery) -> Result<Stream<'_, Event>> {
        let span = self.span(query)?;
        Ok(self.within_span(self.stored_events(span.entity, span.ids.clone())?, span))
    }

    /// Newest first, without reading the `skipped` newest.
    pub fn page_of_events(&self, skipped: usize, most: usize) -> Result<Vec<Event>> {
        let ids = self.event_ids(None, EventId::ALL)?.skip(skipped).take(most);
        self.shown_events(ids.map(|id| self.data.require(id?))).collect()
    }

    /// Those that have all of `words`, newest first.
    pub fn search_events(&self, searcher: &Searcher, words: &str, query: &EventQuery) -> Result<Stream<'_, Event>> {
        let span = self.span(query)?;
        let hits = searcher.all_words(Source::Event, words)?;
        let mut found: Vec<EventId> =
            hits.iter().map(|hit| EventId(hit.id)).filter(|id| span.ids.contains(id)).collect();
        found.sort_unstable();
        Ok(self.within_span(Box::new(found.into_iter().rev().filter_map(|id| self.data.get(id).transpose())), span))
    }

    /// The events that remember an entity, newest first. The caller vouches that it is in view.
    pub fn events_of(&self, entity: EntityId) -> Result<Stream<'_, Event>> {
        let span = Span { ids: EventId::ALL, not_before: None, entity: Some(entity) };
        Ok(self.within_span(self.stored_events(span.entity, span.ids.clone())?, span))
    }

    /// Of the last `count` rolls from seats, those that a rewind took back. The table has seen them.
    pub fn undone_seat_rolls(&self, count: usize) -> Result<Vec<Event>> {
        self.shown_events(self.data.undone_seat_rolls(count)?.into_iter().map(Ok)).collect()
    }

    /// A seat sees of a secret event only the entities whose public side it changed.
    fn lists(&self, stored: &Event, entity: EntityId) -> bool {
        if stored.secret && self.seat().is_some() { &stored.public_entities } else { &stored.entities }
            .contains(&entity)
    }

    fn span(&self, query: &EventQuery) -> Result<Span> {
        let (after, not_before) = match query.since_checkpoint {
            Some(checkpoint) => self.start_of(checkpoint).at("sinceCheckpointId")?,
            None => (EventId::default(), None),
        };
        let entity = match &query.entity {
            Some(reference) => Some(self.find(reference, &[]).at("entityRef")?.id),
            None => None,
        };
        let until =
            query.until_checkpoint.map(|checkpoint| self.end_of(checkpoint)).transpose().at("untilCheckpointId")?;
        let ids = after.next()..=query.before.map_or(EventId::MAX, Id::previous).min(until.unwrap_or(EventId::MAX));
        Ok(Span { ids, not_before, entity })
    }

    fn within_span<'s>(&'s self, stored: Stream<'s, Event>, span: Span) -> Stream<'s, Event> {
        let is_too_old = move |event: &Event| Some(event.created_at) < span.not_before;
        let is_about_another = move |event: &Event| span.entity.is_some_and(|id| !self.lists(event, id));
        let recent = stored.take_while(move |event| !event.as_ref().is_ok_and(is_too_old));
        self.shown_events(recent.filter(move |event| !event.as_ref().is_ok_and(is_about_another)))
    }

    fn shown_events<'s>(&'s self, stored: impl Iterator<Item = Result<Event>> + 's) -> Stream<'s, Event> {
        Box::new(stored.filter_map(|event| event.map(|event| self.show_event(event)).transpose()))
    }

    /// The last event before a checkpoint. Old imported checkpoints have only their time.
    fn start_of(&self, checkpoint: CheckpointId) -> Result<(EventId, Option<Timestamp>)> {
        let found = self.data.get::<Checkpoint>(checkpoint)?;
        let found = found.ok_or_else(|| {
            refusal!(NotFound, "No checkpoint {checkpoint} in this world.", hint = "list_checkpoints shows them.")
        })?;
        Ok(found.event_cursor.map_or((EventId::default(), Some(found.created_at)), |cursor| (cursor, None)))
    }

    /// The last event before a checkpoint.
    fn end_of(&self, checkpoint: CheckpointId) -> Result<EventId> {
        let (mut last, time) = self.start_of(checkpoint)?;
        for event in
            self.data.all::<Event>()?.take_while(|event| !event.as_ref().is_ok_and(|own| Some(own.created_at) >= time))
        {
            last = event?.id;
        }
        Ok(last)
    }

    /// The events in view since a checkpoint, or all of them.
    pub fn count_events(&self, since_checkpoint: Option<CheckpointId>) -> Result<usize> {
        let after = match since_checkpoint.map(|id| self.start_of(id)).transpose()? {
            Some((_, Some(time)))
                if self.data.all::<Event>()?.next().transpose()?.is_some_and(|first| first.created_at < time) =>
            {
                return Ok(self.events(&EventQuery { since_checkpoint, ..EventQuery::default() })?.count());
            }
            start => start.map_or(EventId::default(), |(after, _)| after),
        };
        if self.is_mind() {
            return Ok(self.known_within(Sort::Event, &(after.next()..=EventId::MAX)).len());
        }
        let count = |shelf: Shelf| match (after, shelf.index) {
            (EventId(0), Index::Events) => Ok(self.data.count(shelf)? as usize),
            _ => Ok(self.data.ids_under(shelf, "", after.next()..=EventId::MAX)?.count()),
        };
        self.timeline_shelves().into_iter().map(count).sum()
    }

    /// The shelves that together list every event in view. A mind's are on none.
    pub(in crate::campaign) fn timeline_shelves(&self) -> Vec<Shelf> {
        let shelf = |secret: bool| match self.view.extents[Sort::Event][secret] {
            Extent::None => None,
            Extent::Known => Some(Index::KnownEvents.of(self.view.character()?).secret(secret)),
            Extent::All => Some(Index::Events.whole().secret(secret)),
        };
        [false, true].into_iter().filter_map(shelf).collect()
    }

    fn stored_events(&self, entity: Option<EntityId>, ids: RangeInclusive<EventId>) -> Result<Stream<'_, Event>> {
        Ok(Box::new(self.event_ids(entity, ids)?.map(|id| self.data.require(id?))))
    }

    /// Newest first.
    fn event_ids(&self, entity: Option<EntityId>, ids: RangeInclusive<EventId>) -> Result<Stream<'_, EventId>> {
        if self.is_mind() && entity.is_none() {
            return Ok(Box::new(self.known_within(Sort::Event, &ids).into_iter().rev().map(Ok)));
        }
        let shelves = match entity {
            Some(id) => self
                .view
                .secrecies(Sort::Event)
                .into_iter()
                .map(|secret| Index::EventsOf.of(id).secret(secret))
                .collect(),
            None => self.timeline_shelves(),
        };
        let mut streams: Vec<Stream<Reverse<EventId>>> = Vec::new();
        for shelf in shelves {
            streams.push(Box::new(self.data.ids_under(shelf, "", ids.clone())?.rev().map(|id| id.map(Reverse))));
        }
        let is_unknown = |id: &Reverse<EventId>| self.is_mind() && !self.view.known[Sort::Event].contains(&id.0.0);
        Ok(Box::new(merged(streams).filter(move |id| !id.as_ref().is_ok_and(is_unknown)).map(|id| Ok(id?.0))))
    }
}
