//! Tools for events and checkpoints.

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;

use super::arguments::ViewArguments;
use crate::base::error::{Result, refuse};
use crate::base::lean::lean;
use crate::campaign::{EventQuery, NewCheckpoint};
use crate::mcp::context::Context;
use crate::mcp::tool::{About, Answer, Effect, Tool};
use crate::model::schema::never_filler;
use crate::model::{CheckpointId, EventId, Id, Ref, WorldId};
use crate::wire::{room, rows};

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct CreateCheckpoint {
    world_id: WorldId,
    title: String,
    /// The story so far, with only what the players know.
    player_recap: String,
    /// Secrets and plans.
    gm_notes: Option<String>,
}

impl Tool for CreateCheckpoint {
    const ABOUT: About = About {
        name: "create_checkpoint",
        title: "Create a checkpoint",
        description: "A recap to resume from and a save that rewind_world can load. Make one at the end of a session and \
            before a turning point.",
        effect: Effect::Adds,
        for_players: false,
    };

    fn screen(arguments: &mut Value) -> Result<()> {
        if arguments
            .as_object_mut()
            .and_then(|fields| fields.shift_remove("summary"))
            .is_some_and(|summary| !summary.is_null())
        {
            refuse!(
                at = "summary",
                "It could mix secrets into a recap.",
                hint = "Put what players know in playerRecap, and the rest in gmNotes."
            );
        }
        Ok(())
    }

    fn run(self, context: &Context) -> Result<Answer> {
        let new = NewCheckpoint {
            title: self.title,
            player_recap: self.player_recap,
            gm_notes: self.gm_notes.unwrap_or_default(),
        };
        let written = context.campaign.create_checkpoint(self.world_id, new)?;
        Answer::of(&rows::written(written, |checkpoint| rows::checkpoint(self.world_id, checkpoint)))
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct GetRecentEvents {
    world_id: WorldId,
    /// Words that must all match.
    query: Option<String>,
    /// A name or ref: only events that changed this entity.
    entity_ref: Option<Ref>,
    since_checkpoint_id: Option<CheckpointId>,
    /// Default 25.
    #[schemars(range(min = 1, max = 100))]
    limit: Option<usize>,
    before_id: Option<EventId>,
    #[serde(flatten)]
    view: ViewArguments,
}

impl Tool for GetRecentEvents {
    const ABOUT: About = About {
        name: "get_recent_events",
        title: "Recent events",
        description: "What happened, newest first. For older events pass nextBeforeId as beforeId.",
        effect: Effect::Reads,
        for_players: true,
    };
    const ON_SECRETS: &str = "No secrets unless includeSecrets.";

    fn run(self, context: &Context) -> Result<Answer> {
        let query = EventQuery {
            before: self.before_id,
            since_checkpoint: self.since_checkpoint_id,
            until_checkpoint: None,
            entity: self.entity_ref.map(Into::into),
        };

        let (events, next) = context.campaign.find_events(
            self.world_id,
            &self.view.audience()?,
            (&query, self.query.as_deref()),
            |reader, events| {
                room::page(events.map(|event| rows::event(reader, &event?)), self.limit.unwrap_or(25), |row| row.id)
            },
        )?;
        Answer::of(&Events { order: ORDER, events, next_before_id: next })
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ListCheckpoints {
    world_id: WorldId,
    /// Default 20.
    #[schemars(range(min = 1, max = 100))]
    limit: Option<usize>,
    before_id: Option<CheckpointId>,
    #[schemars(transform = never_filler)]
    include_secrets: Option<bool>,
}

impl Tool for ListCheckpoints {
    const ABOUT: About = About {
        name: "list_checkpoints",
        title: "List checkpoints",
        description: "Checkpoints and their recaps, newest first. For older ones pass nextBeforeId as beforeId.",
        effect: Effect::Reads,
        for_players: true,
    };
    const ON_SECRETS: &str = "No gmNotes unless includeSecrets.";

    fn run(self, context: &Context) -> Result<Answer> {
        let audience = ViewArguments { include_secrets: self.include_secrets, as_character: None }.audience()?;
        let (checkpoints, next) = context.campaign.read(self.world_id, &audience, |reader| {
            let checkpoints = reader.checkpoints(self.before_id.map_or(CheckpointId::MAX, Id::previous))?;
            room::page(
                checkpoints.map(|checkpoint| Ok(rows::checkpoint(self.world_id, checkpoint?))),
                self.limit.unwrap_or(20),
                |row| row.id,
            )
        })?;
        Answer::of(&Checkpoints { order: ORDER, checkpoints, next_before_id: next })
    }
}

const ORDER: &str = "newest_first";

lean! {
    struct Events { order: &'static str, events: Vec<rows::EventRow>, next_before_id: Option<EventId>; }

    struct Checkpoints { order: &'static str, checkpoints: Vec<rows::CheckpointRow>, next_before_id: Option<CheckpointId>; }
}
