//! Bringing over what changed in the sources, and leaving what changed in play.

use std::collections::{HashMap, HashSet};

use super::baseline::{self, Field};
use super::hidden_text::{self, HiddenLines};
use super::refresh::{Finding, Refresh, Refreshed};
use super::{chat, matching, opening};
use crate::base::error::Result;
use crate::campaign::read::contents::Contents;
use crate::campaign::read::reader::Reader;
use crate::campaign::write::batch::nesting;
use crate::campaign::write::dating::put_dated;
use crate::campaign::write::mentions;
use crate::model::{
    Baseline, Entity, EntityId, Face, ImportedLink, Kind, Link, Outcome, Provenance, ProvenanceId, Topic, limits, text,
};
use crate::store::{Edit, Index};

pub struct Merge<'e, 'a, 't> {
    edit: &'e mut Edit<'a, 't>,
    done: Refreshed,
}

/// One source, with the world's IDs.
struct Subject {
    entity: Entity,
    /// With what became of it in play, and how it was at the last import.
    provenance: Provenance,
    is_new: bool,
    /// It reads as it did at the last import.
    is_untouched: bool,
}

impl<'e, 'a, 't> Merge<'e, 'a, 't> {
    pub fn new(edit: &'e mut Edit<'a, 't>) -> Self {
        Self { edit, done: Refreshed::default() }
    }

    pub fn run(mut self, Refresh { contents, stand_ins, missing, .. }: Refresh) -> Result<Refreshed> {
        let earlier = matching::earlier(self.edit.data(), &contents, &missing)?;
        let Contents { entities, mut links, messages: chat, imports, provenances, .. } = contents;
        self.edit.put(&imports)?;
        let mut entities: HashMap<EntityId, Entity> = entities.into_iter().map(|entity| (entity.id, entity)).collect();
        let mut ids = HashMap::<EntityId, EntityId>::new();
        let mut subjects = Vec::new();
        let mut messages = chat.into_iter();
        for (own, id) in stand_ins {
            ids.extend(self.edit.data().get::<Entity>(id)?.map(|_| (own, id)));
        }
        for (mut new, mut old) in provenances.into_iter().zip(earlier) {
            let id = match &old {
                Some(old) if old.id != ProvenanceId::default() => old.id,
                _ => self.edit.next_id::<Provenance>()?,
            };
            let Some(entity) = new.outcome.entity().and_then(|own| entities.remove(&own)) else {
                let log = messages.by_ref().take(new.baseline.messages.len()).collect();
                self.merge_chat(Provenance { id, ..new }, log, old.unwrap_or_default().baseline)?;
                continue;
            };
            if let Some(old) = old.as_mut().filter(|old| old.withheld.is_some() && !entity.secret) {
                opening::open(self.edit, old)?;
                self.done.opened += 1;
            }
            let is_new = old.is_none();
            let is_untouched =
                old.as_ref().is_some_and(|old| old.source == new.source && old.baseline.secret == entity.secret);
            if let Some(old) = old.as_ref().filter(|_| is_untouched) {
                new.withheld
                    .iter_mut()
                    .zip(&old.withheld)
                    .for_each(|(new, old)| new.paragraphs.clone_from(&old.paragraphs));
            }
            let provenance = match old {
                Some(old) => {
                    Provenance { id, outcome: old.outcome, baseline: old.baseline, checked: old.checked, ..new }
                }
                None => Provenance { id, outcome: Outcome::Entity(self.edit.next_id::<Entity>()?), ..new },
            };
            ids.extend(provenance.outcome.entity().map(|id| (entity.id, id)));
            subjects.push(Subject { entity, provenance, is_new, is_untouched });
        }

        // Their links went to the entity that stayed, which may have lost them since.
        let merged = subjects.iter().filter(|subject| matches!(subject.provenance.outcome, Outcome::MergedInto(_)));
        let merged: HashSet<EntityId> = merged.map(|subject| subject.entity.id).collect();
        links.retain(|link| !merged.contains(&link.from));
        let in_world = |own: EntityId| ids.get(&own).copied();
        links.retain_mut(|link| {
            link.known_by = crate::model::repointed(&link.known_by, in_world);
            in_world(link.from).zip(in_world(link.to)).map(|ends| (link.from, link.to) = ends).is_some()
        });
        let hidden = HiddenLines::of(self.edit.data())?;
        for subject in &mut subjects {
            subject.entity.id = in_world(subject.entity.id).unwrap_or_default();
            subject.entity.repoint(in_world);
            if let Some(withheld) = &mut subject.provenance.withheld {
                withheld.links.retain_mut(|link| in_world(link.to).map(|to| link.to = to).is_some());
            }
            if subject.is_new && hidden.withhold(&mut subject.entity) {
                self.note(Finding::StaysHidden, subject, "text that is hidden elsewhere is in its gmNotes".into());
            }
            self.merge_values(subject)?;
        }
        // Only now are all places and ends there.
        let links = baseline::by_source(&links);
        for mut subject in subjects {
            let own = links.get(&subject.entity.id).map_or(&[][..], Vec::as_slice);
            if let Outcome::Entity(_) = subject.provenance.outcome {
                self.merge_container(&subject)?;
                self.merge_links(own, &subject.provenance.baseline)?;
            }
            let now = baseline::baseline(&subject.entity, own.iter().copied());
            let before = std::mem::take(&mut subject.provenance.baseline);
            subject.provenance.baseline = match subject.is_untouched {
                true => Baseline { container: now.container, links: now.links, ..before },
                false => now,
            };
            self.edit.put(&subject.provenance)?;
        }
        Ok(self.done)
    }

