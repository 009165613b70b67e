//! The arithmetic of months and years. Days are numbered from the first of year 0.

use jiff::civil;
use serde::{Deserialize, Serialize};

pub const LAST_YEAR: u64 = 1_000_000_000;
const GREGORIAN_MONTHS: &str = "January February March April May June July August September October November December";
/// Our own calendar repeats after so many years, and `jiff` ends before our clock does.
const CYCLE_YEARS: u64 = 400;
const CYCLE_DAYS: u64 = 146_097;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Month {
    pub name: String,
    pub days: u64,
    /// It has a day more in the years that divide by this.
    pub leap_every: Option<u64>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum Years {
    Gregorian,
    /// At least one month has a day in every year.
    Of(Vec<Month>),
}

/// The month and the day count from 0.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Date {
    pub year: u64,
    pub month: usize,
    pub day: u64,
}

fn in_first_cycle(year: u64, month: usize) -> civil::Date {
    civil::Date::new((year % CYCLE_YEARS) as i16, month as i8 + 1, 1).unwrap_or_default()
}

impl Years {
    pub fn month_names(&self) -> Vec<&str> {
        match self {
            Self::Gregorian => GREGORIAN_MONTHS.split(' ').collect(),
            Self::Of(months) => months.iter().map(|month| month.name.as_str()).collect(),
        }
    }

    pub fn month_lengths(&self, year: u64) -> Vec<u64> {
        let length =
            |month: &Month| month.days + u64::from(month.leap_every.is_some_and(|own| year.is_multiple_of(own)));
        match self {
            Self::Gregorian => (0..12).map(|month| in_first_cycle(year, month).days_in_month() as u64).collect(),
            Self::Of(months) => months.iter().map(length).collect(),
        }
    }

    fn days_before(&self, year: u64) -> u64 {
        match self {
            Self::Gregorian => {
                let within = in_first_cycle(year, 0).duration_since(in_first_cycle(0, 0)).as_hours() / 24;
                year / CYCLE_YEARS * CYCLE_DAYS + within.unsigned_abs()
            }
            Self::Of(months) => months
                .iter()
                .map(|month| year * month.days + month.leap_every.map_or(0, |own| year.div_ceil(own)))
                .sum(),
        }
    }

    pub fn number_of(&self, date: Date) -> u64 {
        self.days_before(date.year) + self.month_lengths(date.year).iter().take(date.month).sum::<u64>() + date.day
    }

    pub fn date_of(&self, number: u64) -> Date {
        let year = first_where(2 * LAST_YEAR, |year| self.days_before(year + 1) > number);
        let mut date = Date { year, month: 0, day: number - self.days_before(year) };
        for length in self.month_lengths(year) {
            if date.day < length {
                break;
            }
            date.day -= length;
            date.month += 1;
        }
        date
    }

    /// The same day of a later month, or its last. A festival of one day does not count as a month.
    pub fn later(&self, mut date: Date, years: u64, months: u64) -> Option<Date> {
        if months > 0 {
            let counted = self.full_months();
            let place = counted.iter().rposition(|&month| month <= date.month);
            if !counted.contains(&date.month) {
                date.day = u64::MAX;
            }
            let next = place.map_or(months - 1, |place| months.saturating_add(place as u64));
            date.year = date.year.checked_add(next / counted.len() as u64)?;
            date.month = counted[(next % counted.len() as u64) as usize];
        }
        date.year = date.year.checked_add(years).filter(|&year| year < 2 * LAST_YEAR)?;
        date.day = date.day.min(self.month_lengths(date.year)[date.month].saturating_sub(1));
        Some(date)
    }

    fn full_months(&self) -> Vec<usize> {
        let Self::Of(months) = self else { return (0..12).collect() };
        let has_longer = months.iter().any(|month| month.days > 1);
        (0..months.len()).filter(|&at| months[at].days > 1 || !has_longer).collect()
    }
}

/// The lowest number below `end` for which `holds`, which also holds for all after it. Else `end`.
pub fn first_where(mut end: u64, holds: impl Fn(u64) -> bool) -> u64 {
    let mut start = 0;
    while start < end {
        let middle = start.midpoint(end);
        if holds(middle) {
            end = middle;
        } else {
            start = middle + 1;
        }
    }
    start
}
