//! The stdio transport. Unlike rmcp's own, it answers malformed lines, limits their size, and
//! lets the calls that use the save in one at a time, in the order sent.

mod lines;
mod output;

use std::collections::VecDeque;
use std::io;
use std::sync::Arc;

use rmcp::model::{
    ClientJsonRpcMessage, ClientNotification, ClientRequest, GetExtensions, JsonRpcRequest, RequestId,
    ServerJsonRpcMessage,
};
use rmcp::service::ServerInitializeError;
use rmcp::transport::Transport;
use rmcp::{RoleServer, ServiceExt};
use tokio::sync::{Semaphore, mpsc};

use self::output::{Batches, write_line};
use super::context::Context;
use super::server::Server;
use super::session::Turnstile;
use crate::base::error::{Error, Result};

/// Serves until the input ends, or `stop` does.
pub async fn serve(context: Context, stop: impl Future<Output = ()>) -> Result<()> {
    let (sender, inbox) = mpsc::unbounded_channel();
    let batches = Batches::default();
    let mut reader = lines::Lines { inbox: sender, batches: batches.clone(), version: String::new() };
    std::thread::spawn(move || reader.read(io::stdin().lock()));
    let transport =
        Stdio { inbox, batches, waiting: VecDeque::new(), turn: Arc::new(Semaphore::new(1)), has_asked: false };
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
    batches: Batches,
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
            // If the output is closed, the next answer notices.
            let _ = self.batches.settle(id, None);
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
        let id = match &message {
            ServerJsonRpcMessage::Response(reply) => Some(&reply.id),
            ServerJsonRpcMessage::Error(reply) => reply.id.as_ref(),
            _ => None,
        };
        let is_taken = id.map_or(Ok(false), |id| self.batches.settle(id, Some(&message)));
        std::future::ready(is_taken.and_then(|is_taken| if is_taken { Ok(()) } else { write_line(&message) }))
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
