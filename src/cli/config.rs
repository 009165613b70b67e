//! Client configurations.

use serde_json::{Value, json};

use super::place::{Place, VARIABLE};
use super::{embeddings, say, tell};
use crate::error::{Error, Result};

const NAME: &str = "rpg-worldstate";

#[derive(Clone, Copy, clap::ValueEnum)]
pub enum Client {
    ClaudeDesktop,
    ClaudeCode,
    Codex,
    Cursor,
    Vscode,
    Oterm,
}

/// The configuration goes to stdout, and where to put it to stderr.
pub fn print(client: Client, place: &Place, for_players: bool) -> Result<()> {
    let program = std::env::current_exe().map_err(|cause| Error::io("find this program", cause))?;
    // Until a Node save has been imported, only its own path leads to it.
    let save = place.sqlite.as_ref().unwrap_or(&place.directory);
    let (command, save) = (json!(program.to_string_lossy()), json!(save.to_string_lossy()));
    let args: Value = for_players.then_some("--player").into_iter().collect();
    let mut server = json!({"command": command, "args": args, "env": {VARIABLE: save}});
    if let Some(models) = embeddings::given_folder() {
        server["env"][embeddings::MODELS_VARIABLE] = json!(models.to_string_lossy());
    }
    let typed = json!({"type": "stdio", "command": command, "args": args, "env": server["env"]});
    let under = |key: &str, server: &Value| format!("{:#}", json!({key: {NAME: server}}));
    let (configuration, file) = match client {
        Client::ClaudeDesktop => {
            (under("mcpServers", &server), "claude_desktop_config.json (Settings, Developer, Edit Config)")
        }
        Client::ClaudeCode => (under("mcpServers", &typed), ".mcp.json in the folder where you play"),
        Client::Cursor => (under("mcpServers", &typed), "~/.cursor/mcp.json"),
        Client::Vscode => (under("servers", &typed), ".vscode/mcp.json in the folder where you play"),
        Client::Oterm => (under("mcpServers", &server), "config.json in the folder that `oterm --data-dir` prints"),
        // A JSON string is also a TOML string.
        Client::Codex => {
            let mut toml =
                format!("[mcp_servers.{NAME}]\ncommand = {command}\nargs = {args}\n\n[mcp_servers.{NAME}.env]");
            toml.extend(
                server["env"].as_object().into_iter().flatten().map(|(name, value)| format!("\n{name} = {value}")),
            );
            (toml, "~/.codex/config.toml")
        }
    };
    tell(format_args!("Add this to {file}, then restart the client:"));
    say(configuration)?;
    embeddings::advice().into_iter().for_each(tell);
    Ok(())
}
