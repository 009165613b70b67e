//! Reading other programs' JSON and YAML: keys in any spelling, values of any plausible type.

use serde_json::Value;

use super::words;
use crate::model::text;

/// The keys by which a program's record may say that it is not for players.
pub const SECRECY_KEYS: [&str; 7] = ["secret", "issecret", "hidden", "private", "gmonly", "visibility", "access"];

/// A key without case or separators.
pub fn squeezed(key: &str) -> String {
    key.chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

/// The first of the squeezed `keys` that has a value, else null.
pub fn field<'a>(object: &'a Value, keys: &[&str]) -> &'a Value {
    let has_value = |value: &Value| !value.is_null() && value.as_str().is_none_or(|text| !text.trim().is_empty());
    let named =
        |key: &&str| object.as_object()?.iter().find(|(given, value)| has_value(value) && squeezed(given) == *key);
    keys.iter().find_map(named).map_or(&Value::Null, |(_, value)| value)
}

/// Trimmed. Empty for anything but a string, a number or a boolean.
pub fn text_of(value: &Value) -> String {
    match value {
        Value::String(text) => text.trim().replace("\r\n", "\n"),
        Value::Number(_) | Value::Bool(_) => value.to_string(),
        _ => String::new(),
    }
}

/// A list's texts; a single value counts as a list of one.
pub fn texts_of(value: &Value) -> Vec<String> {
    let items = value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice);
    items.iter().map(text_of).filter(|text| !text.is_empty()).collect()
}

/// Any value as one line, however it is nested.
pub fn plain_text(value: &Value) -> String {
    let parts: Vec<String> = match value {
        Value::Array(items) => items.iter().map(plain_text).collect(),
        Value::Object(fields) => {
            let set = fields.iter().map(|(key, inner)| (key, plain_text(inner))).filter(|(_, text)| !text.is_empty());
            set.map(|(key, text)| format!("{key}: {text}")).collect()
        }
        single => return text_of(single),
    };
    parts.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join(", ")
}

/// As [`texts_of`], but a single text is split at its commas.
pub fn list_of(value: &Value) -> Vec<String> {
    value.as_str().map_or_else(|| text::distinct(texts_of(value)), |list| text::distinct(list.split(',')))
}

pub fn flag(value: &Value) -> Option<bool> {
    words::flag(&text_of(value))
}
