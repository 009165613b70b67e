//! The real binary on a scratch save, and an MCP client for it. The benchmarks use this too.

use std::io::{BufRead, BufReader, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, ChildStdout, Command, Stdio};
use std::sync::Arc;

use serde_json::{Value, json};

#[derive(Clone)]
pub struct Save {
    pub path: PathBuf,
    scratch: Arc<tempfile::TempDir>,
}

impl Save {
    pub fn new() -> Self {
        Self::named("save")
    }

    pub fn named(name: &str) -> Self {
        let scratch = Arc::new(tempfile::tempdir().unwrap());
        Self { path: scratch.path().join(name), scratch }
    }

    /// The working directory of every command.
    pub fn scratch(&self) -> &Path {
        self.scratch.path()
    }

    pub fn file(&self) -> PathBuf {
        self.path.join("save.redb")
    }

    pub fn command(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_rpg-worldstate"));
        for (name, _) in std::env::vars_os().filter(|(name, _)| name.to_string_lossy().starts_with("RPG_WORLDSTATE_")) {
            command.env_remove(name);
        }
        command.args(arguments).env("RPG_WORLDSTATE_DB", &self.path).current_dir(self.scratch());
        command.env("RPG_WORLDSTATE_MODELS", self.scratch().join("models"));
        command
    }

    /// The output of a command that must succeed.
    #[track_caller]
    pub fn run(&self, arguments: &[&str]) -> String {
        let output = self.command(arguments).output().unwrap();
        assert!(output.status.success(), "{arguments:?}: {}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap()
    }

    /// The complaint of a command that must fail cleanly.
    #[track_caller]
    pub fn fail(&self, arguments: &[&str]) -> String {
        let output = self.command(arguments).output().unwrap();
        let complaint = String::from_utf8(output.stderr).unwrap();
        assert!(matches!(output.status.code(), Some(1 | 2)), "{arguments:?}: {} {complaint}", output.status);
        complaint
    }

    pub fn serve(&self) -> Client {
        self.serve_with(&[])
    }

    pub fn serve_with(&self, arguments: &[&str]) -> Client {
        Client::spawn(self, self.command(arguments)).initialized(json!({}))
    }
}

pub struct Client {
    pub save: Save,
    pub process: Child,
    /// Sent with every request, as protocol 2026-07-28 has it.
    pub meta: Option<Value>,
    output: BufReader<ChildStdout>,
    last_id: u64,
}

impl Client {
    pub fn spawn(save: &Save, mut command: Command) -> Self {
        let mut process = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
        let output = BufReader::new(process.stdout.take().unwrap());
        Self { save: save.clone(), process, meta: None, output, last_id: 0 }
    }

    pub fn initialized(mut self, capabilities: Value) -> Self {
        self.initialize("2025-06-18", capabilities);
        self
    }

    pub fn initialize(&mut self, version: &str, capabilities: Value) -> Value {
        let hello = json!({"protocolVersion": version, "capabilities": capabilities, "clientInfo": {"name": "test", "version": "1"}});
        let reply = self.request("initialize", hello);
        self.send(json!({"method": "notifications/initialized"}));
        reply["result"].clone()
    }

    pub fn stateless(mut self, capabilities: Value) -> Self {
        self.meta = Some(json!({
            "io.modelcontextprotocol/protocolVersion": "2026-07-28",
            "io.modelcontextprotocol/clientCapabilities": capabilities,
            "io.modelcontextprotocol/clientInfo": {"name": "test", "version": "1"},
        }));
        self
    }

    pub fn send_line(&mut self, line: &[u8]) {
        self.process.stdin.as_mut().unwrap().write_all(&[line, b"\n"].concat()).unwrap();
    }

    pub fn send(&mut self, mut message: Value) {
        message["jsonrpc"] = "2.0".into();
        self.send_line(message.to_string().as_bytes());
    }

    pub fn receive_line(&mut self) -> String {
        let mut line = String::new();
        assert!(self.output.read_line(&mut line).unwrap() > 0, "the server closed its output");
        line
    }

    pub fn receive(&mut self) -> Value {
        serde_json::from_str(&self.receive_line()).unwrap()
    }

    /// Sends a request, and returns its ID.
    pub fn begin(&mut self, method: &str, mut params: Value) -> u64 {
        self.last_id += 1;
        if let Some(meta) = &self.meta {
            params["_meta"] = meta.clone();
        }
        self.send(json!({"id": self.last_id, "method": method, "params": params}));
        self.last_id
    }

    pub fn request(&mut self, method: &str, params: Value) -> Value {
        let id = self.begin(method, params);
        let reply = self.receive();
        assert_eq!(reply["id"], id, "{reply}");
        reply
    }

    pub fn result(&mut self, tool: &str, arguments: Value) -> Value {
        self.request("tools/call", json!({"name": tool, "arguments": arguments}))["result"].take()
    }

    pub fn attempt(&mut self, tool: &str, arguments: Value) -> Result<Value, String> {
        answer(&self.result(tool, arguments))
    }

    #[track_caller]
    pub fn call(&mut self, tool: &str, arguments: Value) -> Value {
        self.attempt(tool, arguments).expect(tool)
    }

    /// A call on world 1.
    #[track_caller]
    pub fn ask(&mut self, tool: &str, arguments: Value) -> Value {
        self.call(tool, in_world(arguments))
    }

    #[track_caller]
    pub fn refusal(&mut self, tool: &str, arguments: Value) -> String {
        self.attempt(tool, in_world(arguments)).expect_err(tool)
    }

    #[track_caller]
    pub fn apply(&mut self, changes: Value) -> Value {
        self.ask("apply_world_changes", json!({"changes": changes}))
    }

    pub fn with_world(mut self) -> Self {
        self.call("create_world", json!({"name": "Harbour"}));
        self
    }
}

impl Drop for Client {
    fn drop(&mut self) {
        // Waiting closes the input first, which ends the server.
        let _ = self.process.wait();
    }
}

pub fn in_world(mut arguments: Value) -> Value {
    arguments.as_object_mut().unwrap().entry("worldId").or_insert(1.into());
    arguments
}

/// A tool result's JSON, or its refusal.
pub fn answer(result: &Value) -> Result<Value, String> {
    let text = result["content"][0]["text"].as_str().unwrap_or_else(|| panic!("no tool result: {result}"));
    if result["isError"] == true { Err(text.into()) } else { Ok(serde_json::from_str(text).unwrap()) }
}
