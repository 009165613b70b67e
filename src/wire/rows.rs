//! Records as the rows of answers. Their keys are released, and the stored types are not.

use serde_json::{Map, Value, json};

use crate::base::error::Result;
use crate::campaign::{Reader, Reminder, SceneView, Version, WorldInfo, Written};
use crate::model::{Attribute, Checkpoint, Entity, Event, Fact, Id, Kind, Link, RecordedRoll};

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
    with_optional(row, [("now", written.now.into())])
}

pub fn world(info: &WorldInfo) -> Value {
    let world = &info.world;
    let row = json!({
        "id": info.id, "name": world.name, "description": world.description, "summary": world.summary,
        "current_scene_id": world.current_scene,
        "created_at": world.created_at.to_string(), "updated_at": info.updated_at.to_string(),
    });
    let calendar = world.clock.calendar.as_ref().map(|calendar| calendar.to_json());
    with_optional(row, [("now", world.clock.show_now().into()), ("calendar", calendar.into())])
}

pub fn entity(reader: &Reader, entity: &Entity) -> Result<Value> {
    let mut timers = Vec::new();
    for timer in &entity.timers {
        timers.push(timer.to_json(reader.clock()?));
    }
    let mut told = Vec::new();
    for character in entity.told_characters() {
        let sees = beliefs(reader, entity, entity.told_to(character).collect(), Ok)?;
        told.push(json!({"id": character, "name": reader.name_of(Some(character))?, "sees": sees}));
    }
    let row = json!({
        "id": entity.id, "world_id": reader.world_id(), "kind": entity.kind, "name": entity.name,
        "description": entity.description, "status": entity.status, "role": entity.role,
        "location_id": entity.location, "parent_id": entity.parent,
        "active": u8::from(entity.active), "secret": u8::from(entity.secret),
        "created_at": entity.created_at.to_string(), "updated_at": entity.updated_at.to_string(),
    });
    Ok(with_optional(
        row,
        [
            ("aliases", json!(entity.aliases)),
            ("tags", json!(entity.tags)),
            ("triggers", json!(entity.triggers)),
            ("gmNotes", json!(entity.gm_notes)),
            ("pinned", json!(entity.pinned)),
            ("holder_id", json!(entity.holder)),
            ("attributes", Attribute::values(&entity.attributes).into()),
            ("bounds", Attribute::bounds(&entity.attributes).into()),
            ("timers", timers.into()),
            ("knownBy", json!(entity.known_by)),
            ("playersSee", players_see(reader, entity, |_| true)?),
            ("told", told.into()),
        ],
    ))
}

/// Of the hidden values, those that are `in_row`.
pub fn players_see(reader: &Reader, entity: &Entity, in_row: impl Fn(&Fact) -> bool) -> Result<Value> {
    let in_view = |id: Option<Id>| Ok(reader.as_player().name_of(id)?.and(id));
    beliefs(reader, entity, entity.players_see().filter(|fact| in_row(fact)).collect(), in_view)
}

fn beliefs(
    reader: &Reader,
    entity: &Entity,
    facts: Vec<&Fact>,
    in_view: impl Fn(Option<Id>) -> Result<Option<Id>>,
) -> Result<Value> {
    if facts.is_empty() {
        return Ok(Value::Null);
    }
    let mut row = Value::from(entity.beliefs_json(facts.iter().copied(), reader.clock()?));
    for fact in facts {
        match fact {
            Fact::Active(active) => row["active"] = u8::from(*active).into(),
            Fact::Whereabouts(believed) => {
                row["location_id"] = in_view(believed.location)?.into();
                if entity.kind == Kind::Item {
                    row["holder_id"] = in_view(believed.holder)?.into();
                }
            }
            _ => {}
        }
    }
    Ok(row)
}

pub fn reminder(reader: &Reader, reminder: &Reminder) -> Result<Value> {
    let Reminder { entity, entity_name, timer, secret } = reminder;
    let row = json!({"id": entity, "entity": entity_name, "name": timer.name, "at": reader.clock()?.show(timer.at)});
    Ok(with_optional(row, [("secret", json!(secret))]))
}

