//! The tokens of hosted clients: giving them out, renewing them and recognising them.
//!
//! An access token is `ID.SECRET`, and a refresh token `ID.FAMILY.SECRET`. The save has only hashes.

use crate::base::error::Result;
use crate::base::token::{is_token, new_token};
use crate::campaign::handle::Campaign;
use crate::model::{ConnectionId, Timestamp};
use crate::store::{Connection, Credential, Transaction};

pub const ACCESS_SECONDS: i64 = 60 * 60;
/// Since the last renewal.
const REFRESH_SECONDS: i64 = 90 * 24 * 60 * 60;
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

fn is_younger(connection: &Connection, seconds: i64) -> bool {
    Timestamp::now().millis_since(connection.renewed_at) < seconds * 1_000
}

fn renew(transaction: &mut Transaction, mut connection: Connection, family: &str) -> Result<Tokens> {
    let id = connection.id;
    let access = format!("{id}.{}", new_token());
    let refresh = format!("{id}.{family}.{}", new_token());
    (connection.access_token, connection.refresh_token) = (hash(&access).into(), hash(&refresh).into());
    connection.renewed_at = transaction.now();
    transaction.put_connection(&connection)?;
    Ok(Tokens { connection: id, access, refresh })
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
                if is_own && own > KEPT || !is_younger(&other, REFRESH_SECONDS) {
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
            };
            renew(transaction, connection, &family)
        })
    }

    /// What a current access token stands for.
    pub fn credential_of(&self, access_token: &str, resource: &str) -> Result<Option<Credential>> {
        let Some(id) = id_in(access_token) else { return Ok(None) };
        let is_meant = |own: &Connection| {
            hash(access_token) == own.access_token && own.resource == resource && is_younger(own, ACCESS_SECONDS)
        };
        Ok(self.store.read(|save| save.connection(id))?.filter(is_meant).map(|own| own.credential))
    }

    /// New tokens, if the credential still `holds`. A refresh token that comes a second time may have been stolen,
    /// and ends its connection.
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
        let is_alive = is_younger(&known, REFRESH_SECONDS) && holds(known.credential)?;
        self.store.write(|transaction| match transaction.snapshot().connection(id)? {
            Some(own) if is_alive && hash(token) == own.refresh_token => renew(transaction, own, family).map(Some),
            _ => transaction.remove_connection(id).map(|()| None),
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
