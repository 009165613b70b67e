//! Reading a world's events.

use std::cmp::Reverse;
use std::ops::RangeInclusive;

use super::listing::{Stream, merged};
use super::reader::{Reader, View};
use crate::base::error::{At, Result, refusal};
use crate::model::{Checkpoint, Event, Id, Timestamp};
use crate::search::{Searcher, Source};
use crate::store::{Index, Shelf};

#[derive(Default)]
pub struct EventQuery {
    pub before: Option<Id>,
    pub since_checkpoint: Option<Id>,
    /// A ref.
    pub entity: Option<String>,
}

/// An [`EventQuery`] with its refs looked up.
struct Span {
    ids: RangeInclusive<Id>,
    not_before: Option<Timestamp>,
    entity: Option<Id>,
}

impl Reader<'_> {
    /// Newest first.
    pub fn events(&self, query: &EventQuery) -> Result<Stream<'_, Event>> {
        let span = self.span(query)?;
        Ok(self.within_span(self.stored_events(span.entity, span.ids.clone())?, span))
    }

    /// Newest first, without reading the `skipped` newest.
    pub fn page_of_events(&self, skipped: usize, most: usize) -> Result<Vec<Event>> {
        let ids = self.event_ids(None, 0..=Id::MAX)?.skip(skipped).take(most);
        self.shown_events(ids.map(|id| self.data.require(id?))).collect()
    }

    /// Those that have all of `words`, newest first.
    pub fn search_events(&self, searcher: &Searcher, words: &str, query: &EventQuery) -> Result<Stream<'_, Event>> {
        let span = self.span(query)?;
        let hits = searcher.all_words(Source::Event, words)?;
        let mut found: Vec<Id> = hits.iter().map(|hit| hit.id).filter(|id| span.ids.contains(id)).collect();
        found.sort_unstable();
        Ok(self.within_span(Box::new(found.into_iter().rev().map(|id| self.data.require(id))), span))
    }

    /// The events that remember an entity, newest first. The caller vouches that it is in view.
    pub fn events_of(&self, entity: Id) -> Result<Stream<'_, Event>> {
        let span = Span { ids: 0..=Id::MAX, not_before: None, entity: Some(entity) };
        Ok(self.within_span(self.stored_events(span.entity, span.ids.clone())?, span))
    }

    /// A seat sees of a secret event only the entities whose public side it changed.
    fn lists(&self, stored: &Event, entity: Id) -> bool {
        if stored.secret && self.seat().is_some() { &stored.public_entities } else { &stored.entities }
            .contains(&entity)
    }

    fn span(&self, query: &EventQuery) -> Result<Span> {
        let (after, not_before) = match query.since_checkpoint {
            Some(checkpoint) => self.start_of(checkpoint).at("sinceCheckpointId")?,
            None => (0, None),
        };
        let entity = match &query.entity {
            Some(reference) => Some(self.find(reference, &[]).at("entityRef")?.id),
            None => None,
        };
        let ids = after.saturating_add(1)..=query.before.map_or(Id::MAX, |before| before.saturating_sub(1));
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
    fn start_of(&self, checkpoint: Id) -> Result<(Id, Option<Timestamp>)> {
        let found = self.data.get::<Checkpoint>(checkpoint)?;
        let found = found.ok_or_else(|| {
            refusal!(NotFound, "No checkpoint {checkpoint} in this world.", hint = "list_checkpoints shows them.")
        })?;
        Ok(found.event_cursor.map_or((0, Some(found.created_at)), |cursor| (cursor, None)))
    }

    /// The events in view since a checkpoint, or all of them.
    pub fn count_events(&self, since_checkpoint: Option<Id>) -> Result<usize> {
        let after = match since_checkpoint.map(|id| self.start_of(id)).transpose()? {
            Some((_, Some(time)))
                if self.data.all::<Event>()?.next().transpose()?.is_some_and(|first| first.created_at < time) =>
            {
                return Ok(self.events(&EventQuery { since_checkpoint, ..EventQuery::default() })?.count());
            }
            start => start.map_or(0, |(after, _)| after),
        };
        let count = |shelf: Shelf| match (after, shelf.index) {
            (0, Index::Events) => Ok(self.data.count(shelf)? as usize),
            _ => Ok(self.data.ids_under(shelf, "", after.saturating_add(1)..=Id::MAX)?.count()),
        };
        self.timeline_shelves().into_iter().map(count).sum()
    }

    /// The shelves that together list every event in view.
    pub(in crate::campaign) fn timeline_shelves(&self) -> Vec<Shelf> {
        let secret = match self.view {
            View::Player => None,
            View::Character { id, .. } => Some(Index::KnownEvents.of(id)),
            View::GameMaster => Some(Index::Events.whole().secret(true)),
        };
        secret.into_iter().chain([Index::Events.whole().secret(false)]).collect()
    }

    fn stored_events(&self, entity: Option<Id>, ids: RangeInclusive<Id>) -> Result<Stream<'_, Event>> {
        Ok(Box::new(self.event_ids(entity, ids)?.map(|id| self.data.require(id?))))
    }

    /// Newest first.
    fn event_ids(&self, entity: Option<Id>, ids: RangeInclusive<Id>) -> Result<Stream<'_, Id>> {
        let shelves = match entity {
            Some(id) => self.secrecies().iter().map(|&secret| Index::EventsOf.of(id).secret(secret)).collect(),
            None => self.timeline_shelves(),
        };
        let mut streams: Vec<Stream<Reverse<Id>>> = Vec::new();
        for shelf in shelves {
            streams.push(Box::new(self.data.ids_under(shelf, "", ids.clone())?.rev().map(|id| id.map(Reverse))));
        }
        Ok(Box::new(merged(streams).map(|id| Ok(id?.0))))
    }
}
