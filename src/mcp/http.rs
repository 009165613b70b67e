//! MCP over stateless Streamable HTTP, behind bearer tokens.

use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use axum::body::Body;
use axum::extract::{Request, State};
use axum::http::request::Parts;
use axum::http::{HeaderMap, HeaderValue, Method, StatusCode, header};
use axum::response::{IntoResponse, Response};
use http_body_util::{BodyExt, LengthLimitError, Limited};
use rmcp::model::{ErrorCode, ProtocolVersion};
use rmcp::transport::streamable_http_server::session::never::NeverSessionManager;
use rmcp::transport::{StreamableHttpServerConfig, StreamableHttpService};
use serde_json::Value;

use super::context::Context;
use super::envelope;
use super::server::Server;
use crate::base::refusal::Ground;
use crate::http::{Doors, Origins, ROUTE};
use crate::model::limits;
use crate::wire::arguments::message;

/// For a whole body to arrive.
const BODY_TIMEOUT: Duration = Duration::from_secs(60);
const SEAT_MESSAGE_BYTES: usize = 1 << 20;
const JSON: [(header::HeaderName, &str); 1] = [(header::CONTENT_TYPE, "application/json")];

type Service = StreamableHttpService<Server, NeverSessionManager>;

struct Refused {
    status: StatusCode,
    code: ErrorCode,
    message: String,
}

pub struct Endpoint {
    pub doors: Arc<Doors>,
    pub origins: Origins,
    /// Each request puts its own view of the campaign into it.
    pub context: Context,
}

