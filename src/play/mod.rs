//! Playing with a model: the server's own game master, and the text adventure.

pub mod adventure;
mod answers;
pub mod chat;
mod host;
mod narrator;
mod prompt;
mod pruning;
mod queue;
mod referee;
mod schemas;
mod scribe;
mod sitting;
mod story;
mod turn;

pub use self::host::Host;
pub use self::prompt::Prompt;
pub use self::queue::{Live, Queues, Sender};
pub use self::turn::{Order, Sign};
