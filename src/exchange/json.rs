//! Our own JSON, described in `docs/export.md`. These types are the format, and are kept
//! apart from the stored ones so that either can change alone.

use std::collections::{HashMap, HashSet};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::decode::{Json, Object};
use super::fields::{squeezed, text_of};
use super::forms::Form;
use super::report::Report;
use crate::base::error::{Error, Result, refusal, refuse};
use crate::campaign::Contents;
use crate::model::{self, Attribute, Clock, Cue, Hidden, Id, Kind, Moment, Scalar, Timer, Timestamp, text};

const FORMAT: &str = "rpg-worldstate";
/// A world that needs nothing of this version is written as version 1, which more programs read.
const VERSION: u64 = 2;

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

impl Converts<Vec<model::RecordedRoll>> for Vec<RecordedRoll> {
    fn from_stored(stored: Vec<model::RecordedRoll>) -> Self {
        each(stored)
    }

    fn into_stored(self) -> Vec<model::RecordedRoll> {
        each(self)
    }
}

fn is_empty<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

impl Converts<Option<model::Check>> for Option<Check> {
    fn from_stored(stored: Option<model::Check>) -> Self {
        stored.map(|model::Check { roll, required }| Check { roll, required })
    }

    fn into_stored(self) -> Option<model::Check> {
        self.map(|Check { roll, required }| model::Check { roll, required })
    }
}

