//! Names for the days, and the length of a round.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::date_words::{DateWords, check_name};
use super::duration::Span;
use super::schema::{Name, unset_when_empty};
use super::years::{Date, Month, Years};
use super::{limits, text};
use crate::base::error::{At, Result, refusal, refuse};
use crate::base::pattern::pattern;

pub const USUAL_ROUND: u64 = 6;
const LONGEST_MONTH: u64 = 10_000;
const GREGORIAN_WEEK: [&str; 7] = ["Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"];

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Calendar {
    dates: Option<Dates>,
    weekdays: Vec<String>,
    /// Of day 1.
    first_weekday: usize,
    era: String,
    /// In seconds.
    pub round: u64,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
struct Dates {
    years: Years,
    /// The number of day 1.
    first: u64,
    /// If not, they are counted from 1 and never shown.
    has_years: bool,
}

/// A calendar as it is given, and as it is shown.
#[derive(Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct NewCalendar {
    #[schemars(transform = unset_when_empty)]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub months: Option<Vec<NewMonth>>,
    /// Our own world's months, instead.
    #[schemars(transform = unset_when_empty)]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub gregorian: Option<bool>,
    /// The date of day 1, e.g. "3 Frostfall 1492 DR" or "1924-02-27".
    #[serde(skip_serializing_if = "Option::is_none")]
    pub first_day: Option<String>,
    #[schemars(transform = unset_when_empty)]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub weekdays: Option<Vec<Name>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub era: Option<Name>,
    /// Default "6 seconds".
    #[serde(skip_serializing_if = "Option::is_none")]
    pub round: Option<String>,
}

#[derive(Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct NewMonth {
    pub name: Name,
    pub days: u64,
    /// A day more in years that divide by this.
    #[schemars(transform = unset_when_empty)]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub leap_every: Option<u64>,
}

fn checked_months(given: Vec<NewMonth>) -> Result<Vec<Month>> {
    if given.len() > limits::LIST || given.iter().all(|month| month.days == 0 && month.leap_every.is_some()) {
        refuse!(at = "months", "A calendar has from 1 to {}, and one has days in every year.", limits::LIST);
    }
    let mut months: Vec<Month> = Vec::new();
    for (at, NewMonth { name, days, leap_every }) in given.into_iter().enumerate() {
        let leap_every = leap_every.filter(|&years| years > 0);
        check_name(&name, months.iter().map(|month| &month.name), "month").at("name").at(("months", at))?;
        if days > LONGEST_MONTH || days == 0 && leap_every.is_none() {
            return Err(refusal!(at = "days", "It must be from 1 to {LONGEST_MONTH}.")).at(("months", at));
        }
        months.push(Month { name: name.trim().into(), days, leap_every });
    }
    Ok(months)
}

impl Calendar {
    /// What is not given stays as `old` has it. Without any first day, day 1 starts a year, and years are not counted.
    pub fn new(given: NewCalendar, old: Option<&Self>) -> Result<Self> {
        let old_years = old.and_then(|old| Some(old.dates.as_ref()?.years.clone()));
        let years = match (given.months, given.gregorian == Some(true)) {
            (Some(_), true) => refuse!(at = "gregorian", "months is given too.", hint = "Give one of them."),
            (Some(months), false) => Some(Years::Of(checked_months(months)?)),
            (None, true) => Some(Years::Gregorian),
            (None, false) => old_years.clone(),
        };
        let is_gregorian = years == Some(Years::Gregorian);
        let kept = old.filter(|_| is_gregorian == (old_years == Some(Years::Gregorian)));
        let mut calendar = Self {
            dates: None,
            weekdays: kept.map(|old| old.weekdays.clone()).unwrap_or_default(),
            first_weekday: kept.map_or(0, |old| old.first_weekday),
            era: kept.map(|old| old.era.clone()).unwrap_or_default(),
            round: old.map_or(USUAL_ROUND, |old| old.round),
        };
        if let Some(weekdays) = given.weekdays {
            calendar.weekdays.clear();
            for (at, name) in weekdays.iter().take(limits::LIST).enumerate() {
                check_name(name, calendar.weekdays.iter(), "weekday").at(("weekdays", at))?;
                calendar.weekdays.push(name.trim().into());
            }
        }
        if let Some(round) = given.round {
            calendar.round = match Span::fixed(&round).at("round")? {
                Span { years: 0, months: 0, rounds: 0, seconds } => seconds,
                _ => refuse!(at = "round", "It must be in seconds, minutes, hours or days."),
            };
        }
        let first_day = given.first_day.or_else(|| Some(old?.bare_date(1)).filter(|date| !date.is_empty()));
        match (years, first_day) {
            (Some(years), first_day) => calendar.start(years, first_day.as_deref()).at("firstDay")?,
            (None, Some(weekday)) => match calendar.weekdays.iter().position(|own| text::same(own, weekday.trim())) {
                Some(at) => calendar.first_weekday = at,
                None => refuse!(at = "months", "A calendar needs at least one, or gregorian: true."),
            },
            (None, None) => {}
        }
        if let Some(era) = given.era {
            calendar.era = era.trim().into();
        }
        Ok(calendar)
    }

    /// One from format 2, whose first day is counted from the start of its year.
    pub fn of_plain_months(months: Vec<(String, u64)>, day_of_year: u64, year: Option<u64>) -> Self {
        let years = Years::Of(months.into_iter().map(|(name, days)| Month { name, days, leap_every: None }).collect());
        let first = years.number_of(Date { year: year.unwrap_or(1), month: 0, day: day_of_year });
        let dates = Some(Dates { years, first, has_years: year.is_some() });
        Self { dates, weekdays: Vec::new(), first_weekday: 0, era: String::new(), round: USUAL_ROUND }
    }

