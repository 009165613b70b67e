//! From lines to messages. What is none is answered here.

use std::io::{self, BufRead, Read};

use rmcp::model::{ClientJsonRpcMessage, ErrorCode};
use serde::Deserialize;
use serde_json::Value;
use tokio::sync::mpsc;

use super::output::{Batch, Batches, write_line};
use crate::base::pattern::pattern;
use crate::mcp::envelope;
use crate::model::limits;
use crate::wire::arguments::message;

pub struct Lines {
    pub inbox: mpsc::UnboundedSender<ClientJsonRpcMessage>,
    pub batches: Batches,
    /// The protocol version that the client last named.
    pub version: String,
}

impl Lines {
    pub fn read(&mut self, mut input: impl BufRead) -> io::Result<()> {
        loop {
            let mut line = Vec::new();
            let limit = limits::MESSAGE_BYTES + "\r\n".len();
            if input.by_ref().take(limit as u64).read_until(b'\n', &mut line)? == 0 {
                return Ok(());
            }
            let text = line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&line).trim_ascii();
            if text.len() > limits::MESSAGE_BYTES || line.len() == limit && !line.ends_with(b"\n") {
                let cause = "The message is larger than the limit of 16 MiB. Send less at a time.";
                write_line(&self.invalid(id_of_oversized(line, &mut input)?, cause))?;
            } else if !text.is_empty() {
                self.take(text)?;
            }
        }
    }

    fn invalid(&self, id: Value, message: &str) -> Value {
        envelope::failure(id, ErrorCode::INVALID_REQUEST, message, &self.version)
    }

    fn pass_on(&self, message: ClientJsonRpcMessage) -> io::Result<()> {
        self.inbox.send(message).map_err(|_| io::ErrorKind::BrokenPipe.into())
    }

    fn take(&mut self, line: &[u8]) -> io::Result<()> {
        match message::read(line) {
            Ok(Value::Array(batch)) if envelope::takes_batch(&self.version, batch.len()) => self.take_batch(batch),
            Ok(Value::Array(_)) => write_line(&self.invalid(Value::Null, envelope::NO_BATCH)),
            Ok(message) => match self.typed(message) {
                Ok(message) => self.pass_on(message),
                Err(reply) => write_line(&reply),
            },
            Err(cause) => {
                let message = format!("The line cannot be read as JSON: {cause}.");
                write_line(&envelope::failure(id_of_unreadable(line), ErrorCode::PARSE_ERROR, &message, &self.version))
            }
        }
    }

    fn take_batch(&mut self, given: Vec<Value>) -> io::Result<()> {
        let mut batch = Batch { awaited: Vec::new(), replies: Vec::new() };
        let mut messages = Vec::new();
        for message in given {
            match self.typed(message) {
                Ok(message) => messages.push(message),
                Err(reply) => batch.replies.push(reply),
            }
        }
        for message in &messages {
            if let ClientJsonRpcMessage::Request(request) = message {
                batch.awaited.push(request.id.clone());
            }
        }
        self.batches.await_rest(batch)?;
        messages.into_iter().try_for_each(|message| self.pass_on(message))
    }

    fn typed(&mut self, mut message: Value) -> Result<ClientJsonRpcMessage, Value> {
        let params = &message["params"];
        let named =
            params["protocolVersion"].as_str().or(params["_meta"]["io.modelcontextprotocol/protocolVersion"].as_str());
        if let Some(version) = named {
            version.clone_into(&mut self.version);
        }
        message::repair_arguments(&mut message);

        let id = message
            .get("id")
            .filter(|_| message.get("method").is_some() || message.get("result").or(message.get("error")).is_none())
            .cloned();
        let invalid = |id: Option<Value>| self.invalid(id.into(), "The line is not one JSON-RPC 2.0 message.");
        match serde_json::from_value(message) {
            Ok(ClientJsonRpcMessage::Notification(_)) if id.is_some() => Err(invalid(id)),
            Ok(message) => Ok(message),
            Err(_) => Err(invalid(id)),
        }
    }
}

/// Skipping is more forgiving than parsing, so half a surrogate pair still leaves the ID.
fn id_of_unreadable(line: &[u8]) -> Value {
    #[derive(Deserialize)]
    struct Envelope {
        id: Value,
    }
    serde_json::from_slice::<Envelope>(line).ok().filter(|_| line.starts_with(b"{")).map(|envelope| envelope.id).into()
}

/// Skips the rest of the line. Clients put the ID first or last, and wait for a reply that has it.
fn id_of_oversized(mut line: Vec<u8>, input: &mut impl BufRead) -> io::Result<Value> {
    const END: usize = 256;
    loop {
        if line.len() > 2 * END {
            line.drain(END..line.len() - END);
        }
        if line.ends_with(b"\n") || input.by_ref().take(1 << 20).read_until(b'\n', &mut line)? == 0 {
            break;
        }
    }
    let ends = String::from_utf8_lossy(&line);
    let found =
        pattern!(r#"^[^{]*\{[^{]*?"id"\s*:\s*(-?\d+|"[^"]*")|"id"\s*:\s*(-?\d+|"[^"]*")[^{}]*\}\s*$"#).captures(&ends);
    Ok(found.and_then(|found| serde_json::from_str(found.get(1).or(found.get(2))?.as_str()).ok()).unwrap_or_default())
}
