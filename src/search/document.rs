//! What of each record is searchable.

use std::ops::RangeInclusive;

use enum_map::{Enum, EnumMap};
use tantivy::schema::{FAST, Field, INDEXED, IndexRecordOption, Schema, TextFieldIndexing, TextOptions};
use tantivy::{TantivyDocument, Term};

use super::analysis::Terms;
use super::language::{self, Languages};
use super::passages::{Embedded, Passages};
use crate::base::error::Result;
use crate::meaning::TextKey;
use crate::model::{
    Checkpoint, Circle, Entity, EntityId, Event, Face, Id, Kind, Link, Message, Scene, Sort, View, Viewer, Witnesses,
    text,
};
use crate::store::{Class, RecordKey, RecordKind, WorldData};

/// The kinds of record that are searched.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Enum)]
pub enum Source {
    Entity,
    Scene,
    Event,
    Checkpoint,
    /// Its words count for both of its ends.
    Link,
    Message,
}

impl Source {
    pub fn all() -> impl Iterator<Item = Self> {
        EnumMap::from_fn(|source: Self| source).into_values()
    }

    fn of(kind: RecordKind) -> Option<Self> {
        match kind {
            RecordKind::Entity => Some(Self::Entity),
            RecordKind::Scene => Some(Self::Scene),
            RecordKind::Event => Some(Self::Event),
            RecordKind::Checkpoint => Some(Self::Checkpoint),
            RecordKind::Link => Some(Self::Link),
            RecordKind::Message => Some(Self::Message),
            RecordKind::World | RecordKind::Game | RecordKind::Imports | RecordKind::Provenance => None,
        }
    }
}

/// A searched record.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Key {
    pub source: Source,
    pub id: u64,
}

/// Whose events and messages are looked for.
#[derive(Clone, Copy)]
pub enum Witness {
    Character(EntityId),
    Everyone,
    Unrecorded,
}

impl Witness {
    pub(super) fn code(self) -> u64 {
        match self {
            Self::Character(id) => id.0,
            Self::Everyone => 0,
            Self::Unrecorded => u64::MAX,
        }
    }

    /// `involved` know a public record even if nobody recorded that.
    fn all_of(witnesses: &Witnesses, secret: bool, involved: &[EntityId]) -> Vec<Self> {
        let (others, involved) = match witnesses.circle {
            Circle::Everyone if !secret => (Some(Self::Everyone), &[][..]),
            Circle::Unrecorded if !secret => (Some(Self::Unrecorded), involved),
            _ => (None, &[][..]),
        };
        witnesses.ids.iter().chain(involved).copied().map(Self::Character).chain(others).collect()
    }
}

impl Key {
    pub fn of(record: RecordKey) -> Option<Self> {
        Some(Self { source: Source::of(record.kind)?, id: record.id })
    }

    fn bytes(self) -> Vec<u8> {
        [self.source.into_usize() as u64, self.id].into_iter().flat_map(u64::to_be_bytes).collect()
    }

    pub fn term(self) -> Term {
        Term::from_field_bytes(KEY, &self.bytes())
    }
}

/// The text fields, numbered as in the schema.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Part {
    /// An entity's name and aliases.
    Name = 0,
    Body = 1,
    /// Text that only the game master's view searches.
    Notes = 2,
    /// A link's.
    Relation = 3,
}

impl Part {
    pub const ALL: [Self; 4] = [Self::Name, Self::Body, Self::Notes, Self::Relation];
    /// Those that a record has of its own.
    pub const OWN: [Self; 3] = [Self::Name, Self::Body, Self::Notes];

    pub fn field(self) -> Field {
        Field::from_field_id(self as u32)
    }
}

const KEY: Field = Field::from_field_id(4);
/// The columns that have the keys of a document's public passages, and of its notes.
pub const PASSAGES: [&str; 2] = ["passages", "passages of notes"];

pub fn schema() -> Schema {
    let indexing =
        TextFieldIndexing::default().set_tokenizer("whitespace").set_index_option(IndexRecordOption::WithFreqs);
    let mut schema = Schema::builder();
    for name in ["name", "body", "notes", "relation"] {
        schema.add_text_field(name, TextOptions::default().set_indexing_options(indexing.clone()));
    }
    schema.add_bytes_field("key", INDEXED);
    for name in Facts::COLUMNS.into_iter().chain(PASSAGES) {
        schema.add_u64_field(name, FAST);
    }
    schema.add_u64_field("witness", INDEXED);
    schema.build()
}

