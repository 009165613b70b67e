//! What a handle on the save may see and do. Every read and write of [`Campaign`] asks here.

use crate::base::error::{Result, refuse};
use crate::model::{Entity, Game, Id, Kind};
use crate::store::{Author, Invite, Snapshot, WorldData};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Grant {
    GameMaster(Author),
    Player,
    /// It is looked up anew for each call, so that its end is felt at once.
    Invite {
        id: Id,
        has_character: bool,
    },
    /// What an invite as this character would see, and no writes.
    Preview(Id),
}

pub(super) fn current_invite(save: Snapshot, id: Id) -> Result<Invite> {
    match save.invite(id)? {
        Some(invite) if save.world_of(&invite)?.is_some() => Ok(invite),
        _ => refuse!("This invite has ended.", hint = "Ask your game master for a new one."),
    }
}

/// The invite's character, while that is still the one that the game master gave it.
pub(super) fn seat_of(data: WorldData, invite: &Invite) -> Result<Option<Entity>> {
    let Some(id) = invite.character else { return Ok(None) };
    let inherited = data.get::<Game>(0)?.and_then(|game| game.inherited.get(&id).copied());
    let is_same =
        |entity: &Entity| entity.kind == Kind::Character && inherited.is_none_or(|merge| merge <= invite.revision);
    Ok(data.get::<Entity>(id)?.filter(is_same))
}