/// Declares each record of the file beside the stored type of the same name. A stored field must
/// be listed, or named after `without`, so that none can be forgotten. Those after `and` came with
/// version 2, and are left out while they are empty.
macro_rules! records {
    ($($name:ident { $($field:ident: $kind:ty),* } $(and { $($later:ident: $later_kind:ty),* })? $(without $($unwritten:ident),*)?;)*) => {
        $(
            #[derive(Default, PartialEq, Serialize, Deserialize)]
            #[serde(default, deny_unknown_fields, rename_all = "camelCase")]
            struct $name { $($field: $kind,)* $($(#[serde(skip_serializing_if = "is_empty")] $later: $later_kind,)*)? }

            $(impl $name {
                fn fits_version_1(&self) -> bool {
                    $(is_empty(&self.$later))&&*
                }
            })?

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
    World { name: String, description: String, summary: String, current_scene: Option<Id>, created_at: Time }
        and { clock: Written<Clock> };
    Entity {
        id: Id, kind: Kind, name: String, description: String, status: String, role: String,
        location: Option<Id>, parent: Option<Id>, holder: Option<Id>, active: Option<bool>, secret: bool, pinned: bool,
        aliases: Vec<String>, tags: Vec<String>, triggers: Vec<String>, attributes: Written<Vec<Attribute>>,
        gm_notes: String, known_by: Vec<Id>, created_at: Time, updated_at: Time
    } and { timers: Written<Vec<Timer>>, hidden: Written<Vec<Hidden>>, cue: Cue };
    Link { from: Id, to: Id, relation: String, secret: bool, known_by: Vec<Id> } without id;
    Scene {
        id: Id, title: String, summary: String, location: Option<Id>, participants: Vec<Id>, time: String,
        created_at: Time, updated_at: Time
    } and { when: Written<Option<Moment>> };
    Event { id: Id, summary: String, secret: bool, known_by: Vec<Id>, entities: Vec<Id>, time: String, created_at: Time }
        and { when: Written<Option<Moment>>, public_entities: Vec<Id>, rolls: Vec<RecordedRoll> };
    RecordedRoll { notation: String, reason: String, outcome: String } and { by: String };
    Checkpoint {
        id: Id, title: String, player_recap: String, gm_notes: String, scene: Option<Id>, event_cursor: Option<Id>,
        created_at: Time
    };
    Turn {
        number: u64, action: String, narrative: String, check: Option<Check>, next_difficulty: u8, created_at: Time
    } without attempt;
    ChatMessage { id: Id, speaker: String, text: String, secret: bool, created_at: Time };
    Game { summary: String, summarized_through: u64, last_check_turn: u64 } without summary_asked_through, rolls, inherited;
}

#[derive(PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Check {
    roll: u8,
    required: u8,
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
    chat: Vec<ChatMessage>,
}

fn each<A, B: From<A>>(list: Vec<A>) -> Vec<B> {
    list.into_iter().map(B::from).collect()
}

pub fn write(contents: Contents) -> Result<String> {
    let mut file = File {
        format: FORMAT.into(),
        version: VERSION,
        updated_at: Time(contents.updated_at),
        world: contents.world.into(),
        entities: each(contents.entities),
        links: each(contents.links),
        scenes: each(contents.scenes),
        events: each(contents.events),
        checkpoints: each(contents.checkpoints),
        turns: each(contents.turns),
        game: contents.game.into(),
        chat: each(contents.chat),
    };
    let is_plain = |attribute: &Attribute| attribute.value.is_some() && !attribute.is_bounded();
    if file.world.fits_version_1()
        && file.chat.is_empty()
        && file.entities.iter().all(|entity| entity.fits_version_1() && entity.attributes.0.iter().all(is_plain))
        && file.turns.first().is_none_or(|first| first.number > 0)
        && file.scenes.iter().all(Scene::fits_version_1)
        && file
            .events
            .iter()
            .all(|event| event.fits_version_1() && event.rolls.iter().all(RecordedRoll::fits_version_1))
    {
        file.version = 1;
    }
    serde_json::to_string_pretty(&file).map(|json| json + "\n").map_err(|cause| Error::io("write JSON", cause))
}

pub fn is_ours(file: &Object) -> bool {
    text::same(&file.text(&["format"]), FORMAT)
}

/// Reads one record at a time.
struct Reader {
    spellings: HashMap<String, String>,
}

impl Reader {
    fn one<W: DeserializeOwned>(&self, path: &str, written: Json) -> Result<W> {
        serde_path_to_error::deserialize(respelled(written.value()?, &self.spellings)).map_err(|error| {
            let inside =
                Some(error.path().to_string()).filter(|inside| inside != ".").map(|inside| format!(".{inside}"));
            refusal!(at = &*format!("{path}{}", inside.unwrap_or_default()), "{}.", error.inner())
        })
    }

    fn list<W: DeserializeOwned, R: From<W>>(&self, path: &str, written: Json) -> Result<Vec<R>> {
        if !written.is_list() {
            refuse!(at = path, "It must be a list.");
        }
        let items = written.items();
        super::room::require(items.len() * size_of::<R>())?;
        let mut rows = Vec::with_capacity(items.len());
        for (at, item) in items.into_iter().enumerate() {
            rows.push(self.one::<W>(&format!("{path}[{at}]"), item)?.into());
        }
        Ok(rows)
    }

    fn contents(&self, file: &Object) -> Result<Contents> {
        let now = Timestamp::now();
        let mut contents = Contents { world: World::default().into(), updated_at: now, ..Contents::default() };
        for (key, written) in file.0.iter().filter(|(key, _)| file.has(&[&squeezed(key)])) {
            match squeezed(key).as_str() {
                "format" | "version" => {}
                "updatedat" => contents.updated_at = self.one::<Time>(key, *written)?.0,
                "world" => contents.world = self.one::<World>(key, *written)?.into(),
                "game" => contents.game = self.one::<Game>(key, *written)?.into(),
                "entities" => contents.entities = self.list::<Entity, _>(key, *written)?,
                "links" => contents.links = self.list::<Link, _>(key, *written)?,
                "scenes" => contents.scenes = self.list::<Scene, _>(key, *written)?,
                "events" => contents.events = self.list::<Event, _>(key, *written)?,
                "checkpoints" => contents.checkpoints = self.list::<Checkpoint, _>(key, *written)?,
                "turns" => contents.turns = self.list::<Turn, _>(key, *written)?,
                "chat" => contents.chat = self.list::<ChatMessage, _>(key, *written)?,
                _ => refuse!(at = key.as_str(), "unknown field `{key}`."),
            }
        }
        Ok(contents)
    }
}

pub fn read(file: &Object, file_name: &str, report: &mut Report) -> Result<Contents> {
    let version = file.text(&["version"]);
    if !(1..=VERSION).any(|known| version.parse() == Ok(known as f64)) {
        refuse!(
            "It has version \"{version}\" of our JSON format, and this rpg-worldstate reads up to version \
             {VERSION}.",
            hint = "Upgrade rpg-worldstate."
        );
    }
    let camel_case = |field: &&str| {
        field
            .split('_')
            .enumerate()
            .map(|(at, word)| if at == 0 { word.into() } else { word[..1].to_uppercase() + &word[1..] })
            .collect()
    };
    let spellings = RECORD_FIELDS.iter().map(|field| (squeezed(field), camel_case(field))).collect();
    let mut contents = Reader { spellings }.contents(file)?;
    in_order("chat", &mut contents.chat, |row| row.id)?;
    in_order("entities", &mut contents.entities, |row| row.id)?;
    in_order("scenes", &mut contents.scenes, |row| row.id)?;
    in_order("events", &mut contents.events, |row| row.id)?;
    in_order("checkpoints", &mut contents.checkpoints, |row| row.id)?;
    in_order("turns", &mut contents.turns, |row| row.number)?;
    let first = contents.turns.first().map_or(1, |turn| turn.number.min(1));
    if let Some((at, _)) =
        (first..).zip(&contents.turns).find(|(at, turn)| turn.number != *at || turn.next_difficulty > 20)
    {
        refuse!(at = "turns", "Turn {at} is missing, or has a difficulty above 20.");
    }
    contents.entities.iter_mut().for_each(model::Entity::drop_unset_attributes);
    contents.game.summarized_through =
        contents.game.summarized_through.min(contents.turns.last().map_or(0, |last| last.number));
    let mut seen = HashSet::new();
    contents.links.retain(|link| {
        let is_new = seen.insert((link.from, link.to, text::lower(&link.relation)));
        if !is_new {
            report.skipped(
                file_name,
                format_args!("the link \"{}\" from {} to {} is repeated", link.relation, link.from, link.to),
            );
        }
        is_new
    });
    report.drop_dangling(file_name, &mut contents)?;
    Ok(contents)
}

fn in_order<T>(list: &str, rows: &mut [T], id: impl Fn(&T) -> Id) -> Result<()> {
    rows.sort_by_key(&id);
    match rows.windows(2).find(|pair| id(&pair[0]) == id(&pair[1])) {
        Some(pair) => refuse!(at = list, "Two of them have the ID {}.", id(&pair[0]), hint = "Give each its own."),
        None => Ok(()),
    }
}

/// With keys in the format's spelling, and without nulls. The names of attributes and timers are the user's own.
fn respelled(value: Value, spellings: &HashMap<String, String>) -> Value {
    match value {
        Value::Array(items) => items.into_iter().map(|item| respelled(item, spellings)).collect(),
        Value::Object(fields) => {
            let respell = |(key, value): (String, Value)| match squeezed(&key) {
                key if ["attributes", "timers", "hidden"].contains(&key.as_str()) => (key, value),
                key if key == "kind" => (key, text_of(&value).to_lowercase().into()),
                key => (spellings.get(&key).cloned().unwrap_or(key), respelled(value, spellings)),
            };
            fields.into_iter().filter(|(_, value)| !value.is_null()).map(respell).collect()
        }
        // Some tools write every number with a point.
        Value::Number(number) => Scalar::parse(&number.to_string()).to_json(),
        scalar => scalar,
    }
}
