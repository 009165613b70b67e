//! A local MCP server that gives an AI game master lasting memory of role-playing worlds.
//!
//! Its interface is the protocol and the command line. `docs/architecture.md` maps the modules.

mod access;
mod adventure;
mod arguments;
mod blocking;
mod campaign;
mod cancel;
mod cli;
mod dice;
mod error;
mod exchange;
#[cfg(any(test, fuzzing))]
pub mod fuzz;
mod mcp;
mod meaning;
mod model;
mod net;
mod pattern;
mod recall;
mod rows;
mod search;
mod store;
mod web;

/// Runs the command line with this process's arguments.
pub fn run() -> std::process::ExitCode {
    cli::run()
}
