//! The Model Context Protocol: arguments, schemas, answer shapes and transports.

mod context;
pub mod http;
mod narration;
mod prompts;
mod resources;
mod room;
mod server;
mod session;
pub mod stdio;
mod tool;
pub mod tools;

pub use self::context::Context;