    fn merge_chat(&mut self, mut new: Provenance, log: Vec<crate::model::Message>, old: Baseline) -> Result<()> {
        self.done.messages += chat::merge(self.edit, log, &new.baseline, &old)?;
        new.baseline.secret |= old.secret;
        // A message that has left the log, and then comes back, is still not new.
        let kept: HashSet<_> = new.baseline.messages.iter().copied().collect();
        new.baseline.messages.extend(old.messages.into_iter().filter(|digest| !kept.contains(digest)));
        self.edit.put(&new)
    }

    fn note(&mut self, finding: Finding, subject: &Subject, details: String) {
        self.done.findings.push((finding, subject.provenance.path.clone(), details));
    }

    fn merge_values(&mut self, subject: &mut Subject) -> Result<()> {
        if subject.is_new {
            return self.add(subject);
        }
        if subject.is_untouched {
            self.done.unchanged += usize::from(subject.provenance.outcome.entity().is_some());
            return Ok(());
        }
        let Some(id) = subject.provenance.outcome.entity() else {
            self.note_if_changed(subject, "deleted");
            return Ok(());
        };
        let before: Entity = self.edit.data().require(id)?;
        let mut play = before.clone();
        let base = subject.provenance.baseline.clone();
        // A note about something that players know already does not hide it just for lack of a mark.
        let is_adopted = base == Baseline::default();
        let is_newly_secret =
            subject.entity.secret && !base.secret && !(is_adopted && subject.provenance.withheld.is_some());
        if is_adopted && !play.gm_notes.is_empty() && !play.gm_notes.contains(&subject.entity.gm_notes) {
            text::push_paragraph(&mut play.gm_notes, &subject.entity.gm_notes);
        }
        let is_merged = matches!(subject.provenance.outcome, Outcome::MergedInto(_));
        if is_merged {
            self.note_if_changed(subject, "merged");
        } else {
            if hidden_text::withhold(&mut subject.entity, &play, &base) {
                self.note(
                    Finding::StaysHidden,
                    subject,
                    "text that the source no longer marks is still in gmNotes".into(),
                );
            }
            self.take_changes(subject, &mut play)?;
            play.secret |= is_newly_secret;
        }
        let mut marked = subject.entity.clone();
        if let Some(withheld) = &subject.provenance.withheld {
            marked.gm_notes = withheld.split(&marked.gm_notes).1;
        }
        let has_hidden = hidden_text::enforce(&mut play, &marked, &base, is_merged && is_newly_secret);
        if has_hidden || play.secret && !before.secret {
            let what = if has_hidden { "newly marked text is now in gmNotes" } else { "it is now secret" };
            self.note(Finding::NowHidden, subject, what.into());
        } else if play.secret && base.secret && !subject.entity.secret {
            self.note(Finding::StaysHidden, subject, "the source no longer marks it, and it is still secret".into());
        }
        if play == before {
            self.done.unchanged += 1;
            return Ok(());
        }
        self.done.updated += 1;
        mentions::follow_text(self.edit, &before, &play)?;
        self.store(&before, play)
    }

    fn store(&mut self, before: &Entity, mut after: Entity) -> Result<()> {
        put_dated(self.edit, Some(before), &mut after).map(drop)
    }

    fn note_if_changed(&mut self, subject: &Subject, fate: &str) {
        if baseline::baseline(&subject.entity, []).values != subject.provenance.baseline.values {
            self.note(Finding::PlayWins, subject, format!("it changed in the source, and was {fate} in play"));
        }
    }

    fn add(&mut self, subject: &Subject) -> Result<()> {
        let mut entity = Entity { location: None, parent: None, holder: None, ..subject.entity.clone() };
        let base = text::prefix(&subject.entity.name, limits::NUMBERED_NAME);
        for number in 2.. {
            if self.is_free(&entity)? {
                break;
            }
            entity.name = format!("{base} ({number})");
        }
        if entity.name != subject.entity.name {
            self.note(Finding::Renamed, subject, format!("it is now \"{}\", because its name is taken", entity.name));
        }
        self.done.added += 1;
        self.edit.put(&entity)
    }

    fn is_free(&self, entity: &Entity) -> Result<bool> {
        Ok(Reader::game_master(self.edit.data()).twins_of(entity)?.iter().all(|twin| twin.id == entity.id))
    }

