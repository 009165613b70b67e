//! The list of revisions, and the world as it was.

use super::names;
use super::reader::{Reader, View};
use crate::base::error::{Result, refusal};
use crate::model::{Entity, Face, Id};
use crate::store::{Earlier, Revision, TieChange, Version};

impl Reader<'_> {
    pub(in crate::campaign) fn require_game_master(&self) -> Result<()> {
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
