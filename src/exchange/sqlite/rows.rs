//! The Node server's tables, schema 0 to 3. Columns are read by name, so one reader serves all.

use std::collections::{BTreeMap, HashMap};
use std::path::Path;

use rusqlite::Connection;
use rusqlite::types::ValueRef;

use crate::base::error::{Error, Result, refusal, refuse};
use crate::campaign::Contents;
use crate::exchange::import::Import;
use crate::exchange::report::Report;
use crate::model::{
    Account, Checkpoint, CheckpointId, Clock, Entity, EntityId, Event, EventId, Id, Kind, Scene, SceneId, Timestamp,
    World, WorldId, text,
};

const LAST_SCHEMA: i64 = 3;
/// What the Node server shows for a checkpoint whose one text may hold secrets.
const NO_RECAP: &str = "No reviewed player-safe recap is available for this older checkpoint.";

impl From<rusqlite::Error> for Error {
    fn from(cause: rusqlite::Error) -> Self {
        refusal!("It is not a readable save of the Node server: {cause}.")
    }
}

/// SQLite lets any column hold any type.
struct Row<'a>(&'a rusqlite::Row<'a>);

impl Row<'_> {
    fn optional_text(&self, column: &str) -> Option<String> {
        match self.0.get_ref(column).ok()? {
            ValueRef::Null => None,
            ValueRef::Integer(number) => Some(number.to_string()),
            ValueRef::Real(number) => Some(number.to_string()),
            ValueRef::Text(bytes) | ValueRef::Blob(bytes) => Some(String::from_utf8_lossy(bytes).into()),
        }
    }

    fn text(&self, column: &str) -> String {
        self.optional_text(column).unwrap_or_default()
    }

    fn pointer<I: Id>(&self, column: &str) -> Option<I> {
        self.text(column).parse().ok().map(I::from_raw)
    }

    fn id(&self) -> Result<u64> {
        self.pointer("id")
            .filter(|&id| id > 0)
            .ok_or_else(|| refusal!("It has a row with the ID \"{}\". IDs count from 1.", self.text("id")))
    }

    fn flag(&self, column: &str, default: bool) -> bool {
        self.optional_text(column).map_or(default, |flag| flag != "0")
    }

    fn time(&self, column: &str) -> Timestamp {
        Timestamp::parse(&self.text(column)).unwrap_or_else(Timestamp::now)
    }
}

fn each_row(connection: &Connection, table: &str, mut visit: impl FnMut(Row) -> Result<()>) -> Result<()> {
    let mut statement = connection.prepare(&format!("SELECT * FROM {table} ORDER BY rowid"))?;
    let mut rows = statement.query([])?;
    while let Some(row) = rows.next()? {
        visit(Row(row))?;
    }
    Ok(())
}

pub fn read(path: &Path, file_name: &str) -> Result<Import> {
    let connection = Connection::open(path)?;
    let number = |query: &str| connection.query_row(query, [], |row| row.get::<_, i64>(0));
    let schema = number("PRAGMA user_version")?;
    if schema > LAST_SCHEMA {
        refuse!("It has schema {schema}, and only the Node server's schemas up to {LAST_SCHEMA} are known.");
    }
    let (mut worlds, mut report) =
        (BTreeMap::<WorldId, Contents>::new(), Report::new("a SQLite save of the Node server"));
    if number("SELECT count(*) FROM sqlite_master")? == 0 {
        return Ok(Import::whole(Vec::new(), report));
    }
    each_row(&connection, "worlds", |row| {
        let (name, description, summary) = (row.text("name"), row.text("description"), row.text("summary"));
        let world = World {
            clock: Clock::default(),
            name,
            description,
            summary,
            current_scene: row.pointer("current_scene_id"),
            created_at: row.time("created_at"),
        };
        worlds
            .insert(WorldId(row.id()?), Contents { world, updated_at: row.time("updated_at"), ..Contents::default() });
        Ok(())
    })?;
    let mut participants = HashMap::<Option<u64>, Vec<EntityId>>::new();
    each_row(&connection, "scene_participants", |row| {
        participants.entry(row.pointer("scene_id")).or_default().extend(row.pointer::<EntityId>("character_id"));
        Ok(())
    })?;
    for table in ["entities", "scenes", "events", "checkpoints"] {
        each_row(&connection, table, |row| {
            let id = row.id()?;
            match (row.pointer::<WorldId>("world_id").and_then(|world| worlds.get_mut(&world)), table) {
                (None, _) => report.skipped(format_args!("{file_name}, {table} row {id}"), "its world is gone"),
                (Some(world), "entities") => world.entities.push(entity(&row, EntityId(id))),
                (Some(world), "scenes") => {
                    world.scenes.push(scene(&row, SceneId(id), participants.remove(&Some(id)).unwrap_or_default()))
                }
                (Some(world), "events") => world.events.push(event(&row, EventId(id))),
                (Some(world), _) => world.checkpoints.push(checkpoint(&row, CheckpointId(id))),
            }
            Ok(())
        })?;
    }
    for contents in worlds.values_mut() {
        report.drop_dangling(file_name, contents)?;
    }
    Ok(Import::whole(worlds.into_iter().map(|(id, contents)| (Some(id), contents)).collect(), report))
}

fn entity(row: &Row, id: EntityId) -> Entity {
    let given = row.text("kind");
    let kind = Kind::parse(&given);
    Entity {
        description: row.text("description"),
        status: row.text("status"),
        role: row.text("role"),
        location: row.pointer("location_id"),
        parent: row.pointer("parent_id"),
        active: row.flag("active", true),
        secret: row.flag("secret", false),
        updated_at: row.time("updated_at"),
        ..Entity::new(id, kind.unwrap_or_default(), row.text("name"), row.time("created_at"))
    }
}

fn scene(row: &Row, id: SceneId, participants: Vec<EntityId>) -> Scene {
    let (created_at, updated_at) = (row.time("created_at"), row.time("updated_at"));
    let (title, summary) = (row.text("title"), row.text("summary"));
    Scene {
        id,
        title,
        summary,
        location: row.pointer("location_id"),
        participants,
        created_at,
        updated_at,
        ..Scene::default()
    }
}

fn event(row: &Row, id: EventId) -> Event {
    Event {
        id,
        account: Account::Told(row.text("summary")),
        secret: row.flag("secret", false),
        created_at: row.time("created_at"),
        ..Event::default()
    }
}

fn checkpoint(row: &Row, id: CheckpointId) -> Checkpoint {
    let (mut gm_notes, old_summary) = (row.text("gm_notes"), row.text("summary"));
    if old_summary != gm_notes {
        text::push_paragraph(&mut gm_notes, &old_summary);
    }
    Checkpoint {
        authorship: Default::default(),
        id,
        title: row.text("title"),
        player_recap: row.optional_text("player_recap").unwrap_or_else(|| NO_RECAP.into()),
        gm_notes,
        scene: row.pointer("scene_id"),
        event_cursor: row.pointer("event_cursor_id"),
        created_at: row.time("created_at"),
    }
}
