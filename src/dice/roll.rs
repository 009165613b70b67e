//! Rolling what a notation says.

use std::ops::Range;

use super::chance::Dice;
use super::expression::{Explosion, Expression, Pool, Selection, Tally};
use super::notation::MAX_DICE;
use crate::base::error::{Result, refusal, refuse};
use crate::model::{Die, Fate};

/// Beyond this, a JSON reader loses digits.
const LARGEST: i64 = (1 << 53) - 1;

/// The dice that fell, and the total unless they leave it without one.
pub fn roll(expression: &Expression, source: &mut dyn Dice) -> (Vec<Die>, Result<i64>) {
    let mut table = Table { source, dice: Vec::new(), throws: 0 };
    let total = table.value(expression);
    (table.dice, total)
}

/// A value, and the dice that it came from.
type Outcome = (i64, Range<usize>);

struct Table<'a> {
    source: &'a mut dyn Dice,
    dice: Vec<Die>,
    throws: usize,
}

fn in_range(value: Option<i64>) -> Result<i64> {
    value
        .filter(|value| (-LARGEST..=LARGEST).contains(value))
        .ok_or_else(|| refusal!("The total overflows. The limit is {LARGEST}."))
}

impl Table<'_> {
    fn value(&mut self, expression: &Expression) -> Result<i64> {
        match expression {
            Expression::Constant(number) => Ok(*number),
            Expression::Dice(pool) => self.pool(pool),
            Expression::Negative(inner) => Ok(-self.value(inner)?),
            Expression::Sum(terms) => {
                terms.iter().try_fold(0, |sum: i64, term| in_range(sum.checked_add(self.value(term)?)))
            }
            Expression::Product(left, right) => in_range(self.value(left)?.checked_mul(self.value(right)?)),
            Expression::Quotient(left, right) => match (self.value(left)?, self.value(right)?) {
                (_, 0) => refuse!("It is a division by zero."),
                (left, right) => Ok((left * right.signum()).div_euclid(right.abs())),
            },
            Expression::Group(members, tally) => {
                let mut outcomes = Vec::new();
                for member in members {
                    let first = self.dice.len();
                    outcomes.push((self.value(member)?, first..self.dice.len()));
                }
                self.tally(outcomes, *tally)
            }
            Expression::Pooled(pools, constant, tally) => {
                let first = self.dice.len();
                pools.iter().try_for_each(|pool| self.pool(pool).map(drop))?;
                let (to_each, to_all) = if tally.target.is_some() { (*constant, 0) } else { (0, *constant) };
                let outcomes = self.kept_from(first).into_iter().map(|(value, dice)| (value + to_each, dice)).collect();
                in_range(self.tally(outcomes, *tally)?.checked_add(to_all))
            }
        }
    }

    fn pool(&mut self, pool: &Pool) -> Result<i64> {
        let (first, highest, mut left) = (self.dice.len(), *pool.faces.range().end(), pool.count);
        while left > 0 {
            let mut face = self.face(pool)?;
            let mut value = face;
            while face == highest && pool.explosion == Some(Explosion::AddsToItself) {
                face = self.face(pool)?;
                value += face;
            }
            left -= usize::from(face != highest || pool.explosion.is_none());
            self.dice.push(Die { faces: Some(pool.faces), value, fate: Fate::Kept });
        }
        self.tally(self.kept_from(first), pool.tally)
    }

    /// After its rerolls.
    fn face(&mut self, pool: &Pool) -> Result<i64> {
        let mut is_first = true;
        loop {
            self.throws += 1;
            if self.throws > MAX_DICE {
                refuse!(
                    "With its explosions and rerolls it needs more than {MAX_DICE} dice, the limit.",
                    hint = "Roll fewer."
                );
            }
            let value = self.source.draw(pool.faces);
            if !pool.rerolls.iter().any(|reroll| reroll.when.holds(value) && (is_first || !reroll.once)) {
                return Ok(value);
            }
            self.dice.push(Die { faces: Some(pool.faces), value, fate: Fate::Rerolled });
            is_first = false;
        }
    }

    fn kept_from(&self, first: usize) -> Vec<Outcome> {
        let kept = self.dice.iter().enumerate().skip(first).filter(|(_, die)| die.fate == Fate::Kept);
        kept.map(|(at, die)| (die.value, at..at + 1)).collect()
    }

    fn tally(&mut self, mut outcomes: Vec<Outcome>, tally: Tally) -> Result<i64> {
        outcomes.sort_by_key(|(value, _)| *value);
        let size = outcomes.len();
        let dropped = match tally.selection {
            None => 0..0,
            Some(Selection::KeepHighest(count)) => 0..size.saturating_sub(count),
            Some(Selection::KeepLowest(count)) => count.min(size)..size,
            Some(Selection::DropHighest(count)) => size.saturating_sub(count)..size,
            Some(Selection::DropLowest(count)) => 0..count.min(size),
        };
        for (_, dice) in outcomes.drain(dropped) {
            self.dice[dice].iter_mut().filter(|die| die.fate == Fate::Kept).for_each(|die| die.fate = Fate::Dropped);
        }
        let worth = |value: i64| tally.target.map_or(value, |target| target.holds(value).into());
        outcomes.into_iter().try_fold(0, |sum: i64, (value, _)| in_range(sum.checked_add(worth(value))))
    }
}