pub const WITNESS: Field = Field::from_field_id(KEY.field_id() + 1 + (Facts::COLUMNS.len() + PASSAGES.len()) as u32);

/// What filters need to know of a document.
#[derive(Debug, Clone, Copy)]
pub struct Facts {
    pub id: u64,
    pub source: Source,
    /// Its kind and `active` are an entity's.
    pub class: Class,
    /// Set for an entity with hidden values, which has a document for each face.
    pub face: Option<Face>,
    /// An event that only records dice.
    pub is_roll: bool,
    public_languages: Languages,
    notes_languages: Languages,
}

/// A number for each of [`Facts::COLUMNS`].
pub type Cells = [u64; Facts::COLUMNS.len()];

impl Facts {
    pub const COLUMNS: [&str; 10] =
        ["id", "source", "kind", "secret", "active", "face", "character", "languages", "notes languages", "roll"];

    fn cells(self) -> Cells {
        let Self {
            id,
            source,
            class: Class { kind, secret, active },
            face,
            is_roll,
            public_languages,
            notes_languages,
        } = self;
        let (face, character) = match face {
            None => (0, 0),
            Some(Face::Truth) => (1, 0),
            Some(Face::Players) => (2, 0),
            Some(Face::Character(id)) => (3, id.0),
        };
        let source = source.into_usize() as u64;
        let languages = [public_languages, notes_languages].map(u64::from);
        [
            id,
            source,
            kind as u64,
            secret.into(),
            active.into(),
            face,
            character,
            languages[0],
            languages[1],
            is_roll.into(),
        ]
    }

    pub fn from_cells([id, source, kind, secret, active, face, character, public, notes, roll]: Cells) -> Option<Self> {
        let faces = [None, Some(Face::Truth), Some(Face::Players), Some(Face::Character(EntityId(character)))];
        Some(Self {
            id,
            source: Source::all().nth(source as usize)?,
            class: Class { kind: *Kind::ALL.get(kind as usize)?, secret: secret != 0, active: active != 0 },
            face: *faces.get(face as usize)?,
            is_roll: roll != 0,
            public_languages: public.try_into().ok()?,
            notes_languages: notes.try_into().ok()?,
        })
    }

    /// Of a link this says nothing: that depends on its ends too.
    pub fn is_in(&self, view: &View) -> bool {
        let sort = match self.source {
            Source::Entity => Sort::Entity,
            Source::Event => Sort::Event,
            Source::Message => Sort::Message,
            Source::Scene | Source::Checkpoint => return !matches!(view.viewer, Viewer::Mind(_)),
            Source::Link => return true,
        };
        view.sees_any(sort, self.id, self.class.secret)
            && self.face.is_none_or(|face| face == view.face_of(EntityId(self.id)))
    }

    pub fn languages(&self, part: Part) -> Languages {
        match part {
            // A name need not be in the language of its description.
            Part::Name => self.public_languages | language::UNKNOWN,
            Part::Body | Part::Relation => self.public_languages,
            Part::Notes => self.notes_languages,
        }
    }
}

#[derive(Default)]
struct Draft {
    name: Terms,
    body: Terms,
    notes: Terms,
    relation: Terms,
    class: Option<Class>,
    secret: bool,
    is_roll: bool,
    witnesses: Vec<Witness>,
}

impl Draft {
    /// Players are not shown where a link with a label leads.
    fn add_public(&mut self, text: &str) {
        let (shown, targets) = text::as_read(text);
        self.body.add(&shown);
        targets.into_iter().for_each(|target| self.notes.add(target));
    }
}

trait Searchable: Embedded {
    fn fill(&self, draft: &mut Draft);

    fn documents(self, source: Source) -> Vec<TantivyDocument> {
        vec![self.document(source, None)]
    }

