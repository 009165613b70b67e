//! The tokens of hosted clients: giving them out, renewing them and recognising them.
//!
//! An access token is `ID.SECRET`, and a refresh token `ID.FAMILY.SECRET`. The save has only hashes.

use crate::base::error::Result;
use crate::base::token::{derived_token, is_token, new_token};
use crate::campaign::handle::Campaign;
use crate::model::{ConnectionId, Timestamp};
use crate::store::{Connection, Credential, Retired, Transaction};

pub const ACCESS_SECONDS: i64 = 60 * 60;
/// Since the last renewal.
const REFRESH_SECONDS: i64 = 90 * 24 * 60 * 60;
/// Clients refresh from several places at once with one token, for over a minute.
const GRACE_SECONDS: i64 = 2 * 60;
const MOST_RETIRED: usize = 50;
/// Of one credential. One more ends the one that was renewed longest ago.
const KEPT: usize = 20;

pub struct Tokens {
    pub connection: ConnectionId,
    pub access: String,
    pub refresh: String,
}

/// It compares in constant time.
fn hash(text: &str) -> blake3::Hash {
    blake3::hash(text.as_bytes())
}

fn id_in(token: &str) -> Option<ConnectionId> {
    token.split_once('.')?.0.parse().ok()
}

/// Whether it has the form of one.
pub fn is_access_token(text: &str) -> bool {
    text.split_once('.').is_some_and(|(id, secret)| id.parse::<ConnectionId>().is_ok() && is_token(secret))
}

fn is_younger(time: Timestamp, seconds: i64) -> bool {
    Timestamp::now().millis_since(time) < seconds * 1_000
}

/// The tokens that a refresh token is exchanged for. They are always the same, so that parallel refreshes agree.
fn successors(key: &[u8; 32], (id, family): (ConnectionId, &str), token: &str) -> Tokens {
    let secret = |purpose: &str| derived_token(key, &format!("{purpose} after {token}"));
    Tokens {
        connection: id,
        access: format!("{id}.{}", secret("access")),
        refresh: format!("{id}.{family}.{}", secret("refresh")),
    }
}

fn put_with(transaction: &mut Transaction, connection: Connection, tokens: &Tokens) -> Result<()> {
    transaction.put_connection(&Connection {
        access_token: hash(&tokens.access).into(),
        refresh_token: hash(&tokens.refresh).into(),
        renewed_at: transaction.now(),
        ..connection
    })
}

/// The current tokens for a current or a just retired refresh token, and `None` for any other.
fn renew(transaction: &mut Transaction, mut own: Connection, family: &str, token: &str) -> Result<Option<Tokens>> {
    let key = transaction.snapshot().signing_key()?;
    let mut tokens = successors(&key, (own.id, family), token);
    own.retired.retain(|old| is_younger(old.retired_at, GRACE_SECONDS));
    if hash(token) == own.refresh_token {
        own.retired.drain(..own.retired.len().saturating_sub(MOST_RETIRED));
        own.retired.push(Retired {
            refresh_token: own.refresh_token,
            access_token: own.access_token,
            given_at: own.renewed_at,
            retired_at: transaction.now(),
        });
        put_with(transaction, own, &tokens)?;
        return Ok(Some(tokens));
    }
    let Some(at) = own.retired.iter().position(|old| hash(token) == old.refresh_token) else { return Ok(None) };
    for _ in at + 1..own.retired.len() {
        tokens = successors(&key, (own.id, family), &tokens.refresh);
    }
    Ok((hash(&tokens.refresh) == own.refresh_token).then_some(tokens))
}

/// These work on a server for players too: they change no world.
impl Campaign {
    pub fn connect(&self, credential: Credential, client: &str, resource: &str) -> Result<Tokens> {
        self.store.write(|transaction| {
            let mut others = transaction.snapshot().connections()?;
            let mut own = 1;
            others.sort_by_key(|other| std::cmp::Reverse(other.renewed_at));
            for other in others {
                let is_own = other.credential == credential;
                own += usize::from(is_own);
                if is_own && own > KEPT || !is_younger(other.renewed_at, REFRESH_SECONDS) {
                    transaction.remove_connection(other.id)?;
                }
            }
            let family = new_token();
            let connection = Connection {
                id: ConnectionId(rand::random()),
                credential,
                client: hash(client).into(),
                resource: resource.into(),
                family: hash(&family).into(),
                refresh_token: [0; 32],
                access_token: [0; 32],
                renewed_at: transaction.now(),
                retired: Vec::new(),
            };
            let tokens = successors(&rand::random(), (connection.id, &family), "");
            put_with(transaction, connection, &tokens)?;
            Ok(tokens)
        })
    }

