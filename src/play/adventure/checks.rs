//! When a turn sets a check, how hard it is, and its one roll.
//!
//! All of it is derived from the world's key and the turn's number, so no retry, restart or rewind
//! can draw again.

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use subtle::ConstantTimeEq;

use super::settings::Settings;
use crate::base::error::Result;
use crate::campaign::Reader;
use crate::dice::Chance;
use crate::model::{Turn, text};

const DEFAULT_DIFFICULTY: u8 = 10;

/// Hardest first: an action that does two things is as hard as the harder.
const DIFFICULTIES: [(u8, &[&str]); 3] = [
    (14, &["persuade", "persuasion", "deceive", "deception", "sneak", "snuck"]),
    (12, &["attack", "fight", "fought", "climb", "jump"]),
    (6, &["look", "ask", "walk", "open"]),
];

pub fn d20(chance: &mut Chance) -> u8 {
    chance.between(1..=20) as u8
}

/// The roll for the check that `turn` set.
pub fn roll(reader: &Reader, turn: &Turn) -> Result<u8> {
    Ok(d20(&mut reader.fate("roll", turn.number)?))
}

/// Proof that the check which `turn` set was rolled, in this world.
pub fn token(reader: &Reader, turn: &Turn) -> Result<String> {
    let question = format!("token {} {}", reader.world_id(), turn.deed.next_difficulty);
    Ok(URL_SAFE_NO_PAD.encode(&reader.fate(&question, turn.number)?.bytes()[..18]))
}

pub fn is_token(reader: &Reader, turn: &Turn, given: Option<&str>) -> Result<bool> {
    Ok(token(reader, turn)?.as_bytes().ct_eq(given.unwrap_or_default().trim().as_bytes()).into())
}

/// The difficulty that turn `number` sets for the next action, or 0.
pub fn draw(reader: &Reader, settings: &Settings, last_check_turn: u64, number: u64, action: &str) -> Result<u8> {
    let grace = reader
        .fate("grace", last_check_turn)?
        .between(settings.grace_period_min.into()..=settings.grace_period_max.into());
    let is_due = number > last_check_turn.saturating_add(grace.unsigned_abs());
    Ok(if is_due && reader.fate("check", number)?.happens(settings.skill_check_frequency) {
        difficulty(action)
    } else {
        0
    })
}

fn difficulty(action: &str) -> u8 {
    let words = text::words(action);
    let is_form_of = |word: &str, verb: &str| {
        let ending = word.strip_prefix(verb.strip_suffix('e').unwrap_or(verb));
        ending.is_some_and(|ending| ["", "e", "s", "es", "ed", "ing"].contains(&ending))
    };
    let applies = |verbs: &[&str]| words.iter().any(|word| verbs.iter().any(|verb| is_form_of(word, verb)));
    DIFFICULTIES.iter().find(|(_, verbs)| applies(verbs)).map_or(DEFAULT_DIFFICULTY, |(difficulty, _)| *difficulty)
}

#[test]
fn difficulty_goes_by_whole_verbs() {
    let actions = [
        "Looking around",
        "I ATTACK",
        "deceives him",
        "open the door and sneak in",
        "lift the basket",
        "see the askari",
    ];
    assert_eq!(actions.map(difficulty), [6, 12, 14, 14, 10, 10]);
}
