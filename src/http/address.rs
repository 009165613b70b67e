//! The addresses that settings and clients name.

use axum::http::Uri;

use crate::base::error::{Result, refuse};

pub const ROUTE: &str = "/mcp";

pub struct Address {
    /// As a browser writes it: in lower case, and without the scheme's usual port.
    pub origin: String,
    /// With the query.
    pub path: String,
    pub is_loopback: bool,
}

impl Address {
    /// `None` unless it is a whole URL, without a user or a fragment.
    pub fn parse(text: &str) -> Option<Self> {
        let uri: Uri = text.parse().ok().filter(|_| text.is_ascii() && !text.contains(['#', '\\']))?;
        let scheme = uri.scheme_str()?.to_lowercase();
        let authority = uri.authority()?.as_str().to_lowercase();
        let usual = if scheme == "https" { ":443" } else { ":80" };
        (!authority.contains('@') && !uri.host()?.is_empty()).then(|| Self {
            origin: format!("{scheme}://{}", authority.strip_suffix(usual).unwrap_or(&authority)),
            path: uri.path_and_query().map_or("", |path| path.as_str()).trim_end_matches('/').into(),
            is_loopback: matches!(uri.host(), Some("localhost" | "127.0.0.1" | "[::1]")),
        })
    }

    /// Whether nobody between can read what is sent there.
    pub fn is_private(&self) -> bool {
        self.origin.starts_with("https://") || self.is_loopback && self.origin.starts_with("http://")
    }
}

/// Where hosted clients reach this server. It is also the issuer of their tokens.
#[derive(Clone)]
pub struct PublicUrl(String);

impl PublicUrl {
    pub fn parse(text: &str) -> Result<Self> {
        match Address::parse(text) {
            Some(address) if address.is_private() && ["", ROUTE].contains(&address.path.as_str()) => {
                Ok(Self(address.origin))
            }
            _ => refuse!("It must be an https address without a path, such as https://table.example, not \"{text}\"."),
        }
    }

    pub fn origin(&self) -> &str {
        &self.0
    }

    pub fn resource(&self) -> String {
        format!("{}{ROUTE}", self.0)
    }

    /// Whether a client means this server by it.
    pub(super) fn is_called(&self, resource: &str) -> bool {
        Self::parse(resource).is_ok_and(|named| named.0 == self.0)
    }
}

pub const RESOURCE_METADATA: &str = "/.well-known/oauth-protected-resource";
