//! MCP over stateless Streamable HTTP, behind bearer tokens.

use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use axum::body::{Body, Bytes};
use axum::extract::{Request, State};
use axum::http::{HeaderMap, HeaderValue, Method, StatusCode, header};
use axum::response::{IntoResponse, Response};
use http_body_util::{BodyExt, LengthLimitError, Limited};
use rmcp::transport::streamable_http_server::session::never::NeverSessionManager;
use rmcp::transport::{StreamableHttpServerConfig, StreamableHttpService};
use serde_json::json;

use super::context::Context;
use super::server::Server;
use crate::arguments::message;
use crate::blocking::survive;
use crate::error::Error;
use crate::model::limits;
use crate::net::Token;

pub const ROUTE: &str = "/mcp";
/// For a whole body to arrive.
const BODY_TIMEOUT: Duration = Duration::from_secs(60);
const SEAT_MESSAGE_BYTES: usize = 1 << 20;

type Service = StreamableHttpService<Server, NeverSessionManager>;

/// Each token opens its own handle on the save, so what a player may do is fixed before any tool runs.
pub struct Doors {
    pub master: Token,
    pub player: Option<Token>,
    /// The most that any caller gets.
    pub context: Context,
}

impl Doors {
    async fn open(&self, token: &[u8]) -> crate::error::Result<Option<Context>> {
        let campaign = self.context.campaign.clone();
        let campaign = match () {
            () if self.master.matches(token) => Some(campaign),
            () if self.player.as_ref().is_some_and(|player| player.matches(token)) => Some(campaign.for_players()),
            () => {
                let token = String::from_utf8_lossy(token).into_owned();
                survive(move || campaign.for_invite(&token)).await?
            }
        };
        Ok(campaign.map(|campaign| Context { campaign, settings: self.context.settings.clone() }))
    }
}

pub fn router(doors: Doors) -> Router {
    Router::new().fallback(handle).with_state(Arc::new(doors))
}

fn service(context: Context) -> Service {
    // A proxy or tunnel passes its own Host. The token and the Origin check keep web pages out.
    let config = StreamableHttpServerConfig::default()
        .with_legacy_session_mode(false)
        .with_json_response(true)
        .disable_allowed_hosts()
        .with_max_request_body_bytes(limits::MESSAGE_BYTES);
    let server = Server::new(context, false);
    Service::new(move || Ok(server.clone()), Arc::default(), config)
}

fn refusal(status: StatusCode, message: &str) -> Response {
    let code = if status == StatusCode::BAD_REQUEST { -32700 } else { -32600 };
    let body = json!({"jsonrpc": "2.0", "id": null, "error": {"code": code, "message": message}});
    (status, [(header::CONTENT_TYPE, "application/json")], body.to_string()).into_response()
}

fn bearer(headers: &HeaderMap) -> &[u8] {
    let value = headers.get(header::AUTHORIZATION).map_or(&[][..], HeaderValue::as_bytes);
    let parts = value.split_at_checked("Bearer ".len()).filter(|(scheme, _)| scheme.eq_ignore_ascii_case(b"Bearer "));
    parts.map_or(&[], |(_, token)| token.trim_ascii())
}

async fn handle(State(doors): State<Arc<Doors>>, request: Request) -> Response {
    if request.uri().path() != ROUTE {
        return refusal(StatusCode::NOT_FOUND, "The route is POST /mcp.");
    }
    let token = bearer(request.headers()).to_vec();
    let context = match doors.open(&token).await {
        Ok(Some(context)) => context,
        Ok(None) => {
            let challenge = [(header::WWW_AUTHENTICATE, "Bearer realm=\"rpg-worldstate\"")];
            let refused = refusal(StatusCode::UNAUTHORIZED, "The bearer token is missing or wrong.");
            return (challenge, refused).into_response();
        }
        Err(Error::Limited(message)) => return refusal(StatusCode::TOO_MANY_REQUESTS, &message),
        Err(failure) => {
            tracing::warn!("{failure}");
            return refusal(StatusCode::SERVICE_UNAVAILABLE, "The save cannot be read.");
        }
    };
    let most = if context.campaign.is_invite() { SEAT_MESSAGE_BYTES } else { limits::MESSAGE_BYTES };
    if request.headers().contains_key(header::ORIGIN) {
        return refusal(StatusCode::FORBIDDEN, "Requests from web pages are not accepted.");
    }
    if request.method() != Method::POST {
        return ([(header::ALLOW, "POST")], refusal(StatusCode::METHOD_NOT_ALLOWED, "The route is POST /mcp."))
            .into_response();
    }
    crate::net::trust(&request);
    let (mut head, body) = request.into_parts();
    // Every answer is JSON, so a client need not also accept a stream.
    head.headers.insert(header::ACCEPT, HeaderValue::from_static("application/json, text/event-stream"));
    let body = read_body(&head.headers, body, most).await;
    head.headers.remove(header::CONTENT_LENGTH);
    match body {
        Ok(body) => service(context).handle(Request::from_parts(head, Body::from(body))).await.into_response(),
        Err((status, message)) => refusal(status, message),
    }
}

async fn read_body(headers: &HeaderMap, body: Body, most: usize) -> Result<Bytes, (StatusCode, &'static str)> {
    const TOO_LARGE: (StatusCode, &str) =
        (StatusCode::PAYLOAD_TOO_LARGE, "The message is larger than the limit of 16 MiB, or for an invite 1 MiB.");
    let declared = headers.get(header::CONTENT_LENGTH).and_then(|length| length.to_str().ok()?.parse::<u64>().ok());
    if declared.is_some_and(|length| length > most as u64) {
        return Err(TOO_LARGE);
    }
    let bytes = match tokio::time::timeout(BODY_TIMEOUT, Limited::new(body, most).collect()).await {
        Ok(Ok(collected)) => collected.to_bytes(),
        Ok(Err(cause)) if cause.is::<LengthLimitError>() => return Err(TOO_LARGE),
        Ok(Err(_)) => return Err((StatusCode::BAD_REQUEST, "The body broke off.")),
        Err(_) => return Err((StatusCode::REQUEST_TIMEOUT, "The body took too long to arrive.")),
    };
    let unreadable = |_| (StatusCode::BAD_REQUEST, "The body is not valid JSON, or has too many values.");
    let mut message = message::read(&bytes).map_err(unreadable)?;
    message::repair_arguments(&mut message);
    Ok(message.to_string().into())
}
