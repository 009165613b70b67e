//! A language model behind an OpenAI-compatible endpoint. Nothing here sees a world.

mod endpoint;
mod faults;
mod model;
pub mod net;
mod reading;
mod settings;

pub use self::endpoint::Endpoint;
pub use self::model::{BYTES_PER_TOKEN, Form, Model, Request};
pub use self::net::Bounds;
pub use self::reading::{json_in, whole_sentences};
pub use self::settings::Options;
