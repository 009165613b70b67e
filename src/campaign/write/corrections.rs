//! Correcting and deleting the parts of the story that a batch cannot reach: scenes, recaps and the chat.

use schemars::JsonSchema;
use serde::Deserialize;

use super::batch::run::Run;
use super::worlds::{Written, in_short, not_blank};
use crate::base::error::{At, Result, refusal};
use crate::campaign::handle::Campaign;
use crate::campaign::read::reader::Reader;
use crate::campaign::write::worlds::NewCheckpoint;
use crate::model::{
    Authorship, Checkpoint, CheckpointId, Id, Kind, Message, MessageId, Name, Ref, Scene, SceneId, Witnesses, World,
    WorldId, distinct_ids, text,
};
use crate::store::{Edit, Record, Revised};

#[derive(Deserialize, JsonSchema)]
pub struct SceneText {
    pub title: String,
    pub summary: String,
    pub time: Option<String>,
    pub location: Option<Ref>,
    pub participants: Vec<Ref>,
    pub unseen: Vec<Ref>,
}

#[derive(Deserialize, JsonSchema)]
pub struct MessageText {
    pub speaker: Name,
    pub text: String,
    pub secret: bool,
    /// They stay as they are, if there are none.
    pub witnesses: Option<Vec<Ref>>,
}

fn stored<R: Record>(edit: &Edit, id: R::Id) -> Result<R> {
    edit.data().get(id)?.ok_or_else(|| refusal!(NotFound, "It is not in this world, or no longer."))
}

fn done(summary: String) -> Result<Revised<()>> {
    Ok(Revised { value: (), summary })
}

impl Campaign {
    pub fn correct_scene(&self, world: WorldId, id: SceneId, text: SceneText) -> Result<Written<()>> {
        self.revise(world, |edit, warnings| {
            let title = not_blank(&text.title).at("title")?;
            let time = text.time.unwrap_or_default().trim().into();
            let reader = Reader::game_master(edit.data());
            let find = |references: &[Ref], kind: Kind| {
                references.iter().map(|own| Ok(reader.find(own, &[kind])?.id)).collect::<Result<Vec<_>>>()
            };
            let location = find(text.location.as_slice(), Kind::Location).at("location")?.pop();
            let unseen = distinct_ids(find(&text.unseen, Kind::Character).at("unseen")?);
            let participants = distinct_ids(
                find(&text.participants, Kind::Character).at("participants")?.into_iter().chain(unseen.clone()),
            );
            let mut scene = Scene {
                title,
                summary: text.summary,
                time,
                location,
                participants,
                unseen,
                updated_at: edit.now(),
                ..stored(edit, id)?
            };
            scene.drop_absent_fighters();
            for (argument, text) in [("title", &scene.title), ("summary", &scene.summary), ("time", &scene.time)] {
                warnings.check_public_text(edit.data(), argument, text)?;
            }
            edit.put(&scene)?;
            done(format!("Corrected the scene {}", in_short(&scene.title)))
        })
    }

    /// The scene before it takes its place.
    pub fn delete_scene(&self, world: WorldId, id: SceneId) -> Result<Written<()>> {
        self.revise(world, |edit, _| {
            let gone: Scene = stored(edit, id)?;
            let own = edit.data().world()?;
            edit.remove::<Scene>(id)?;
            let before = edit.data().scan::<Scene>(id.and_earlier())?.next_back().transpose()?.map(|scene| scene.id);
            if own.current_scene == Some(id) {
                edit.put(&World { current_scene: before, ..own })?;
            }
            let checkpoints: Vec<Checkpoint> = edit.data().all()?.collect::<Result<_>>()?;
            for checkpoint in checkpoints.into_iter().filter(|checkpoint| checkpoint.scene == Some(id)) {
                edit.put(&Checkpoint { scene: before, ..checkpoint })?;
            }
            done(format!("Deleted the scene {}", in_short(&gone.title)))
        })
    }

    pub fn correct_recap(&self, world: WorldId, id: CheckpointId, text: NewCheckpoint) -> Result<Written<()>> {
        self.revise(world, |edit, warnings| {
            let title = not_blank(&text.title).at("title")?;
            let player_recap = not_blank(&text.player_recap).at("playerRecap")?;
            warnings.check_public_text(edit.data(), "title", &title)?;
            warnings.check_public_text(edit.data(), "playerRecap", &player_recap)?;
            let checkpoint = Checkpoint {
                title,
                player_recap,
                gm_notes: text.gm_notes.trim().into(),
                authorship: Authorship::GameMaster,
                ..stored(edit, id)?
            };
            edit.put(&checkpoint)?;
            done(format!("Corrected the recap {}", in_short(&checkpoint.title)))
        })
    }

    pub fn delete_recap(&self, world: WorldId, id: CheckpointId) -> Result<Written<()>> {
        self.revise(world, |edit, _| {
            let gone: Checkpoint = stored(edit, id)?;
            edit.remove::<Checkpoint>(id)?;
            done(format!("Deleted the recap {}", in_short(&gone.title)))
        })
    }

    pub fn correct_message(&self, world: WorldId, id: MessageId, new: MessageText) -> Result<Written<()>> {
        self.revise(world, |edit, warnings| {
            let mut message: Message = stored(edit, id)?;
            if let Some(given) = &new.witnesses {
                message.witnesses = Run::new(edit, warnings, self.grant).given_witnesses(given, new.secret)?;
            } else if new.secret && !message.secret {
                message.witnesses = Witnesses::listed(Vec::new());
            }
            message.voice.take_if(|_| !text::same(&new.speaker, &message.speaker));
            (message.speaker, message.text, message.secret) =
                (not_blank(&new.speaker).at("speaker")?, not_blank(&new.text).at("text")?, new.secret);
            if !message.secret {
                warnings.check_public_text(edit.data(), "The message", &message.text)?;
            }
            edit.put(&message)?;
            done(format!("Corrected {}", in_short(&message.line())))
        })
    }

    /// One message, or all of them.
    pub fn delete_chat(&self, world: WorldId, message: Option<MessageId>) -> Result<Written<()>> {
        self.revise(world, |edit, _| {
            let mut chat: Vec<Message> = match message {
                Some(id) => vec![stored(edit, id)?],
                None => edit.data().all()?.collect::<Result<_>>()?,
            };
            // The adventure's turns hold its checks, and go only by a rewind.
            chat.retain(|message| message.turn().is_none());
            chat.iter().try_for_each(|message| edit.remove::<Message>(message.id))?;
            done(if message.is_some() {
                "Deleted a chat message".into()
            } else {
                format!("Deleted the chat, of {} messages", chat.len())
            })
        })
    }
}
