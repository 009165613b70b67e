//! From names to entities: refs, suggestions, and names in running text.

use std::collections::HashMap;
use std::ops::Range;

use super::reader::Reader;
use crate::base::error::{Error, Result, refusal, refuse};
use crate::model::{Entity, EntityId, Id, Kind, Sort, distinct_ids, text};
use crate::store::{Index, Listed, Scan, Shelf, name_key};

/// How many names on either side of a name are compared with it.
const NEIGHBOURS: usize = 4;
const CANDIDATES_SHOWN: usize = 10;

/// `#12` or `12`.
pub fn parse_id(reference: &str) -> Option<EntityId> {
    let digits = reference.strip_prefix('#').unwrap_or(reference);
    digits.parse().ok().filter(|_| !digits.starts_with('+'))
}

fn describe(kinds: &[Kind]) -> String {
    if kinds.is_empty() {
        "entity".into()
    } else {
        kinds.iter().map(|kind| kind.as_str()).collect::<Vec<_>>().join(" or ")
    }
}

fn wrong_kind(entity: &Entity, kinds: &[Kind]) -> Error {
    let wanted: Vec<String> = kinds.iter().map(|kind| kind.with_article()).collect();
    refusal!("{} is {}, not {}.", entity.label(), entity.kind.with_article(), wanted.join(" or "))
}

fn fits(entity: &Entity, kinds: &[Kind]) -> bool {
    kinds.is_empty() || kinds.contains(&entity.kind)
}

/// A name that a text spells out.
pub struct Spotted {
    pub entity: EntityId,
    /// Its place among the text's words.
    pub words: Range<usize>,
}