    fn document(&self, source: Source, face: Option<Face>) -> TantivyDocument {
        /// Stop words that it takes to believe in a text's language.
        const ENOUGH: u32 = 3;
        let mut draft = Draft::default();
        self.fill(&mut draft);
        let class = draft.class.unwrap_or(Class { kind: Kind::Note, secret: draft.secret, active: true });
        let facts = Facts {
            id: self.id().raw(),
            source,
            class,
            face,
            is_roll: draft.is_roll,
            public_languages: draft.body.evidence.languages(ENOUGH),
            notes_languages: draft.notes.evidence.languages(ENOUGH),
        };
        let mut document = TantivyDocument::default();
        for (part, terms) in Part::ALL.into_iter().zip([draft.name, draft.body, draft.notes, draft.relation]) {
            document.add_text(part.field(), terms.text);
        }
        draft.witnesses.iter().for_each(|witness| document.add_u64(WITNESS, witness.code()));
        document.add_bytes(KEY, &Key { source, id: self.id().raw() }.bytes());
        for (column, cell) in (KEY.field_id() + 1..).zip(facts.cells()) {
            document.add_u64(Field::from_field_id(column), cell);
        }
        let Passages { public, notes } = self.passages();
        for (column, texts) in (KEY.field_id() + 1 + Facts::COLUMNS.len() as u32..).zip([public, notes]) {
            texts.iter().for_each(|text| document.add_u64(Field::from_field_id(column), TextKey::of(text).0));
        }
        document
    }
}

impl Searchable for Entity {
    /// Each face is a whole document, so that a hidden value moves no other view's ranking.
    fn documents(self, source: Source) -> Vec<TantivyDocument> {
        if self.hidden.is_empty() {
            return vec![self.document(source, None)];
        }
        let document = |face: Face| {
            let mut own = self.clone().into_face(face);
            if face != Face::Truth {
                own.gm_notes.clear();
            }
            own.document(source, Some(face))
        };
        self.faces().into_iter().map(document).collect()
    }

    fn fill(&self, draft: &mut Draft) {
        self.names().for_each(|name| draft.name.add(name));
        [&self.description, &self.status, &self.role]
            .into_iter()
            .chain(&self.tags)
            .chain(self.triggers.iter().filter(|_| self.active))
            .for_each(|text| draft.add_public(text));
        self.attributes.iter().for_each(|attribute| draft.add_public(&attribute.text()));
        self.timers.iter().for_each(|timer| draft.add_public(&timer.name));
        self.conditions.iter().for_each(|condition| draft.add_public(&condition.name));
        draft.notes.add(&self.gm_notes);
        draft.class = Some(Class { kind: self.kind, secret: self.secret, active: self.active });
    }
}

impl Searchable for Event {
    fn fill(&self, draft: &mut Draft) {
        draft.add_public(&self.summary());
        draft.secret = self.secret;
        draft.is_roll = !self.rolls().is_empty();
        // Dice fall at the table, and not in the story.
        if !draft.is_roll || self.secret {
            draft.witnesses = Witness::all_of(&self.witnesses, self.secret, &self.entities);
        }
    }
}

impl Searchable for Checkpoint {
    fn fill(&self, draft: &mut Draft) {
        draft.add_public(&self.title);
        draft.add_public(&self.player_recap);
        draft.notes.add(&self.gm_notes);
    }
}

impl Searchable for Scene {
    fn fill(&self, draft: &mut Draft) {
        draft.add_public(&self.title);
        draft.add_public(&self.summary);
    }
}

impl Searchable for Link {
    fn fill(&self, draft: &mut Draft) {
        draft.relation.add(&self.relation);
    }
}

impl Searchable for Message {
    fn fill(&self, draft: &mut Draft) {
        if self.is_masked {
            draft.notes.add(&self.speaker);
        } else if self.turn().is_none() {
            draft.add_public(&self.speaker);
        }
        draft.witnesses = Witness::all_of(&self.witnesses, self.secret, &[]);
        draft.add_public(&self.text);
        draft.secret = self.secret;
    }
}

pub type Documents<'a> = Box<dyn Iterator<Item = Result<TantivyDocument>> + 'a>;

/// The documents of one source's records within `ids`.
pub fn documents(data: WorldData<'_>, source: Source, ids: RangeInclusive<u64>) -> Result<Documents<'_>> {
    fn of<R: Searchable>(data: WorldData<'_>, source: Source, ids: RangeInclusive<u64>) -> Result<Documents<'_>> {
        Ok(Box::new(data.scan::<R>(Id::from_raw(*ids.start())..=Id::from_raw(*ids.end()))?.flat_map(move |record| {
            match record {
                Ok(record) => record.documents(source).into_iter().map(Ok).collect(),
                Err(failure) => vec![Err(failure)],
            }
        })))
    }
    match source {
        Source::Entity => of::<Entity>(data, source, ids),
        Source::Scene => of::<Scene>(data, source, ids),
        Source::Event => of::<Event>(data, source, ids),
        Source::Checkpoint => of::<Checkpoint>(data, source, ids),
        Source::Link => of::<Link>(data, source, ids),
        Source::Message => of::<Message>(data, source, ids),
    }
}
