//! Hints on a write that never block or alter it.

use std::collections::HashSet;

use enum_map::EnumMap;

use crate::base::error::Result;
use crate::campaign::read::reader::Reader;
use crate::model::{Entity, text};
use crate::store::{Listed, WorldData, name_key};

/// Of each sort. A model reads the first few, and a large batch should not pay for more.
const SHOWN: usize = 10;

/// What a warning is about.
#[derive(Clone, Copy, enum_map::Enum)]
pub enum Concern {
    /// The write shows players more than its author may think.
    Exposure,
    /// It shows them less.
    StaysHidden,
    Twin,
    Knowledge,
    Number,
    Time,
    Scene,
    Merge,
    Unused,
}

#[derive(Default)]
pub struct Warnings {
    messages: Vec<String>,
    counts: EnumMap<Concern, usize>,
}

impl Warnings {
    pub fn into_messages(mut self) -> Vec<String> {
        if self.counts.values().any(|&count| count > SHOWN) {
            self.messages.push("There are more warnings like these.".into());
        }
        self.messages
    }

    pub fn add(&mut self, concern: Concern, message: String) {
        self.counts[concern] += 1;
        if self.counts[concern] <= SHOWN {
            self.messages.push(message);
        }
    }

    /// `public` is text that players will read, and `argument` its name.
    pub fn check_public_text(&mut self, data: WorldData, argument: &str, public: &str) -> Result<()> {
        let reader = Reader::game_master(data);
        let mut spotted = reader.spot_names_if_any_is_secret(&text::words(public))?;
        spotted.sort_by_key(|found| (found.words.start, found.words.end));
        let mut seen = HashSet::new();
        let mut labels = Vec::new();
        for namesakes in spotted.chunk_by(|a, b| a.words == b.words).filter(|found| seen.insert(found[0].entity)) {
            let entities = reader.entities(namesakes.iter().map(|found| found.entity))?;
            // A name that a public entity also has gives nothing away.
            if entities.iter().all(|entity| entity.secret) {
                labels.extend(entities.iter().map(|entity| format!("{} {}", entity.kind, entity.label())));
            }
        }
        let named =
            labels.iter().take(SHOWN).map(|label| format!("{argument} is public, and names the secret {label}."));
        self.messages.extend(named);
        if labels.len() > SHOWN {
            self.messages.push(format!("{argument} names {} more secret entities.", labels.len() - SHOWN));
        }
        Ok(())
    }

    pub fn check_new_name(&mut self, data: WorldData, entity: &Entity) -> Result<()> {
        if self.counts[Concern::Twin] > SHOWN {
            return Ok(());
        }
        let reader = Reader::game_master(data);
        let key = name_key(&entity.name);
        let near = |other: &Listed| other.id != entity.id && nearly_equal(&key, &other.text);
        let Some(other) = reader.neighbours(&entity.name)?.into_iter().find(near) else { return Ok(()) };
        let other: Entity = data.require(other.id)?;
        let own = entity.label();
        let kind = other.kind;
        let other = other.label();
        self.add(
            Concern::Twin,
            format!("{own} is nearly the name of the {kind} {other}. If they are one, merge them."),
        );
        Ok(())
    }

    pub fn check_new_alias(&mut self, data: WorldData, entity: &Entity, alias: &str) -> Result<()> {
        let mut namesakes = Reader::game_master(data).named(alias)?.into_iter();
        if let Some(other) = namesakes.find(|other| other.id != entity.id && text::same(other.name.trim(), alias)) {
            let own = entity.label();
            let kind = other.kind;
            let other = other.label();
            let way_out = "If they are one, merge them";
            self.add(
                Concern::Twin,
                format!("The alias \"{alias}\" of {own} is the name of the {kind} {other}. {way_out}."),
            );
        }
        Ok(())
    }

    pub fn check_new_attribute(&mut self, before: &Entity, name: &str) {
        let mut others = before.attributes.iter().filter(|attribute| !attribute.is_unset());
        if let Some(other) = others.find(|other| may_be_one_attribute(name, &other.name)) {
            let own = before.label();
            let other = &other.name;
            self.add(
                Concern::Twin,
                format!("{own} now has \"{name}\" beside \"{other}\". If they are one, remove the new one."),
            );
        }
    }
}

/// "hp", "HitPoints" and "hit_points"; "str" and "strength"; "gold" and "gold coins". But not "max hp".
fn may_be_one_attribute(a: &str, b: &str) -> bool {
    let shortens = |short: &str, long: &str| {
        let short = text::words(short).concat();
        let words = text::words(&text::fold(long).replace("points", " points"));
        let initials: String = words.iter().filter_map(|word| word.chars().next()).collect();
        match &words[..] {
            [word] => {
                short.chars().count() >= 3 && word.starts_with(&short) && !word.contains(|c: char| c.is_numeric())
            }
            [word, unit] if *word == short => ["points", "coins", "pieces", "count", "left"].contains(&unit.as_str()),
            _ => initials == short,
        }
    };
    nearly_equal(&text::words(a).concat(), &text::words(b).concat()) || shortens(a, b) || shortens(b, a)
}

/// "Guard 1" and "Guard 2" are meant to differ.
fn nearly_equal(a: &str, b: &str) -> bool {
    let [a, b] = [a, b].map(|name| name.strip_prefix("the ").unwrap_or(name));
    let numbers = |name: &str| name.chars().filter(char::is_ascii_digit).collect::<String>();
    let allowed = match a.chars().count().max(b.chars().count()) {
        ..4 => 0,
        4..9 => 1,
        _ => 2,
    };
    a.len().abs_diff(b.len()) <= 4 * allowed && numbers(a) == numbers(b) && strsim::osa_distance(a, b) <= allowed
}
