//! Registering a client. Anyone may, so its ID simply holds what it said, and no stranger writes to the save.

use std::sync::Arc;

use axum::extract::{Request, State};
use axum::http::StatusCode;
use axum::response::Response;
use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::issuer::{Failure, Issuer, bad, body_of, reply};
use crate::base::pattern::pattern;
use crate::http::address::Address;
use crate::model::text;

const NAME_CHARACTERS: usize = 80;
/// For all of a client's redirect addresses.
const ADDRESS_BYTES: usize = 1_000;

/// IDs are given out in postcard, so its fields are fixed.
#[derive(Serialize, Deserialize)]
pub struct Client {
    /// Tells apart two that said the same.
    nonce: u64,
    pub name: String,
    pub redirects: Vec<String>,
}

fn is_private(redirect: &str) -> bool {
    Address::parse(redirect).is_some_and(|address| address.is_private())
}

impl Client {
    pub fn with_id(id: &str) -> Option<Self> {
        postcard::from_bytes(&URL_SAFE_NO_PAD.decode(id).ok()?).ok().filter(Self::is_acceptable)
    }

    fn is_acceptable(&self) -> bool {
        self.name.chars().count() <= NAME_CHARACTERS
            && (1..=ADDRESS_BYTES).contains(&self.redirects.concat().len())
            && self.redirects.iter().all(|redirect| is_private(redirect))
    }

    /// A program on the user's device listens on whichever port is free (RFC 8252, 7.3).
    pub fn may_be_sent_to(&self, named: &str) -> bool {
        let without_port = |url: &str| {
            pattern!(r"^(http://(?:localhost|127\.0\.0\.1|\[::1\])):[0-9]+").replace(url, "$1").into_owned()
        };
        is_private(named) && self.redirects.iter().any(|own| without_port(own) == without_port(named))
    }
}

pub async fn register(State(issuer): State<Arc<Issuer>>, request: Request) -> Result<Response, Failure> {
    issuer.registrations.count()?;
    let unreadable = || bad("invalid_client_metadata", "The body is not a client's metadata in JSON.");
    let said: Value = serde_json::from_slice(&body_of(request).await?).map_err(|_| unreadable())?;
    let mut redirects = Vec::<String>::deserialize(&said["redirect_uris"]).unwrap_or_default();
    // Cursor lists a scheme of its own beside addresses that will do.
    redirects.retain(|redirect| is_private(redirect));
    let client = Client {
        nonce: rand::random(),
        name: text::prefix(said["client_name"].as_str().unwrap_or_default().trim(), NAME_CHARACTERS).into(),
        redirects,
    };
    if !client.is_acceptable() {
        let rule = "redirect_uris needs https or loopback addresses without a fragment, of 1,000 bytes at most.";
        return Err(bad("invalid_redirect_uri", rule));
    }
    let registered = json!({
        "client_id": URL_SAFE_NO_PAD.encode(postcard::to_stdvec(&client).map_err(|_| unreadable())?),
        "client_name": client.name, "redirect_uris": client.redirects, "token_endpoint_auth_method": "none",
        "grant_types": ["authorization_code", "refresh_token"], "response_types": ["code"],
    });
    Ok(reply(StatusCode::CREATED, &registered))
}
