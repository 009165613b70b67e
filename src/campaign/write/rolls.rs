//! Recorded rolls. The game master's are bound: the nth die of a size falls the same, however often it is undone.

use std::collections::BTreeMap;

use super::warnings::Warnings;
use super::worlds::{Written, in_short, record_event, revise};
use crate::base::error::{At, Result, refuse};
use crate::campaign::grant::{Power, current_invite, seat_of};
use crate::campaign::handle::Campaign;
use crate::dice::{Chance, Dice, Throw};
use crate::model::{Account, Entity, Event, EventId, Faces, Roll, Roller, Stream, WorldId, limits, text};
use crate::store::{Edit, Revised};

/// In one event of a seat.
const SEAT_CHARACTERS: usize = 5_000;

pub struct Recorded {
    pub rolls: Vec<Roll>,
    pub event: EventId,
    /// Why a seat's roll has no total.
    pub faults: Vec<String>,
}

struct BoundDice<'a> {
    key: [u8; 32],
    is_secret: bool,
    drawn: &'a mut BTreeMap<Stream, u64>,
}

impl Dice for BoundDice<'_> {
    fn draw(&mut self, faces: Faces) -> i64 {
        let count = self.drawn.entry(Stream { is_secret: self.is_secret, faces }).or_default();
        *count += 1;
        let stream = format!("{} {faces}", if self.is_secret { "secret" } else { "public" });
        Chance::derived(&self.key, &stream, *count).draw(faces)
    }
}

/// Makes the game master's rolls as one event of the revision that is under way.
pub(super) fn roll(edit: &mut Edit, warnings: &mut Warnings, throws: &[Throw], secret: bool) -> Result<Recorded> {
    let mut game = edit.data().game()?;
    let mut dice = BoundDice { key: edit.data().head()?.dice_key, is_secret: secret, drawn: &mut game.drawn };
    let mut rolls = Throw::roll_all(throws, &mut dice)?;
    edit.put(&game)?;
    for roll in &mut rolls {
        roll.is_secret = secret;
    }
    check_length(&rolls, limits::TEXT).at("rolls")?;
    let event = Event { account: Account::Rolled(rolls.clone()), secret, ..Event::default() };
    if !secret {
        warnings.check_public_text(edit.data(), "The event", &event.summary())?;
    }
    Ok(Recorded { rolls, event: record_event(edit, event)?, faults: Vec::new() })
}

pub(super) fn check_length(rolls: &[Roll], most: usize) -> Result<()> {
    if rolls.len() > 1 && rolls.iter().map(|roll| roll.to_string().chars().count() + 1).sum::<usize>() > most + 1 {
        refuse!("Their event would pass {most} characters.", hint = "Make fewer or shorter ones.");
    }
    Ok(())
}

/// A seat's dice are fresh, and nothing that they show can refuse the roll: a refusal would tell of them.
fn roll_at_seat(edit: &mut Edit, throws: &[Throw], character: &Entity) -> Result<Recorded> {
    let rehearsal: Vec<Roll> = throws.iter().map(|throw| throw.attempt(&mut Chance::from_os()).0).collect();
    check_length(&rehearsal, SEAT_CHARACTERS).at("rolls")?;

    let known_as = Some(character).filter(|character| !character.secret);
    let roller = Roller::Seat(known_as.map(|character| text::one_line(&character.name)).unwrap_or_default());
    let mut rolls = Vec::new();
    let mut faults = Vec::new();
    for throw in throws {
        let (roll, outcome) = throw.attempt(&mut Chance::from_os());
        faults.extend(outcome.err().map(|fault| fault.to_string()));
        rolls.push(Roll { roller: roller.clone(), ..roll });
    }
    let entities = known_as.iter().map(|character| character.id).collect();
    let event = record_event(edit, Event { account: Account::Rolled(rolls.clone()), entities, ..Event::default() })?;
    // A player's roll is no step of the game master's.
    edit.joins_step = true;
    Ok(Recorded { rolls, event, faults })
}

fn as_revision(recorded: Recorded) -> Revised<Recorded> {
    let lines: Vec<String> = recorded.rolls.iter().map(Roll::in_short).collect();
    Revised { summary: in_short(&lines.join("\n")), value: recorded }
}

impl Campaign {
    pub fn record_rolls(&self, world: WorldId, throws: &[Throw], secret: bool) -> Result<Written<Recorded>> {
        let Some(invite) = self.invite_id() else {
            return self.revise(world, |edit, warnings| roll(edit, warnings, throws, secret).map(as_revision));
        };
        self.admit_world(world)?;
        self.grant.require(Power::Roll)?;
        if secret {
            refuse!(at = "secret", "A player's rolls are for the whole table.");
        }
        if throws.iter().any(|throw| throw.asked().reason.chars().count() > limits::NAME) {
            refuse!(at = "reason", "It is longer than {} characters.", limits::NAME, hint = "Shorten it.");
        }
        let _meter = self.meter()?;
        self.allowances.count_rolls(invite, throws.len())?;
        self.write_unchecked(|transaction| {
            let save = transaction.snapshot();
            let Some(character) = seat_of(save.world(world)?, &current_invite(save, invite)?)? else {
                refuse!(
                    at = "worldId",
                    "This invite has no character, and cannot record a roll.",
                    hint = "Leave it out."
                );
            };
            revise(transaction, world, |edit, _| roll_at_seat(edit, throws, &character).map(as_revision))
        })
    }
}
