//! A roll that was asked for.

use super::chance::Chance;
use super::expression::{Comparison, Expression};
use super::notation;
use super::roll::Roll;
use super::surprises::surprises;
use crate::base::error::{At, Result};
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
        surprises(&self.expression)
    }

    pub fn record(&self, roll: &Roll) -> RecordedRoll {
        let verdict = if self.success(roll) == Some(true) { RecordedRoll::SUCCESS } else { RecordedRoll::FAILURE };
        let verdict = self.against.map(|against| format!("{verdict}{against}")).unwrap_or_default();
        let notation = text::one_line(&self.notation);
        RecordedRoll { notation, reason: self.reason.clone(), outcome: format!("{roll}{verdict}"), by: String::new() }
    }
}
