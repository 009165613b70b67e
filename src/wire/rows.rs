//! Records as the rows of answers. Their keys are released, and the stored types are not.

use serde::Serialize;
use serde_json::{Map, Value};

use crate::base::error::{Error, Result};
use crate::base::lean::lean;
use crate::campaign::{Reader, Reminder, SceneView, Version, WorldInfo, Written};
use crate::model::{
    Calendar, Checkpoint, CheckpointId, Circle, Entity, EntityId, Event, EventId, Fact, Kind, Link, NewCalendar,
    RevisionId, Roll, SceneId, Witnesses, WorldId, limits,
};
use crate::recall::values::{Beliefs, ConditionRow, Numbers, RollFacts, TimerAt, TurnRow};

/// A row, with what every write answers.
#[derive(Serialize)]
pub struct Wrote<T> {
    #[serde(flatten)]
    row: T,
    revision: RevisionId,
    warnings: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    now: Option<String>,
}

pub fn written<T, R>(Written { value, revision, now, warnings }: Written<T>, row: impl FnOnce(T) -> R) -> Wrote<R> {
    Wrote { row: row(value), revision, warnings, now }
}

/// A world's row has the clock itself.
pub fn written_world(made: Written<WorldInfo>) -> Wrote<WorldRow> {
    Wrote { now: None, ..written(made, world) }
}

lean! {
    pub struct Named { id: EntityId, name: String; kind: Option<Kind>, }



    pub struct WorldRow in "snake_case" {
        id: WorldId, name: String, description: String, summary: String, current_scene_id: Option<SceneId>,
        created_at: String, updated_at: String;
        now: Option<String>, calendar: Option<NewCalendar>,
    }

    pub struct EntityRow in "snake_case" {
        id: EntityId, world_id: WorldId, kind: Kind, name: String, description: String, status: String, role: String,
        location_id: Option<EntityId>, parent_id: Option<EntityId>, active: u8, secret: u8, created_at: String,
        updated_at: String;
        aliases: Vec<String>, tags: Vec<String>, triggers: Vec<String>,
        #[serde(rename = "gmNotes")] gm_notes: String,
        pinned: bool, holder_id: Option<EntityId>,
        #[serde(flatten)] numbers: Numbers,
        conditions: Vec<ConditionRow>,
        timers: Vec<TimerAt>,
        #[serde(rename = "knownBy")] known_by: Vec<EntityId>,
        #[serde(rename = "playersSee")] players_see: Believed,
        told: Vec<Told>, location_name: Option<Option<String>>, parent_name: Option<Option<String>>,
        holder_name: Option<String>,
        #[serde(rename = "mergedId")] merged_id: Option<EntityId>,
    }

    pub struct Believed in "snake_case" {;
        #[serde(flatten)] values: Beliefs,
        active: Option<u8>, location_id: Option<Option<EntityId>>, holder_id: Option<Option<EntityId>>,
    }

    pub struct Told { id: EntityId, name: Option<String>, sees: Believed; }

    pub struct ReminderRow { id: EntityId, entity: String, name: String, at: String;
        times: Option<u64>,
        secret: bool, }

    pub struct LinkRow { relation: String, from: Named, to: Named; secret: bool, known_by: Vec<EntityId>, unlinked: bool, }

    pub struct Participant { id: EntityId, name: String, role: String, status: String;
        conditions: Vec<ConditionRow>,
        players_see: Believed, }

    pub struct SceneRow in "snake_case" {
        id: SceneId, world_id: WorldId, title: String, summary: String, location_id: Option<EntityId>,
        location_name: Option<String>, created_at: String, updated_at: String, participants: Vec<Participant>;
        /// Those of them whom players do not see.
        unseen: Vec<String>,
        turn: Option<TurnRow>,
        time: String, when: Option<String>,
    }

    pub struct EventRow in "snake_case" {
        id: EventId, world_id: WorldId, summary: String, secret: u8, created_at: String;
        time: String, when: Option<String>,
        #[serde(rename = "knownBy")] known_by: Vec<EntityId>,
        witnesses: Option<Vec<String>>,
        success: Option<bool>, successes: Vec<Option<bool>>,
        rolls: Vec<RollFacts>,
    }

    pub struct CheckpointRow {
        id: CheckpointId, world_id: WorldId, title: String, player_recap: String, scene_id: Option<SceneId>,
        event_cursor_id: Option<EventId>, created_at: String;
        gm_notes: String,
    }


}

