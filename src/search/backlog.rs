//! The order in which a world's texts get their vectors.

use std::collections::BTreeSet;
use std::ops::RangeInclusive;

use enum_map::EnumMap;

use super::cache::Mark;
use super::document::Source;
use super::passages::Embedded;
use crate::base::error::Result;
use crate::model::{Checkpoint, Entity, Event, Id, Message, Scene};
use crate::store::WorldData;

/// The records of each source that are read at a time.
const BATCH: usize = 32;

/// Adds the texts of the last records within `ids`, and returns the first one's ID.
fn add_last(texts: &mut Vec<String>, data: WorldData, source: Source, ids: RangeInclusive<u64>) -> Result<Option<u64>> {
    fn of<R: Embedded>(texts: &mut Vec<String>, data: WorldData, ids: RangeInclusive<u64>) -> Result<Option<u64>> {
        let mut first = None;
        for record in data.scan::<R>(Id::from_raw(*ids.start())..=Id::from_raw(*ids.end()))?.rev().take(BATCH) {
            let record = record?;
            first = Some(record.id().raw());
            texts.extend(record.all_texts());
        }
        Ok(first)
    }
    match source {
        Source::Entity => of::<Entity>(texts, data, ids),
        Source::Scene => of::<Scene>(texts, data, ids),
        Source::Event => of::<Event>(texts, data, ids),
        Source::Checkpoint => of::<Checkpoint>(texts, data, ids),
        Source::Message => of::<Message>(texts, data, ids),
        Source::Link => Ok(None),
    }
}

/// What is left of a walk through a world's texts: whatever has changed since it began, then the rest, newest first.
#[derive(Default)]
pub struct Backlog {
    /// The revision up to which changes are noted.
    mark: Option<Mark>,
    changed: BTreeSet<(u64, Source)>,
    /// The highest ID that the walk has not passed.
    next: EnumMap<Source, Option<u64>>,
}

impl Backlog {
    /// `None` if nothing is left for now.
    pub fn next(&mut self, data: WorldData) -> Result<Option<Vec<String>>> {
        self.note_changes(data)?;
        let mut texts = Vec::new();
        if self.changed.is_empty() && self.next.values().all(Option::is_none) {
            return Ok(None);
        } else if self.changed.is_empty() {
            for (source, next) in &mut self.next {
                if let Some(last) = *next {
                    *next = add_last(&mut texts, data, source, 0..=last)?.and_then(|first| first.checked_sub(1));
                }
            }
        }
        for (id, source) in std::iter::from_fn(|| self.changed.pop_last()).take(BATCH) {
            add_last(&mut texts, data, source, id..=id)?;
        }
        Ok(Some(texts))
    }

    fn note_changes(&mut self, data: WorldData) -> Result<()> {
        let now = Mark::of(data)?;
        match self.mark.replace(now) {
            Some(known) if known == now => {}
            Some(known) if known.is_in(data)? => {
                self.changed.extend(known.changed_until(now, data)?.into_iter().map(|key| (key.id, key.source)));
            }
            _ => self.next = EnumMap::from_fn(|_| Some(u64::MAX)),
        }
        Ok(())
    }
}
