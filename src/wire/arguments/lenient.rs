//! Arguments as clients really send them, made into what their schema describes.

use std::cell::Cell;

use serde_json::{Map, Value, json};

use super::filler;
use super::scalars::{boolean, integer, is_blank, number, unquoted};
use crate::base::error::{At, Error, Result, refusal, refuse};
use crate::model::schema::{BY_NAME, MARK};
use crate::model::{limits, text};

pub struct Coerced {
    /// Nulls are kept, because a null `locationId` has a meaning.
    pub arguments: Value,
    /// Whether an empty value was passed over as filler, which would otherwise have counted.
    pub had_filler: bool,
}

/// Where in the arguments a value is.
#[derive(Clone, Copy)]
struct Within<'a> {
    is_filled: bool,
    had_filler: &'a Cell<bool>,
}

pub fn coerce(arguments: Value, schema: &Value) -> Result<Coerced> {
    let had_filler = Cell::new(false);
    let arguments = convert(arguments, schema, Within { is_filled: false, had_filler: &had_filler })?;
    Ok(Coerced { arguments, had_filler: had_filler.get() })
}

fn wrong(value: &Value, wanted: &str) -> Error {
    refusal!("It must be {wanted}, not {}.", text::clip(&value.to_string(), 60))
}

fn convert(value: Value, schema: &Value, within: Within) -> Result<Value> {
    match schema["type"].as_str().unwrap_or_default() {
        "object" => match unquoted(value) {
            Value::Object(fields) => object(fields, schema, within),
            other => Err(wrong(&other, "an object")),
        },
        "boolean" => boolean(&value).map(Value::Bool).ok_or_else(|| wrong(&value, "true or false")),
        "number" => number(&value).map(Value::Number).ok_or_else(|| wrong(&value, "a number")),
        "integer" => {
            let whole = integer(&value).ok_or_else(|| wrong(&value, "a whole number"))?;
            match (schema["minimum"].as_i64(), schema["maximum"].as_i64()) {
                (Some(min), Some(max)) if !(min..=max).contains(&whole) => {
                    Err(wrong(&value, &format!("from {min} to {max}")))
                }
                (Some(min), None) if whole < min => Err(wrong(&value, &format!("{min} or more"))),
                _ => Ok(whole.into()),
            }
        }
        _ => string(value, schema),
    }
}

fn string(value: Value, schema: &Value) -> Result<Value> {
    let string = match (integer(&value), value) {
        (_, Value::String(string)) => string,
        (Some(id), _) if schema[MARK] == "ref" => id.to_string(),
        (_, scalar @ (Value::Number(_) | Value::Bool(_))) => scalar.to_string(),
        (_, other) => return Err(wrong(&other, "a string")),
    };
    if let Some(choices) = schema["enum"].as_array() {
        let choices: Vec<&str> = choices.iter().filter_map(Value::as_str).collect();
        let chosen = choices.iter().find(|choice| choice.eq_ignore_ascii_case(string.trim()));
        return chosen
            .map(|&choice| choice.into())
            .ok_or_else(|| wrong(&string.into(), &format!("one of {}", choices.join(", "))));
    }
    let (counted, limit) = match schema[MARK].as_str() {
        Some("ref") => (string.trim().strip_prefix('@').unwrap_or(string.trim()), limits::NAME),
        Some("name" | "new name") => (string.trim(), limits::NAME),
        _ => (string.as_str(), limits::TEXT),
    };
    let length = counted.chars().count();
    if length > limit {
        refuse!("It has {length} characters, and the limit is {limit}.", hint = "Shorten it.");
    }
    Ok(string.into())
}

fn array(value: Value, schema: &Value, name: &str, within: Within) -> Result<Value> {
    let item_schema = &schema["items"];
    let items = match (unquoted(value), item_schema[BY_NAME].as_str()) {
        (Value::Array(items), Some("for")) => {
            items.into_iter().map(|item| if item.is_string() { json!({"name": item}) } else { item }).collect()
        }
        (Value::Array(items), _) => items,
        (Value::Object(fields), Some(key)) if !is_one_change(&fields, key) => by_name(fields, key),
        (Value::String(broken), _) if broken.trim_start().starts_with('[') => {
            refuse!(at = name, "It must be an array. This string is not valid JSON.")
        }
        (single, _) => vec![single],
    };
    let limit = schema["maxItems"].as_u64().map_or(limits::LIST, |limit| limit as usize);
    if items.len() > limit {
        refuse!(at = name, "It has more items than the limit of {limit}.", hint = "Send fewer at a time.");
    }
    let mut converted = Vec::new();
    for (at, item) in items.into_iter().enumerate() {
        let is_gap = item_schema["type"] == "string" && (item.is_null() || is_blank(&item));
        if !is_gap {
            converted.push(convert(item, item_schema, within).at((name, at))?);
        } else if item_schema[MARK] == "text" {
            converted.push("".into());
        }
    }
    Ok(converted.into())
}