impl Reader<'_> {
    /// The entity that `#12`, `12`, `@Name` or a bare name stands for. No `kinds` means any.
    pub fn find(&self, reference: &str, kinds: &[Kind]) -> Result<Entity> {
        let reference = reference.trim();
        match (parse_id(reference), reference.strip_prefix('@')) {
            (Some(id), _) => {
                self.by_id(id, kinds).or_else(|unknown| self.by_name(reference, kinds).map_err(|_| unknown))
            }
            (_, Some(name)) => {
                self.by_name(name, kinds).or_else(|unknown| self.by_name(reference, kinds).map_err(|_| unknown))
            }
            _ => self.by_name(reference, kinds),
        }
    }

    pub(in crate::campaign) fn by_id(&self, id: EntityId, kinds: &[Kind]) -> Result<Entity> {
        match self.entity(id)? {
            Some(entity) if fits(&entity, kinds) => Ok(entity),
            Some(entity) => Err(wrong_kind(&entity, kinds)),
            None => Err(refusal!(
                NotFound,
                "No {} #{id} in this world.",
                describe(kinds),
                hint = "search_entities finds IDs, or use \"@Name\"."
            )),
        }
    }

    pub(in crate::campaign) fn by_name(&self, name: &str, kinds: &[Kind]) -> Result<Entity> {
        let name = name.trim();
        let (mut fitting, others): (Vec<_>, Vec<_>) =
            self.named(name)?.into_iter().partition(|entity| fits(entity, kinds));
        match (fitting.len(), others.first()) {
            (1, _) => Ok(fitting.remove(0)),
            (0, Some(other)) => Err(wrong_kind(other, kinds)),
            (0, None) => {
                let likely = self.suggestions(name, kinds)?;
                let hint = if likely.is_empty() {
                    "search_entities finds names.".into()
                } else {
                    format!("Did you mean {}?", likely.join(" or "))
                };
                Err(refusal!(NotFound, "No {} \"{name}\".", describe(kinds), hint = "{hint}"))
            }
            (count, _) => {
                let shown =
                    fitting.iter().take(CANDIDATES_SHOWN).map(|entity| format!("{} {}", entity.kind, entity.label()));
                refuse!(
                    "\"{name}\" is ambiguous, with {count} candidates: {}.",
                    shown.collect::<Vec<_>>().join(", "),
                    hint = "Use \"#ID\"."
                )
            }
        }
    }

    /// The parts of an index of names that are in view, each with whether it lists secrets.
    fn name_shelves(&self, index: Index) -> Vec<(Shelf, bool)> {
        let by_secrecy =
            self.view.secrecies(Sort::Entity).into_iter().map(|secret| (index.whole().secret(secret), secret));
        by_secrecy.chain(self.view.sees_notes().then(|| (index.whole().hidden(), true))).collect()
    }

    /// The entities with exactly this name or alias, ignoring case.
    pub fn named(&self, name: &str) -> Result<Vec<Entity>> {
        let mut entities = self.entities(self.ids_with_phrase(name)?)?;
        entities.retain(|entity| entity.names().any(|own| text::same(own.trim(), name)));
        Ok(entities)
    }

    /// Also ignoring accents and punctuation.
    pub(in crate::campaign) fn ids_with_phrase(&self, name: &str) -> Result<Vec<EntityId>> {
        let key = name_key(name);
        let mut ids = Vec::new();
        for (shelf, secret) in self.name_shelves(Index::Named) {
            for id in self.data.ids_under(shelf, &key, EntityId::ALL)? {
                ids.extend(Some(id?).filter(|&id| self.view.sees(id, secret)));
            }
        }
        ids.sort_unstable();
        ids.dedup();
        Ok(ids)
    }

    /// The names that sort beside `name`, read forwards and backwards. A slip leaves either the
    /// start or the end of a name intact, so the right name is among them.
    pub(in crate::campaign) fn neighbours(&self, name: &str) -> Result<Vec<Listed>> {
        let key = name_key(name);
        let reversed = |text: &str| text.chars().rev().collect::<String>();
        let mut found = Vec::new();
        for (index, key) in [(Index::Named, key.clone()), (Index::NamedBackwards, reversed(&key))] {
            for (shelf, secret) in self.name_shelves(index) {
                let sides: [Scan<Listed>; 2] =
                    [self.data.listed_from(shelf, &key)?, Box::new(self.data.listed_before(shelf, &key)?.rev())];
                for side in sides {
                    let in_view =
                        side.filter(|entry| entry.as_ref().map_or(true, |entry| self.view.sees(entry.id, secret)));
                    for entry in in_view.take(NEIGHBOURS) {
                        let Listed { text, id } = entry?;
                        found.push(Listed { text: if index == Index::Named { text } else { reversed(&text) }, id });
                    }
                }
            }
        }
        found.sort_unstable();
        found.dedup();
        Ok(found)
    }

    fn suggestions(&self, name: &str, kinds: &[Kind]) -> Result<Vec<String>> {
        let key = name_key(name);
        let mut ranked = Vec::new();
        for Listed { text, id } in self.neighbours(name)? {
            let edits = strsim::osa_distance(&key, &text);
            if edits <= key.chars().count().div_ceil(4).min(3)
                || text::has_phrase(&text, &key)
                || text::has_phrase(&key, &text)
            {
                ranked.push((edits, id));
            }
        }
        ranked.sort_unstable();
        let entities = self.entities(ranked.into_iter().map(|(_, id)| id))?;
        let labels = entities.iter().filter(|entity| fits(entity, kinds)).map(Entity::label);
        Ok(text::distinct(labels).into_iter().take(3).collect())
    }

    /// The first few names and aliases in view that start with these whole words, as phrases.
    pub(super) fn names_from(&self, index: Index, start: &str, most: usize) -> Result<Vec<(String, EntityId)>> {
        let mut found = Vec::new();
        for (shelf, secret) in self.name_shelves(index) {
            let before = found.len();
            for entry in self.data.listed_from(shelf, start)? {
                let Listed { text, id } = entry?;
                if found.len() - before == most
                    || !text.strip_prefix(start).is_some_and(|rest| rest.is_empty() || rest.starts_with(' '))
                {
                    break;
                }
                found.extend(self.view.sees(id, secret).then_some((text, id)));
            }
        }
        Ok(found)
    }

    /// Those of its kind that have its name, itself too if it is stored.
    pub(in crate::campaign) fn twins_of(&self, entity: &Entity) -> Result<Vec<Entity>> {
        let mut twins = self.named(&entity.name)?;
        twins.retain(|other| other.kind == entity.kind && text::same(other.name.trim(), entity.name.trim()));
        Ok(twins)
    }

    /// The names and aliases among a text's [`text::words`].
    pub fn spot_names(&self, words: &[String]) -> Result<Vec<Spotted>> {
        self.spot(&self.name_shelves(Index::Named), "", words)
    }

    /// As [`Self::spot_names`], but nothing unless a secret is among them or the caller `wants_all`. A secret "The Black
    /// Queen" is also named without its article, but "The Cellar" is not.
    pub(in crate::campaign) fn spot_for_secrets(&self, words: &[String], wants_all: bool) -> Result<Vec<Spotted>> {
        let secrets = [(Index::Named.whole().secret(true), true)];
        let mut spotted = self.spot(&secrets, "the ", words)?;
        spotted.retain(|found| found.words.len() > 1);
        if wants_all || !spotted.is_empty() || !self.spot(&secrets, "", words)?.is_empty() {
            spotted.extend(self.spot_names(words)?);
        }
        Ok(spotted)
    }

    /// The active entities that a message triggers, at most `most` by words and as many by patterns.
    pub fn triggered_by(&self, message: &str, most: usize) -> Result<Vec<Entity>> {
        let words = text::words(message);
        let spotted = self.spot(&self.name_shelves(Index::Triggers), "", &words)?;
        let by_word = distinct_ids(spotted.iter().map(|found| found.entity));
        let mut entities = self.entities(by_word.iter().copied().take(most))?;
        let mut by_pattern = Vec::new();
        for secret in self.view.secrecies(Sort::Entity) {
            for id in self.data.ids_under(Index::Patterned.whole().secret(secret), "", EntityId::ALL)? {
                by_pattern.extend(Some(id?).filter(|&id| self.view.sees(id, secret) && !by_word.contains(&id)));
            }
        }
        let candidates = self.entities(by_pattern)?.into_iter();
        entities.extend(candidates.filter(|entity| entity.active && entity.cue.has_pattern_in(message)).take(most));
        entities.retain(|entity| entity.active && entity.cue.allows(message));
        Ok(entities)
    }

    /// Finds the names that start with `article`, which the text need not have.
    pub(super) fn spot(&self, shelves: &[(Shelf, bool)], article: &str, words: &[String]) -> Result<Vec<Spotted>> {
        let mut spotted = Vec::new();
        for &(shelf, secret) in shelves {
            if self.data.listed_from(shelf, "")?.next().is_none() {
                continue;
            }
            // For each phrase tried, under the number of the phrase before and its last word: its own
            // number, the entities that it names, and whether a longer name starts with it.
            let mut tried: HashMap<(usize, &str), (usize, Vec<EntityId>, bool)> = HashMap::new();
            for start in 0..words.len() {
                let mut before = 0;
                for end in start + 1..=words.len() {
                    let unused = tried.len() + 1;
                    let (number, ids, goes_on) =
                        tried.entry((before, &words[end - 1])).or_insert((unused, Vec::new(), false));
                    before = *number;
                    if *number == unused {
                        let phrase = format!("{article}{}", words[start..end].join(" "));
                        for entry in self.data.listed_from(shelf, &phrase)? {
                            let Listed { text, id } = entry?;
                            if text != phrase {
                                *goes_on = text.strip_prefix(&phrase).is_some_and(|rest| rest.starts_with(' '));
                                break;
                            }
                            ids.extend(self.view.sees(id, secret).then_some(id));
                        }
                    }
                    spotted
                        .extend(ids.iter().take(CANDIDATES_SHOWN).map(|&entity| Spotted { entity, words: start..end }));
                    if !*goes_on {
                        break;
                    }
                }
            }
        }
        spotted.sort_by_key(|found| (found.words.start, std::cmp::Reverse(found.words.end), found.entity));
        // "Mara Vell" does not also mention someone called "Mara".
        let mut outer = 0..0;
        spotted.retain(|found| {
            if found.words.end > outer.end {
                outer = found.words.clone();
            }
            found.words == outer
        });
        Ok(spotted)
    }
}
