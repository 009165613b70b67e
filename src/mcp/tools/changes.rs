//! Tools that change what is in a world.

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::arguments::unless_blank;
use crate::campaign::Written;
use crate::campaign::batch::{Applied, Batch, NewScene, Outcome};
use crate::error::Result;
use crate::mcp::context::Context;
use crate::mcp::tool::{About, Answer, Effect, Tool};
use crate::model::{Id, limits};
use crate::rows;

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
            Store what lasts or matters to the story. A ref is \"@Name\" (exact name or alias), \"#12\" (ID), or the ref of a \
            create in this call. create needs kind and name; update and delete need entityRef, and fields left out stay; \
            link and unlink need entityRef, toRef and relation. Players can read everything but gmNotes, gmSummary and \
            what is secret. Example: {\"worldId\":1,\"changes\":[{\"action\":\"update\",\"entityRef\":\"@Mara\",\
            \"attributes\":[{\"name\":\"hp\",\"add\":-3}]},{\"action\":\"create\",\"kind\":\"item\",\"name\":\"Dagger\",\
            \"holderRef\":\"@Mara\"}],\"summary\":\"Mara won the dagger.\",\"requestId\":\"s2-t14\",\"brief\":true}",
        effect: Effect::Overwrites,
        for_players: false,
    };

    fn adjust(arguments: &mut Value) {
        let changes = arguments.get_mut("changes").and_then(Value::as_array_mut).into_iter().flatten();
        changes.filter_map(Value::as_object_mut).for_each(|change| {
            clear_null_links(change);
            // A client that fills every field sends an empty value beside the one it means.
            for attribute in change.get_mut("attributes").and_then(Value::as_array_mut).into_iter().flatten() {
                if attribute["value"] == "" && (attribute["add"].is_number() || attribute["remove"] == true) {
                    attribute["value"] = Value::Null;
                }
            }
        });
    }

    fn run(mut self, context: &Context) -> Result<Answer> {
        self.batch.summary = unless_blank(self.batch.summary);
        let show = |written: Written<Applied>| {
            let results = |brief: bool| {
                written.value.results.iter().map(|outcome| result(self.world_id, outcome, brief)).collect::<Value>()
            };
            let brief = self.brief == Some(true);
            let first_try = results(brief || written.value.results_are_brief);
            let scene = written.value.scene.as_ref();
            let scene =
                scene.map(|view| if brief { json!({"id": view.scene.id}) } else { rows::scene(self.world_id, view) });
            let refs: Value = written.value.created_refs.iter().cloned().collect();
            let answer = json!({"results": first_try, "createdRefs": refs, "revision": written.revision, "warnings": written.warnings});
            let mut answer = rows::with_optional(answer, [("scene", scene.into())]);
            let text = answer.to_string();
            if text.chars().count() <= limits::ANSWER {
                return text;
            }
            answer["results"] = results(true);
            answer.to_string()
        };
        Ok(context.campaign.apply(self.world_id, &self.batch, self.request_id.as_deref(), show)?.into())
    }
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

fn result(world: Id, outcome: &Outcome, brief: bool) -> Value {
    match outcome {
        Outcome::Deleted { id, .. } => json!({"deleted": true, "entityId": id}),
        Outcome::Saved { entity, changed_attributes } if brief => {
            let value =
                |name: &String| entity.attributes.iter().find(|own| own.name == *name).map(|own| own.value.to_json());
            let changed: Value = changed_attributes.iter().map(|name| (name.clone(), value(name))).collect();
            rows::with_optional(json!({"id": entity.id, "name": entity.name}), [("attributes", changed)])
        }
        Outcome::Saved { entity, .. } => rows::entity(world, entity),
        Outcome::Linked { link, from, .. } if brief => json!({"id": link.from, "name": from}),
        Outcome::Linked { link, from, to, removed } => {
            rows::with_optional(rows::link(link, from, to), [("unlinked", json!(removed))])
        }
    }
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
        let written = context.campaign.set_scene(
            self.world_id,
            new,
            self.location_id,
            &self.participant_ids.unwrap_or_default(),
        )?;
        Ok(rows::written(written, |view| rows::scene(self.world_id, view)).into())
    }
}
