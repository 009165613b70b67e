//! Keeping text on the hidden side, when the source and play disagree on where it belongs.

use std::collections::HashSet;

use super::baseline::lines;
use crate::base::error::Result;
use crate::model::{Baseline, Digest, Entity, text};
use crate::store::WorldData;

/// A shorter piece turns up inside other sentences by chance.
pub const TELLING_CHARACTERS: usize = 12;

/// Hidden lines, to be recognised after a small edit too.
struct Secrets(Vec<(String, HashSet<String>)>);

impl Secrets {
    fn new<'a>(lines: impl Iterator<Item = &'a str>) -> Self {
        let passages = lines.filter(|line| !line.starts_with('#'));
        Self(passages.map(|line| (text::phrase(line), text::words(line).into_iter().collect())).collect())
    }

    fn are_in(&self, line: &str) -> bool {
        let phrase = text::phrase(line);
        let words = HashSet::from_iter(text::words(line));
        let holds = |whole: &str, part: &str| part.chars().count() >= TELLING_CHARACTERS && whole.contains(part);
        self.0.iter().any(|(secret, secret_words)| {
            let shared = words.intersection(secret_words).count();
            *secret == phrase
                || holds(&phrase, secret)
                || holds(secret, &phrase)
                || shared >= 3 && 3 * shared >= 2 * words.len().min(secret_words.len())
        })
    }

    /// Whether one of them is "key: value".
    fn have_value(&self, value: &str) -> bool {
        let value = text::phrase(value);
        !value.is_empty() && self.0.iter().any(|(secret, _)| *secret == value || secret.ends_with(&format!(" {value}")))
    }
}

/// Moves what `is_secret` picks from the description to `gmNotes`. Returns whether there was any.
fn move_lines(entity: &mut Entity, is_secret: impl Fn(&str) -> bool) -> bool {
    let (moved, kept): (Vec<&str>, Vec<&str>) =
        entity.description.lines().partition(|line| line.contains(char::is_alphanumeric) && is_secret(line.trim()));
    if moved.is_empty() {
        return false;
    }
    for line in moved {
        add_to_notes(&mut entity.gm_notes, line.trim());
    }
    entity.description = kept.join("\n").replace("\n\n\n", "\n").trim().into();
    true
}

fn add_to_notes(notes: &mut String, line: &str) {
    if !notes.contains(line) {
        text::push_paragraph(notes, line);
    }
}

/// Takes out of the `source`'s public side what is hidden in `play`, or was at the last import.
pub fn withhold(source: &mut Entity, play: &Entity, base: &Baseline) -> bool {
    let secrets = Secrets::new(lines(&play.gm_notes));
    let seen = HashSet::<&str>::from_iter(lines(&play.description));
    let was_hidden = |line: &str| base.hidden_lines.contains(&Digest::of(line)) || secrets.are_in(line);
    let mut has_withheld = move_lines(source, |line| !seen.contains(line) && was_hidden(line));
    let is_new_secret = |value: &str, shown: &str| value != shown && secrets.have_value(value);
    for (value, shown) in [(&mut source.status, &play.status), (&mut source.role, &play.role)] {
        if is_new_secret(value, shown) {
            add_to_notes(&mut source.gm_notes, &std::mem::replace(value, shown.clone()));
            has_withheld = true;
        }
    }
    for attribute in std::mem::take(&mut source.attributes) {
        let value = attribute.value.as_ref().map(ToString::to_string).unwrap_or_default();
        if play.attribute(&attribute.name).is_none() && secrets.have_value(&value) {
            add_to_notes(&mut source.gm_notes, &format!("{}: {value}", attribute.name));
            has_withheld = true;
        } else {
            source.attributes.push(attribute);
        }
    }
    has_withheld
}

/// Hides in `play` what the `source` has marked since the last import. With `whole`, that is all of its text.
pub fn enforce(play: &mut Entity, source: &Entity, base: &Baseline, whole: bool) -> bool {
    let marked: Vec<&str> =
        lines(&source.gm_notes).filter(|line| !base.hidden_lines.contains(&Digest::of(line))).collect();
    let public: HashSet<&str> = lines(&source.description).collect();
    let secrets = Secrets::new(marked.iter().copied().chain(public.iter().copied().filter(|_| whole)));
    let mut has_hidden = move_lines(play, |line| (whole || !public.contains(line)) && secrets.are_in(line));
    for attribute in std::mem::take(&mut play.attributes) {
        let value = attribute.value.as_ref().map(ToString::to_string).unwrap_or_default();
        let is_marked = source.attribute(&attribute.name).is_none() && secrets.have_value(&value);
        if is_marked && play.hidden_on(&crate::model::Topic::Attribute(attribute.name.clone())).is_none() {
            add_to_notes(&mut play.gm_notes, &format!("{}: {value}", attribute.name));
            has_hidden = true;
        } else {
            play.attributes.push(attribute);
        }
    }
    if has_hidden {
        marked.iter().for_each(|line| add_to_notes(&mut play.gm_notes, line));
    }
    has_hidden
}

/// The lines that players can read nowhere in a world, and its game master can.
pub struct HiddenLines(HashSet<Digest>);

fn key(line: &str) -> Option<Digest> {
    let phrase = text::phrase(&text::as_read(line).0);
    (phrase.len() >= TELLING_CHARACTERS && !line.starts_with('#')).then(|| Digest::of(&phrase))
}

impl HiddenLines {
    pub fn of(data: WorldData) -> Result<Self> {
        let (mut hidden, mut public) = (HashSet::new(), HashSet::new());
        for entity in data.all::<Entity>()? {
            let entity = entity?;
            hidden.extend(lines(&entity.gm_notes).filter_map(key));
            if entity.secret { &mut hidden } else { &mut public }.extend(lines(&entity.description).filter_map(key));
        }
        Ok(Self(&hidden - &public))
    }

    /// Moves them out of what a source would make public. Returns whether there were any.
    pub fn withhold(&self, source: &mut Entity) -> bool {
        !source.secret && move_lines(source, |line| key(line).is_some_and(|key| self.0.contains(&key)))
    }
}
