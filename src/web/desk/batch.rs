//! From a form to a batch, as a tool call would send it.

use serde_json::Value;

use crate::base::error::Result;
use crate::base::pattern::pattern;
use crate::campaign::{Batch, Filter, List};
use crate::model::{Entity, EntityId, Kind};
use crate::web::form::{Control, Field, Plan, Typed};
use crate::web::page::Page;
use crate::web::receipts::Saved;
use crate::wire::arguments;

/// More names are found by typing them.
const SUGGESTED: usize = 300;

/// If it creates an entity, that one's page comes next.
pub fn plan(page: &Page, batch: Value, message: &'static str) -> Result<Plan> {
    let (batch, world, base) = (arguments::parse::<Batch>(batch)?, page.visit.world, page.base.clone());
    Ok(Box::new(move |campaign| {
        let mut saved = Saved::new(message, Vec::new());
        campaign.apply(world, &batch, None, |_, written| {
            let due = written.value.due.iter().flat_map(|due| &due.first);
            saved.warnings =
                due.map(|due| format!("Now due: {}, {}.", due.entity_name, due.name)).chain(written.warnings).collect();
            saved.next = written.value.created_refs.first().map(|(_, id)| format!("{base}/entities/{id}"));
            Ok(String::new())
        })?;
        Ok(saved)
    }))
}

pub fn unchanged() -> Plan {
    Box::new(|_| Ok(Saved::new("Nothing was changed.", Vec::new())))
}

pub fn then(plan: Plan, next: String) -> Plan {
    Box::new(move |campaign| Ok(Saved { next: Some(next), ..plan(campaign)? }))
}

/// As a field shows it: with its ID, where the name alone could mean another.
pub fn written(page: &Page, entity: &Entity) -> Result<String> {
    let is_plain = page.reader.named(&entity.name)?.len() == 1 && !entity.name.contains(['\n', '\r', '#']);
    Ok(if is_plain {
        entity.name.clone()
    } else {
        format!("{} (#{})", entity.name.replace(['\n', '\r'], " "), entity.id)
    })
}

pub fn reference(typed: &str) -> String {
    match pattern!(r"(?:^|\()(#\d+)\)?\s*$").captures(typed.trim()) {
        Some(id) => id[1].into(),
        None => format!("@{}", typed.trim()),
    }
}

pub fn references(typed: &Typed, name: &str) -> Vec<String> {
    typed.lines(name).into_iter().map(reference).collect()
}

pub fn name_field(page: &Page, (name, label): (&str, &str), kinds: &[Kind], value: Option<EntityId>) -> Result<Field> {
    let mut names = Vec::new();
    for &kind in kinds {
        names.extend(
            page.reader
                .first(&[List::All], Filter::kind(kind), SUGGESTED / kinds.len())?
                .into_iter()
                .map(|entity| entity.name),
        );
    }
    let value = page.reader.entities(value)?.first().map(|entity| written(page, entity)).transpose()?;
    Ok(Field::new(name, label, Control::Name(names), &value.unwrap_or_default()))
}

pub fn characters_field(page: &Page, name: &str, label: &str, ids: &[EntityId]) -> Result<Field> {
    let names = page
        .reader
        .entities(ids.iter().copied())?
        .iter()
        .map(|character| written(page, character))
        .collect::<Result<Vec<_>>>()?;
    Ok(Field::new(name, label, Control::Text(2), &names.join("\n")).hint("Characters, one on each line"))
}
