//! Deleting an entity or changing its kind, so that nothing is left dangling in any face.

use std::collections::BTreeSet;

use super::change::Change;
use super::nesting;
use super::run::{Outcome, Run};
use crate::base::error::{Result, refuse};
use crate::campaign::read::listing::{Filter, List};
use crate::campaign::write::warnings::Concern;
use crate::model::{
    self, Entity, EntityId, Event, Face, Fact, Kind, Link, Message, Provenance, Scene, Topic, Whereabouts, repointed,
};
use crate::store::{Index, Record};

impl Run<'_, '_, '_> {
    pub(super) fn delete(&mut self, change: &Change) -> Result<Outcome> {
        let gone = self.target(change)?;
        let id = gone.id;
        if let Some(child) = self.reader().first(&[List::Children(id)], Filter::kind(Kind::Location), 1)?.pop() {
            let argument = if change.entity_id.is_some() { "entityId" } else { "entityRef" };
            refuse!(
                at = argument,
                "{} has child locations, such as {}.",
                gone.label(),
                child.label(),
                hint = "Move or delete them first."
            );
        }
        if gone.secret {
            self.touch_secret(|| format!("the secret {} {}", gone.kind, gone.label()));
        } else {
            self.change_in_public(|| gone.label());
        }
        for before in self.contents_in_any_face(id)? {
            let mut entity = before.clone();
            leave_behind(&mut entity, &gone)?;
            if self.save(Some(&before), &mut entity)? && gone.secret {
                let message =
                    format!("Players can now see where {} is, because its secret holder is gone.", entity.label());
                self.warnings.add(Concern::Exposure, message);
            }
        }
        for link in self.edit.data().ids(Index::LinksOf.of(id))? {
            self.edit.remove::<Link>(link)?;
        }
        self.retire(id, None)?;
        Ok(Outcome::Deleted { id, name: gone.name })
    }

    /// What is in or on an entity, or what anyone believes to be.
    pub(super) fn contents_in_any_face(&self, id: EntityId) -> Result<Vec<Entity>> {
        let mut ids = BTreeSet::new();
        for index in [Index::Children, Index::At, Index::Held, Index::ToldAt] {
            ids.extend(self.edit.data().ids::<EntityId>(index.of(id))?);
        }
        self.reader().entities(ids)
    }

    /// Removes an entity. Its `heir`, if it has one, takes its place in scenes, events and knowledge.
    pub(super) fn retire(&mut self, id: EntityId, heir: Option<EntityId>) -> Result<()> {
        let new = |other: EntityId| if other == id { heir } else { Some(other) };
        let repoint_event = |event: &mut Event| {
            for ids in [&mut event.witnesses.ids, &mut event.entities, &mut event.public_entities] {
                *ids = repointed(ids, new);
            }
        };
        self.amend(Index::KnownEntities, id, |entity: &mut Entity| entity.repoint(new))?;
        self.amend(Index::ToldTo, id, |entity: &mut Entity| entity.repoint(new))?;
        self.amend(Index::KnownLinks, id, |link: &mut Link| link.known_by = repointed(&link.known_by, new))?;
        self.amend(Index::KnownEvents, id, repoint_event)?;
        self.amend(Index::EventsOf, id, repoint_event)?;
        self.amend(Index::KnownMessages, id, |message: &mut Message| message.repoint(new))?;
        // No index lists who witnessed what is public. The ID of one who is deleted may stay, since none is used twice.
        if heir.is_some() && self.edit.data().require::<Entity>(id)?.kind == Kind::Character {
            self.amend_all(|event: &Event| event.witnesses.ids.contains(&id), repoint_event)?;
            self.amend_all(
                |own: &Message| own.voice == Some(id) || own.witnesses.ids.contains(&id),
                |own| own.repoint(new),
            )?;
        }
        self.amend(Index::ScenesOf, id, |scene: &mut Scene| scene.repoint(new))?;
        self.amend(Index::ProvenanceOf, id, |provenance: &mut Provenance| {
            provenance.outcome = heir.map_or(model::Outcome::Deleted, model::Outcome::MergedInto);
        })?;
        for listed in [&mut self.touched, &mut self.publicly_changed, &mut self.entering] {
            if listed.remove(&id) {
                listed.extend(heir);
            }
        }
        if let Some(scene) = &mut self.scene_before {
            scene.participants = repointed(&scene.participants, new);
        }
        self.edit.remove::<Entity>(id)
    }

    /// Changes every record that an index lists under `owner`.
    fn amend<R: Record>(&mut self, index: Index, owner: EntityId, change: impl Fn(&mut R)) -> Result<()> {
        for id in self.edit.data().ids(index.of(owner))? {
            let mut record = self.edit.data().require(id)?;
            change(&mut record);
            self.edit.put(&record)?;
        }
        Ok(())
    }

    fn amend_all<R: Record>(&mut self, is_affected: impl Fn(&R) -> bool, change: impl Fn(&mut R)) -> Result<()> {
        let affected = self.edit.data().all()?.filter(|record| record.as_ref().map_or(true, &is_affected));
        for mut record in affected.collect::<Result<Vec<R>>>()? {
            change(&mut record);
            self.edit.put(&record)?;
        }
        Ok(())
    }

    pub(super) fn check_kind_change(&self, before: &Entity, after: &Entity) -> Result<()> {
        let data = self.edit.data();
        let id = before.id;
        let kind = after.kind;
        let has = |indexes: &[Index]| {
            indexes.iter().try_fold(false, |found, index| Result::<_>::Ok(found || data.has_any(index.of(id))?))
        };
        let faces = || [Face::Players].into_iter().chain(after.told_characters().into_iter().map(Face::Character));
        let can_carry = matches!(kind, Kind::Item | Kind::Character);
        let obstacle = if kind != Kind::Location && has(&[Index::At, Index::Children])? {
            "other entities are in it, or are believed to be. Move them first"
        } else if kind != Kind::Location && after.parent.is_some() {
            "it has a parent. Add clear: [\"parent\"]"
        } else if kind != Kind::Item && after.holder.is_some() {
            "it has a holder. Add clear: [\"holder\"]"
        } else if kind != Kind::Item && faces().any(|face| after.whereabouts(face).holder.is_some()) {
            "it is believed to have a holder. Add reveal: [\"whereabouts\"]"
        } else if !can_carry && has(&[Index::Held])? {
            "it carries items, or is believed to. Move them first"
        } else if (before.kind == Kind::Location || !can_carry) && has(&[Index::ToldAt])? {
            "a character was told that something is there. Reveal where that is first"
        } else if matches!(before.kind, Kind::Character | Kind::Location) && has(&[Index::ScenesOf])? {
            "it is in a scene. Create a new entity instead"
        } else if has(&[
            Index::KnownEntities,
            Index::KnownLinks,
            Index::KnownEvents,
            Index::KnownMessages,
            Index::ToldTo,
        ])? {
            "it knows secrets. Take it out of knownBy first, or create a new entity"
        } else {
            // As a place or an item it now counts towards the depth of what it is in.
            return nesting::check_in_place(data, after);
        };
        refuse!("{} cannot become {}: {obstacle}.", before.label(), kind.with_article())
    }
}

/// What `gone` carried stays where `gone` was, or was believed to be.
fn leave_behind(entity: &mut Entity, gone: &Entity) -> Result<()> {
    entity.parent.take_if(|parent| *parent == gone.id);
    entity.combine(gone, &Topic::Whereabouts, |entity, face| {
        let own = entity.whereabouts(face);
        let own = if own.holder == Some(gone.id) { gone.whereabouts(face) } else { own };
        let stays = |outer: &EntityId| ![gone.id, entity.id].contains(outer);
        Ok(Fact::Whereabouts(Whereabouts { location: own.location.filter(stays), holder: own.holder.filter(stays) }))
    })
}
