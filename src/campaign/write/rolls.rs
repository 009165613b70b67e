//! Rolls that bind: a world's nth roll has the same dice, however often it is undone and made again.

use super::worlds::{Written, in_short, record_event, revise};
use crate::base::error::{At, Result, refuse};
use crate::campaign::grant::{Grant, current_invite, seat_of};
use crate::campaign::handle::Campaign;
use crate::campaign::read::reader::Reader;
use crate::dice::{Chance, Roll, Throw};
use crate::model::{Entity, Event, Game, Id, RecordedRoll, Roller, limits};
use crate::store::{Author, Revised, Transaction};

/// `chance` gives each roll its randomness. A refusal names the roll if there are several.
pub fn roll_all(throws: &[Throw], mut chance: impl FnMut() -> Result<Chance>) -> Result<Vec<Roll>> {
    let mut rolls = Vec::new();
    for (at, throw) in throws.iter().enumerate() {
        let roll = throw.roll(&mut chance()?);
        rolls.push(if throws.len() > 1 { roll.at(("rolls", at))? } else { roll? });
    }
    Ok(rolls)
}

/// What one invite may record.
const ROLLS_AN_HOUR: usize = 200;
const HOUR_MILLIS: i64 = 60 * 60 * 1_000;
/// In one of its events.
const SEAT_CHARACTERS: usize = 5_000;

type Recorded = Written<(Vec<Roll>, Id)>;

impl Campaign {
    /// Makes the rolls as one event, and returns them with its ID.
    pub fn record_rolls(&self, world: Id, throws: &[Throw], secret: bool) -> Result<Recorded> {
        let Grant::Invite { id, .. } = self.grant else {
            let roller = if secret { Roller::Secret } else { Roller::Public };
            return self.write(|transaction| record(transaction, world, throws, roller, None));
        };
        self.admit_world(world)?;
        if secret {
            refuse!(at = "secret", "A player's rolls are for the whole table.");
        }
        if throws.iter().any(|throw| throw.reason.chars().count() > limits::NAME) {
            refuse!(at = "reason", "It is longer than {} characters.", limits::NAME, hint = "Shorten it.");
        }
        let _turn = self.take_turn()?;
        self.store.write(|transaction| {
            let (mut invite, now) = (current_invite(transaction.snapshot(), id)?, transaction.now());
            let Some(character) = seat_of(transaction.snapshot().world(world)?, &invite)? else {
                refuse!(
                    at = "worldId",
                    "This invite has no character, and cannot record a roll.",
                    hint = "Leave it out."
                );
            };
            let (since, count) = Some(invite.recent_rolls)
                .filter(|(since, _)| now.millis_since(*since) < HOUR_MILLIS)
                .unwrap_or((now, 0));
            if count + throws.len() > ROLLS_AN_HOUR {
                refuse!(
                    Limited,
                    "A seat records at most {ROLLS_AN_HOUR} rolls an hour.",
                    hint = "Roll without worldId."
                );
            }
            invite.recent_rolls = (since, count + throws.len());
            transaction.put_invite(&invite)?;
            transaction.author = Author::Invite(id);
            // A warning would tell that a word of the reason names a secret.
            Ok(Written {
                warnings: Vec::new(),
                ..record(transaction, world, throws, Roller::Invite(id), Some(&character))?
            })
        })
    }
}

fn record(
    transaction: &mut Transaction,
    world: Id,
    throws: &[Throw],
    roller: Roller,
    by: Option<&Entity>,
) -> Result<Recorded> {
    let (stream, secret) = match roller {
        Roller::Public => ("public roll".into(), false),
        Roller::Secret => ("secret roll".into(), true),
        Roller::Invite(id) => (format!("roll of invite {id}"), false),
    };
    let (most, by) =
        (if by.is_some() { SEAT_CHARACTERS } else { limits::TEXT }, by.filter(|character| !character.secret));
    revise(transaction, world, |edit, warnings| {
        let mut game: Game = edit.data().get(0)?.unwrap_or_default();
        let (reader, count) = (Reader::game_master(edit.data()), game.rolls.entry(roller).or_default());
        let rolls = roll_all(throws, || {
            *count += 1;
            reader.fate(&stream, *count)
        })?;
        let name = by.map(|character| RecordedRoll::reason(&character.name)).unwrap_or_default();
        let recorded =
            throws.iter().zip(&rolls).map(|(throw, roll)| RecordedRoll { by: name.clone(), ..throw.record(roll) });
        let recorded: Vec<RecordedRoll> = recorded.collect();
        let summary = RecordedRoll::summary(&recorded);
        if (throws.len() > 1 || most < limits::TEXT) && summary.chars().count() > most {
            refuse!(at = "rolls", "Their event would pass {most} characters.", hint = "Make fewer at a time.");
        }
        if !secret {
            warnings.check_public_text(edit.data(), "The event", &summary)?;
        }
        edit.put(&game)?;
        let (short, entities) = (in_short(&summary), Vec::from_iter(by.map(|character| character.id)));
        let event = record_event(edit, Event { summary, secret, rolls: recorded, entities, ..Event::default() })?;
        Ok(Revised { value: (rolls, event), summary: short })
    })
}
