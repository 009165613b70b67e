//! A roll that was asked for, with its table as a view has it.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::reader::Reader;
use crate::base::error::{At, Result, refusal, refuse};
use crate::dice::{Dice, Piece, Table, Throw, pieces_of};
use crate::model::schema::unset_when_empty;
use crate::model::{Entity, Kind, Ref, Roll, TableResult, text};

/// Links are followed so far, and then stay text.
const DEEPEST: usize = 5;
/// Of the links and dice that one roll on a table leads to.
const MOST_ROLLS: usize = 100;
const RESULT_CHARACTERS: usize = 10_000;

#[derive(Debug, Default, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct NewRoll {
    pub notation: Option<String>,
    pub reason: Option<String>,
    #[schemars(transform = unset_when_empty)]
    pub against: Option<String>,
    pub by: Option<Ref>,
    pub table: Option<Ref>,
}

impl NewRoll {
    /// Of one that needs no world.
    pub fn throw(&self) -> Result<Throw> {
        match (&self.notation, &self.table) {
            (_, Some(_)) => refuse!(at = "table", "A table is in a world.", hint = "Give worldId."),
            (Some(notation), None) => self.throw_of(notation),
            (None, None) => {
                refuse!(
                    at = "notation",
                    "It is required, and missing.",
                    hint = "Give, say, \"2d6+3\", or several in rolls."
                )
            }
        }
    }

    fn throw_of(&self, notation: &str) -> Result<Throw> {
        Throw::new(notation, self.reason.as_deref().unwrap_or_default(), self.against.as_deref())
    }
}

/// Runs `roll` on each. A refusal names the roll if there are several.
pub fn each_roll<A, T>(asked: &[A], mut roll: impl FnMut(&A) -> Result<T>) -> Result<Vec<T>> {
    if let [only] = asked {
        return Ok(vec![roll(only)?]);
    }
    asked.iter().enumerate().map(|(at, own)| roll(own).at(("rolls", at))).collect()
}

struct Found {
    name: String,
    table: Table,
    /// Players cannot read it.
    is_hidden: bool,
    fills_its_text: bool,
}

/// Understood, and ready for its dice.
pub struct Prepared {
    throw: Throw,
    table: Option<Found>,
    overrides_die: bool,
}

/// What came of one.
pub struct Thrown {
    pub roll: Roll,
    pub warnings: Vec<String>,
    /// Why its dice left it without a total, or a result.
    pub outcome: Result<()>,
}

impl Reader<'_> {
    pub fn prepare(&self, new: &NewRoll) -> Result<Prepared> {
        let Some(reference) = &new.table else {
            return Ok(Prepared { throw: new.throw()?, table: None, overrides_die: false });
        };
        let (entity, heading) = match (self.find(reference, &[]), reference.rsplit_once('#')) {
            (Err(unknown), Some((name, heading))) => (self.find(name, &[]).map_err(|_| unknown), Some(heading)),
            (found, _) => (found, None),
        };
        let entity = entity.at("table")?;
        let found = table_of(&entity, heading).ok_or_else(|| {
            refusal!(
                at = "table",
                "{} has no table to roll{}.",
                entity.label(),
                heading.map(|heading| format!(" under \"{heading}\"")).unwrap_or_default(),
                hint = "Its text needs a list, or a Markdown table with numbers in its first column."
            )
        })?;
        let throw = new.throw_of(new.notation.as_deref().unwrap_or(&found.table.notation))?;
        Ok(Prepared { throw, table: Some(found), overrides_die: new.notation.is_some() })
    }

    /// Whether it is meant to be rolled. A person's habits are not, nor the attacks in a monster's description.
    pub fn is_table(entity: &Entity) -> bool {
        linked_table(entity, None).is_some()
    }
}

fn table_of(entity: &Entity, heading: Option<&str>) -> Option<Found> {
    let found = |whole: &str, is_hidden: bool| {
        Some(Found {
            name: entity.name.clone(),
            table: Table::first_in(whole, heading)?,
            is_hidden,
            fills_its_text: Table::fills(whole),
        })
    };
    found(&entity.description, entity.secret).or_else(|| found(&entity.gm_notes, true))
}

