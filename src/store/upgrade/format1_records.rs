//! Format 1's records as today's.

use super::format1 as old;

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::base::error::Result;
use crate::model::{
    Attribute, Check, Checkpoint, Clock, Entity, Event, Game, Kind, Link, Scalar, Scene, Timestamp, Turn, World,
};
use crate::store::codec::{decode, encode};
use crate::store::kind::RecordKind;

pub fn kind(kind: old::RecordKind) -> RecordKind {
    match kind {
        old::RecordKind::World => RecordKind::World,
        old::RecordKind::Entity => RecordKind::Entity,
        old::RecordKind::Link => RecordKind::Link,
        old::RecordKind::Scene => RecordKind::Scene,
        old::RecordKind::Event => RecordKind::Event,
        old::RecordKind::Checkpoint => RecordKind::Checkpoint,
        old::RecordKind::Turn => RecordKind::Turn,
        old::RecordKind::Game => RecordKind::Game,
    }
}

pub fn record(kind: RecordKind, bytes: &[u8]) -> Result<Vec<u8>> {
    fn through<Old: DeserializeOwned, New: Serialize>(convert: fn(Old) -> New, bytes: &[u8]) -> Result<Vec<u8>> {
        encode(&convert(decode(bytes)?))
    }
    match kind {
        RecordKind::World => through(world, bytes),
        RecordKind::Entity => through(entity, bytes),
        RecordKind::Link => through(link, bytes),
        RecordKind::Scene => through(scene, bytes),
        RecordKind::Event => through(event, bytes),
        RecordKind::Checkpoint => through(checkpoint, bytes),
        RecordKind::Turn => through(turn, bytes),
        RecordKind::Game => through(game, bytes),
        RecordKind::Chat | RecordKind::Imports | RecordKind::Provenance => {
            Err(crate::base::error::Error::Damaged(format!("format 1 has no {kind:?}")))
        }
    }
}

fn world(old: old::World) -> World {
    World {
        name: old.name,
        description: old.description,
        summary: old.summary,
        current_scene: old.current_scene,
        clock: Clock::default(),
        created_at: Timestamp::from_millis(old.created_at),
    }
}

pub fn entity(old: old::Entity) -> Entity {
    Entity {
        id: old.id,
        kind: match old.kind {
            old::Kind::Character => Kind::Character,
            old::Kind::Item => Kind::Item,
            old::Kind::Location => Kind::Location,
            old::Kind::Note => Kind::Note,
            old::Kind::Plot => Kind::Plot,
        },
        name: old.name,
        description: old.description,
        status: old.status,
        role: old.role,
        location: old.location,
        parent: old.parent,
        holder: old.holder,
        active: old.active,
        secret: old.secret,
        pinned: old.pinned,
        aliases: old.aliases,
        tags: old.tags,
        triggers: old.triggers,
        cue: Default::default(),
        attributes: old.attributes.into_iter().map(attribute).collect(),
        timers: Vec::new(),
        hidden: Vec::new(),
        gm_notes: old.gm_notes,
        known_by: old.known_by,
        created_at: Timestamp::from_millis(old.created_at),
        updated_at: Timestamp::from_millis(old.updated_at),
    }
}

fn attribute((name, value): (String, old::Scalar)) -> Attribute {
    let value = match value {
        old::Scalar::Integer(value) => Scalar::Integer(value),
        old::Scalar::Float(value) => Scalar::Float(value),
        old::Scalar::Text(value) => Scalar::Text(value),
    };
    Attribute::new(name, value)
}

fn link(old: old::Link) -> Link {
    Link { id: old.id, from: old.from, to: old.to, relation: old.relation, secret: old.secret, known_by: old.known_by }
}

fn scene(old: old::Scene) -> Scene {
    Scene {
        id: old.id,
        title: old.title,
        summary: old.summary,
        location: old.location,
        participants: old.participants,
        time: old.time,
        when: None,
        created_at: Timestamp::from_millis(old.created_at),
        updated_at: Timestamp::from_millis(old.updated_at),
    }
}

fn event(old: old::Event) -> Event {
    Event {
        id: old.id,
        summary: old.summary,
        secret: old.secret,
        known_by: old.known_by,
        entities: old.entities,
        // Format 1 did not keep which of them changed in public.
        public_entities: Vec::new(),
        rolls: Vec::new(),
        time: old.time,
        when: None,
        created_at: Timestamp::from_millis(old.created_at),
    }
}

fn checkpoint(old: old::Checkpoint) -> Checkpoint {
    Checkpoint {
        id: old.id,
        title: old.title,
        player_recap: old.player_recap,
        gm_notes: old.gm_notes,
        scene: old.scene,
        event_cursor: old.event_cursor,
        created_at: Timestamp::from_millis(old.created_at),
    }
}

fn turn(old: old::Turn) -> Turn {
    Turn {
        number: old.number,
        action: old.action,
        narrative: old.narrative,
        check: old.check.map(|(roll, required)| Check { roll, required }),
        next_difficulty: old.next_difficulty,
        attempt: old.attempt,
        created_at: Timestamp::from_millis(old.created_at),
    }
}

fn game(old: old::Game) -> Game {
    Game {
        summary: old.summary,
        summarized_through: old.summarized_through,
        last_check_turn: old.last_check_turn,
        ..Game::default()
    }
}
