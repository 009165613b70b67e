//! Recorded rolls. The game master's are bound: the nth die of a size falls the same, however often it is undone.

use std::collections::BTreeMap;

use super::warnings::Warnings;
use super::worlds::{Written, in_short, record_event, revise};
use crate::base::error::{At, Result, refuse};
use crate::campaign::grant::{Power, current_invite, seat_of};
use crate::campaign::handle::Campaign;
use crate::campaign::read::reader::Reader;
use crate::campaign::read::throws::{NewRoll, Thrown, each_roll};
use crate::dice::{Chance, Dice};
use crate::model::{
    Account, Digest, Entity, EntityId, Event, EventId, Faces, Kind, Roll, Roller, Stream, Viewer, WorldId,
    distinct_ids, limits, text,
};
use crate::store::{Edit, Revised};

/// In one event.
const MOST_ROLLS: usize = 100;
/// In one event of a seat.
const SEAT_CHARACTERS: usize = 5_000;

pub struct Recorded {
    pub rolls: Vec<Roll>,
    /// Of the first roll. The public and the secret ones have an event each.
    pub event: EventId,
    pub warnings: Vec<String>,
}

struct BoundDice<'a> {
    key: [u8; 32],
    is_secret: bool,
    by: Option<Digest>,
    drawn: &'a mut BTreeMap<Stream, u64>,
}

impl Dice for BoundDice<'_> {
    fn draw(&mut self, faces: Faces) -> i64 {
        let count = self.drawn.entry(Stream { is_secret: self.is_secret, faces, by: self.by }).or_default();
        *count += 1;
        let by = self.by.map(|name| format!(" {name}")).unwrap_or_default();
        let stream = format!("{} {faces}{by}", if self.is_secret { "secret" } else { "public" });
        Chance::derived(&self.key, &stream, *count).draw(faces)
    }
}

/// The game master's rolls of one revision, until they are recorded.
#[derive(Default)]
pub(super) struct Tray {
    /// Each with the character that its event lists.
    rolls: Vec<(Roll, Option<EntityId>)>,

    /// The places of the rolls that change an entity, with that entity.
    subjects: Vec<(usize, EntityId)>,
    warnings: Vec<String>,
}

impl Tray {
    /// The last roll changes `subject`, and its reason names it.
    pub fn was_for(&mut self, subject: EntityId) {
        self.subjects.push((self.rolls.len().saturating_sub(1), subject));
    }

    pub fn hide_those_for(&mut self, unseen: &[EntityId]) {
        for (at, _) in self.subjects.iter().filter(|(_, subject)| unseen.contains(subject)) {
            self.rolls[*at].0.is_secret = true;
        }
    }

    pub fn roll(&mut self, edit: &mut Edit, new: &NewRoll, secret: bool) -> Result<Roll> {
        if self.rolls.len() >= limits::CHANGES {
            refuse!("One call makes at most {} rolls.", limits::CHANGES);
        }
        let data = edit.data();
        let reader = Reader::game_master(data);
        let prepared = reader.prepare(new)?;
        let by = new.by.as_ref().map(|by| reader.find(by, &[Kind::Character])).transpose().at("by")?;
        let mut game = data.game()?;
        let mut dice = BoundDice {
            key: data.head()?.dice_key,
            is_secret: secret || prepared.starts_hidden(),
            by: by.as_ref().map(|own| Digest::of(&text::lower(own.first_name.as_ref().unwrap_or(&own.name)))),
            drawn: &mut game.drawn,
        };
        let Thrown { mut roll, warnings, outcome } = prepared.attempt(&reader, &mut dice);
        outcome?;
        roll.is_secret |= secret;
        let mut listed = None;
        if let Some(by) = by {
            let is_unseen = by.secret || reader.current_scene()?.is_some_and(|view| view.scene.unseen.contains(&by.id));
            let name = text::printable(&by.name);
            roll.roller = if is_unseen { Roller::Unseen(name) } else { Roller::Character(name) };
            listed = (!is_unseen).then_some(by.id);
        }
        edit.put(&game)?;
        self.warnings.extend(warnings);
        self.rolls.push((roll.clone(), listed));
        Ok(roll)
    }

