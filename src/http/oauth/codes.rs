//! Authorization codes. They live for a minute, and so only in memory.

use std::sync::{Mutex, MutexGuard};
use std::time::{Duration, Instant};

use crate::base::locked::locked;
use crate::base::token::{Token, new_token};
use crate::campaign::Credential;
use crate::model::ConnectionId;

const LIFETIME: Duration = Duration::from_secs(60);
/// Of one credential. One more ends the oldest.
const KEPT: usize = 20;

pub struct Consent {
    pub credential: Credential,
    pub client: String,
    pub redirect: String,
    pub challenge: String,
}

pub struct Code {
    secret: Token,
    given_at: Instant,
    pub consent: Consent,
    pub is_spent: bool,
    /// What it was exchanged for.
    pub connection: Option<ConnectionId>,
}

#[derive(Default)]
pub struct Codes(Mutex<Vec<Code>>);

impl Codes {
    fn current(&self) -> MutexGuard<'_, Vec<Code>> {
        let mut codes = locked(&self.0);
        codes.retain(|code| code.given_at.elapsed() < LIFETIME);
        codes
    }

    pub fn give(&self, consent: Consent) -> String {
        let mut codes = self.current();
        let secret = new_token();
        let own: Vec<usize> =
            (0..codes.len()).filter(|&at| codes[at].consent.credential == consent.credential).collect();
        if own.len() >= KEPT {
            codes.remove(own[0]);
        }
        codes.push(Code {
            secret: Token::new(&secret),
            given_at: Instant::now(),
            consent,
            is_spent: false,
            connection: None,
        });
        secret
    }

    /// No other exchange runs meanwhile.
    pub fn with<T>(&self, secret: &str, exchange: impl FnOnce(&mut Code) -> T) -> Option<T> {
        self.current().iter_mut().find(|code| code.secret.matches(secret.as_bytes())).map(exchange)
    }
}

#[test]
fn a_code_lasts_a_minute() {
    let codes = Codes::default();
    let blank = String::new;
    let secret = codes.give(Consent {
        credential: Credential::Invite(crate::model::InviteId(1)),
        client: blank(),
        redirect: blank(),
        challenge: blank(),
    });
    assert!(codes.with(&secret, |code| code.given_at -= LIFETIME).is_some());
    assert!(codes.with(&secret, |_| ()).is_none());
}
