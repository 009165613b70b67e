//! What a world is made of.

use std::borrow::Cow;
use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::clock::Clock;
use super::digest::Digest;
use super::facts::repointed;
use super::fight::Fight;
use super::id::{CheckpointId, EntityId, EventId, LinkId, RevisionId, SceneId};
use super::moment::Moment;
use super::roll::{Faces, Roll};
use super::time::Timestamp;
use super::witnesses::{Circle, Witnesses};

#[derive(Debug, Default, Clone, PartialEq, Serialize, Deserialize)]
pub struct World {
    pub name: String,
    pub description: String,
    pub summary: String,
    pub current_scene: Option<SceneId>,
    pub clock: Clock,
    pub created_at: Timestamp,
}

#[derive(Debug, Default, Clone, PartialEq, Serialize, Deserialize)]
pub struct Link {
    pub id: LinkId,
    pub from: EntityId,
    pub to: EntityId,
    pub relation: String,
    pub secret: bool,
    pub known_by: Vec<EntityId>,
}

impl Link {
    /// The relation that an import gives to a link in running text.
    pub const MENTIONS: &str = "mentions";
}

#[derive(Debug, Default, Clone, PartialEq, Serialize, Deserialize)]
pub struct Scene {
    pub id: SceneId,
    pub title: String,
    pub summary: String,
    pub location: Option<EntityId>,
    pub participants: Vec<EntityId>,
    /// Those of them whom players do not see in it.
    pub unseen: Vec<EntityId>,
    /// Those who were seen in it, and have left.
    pub left: Vec<EntityId>,
    /// Among its participants.
    pub fight: Option<Fight>,
    /// In-world time, as free text.
    pub time: String,
    /// By the world's clock.
    pub when: Option<Moment>,
    pub created_at: Timestamp,
    pub updated_at: Timestamp,
}

impl Scene {
    pub fn repoint(&mut self, new: impl Fn(EntityId) -> Option<EntityId>) {
        // Where two become one, players see the one if they saw either.
        let seen: Vec<EntityId> =
            self.participants.iter().filter(|id| !self.unseen.contains(id)).filter_map(|&id| new(id)).collect();
        self.location = self.location.and_then(&new);
        self.participants = repointed(&self.participants, &new);
        self.left = repointed(&self.left, &new);
        self.unseen = repointed(&self.unseen, |id| new(id).filter(|id| !seen.contains(id)));
        self.fight = self.fight.take().and_then(|fight| fight.repointed(&new));
        self.drop_absent_fighters();
    }

    pub fn drop_absent_fighters(&mut self) {
        let is_there = |id: EntityId| self.participants.contains(&id).then_some(id);
        self.fight = self.fight.take().and_then(|fight| fight.repointed(is_there));
    }
}

#[derive(Debug, Default, Clone, PartialEq, Serialize, Deserialize)]
pub struct Event {
    pub id: EventId,
    pub account: Account,
    pub secret: bool,
    /// Of a secret event: those who may see it.
    pub witnesses: Witnesses,
    /// What the event's batch touched. A public event lists only public changes.
    pub entities: Vec<EntityId>,
    /// Of a secret event: those of `entities` that it would list if it were public.
    pub public_entities: Vec<EntityId>,
    pub time: String,
    pub when: Option<Moment>,
    pub created_at: Timestamp,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum Account {
    Told(String),
    Rolled(Vec<Roll>),
}

impl Account {
    /// From an older file: the rolls if each could be read, and else the words that it has for them.
    pub fn of(rolls: impl IntoIterator<Item = Option<Roll>>, summary: String) -> Self {
        match rolls.into_iter().collect::<Option<Vec<Roll>>>() {
            Some(rolls) if !rolls.is_empty() => Self::Rolled(rolls),
            _ => Self::Told(summary),
        }
    }
}

impl Default for Account {
    fn default() -> Self {
        Self::Told(String::new())
    }
}

impl Event {
    /// A line for each roll, if it has any.
    pub fn summary(&self) -> Cow<'_, str> {
        let line = |roll: &Roll| match roll.is_secret && !self.secret {
            true => format!("{roll} (rolled in secret)"),
            false => roll.to_string(),
        };
        match &self.account {
            Account::Told(summary) => summary.into(),
            Account::Rolled(rolls) => rolls.iter().map(line).collect::<Vec<_>>().join("\n").into(),
        }
    }

    pub fn rolls(&self) -> &[Roll] {
        if let Account::Rolled(rolls) = &self.account { rolls } else { &[] }
    }

    /// As the released shapes have it: only a secret event has any.
    pub fn known_by(&self) -> &[EntityId] {
        if self.secret { &self.witnesses.ids } else { &[] }
    }

    pub fn hide(&mut self) {
        if !self.secret {
            (self.secret, self.public_entities) = (true, self.entities.clone());
            self.witnesses = Witnesses::listed(Vec::new());
        }
    }

    pub fn reveal(&mut self) {
        if self.secret {
            (self.secret, self.entities) = (false, std::mem::take(&mut self.public_entities));
            self.witnesses.circle = Circle::Listed;
        }
    }
}

#[derive(Debug, Default, Clone, PartialEq, Serialize, Deserialize)]
pub struct Checkpoint {
    pub id: CheckpointId,
    pub title: String,
    pub player_recap: String,
    pub gm_notes: String,
    pub scene: Option<SceneId>,
    /// The world's last event when the checkpoint was made.
    pub event_cursor: Option<EventId>,
    pub created_at: Timestamp,
    pub authorship: Authorship,
}

/// Who wrote a recap.
#[derive(Debug, Default, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Authorship {
    #[default]
    GameMaster,
    Scribe,
    /// The scribe, from events that have changed since.
    Outdated,
}

/// The game master's recorded rolls draw each size of die from a sequence of its own.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Stream {
    pub is_secret: bool,
    pub faces: Faces,
    /// Of the name that the character who rolls was created with.
    pub by: Option<Digest>,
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
    /// How many dice each has given.
    pub drawn: BTreeMap<Stream, u64>,
    /// For a character, the last revision in which a merge gave it knowledge of another's.
    pub inherited: BTreeMap<EntityId, RevisionId>,
    /// What the referee let the narrator know in the last turn.
    pub seen: String,
}
