//! The list of revisions, and the world as it was.

use super::names;
use super::reader::Reader;
use crate::base::error::{Result, refusal};
use crate::model::{CheckpointId, Entity, EntityId, Id, Proceedings, RevisionId};
use crate::store::{Earlier, FIRST_REVISION, Revision, TieChange, Version};

/// Where a world is in its history.
#[derive(Clone, Copy, Hash)]
pub struct Position {
    pub revision: RevisionId,
    last: RevisionId,
}

impl Reader<'_> {
    pub(in crate::campaign) fn require_game_master(&self) -> Result<()> {
        self.is_game_master().then_some(()).ok_or_else(|| refusal!("History is the game master's."))
    }

    /// Reads the world as this view saw it at an earlier revision. `None` if that is
    /// unknown, undone or too long ago, or if the view did not exist then.
    pub fn read_earlier<T>(&self, revision: RevisionId, read: impl FnOnce(&Reader) -> Result<T>) -> Result<Option<T>> {
        const REACH: u64 = 2_000;
        let is_on_the_way = self.data.revision(revision)?.is_some_and(|known| !known.abandoned);
        if !is_on_the_way || self.data.head()?.revision.0.saturating_sub(revision.0) > REACH {
            return Ok(None);
        }
        let earlier = Earlier::new(self.data, revision)?;
        let data = earlier.data();
        if let Some(character) = self.view.character()
            && data.get::<Entity>(character)?.is_none()
        {
            return Ok(None);
        }
        read(&Reader::new(data, self.view.viewer)?).map(Some)
    }

    pub fn position(&self) -> Result<Position> {
        let head = self.data.head()?;
        Ok(Position { revision: head.revision, last: head.last_revision })
    }

    /// Whether anything was taken back since then, by any process.
    pub fn was_rewound_since(&self, then: Position) -> Result<bool> {
        let now = self.position()?;
        for revision in (then.last.0 + 1..=now.last.0).map(RevisionId).chain([then.revision]) {
            if self.data.revision(revision)?.is_none_or(|own| own.abandoned) {
                return Ok(true);
            }
        }
        Ok(now.last == then.last && now.revision != then.revision)
    }

    /// The revisions up to and with `last` that changed an entity's links or what it carries, newest first.
    pub fn tie_changes(
        &self,
        entity: EntityId,
        last: RevisionId,
    ) -> Result<impl Iterator<Item = Result<(Revision, Vec<TieChange>)>> + '_> {
        self.require_game_master()?;
        self.data.tie_changes(entity, last)
    }

    /// What an entity was called at a revision.
    pub fn name_around(&self, entity: EntityId, revision: &Revision) -> Result<Option<String>> {
        self.require_game_master()?;
        let mut name = None;
        for number in [revision.number, revision.parent] {
            if name.is_none() && number >= FIRST_REVISION {
                name = self.data.entity_at(entity, number)?.map(|then| then.name);
            }
        }
        Ok(name)
    }

    /// The first revision of the step that an undo would take back.
    pub fn undoable(&self) -> Result<Option<Revision>> {
        self.require_game_master()?;
        Ok(Some(self.data.step_start(self.data.head()?.revision)?).filter(|start| start.number > FIRST_REVISION))
    }

    /// The revision that the last undo from here took back.
    pub fn redoable(&self) -> Result<Option<Revision>> {
        const LOOKED_AT: usize = 5_000;
        let head = self.data.head()?.revision;
        for revision in self.revisions(RevisionId::MAX)?.take(LOOKED_AT) {
            let revision = revision?;
            if revision.parent == head || revision.number <= head {
                return Ok(Some(revision).filter(|revision| revision.parent == head));
            }
        }
        Ok(None)
    }

    /// Imported and copied checkpoints have no state to go back to.
    pub fn can_load(&self, checkpoint: CheckpointId) -> Result<bool> {
        self.require_game_master()?;
        Ok(self.data.anchor(checkpoint)?.is_some())
    }

    /// The latest dealings with a model, newest first.
    pub fn proceedings(&self) -> Result<Vec<Proceedings>> {
        self.require_game_master()?;
        self.data.proceedings()
    }

    /// Newest first, up to and with `last`.
    pub fn revisions(&self, last: RevisionId) -> Result<impl Iterator<Item = Result<Revision>> + '_> {
        self.require_game_master()?;
        Ok(self.data.revisions(last)?.rev())
    }

    /// An entity's changes, newest first. An ID also names an entity that is gone.
    pub fn versions(
        &self,
        reference: &str,
        last: RevisionId,
    ) -> Result<impl Iterator<Item = Result<Version<Entity>>> + '_> {
        self.require_game_master()?;
        let id = match names::parse_id(reference.trim()) {
            Some(id) if self.data.versions(id, RevisionId::MAX)?.next().is_some() => id,
            _ => self.find(reference, &[])?.id,
        };
        self.data.versions(id, last)
    }
}
