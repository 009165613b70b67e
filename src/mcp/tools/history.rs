//! Tools that take things back.

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Map, Value};

use crate::base::error::{At, Result, refuse};
use crate::base::lean::lean;
use crate::campaign::{Author, Reader, Revision, Rewound, Target, Version};
use crate::mcp::context::Context;
use crate::mcp::tool::{About, Answer, Effect, Tool};
use crate::model::schema::unset_when_empty;
use crate::model::{CheckpointId, Entity, Id, Name, Ref, RevisionId, Viewer, WorldId};
use crate::wire::room::{self, Omitted};
use crate::wire::rows;

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct RewindWorld {
    world_id: WorldId,
    /// How many writes to undo.
    #[schemars(transform = unset_when_empty)]
    steps: Option<u64>,
    checkpoint_id: Option<CheckpointId>,
    revision: Option<RevisionId>,
    /// A retry with the same one does not rewind again.
    request_id: Option<Name>,
}

lean! {
    struct RewindAnswer {
        revision: RevisionId, previous_revision: RevisionId, undone: Vec<String>, warnings: Vec<String>;
        now: Option<String>,
        #[serde(flatten)] omitted: Omitted,
    }

    struct History { revisions: Vec<RevisionRow>, next_before_revision: Option<RevisionId>; }

    struct RevisionRow {
        revision: RevisionId, created_at: String, summary: String;
        by: &'static str, abandoned: bool, checkpoint_id: Option<CheckpointId>, changes: Option<Map<String, Value>>,
    }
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
        let show = |Rewound { revision, previous_revision, now, undone, undone_count, warnings }| {
            let mut omitted = Omitted::default();
            omitted.note("undone", undone_count, undone.len(), "get_history");
            room::json(&RewindAnswer { revision, previous_revision, undone, warnings, now, omitted })
        };
        Ok(context.campaign.rewind(self.world_id, target, self.request_id.as_deref(), show)?.into())
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ForkWorld {
    world_id: WorldId,
    /// The new world's name.
    name: Name,
    /// Copy the world as it was then.
    checkpoint_id: Option<CheckpointId>,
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
        Answer::of(&rows::written_world(context.campaign.fork(self.world_id, &self.name, self.checkpoint_id)?))
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct GetHistory {
    world_id: WorldId,
    /// A name, or "#12" (also of a deleted entity).
    #[serde(rename = "ref")]
    reference: Option<Ref>,
    /// Default 20.
    #[schemars(range(min = 1, max = 100))]
    limit: Option<usize>,
    before_revision: Option<RevisionId>,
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
        let last = self.before_revision.map_or(RevisionId::MAX, Id::previous);
        let (revisions, next_before_revision) =
            context.campaign.read(self.world_id, &Viewer::GameMaster, |reader| {
                let rows: Box<dyn Iterator<Item = Result<RevisionRow>>> = match &self.reference {
                    Some(entity) => {
                        Box::new(reader.versions(entity, last).at("ref")?.map(|found| version(reader, found?)))
                    }
                    None => Box::new(reader.revisions(last)?.map(|found| found.map(revision))),
                };
                room::page(rows, self.limit.unwrap_or(20), |row| row.revision)
            })?;
        Answer::of(&History { revisions, next_before_revision })
    }
}

fn revision(Revision { number, created_at, summary, abandoned, checkpoint, author, .. }: Revision) -> RevisionRow {
    let by = match author {
        Author::Model | Author::Adventure => "",
        Author::Desk => "desk",
        Author::Import => "import",
        Author::Invite(_) => "player",
        Author::Referee => "referee",
        Author::Narrator => "narrator",
        Author::Scribe => "scribe",
    };
    let created_at = created_at.to_string();
    RevisionRow { revision: number, created_at, summary, by, abandoned, checkpoint_id: checkpoint, changes: None }
}

fn version(reader: &Reader, version: Version<Entity>) -> Result<RevisionRow> {
    Ok(RevisionRow { changes: Some(rows::changed_fields(reader, &version)?), ..revision(version.revision) })
}
