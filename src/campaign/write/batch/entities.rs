//! Creating and updating entities.

use super::attributes::add_in_the_open;
use super::change::{Change, Clear, Pointer};
use super::hiding::{Mode, Staging};
use super::nesting;
use super::run::{Outcome, Run};
use super::usage::Operation;
use crate::base::error::{At, Error, Result, refuse};
use crate::campaign::write::mentions;
use crate::campaign::write::warnings::Concern;
use crate::campaign::write::worlds::not_blank;
use crate::model::{Entity, Face, Fact, Kind, Name, Topic, Words, limits, text};

impl Run<'_, '_, '_> {
    pub(super) fn update(&mut self, change: &Change) -> Result<Outcome> {
        let before = self.target(change)?;
        self.fill(Some(&before), before.clone(), change)
    }

    /// A writer that reads only a part of an entity must not replace its description or its aliases.
    pub(super) fn only_adding(&self, change: &Change) -> Result<Change> {
        let mut change = change.clone();
        if change.operation() != Operation::Update {
            return Ok(change);
        }
        let seen = self.target(&change)?.into_face(Face::Players);
        let mut paragraphs = String::new();
        for given in change.description.take().map(String::from).into_iter().chain(change.append.take()) {
            let new = given
                .strip_prefix(&seen.description)
                .filter(|rest| rest.starts_with(char::is_whitespace))
                .unwrap_or(&given);
            if !seen.description.contains(new.trim()) {
                text::push_paragraph(&mut paragraphs, new.trim());
            }
        }
        change.append = Some(paragraphs);
        change.aliases = change.aliases.map(|new| seen.aliases.into_iter().map(Name).chain(new).collect());
        Ok(change)
    }

    pub(super) fn fill(&mut self, before: Option<&Entity>, mut entity: Entity, change: &Change) -> Result<Outcome> {
        set_plain_fields(&mut entity, change)?;
        let mode = change.mode()?;
        let change = &self.with_dice_rolled(&entity, change)?;
        let written = match before {
            Some(before) if mode == Mode::Seems => self.set_seen_values(before, &mut entity, change, |_| true)?,
            Some(before) if !self.grant.sees_secrets() => {
                let is_hidden = |topic: &Topic| before.hidden_on(topic).is_some();
                let mut written = self.set_seen_values(before, &mut entity, change, is_hidden)?;
                written.retain(|topic| !is_hidden(topic));
                written
            }
            _ => self.set_values(before, &mut entity, change)?,
        };
        if let Some(known_by) = self.knowers(&entity.known_by, change, || entity.label())? {
            if !known_by.is_empty() && !entity.secret && !before.is_some_and(|before| before.secret) {
                let message = format!("{} is public: knownBy hides nothing without secret: true.", entity.label());
                self.warnings.add(Concern::Exposure, message);
            }
            entity.known_by = known_by;
        }

        let mut staging = self.staging(before, &entity, change)?;
        if mode == Mode::Plain && self.grant.sees_secrets() && !entity.hidden.is_empty() {
            staging.open = add_in_the_open(&mut entity, change.attributes.as_deref().unwrap_or_default())?;
        }
        self.stage(before, &mut entity, &written, &staging)?;

        self.check_outers(before, &entity, change)?;
        if let Some(before) = before.filter(|before| before.kind != entity.kind) {
            self.check_kind_change(before, &entity).at("kind")?;
        }
        self.check_names(before, &entity)?;
        self.note_secrets(before, &entity, change, &staging);
        self.save_subject(before, &mut entity)?;
        self.note_new_texts(before, &entity);
        if let Some(before) = before {
            mentions::follow_text(self.edit, before, &entity)?;
            self.note_revealed(before, &entity)?;
            self.warnings.check_timers_left(before, &entity);
        }
        let changed_attributes = text::distinct(
            change
                .attributes
                .iter()
                .flatten()
                .map(|given| entity.attribute(given.name.trim()).map_or(&*given.name, |own| &own.name)),
        );
        Ok(Outcome::Saved { entity: self.as_result(entity, &changed_attributes)?, changed_attributes })
    }

    /// Sets all that can be hidden, and returns what it set.
    fn set_values(&mut self, before: Option<&Entity>, entity: &mut Entity, change: &Change) -> Result<Vec<Topic>> {
        let facts = [
            change.status.clone().map(|status| Fact::Status(status.into())),
            change.role.clone().map(|role| Fact::Role(role.into())),
            change.active.map(Fact::Active),
        ];
        let mut written = Vec::new();
        for fact in facts.into_iter().flatten() {
            written.push(fact.topic());
            entity.set_fact(fact);
        }
        let attributes = change.attributes.as_deref().unwrap_or_default();
        written.extend(self.set_attributes(before, entity, attributes, change.mode()? == Mode::Plain)?);
        written.extend(self.set_timers(entity, change)?);
        written.extend(self.set_conditions(entity, change)?);
        written.extend(self.place(entity, change)?);
        for (list, given) in [(Words::Aliases, &change.aliases), (Words::Tags, &change.tags)] {
            if let Some(given) = given {
                written.push(Topic::Words(list));
                entity.set_fact(Fact::Words(list, text::distinct(given)));
            }
        }
        Ok(written)
    }

    /// Works on what players see, and leaves the truth wherever it `is_kept`. Returns what it set.
    fn set_seen_values(
        &mut self,
        before: &Entity,
        entity: &mut Entity,
        change: &Change,
        is_kept: impl Fn(&Topic) -> bool,
    ) -> Result<Vec<Topic>> {
        let mut seen = entity.clone().into_face(Face::Players);
        let written = self.set_values(Some(before), &mut seen, change)?;
        for topic in &written {
            let fact = seen.fact(topic, Face::Truth);
            if is_kept(topic) && (before.hidden_on(topic).is_some() || !matches!(topic, Topic::Words(_))) {
                entity.let_players_see(fact);
            } else {
                entity.set_fact(fact);
            }
        }
        entity.parent = seen.parent;
        Ok(written)
    }

    fn check_names(&mut self, before: Option<&Entity>, entity: &Entity) -> Result<()> {
        let is_renamed = before.is_none_or(|before| !text::same(&before.name, &entity.name));
        if !self.grant.sees_secrets() {
            for name in entity.names().filter(|name| before.is_none_or(|before| before.names().all(|old| old != *name)))
            {
                self.keep_in_view(self.reader().named(name)?.iter().any(|namesake| namesake.secret))?;
            }
        }
        if is_renamed || before.is_some_and(|before| before.kind != entity.kind) {
            self.check_unique(entity).at("name")?;
        }
        if is_renamed {
            self.warnings.check_new_name(self.edit.data(), entity)?;
        }
        for alias in entity.aliases.iter().filter(|alias| before.is_none_or(|before| !before.aliases.contains(alias))) {
            self.warnings.check_new_alias(self.edit.data(), entity, alias)?;
        }
        Ok(())
    }

    fn note_secrets(&mut self, before: Option<&Entity>, entity: &Entity, change: &Change, staging: &Staging) {
        let touches_entity = match before {
            // A reveal is no secret, unless the change does more to an entity that stays one.
            Some(before) if staging.reveals() => {
                entity.secret && *before != Entity { hidden: before.hidden.clone(), ..entity.clone() }
            }
            Some(before) => entity.secret || before.secret,
            None => entity.secret,
        };
        // A new entity's notes tell of no deed.
        let changes_notes = before
            .zip(change.gm_notes.as_ref())
            .is_some_and(|(before, notes)| !before.gm_notes.is_empty() || !notes.is_empty());
        if touches_entity {
            self.touch_secret(|| format!("the secret {} {}", entity.kind, entity.label()));
        } else if changes_notes {
            self.touch_secret(|| format!("the gmNotes of {}", entity.label()));
        }
    }

    fn check_unique(&self, entity: &Entity) -> Result<()> {
        match self.reader().twins_of(entity)?.into_iter().find(|twin| twin.id != entity.id) {
            Some(twin) => refuse!(
                "There is already {} {}.",
                twin.kind.with_article(),
                twin.label(),
                hint = "Update it, or choose another name."
            ),
            None => Ok(()),
        }
    }

    /// Returns the topic if the change sets the whereabouts.
    fn place(&self, entity: &mut Entity, change: &Change) -> Result<Option<Topic>> {
        let location =
            self.pointed_at("location", change.location_id, change.location_ref.as_ref(), &[Kind::Location])?;
        let parent = self.pointed_at("parent", change.parent_id, change.parent_ref.as_ref(), &[Kind::Location])?;
        let holder = self.pointed_at("holder", None, change.holder_ref.as_ref(), &[Kind::Character, Kind::Item])?;
        let location_argument = change.argument_for(Pointer::Location);
        if location.is_some() && holder.is_some() {
            refuse!(at = "holderRef", "An item has a holder or a location.", hint = "Leave out {location_argument}.");
        }
        if parent.is_some() && entity.kind != Kind::Location {
            refuse!(
                at = change.argument_for(Pointer::Parent),
                "Only a location has a parent.",
                hint = "To place {}, use locationRef.",
                entity.kind.with_article()
            );
        }
        if holder.is_some() && entity.kind != Kind::Item {
            refuse!(
                at = "holderRef",
                "Only an item has a holder.",
                hint = "For {}, use locationRef or a link.",
                entity.kind.with_article()
            );
        }
        entity.location.take_if(|_| change.clears(Clear::Location));
        entity.parent.take_if(|_| change.clears(Clear::Parent));
        entity.holder.take_if(|_| change.clears(Clear::Holder));
        let is_placed = location.is_some() || holder.is_some();
        if is_placed {
            (entity.location, entity.holder) = (location.map(|place| place.id), holder.map(|holder| holder.id));
        }
        entity.parent = parent.map(|place| place.id).or(entity.parent);
        Ok((is_placed || change.clears(Clear::Location) || change.clears(Clear::Holder)).then_some(Topic::Whereabouts))
    }

    /// Checks what the entity has newly gone into, in truth and for players. Staying needs no check.
    fn check_outers(&self, before: Option<&Entity>, entity: &Entity, change: &Change) -> Result<()> {
        // What is wrong only in truth is not for every writer to hear.
        let faces = if self.grant.sees_secrets() { [Face::Truth, Face::Players] } else { [Face::Players, Face::Truth] };
        for face in faces {
            let was_in = before.map(|before| nesting::outers(before, face)).unwrap_or_default();
            let pointers = [Pointer::Location, Pointer::Parent, Pointer::Holder];
            for (pointer, outer) in pointers.into_iter().zip(nesting::outers(entity, face)) {
                if let Some(outer) = outer.filter(|outer| !was_in.contains(&Some(*outer))) {
                    let is_revealed = pointer != Pointer::Parent
                        && change.seems != Some(true)
                        && before
                            .is_some_and(|before| before.whereabouts(Face::Truth) == entity.whereabouts(Face::Truth));
                    let argument = if is_revealed { "reveal" } else { change.argument_for(pointer) };
                    let checked = nesting::check_move(self.edit.data(), face, entity, outer);
                    self.keep_in_view(face == Face::Truth && checked.as_ref().is_err_and(Error::is_refusal))?;
                    checked.at(argument)?;
                }
            }
        }
        Ok(())
    }
}

