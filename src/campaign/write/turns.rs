//! Recording the adventure's turns.

use super::request::{Answered, Request};
use super::worlds::{WorldFields, found_world, free_name};
use crate::base::error::{Result, refusal};
use crate::campaign::handle::Campaign;
use crate::campaign::read::reader::Reader;
use crate::model::{Check, Game, Id, Turn, limits, text};
use crate::store::{Revised, Transaction};

/// Where a game is played unless it names a world.
pub const DEFAULT_WORLD: &str = "Adventure";

/// What a client without sampling wrote from the last answer's prompts.
#[derive(Default, Clone, PartialEq, serde::Serialize)]
pub struct Report {
    /// Of the last turn, or before the first of the opening.
    pub narrative: Option<String>,
    pub summary: Option<String>,
}

pub struct NewTurn {
    pub number: u64,
    pub attempt: u64,
    /// The attempt that played the turn before, which pins the game that this one continues.
    pub follows: u64,
    pub action: String,
    pub narrative: String,
    pub check: Option<Check>,
    pub report: Report,
    /// The last turn of the summary that is due.
    pub summary_due_through: Option<u64>,
    /// That summary, if a model could be asked for it at once.
    pub summary: Option<String>,
}

impl Game {
    /// Takes a summary as the one that was asked for.
    pub fn take_summary(&mut self, summary: Option<String>) {
        if let Some(summary) = summary.filter(|_| self.summary_asked_through > 0) {
            (self.summary, self.summarized_through) = (summary, std::mem::take(&mut self.summary_asked_through));
        }
    }
}

impl Reader<'_> {
    /// The note that [`Campaign::record_turn`] kept for a request.
    pub fn note_for(&self, request: &Request) -> Result<Option<String>> {
        request.answer_in(self.data)
    }
}

/// Stores the narration, and returns the game with the summary.
fn take_report(transaction: &mut Transaction, world: Id, report: Report) -> Result<Game> {
    let mut game: Game = transaction.snapshot().world(world)?.get(0)?.unwrap_or_default();
    game.take_summary(report.summary);
    report.narrative.map_or(Ok(()), |narrative| transaction.narrate_last_turn(world, &narrative))?;
    Ok(game)
}

impl Campaign {
    /// Refuses if another turn came between. Without `world`, the default world is made for it.
    /// `difficulty` decides the check that the turn sets. `note` gets the revision, and makes what a
    /// retry of `request` needs. Returns the world and that note.
    pub fn record_turn(
        &self,
        (world, request): (Option<Id>, Option<Request>),
        new: NewTurn,
        difficulty: impl FnOnce(&Reader, &Game) -> Result<u8>,
        note: impl FnOnce(&Reader, u64) -> Result<String>,
    ) -> Result<(Id, String)> {
        let overtaken = refusal!(
            "The game moved on while turn {} was being played, so this action was not recorded.",
            new.number,
            hint = "See debug_gameState, and send it again if it still fits."
        );
        self.write(|transaction| {
            let world = match world {
                Some(world) => world,
                None if free_name(transaction.snapshot(), DEFAULT_WORLD, None).is_err() => return Err(overtaken),
                None => found_world(transaction, WorldFields::named(DEFAULT_WORLD))?,
            };
            let data = transaction.snapshot().world(world)?;
            if let Some(note) = request.as_ref().map_or(Ok(None), |request| request.answer_in(data))? {
                return Ok((world, note));
            }
            if data.last::<Turn>()?.map_or((1, 0), |last| (last.number + 1, last.attempt)) != (new.number, new.follows)
            {
                return Err(overtaken);
            }
            let mut game = take_report(transaction, world, new.report)?;
            game.summary_asked_through = new.summary_due_through.unwrap_or(0);
            game.take_summary(new.summary);
            let ((), revision) = transaction.revise(world, |edit| {
                let next_difficulty = difficulty(&Reader::player(edit.data()), &game)?;
                if next_difficulty > 0 {
                    game.last_check_turn = new.number;
                }
                let summary = format!("Turn {}: {}", new.number, text::clip(&new.action, 120));
                edit.put(&Turn {
                    number: new.number,
                    action: new.action,
                    narrative: text::prefix(&new.narrative, limits::TEXT).into(),
                    check: new.check,
                    next_difficulty,
                    attempt: new.attempt,
                    created_at: edit.now(),
                })?;
                edit.put(&game).map(|value| Revised { value, summary })
            })?;
            let answered =
                Answered { revision, answer: note(&Reader::player(transaction.snapshot().world(world)?), revision)? };
            request.map_or(Ok(()), |request| request.remember(transaction, world, &answered))?;
            Ok((world, answered.answer))
        })
    }

    /// Stores a report on `turn` without playing another, and returns the revision.
    pub fn report_on_turn(&self, world: Id, turn: &Turn, report: Report) -> Result<Option<u64>> {
        self.write(|transaction| {
            if transaction.snapshot().world(world)?.last::<Turn>()?.as_ref() != Some(turn) {
                return Ok(None);
            }
            let (game, summary) =
                (take_report(transaction, world, report)?, format!("Narration of turn {}", turn.number));
            let ((), revision) =
                transaction.revise(world, |edit| edit.put(&game).map(|value| Revised { value, summary }))?;
            Ok(Some(revision))
        })
    }
}
