//! Our own JSON, described in `docs/export.md`. These types are the format, and are kept
//! apart from the stored ones so that either can change alone.

pub mod reading;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::forms::Form;
use super::rolls::WrittenRoll;
use crate::base::error::{Error, Result};
use crate::base::lean::is_empty;
use crate::campaign::Contents;
use crate::model::{
    self, Account, Attribute, Authorship, Check, CheckpointId, Circle, Clock, Condition, Cue, Deed, EntityId, EventId,
    Fight, Hidden, Kind, MessageId, Moment, Occasion, RevisionId, SceneId, Thread, Timer, Timestamp, Witnesses,
};

const FORMAT: &str = "rpg-worldstate";
const VERSION: u64 = 3;

#[derive(Clone, Copy, PartialEq)]
struct Time(Timestamp);

impl Default for Time {
    fn default() -> Self {
        Self(Timestamp::now())
    }
}

impl Serialize for Time {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(&self.0)
    }
}

impl<'de> Deserialize<'de> for Time {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let parsed = Timestamp::parse(&String::deserialize(deserializer)?);
        parsed.map(Self).ok_or_else(|| serde::de::Error::custom("it is not a time like 2026-12-25T05:41:08.826Z"))
    }
}

/// How a field is written in the file, and stored.
trait Converts<Stored> {
    fn from_stored(stored: Stored) -> Self;
    fn into_stored(self) -> Stored;
}

impl<T> Converts<T> for T {
    fn from_stored(stored: T) -> T {
        stored
    }

    fn into_stored(self) -> T {
        self
    }
}

impl Converts<Timestamp> for Time {
    fn from_stored(stored: Timestamp) -> Self {
        Self(stored)
    }

    fn into_stored(self) -> Timestamp {
        self.0
    }
}

/// A flag that is on unless the file says otherwise.
impl Converts<bool> for Option<bool> {
    fn from_stored(stored: bool) -> Self {
        Some(stored)
    }

    fn into_stored(self) -> bool {
        self != Some(false)
    }
}

/// A stored value in its written form.
#[derive(Default, PartialEq)]
struct Written<T>(T);

impl<T: Form> Serialize for Written<T> {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.0.write().serialize(serializer)
    }
}

impl<'de, T: Form> Deserialize<'de> for Written<T> {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let refused = |error: Error| serde::de::Error::custom(error.to_string().trim_end_matches('.'));
        T::read(&Value::deserialize(deserializer)?).map(Self).map_err(refused)
    }
}

impl<T> Converts<T> for Written<T> {
    fn from_stored(stored: T) -> Self {
        Self(stored)
    }

    fn into_stored(self) -> T {
        self.0
    }
}