impl Change {
    fn argument_for(&self, pointer: Pointer) -> &'static str {
        match pointer {
            Pointer::Location if self.location_id.is_some() => "locationId",
            Pointer::Location => "locationRef",
            Pointer::Parent if self.parent_id.is_some() => "parentId",
            Pointer::Parent => "parentRef",
            Pointer::Holder => "holderRef",
        }
    }
}

/// Those that are the same in every view.
fn set_plain_fields(entity: &mut Entity, change: &Change) -> Result<()> {
    fn set<T>(field: &mut T, given: &Option<impl Clone + Into<T>>) {
        if let Some(value) = given {
            *field = value.clone().into();
        }
    }
    if let Some(name) = &change.name {
        entity.name = not_blank(name).at("name")?;
    }
    set(&mut entity.kind, &change.kind);
    set(&mut entity.description, &change.description);

    set(&mut entity.gm_notes, &change.gm_notes);

    set(&mut entity.secret, &change.secret);
    set(&mut entity.pinned, &change.pinned);

    if let Some(paragraph) = change.append.as_ref().filter(|paragraph| !paragraph.trim().is_empty()) {
        text::push_paragraph(&mut entity.description, paragraph);
        if entity.description.chars().count() > limits::TEXT {
            refuse!(
                at = "append",
                "The description would pass {} characters.",
                limits::TEXT,
                hint = "Replace it with a shorter one."
            );
        }
    }
    Ok(())
}
