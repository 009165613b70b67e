//! What clients mean by a batch, where its schema alone cannot say.

use serde_json::{Map, Value, json};

/// Of arguments that `coerce` has seen, which still have their nulls.
pub fn repair_batch(arguments: &mut Value) {
    for change in items(arguments, "changes") {
        // A client that fills every field sends an empty value beside the one that it means.
        for attribute in items(change, "attributes") {
            let has_bound = attribute["min"].is_string() || attribute["max"].is_string();
            if attribute["value"] == "" && (attribute["add"].is_number() || attribute["remove"] == true || has_bound) {
                attribute["value"] = Value::Null;
            }
        }
        if change["reveal"] == json!(["true"]) || change["reveal"] == json!(["1"]) {
            change["reveal"] = json!(["all"]);
        }
        if let Value::Object(fields) = change {
            clear_null_links(fields);
        }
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
