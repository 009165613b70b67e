//! Creating and updating entities.

use super::input::{AttributeChange, Change, Pointer};
use super::{Outcome, Run, ids, nesting};
use crate::campaign::Reader;
use crate::campaign::worlds::not_blank;
use crate::error::{At, Result, refusal, refuse};
use crate::model::{Attribute, Entity, Kind, Scalar, limits, text};
use crate::store::RecordKind;

impl Run<'_, '_, '_> {
    pub(super) fn create(&mut self, change: &Change) -> Result<Outcome> {
        let kind =
            change.kind.ok_or_else(|| refusal!("kind: A create needs it: character, location, plot, note or item."))?;
        if change.name.is_none() {
            refuse!("name: A create needs it.");
        }
        let id = self.edit.next_id(RecordKind::Entity)?;
        let outcome = self.fill(None, Entity::new(id, kind, String::new(), self.edit.now()), change)?;
        self.refs.extend(change.label.as_ref().map(|label| (label.trim().into(), id)));
        Ok(outcome)
    }

    pub(super) fn update(&mut self, change: &Change) -> Result<Outcome> {
        let before = self.target(change)?;
        self.fill(Some(&before), before.clone(), change)
    }

    fn fill(&mut self, before: Option<&Entity>, mut entity: Entity, change: &Change) -> Result<Outcome> {
        set_plain_fields(&mut entity, change)?;
        let changed_attributes =
            set_attributes(&mut entity.attributes, change.attributes.as_deref().unwrap_or_default())?;
        if let Some(references) = &change.known_by {
            entity.known_by = ids(&self.characters("knownBy", references)?);
            if !references.is_empty() && !entity.secret && !before.is_some_and(|before| before.secret) {
                self.warnings
                    .expose(|| format!("{} is public: knownBy hides nothing without secret: true.", entity.label()));
            }
        }
        self.place(&mut entity, change)?;
        if let Some(before) = before.filter(|before| before.kind != entity.kind) {
            self.check_kind_change(before, &entity).at("kind")?;
        }
        let is_renamed = before.is_none_or(|before| !text::same(&before.name, &entity.name));
        if is_renamed || before.is_some_and(|before| before.kind != entity.kind) {
            self.check_unique(&entity).at("name")?;
        }
        if is_renamed {
            self.warnings.check_new_name(self.edit.data(), &entity)?;
        }
        self.note_secrets(before, &entity, change);
        self.touched.insert(entity.id);
        if self.save(before, &mut entity)? {
            self.publicly_changed.insert(entity.id);
        }
        Ok(Outcome::Saved { entity: Box::new(self.as_result(entity, &changed_attributes)), changed_attributes })
    }

    /// Only what a brief answer shows, once no full one could fit: 1,000 copies of a large entity would be gigabytes.
    fn as_result(&mut self, mut entity: Entity, changed_attributes: &[String]) -> Entity {
        let texts = [&entity.description, &entity.gm_notes, &entity.status, &entity.role]
            .into_iter()
            .chain(&entity.aliases)
            .chain(&entity.tags);
        let attributes = entity.attributes.iter().map(Attribute::text_bytes);
        self.result_bytes += texts.map(String::len).chain(attributes).sum::<usize>();
        if !self.results_are_brief() {
            return entity;
        }
        entity.attributes.retain(|attribute| changed_attributes.contains(&attribute.name));
        Entity { attributes: entity.attributes, ..Entity::new(entity.id, entity.kind, entity.name, entity.created_at) }
    }

    /// Returns whether a player can see a difference. Only then does a public entity's
    /// `updated_at` move, or it would tell players when its secrets change.
    pub(super) fn save(&mut self, before: Option<&Entity>, entity: &mut Entity) -> Result<bool> {
        let player = Reader::player(self.edit.data());
        let shown_before = before.map_or(Ok(None), |before| player.show_entity(before.clone()))?;
        let is_public_change = shown_before != player.show_entity(entity.clone())?;
        if is_public_change || entity.secret {
            entity.updated_at = self.edit.now();
        }
        self.edit.put(entity)?;
        Ok(is_public_change)
    }

    fn note_secrets(&mut self, before: Option<&Entity>, entity: &Entity, change: &Change) {
        let had_notes = before.is_some_and(|before| !before.gm_notes.is_empty());
        if entity.secret || before.is_some_and(|before| before.secret) {
            self.touch_secret(|| format!("the secret {} {}", entity.kind, entity.label()));
        } else if change.gm_notes.as_ref().is_some_and(|notes| had_notes || !notes.is_empty()) {
            self.touch_secret(|| format!("the gmNotes of {}", entity.label()));
        }
    }

    fn check_unique(&self, entity: &Entity) -> Result<()> {
        let is_twin = |other: &Entity| {
            other.id != entity.id && other.kind == entity.kind && text::same(other.name.trim(), &entity.name)
        };
        match self.reader().named(&entity.name)?.into_iter().find(is_twin) {
            Some(twin) => refuse!(
                "There is already {} {}. Update it, or choose another name.",
                twin.kind.with_article(),
                twin.label()
            ),
            None => Ok(()),
        }
    }

    fn place(&self, entity: &mut Entity, change: &Change) -> Result<()> {
        let location =
            self.pointed_at("location", change.location_id, change.location_ref.as_ref(), &[Kind::Location])?;
        let parent = self.pointed_at("parent", change.parent_id, change.parent_ref.as_ref(), &[Kind::Location])?;
        let holder = self.pointed_at("holder", None, change.holder_ref.as_ref(), &[Kind::Character, Kind::Item])?;
        let argument = |field: &str, by_id: bool| format!("{field}{}", if by_id { "Id" } else { "Ref" });
        let (location_argument, parent_argument) =
            (argument("location", change.location_id.is_some()), argument("parent", change.parent_id.is_some()));
        if location.is_some() && holder.is_some() {
            refuse!("holderRef: An item has a holder or a location. Leave out {location_argument}.");
        }
        if parent.is_some() && entity.kind != Kind::Location {
            refuse!(
                "{parent_argument}: Only a location has a parent. To place {}, use locationRef.",
                entity.kind.with_article()
            );
        }
        if holder.is_some() && entity.kind != Kind::Item {
            refuse!(
                "holderRef: Only an item has a holder. For {}, use locationRef or a link.",
                entity.kind.with_article()
            );
        }
        let was_in = [entity.location, entity.parent, entity.holder];
        for pointer in change.clear.iter().flatten() {
            *match pointer {
                Pointer::Location => &mut entity.location,
                Pointer::Parent => &mut entity.parent,
                Pointer::Holder => &mut entity.holder,
            } = None;
        }
        for (outer, argument) in
            [(&location, location_argument.as_str()), (&parent, &parent_argument), (&holder, "holderRef")]
        {
            // Checking walks all that is inside, and staying where it is changes nothing of that.
            if let Some(outer) = outer.as_ref().filter(|outer| !was_in.contains(&Some(outer.id))) {
                nesting::check(self.edit.data(), entity, outer).at(argument)?;
            }
        }
        if location.is_some() || holder.is_some() {
            (entity.location, entity.holder) = (location.map(|place| place.id), holder.map(|holder| holder.id));
        }
        entity.parent = parent.map(|place| place.id).or(entity.parent);
        Ok(())
    }
}

