//! Each record as a row, at a level of detail.

use super::answer::{CheckpointRow, EntityRow, EventRow, PassageRow, SceneRow, WorldRow};
use super::detail::Detail;
use super::excerpt::Focus;
use super::select::Pick;
use super::story::Passage;
use crate::campaign::{Filter, List, Reader, SceneView, WorldInfo};
use crate::error::Result;
use crate::model::{Attribute, Checkpoint, Entity, Event, Kind, limits, text};

/// Shortens a row's parts, and notes whether it had to.
struct Cutter<'a> {
    focus: &'a Focus,
    has_cut: bool,
}

impl<'a> Cutter<'a> {
    fn new(focus: &'a Focus) -> Self {
        Self { focus, has_cut: false }
    }

    fn text(&mut self, text: &str, bytes: usize) -> String {
        self.has_cut |= text.len() > bytes;
        if bytes == 0 { String::new() } else { self.focus.excerpt(text, bytes).into_owned() }
    }

    fn list(&mut self, mut items: Vec<String>, most: usize) -> Vec<String> {
        self.has_cut |= items.len() > most;
        items.truncate(most);
        items
    }

    /// Those that fit, in their order.
    fn attributes<'e>(&mut self, attributes: &'e [Attribute], mut bytes: usize) -> Vec<&'e Attribute> {
        let mut kept = Vec::new();
        for attribute in attributes {
            match bytes.checked_sub(attribute.text_bytes()) {
                Some(rest) => {
                    bytes = rest;
                    kept.push(attribute);
                }
                None => self.has_cut = true,
            }
        }
        kept
    }
}

fn marked(text: String, secret: bool) -> String {
    if secret { text + " (secret)" } else { text }
}

/// An entity's name where it stands in another row.
pub fn name(entity: &Entity) -> String {
    marked(text::clip(&entity.name, limits::NAME).into(), entity.secret)
}

fn names(entities: &[Entity]) -> Vec<String> {
    entities.iter().map(name).collect()
}

pub fn entity(reader: &Reader, pick: &Pick, focus: &Focus, detail: Detail) -> Result<EntityRow> {
    let (entity, bytes, items) = (&pick.entity, detail.entity_bytes(), detail.list_items());
    let focus = if pick.is_asked_about { focus.without(&entity.name) } else { Focus::default() };
    let mut cutter = Cutter::new(&focus);
    let carried = reader.first(&[List::Held(entity.id)], Filter::ANY, items + 1)?;
    let mut row = EntityRow {
        id: entity.id,
        kind: Some(entity.kind),
        name: text::clip(&entity.name, limits::NAME).into(),
        why: Some(pick.why),
        secret: entity.secret,
        active: (!entity.active).then_some(false),
        role: cutter.text(&entity.role, bytes),
        status: cutter.text(&entity.status, bytes),
        description: cutter.text(&entity.description, bytes),
        carries: cutter.list(names(&carried), items),
        attributes: Attribute::values(cutter.attributes(&entity.attributes, bytes)),
        links: cutter.list(links(reader, entity, items + 1)?, items),
        gm_notes: cutter.text(&entity.gm_notes, bytes),
        ..EntityRow::default()
    };
    if detail > Detail::Glance {
        let path = reader.path(entity)?;
        row.at = path.iter().rfind(|outer| outer.kind == Kind::Location).map(name).unwrap_or_default();
        row.held_by = path.last().filter(|_| entity.holder.is_some()).map(name).unwrap_or_default();
        row.aliases = cutter.list(entity.aliases.clone(), items);
        if entity.secret {
            row.known_by =
                cutter.list(names(&reader.entities(entity.known_by.iter().copied().take(items + 1))?), items);
        }
    }
    Ok(EntityRow { cut: cutter.has_cut, ..row })
}

fn links(reader: &Reader, entity: &Entity, most: usize) -> Result<Vec<String>> {
    let mut sentences = Vec::new();
    for link in reader.links(entity.id)?.take(most) {
        let link = link?;
        if let [from, to] = &reader.entities([link.from, link.to])?[..] {
            let sentence = format!("{} {} {}", from.name, link.relation, to.name);
            sentences.push(marked(sentence, link.secret || from.secret || to.secret));
        }
    }
    Ok(sentences)
}

pub fn event(event: &Event, focus: &Focus, detail: Detail) -> EventRow {
    let mut cutter = Cutter::new(focus);
    EventRow {
        id: event.id,
        summary: cutter.text(&event.summary, detail.event_bytes()),
        time: cutter.text(&event.time, Detail::Glance.summary_bytes()),
        secret: event.secret,
        cut: cutter.has_cut,
    }
}

pub fn passage(passage: &Passage, focus: &Focus, detail: Detail) -> PassageRow {
    let mut cutter = Cutter::new(focus);
    PassageRow {
        source: Some(passage.source),
        id: passage.id,
        text: cutter.text(&passage.text, detail.event_bytes()),
        secret: passage.secret,
        cut: cutter.has_cut,
    }
}

pub fn scene(view: &SceneView, focus: &Focus, detail: Detail) -> SceneRow {
    let (mut cutter, bytes) = (Cutter::new(focus), detail.summary_bytes());
    SceneRow {
        title: cutter.text(&view.scene.title, bytes),
        summary: cutter.text(&view.scene.summary, bytes),
        location: view.location.as_ref().map(name).unwrap_or_default(),
        participants: cutter.list(names(&view.participants), detail.participants()),
        time: cutter.text(&view.scene.time, bytes),
        cut: cutter.has_cut,
    }
}

/// For a text that a glance leaves out.
fn beyond_a_glance(detail: Detail) -> usize {
    if detail == Detail::Glance { 0 } else { detail.summary_bytes() }
}

pub fn world(info: &WorldInfo, focus: &Focus, detail: Detail) -> WorldRow {
    let (mut cutter, bytes) = (Cutter::new(focus), detail.summary_bytes());
    WorldRow {
        name: cutter.text(&info.world.name, bytes),
        summary: cutter.text(&info.world.summary, bytes),
        description: cutter.text(&info.world.description, beyond_a_glance(detail)),
        cut: cutter.has_cut,
    }
}

pub fn checkpoint(checkpoint: &Checkpoint, focus: &Focus, detail: Detail) -> CheckpointRow {
    let (mut cutter, bytes) = (Cutter::new(focus), detail.summary_bytes());
    CheckpointRow {
        id: checkpoint.id,
        title: cutter.text(&checkpoint.title, bytes),
        player_recap: cutter.text(&checkpoint.player_recap, bytes),
        gm_notes: cutter.text(&checkpoint.gm_notes, beyond_a_glance(detail)),
        cut: cutter.has_cut,
    }
}
