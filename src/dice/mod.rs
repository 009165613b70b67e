//! Dice, and the source of all randomness in play.

mod chance;
mod expression;
mod notation;
mod roll;
mod surprises;
mod table;
mod throw;

pub use self::chance::{Chance, Dice};
pub use self::table::{Piece, Table, pieces_of};
pub use self::throw::Throw;

#[cfg(test)]
mod tests;
