//! OAuth 2.1 as MCP describes it. There are no accounts: a client gets the access of the token that its user shows.

mod client;
mod codes;
mod consent;
mod token;

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use axum::body::Bytes;
use axum::extract::{Query, Request, State};
use axum::http::{StatusCode, Uri, header};
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post};
use serde_json::{Value, json};

use self::codes::Codes;
use super::throttle::Throttle;
use super::{Doors, PublicUrl, ROUTE};
use crate::error::Error;

pub(super) const RESOURCE_METADATA: &str = "/.well-known/oauth-protected-resource";
const BODY_BYTES: usize = 16 << 10;
const BODY_TIMEOUT: Duration = Duration::from_secs(30);
/// In a minute.
const REGISTRATIONS: usize = 30;
const GUESSES: usize = 10;

struct Issuer {
    doors: Arc<Doors>,
    url: PublicUrl,
    codes: Codes,
    registrations: Throttle,
    guesses: Throttle,
}

pub fn router(doors: Arc<Doors>, url: PublicUrl) -> Router {
    let (registrations, guesses) = (Throttle::new(REGISTRATIONS), Throttle::new(GUESSES));
    Router::new()
        .route(RESOURCE_METADATA, get(describe_resource))
        .route(&format!("{RESOURCE_METADATA}{ROUTE}"), get(describe_resource))
        .route("/.well-known/oauth-authorization-server", get(describe_issuer))
        .route("/register", post(client::register))
        .route("/authorize", get(consent::ask).post(consent::answer))
        .route("/token", post(token::exchange))
        .with_state(Arc::new(Issuer { doors, url, codes: Codes::default(), registrations, guesses }))
}

async fn describe_resource(State(issuer): State<Arc<Issuer>>) -> Response {
    let metadata = json!({
        "resource": issuer.url.resource(), "authorization_servers": [issuer.url.origin()],
        "bearer_methods_supported": ["header"], "resource_name": env!("CARGO_PKG_NAME"),
    });
    reply(StatusCode::OK, &metadata)
}

async fn describe_issuer(State(issuer): State<Arc<Issuer>>) -> Response {
    let origin = issuer.url.origin();
    let metadata = json!({
        "issuer": origin, "authorization_endpoint": format!("{origin}/authorize"),
        "token_endpoint": format!("{origin}/token"), "registration_endpoint": format!("{origin}/register"),
        "response_types_supported": ["code"], "grant_types_supported": ["authorization_code", "refresh_token"],
        "token_endpoint_auth_methods_supported": ["none"], "code_challenge_methods_supported": ["S256"],
        "authorization_response_iss_parameter_supported": true,
    });
    reply(StatusCode::OK, &metadata)
}

fn reply(status: StatusCode, body: &Value) -> Response {
    let headers = [(header::CONTENT_TYPE, "application/json"), (header::CACHE_CONTROL, "no-store")];
    (status, headers, body.to_string()).into_response()
}

struct Failure {
    status: StatusCode,
    /// As the specification calls it.
    code: &'static str,
    description: String,
}

fn bad(code: &'static str, description: &str) -> Failure {
    Failure { status: StatusCode::BAD_REQUEST, code, description: description.into() }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        let code = "temporarily_unavailable";
        if let Error::Limited(description) = error {
            return Self { status: StatusCode::TOO_MANY_REQUESTS, code, description };
        }
        // Its message has the save's path.
        tracing::warn!("{error}");
        Self { status: StatusCode::SERVICE_UNAVAILABLE, code, description: "The save cannot be used just now.".into() }
    }
}

impl IntoResponse for Failure {
    fn into_response(self) -> Response {
        reply(self.status, &json!({"error": self.code, "error_description": self.description}))
    }
}

async fn body_of(request: Request) -> Result<Bytes, Failure> {
    let read = tokio::time::timeout(BODY_TIMEOUT, axum::body::to_bytes(request.into_body(), BODY_BYTES)).await;
    read.ok().and_then(Result::ok).ok_or_else(|| bad("invalid_request", "The body is over 16 KiB, or broke off."))
}

/// Of a query or a form.
struct Parameters(HashMap<String, String>);

impl Parameters {
    fn of_query(uri: &Uri) -> Result<Self, Failure> {
        let pairs = Query::<Vec<(String, String)>>::try_from_uri(uri).map(|query| query.0).unwrap_or_default();
        let (count, named) = (pairs.len(), HashMap::from_iter(pairs));
        if named.len() < count { Err(bad("invalid_request", "A parameter is repeated.")) } else { Ok(Self(named)) }
    }

    async fn of_form(request: Request) -> Result<Self, Failure> {
        let query = Uri::try_from([b"/?", body_of(request).await?.trim_ascii()].concat());
        Self::of_query(&query.map_err(|_| bad("invalid_request", "The body is not a URL-encoded form."))?)
    }

    /// Empty if it is not given.
    fn get(&self, name: &str) -> &str {
        self.0.get(name).map_or("", String::as_str)
    }

    /// A client from before resource indicators names none.
    fn require_resource(&self, url: &PublicUrl) -> Result<(), Failure> {
        match self.get("resource") {
            resource if resource.is_empty() || url.is_called(resource) => Ok(()),
            _ => Err(bad("invalid_target", &format!("This server's resource is {}.", url.resource()))),
        }
    }
}
