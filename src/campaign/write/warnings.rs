//! Hints on a write that never block or alter it.

use std::collections::HashSet;

use enum_map::EnumMap;

use super::exposure;
use crate::base::error::Result;
use crate::campaign::read::reader::Reader;
use crate::model::{Calendar, Entity, Event, Id, LinkId, text};
use crate::store::{Index, Listed, WorldData, name_key, pair_key};

/// Of each sort. A model reads the first few, and a large batch should not pay for more.
const SHOWN: usize = 10;

/// Of the entities that one text names.
const ENDS_COMPARED: usize = 20;
/// Of the attributes that one batch adds. So the work grows with an entity's attributes, and not with their square.
const ATTRIBUTES_COMPARED: usize = 40;
/// Characters of an attribute's name. Longer ones are only twins if they have the same letters.
const MISTYPED: usize = 40;

/// What a warning is about.
#[derive(Clone, Copy, enum_map::Enum)]
pub enum Concern {
    /// The write shows players more than its author may think.
    Exposure,
    /// A public text points to a secret.
    Naming,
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
    attributes_compared: usize,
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
        if self.counts[Concern::Naming] > SHOWN {
            return Ok(());
        }
        let reader = Reader::game_master(data);
        let has_secret_links = data.listed_from(Index::SecretLinks.whole(), "")?.next().is_some();
        let mut spotted = reader.spot_for_secrets(&text::words(public), has_secret_links)?;
        spotted.sort_by_key(|found| (found.words.start, found.words.end));
        let mut seen = HashSet::new();
        let mut named = Vec::new();
        for namesakes in spotted.chunk_by(|a, b| a.words == b.words).filter(|found| seen.insert(found[0].entity)) {
            let entities = reader.entities(namesakes.iter().map(|found| found.entity))?;
            // A name that a public entity also has gives nothing away.
            if let Some(entity) = entities.iter().find(|entity| !entity.secret) {
                named.push(entity.id);
                continue;
            }
            for entity in entities {
                self.add(
                    Concern::Naming,
                    format!("{argument} is public, and names the secret {} {}.", entity.kind, entity.label()),
                );
            }
        }
        named.truncate(if has_secret_links { ENDS_COMPARED } else { 0 });
        for (at, &one) in named.iter().enumerate() {
            for &other in &named[..at] {
                if let Some(id) = data.ids_under(Index::SecretLinks.whole(), &pair_key(one, other), LinkId::ALL)?.next()
                {
                    let link = exposure::of_link(data, &data.require(id?)?)?;
                    self.add(
                        Concern::Naming,
                        format!("{argument} is public, and names both ends of the secret link \"{link}\"."),
                    );
                }
            }
        }
        Ok(())
    }

    pub fn check_timers_left(&mut self, before: &Entity, after: &Entity) {
        if !before.active || after.active {
            return;
        }
        // One that is set with the end is meant to outlast it.
        let left = after.timers.iter().filter(|timer| before.timers.contains(timer));
        let names: Vec<String> = left.take(5).map(|timer| format!("\"{}\"", timer.name)).collect();
        if !names.is_empty() {
            let message = format!(
                "{} is inactive, and its timers still run: {}. Remove those that end with it.",
                after.label(),
                text::listed(&names)
            );
            self.add(Concern::Time, message);
        }
    }

    /// The clock counts days, so another calendar gives them other dates.
    pub fn check_new_calendar(&mut self, data: WorldData, new: &Calendar) -> Result<()> {
        let reader = Reader::game_master(data);
        let clock = reader.clock()?;
        let Some(old) = clock.calendar.as_ref().filter(|old| old.has_dates()) else { return Ok(()) };
        let first_event = data.all::<Event>()?.next().transpose()?.and_then(|event| event.when);
        let mut moments = vec![("now".into(), clock.now), ("the first event".into(), first_event)];
        for timer in reader.due(None, SHOWN)?.first.into_iter().chain(reader.upcoming(SHOWN)?) {
            moments.push((format!("the timer \"{}\" of {}", timer.name, timer.entity_name), Some(timer.at)));
        }
        for (what, day) in moments.into_iter().filter_map(|(what, moment): (String, _)| Some((what, moment?.day()))) {
            let [was, is] = [old, new].map(|calendar| calendar.bare_date(day));
            if was != is {
                self.add(Concern::Time, format!("The date of {what} moves from {was} to {is}: it stays on day {day}."));
            }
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
        let Some(other) = reader.neighbours(&entity.name)?.into_iter().find(near) else {
            return self.check_longer_name(&reader, entity);
        };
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

    /// "Corrupted Warden Holt" is likely Warden Holt. "Holt's sister" and "Goblin 2" are others.
    fn check_longer_name(&mut self, reader: &Reader, entity: &Entity) -> Result<()> {
        let words = text::words(&entity.name);
        if words.len() < 2 {
            return Ok(());
        }
        let tells_apart = |word: &String| word == "s" || word.starts_with(|c: char| c.is_ascii_digit());
        for found in reader.spot_names(&words)? {
            let is_candidate = found.entity != entity.id && Some(found.entity) != entity.container();
            if is_candidate
                && !words.get(found.words.end).is_some_and(tells_apart)
                && let Some(other) = reader.entity(found.entity)?.filter(|other| other.kind == entity.kind)
            {
                let message = format!(
                    "{} has the name of the {} {} in it. If they are one, merge them.",
                    entity.label(),
                    other.kind,
                    other.label()
                );
                self.add(Concern::Twin, message);
                break;
            }
        }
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

    pub fn check_new_attributes(&mut self, before: &Entity, added: &[String]) {
        let added = &added[..added.len().min(ATTRIBUTES_COMPARED - self.attributes_compared)];
        if added.is_empty() {
            return;
        }
        self.attributes_compared += added.len();
        let others = before.attributes.iter().filter(|attribute| !attribute.is_unset());
        let others: Vec<Spelling> = others.map(|attribute| Spelling::of(&attribute.name)).collect();
        for new in added.iter().map(|name| Spelling::of(name)) {
            let twin = others.iter().find(|old| old.is_nearly(&new));
            if let Some(old) = twin.or_else(|| others.iter().find(|old| old.shortens(&new) || new.shortens(old))) {
                let message = format!(
                    "{} now has \"{}\" beside \"{}\". If they are one, remove the new one.",
                    before.label(),
                    new.name,
                    old.name
                );
                self.add(Concern::Twin, message);
            }
        }
    }
}

/// An attribute's name, taken apart once.
struct Spelling<'a> {
    name: &'a str,
    words: Vec<String>,
    letters: String,
}

impl<'a> Spelling<'a> {
    fn of(name: &'a str) -> Self {
        let words = text::words(&text::fold(name).replace("points", " points"));
        Self { name, letters: words.concat(), words }
    }

    fn is_nearly(&self, other: &Self) -> bool {
        self.letters == other.letters
            || self.letters.chars().nth(MISTYPED).is_none() && nearly_equal(&self.letters, &other.letters)
    }

    /// "hp" and "HitPoints"; "str" and "strength"; "gold" and "gold coins". But not "max hp", or "healing potions".
    fn shortens(&self, long: &Self) -> bool {
        const UNITS: [&str; 5] = ["points", "coins", "pieces", "count", "left"];
        const ABBREVIATED: [&str; 6] = ["points", "pieces", "class", "dice", "bonus", "rating"];
        let short = self.letters.as_str();
        match &long.words[..] {
            [word] => short.chars().count() >= 3 && word.starts_with(short) && !word.contains(char::is_numeric),
            [word, unit] if word == short => UNITS.contains(&unit.as_str()),
            [.., unit] => {
                ABBREVIATED.contains(&unit.as_str())
                    && long.words.iter().filter_map(|word| word.chars().next()).eq(short.chars())
            }
            [] => false,
        }
    }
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
