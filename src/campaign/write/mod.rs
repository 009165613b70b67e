//! The writes, and their rules.

pub mod arrival;
pub mod batch;
pub mod corrections;
mod dating;
mod exposure;
pub mod history;
mod mentions;
pub mod records;
pub mod reimport;
pub mod request;
pub mod rolls;
pub mod rulings;
pub mod takebacks;
pub mod turns;
mod warnings;
pub mod worlds;
