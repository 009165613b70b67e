//! In-world time: whole seconds from day 1, 00:00.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::base::error::{Error, Result, refusal, refuse};
use crate::base::pattern::pattern;

pub(super) const MINUTE: u64 = 60;
pub(super) const HOUR: u64 = 60 * MINUTE;
pub(super) const DAY: u64 = 24 * HOUR;

/// Displays as `Day 3, 14:00`, and with seconds if there are any.
#[derive(Debug, Default, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Moment(u64);

impl Moment {
    pub const LAST_DAY: u64 = 100_000_000;
    pub const LAST: Self = Self(Self::LAST_DAY * DAY - 1);

    /// `second` is of that day.
    pub fn on(day: u64, second: u64) -> Result<Self> {
        if day == 0 {
            refuse!("There is no day 0. The clock starts on day 1.");
        }
        Self((day - 1).saturating_mul(DAY)).plus(second).ok_or_else(overflow)
    }

    pub fn from_seconds(seconds: u64) -> Self {
        Self(seconds)
    }

    pub fn seconds(self) -> u64 {
        self.0
    }

    /// From 1.
    pub fn day(self) -> u64 {
        self.0 / DAY + 1
    }

    /// `None` past the clock's last day.
    pub(super) fn plus(self, seconds: u64) -> Option<Self> {
        Some(Self(self.0.saturating_add(seconds))).filter(|sum| *sum <= Self::LAST)
    }

    /// The next time that it is this second of the day.
    pub(super) fn next(self, second: u64) -> Result<Self> {
        self.plus((second + DAY - self.0 % DAY - 1) % DAY + 1).ok_or_else(overflow)
    }
}

pub(super) fn overflow() -> Error {
    refusal!("It overflows the clock, whose last day is {}.", Moment::LAST_DAY)
}

impl fmt::Display for Moment {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Day {}, {:02}:{:02}", self.day(), self.0 % DAY / HOUR, self.0 % HOUR / MINUTE)?;
        match self.0 % MINUTE {
            0 => Ok(()),
            second => write!(f, ":{second:02}"),
        }
    }
}

/// A text's time of day as a second of the day, and what else it says.
pub(super) type Split = Option<(u64, String)>;

/// Takes `14:00`, `14:00:06` or `2 pm` out of a lower-case text.
pub(super) fn split_time(lowered: &str) -> Result<Split> {
    let time =
        pattern!(r"(?:^|[\s,])(?:at\s+)?([0-9]{1,2})(?::([0-9]{2})(?::([0-9]{2}))?\s*([ap]m)?|\s*([ap]m))(?:$|[\s,])");
    let Some(found) = time.captures(lowered) else { return Ok(None) };
    let number = |group: usize| found.get(group).and_then(|digits| digits.as_str().parse::<u64>().ok()).unwrap_or(0);
    let hour = match (number(1), found.get(4).or(found.get(5)).map(|half| half.as_str())) {
        (hour @ 0..24, None) => Some(hour),
        (hour @ 1..=12, Some(half)) => Some(hour % 12 + if half == "pm" { 12 } else { 0 }),
        _ => None,
    };
    let Some(hour) = hour.filter(|_| number(2) < 60 && number(3) < 60) else {
        refuse!("\"{}\" is no time of day. They run from 00:00 to 23:59.", found[0].trim_matches([' ', ',']));
    };
    Ok(Some((hour * HOUR + number(2) * MINUTE + number(3), time.replace(lowered, " ").into())))
}

/// The same for `noon` and its like, at either end of the text.
pub(super) fn split_named_time(lowered: &str) -> Split {
    let last = pattern!(r"(?:^|[\s,])(?:at\s+)?(midnight|dawn|noon|dusk)$");
    let first = pattern!(r"^(?:at\s+)?(midnight|dawn|noon|dusk)(?:,|\s+on\b|\s)");
    let time = [last, first].into_iter().find(|time| time.is_match(lowered))?;
    let hour = match &time.captures(lowered)?[1] {
        "dawn" => 6,
        "noon" => 12,
        "dusk" => 18,
        _ => 0,
    };
    Some((hour * HOUR, time.replace(lowered, " ").into()))
}
