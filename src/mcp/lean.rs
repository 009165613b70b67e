//! The short list of tools, for models with little context. What it leaves out still works.

use serde_json::Value;

#[derive(Clone, Copy, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum Listing {
    #[default]
    All,
    Lean,
}

/// Each tool's everyday arguments. An object's own are listed after its name and a dot, unless all of them stay.
const EVERYDAY: [(&str, &str); 8] = [
    ("list_worlds", ""),
    ("create_world", "name description"),
    ("recall", "worldId text also newTurn speakAs since"),
    ("get_entity", "worldId ref includeSecrets"),
    (
        "apply_world_changes",
        "worldId summary gmSummary witnesses advance brief \
         changes changes.action changes.entityRef changes.kind changes.name changes.description \
         changes.status changes.active changes.secret changes.gmNotes changes.pinned changes.conditions changes.attributes \
         changes.offStage changes.seems changes.reveal changes.locationRef changes.holderRef changes.toRef \
         changes.relation \
         scene scene.title scene.summary scene.locationRef scene.participants scene.unseen scene.join scene.leave scene.move",
    ),
    ("roll_dice", "notation against worldId reason"),
    ("rewind_world", "worldId steps checkpointId revision"),
    ("create_checkpoint", "worldId title playerRecap gmNotes"),
];

impl Listing {
    /// `None` if the tool is not listed.
    pub fn schema(self, tool: &str, whole: &Value) -> Option<Value> {
        let mut schema = whole.clone();
        if self == Self::Lean {
            let (_, arguments) = EVERYDAY.iter().find(|(name, _)| *name == tool)?;
            keep(&mut schema, &Vec::from_iter(arguments.split_whitespace()));
        }
        Some(schema)
    }
}

fn keep(schema: &mut Value, arguments: &[&str]) {
    if let Some(items) = schema.get_mut("items") {
        return keep(items, arguments);
    }
    let Some(Value::Object(properties)) = schema.get_mut("properties") else { return };
    properties.retain(|name, _| arguments.contains(&name.as_str()));
    for (name, child) in properties {
        let own: Vec<&str> = arguments.iter().filter_map(|path| path.strip_prefix(name)?.strip_prefix('.')).collect();
        if !own.is_empty() {
            keep(child, &own);
        }
    }
}
