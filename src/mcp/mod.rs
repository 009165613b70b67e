//! The Model Context Protocol: arguments, schemas, answer shapes and transports.

mod card;
mod context;
mod envelope;
pub mod http;
mod lean;
mod narration;
mod prompts;
mod resources;
mod round_trip;
mod server;
mod session;
pub mod stdio;
mod tool;
pub mod tools;

pub use self::context::Context;
pub use self::lean::Listing;
