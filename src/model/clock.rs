//! A world's clock, and moments as people write them.

use serde::{Deserialize, Serialize};

use super::calendar::{Calendar, USUAL_ROUND};
use super::duration::{Advance, Span};
use super::moment::{DAY, Moment, overflow, split_named_time, split_time};
use super::text;
use crate::base::error::{Result, refuse};
use crate::base::pattern::pattern;

#[derive(Debug, Default, Clone, PartialEq, Serialize, Deserialize)]
pub struct Clock {
    /// `None` until a write sets it.
    pub now: Option<Moment>,
    pub calendar: Option<Calendar>,
}

impl Clock {
    /// `Day 3, 14:00`, and with a calendar `Day 3, 14:00 (5 Frostfall 1492)`.
    pub fn show(&self, moment: Moment) -> String {
        self.date_of(moment.day()).map_or_else(|| moment.to_string(), |date| format!("{moment} ({date})"))
    }

    /// `None` unless a calendar names the days.
    pub fn date_of(&self, day: u64) -> Option<String> {
        Some(self.calendar.as_ref()?.date_of(day)).filter(|date| !date.is_empty())
    }

    fn dated(&self) -> Option<&Calendar> {
        self.calendar.as_ref().filter(|calendar| calendar.has_dates())
    }

    /// An unset clock counts from its start.
    pub fn after(&self, advance: Advance) -> Result<Moment> {
        let now = self.now.unwrap_or_default();
        match advance {
            Advance::Until(second) => now.next(second),
            Advance::By(span) if span.years.max(span.months) > 0 && self.dated().is_none() => {
                refuse!("Months and years need a calendar, which update_world sets.", hint = "Or give days.")
            }
            Advance::By(span) => self.plus(now, span).ok_or_else(overflow),
        }
    }

    /// `None` if there is no such moment.
    pub(super) fn plus(&self, from: Moment, span: Span) -> Option<Moment> {
        let days = match span.years.max(span.months) {
            0 => 0,
            _ => self.dated()?.days_in(from.day(), span.years, span.months)?,
        };
        let round = self.calendar.as_ref().map_or(USUAL_ROUND, |calendar| calendar.round);
        from.plus(days.checked_mul(DAY)?)?.plus(span.rounds.checked_mul(round)?)?.plus(span.seconds)
    }

    pub fn show_now(&self) -> Option<String> {
        self.now.map(|now| self.show(now))
    }

    /// `day 3`, a date, or both as [`Self::show`] has them, each with or without a time of day. Or a time of day, alone
    /// or with `tomorrow`.
    pub fn read(&self, given: &str) -> Result<Moment> {
        let lowered = text::lower(given.trim());
        let lowered = pattern!(r"([0-9]-[0-9]{2})t([0-9]{2}:)").replace(&lowered, "$1 $2");
        let (second, rest) = match (split_time(&lowered)?, split_named_time(&lowered)) {
            (Some(split), _) => split,
            // A month may be called Dawn.
            (None, Some(split)) if self.day_of(&lowered, given).is_err() => split,
            (None, _) => return Moment::on(self.day_of(&lowered, given)?, 0),
        };
        match (rest.trim_matches([' ', ',']), self.now) {
            ("", Some(now)) => now.next(second),
            ("", None) => Moment::on(1, second),
            ("tomorrow", now) => Moment::on(now.unwrap_or_default().day() + 1, second),
            (rest, _) => Moment::on(self.day_of(rest, given)?, second),
        }
    }

    /// `lowered` is the part of `given` that is no time of day.
    fn day_of(&self, lowered: &str, given: &str) -> Result<u64> {
        let Some(numbered) = pattern!(r"(?s)^[\s,]*day\s*([0-9]+)[\s,]*(?:\((.*)\))?\s*$").captures(lowered) else {
            return match self.dated() {
                Some(calendar) => calendar.day_of(lowered, self.now.unwrap_or_default().day()),
                None => refuse!(
                    "\"{}\" is not understood as a moment.",
                    text::clip(given, 60),
                    hint = "Write \"day 3\", \"day 3 14:00\" or \"dusk\". A date needs a calendar, which update_world sets."
                ),
            };
        };
        let start = Moment::on(numbered[1].parse().unwrap_or(u64::MAX), 0)?;
        let day = start.day();
        match (numbered.get(2).map(|date| date.as_str()), self.dated()) {
            (None, _) => Ok(day),
            (Some(date), _) if self.date_of(day).is_some_and(|own| text::same(&own, date)) => Ok(day),
            (Some(date), Some(calendar)) if calendar.day_of(date, day)? == day => Ok(day),
            (Some(_), _) => refuse!("The date in brackets does not fit: that day starts at {}.", self.show(start)),
        }
    }
}

#[cfg(test)]
mod tests {
    use rand::prelude::*;

    use super::*;

    fn with(calendar: serde_json::Value) -> Clock {
        let calendar = Calendar::new(serde_json::from_value(calendar).unwrap(), None).unwrap();
        assert_eq!(Calendar::new(calendar.written(), None).as_ref(), Ok(&calendar));
        Clock { now: Moment::on(40, 0).ok(), calendar: Some(calendar) }
    }

    /// A month of 7 days has a leap day too.
    fn clock(months: &[(&str, u64)], first_day: Option<&str>) -> Clock {
        let month =
            |&(name, days)| serde_json::json!({"name": name, "days": days, "leapEvery": (days == 7).then_some(3)});
        with(serde_json::json!({"months": Vec::from_iter(months.iter().map(month)), "firstDay": first_day}))
    }

    fn later(clock: &Clock, date: &str, duration: &str) -> String {
        let from = Clock { now: Some(clock.read(date).unwrap()), ..clock.clone() };
        clock.date_of(from.after(Advance::By(Span::fixed(duration).unwrap())).unwrap().day()).unwrap()
    }