pub fn named(id: EntityId, name: &str) -> Named {
    Named { id, name: name.into(), kind: None }
}

pub fn world(WorldInfo { id, world, updated_at, .. }: WorldInfo) -> WorldRow {
    let calendar = world.clock.calendar.as_ref();
    WorldRow {
        id,
        name: world.name,
        description: world.description,
        summary: world.summary,
        current_scene_id: world.current_scene,
        created_at: world.created_at.to_string(),
        updated_at: updated_at.to_string(),
        now: world.clock.show_now(),
        calendar: calendar.map(Calendar::written),
    }
}

pub fn entity(reader: &Reader, entity: &Entity) -> Result<EntityRow> {
    let clock = reader.clock()?;
    let mut told = Vec::new();
    for id in entity.told_characters() {
        let sees = believed(reader, entity, entity.told_to(id).collect(), Ok)?;
        told.push(Told { id, name: reader.name_of(Some(id))?, sees });
    }
    Ok(EntityRow {
        id: entity.id,
        world_id: reader.world_id(),
        kind: entity.kind,
        name: entity.name.clone(),
        description: entity.description.clone(),
        status: entity.status.clone(),
        role: entity.role.clone(),
        location_id: entity.location,
        parent_id: entity.parent,
        active: entity.active.into(),
        secret: entity.secret.into(),
        created_at: entity.created_at.to_string(),
        updated_at: entity.updated_at.to_string(),
        aliases: entity.aliases.clone(),
        tags: entity.tags.clone(),
        triggers: entity.triggers.clone(),
        gm_notes: entity.gm_notes.clone(),
        pinned: entity.pinned,
        holder_id: entity.holder,
        numbers: Numbers::of(&entity.attributes),
        conditions: ConditionRow::all(entity, clock),
        timers: entity.timers.iter().map(|timer| TimerAt::of(timer, clock)).collect(),
        known_by: entity.known_by.clone(),
        players_see: players_see(reader, entity, |_| true)?,
        told,
        ..EntityRow::default()
    })
}

/// With the names of what it is in.
pub fn placed_entity(reader: &Reader, found: &Entity) -> Result<EntityRow> {
    Ok(EntityRow {
        location_name: Some(reader.name_of(found.location)?),
        parent_name: Some(reader.name_of(found.parent)?),
        holder_name: reader.name_of(found.holder)?,
        ..entity(reader, found)?
    })
}

/// Of the hidden values, those that are `in_row`.
pub fn players_see(reader: &Reader, entity: &Entity, in_row: impl Fn(&Fact) -> bool) -> Result<Believed> {
    let in_view = |id: Option<EntityId>| Ok(reader.as_player().name_of(id)?.and(id));
    believed(reader, entity, entity.players_see_instead().filter(|fact| in_row(fact)).collect(), in_view)
}

fn believed(
    reader: &Reader,
    entity: &Entity,
    facts: Vec<&Fact>,
    in_view: impl Fn(Option<EntityId>) -> Result<Option<EntityId>>,
) -> Result<Believed> {
    let mut row = Believed { values: Beliefs::of(entity, &facts, reader.clock()?), ..Believed::default() };
    for fact in facts {
        match fact {
            Fact::Active(active) => row.active = Some(u8::from(*active)),
            Fact::Whereabouts(place) => {
                row.location_id = Some(in_view(place.location)?);
                row.holder_id = Some(in_view(place.holder)?).filter(|_| entity.kind == Kind::Item);
            }
            _ => {}
        }
    }
    Ok(row)
}

pub fn reminder(reader: &Reader, due: &Reminder) -> Result<ReminderRow> {
    let at = reader.clock()?.show(due.at);
    Ok(ReminderRow {
        id: due.entity,
        entity: due.entity_name.clone(),
        name: due.name.clone(),
        times: due.times,
        at,
        secret: due.secret,
    })
}

pub fn link(link: &Link, from: &str, to: &str) -> LinkRow {
    let Link { relation, secret, known_by, .. } = link.clone();
    LinkRow { relation, from: named(link.from, from), to: named(link.to, to), secret, known_by, unlinked: false }
}

