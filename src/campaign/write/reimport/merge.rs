//! Bringing over what changed in the sources, and leaving what changed in play.

use std::collections::{HashMap, HashSet};

use super::baseline::{self, Field, imported_link};
use super::refresh::{Finding, Refresh, Refreshed};
use super::{chat, hidden_text, matching};
use crate::base::error::Result;
use crate::campaign::read::contents::Contents;
use crate::campaign::read::reader::Reader;
use crate::campaign::write::batch::nesting;
use crate::campaign::write::dating::put_dated;
use crate::model::{
    Baseline, Entity, EntityId, Face, Kind, Link, Outcome, Provenance, ProvenanceId, Topic, limits, text,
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
}

impl<'e, 'a, 't> Merge<'e, 'a, 't> {
    pub fn new(edit: &'e mut Edit<'a, 't>) -> Self {
        Self { edit, done: Refreshed::default() }
    }

    pub fn run(mut self, Refresh { contents, stand_ins, .. }: Refresh) -> Result<Refreshed> {
        let earlier = matching::earlier(self.edit.data(), &contents)?;
        let Contents { entities, mut links, messages: chat, imports, provenances, .. } = contents;
        self.edit.put(&imports)?;
        let mut entities: HashMap<EntityId, Entity> = entities.into_iter().map(|entity| (entity.id, entity)).collect();
        let mut ids = HashMap::<EntityId, EntityId>::new();
        let mut subjects = Vec::new();
        let mut messages = chat.into_iter();
        for (own, id) in stand_ins {
            ids.extend(self.edit.data().get::<Entity>(id)?.map(|_| (own, id)));
        }
        for (new, old) in provenances.into_iter().zip(earlier) {
            let id = match &old {
                Some(old) if old.id != ProvenanceId::default() => old.id,
                _ => self.edit.next_id::<Provenance>()?,
            };
            let Some(entity) = new.outcome.entity().and_then(|own| entities.remove(&own)) else {
                let log = messages.by_ref().take(new.baseline.messages.len()).collect();
                self.merge_chat(Provenance { id, ..new }, log, old.unwrap_or_default().baseline)?;
                continue;
            };
            let is_new = old.is_none();
            let provenance = match old {
                Some(old) => Provenance { id, outcome: old.outcome, baseline: old.baseline, ..new },
                None => Provenance { id, outcome: Outcome::Entity(self.edit.next_id::<Entity>()?), ..new },
            };
            ids.extend(provenance.outcome.entity().map(|id| (entity.id, id)));
            subjects.push(Subject { entity, provenance, is_new });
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
        for subject in &mut subjects {
            subject.entity.id = in_world(subject.entity.id).unwrap_or_default();
            subject.entity.repoint(in_world);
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
            let baseline = baseline::baseline(&subject.entity, own.iter().copied());
            // What a person has checked is raised again only if its source has changed.
            if let Some(stored) = self.edit.data().get::<Provenance>(subject.provenance.id)?
                && stored.baseline.values == baseline.values
            {
                subject.provenance.doubts = stored.doubts;
            }
            subject.provenance.baseline = baseline;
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
        let Some(id) = subject.provenance.outcome.entity() else {
            self.note_if_changed(subject, "deleted");
            return Ok(());
        };
        let before: Entity = self.edit.data().require(id)?;
        let mut play = before.clone();
        let base = subject.provenance.baseline.clone();
        let is_newly_secret = subject.entity.secret && !base.secret;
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
        let has_hidden = hidden_text::enforce(&mut play, &subject.entity, &base, is_merged && is_newly_secret);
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
            if wanted == was || wanted == is {
                continue;
            }
            let mut changed = play.clone();
            field.copy(source, &mut changed);
            let is_off_stage = field.topic().is_some_and(|topic| play.hidden_on(&topic).is_some());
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
        if !fits || before.container() != was || before.hidden_on(&Topic::Whereabouts).is_some() {
            self.note(Finding::PlayWins, subject, "its place changed in both".into());
            return Ok(());
        }
        self.store(&before, moved)
    }

    fn merge_links(&mut self, links: &[&Link], base: &Baseline) -> Result<()> {
        for &link in links.iter().filter(|link| link.from != link.to) {
            let data = self.edit.data();
            let new = imported_link(link);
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
        for secret in links.iter().filter(|link| link.secret && !base.links.contains(&imported_link(link))) {
            for id in self.edit.data().ids(Index::LinksOf.of(secret.from))? {
                let stored: Link = self.edit.data().require(id)?;
                let seen = imported_link(&stored);
                let has_left = base.links.contains(&seen) && links.iter().all(|link| imported_link(link) != seen);
                if (stored.from, stored.to) == (secret.from, secret.to) && has_left {
                    self.edit.put(&Link { secret: true, ..stored })?;
                }
            }
        }
        Ok(())
    }
}
