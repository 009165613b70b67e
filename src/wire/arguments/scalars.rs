//! Single values in the spellings that clients use.

use serde_json::{Number, Value};

use crate::model::text;

/// An array or object that was sent as a JSON string.
pub fn unquoted(value: Value) -> Value {
    let quoted = value.as_str().filter(|string| string.trim_start().starts_with(['[', '{']));
    quoted.and_then(|string| super::message::read(string.as_bytes()).ok()).unwrap_or(value)
}

pub fn boolean(value: &Value) -> Option<bool> {
    let spelled = value.as_str().and_then(|string| string.trim().to_ascii_lowercase().parse().ok());
    value.as_bool().or(spelled).or_else(|| integer(value).filter(|flag| (0..=1).contains(flag)).map(|flag| flag == 1))
}

pub fn number(value: &Value) -> Option<Number> {
    match value {
        Value::Number(number) => Some(number.clone()),
        Value::String(string) => string.trim().strip_prefix(['+', '#']).unwrap_or(string.trim()).parse().ok(),
        _ => None,
    }
}

pub fn integer(value: &Value) -> Option<i64> {
    let number = number(value)?;
    number.as_i64().or_else(|| {
        number.as_f64().filter(|float| float.fract() == 0.0 && float.abs() < 2_f64.powi(53)).map(|float| float as i64)
    })
}

pub fn is_blank(value: &Value) -> bool {
    value.as_str().is_some_and(text::is_blank)
}
