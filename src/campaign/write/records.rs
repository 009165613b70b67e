//! What the scribe writes: a record of messages, and a recap of events.

use super::batch::Batch;
use super::batch::run::Run;
use super::warnings::Warnings;
use super::worlds::in_short;
use crate::base::error::{Error, Result};
use crate::campaign::grant::{Grant, Power};
use crate::campaign::handle::Campaign;
use crate::campaign::read::reader::Reader;
use crate::campaign::read::timeline::EventQuery;
use crate::model::{
    Authorship, Checkpoint, CheckpointId, Event, Id, Message, Occasion, Proceedings, Viewer, WorldId, limits, text,
};
use crate::store::{Author, Edit, FIRST_REVISION, Revised, Transaction};

/// So many public events without a checkpoint make a recap due.
const CHAPTER_EVENTS: usize = 30;
/// Of a longer run, a recap has the last.
const MOST_EVENTS: usize = 200;

/// Public events that need a recap.
#[derive(PartialEq)]
pub struct Chapter {
    /// The scribe's own recap of them, if it has one.
    outdated: Option<CheckpointId>,
    /// Oldest first.
    pub events: Vec<Event>,
}

fn due_chapter(players: &Reader) -> Result<Option<Chapter>> {
    let checkpoints: Vec<Checkpoint> = players.checkpoints(CheckpointId::MAX)?.collect::<Result<_>>()?;
    let at = checkpoints.iter().position(|own| own.authorship == Authorship::Outdated);
    let outdated = at.map(|at| checkpoints[at].id);
    let since_checkpoint = checkpoints.get(at.map_or(0, |at| at + 1)).map(|own| own.id);
    if outdated.is_none() && players.count_events(since_checkpoint)? < CHAPTER_EVENTS {
        return Ok(None);
    }
    let query = EventQuery { since_checkpoint, until_checkpoint: outdated, ..EventQuery::default() };
    let told = players.events(&query)?.filter(|event| !event.as_ref().is_ok_and(|event| !event.rolls().is_empty()));
    let mut events: Vec<Event> = told.take(MOST_EVENTS).collect::<Result<_>>()?;
    events.reverse();
    Ok((outdated.is_some() || events.len() >= CHAPTER_EVENTS).then_some(Chapter { outdated, events }))
}

/// Makes a revision by the scribe. `make` returns its summary.
fn revise(
    transaction: &mut Transaction,
    world: WorldId,
    joins_step: bool,
    make: impl FnOnce(&mut Edit) -> Result<String>,
) -> Result<()> {
    transaction.author = Author::Scribe;
    let has_a_step = transaction.snapshot().world(world)?.head()?.revision > FIRST_REVISION;
    let revised = transaction.revise(world, |edit| {
        edit.joins_step = joins_step && has_a_step;
        Ok(Revised { value: (), summary: make(edit)? })
    });
    revised.map(drop)
}

fn record(transaction: &mut Transaction, world: WorldId, messages: &[Message], batch: &Batch) -> Result<()> {
    let is_ruled_on = messages.iter().any(Message::is_ruled_on);
    let grant = Grant::scribe(if is_ruled_on { &[Power::Add] } else { &[Power::Add, Power::Play] });
    revise(transaction, world, messages.iter().all(|message| message.occasion != Occasion::Chat), |edit| {
        for message in messages {
            if Reader::player(edit.data()).message(message.id)?.as_ref() != Some(message) {
                return Err(Error::Overtaken);
            }
            edit.put(&Message { is_read: true, ..edit.data().require(message.id)? })?;
        }
        if batch.is_empty() {
            return Ok("Read on, and found nothing to keep".into());
        }
        Ok(Run::new(edit, &mut Warnings::default(), grant).apply(batch, &[])?.summary)
    })
}

impl Campaign {
    /// Marks `messages` as read. Fails with [`Error::Overtaken`] if one has changed, or was read meanwhile.
    pub fn keep_record(
        &self,
        world: WorldId,
        messages: &[Message],
        batch: &Batch,
        proceedings: &Proceedings,
    ) -> Result<()> {
        self.write(|transaction| {
            record(transaction, world, messages, batch)?;
            transaction.put_proceedings(world, proceedings)
        })
    }

    /// The same refusals, without storing anything.
    pub fn try_record(&self, world: WorldId, messages: &[Message], batch: &Batch) -> Result<()> {
        self.own_store()?.rehearse(|transaction| record(transaction, world, messages, batch))
    }

    pub fn due_chapter(&self, world: WorldId) -> Result<Option<Chapter>> {
        self.read(world, &Viewer::Players, due_chapter)
    }

    /// Fails with [`Error::Overtaken`] if the chapter is no longer as it was read.
    pub fn keep_recap(
        &self,
        world: WorldId,
        chapter: &Chapter,
        (title, recap): (&str, &str),
        proceedings: &Proceedings,
    ) -> Result<()> {
        self.write(|transaction| {
            revise(transaction, world, true, |edit| {
                let data = edit.data();
                if due_chapter(&Reader::player(data))?.as_ref() != Some(chapter) {
                    return Err(Error::Overtaken);
                }
                let checkpoint = match chapter.outdated {
                    Some(id) => data.require(id)?,
                    None => Checkpoint {
                        // Only the latest checkpoint's plans are recalled, and the scribe has none to put in their place.
                        gm_notes: data.last::<Checkpoint>()?.map(|last| last.gm_notes).unwrap_or_default(),
                        scene: data.world()?.current_scene,
                        event_cursor: data.last::<Event>()?.map(|event| event.id),
                        created_at: edit.now(),
                        id: edit.next_id::<Checkpoint>()?,
                        ..Checkpoint::default()
                    },
                };
                let player_recap = text::prefix(recap, limits::TEXT).into();
                edit.put(&Checkpoint {
                    title: title.into(),
                    player_recap,
                    authorship: Authorship::Scribe,
                    ..checkpoint
                })?;
                Ok(format!("Checkpoint: {}", in_short(title)))
            })?;
            transaction.put_proceedings(world, proceedings)
        })
    }
}
