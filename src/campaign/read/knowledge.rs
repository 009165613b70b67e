//! What a character knows by itself.

use std::collections::BTreeSet;

use super::reader::Reader;
use crate::base::error::Result;
use crate::model::{Entity, EntityId, Event, EventId, Id, Link, LinkId, Sort, Viewer};
use crate::search::Searcher;

pub enum Known {
    Entity(Box<Entity>),
    Link(Link),
    Event(Event),
}

impl Reader<'_> {
    /// A page of it, and how much there is. Empty, unless this is the game master or the character itself.
    pub fn knowledge_of(
        &self,
        searcher: &Searcher,
        character: &Entity,
        offset: usize,
        count: usize,
    ) -> Result<(Vec<Known>, usize)> {
        if !self.is_game_master() && self.character() != Some(character.id) {
            return Ok(Default::default());
        }
        let (own, players) = (Self::new(self.data, Viewer::Seat(character.id))?, self.as_player());
        let mut known = Vec::new();
        let ids = own.view.known[Sort::Entity].iter().copied().map(EntityId).chain(own.view.told_of.iter().copied());
        for id in BTreeSet::from_iter(ids.filter(|&id| id != character.id)) {
            if own.entity(id)? != players.entity(id)? {
                known.extend(self.entity(id)?.map(|entity| Known::Entity(entity.into())));
            }
        }
        for id in BTreeSet::from_iter(own.view.known[Sort::Link].iter().copied().map(LinkId)) {
            known.extend(own.link(id)?.filter(|link| link.secret).map(Known::Link));
        }
        // Which public events it witnessed is the game master's to know.
        let mind = if self.is_game_master() { self.mind_of(searcher, character, "")? } else { own };
        let mut events = mind.known_within(Sort::Event, &EventId::ALL);
        events.reverse();
        let (total, skipped) = (known.len() + events.len(), offset.saturating_sub(known.len()));
        let mut page: Vec<Known> = known.into_iter().skip(offset).take(count).collect();
        for id in events.into_iter().skip(skipped).take(count - page.len()) {
            page.extend(self.event(id)?.map(Known::Event));
        }
        Ok((page, total))
    }
}
