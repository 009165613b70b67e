//! What format 1 stored otherwise than format 2, and what becomes of it. The old types must never change.
use serde::Deserialize;

use super::format2;
use crate::base::error::Result;
use crate::model::{self, Attribute, Clock, EntityId, Game, Kind, Scalar, Timestamp, World};
use crate::store::codec::{decode, encode};
use crate::store::kind::RecordKind;

#[derive(Deserialize)]
struct Entity {
    id: EntityId,
    kind: Kind,
    name: String,
    description: String,
    status: String,
    role: String,
    location: Option<EntityId>,
    parent: Option<EntityId>,
    holder: Option<EntityId>,
    active: bool,
    secret: bool,
    pinned: bool,
    aliases: Vec<String>,
    tags: Vec<String>,
    triggers: Vec<String>,
    attributes: Vec<(String, Scalar)>,
    gm_notes: String,
    known_by: Vec<EntityId>,
    created_at: Timestamp,
    updated_at: Timestamp,
}

fn entity(old: Entity) -> model::Entity {
    model::Entity {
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
        attributes: old.attributes.into_iter().map(|(name, value)| Attribute::new(name, value)).collect(),
        gm_notes: old.gm_notes,
        known_by: old.known_by,
        updated_at: old.updated_at,
        ..model::Entity::new(old.id, old.kind, old.name, old.created_at)
    }
}

/// Each tuple has the fields in the order in which they were stored.
pub fn record(kind: RecordKind, bytes: &[u8]) -> Result<Vec<u8>> {
    match kind {
        RecordKind::World => {
            let (name, description, summary, current_scene, created_at) = decode(bytes)?;
            encode(&World { name, description, summary, current_scene, clock: Clock::default(), created_at })
        }
        RecordKind::Entity => encode(&entity(decode(bytes)?)),
        RecordKind::Scene => {
            let (id, title, summary, location, participants, time, created_at, updated_at) = decode(bytes)?;
            let when = None;
            let next =
                format2::Scene { id, title, summary, location, participants, time, when, created_at, updated_at };
            format2::scene(&encode(&next)?)
        }
        RecordKind::Event => {
            let (id, summary, secret, known_by, entities, time, created_at) = decode(bytes)?;
            // It did not keep which entities changed in public.
            let (public_entities, rolls, when) = Default::default();
            let next = format2::Event {
                id,
                summary,
                secret,
                known_by,
                entities,
                public_entities,
                rolls,
                time,
                when,
                created_at,
            };
            format2::event(&encode(&next)?)
        }
        RecordKind::Checkpoint => format2::checkpoint(bytes),
        RecordKind::Game => {
            let (summary, summarized_through, last_check_turn) = decode(bytes)?;
            encode(&Game { summary, summarized_through, last_check_turn, ..Game::default() })
        }
        _ => Ok(bytes.into()),
    }
}
