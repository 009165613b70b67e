//! What clients put in the arguments that they do not use: `""`, `0`, `false`, `[]`, and objects of those.

use serde_json::Value;

use super::scalars::{boolean, integer, is_blank};
use crate::model::schema::{MARK, NEVER_FILLER, UNSET_WHEN_EMPTY};

/// So many senseless values show that a client fills every field.
const TELLING: usize = 3;

/// Whether all the empty values of an object count as not given. `optional` has the values of its optional arguments
/// with their schemas, and `possible` is how many of those there are.
pub fn is_filled(optional: &[(&Value, &Value)], possible: usize, is_in_a_filled_one: bool) -> bool {
    let senseless = optional.iter().filter(|(value, property)| is_senseless(value, property)).count();
    // A small object has too few fields to tell by, unless it has them all.
    let is_whole = possible > 1 && optional.len() >= possible;
    senseless >= TELLING || is_whole && (senseless > 0 || is_in_a_filled_one)
}

/// Of an optional argument.
pub fn means_absent(value: &Value, property: &Value, is_filled: bool) -> bool {
    if is_filled && property[NEVER_FILLER] != true || property[UNSET_WHEN_EMPTY] == true {
        return is_empty(value, property);
    }
    match value {
        Value::Object(_) => property["type"] == "object" && is_empty(value, property),
        _ if is_blank(value) => property[MARK] != "text" && property[MARK] != "new name",
        _ => is_zero_id(value, property),
    }
}

/// An empty value where none can be meant.
fn is_senseless(value: &Value, property: &Value) -> bool {
    match value {
        Value::Object(_) => property["type"] == "object" && is_empty(value, property),
        _ if is_blank(value) => property[MARK] != "text",
        _ => is_zero_id(value, property) || integer(value) == Some(0) && must_be_positive(property),
    }
}

/// A count, or a price.
fn must_be_positive(property: &Value) -> bool {
    property["minimum"].as_i64() > Some(0) || property["type"] == "number" && property[UNSET_WHEN_EMPTY] == true
}

fn is_zero_id(value: &Value, property: &Value) -> bool {
    (property[MARK] == "id" || property[MARK] == "ref" && value.is_number()) && integer(value) == Some(0)
}

/// Where a text is wanted, `0` and `"false"` are values.
fn is_empty(value: &Value, schema: &Value) -> bool {
    match value {
        Value::Array(items) => items.iter().all(|item| is_empty(item, &Value::Null)),
        Value::Object(fields) => fields.iter().all(|(name, field)| is_empty_field(name, field, schema)),
        Value::Null | Value::Bool(false) => true,
        _ if schema["type"] == "string" => is_blank(value) || is_zero_id(value, schema),
        Value::String(text) if text.trim_start().starts_with(['[', '{']) => {
            super::message::read(text.as_bytes()).is_ok_and(|inner| is_empty(&inner, schema))
        }
        _ => is_blank(value) || boolean(value) == Some(false),
    }
}

/// In `{"hp": 0}`, which stands for a list of changes, the key is what was given.
fn is_empty_field(name: &str, field: &Value, schema: &Value) -> bool {
    let is_by_name = schema["type"] == "array" && schema["items"]["properties"].get(name).is_none();
    field.is_null() || !is_by_name && is_empty(field, &schema["properties"][name])
}