    fn take_changes(&mut self, subject: &Subject, play: &mut Entity) -> Result<()> {
        let source = &subject.entity;
        let mut kept = Vec::new();
        let base: HashMap<_, _> = subject.provenance.baseline.values.iter().copied().collect();
        for field in Field::all(source) {
            let was = base.get(&field.key()).copied();
            let wanted = field.digest(source);
            let is = field.digest(play);
            if wanted == was
                || wanted == is
                || field == Field::GmNotes && was.is_none() && play.gm_notes.contains(&source.gm_notes)
            {
                continue;
            }
            let mut changed = play.clone();
            let hidden_in = |entity: &Entity| field.topic().filter(|topic| entity.hidden_on(topic).is_some());
            if let Some(topic) = hidden_in(source) {
                changed.hide(play.fact(&topic, Face::Truth));
            }
            field.copy(source, &mut changed);
            let is_off_stage = hidden_in(play).is_some() && hidden_in(source).is_none();
            let is_possible = match field {
                Field::Name => self.is_free(&changed)?,
                Field::Kind => self.is_free(&changed)? && self.stands_alone(play)?,
                _ => changed.attributes.len() <= limits::ATTRIBUTES,
            };
            if is == was && !is_off_stage && is_possible {
                *play = changed;
            } else {
                kept.push(field.label());
            }
        }
        if !kept.is_empty() {
            self.note(Finding::PlayWins, subject, format!("its {} changed in both", text::listed(&kept)));
        }
        Ok(())
    }

    /// Whether nothing depends on its kind.
    fn stands_alone(&self, entity: &Entity) -> Result<bool> {
        use Index::*;
        for index in [At, Children, Held, ToldAt, ToldTo, ScenesOf, KnownEntities, KnownLinks, KnownEvents] {
            if self.edit.data().has_any(index.of(entity.id))? {
                return Ok(false);
            }
        }
        Ok(entity.parent.or(entity.holder).is_none() && entity.hidden_on(&Topic::Whereabouts).is_none())
    }

    fn merge_container(&mut self, subject: &Subject) -> Result<()> {
        let data = self.edit.data();
        let was = subject.provenance.baseline.container;
        let before: Entity = data.require(subject.entity.id)?;
        let Some(wanted) = subject.entity.container().filter(|&id| Some(id) != was && Some(id) != before.container())
        else {
            return Ok(());
        };
        let mut moved = Entity { location: None, parent: None, holder: None, ..before.clone() };
        match (before.kind, data.require::<Entity>(wanted)?.kind) {
            (Kind::Location, Kind::Location) => moved.parent = Some(wanted),
            (_, Kind::Location) => moved.location = Some(wanted),
            (Kind::Item, Kind::Character | Kind::Item) => moved.holder = Some(wanted),
            _ => {}
        }
        let mut fits = moved.container().is_some();
        for face in [Face::Truth, Face::Players] {
            match nesting::check_move(data, face, &before, wanted) {
                Err(refused) if refused.is_refusal() => fits = false,
                checked => checked?,
            }
        }
        let [is_hidden, should_be] = [&before, &subject.entity].map(|own| own.hidden_on(&Topic::Whereabouts).is_some());
        if should_be {
            moved.hide(before.fact(&Topic::Whereabouts, Face::Truth));
        }
        if !fits || before.container() != was || is_hidden && !should_be {
            self.note(Finding::PlayWins, subject, "its place changed in both".into());
            return Ok(());
        }
        self.store(&before, moved)
    }

    fn merge_links(&mut self, links: &[&Link], base: &Baseline) -> Result<()> {
        for &link in links.iter().filter(|link| link.from != link.to) {
            let data = self.edit.data();
            let new = ImportedLink::of(link);
            let was = base.links.iter().find(|old| (old.to, old.relation) == (new.to, new.relation));
            match data.link_between(link.from, link.to, &link.relation)? {
                Some(stored) if new.secret && was.is_none_or(|old| !old.secret) => {
                    self.edit.put(&Link { secret: true, ..stored })?;
                }
                None if was.is_none() => {
                    let id = self.edit.next_id::<Link>()?;
                    self.edit.put(&Link { id, ..link.clone() })?;
                }
                _ => {}
            }
        }
        self.hide_links_that_became_secret(links, base)
    }

    /// A public link that left the source while a secret one to the same end came has only changed its name.
    fn hide_links_that_became_secret(&mut self, links: &[&Link], base: &Baseline) -> Result<()> {
        for secret in links.iter().filter(|link| link.secret && !base.links.contains(&ImportedLink::of(link))) {
            for id in self.edit.data().ids(Index::LinksOf.of(secret.from))? {
                let stored: Link = self.edit.data().require(id)?;
                let seen = ImportedLink::of(&stored);
                let has_left = base.links.contains(&seen) && links.iter().all(|link| ImportedLink::of(link) != seen);
                if (stored.from, stored.to) == (secret.from, secret.to) && has_left {
                    self.edit.put(&Link { secret: true, ..stored })?;
                }
            }
        }
        Ok(())
    }
}
