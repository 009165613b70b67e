//! What a view sees of each record.
//!
//! Each function names every field that it lets through, and none uses `..`. So a new field does
//! not compile until someone decides here who may see it.

use super::reader::Reader;
use crate::base::error::Result;
use crate::model::{
    Account, Checkpoint, Entity, EntityId, Event, Game, Id, Link, Message, Roller, Scene, Viewer, Witnesses, World,
};
use crate::store::Index;

impl Reader<'_> {
    /// Empty in any other view.
    fn for_game_master<T: Default>(&self, value: T) -> T {
        if self.view.sees_notes() { value } else { T::default() }
    }

    /// A pointer to a secret reads as none.
    fn pointer(&self, id: Option<EntityId>) -> Result<Option<EntityId>> {
        match id {
            Some(id) if !self.is_game_master() => Ok(self.stored_in_view(id)?.map(|entity| entity.id)),
            _ => Ok(id),
        }
    }

    fn witnesses(&self, stored: Witnesses) -> Witnesses {
        if self.view.has_witnesses { stored } else { Witnesses::default() }
    }

    pub(in crate::campaign) fn pointers(&self, ids: &[EntityId]) -> Result<Vec<EntityId>> {
        let mut shown = Vec::new();
        for &id in ids {
            shown.extend(self.pointer(Some(id))?);
        }
        Ok(shown)
    }

    pub(in crate::campaign) fn show_world(&self, stored: World) -> World {
        World {
            name: stored.name,
            description: stored.description,
            summary: if self.is_mind() { String::new() } else { stored.summary },
            current_scene: stored.current_scene,
            clock: stored.clock,
            created_at: stored.created_at,
        }
    }

    pub(in crate::campaign) fn show_entity(&self, stored: Entity) -> Result<Option<Entity>> {
        if !self.view.sees(stored.id, stored.secret) {
            return Ok(None);
        }
        let stored = if self.is_game_master() { stored } else { stored.into_face(self.view.face()) };
        let seen = Entity {
            id: stored.id,
            kind: stored.kind,
            name: stored.name,
            description: stored.description,
            status: stored.status,
            role: stored.role,
            location: self.pointer(stored.location)?,
            parent: self.pointer(stored.parent)?,
            holder: self.pointer(stored.holder)?,
            active: stored.active,
            secret: stored.secret,
            pinned: stored.pinned,
            aliases: stored.aliases,
            tags: stored.tags,
            triggers: stored.triggers,
            cue: stored.cue,
            attributes: stored.attributes,
            timers: stored.timers,
            conditions: stored.conditions,
            first_name: self.for_game_master(stored.first_name),
            hidden: self.for_game_master(stored.hidden),
            gm_notes: self.for_game_master(stored.gm_notes),
            known_by: self.for_game_master(stored.known_by),
            created_at: stored.created_at,
            // A secret entity's time also moves with its gmNotes.
            updated_at: if stored.secret && self.seat().is_some() { stored.created_at } else { stored.updated_at },
        };
        if let Viewer::Mind(own) = self.view.viewer { self.narrowed(seen, own) } else { Ok(Some(seen)) }
    }

    pub(in crate::campaign) fn show_link(&self, stored: Link) -> Result<Option<Link>> {
        let is_of_others = self.is_mind()
            && !stored.secret
            && ![stored.from, stored.to].contains(&self.character().unwrap_or_default());
        if is_of_others
            || !self.view.sees(stored.id, stored.secret)
            || self.pointers(&[stored.from, stored.to])?.len() < 2
        {
            return Ok(None);
        }
        Ok(Some(Link {
            id: stored.id,
            from: stored.from,
            to: stored.to,
            relation: stored.relation,
            secret: stored.secret,
            known_by: self.for_game_master(stored.known_by),
        }))
    }

    pub(in crate::campaign) fn show_event(&self, mut stored: Event) -> Option<Event> {
        if let (Account::Rolled(rolls), false) = (&mut stored.account, self.is_game_master()) {
            for roll in rolls.iter_mut().filter(|roll| matches!(roll.roller, Roller::Unseen(_))) {
                roll.roller = Roller::GameMaster;
            }
        }
        self.view.sees(stored.id, stored.secret).then(|| Event {
            id: stored.id,
            account: stored.account,
            secret: stored.secret,
            witnesses: self.witnesses(stored.witnesses),
            entities: self.for_game_master(stored.entities),
            public_entities: self.for_game_master(stored.public_entities),

            time: stored.time,
            when: stored.when,
            created_at: stored.created_at,
        })
    }

    pub(in crate::campaign) fn show_scene(&self, stored: Scene) -> Result<Scene> {
        // A character knows where it is itself.
        let is_seen =
            |id: &EntityId| self.view.sees_notes() || !stored.unseen.contains(id) || self.view.character() == Some(*id);
        let participants: Vec<EntityId> = stored.participants.iter().copied().filter(is_seen).collect();
        let participants = self.pointers(&participants)?;
        Ok(Scene {
            id: stored.id,
            fight: if self.is_game_master() {
                stored.fight
            } else {
                stored.fight.and_then(|fight| fight.among(&participants))
            },
            title: stored.title,
            summary: stored.summary,
            location: self.pointer(stored.location)?,
            participants,
            unseen: self.for_game_master(stored.unseen),
            left: self.for_game_master(stored.left),
            time: stored.time,
            when: stored.when,
            created_at: stored.created_at,
            updated_at: stored.updated_at,
        })
    }

    pub(in crate::campaign) fn show_checkpoint(&self, stored: Checkpoint) -> Result<Checkpoint> {
        let event_cursor = if self.is_game_master() {
            stored.event_cursor
        } else {
            // The cursor itself would tell that a secret event came last.
            let earlier = stored.event_cursor.unwrap_or_default().and_earlier();
            self.data.ids_under(Index::Events.whole().secret(false), "", earlier)?.next_back().transpose()?
        };
        Ok(Checkpoint {
            id: stored.id,
            title: stored.title,
            player_recap: stored.player_recap,
            gm_notes: self.for_game_master(stored.gm_notes),
            scene: stored.scene,
            event_cursor,
            created_at: stored.created_at,
            authorship: stored.authorship,
        })
    }

    pub(in crate::campaign) fn show_message(&self, stored: Message) -> Result<Option<Message>> {
        if !self.view.sees(stored.id, stored.secret) {
            return Ok(None);
        }
        let voice = self.data.get::<Entity>(stored.voice.unwrap_or_default())?;
        let is_recognised = self.view.sees(stored.voice.unwrap_or_default(), true);
        let is_named = is_recognised || !stored.is_masked && voice.is_none_or(|voice| !voice.secret);
        Ok(Some(Message {
            id: stored.id,
            speaker: if is_named { stored.speaker } else { Message::SOMEONE.into() },
            text: stored.text,
            secret: stored.secret,
            witnesses: self.witnesses(stored.witnesses),
            voice: self.for_game_master(stored.voice),
            is_masked: self.for_game_master(stored.is_masked),
            occasion: stored.occasion,
            is_read: stored.is_read,
            created_at: stored.created_at,
        }))
    }

    pub(in crate::campaign) fn show_game(&self, stored: Game) -> Game {
        Game {
            summary: stored.summary,
            summarized_through: stored.summarized_through,
            last_check_turn: stored.last_check_turn,
            summary_asked_through: stored.summary_asked_through,
            drawn: self.for_game_master(stored.drawn),
            inherited: self.for_game_master(stored.inherited),
            seen: self.for_game_master(stored.seen),
        }
    }
}
