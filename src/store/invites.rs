//! Invites. They are outside the journal, so that no rewind, fork or export touches them.

use serde::{Deserialize, Serialize};

use super::codec::decode;
use super::read::{Snapshot, WorldData};
use super::rows::Rows;
use super::tables::Source;
use super::writable::Writable;
use super::write::Transaction;
use crate::base::error::Result;
use crate::model::{EntityId, InviteId, RevisionId, Timestamp, WorldId};

/// One that has ended stays, so that its ID is not used again.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Invite {
    pub id: InviteId,
    pub token_hash: [u8; 32],
    pub world: WorldId,
    /// Tells the world from one with its ID in another save.
    pub world_mark: u64,
    pub character: Option<EntityId>,
    /// The world's last revision when it was made.
    pub revision: RevisionId,
    pub label: String,
    pub created_at: Timestamp,
    pub has_ended: bool,
    /// Its character can send messages to the server's own game master.
    pub may_play: bool,
}

fn all(source: &dyn Source) -> Result<Vec<Invite>> {
    source.rows(Rows::Invites, (0, 0)..=(0, u64::MAX))?.map(|row| decode(&row?.1)).collect()
}

impl<'a> Snapshot<'a> {
    /// In order of ID, with those that have ended.
    pub fn invites(self) -> Result<Vec<Invite>> {
        all(self.0)
    }

    pub fn invite(self, id: InviteId) -> Result<Option<Invite>> {
        self.0.row(Rows::Invites, (0, id.0))?.map(|bytes| decode(&bytes)).transpose()
    }

    /// `None` if the invite has ended, or its world is gone.
    pub fn world_of(self, invite: &Invite) -> Result<Option<WorldData<'a>>> {
        match self.world(invite.world) {
            Ok(data) => Ok((!invite.has_ended && data.mark()? == invite.world_mark).then_some(data)),
            Err(gone) if gone.is_refusal() => Ok(None),
            Err(failure) => Err(failure),
        }
    }
}

impl Transaction<'_> {
    /// Returns how many. Their labels go, since one may tell of a world that is being deleted.
    pub fn end_invites(&mut self, is_meant: impl Fn(&Invite) -> bool) -> Result<usize> {
        let mut invites = self.snapshot().invites()?;
        invites.retain(|invite| !invite.has_ended && is_meant(invite));
        for invite in &invites {
            self.put_invite(&Invite { has_ended: true, label: String::new(), ..invite.clone() })?;
        }
        Ok(invites.len())
    }

    pub fn put_invite(&mut self, invite: &Invite) -> Result<()> {
        self.tables.put_row(Rows::Invites, (0, invite.id.0), invite)
    }
}

/// After a restore, the invites are those of the file that was replaced. If that cannot be read, all end.
pub(super) fn carry_over(replaced: Option<&dyn Source>, restored: &mut Writable) -> Result<()> {
    let ended = all(restored)?.into_iter().map(|invite| Invite { has_ended: true, ..invite });
    for invite in ended.chain(replaced.map_or(Ok(Vec::new()), all)?) {
        restored.put_row(Rows::Invites, (0, invite.id.0), &invite)?;
    }
    Ok(())
}
