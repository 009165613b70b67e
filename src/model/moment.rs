//! In-world time: whole minutes from day 1, 00:00.

use std::fmt;

use rust_decimal::Decimal;
use rust_decimal::prelude::ToPrimitive;
use serde::{Deserialize, Serialize};

use super::text;
use crate::base::error::{Result, refusal, refuse};
use crate::base::pattern::pattern;

const HOUR: u64 = 60;
const DAY: u64 = 24 * HOUR;

/// Displays as `Day 3, 14:00`.
#[derive(Debug, Default, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Moment(u64);

impl Moment {
    pub const LAST_DAY: u64 = 100_000_000;

    /// `minute` is of that day.
    pub fn on(day: u64, minute: u64) -> Result<Self> {
        match day {
            0 => refuse!("There is no day 0. The clock starts on day 1."),
            _ => Self::default().plus((day - 1).saturating_mul(DAY).saturating_add(minute)),
        }
    }

    pub fn from_minutes(minutes: u64) -> Self {
        Self(minutes)
    }

    pub fn minutes(self) -> u64 {
        self.0
    }

    /// From 1.
    pub fn day(self) -> u64 {
        self.0 / DAY + 1
    }

    fn plus(self, minutes: u64) -> Result<Self> {
        match Self(self.0.saturating_add(minutes)) {
            sum if sum.day() > Self::LAST_DAY => {
                refuse!("It overflows the clock, whose last day is {}.", Self::LAST_DAY)
            }
            sum => Ok(sum),
        }
    }

    pub fn after(self, advance: Advance) -> Result<Self> {
        match advance {
            Advance::By(minutes) => self.plus(minutes),
            Advance::Until(minute) => self.plus((minute + DAY - self.0 % DAY - 1) % DAY + 1),
        }
    }

    /// How long it is until `later`: `6 days 10 hours`.
    pub fn until(self, later: Self) -> String {
        let minutes = later.0.saturating_sub(self.0);
        let parts = [(minutes / DAY, "day"), (minutes % DAY / HOUR, "hour"), (minutes % HOUR, "minute")];
        let shown = parts.into_iter().filter(|&(count, unit)| count > 0 || minutes == 0 && unit == "minute");
        let words: Vec<String> =
            shown.map(|(count, unit)| format!("{count} {unit}{}", if count == 1 { "" } else { "s" })).collect();
        words.join(" ")
    }
}

impl fmt::Display for Moment {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Day {}, {:02}:{:02}", self.day(), self.0 % DAY / HOUR, self.0 % HOUR)
    }
}

/// Takes `14:00` or `2 pm` out of a lower-case text. Returns its minute of the day, and the rest.
pub(super) fn split_time_of_day(lowered: &str) -> Result<(Option<u64>, String)> {
    let time = pattern!(r"(?:^|[\s,])(?:at\s+)?([0-9]{1,2})(?::([0-9]{2})\s*([ap]m)?|\s*([ap]m))(?:$|[\s,])");
    let Some(found) = time.captures(lowered) else { return Ok((None, lowered.into())) };
    let number = |group: usize| found.get(group).and_then(|digits| digits.as_str().parse::<u64>().ok()).unwrap_or(0);
    let hour = match (number(1), found.get(3).or(found.get(4)).map(|half| half.as_str())) {
        (hour @ 0..24, None) => Some(hour),
        (hour @ 1..=12, Some(half)) => Some(hour % 12 + if half == "pm" { 12 } else { 0 }),
        _ => None,
    };
    let Some(hour) = hour.filter(|_| number(2) < HOUR) else {
        refuse!("\"{}\" is no time of day. They run from 00:00 to 23:59.", found[0].trim_matches([' ', ',']));
    };
    let place = found.get_match().range();
    Ok((Some(hour * HOUR + number(2)), format!("{} {}", &lowered[..place.start], &lowered[place.end..])))
}

/// A way from one moment to a later one.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Advance {
    /// Minutes.
    By(u64),
    /// The next time that it is this minute of the day.
    Until(u64),
}

impl Advance {
    pub fn parse(given: &str) -> Result<Self> {
        let lowered = text::lower(given.trim());
        if let (Some(minute), rest) = split_time_of_day(&lowered)?
            && ["", "until"].contains(&rest.trim())
        {
            return Ok(Self::Until(minute));
        }
        if pattern!(r"(^|[\s,])[-−]\s*[0-9]|\bago$").is_match(&lowered) {
            refuse!("A duration cannot be negative.", hint = "To turn the clock back, give now.");
        }
        let part = pattern!(r"^(?:([0-9]+(?:\.[0-9]+)?)\s*|an?\s+)([a-z]+)[\s,]*(?:and\s+)?");
        let mut rest = lowered.trim_start_matches('+').trim_start_matches("in ").trim_start();
        let mut total = 0_u64;
        loop {
            let found = part.captures(rest).ok_or_else(|| not_a_duration(given))?;
            let unit = unit_minutes(&found[2]).ok_or_else(|| not_a_duration(given))?;
            total = total.saturating_add(minutes_in(found.get(1).map_or("1", |count| count.as_str()), unit)?);
            rest = &rest[found[0].len()..];
            if rest.is_empty() {
                return Ok(Self::By(total));
            }
        }
    }
}

