//! Dice, and the source of all randomness in play.

mod chance;
mod expression;
mod notation;
mod roll;
mod surprises;
mod throw;

pub use self::chance::Chance;
pub use self::expression::Faces;
pub use self::roll::{Die, Fate, Roll};
pub use self::throw::Throw;

#[cfg(test)]
mod tests;
