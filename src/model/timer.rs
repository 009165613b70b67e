//! What the clock acts on: timers and conditions.

use serde::{Deserialize, Serialize};

use super::attribute::Scalar;
use super::clock::Clock;
use super::duration::Span;
use super::moment::Moment;
use super::years::first_where;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Timer {
    pub name: String,
    pub schedule: Schedule,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Schedule {
    pub at: Moment,
    pub repeat: Option<Repeat>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Repeat {
    pub every: Span,
    /// Each time is counted from this one, so that a short month does not shift those after it.
    pub first: Moment,
    /// An attribute, and what each time adds to it.
    pub upkeep: Option<(String, Scalar)>,
}

impl Repeat {
    /// How many of its times there are up to and with `moment`, and the one after them.
    pub(super) fn reach(&self, clock: &Clock, moment: Moment) -> (u64, Option<Moment>) {
        let time = |count: u64| clock.plus(self.first, self.every.times(count));
        let count = first_where(Moment::LAST.seconds() + 1, |count| time(count).is_none_or(|time| time > moment));
        (count, time(count).filter(|next| *next > moment))
    }
}

/// `every 1 day: rations -1`.
impl std::fmt::Display for Repeat {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "every {}", self.every)?;
        let Some((attribute, amount)) = &self.upkeep else { return Ok(()) };
        write!(f, ": {attribute} {}{amount}", if amount.is_below(&Scalar::Integer(0)) { "" } else { "+" })
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Condition {
    pub name: String,
    pub term: Term,
}

/// How long a condition lasts.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum Term {
    Open,
    Until(Moment),
}

impl Term {
    pub fn end(self) -> Option<Moment> {
        if let Self::Until(end) = self { Some(end) } else { None }
    }
}
