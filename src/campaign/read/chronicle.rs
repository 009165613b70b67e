//! The whole story in one order. Each strand keeps its own order, by ID, and they interleave by time.

use std::ops::RangeInclusive;

use enum_map::{Enum, EnumMap};

use super::reader::Reader;
use crate::base::error::Result;
use crate::model::{Checkpoint, Event, EventId, Id, Message, Scene, Timestamp};

/// In the order in which one moment has them.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Enum)]
pub enum Strand {
    Message,
    Scene,
    Event,
    Checkpoint,
}

#[derive(Clone)]
pub enum Happening {
    Message(Message),
    Scene(Scene),
    Event(Event),
    Checkpoint(Checkpoint),
}

/// A place between two entries: for each strand, the first ID that is not before it.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Cut(pub EnumMap<Strand, u64>);

impl Cut {
    pub fn start() -> Self {
        Self(EnumMap::from_fn(|_| 0))
    }

    pub fn end() -> Self {
        Self(EnumMap::from_fn(|_| u64::MAX))
    }
}

impl Happening {
    pub fn key(&self) -> (Strand, u64) {
        match self {
            Self::Message(message) => (Strand::Message, message.id.0),
            Self::Scene(scene) => (Strand::Scene, scene.id.0),
            Self::Event(event) => (Strand::Event, event.id.0),
            Self::Checkpoint(checkpoint) => (Strand::Checkpoint, checkpoint.id.0),
        }
    }

    pub fn time(&self) -> Timestamp {
        match self {
            Self::Message(Message { created_at, .. })
            | Self::Scene(Scene { created_at, .. })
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
    pub fn entry(&self, strand: Strand, id: u64) -> Result<Option<Happening>> {
        self.outermost(strand, id..=id, false)
    }

    /// The first in view within `ids`, or the last.
    fn outermost(&self, strand: Strand, ids: RangeInclusive<u64>, is_last: bool) -> Result<Option<Happening>> {
        fn end<T>(mut all: impl DoubleEndedIterator<Item = Result<T>>, is_last: bool) -> Result<Option<T>> {
            if is_last { all.next_back() } else { all.next() }.transpose()
        }
        fn typed<I: Id>(ids: &RangeInclusive<u64>) -> RangeInclusive<I> {
            I::from_raw(*ids.start())..=I::from_raw(*ids.end())
        }
        Ok(match strand {
            Strand::Message => end(self.messages(typed(&ids))?, is_last)?.map(Happening::Message),
            Strand::Scene => match end(self.data.scan(typed(&ids))?, is_last)? {
                Some(stored) => Some(Happening::Scene(self.show_scene(stored)?)),
                None => None,
            },
            Strand::Checkpoint => match end(self.data.scan(typed(&ids))?, is_last)? {
                Some(stored) => Some(Happening::Checkpoint(self.show_checkpoint(stored)?)),
                None => None,
            },
            Strand::Event => {
                let mut ends = Vec::new();
                for shelf in self.timeline_shelves() {
                    ends.extend(end(self.data.ids_under(shelf, "", typed::<EventId>(&ids))?, is_last)?);
                }
                let id = if is_last { ends.iter().max() } else { ends.iter().min() };
                id.map_or(Ok(None), |&id| self.event(id))?.map(Happening::Event)
            }
        })
    }

    fn next_to(&self, cut: &Cut, strand: Strand, backwards: bool) -> Result<Option<Happening>> {
        match (backwards, cut.0[strand]) {
            (true, 0) => Ok(None),
            (true, first) => self.outermost(strand, 0..=first - 1, true),
            (false, first) => self.outermost(strand, first..=u64::MAX, false),
        }
    }

    /// Up to `count` entries from `cut` on, or back from it, and the cut beyond them if there are more.
    pub fn chronicle(&self, mut cut: Cut, backwards: bool, count: usize) -> Result<(Vec<Happening>, Option<Cut>)> {
        let mut heads = Vec::new();
        let mut entries = Vec::new();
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
    pub fn cut_before(&self, entry: &Happening) -> Result<Cut> {
        let mut cut = Cut::start();
        for (strand, first) in &mut cut.0 {
            let Some(last) = self.outermost(strand, 0..=u64::MAX, true)? else { continue };
            let mut end = last.key().1.saturating_add(1);
            while *first < end {
                let middle = first.midpoint(end);
                match self.outermost(strand, middle..=u64::MAX, false)? {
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
