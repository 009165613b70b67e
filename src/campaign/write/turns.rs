//! Recording the adventure's turns.

use super::request::{Answered, Request};
use super::worlds::{WorldFields, found_world, free_name};
use crate::base::error::{Result, refusal};
use crate::campaign::handle::Campaign;
use crate::campaign::read::reader::Reader;
use crate::model::{Check, Deed, Game, Message, RevisionId, Turn, WorldId, limits, text};
use crate::store::{Author, Edit, FIRST_REVISION, Revised, Transaction};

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

/// Stores the narration of the last turn in that turn's revision, and returns the game with the summary.
fn take_report(transaction: &mut Transaction, world: WorldId, last: Turn, report: Report) -> Result<Game> {
    let data = transaction.snapshot().world(world)?;
    let mut game = data.game()?;
    game.take_summary(report.summary);
    let played_in = data.played()?.rfind(|revision| !revision.as_ref().is_ok_and(|revision| revision.abandoned));
    let played_in = played_in.transpose()?.map_or(FIRST_REVISION, |revision| revision.number);
    if let Some(narrative) = report.narrative.filter(|_| last.narrative.is_empty())
        && let [_, Some(narration)] = (Turn { narrative, ..last }).into_messages()
    {
        transaction.complete(world, played_in, narration)?;
    }
    Ok(game)
}

fn put_turn(edit: &mut Edit, turn: Turn) -> Result<()> {
    for message in (Turn { created_at: edit.now(), ..turn }).into_messages().into_iter().flatten() {
        let id = edit.next_id::<Message>()?;
        edit.put(&Message { id, ..message })?;
    }
    Ok(())
}

impl Campaign {
    /// Refuses if another turn came between. Without `world`, the default world is made for it.
    /// `difficulty` decides the check that the turn sets. `note` gets the revision, and makes what a
    /// retry of `request` needs. Returns the world and that note.
    pub fn record_turn(
        &self,
        (world, request): (Option<WorldId>, Option<Request>),
        mut new: NewTurn,
        difficulty: impl FnOnce(&Reader, &Game) -> Result<u8>,
        note: impl FnOnce(&Reader, RevisionId) -> Result<String>,
    ) -> Result<(WorldId, String)> {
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
            let reader = Reader::player(data);
            let last = reader.last_turn()?.or(reader.turn(0)?).unwrap_or_default();
            if last.number + 1 != new.number || last.deed.attempt != new.follows {
                return Err(overtaken);
            }
            let opening = new.report.narrative.take_if(|_| last == Turn::default());
            let mut game = take_report(transaction, world, last, new.report)?;
            transaction.author = Author::Adventure;
            game.summary_asked_through = new.summary_due_through.unwrap_or(0);
            game.take_summary(new.summary);
            let ((), revision) = transaction.revise(world, |edit| {
                let next_difficulty = difficulty(&Reader::player(edit.data()), &game)?;
                if next_difficulty > 0 {
                    game.last_check_turn = new.number;
                }
                let summary = format!("Turn {}: {}", new.number, text::clip(&new.action, 120));
                put_turn(edit, Turn { narrative: opening.unwrap_or_default(), ..Turn::default() })?;
                let deed = Deed { check: new.check, next_difficulty, attempt: new.attempt };
                let narrative = text::prefix(&new.narrative, limits::TEXT).into();
                put_turn(edit, Turn { number: new.number, action: new.action, narrative, deed, ..Turn::default() })?;
                edit.put(&game).map(|value| Revised { value, summary })
            })?;
            let answered =
                Answered { revision, answer: note(&Reader::player(transaction.snapshot().world(world)?), revision)? };
            request.map_or(Ok(()), |request| request.remember(transaction, world, &answered))?;
            Ok((world, answered.answer))
        })
    }

    /// Stores a report on `turn` without playing another, and returns the revision.
    pub fn report_on_turn(&self, world: WorldId, turn: &Turn, report: Report) -> Result<Option<RevisionId>> {
        self.write(|transaction| {
            if Reader::player(transaction.snapshot().world(world)?).last_turn()?.as_ref() != Some(turn) {
                return Ok(None);
            }
            let game = take_report(transaction, world, turn.clone(), report)?;
            let ((), revision) = transaction.revise(world, |edit| {
                edit.joins_step = true;
                edit.put(&game)?;
                Ok(Revised { value: (), summary: format!("Narration of turn {}", turn.number) })
            })?;
            Ok(Some(revision))
        })
    }
}
