//! The command `config`.

mod merge;

use std::path::{Path, PathBuf};

use serde_json::json;

use self::merge::{ServerSettings, Syntax};
use super::models::{MODELS_VARIABLE, given_folder};
use super::output::{say, tell};
use super::place::{Place, VARIABLE};
use super::{embeddings, folders};
use crate::base::error::{At, Error, Result, refusal};

/// Codex drops every argument's description from a larger schema. Its own limit is 5,000 bytes.
const CODEX_SCHEMA_LIMIT: &str = "tool_input_schema_max_bytes";

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum Client {
    ClaudeDesktop,
    ClaudeCode,
    Codex,
    Cursor,
    Vscode,
    Oterm,
}

#[derive(clap::Args)]
pub struct Options {
    client: Client,
    /// Merge it into the client's own file, and keep a copy of that
    #[arg(long)]
    write: bool,
}

impl Client {
    fn syntax(self) -> Syntax {
        match self {
            Self::Codex => Syntax::Toml,
            Self::Vscode => Syntax::Json("servers"),
            Self::ClaudeDesktop | Self::ClaudeCode | Self::Cursor | Self::Oterm => Syntax::Json("mcpServers"),
        }
    }

    fn directions(self) -> &'static str {
        match self {
            Self::ClaudeDesktop => {
                "claude_desktop_config.json (on Windows, Claude's Edit Config may open the wrong one)"
            }
            Self::ClaudeCode => ".mcp.json in the folder where you play",
            Self::Codex => "~/.codex/config.toml",
            Self::Cursor => "~/.cursor/mcp.json",
            Self::Vscode => ".vscode/mcp.json in the folder where you play",
            Self::Oterm => "config.json in the folder that `oterm --data-dir` prints",
        }
    }

    fn file(self) -> Option<PathBuf> {
        let named = |variable: &str| std::env::var_os(variable).filter(|path| !path.is_empty()).map(PathBuf::from);
        Some(match self {
            Self::ClaudeDesktop => folders::claude_settings()?.join("claude_desktop_config.json"),
            Self::ClaudeCode => ".mcp.json".into(),
            Self::Codex => {
                named("CODEX_HOME").or(dirs::home_dir().map(|home| home.join(".codex")))?.join("config.toml")
            }
            Self::Cursor => dirs::home_dir()?.join(".cursor").join("mcp.json"),
            Self::Vscode => Path::new(".vscode").join("mcp.json"),
            Self::Oterm => {
                // On macOS too, where `dirs` ignores it.
                let data = named("XDG_DATA_HOME").filter(|_| !cfg!(windows)).or(dirs::data_dir());
                named("OTERM_DATA_DIR").or(data.map(|data| data.join("oterm")))?.join("config.json")
            }
        })
    }

    fn entry(self, place: &Place, for_players: bool) -> Result<ServerSettings> {
        let program = std::env::current_exe().map_err(|cause| Error::io("find this program", cause))?;
        // Until a Node save has been imported, only its own path leads to it.
        let save = place.sqlite.as_ref().unwrap_or(&place.directory);
        let is_typed = matches!(self, Self::ClaudeCode | Self::Cursor | Self::Vscode);
        let mut entry = if is_typed { json!({"type": "stdio"}) } else { json!({}) };
        entry["command"] = json!(program.to_string_lossy());
        entry["args"] = for_players.then_some("--player").into_iter().collect();
        entry["env"] = json!({VARIABLE: save.to_string_lossy()});
        if let Some(models) = given_folder() {
            entry["env"][MODELS_VARIABLE] = json!(models.to_string_lossy());
        }
        if self == Self::Codex {
            entry[CODEX_SCHEMA_LIMIT] = 16_000.into();
        }
        Ok(ServerSettings {
            settings: entry,
            default_keys: (!place.is_given).then_some(VARIABLE).into_iter().chain([CODEX_SCHEMA_LIMIT]).collect(),
        })
    }
}

impl Options {
    /// The configuration goes to stdout, and where to put it to stderr.
    pub fn run(self, place: &Place, for_players: bool) -> Result<()> {
        let (client, entry) = (self.client, self.client.entry(place, for_players)?);
        if self.write {
            let file =
                client.file().ok_or_else(|| refusal!("This user has no home folder.", hint = "Leave out --write."))?;
            let copy = merge::into_file(&file, client.syntax(), &entry).of(file.display())?;
            say(format_args!("rpg-worldstate is in {}. Restart the client.", file.display()))?;
            copy.into_iter().for_each(|copy| tell(format_args!("The file as it was is {}.", copy.display())));
            tell("If it was there before, its arguments are kept. So is its save, unless you gave --db.");
        } else {
            tell(format_args!(
                "Run this with --write, which finds the file and adds the server. Or add the text below to {}. Then restart the client.",
                client.directions()
            ));
            say(client.syntax().merged("", &entry)?.trim_end())?;
        }
        if client == Client::Oterm {
            tell("In oterm, enable its tools in each chat's settings.");
        }
        embeddings::advice().into_iter().for_each(tell);
        Ok(())
    }
}
