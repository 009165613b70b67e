//! What a handle on the save may see and do. Every read and write of [`Campaign`] asks here.

use super::read::reader::Reader;
use crate::base::error::{Result, refuse};
use crate::model::{Entity, InviteId, Kind, Viewer};
use crate::store::{Author, Invite, Snapshot, WorldData};

#[derive(Clone, Copy)]
pub struct Grant {
    /// The widest view. An invite's is looked up anew for each call, so that its end is felt at once.
    pub viewer: Viewer,
    pub powers: &'static [Power],
    pub author: Author,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Power {
    /// Make entities and links, and add to a description.
    Add,
    /// Change values, remove links, start scenes, move the clock and record events.
    Play,
    /// Hide, reveal, tell, and write `gmNotes`.
    KeepSecrets,
    /// Delete and merge entities, change their kind, and correct events.
    Retcon,
    Roll,
    /// Send a character's messages to the server's own game master.
    Speak,
    /// Everything else: worlds, checkpoints, history, invites and the file.
    Administer,
}

impl Grant {
    pub const GAME_MASTER: Self = Self {
        viewer: Viewer::GameMaster,
        powers: &[Power::Add, Power::Play, Power::KeepSecrets, Power::Retcon, Power::Roll, Power::Administer],
        author: Author::Model,
    };
    pub const PLAYERS: Self = Self { viewer: Viewer::Players, powers: &[], author: Author::Model };

    pub const REFEREE: Self = Self {
        viewer: Viewer::GameMaster,
        powers: &[Power::Add, Power::Play, Power::KeepSecrets, Power::Roll],
        author: Author::Referee,
    };

    pub fn scribe(powers: &'static [Power]) -> Self {
        Self { viewer: Viewer::Players, powers, author: Author::Scribe }
    }

    pub fn sees_secrets(&self) -> bool {
        self.viewer == Viewer::GameMaster
    }

    /// A batch is written in the game master's view, or else in the players'.
    pub fn writer<'a>(&self, data: WorldData<'a>) -> Reader<'a> {
        if self.sees_secrets() { Reader::game_master(data) } else { Reader::player(data) }
    }

    pub fn require(&self, power: Power) -> Result<()> {
        match power {
            _ if self.powers.contains(&power) => Ok(()),
            Power::Roll if self.author == Author::Scribe => refuse!("This writer cannot roll dice."),
            Power::Add | Power::Roll | Power::Speak | Power::Administer => {
                refuse!("This connection is for players, and cannot change a world.")
            }
            Power::Play => refuse!("This writer can only create, link, append and add aliases."),
            Power::KeepSecrets => refuse!("This writer cannot hide, reveal or tell anything."),
            Power::Retcon => refuse!("This writer cannot delete, merge or correct."),
        }
    }
}

pub(super) fn current_invite(save: Snapshot, id: InviteId) -> Result<Invite> {
    match save.invite(id)? {
        Some(invite) if save.world_of(&invite)?.is_some() => Ok(invite),
        _ => refuse!("This invite has ended.", hint = "Ask your game master for a new one."),
    }
}

/// The invite's character, while that is still the one that the game master gave it.
pub(super) fn seat_of(data: WorldData, invite: &Invite) -> Result<Option<Entity>> {
    let Some(id) = invite.character else { return Ok(None) };
    let inherited = data.game()?.inherited.get(&id).copied();
    let is_same =
        |entity: &Entity| entity.kind == Kind::Character && inherited.is_none_or(|merge| merge <= invite.revision);
    Ok(data.get::<Entity>(id)?.filter(is_same))
}