pub fn scene(reader: &Reader, view: &SceneView) -> Result<SceneRow> {
    let scene = &view.scene;
    let mut participants = Vec::new();
    for who in &view.participants {
        let players_see =
            players_see(reader, who, |fact| matches!(fact, Fact::Role(_) | Fact::Status(_) | Fact::Condition(..)))?;
        let conditions = ConditionRow::all(who, reader.clock()?);
        let [name, role, status] = [&who.name, &who.role, &who.status].map(String::clone);
        participants.push(Participant { id: who.id, name, role, status, conditions, players_see });
    }
    Ok(SceneRow {
        id: scene.id,
        world_id: reader.world_id(),
        title: scene.title.clone(),
        summary: scene.summary.clone(),
        location_id: scene.location,
        location_name: view.location.as_ref().map(|place| place.name.clone()),
        created_at: scene.created_at.to_string(),
        updated_at: scene.updated_at.to_string(),
        participants,
        unseen: view.unseen().map(|lurker| lurker.name.clone()).collect(),
        turn: TurnRow::of(view, |fighter| fighter.name.clone()),
        time: scene.time.clone(),
        when: reader.when(scene.when)?,
    })
}

pub fn event(reader: &Reader, event: &Event) -> Result<EventRow> {
    let verdicts: Vec<Option<bool>> = event.rolls().iter().map(Roll::success).collect();
    let has_several = verdicts.len() > 1 && verdicts.iter().any(Option::is_some);
    Ok(EventRow {
        id: event.id,
        world_id: reader.world_id(),
        summary: event.summary().into(),
        secret: event.secret.into(),
        created_at: event.created_at.to_string(),
        time: event.time.clone(),
        when: reader.when(event.when)?,
        known_by: event.known_by().into(),
        witnesses: if event.secret { None } else { witnesses(reader, &event.witnesses)? },
        success: if let [only] = verdicts[..] { only } else { None },
        successes: if has_several { verdicts } else { Vec::new() },
        rolls: event.rolls().iter().map(RollFacts::of).collect(),
    })
}

/// `None` if they are not on record.
pub fn witnesses(reader: &Reader, witnesses: &Witnesses) -> Result<Option<Vec<String>>> {
    let names =
        reader.entities(witnesses.ids.iter().copied().take(limits::LIST))?.into_iter().map(|entity| entity.name);
    Ok(match witnesses.circle {
        Circle::Unrecorded => None,
        Circle::Listed => Some(names.collect()),
        Circle::Everyone => Some(vec!["everyone".into()]),
    })
}

pub fn checkpoint(world_id: WorldId, checkpoint: Checkpoint) -> CheckpointRow {
    let Checkpoint { id, title, player_recap, gm_notes, scene: scene_id, event_cursor: event_cursor_id, .. } =
        checkpoint;
    let created_at = checkpoint.created_at.to_string();
    CheckpointRow { id, world_id, title, player_recap, scene_id, event_cursor_id, created_at, gm_notes }
}

/// The fields of an entity's row that differ, each with its old and new value.
pub fn changed_fields(reader: &Reader, version: &Version<Entity>) -> Result<Map<String, Value>> {
    let fields = |side: &Option<Entity>| -> Result<Map<String, Value>> {
        let row = side.as_ref().map(|side| entity(reader, side)).transpose()?;
        Ok(serde_json::to_value(row).map_err(Error::internal)?.as_object().cloned().unwrap_or_default())
    };
    let before = fields(&version.before)?;
    let after = fields(&version.after)?;
    let is_unset = |value: &Value| value.is_null() || value == "";
    let mut changes = Map::new();
    for field in after.keys().chain(before.keys()) {
        let [from, to] = [&before, &after].map(|row| row.get(field).cloned().unwrap_or_default());
        let is_bookkeeping = ["id", "world_id", "created_at", "updated_at"].contains(&field.as_str());
        if from != to && !(is_unset(&from) && is_unset(&to)) && !is_bookkeeping {
            changes.insert(field.clone(), serde_json::json!({"from": from, "to": to}));
        }
    }
    Ok(changes)
}