pub fn search_row(reader: &Reader, found: &Entity) -> Result<Value> {
    let mut row = entity(reader, found)?;
    row["location_name"] = reader.name_of(found.location)?.into();
    row["parent_name"] = reader.name_of(found.parent)?.into();
    Ok(with_optional(row, [("holder_name", reader.name_of(found.holder)?.into())]))
}

pub fn link(link: &Link, from: &str, to: &str) -> Value {
    let row =
        json!({"relation": link.relation, "from": {"id": link.from, "name": from}, "to": {"id": link.to, "name": to}});
    with_optional(row, [("secret", json!(link.secret)), ("knownBy", json!(link.known_by))])
}

pub fn scene(reader: &Reader, view: &SceneView) -> Result<Value> {
    let (scene, mut participants) = (&view.scene, Vec::new());
    for who in &view.participants {
        let believed = players_see(reader, who, |fact| matches!(fact, Fact::Role(_) | Fact::Status(_)))?;
        let row = json!({"id": who.id, "name": who.name, "role": who.role, "status": who.status});
        participants.push(with_optional(row, [("playersSee", believed)]));
    }
    let row = json!({
        "id": scene.id, "world_id": reader.world_id(), "title": scene.title, "summary": scene.summary,
        "location_id": scene.location, "location_name": view.location.as_ref().map(|place| &place.name),
        "created_at": scene.created_at.to_string(), "updated_at": scene.updated_at.to_string(),
        "participants": participants,
    });
    Ok(with_optional(row, [("time", json!(scene.time)), ("when", reader.when(scene.when)?.into())]))
}

pub fn event(reader: &Reader, event: &Event) -> Result<Value> {
    let row = json!({
        "id": event.id, "world_id": reader.world_id(), "summary": event.summary,
        "secret": u8::from(event.secret), "created_at": event.created_at.to_string(),
    });
    let when = reader.when(event.when)?.into();
    let mut row = with_optional(row, [("time", json!(event.time)), ("when", when), ("knownBy", json!(event.known_by))]);
    let verdicts: Vec<Option<bool>> = event.rolls.iter().map(RecordedRoll::success).collect();
    match verdicts[..] {
        [Some(success)] => row["success"] = success.into(),
        _ if verdicts.iter().any(Option::is_some) => row["successes"] = json!(verdicts),
        _ => {}
    }
    Ok(row)
}

pub fn checkpoint(world: Id, checkpoint: &Checkpoint) -> Value {
    let row = json!({
        "id": checkpoint.id, "worldId": world, "title": checkpoint.title, "playerRecap": checkpoint.player_recap,
        "sceneId": checkpoint.scene, "eventCursorId": checkpoint.event_cursor, "createdAt": checkpoint.created_at.to_string(),
    });
    with_optional(row, [("gmNotes", json!(checkpoint.gm_notes))])
}

/// The fields of an entity's row that differ, each with its old and new value.
pub fn changed_fields(reader: &Reader, version: &Version<Entity>) -> Result<Vec<(String, Value, Value)>> {
    let fields = |side: &Option<Entity>| -> Result<Map<String, Value>> {
        Ok(match side.as_ref().map(|side| entity(reader, side)).transpose()? {
            Some(Value::Object(fields)) => fields,
            _ => Map::new(),
        })
    };
    let (before, after) = (fields(&version.before)?, fields(&version.after)?);
    let fields = after.keys().chain(before.keys().filter(|field| !after.contains_key(*field)));
    let pairs =
        fields.filter(|field| !["id", "world_id", "created_at", "updated_at"].contains(&field.as_str())).map(|field| {
            let [from, to] = [&before, &after].map(|row| row.get(field).cloned().unwrap_or_default());
            (field.clone(), from, to)
        });
    let is_unset = |value: &Value| value.is_null() || value == "";
    Ok(pairs.filter(|(_, from, to)| from != to && !(is_unset(from) && is_unset(to))).collect())
}
