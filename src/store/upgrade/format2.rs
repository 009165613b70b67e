//! What format 2 stored otherwise than format 3, and what becomes of it. The old types must never change.
use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::base::error::Result;
use crate::model::{
    self, Account, Attribute, Calendar, Check, Clock, Deed, EntityId, EventId, Flags, Game, Hidden, Imports, Message,
    Moment, Provenance, RevisionId, Roll, Root, SceneId, Schedule, Timer, Timestamp, Whereabouts, Witnesses,
};
use crate::store::codec::{decode, encode};
use crate::store::connections::Connection;
use crate::store::invites::Invite;
use crate::store::kind;

pub type Table = redb::TableDefinition<'static, (u64, u64), &'static [u8]>;

/// Format 1 has the first eight.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
pub enum Kind {
    World,
    Entity,
    Link,
    Scene,
    Event,
    Checkpoint,
    Turn,
    Game,
    Chat,
    Imports,
    Provenance,
}

/// Each kind by its number, with its table and what it is now.
pub const KINDS: [(Kind, Table, kind::RecordKind); 11] = [
    (Kind::World, Table::new("worlds"), kind::RecordKind::World),
    (Kind::Entity, Table::new("entities"), kind::RecordKind::Entity),
    (Kind::Link, Table::new("links"), kind::RecordKind::Link),
    (Kind::Scene, Table::new("scenes"), kind::RecordKind::Scene),
    (Kind::Event, Table::new("events"), kind::RecordKind::Event),
    (Kind::Checkpoint, Table::new("checkpoints"), kind::RecordKind::Checkpoint),
    (Kind::Turn, Table::new("turns"), kind::RecordKind::Message),
    (Kind::Game, Table::new("games"), kind::RecordKind::Game),
    (Kind::Chat, Table::new("chat"), kind::RecordKind::Message),
    (Kind::Imports, Table::new("imports"), kind::RecordKind::Imports),
    (Kind::Provenance, Table::new("provenance"), kind::RecordKind::Provenance),
];

#[derive(Deserialize)]
pub struct Revision {
    pub number: RevisionId,
    pub parent: RevisionId,
    pub stamp: u64,
    pub abandoned: bool,
    pub created_at: Timestamp,
    pub summary: String,
}

#[derive(Serialize, Deserialize)]
pub struct Scene {
    pub id: SceneId,
    pub title: String,
    pub summary: String,
    pub location: Option<EntityId>,
    pub participants: Vec<EntityId>,
    pub time: String,
    pub when: Option<u64>,
    pub created_at: Timestamp,
    pub updated_at: Timestamp,
}

#[derive(Serialize, Deserialize)]
pub struct Event {
    pub id: EventId,
    pub summary: String,
    pub secret: bool,
    pub known_by: Vec<EntityId>,
    pub entities: Vec<EntityId>,
    pub public_entities: Vec<EntityId>,
    /// The notation, the reason, the outcome in words, and who rolled.
    pub rolls: Vec<[String; 4]>,
    pub time: String,
    pub when: Option<u64>,
    pub created_at: Timestamp,
}

#[derive(Deserialize)]
struct Turn {
    number: u64,
    action: String,
    narrative: String,
    /// The roll, and what it had to reach.
    check: Option<(u8, u8)>,
    next_difficulty: u8,
    attempt: u64,
    created_at: Timestamp,
}

