use std::fmt;

use serde::{Deserialize, Serialize};

/// Milliseconds since the Unix epoch. Displays as `2026-12-25T05:41:08.826Z`.
#[derive(Debug, Default, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Timestamp(i64);

const DAY: i64 = 24 * 60 * 60 * 1_000;

impl From<std::time::SystemTime> for Timestamp {
    fn from(time: std::time::SystemTime) -> Self {
        Self(jiff::Timestamp::try_from(time).unwrap_or_default().as_millisecond())
    }
}

impl Timestamp {
    pub fn now() -> Self {
        Self(jiff::Timestamp::now().as_millisecond())
    }

    pub fn from_millis(millis: i64) -> Self {
        Self(millis)
    }

    pub fn millis_since(self, earlier: Self) -> i64 {
        self.0.saturating_sub(earlier.0)
    }

    /// The start of its day, in UTC.
    pub fn midnight(self) -> Self {
        Self(self.0 - self.0.rem_euclid(DAY))
    }

    pub fn an_hour_later(self) -> Self {
        Self(self.0.saturating_add(DAY / 24))
    }

    pub fn a_day_later(self) -> Self {
        Self(self.0.saturating_add(DAY))
    }

    /// Reads RFC 3339, or a date and time without a zone (as SQLite writes them) as UTC.
    pub fn parse(text: &str) -> Option<Self> {
        let zoned = text.parse::<jiff::Timestamp>().ok();
        let instant = zoned.or_else(|| {
            let civil = text.parse::<jiff::civil::DateTime>().ok()?;
            jiff::tz::Offset::UTC.to_timestamp(civil).ok()
        })?;
        Some(Self(instant.as_millisecond()))
    }
}

impl fmt::Display for Timestamp {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let instant = jiff::Timestamp::from_millisecond(self.0).unwrap_or_default();
        write!(f, "{instant:.3}")
    }
}

#[cfg(test)]
mod tests {
    use super::Timestamp;

    #[test]
    fn always_shows_three_decimals() {
        for (given, shown) in [
            ("2026-12-25T05:41:08.826Z", "2026-12-25T05:41:08.826Z"),
            ("2026-12-25T05:41:08Z", "2026-12-25T05:41:08.000Z"),
            ("2026-12-25 05:41:08", "2026-12-25T05:41:08.000Z"),
        ] {
            assert_eq!(Timestamp::parse(given).unwrap().to_string(), shown);
        }
    }
}
