//! The web pages that may call the server.

use std::sync::Arc;

use axum::Router;
use axum::http::{HeaderMap, HeaderValue, Method, header};
use tower_http::cors::{AllowHeaders, AllowOrigin, CorsLayer};

use super::address::{Address, PublicUrl};
use crate::base::error::{Result, refuse};

const HOSTED_CLIENTS: [&str; 2] = ["https://claude.ai", "https://chatgpt.com"];

#[derive(Clone)]
pub struct Origins(Arc<[String]>);

impl Origins {
    pub fn new(given: &[String], public_url: Option<&PublicUrl>) -> Result<Self> {
        let implied = public_url.into_iter().flat_map(|url| HOSTED_CLIENTS.into_iter().chain([url.origin()]));
        let mut origins: Vec<String> = implied.map(Into::into).collect();
        for text in given {
            match Address::parse(text.trim()) {
                Some(address) if address.path.is_empty() => origins.push(address.origin),
                _ => refuse!("--allow-origin needs a scheme and a host, such as https://chat.example, not \"{text}\"."),
            }
        }
        Ok(Self(origins.into()))
    }

    /// True too of a request that is from no web page.
    pub fn admit(&self, headers: &HeaderMap) -> bool {
        let is_known = |origin: &HeaderValue| self.0.iter().any(|own| own.as_bytes() == origin.as_bytes());
        headers.get_all(header::ORIGIN).iter().all(is_known)
    }

    /// Tells a browser that these pages may read the answers.
    pub fn around(&self, router: Router) -> Router {
        let cors = CorsLayer::new()
            .allow_origin(AllowOrigin::list(self.0.iter().filter_map(|origin| origin.parse().ok())))
            .allow_methods([Method::GET, Method::POST])
            .allow_headers(AllowHeaders::mirror_request())
            .expose_headers([header::WWW_AUTHENTICATE]);
        router.layer(cors)
    }
}