fn linked_table(entity: &Entity, heading: Option<&str>) -> Option<Found> {
    table_of(entity, heading).filter(|found| {
        let is_note = entity.kind == Kind::Note;
        let is_its_subject = heading.is_some() || found.fills_its_text;
        if found.table.is_list { is_note && is_its_subject } else { is_note || is_its_subject }
    })
}

impl Prepared {
    pub fn starts_hidden(&self) -> bool {
        self.table.as_ref().is_some_and(|found| found.is_hidden)
    }

    /// The roll is secret if a table in it is hidden from players.
    pub fn attempt(&self, reader: &Reader, dice: &mut dyn Dice) -> Thrown {
        let (mut roll, mut outcome) = self.throw.attempt(dice);
        let mut walk =
            Walk { reader, dice, rolls: 0, is_hidden: self.starts_hidden(), warnings: self.throw.warnings() };
        if let (Some(found), Some(total)) = (&self.table, roll.total) {
            let mut result = String::new();
            let row = if self.overrides_die { found.table.nearest_row(total) } else { found.table.row(total) };
            outcome = walk.tell(found, (total, row), 0, &mut result).at("table");
            roll.table =
                Some(TableResult { name: found.name.clone(), result: text::clip(&result, RESULT_CHARACTERS).into() });
        }
        roll.is_secret = walk.is_hidden;
        Thrown { roll, warnings: walk.warnings, outcome }
    }
}

/// From a row through the tables that it links to.
struct Walk<'a> {
    reader: &'a Reader<'a>,
    dice: &'a mut dyn Dice,
    rolls: usize,
    is_hidden: bool,
    warnings: Vec<String>,
}

impl Walk<'_> {
    fn tell(
        &mut self,
        found: &Found,
        (total, row): (i64, Option<&str>),
        depth: usize,
        result: &mut String,
    ) -> Result<()> {
        self.is_hidden |= found.is_hidden;
        if row.is_none() {
            self.warnings.push(format!("\"{}\" has no row for {total}.", found.name));
        }
        for piece in pieces_of(row.unwrap_or_default()) {
            match piece {
                Piece::Text(text) => result.push_str(text),
                Piece::Dice(notation) => *result += &self.total(&notation, found)?.to_string(),
                Piece::Link { written, target } => match self.linked(target, found)? {
                    Some(inner) if depth < DEEPEST => {
                        let total = self.total(&inner.table.notation, &inner)?;
                        self.tell(&inner, (total, inner.table.row(total)), depth + 1, result)?;
                    }
                    Some(_) => {
                        self.warnings.push(format!("{written} was not rolled: tables link at most {DEEPEST} deep."));
                        result.push_str(written);
                    }
                    None => result.push_str(written),
                },
            }
            if result.chars().count() > RESULT_CHARACTERS {
                refuse!("The result is longer than the limit of {RESULT_CHARACTERS} characters.");
            }
        }
        Ok(())
    }

    fn total(&mut self, notation: &str, found: &Found) -> Result<i64> {
        self.rolls += 1;
        if self.rolls > MOST_ROLLS {
            refuse!("Its links and dice need more rolls than the limit of {MOST_ROLLS}.");
        }
        let roll = Throw::new(notation, "", None).and_then(|throw| throw.roll(self.dice));
        Ok(roll.of(format_args!("\"{}\" in \"{}\"", text::clip(notation, 40), found.name))?.total.unwrap_or(0))
    }

    /// `[[Weather#Winter]]` starts at that heading, and `[[#Winter]]` at one of the same entity.
    fn linked(&self, target: &str, within: &Found) -> Result<Option<Found>> {
        let (path, heading) =
            target.split_once(['#', '^']).map_or((target, None), |(path, heading)| (path, Some(heading)));
        let name = if path.is_empty() { &within.name } else { path.rsplit('/').next().unwrap_or(path) };
        Ok(self.reader.named(name.trim())?.iter().find_map(|entity| linked_table(entity, heading)))
    }
}
