//! The command line.

mod config;
mod demo;
mod embeddings;
mod export;
mod folders;
mod import;
mod invites;
mod keys;
mod models;
mod network;
mod output;
mod place;
mod play;
mod serve;
mod signals;
mod upkeep;
mod view;

use std::ffi::OsString;
use std::path::PathBuf;
use std::process::ExitCode;

use clap::{Parser, Subcommand};

use self::output::tell;
use self::place::Place;
use self::serve::for_audience;
use crate::base::error::refusal;
use crate::model::InviteId;

/// Lasting memory of role-playing worlds for an AI game master.
///
/// Without a command, it serves the Model Context Protocol.
#[derive(Parser)]
#[command(name = "rpg-worldstate", version)]
struct Arguments {
    /// The save: a directory, or a SQLite save of the Node server [env: RPG_WORLDSTATE_DB]
    #[arg(long, global = true, value_name = "PATH")]
    db: Option<OsString>,
    /// Only what players may see, and no writes
    #[arg(long, global = true)]
    player: bool,
    #[command(subcommand)]
    command: Option<Command>,
    #[command(flatten)]
    serve: serve::Options,
    #[command(flatten)]
    llm: crate::llm::Options,
}

#[derive(Subcommand)]
enum Command {
    /// Add a sample campaign and play a few turns of it
    Demo,
    /// Print a client's configuration, or write it
    Config(config::Options),
    /// Play with the server's own game master: on a page, in a chat app or in the terminal
    Play(play::Play),
    /// Let a model read an imported chat, and make a world of it
    Scribe(play::Scribe),
    /// Show and edit the campaign in a browser
    View(view::Options),
    /// Give a player a seat: print a token for one world, and perhaps one character
    Invite(invites::Invite),
    /// List the invites
    Invites,
    /// End an invite, also in running servers
    Uninvite {
        /// As `invites` shows it
        id: InviteId,
    },
    /// List the worlds
    Worlds,
    /// Copy a world under a new name
    Fork {
        /// A name or an ID
        #[arg(id = "source", value_name = "WORLD")]
        world: String,
        /// The copy's name
        name: String,
    },
    /// Make or update a world from notes, sheets, cards, lorebooks, chat logs or a save
    Import(import::Import),
    /// Write a world as JSON or as an Obsidian vault
    Export(export::Export),
    /// Let recall find what players mean, with a small model that runs on this machine
    #[command(subcommand)]
    Embeddings(embeddings::Command),
    /// Copy the save, also while servers run
    Backup {
        /// The copy: a new directory, which is itself a save
        dir: PathBuf,
    },
    /// Put back a backup, or the newest sound snapshot, also while servers run
    Restore {
        /// A backup's directory, or a snapshot's file
        path: Option<PathBuf>,
    },
    /// Verify the file and every index
    Check,
    /// Reclaim space, and erase the text of deleted worlds
    Compact,
}

/// Exits with 0 on success, 1 on failure and 2 on wrong usage.
pub fn run() -> ExitCode {
    start_logging();
    let Arguments { db, player, command, serve, llm } = Arguments::parse_from(without_script(std::env::args_os()));
    let done = Place::find(db).and_then(|place| match command {
        None => serve.run(&place, player, &llm),
        Some(Command::View(options)) => options.run(&place, player, serve.world.as_deref(), &llm),
        Some(_) if serve.world.is_some() => Err(refusal!("--world: Here it limits only a server or a viewer.")),
        Some(Command::Config(options)) => options.run(&place, player),
        Some(Command::Worlds) => upkeep::worlds(&for_audience(place.open_existing()?, player)),
        Some(Command::Export(export)) => export.run(&for_audience(place.open_existing()?, player)),
        Some(_) if player => Err(refusal!("--player: This command is the game master's.")),
        Some(Command::Invite(invite)) => invite.run(&place.open_existing()?),
        Some(Command::Play(play)) => play.run(&place, &llm),
        Some(Command::Scribe(scribe)) => scribe.run(&place.open_existing()?, &llm),
        Some(Command::Fork { world, name }) => upkeep::fork(&place.open_existing()?, &world, &name),
        Some(Command::Invites) => invites::list(&place.open_existing()?),
        Some(Command::Uninvite { id }) => invites::end(&place.open_existing()?, id),
        Some(Command::Demo) => demo::run(&place),
        Some(Command::Import(import)) => import.run(&place),
        Some(Command::Embeddings(command)) => command.run(&place),
        Some(Command::Backup { dir }) => upkeep::backup(&place.open_existing()?, &dir),
        Some(Command::Restore { path }) => upkeep::restore(&place.campaign_if_any()?, path.as_deref()),
        Some(Command::Check) => upkeep::check(&place.open_existing()?),
        Some(Command::Compact) => upkeep::compact(&place.open_existing()?),
    });
    done.map_or_else(
        |error| {
            tell(format_args!("rpg-worldstate: {error}"));
            ExitCode::FAILURE
        },
        |()| ExitCode::SUCCESS,
    )
}

fn start_logging() {
    use tracing_subscriber::filter::Targets;
    use tracing_subscriber::prelude::*;
    let chosen = std::env::var("RPG_WORLDSTATE_LOG")
        .ok()
        .filter(|filter| !filter.trim().is_empty())
        .and_then(|filter| filter.parse().ok());
    let filter = chosen.unwrap_or_else(|| Targets::new().with_target(env!("CARGO_CRATE_NAME"), tracing::Level::INFO));
    let lines = tracing_subscriber::fmt::layer()
        .with_writer(std::io::stderr)
        .without_time()
        .with_target(false)
        .with_level(false);
    // A program that embeds this one keeps its own subscriber.
    let _ = tracing_subscriber::registry().with(lines.log_internal_errors(false)).with(filter).try_init();
}

/// A client that ran the Node server still passes its script, as the first argument that is no option.
fn without_script(arguments: impl Iterator<Item = OsString>) -> Vec<OsString> {
    let mut arguments: Vec<OsString> = arguments.collect();
    let is_script = |argument: &OsString| {
        [".js", ".mjs", ".cjs"].iter().any(|ending| argument.to_string_lossy().to_lowercase().ends_with(ending))
    };
    let is_command = |argument: &OsString| Command::has_subcommand(&argument.to_string_lossy());
    let before_command = arguments.iter().enumerate().skip(1).take_while(|(_, argument)| !is_command(argument));
    let script = before_command
        .filter(|&(at, _)| arguments[at - 1] != "--db")
        .find(|(_, argument)| is_script(argument))
        .map(|(at, _)| at);
    if let Some(script) = script.map(|at| arguments.remove(at)) {
        tracing::info!("ignoring the argument {}, which was for the Node server", script.display());
    }
    arguments
}
