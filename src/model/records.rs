//! What a world is made of.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::clock::Clock;
use super::id::Id;
use super::moment::Moment;
use super::provenance::Digest;
use super::time::Timestamp;

#[derive(Debug, Default, Clone, PartialEq, Serialize, Deserialize)]
pub struct World {
    pub name: String,
    pub description: String,
    pub summary: String,
    pub current_scene: Option<Id>,
    pub clock: Clock,
    pub created_at: Timestamp,
}

#[derive(Debug, Default, Clone, PartialEq, Serialize, Deserialize)]
pub struct Link {
    pub id: Id,
    pub from: Id,
    pub to: Id,
    pub relation: String,
    pub secret: bool,
    pub known_by: Vec<Id>,
}

#[derive(Debug, Default, Clone, PartialEq, Serialize, Deserialize)]
pub struct Scene {
    pub id: Id,
    pub title: String,
    pub summary: String,
    pub location: Option<Id>,
    pub participants: Vec<Id>,
    /// In-world time, as free text.
    pub time: String,
    /// By the world's clock.
    pub when: Option<Moment>,
    pub created_at: Timestamp,
    pub updated_at: Timestamp,
}

#[derive(Debug, Default, Clone, PartialEq, Serialize, Deserialize)]
pub struct Event {
    pub id: Id,
    pub summary: String,
    pub secret: bool,
    pub known_by: Vec<Id>,
    /// What the event's batch touched. A public event lists only public changes.
    pub entities: Vec<Id>,
    /// Of a secret event: those of `entities` that it would list if it were public.
    pub public_entities: Vec<Id>,
    /// Where there are any, `summary` only tells of them.
    pub rolls: Vec<RecordedRoll>,
    pub time: String,
    pub when: Option<Moment>,
    pub created_at: Timestamp,
}

impl Event {
    pub fn hide(&mut self) {
        if !self.secret {
            (self.secret, self.public_entities) = (true, self.entities.clone());
        }
    }

    pub fn reveal(&mut self) {
        if self.secret {
            (self.secret, self.entities) = (false, std::mem::take(&mut self.public_entities));
            self.known_by.clear();
        }
    }
}

#[derive(Debug, Default, Clone, PartialEq, Serialize, Deserialize)]
pub struct RecordedRoll {
    pub notation: String,
    pub reason: String,
    /// The total and the dice, in words.
    pub outcome: String,
    /// The character whose player made it.
    pub by: String,
}

impl RecordedRoll {
    /// In an outcome, before what the roll was against.
    pub const SUCCESS: &str = ", a success against ";
    pub const FAILURE: &str = ", a failure against ";

    /// `None` if it was against nothing.
    pub fn success(&self) -> Option<bool> {
        self.outcome.contains(Self::SUCCESS).then_some(true).or(self.outcome.contains(Self::FAILURE).then_some(false))
    }

    /// On one line, so that it cannot pass for a roll of its own.
    pub fn reason(given: &str) -> String {
        given.trim().replace(['\n', '\r'], " ")
    }

    /// An event's summary: a line for each roll.
    pub fn summary(rolls: &[Self]) -> String {
        let line = |Self { notation, reason, outcome, by }: &Self| {
            let rolled = if by.is_empty() { "Rolled".into() } else { format!("{by} rolled") };
            match reason.as_str() {
                "" => format!("{rolled} {notation}: {outcome}"),
                reason => format!("{rolled} {notation} for {reason}: {outcome}"),
            }
        };
        rolls.iter().map(line).collect::<Vec<_>>().join("\n")
    }
}

#[derive(Debug, Default, Clone, PartialEq, Serialize, Deserialize)]
pub struct Checkpoint {
    pub id: Id,
    pub title: String,
    pub player_recap: String,
    pub gm_notes: String,
    pub scene: Option<Id>,
    /// The world's last event when the checkpoint was made.
    pub event_cursor: Option<Id>,
    pub created_at: Timestamp,
}

/// One message of an imported chat log, word for word.
#[derive(Debug, Default, Clone, PartialEq, Serialize, Deserialize)]
pub struct ChatMessage {
    pub id: Id,
    pub speaker: String,
    pub text: String,
    pub secret: bool,
    pub created_at: Timestamp,
}

impl ChatMessage {
    /// "Bram: A penny."
    pub fn line(&self) -> String {
        format!("{}: {}", self.speaker, self.text)
    }

    pub fn digest(&self) -> Digest {
        Digest::of(&self.line())
    }
}

/// One turn of the adventure. Number 0 is the opening, which has only a narrative.
#[derive(Debug, Default, Clone, PartialEq, Serialize, Deserialize)]
pub struct Turn {
    pub number: u64,
    pub action: String,
    /// Empty until a client without sampling reports what it narrated.
    pub narrative: String,
    pub check: Option<Check>,
    /// The difficulty that this turn set for the next action, or 0.
    pub next_difficulty: u8,
    /// Tells a retry of the call that played this turn from a rival call.
    pub attempt: u64,
    pub created_at: Timestamp,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Check {
    pub roll: u8,
    pub required: u8,
}

impl Check {
    pub fn passed(self) -> bool {
        self.roll >= self.required
    }
}

/// Each has a stream of dice of its own.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Roller {
    Public,
    Secret,
    Invite(Id),
}

/// The state of a world's dice, and of its adventure apart from the turns.
#[derive(Debug, Default, Clone, PartialEq, Serialize, Deserialize)]
pub struct Game {
    pub summary: String,
    /// The last turn that `summary` covers.
    pub summarized_through: u64,
    /// The last turn that set a check, or 0: the grace period runs from here.
    pub last_check_turn: u64,
    /// The last turn of the summary that a client was asked for and has not sent, or 0.
    pub summary_asked_through: u64,
    /// How many rolls each has recorded.
    pub rolls: BTreeMap<Roller, u64>,
    /// For a character, the last revision in which a merge gave it knowledge of another's.
    pub inherited: BTreeMap<Id, u64>,
}
