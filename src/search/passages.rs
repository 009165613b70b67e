//! The texts of a record that get a vector, and the order in which they get it.

use std::collections::BTreeSet;
use std::ops::RangeInclusive;

use enum_map::EnumMap;

use super::cache::Mark;
use super::document::{Key, Source};
use crate::error::Result;
use crate::meaning::TextKey;
use crate::model::{Checkpoint, Entity, Event, Id, Link, Scene, Turn, text};
use crate::store::{Record, WorldData};

/// A vector of more blurs what the text says.
const PASSAGE_BYTES: usize = 700;
/// A sentence with fewer says too little by itself.
const SENTENCE_BYTES: usize = 40;
/// The records of each source that are read at a time.
const BATCH: usize = 32;

/// The game master's notes never share a vector with what players see.
#[derive(Default)]
pub struct Passages {
    pub public: Vec<String>,
    pub notes: Vec<String>,
}

/// Whole sentences, as many as fit. Adding to a text changes only its last part.
fn parts(whole: &str) -> Vec<&str> {
    let (mut parts, mut start) = (Vec::new(), 0);
    for sentence in text::sentences(whole, PASSAGE_BYTES) {
        if sentence.end - start > PASSAGE_BYTES {
            parts.push(&whole[start..sentence.start]);
            start = sentence.start;
        }
    }
    parts.push(&whole[start..]);
    parts.into_iter().map(str::trim).filter(|part| !part.is_empty()).collect()
}

/// Each part says what it is a part of.
fn titled(title: &str, whole: &str) -> Vec<String> {
    parts(whole).into_iter().map(|part| format!("{}: {part}", text::prefix(title, 100))).collect()
}

pub trait Embedded: Record {
    /// Of the truth, if it is an entity.
    fn passages(&self) -> Passages;

    fn all_texts(self) -> Vec<String> {
        let Passages { public, notes } = self.passages();
        [public, notes].concat()
    }
}

impl Passages {
    pub fn find(self, key: TextKey) -> Option<String> {
        self.public.into_iter().chain(self.notes).find(|text| TextKey::of(text) == key)
    }
}

impl Embedded for Entity {
    /// Without attributes and whereabouts, which change every turn.
    fn passages(&self) -> Passages {
        let mut public = parts(&self.description).into_iter();
        let facts = self.aliases.iter().take(5).chain([&self.role, &self.status]).map(|fact| text::prefix(fact, 200));
        let facts: Vec<&str> = facts.chain(public.next()).filter(|fact| !fact.is_empty()).collect();
        let name = text::prefix(&self.name, 100);
        let first = if facts.is_empty() { name.into() } else { format!("{name}: {}", facts.join(". ")) };
        let public = std::iter::once(first).chain(public.map(|part| format!("{name}: {part}"))).collect();
        Passages { public, notes: titled(&self.name, &self.gm_notes) }
    }

    fn all_texts(self) -> Vec<String> {
        let others = self.faces().into_iter().skip(1).flat_map(|face| self.clone().into_face(face).passages().public);
        let Passages { public, notes } = self.passages();
        public.into_iter().chain(notes).chain(others).collect()
    }
}

impl Embedded for Event {
    /// Its sentences too: a question is mostly about one of the things that an event tells.
    fn passages(&self) -> Passages {
        let mut public = parts(&self.summary);
        let sentences = text::sentences(&self.summary, PASSAGE_BYTES).into_iter().map(|span| self.summary[span].trim());
        let sentences: Vec<&str> = sentences.filter(|own| own.len() >= SENTENCE_BYTES && !public.contains(own)).collect();
        public.extend(sentences);
        Passages { public: public.into_iter().map(Into::into).collect(), notes: Vec::new() }
    }
}

impl Embedded for Checkpoint {
    fn passages(&self) -> Passages {
        Passages { public: titled(&self.title, &self.player_recap), notes: titled(&self.title, &self.gm_notes) }
    }
}

impl Embedded for Scene {
    fn passages(&self) -> Passages {
        let whole = format!("{}: {}", self.title, self.summary);
        Passages { public: parts(&whole).into_iter().map(Into::into).collect(), notes: Vec::new() }
    }
}

impl Embedded for Turn {
    fn passages(&self) -> Passages {
        let whole = format!("{}\n{}", self.action, self.narrative);
        Passages { public: parts(&whole).into_iter().map(Into::into).collect(), notes: Vec::new() }
    }
}

impl Embedded for Link {
    fn passages(&self) -> Passages {
        Passages::default()
    }
}

/// Adds the texts of the last records within `ids`, and returns the first one's ID.
fn add_last(texts: &mut Vec<String>, data: WorldData, source: Source, ids: RangeInclusive<Id>) -> Result<Option<Id>> {
    fn of<R: Embedded>(texts: &mut Vec<String>, data: WorldData, ids: RangeInclusive<Id>) -> Result<Option<Id>> {
        let mut first = None;
        for record in data.scan::<R>(ids)?.rev().take(BATCH) {
            let record = record?;
            first = Some(record.id());
            texts.extend(record.all_texts());
        }
        Ok(first)
    }
    match source {
        Source::Entity => of::<Entity>(texts, data, ids),
        Source::Scene => of::<Scene>(texts, data, ids),
        Source::Event => of::<Event>(texts, data, ids),
        Source::Checkpoint => of::<Checkpoint>(texts, data, ids),
        Source::Turn => of::<Turn>(texts, data, ids),
        Source::Link => Ok(None),
    }
}

/// What is left of a walk through a world's texts: whatever has changed since it began, then the rest, newest first.
#[derive(Default)]
pub struct Backlog {
    /// The revision up to which changes are noted.
    mark: Option<Mark>,
    changed: BTreeSet<(Id, Source)>,
    /// The highest ID that the walk has not passed.
    next: EnumMap<Source, Option<Id>>,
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
                let changed = data.changed_between(known.revision, now.revision)?;
                self.changed.extend(changed.into_iter().filter_map(Key::of).map(|key| (key.id, key.source)));
            }
            _ => self.next = EnumMap::from_fn(|_| Some(Id::MAX)),
        }
        Ok(())
    }
}
