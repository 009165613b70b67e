//! Timers, conditions and hidden values in the front matter of our own export.
//!
//! A note's plain keys hold what players see, and the truth is under keys that say "secret". So a
//! program that knows nothing of this, or an edit that breaks it, shows players nothing.

use std::collections::HashMap;

use serde_json::{Value, json};

use super::layout::{Finder, get, names_in};
use crate::base::error::{At, Result};
use crate::exchange::document::Document;
use crate::exchange::fields::{plain_text, text_of};
use crate::exchange::forms::{self, Form};
use crate::model::{Entity, EntityId, Face, Fact, Fight, Fighter, text};

/// Squeezed.
pub const KEYS: [&str; 4] = ["timers", "conditions", "secrettruth", "secrettold"];

/// By each entity's file name.
pub struct Wikilinks<'a>(pub &'a HashMap<EntityId, String>);

impl Wikilinks<'_> {
    pub fn to(&self, id: EntityId) -> String {
        format!("[[{}]]", self.0.get(&id).map_or("", String::as_str))
    }
}

/// The keys that hold the truth.
pub fn write(entity: &Entity, links: &Wikilinks) -> [(&'static str, Value); 2] {
    let truth: Vec<Fact> = entity.hidden_topics().iter().map(|topic| entity.fact(topic, Face::Truth)).collect();
    let pointer = |id: EntityId| json!(links.to(id));
    [("secretTruth", forms::write_facts(&truth, &pointer)), ("secretTold", forms::write_told(entity, &pointer))]
}

pub fn has_off_stage(note: &Document) -> bool {
    KEYS.iter().any(|key| !get(note, key).is_null())
}

/// What cannot be read is kept in `gmNotes`.
pub fn read_off_stage(entity: &mut Entity, note: &Document, find: Finder) -> Result<()> {
    let pointer = |written: &Value| names_in(&text_of(written)).next().and_then(|name| find(&name));
    let mut changed = entity.clone();
    let read = read_into(&mut changed, note, &pointer);
    match read {
        Ok(()) => *entity = changed,
        Err(_) => KEYS.iter().for_each(|key| text::push_paragraph(&mut entity.gm_notes, &plain_text(get(note, key)))),
    }
    entity.drop_unset_attributes();
    read
}

fn read_into(entity: &mut Entity, note: &Document, pointer: &impl Fn(&Value) -> Option<EntityId>) -> Result<()> {
    let [timers, conditions, truth, told] = KEYS.map(|key| get(note, key));
    entity.timers = Form::read(timers).at("timers")?;
    entity.conditions = Form::read(conditions).at("conditions")?;
    for fact in forms::read_facts(truth, pointer).at("secretTruth")? {
        entity.hide(entity.fact(&fact.topic(), Face::Truth));
        entity.set_fact(fact);
    }
    forms::read_told(told, &mut entity.hidden, pointer).at("secretTold")
}

/// With wikilinks for its fighters.
pub fn write_fight(fight: &Fight, links: &Wikilinks) -> Value {
    let mut written = json!(fight);
    for (row, fighter) in written["order"].as_array_mut().into_iter().flatten().zip(&fight.order) {
        row["id"] = links.to(fighter.id).into();
    }
    written
}

pub fn read_fight(written: &Value, find: Finder) -> Option<Fight> {
    let round = |value: &Value| text_of(value).parse().ok();
    let fighter = |row: &Value| {
        let id = find(&names_in(&text_of(&row["id"])).next()?)?;
        Some(Fighter { id, last_turn: round(&row["lastTurn"]), last_open_turn: round(&row["lastOpenTurn"]) })
    };
    Some(Fight {
        round: round(&written["round"])?,
        order: written["order"].as_array()?.iter().filter_map(fighter).collect(),
    })
}
