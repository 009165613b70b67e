//! Reading our own JSON, which people may have edited.

use std::collections::{HashMap, HashSet};

use serde::de::DeserializeOwned;
use serde_json::Value;

use super::{
    Checkpoint, Entity, Event, FORMAT, Game, Link, Message, OTHER_FIELDS, RECORD_FIELDS, Scene, Time, Turn, VERSION,
    World,
};
use crate::base::error::{Result, refusal, refuse};
use crate::campaign::Contents;
use crate::exchange::decode::{Json, Object};
use crate::exchange::fields::{squeezed, text_of};
use crate::exchange::report::Report;
use crate::exchange::room;
use crate::model::{self, Id, MessageId, Scalar, Timestamp, text};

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
        room::require(items.len() * size_of::<R>())?;
        let mut rows = Vec::with_capacity(items.len());
        for (at, item) in items.into_iter().enumerate() {
            rows.push(self.one::<W>(&format!("{path}[{at}]"), item)?.into());
        }
        Ok(rows)
    }

    /// The messages are only the chat's.
    fn contents(&self, file: &Object) -> Result<(Contents, Vec<model::Turn>)> {
        let mut turns = Vec::new();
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
                "turns" => turns = self.list::<Turn, _>(key, *written)?,
                "chat" => contents.messages = self.list::<Message, _>(key, *written)?,
                _ => refuse!(at = key.as_str(), "unknown field `{key}`."),
            }
        }
        Ok((contents, turns))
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
    let spellings =
        RECORD_FIELDS.iter().chain(&OTHER_FIELDS).map(|field| (squeezed(field), camel_case(field))).collect();
    let (mut contents, mut turns) = Reader { spellings }.contents(file)?;
    in_order("chat", &mut contents.messages, |row| row.id)?;
    in_order("entities", &mut contents.entities, |row| row.id)?;
    in_order("scenes", &mut contents.scenes, |row| row.id)?;
    in_order("events", &mut contents.events, |row| row.id)?;
    in_order("checkpoints", &mut contents.checkpoints, |row| row.id)?;
    in_order("turns", &mut turns, |row| row.number)?;
    let first = turns.first().map_or(1, |turn| turn.number.min(1));
    if let Some((at, _)) = (first..).zip(&turns).find(|(at, turn)| turn.number != *at || turn.deed.next_difficulty > 20)
    {
        refuse!(at = "turns", "Turn {at} is missing, or has a difficulty above 20.");
    }
    contents.entities.iter_mut().for_each(model::Entity::drop_unset_attributes);
    contents.game.summarized_through = contents.game.summarized_through.min(turns.last().map_or(0, |last| last.number));
    let played = turns.into_iter().flat_map(model::Turn::into_messages).flatten();
    contents.messages.extend(played);
    for (id, message) in (1..).zip(&mut contents.messages) {
        message.id = MessageId(id);
    }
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

fn in_order<T, I: Id>(list: &str, rows: &mut [T], id: impl Fn(&T) -> I) -> Result<()> {
    rows.sort_by_key(&id);
    match rows.windows(2).find(|pair| id(&pair[0]) == id(&pair[1])) {
        Some(pair) => refuse!(at = list, "Two of them have the ID {}.", id(&pair[0]), hint = "Give each its own."),
        None => Ok(()),
    }
}

/// With keys in the format's spelling, and without nulls. The names of attributes, timers and conditions are the user's own.
fn respelled(value: Value, spellings: &HashMap<String, String>) -> Value {
    match value {
        Value::Array(items) => items.into_iter().map(|item| respelled(item, spellings)).collect(),
        Value::Object(fields) => {
            let respell = |(key, value): (String, Value)| match squeezed(&key) {
                key if ["attributes", "timers", "conditions", "hidden"].contains(&key.as_str()) => (key, value),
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
