//! What a batch asks for. The doc comments are the descriptions that a model reads.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::model::schema::unset_when_empty;
use crate::model::{Id, Kind, limits};

#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Batch {
    #[schemars(length(max = limits::CHANGES))]
    pub changes: Option<Vec<Change>>,
    /// What happened, as players may know it. Recorded as an event.
    pub summary: Option<String>,
    /// What happened in secret, as a secret event. Needed beside summary if a change touches gmNotes or anything secret, or hides status, role, active or whereabouts.
    pub gm_summary: Option<String>,
    /// Makes summary itself secret.
    pub event_secret: Option<bool>,
    /// Refs of the characters who witnessed the secret event.
    pub event_known_by: Option<Vec<String>>,
    /// Starts a new scene, after the changes.
    pub scene: Option<NewScene>,
    /// Time that passes, before the changes: "10 min", "2 days 4h", or "07:00" for the next time it is seven.
    #[schemars(transform = unset_when_empty)]
    pub advance: Option<String>,
    /// Sets the clock instead: "day 3 14:00", or a date.
    #[schemars(transform = unset_when_empty)]
    pub now: Option<String>,
}

#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct NewScene {
    pub title: String,
    pub summary: String,
    pub location_ref: Option<String>,
    /// Refs of characters.
    pub participants: Option<Vec<String>>,
    /// Free text, e.g. "dusk".
    pub time: Option<String>,
    /// Moves the participants there.
    #[schemars(transform = unset_when_empty)]
    #[serde(rename = "move")]
    pub moves: Option<bool>,
    /// Keeps the last scene's place, participants and time where left out.
    #[schemars(transform = unset_when_empty)]
    pub keep: Option<bool>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Action {
    Create,
    Update,
    Delete,
    Link,
    Unlink,
    Merge,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Pointer {
    Location,
    Parent,
    Holder,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Change {
    pub action: Action,
    /// create: a label for other changes of this call.
    #[serde(rename = "ref")]
    pub label: Option<String>,
    /// The entity to change, link from, or merge away.
    pub entity_ref: Option<String>,
    pub entity_id: Option<Id>,
    pub kind: Option<Kind>,
    pub name: Option<String>,
    /// Replaces the public description.
    pub description: Option<String>,
    /// Adds a paragraph to description.
    pub append: Option<String>,
    /// Its state now, in a few words.
    pub status: Option<String>,
    pub role: Option<String>,
    /// false: dead, resolved or gone. Prefer this to delete.
    pub active: Option<bool>,
    /// Hides the whole entity, link or event from players.
    pub secret: Option<bool>,
    /// Replaces the hidden side of the entity. Players never see it.
    pub gm_notes: Option<String>,
    /// Refs of the characters who know this secret. Replaces the list.
    pub known_by: Option<Vec<String>>,
    /// Always in recall: the players' characters, house rules, the main quest.
    pub pinned: Option<bool>,
    /// First name, nicknames: each works as a ref. Replaces the list.
    pub aliases: Option<Vec<String>>,
    /// Replaces the list.
    pub tags: Option<Vec<String>>,
    /// Values such as hp, coins or arrows. Others stay.
    pub attributes: Option<Vec<AttributeChange>>,
    /// Deadlines, and effects that wear off. Each is due until you remove it.
    #[schemars(transform = unset_when_empty)]
    pub timers: Option<Vec<TimerChange>>,
    /// update: players have not seen it. They keep seeing the old status, role, active, whereabouts, attributes and timers until you reveal them.
    #[schemars(transform = unset_when_empty)]
    pub off_stage: Option<bool>,
    /// What players now learn: status, role, active, whereabouts, an attribute's or timer's name, or all, which also makes a secret entity, link or event public.
    #[schemars(transform = unset_when_empty)]
    pub reveal: Option<Vec<String>>,
    /// Refs of the characters who alone learn this secret, or these hidden values.
    #[schemars(transform = unset_when_empty)]
    pub tell: Option<Vec<String>>,
    pub location_ref: Option<String>,
    pub location_id: Option<Id>,
    /// For a location: the location that it is part of.
    pub parent_ref: Option<String>,
    pub parent_id: Option<Id>,
    /// For an item: the character or item that carries it.
    pub holder_ref: Option<String>,
    pub clear: Option<Vec<Pointer>>,
    /// link, unlink: the other end. merge: the one that stays.
    pub to_ref: Option<String>,
    /// link, unlink: free text, e.g. "owes money to".
    pub relation: Option<String>,
    /// update or delete a past event instead of an entity.
    #[schemars(transform = unset_when_empty)]
    pub event_id: Option<Id>,
    /// With eventId: its corrected text.
    #[schemars(transform = unset_when_empty)]
    pub summary: Option<String>,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct AttributeChange {
    pub name: String,
    /// Text, or a number such as "7".
    pub value: Option<String>,
    /// The server does the sum: -3 for a wound.
    #[schemars(with = "Option<f64>")]
    pub add: Option<serde_json::Number>,
    pub remove: Option<bool>,
    /// A number stops at min and max. "none" removes one.
    #[schemars(transform = unset_when_empty)]
    pub min: Option<String>,
    #[schemars(transform = unset_when_empty)]
    pub max: Option<String>,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct TimerChange {
    pub name: String,
    /// A duration, as in advance.
    #[schemars(transform = unset_when_empty)]
    #[serde(rename = "in")]
    pub after: Option<String>,
    /// Or a moment, as in now.
    #[schemars(transform = unset_when_empty)]
    pub at: Option<String>,
    #[schemars(transform = unset_when_empty)]
    pub remove: Option<bool>,
}

impl Change {
    /// Every ref that the change needs resolved.
    pub(super) fn references(&self) -> impl Iterator<Item = &str> {
        let single = [&self.entity_ref, &self.location_ref, &self.parent_ref, &self.holder_ref, &self.to_ref];
        let lists = [&self.known_by, &self.tell].into_iter().flatten().flatten();
        single.into_iter().flatten().chain(lists).map(|reference| reference.trim())
    }
}
