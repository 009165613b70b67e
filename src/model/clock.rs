//! A world's clock, and moments as people write them.

use serde::{Deserialize, Serialize};

use super::calendar::Calendar;
use super::moment::{Moment, split_time_of_day};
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
        match &self.calendar {
            Some(calendar) => format!("{moment} ({})", calendar.date_of(moment.day())),
            None => moment.to_string(),
        }
    }

    pub fn show_now(&self) -> Option<String> {
        self.now.map(|now| self.show(now))
    }

    /// `day 3`, a date, or both as [`Self::show`] has them; each with or without a time of day.
    pub fn read(&self, given: &str) -> Result<Moment> {
        let (minute, rest) = split_time_of_day(&text::lower(given.trim()))?;
        let numbered = pattern!(r"(?s)^[\s,]*day\s*([0-9]+)[\s,]*(?:\((.*)\))?\s*$").captures(&rest);
        let day = match (&numbered, &self.calendar) {
            (Some(found), _) => found[1].parse().unwrap_or(u64::MAX),
            (None, _) if minute.is_some() && rest.trim().is_empty() => {
                refuse!(
                    "It has no day.",
                    hint =
                        "Write, say, \"day 3 14:00\"; or give \"14:00\" as a duration, for the next time that it is."
                )
            }
            (None, Some(calendar)) => calendar.day_of(&rest, self.now.unwrap_or_default().day())?,
            (None, None) => refuse!(
                "\"{}\" is not understood as a moment.",
                text::clip(given, 60),
                hint = "Write \"day 3\" or \"day 3 14:00\". A date needs a calendar, which update_world sets."
            ),
        };
        let moment = Moment::on(day, minute.unwrap_or(0))?;
        match (numbered.as_ref().and_then(|found| found.get(2)), &self.calendar) {
            (None, _) => Ok(moment),
            (Some(date), Some(calendar)) if calendar.day_of(date.as_str(), day)? == day => Ok(moment),
            (Some(_), _) => refuse!("The date in brackets does not fit: that moment is {}.", self.show(moment)),
        }
    }
}

#[cfg(test)]
mod tests {
    use rand::prelude::*;

    use super::*;
    use crate::model::Month;

    fn clock(months: &[(&str, u64)], first_day: Option<&str>) -> Clock {
        let months = months.iter().map(|&(name, days)| Month { name: name.into(), days }).collect();
        Clock { now: Moment::on(40, 0).ok(), calendar: Some(Calendar::new(months, first_day).unwrap()) }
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
            ("14:00", "no day"),
            ("Day 3, 14:00 (6 Frostfall 1492)", "does not fit"),
        ];
        for (given, cause) in cases {
            let message = northern().read(given).expect_err(given).to_string();
            assert!(message.contains(cause), "{given}: {message}");
        }
        for given in ["3 Thaw", "day -3", "day 3 dusk", "tomorrow", "3", ""] {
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
            let moment = Moment::from_minutes(rng.random_range(0..1_u64 << 36) >> rng.random_range(0..36));
            let date = clock.calendar.as_ref().unwrap().date_of(moment.day());
            assert_eq!(clock.show(Moment::default()), format!("Day 1, 00:00 ({first_day})"));
            assert_eq!(clock.read(&clock.show(moment)), Ok(moment));
            assert_eq!(clock.read(&date).map(Moment::day), Ok(moment.day()), "{date}");
        }
    }
}