pub fn router(endpoint: Endpoint) -> Router {
    Router::new().fallback(handle).with_state(Arc::new(endpoint))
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

fn refused(status: StatusCode, message: &str) -> Refused {
    Refused { status, code: ErrorCode::INVALID_REQUEST, message: message.into() }
}

fn unreadable(message: &str) -> Refused {
    Refused { code: ErrorCode::PARSE_ERROR, ..refused(StatusCode::BAD_REQUEST, message) }
}

fn bearer(headers: &HeaderMap) -> &[u8] {
    let value = headers.get(header::AUTHORIZATION).map_or(&[][..], HeaderValue::as_bytes);
    let parts = value.split_at_checked("Bearer ".len()).filter(|(scheme, _)| scheme.eq_ignore_ascii_case(b"Bearer "));
    parts.map_or(&[], |(_, token)| token.trim_ascii())
}

async fn handle(State(endpoint): State<Arc<Endpoint>>, request: Request) -> Response {
    // The header came with the version after this one.
    let version = request.headers().get("mcp-protocol-version").and_then(|version| version.to_str().ok());
    let version = version.unwrap_or(ProtocolVersion::V_2025_03_26.as_str()).to_owned();
    answer(&endpoint, request, &version).await.unwrap_or_else(|Refused { status, code, message }| {
        let advice = match status {
            StatusCode::UNAUTHORIZED => Some([(header::WWW_AUTHENTICATE, endpoint.doors.challenge())]),
            StatusCode::METHOD_NOT_ALLOWED => Some([(header::ALLOW, "POST".into())]),
            _ => None,
        };
        (status, JSON, advice, envelope::failure(Value::Null, code, &message, &version).to_string()).into_response()
    })
}

async fn answer(endpoint: &Endpoint, request: Request, version: &str) -> Result<Response, Refused> {
    if request.uri().path() != ROUTE {
        return Err(refused(StatusCode::NOT_FOUND, "The route is POST /mcp."));
    }
    let is_admitted = endpoint.origins.admit(request.headers());
    let forbidden =
        || refused(StatusCode::FORBIDDEN, "Requests from web pages are not accepted without --allow-origin.");
    // A public server is no secret. A private one tells a stranger nothing but 401.
    if !is_admitted && endpoint.doors.is_public() {
        return Err(forbidden());
    }
    let token = bearer(request.headers()).to_vec();
    let campaign = match endpoint.doors.open(&token).await {
        Ok(Some(campaign)) => campaign,
        Ok(None) => return Err(refused(StatusCode::UNAUTHORIZED, "The bearer token is missing or wrong.")),
        Err(error) if error.ground() == Some(Ground::Limited) => {
            return Err(refused(StatusCode::TOO_MANY_REQUESTS, &error.to_string()));
        }
        Err(failure) => {
            tracing::warn!("{failure}");
            return Err(refused(StatusCode::SERVICE_UNAVAILABLE, "The save cannot be read."));
        }
    };
    if !is_admitted {
        return Err(forbidden());
    }
    if request.method() != Method::POST {
        return Err(refused(StatusCode::METHOD_NOT_ALLOWED, "The route is POST /mcp."));
    }
    crate::http::net::trust(&request);
    let (mut head, body) = request.into_parts();
    let most = if campaign.invite_id().is_some() { SEAT_MESSAGE_BYTES } else { limits::MESSAGE_BYTES };
    let message = read_body(&head.headers, body, most).await?;
    // Every answer is JSON, so a client need not also accept a stream.
    head.headers.insert(header::ACCEPT, HeaderValue::from_static("application/json, text/event-stream"));
    head.headers.remove(header::CONTENT_LENGTH);
    head.headers.remove(header::ORIGIN);
    let service = service(Context { campaign, ..endpoint.context.clone() });
    match message {
        Value::Array(batch) if envelope::takes_batch(version, batch.len()) => Ok(in_turn(&service, head, batch).await),
        Value::Array(_) => Err(refused(StatusCode::BAD_REQUEST, envelope::NO_BATCH)),
        message => Ok(one(&service, head, message).await),
    }
}

async fn one(service: &Service, head: Parts, mut message: Value) -> Response {
    message::repair_arguments(&mut message);
    service.handle(Request::from_parts(head, Body::from(message.to_string()))).await.into_response()
}

async fn in_turn(service: &Service, head: Parts, batch: Vec<Value>) -> Response {
    let mut replies = Vec::new();
    for message in batch {
        let id = message["id"].clone();
        let response = one(service, head.clone(), message).await;
        if response.status() == StatusCode::ACCEPTED {
            continue;
        }
        let bytes = axum::body::to_bytes(response.into_body(), usize::MAX).await.unwrap_or_default();
        let invalid = |_| envelope::failure(id, ErrorCode::INVALID_REQUEST, &String::from_utf8_lossy(&bytes), "");
        replies.push(serde_json::from_slice(&bytes).unwrap_or_else(invalid));
    }
    if replies.is_empty() {
        StatusCode::ACCEPTED.into_response()
    } else {
        (JSON, Value::Array(replies).to_string()).into_response()
    }
}

async fn read_body(headers: &HeaderMap, body: Body, most: usize) -> Result<Value, Refused> {
    let too_large = || {
        refused(
            StatusCode::PAYLOAD_TOO_LARGE,
            "The message is larger than the limit of 16 MiB, or for an invite 1 MiB.",
        )
    };
    let declared = headers.get(header::CONTENT_LENGTH).and_then(|length| length.to_str().ok()?.parse::<u64>().ok());
    if declared.is_some_and(|length| length > most as u64) {
        return Err(too_large());
    }
    let bytes = match tokio::time::timeout(BODY_TIMEOUT, Limited::new(body, most).collect()).await {
        Ok(Ok(collected)) => collected.to_bytes(),
        Ok(Err(cause)) if cause.is::<LengthLimitError>() => return Err(too_large()),
        Ok(Err(_)) => return Err(unreadable("The body broke off.")),
        Err(_) => return Err(refused(StatusCode::REQUEST_TIMEOUT, "The body took too long to arrive.")),
    };
    message::read(&bytes).map_err(|_| unreadable("The body is not valid JSON, or has too many values."))
}
