//! Rolls that bind: a world's nth roll has the same dice, however often it is undone and made again.

use super::worlds::{in_short, record_event};
use super::{Campaign, Reader, Written};
use crate::dice::{Chance, Roll, Throw};
use crate::error::{At, Result, refuse};
use crate::model::{Event, Game, Id, RecordedRoll, Roller, limits};
use crate::store::Revised;

/// `chance` gives each roll its randomness. A refusal names the roll if there are several.
pub fn roll_all(throws: &[Throw], mut chance: impl FnMut() -> Result<Chance>) -> Result<Vec<Roll>> {
    let mut rolls = Vec::new();
    for (at, throw) in throws.iter().enumerate() {
        let roll = throw.roll(&mut chance()?);
        rolls.push(if throws.len() > 1 { roll.within(format_args!("rolls[{at}]"))? } else { roll? });
    }
    Ok(rolls)
}

impl Campaign {
    /// Makes the rolls as one event, and returns them with its ID.
    pub fn record_rolls(&self, world: Id, throws: &[Throw], roller: Roller) -> Result<Written<(Vec<Roll>, Id)>> {
        let (stream, secret) = match roller {
            Roller::Public => ("public roll", false),
            Roller::Secret => ("secret roll", true),
        };
        self.revise(world, |edit, warnings| {
            let mut game: Game = edit.data().get(0)?.unwrap_or_default();
            let (reader, count) = (Reader::game_master(edit.data()), game.rolls.entry(roller).or_default());
            let rolls = roll_all(throws, || {
                *count += 1;
                reader.fate(stream, *count)
            })?;
            let recorded: Vec<RecordedRoll> =
                throws.iter().zip(&rolls).map(|(throw, roll)| throw.record(roll)).collect();
            let summary = RecordedRoll::summary(&recorded);
            if throws.len() > 1 && summary.chars().count() > limits::TEXT {
                refuse!("rolls: Their event would pass {} characters. Make fewer at a time.", limits::TEXT);
            }
            if !secret {
                warnings.check_public_text(edit.data(), "The event", &summary)?;
            }
            edit.put(&game)?;
            let short = in_short(&summary);
            let event = record_event(edit, Event { summary, secret, rolls: recorded, ..Event::default() })?;
            Ok(Revised { value: (rolls, event), summary: short })
        })
    }
}
