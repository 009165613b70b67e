//! The page on which a person lets a client in.

use std::sync::Arc;

use axum::extract::{Request, State};
use axum::http::{StatusCode, Uri, header};
use axum::response::{IntoResponse, Response};
use maud::{DOCTYPE, Markup, PreEscaped, html};
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};

use super::client::Client;
use super::codes::Consent;
use super::issuer::{Failure, Issuer, Parameters, bad};
use crate::base::blocking::survive;
use crate::base::pattern::pattern;
use crate::http::address::Address;

const STYLE: &str = ":root{color-scheme:light dark}body{font:1.1rem/1.5 system-ui;max-width:32rem;margin:2rem auto;\
    padding:0 1rem;overflow-wrap:anywhere}input,button{font:inherit;padding:.6rem;box-sizing:border-box}input{width:100%}\
    [role=alert]{border-left:4px solid #d33;padding-left:.7rem}";

/// A request whose client and redirect address are known, so that an answer may go there.
struct Asking {
    parameters: Parameters,
    client: Client,
    redirect: String,
}

impl Asking {
    fn read(uri: &Uri) -> Result<Self, Failure> {
        let parameters = Parameters::of_query(uri)?;
        let client = Client::with_id(parameters.get("client_id"));
        let client = client.ok_or_else(|| bad("invalid_client", "The client is not registered here."))?;
        let redirect = match (parameters.get("redirect_uri"), &client.redirects[..]) {
            ("", [only]) => only.clone(),
            (named, _) if client.may_be_sent_to(named) => named.into(),
            _ => return Err(bad("invalid_request", "The redirect address is not one that the client registered.")),
        };
        Ok(Self { parameters, client, redirect })
    }

    fn check(&self, issuer: &Issuer) -> Result<(), Failure> {
        let given = |name: &str| self.parameters.get(name);
        if given("response_type") != "code" {
            return Err(bad("unsupported_response_type", "The response type must be code."));
        }
        if given("code_challenge_method") != "S256"
            || !pattern!("^[A-Za-z0-9_-]{43}$").is_match(given("code_challenge"))
        {
            return Err(bad("invalid_request", "PKCE with S256 is required."));
        }
        self.parameters.require_resource(&issuer.url)
    }

    fn way_back(&self, issuer: &Issuer, answer: &[(&str, &str)]) -> String {
        let more = [("state", self.parameters.get("state")), ("iss", issuer.url.origin())];
        let mut url = self.redirect.clone();
        for (name, value) in answer.iter().chain(&more).filter(|(_, value)| !value.is_empty()) {
            let joint = if url.contains('?') { '&' } else { '?' };
            url = format!("{url}{joint}{name}={}", utf8_percent_encode(value, NON_ALPHANUMERIC));
        }
        url
    }

    fn send_back(&self, issuer: &Issuer, answer: &[(&str, &str)]) -> Response {
        let headers = [(header::LOCATION, self.way_back(issuer, answer)), (header::CACHE_CONTROL, "no-store".into())];
        (StatusCode::SEE_OTHER, headers).into_response()
    }

    fn form(&self, uri: &Uri, trouble: Option<Failure>) -> Response {
        let address = Address::parse(&self.redirect);
        let main = html! {
            h1 { "Connect to the campaign?" }
            p {
                @if self.client.name.is_empty() { "A client without a name" } @else { "A client that calls itself “" bdi { (self.client.name) } "”" }
                " asks for access. The answer goes to " b { (address.as_ref().map_or("", |address| &address.origin)) }
                @if address.as_ref().is_some_and(|address| address.is_loopback) { ", a program on this device" } "."
            }
            p { "Go on only if you started this, and know that address. It gets all that your token allows, until the token ends." }
            @if let Some(trouble) = &trouble { p role="alert" { (trouble.description) } }
            form method="post" action=(uri.path_and_query().map_or("", |whole| whole.as_str())) {
                p {
                    label for="token" { "Your invite or its link, the player token, or the game master’s token" }
                    input #token type="password" name="token" autocomplete="off" autofocus;
                }
                p { button { "Allow" } " " button name="deny" value="yes" { "Deny" } }
            }
        };
        page(trouble.map_or(StatusCode::OK, |trouble| trouble.status), main)
    }
}

fn page(status: StatusCode, main: Markup) -> Response {
    let whole = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                title { "Connect to rpg-worldstate" }
                style { (PreEscaped(STYLE)) }
            }
            body { main { (main) } }
        }
    };
    let headers = [
        (header::CONTENT_TYPE, "text/html; charset=utf-8"),
        // Without `form-action`, which would also stop the redirect to the client.
        (
            header::CONTENT_SECURITY_POLICY,
            "default-src 'none'; style-src 'unsafe-inline'; base-uri 'none'; frame-ancestors 'none'",
        ),
        (header::CACHE_CONTROL, "no-store"),
        (header::REFERRER_POLICY, "same-origin"),
    ];
    (status, headers, whole.into_string()).into_response()
}

/// The request, or the page that says what is wrong with it. Anyone can register an address, so nobody is sent there unasked.
fn sound(issuer: &Issuer, uri: &Uri) -> Result<Asking, Box<Response>> {
    let explain = |failure: &Failure, more: Markup| {
        page(failure.status, html! { h1 { "Cannot connect" } p { (failure.description) } (more) })
    };
    let asking = Asking::read(uri).map_err(|failure| explain(&failure, html! {}))?;
    if let Err(failure) = asking.check(issuer) {
        let back = asking.way_back(issuer, &[("error", failure.code), ("error_description", &failure.description)]);
        return Err(explain(&failure, html! { p { a href=(back) { "Back to " (asking.redirect) } } }).into());
    }
    Ok(asking)
}

pub async fn ask(State(issuer): State<Arc<Issuer>>, uri: Uri) -> Response {
    sound(&issuer, &uri).map_or_else(|refusal| *refusal, |asking| asking.form(&uri, None))
}

pub async fn answer(State(issuer): State<Arc<Issuer>>, uri: Uri, request: Request) -> Response {
    match sound(&issuer, &uri) {
        Ok(asking) => decide(issuer, &asking, request).await.unwrap_or_else(|trouble| asking.form(&uri, Some(trouble))),
        Err(refusal) => *refusal,
    }
}

async fn decide(issuer: Arc<Issuer>, asking: &Asking, request: Request) -> Result<Response, Failure> {
    let typed = Parameters::of_form(request).await?;
    if !typed.get("deny").is_empty() {
        return Ok(asking.send_back(&issuer, &[("error", "access_denied")]));
    }
    let token = typed.get("token").trim();
    let link = pattern!("(?:^|/)([0-9a-fA-F]{32})(?:[/?#]|$)").captures(token);
    // A token of the user's own choosing may have slashes.
    let whole = [token, token.trim_end_matches('/')].into_iter().find(|own| issuer.doors.is_fixed_token(own));
    let token = whole.or(link.and_then(|link| link.get(1)).map(|own| own.as_str())).unwrap_or(token).to_owned();
    let own = issuer.clone();
    let Some(credential) = survive(move || own.doors.identify(&token, &own.guesses)).await? else {
        return Err(Failure {
            status: StatusCode::FORBIDDEN,
            ..bad("access_denied", "That token is wrong, or has ended.")
        });
    };
    let [client, challenge] = ["client_id", "code_challenge"].map(|name| asking.parameters.get(name).into());
    let code = issuer.codes.give(Consent { credential, client, redirect: asking.redirect.clone(), challenge });
    Ok(asking.send_back(&issuer, &[("code", &code)]))
}
