//! Work on the save as a whole.

mod embedding;
pub mod open;
mod save;
