//! Tools that change what is in a world.

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::arguments::unless_blank;
use crate::base::error::Result;
use crate::campaign::{Applied, Batch, NewScene, Outcome, Reader, Written};
use crate::mcp::context::Context;
use crate::mcp::tool::{About, Answer, Effect, Tool};
use crate::model::{Attribute, Id, limits};
use crate::wire::room::{Omitted, Room};
use crate::wire::rows;

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ApplyWorldChanges {
    world_id: Id,
    #[serde(flatten)]
    batch: Batch,
    /// Any string that is new for each turn. A retry with the same one is not applied twice.
    request_id: Option<String>,
    /// true: short results.
    brief: Option<bool>,
}

impl Tool for ApplyWorldChanges {
    const ABOUT: About = About {
        name: "apply_world_changes",
        title: "Save a turn",
        description: "Saves a whole turn in one call, all or nothing: changes, what happened, and a new scene if there is one. \
            Store what lasts or matters to the story, and advance the clock. A ref is \"@Name\" (exact name or alias), \"#12\" (ID), or the ref of a \
            create in this call. create needs kind and name; update and delete need entityRef, and fields left out stay; \
            link and unlink need entityRef, toRef and relation. merge folds entityRef into toRef: a twin, or an unmasking. \
            Players can read everything but gmNotes, gmSummary, what is secret and what was changed offStage. So use \
            offStage with a gmSummary for all that they have not seen, a faction's timers too, and reveal when they learn it. \
            Pin the players' characters. Keep factions as notes, promises and debts as plots, deadlines as timers, and arrows and coins as \
            attributes with min 0. For a retcon, correct the event (update with eventId and summary) and the entities; \
            never add an event that contradicts it. Act on the warnings and on due timers. Example: {\"worldId\":1,\"changes\":[{\"action\":\"update\",\"entityRef\":\"@Mara\",\
            \"attributes\":[{\"name\":\"hp\",\"add\":-3}]},{\"action\":\"create\",\"kind\":\"item\",\"name\":\"Dagger\",\
            \"holderRef\":\"@Mara\"}],\"summary\":\"Mara won the dagger.\",\"advance\":\"1h\",\"requestId\":\"s2-t14\",\"brief\":true}",
        effect: Effect::Overwrites,
        for_players: false,
    };

    fn adjust(arguments: &mut Value) {
        let changes = arguments.get_mut("changes").and_then(Value::as_array_mut).into_iter().flatten();
        changes.filter_map(Value::as_object_mut).for_each(|change| {
            clear_null_links(change);
            // A client that fills every field sends an empty value beside the one it means.
            for attribute in change.get_mut("attributes").and_then(Value::as_array_mut).into_iter().flatten() {
                let has_bound = attribute["min"].is_string() || attribute["max"].is_string();
                if attribute["value"] == ""
                    && (attribute["add"].is_number() || attribute["remove"] == true || has_bound)
                {
                    attribute["value"] = Value::Null;
                }
            }
            if change.get("reveal").is_some_and(|names| *names == json!(["true"]) || *names == json!(["1"])) {
                change.insert("reveal".into(), json!(["all"]));
            }
        });
    }

    fn run(mut self, context: &Context) -> Result<Answer> {
        self.batch.summary = unless_blank(self.batch.summary);
        let show = |reader: &Reader, written: Written<Applied>| answer(reader, written, self.brief == Some(true));
        Ok(context.campaign.apply(self.world_id, &self.batch, self.request_id.as_deref(), show)?.into())
    }
}

