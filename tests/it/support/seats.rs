//! MCP over HTTP, with any bearer token.

use super::web::Listener;
use super::{Save, Value, answer, in_world, json};

/// With the tokens "master-token" and "player-token".
pub fn listen(save: &Save, transport: &str, more: &[&str]) -> Listener {
    let mut command = save.command(more);
    let variables = [
        ("TRANSPORT", transport),
        ("PORT", "0"),
        ("HOST", ""),
        ("TOKEN", "master-token"),
        ("PLAYER_TOKEN", "player-token"),
    ];
    command.envs(variables.map(|(name, value)| (format!("RPG_WORLDSTATE_{name}"), value)));
    Listener::start(command, false)
}

impl Save {
    /// The token of a new invite to world 1.
    pub fn invite(&self, more: &[&str]) -> String {
        self.run(&[&["invite", "1"], more].concat()).lines().next().unwrap().into()
    }
}

impl Listener {
    pub fn rpc(&self, token: &str, method: &str, params: Value) -> (u16, Value) {
        let message = json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": params});
        let reply = self.request("POST /mcp", &[&format!("Authorization: Bearer {token}")], &message.to_string());
        (reply.status, serde_json::from_str(&reply.body).unwrap_or_default())
    }

    /// In world 1, unless the arguments name another.
    pub fn tool(&self, token: &str, tool: &str, arguments: Value) -> Result<Value, String> {
        let arguments = if tool == "list_worlds" { arguments } else { in_world(arguments) };
        let (status, reply) = self.rpc(token, "tools/call", json!({"name": tool, "arguments": arguments}));
        if reply["result"].is_null() { Err(format!("{status} {}", reply["error"])) } else { answer(&reply["result"]) }
    }
}
