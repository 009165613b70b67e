//! Whom a stored text names: the one rule for links on pages, an entity's story, and an event's witnesses.

use std::cell::RefCell;
use std::collections::HashMap;
use std::ops::Range;

use super::reader::Reader;
use crate::base::error::Result;
use crate::model::text::{self, Piece, Shape};
use crate::model::{Entity, EntityId, Kind, distinct_ids};
use crate::store::Index;

/// The words, or glyphs, of the longest name that is found.
const LONGEST: usize = 12;
/// Of the names that start or end alike, so many are read.
const NAMESAKES: usize = 6;
const TITLES: &str = "lord lady sir dame king queen prince princess duke baron count captain general brother sister father mother \
    master mistress doctor dr professor guard sergeant commander chief elder high saint old young little big black white red grey gray";
/// First names that also start a question or a wish, and what then follows them.
const VERBS: [&str; 5] = ["will", "may", "mark", "grant", "hope"];
const SUBJECTS: &str = "i you he she it we they the a an this that these those my your his her our their there";

pub struct Mention {
    pub entity: EntityId,
    pub span: Range<usize>,
    /// It has a capital or several words, unlike "the lantern" for Lantern.
    pub is_written_as_name: bool,
}

/// It remembers what it has looked up, so one serves many texts.
pub struct Mentions<'a> {
    reader: &'a Reader<'a>,
    starts: RefCell<HashMap<String, Vec<(String, EntityId)>>>,
    people: RefCell<HashMap<String, Option<EntityId>>>,
}

fn is_among(word: &str, list: &str) -> bool {
    list.split_whitespace().any(|own| own == word)
}

/// The first name and the surname, by which a person also goes.
fn parts_of(entity: &Entity) -> Vec<String> {
    let words = text::words(&entity.name);
    let end = words.iter().position(|word| is_among(word, "the of")).unwrap_or(words.len());
    let start =
        words[..end].iter().rposition(|word| is_among(word, TITLES)).filter(|&at| at + 1 < end).map_or(0, |at| at + 1);
    let own = if entity.kind == Kind::Character && words.len() > 1 { &words[start..end] } else { &[] };
    let ends = own
        .first()
        .filter(|_| start == 0 || own.len() == 1)
        .into_iter()
        .chain(own.last().filter(|_| end == words.len()));
    text::distinct(
        ends.filter(|word| word.chars().count() > 2 && word.contains(char::is_alphabetic) && !is_among(word, TITLES)),
    )
}

impl<'a> Mentions<'a> {
    pub fn new(reader: &'a Reader<'a>) -> Self {
        Self { reader, starts: RefCell::default(), people: RefCell::default() }
    }

    /// The phrases of which a text that names `entity` has one.
    pub fn callings(entity: &Entity) -> Vec<String> {
        let whole = entity.names().take(LONGEST).map(|name| text::phrase(text::prefix(name, 100)));
        text::distinct(whole.map(|name| name.strip_prefix("the ").unwrap_or(&name).to_owned()).chain(parts_of(entity)))
    }

    /// In the order of the text. Namesakes share a span.
    pub fn in_text(&self, whole: &str) -> Result<Vec<Mention>> {
        let pieces: Vec<Piece> = text::pieces(whole).filter(|piece| piece.shape != Shape::Symbol).collect();
        let words: Vec<String> = pieces.iter().map(|piece| text::fold(piece.text)).collect();
        let (mut found, mut at) = (Vec::new(), 0);
        while at < words.len() {
            let has_capital = !pieces[at].text.starts_with(char::is_lowercase);
            let (mut ids, count) = self.whole_name(&words[at..])?;
            if ids.is_empty() && has_capital {
                ids.extend(self.person(&words[at])?);
            }
            let span = pieces[at].start..pieces[at + count - 1].end();
            let is_verb = count == 1
                && VERBS.contains(&words[at].as_str())
                && words.get(at + 1).is_some_and(|next| is_among(next, SUBJECTS));
            let starts_sentence = !whole[..span.start].trim_end().ends_with(|c: char| c.is_alphanumeric() || c == ',');
            let is_written_as_name =
                count > 1 || has_capital && words[at].len() > 2 && words[at].contains(char::is_alphabetic);
            let spans_sentences = whole[span.clone()].contains(['!', '?', '。']);
            if !(is_verb && starts_sentence || spans_sentences) {
                found.extend(ids.into_iter().map(|entity| Mention { entity, span: span.clone(), is_written_as_name }));
            }
            at += count;
        }
        Ok(found)
    }

    /// Whether a text is about `entity`. A person's name needs its capital.
    pub fn names(&self, whole: &str, entity: &Entity) -> Result<bool> {
        let needs_capital =
            entity.kind == Kind::Character && entity.name.starts_with(char::is_uppercase) && entity.name.len() > 2;
        Ok(self.in_text(whole)?.iter().any(|own| own.entity == entity.id && (own.is_written_as_name || !needs_capital)))
    }

    fn starting(&self, phrase: &str) -> Result<Vec<(String, EntityId)>> {
        if let Some(known) = self.starts.borrow().get(phrase) {
            return Ok(known.clone());
        }
        let found = self.reader.names_from(Index::Named, phrase, NAMESAKES)?;
        self.starts.borrow_mut().insert(phrase.into(), found.clone());
        Ok(found)
    }

    /// The entities with the longest name that `words` start with, also without its "The", and its length.
    fn whole_name(&self, words: &[String]) -> Result<(Vec<EntityId>, usize)> {
        let mut best = (Vec::new(), 1);
        for article in ["", "the "] {
            for count in 1..=words.len().min(LONGEST) {
                let phrase = format!("{article}{}", words[..count].join(" "));
                let found = self.starting(&phrase)?;
                let named = distinct_ids(found.iter().filter(|(name, _)| *name == phrase).map(|(_, id)| *id));
                if !named.is_empty() && (best.0.is_empty() || count > best.1) {
                    best = (named, count);
                }
                if found.is_empty() {
                    break;
                }
            }
        }
        Ok(best)
    }

    /// The one character who goes by this word, also with the "s" of a possessive.
    fn person(&self, word: &str) -> Result<Option<EntityId>> {
        if let Some(known) = self.people.borrow().get(word) {
            return Ok(*known);
        }
        let mut people = Vec::new();
        for own in [Some(word), word.strip_suffix('s').filter(|stem| stem.len() > 2)].into_iter().flatten() {
            let backwards: String = own.chars().rev().collect();
            let named = self.starting(own)?.into_iter().chain(self.reader.names_from(
                Index::NamedBackwards,
                &backwards,
                NAMESAKES,
            )?);
            people = self.reader.entities(distinct_ids(named.map(|(_, id)| id)))?;
            people.retain(|entity| {
                entity.kind == Kind::Character && Self::callings(entity).iter().any(|calling| calling == own)
            });
            if !people.is_empty() {
                break;
            }
        }
        let only = if let [only] = &people[..] { Some(only.id) } else { None };
        self.people.borrow_mut().insert(word.into(), only);
        Ok(only)
    }
}
