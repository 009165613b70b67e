//! A roll as our exports write it.

use serde::{Deserialize, Serialize};

use crate::base::lean::is_empty;
use crate::model::{Comparison, Die, Roll, Roller, TableResult};

#[derive(Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct WrittenRoll {
    notation: String,
    reason: String,
    /// For people. It is read only from an older export, which has no `dice`.
    outcome: String,
    #[serde(skip_serializing_if = "is_empty")]
    by: String,
    dice: Option<Vec<Die>>,
    total: Option<i64>,
    #[serde(skip_serializing_if = "is_empty")]
    against: String,
    #[serde(skip_serializing_if = "is_empty")]
    seat: bool,
    #[serde(skip_serializing_if = "is_empty")]
    secret: bool,
    /// Players do not see who rolled.
    #[serde(skip_serializing_if = "is_empty")]
    unseen: bool,
    #[serde(skip_serializing_if = "is_empty")]
    table: Option<TableResult>,
}

impl From<&Roll> for WrittenRoll {
    fn from(roll: &Roll) -> Self {
        Self {
            notation: roll.notation.clone(),
            reason: roll.reason.clone(),
            outcome: roll.outcome(),
            by: roll.by().into(),
            dice: Some(roll.dice.clone()),
            total: roll.total,
            against: roll.against.map(|against| against.to_string()).unwrap_or_default(),
            seat: roll.is_from_a_seat(),
            unseen: matches!(roll.roller, Roller::Unseen(_)),
            table: roll.table.clone(),
            secret: roll.is_secret,
        }
    }
}

impl WrittenRoll {
    /// `None` if its outcome is not in words that we wrote.
    pub fn read(self, in_secret_event: bool) -> Option<Roll> {
        let Self { notation, reason, outcome, by, dice, total, against, seat, secret, unseen, table } = self;
        let is_secret = secret || in_secret_event;
        let Some(dice) = dice else {
            return Some(Roll { is_secret, ..Roll::from_words(&notation, &reason, &outcome, &by)? });
        };
        let roller = match by {
            by if seat => Roller::Seat(by),
            by if by.is_empty() => Roller::GameMaster,
            by if unseen => Roller::Unseen(by),
            by => Roller::Character(by),
        };
        Some(Roll { notation, reason, dice, total, against: Comparison::read(&against), roller, is_secret, table })
    }
}
