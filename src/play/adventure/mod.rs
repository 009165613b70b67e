//! The text adventure: one state machine, stored in its world.

mod checks;
mod prompt;
mod retry;
mod settings;
mod story;
mod turn;

pub use self::retry::{Attempt, Move};
pub use self::settings::Settings;
pub use self::turn::{Adventure, Outcome, Pending, Played, Step};
