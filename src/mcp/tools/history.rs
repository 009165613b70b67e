//! Tools that take things back.

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::base::error::{At, Result, refuse};
use crate::campaign::{Audience, Author, Reader, Revision, Rewound, Target, Version};
use crate::mcp::context::Context;
use crate::mcp::tool::{About, Answer, Effect, Tool};
use crate::model::{Entity, Id};
use crate::wire::room::{self, Omitted};
use crate::wire::rows;

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct RewindWorld {
    world_id: Id,
    /// How many writes to undo.
    steps: Option<u64>,
    checkpoint_id: Option<Id>,
    revision: Option<u64>,
    /// A retry with the same one does not rewind again.
    request_id: Option<String>,
}

impl Tool for RewindWorld {
    const ABOUT: About = About {
        name: "rewind_world",
        title: "Rewind a world",
        description: "Undoes everything after a point: for a regenerated reply, a retcon of the last turns, or to load a \
            checkpoint. To change one older fact or event, update it instead. \
            Give one of steps, checkpointId and revision. Every write is a step, a recorded roll too. Nothing is lost: \
            rewind to the answer's previousRevision to return.",
        effect: Effect::Overwrites,
        for_players: false,
    };

    fn run(self, context: &Context) -> Result<Answer> {
        let target = match (self.steps, self.checkpoint_id, self.revision) {
            (Some(steps), None, None) => Target::Steps(steps),
            (None, Some(checkpoint), None) => Target::Checkpoint(checkpoint),
            (None, None, Some(revision)) => Target::Revision(revision),
            _ => refuse!("Give exactly one of steps (1 or more), checkpointId and revision."),
        };
        let show = |rewound: Rewound| {
            let mut omitted = Omitted::default();
            omitted.note("undone", rewound.undone_count, rewound.undone.len(), "get_history");
            let answer = json!({"revision": rewound.revision, "previousRevision": rewound.previous_revision, "undone": rewound.undone});
            omitted.add_to(rows::with_optional(answer, [("now", rewound.now.into())])).to_string()
        };
        Ok(context.campaign.rewind(self.world_id, target, self.request_id.as_deref(), show)?.into())
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ForkWorld {
    world_id: Id,
    /// The new world's name.
    name: String,
    /// Copy the world as it was then.
    checkpoint_id: Option<Id>,
}

impl Tool for ForkWorld {
    const ABOUT: About = About {
        name: "fork_world",
        title: "Fork a world",
        description: "Copies a world into an independent one with new IDs: for a what-if or a second group.",
        effect: Effect::Adds,
        for_players: false,
    };

    fn run(self, context: &Context) -> Result<Answer> {
        Ok(rows::written(context.campaign.fork(self.world_id, &self.name, self.checkpoint_id)?, rows::world).into())
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct GetHistory {
    world_id: Id,
    /// A name, or "#12" (also of a deleted entity).
    #[serde(rename = "ref")]
    reference: Option<String>,
    /// Default 20.
    #[schemars(range(min = 1, max = 100))]
    limit: Option<usize>,
    before_revision: Option<u64>,
}

impl Tool for GetHistory {
    const ABOUT: About = About {
        name: "get_history",
        title: "History",
        description: "A world's writes, newest first, to find a revision to rewind to. With ref: how one entity changed, \
            with the old values. Includes secrets.",
        effect: Effect::Reads,
        for_players: false,
    };

    fn run(self, context: &Context) -> Result<Answer> {
        let (last, limit) =
            (self.before_revision.map_or(u64::MAX, |before| before.saturating_sub(1)), self.limit.unwrap_or(20));
        let (revisions, next) =
            context.campaign.read(self.world_id, &Audience::GameMaster, |reader| match &self.reference {
                Some(reference) => room::page(
                    reader.versions(reference, last).at("ref")?.map(|found| version(reader, &found?)),
                    limit,
                    "revision",
                ),
                None => room::page(reader.revisions(last)?.map(|found| Ok(revision(&found?))), limit, "revision"),
            })?;
        Ok(json!({"revisions": revisions, "nextBeforeRevision": next}).into())
    }
}

fn revision(revision: &Revision) -> Value {
    let row =
        json!({"revision": revision.number, "createdAt": revision.created_at.to_string(), "summary": revision.summary});
    let by = match revision.author {
        Author::Model => None,
        Author::Desk => Some("desk"),
        Author::Import => Some("import"),
        Author::Invite(_) => Some("player"),
    };
    rows::with_optional(
        row,
        [("by", json!(by)), ("abandoned", json!(revision.abandoned)), ("checkpointId", json!(revision.checkpoint))],
    )
}

fn version(reader: &Reader, version: &Version<Entity>) -> Result<Value> {
    let mut row = revision(&version.revision);
    row["changes"] = rows::changed_fields(reader, version)?
        .into_iter()
        .map(|(field, from, to)| (field, json!({"from": from, "to": to})))
        .collect();
    Ok(row)
}