/// Declares each record of the file beside the stored type of the same name. A stored field must
/// be listed, or named after `without`, so that none can be forgotten. Those after `and` are left
/// out while they are empty.
macro_rules! records {
    ($($name:ident { $($field:ident: $kind:ty),* } $(and { $($later:ident: $later_kind:ty),* })? $(without $($unwritten:ident),*)?;)*) => {
        $(
            #[derive(Default, PartialEq, Serialize, Deserialize)]
            #[serde(default, deny_unknown_fields, rename_all = "camelCase")]
            struct $name { $($field: $kind,)* $($(#[serde(skip_serializing_if = "is_empty")] $later: $later_kind,)*)? }



            impl From<model::$name> for $name {
                fn from(stored: model::$name) -> Self {
                    Self {
                        $($field: Converts::from_stored(stored.$field),)*
                        $($($later: Converts::from_stored(stored.$later),)*)?
                    }
                }
            }

            impl From<$name> for model::$name {
                fn from(written: $name) -> Self {
                    Self {
                        $($field: written.$field.into_stored(),)*
                        $($($later: written.$later.into_stored(),)*)?
                        $($($unwritten: Default::default(),)*)?
                    }
                }
            }
        )*
        const RECORD_FIELDS: &[&str] = &[$($(stringify!($field),)* $($(stringify!($later),)*)?)*];
    };
}

records! {
    World { name: String, description: String, summary: String, current_scene: Option<SceneId>, created_at: Time }
        and { clock: Written<Clock> };
    Entity {
        id: EntityId, kind: Kind, name: String, description: String, status: String, role: String,
        location: Option<EntityId>, parent: Option<EntityId>, holder: Option<EntityId>, active: Option<bool>, secret: bool, pinned: bool,
        aliases: Vec<String>, tags: Vec<String>, triggers: Vec<String>, attributes: Written<Vec<Attribute>>,
        gm_notes: String, known_by: Vec<EntityId>, created_at: Time, updated_at: Time
    } and { timers: Written<Vec<Timer>>, conditions: Written<Vec<Condition>>, hidden: Written<Vec<Hidden>>, cue: Cue }
        without first_name;
    Link { from: EntityId, to: EntityId, relation: String, secret: bool, known_by: Vec<EntityId> } without id;
    Scene { id: SceneId, title: String, summary: String, location: Option<EntityId>, participants: Vec<EntityId>, time: String,
        created_at: Time, updated_at: Time
    } and { when: Written<Option<Moment>>, unseen: Vec<EntityId>, left: Vec<EntityId>, fight: Option<Fight> };

    Checkpoint { id: CheckpointId, title: String, player_recap: String, gm_notes: String, scene: Option<SceneId>, event_cursor: Option<EventId>, created_at: Time
    } and { authorship: Authorship };

    Game { summary: String, summarized_through: u64, last_check_turn: u64 } without summary_asked_through, drawn, inherited, seen;
}

/// The fields of the records below that no other has, and whose spelling matters.
const OTHER_FIELDS: [&str; 13] = [
    "last_turn",
    "last_open_turn",
    "in_play",
    "entities",
    "public_entities",
    "rolls",
    "notation",
    "reason",
    "outcome",
    "number",
    "action",
    "narrative",
    "next_difficulty",
];

#[derive(Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
struct Event {
    id: EventId,
    summary: String,
    secret: bool,
    known_by: Vec<EntityId>,
    entities: Vec<EntityId>,
    time: String,
    created_at: Time,
    #[serde(skip_serializing_if = "is_empty")]
    when: Written<Option<Moment>>,
    #[serde(skip_serializing_if = "is_empty")]
    public_entities: Vec<EntityId>,
    #[serde(skip_serializing_if = "is_empty")]
    rolls: Vec<WrittenRoll>,
    #[serde(skip_serializing_if = "is_empty")]
    witnesses: Option<Seen>,
}

/// The recorded witnesses of what is public. Any others are in `knownBy`.
#[derive(PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase", expecting = "It must be a list of IDs, or \"everyone\"")]
enum Seen {
    Everyone,
    #[serde(untagged)]
    By(Vec<EntityId>),
}

impl Seen {
    fn write(witnesses: Witnesses, secret: bool) -> (Option<Self>, Vec<EntityId>) {
        match witnesses.circle {
            Circle::Everyone => (Some(Self::Everyone), Vec::new()),
            Circle::Listed if !secret => (Some(Self::By(witnesses.ids)), Vec::new()),
            _ => (None, witnesses.ids),
        }
    }

    fn read(seen: Option<Self>, known_by: Vec<EntityId>, secret: bool) -> Witnesses {
        match seen {
            _ if secret => Witnesses::listed(known_by),
            Some(Self::Everyone) => Witnesses::EVERYONE,
            Some(Self::By(ids)) => Witnesses::listed(ids),
            None => Witnesses { circle: Circle::Unrecorded, ids: known_by },
        }
    }
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
struct Message {
    id: MessageId,
    speaker: String,
    text: String,
    secret: bool,
    created_at: Time,
    #[serde(skip_serializing_if = "is_empty")]
    known_by: Vec<EntityId>,
    #[serde(skip_serializing_if = "is_empty")]
    witnesses: Option<Seen>,
    #[serde(skip_serializing_if = "is_empty")]
    voice: Option<EntityId>,
    #[serde(skip_serializing_if = "is_empty")]
    unseen: bool,
    #[serde(skip_serializing_if = "is_empty")]
    in_play: bool,
    /// A player's message that the referee ruled on.
    #[serde(skip_serializing_if = "is_empty")]
    attempt: Option<Thread>,
    /// The narration of such a turn.
    #[serde(skip_serializing_if = "is_empty")]
    telling: bool,
    /// By the scribe.
    #[serde(skip_serializing_if = "is_empty")]
    read: bool,
}

impl From<model::Message> for Message {
    fn from(
        model::Message { id, speaker, text, secret, witnesses, voice, is_masked, occasion, is_read, created_at }: model::Message,
    ) -> Self {
        let (witnesses, known_by) = Seen::write(witnesses, secret);
        let in_play = occasion == Occasion::Play;
        Self {
            id,
            speaker,
            text,
            secret,
            created_at: Time(created_at),
            known_by,
            witnesses,
            voice,
            unseen: is_masked,
            in_play,
            attempt: if let Occasion::Move(thread) = occasion { Some(thread) } else { None },
            telling: matches!(occasion, Occasion::Telling(_)),
            read: is_read,
        }
    }
}

impl From<Message> for model::Message {
    fn from(
        Message {
            id,
            speaker,
            text,
            secret,
            created_at,
            known_by,
            witnesses,
            voice,
            unseen,
            in_play,
            attempt,
            telling,
            read,
        }: Message,
    ) -> Self {
        let witnesses = Seen::read(witnesses, known_by, secret);
        let occasion = match attempt {
            Some(thread) => Occasion::Move(thread),
            None if telling => Occasion::Telling(RevisionId::default()),
            None if in_play => Occasion::Play,
            None => Occasion::Chat,
        };
        Self {
            id,
            speaker,
            text,
            secret,
            witnesses,
            voice,
            is_masked: unseen,
            occasion,
            is_read: read,
            created_at: created_at.0,
        }
    }
}

impl From<model::Event> for Event {
    fn from(stored: model::Event) -> Self {
        let summary = stored.summary().into_owned();
        let rolls = stored.rolls().iter().map(WrittenRoll::from).collect();
        let model::Event { id, account: _, secret, witnesses, entities, public_entities, time, when, created_at } =
            stored;
        let (witnesses, known_by) = Seen::write(witnesses, secret);
        Self {
            id,
            summary,
            secret,
            known_by,
            entities,
            time,
            created_at: Time(created_at),
            when: Written(when),
            public_entities,
            rolls,
            witnesses,
        }
    }
}

impl From<Event> for model::Event {
    fn from(
        Event { id, summary, secret, known_by, entities, time, created_at, when, public_entities, rolls, witnesses }: Event,
    ) -> Self {
        let account = Account::of(rolls.into_iter().map(|roll| roll.read(secret)), summary);
        Self {
            id,
            account,
            secret,
            witnesses: Seen::read(witnesses, known_by, secret),
            entities,
            public_entities,
            time,
            when: when.0,
            created_at: created_at.0,
        }
    }
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
struct Turn {
    number: u64,
    action: String,
    narrative: String,
    check: Option<Check>,
    next_difficulty: u8,
    created_at: Time,
}

impl From<model::Turn> for Turn {
    fn from(model::Turn { number, action, narrative, deed, created_at }: model::Turn) -> Self {
        Self {
            number,
            action,
            narrative,
            check: deed.check,
            next_difficulty: deed.next_difficulty,
            created_at: Time(created_at),
        }
    }
}

impl From<Turn> for model::Turn {
    fn from(Turn { number, action, narrative, check, next_difficulty, created_at }: Turn) -> Self {
        Self { number, action, narrative, deed: Deed { check, next_difficulty, attempt: 0 }, created_at: created_at.0 }
    }
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct File {
    format: String,
    version: u64,
    updated_at: Time,
    world: World,
    entities: Vec<Entity>,
    links: Vec<Link>,
    scenes: Vec<Scene>,
    events: Vec<Event>,
    checkpoints: Vec<Checkpoint>,
    turns: Vec<Turn>,
    game: Game,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    chat: Vec<Message>,
}

fn each<A, B: From<A>>(list: Vec<A>) -> Vec<B> {
    list.into_iter().map(B::from).collect()
}

pub fn write(contents: Contents) -> Result<String> {
    let (chat, played): (Vec<_>, Vec<_>) = contents.messages.into_iter().partition(|message| message.turn().is_none());
    let chat = (1..).zip(chat).map(|(id, message)| model::Message { id: MessageId(id), ..message }.into());
    let file = File {
        format: FORMAT.into(),
        version: VERSION,
        updated_at: Time(contents.updated_at),
        world: contents.world.into(),
        entities: each(contents.entities),
        links: each(contents.links),
        scenes: each(contents.scenes),
        events: each(contents.events),
        checkpoints: each(contents.checkpoints),
        turns: each(model::Turn::all_in(played)),
        game: contents.game.into(),
        chat: chat.collect(),
    };

    serde_json::to_string_pretty(&file).map(|json| json + "\n").map_err(|cause| Error::io("write JSON", cause))
}
