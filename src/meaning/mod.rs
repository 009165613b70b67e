//! Texts as vectors: the installed model, and the vectors that it has made for a save.
//!
//! Nothing here knows a world or a view. A vector is found by the hash of its text, so only whoever
//! has a text can use its vector.

#[cfg_attr(not(feature = "embeddings"), path = "no_engine.rs")]
mod engine;
mod hub;
mod install;
mod model;
#[cfg_attr(not(feature = "embeddings"), expect(dead_code, reason = "the engine uses the rest"))]
pub mod quantized;
mod terms;
mod vectors;
mod yardstick;

pub use self::engine::Thread;
pub use self::install::{DEFAULT_MODEL, Models};
pub use self::model::{Meaning, Model, Probe};
pub use self::terms::Role;
pub use self::vectors::TextKey;
