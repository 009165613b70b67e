//! What follows when a write makes something public.

use std::collections::HashSet;

use super::run::{NewText, Run};
use crate::base::error::Result;
use crate::campaign::read::reader::Reader;
use crate::campaign::write::exposure;
use crate::model::{Attribute, Entity, EntityId, Face, Scene, Timestamp};
use crate::store::Index;

/// Of the new texts of one batch. Other writers wait while they are read.
const CHECKED_BYTES: usize = 500_000;

impl Run<'_, '_, '_> {
    /// `after` is stored.
    pub(super) fn note_revealed(&mut self, before: &Entity, after: &Entity) -> Result<()> {
        self.revealed.extend(exposure::of_entity(before, after));
        if !before.secret || after.secret {
            return Ok(());
        }
        let data = self.edit.data();
        for link in Reader::player(data).links(after.id)? {
            self.revealed.push(exposure::of_link(data, &link?)?);
        }
        self.keep_out_of_ended_scenes(after.id)
    }

    /// Players did not see it in those that it was in as a secret.
    fn keep_out_of_ended_scenes(&mut self, id: EntityId) -> Result<()> {
        let current = self.edit.data().world()?.current_scene;
        let mut scenes = Vec::new();
        for scene in self.edit.data().ids(Index::ScenesOf.of(id))? {
            let scene: Scene = self.edit.data().require(scene)?;
            let has_ended = self.ends_scene || Some(scene.id) != current;
            if has_ended && scene.participants.contains(&id) && !scene.unseen.contains(&id) {
                scenes.push(scene);
            }
        }
        let hidden_at = if scenes.is_empty() { None } else { self.last_hidden_at(id)? };
        for mut scene in scenes.into_iter().filter(|scene| Some(scene.created_at) >= hidden_at) {
            self.entering.extend((Some(scene.id) == current).then_some(id));
            scene.unseen.push(id);
            self.edit.put(&scene)?;
        }
        Ok(())
    }

    /// `None` if it has always been secret.
    fn last_hidden_at(&self, id: EntityId) -> Result<Option<Timestamp>> {
        for version in self.edit.earlier_versions(id)? {
            let version = version?;
            let is_public = |state: Option<Entity>| !version.revision.abandoned && state.is_some_and(|own| !own.secret);
            if is_public(version.after) {
                return Ok(Some(self.edit.now()));
            }
            if is_public(version.before) {
                return Ok(Some(version.revision.created_at));
            }
        }
        Ok(None)
    }

    /// Those of `after` that players could not read before.
    pub(super) fn note_new_texts(&mut self, before: Option<&Entity>, after: &Entity) {
        let texts = |entity: &Entity| {
            let seen = entity.clone().into_face(Face::Players);
            let values = seen.attributes.iter().filter(|attribute| !attribute.is_number()).map(Attribute::text);
            let timers =
                seen.timers.into_iter().map(|timer| timer.name).chain(seen.conditions.into_iter().map(|own| own.name));
            let details: Vec<String> = values.chain(timers).chain(seen.tags).chain(seen.aliases).collect();
            ([("description", seen.description), ("status", seen.status), ("role", seen.role)], details)
        };
        let (old, old_details) = before.filter(|before| !before.secret).map(texts).unwrap_or_default();
        let (new, details) = texts(after);
        let old_details: HashSet<String> = old_details.into_iter().collect();
        for text in details.into_iter().filter(|detail| !old_details.contains(detail)) {
            self.new_texts.push(NewText { entity: after.id, field: "attribute, condition, timer, tag or alias", text });
        }
        for ((field, whole), (_, old)) in new.into_iter().zip(old) {
            let text =
                whole.strip_prefix(&old).filter(|added| !added.starts_with(char::is_alphanumeric)).unwrap_or(&whole);
            if !text.is_empty() {
                self.new_texts.push(NewText { entity: after.id, field, text: text.into() });
            }
        }
    }

    pub(super) fn check_public_texts(&mut self) -> Result<()> {
        let data = self.edit.data();
        let mut checked = 0;
        for NewText { entity, field, text } in std::mem::take(&mut self.new_texts) {
            checked += text.len();
            if checked > CHECKED_BYTES {
                break;
            }
            if let Some(entity) = data.get::<Entity>(entity)?.filter(|entity| !entity.secret) {
                self.warnings.check_public_text(data, &format!("The {field} of {}", entity.label()), &text)?;
            }
        }
        Ok(())
    }
}
