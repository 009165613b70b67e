//! Names for the days.

use serde::{Deserialize, Serialize};

use super::text;
use crate::base::error::{At, Result, refusal, refuse};

const LONGEST_MONTH: u64 = 10_000;
const LAST_YEAR: u64 = 1_000_000_000;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Month {
    pub name: String,
    pub days: u64,
}

/// Every year has the same months.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Calendar {
    months: Vec<Month>,
    /// The date of day 1.
    first: Date,
}

#[derive(Debug, Default, Clone, Copy, PartialEq, Serialize, Deserialize)]
struct Date {
    /// From 0.
    day_of_year: u64,
    year: Option<u64>,
}

/// Its words, numbers and signs, without what only joins them.
fn tokens(text: &str) -> Vec<String> {
    text::pieces(&text::fold(text))
        .filter(|piece| ![",", "."].contains(&piece.text))
        .map(|piece| piece.text.into())
        .collect()
}

/// `None` if there is anything but numbers such as `3` and `3rd`, and filler.
fn numbers(tokens: &[String]) -> Option<Vec<u64>> {
    let number = |token: &String| {
        let digits = ["st", "nd", "rd", "th"].iter().find_map(|ending| token.strip_suffix(ending)).unwrap_or(token);
        let is_number = !digits.is_empty() && digits.bytes().all(|byte| byte.is_ascii_digit());
        is_number.then(|| digits.parse().unwrap_or(u64::MAX))
    };
    tokens.iter().filter(|token| !["the", "of", "year"].contains(&token.as_str())).map(number).collect()
}

impl Month {
    /// `name` and the `earlier` months' are as [`tokens`].
    fn check(&self, name: &Vec<String>, earlier: &[Vec<String>]) -> Result<()> {
        if numbers(name).is_some() {
            refuse!(at = "name", "It needs a word in it, to be told from a day or a year.");
        }
        if earlier.contains(name) {
            refuse!(at = "name", "Another month is called \"{}\" too.", self.name);
        }
        if !(1..=LONGEST_MONTH).contains(&self.days) {
            refuse!(at = "days", "It must be from 1 to {LONGEST_MONTH}.");
        }
        Ok(())
    }
}

impl Calendar {
    /// Without `first_day`, day 1 is the first of the first month, and years are not counted.
    pub fn new(months: Vec<Month>, first_day: Option<&str>) -> Result<Self> {
        if months.is_empty() {
            refuse!(at = "months", "A calendar needs at least one.");
        }
        let names: Vec<Vec<String>> = months.iter().map(|month| tokens(&month.name)).collect();
        for (at, (month, name)) in months.iter().zip(&names).enumerate() {
            month.check(name, &names[..at]).at(("months", at))?;
        }
        let months = months.into_iter().map(|month| Month { name: month.name.trim().into(), ..month }).collect();
        let mut calendar = Self { months, first: Date::default() };
        if let Some(date) = first_day {
            calendar.first = calendar.read(date).at("firstDay")?;
        }
        Ok(calendar)
    }

    pub fn months(&self) -> &[Month] {
        &self.months
    }

    fn year_length(&self) -> u64 {
        self.months.iter().map(|month| month.days).sum::<u64>().max(1)
    }

    /// `5 Frostfall 1492`.
    pub fn date_of(&self, day: u64) -> String {
        let days = self.first.day_of_year + day.saturating_sub(1);
        let year = self.first.year.map(|year| format!(" {}", year + days / self.year_length())).unwrap_or_default();
        let mut rest = days % self.year_length();
        for month in &self.months {
            if rest < month.days {
                return format!("{} {}{year}", rest + 1, month.name);
            }
            rest -= month.days;
        }
        String::new()
    }

    /// The clock's day that has this date. Without a year, it is the first such day from `today` on.
    pub fn day_of(&self, given: &str, today: u64) -> Result<u64> {
        let date = self.read(given)?;
        let length = self.year_length();
        match (date.year, self.first.year) {
            (None, _) => {
                let today_of_year = (self.first.day_of_year + today - 1) % length;
                Ok(today + (date.day_of_year + length - today_of_year) % length)
            }
            (Some(_), None) => {
                refuse!("This calendar counts no years.", hint = "Leave the year out, or give firstDay one.")
            }
            (Some(year), Some(first_year)) => {
                let [days, first] =
                    [(year, date), (first_year, self.first)].map(|(year, date)| year * length + date.day_of_year);
                let since = days.checked_sub(first);
                Ok(1 + since.ok_or_else(|| refusal!("It is before day 1, which is {}.", self.date_of(1)))?)
            }
        }
    }

    /// `3 Frostfall 1492`, `the 3rd of Frostfall` or `Frostfall 3, 1492`.
    fn read(&self, given: &str) -> Result<Date> {
        let given_tokens = tokens(given);
        // Of "Month 1" and "Month", the longer name is meant.
        let mut readings = Vec::new();
        for (index, month) in self.months.iter().enumerate() {
            let name = tokens(&month.name);
            for at in (0..given_tokens.len()).filter(|&at| given_tokens[at..].starts_with(&name)) {
                let before = numbers(&given_tokens[..at]);
                let after = numbers(&given_tokens[at + name.len()..]);
                match (before.as_deref(), after.as_deref()) {
                    (Some([day]), Some([])) | (Some([]), Some([day])) => readings.push((name.len(), index, *day, None)),
                    (Some([day]), Some([year])) | (Some([]), Some([day, year])) => {
                        readings.push((name.len(), index, *day, Some(*year)));
                    }
                    _ => {}
                }
            }
        }
        let Some((_, index, day, year)) = readings.into_iter().max() else { return Err(self.not_a_date(given)) };
        let month = &self.months[index];
        if !(1..=month.days).contains(&day) {
            refuse!("{} has no day {day}: it has {} days.", month.name, month.days);
        }
        if year > Some(LAST_YEAR) {
            refuse!("The year overflows the calendar, whose last is {LAST_YEAR}.");
        }
        Ok(Date { day_of_year: self.months[..index].iter().map(|month| month.days).sum::<u64>() + day - 1, year })
    }

    fn not_a_date(&self, given: &str) -> crate::base::error::Error {
        let names: Vec<String> = self.months.iter().take(24).map(|month| month.name.clone()).collect();
        refusal!(
            "\"{}\" has an unknown month, or is no date like \"{}\". The months are {}.",
            text::clip(given.trim(), 60),
            self.date_of(1),
            text::listed(&names)
        )
    }
}
