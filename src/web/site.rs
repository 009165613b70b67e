//! Who may open the viewer, and as whom.

use std::net::{IpAddr, SocketAddr};
use std::sync::Arc;

use axum::extract::{Request, State};
use axum::http::{HeaderMap, HeaderValue, Method, StatusCode, header};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};

use super::receipts::Receipts;
use crate::base::blocking::survive;
use crate::base::refusal::Ground;
use crate::base::token::{Token, is_token};
use crate::campaign::{Author, Campaign};
use crate::http::net;
use crate::model::EntityId;
use crate::play::{Host, Queues};

const HEADERS: [(header::HeaderName, &str); 4] = [
    (
        header::CONTENT_SECURITY_POLICY,
        "default-src 'none'; style-src 'self'; script-src 'self'; connect-src 'self'; img-src 'self'; \
         form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
    ),
    // The URL holds the token. Under "no-referrer", our own forms would have no origin to be told by.
    (header::REFERRER_POLICY, "same-origin"),
    (header::CACHE_CONTROL, "no-store"),
    (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
];

pub const CODEX: &str = "/codex";

pub enum Edition {
    /// Every path starts with the token. Unlike a cookie, it is not sent to other servers on this host.
    GameMaster {
        token: String,
        has_desk: bool,
    },
    Players,
    /// The players' view behind a token, or a character's, with the page to play on.
    Play {
        token: String,
        character: Option<EntityId>,
    },
    /// Beside the MCP server, at a public address: the seats, and nothing else.
    Codex,
}

pub struct Site {
    campaign: Campaign,
    edition: Edition,
    /// Where other machines reach it, if they can.
    pub(super) address: SocketAddr,
    is_local: bool,
    host_names: Vec<String>,
    /// What comes before every path.
    pub(super) base: &'static str,
    pub(super) receipts: Receipts,
    /// If the server has a model of its own.
    pub(super) queues: Option<Arc<Queues>>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    Desk,
    /// The game master's edition with `--read-only`.
    GameMaster,
    /// The game master, looking as someone else.
    Preview,
    Player,
    Seat,
    /// Whoever started `play`.
    Owner,
}

/// Someone who was let in.
#[derive(Clone)]
pub struct Guest {
    pub site: Arc<Site>,
    pub campaign: Campaign,
    pub role: Role,
    /// What their paths start with.
    pub root: String,
    /// The same without a preview's part.
    pub own_root: String,
    pub host: String,
}

type Refused = (StatusCode, String);

fn forbidden(message: &str) -> Refused {
    (StatusCode::FORBIDDEN, message.into())
}

impl Site {
    pub fn new(campaign: Campaign, edition: Edition, address: SocketAddr, host_names: Vec<String>) -> Self {
        let base = if matches!(edition, Edition::Codex) { CODEX } else { "" };
        Self {
            campaign,
            edition,
            address: net::reachable(address),
            is_local: address.ip().is_loopback(),
            host_names,
            base,
            receipts: Receipts::default(),
            queues: None,
        }
    }

    pub fn with_host(self, host: Option<Arc<Host>>) -> Self {
        Self { queues: host.map(Queues::new), ..self }
    }

    /// Of the first page.
    pub fn url(&self) -> String {
        match &self.edition {
            Edition::GameMaster { token, .. } | Edition::Play { token, .. } => {
                format!("http://{}/{token}/", self.address)
            }
            Edition::Players | Edition::Codex => format!("http://{}{}/", self.address, self.base),
        }
    }

    pub fn is_on_the_network(&self) -> bool {
        !self.address.ip().is_loopback()
    }

    /// A web page can point its own name at this machine, but it cannot be called by an address.
    fn is_own_host(&self, host: &str) -> bool {
        // There, every page needs a token, and a tunnel may pass any name.
        if matches!(self.edition, Edition::Codex) {
            return true;
        }
        let Ok(authority) = host.parse::<axum::http::uri::Authority>() else { return false };
        let name = authority.host().trim_matches(['[', ']']);
        name.parse::<IpAddr>().is_ok_and(|address| address.is_loopback() || !self.is_local)
            || self.host_names.iter().map(String::as_str).chain(["localhost"]).any(|own| own.eq_ignore_ascii_case(name))
    }

    async fn guest(self: Arc<Self>, path: &str, host: &str) -> Result<Guest, Refused> {
        let mut parts = path.strip_prefix(self.base).unwrap_or_default().split('/').skip(1);
        let (first, campaign) = (parts.next().unwrap_or_default(), self.campaign.clone());
        let own_root = format!("{}/{first}", self.base);
        let guest = |campaign: Campaign, role: Role, root: &str| Guest {
            site: self.clone(),
            campaign,
            role,
            root: root.into(),
            own_root: root.into(),
            host: host.into(),
        };
        match &self.edition {
            Edition::GameMaster { token, has_desk } if Token::new(token).matches(first.as_bytes()) => {
                let own = guest(
                    campaign.writing_as(Author::Desk),
                    if *has_desk { Role::Desk } else { Role::GameMaster },
                    &own_root,
                );
                let (Some("as"), Some(whom)) = (parts.next(), parts.next()) else { return Ok(own) };
                let (campaign, whom) = match whom.parse::<EntityId>() {
                    Ok(character) => (campaign.previewing(character), character.to_string()),
                    Err(_) => (campaign.for_players(), "players".into()),
                };
                Ok(Guest { campaign, role: Role::Preview, root: format!("{own_root}/as/{whom}"), ..own })
            }
            Edition::Play { token, character } if Token::new(token).matches(first.as_bytes()) => {
                let seen = character.map_or_else(|| campaign.for_players(), |own| campaign.previewing(own));
                Ok(guest(seen, Role::Owner, &own_root))
            }
            _ if is_token(first) => {
                let token = first.to_owned();
                let ended = || forbidden("This link has ended, or is not whole. Ask your game master for a new one.");
                match survive(move || campaign.for_invite(&token)).await {
                    Ok(seat) => seat.map(|campaign| guest(campaign, Role::Seat, &own_root)).ok_or_else(ended),
                    Err(error) => Err(match error.ground() {
                        Some(Ground::Limited) => (StatusCode::TOO_MANY_REQUESTS, error.to_string()),
                        Some(_) => ended(),
                        None => {
                            (StatusCode::SERVICE_UNAVAILABLE, "The save cannot be read. Tell your game master.".into())
                        }
                    }),
                }
            }
            Edition::Players => Ok(guest(campaign.for_players(), Role::Player, self.base)),
            Edition::Play { .. } => Err(forbidden("Open the whole URL that `rpg-worldstate play` printed.")),
            Edition::Codex => Err(forbidden("Open the whole link of your invite.")),
            Edition::GameMaster { .. } => Err(forbidden("Open the whole URL that `rpg-worldstate view` printed.")),
        }
    }
}

/// Another site cannot know a token. Should it learn one, the browser still says who sent the form.
fn is_from_another_site(headers: &HeaderMap, host: &str) -> bool {
    let value = |name: &str| headers.get(name).map(|value| value.to_str().unwrap_or_default());
    match (value("sec-fetch-site"), value("origin")) {
        (Some(site), _) => site != "same-origin",
        (None, Some(origin)) => origin.split_once("://").is_none_or(|(_, own)| !own.eq_ignore_ascii_case(host)),
        (None, None) => false,
    }
}

/// For someone who was not let in, and so gets no style sheet either.
pub fn bare_page(message: &str) -> axum::response::Html<String> {
    let page = maud::html! {
        (maud::DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                meta name="color-scheme" content="light dark";
                title { "rpg-worldstate" }
            }
            body { main { h1 { "rpg-worldstate" } p { (message) } } }
        }
    };
    page.into_string().into()
}

