//! A note that is the game master's shows only its name, kind, place and shared text once it is revealed.

use super::state::{Draft, place_of};
use crate::exchange::words::{self, Sense};
use crate::model::{Digest, Entity, Face, ImportedLink, Kind, Topic, Withheld, Words, text};

fn hide_values(entity: &mut Entity) {
    let blank = Entity::new(entity.id, Kind::Note, String::new(), entity.created_at);
    for topic in entity.topics().into_iter().chain(Words::ALL.map(Topic::Words)) {
        let stays = match &topic {
            Topic::Whereabouts => entity.holder.is_none(),
            Topic::Attribute(name) => words::marks_for_players(name, &[Sense::Shared, Sense::Looks]),
            _ => false,
        };
        let unset = blank.fact(&topic, Face::Truth);
        if !stays && unset != entity.fact(&topic, Face::Truth) {
            entity.hide(unset);
        }
    }
}

impl Draft {
    pub(super) fn withhold(&mut self) {
        for id in self.ids() {
            let pending = &mut self.pending[place_of(id)];
            let (Some(withholding), Some(at)) = (&mut pending.withholding, pending.provenance) else { continue };
            let entity = &mut self.contents.entities[place_of(id)];
            let mut notes = std::mem::replace(&mut entity.description, std::mem::take(&mut withholding.shared));
            if withholding.is_by_default {
                let paragraphs = notes.split("\n\n").map(Digest::of).collect();
                self.contents.provenances[at].withheld = Some(Withheld { paragraphs, links: Vec::new() });
            }
            text::push_paragraph(&mut notes, &entity.gm_notes);
            entity.gm_notes = notes;
            hide_values(entity);
        }
        for link in self.contents.links.iter_mut().filter(|link| !link.secret) {
            let pending = &self.pending[place_of(link.from)];
            link.secret = pending.withholding.is_some();
            if let Some(withheld) = pending.provenance.and_then(|at| self.contents.provenances[at].withheld.as_mut()) {
                withheld.links.push(ImportedLink::of(link));
            }
        }
    }
}
