//! What a notation says.

use crate::model::{Comparison, Faces};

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
