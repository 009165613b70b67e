//! The names in a text, as links.

use maud::{Markup, html};

use super::page::Page;
use crate::base::error::Result;
use crate::model::text::{self, Piece, Shape};
use crate::model::{EntityId, Kind};

/// The words, or glyphs, of the longest name that is found.
const LONGEST: usize = 12;

impl Page<'_> {
    fn names_from(&self, phrase: &str) -> Result<Vec<(String, EntityId)>> {
        if let Some(known) = self.names.0.borrow().get(phrase) {
            return Ok(known.clone());
        }
        let found = self.reader.names_from(phrase, 2)?;
        self.names.0.borrow_mut().insert(phrase.into(), found.clone());
        Ok(found)
    }

    /// The entity that the first words name, and how many they are.
    fn name_at(&self, words: &[Piece]) -> Result<Option<(EntityId, usize)>> {
        let (mut phrase, mut best, mut first) = (String::new(), None, Vec::new());
        for (count, word) in (1..).zip(words).take(LONGEST) {
            phrase.extend([if count > 1 { " " } else { "" }, &text::fold(word.text)]);
            let found = self.names_from(&phrase)?;
            if found.is_empty() {
                break;
            }
            best = found.iter().find(|(name, _)| *name == phrase).map(|(_, id)| (*id, count)).or(best);
            first = if count == 1 { found } else { first };
        }
        // One word alone is a name only if it is written as one.
        let word = words[0].text;
        let is_written_as_name = word.starts_with(char::is_uppercase) && word.chars().count() > 2;
        if best.is_some() {
            return Ok(best.filter(|(_, count)| *count > 1 || is_written_as_name));
        }
        // A person also goes by a first name that nobody shares.
        let [(_, id)] = first[..] else { return Ok(None) };
        let is_first_name = is_written_as_name && word != "The" && !crate::recall::is_title(&text::fold(word));
        let person = if is_first_name { self.reader.entity(id)? } else { None };
        Ok(person.filter(|person| person.kind == Kind::Character && person.name.starts_with(word)).map(|_| (id, 1)))
    }

    /// Each entity once. `linked` has those that are already.
    pub fn with_names_linked(&self, plain: &str, linked: &mut Vec<EntityId>) -> Result<Markup> {
        let words: Vec<Piece> = text::pieces(plain).filter(|piece| piece.shape != Shape::Symbol).collect();
        let (mut parts, mut written, mut at) = (Vec::new(), 0, 0);
        while at < words.len() {
            let found = self.name_at(&words[at..])?;
            let count = found.map_or(1, |(_, count)| count);
            let span = words[at].start..words[at + count - 1].end();
            if let Some((id, _)) =
                found.filter(|(id, _)| !linked.contains(id) && !plain[span.clone()].contains(['!', '?', '。']))
            {
                linked.push(id);
                parts.push(
                    html! { (plain[written..span.start]) a href=(self.entity_url(id)) { (plain[span.clone()]) } },
                );
                written = span.end;
            }
            at += count;
        }
        Ok(html! { @for part in parts { (part) } (plain[written..]) })
    }
}
