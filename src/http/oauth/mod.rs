//! OAuth 2.1 as MCP describes it. There are no accounts: a client gets the access of the token that its user shows.

mod client;
mod codes;
mod consent;
mod issuer;
mod token;

use std::sync::Arc;

use axum::Router;
use axum::extract::State;
use axum::http::StatusCode;
use axum::response::Response;
use axum::routing::{get, post};
use serde_json::json;

use self::codes::Codes;
use self::issuer::{Issuer, reply};
use super::address::{PublicUrl, RESOURCE_METADATA, ROUTE};
use super::doors::Doors;
use super::throttle::Throttle;

/// In a minute.
const REGISTRATIONS: u32 = 30;
const GUESSES: u32 = 10;

pub fn router(doors: Arc<Doors>, url: PublicUrl) -> Router {
    let registrations = Throttle::new(REGISTRATIONS);
    let guesses = Throttle::new(GUESSES);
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
