//! The web pages that may call the server.

use std::sync::Arc;

use axum::Router;
use axum::extract::{Request, State};
use axum::http::{HeaderMap, HeaderValue, Method, StatusCode, header};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};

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
        router.layer(axum::middleware::from_fn_with_state(self.clone(), share))
    }
}

async fn share(State(origins): State<Origins>, request: Request, next: Next) -> Response {
    let headers = request.headers();
    let Some(origin) = headers.get(header::ORIGIN).filter(|_| origins.admit(headers)).cloned() else {
        return next.run(request).await;
    };
    let mut response = if request.method() == Method::OPTIONS {
        let asked = headers.get(header::ACCESS_CONTROL_REQUEST_HEADERS).cloned();
        let allowed =
            [(header::ACCESS_CONTROL_ALLOW_HEADERS, asked.unwrap_or(HeaderValue::from_static("authorization")))];
        (StatusCode::NO_CONTENT, allowed, [(header::ACCESS_CONTROL_ALLOW_METHODS, "GET, POST")]).into_response()
    } else {
        next.run(request).await
    };
    response.headers_mut().extend([
        (header::ACCESS_CONTROL_ALLOW_ORIGIN, origin),
        (header::ACCESS_CONTROL_EXPOSE_HEADERS, HeaderValue::from_static("www-authenticate")),
        (header::VARY, HeaderValue::from_static("origin")),
    ]);
    response
}
