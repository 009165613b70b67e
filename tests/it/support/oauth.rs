//! A hosted client's side of OAuth.

use percent_encoding::{NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};

use super::web::{Listener, Reply};
use super::{Value, json};

pub const PUBLIC: [&str; 2] = ["--public-url", "https://table.example"];
pub const CALLBACK: &str = "https://chat.example/callback?app=1";
/// The example of RFC 7636.
const VERIFIER: &str = "dBjftJeZ4CVP-mB92K27uhbUJU1p1r_wW1gFWFOEjXk";
const CHALLENGE: &str = "E9Melhoa2OwvFrEMTJguCHaoeK1t8URWbuGJSstw-cM";

type Pairs<'a> = &'a [(&'a str, &'a str)];

/// `usual`, apart from what `changed` names.
fn encoded(usual: Pairs, changed: Pairs) -> String {
    let pairs = usual.iter().filter(|(name, _)| changed.iter().all(|(own, _)| own != name)).chain(changed);
    let pairs = pairs.map(|(name, value)| format!("{name}={}", utf8_percent_encode(value, NON_ALPHANUMERIC)));
    pairs.collect::<Vec<_>>().join("&")
}

impl Reply {
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.body).unwrap()
    }

    /// A parameter of the address that it redirects to.
    pub fn sent_back(&self, name: &str) -> Option<String> {
        let location = self.head.lines().find_map(|line| line.strip_prefix("location: "))?;
        let value =
            location.strip_prefix(CALLBACK)?.split('&').find_map(|pair| pair.strip_prefix(&format!("{name}=")))?;
        Some(percent_decode_str(value).decode_utf8_lossy().into())
    }
}

pub struct Hosted<'a> {
    pub server: &'a Listener,
    pub id: String,
}

impl<'a> Hosted<'a> {
    pub fn register(server: &'a Listener) -> Self {
        let said = json!({"client_name": "<b>Chat</b>", "redirect_uris": [CALLBACK]});
        let id = server.request("POST /register", &[], &said.to_string()).json()["client_id"].as_str().unwrap().into();
        Self { server, id }
    }

    /// The consent page, or with `typed` what sending it leads to.
    pub fn authorize(&self, changed: Pairs, typed: Pairs) -> Reply {
        let usual = [
            ("response_type", "code"),
            ("client_id", &self.id),
            ("redirect_uri", CALLBACK),
            ("code_challenge", CHALLENGE),
            ("code_challenge_method", "S256"),
            ("state", "a b&c"),
            ("resource", "https://table.example/mcp"),
        ];
        let method = if typed.is_empty() { "GET" } else { "POST" };
        self.server.request(&format!("{method} /authorize?{}", encoded(&usual, changed)), &[], &encoded(&[], typed))
    }

    pub fn code(&self, token: &str) -> String {
        self.authorize(&[], &[("token", token)]).sent_back("code").unwrap()
    }

    pub fn exchange(&self, code: &str, changed: Pairs) -> Value {
        let usual = [
            ("grant_type", "authorization_code"),
            ("code", code),
            ("client_id", &self.id),
            ("redirect_uri", CALLBACK),
            ("code_verifier", VERIFIER),
        ];
        self.server.request("POST /token", &[], &encoded(&usual, changed)).json()
    }

    pub fn connect(&self, token: &str) -> Value {
        self.exchange(&self.code(token), &[])
    }

    pub fn refresh(&self, tokens: &Value) -> Value {
        let token = tokens["refresh_token"].as_str().unwrap();
        let given = [("grant_type", "refresh_token"), ("refresh_token", token), ("client_id", &self.id)];
        self.server.request("POST /token", &[], &encoded(&[], &given)).json()
    }

    /// The entities that its access token shows, or the refusal.
    pub fn sees(&self, tokens: &Value) -> String {
        let answer = self.server.tool(tokens["access_token"].as_str().unwrap(), "recall", json!({"text": "Mara"}));
        answer.map_or_else(|refusal| refusal, |answer| answer.to_string())
    }
}
