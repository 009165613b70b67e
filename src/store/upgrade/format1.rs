//! Format 1, as it was released. Nothing here may change, or use a type that can.

use redb::TableDefinition;
use serde::Deserialize;

type Bytes = &'static [u8];
/// Keyed by world and ID.
pub type Rows = TableDefinition<'static, (u64, u64), Bytes>;

pub const HEADER: TableDefinition<&str, u64> = TableDefinition::new("header");
pub const HEADS: Rows = TableDefinition::new("heads");
pub const REVISIONS: Rows = TableDefinition::new("revisions");
/// World, kind of record, ID, revision.
pub const IMAGES: TableDefinition<(u64, u8, u64, u64), Bytes> = TableDefinition::new("journal");
/// World, request ID, revision.
pub const RECEIPTS: TableDefinition<(u64, &str, u64), Bytes> = TableDefinition::new("receipts");

pub const ORIGIN: &str = "origin";
pub const WRITES: &str = "writes";

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
pub enum RecordKind {
    World,
    Entity,
    Link,
    Scene,
    Event,
    Checkpoint,
    Turn,
    Game,
}

/// Each kind by its number, with its table and its counter in the header.
pub const KINDS: [(RecordKind, Rows, Option<&str>); 8] = [
    (RecordKind::World, TableDefinition::new("worlds"), Some("last world")),
    (RecordKind::Entity, TableDefinition::new("entities"), Some("last entity")),
    (RecordKind::Link, TableDefinition::new("links"), Some("last link")),
    (RecordKind::Scene, TableDefinition::new("scenes"), Some("last scene")),
    (RecordKind::Event, TableDefinition::new("events"), Some("last event")),
    (RecordKind::Checkpoint, TableDefinition::new("checkpoints"), Some("last checkpoint")),
    (RecordKind::Turn, TableDefinition::new("turns"), None),
    (RecordKind::Game, TableDefinition::new("games"), None),
];

#[derive(Deserialize)]
pub struct Head {
    pub revision: u64,
    pub last_revision: u64,
    pub updated_at: i64,
    pub write_number: u64,
    pub dice_key: [u8; 32],
}

#[derive(Deserialize)]
pub struct Revision {
    pub number: u64,
    pub parent: u64,
    pub stamp: u64,
    pub abandoned: bool,
    pub created_at: i64,
    pub summary: String,
    pub touched: Vec<(RecordKind, u64)>,
}

/// A record on either side of a revision; `None` is "did not exist". A revision that made a record
/// other than an entity has no image of it until it is undone.
#[derive(Deserialize)]
pub struct Image<'a> {
    #[serde(borrow)]
    pub before: Option<&'a [u8]>,
    /// Only once the revision has been undone. Until then it is the next image's `before`, or the record.
    #[serde(borrow)]
    pub after: Option<Option<&'a [u8]>>,
}

#[derive(Deserialize)]
pub struct Receipt {
    pub fingerprint: [u8; 32],
    pub answer: String,
}

#[derive(Deserialize)]
pub struct World {
    pub name: String,
    pub description: String,
    pub summary: String,
    pub current_scene: Option<u64>,
    pub created_at: i64,
}

#[derive(Deserialize)]
pub struct Entity {
    pub id: u64,
    pub kind: Kind,
    pub name: String,
    pub description: String,
    pub status: String,
    pub role: String,
    pub location: Option<u64>,
    pub parent: Option<u64>,
    pub holder: Option<u64>,
    pub active: bool,
    pub secret: bool,
    pub pinned: bool,
    pub aliases: Vec<String>,
    pub tags: Vec<String>,
    pub triggers: Vec<String>,
    pub attributes: Vec<(String, Scalar)>,
    pub gm_notes: String,
    pub known_by: Vec<u64>,
    pub created_at: i64,
    pub updated_at: i64,
}

#[derive(Deserialize)]
pub enum Kind {
    Character,
    Item,
    Location,
    Note,
    Plot,
}

#[derive(Deserialize)]
pub enum Scalar {
    Integer(i64),
    Float(f64),
    Text(String),
}

#[derive(Deserialize)]
pub struct Link {
    pub id: u64,
    pub from: u64,
    pub to: u64,
    pub relation: String,
    pub secret: bool,
    pub known_by: Vec<u64>,
}

#[derive(Deserialize)]
pub struct Scene {
    pub id: u64,
    pub title: String,
    pub summary: String,
    pub location: Option<u64>,
    pub participants: Vec<u64>,
    pub time: String,
    pub created_at: i64,
    pub updated_at: i64,
}

#[derive(Deserialize)]
pub struct Event {
    pub id: u64,
    pub summary: String,
    pub secret: bool,
    pub known_by: Vec<u64>,
    pub entities: Vec<u64>,
    pub time: String,
    pub created_at: i64,
}

#[derive(Deserialize)]
pub struct Checkpoint {
    pub id: u64,
    pub title: String,
    pub player_recap: String,
    pub gm_notes: String,
    pub scene: Option<u64>,
    pub event_cursor: Option<u64>,
    pub created_at: i64,
}

#[derive(Deserialize)]
pub struct Turn {
    pub number: u64,
    pub action: String,
    pub narrative: String,
    /// The roll, and what it had to reach.
    pub check: Option<(u8, u8)>,
    pub next_difficulty: u8,
    pub attempt: u64,
    pub created_at: i64,
}

#[derive(Deserialize)]
pub struct Game {
    pub summary: String,
    pub summarized_through: u64,
    pub last_check_turn: u64,
}
