//! Rewinds, forks and the list of revisions.

use super::contents::{Contents, Ids};
use super::reader::View;
use super::request::{Answered, Request};
use super::warnings::Warnings;
use super::worlds::{free_name, written_world};
use super::{Author, Campaign, Reader, TieChange, WorldInfo, Written, names};
use crate::error::{At, Result, not_found, refusal, refuse};
use crate::model::{Checkpoint, Entity, Face, Id, World};
use crate::store::{Earlier, FIRST_REVISION, Past, Revision, Version, WorldData};

/// How many undone writes a rewind names.
const UNDONE_SHOWN: usize = 20;

#[derive(Debug, Clone, Copy, serde::Serialize)]
pub enum Target {
    Steps(u64),
    Checkpoint(Id),
    Revision(u64),
}

pub struct Rewound {
    pub revision: u64,
    pub previous_revision: u64,
    pub now: Option<String>,
    /// Newest first.
    pub undone: Vec<String>,
    pub undone_count: usize,
}

impl Campaign {
    pub fn rewind(
        &self,
        world: Id,
        target: Target,
        request: Option<&str>,
        answer: impl FnOnce(Rewound) -> String,
    ) -> Result<String> {
        self.once(world, Request::new(request, &target)?, |transaction| {
            let data = transaction.snapshot().world(world)?;
            let (previous_revision, revision) = (data.head()?.revision, resolve(data, target)?);
            let name = data.require::<World>(0)?.name;
            let undone = transaction.rewind(world, revision)?;

            let World { name: old_name, clock, .. } = transaction.snapshot().world(world)?.require(0)?;
            if old_name != name && free_name(transaction.snapshot(), &old_name, Some(world)).is_err() {
                refuse!("The rewind would bring back the name \"{old_name}\", which is now taken. Rename the other world first.");
            }
            let undone_count = undone.len();
            let undone = undone.into_iter().take(UNDONE_SHOWN).map(|undone| undone.summary).collect();
            // The first revision is never undone, so a retry never rewinds again.
            let answer = answer(Rewound { revision, previous_revision, now: clock.show_now(), undone, undone_count });
            Ok(Answered { revision: FIRST_REVISION, answer })
        })
    }

    pub fn fork(&self, world: Id, name: &str, checkpoint: Option<Id>) -> Result<Written<WorldInfo>> {
        self.write(|transaction| {
            let data = transaction.snapshot().world(world)?;
            let (head, name) = (data.head()?, free_name(transaction.snapshot(), name, None).at("name")?);
            let source = checkpoint.map_or(Ok(head.revision), |id| resolve(data, Target::Checkpoint(id)))?;
            let mut contents = Contents::stored(&Past::at(data, source)?, transaction.now())?;
            contents.world = World { name, created_at: transaction.now(), ..contents.world };
            let id = contents.store(transaction, Ids::New, format!("Forked from world {world}"))?;
            written_world(transaction, id, Warnings::default())
        })
    }
}

fn resolve(data: WorldData, target: Target) -> Result<u64> {
    match target {
        Target::Revision(number) => match data.revision(number)? {
            Some(_) => Ok(number),
            None => Err(not_found!(
                "revision: This world has no revision {number}. Its last is {}.",
                data.head()?.last_revision
            )),
        },
        Target::Checkpoint(id) => match (data.anchor(id)?, data.get::<Checkpoint>(id)?) {
            (Some(revision), _) => Ok(revision),
            (None, Some(_)) => refuse!(
                "checkpointId: Checkpoint {id} was imported or copied without its state. It can be read, but not loaded."
            ),
            (None, None) => {
                Err(not_found!("checkpointId: No checkpoint {id} in this world. list_checkpoints shows them."))
            }
        },
        Target::Steps(steps) => (0..steps).try_fold(data.head()?.revision, |revision, taken| {
            let mut step = data.require_revision(revision)?;
            // A player's roll is no step of the game master's.
            while matches!(step.author, Author::Invite(_)) && step.parent < step.number {
                step = data.require_revision(step.parent)?;
            }
            match step.parent {
                0 => refuse!("steps: {steps} is more than there are. This world can go back {taken} steps."),
                parent => Ok(parent),
            }
        }),
    }
}

impl Reader<'_> {
    pub(super) fn require_game_master(&self) -> Result<()> {
        self.is_game_master().then_some(()).ok_or_else(|| refusal!("History is the game master's."))
    }

    /// Reads the world as this view saw it at an earlier revision. `None` if that is
    /// unknown, undone or too long ago, or if the view did not exist then.
    pub fn read_earlier<T>(&self, revision: u64, read: impl FnOnce(&Reader) -> Result<T>) -> Result<Option<T>> {
        const REACH: u64 = 2_000;
        let is_on_the_way = self.data.revision(revision)?.is_some_and(|known| !known.abandoned);
        if !is_on_the_way || self.data.head()?.revision.saturating_sub(revision) > REACH {
            return Ok(None);
        }
        let earlier = Earlier::new(self.data, revision)?;
        let data = earlier.data();
        let view = match self.face() {
            Face::Truth => View::GameMaster,
            Face::Players => View::Player,
            Face::Character(id) if data.get::<Entity>(id)?.is_none() => return Ok(None),
            Face::Character(id) => View::of_character(data, id, self.seat().is_some())?,
        };
        read(&Reader::in_view(data, view)).map(Some)
    }

    /// The revisions up to and with `last` that changed an entity's links or what it carries, newest first.
    pub fn tie_changes(
        &self,
        entity: Id,
        last: u64,
    ) -> Result<impl Iterator<Item = Result<(Revision, Vec<TieChange>)>> + '_> {
        self.require_game_master()?;
        self.data.tie_changes(entity, last)
    }

    /// What an entity is called, or else was around a revision.
    pub fn name_around(&self, entity: Id, revision: &Revision) -> Result<Option<String>> {
        self.require_game_master()?;
        let mut name = self.name_of(Some(entity))?;
        for number in [revision.number, revision.parent] {
            if name.is_none() && number > 0 {
                name = self.data.entity_at(entity, number)?.map(|then| then.name);
            }
        }
        Ok(name)
    }

    /// The revision that the last undo from here took back.
    pub fn redoable(&self) -> Result<Option<Revision>> {
        const LOOKED_AT: usize = 5_000;
        let head = self.data.head()?.revision;
        for revision in self.revisions(u64::MAX)?.take(LOOKED_AT) {
            let revision = revision?;
            if revision.parent == head || revision.number <= head {
                return Ok(Some(revision).filter(|revision| revision.parent == head));
            }
        }
        Ok(None)
    }

    /// Imported and copied checkpoints have no state to go back to.
    pub fn can_load(&self, checkpoint: Id) -> Result<bool> {
        self.require_game_master()?;
        Ok(self.data.anchor(checkpoint)?.is_some())
    }

    /// Newest first, up to and with `last`.
    pub fn revisions(&self, last: u64) -> Result<impl Iterator<Item = Result<Revision>> + '_> {
        self.require_game_master()?;
        Ok(self.data.revisions(last)?.rev())
    }

    /// An entity's changes, newest first. An ID also names an entity that is gone.
    pub fn versions(&self, reference: &str, last: u64) -> Result<impl Iterator<Item = Result<Version<Entity>>> + '_> {
        self.require_game_master()?;
        let id = match names::parse_id(reference.trim()) {
            Some(id) if self.data.versions(id, u64::MAX)?.next().is_some() => id,
            _ => self.find(reference, &[])?.id,
        };
        self.data.versions(id, last)
    }
}
