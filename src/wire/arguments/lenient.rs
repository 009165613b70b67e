//! Arguments as clients really send them, made into what their schema describes.

use serde_json::{Map, Number, Value, json};

use crate::base::error::{Error, Result, refusal, refuse};
use crate::model::schema::UNSET_WHEN_EMPTY;
use crate::model::{limits, text};

/// Where `""` is a value. For any other optional argument it means "not given".
const MAY_BE_EMPTY: [&str; 7] = ["name", "description", "summary", "status", "role", "gmNotes", "value"];
const NAMES: [&str; 6] = ["name", "aliases", "tag", "tags", "relation", "requestId"];
const REFS: [&str; 8] = ["ref", "about", "tell", "knownBy", "eventKnownBy", "participants", "within", "asCharacter"];

/// Nulls are kept, because a null `locationId` has a meaning.
pub fn coerce(arguments: Value, schema: &Value) -> Result<Value> {
    convert(arguments, schema, "", "")
}

/// `name` is the nearest argument name, and `path` the whole way to the value.
fn convert(value: Value, schema: &Value, name: &str, path: &str) -> Result<Value> {
    let wrong = |value: &Value, wanted: &str| {
        refusal!("{path}: It must be {wanted}, not {}.", text::clip(&value.to_string(), 60))
    };
    match schema["type"].as_str().unwrap_or_default() {
        "object" => match unquoted(value) {
            Value::Object(fields) => object(fields, schema, path),
            other => Err(wrong(&other, "an object")),
        },
        "array" => array(value, schema, name, path),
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
        _ => {
            let string = match value {
                Value::String(string) => string,
                Value::Number(_) if is_ref(name) => {
                    integer(&value).map_or_else(|| value.to_string(), |id| id.to_string())
                }
                Value::Number(_) | Value::Bool(_) => value.to_string(),
                other => return Err(wrong(&other, "a string")),
            };
            let Some(choices) = schema["enum"].as_array() else { return within_limit(string, name, path) };
            let choices: Vec<&str> = choices.iter().filter_map(Value::as_str).collect();
            let chosen = choices.iter().find(|choice| choice.eq_ignore_ascii_case(string.trim()));
            chosen
                .map(|&choice| choice.into())
                .ok_or_else(|| wrong(&string.into(), &format!("one of {}", choices.join(", "))))
        }
    }
}

fn is_ref(name: &str) -> bool {
    name.ends_with("Ref") || REFS.contains(&name)
}

fn within_limit(string: String, name: &str, path: &str) -> Result<Value> {
    let (counted, limit) = match () {
        () if is_ref(name) => (string.trim().strip_prefix('@').unwrap_or(string.trim()), limits::NAME),
        () if NAMES.contains(&name) => (string.trim(), limits::NAME),
        () => (string.as_str(), limits::TEXT),
    };
    match counted.chars().count() {
        length if length > limit => {
            refuse!("{path}: It has {length} characters, and the limit is {limit}.", hint = "Shorten it.")
        }
        _ => Ok(string.into()),
    }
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
    value.as_str().is_some_and(|string| string.trim().is_empty())
}

fn array(value: Value, schema: &Value, name: &str, path: &str) -> Result<Value> {
    let items = match unquoted(value) {
        Value::Array(items) => items,
        Value::Object(fields) if name == "attributes" => attribute_list(fields),
        Value::Object(fields) if name == "timers" && !fields.contains_key("name") => by_name(fields, "in"),
        Value::String(broken) if broken.trim_start().starts_with('[') => {
            refuse!("{path}: It must be an array. This string is not valid JSON.")
        }
        single => vec![single],
    };
    let limit = schema["maxItems"].as_u64().map_or(limits::LIST, |limit| limit as usize);
    if items.len() > limit {
        refuse!("{path}: It has more items than the limit of {limit}.", hint = "Send fewer at a time.");
    }
    let is_text = schema["items"]["type"] == "string";
    let given = items.into_iter().enumerate().filter(|(_, item)| !(is_text && (item.is_null() || is_blank(item))));
    given.map(|(at, item)| convert(item, &schema["items"], name, &format!("{path}[{at}]"))).collect()
}

