//! What a handle on the save may see and do. Every read and write of [`Campaign`] asks here.

use super::reader::View;
use super::{Audience, Author, Campaign, Reader};
use crate::error::{Error, Result, refuse};
use crate::model::{Entity, Game, Id, Kind};
use crate::store::{Invite, Snapshot, WorldData, unknown_world};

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

impl Campaign {
    /// A handle that can neither write nor see a secret, whatever is asked of it.
    pub fn for_players(&self) -> Self {
        Self { grant: Grant::Player, ..self.clone() }
    }

    /// A handle to which every other world is unknown.
    pub fn only_for(&self, world: Id) -> Self {
        Self { only_world: self.only_world.or(Some(world)), ..self.clone() }
    }

    /// The game master's look through a character's eyes.
    pub fn previewing(&self, character: Id) -> Self {
        Self { grant: if self.is_for_players() { Grant::Player } else { Grant::Preview(character) }, ..self.clone() }
    }

    /// The history will name `author` for its writes.
    pub fn writing_as(&self, author: Author) -> Self {
        Self { grant: if self.is_for_players() { self.grant } else { Grant::GameMaster(author) }, ..self.clone() }
    }

    pub fn is_for_players(&self) -> bool {
        !matches!(self.grant, Grant::GameMaster(_))
    }

    /// As its holder may hear it. A failure's message has the save's path, and is not for players.
    pub fn screened(&self, error: Error) -> Error {
        match error {
            Error::Damaged(cause)
            | Error::Storage(cause)
            | Error::Index(cause)
            | Error::Io(cause)
            | Error::Internal(cause)
                if self.is_for_players() =>
            {
                tracing::warn!("{cause}");
                Error::Storage("The save cannot be used. Tell your game master.".into())
            }
            other => other,
        }
    }

    /// The invite that this handle is.
    pub fn invite_id(&self) -> Option<Id> {
        if let Grant::Invite { id, .. } = self.grant { Some(id) } else { None }
    }

    /// Whether it is an invite that may record rolls.
    pub fn may_roll(&self) -> bool {
        matches!(self.grant, Grant::Invite { has_character: true, .. })
    }

    pub fn only_world(&self) -> Option<Id> {
        self.only_world
    }

    /// The most that this handle may see. To an invite, the players' audience means its own.
    pub fn widest_audience(&self) -> Audience {
        if self.is_for_players() { Audience::Player } else { Audience::GameMaster }
    }

    pub(super) fn admit(&self, audience: &Audience) -> Result<()> {
        match audience {
            Audience::GameMaster if self.is_for_players() => {
                refuse!("includeSecrets: This connection is for players, and shows no secrets.")
            }
            Audience::Character(_) if self.is_for_players() => {
                refuse!("asCharacter: This connection is for players, and shows no secrets.")
            }
            _ => Ok(()),
        }
    }

    pub(super) fn knows_world(&self, world: Id) -> bool {
        self.only_world.is_none_or(|only| only == world)
    }

    pub(super) fn admit_world(&self, world: Id) -> Result<()> {
        if self.knows_world(world) { Ok(()) } else { Err(unknown_world(world)) }
    }

    /// The caller has admitted the audience and the world.
    pub(super) fn reader<'a>(&self, data: WorldData<'a>, audience: &Audience) -> Result<Reader<'a>> {
        let character = match self.grant {
            Grant::GameMaster(_) | Grant::Player => return Reader::new(data, audience),
            Grant::Invite { id, .. } => seat_of(data, &current_invite(data.save(), id)?)?,
            Grant::Preview(id) => data.get::<Entity>(id)?.filter(|entity| entity.kind == Kind::Character),
        };
        match character {
            Some(character) => Ok(Reader::in_view(data, View::of_character(data, character.id, true)?)),
            None => Ok(Reader::player(data)),
        }
    }
}

pub(super) fn current_invite(save: Snapshot, id: Id) -> Result<Invite> {
    match save.invite(id)? {
        Some(invite) if save.world_of(&invite)?.is_some() => Ok(invite),
        _ => refuse!("This invite has ended. Ask your game master for a new one."),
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
