//! Derived schemas, reduced to what every model provider accepts.

use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use serde_json::{Map, Value, json};

use crate::model::schema::{BY_NAME, MARK, NEVER_FILLER, UNSET_WHEN_EMPTY};

pub fn portable<T: JsonSchema>() -> Value {
    let generator = SchemaSettings::draft07().with(|settings| settings.inline_subschemas = true).into_generator();
    let mut schema = reduce(generator.into_root_schema_for::<T>().as_value());
    if let Some(root) = schema.as_object_mut() {
        root.shift_remove("description");
    }
    schema
}

/// Keeps a list of allowed keywords, so that nothing new in schemars can slip through.
fn reduce(node: &Value) -> Value {
    // An optional value is derived as "this or null".
    let inner = node["anyOf"]
        .as_array()
        .and_then(|choices| choices.iter().find(|choice| choice["type"] != "null"))
        .unwrap_or(node);
    let not_null = |values: &Value| {
        values
            .as_array()
            .into_iter()
            .flatten()
            .filter(|value| !value.is_null() && **value != "null")
            .cloned()
            .collect::<Vec<_>>()
    };
    let kind = not_null(&inner["type"]).pop().unwrap_or_else(|| inner["type"].clone());

    let mut reduced = json!({"type": kind});
    if let Some(text) = node["description"].as_str().filter(|text| !text.is_empty()) {
        reduced["description"] = text.replace('\n', " ").into();
    }
    if inner.get("enum").is_some() {
        reduced["enum"] = not_null(&inner["enum"]).into();
    }
    if kind == "array" {
        reduced["items"] = reduce(&inner["items"]);
    }
    if kind == "object" {
        let properties = inner["properties"].as_object().into_iter().flatten();
        reduced["properties"] =
            properties.map(|(name, child)| (name.clone(), reduce(child))).collect::<Map<_, _>>().into();
    }
    for keyword in ["required", "minimum", "maximum", "maxItems", MARK, BY_NAME] {
        if let Some(value) = inner.get(keyword) {
            reduced[keyword] = value.clone();
        }
    }
    for keyword in [UNSET_WHEN_EMPTY, NEVER_FILLER] {
        if let Some(mark) = node.get(keyword) {
            reduced[keyword] = mark.clone();
        }
    }
    reduced
}

/// Without the `hidden` arguments, our own marks, and the bytes that say an ID is not negative.
pub fn published(schema: &Value, hidden: &[&str]) -> Map<String, Value> {
    let mut node = schema.as_object().cloned().unwrap_or_default();
    node.retain(|keyword, value| !keyword.starts_with("x-") && (keyword != "minimum" || *value != 0));
    if let Some(items) = node.get_mut("items") {
        *items = published(items, &[]).into();
    }
    if let Some(Value::Object(properties)) = node.get_mut("properties") {
        properties.retain(|name, _| !hidden.contains(&name.as_str()));
        properties.values_mut().for_each(|child| *child = published(child, &[]).into());
    }
    node
}