    pub fn record(self, edit: &mut Edit, warnings: &mut Warnings) -> Result<Recorded> {
        let starts_secret = self.rolls.first().is_some_and(|(roll, _)| roll.is_secret);
        let mut events = Vec::new();
        for secret in [starts_secret, !starts_secret] {
            let own: Vec<_> = self.rolls.iter().filter(|(roll, _)| roll.is_secret == secret).collect();
            for part in own.chunks(MOST_ROLLS) {
                let rolls: Vec<Roll> = part.iter().map(|(roll, _)| roll.clone()).collect();
                check_length(&rolls, limits::TEXT).at("rolls")?;
                let entities = distinct_ids(part.iter().filter_map(|(_, by)| *by));
                let public_entities = if secret { entities.clone() } else { Vec::new() };
                let event =
                    Event { account: Account::Rolled(rolls), secret, entities, public_entities, ..Event::default() };
                if !secret {
                    warnings.check_public_text(edit.data(), "The event", &event.summary())?;
                }
                events.push(record_event(edit, event)?);
            }
        }
        let rolls = self.rolls.into_iter().map(|(roll, _)| roll).collect();
        Ok(Recorded { rolls, event: events.first().copied().unwrap_or_default(), warnings: self.warnings })
    }
}

pub(super) fn check_length(rolls: &[Roll], most: usize) -> Result<()> {
    if rolls.len() > 1 && rolls.iter().map(|roll| roll.to_string().chars().count() + 1).sum::<usize>() > most + 1 {
        refuse!("Their event would pass {most} characters.", hint = "Make fewer or shorter ones.");
    }
    Ok(())
}

/// A seat's dice are fresh, and nothing that they show can refuse the roll: a refusal would tell of them.
fn roll_at_seat(edit: &mut Edit, asked: &[NewRoll], character: &Entity) -> Result<Recorded> {
    let reader = Reader::new(edit.data(), Viewer::Seat(character.id))?;
    let prepared = each_roll(asked, |new| reader.prepare(new))?;
    let throw_all = || prepared.iter().map(|own| own.attempt(&reader, &mut Chance::from_os()));
    check_length(&Vec::from_iter(throw_all().map(|rehearsal| rehearsal.roll)), SEAT_CHARACTERS).at("rolls")?;
    let known_as = Some(character).filter(|character| !character.secret);
    let roller = Roller::Seat(known_as.map(|character| text::one_line(&character.name)).unwrap_or_default());
    let mut rolls = Vec::new();
    let mut warnings = Vec::new();
    for thrown in throw_all() {
        warnings.extend(thrown.outcome.err().map(|fault| fault.to_string()).into_iter().chain(thrown.warnings));
        rolls.push(Roll { roller: roller.clone(), ..thrown.roll });
    }
    let mut events = Vec::new();
    for own in rolls.chunk_by(|a, b| a.is_secret == b.is_secret) {
        let entities = known_as.iter().map(|character| character.id).collect();
        let mut event = Event { account: Account::Rolled(own.into()), entities, ..Event::default() };
        // It is on a table that only this character knows.
        if own[0].is_secret {
            event.hide();
            event.witnesses.add(&[character.id]);
        }
        events.push(record_event(edit, event)?);
    }
    // A player's roll is no step of the game master's.
    edit.joins_step = true;
    Ok(Recorded { rolls, event: events.first().copied().unwrap_or_default(), warnings })
}

fn as_revision(recorded: Recorded) -> Revised<Recorded> {
    let lines: Vec<String> = recorded.rolls.iter().map(Roll::in_short).collect();
    Revised { summary: in_short(&lines.join("\n")), value: recorded }
}

impl Campaign {
    pub fn record_rolls(&self, world: WorldId, asked: &[NewRoll], secret: bool) -> Result<Written<Recorded>> {
        let Some(invite) = self.invite_id() else {
            return self.revise(world, |edit, warnings| {
                let mut tray = Tray::default();
                each_roll(asked, |new| tray.roll(edit, new, secret))?;
                tray.record(edit, warnings).map(as_revision)
            });
        };
        self.admit_world(world)?;
        self.grant.require(Power::Roll)?;
        if secret {
            refuse!(at = "secret", "A player's rolls are for the whole table.");
        }
        if asked
            .iter()
            .filter_map(|new| new.reason.as_deref())
            .any(|reason| text::one_line(reason).chars().count() > limits::NAME)
        {
            refuse!(at = "reason", "It is longer than {} characters.", limits::NAME, hint = "Shorten it.");
        }
        let _meter = self.meter()?;
        self.allowances.count_rolls(invite, asked.len())?;
        self.write_unchecked(|transaction| {
            let save = transaction.snapshot();
            let Some(character) = seat_of(save.world(world)?, &current_invite(save, invite)?)? else {
                refuse!(
                    at = "worldId",
                    "This invite has no character, and cannot record a roll.",
                    hint = "Leave it out."
                );
            };
            revise(transaction, world, |edit, _| roll_at_seat(edit, asked, &character).map(as_revision))
        })
    }
}
