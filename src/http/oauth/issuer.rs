//! What the endpoints of OAuth share.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use axum::body::Bytes;
use axum::extract::{Query, Request};
use axum::http::{StatusCode, Uri, header};
use axum::response::{IntoResponse, Response};
use serde_json::{Value, json};

use super::codes::Codes;
use crate::base::error::Error;
use crate::base::refusal::Ground;
use crate::http::address::PublicUrl;
use crate::http::doors::Doors;
use crate::http::throttle::Throttle;

const BODY_BYTES: usize = 16 << 10;

const BODY_TIMEOUT: Duration = Duration::from_secs(30);

pub struct Issuer {
    pub doors: Arc<Doors>,
    pub url: PublicUrl,
    pub codes: Codes,
    pub registrations: Throttle,
    pub guesses: Throttle,
}

pub fn reply(status: StatusCode, body: &Value) -> Response {
    let headers = [(header::CONTENT_TYPE, "application/json"), (header::CACHE_CONTROL, "no-store")];
    (status, headers, body.to_string()).into_response()
}

pub struct Failure {
    pub status: StatusCode,
    /// As the specification calls it.
    pub code: &'static str,
    pub description: String,
}

pub fn bad(code: &'static str, description: &str) -> Failure {
    Failure { status: StatusCode::BAD_REQUEST, code, description: description.into() }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        let code = "temporarily_unavailable";
        if error.ground() == Some(Ground::Limited) {
            return Self { status: StatusCode::TOO_MANY_REQUESTS, code, description: error.to_string() };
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

pub async fn body_of(request: Request) -> Result<Bytes, Failure> {
    let read = tokio::time::timeout(BODY_TIMEOUT, axum::body::to_bytes(request.into_body(), BODY_BYTES)).await;
    read.ok().and_then(Result::ok).ok_or_else(|| bad("invalid_request", "The body is over 16 KiB, or broke off."))
}

/// Of a query or a form.
pub struct Parameters(HashMap<String, String>);

impl Parameters {
    pub fn of_query(uri: &Uri) -> Result<Self, Failure> {
        let pairs = Query::<Vec<(String, String)>>::try_from_uri(uri).map(|query| query.0).unwrap_or_default();
        let count = pairs.len();
        let named = HashMap::from_iter(pairs);
        if named.len() < count { Err(bad("invalid_request", "A parameter is repeated.")) } else { Ok(Self(named)) }
    }

    pub async fn of_form(request: Request) -> Result<Self, Failure> {
        let query = Uri::try_from([b"/?", body_of(request).await?.trim_ascii()].concat());
        Self::of_query(&query.map_err(|_| bad("invalid_request", "The body is not a URL-encoded form."))?)
    }

    /// Empty if it is not given.
    pub fn get(&self, name: &str) -> &str {
        self.0.get(name).map_or("", String::as_str)
    }

    /// A client from before resource indicators names none.
    pub fn require_resource(&self, url: &PublicUrl) -> Result<(), Failure> {
        match self.get("resource") {
            resource if resource.is_empty() || url.is_called(resource) => Ok(()),
            _ => Err(bad("invalid_target", &format!("This server's resource is {}.", url.resource()))),
        }
    }
}
