//! What a batch asks for. The doc comments are the descriptions that a model reads.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::change::Change;
use crate::model::schema::unset_when_empty;
use crate::model::{Name, Ref, limits};

#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Batch {
    #[schemars(length(max = limits::CHANGES))]
    pub changes: Option<Vec<Change>>,
    /// What happened, as players may know it. Recorded as an event.
    pub summary: Option<String>,
    /// What happened in secret, as a secret event. Needed beside summary if a change touches gmNotes or anything secret, or hides status, role, active or whereabouts.
    pub gm_summary: Option<String>,
    /// Refs of who saw what summary tells, or "everyone" or "nobody". Default: those in the scene.
    #[schemars(transform = unset_when_empty)]
    pub witnesses: Option<Vec<Ref>>,
    /// More events: a whisper, what a split party does, the past.
    #[schemars(transform = unset_when_empty)]
    pub events: Option<Vec<NewEvent>>,
    /// Exact words that may matter later: a promise, a price, a riddle.
    #[schemars(transform = unset_when_empty)]
    pub said: Option<Vec<Said>>,
    /// Makes summary itself secret.
    pub event_secret: Option<bool>,
    /// Refs of the characters who witnessed the secret event.
    pub event_known_by: Option<Vec<Ref>>,
    /// With a title, starts a new scene after the changes. Without, join, leave and order change the current one.
    pub scene: Option<NewScene>,
    /// Time that passes, before the changes: "1 round", "2 days 4h", "1d4 hours", "07:00" or "dawn" for the next such, or in a fight "next".
    #[schemars(transform = unset_when_empty)]
    pub advance: Option<String>,
    /// Sets the clock instead: "day 3 14:00", or a date.
    #[schemars(transform = unset_when_empty)]
    pub now: Option<String>,
}

#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct NewScene {
    pub title: Option<String>,
    pub summary: Option<String>,
    pub location_ref: Option<Ref>,
    /// Refs of characters.
    pub participants: Option<Vec<Ref>>,
    /// Refs of those in it whom players do not see: a lurker, an eavesdropper.
    #[schemars(transform = unset_when_empty)]
    pub unseen: Option<Vec<Ref>>,
    #[schemars(transform = unset_when_empty)]
    pub join: Option<Vec<Ref>>,
    #[schemars(transform = unset_when_empty)]
    pub leave: Option<Vec<Ref>>,
    /// Refs, first to last: starts a fight. ["none"] ends it.
    #[schemars(transform = unset_when_empty)]
    pub order: Option<Vec<Ref>>,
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

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct NewEvent {
    pub summary: String,
    pub secret: Option<bool>,
    #[schemars(transform = unset_when_empty)]
    pub witnesses: Option<Vec<Ref>>,
    /// An earlier moment.
    pub when: Option<String>,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct Said {
    /// A ref, or any name.
    pub speaker: Name,
    pub text: String,
}