pub async fn admit(State(site): State<Arc<Site>>, mut request: Request, next: Next) -> Response {
    let host = request.headers().get(header::HOST).and_then(|host| host.to_str().ok()).unwrap_or_default().to_owned();
    let (is_read, path) = ([Method::GET, Method::HEAD].contains(request.method()), request.uri().path().to_owned());
    let guest = match () {
        () if !site.is_own_host(&host) => {
            Err(forbidden("This host name is not allowed. Start the viewer with --allow-host NAME."))
        }
        () if !is_read && is_from_another_site(request.headers(), &host) => {
            Err(forbidden("Another site cannot change anything here."))
        }
        () => site.guest(&path, &host).await,
    };
    let mut response = match guest {
        Ok(guest) if is_read || matches!(guest.role, Role::Desk | Role::Owner) || guest.campaign.may_roll() => {
            if guest.role != Role::Player {
                net::trust(&request);
            }
            request.extensions_mut().insert(guest);
            next.run(request).await
        }
        Ok(_) => {
            (StatusCode::METHOD_NOT_ALLOWED, [(header::ALLOW, "GET, HEAD")], "This edition only reads.").into_response()
        }
        Err((status, message)) => (status, bare_page(&message)).into_response(),
    };
    response.headers_mut().extend(HEADERS.map(|(name, value)| (name, HeaderValue::from_static(value))));
    response
}