/// `{"hp": 7, "gold": {"add": 5}}` as a list of changes.
fn attribute_list(fields: Map<String, Value>) -> Vec<Value> {
    // One change without its list. "name" and "value" could as well be two attributes, so they are.
    if fields.len() == 2 && fields.contains_key("name") && (fields.contains_key("add") || fields.contains_key("remove"))
    {
        return vec![fields.into()];
    }
    by_name(fields, "value")
}

/// Each field as a change with its name. A plain value goes under `key`.
fn by_name(fields: Map<String, Value>, key: &str) -> Vec<Value> {
    let change = |(name, value): (String, Value)| match value {
        Value::Object(change) => change.into_iter().chain([("name".into(), name.into())]).collect(),
        value => json!({"name": name, key: value}),
    };
    // Too many stay too many, because the message may have had more than it kept.
    let is_too_long = fields.len() > limits::LIST;
    fields.into_iter().filter(|(_, value)| is_too_long || !value.is_null()).map(change).collect()
}

fn object(fields: Map<String, Value>, schema: &Value, path: &str) -> Result<Value> {
    let none = Map::new();
    let properties = schema["properties"].as_object().unwrap_or(&none);
    let required: Vec<&str> = schema["required"].as_array().into_iter().flatten().filter_map(Value::as_str).collect();
    let inside = |name: &str| if path.is_empty() { name.into() } else { format!("{path}.{name}") };
    let mut clean = Map::new();
    for (given, value) in fields {
        let known = properties
            .get_key_value(&given)
            .or_else(|| properties.iter().find(|(name, _)| squeezed(name) == squeezed(&given)));
        let (name, property) = known.ok_or_else(|| unknown(&inside(&text::clip(&given, 60)), &given, properties))?;
        if value.is_null() {
            clean.entry(name).or_insert(Value::Null);
        } else if required.contains(&name.as_str()) || !means_absent(&value, property, name) {
            let value = convert(value, property, name, &inside(name))?;
            if clean.get(name).is_some_and(|earlier| !earlier.is_null() && *earlier != value) {
                refuse!("{}: It is given twice, in two spellings.", inside(name), hint = "Give it once.");
            }
            clean.insert(name.clone(), value);
        }
    }
    match required.iter().find(|name| clean.get(**name).is_none_or(Value::is_null)) {
        Some(missing) => refuse!("{}: It is required, and missing.", inside(missing)),
        None => Ok(clean.into()),
    }
}

/// What clients put in an optional argument that they do not use.
fn means_absent(value: &Value, property: &Value, name: &str) -> bool {
    if property[UNSET_WHEN_EMPTY] == true && is_empty(value, property["type"] == "string" && !is_ref(name)) {
        return true;
    }
    let is_id = property["type"] == "integer"
        && (name.ends_with("Id") || ["steps", "revision", "beforeRevision"].contains(&name));
    let is_hollow = |fields: &Map<String, Value>| {
        fields.values().all(|field| field.is_null() || is_blank(field) || *field == json!([]) || *field == false)
    };
    match value {
        Value::Object(fields) => property["type"] == "object" && is_hollow(fields),
        _ if is_blank(value) => !MAY_BE_EMPTY.contains(&name),
        _ => (is_id || name != "ref" && is_ref(name) && value.is_number()) && integer(value) == Some(0),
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

fn unknown(path: &str, given: &str, properties: &Map<String, Value>) -> Error {
    let given = squeezed(text::prefix(given, 60));
    let likeness = |name: &str| {
        let name = squeezed(name);
        strsim::jaro_winkler(&given, &name)
            + f64::from(u8::from(name.len() > 3 && given.contains(&name) || name.contains(&given)))
    };
    match properties.keys().max_by(|a, b| likeness(a).total_cmp(&likeness(b))) {
        Some(nearest) => refusal!("{path}: There is no such argument. The nearest is \"{nearest}\"."),
        None => refusal!("{path}: This tool takes no arguments."),
    }
}
