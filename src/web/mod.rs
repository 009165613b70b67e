//! The viewer: a read-only codex of the campaign, rendered on the server.

mod entity;
mod graph;
mod layout;
mod lists;
mod markdown;
mod timeline;
mod worlds;

use std::net::{IpAddr, SocketAddr};
use std::sync::Arc;

use axum::Router;
use axum::extract::{Query, Request, State};
use axum::http::{HeaderValue, Method, StatusCode, header};
use axum::response::{IntoResponse, Response};
use maud::{Markup, html};
use serde::Deserialize;

use self::layout::{Page, Section};
use crate::campaign::Campaign;
use crate::cancel::Cancel;
use crate::dice::Chance;
use crate::error::{Error, Result, not_found};
use crate::model::{Id, Kind};
use crate::net::{self, Token};

const HEADERS: [(header::HeaderName, &str); 4] = [
    (
        header::CONTENT_SECURITY_POLICY,
        "default-src 'none'; style-src 'self'; script-src 'self'; connect-src 'self'; img-src 'self'; \
         form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
    ),
    // The URL holds the token.
    (header::REFERRER_POLICY, "no-referrer"),
    (header::CACHE_CONTROL, "no-store"),
    (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
];

const FILES: [(&str, &str, &str); 3] = [
    ("/style.css", "text/css; charset=utf-8", include_str!("style.css")),
    ("/live.js", "text/javascript; charset=utf-8", include_str!("live.js")),
    ("/icon.svg", "image/svg+xml", include_str!("icon.svg")),
];

#[derive(Clone)]
pub struct Site {
    campaign: Campaign,
    /// What every path starts with: the token, in the game master's edition. Unlike a cookie, it
    /// is not sent to other servers on this host.
    root: String,
    token: Option<Token>,
    is_local: bool,
    host_names: Vec<String>,
}

/// A URL's query. What does not parse counts as absent.
#[derive(Default, Deserialize)]
struct Parameters {
    q: Option<String>,
    page: Option<usize>,
    under: Option<Id>,
    event: Option<Id>,
    checkpoint: Option<Id>,
    about: Option<Id>,
    revision: Option<u64>,
}

/// The routes, and the URL of the first page.
pub fn site(campaign: Campaign, mut address: SocketAddr, host_names: Vec<String>) -> (Router, String) {
    let secret = (!campaign.is_for_players())
        .then(|| Chance::from_os().bytes()[..16].iter().map(|byte| format!("{byte:02x}")).collect::<String>());
    let root = secret.as_ref().map(|secret| format!("/{secret}")).unwrap_or_default();
    let is_local = address.ip().is_loopback();
    if address.ip().is_unspecified() {
        address.set_ip(if address.is_ipv4() {
            std::net::Ipv4Addr::LOCALHOST.into()
        } else {
            std::net::Ipv6Addr::LOCALHOST.into()
        });
    }
    let url = format!("http://{address}{root}/");
    let site = Site { campaign, root, token: secret.as_deref().map(Token::new), is_local, host_names };
    (Router::new().fallback(handle).with_state(Arc::new(site)), url)
}

async fn handle(State(site): State<Arc<Site>>, request: Request) -> Response {
    let mut response = answer(site, request).await;
    response.headers_mut().extend(HEADERS.map(|(name, value)| (name, HeaderValue::from_static(value))));
    response
}

async fn answer(site: Arc<Site>, request: Request) -> Response {
    if !request
        .headers()
        .get(header::HOST)
        .and_then(|host| host.to_str().ok())
        .is_some_and(|host| site.is_own_host(host))
    {
        return (StatusCode::FORBIDDEN, "This host name is not allowed. Start the viewer with --allow-host NAME.")
            .into_response();
    }
    let Some(path) = site.path_within(request.uri().path()).map(str::to_owned) else {
        return (StatusCode::FORBIDDEN, "Open the whole URL that `rpg-worldstate view` printed.").into_response();
    };
    if ![Method::GET, Method::HEAD].contains(request.method()) {
        return (StatusCode::METHOD_NOT_ALLOWED, [(header::ALLOW, "GET, HEAD")], "The viewer only reads.")
            .into_response();
    }
    if site.token.is_some() {
        net::trust(&request);
    }
    if let Some((_, kind, content)) = FILES.iter().find(|(name, ..)| *name == path) {
        return ([(header::CONTENT_TYPE, *kind)], *content).into_response();
    }
    let Query(parameters) = Query::<Parameters>::try_from_uri(request.uri()).unwrap_or_default();
    let cancel = Cancel::default();
    // This future is dropped if the browser goes.
    let _on_drop = cancel.on_drop();
    let renderer = Site { campaign: site.campaign.until(cancel), ..Site::clone(&site) };
    let (status, page) = match crate::blocking::survive(move || renderer.render(&path, &parameters)).await {
        Ok(page) => (StatusCode::OK, page),
        Err(error) => site.apology(&error),
    };
    (status, [(header::CONTENT_TYPE, "text/html; charset=utf-8")], page.into_string()).into_response()
}

impl Site {
    /// A web page can point its own name at this machine, but it cannot be called by an address.
    fn is_own_host(&self, host: &str) -> bool {
        let Ok(authority) = host.parse::<axum::http::uri::Authority>() else { return false };
        let name = authority.host().trim_matches(['[', ']']);
        let is_address = name.parse::<IpAddr>().is_ok_and(|address| address.is_loopback() || !self.is_local);
        is_address
            || self.host_names.iter().map(String::as_str).chain(["localhost"]).any(|own| own.eq_ignore_ascii_case(name))
    }

    fn path_within<'a>(&self, path: &'a str) -> Option<&'a str> {
        let Some(token) = &self.token else { return Some(path) };
        let path = path.strip_prefix('/')?;
        let (given, rest) = path.split_at(path.find('/').unwrap_or(path.len()));
        token.matches(given.as_bytes()).then_some(rest)
    }

    fn render(&self, path: &str, parameters: &Parameters) -> Result<Markup> {
        let unknown = || not_found!("no such page");
        let segments: Vec<&str> = path.split('/').filter(|segment| !segment.is_empty()).collect();
        let (world, rest) = match segments[..] {
            [] => return worlds::list(self),
            ["worlds", world, ref rest @ ..] => (world.parse().map_err(|_| unknown())?, rest),
            _ => return Err(unknown()),
        };
        if rest == ["search"] {
            return lists::search(self, world, parameters);
        }
        self.campaign.read(world, &self.campaign.widest_audience(), |reader| {
            let page = Page::new(self, reader);
            match *rest {
                [] => worlds::front(&page),
                ["entities", id] => entity::page(&page, id.parse().map_err(|_| unknown())?, parameters),
                [name] => match Section::ALL.into_iter().find(|section| section.path() == name).ok_or_else(unknown)? {
                    Section::Timeline => timeline::page(&page, parameters),
                    Section::Entities(Kind::Location) => lists::places(&page, parameters),
                    Section::Entities(kind) => lists::of_kind(&page, kind, parameters),
                },
                _ => Err(unknown()),
            }
        })
    }

    fn apology(&self, error: &Error) -> (StatusCode, Markup) {
        let (status, title) = match error {
            Error::NotFound(_) => {
                return (StatusCode::NOT_FOUND, self.notice("Not found", "There is no such page, or no longer."));
            }
            Error::Refused(_) => (StatusCode::BAD_REQUEST, "That cannot be shown"),
            Error::Busy(_) | Error::Cancelled => (StatusCode::SERVICE_UNAVAILABLE, "The save is busy"),
            Error::Damaged(_) | Error::Storage(_) => (StatusCode::INTERNAL_SERVER_ERROR, "The save cannot be read"),
            Error::Index(_) | Error::Io(_) | Error::Internal(_) => {
                (StatusCode::INTERNAL_SERVER_ERROR, "Something failed")
            }
        };
        // A failure's message has the save's path.
        let is_told = error.is_refusal() || !self.campaign.is_for_players();
        (status, self.notice(title, &if is_told { error.to_string() } else { "Tell your game master.".into() }))
    }

    fn notice(&self, title: &str, text: &str) -> Markup {
        layout::document(
            self,
            title,
            html! {},
            html! { h1 { (title) } p { (text) } p { a href={ (self.root) "/" } { "All worlds" } } },
        )
    }
}
