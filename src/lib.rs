//! A local MCP server that gives an AI game master lasting memory of role-playing worlds.
//!
//! Its interface is the protocol and the command line. `docs/architecture.md` maps the modules.

mod base;
mod campaign;
mod chat_api;
mod cli;
mod dice;
mod exchange;
#[cfg(any(test, fuzzing))]
pub mod fuzz;
mod http;
mod llm;
mod mcp;
mod meaning;
mod model;
mod play;
mod recall;
mod search;
mod store;
mod web;
mod wire;

/// Runs the command line with this process's arguments.
pub fn run() -> std::process::ExitCode {
    cli::run()
}