/// One change without its list. "name" and "value" could as well be two attributes, so they are.
fn is_one_change(fields: &Map<String, Value>, key: &str) -> bool {
    let is_sum_or_removal = fields.len() == 2 && (fields.contains_key("add") || fields.contains_key("remove"));
    fields.contains_key("name") && (key != "value" || is_sum_or_removal)
}

/// `{"hp": 7, "gold": {"add": 5}}` as a list of changes. A plain value goes under `key`.
fn by_name(fields: Map<String, Value>, key: &str) -> Vec<Value> {
    let change = |(name, value): (String, Value)| match value {
        Value::Object(change) => change.into_iter().chain([("name".into(), name.into())]).collect(),
        value => json!({"name": name, key: value}),
    };
    // Too many stay too many, because the message may have had more than it kept.
    let is_too_long = fields.len() > limits::LIST;
    fields.into_iter().filter(|(_, value)| is_too_long || !value.is_null()).map(change).collect()
}

fn object(fields: Map<String, Value>, schema: &Value, within: Within) -> Result<Value> {
    let none = Map::new();
    let properties = schema["properties"].as_object().unwrap_or(&none);
    let required: Vec<&str> = schema["required"].as_array().into_iter().flatten().filter_map(Value::as_str).collect();

    let mut given = Vec::new();
    for (spelling, value) in fields {
        let known = properties
            .get_key_value(&spelling)
            .or_else(|| properties.iter().find(|(name, _)| squeezed(name) == squeezed(&spelling)));
        let (name, property) = known.ok_or_else(|| unknown(&spelling, properties))?;
        given.push((name, property, value));
    }
    let is_optional = |name: &str| !required.contains(&name);
    let optional: Vec<_> =
        given.iter().filter(|(name, ..)| is_optional(name)).map(|(_, property, value)| (value, *property)).collect();
    let is_filled = filler::is_filled(&optional, properties.len() - required.len(), within.is_filled);
    let within = Within { is_filled, ..within };

    let mut clean = Map::new();
    for (name, property, value) in given {
        if value.is_null() {
            clean.entry(name).or_insert(Value::Null);
            continue;
        }
        if is_optional(name) && filler::means_absent(&value, property, is_filled) {
            within.had_filler.update(|had| had || !filler::means_absent(&value, property, false));
            continue;
        }
        let value = if property["type"] == "array" {
            array(value, property, name, within)?
        } else {
            convert(value, property, within).at(name.as_str())?
        };
        if clean.get(name).is_some_and(|earlier| !earlier.is_null() && *earlier != value) {
            refuse!(at = name.as_str(), "It is given twice, in two spellings.", hint = "Give it once.");
        }
        clean.insert(name.clone(), value);
    }
    match required.iter().find(|name| clean.get(**name).is_none_or(Value::is_null)) {
        Some(missing) => refuse!(at = *missing, "It is required, and missing."),
        None => Ok(clean.into()),
    }
}

fn squeezed(name: &str) -> String {
    name.chars().filter(|&c| c != '_').map(|c| c.to_ascii_lowercase()).collect()
}

fn unknown(given: &str, properties: &Map<String, Value>) -> Error {
    let path = &*text::clip(given, 60);
    let given = squeezed(text::prefix(given, 60));
    let likeness = |name: &str| {
        let name = squeezed(name);
        strsim::jaro_winkler(&given, &name)
            + f64::from(u8::from(name.len() > 3 && given.contains(&name) || name.contains(&given)))
    };
    match properties.keys().max_by(|a, b| likeness(a).total_cmp(&likeness(b))) {
        Some(nearest) => refusal!(at = path, "There is no such argument. The nearest is \"{nearest}\"."),
        None => refusal!(at = path, "This tool takes no arguments."),
    }
}
