//! From a model's answer to the arguments of `apply_world_changes`. It may have the shapes of `schemas`, or the tool's own.

use std::sync::LazyLock;

use serde_json::{Map, Value, json};

use crate::base::error::Result;
use crate::campaign::Batch;
use crate::wire::arguments::{self, schema};

type Object = Map<String, Value>;

/// One item may come without its list.
pub fn take_list(answer: &mut Object, key: &str) -> Vec<Value> {
    let items = match answer.shift_remove(key) {
        Some(Value::Array(items)) => items,
        other => Vec::from_iter(other),
    };
    items.into_iter().filter(|item| !is_unused(item)).collect()
}

/// A strict schema makes a model fill in every field.
fn is_unused(value: &Value) -> bool {
    match value {
        Value::Null | Value::Bool(false) => true,
        Value::String(text) => text.trim().is_empty(),
        Value::Array(items) => items.iter().all(is_unused),
        Value::Object(fields) => fields.values().all(is_unused),
        Value::Bool(true) | Value::Number(_) => false,
    }
}

pub fn without_unused(mut value: Value) -> Value {
    if let Value::Object(fields) = &mut value {
        fields.retain(|_, field| !is_unused(field));
    }
    value
}

/// `recall` marks the names of secrets, and models copy that.
fn reference(name: &Value) -> Value {
    match name.as_str().map(|name| name.trim().trim_end_matches(" (secret)")) {
        Some(name) if name.is_empty() || name.starts_with(['@', '#']) => name.into(),
        Some(name) if ["everyone", "nobody", "none"].iter().any(|own| own.eq_ignore_ascii_case(name)) => name.into(),
        Some(name) => format!("@{name}").into(),
        None => name.clone(),
    }
}

fn references(names: &Value) -> Value {
    names.as_array().into_iter().flatten().map(reference).collect()
}

fn creation(own: &Value) -> Value {
    let place = if own["kind"] == "location" { "parentRef" } else { "locationRef" };
    let holder = Some(&own["holder"]).filter(|holder| own["kind"] == "item" && !is_unused(holder));
    json!({
        "action": "create", "kind": own["kind"], "name": own["name"], "description": own["description"],
        "gmNotes": own["gmNotes"], "secret": own["secret"],
        place: holder.is_none().then(|| reference(&own["place"])), "holderRef": holder.map(reference),
    })
}

fn update(own: &Value) -> Value {
    let value = &own["value"];
    let mut change = json!({"action": "update", "entityRef": reference(&own["name"]), "offStage": own["offStage"]});
    let field = own["field"].as_str().unwrap_or("field");
    let (argument, given) = match field {
        "place" | "holder" if is_unused(value) => ("clear", json!(["location", "holder"])),
        "status" if is_unused(value) => ("clear", json!(["status"])),
        "active" | "pinned" if *value == false => ("clear", json!([field])),
        "place" => ("locationRef", reference(value)),
        "holder" => ("holderRef", reference(value)),
        "alias" => ("aliases", json!([value])),
        "condition" => ("conditions", json!([{"name": value, "for": own["for"]}])),
        "endCondition" => ("conditions", json!([{"name": value, "remove": true}])),
        "timer" => ("timers", json!([{"name": value, "in": own["for"]}])),
        "endTimer" => ("timers", json!([{"name": value, "remove": true}])),
        "reveal" => ("reveal", if is_unused(value) { json!(["self"]) } else { json!([value]) }),
        "tell" => ("tell", json!([reference(value)])),
        "seems" => {
            change["offStage"] = Value::Null;
            change["seems"] = true.into();
            ("status", value.clone())
        }
        other => (other, value.clone()),
    };
    change[argument] = given;
    change
}

fn number(own: &Value) -> Value {
    let amount = &own["amount"];
    let mut attribute = match own["how"].as_str().unwrap_or("add") {
        "set" => json!({"value": amount}),
        "full" => json!({"value": amount, "min": 0, "max": amount}),
        how => json!({how: amount}),
    };
    attribute["name"] = own["attribute"].clone();
    json!({"action": "update", "entityRef": reference(&own["name"]), "offStage": own["offStage"], "attributes": [attribute]})
}

fn link(own: &Value) -> Value {
    let [from, to] = [&own["name"], &own["to"]].map(reference);
    json!({"action": "link", "entityRef": from, "relation": own["relation"], "toRef": to, "secret": own["secret"]})
}

fn scene(own: &Value) -> Value {
    let [join, leave, unseen, order] = ["join", "leave", "unseen", "order"].map(|list| references(&own[list]));
    if is_unused(&own["title"]) {
        return json!({"join": join, "leave": leave, "unseen": unseen, "order": order, "move": !is_unused(&join)});
    }
    json!({
        "title": own["title"], "summary": own["summary"], "locationRef": reference(&own["place"]),
        "participants": join, "unseen": unseen, "order": order, "move": true, "keep": is_unused(&own["place"]),
    })
}

/// What is left of `answer` once the parts that are no arguments have been taken.
pub fn into_arguments(mut answer: Object) -> Value {
    let mut creations = take_list(&mut answer, "create");
    // What others are put in comes first.
    creations.sort_by_key(|own| {
        ["character", "location"].iter().position(|kind| own["kind"] == *kind).map(std::cmp::Reverse).ok_or(())
    });
    let mut changes: Vec<Value> = creations.iter().map(creation).collect();
    for (list, translate) in [("update", update as fn(&Value) -> Value), ("numbers", number), ("links", link)] {
        changes.extend(take_list(&mut answer, list).iter().map(translate));
    }
    if !changes.is_empty() {
        let own = take_list(&mut answer, "changes");
        answer.insert("changes".into(), own.into_iter().chain(changes.into_iter().map(without_unused)).collect());
    }
    if let Some(own) = answer.shift_remove("setScene") {
        answer.extend(
            Some(without_unused(scene(&own))).filter(|scene| !is_unused(scene)).map(|scene| ("scene".into(), scene)),
        );
    }
    let changes = answer.get("changes").and_then(Value::as_array);
    let refs = Vec::from_iter(changes.into_iter().flatten().map(|change| change["ref"].clone()));
    for (list, events) in [("witnesses", ["summary", "events"]), ("eventKnownBy", ["gmSummary", "eventSecret"])] {
        let names = take_list(&mut answer, list);
        let has_event = events.iter().any(|own| answer.get(*own).is_some_and(|told| !is_unused(told)));
        if has_event && !names.is_empty() {
            let names = names.into_iter().map(|name| if refs.contains(&name) { name } else { reference(&name) });
            answer.insert(list.into(), names.collect());
        }
    }
    answer.retain(|key, _| !["plan", "worldId", "requestId", "brief"].contains(&key.as_str()));
    answer.into()
}

/// Leaves `given` with its arguments as the tool spells them.
pub fn read_batch(given: &mut Value) -> Result<Batch> {
    static SCHEMA: LazyLock<Value> = LazyLock::new(schema::portable::<Batch>);
    *given = arguments::coerce(given.clone(), &SCHEMA)?.arguments;
    let mut repaired = given.clone();
    arguments::repair_batch(&mut repaired);
    arguments::typed(repaired)
}
