//! What `recall` finds. The budget is counted in its JSON, which leaves out all that is empty.

use serde::Serialize;
use serde_json::Value;

use super::values::{ConditionRow, Repeats, RollFacts, TurnRow};
use crate::base::lean::{is_empty, lean};
use crate::model::{CheckpointId, EntityId, EventId, Kind, RevisionId};
use crate::recall::values::{Beliefs, Numbers, TimerAt};

lean! {
    pub struct Recalled {;
        revision: RevisionId,
        /// For the game master's next `since`.
        mark: String,
        #[serde(flatten)]
        known: Knowledge,
        /// The entities that are left out because the caller has them.
        unchanged: Vec<String>,
        /// And those events.
        repeated: Vec<EventId>,
        /// The user's earlier messages, which no write has followed.
        unsaved: Vec<String>,
        omitted: Omitted,
    }

    pub struct Knowledge {;
        now: Option<String>,
        world: Option<WorldRow>,
        chapters: Vec<CheckpointRow>,
        checkpoint: Option<CheckpointRow>,
        scene: Option<SceneRow>,
        due: Vec<TimerRow>,
        upcoming: Vec<TimerRow>,
        entities: Vec<EntityRow>,
        story: Vec<EventRow>,
        events: Vec<EventRow>,
        passages: Vec<PassageRow>,
        recent: Vec<EventRow>,
    }

    /// How many rows did not fit.
    pub struct Omitted {;
        entities: usize,
        events: usize,
        passages: usize,
        story: usize,
        chapters: usize,
        due: usize,
        upcoming: usize,
        world: usize,
        checkpoint: usize,
        scene: usize,
        /// The pinned and mentioned entities among them.
        names: Vec<String>,
    }

    pub struct WorldRow {;
        name: String,
        summary: String,
        description: String,
        cut: bool,
    }

    pub struct CheckpointRow {;
        id: CheckpointId,
        title: String,
        player_recap: String,
        gm_notes: String,
        cut: bool,
    }

    pub struct SceneRow {;
        title: String,
        summary: String,
        location: String,
        participants: Vec<String>,
        unseen: Vec<String>,
        turn: Option<TurnRow>,
        time: String,
        when: Option<String>,
        cut: bool,
    }

    pub struct TimerRow {;
        /// The entity's.
        id: EntityId,
        entity: String,
        name: String,
        at: String,
        #[serde(rename = "in")]
        after: Option<String>,
        #[serde(flatten)] repeat: Repeats,
        secret: bool,
    }

    pub struct EntityRow {;
        id: EntityId,
        kind: Option<Kind>,
        name: String,
        why: Option<Why>,
        secret: bool,
        /// Only ever false.
        active: Option<bool>,
        role: String,
        status: String,
        description: String,
        at: String,
        held_by: String,
        aliases: Vec<String>,
        carries: Vec<String>,
        #[serde(flatten)]
        numbers: Numbers,
        conditions: Vec<ConditionRow>,
        timers: Vec<TimerAt>,
        links: Vec<String>,
        gm_notes: String,
        known_by: Vec<String>,
        players_see: Believed,
        /// The characters who know more than players do.
        told: Vec<String>,
        /// In a mind: false, or the title of the last scene that they shared.
        met: Option<Value>,
        cut: bool,
    }

    pub struct Believed {;
        #[serde(flatten)]
        values: Beliefs,
        active: Option<bool>,
        at: Option<Option<String>>,
        held_by: Option<Option<String>>,
    }

    pub struct EventRow {;
        id: EventId,
        summary: String,
        time: String,
        when: Option<String>,
        secret: bool,
        known_by: Vec<String>,
        unknown_to: Vec<String>,
        rolls: Vec<RollFacts>,
        cut: bool,
    }

    pub struct PassageRow {;
        source: Option<PassageSource>,
        /// Never left out: the opening is turn 0.
        id: Option<u64>,
        text: String,
        secret: bool,
        outdated: bool,
        unknown_to: Vec<String>,
        cut: bool,
    }
}

impl Knowledge {
    pub fn is_empty(&self) -> bool {
        is_empty(self)
    }
}

/// The first reason that applies.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Why {
    Pinned,
    Mentioned,
    Present,
    Plot,
    Linked,
    Match,
    /// The character whose view it is.
    #[serde(rename = "self")]
    Own,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum PassageSource {
    Checkpoint,
    Scene,
    Turn,
    Chat,
}
