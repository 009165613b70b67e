//! The stdio transport. Unlike rmcp's own, it answers malformed lines, limits their size, and
//! lets the calls that use the save in one at a time, in the order sent.

use std::collections::VecDeque;
use std::io::{self, BufRead, Read, Write};
use std::sync::Arc;

use rmcp::model::{
    ClientJsonRpcMessage, ClientNotification, ClientRequest, ErrorCode, GetExtensions, JsonRpcRequest, RequestId,
    ServerJsonRpcMessage,
};
use rmcp::service::ServerInitializeError;
use rmcp::transport::Transport;
use rmcp::{RoleServer, ServiceExt};
use serde_json::{Value, json};
use tokio::sync::{Semaphore, mpsc};

use super::context::Context;
use super::server::Server;
use super::session::Turnstile;
use crate::arguments::message;
use crate::error::{Error, Result};
use crate::model::limits;
use crate::pattern::pattern;

/// Serves until the input ends, or `stop` does.
pub async fn serve(context: Context, stop: impl Future<Output = ()>) -> Result<()> {
    let (sender, inbox) = mpsc::unbounded_channel();
    std::thread::spawn(move || read_lines(io::stdin().lock(), &sender));
    let transport = Stdio { inbox, waiting: VecDeque::new(), turn: Arc::new(Semaphore::new(1)), has_asked: false };
    let session = async {
        match Server::new(context, true).serve(transport).await {
            Ok(running) => running.waiting().await.map(drop).map_err(|cause| Error::io("serve", cause)),
            Err(ServerInitializeError::ConnectionClosed(_)) => Ok(()),
            Err(cause) => Err(Error::io("start the session", cause)),
        }
    };
    tokio::select! {
        result = session => result,
        () = stop => Ok(()),
    }
}

struct Stdio {
    /// Unbounded, so that a client which writes everything before it reads cannot deadlock.
    inbox: mpsc::UnboundedReceiver<ClientJsonRpcMessage>,
    /// The calls that wait for their turn at the save.
    waiting: VecDeque<JsonRpcRequest<ClientRequest>>,
    turn: Arc<Semaphore>,
    has_asked: bool,
}

impl Stdio {
    /// Returns the message if it need not wait, as a ping or a cancellation must not.
    fn admit(&mut self, message: ClientJsonRpcMessage) -> Option<ClientJsonRpcMessage> {
        if let Some(id) = cancels(&message) {
            self.waiting.retain(|call| call.id != *id);
        }
        match message {
            ClientJsonRpcMessage::Request(call) if uses_the_save(&call.request) => {
                self.waiting.push_back(call);
                None
            }
            // rmcp ends a session that opens with a reply to nothing.
            ClientJsonRpcMessage::Response(_) | ClientJsonRpcMessage::Error(_) if !self.has_asked => None,
            other => Some(other),
        }
    }
}

fn uses_the_save(request: &ClientRequest) -> bool {
    matches!(
        request,
        ClientRequest::CallToolRequest(_)
            | ClientRequest::GetPromptRequest(_)
            | ClientRequest::CompleteRequest(_)
            | ClientRequest::ListResourcesRequest(_)
            | ClientRequest::ReadResourceRequest(_)
    )
}

fn cancels(message: &ClientJsonRpcMessage) -> Option<&RequestId> {
    let ClientJsonRpcMessage::Notification(notice) = message else { return None };
    let ClientNotification::CancelledNotification(cancelled) = &notice.notification else { return None };
    cancelled.params.request_id.as_ref()
}

impl Transport<RoleServer> for Stdio {
    type Error = io::Error;

