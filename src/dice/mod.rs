//! Dice, and the source of all randomness in play.

mod chance;
mod expression;
mod notation;
mod roll;
mod surprises;

pub use self::chance::Chance;
pub use self::expression::Faces;
pub use self::roll::{Die, Fate, Roll};

use self::expression::{Comparison, Expression};
use crate::error::{At, Result};
use crate::model::{RecordedRoll, text};

/// A roll that was asked for, and understood.
pub struct Throw {
    pub notation: String,
    pub reason: String,
    pub against: Option<Comparison>,
    expression: Expression,
}

impl Throw {
    pub fn new(notation: &str, reason: &str, against: Option<&str>) -> Result<Self> {
        Ok(Self {
            expression: notation::parse(notation).at("notation")?,
            against: against.map(notation::parse_against).transpose().at("against")?,
            notation: notation.into(),
            reason: RecordedRoll::reason(reason),
        })
    }

    pub fn roll(&self, chance: &mut Chance) -> Result<Roll> {
        Roll::of(&self.expression, chance).at("notation")
    }

    pub fn success(&self, roll: &Roll) -> Option<bool> {
        self.against.map(|against| against.holds(roll.total))
    }

    pub fn warnings(&self) -> Vec<String> {
        surprises::surprises(&self.expression)
    }

    pub fn record(&self, roll: &Roll) -> RecordedRoll {
        let verdict = if self.success(roll) == Some(true) { RecordedRoll::SUCCESS } else { RecordedRoll::FAILURE };
        let verdict = self.against.map(|against| format!("{verdict}{against}")).unwrap_or_default();
        let notation = text::one_line(&self.notation);
        RecordedRoll { notation, reason: self.reason.clone(), outcome: format!("{roll}{verdict}"), by: String::new() }
    }
}

#[cfg(test)]
mod tests;