    #[test]
    fn our_own_calendar_agrees_with_jiff() {
        let clock = with(serde_json::json!({"gregorian": true, "firstDay": "1599-12-31"}));
        for days in (0..400_000).step_by(97) {
            let date = jiff::civil::date(1599, 12, 31).checked_add(jiff::Span::new().days(days)).unwrap();
            let moment = clock.read(&format!("{date}T09:00")).unwrap();
            assert_eq!(moment.day(), days as u64 + 1);
            assert_eq!(clock.date_of(moment.day()).unwrap(), date.strftime("%A, %-d %B %Y").to_string());
        }
        assert_eq!(later(&clock, "27 Feb 1924", "2 days"), "Friday, 29 February 1924");
        assert_eq!(later(&clock, "1900-01-31", "1 month"), "Wednesday, 28 February 1900");
    }

    #[test]
    fn festivals_eras_and_weekdays() {
        let months = serde_json::json!([
            {"name": "Hammer", "days": 30}, {"name": "Meet", "days": 0, "leapEvery": 4}, {"name": "Dawn", "days": 30},
        ]);
        let clock = with(
            serde_json::json!({"months": months, "weekdays": ["Ash", "Oak"], "firstDay": "Oak, 30 Hammer 1492 DR"}),
        );
        assert_eq!(later(&clock, "30 Hammer 1492DR", "1 day"), "Ash, 1 Meet 1492 DR");
        assert_eq!(later(&clock, "30 Hammer 1493", "1 day"), "Oak, 1 Dawn 1493 DR");
        assert_eq!(later(&clock, "4 Hammer 1496 at dusk", "1 month"), "Oak, 4 Dawn 1496 DR");
        assert_eq!(clock.read("1 Meet"), clock.read("1 Meet 1496"));
        assert_eq!(clock.read("20 Dawn"), clock.read("20 Dawn 1493, midnight"));
    }

    fn northern() -> Clock {
        clock(&[("Thaw", 31), ("Frostfall", 30), ("Deep Winter", 5)], Some("3 Frostfall 1492"))
    }

    #[test]
    fn moments_read_as_people_write_them() {
        let cases = [
            ("day 3", "Day 3, 00:00 (5 Frostfall 1492)"),
            ("Day 3, 14:00", "Day 3, 14:00 (5 Frostfall 1492)"),
            ("2 pm, day 3", "Day 3, 14:00 (5 Frostfall 1492)"),
            ("the 5th of FROSTFALL, 1492 at 9:05", "Day 3, 09:05 (5 Frostfall 1492)"),
            ("Deep Winter 5, 1492", "Day 33, 00:00 (5 Deep Winter 1492)"),
            ("1. Thaw 1493 00:01", "Day 34, 00:01 (1 Thaw 1493)"),
            ("7 Thaw", "Day 40, 00:00 (7 Thaw 1493)"),
            ("dusk", "Day 40, 18:00 (7 Thaw 1493)"),
            ("tomorrow at 6:00:09", "Day 41, 06:00:09 (8 Thaw 1493)"),
            ("6 Thaw", "Day 105, 00:00 (6 Thaw 1494)"),
        ];
        for (given, shown) in cases {
            assert_eq!(northern().read(given).map(|moment| northern().show(moment)).as_deref(), Ok(shown), "{given}");
        }
    }

    #[test]
    fn refusals_name_the_cause() {
        let cases = [
            ("31 Frostfall 1492", "Frostfall has no day 31"),
            ("0 Thaw 1493", "no day 0"),
            ("3 Smarch 1492", "unknown month"),
            ("-3 Thaw 1493", "no date"),
            ("2 Frostfall 1492", "before day 1"),
            ("day 0", "no day 0"),
            ("day 100000001", "overflows"),
            ("day 99999999999999999999999", "overflows"),
            ("1 Thaw 999999999", "overflows"),
            ("1 Thaw 99999999999999999999", "overflows"),
            ("day 3 25:00", "no time of day"),
            ("Day 3, 14:00 (6 Frostfall 1492)", "does not fit"),
        ];
        for (given, cause) in cases {
            let message = northern().read(given).expect_err(given).to_string();
            assert!(message.contains(cause), "{given}: {message}");
        }
        for given in ["3 Thaw", "day -3", "day 3 late", "tomorrow", "3", ""] {
            assert!(Clock::default().read(given).expect_err(given).to_string().contains("not understood"));
        }
    }

    #[test]
    fn any_moment_reads_back_in_any_calendar() {
        let names =
            ["Thaw", "Thaw 2", "Deep Winter", "Winter", "Mørk (late)", "霜月", "Day", "The Fading", "Sun's Height"];
        let mut rng = StdRng::seed_from_u64(1);
        for _ in 0..2_000 {
            let count = rng.random_range(1..=names.len());
            let chosen: Vec<&str> = names.sample(&mut rng, count).copied().collect();
            let months: Vec<(&str, u64)> = chosen.into_iter().map(|name| (name, rng.random_range(1..60))).collect();
            let (name, days) = *months.choose(&mut rng).unwrap();
            let first_day = format!("{} {name} {}", rng.random_range(1..=days), rng.random_range(3..5_000));
            let clock = clock(&months, Some(&first_day));
            let moment = Moment::from_seconds(rng.random_range(0..1_u64 << 42) >> rng.random_range(0..42));
            let date = clock.calendar.as_ref().unwrap().date_of(moment.day());
            assert_eq!(clock.show(Moment::default()), format!("Day 1, 00:00 ({first_day})"));
            assert_eq!(clock.read(&clock.show(moment)), Ok(moment));
            assert_eq!(clock.read(&date).map(Moment::day), Ok(moment.day()), "{date}");
        }
    }
}