    fn send(&mut self, message: ServerJsonRpcMessage) -> impl Future<Output = io::Result<()>> + Send + 'static {
        self.has_asked |= matches!(message, ServerJsonRpcMessage::Request(_));
        std::future::ready(write_line(&message))
    }

    async fn receive(&mut self) -> Option<ClientJsonRpcMessage> {
        // rmcp drops this future whenever something else happens first, so it keeps no message across a wait.
        loop {
            tokio::select! {
                // A cancellation that has already arrived comes before the call that it cancels.
                biased;
                Some(message) = self.inbox.recv() => {
                    if let Some(urgent) = self.admit(message) {
                        return Some(urgent);
                    }
                }
                permit = self.turn.clone().acquire_owned(), if !self.waiting.is_empty() => {
                    let mut call = self.waiting.pop_front()?;
                    call.request.extensions_mut().insert(Turnstile(Arc::new(permit.ok()?)));
                    return Some(ClientJsonRpcMessage::Request(call));
                }
                else => break,
            }
        }
        // The last call is answered, however long it takes.
        drop(self.turn.acquire().await);
        None
    }

    async fn close(&mut self) -> io::Result<()> {
        Ok(())
    }
}

fn write_line(message: &impl serde::Serialize) -> io::Result<()> {
    let mut line = serde_json::to_vec(message)?;
    line.push(b'\n');
    let mut out = io::stdout().lock();
    out.write_all(&line).and_then(|()| out.flush())
}

fn read_lines(mut input: impl BufRead, inbox: &mpsc::UnboundedSender<ClientJsonRpcMessage>) -> io::Result<()> {
    loop {
        let mut line = Vec::new();
        let limit = limits::MESSAGE_BYTES + "\r\n".len();
        if input.by_ref().take(limit as u64).read_until(b'\n', &mut line)? == 0 {
            return Ok(());
        }
        let text = line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&line).trim_ascii();
        let parsed = if text.len() > limits::MESSAGE_BYTES || line.len() == limit && !line.ends_with(b"\n") {
            let id = id_of_oversized(line, &mut input)?;
            Err(failure(
                id,
                ErrorCode::INVALID_REQUEST,
                "The message is larger than the limit of 16 MiB. Send less at a time.",
            ))
        } else if text.is_empty() {
            continue;
        } else {
            parse(text)
        };
        match parsed {
            Ok(message) => inbox.send(message).map_err(|_| io::ErrorKind::BrokenPipe)?,
            Err(reply) => write_line(&reply)?,
        }
    }
}

fn failure(id: Value, code: ErrorCode, message: &str) -> Value {
    let id = if id.is_string() || id.is_number() { id } else { Value::Null };
    json!({"jsonrpc": "2.0", "id": id, "error": {"code": code, "message": message}})
}

fn parse(line: &[u8]) -> Result<ClientJsonRpcMessage, Value> {
    let mut message = message::read(line).map_err(|cause| {
        // Skipping is more forgiving than parsing, so half a surrogate pair still leaves the ID.
        #[derive(serde::Deserialize)]
        struct Envelope {
            id: Value,
        }
        let id = serde_json::from_slice::<Envelope>(line)
            .ok()
            .filter(|_| line.starts_with(b"{"))
            .map(|envelope| envelope.id);
        failure(id.into(), ErrorCode::PARSE_ERROR, &format!("The line cannot be read as JSON: {cause}."))
    })?;
    message::repair_arguments(&mut message);
    // rmcp would copy them several times while it finds out what sort of message this is.
    let is_call = message["method"] == "tools/call";
    let arguments =
        message.pointer_mut("/params/arguments").and_then(Value::as_object_mut).filter(|_| is_call).map(std::mem::take);
    let id = message
        .get("id")
        .filter(|_| message.get("method").is_some() || message.get("result").or(message.get("error")).is_none())
        .cloned();
    let invalid =
        |id: Option<Value>| failure(id.into(), ErrorCode::INVALID_REQUEST, "The line is not one JSON-RPC 2.0 message.");
    match serde_json::from_value(message) {
        Ok(ClientJsonRpcMessage::Notification(_)) if id.is_some() => Err(invalid(id)),
        Ok(ClientJsonRpcMessage::Request(mut request)) => {
            if let ClientRequest::CallToolRequest(call) = &mut request.request {
                call.params.arguments = arguments;
            }
            Ok(ClientJsonRpcMessage::Request(request))
        }
        Ok(message) => Ok(message),
        Err(_) => Err(invalid(id)),
    }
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
