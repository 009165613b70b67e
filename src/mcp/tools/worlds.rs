//! Tools for a world as a whole.

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;

use super::arguments::ViewArguments;
use crate::base::error::Result;
use crate::base::lean::lean;
use crate::campaign::{Filter, List, WorldFields};
use crate::mcp::context::Context;
use crate::mcp::tool::{About, Answer, Effect, Tool};
use crate::model::schema::unset_when_empty;
use crate::model::{Name, NewCalendar, NewName, Text, Viewer, WorldId};
use crate::wire::pages::{self, Heading};
use crate::wire::room::Room;
use crate::wire::{arguments, rows};

#[derive(Deserialize, JsonSchema)]
pub struct ListWorlds {
    offset: Option<usize>,
}

impl Tool for ListWorlds {
    const ABOUT: About = About {
        name: "list_worlds",
        title: "List worlds",
        description: "The saved worlds, last changed first. Start here to find a worldId.",
        effect: Effect::Reads,
        for_players: true,
    };

    fn run(self, context: &Context) -> Result<Answer> {
        let worlds = context.campaign.each_world(&Viewer::Players, |reader| {
            let entity_count = Some(reader.count(&[List::All], Filter::ANY)?);
            Ok(Heading { entity_count, checkpoint_count: Some(reader.checkpoint_count()?), ..pages::heading(reader)? })
        })?;
        let total = worlds.len();
        let offset = self.offset.unwrap_or(0);
        let (shown, cut) = Room::new().fill(worlds.into_iter().skip(offset).map(Ok))?;
        let next = offset + shown.len();
        let note = cut.then(|| format!("{} more worlds. Call again with offset: {next}.", total - next));
        Ok(Answer { note, ..Answer::of(&shown)? })
    }
}

#[derive(Deserialize, JsonSchema)]
pub struct CreateWorld {
    name: Name,
    /// Setting, tone and rules. Players can read it.
    description: Option<String>,
    /// The situation in a sentence or two. Players can read it.
    summary: Option<String>,
}

impl Tool for CreateWorld {
    const ABOUT: About = About {
        name: "create_world",
        title: "Create a world",
        description: "Starts a campaign in a new, empty world. Its id is the worldId for other tools. Fill it with apply_world_changes.",
        effect: Effect::Adds,
        for_players: false,
    };

    fn run(self, context: &Context) -> Result<Answer> {
        let fields = WorldFields {
            name: Some(self.name.into()),
            description: self.description,
            summary: self.summary,
            calendar: None,
        };
        Answer::of(&rows::written_world(context.campaign.create_world(fields)?))
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct UpdateWorld {
    world_id: WorldId,
    name: Option<NewName>,
    description: Option<Text>,
    summary: Option<Text>,
    /// Names the days of the clock.
    #[schemars(transform = unset_when_empty)]
    calendar: Option<NewCalendar>,
}

impl Tool for UpdateWorld {
    const ABOUT: About = About {
        name: "update_world",
        title: "Update a world",
        description: "Replaces a world's name, description, summary or calendar. Players can read them all.",
        effect: Effect::Overwrites,
        for_players: false,
    };

    fn adjust(arguments: &mut Value) {
        arguments::repair_world(arguments);
    }

    fn run(self, context: &Context) -> Result<Answer> {
        let fields = WorldFields {
            name: self.name.map(Into::into),
            description: self.description.map(Into::into),
            summary: self.summary.map(Into::into),
            calendar: self.calendar,
        };
        Answer::of(&rows::written_world(context.campaign.update_world(self.world_id, fields)?))
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct DeleteWorld {
    world_id: WorldId,
    /// Exactly "DELETE: " and the world's name.
    confirmation: String,
}

lean! {
    struct Deleted { deleted: bool, world_id: WorldId, name: String; }
}

impl Tool for DeleteWorld {
    const ABOUT: About = About {
        name: "delete_world",
        title: "Delete a world",
        description: "Deletes a world and its history for good. No rewind brings it back. Only on the user's explicit wish.",
        effect: Effect::Overwrites,
        for_players: false,
    };

    fn run(self, context: &Context) -> Result<Answer> {
        let name = context.campaign.delete_world(self.world_id, &self.confirmation)?;
        Answer::of(&Deleted { deleted: true, world_id: self.world_id, name })
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct GetWorldOverview {
    world_id: WorldId,
    #[serde(flatten)]
    view: ViewArguments,
}

impl Tool for GetWorldOverview {
    const ABOUT: About = About {
        name: "get_world_overview",
        title: "World overview",
        description: "A world at a glance: latest checkpoint, current scene, active plots and counts.",
        effect: Effect::Reads,
        for_players: true,
    };
    const ON_SECRETS: &str = "No secrets unless includeSecrets.";

    fn run(self, context: &Context) -> Result<Answer> {
        Answer::of(&context.campaign.read(self.world_id, &self.view.audience()?, pages::overview)?)
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct GetCurrentContext {
    world_id: WorldId,
    #[serde(flatten)]
    view: ViewArguments,
}

impl Tool for GetCurrentContext {
    const ABOUT: About = About {
        name: "get_current_context",
        title: "Current context",
        description: "The current scene, its location, the characters there and the active plots, as full rows. \
            recall is leaner and finds more.",
        effect: Effect::Reads,
        for_players: true,
    };
    const ON_SECRETS: &str = "The game master sees secrets unless includeSecrets is false.";

    fn run(self, context: &Context) -> Result<Answer> {
        Answer::of(&context.campaign.read(
            self.world_id,
            &self.view.widest_audience(&context.campaign)?,
            pages::present,
        )?)
    }
}
