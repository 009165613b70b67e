//! Who witnesses what a batch tells, and the words that it keeps.

use super::input::Said;
use super::run::{Run, ids};
use crate::base::error::{At, Result, refuse};
use crate::campaign::read::mentions::Mentions;
use crate::campaign::write::worlds::not_blank;
use crate::model::{Entity, EntityId, Kind, Message, Occasion, Ref, Scene, Witnesses, distinct_ids};

impl Run<'_, '_, '_> {
    pub(super) fn current_scene(&self) -> Result<Option<Scene>> {
        self.edit.data().world()?.current_scene.map_or(Ok(None), |id| self.edit.data().get(id))
    }

    /// Those that an argument lists.
    pub fn given_witnesses(&self, references: &[Ref], secret: bool) -> Result<Witnesses> {
        let has = |keyword: &str| references.iter().any(|own| own.trim().eq_ignore_ascii_case(keyword));
        match (has("everyone"), has("nobody")) {
            (false, false) => Ok(Witnesses::listed(ids(&self.characters("witnesses", references)?))),
            _ if references.len() > 1 => refuse!(at = "witnesses", "\"everyone\" and \"nobody\" each stand alone."),
            (true, _) if secret => {
                refuse!(at = "witnesses", "A secret cannot be known to everyone.", hint = "List those who know it.")
            }
            (true, _) => Ok(Witnesses::EVERYONE),
            _ => Ok(Witnesses::listed(Vec::new())),
        }
    }

    pub(super) fn named_in(&self, summary: &str) -> Result<Vec<EntityId>> {
        let reader = self.reader();
        let mentions = Mentions::new(&reader).in_text(summary)?;
        Ok(distinct_ids(mentions.into_iter().filter(|own| own.is_written_as_name).map(|own| own.entity)))
    }

    /// Of a public event that names these, once the batch's scene is set.
    pub fn default_witnesses(&self, named: &[EntityId]) -> Result<Witnesses> {
        let (before, after) = (self.scene_before.as_ref(), self.current_scene()?);
        let cast = |scene: Option<&Scene>| scene.map(|scene| scene.participants.clone()).unwrap_or_default();
        let (old, new) = (cast(before), cast(after.as_ref()));
        // The event may belong to either side of a change of scene.
        let is_one_scene = before.is_none_or(|before| Some(before.id) == after.as_ref().map(|after| after.id));
        let places: Vec<EntityId> = before.into_iter().chain(&after).filter_map(|scene| scene.location).collect();

        let involved = named.iter().chain(&self.publicly_changed);
        let mut witnesses = self.reader().entities(distinct_ids(old.iter().chain(&new).chain(involved).copied()))?;
        witnesses.retain(|Entity { id, kind, pinned, location, .. }| {
            let (was_in, is_in, is_named) = (old.contains(id), new.contains(id), named.contains(id));
            let takes_part = (was_in || is_in) && (is_one_scene || is_named) || is_in && (was_in || *pinned);
            let is_there =
                [*location, self.was_at.get(id).copied().flatten()].iter().flatten().any(|at| places.contains(at));
            let is_involved = is_named || self.publicly_changed.contains(id);
            *kind == Kind::Character && (takes_part || is_involved && (is_there || after.is_none()))
        });
        Ok(Witnesses::listed(ids(&witnesses)))
    }

    /// The user's own messages. That user may be a game master who is plotting.
    pub(super) fn keep_held(&mut self, held: &[String]) -> Result<()> {
        for text in held {
            let witnesses = Witnesses::listed(Vec::new());
            self.put_message(Message {
                speaker: Message::PLAYER.into(),
                text: text.clone(),
                secret: true,
                witnesses,
                ..Message::default()
            })?;
        }
        Ok(())
    }

    pub(super) fn keep_said(&mut self, said: &Said, secret: bool, mut witnesses: Witnesses) -> Result<()> {
        let name = not_blank(&said.speaker).at("speaker")?;
        not_blank(&said.text).at("text")?;
        let voice = match name.starts_with(['@', '#']) || self.refs.contains_key(&name) {
            true => Some(self.resolve(&name, &[]).at("speaker")?),
            // A secret's name must not be printed, for being given without its @.
            false => {
                self.reader().named(&name)?.into_iter().max_by_key(|own| (own.kind == Kind::Character, !own.secret))
            }
        };
        let scenes = [self.scene_before.clone(), self.current_scene()?];
        let is_unseen = |id: EntityId| {
            scenes
                .iter()
                .flatten()
                .rfind(|scene| scene.participants.contains(&id))
                .is_some_and(|scene| scene.unseen.contains(&id))
        };
        let is_masked = voice.as_ref().is_some_and(|own| own.secret || is_unseen(own.id));
        witnesses.add(&Vec::from_iter(voice.iter().filter(|own| own.kind == Kind::Character).map(|own| own.id)));
        if !secret {
            self.warnings.check_public_text(self.edit.data(), "said", &said.text)?;
        }
        // An alias stays, since it may be a disguise.
        let given = name.trim_start_matches('@');
        let is_a_name =
            voice.as_ref().is_none_or(|own| own.aliases.iter().any(|alias| alias == given) && own.hidden.is_empty());
        let speaker = voice.as_ref().filter(|_| !is_a_name).map_or(given, |own| &own.name).into();
        let voice = voice.map(|own| own.id);
        self.put_message(Message {
            speaker,
            text: said.text.clone(),
            secret,
            witnesses,
            voice,
            is_masked,
            ..Message::default()
        })
    }

    fn put_message(&mut self, message: Message) -> Result<()> {
        let id = self.edit.next_id::<Message>()?;
        self.edit.put(&Message { id, occasion: Occasion::Play, created_at: self.edit.now(), ..message })
    }
}
