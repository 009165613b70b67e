//! Each token opens its own handle on the save, so what a caller may do is fixed before any tool runs.

use std::sync::Arc;

use super::address::{PublicUrl, RESOURCE_METADATA, ROUTE};
use super::throttle::Throttle;
use crate::base::blocking::survive;
use crate::base::error::Result;
use crate::base::token::Token;
use crate::campaign::{Campaign, Credential, is_access_token};

/// Wrong bearer tokens in a minute, on a public server.
const GUESSES: u32 = 100;

pub struct Doors {
    master: Token,
    player: Option<Token>,
    /// The most that any caller gets.
    pub(super) campaign: Campaign,
    public_url: Option<PublicUrl>,
    guesses: Throttle,
}

impl Doors {
    pub fn new(campaign: Campaign, master: Token, player: Option<Token>, public_url: Option<PublicUrl>) -> Self {
        Self { master, player, campaign, public_url, guesses: Throttle::new(GUESSES) }
    }

    pub fn is_public(&self) -> bool {
        self.public_url.is_some()
    }

    /// What a refusal for want of a token says.
    pub fn challenge(&self) -> String {
        let metadata = self
            .public_url
            .as_ref()
            .map(|url| format!(", resource_metadata=\"{}{}{}\"", url.origin(), RESOURCE_METADATA, ROUTE));
        format!("Bearer realm=\"rpg-worldstate\"{}", metadata.unwrap_or_default())
    }

    pub async fn open(self: &Arc<Self>, bearer: &[u8]) -> Result<Option<Campaign>> {
        if bearer.is_empty() {
            return Ok(None);
        }
        if let Some(credential) = self.fixed(bearer).filter(|_| self.public_url.is_none()) {
            return self.handle(credential);
        }
        let doors = self.clone();
        let token = String::from_utf8_lossy(bearer).into_owned();
        survive(move || {
            let seat = doors.campaign.for_invite(&token)?;
            let (None, Some(url)) = (&seat, &doors.public_url) else { return Ok(seat) };
            let credential = match doors.campaign.credential_of(&token, &url.resource())? {
                // Its client must hear that it should renew it, however many strangers are guessing.
                None if is_access_token(&token) => None,
                None => doors.guesses.guess(doors.fixed(token.as_bytes()))?,
                known => known,
            };
            credential.map_or(Ok(None), |credential| doors.handle(credential))
        })
        .await
    }

    fn fixed(&self, token: &[u8]) -> Option<Credential> {
        let player = self.player.as_ref().filter(|player| player.matches(token));
        let master = self.master.matches(token).then(|| Credential::GameMaster(self.master.fingerprint()));
        master.or(player.map(|player| Credential::Player(player.fingerprint())))
    }

    pub(super) fn is_fixed_token(&self, token: &str) -> bool {
        self.fixed(token.as_bytes()).is_some()
    }

    pub(super) fn identify(&self, token: &str, guesses: &Throttle) -> Result<Option<Credential>> {
        match self.campaign.for_invite(token)?.and_then(|seat| seat.invite_id()) {
            Some(invite) => Ok(Some(Credential::Invite(invite))),
            None => guesses.guess(self.fixed(token.as_bytes())),
        }
    }

    /// `None` once the invite has ended, or the token was changed.
    pub(super) fn handle(&self, credential: Credential) -> Result<Option<Campaign>> {
        Ok(match credential {
            Credential::GameMaster(own) => (own == self.master.fingerprint()).then(|| self.campaign.clone()),
            Credential::Player(own) => {
                (Some(own) == self.player.as_ref().map(Token::fingerprint)).then(|| self.campaign.for_players())
            }
            Credential::Invite(id) => self.campaign.for_invite_with_id(id)?,
        })
    }
}