fn not_a_duration(given: &str) -> crate::base::error::Error {
    refusal!(
        "\"{}\" is not understood as a duration.",
        text::clip(given, 60),
        hint = "Write minutes, hours, days or weeks, as in \"3 days 4 hours\", or a time of day such as \"07:00\"."
    )
}

fn unit_minutes(unit: &str) -> Option<u64> {
    match unit {
        "m" | "min" | "mins" | "minute" | "minutes" => Some(1),
        "h" | "hr" | "hrs" | "hour" | "hours" => Some(HOUR),
        "d" | "day" | "days" => Some(DAY),
        "w" | "wk" | "wks" | "week" | "weeks" => Some(7 * DAY),
        _ => None,
    }
}

/// More than any clock holds, if it is too large to work out.
fn minutes_in(count: &str, unit: u64) -> Result<u64> {
    let minutes = count.parse::<Decimal>().ok().and_then(|count| count.checked_mul(unit.into()));
    if minutes.is_some_and(|minutes| !minutes.fract().is_zero()) {
        refuse!("The clock counts whole minutes, and \"{}\" makes a part of one.", text::clip(count, 60));
    }
    Ok(minutes.and_then(|minutes| minutes.to_u64()).unwrap_or(u64::MAX))
}

#[cfg(test)]
mod tests {
    use rand::prelude::*;

    use super::*;

    fn after(start: u64, given: &str) -> Result<u64> {
        Ok(Moment(start).after(Advance::parse(given)?)?.0)
    }

    #[test]
    fn durations_read_as_people_write_them() {
        let cases = [
            ("10 min", 10),
            ("2H", 120),
            ("3 days 4 hours", 4_560),
            ("1 week", 10_080),
            ("2h30m", 150),
            ("+1.5 hours", 90),
            ("in a day, and an hour", 1_500),
            ("0 minutes", 0),
            ("7 pm", 1_140),
            ("until 12am", 1_440),
        ];
        for (given, minutes) in cases {
            assert_eq!(after(0, given), Ok(minutes), "{given}");
        }
    }

    #[test]
    fn refusals_name_the_cause() {
        let cases = [
            ("-2h", "negative"),
            ("1 day -2 hours", "negative"),
            ("3 days ago", "negative"),
            ("99999999999 days", "overflows"),
            (&format!("{} weeks", "9".repeat(60)), "overflows"),
            ("0.5 min", "whole minutes"),
            ("24:00", "no time of day"),
            ("7:60", "no time of day"),
            ("13 pm", "no time of day"),
            ("10", "not understood"),
            ("1 month", "not understood"),
            ("1h30", "not understood"),
            ("2 days 07:00", "not understood"),
            ("", "not understood"),
        ];
        for (given, cause) in cases {
            let message = after(0, given).expect_err(given).to_string();
            assert!(message.contains(cause), "{given}: {message}");
        }
    }

    #[test]
    fn any_span_reads_back_and_a_time_of_day_is_the_next_one() {
        let mut rng = StdRng::seed_from_u64(1);
        for _ in 0..3_000 {
            let [start, length] = [(); 2].map(|()| rng.random_range(0..1_u64 << 36) >> rng.random_range(0..36));
            let end = Moment(start + length);
            assert_eq!(after(start, &Moment(start).until(end)), Ok(end.0));

            let minute = if rng.random_bool(0.1) { start % DAY } else { rng.random_range(0..DAY) };
            let next = after(start, &format!("{:02}:{:02}", minute / HOUR, minute % HOUR)).unwrap();
            assert!(next % DAY == minute && next > start && next <= start + DAY);
        }
    }

    #[test]
    fn a_stray_character_is_never_skipped() {
        let mut rng = StdRng::seed_from_u64(2);
        for _ in 0..2_000 {
            let mut given = String::from("1 week, 3 days and 4h");
            given.insert(rng.random_range(0..=given.len()), *['x', '*', '-', '/', '火', ':'].choose(&mut rng).unwrap());
            assert!(Advance::parse(&given).is_err(), "{given}");
        }
    }
}
