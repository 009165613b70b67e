//! What every format is read as.

use serde_json::{Map, Value};

use crate::base::pattern::pattern;
use crate::model::{Entity, EntityId, Kind, Timestamp, text};

/// A note, a row, a card or an entry.
#[derive(Default)]
pub struct Document {
    /// Which part of its file it is. Empty for the whole.
    pub part: String,
    pub shape: Shape,
    /// What its format says outright: a name, triggers, `gmNotes`. The draft adds what it finds.
    pub entity: Entity,
    pub kind: Option<Kind>,
    /// Why its format says that it is secret.
    pub secret: Option<String>,
    pub audience: Audience,
    /// By which other documents of its program link to it.
    pub ids: Vec<String>,
    /// Front matter, or a row's cells.
    pub fields: Map<String, Value>,
    /// Markdown. A mark in one of them does not reach into the next.
    pub texts: Vec<String>,
    /// What it is filed under within its file, outermost first. They count as folders do.
    pub groups: Vec<String>,
    pub relations: Vec<Relation>,
}

#[derive(Default, Clone, Copy, PartialEq)]
pub enum Shape {
    /// Named after its file, and perhaps about many subjects.
    Note,
    /// What is left of such a note without its subjects.
    Index,
    /// A note of our own export, whose text stays as it is.
    Exported,
    #[default]
    Entry,
    /// An entry of a book, which the folder of its file says nothing about.
    Lore,
    /// An entry whose texts are a line each.
    Observations,
}

/// Whom a document is for, unless it is marked as secret.
#[derive(Default, Clone, Copy, PartialEq)]
pub enum Audience {
    #[default]
    GameMaster,
    /// The file that it is a part of is marked for them.
    Players,
    /// Its format is meant to be read by all.
    Everyone,
}

pub struct Relation {
    pub name: String,
    /// As a wikilink would name it.
    pub target: String,
    pub secret: bool,
    pub known_by: Vec<String>,
}

impl Document {
    pub fn named(name: &str) -> Self {
        let name = text::one_line(name);
        Self {
            part: name.clone(),
            entity: Entity::new(EntityId::default(), Kind::Note, name, Timestamp::default()),
            ..Self::default()
        }
    }
}

/// A conversation.
pub struct Chat {
    pub title: String,
    pub messages: Vec<crate::model::Message>,
}

/// A folder's or file's name without the ID that Notion adds to it.
pub fn without_id(name: &str) -> &str {
    pattern!(r"\s+[0-9a-f]{32}(?:_all)?$").find(name).map_or(name, |id| &name[..id.start()])
}

pub fn without_extension(path: &str) -> &str {
    let is_extension = |(stem, ending): &(&str, &str)| {
        !stem.is_empty() && ending.len() <= 9 && ending.chars().all(|c| c.is_ascii_alphanumeric())
    };
    path.rsplit_once('.').filter(is_extension).map_or(path, |(stem, _)| stem)
}

pub fn file_stem(path: &str) -> &str {
    without_id(without_extension(path.rsplit('/').next().unwrap_or(path)))
}

pub fn extension(path: &str) -> String {
    path[without_extension(path).len()..].trim_start_matches('.').to_lowercase()
}

/// A folder's own note, which is called after neither.
pub fn is_index(path: &str) -> bool {
    ["index", "_index", "readme"].iter().any(|known| file_stem(path).eq_ignore_ascii_case(known))
}

pub fn is_markdown(path: &str) -> bool {
    ["md", "markdown", "mdown", "mkd", "mdx"].contains(&extension(path).as_str())
}
