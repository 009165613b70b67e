//! What a notation says.

use std::fmt;
use std::ops::RangeInclusive;

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Expression {
    Constant(i64),
    Dice(Pool),
    Negative(Box<Self>),
    /// What is subtracted is negative.
    Sum(Vec<Self>),
    Product(Box<Self>, Box<Self>),
    /// Rounded down.
    Quotient(Box<Self>, Box<Self>),
    /// `{a,b}kh`: each member's total is one value.
    Group(Vec<Self>, Tally),
    /// `{2d6+1d8+1}kh2`: each die is one value, and the constant is added to the sum, or to each die that is counted.
    Pooled(Vec<Pool>, i64, Tally),
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Pool {
    pub count: usize,
    pub faces: Faces,
    pub rerolls: Vec<Reroll>,
    pub explosion: Option<Explosion>,
    pub tally: Tally,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Faces {
    Numbered(i64),
    Fudge,
}

impl Faces {
    pub fn range(self) -> RangeInclusive<i64> {
        match self {
            Self::Numbered(sides) => 1..=sides,
            Self::Fudge => -1..=1,
        }
    }
}

impl fmt::Display for Faces {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Numbered(sides) => write!(f, "d{sides}"),
            Self::Fudge => f.write_str("dF"),
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Reroll {
    pub when: Comparison,
    pub once: bool,
}

/// What the highest face does.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Explosion {
    AddsADie,
    AddsToItself,
}

/// How several values become one.
#[derive(Debug, Default, Clone, Copy, PartialEq, Eq)]
pub struct Tally {
    pub selection: Option<Selection>,
    /// Counts the kept values that pass, instead of adding them.
    pub target: Option<Comparison>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Selection {
    KeepHighest(usize),
    KeepLowest(usize),
    DropHighest(usize),
    DropLowest(usize),
}

/// Read literally: `<3` is 1 and 2.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Comparison {
    AtLeast(i64),
    AtMost(i64),
    Above(i64),
    Below(i64),
    Exactly(i64),
}

impl Comparison {
    pub fn passing(self) -> RangeInclusive<i64> {
        match self {
            Self::AtLeast(number) => number..=i64::MAX,
            Self::AtMost(number) => i64::MIN..=number,
            Self::Above(number) => number + 1..=i64::MAX,
            Self::Below(number) => i64::MIN..=number - 1,
            Self::Exactly(number) => number..=number,
        }
    }

    pub fn holds(self, value: i64) -> bool {
        self.passing().contains(&value)
    }
}

impl fmt::Display for Comparison {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::AtLeast(number) => write!(f, ">={number}"),
            Self::AtMost(number) => write!(f, "<={number}"),
            Self::Above(number) => write!(f, ">{number}"),
            Self::Below(number) => write!(f, "<{number}"),
            Self::Exactly(number) => write!(f, "={number}"),
        }
    }
}
