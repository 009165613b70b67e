//! Arguments as clients really send them, made into what their schema describes.

use serde_json::{Map, Number, Value, json};

use crate::base::error::{At, Error, Result, refusal, refuse};
use crate::model::schema::{BY_NAME, MARK, UNSET_WHEN_EMPTY};
use crate::model::{limits, text};

/// Nulls are kept, because a null `locationId` has a meaning.
pub fn coerce(arguments: Value, schema: &Value) -> Result<Value> {
    convert(arguments, schema)
}

fn wrong(value: &Value, wanted: &str) -> Error {
    refusal!("It must be {wanted}, not {}.", text::clip(&value.to_string(), 60))
}

fn convert(value: Value, schema: &Value) -> Result<Value> {
    match schema["type"].as_str().unwrap_or_default() {
        "object" => match unquoted(value) {
            Value::Object(fields) => object(fields, schema),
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

/// An array or object that was sent as a JSON string.
fn unquoted(value: Value) -> Value {
    let quoted = value.as_str().filter(|string| string.trim_start().starts_with(['[', '{']));
    quoted.and_then(|string| super::message::read(string.as_bytes()).ok()).unwrap_or(value)
}

fn boolean(value: &Value) -> Option<bool> {
    let spelled = value.as_str().and_then(|string| string.trim().to_ascii_lowercase().parse().ok());
    value.as_bool().or(spelled).or_else(|| integer(value).filter(|flag| (0..=1).contains(flag)).map(|flag| flag == 1))
}

fn number(value: &Value) -> Option<Number> {
    match value {
        Value::Number(number) => Some(number.clone()),
        Value::String(string) => string.trim().strip_prefix(['+', '#']).unwrap_or(string.trim()).parse().ok(),
        _ => None,
    }
}

fn integer(value: &Value) -> Option<i64> {
    let number = number(value)?;
    number.as_i64().or_else(|| {
        number.as_f64().filter(|float| float.fract() == 0.0 && float.abs() < 2_f64.powi(53)).map(|float| float as i64)
    })
}

fn is_blank(value: &Value) -> bool {
    value.as_str().is_some_and(text::is_blank)
}

fn array(value: Value, schema: &Value, name: &str) -> Result<Value> {
    let item_schema = &schema["items"];
    let items = match (unquoted(value), item_schema[BY_NAME].as_str()) {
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
    let is_absent = |item: &Value| item_schema["type"] == "string" && (item.is_null() || is_blank(item));
    let given = items.into_iter().enumerate().filter(|(_, item)| !is_absent(item));
    given.map(|(at, item)| convert(item, item_schema).at((name, at))).collect()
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

fn object(fields: Map<String, Value>, schema: &Value) -> Result<Value> {
    let none = Map::new();
    let properties = schema["properties"].as_object().unwrap_or(&none);
    let required: Vec<&str> = schema["required"].as_array().into_iter().flatten().filter_map(Value::as_str).collect();

    let mut clean = Map::new();
    for (given, value) in fields {
        let known = properties
            .get_key_value(&given)
            .or_else(|| properties.iter().find(|(name, _)| squeezed(name) == squeezed(&given)));
        let (name, property) = known.ok_or_else(|| unknown(&given, properties))?;
        if value.is_null() {
            clean.entry(name).or_insert(Value::Null);
        } else if required.contains(&name.as_str()) || !means_absent(&value, property) {
            let value = if property["type"] == "array" {
                array(value, property, name)?
            } else {
                convert(value, property).at(name.as_str())?
            };
            if clean.get(name).is_some_and(|earlier| !earlier.is_null() && *earlier != value) {
                refuse!(at = name.as_str(), "It is given twice, in two spellings.", hint = "Give it once.");
            }
            clean.insert(name.clone(), value);
        }
    }
    match required.iter().find(|name| clean.get(**name).is_none_or(Value::is_null)) {
        Some(missing) => refuse!(at = *missing, "It is required, and missing."),
        None => Ok(clean.into()),
    }
}

/// What clients put in an optional argument that they do not use.
fn means_absent(value: &Value, property: &Value) -> bool {
    let mark = property[MARK].as_str().unwrap_or_default();
    if property[UNSET_WHEN_EMPTY] == true && is_empty(value, property["type"] == "string" && mark != "ref") {
        return true;
    }
    let is_hollow = |field: &Value| field.is_null() || is_blank(field) || *field == json!([]) || *field == false;
    match value {
        Value::Object(fields) => property["type"] == "object" && fields.values().all(is_hollow),
        _ if is_blank(value) => !["text", "new name"].contains(&mark),
        _ => (mark == "id" || mark == "ref" && value.is_number()) && integer(value) == Some(0),
    }
}

/// Where a text is wanted, `0` and `"false"` are values.
fn is_empty(value: &Value, wants_text: bool) -> bool {
    match value {
        Value::Array(items) => items.iter().all(|item| is_empty(item, false)),
        Value::Object(fields) => fields.values().all(|field| is_empty(field, false)),
        Value::Null | Value::Bool(false) => true,
        _ if wants_text => is_blank(value),
        Value::String(text) if text.trim_start().starts_with(['[', '{']) => {
            super::message::read(text.as_bytes()).is_ok_and(|inner| is_empty(&inner, false))
        }
        _ => is_blank(value) || boolean(value) == Some(false),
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
