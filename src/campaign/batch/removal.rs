//! Deleting an entity or changing its kind, so that nothing is left dangling.

use super::input::Change;
use super::{Outcome, Run};
use crate::campaign::{Filter, List, Reader};
use crate::error::{Result, refuse};
use crate::model::{Entity, Event, Id, Kind, Link, Scene};
use crate::store::{Index, Record};

impl Run<'_, '_, '_> {
    pub(super) fn delete(&mut self, change: &Change) -> Result<Outcome> {
        let gone = self.target(change)?;
        let id = gone.id;
        if let Some(child) = self.reader().first(&[List::Children(id)], Filter::kind(Kind::Location), 1)?.pop() {
            let argument = if change.entity_id.is_some() { "entityId" } else { "entityRef" };
            refuse!(
                "{argument}: {} has child locations, such as {}. Move or delete them first.",
                gone.label(),
                child.label()
            );
        }
        if gone.secret {
            self.touch_secret(|| format!("the secret {} {}", gone.kind, gone.label()));
        }
        // What it carried stays where it was.
        for before in self.reader().first(&Reader::inside(id), Filter::ANY, usize::MAX)? {
            let mut entity = before.clone();
            entity.location.take_if(|location| *location == id);
            entity.parent.take_if(|parent| *parent == id);
            if entity.holder == Some(id) {
                (entity.location, entity.holder) = (gone.location, gone.holder.filter(|&holder| holder != entity.id));
            }
            if self.save(Some(&before), &mut entity)? && gone.secret {
                self.warnings.expose(|| {
                    format!("Players can now see where {} is, because its secret holder is gone.", entity.label())
                });
            }
        }
        let forget = |ids: &mut Vec<Id>| ids.retain(|&other| other != id);
        self.amend(Index::KnownEntities, id, |entity: &mut Entity| forget(&mut entity.known_by))?;
        self.amend(Index::KnownLinks, id, |link: &mut Link| forget(&mut link.known_by))?;
        self.amend(Index::KnownEvents, id, |event: &mut Event| forget(&mut event.known_by))?;
        self.amend(Index::EventsOf, id, |event: &mut Event| forget(&mut event.entities))?;
        self.amend(Index::ScenesOf, id, |scene: &mut Scene| {
            scene.location.take_if(|location| *location == id);
            forget(&mut scene.participants);
        })?;
        for link in self.edit.data().ids(Index::LinksOf.of(id))? {
            self.edit.remove::<Link>(link)?;
        }
        self.edit.remove::<Entity>(id)?;
        self.touched.remove(&id);
        self.publicly_changed.remove(&id);
        Ok(Outcome::Deleted { id, name: gone.name })
    }

    /// Changes every record that an index lists under `owner`.
    fn amend<R: Record>(&mut self, index: Index, owner: Id, change: impl Fn(&mut R)) -> Result<()> {
        for id in self.edit.data().ids(index.of(owner))? {
            let mut record = self.edit.data().require(id)?;
            change(&mut record);
            self.edit.put(&record)?;
        }
        Ok(())
    }

    pub(super) fn check_kind_change(&self, before: &Entity, after: &Entity) -> Result<()> {
        let (data, id, kind) = (self.edit.data(), before.id, after.kind);
        let has = |indexes: &[Index]| {
            indexes.iter().try_fold(false, |found, index| Result::<_>::Ok(found || !data.ids(index.of(id))?.is_empty()))
        };
        let obstacle = if kind != Kind::Location && has(&[Index::At, Index::Children])? {
            "other entities are in it. Move them first"
        } else if kind != Kind::Location && after.parent.is_some() {
            "it has a parent. Add clear: [\"parent\"]"
        } else if kind != Kind::Item && after.holder.is_some() {
            "it has a holder. Add clear: [\"holder\"]"
        } else if !matches!(kind, Kind::Item | Kind::Character) && has(&[Index::Held])? {
            "it carries items. Move them first"
        } else if matches!(before.kind, Kind::Character | Kind::Location) && has(&[Index::ScenesOf])? {
            "it is in a scene. Create a new entity instead"
        } else if has(&[Index::KnownEntities, Index::KnownLinks, Index::KnownEvents])? {
            "it knows secrets. Take it out of knownBy first, or create a new entity"
        } else {
            // As a place or an item it now counts towards the depth of what it is in.
            let outers = self.reader().entities([after.location, after.holder].into_iter().flatten())?;
            return outers.iter().try_for_each(|outer| super::nesting::check(data, after, outer));
        };
        refuse!("{} cannot become {}: {obstacle}.", before.label(), kind.with_article())
    }
}
