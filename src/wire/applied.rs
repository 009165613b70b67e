//! The answer to a batch.

use serde::Serialize;
use serde_json::{Map, Value};

use super::rolls::{RollRow, Rolled};
use super::room::{self, Omitted, Room};
use super::rows::{self, EntityRow, EventRow, LinkRow, ReminderRow, SceneRow};
use crate::base::error::Result;
use crate::base::lean::lean;
use crate::campaign::{Applied, Notice, Outcome, Reader, Written};
use crate::model::{EntityId, EventId, RevisionId, Scalar, SceneId, limits};
use crate::recall::values::TurnRow;

const REVEALED: usize = 50;
const ROLLS: usize = 100;

lean! {
    struct Answer {
        results: Vec<Part>, created_refs: Map<String, Value>, revision: RevisionId, warnings: Vec<String>;
        revealed: Vec<String>,
        witnesses: Option<Vec<String>>,
        scene: Option<Part>, now: Option<String>, due: Option<Vec<ReminderRow>>,
        ended: Vec<NoticeRow>,
        spent: Vec<NoticeRow>,
        rolls: Vec<RollRow>,
        #[serde(flatten)] omitted: Omitted,
    }

    struct NoticeRow {
        id: EntityId,
        entity: String,
        name: String;
        secret: bool,
    }

    struct Brief { id: EntityId, name: String; attributes: Map<String, Value>, }
}

#[derive(Debug, PartialEq, Serialize)]
#[serde(untagged, rename_all_fields = "camelCase")]
enum Part {
    Entity(Box<EntityRow>),
    BriefEntity(Brief),
    Copies(Vec<Part>),
    DeletedEntity {
        deleted: bool,
        entity_id: EntityId,
    },
    Event(EventRow),
    BriefEvent {
        id: EventId,
    },
    DeletedEvent {
        deleted: bool,
        event_id: EventId,
    },
    Link(LinkRow),
    Scene(SceneRow),
    BriefScene {
        id: SceneId,
        #[serde(skip_serializing_if = "Option::is_none")]
        turn: Option<TurnRow>,
    },
}

/// Its results are `brief` also if the full ones would not fit.
pub fn answer(reader: &Reader, written: Written<Applied>, brief: bool) -> Result<String> {
    let Written { value: applied, revision, now, warnings } = written;
    let results =
        |brief: bool| applied.results.iter().map(|outcome| result(reader, outcome, brief)).collect::<Result<_>>();
    let scene = match &applied.scene {
        Some(view) if brief => {
            Some(Part::BriefScene { id: view.scene.id, turn: TurnRow::of(view, |fighter| fighter.name.clone()) })
        }
        Some(view) => Some(Part::Scene(rows::scene(reader, view)?)),
        None => None,
    };
    let created_refs = applied.created_refs.iter().map(|(label, id)| (label.clone(), id.0.into())).collect();
    let mut answer = Answer { created_refs, revision, warnings, scene, now, ..Answer::default() };
    answer.witnesses = applied.witnesses.as_ref().map_or(Ok(None), |own| rows::witnesses(reader, own))?;
    answer.revealed = applied.revealed.iter().take(REVEALED).cloned().collect();
    answer.omitted.note("revealed", applied.revealed.len(), REVEALED, "search_entities without includeSecrets");
    let notice = |own: &Notice| NoticeRow {
        id: own.entity,
        entity: own.entity_name.clone(),
        name: own.name.clone(),
        secret: own.secret,
    };
    for (name, all, shown) in
        [("ended", &applied.ended, &mut answer.ended), ("spent", &applied.spent, &mut answer.spent)]
    {
        shown.extend(all.iter().take(limits::LIST).map(notice));
        answer.omitted.note(name, all.len(), shown.len(), "get_history");
    }
    answer.rolls = Rolled::several(&applied.rolls[..applied.rolls.len().min(ROLLS)])?.rolls;
    answer.omitted.note("rolls", applied.rolls.len(), ROLLS, "get_recent_events");
    if let Some(due) = &applied.due {
        let (shown, _) = Room::beside(&answer)?.fill(due.first.iter().map(|timer| rows::reminder(reader, timer)))?;
        answer.omitted.note("due", due.total, shown.len(), "recall, once these are removed");
        answer.due = Some(shown);
    }
    answer.results = results(brief || applied.results_are_brief)?;
    if room::characters(&answer)? > limits::ANSWER {
        answer.results = results(true)?;
    }
    room::json(&answer)
}

fn result(reader: &Reader, outcome: &Outcome, brief: bool) -> Result<Part> {
    let only_named =
        |id: EntityId, name: &str| Part::BriefEntity(Brief { id, name: name.into(), attributes: Map::new() });
    Ok(match outcome {
        Outcome::Copies(copies) => {
            Part::Copies(copies.iter().map(|copy| result(reader, copy, brief)).collect::<Result<_>>()?)
        }
        Outcome::Deleted { id, .. } => Part::DeletedEntity { deleted: true, entity_id: *id },
        Outcome::Saved { entity, changed_attributes } if brief => {
            let value = |name: &str| Some(Scalar::to_json(entity.attribute(name)?.value.as_ref()?));
            let attributes = changed_attributes.iter().map(|name| (name.clone(), value(name).into())).collect();
            Part::BriefEntity(Brief { id: entity.id, name: entity.name.clone(), attributes })
        }
        Outcome::Saved { entity, .. } => Part::Entity(rows::entity(reader, entity)?.into()),
        Outcome::Merged { entity, .. } if brief => only_named(entity.id, &entity.name),
        Outcome::Merged { entity, from } => {
            Part::Entity(EntityRow { merged_id: Some(*from), ..rows::entity(reader, entity)? }.into())
        }
        Outcome::Corrected(event) if brief => Part::BriefEvent { id: event.id },
        Outcome::Corrected(event) => Part::Event(rows::event(reader, event)?),
        Outcome::EventDeleted(event) => Part::DeletedEvent { deleted: true, event_id: event.id },
        Outcome::Linked { link, from, .. } if brief => only_named(link.from, from),
        Outcome::Linked { link, from, to, removed } => {
            Part::Link(LinkRow { unlinked: *removed, ..rows::link(link, from, to) })
        }
    })
}
