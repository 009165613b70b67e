//! Rewinds, forks and the list of revisions.

use super::arrival::Ids;
use super::exposure;
use super::request::{Answered, Request};
use super::warnings::{Concern, Warnings};
use super::worlds::{Written, free_name, written_world};
use crate::base::error::{At, Result, refusal, refuse};
use crate::campaign::grant::Power;
use crate::campaign::handle::Campaign;
use crate::campaign::read::contents::Contents;
use crate::campaign::read::reader::WorldInfo;
use crate::model::{Checkpoint, CheckpointId, Id, RevisionId, World, WorldId};
use crate::store::{FIRST_REVISION, Past, WorldData};

/// How many undone writes a rewind names.
const UNDONE_SHOWN: usize = 20;

#[derive(Debug, Clone, Copy, serde::Serialize)]
pub enum Target {
    Steps(u64),
    Checkpoint(CheckpointId),
    Revision(RevisionId),
}

pub struct Rewound {
    pub revision: RevisionId,
    pub previous_revision: RevisionId,
    pub now: Option<String>,
    /// Newest first.
    pub undone: Vec<String>,
    pub undone_count: usize,
    pub warnings: Vec<String>,
}

impl Campaign {
    pub fn rewind(
        &self,
        world: WorldId,
        target: Target,
        request: Option<&str>,
        answer: impl FnOnce(Rewound) -> Result<String>,
    ) -> Result<String> {
        self.grant.require(Power::Administer)?;
        self.once(world, Request::new(request, &target)?, |transaction| {
            let data = transaction.snapshot().world(world)?;
            let previous_revision = data.head()?.revision;
            let revision = resolve(data, target)?;
            let name = data.world()?.name;
            let warnings = exposure_warnings(data, previous_revision, revision)?;
            let undone = transaction.rewind(world, revision)?;
            self.held.clear(world);

            let World { name: old_name, clock, .. } = transaction.snapshot().world(world)?.world()?;
            if old_name != name && free_name(transaction.snapshot(), &old_name, Some(world)).is_err() {
                refuse!(
                    "The rewind would bring back the name \"{old_name}\", which is now taken.",
                    hint = "Rename the other world first."
                );
            }
            let undone_count = undone.len();
            let undone = undone.into_iter().take(UNDONE_SHOWN).map(|undone| undone.summary).collect();
            // The first revision is never undone, so a retry never rewinds again.
            let answer =
                answer(Rewound { revision, previous_revision, now: clock.show_now(), undone, undone_count, warnings })?;
            Ok(Answered { revision: FIRST_REVISION, answer })
        })
    }

    pub fn fork(&self, world: WorldId, name: &str, checkpoint: Option<CheckpointId>) -> Result<Written<WorldInfo>> {
        self.write(|transaction| {
            let data = transaction.snapshot().world(world)?;
            let head = data.head()?;
            let name = free_name(transaction.snapshot(), name, None).at("name")?;
            let source = checkpoint.map_or(Ok(head.revision), |id| resolve(data, Target::Checkpoint(id)))?;
            let mut contents = Contents::stored(&Past::at(data, source)?, transaction.now())?;
            contents.world = World { name, created_at: transaction.now(), ..contents.world };
            let id = contents.store(transaction, Ids::New, format!("Forked from world {world}"))?;
            written_world(transaction, id, Warnings::default())
        })
    }
}

fn resolve(data: WorldData, target: Target) -> Result<RevisionId> {
    match target {
        Target::Revision(number) => match data.revision(number)? {
            Some(_) => Ok(number),
            None => Err(refusal!(
                at = "revision",
                NotFound,
                "This world has no revision {number}. Its last is {}.",
                data.head()?.last_revision
            )),
        },
        Target::Checkpoint(id) => match (data.anchor(id)?, data.get::<Checkpoint>(id)?) {
            (Some(revision), _) => Ok(revision),
            (None, Some(_)) => refuse!(
                at = "checkpointId",
                "Checkpoint {id} was imported or copied without its state. It can be read, but not loaded."
            ),
            (None, None) => Err(refusal!(
                at = "checkpointId",
                NotFound,
                "No checkpoint {id} in this world.",
                hint = "list_checkpoints shows them."
            )),
        },
        Target::Steps(steps) => {
            let mut revision = data.head()?.revision;
            for taken in 0..steps {
                revision = data.step_start(revision)?.parent;
                if revision < FIRST_REVISION {
                    refuse!(at = "steps", "{steps} is more than there are. This world can go back {taken} steps.");
                }
            }
            Ok(revision)
        }
    }
}

fn exposure_warnings(data: WorldData, from: RevisionId, to: RevisionId) -> Result<Vec<String>> {
    let mut ancestor = to;
    while ancestor > from {
        ancestor = data.require_revision(ancestor)?.parent.min(ancestor.previous());
    }
    let mut warnings = Warnings::default();
    for thing in exposure::of_rewind(data, &Past::at(data, to)?, ancestor != from)? {
        warnings.add(Concern::Exposure, format!("Public again: {thing}. If it was hidden for a reason, hide it anew."));
    }
    Ok(warnings.into_messages())
}

#[tokio::test]
async fn a_panic_in_a_write_is_an_error_and_the_save_lives_on() {
    use crate::campaign::{IfMissing, WorldFields};
    let directory = tempfile::tempdir().unwrap();
    let campaign = Campaign::new(directory.path(), IfMissing::Create, 0);
    let world = campaign.create_world(WorldFields::named("Eel")).unwrap().value.id;
    campaign.update_world(world, WorldFields::named("Pike")).unwrap();
    let doomed = campaign.clone();
    let rewind = move || doomed.rewind(world, Target::Steps(1), None, |_| panic!("boom"));
    assert!(crate::base::blocking::survive(rewind).await.is_err_and(|error| error.to_string().contains("boom")));
    assert_eq!(campaign.create_world(WorldFields::named("Eel")).unwrap().value.id.to_string(), "2");
}
