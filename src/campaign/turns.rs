//! Recording the adventure's turns.

use super::worlds::{WorldFields, found_world, free_name};
use super::{Campaign, Reader};
use crate::error::{Result, refusal};
use crate::model::{Check, Game, Id, Turn, limits, text};
use crate::store::Revised;

/// Where a game is played unless it names a world.
pub const DEFAULT_WORLD: &str = "Adventure";

pub struct NewTurn {
    pub number: u64,
    pub attempt: u64,
    /// The attempt that played the turn before, which pins the game that this one continues.
    pub follows: u64,
    pub action: String,
    pub narrative: String,
    pub check: Option<Check>,
    /// For the turn before, if it has no narrative.
    pub previous_narrative: Option<String>,
    /// A new summary, and the last turn that it covers.
    pub summary: Option<(String, u64)>,
}

pub struct RecordedTurn {
    pub world: Id,
    pub turn: Turn,
    pub revision: u64,
}

impl Campaign {
    /// Refuses if another turn came between. Without `world`, the default world is made for it.
    /// `difficulty` decides the check that the turn sets.
    pub fn record_turn(
        &self,
        world: Option<Id>,
        new: NewTurn,
        difficulty: impl FnOnce(&Reader, &Game) -> Result<u8>,
    ) -> Result<RecordedTurn> {
        let overtaken = refusal!(
            "The game moved on while turn {} was being played, so this action was not recorded. See debug_gameState, \
             and send it again if it still fits.",
            new.number
        );
        self.write(|transaction| {
            let world = match world {
                Some(world) => world,
                None if free_name(transaction.snapshot(), DEFAULT_WORLD, None).is_err() => return Err(overtaken),
                None => found_world(transaction, WorldFields::named(DEFAULT_WORLD))?,
            };
            let (turn, revision) = transaction.revise(world, |edit| {
                let data = edit.data();
                let (last, mut game) = (data.last::<Turn>()?, data.get::<Game>(0)?.unwrap_or_default());
                if last.as_ref().map_or((1, 0), |last| (last.number + 1, last.attempt)) != (new.number, new.follows) {
                    return Err(overtaken);
                }
                let next_difficulty = difficulty(&Reader::player(data), &game)?;
                if next_difficulty > 0 {
                    game.last_check_turn = new.number;
                }
                if let Some(summary) = new.summary {
                    (game.summary, game.summarized_through) = summary;
                }
                if let (Some(last), Some(narrative)) = (last, new.previous_narrative)
                    && last.narrative.is_empty()
                {
                    edit.put(&Turn { narrative, ..last })?;
                }
                let turn = Turn {
                    number: new.number,
                    action: new.action,
                    narrative: text::prefix(&new.narrative, limits::TEXT).into(),
                    check: new.check,
                    next_difficulty,
                    attempt: new.attempt,
                    created_at: edit.now(),
                };
                edit.put(&turn)?;
                edit.put(&game)?;
                Ok(Revised { summary: format!("Turn {}: {}", turn.number, text::clip(&turn.action, 120)), value: turn })
            })?;
            Ok(RecordedTurn { world, turn, revision })
        })
    }

    /// Stores the narrative of a turn that has none, and returns the revision.
    pub fn narrate_turn(&self, world: Id, turn: &Turn, narrative: String) -> Result<Option<u64>> {
        if !turn.narrative.is_empty() {
            return Ok(None);
        }
        self.write(|transaction| {
            if transaction.snapshot().world(world)?.get::<Turn>(turn.number)?.as_ref() != Some(turn) {
                return Ok(None);
            }
            let ((), revision) = transaction.revise(world, |edit| {
                edit.put(&Turn { narrative, ..turn.clone() })?;
                Ok(Revised { value: (), summary: format!("Narration of turn {}", turn.number) })
            })?;
            Ok(Some(revision))
        })
    }
}
