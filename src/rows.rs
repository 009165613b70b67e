//! Records as the rows of answers. Their keys are released, and the stored types are not.

use serde_json::{Map, Value, json};

use crate::campaign::{Reader, SceneView, Version, WorldInfo, Written};
use crate::error::Result;
use crate::model::{Attribute, Checkpoint, Entity, Event, Id, Link};

/// Whether a value is worth a key.
fn is_set(value: &Value) -> bool {
    match value {
        Value::Null => false,
        Value::Bool(flag) => *flag,
        Value::Number(_) => true,
        Value::String(text) => !text.is_empty(),
        Value::Array(items) => !items.is_empty(),
        Value::Object(fields) => !fields.is_empty(),
    }
}

/// Adds the fields that are set, so that an answer gains a key only when there is something in it.
pub fn with_optional<const N: usize>(mut row: Value, fields: [(&str, Value); N]) -> Value {
    for (key, value) in fields {
        if is_set(&value) {
            row[key] = value;
        }
    }
    row
}

pub fn written<T>(written: Written<T>, row: impl FnOnce(&T) -> Value) -> Value {
    let mut row = row(&written.value);
    row["revision"] = written.revision.into();
    row["warnings"] = written.warnings.into();
    row
}

pub fn world(info: &WorldInfo) -> Value {
    let world = &info.world;
    json!({
        "id": info.id, "name": world.name, "description": world.description, "summary": world.summary,
        "current_scene_id": world.current_scene,
        "created_at": world.created_at.to_string(), "updated_at": info.updated_at.to_string(),
    })
}

pub fn entity(world: Id, entity: &Entity) -> Value {
    let row = json!({
        "id": entity.id, "world_id": world, "kind": entity.kind, "name": entity.name,
        "description": entity.description, "status": entity.status, "role": entity.role,
        "location_id": entity.location, "parent_id": entity.parent,
        "active": u8::from(entity.active), "secret": u8::from(entity.secret),
        "created_at": entity.created_at.to_string(), "updated_at": entity.updated_at.to_string(),
    });
    with_optional(
        row,
        [
            ("aliases", json!(entity.aliases)),
            ("tags", json!(entity.tags)),
            ("triggers", json!(entity.triggers)),
            ("gmNotes", json!(entity.gm_notes)),
            ("pinned", json!(entity.pinned)),
            ("holder_id", json!(entity.holder)),
            ("attributes", Attribute::values(&entity.attributes).into()),
            ("knownBy", json!(entity.known_by)),
        ],
    )
}

pub fn search_row(reader: &Reader, found: &Entity) -> Result<Value> {
    let mut row = entity(reader.world_id(), found);
    row["location_name"] = reader.name_of(found.location)?.into();
    row["parent_name"] = reader.name_of(found.parent)?.into();
    Ok(with_optional(row, [("holder_name", reader.name_of(found.holder)?.into())]))
}

pub fn link(link: &Link, from: &str, to: &str) -> Value {
    let row =
        json!({"relation": link.relation, "from": {"id": link.from, "name": from}, "to": {"id": link.to, "name": to}});
    with_optional(row, [("secret", json!(link.secret)), ("knownBy", json!(link.known_by))])
}

pub fn scene(world: Id, view: &SceneView) -> Value {
    let scene = &view.scene;
    let participant = |who: &Entity| json!({"id": who.id, "name": who.name, "role": who.role, "status": who.status});
    let row = json!({
        "id": scene.id, "world_id": world, "title": scene.title, "summary": scene.summary,
        "location_id": scene.location, "location_name": view.location.as_ref().map(|place| &place.name),
        "created_at": scene.created_at.to_string(), "updated_at": scene.updated_at.to_string(),
        "participants": view.participants.iter().map(participant).collect::<Value>(),
    });
    with_optional(row, [("time", json!(scene.time))])
}

pub fn event(world: Id, event: &Event) -> Value {
    let row = json!({
        "id": event.id, "world_id": world, "summary": event.summary,
        "secret": u8::from(event.secret), "created_at": event.created_at.to_string(),
    });
    with_optional(row, [("time", json!(event.time)), ("knownBy", json!(event.known_by))])
}

pub fn checkpoint(world: Id, checkpoint: &Checkpoint) -> Value {
    let row = json!({
        "id": checkpoint.id, "worldId": world, "title": checkpoint.title, "playerRecap": checkpoint.player_recap,
        "sceneId": checkpoint.scene, "eventCursorId": checkpoint.event_cursor, "createdAt": checkpoint.created_at.to_string(),
    });
    with_optional(row, [("gmNotes", json!(checkpoint.gm_notes))])
}

/// The fields of an entity's row that differ, each with its old and new value.
pub fn changed_fields(version: &Version<Entity>) -> Vec<(String, Value, Value)> {
    let [before, after]: [Map<String, Value>; 2] =
        [&version.before, &version.after].map(|entity| match entity.as_ref().map(|entity| self::entity(0, entity)) {
            Some(Value::Object(fields)) => fields,
            _ => Map::new(),
        });
    let fields = after.keys().chain(before.keys().filter(|field| !after.contains_key(*field)));
    let pairs =
        fields.filter(|field| !["id", "world_id", "created_at", "updated_at"].contains(&field.as_str())).map(|field| {
            let [from, to] = [&before, &after].map(|row| row.get(field).cloned().unwrap_or_default());
            (field.clone(), from, to)
        });
    let is_unset = |value: &Value| value.is_null() || value == "";
    pairs.filter(|(_, from, to)| from != to && !(is_unset(from) && is_unset(to))).collect()
}
