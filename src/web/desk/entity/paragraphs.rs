//! Moving paragraphs between an entity's description and its `gmNotes`.

use serde_json::json;

use super::common::{about, subject};
use crate::base::error::Result;
use crate::base::pattern::pattern;
use crate::model::{Entity, text};
use crate::web::desk::batch;
use crate::web::form::{Editor, Field, Plan, Sheet, Typed, digest};
use crate::web::page::Page;

pub const PARAGRAPHS: Editor = Editor { sheet, plan };

/// Each with the white space after it. In a list, and in a text without blank lines, each line is one.
fn paragraphs(whole: &str) -> Vec<&str> {
    let ends = if whole.contains("\n\n") { pattern!(r"\n\s*\n|\n[-*+] ") } else { pattern!(r"\n") };
    let (mut parts, mut start) = (Vec::new(), 0);
    for end in ends
        .find_iter(whole)
        .map(|found| found.start() + found.as_str().rfind('\n').unwrap_or(0) + 1)
        .chain([whole.len()])
    {
        parts.push(&whole[std::mem::replace(&mut start, end)..end]);
    }
    parts.retain(|part| !part.trim().is_empty());
    parts
}

/// A field's name says which text it has, so that a tick stays with its paragraph after a conflict.
fn sides(entity: &Entity) -> [Vec<(String, &str)>; 2] {
    [("hide", &entity.description), ("show", &entity.gm_notes)].map(|(verb, whole)| {
        paragraphs(whole).into_iter().map(|part| (format!("{verb} {}", digest(part.trim())), part)).collect()
    })
}

fn sheet(page: &Page) -> Result<Sheet> {
    let (entity, mut fields) = (subject(page)?, Vec::new());
    let titles =
        ["In the description: tick to hide from players", "In the game master’s notes: tick to show to players"];
    for (title, side) in titles.into_iter().zip(sides(&entity)).filter(|(_, side)| !side.is_empty()) {
        fields.push(Field::group(title));
        fields.extend(side.iter().map(|(name, part)| Field::check(name, part.trim(), false)));
    }
    Ok(Sheet { submit: "Move the ticked paragraphs", ..about(page, &entity, "Paragraphs of", fields) })
}

fn plan(page: &Page, typed: &Typed) -> Result<Plan> {
    let entity = subject(page)?;
    let [(hidden, public), (shown, notes)] =
        sides(&entity).map(|side| side.into_iter().partition::<Vec<_>, _>(|(name, _)| typed.is_on(name)));
    if hidden.is_empty() && shown.is_empty() {
        return Ok(batch::unchanged());
    }
    let [description, notes] = [(public, shown), (notes, hidden)].map(|(kept, moved)| {
        let mut whole = kept.iter().map(|(_, part)| *part).collect::<String>().trim_end().to_owned();
        moved.iter().for_each(|(_, part)| text::push_paragraph(&mut whole, part.trim_end()));
        whole
    });
    batch::plan(
        page,
        json!({"changes": [{"action": "update", "entityId": entity.id, "description": description, "gmNotes": notes}]}),
        "Moved.",
    )
}
