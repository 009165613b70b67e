//! The shapes that a model is asked to answer in. Strict endpoints need every field required, and few of them.

use std::sync::LazyLock;

use serde_json::{Map, Value, json};

/// Fields apart by spaces. Each is a string, unless it is `flag?`, `list[]`, `number#` or `name=one|of|these`.
fn fields(written: &str) -> Map<String, Value> {
    let field = |own: &str| {
        let (name, kind) = own.split_at(own.find(['?', '[', '#', '=']).unwrap_or(own.len()));
        let schema = match kind {
            "" => json!({"type": "string"}),
            "?" => json!({"type": "boolean"}),
            "#" => json!({"type": "number"}),
            "[]" => json!({"type": "array", "items": {"type": "string"}}),
            choices => json!({"type": "string", "enum": Vec::from_iter(choices[1..].split('|'))}),
        };
        (name.to_owned(), schema)
    };
    written.split_whitespace().map(field).collect()
}

fn object(properties: Map<String, Value>) -> Value {
    let required = Vec::from_iter(properties.keys().cloned());
    json!({"type": "object", "properties": properties, "required": required, "additionalProperties": false})
}

fn list(name: &str, written: &str) -> Map<String, Value> {
    Map::from_iter([(name.into(), json!({"type": "array", "items": object(fields(written))}))])
}

fn scene(written: &str) -> Map<String, Value> {
    Map::from_iter([("setScene".into(), object(fields(written)))])
}

fn answer<const N: usize>(parts: [Map<String, Value>; N]) -> Value {
    object(parts.into_iter().flatten().collect())
}

const NEW: &str = "kind=character|location|item|plot|note name description place holder";
const NUMBER: &str = "name attribute how=add|spend|set|full amount#";

pub static RULING: LazyLock<Value> = LazyLock::new(|| {
    answer([
        fields("plan"),
        list("rolls", "by reason notation against secret?"),
        fields("lookUp[]"),
        list("create", &format!("{NEW} gmNotes secret?")),
        list(
            "update",
            "name field=status|append|place|holder|active|pinned|condition|endCondition|timer|endTimer|reveal|seems|tell value for offStage?",
        ),
        list("numbers", &format!("{NUMBER} offStage?")),
        list("links", "name relation to secret?"),
        scene("title summary place join[] leave[] unseen[] order[]"),
        fields("advance summary witnesses[] gmSummary eventKnownBy[] seen"),
    ])
});

/// Of messages that a referee has ruled on.
pub static ADDITIONS: LazyLock<Value> = LazyLock::new(|| {
    answer([list("create", NEW), list("update", "name field=append|alias value"), list("links", "name relation to")])
});

pub static RECORD: LazyLock<Value> = LazyLock::new(|| {
    answer([
        list("create", NEW),
        list("update", "name field=append|alias|status|place|holder|active|pinned value"),
        list("numbers", NUMBER),
        list("links", "name relation to"),
        scene("title summary place join[] leave[]"),
        fields("advance"),
        list("events", "summary"),
    ])
});
