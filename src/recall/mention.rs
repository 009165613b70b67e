//! Which entities a message mentions.

use std::collections::{BTreeMap, HashSet};

use crate::base::error::Result;
use crate::campaign::Reader;
use crate::model::text::{self, Shape};
use crate::model::{Entity, EntityId, Kind};
use crate::search::{Searcher, Word, content_words};

const MOST: usize = 200;
/// A word in more names than this points at none of them by itself.
const SHARED_BY: usize = 3;
/// Nor are that many read to see whether the word is the whole name.
const CHECKED: usize = 30;

/// Whole names and aliases first, then triggers, then parts of names, inflected or misspelt.
pub fn mentioned(reader: &Reader, searcher: &Searcher, message: &str, words: &[Word]) -> Result<Vec<Entity>> {
    let plain = text::words(message);
    let mut spotted = reader.spot_names(&plain)?;
    spotted.retain(|found| {
        plain.len() == 1 || !matches!(&plain[found.words.clone()], [only] if is_filler(only, message, words))
    });
    let mut used: HashSet<&str> =
        spotted.iter().flat_map(|found| &plain[found.words.clone()]).map(String::as_str).collect();
    let is_used = |word: &Word| text::words(&word.folded).iter().all(|part| used.contains(part.as_str()));
    let mut seen = HashSet::new();
    let mut entities =
        reader.entities(spotted.iter().map(|found| found.entity).filter(|&id| seen.insert(id)).take(MOST))?;

    entities.extend(reader.triggered_by(message, MOST)?.into_iter().filter(|entity| seen.insert(entity.id)));

    // For each entity: the words that are in its names, and in how many names each is.
    let mut candidates: BTreeMap<EntityId, Vec<(&Word, usize, bool)>> = BTreeMap::new();
    for word in words.iter().filter(|word| {
        !is_used(word) && !is_number(&word.folded) && word.length() >= if word.shape == Shape::Glyph { 2 } else { 3 }
    }) {
        let found = searcher.named_by(word)?;
        for &id in &found.entities {
            candidates.entry(id).or_default().push((word, found.entities.len(), found.ordinary));
        }
    }
    // In "silver daggers", neither word also mentions everything else that has it.
    let paired: HashSet<&str> =
        candidates.values().filter(|words| words.len() > 1).flatten().map(|(word, ..)| word.folded.as_str()).collect();
    candidates.retain(|id, words| {
        !seen.contains(id) && (words.len() > 1 || words[0].1 <= CHECKED && !paired.contains(words[0].0.folded.as_str()))
    });
    let mut candidates: Vec<_> = candidates.into_iter().collect();
    candidates.sort_by_key(|(_, words)| std::cmp::Reverse(words.len()));
    let mut partial = Vec::new();
    for (id, words) in candidates.into_iter().take(MOST) {
        let Some(entity) = reader.entity(id)? else { continue };
        if entity.names().any(|name| content_words(name).len() <= words.len() || is_article_and_word(name)) {
            used.extend(words.iter().map(|(word, ..)| word.folded.as_str()));
            entities.push(entity);
        } else {
            partial.push((entity, words));
        }
    }
    let is_distinctive = |entity: &Entity, &(word, names, ordinary): &(&Word, usize, bool)| {
        names <= SHARED_BY
            && !used.contains(word.folded.as_str())
            && (word.capitalized || stands_for(word, ordinary, entity))
    };
    partial.retain(|(entity, words)| words.iter().any(|word| is_distinctive(entity, word)));
    Ok(entities.into_iter().chain(partial.into_iter().map(|(entity, _)| entity)).collect())
}

fn is_number(word: &str) -> bool {
    word.chars().all(|c| c.is_ascii_digit())
}

/// A word that any message may have, whoever is called so: "I", "12", or "will" without a capital.
fn is_filler(word: &str, message: &str, content: &[Word]) -> bool {
    let is_capitalized =
        |piece: text::Piece| piece.text.starts_with(char::is_uppercase) && text::fold(piece.text) == word;
    is_number(word)
        || content.iter().all(|own| own.folded != word)
            && (word.len() <= 2 || !text::pieces(message).any(is_capitalized))
}

/// "Die Unterseite", "La Roca": too short to show its language, and so its stop words.
fn is_article_and_word(name: &str) -> bool {
    const ARTICLES: [&str; 14] =
        ["der", "die", "das", "le", "la", "les", "l", "el", "los", "las", "il", "lo", "de", "het"];
    matches!(&text::words(name)[..], [first, _] if ARTICLES.contains(&first.as_str()))
}

/// People go by their first name however often it is used, and by any other. A thing goes by its
/// noun or by an unusual word: "the mill" is the Old Mill, and "the old man" is not.
fn stands_for(word: &Word, ordinary: bool, entity: &Entity) -> bool {
    let is_word = |own: Option<&String>| own.is_some_and(|own| text::prefix(own, 3) == text::prefix(&word.folded, 3));
    let is_person = entity.kind == Kind::Character;
    let is_long = word.length() >= if is_person { 4 } else { 7 };
    let is_first_name = is_person && is_long && entity.names().any(|name| is_word(text::words(name).first()));
    is_first_name
        || !ordinary
            && (word.shape == Shape::Glyph || is_long || entity.names().any(|name| is_word(text::words(name).last())))
}
