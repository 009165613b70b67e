//! The answer to a call for dice.

use serde_json::Value;

use super::room::{self, Omitted};
use crate::base::error::Result;
use crate::base::lean::lean;
use crate::model::{Die, EventId, Faces, Fate, Roll, limits, text};

lean! {
    pub struct Rolled {;
        #[serde(flatten)] only: Option<RollRow>,
        rolls: Vec<RollRow>, event_id: Option<EventId>, warnings: Vec<String>,
        #[serde(flatten)] omitted: Omitted,
    }

    pub struct RollRow {
        notation: String, total: Option<i64>, dice: Vec<DieRow>;
        against: Option<String>, success: Option<bool>,
        reason: String,
        by: String,
        result: Option<String>,
        secret: bool,
    }

    pub struct DieRow { sides: Value, value: i64, kept: bool; }
}

fn row(roll: &Roll) -> RollRow {
    let die = |die: &Die| {
        let sides = if let Some(Faces::Numbered(sides)) = die.faces { sides.into() } else { "F".into() };
        DieRow { sides, value: die.value, kept: die.fate == Fate::Kept }
    };
    RollRow {
        notation: roll.notation.clone(),
        total: roll.total,
        dice: roll.dice.iter().map(die).collect(),
        against: roll.against.map(|against| against.to_string()),
        success: roll.success(),
        reason: String::new(),
        by: roll.by().into(),
        result: roll.table.as_ref().map(|table| table.result.clone()),
        secret: roll.is_secret,
    }
}

impl Rolled {
    pub fn one(rolls: &[Roll]) -> Self {
        Self { only: rolls.first().map(row), ..Self::default() }
    }

    /// Every total is there. The single dice of the last rolls go, if they would make it too long.
    pub fn several(rolls: &[Roll]) -> Result<Self> {
        const FOR_WARNINGS: usize = 3_000;
        const FOR_OTHER_FIELDS: usize = 320;
        const MOST_RESERVED: usize = 35_000;
        let mut free = limits::ANSWER - MOST_RESERVED.min(FOR_WARNINGS + FOR_OTHER_FIELDS * rolls.len());
        let mut answer = Self::default();
        let mut with_dice = rolls.len();
        for roll in rolls {
            let mut row = RollRow { reason: text::clip(&roll.reason, 200).into(), ..row(roll) };
            if let Some(rest) = free.checked_sub(room::characters(&row.dice)?) {
                free = rest;
            } else {
                row.dice.clear();
                with_dice -= 1;
            }
            answer.rolls.push(row);
        }
        answer.omitted.note("dice", rolls.len(), with_dice, "make fewer rolls at a time; these totals stand");
        Ok(answer)
    }
}