fn set_plain_fields(entity: &mut Entity, change: &Change) -> Result<()> {
    fn set<T: Clone>(field: &mut T, given: &Option<T>) {
        if let Some(value) = given {
            field.clone_from(value);
        }
    }
    set(&mut entity.name, &change.name.as_deref().map(not_blank).transpose().at("name")?);
    set(&mut entity.kind, &change.kind);
    set(&mut entity.description, &change.description);
    set(&mut entity.status, &change.status);
    set(&mut entity.role, &change.role);
    set(&mut entity.gm_notes, &change.gm_notes);
    set(&mut entity.active, &change.active);
    set(&mut entity.secret, &change.secret);
    set(&mut entity.pinned, &change.pinned);
    set(&mut entity.aliases, &change.aliases.as_ref().map(text::distinct));
    set(&mut entity.tags, &change.tags.as_ref().map(text::distinct));
    if let Some(paragraph) = change.append.as_ref().filter(|paragraph| !paragraph.trim().is_empty()) {
        text::push_paragraph(&mut entity.description, paragraph);
        if entity.description.chars().count() > limits::TEXT {
            refuse!("append: The description would pass {} characters. Replace it with a shorter one.", limits::TEXT);
        }
    }
    Ok(())
}

/// Returns the names of the attributes that were set or removed.
fn set_attributes(attributes: &mut Vec<Attribute>, changes: &[AttributeChange]) -> Result<Vec<String>> {
    if changes.is_empty() {
        return Ok(Vec::new());
    }
    let most = limits::ATTRIBUTES.max(attributes.len());
    let mut keys = attributes.iter().map(|attribute| text::lower(&attribute.name)).collect();
    let apply = |(at, change)| set_attribute(attributes, &mut keys, change).within(format_args!("attributes[{at}]"));
    let changed = changes.iter().enumerate().map(apply).collect::<Result<Vec<_>>>()?;
    if attributes.len() > most {
        refuse!("attributes: The entity would have more than {}, the limit. Remove some.", limits::ATTRIBUTES);
    }
    Ok(text::distinct(changed))
}

/// `keys` are the attributes' names in lower case.
fn set_attribute(attributes: &mut Vec<Attribute>, keys: &mut Vec<String>, change: &AttributeChange) -> Result<String> {
    let name = not_blank(&change.name).at("name")?;
    let key = text::lower(&name);
    let position = keys.iter().position(|other| *other == key);
    let name = position.map_or(name, |at| attributes[at].name.clone());
    let value = match (&change.value, &change.add, change.remove == Some(true)) {
        (Some(value), None, false) => Some(Scalar::parse(value)),
        (None, None, true) => None,
        (None, Some(amount), false) => {
            let current = position.map_or(&Scalar::Integer(0), |at| &attributes[at].value);
            if let Scalar::Text(text) = current {
                refuse!(
                    "add: \"{name}\" is \"{}\", which is not a number. Give it a value instead.",
                    text::clip(text, 60)
                );
            }
            let sum = current.checked_add(&Scalar::parse(&amount.to_string()));
            Some(sum.ok_or_else(|| refusal!("add: The sum for \"{name}\" overflows. Give it a value instead."))?)
        }
        _ => refuse!("value: Give \"{name}\" exactly one of value, add and remove."),
    };
    match (position, value) {
        (Some(at), Some(value)) => attributes[at].value = value,
        (None, Some(value)) => {
            attributes.push(Attribute { name: name.clone(), value });
            keys.push(key);
        }
        (Some(at), None) => drop((attributes.remove(at), keys.remove(at))),
        (None, None) => {}
    }
    Ok(name)
}
