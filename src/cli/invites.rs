//! The commands `invite`, `invites` and `uninvite`.

use super::output::{say, tell};
use crate::base::error::Result;
use crate::campaign::{Campaign, Seat};
use crate::model::InviteId;

#[derive(clap::Args)]
pub struct Invite {
    /// A name or an ID
    world: String,
    /// The player's character. Without it, the invite has the player view
    #[arg(long = "as", value_name = "CHARACTER")]
    character: Option<String>,
    /// Whom it is for, to know it in the list
    #[arg(long, value_name = "TEXT", default_value = "", hide_default_value = true)]
    label: String,
    /// The character can send messages from its seat, where the server has a model
    #[arg(long, requires = "character")]
    play: bool,
}

impl Invite {
    pub fn run(self, campaign: &Campaign) -> Result<()> {
        let (id, token) =
            campaign.invite(campaign.find_world(&self.world)?, self.character.as_deref(), &self.label, self.play)?;
        say(&token)?;
        tell(format_args!(
            "That is invite {id}, and it is shown only now. It is a bearer token for MCP over HTTP, and opens any \
             viewer of this save as http://HOST:PORT/{token}/. `rpg-worldstate uninvite {id}` ends it."
        ));
        Ok(())
    }
}

pub fn list(campaign: &Campaign) -> Result<()> {
    let seats = campaign.seats()?;
    if seats.is_empty() {
        return say("There are no invites.");
    }
    say(format_args!("{:>4}  {:24}  World, view and label", "ID", "Made"))?;
    for Seat { id, world_name, character, has_fallen_back, may_play, label, created_at, .. } in seats {
        let view = match (character, has_fallen_back) {
            (Some(character), _) if may_play => format!("plays as {character}"),
            (Some(character), _) => format!("as {character}"),
            (None, true) => "player view, since its character is gone or merged".into(),
            (None, false) => "player view".into(),
        };
        let parts: Vec<String> = [world_name, view, label].into_iter().filter(|part| !part.is_empty()).collect();
        say(format_args!("{id:>4}  {created_at}  {}", parts.join(" | ").replace('\n', " ")))?;
    }
    Ok(())
}

pub fn end(campaign: &Campaign, id: InviteId) -> Result<()> {
    campaign.uninvite(id)?;
    say(format_args!("Invite {id} has ended."))
}
