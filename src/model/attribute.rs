//! Attributes, their bounds, and sums that read back as a person expects.

use std::cmp::Ordering;
use std::fmt;

use rust_decimal::Decimal;
use serde::{Deserialize, Serialize};
use serde_json::Value;

/// With neither a value nor a bound, it only keeps the place of one that players still see.
#[derive(Debug, Default, Clone, PartialEq, Serialize, Deserialize)]
pub struct Attribute {
    pub name: String,
    pub value: Option<Scalar>,
    pub min: Option<Scalar>,
    pub max: Option<Scalar>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum Scalar {
    Integer(i64),
    /// Always finite.
    Float(f64),
    Text(String),
}

/// Above this, a float no longer holds every whole number.
const EXACT_FLOATS: f64 = 9_007_199_254_740_992.0;

impl Scalar {
    /// A number if `text` is spelled as a JSON number. A whole number too long to keep every
    /// digit stays text.
    pub fn parse(text: &str) -> Self {
        let number = text.parse::<serde_json::Number>().ok();
        match (number.as_ref().and_then(|n| n.as_i64()), number) {
            (Some(whole), _) => Self::Integer(whole),
            (None, Some(_)) if text.contains(['.', 'e', 'E']) => {
                Self::from_float(text.parse().unwrap_or(f64::NAN)).unwrap_or_else(|| Self::Text(text.into()))
            }
            _ => Self::Text(text.into()),
        }
    }

    pub fn from_float(value: f64) -> Option<Self> {
        if value.fract() == 0.0 && value.abs() < EXACT_FLOATS {
            Some(Self::Integer(value as i64))
        } else {
            value.is_finite().then_some(Self::Float(value))
        }
    }

    /// `None` if either is text or the sum overflows.
    pub fn checked_add(&self, other: &Self) -> Option<Self> {
        if let (Self::Integer(a), Self::Integer(b)) = (self, other) {
            return a.checked_add(*b).map(Self::Integer);
        }
        let a = self.as_float()?;
        let b = other.as_float()?;
        let decimal = |value: &Self| Decimal::from_str_exact(&value.to_string()).ok();
        let exact = decimal(self).zip(decimal(other)).and_then(|(a, b)| a.checked_add(b));
        Self::from_float(exact.and_then(|sum| sum.to_string().parse().ok()).unwrap_or(a + b))
    }

    /// A sum that overflows stays as it was, and so does a text. One of whole numbers stops at the largest.
    pub fn plus_times(&self, amount: &Self, times: u64) -> Self {
        if let (Self::Integer(own), Self::Integer(amount)) = (self, amount) {
            return Self::Integer(own.saturating_add(amount.saturating_mul(times.try_into().unwrap_or(i64::MAX))));
        }
        let exact = Decimal::from_str_exact(&amount.to_string()).ok().and_then(|own| own.checked_mul(times.into()));
        let product =
            exact.and_then(|own| own.to_string().parse().ok()).or(amount.as_float().map(|own| own * times as f64));
        product
            .and_then(Self::from_float)
            .and_then(|product| self.checked_add(&product))
            .unwrap_or_else(|| self.clone())
    }

    /// `None` if it is text, or overflows.
    pub fn negated(&self) -> Option<Self> {
        match self {
            Self::Integer(value) => value.checked_neg().map(Self::Integer),
            Self::Float(value) => Some(Self::Float(-value)),
            Self::Text(_) => None,
        }
    }

    /// `None` if either is text.
    pub fn compare(&self, other: &Self) -> Option<Ordering> {
        match (self, other) {
            (Self::Integer(a), Self::Integer(b)) => Some(a.cmp(b)),
            _ => self.as_float()?.partial_cmp(&other.as_float()?),
        }
    }

    pub fn is_below(&self, other: &Self) -> bool {
        self.compare(other) == Some(Ordering::Less)
    }

    /// `None` if either is text or the difference overflows.
    pub fn distance(&self, other: &Self) -> Option<Self> {
        let (high, low) = if self.is_below(other) { (other, self) } else { (self, other) };
        high.checked_add(&low.negated()?)
    }

    fn as_float(&self) -> Option<f64> {
        match self {
            Self::Integer(value) => Some(*value as f64),
            Self::Float(value) => Some(*value),
            Self::Text(_) => None,
        }
    }

    pub fn to_json(&self) -> Value {
        match self {
            Self::Integer(value) => (*value).into(),
            Self::Float(value) => (*value).into(),
            Self::Text(value) => value.as_str().into(),
        }
    }
}

impl Attribute {
    pub fn new(name: String, value: Scalar) -> Self {
        Self { name, value: Some(value), ..Self::default() }
    }

    pub fn unset(name: &str) -> Self {
        Self { name: name.into(), ..Self::default() }
    }

    pub fn is_unset(&self) -> bool {
        self.value.is_none() && !self.is_bounded()
    }

    pub fn is_number(&self) -> bool {
        matches!(self.value, Some(Scalar::Integer(_) | Scalar::Float(_)))
    }

    pub fn is_bounded(&self) -> bool {
        self.min.is_some() || self.max.is_some()
    }

    pub fn is_at_min(&self) -> bool {
        self.min.is_some() && self.value == self.min
    }

    pub fn keep_within_bounds(&mut self) {
        match (&self.value, &self.min, &self.max) {
            (Some(value), Some(min), _) if value.is_below(min) => self.value = Some(min.clone()),
            (Some(value), _, Some(max)) if max.is_below(value) => self.value = Some(max.clone()),
            _ => {}
        }
    }

    /// Empty if it has no value.
    pub fn text(&self) -> String {
        self.value.as_ref().map(Scalar::to_string).unwrap_or_default()
    }

    /// About what it takes in an answer.
    pub fn text_bytes(&self) -> usize {
        self.name.len() + self.text().len()
    }
}

impl fmt::Display for Scalar {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Text(text) => f.write_str(text),
            number => number.to_json().fmt(f),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::Scalar;

    fn sum(a: &str, b: &str) -> Option<String> {
        Scalar::parse(a).checked_add(&Scalar::parse(b)).map(|sum| sum.to_string())
    }

    #[test]
    fn sums_are_decimal() {
        assert_eq!(sum("0.1", "0.2").unwrap(), "0.3");
        assert_eq!(sum("19.99", "-9.99").unwrap(), "10");
        assert_eq!(sum("1.1", "2.2").unwrap(), "3.3");
    }

    #[test]
    fn overflow_and_text_have_no_sum() {
        assert_eq!(sum("9223372036854775807", "1"), None);
        assert_eq!(sum("1e308", "1e308"), None);
        assert_eq!(sum("many", "1"), None);
    }

    #[test]
    fn only_json_numbers_are_numbers() {
        assert_eq!(Scalar::parse("7.0"), Scalar::Integer(7));
        for text in ["007", "+5", " 5", "1e999", "NaN", "12345678901234567890123", "3/4"] {
            assert_eq!(Scalar::parse(text), Scalar::Text(text.into()));
        }
    }
}
