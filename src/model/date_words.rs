//! Dates as people write them.

use super::text;
use super::years::{Date, LAST_YEAR, Years};
use crate::base::error::{Result, refusal, refuse};
use crate::base::pattern::pattern;

/// The words that a calendar's dates may have.
pub struct DateWords<'a> {
    pub years: &'a Years,
    pub weekdays: &'a [String],
    pub era: &'a str,
}

/// The month and the weekday count from 0, and the day as it is written.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub struct WrittenDate {
    month: usize,
    day: u64,
    pub year: Option<u64>,
    pub weekday: Option<usize>,
}

/// Its words, numbers and signs, without what only joins them.
fn tokens(text: &str) -> Vec<String> {
    let folded = text::fold(text);
    let parted = pattern!(r"([0-9])(\p{L})").replace_all(&folded, "$1 $2");
    text::pieces(&parted).filter(|piece| ![",", "."].contains(&piece.text)).map(|piece| piece.text.into()).collect()
}

/// `None` if there is anything but numbers and filler.
fn numbers(tokens: &[String]) -> Option<Vec<u64>> {
    let is_filler = |token: &str| ["the", "of", "year", "st", "nd", "rd", "th"].contains(&token);
    let number =
        |token: &String| token.bytes().all(|byte| byte.is_ascii_digit()).then(|| token.parse().unwrap_or(u64::MAX));
    tokens.iter().filter(|token| !is_filler(token)).map(number).collect()
}

pub fn check_name<'a>(name: &str, mut earlier: impl Iterator<Item = &'a String>, what: &str) -> Result<()> {
    let own = tokens(name);
    if numbers(&own).is_some() {
        refuse!("It needs a word in it, to be told from a day or a year.");
    }
    if earlier.any(|other| tokens(other) == own) {
        refuse!("Another {what} is called \"{name}\" too.");
    }
    Ok(())
}

impl DateWords<'_> {
    /// `3 Frostfall 1492 DR`, `Moonday, the 3rd of Frostfall`, `Frostfall 3, 1492`, and of our own `1924-02-27`.
    pub fn read(&self, given: &str) -> Result<WrittenDate> {
        let is_gregorian = *self.years == Years::Gregorian;
        let iso = pattern!(r"^[\s,]*([0-9]{1,9})-(0?[1-9]|1[0-2])-([0-9]{1,2})[\s,]*$").captures(given);
        if let Some(found) = iso.filter(|_| is_gregorian) {
            let [year, month, day] = found.extract().1.map(|digits| digits.parse().unwrap_or(1));
            return Ok(WrittenDate { month: month as usize - 1, day, year: Some(year), weekday: None });
        }
        let whole = tokens(text::prefix(given, 1_000));
        let names = self.years.month_names();
        let mut spellings: Vec<(usize, Vec<String>)> = names.iter().map(|name| tokens(name)).enumerate().collect();
        if is_gregorian {
            spellings.extend(names.iter().map(|name| tokens(text::prefix(name, 3))).enumerate());
        }
        let mut starts = vec![(None, &whole[..])];
        for (at, weekday) in self.weekdays.iter().enumerate() {
            starts.extend(whole.strip_prefix(&tokens(weekday)[..]).map(|rest| (Some(at), rest)));
        }
        let era = tokens(self.era);
        // Year 0 is a leap year of every month.
        let longest = self.years.month_lengths(0);
        let mut readings = Vec::new();
        for (weekday, rest) in starts {
            for (month, name) in &spellings {
                let is_festival = longest[*month] == 1;
                for at in (0..rest.len()).filter(|&at| rest[at..].starts_with(name)) {
                    let after = &rest[at + name.len()..];
                    let after = after.strip_suffix(&era[..]).or(after.strip_prefix(&era[..])).unwrap_or(after);
                    let (day, year) = match (numbers(&rest[..at]).as_deref(), numbers(after).as_deref()) {
                        (Some([]), Some([])) if is_festival => (1, None),
                        (Some([]), Some([year @ (2..)])) if is_festival => (1, Some(*year)),
                        (Some([day]), Some([])) | (Some([]), Some([day])) => (*day, None),
                        (Some([day]), Some([year])) | (Some([]), Some([day, year])) => (*day, Some(*year)),
                        _ => continue,
                    };
                    readings.push((name.len(), WrittenDate { month: *month, day, year, weekday }));
                }
            }
        }
        // Of "Month 1" and "Month", the longer name is meant.
        readings.into_iter().max().map(|(_, date)| date).ok_or_else(|| {
            refusal!(
                "\"{}\" has an unknown month, or is no date like \"1 {} 1492\". The months are {}.",
                text::clip(given.trim(), 60),
                names.first().unwrap_or(&""),
                text::listed(&Vec::from_iter(names.iter().take(24).map(ToString::to_string)))
            )
        })
    }
}

impl WrittenDate {
    pub fn in_year(&self, year: u64, years: &Years) -> Result<Date> {
        if year > LAST_YEAR {
            refuse!("The year overflows the calendar, whose last is {LAST_YEAR}.");
        }
        let length = years.month_lengths(year)[self.month];
        if !(1..=length).contains(&self.day) {
            refuse!("{} has no day {}: it has {length} days.", years.month_names()[self.month], self.day);
        }
        Ok(Date { year, month: self.month, day: self.day - 1 })
    }
}
