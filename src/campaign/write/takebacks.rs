//! Undoing and retelling the turns of the server's own game master. Neither takes back anyone else's write.

use crate::base::error::{Error, Result, refusal};
use crate::campaign::handle::Campaign;
use crate::campaign::read::played::is_own;
use crate::campaign::read::reader::Reader;
use crate::model::{Message, Proceedings, RevisionId, WorldId, limits, text};
use crate::store::{Author, Revised, Revision, Transaction, WorldData};

/// Where a turn goes on from, if not from the world as it is.
#[derive(Debug, Default, Clone, PartialEq)]
pub struct Start {
    /// The revision to go to, and how many turns that may undo.
    pub back_to: Option<(RevisionId, usize)>,
    /// What the last turn there is told as from now on.
    pub retold: Option<String>,
}

impl Start {
    /// Says what stands in the way of an undo, and how to get there all the same.
    pub fn conflict(cause: &str) -> Error {
        refusal!(
            Conflict,
            "{cause}, so nothing was changed.",
            hint = "To go back all the same, first fork the world so that the present is kept: `rpg-worldstate fork WORLD NEW`. \
                    Then go back under Desk, History in `rpg-worldstate view`."
        )
    }

    pub(super) fn go(&self, transaction: &mut Transaction, world: WorldId) -> Result<()> {
        if let Some((target, turns)) = self.back_to {
            Reader::game_master(transaction.snapshot().world(world)?).check_undo(target, turns)?;
            transaction.rewind(world, target)?;
        }
        if let Some(telling) = &self.retold {
            // If the scribe's record has to stay, the message stays read.
            undo_record(transaction, world)?;
            put_telling(transaction, world, telling)?;
        }
        Ok(())
    }
}

/// The present line's revisions after `first`, newest first.
fn line_after(data: WorldData, first: RevisionId) -> Result<Vec<Revision>> {
    let mut line = Vec::new();
    let mut number = data.head()?.revision;
    while number > first {
        let revision = data.require_revision(number)?;
        number = revision.parent;
        line.push(revision);
    }
    Ok(line)
}

impl Reader<'_> {
    /// Whether going to `target` undoes no more than so many `turns`, and nothing else.
    pub fn check_undo(&self, target: RevisionId, turns: usize) -> Result<()> {
        self.require_game_master()?;
        let mut shared = self.data.require_revision(target)?;
        while shared.abandoned {
            shared = self.data.require_revision(shared.parent)?;
        }
        let undone = line_after(self.data, shared.number)?;
        if !undone.iter().all(is_own) || undone.iter().filter(|own| own.author == Author::Referee).count() > turns {
            return Err(Start::conflict("That would take back what someone else has written since"));
        }
        Ok(())
    }
}

fn last_telling(data: WorldData) -> Result<(Message, Option<Revision>)> {
    let reader = Reader::game_master(data);
    let turn = reader.played_turns(1)?.pop().ok_or_else(|| refusal!("No turn has been played yet."))?;
    Ok((turn.telling.clone(), reader.revision_of(&turn)?))
}

/// Undoes what the scribe made of the last turn. Returns whether it could.
pub(super) fn undo_record(transaction: &mut Transaction, world: WorldId) -> Result<bool> {
    let data = transaction.snapshot().world(world)?;
    let (telling, revision) = last_telling(data)?;
    let Some(turn) = revision else { return Ok(!telling.is_read) };
    let line = line_after(data, turn.number)?;
    let Some(first) = line.iter().rposition(|own| own.author == Author::Scribe && is_own(own)) else { return Ok(true) };
    let is_free = line[..first].iter().all(is_own);
    if is_free {
        transaction.rewind(world, line[first].parent)?;
    }
    Ok(is_free)
}

pub(super) fn undo_record_for_retelling(transaction: &mut Transaction, world: WorldId) -> Result<()> {
    if undo_record(transaction, world)? {
        return Ok(());
    }
    Err(Start::conflict("Retelling would take back what someone else has written since"))
}

pub(super) fn put_telling(transaction: &mut Transaction, world: WorldId, telling: &str) -> Result<()> {
    let data = transaction.snapshot().world(world)?;
    let (message, _) = last_telling(data)?;
    let joins_step = is_own(&data.require_revision(data.head()?.revision)?);
    transaction.author = Author::Narrator;
    let revised = transaction.revise(world, |edit| {
        edit.joins_step = joins_step;
        edit.put(&Message { text: text::prefix(telling, limits::TEXT).into(), ..message })?;
        Ok(Revised { value: (), summary: "Retold the last turn".into() })
    });
    revised.map(drop)
}

impl Campaign {
    /// Takes back the last turn, with what the scribe made of it.
    pub fn undo_turn(&self, world: WorldId) -> Result<()> {
        self.write(|transaction| {
            let (_, turn) = last_telling(transaction.snapshot().world(world)?)?;
            let turn = turn.ok_or_else(|| {
                refusal!("The last turn was played before this world was copied, and cannot be undone.")
            })?;
            Start { back_to: Some((turn.parent, 1)), retold: None }.go(transaction, world)
        })
    }

    /// `old` is the narration that it replaces.
    pub fn retell_turn(&self, world: WorldId, old: &Message, telling: &str, proceedings: &Proceedings) -> Result<()> {
        self.write(|transaction| {
            if last_telling(transaction.snapshot().world(world)?)?.0.occasion != old.occasion {
                return Err(Error::Overtaken);
            }
            undo_record_for_retelling(transaction, world)?;
            put_telling(transaction, world, telling)?;
            transaction.put_proceedings(world, proceedings)
        })
    }
}
