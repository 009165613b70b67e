//! Making, listing, ending and using invites.

use crate::base::error::{At, Result, refusal, refuse};
use crate::base::token::{is_token, new_token};
use crate::campaign::grant::{Grant, seat_of};
use crate::campaign::handle::Campaign;
use crate::campaign::read::reader::Reader;
use crate::model::{Id, Kind, Timestamp, World, limits};
use crate::store::Invite;

/// An invite that has not ended.
pub struct Seat {
    pub id: Id,
    pub world: Id,
    pub world_name: String,
    pub character: Option<String>,
    /// It had a character, and now has the player view.
    pub has_fallen_back: bool,
    pub label: String,
    pub created_at: Timestamp,
}

impl Campaign {
    /// Returns its ID, and its token, which nothing can show again.
    pub fn invite(&self, world: Id, character: Option<&str>, label: &str) -> Result<(Id, String)> {
        if label.chars().count() > limits::NAME {
            refuse!("The label is longer than {} characters.", limits::NAME);
        }
        self.write(|transaction| {
            let (save, token) = (transaction.snapshot(), new_token());
            let data = save.world(world)?;
            let find =
                |reference: &str| Reader::game_master(data).find(reference, &[Kind::Character]).of("The character");
            let invite = Invite {
                id: save.invites()?.last().map_or(1, |last| last.id + 1),
                token_hash: blake3::hash(token.as_bytes()).into(),
                world,
                world_mark: data.mark()?,
                character: character.map(find).transpose()?.map(|character| character.id),
                revision: data.head()?.last_revision,
                label: label.trim().into(),
                created_at: transaction.now(),
                has_ended: false,
                recent_rolls: Default::default(),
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
                    world_name: data.require::<World>(0)?.name,
                    has_fallen_back: invite.character.is_some() && character.is_none(),
                    character,
                    label: invite.label,
                    created_at: invite.created_at,
                });
            }
            Ok(seats)
        })
    }

    pub fn uninvite(&self, id: Id) -> Result<()> {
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

    pub fn for_invite_with_id(&self, id: Id) -> Result<Option<Self>> {
        self.for_invite_where(|invite| invite.id == id)
    }

    fn for_invite_where(&self, is_meant: impl Fn(&Invite) -> bool) -> Result<Option<Self>> {
        self.store.read(|save| {
            let invite = save.invites()?.into_iter().find(|invite| is_meant(invite) && self.knows_world(invite.world));
            let Some(invite) = invite else { return Ok(None) };
            let Some(data) = save.world_of(&invite)? else { return Ok(None) };
            drop(self.allowances.take(invite.id)?);
            let grant = Grant::Invite { id: invite.id, has_character: seat_of(data, &invite)?.is_some() };
            Ok(Some(Self { grant, only_world: Some(invite.world), ..self.clone() }))
        })
    }
}
