//! Timers and hidden values in the front matter of our own export.
//!
//! A note's plain keys hold what players see, and the truth is under keys that say "secret". So a
//! program that knows nothing of this, or an edit that breaks it, shows players nothing.

use std::collections::HashMap;

use serde_json::{Value, json};

use super::linking::Targets;
use super::note::Note;
use super::prose;
use crate::error::{At, Result};
use crate::exchange::draft::Draft;
use crate::exchange::fields::{field, plain_text, text_of};
use crate::exchange::forms::{self, Form};
use crate::model::{Entity, Face, Fact, Id, text};

/// Squeezed.
pub const KEYS: [&str; 3] = ["timers", "secrettruth", "secrettold"];

/// By each entity's file name.
pub struct Wikilinks<'a>(pub &'a HashMap<Id, String>);

impl Wikilinks<'_> {
    pub fn to(&self, id: Id) -> String {
        format!("[[{}]]", self.0.get(&id).map_or("", String::as_str))
    }
}

/// The keys that hold the truth.
pub fn write(entity: &Entity, links: &Wikilinks) -> [(&'static str, Value); 2] {
    let truth: Vec<Fact> = entity.hidden_topics().iter().map(|topic| entity.fact(topic, Face::Truth)).collect();
    let pointer = |id: Id| json!(links.to(id));
    [("secretTruth", forms::write_facts(&truth, &pointer)), ("secretTold", forms::write_told(entity, &pointer))]
}

/// What cannot be read is kept in `gmNotes`.
pub fn read(draft: &mut Draft, note: &Note, id: Id, targets: &Targets) {
    let pointer =
        |written: &Value| prose::wikilinks(&text_of(written)).next().and_then(|name| targets.find(&name, note));
    let mut entity = draft.entity(id).clone();
    match read_into(&mut entity, note, &pointer) {
        Ok(()) => *draft.entity(id) = entity,
        Err(cause) => {
            for key in KEYS {
                text::push_paragraph(&mut draft.entity(id).gm_notes, &plain_text(field(&note.fields, &[key])));
            }
            draft.report.remark(
                "Note",
                &note.source,
                format_args!("its timers and hidden values are in gmNotes ({cause})"),
            );
        }
    }
    draft.entity(id).drop_unset_attributes();
}

fn read_into(entity: &mut Entity, note: &Note, pointer: &impl Fn(&Value) -> Option<Id>) -> Result<()> {
    let [timers, truth, told] = KEYS.map(|key| field(&note.fields, &[key]));
    entity.timers = Form::read(timers).at("timers")?;
    for fact in forms::read_facts(truth, pointer).within("secretTruth")? {
        entity.hide(entity.fact(&fact.topic(), Face::Truth));
        entity.set_fact(fact);
    }
    forms::read_told(told, &mut entity.hidden, pointer).at("secretTold")
}