#[derive(Deserialize)]
enum Roller {
    Public,
    Secret,
    Invite(#[expect(dead_code, reason = "it is only skipped")] u64),
}

pub fn scene(bytes: &[u8]) -> Result<Vec<u8>> {
    let Scene { id, title, summary, location, participants, time, when, created_at, updated_at } = decode(bytes)?;
    let when = when.map(moment);

    encode(&model::Scene {
        id,
        title,
        summary,
        location,
        participants,
        time,
        when,
        created_at,
        updated_at,
        ..Default::default()
    })
}

pub fn event(bytes: &[u8]) -> Result<Vec<u8>> {
    let Event { id, summary, secret, known_by, entities, public_entities, rolls, time, when, created_at } =
        decode(bytes)?;
    let roll = |[notation, reason, outcome, by]: &[String; 4]| {
        Some(Roll { is_secret: secret, ..Roll::from_words(notation, reason, outcome, by)? })
    };
    let account = Account::of(rolls.iter().map(roll), summary);
    let when = when.map(moment);
    let witnesses = if secret { Witnesses::listed(known_by) } else { Witnesses::default() };
    encode(&model::Event { id, account, secret, witnesses, entities, public_entities, time, when, created_at })
}

/// The counts of rolls are left behind: the dice have new streams.
pub fn game(bytes: &[u8]) -> Result<Vec<u8>> {
    let (summary, summarized_through, last_check_turn, summary_asked_through, _, inherited) =
        decode::<(_, _, _, _, Vec<(Roller, u64)>, _)>(bytes)?;
    let drawn = BTreeMap::new();
    encode(&Game {
        summary,
        summarized_through,
        last_check_turn,
        summary_asked_through,
        drawn,
        inherited,
        seen: String::new(),
    })
}

/// Its imports were public unless marked.
pub fn imports(bytes: &[u8]) -> Result<Vec<u8>> {
    let root = |(path, (secret, hide, show, skip, kinds, secret_labels, conversations))| Root {
        path,
        flags: Flags { secret, hide, show, skip, kinds, secret_labels, conversations, public: true },
    };
    encode(&Imports { roots: decode::<Vec<_>>(bytes)?.into_iter().map(root).collect() })
}

pub fn provenance(bytes: &[u8]) -> Result<Vec<u8>> {
    let (id, root, path, outcome, baseline, doubts) = decode(bytes)?;
    encode(&Provenance { id, root, path, outcome, baseline, doubts, ..Provenance::default() })
}

pub fn chat_message(bytes: &[u8]) -> Result<Message> {
    let (id, speaker, text, secret, created_at) = decode(bytes)?;
    Ok(Message { id, speaker, text, secret, created_at, ..Message::default() })
}

/// Its action and its narration.
pub fn turn(bytes: &[u8]) -> Result<[Option<Message>; 2]> {
    let Turn { number, action, narrative, check, next_difficulty, attempt, created_at } = decode(bytes)?;
    let deed = Deed { check: check.map(|(roll, required)| Check { roll, required }), next_difficulty, attempt };
    Ok(model::Turn { number, action, narrative, deed, created_at }.into_messages())
}

/// Its clock counted minutes.
fn moment(minutes: u64) -> Moment {
    Moment::from_seconds(minutes.saturating_mul(60))
}

pub fn world(bytes: &[u8]) -> Result<Vec<u8>> {
    let (name, description, summary, current_scene, (now, calendar), created_at) = decode(bytes)?;
    let calendar = Option::map(calendar, |(months, (day, year))| Calendar::of_plain_months(months, day, year));
    let clock = Clock { now: Option::map(now, moment), calendar };
    encode(&model::World { name, description, summary, current_scene, clock, created_at })
}

#[derive(Deserialize)]
enum Fact {
    Status(String),
    Role(String),
    Active(bool),
    Whereabouts(Whereabouts),
    Attribute(Attribute),
    Timer(String, Option<u64>),
}

fn once(minutes: u64) -> Schedule {
    Schedule { at: moment(minutes), repeat: None }
}

fn fact(old: Fact) -> model::Fact {
    match old {
        Fact::Status(status) => model::Fact::Status(status),
        Fact::Role(role) => model::Fact::Role(role),
        Fact::Active(active) => model::Fact::Active(active),
        Fact::Whereabouts(whereabouts) => model::Fact::Whereabouts(whereabouts),
        Fact::Attribute(attribute) => model::Fact::Attribute(attribute),
        Fact::Timer(name, at) => model::Fact::Timer(name, at.map(once)),
    }
}

/// The tuples have the fields in the order in which they were stored.
pub fn entity(bytes: &[u8]) -> Result<Vec<u8>> {
    let (
        (id, kind, name, description, status, role, location, parent, holder, active, secret, pinned),
        (aliases, tags, triggers, cue, attributes, timers, hidden, gm_notes, known_by, created_at, updated_at),
    ) = decode(bytes)?;
    let timer = |(at, name): (u64, String)| Timer { name, schedule: once(at) };
    let hidden_value = |(players_see, told): (Fact, Vec<(EntityId, Fact)>)| Hidden {
        players_see: fact(players_see),
        told: told.into_iter().map(|(character, own)| (character, fact(own))).collect(),
    };
    encode(&model::Entity {
        description,
        status,
        role,
        location,
        parent,
        holder,
        active,
        secret,
        pinned,
        aliases,
        tags,
        triggers,
        cue,
        attributes,
        timers: Vec::into_iter(timers).map(timer).collect(),
        hidden: Vec::into_iter(hidden).map(hidden_value).collect(),
        gm_notes,
        known_by,
        updated_at,
        ..model::Entity::new(id, kind, name, created_at)
    })
}

pub fn checkpoint(bytes: &[u8]) -> Result<Vec<u8>> {
    let (id, title, player_recap, gm_notes, scene, event_cursor, created_at) = decode(bytes)?;
    encode(&model::Checkpoint {
        id,
        title,
        player_recap,
        gm_notes,
        scene,
        event_cursor,
        created_at,
        ..Default::default()
    })
}

/// It ended with a count of the seat's rolls, which is dropped.
pub fn invite(bytes: &[u8]) -> Result<Invite> {
    let (id, token_hash, world, world_mark, character, revision, label, created_at, has_ended) = decode(bytes)?;
    Ok(Invite { id, token_hash, world, world_mark, character, revision, label, created_at, has_ended, may_play: false })
}

pub fn connection(bytes: &[u8]) -> Result<Connection> {
    let (id, credential, client, resource, family, refresh_token, access_token, renewed_at) = decode(bytes)?;
    Ok(Connection {
        id,
        credential,
        client,
        resource,
        family,
        refresh_token,
        access_token,
        renewed_at,
        retired: Vec::new(),
    })
}
