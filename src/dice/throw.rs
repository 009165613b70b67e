//! A roll that was asked for, and understood.
use super::chance::Dice;
use super::expression::Expression;
use super::notation;
use super::roll::roll;
use super::surprises::surprises;
use crate::base::error::{At, Result};
use crate::model::{Roll, text};

pub struct Throw {
    /// Without its dice.
    asked: Roll,
    expression: Expression,
}

impl Throw {
    pub fn new(notation: &str, reason: &str, against: Option<&str>) -> Result<Self> {
        let expression = notation::parse(notation).at("notation")?;
        let against = against.map(notation::parse_against).transpose().at("against")?;
        let asked =
            Roll { notation: text::one_line(notation), reason: text::one_line(reason), against, ..Roll::default() };
        Ok(Self { asked, expression })
    }

    /// Also if its dice leave it without a total, and then with why.
    pub fn attempt(&self, source: &mut dyn Dice) -> (Roll, Result<()>) {
        let (dice, total) = roll(&self.expression, source);
        (Roll { dice, total: total.as_ref().ok().copied(), ..self.asked.clone() }, total.map(drop).at("notation"))
    }

    pub fn roll(&self, source: &mut dyn Dice) -> Result<Roll> {
        let (roll, outcome) = self.attempt(source);
        outcome.map(|()| roll)
    }

    pub fn warnings(&self) -> Vec<String> {
        surprises(&self.expression)
    }
}
