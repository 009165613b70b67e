//! The texts of a record that get a vector.

use crate::meaning::TextKey;
use crate::model::{Checkpoint, Entity, Event, Link, Message, Scene, text};
use crate::store::Record;

/// A vector of more blurs what the text says.
const PASSAGE_BYTES: usize = 700;
/// A sentence with fewer says too little by itself.
const SENTENCE_BYTES: usize = 40;

/// The game master's notes never share a vector with what players see.
#[derive(Default)]
pub struct Passages {
    pub public: Vec<String>,
    pub notes: Vec<String>,
}

/// Whole sentences, as many as fit. Adding to a text changes only its last part.
fn parts(whole: &str) -> Vec<&str> {
    let mut parts = Vec::new();
    let mut start = 0;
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
    fn new(public: impl IntoIterator<Item = impl AsRef<str>>, notes: Vec<String>) -> Self {
        Self { public: public.into_iter().map(|own| text::as_read(own.as_ref()).0.into()).collect(), notes }
    }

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
        let public = std::iter::once(first).chain(public.map(|part| format!("{name}: {part}")));
        Passages::new(public, titled(&self.name, &self.gm_notes))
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
        let summary = self.summary();
        let mut public = parts(&summary);
        let sentences = text::sentences(&summary, PASSAGE_BYTES).into_iter().map(|span| summary[span].trim());
        let sentences: Vec<&str> =
            sentences.filter(|own| own.len() >= SENTENCE_BYTES && !public.contains(own)).collect();
        public.extend(sentences);
        Passages::new(public, Vec::new())
    }
}

impl Embedded for Checkpoint {
    fn passages(&self) -> Passages {
        Passages::new(titled(&self.title, &self.player_recap), titled(&self.title, &self.gm_notes))
    }
}

impl Embedded for Scene {
    fn passages(&self) -> Passages {
        let whole = format!("{}: {}", self.title, self.summary);
        Passages::new(parts(&whole), Vec::new())
    }
}

impl Embedded for Message {
    fn passages(&self) -> Passages {
        Passages::new(titled(if self.is_masked { Self::SOMEONE } else { &self.speaker }, &self.text), Vec::new())
    }
}

impl Embedded for Link {
    fn passages(&self) -> Passages {
        Passages::default()
    }
}