fn answer(reader: &Reader, written: Written<Applied>, brief: bool) -> Result<String> {
    let Written { value: applied, revision, now, warnings } = written;
    let results =
        |brief: bool| applied.results.iter().map(|outcome| result(reader, outcome, brief)).collect::<Result<Value>>();
    let scene = match &applied.scene {
        Some(view) if brief => json!({"id": view.scene.id}),
        Some(view) => rows::scene(reader, view)?,
        None => Value::Null,
    };
    let refs: Value = applied.created_refs.iter().cloned().collect();
    let answer = json!({"results": [], "createdRefs": refs, "revision": revision, "warnings": warnings});
    let mut answer = rows::with_optional(answer, [("scene", scene), ("now", now.into())]);
    if let Some(due) = &applied.due {
        let (shown, _) = Room::beside(&answer).fill(due.first.iter().map(|timer| rows::reminder(reader, timer)))?;
        let mut omitted = Omitted::default();
        omitted.note("due", due.total, shown.len(), "recall, once these are removed");
        answer["due"] = shown.into();
        answer = omitted.add_to(answer);
    }
    answer["results"] = results(brief || applied.results_are_brief)?;
    let text = answer.to_string();
    if text.chars().count() <= limits::ANSWER {
        return Ok(text);
    }
    answer["results"] = results(true)?;
    Ok(answer.to_string())
}

/// A null `locationId` or `parentId` clears the link, unless the client sends null for all that it
/// does not use.
fn clear_null_links(change: &mut Map<String, Value>) {
    const LINKS: [(&str, &str, &str); 2] =
        [("locationId", "locationRef", "location"), ("parentId", "parentRef", "parent")];
    if change.iter().any(|(key, value)| value.is_null() && LINKS.iter().all(|(id, ..)| id != key)) {
        return;
    }
    for (id, reference, link) in LINKS {
        if change.get(id) == Some(&Value::Null)
            && !change.contains_key(reference)
            && let Value::Array(cleared) = change.entry("clear").or_insert(json!([]))
        {
            cleared.push(link.into());
        }
    }
}

fn result(reader: &Reader, outcome: &Outcome, brief: bool) -> Result<Value> {
    Ok(match outcome {
        Outcome::Deleted { id, .. } => json!({"deleted": true, "entityId": id}),
        Outcome::Saved { entity, changed_attributes } if brief => {
            let value = |name: &String| entity.attribute(name).map(Attribute::value_json);
            let changed: Value = changed_attributes.iter().map(|name| (name.clone(), value(name))).collect();
            rows::with_optional(json!({"id": entity.id, "name": entity.name}), [("attributes", changed)])
        }
        Outcome::Saved { entity, .. } => rows::entity(reader, entity)?,
        Outcome::Merged { entity, .. } if brief => json!({"id": entity.id, "name": entity.name}),
        Outcome::Merged { entity, from } => {
            rows::with_optional(rows::entity(reader, entity)?, [("mergedId", json!(from))])
        }
        Outcome::Corrected(event) if brief => json!({"id": event.id}),
        Outcome::Corrected(event) => rows::event(reader, event)?,
        Outcome::EventDeleted(id) => json!({"deleted": true, "eventId": id}),
        Outcome::Linked { link, from, .. } if brief => json!({"id": link.from, "name": from}),
        Outcome::Linked { link, from, to, removed } => {
            rows::with_optional(rows::link(link, from, to), [("unlinked", json!(removed))])
        }
    })
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct SetCurrentScene {
    world_id: Id,
    title: String,
    summary: String,
    location_id: Option<Id>,
    /// Characters.
    participant_ids: Option<Vec<Id>>,
    /// In-world time.
    time: Option<String>,
}

impl Tool for SetCurrentScene {
    const ABOUT: About = About {
        name: "set_current_scene",
        title: "Set the scene",
        description: "Starts a new current scene, which players can read. Moves nobody. The scene argument of \
            apply_world_changes does the same by name.",
        effect: Effect::Adds,
        for_players: false,
    };

    fn run(self, context: &Context) -> Result<Answer> {
        let new = NewScene { title: self.title, summary: self.summary, time: self.time, ..NewScene::default() };
        let cast = (self.location_id, self.participant_ids.as_deref().unwrap_or_default());
        Ok(rows::written(context.campaign.set_scene(self.world_id, new, cast, rows::scene)?, Value::clone).into())
    }
}