    fn start(&mut self, years: Years, first_day: Option<&str>) -> Result<()> {
        let mut date = Date { year: 1, month: 0, day: 0 };
        let mut has_years = false;
        if years == Years::Gregorian && self.weekdays.len() != GREGORIAN_WEEK.len() {
            self.weekdays = GREGORIAN_WEEK.map(Into::into).into();
        }
        if let Some(given) = first_day {
            let read = |era: &str| DateWords { years: &years, weekdays: &self.weekdays, era }.read(given);
            let ending =
                pattern!(r"[0-9]\s*([^0-9\s,.][^0-9]*)$").captures(given).map(|found| found[1].trim().to_owned());
            let written = match (read(&self.era), ending) {
                (Err(refusal), Some(era)) => {
                    let written = read(&era).ok().filter(|written| written.year.is_some()).ok_or(refusal)?;
                    self.era = era;
                    written
                }
                (written, _) => written?,
            };
            has_years = written.year.is_some();
            date = written.in_year(written.year.unwrap_or(1), &years)?;
            self.first_weekday = written.weekday.unwrap_or(self.first_weekday);
        }
        let first = years.number_of(date);
        if years == Years::Gregorian {
            if !has_years {
                refuse!("Our own world's calendar needs it, with a year, such as \"1924-02-27\".");
            }
            // Year 0 starts on a Saturday, and the week on Monday.
            self.first_weekday = ((first + 5) % 7) as usize;
        }
        self.dates = Some(Dates { years, first, has_years });
        Ok(())
    }

    /// [`Self::new`] makes the same calendar of it.
    pub fn written(&self) -> NewCalendar {
        let years = self.dates.as_ref().map(|dates| &dates.years);
        let month = |own: &Month| NewMonth { name: Name(own.name.clone()), days: own.days, leap_every: own.leap_every };
        let first_day = self.date_of(1);
        let dated = first_day.strip_suffix(&self.era).filter(|_| self.era.contains(|c: char| c.is_ascii_digit()));
        NewCalendar {
            months: if let Some(Years::Of(months)) = years { Some(months.iter().map(month).collect()) } else { None },
            gregorian: (years == Some(&Years::Gregorian)).then_some(true),
            first_day: Some(dated.unwrap_or(&first_day).trim().to_owned()).filter(|date| !date.is_empty()),
            weekdays: (!self.weekdays.is_empty()).then(|| self.weekdays.iter().cloned().map(Name).collect()),
            era: (!self.era.is_empty()).then(|| Name(self.era.clone())),
            round: (self.round != USUAL_ROUND).then(|| Span { seconds: self.round, ..Span::default() }.to_string()),
        }
    }

    pub fn has_dates(&self) -> bool {
        self.dates.is_some()
    }

    /// `5 Frostfall 1492`. Empty without months.
    pub fn bare_date(&self, day: u64) -> String {
        let Some(dates) = &self.dates else { return String::new() };
        let date = dates.date_of(day);
        let year = if dates.has_years { format!(" {}", date.year) } else { String::new() };
        format!("{} {}{year}", date.day + 1, dates.years.month_names().get(date.month).unwrap_or(&""))
    }

    /// `Moonday, 5 Frostfall 1492 DR`, as far as it has those parts.
    pub fn date_of(&self, day: u64) -> String {
        let mut date = self.bare_date(day);
        if !self.era.is_empty() && self.dates.as_ref().is_some_and(|dates| dates.has_years) {
            date = format!("{date} {}", self.era);
        }
        match (self.first_weekday as u64 + day.saturating_sub(1)).checked_rem(self.weekdays.len() as u64) {
            Some(at) if date.is_empty() => self.weekdays[at as usize].clone(),
            Some(at) => format!("{}, {date}", self.weekdays[at as usize]),
            None => date,
        }
    }

    /// The clock's day that has this date. Without a year, it is the first such day from `today` on.
    pub fn day_of(&self, given: &str, today: u64) -> Result<u64> {
        let Some(dates) = &self.dates else { refuse!("This calendar has no months.") };
        let written = DateWords { years: &dates.years, weekdays: &self.weekdays, era: &self.era }.read(given)?;
        let number_in = |year: u64| Result::<_>::Ok(dates.years.number_of(written.in_year(year, &dates.years)?));
        let number = match (written.year, dates.has_years) {
            (Some(_), false) => {
                refuse!("This calendar counts no years.", hint = "Leave the year out, or give firstDay one.")
            }
            (Some(year), true) => number_in(year)?,
            (None, _) => {
                // A leap day can be some years away.
                let this_year = dates.date_of(today).year;
                let mut coming = (this_year..this_year + 100).filter_map(|year| number_in(year).ok());
                coming.find(|number| number + 1 >= dates.first + today).map_or_else(|| number_in(this_year), Ok)?
            }
        };
        let since = number.checked_sub(dates.first);
        Ok(1 + since.ok_or_else(|| refusal!("It is before day 1, which is {}.", self.date_of(1)))?)
    }

    /// How many days so many years and months have, from `day` on.
    pub(super) fn days_in(&self, day: u64, years: u64, months: u64) -> Option<u64> {
        let dates = self.dates.as_ref()?;
        let later = dates.years.later(dates.date_of(day), years, months)?;
        Some(dates.years.number_of(later).saturating_sub(dates.first + day - 1))
    }
}

impl Dates {
    fn date_of(&self, day: u64) -> Date {
        self.years.date_of(self.first + day.saturating_sub(1))
    }
}
