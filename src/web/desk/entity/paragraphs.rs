//! Moving paragraphs between an entity's description and its `gmNotes`.

use std::collections::HashMap;

use serde_json::json;

use super::common::{about, subject};
use crate::base::error::Result;
use crate::base::pattern::pattern;
use crate::campaign::Contents;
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
        let mut repeats = HashMap::<&str, usize>::new();
        let named = |part| {
            let repeat = repeats.entry(str::trim(part)).and_modify(|count| *count += 1).or_default();
            (format!("{verb} {} {repeat}", digest(str::trim(part))), part)
        };
        paragraphs(whole).into_iter().map(named).collect()
    })
}

fn sheet(page: &Page) -> Result<Sheet> {
    let (entity, mut fields) = (subject(page)?, Vec::new());
    let titles = [
        "Doubtful: tick to hide from players",
        "In the description: tick to hide from players",
        "In the game master’s notes: tick to show to players",
    ];
    let is_review = page.visit.query.contains_key("review");
    let imported = if is_review { page.reader.imported()? } else { Contents::default() };
    let doubts: Vec<_> = imported
        .doubtful()
        .into_iter()
        .filter(|note| note.entity.id == entity.id)
        .flat_map(|note| note.doubts)
        .collect();
    let [mut public, notes] = sides(&entity);
    let doubtful = public
        .extract_if(.., |(_, part)| doubts.iter().any(|doubt| part.contains(doubt.passage.trim_end_matches('…'))))
        .collect();
    for (title, side) in titles.into_iter().zip([doubtful, public, notes]).filter(|(_, side)| !side.is_empty()) {
        fields.push(Field::group(title));
        fields.extend(side.iter().map(|(name, part)| Field::check(name, part.trim(), false)));
    }
    let back = if is_review { format!("{}/desk/doubts", page.base) } else { page.entity_url(entity.id) };
    Ok(Sheet { submit: "Move the ticked paragraphs", back, ..about(page, &entity, "Paragraphs of", fields) })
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
