//! What clients mean, where a schema alone cannot say.

use serde_json::{Map, Value, json};

use super::scalars::is_blank;

/// Of arguments that `coerce` has seen, which still have their nulls.
pub fn repair_batch(arguments: &mut Value) {
    for change in items(arguments, "changes") {
        items(change, "attributes").for_each(drop_unmeant_values);
        if change["reveal"] == json!(["true"]) || change["reveal"] == json!(["1"]) {
            change["reveal"] = json!(["all"]);
        }
        let keeps_a_secret = change["offStage"] == true || change["seems"] == true || change["tell"].is_array();
        if let Value::Object(fields) = change {
            if keeps_a_secret && fields.get("secret") == Some(&false.into()) {
                fields.shift_remove("secret");
            }
            clear_null_links(fields);
        }
    }
}

/// Nobody erases both of a world's texts at once.
pub fn repair_world(arguments: &mut Value) {
    const TEXTS: [&str; 2] = ["description", "summary"];
    if TEXTS.iter().all(|name| is_blank(&arguments[name])) {
        TEXTS.iter().for_each(|name| arguments[name] = Value::Null);
    }
}

/// A client that fills every field sends an empty `value` and an `add` of 0 beside what it means.
fn drop_unmeant_values(attribute: &mut Value) {
    let says_more = attribute["remove"] == true
        || attribute["min"].is_string()
        || attribute["max"].is_string()
        || attribute["spend"].is_number()
        || attribute["roll"].is_string();
    if attribute["value"] == "" && (says_more || attribute["add"].is_number()) {
        attribute["value"] = Value::Null;
    }
    if attribute["add"].as_f64() == Some(0.0) && (says_more || attribute["value"].is_string()) {
        attribute["add"] = Value::Null;
    }
}

fn items<'a>(owner: &'a mut Value, list: &str) -> impl Iterator<Item = &'a mut Value> {
    owner.get_mut(list).and_then(Value::as_array_mut).into_iter().flatten()
}

/// A null `locationId` or `parentId` clears the link, unless the client sends null for all that it does not use.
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
