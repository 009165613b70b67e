//! What hosted clients were granted through OAuth. Like invites, they are outside the journal.

use serde::{Deserialize, Serialize};

use super::codec::decode;
use super::read::Snapshot;
use super::rows::Rows;
use super::tables::Source;
use super::writable::Writable;
use super::write::Transaction;
use crate::base::error::Result;
use crate::model::{ConnectionId, InviteId, Timestamp};

type Hash = [u8; 32];

/// The token that someone showed. A fixed one is told from its successor by its hash.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum Credential {
    GameMaster(Hash),
    Player(Hash),
    Invite(InviteId),
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Connection {
    /// Random, so that none is used again.
    pub id: ConnectionId,
    pub credential: Credential,
    pub client: Hash,
    /// The only address at which its tokens count.
    pub resource: String,
    /// Of the part that all its refresh tokens share, by which an old one is told from a guess.
    pub family: Hash,
    pub refresh_token: Hash,
    pub access_token: Hash,
    pub renewed_at: Timestamp,
    /// Its latest earlier tokens, oldest first.
    pub retired: Vec<Retired>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Retired {
    pub refresh_token: Hash,
    pub access_token: Hash,
    pub given_at: Timestamp,
    pub retired_at: Timestamp,
}

fn all(source: &dyn Source) -> Result<Vec<Connection>> {
    source.rows(Rows::Connections, (0, 0)..=(0, u64::MAX))?.map(|row| decode(&row?.1)).collect()
}

impl Snapshot<'_> {
    pub fn connections(self) -> Result<Vec<Connection>> {
        all(self.0)
    }

    pub fn connection(self, id: ConnectionId) -> Result<Option<Connection>> {
        self.0.row(Rows::Connections, (0, id.0))?.map(|bytes| decode(&bytes)).transpose()
    }
}

impl Transaction<'_> {
    pub fn put_connection(&mut self, connection: &Connection) -> Result<()> {
        self.tables.put_row(Rows::Connections, (0, connection.id.0), connection)
    }

    pub fn remove_connection(&mut self, id: ConnectionId) -> Result<()> {
        self.tables.replace_row(Rows::Connections, (0, id.0), None).map(drop)
    }
}

/// After a restore, the connections are those of the file that was replaced. If that cannot be read, all end.
pub(super) fn carry_over(replaced: Option<&dyn Source>, restored: &mut Writable) -> Result<()> {
    for connection in all(restored)? {
        restored.replace_row(Rows::Connections, (0, connection.id.0), None)?;
    }
    for connection in replaced.map_or(Ok(Vec::new()), all)? {
        restored.put_row(Rows::Connections, (0, connection.id.0), &connection)?;
    }
    Ok(())
}
