//! The whole story in one order. Each strand keeps its own order, by ID, and they interleave by time.

use std::ops::RangeInclusive;

use enum_map::{Enum, EnumMap};

use super::reader::Reader;
use crate::base::error::Result;
use crate::model::{ChatMessage, Checkpoint, Event, Id, Scene, Timestamp, Turn};

/// In the order in which one moment has them.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Enum)]
pub enum Strand {
    Chat,
    Scene,
    Turn,
    Event,
    Checkpoint,
}

#[derive(Clone)]
pub enum Entry {
    Chat(ChatMessage),
    Scene(Scene),
    Turn(Turn),
    Event(Event),
    Checkpoint(Checkpoint),
}

/// A place between two entries: for each strand, the first ID that is not before it.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Cut(pub EnumMap<Strand, Id>);

impl Cut {
    pub fn start() -> Self {
        Self(EnumMap::from_fn(|_| 0))
    }

    pub fn end() -> Self {
        Self(EnumMap::from_fn(|_| Id::MAX))
    }
}

impl Entry {
    pub fn key(&self) -> (Strand, Id) {
        match self {
            Self::Chat(message) => (Strand::Chat, message.id),
            Self::Scene(scene) => (Strand::Scene, scene.id),
            Self::Turn(turn) => (Strand::Turn, turn.number),
            Self::Event(event) => (Strand::Event, event.id),
            Self::Checkpoint(checkpoint) => (Strand::Checkpoint, checkpoint.id),
        }
    }

    pub fn time(&self) -> Timestamp {
        match self {
            Self::Chat(ChatMessage { created_at, .. })
            | Self::Scene(Scene { created_at, .. })
            | Self::Turn(Turn { created_at, .. })
            | Self::Event(Event { created_at, .. })
            | Self::Checkpoint(Checkpoint { created_at, .. }) => *created_at,
        }
    }

    fn is_before(&self, other: &Self) -> bool {
        match (self, other) {
            // Imported ones may all have one time.
            (Self::Event(event), Self::Checkpoint(checkpoint)) if checkpoint.event_cursor.is_some() => {
                Some(event.id) <= checkpoint.event_cursor || event.created_at < checkpoint.created_at
            }
            (Self::Checkpoint(_), Self::Event(_)) => !other.is_before(self),
            _ => (self.time(), self.key()) < (other.time(), other.key()),
        }
    }
}

impl Reader<'_> {
    pub fn entry(&self, strand: Strand, id: Id) -> Result<Option<Entry>> {
        self.outermost(strand, id..=id, false)
    }

    /// The first in view within `ids`, or the last.
    fn outermost(&self, strand: Strand, ids: RangeInclusive<Id>, is_last: bool) -> Result<Option<Entry>> {
        fn end<T>(mut all: impl DoubleEndedIterator<Item = Result<T>>, is_last: bool) -> Result<Option<T>> {
            if is_last { all.next_back() } else { all.next() }.transpose()
        }
        Ok(match strand {
            Strand::Chat => end(self.chat(ids)?, is_last)?.map(Entry::Chat),
            Strand::Scene => {
                end(self.data.scan(ids)?, is_last)?.map(|scene| self.show_scene(scene)).transpose()?.map(Entry::Scene)
            }
            Strand::Turn => end(self.data.scan(ids)?, is_last)?.map(|turn| Entry::Turn(self.show_turn(turn))),
            Strand::Checkpoint => end(self.data.scan(ids)?, is_last)?
                .map(|stored| self.show_checkpoint(stored))
                .transpose()?
                .map(Entry::Checkpoint),
            Strand::Event => {
                let mut ends = Vec::new();
                for shelf in self.timeline_shelves() {
                    ends.extend(end(self.data.ids_under(shelf, "", ids.clone())?, is_last)?);
                }
                let id = if is_last { ends.iter().max() } else { ends.iter().min() };
                id.map_or(Ok(None), |&id| self.event(id))?.map(Entry::Event)
            }
        })
    }

    fn next_to(&self, cut: &Cut, strand: Strand, backwards: bool) -> Result<Option<Entry>> {
        match (backwards, cut.0[strand]) {
            (true, 0) => Ok(None),
            (true, first) => self.outermost(strand, 0..=first - 1, true),
            (false, first) => self.outermost(strand, first..=Id::MAX, false),
        }
    }

    /// Up to `count` entries from `cut` on, or back from it, and the cut beyond them if there are more.
    pub fn chronicle(&self, mut cut: Cut, backwards: bool, count: usize) -> Result<(Vec<Entry>, Option<Cut>)> {
        let (mut heads, mut entries) = (Vec::new(), Vec::new());
        for (strand, _) in cut.0 {
            heads.extend(self.next_to(&cut, strand, backwards)?);
        }
        while entries.len() < count {
            let is_nearer = |a: usize, b: usize| heads[a].is_before(&heads[b]) != backwards;
            let Some(nearest) =
                (0..heads.len()).reduce(|best, other| if is_nearer(other, best) { other } else { best })
            else {
                break;
            };
            let entry = heads.remove(nearest);
            let (strand, id) = entry.key();
            cut.0[strand] = if backwards { id } else { id.saturating_add(1) };
            heads.extend(self.next_to(&cut, strand, backwards)?);
            entries.push(entry);
        }
        Ok((entries, (!heads.is_empty()).then_some(cut)))
    }

    /// The cut just before an entry.
    pub fn cut_before(&self, entry: &Entry) -> Result<Cut> {
        let mut cut = Cut::start();
        for (strand, first) in &mut cut.0 {
            let Some(last) = self.outermost(strand, 0..=Id::MAX, true)? else { continue };
            let mut end = last.key().1.saturating_add(1);
            while *first < end {
                let middle = first.midpoint(end);
                match self.outermost(strand, middle..=Id::MAX, false)? {
                    Some(found) if found.is_before(entry) => *first = found.key().1.saturating_add(1),
                    _ => end = middle,
                }
            }
        }
        let (strand, id) = entry.key();
        cut.0[strand] = id;
        Ok(cut)
    }
}
