//! Durations as people write them.

use std::fmt;

use rust_decimal::Decimal;
use rust_decimal::prelude::ToPrimitive;
use serde::{Deserialize, Serialize};

use super::moment::{DAY, HOUR, MINUTE, Moment, split_named_time, split_time};
use super::text;
use crate::base::error::{Error, Result, refusal, refuse};
use crate::base::pattern::pattern;

/// A way from one moment to a later one.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Advance {
    By(Span),
    /// The next time that it is this second of the day.
    Until(u64),
}

/// Only a calendar knows how long a year, a month and a round are.
#[derive(Debug, Default, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Span {
    pub years: u64,
    pub months: u64,
    pub rounds: u64,
    pub seconds: u64,
}

const NUMBERS: &str = "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen \
                       sixteen seventeen eighteen nineteen twenty";
const TENS: [(&str, u64); 4] = [("thirty", 30), ("forty", 40), ("fifty", 50), ("sixty", 60)];

impl Advance {
    /// `roll` gives the total of the dice in it.
    pub fn parse(given: &str, mut roll: impl FnMut(&str) -> Result<i64>) -> Result<Self> {
        let lowered = text::lower(given.trim());
        if let Some((second, rest)) = split_time(&lowered)?.or_else(|| split_named_time(&lowered))
            && ["", "until"].contains(&rest.trim())
        {
            return Ok(Self::Until(second));
        }
        if pattern!(r"(^|[\s,])[-−]\s*[0-9]|\bago$").is_match(&lowered) {
            refuse!("A duration cannot be negative.", hint = "To turn the clock back, give now.");
        }
        let mut rest = lowered.trim_start_matches('+').trim_start_matches("in ").trim_start();
        let mut span = Span::default();
        loop {
            let (count, after) = count_at(rest, &mut roll)?.ok_or_else(|| not_a_duration(given))?;
            let unit =
                pattern!(r"^\s*([a-z]+)[\s,]*(?:and\s+)?").captures(after).ok_or_else(|| not_a_duration(given))?;
            let (part, size) = span.part_for(&unit[1]).ok_or_else(|| not_a_duration(given))?;
            // More than any clock holds, if it is too large to work out.
            let amount = count.checked_mul(size.into()).unwrap_or(Decimal::MAX);
            if !amount.fract().is_zero() {
                refuse!("The clock counts whole seconds, rounds, months and years, and {count} makes a part of one.");
            }
            *part = part.saturating_add(amount.to_u64().unwrap_or(u64::MAX));
            rest = &after[unit[0].len()..];
            if rest.is_empty() {
                return Ok(Self::By(span));
            }
        }
    }
}

/// The number that `text` starts with, and what follows it.
fn count_at<'t>(text: &'t str, roll: &mut impl FnMut(&str) -> Result<i64>) -> Result<Option<(Decimal, &'t str)>> {
    if let Some(found) = pattern!(r"^([0-9]{1,20})d([0-9]{1,20})([a-z]{1,20})").captures(text) {
        let (whole, [days, count, unit]) = found.extract();
        refuse!(
            "\"{whole}\" may be dice, or days and more.",
            hint = "Write \"{days}d{count} {unit}\" to roll it, or \"{days}d {count}{unit}\" for the days."
        );
    }
    let dice = pattern!(r"^([0-9]*d[0-9]+(?:\s*[-+*x×]\s*[0-9]+(?:d[0-9]+)?)*|\([^()]*d[0-9][^()]*\))\s");
    if let Some(found) = dice.captures(text) {
        let total = roll(&found[1].replace('x', "*"))?;
        return Ok(Some((total.max(0).into(), &text[found[0].len()..])));
    }
    if let Some(digits) = pattern!(r"^[0-9]+(?:\.[0-9]+)?").find(text) {
        return Ok(Some((digits.as_str().parse().unwrap_or(Decimal::MAX), &text[digits.end()..])));
    }
    let Some(word) = pattern!(r"^(half an?|[a-z]+)\s").captures(text) else { return Ok(None) };
    let count = match &word[1] {
        "a" | "an" => Some(Decimal::ONE),
        "half a" | "half an" => Some(Decimal::new(5, 1)),
        word => NUMBERS.split(' ').zip(0..).chain(TENS).find(|(own, _)| *own == word).map(|(_, count)| count.into()),
    };
    Ok(count.map(|count| (count, &text[word[0].len()..])))
}

fn not_a_duration(given: &str) -> Error {
    refusal!(
        "\"{}\" is not understood as a duration.",
        text::clip(given, 60),
        hint = "Write, say, \"2 rounds\", \"3 days 4 hours\", \"1d4 hours\", or a time of day such as \"07:00\"."
    )
}

impl Span {
    pub const DAY: Self = Self { years: 0, months: 0, rounds: 0, seconds: DAY };
    pub const ROUND: Self = Self { years: 0, months: 0, rounds: 1, seconds: 0 };

    pub fn between(earlier: Moment, later: Moment) -> Self {
        Self { seconds: later.seconds().saturating_sub(earlier.seconds()), ..Self::default() }
    }

