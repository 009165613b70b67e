//! A roll as our exports write it.

use serde::{Deserialize, Serialize};

use crate::base::lean::is_empty;
use crate::model::{Comparison, Die, Roll, Roller};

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
            seat: roll.roller != Roller::GameMaster,
            secret: roll.is_secret,
        }
    }
}

impl WrittenRoll {
    /// `None` if its outcome is not in words that we wrote.
    pub fn read(self, in_secret_event: bool) -> Option<Roll> {
        let Self { notation, reason, outcome, by, dice, total, against, seat, secret } = self;
        let is_secret = secret || in_secret_event;
        let Some(dice) = dice else {
            return Some(Roll { is_secret, ..Roll::from_words(&notation, &reason, &outcome, &by)? });
        };
        let roller = if seat { Roller::Seat(by) } else { Roller::GameMaster };
        Some(Roll { notation, reason, dice, total, against: Comparison::read(&against), roller, is_secret })
    }
}
