//! What the calls of one client share.
#![expect(deprecated, reason = "clients before protocol 2026-07-28 still use logging")]

use std::sync::{Arc, Mutex};

use rmcp::RoleServer;
use rmcp::model::{CallToolResponse, CallToolResult, ContentBlock, LoggingLevel, LoggingMessageNotificationParam};
use rmcp::service::RequestContext;
use tokio::sync::OwnedSemaphorePermit;

use super::context::Context;
use super::tool::Answer;
use crate::base::blocking::survive;
use crate::base::error::Result;
use crate::base::locked::locked;

pub type Call = RequestContext<RoleServer>;

/// Rides with a request that uses the save. The next such request goes in when this is dropped.
#[derive(Clone)]
pub struct Turnstile(#[expect(dead_code, reason = "held for its drop")] pub Arc<OwnedSemaphorePermit>);

pub struct Session {
    pub context: Context,
    /// Whether the transport carries messages that the client did not ask for.
    pub can_push: bool,
    log_level: Mutex<LoggingLevel>,
}

impl Session {
    pub fn new(context: Context, can_push: bool) -> Self {
        Self { context, can_push, log_level: Mutex::new(LoggingLevel::Info) }
    }

    /// Runs storage work off the runtime's threads. It stops if the call is cancelled or its client goes.
    pub async fn blocking<T: Send + 'static>(
        &self,
        call: &Call,
        work: impl FnOnce(&Context) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let context = Context { campaign: self.context.campaign.until(call.ct.clone().into()), ..self.context.clone() };
        survive(move || work(&context)).await.map_err(|error| self.context.campaign.screened(error))
    }

    pub fn set_log_level(&self, level: LoggingLevel) {
        *locked(&self.log_level) = level;
    }

    /// Tells the client, if it wants to hear of this level.
    pub async fn log(&self, call: &Call, level: LoggingLevel, message: String) {
        tracing::warn!("{message}");
        let chosen = *locked(&self.log_level);
        let wanted = if is_stateless(call) { call.meta.log_level() } else { Some(chosen) };
        if self.can_push && wanted.is_some_and(|wanted| level as u8 >= wanted as u8) {
            let notice =
                LoggingMessageNotificationParam::new(level, message.into()).with_logger(env!("CARGO_PKG_NAME"));
            // A client that has gone needs no log.
            let _ = call.peer.notify_logging_message(notice).await;
        }
    }
}

pub fn is_stateless(call: &Call) -> bool {
    call.protocol_version().is_some_and(|version| super::envelope::is_stateless(version.as_str()))
}

pub fn reply(result: Result<Answer>) -> CallToolResponse {
    match result {
        Ok(Answer { json, note, structured }) => {
            let mut result =
                CallToolResult::success(std::iter::once(json).chain(note).map(ContentBlock::text).collect());
            result.structured_content = structured;
            result
        }
        Err(error) => CallToolResult::error(vec![ContentBlock::text(error.to_string())]),
    }
    .into()
}