    /// A length that is the same whenever it is read.
    pub fn fixed(given: &str) -> Result<Self> {
        match Advance::parse(given, |_| Err(refusal!("It must be a fixed length, without dice.")))? {
            Advance::By(span) if span != Self::default() => Ok(span),
            _ => refuse!("It must be a length of time, such as \"10 seconds\"."),
        }
    }

    pub(super) fn times(self, count: u64) -> Self {
        let [years, months, rounds, seconds] =
            [self.years, self.months, self.rounds, self.seconds].map(|part| part.saturating_mul(count));
        Self { years, months, rounds, seconds }
    }

    /// The part that a unit adds to, and how much one adds.
    fn part_for(&mut self, unit: &str) -> Option<(&mut u64, u64)> {
        Some(match unit {
            "s" | "sec" | "secs" | "second" | "seconds" => (&mut self.seconds, 1),
            "m" | "min" | "mins" | "minute" | "minutes" => (&mut self.seconds, MINUTE),
            "h" | "hr" | "hrs" | "hour" | "hours" => (&mut self.seconds, HOUR),
            "d" | "day" | "days" => (&mut self.seconds, DAY),
            "w" | "wk" | "wks" | "week" | "weeks" => (&mut self.seconds, 7 * DAY),
            "tenday" | "tendays" => (&mut self.seconds, 10 * DAY),
            "round" | "rounds" => (&mut self.rounds, 1),
            "mo" | "month" | "months" => (&mut self.months, 1),
            "y" | "yr" | "yrs" | "year" | "years" => (&mut self.years, 1),
            _ => return None,
        })
    }
}

/// `6 days 10 hours`.
impl fmt::Display for Span {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let parts = [
            (self.years, "year"),
            (self.months, "month"),
            (self.seconds / DAY, "day"),
            (self.seconds % DAY / HOUR, "hour"),
            (self.seconds % HOUR / MINUTE, "minute"),
            (self.rounds, "round"),
            (self.seconds % MINUTE, "second"),
        ];
        let shown =
            parts.into_iter().filter(|&(count, unit)| count > 0 || *self == Self::default() && unit == "minute");
        let words: Vec<String> =
            shown.map(|(count, unit)| format!("{count} {unit}{}", if count == 1 { "" } else { "s" })).collect();
        f.write_str(&words.join(" "))
    }
}

#[cfg(test)]
mod tests {
    use rand::prelude::*;

    use super::*;
    use crate::model::Clock;

    /// All dice total 3.
    fn after(start: u64, given: &str) -> Result<u64> {
        let clock = Clock { now: Some(Moment::from_seconds(start)), calendar: None };
        Ok(clock.after(Advance::parse(given, |_| Ok(3))?)?.seconds())
    }

    #[test]
    fn durations_read_as_people_write_them() {
        let cases = [
            ("10 min", 10 * MINUTE),
            ("2H", 2 * HOUR),
            ("3 days 4 hours", 76 * HOUR),
            ("1 week", 7 * DAY),
            ("2h30m", 150 * MINUTE),
            ("+1.5 hours", 90 * MINUTE),
            ("in a day, and an hour", 25 * HOUR),
            ("0 minutes", 0),
            ("7 pm", 19 * HOUR),
            ("until 12am", DAY),
            ("until dawn", 6 * HOUR),
            ("Seven rounds and 2s", 44),
            ("half an hour", 30 * MINUTE),
            ("two tendays", 20 * DAY),
            ("1d 4h", 28 * HOUR),
            ("1d4 hours", 3 * HOUR),
            ("1 day, 1d6 x 10 min", DAY + 3 * MINUTE),
        ];
        for (given, seconds) in cases {
            assert_eq!(after(0, given), Ok(seconds), "{given}");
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
            ("0.5 rounds", "whole"),
            ("24:00", "no time of day"),
            ("7:60", "no time of day"),
            ("13 pm", "no time of day"),
            ("10", "not understood"),
            ("1 month", "calendar"),
            ("1d4h", "\"1d4 h\" to roll it, or \"1d 4h\""),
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
            let [start, length] = [(); 2].map(|()| rng.random_range(0..1_u64 << 40) >> rng.random_range(0..40));
            let span = Span { seconds: length, ..Span::default() };
            assert_eq!(after(start, &span.to_string()), Ok(start + length));
            let second = if rng.random_bool(0.1) { start % DAY } else { rng.random_range(0..DAY) };
            let next = after(start, &format!("{}:{:02}:{:02}", second / HOUR, second / 60 % 60, second % 60)).unwrap();
            assert!(next % DAY == second && next > start && next <= start + DAY);
        }
    }

    #[test]
    fn a_stray_character_is_never_skipped() {
        let mut rng = StdRng::seed_from_u64(2);
        for _ in 0..2_000 {
            let mut given = String::from("1 week, 3 days and 4h");
            given.insert(rng.random_range(0..=given.len()), *['x', '*', '-', '/', '火', ':'].choose(&mut rng).unwrap());
            assert!(after(0, &given).is_err(), "{given}");
        }
    }
}
