//! One character's mind: only what it witnessed, and of others only what it could tell.

use std::collections::{HashMap, HashSet};

use super::mentions::Mentions;
use super::reader::Reader;
use crate::base::error::Result;
use crate::model::{
    Entity, EntityId, EventId, Face, Id, Kind, MessageId, Mind, Scene, SceneId, Sort, View, Viewer, text,
};
use crate::search::{Searcher, Source, Witness};
use crate::store::Index;

/// A character's scenes are read back so far, to find a meeting.
const SCENES_READ: usize = 200;

fn sort_of(source: Source) -> Sort {
    if source == Source::Event { Sort::Event } else { Sort::Message }
}

impl<'a> Reader<'a> {
    /// `message` is what the character is told or asked. This is the game master's reader, and `searcher` its own.
    pub fn mind_of(&self, searcher: &Searcher, character: &Entity, message: &str) -> Result<Reader<'a>> {
        self.require_game_master()?;
        let mut view = View::new(Viewer::Mind(character.id));
        for witness in [Witness::Character(character.id), Witness::Everyone] {
            for (source, id) in witness.records(searcher.0.segments)? {
                view.known[sort_of(source)].insert(id);
            }
        }
        for (source, id) in self.unrecorded_naming(searcher, character)? {
            view.known[sort_of(source)].insert(id);
        }
        let own = Self::new(self.data, Viewer::Seat(character.id))?;
        for link in own.links(character.id)? {
            view.mind.linked.extend(link.map(|link| [link.from, link.to])?);
        }
        let company = own.current_scene()?.map(|view| view.scene.participants).unwrap_or_default();
        view.mind.company = company.iter().copied().filter(|_| company.contains(&character.id)).collect();
        view.mind.called = own.aliases_in(message)?;
        view.mind.called.remove(&character.id);
        Self::in_view(self.data, view)
    }

    /// The public events and messages without recorded witnesses that name a character.
    fn unrecorded_naming(&self, searcher: &Searcher, character: &Entity) -> Result<Vec<(Source, u64)>> {
        let mut unrecorded: HashSet<(Source, u64)> =
            Witness::Unrecorded.records(searcher.0.segments)?.into_iter().collect();
        let (mentions, mut naming) = (Mentions::new(self), Vec::new());
        for calling in Mentions::callings(character).iter().filter(|calling| calling.contains(char::is_alphabetic)) {
            for source in [Source::Event, Source::Message] {
                let hits = if unrecorded.is_empty() { Vec::new() } else { searcher.all_words(source, calling)? };
                for hit in hits.iter().filter(|hit| unrecorded.remove(&(source, hit.id))) {
                    let told = match source {
                        Source::Event => self.event(hit.id())?.unwrap_or_default().summary().into(),
                        _ => self.message(hit.id::<MessageId>())?.unwrap_or_default().line(),
                    };
                    naming.extend(mentions.names(&told, character)?.then_some((source, hit.id)));
                }
            }
        }
        Ok(naming)
    }

    /// The entities that a message calls by an alias.
    fn aliases_in(&self, message: &str) -> Result<HashMap<EntityId, String>> {
        let mut called = HashMap::new();
        for mention in Mentions::new(self).in_text(message)? {
            let used = text::phrase(&message[mention.span]);
            let is_used = |alias: &String| [used.clone(), format!("the {used}")].contains(&text::phrase(alias));
            let alias = self.entity(mention.entity)?.and_then(|entity| entity.aliases.into_iter().find(is_used));
            called.extend(alias.map(|alias| (mention.entity, alias)));
        }
        Ok(called)
    }

    pub fn is_mind(&self) -> bool {
        matches!(self.view.viewer, Viewer::Mind(_))
    }

    /// What a mind has of an entity that the character's own view shows as `seen`.
    pub(super) fn narrowed(&self, seen: Entity, own: EntityId) -> Result<Option<Entity>> {
        let Mind { linked, company, called } = &self.view.mind;
        let stored: Entity = self.data.require(seen.id)?;
        if seen.id == own {
            return Ok(Some(Entity { gm_notes: stored.gm_notes, ..seen }));
        }
        if seen.holder == Some(own) {
            return Ok(Some(Entity { pinned: false, ..seen }));
        }
        let is_close = seen.secret || linked.contains(&seen.id);
        if seen.kind == Kind::Plot && !is_close && !self.knows_an_event_of(seen.id)? {
            return Ok(None);
        }
        let name = called.get(&seen.id).unwrap_or(&seen.name).clone();
        let mut known = Entity { secret: seen.secret, ..Entity::new(seen.id, seen.kind, name, seen.created_at) };
        if seen.secret {
            return Ok(Some(Entity { name: known.name, pinned: false, ..seen }));
        }
        known.role.clone_from(&seen.role);
        if is_close || seen.kind == Kind::Location {
            known.description.clone_from(&seen.description);
        }
        if company.contains(&seen.id) {
            (known.status, known.active) = (seen.status.clone(), seen.active);
            known.conditions.clone_from(&seen.conditions);
        }
        known.active &= seen.active || seen.kind != Kind::Plot;
        for told in stored.told_to(own) {
            known.set_fact(seen.fact(&told.topic(), Face::Truth));
        }
        known.drop_unset_attributes();
        Ok(Some(known))
    }

    fn knows_an_event_of(&self, entity: EntityId) -> Result<bool> {
        let events: Vec<EventId> = self.data.ids(Index::EventsOf.of(entity))?;
        Ok(events.iter().any(|id| self.view.known[Sort::Event].contains(&id.0)))
    }

    /// The title of the last scene in which this view's character saw another.
    pub fn last_meeting(&self, other: EntityId) -> Result<Option<String>> {
        let own = self.character().unwrap_or_default();
        let theirs: HashSet<SceneId> = self.data.ids(Index::ScenesOf.of(other))?.into_iter().collect();
        let scenes = self.data.ids_under(Index::ScenesOf.of(own), "", SceneId::ALL)?.rev();
        for id in scenes.filter(|id| id.as_ref().map_or(true, |id| theirs.contains(id))).take(SCENES_READ) {
            let scene: Scene = self.data.require(id?)?;
            if !scene.unseen.contains(&other) {
                return Ok(Some(scene.title));
            }
        }
        Ok(None)
    }
}
