//! Making, listing, ending and using invites.

use crate::base::error::{At, Result, refusal, refuse};
use crate::base::token::{is_token, new_token};
use crate::campaign::grant::{Grant, Power, seat_of};
use crate::campaign::handle::Campaign;
use crate::campaign::read::reader::Reader;
use crate::model::{Id, InviteId, Kind, Timestamp, Viewer, WorldId, limits};
use crate::store::{Author, Invite};

/// An invite that has not ended.
pub struct Seat {
    pub id: InviteId,
    pub world: WorldId,
    pub world_name: String,
    pub character: Option<String>,
    /// It had a character, and now has the player view.
    pub has_fallen_back: bool,
    pub may_play: bool,
    pub label: String,
    pub created_at: Timestamp,
}

impl Campaign {
    /// Returns its ID, and its token, which nothing can show again.
    pub fn invite(
        &self,
        world: WorldId,
        character: Option<&str>,
        label: &str,
        may_play: bool,
    ) -> Result<(InviteId, String)> {
        if may_play && character.is_none() {
            refuse!("An invite needs a character to play.");
        }
        if label.chars().count() > limits::NAME {
            refuse!("The label is longer than {} characters.", limits::NAME);
        }
        self.write(|transaction| {
            let save = transaction.snapshot();
            let token = new_token();
            let data = save.world(world)?;
            let find =
                |reference: &str| Reader::game_master(data).find(reference, &[Kind::Character]).of("The character");
            let invite = Invite {
                id: save.invites()?.last().map(|last| last.id).unwrap_or_default().next(),
                token_hash: blake3::hash(token.as_bytes()).into(),
                world,
                world_mark: data.mark()?,
                character: character.map(find).transpose()?.map(|character| character.id),
                revision: data.head()?.last_revision,
                label: label.trim().into(),
                created_at: transaction.now(),
                has_ended: false,
                may_play,
            };
            transaction.put_invite(&invite)?;
            Ok((invite.id, token))
        })
    }

    pub fn seats(&self) -> Result<Vec<Seat>> {
        self.own_store()?.read(|save| {
            let mut seats = Vec::new();
            for invite in save.invites()? {
                let Some(data) = save.world_of(&invite)? else { continue };
                let character = seat_of(data, &invite)?.map(|character| character.name);
                seats.push(Seat {
                    id: invite.id,
                    world: invite.world,
                    world_name: data.world()?.name,
                    has_fallen_back: invite.character.is_some() && character.is_none(),
                    character,
                    may_play: invite.may_play,
                    label: invite.label,
                    created_at: invite.created_at,
                });
            }
            Ok(seats)
        })
    }

    pub fn uninvite(&self, id: InviteId) -> Result<()> {
        self.write(|transaction| match transaction.end_invites(|invite| invite.id == id)? {
            0 => Err(refusal!(
                NotFound,
                "No invite {id}, or it has ended already.",
                hint = "`rpg-worldstate invites` lists them."
            )),
            _ => Ok(()),
        })
    }

    /// The handle that a token grants, if it is that of an invite to a world that this handle knows.
    pub fn for_invite(&self, token: &str) -> Result<Option<Self>> {
        if !is_token(token) {
            return Ok(None);
        }
        // blake3 compares hashes in constant time.
        let hash = blake3::hash(token.to_ascii_lowercase().as_bytes());
        self.for_invite_where(|invite| hash == invite.token_hash)
    }

    pub fn for_invite_with_id(&self, id: InviteId) -> Result<Option<Self>> {
        self.for_invite_where(|invite| invite.id == id)
    }

    fn for_invite_where(&self, is_meant: impl Fn(&Invite) -> bool) -> Result<Option<Self>> {
        self.store.read(|save| {
            let invite = save.invites()?.into_iter().find(|invite| is_meant(invite) && self.knows_world(invite.world));
            let Some(invite) = invite else { return Ok(None) };
            let Some(data) = save.world_of(&invite)? else { return Ok(None) };
            drop(self.allowances.start_call(invite.id)?);
            let author = Author::Invite(invite.id);
            let grant = match seat_of(data, &invite)? {
                Some(character) => {
                    let powers: &[Power] = if invite.may_play { &[Power::Roll, Power::Speak] } else { &[Power::Roll] };
                    Grant { viewer: Viewer::Seat(character.id), powers, author }
                }
                None => Grant { author, ..Grant::PLAYERS },
            };
            Ok(Some(Self { grant, only_world: Some(invite.world), ..self.clone() }))
        })
    }
}