    /// What a current access token stands for.
    pub fn credential_of(&self, access_token: &str, resource: &str) -> Result<Option<Credential>> {
        let Some(id) = id_in(access_token) else { return Ok(None) };
        let is_meant = |own: &Connection| {
            let retired = own.retired.iter().filter(|old| is_younger(old.retired_at, GRACE_SECONDS));
            let mut valid =
                retired.map(|old| (old.access_token, old.given_at)).chain([(own.access_token, own.renewed_at)]);
            own.resource == resource
                && valid.any(|(token, given_at)| hash(access_token) == token && is_younger(given_at, ACCESS_SECONDS))
        };
        Ok(self.store.read(|save| save.connection(id))?.filter(is_meant).map(|own| own.credential))
    }

    /// New tokens, if the credential still `holds`. A refresh token that comes again after its grace may have been
    /// stolen, and ends its connection.
    pub fn refresh(
        &self,
        token: &str,
        (client, resource): (&str, &str),
        holds: impl FnOnce(Credential) -> Result<bool>,
    ) -> Result<Option<Tokens>> {
        let (Some(id), Some(family)) = (id_in(token), token.split('.').nth(1)) else { return Ok(None) };
        let is_meant =
            |own: &Connection| hash(family) == own.family && hash(client) == own.client && own.resource == resource;
        // A stranger never gets as far as the write lock.
        let Some(known) = self.store.read(|save| save.connection(id))?.filter(is_meant) else { return Ok(None) };
        let is_alive = is_younger(known.renewed_at, REFRESH_SECONDS) && holds(known.credential)?;
        self.store.write(|transaction| {
            let own = transaction.snapshot().connection(id)?.filter(|_| is_alive);
            let tokens = own.map_or(Ok(None), |own| renew(transaction, own, family, token))?;
            if tokens.is_none() {
                transaction.remove_connection(id)?;
            }
            Ok(tokens)
        })
    }

    pub fn disconnect(&self, connection: ConnectionId) -> Result<()> {
        self.store.write(|transaction| transaction.remove_connection(connection))
    }
}

#[test]
fn tokens_expire_and_one_credential_has_only_so_many() {
    let directory = tempfile::tempdir().unwrap();
    let campaign = Campaign::new(directory.path(), crate::campaign::IfMissing::Create, 0);
    let connect =
        |invite: u64| campaign.connect(Credential::Invite(crate::model::InviteId(invite)), "client", "here").unwrap();
    let aged = |seconds: i64| {
        let tokens = connect(1);
        let age = |transaction: &mut Transaction| {
            let own = transaction.snapshot().connection(tokens.connection)?.unwrap();
            let millis = own.renewed_at.millis_since(Timestamp::from_millis(0)) - seconds * 1_000;
            transaction.put_connection(&Connection { renewed_at: Timestamp::from_millis(millis), ..own })
        };
        campaign.store.write(age).unwrap();
        let opens = campaign.credential_of(&tokens.access, "here").unwrap().is_some();
        (opens, campaign.refresh(&tokens.refresh, ("client", "here"), |_| Ok(true)).unwrap().is_some())
    };
    assert_eq!([0, ACCESS_SECONDS, REFRESH_SECONDS].map(aged), [(true, true), (false, true), (false, false)]);
    (0..KEPT + 5).for_each(|_| drop(connect(2)));
    assert_eq!(campaign.store.read(|save| save.connections()).unwrap().len(), KEPT + 2);
}

#[test]
fn retired_tokens_last_two_minutes_and_then_end_their_connection() {
    let directory = tempfile::tempdir().unwrap();
    let campaign = Campaign::new(directory.path(), crate::campaign::IfMissing::Create, 0);
    let first = campaign.connect(Credential::Invite(crate::model::InviteId(1)), "client", "here").unwrap();
    let refresh = |tokens: &Tokens| campaign.refresh(&tokens.refresh, ("client", "here"), |_| Ok(true)).unwrap();
    let opens = |tokens: &Tokens| campaign.credential_of(&tokens.access, "here").unwrap().is_some();
    let wait = |seconds: i64| {
        let age = |transaction: &mut Transaction| {
            let mut own = transaction.snapshot().connection(first.connection)?.unwrap();
            for old in &mut own.retired {
                old.retired_at =
                    Timestamp::from_millis(old.retired_at.millis_since(Timestamp::from_millis(seconds * 1_000)));
            }
            transaction.put_connection(&own)
        };
        campaign.store.write(age).unwrap();
    };
    let third = refresh(&refresh(&first).unwrap()).unwrap();
    wait(90);
    assert_eq!((refresh(&first).unwrap().refresh, opens(&first)), (third.refresh.clone(), true));
    wait(31);
    assert_eq!((opens(&first), opens(&third)), (false, true));
    assert!(refresh(&first).is_none() && !opens(&third));
}
