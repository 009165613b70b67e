//! What was said, word for word: in an imported chat, in the adventure's turns, and in play.

use serde::{Deserialize, Serialize};

use super::digest::Digest;
use super::id::{EntityId, MessageId, RevisionId};
use super::time::Timestamp;
use super::witnesses::Witnesses;

#[derive(Debug, Default, Clone, PartialEq, Serialize, Deserialize)]
pub struct Message {
    pub id: MessageId,
    pub speaker: String,
    pub text: String,
    pub secret: bool,
    pub witnesses: Witnesses,
    /// The speaker's entity, if it has one.
    pub voice: Option<EntityId>,
    /// Players could not see who spoke.
    pub is_masked: bool,
    pub occasion: Occasion,
    /// By the scribe.
    pub is_read: bool,
    pub created_at: Timestamp,
}

#[derive(Debug, Default, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum Occasion {
    #[default]
    Chat,
    /// What the player does in this turn of the adventure.
    Action(u64, Deed),
    /// What came of it. That of turn 0 is the opening.
    Narration(u64),
    /// Kept by a game master's write.
    Play,
    /// What a player attempts in a turn that the referee rules on.
    Move(Thread),
    /// The narration of such a turn, which that revision played. A copy of the world has other revisions.
    Telling(RevisionId),
}

/// Where a player's message came from.
#[derive(Debug, Default, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Thread {
    /// A page, a seat or a terminal.
    #[default]
    Table,
    /// A chat app, in a chat that had none of the world's turns.
    NewChat,
    /// The chat of the turn before.
    Chat,
}

/// What the adventure's rules made of an action.
#[derive(Debug, Default, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Deed {
    pub check: Option<Check>,
    /// The difficulty that it set for the next action, or 0.
    pub next_difficulty: u8,
    /// Tells a retry of the call that played it from a rival call.
    pub attempt: u64,
}

impl Message {
    /// How players read a speaker whom they cannot see.
    pub const SOMEONE: &str = "Someone";
    pub const PLAYER: &str = "Player";
    pub const NARRATOR: &str = "Narrator";

    pub fn is_ruled_on(&self) -> bool {
        matches!(self.occasion, Occasion::Move(_) | Occasion::Telling(_))
    }

    pub fn repoint(&mut self, new: impl Fn(EntityId) -> Option<EntityId>) {
        self.voice = self.voice.and_then(&new);
        self.witnesses.repoint(new);
    }

    /// "Bram: A penny."
    pub fn line(&self) -> String {
        format!("{}: {}", self.speaker, self.text)
    }

    pub fn digest(&self) -> Digest {
        Digest::of(&self.line())
    }

    /// `None` in a chat.
    pub fn turn(&self) -> Option<u64> {
        match self.occasion {
            Occasion::Chat | Occasion::Play | Occasion::Move(_) | Occasion::Telling(_) => None,
            Occasion::Action(turn, _) | Occasion::Narration(turn) => Some(turn),
        }
    }
}

/// An action and its narration, read together.
#[derive(Debug, Default, Clone, PartialEq)]
pub struct Turn {
    pub number: u64,
    pub action: String,
    /// Empty until a client without sampling reports what it narrated.
    pub narrative: String,
    pub deed: Deed,
    pub created_at: Timestamp,
}

impl Turn {
    /// Those among `messages`, which are in order.
    pub fn all_in(messages: impl IntoIterator<Item = Message>) -> Vec<Self> {
        let mut turns: Vec<Self> = Vec::new();
        for Message { text, occasion, created_at, .. } in messages {
            match (occasion, turns.last_mut()) {
                (Occasion::Chat | Occasion::Play | Occasion::Move(_) | Occasion::Telling(_), _) => {}
                (Occasion::Action(number, deed), _) => {
                    turns.push(Self { number, action: text, narrative: String::new(), deed, created_at });
                }
                (Occasion::Narration(number), Some(last)) if last.number == number => last.narrative = text,
                (Occasion::Narration(number), _) => {
                    turns.push(Self { number, narrative: text, created_at, ..Self::default() });
                }
            }
        }
        turns
    }

    /// Its action and its narration, if it has them, yet without IDs.
    pub fn into_messages(self) -> [Option<Message>; 2] {
        let said = |speaker: &str, text: String, occasion: Occasion| Message {
            speaker: speaker.into(),
            text,
            occasion,
            created_at: self.created_at,
            ..Message::default()
        };
        let has_action = self.number > 0 || !self.action.is_empty();
        [
            has_action.then(|| said(Message::PLAYER, self.action, Occasion::Action(self.number, self.deed))),
            (!self.narrative.is_empty())
                .then(|| said(Message::NARRATOR, self.narrative, Occasion::Narration(self.number))),
        ]
    }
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
