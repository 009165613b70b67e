//! Telling a call that comes again from a new one, where it has no `requestId`.

use serde::{Deserialize, Serialize};

use super::checks;
use crate::base::error::Result;
use crate::campaign::{Reader, Report};
use crate::dice::Chance;
use crate::model::{Turn, WorldId};

/// One try at one turn. A client that is asked for input hands it back with its retry.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub struct Attempt {
    pub(super) turn: u64,
    pub(super) id: u64,
    /// The attempt that played the turn before, which pins the game that this one continues.
    pub(super) after: u64,
    /// A hash of the action that it is for.
    action: [u8; 8],
}

fn action_hash(action: &str) -> [u8; 8] {
    let hash = blake3::hash(action.as_bytes());
    std::array::from_fn(|at| hash.as_bytes()[at])
}

impl Attempt {
    pub(super) fn following(last: Option<&Turn>, action: &str) -> Self {
        let (turn, after) = last.map_or((1, 0), |last| (last.number + 1, last.deed.attempt));
        Self { turn, id: Chance::from_os().between(1..=i64::MAX).unsigned_abs(), after, action: action_hash(action) }
    }

    pub(super) fn is_for(self, action: &str) -> bool {
        self.action == action_hash(action)
    }

    /// The turn that it has played.
    pub(super) fn played(self, reader: &Reader) -> Result<Option<Turn>> {
        Ok(reader.turn(self.turn)?.filter(|turn| turn.deed.attempt == self.id))
    }
}

/// Whether a call is the one that played `last`. It must bring nothing new, so that a wrong guess loses nothing, and
/// show it by the token that it spent or the narration that it stored.
pub fn seems_to_repeat(reader: &Reader, last: &Turn, played: &Move) -> Result<bool> {
    let Some(before) = reader.turn(last.number - 1)?.filter(|_| last.action == played.action) else { return Ok(false) };
    let (narrative, summary, token) =
        (played.report.narrative.as_ref(), played.report.summary.as_ref(), played.token.as_deref());
    let brings_news = narrative.is_some_and(|told| *told != before.narrative)
        || summary.is_some() && summary != Some(&reader.game()?.summary)
        || played.next_difficulty.is_some_and(|difficulty| difficulty != last.deed.next_difficulty)
        || checks::is_token(reader, last, token)?;
    let spent_its_token = last.deed.check.is_some() && checks::is_token(reader, &before, token)?;
    // A player who was already repeating the action may have been told the same again.
    let stored_its_narrative =
        last.narrative.is_empty() && narrative.is_some() && (spent_its_token || before.action != played.action);
    // While a new check is pending, an old token alone may be a try at getting past it.
    Ok(!brings_news && (spent_its_token && last.deed.next_difficulty == 0 || stored_its_narrative))
}

/// What the player does.
#[derive(Clone, Serialize)]
pub struct Move {
    #[serde(skip)]
    pub world: Option<WorldId>,
    #[serde(skip)]
    pub request: Option<String>,
    pub action: String,
    pub report: Report,
    pub token: Option<String>,
    pub next_difficulty: Option<u8>,
}
