//! What every role is told of a world, in its own view: the setting, what `recall` finds, and the last turns.

use std::collections::BTreeSet;

use super::prompt::{EARLIER, Prompt};
use crate::base::error::{Error, Result};
use crate::campaign::{PlayedTurn, Reader};
use crate::model::{Id, Message, MessageId, Occasion, text};
use crate::recall::{self, BYTES_PER_TOKEN, FEWEST_TOKENS, Knowledge, PassageSource, Utterance, Why};
use crate::search::{Searcher, Source};

const EARLIER_MESSAGES: usize = 16;
/// More rarely helps, and is paid for in every request.
const MOST_RECALLED: usize = 6_000 * BYTES_PER_TOKEN;

/// The last turn, which is the one being played.
pub fn current_turn(reader: &Reader) -> Result<PlayedTurn> {
    reader.played_turns(1)?.pop().ok_or_else(|| Error::internal("The turn is missing"))
}

/// Each text takes at most `bytes`.
pub fn add_setting(prompt: &mut Prompt, reader: &Reader, bytes: usize) -> Result<()> {
    let world = reader.world()?.world;
    let mut setting = world.name;
    for own in [&world.description, &world.summary] {
        text::push_paragraph(&mut setting, &text::clip(own, bytes));
    }
    prompt.add("setting", &setting);
    if let Some(latest) = reader.latest_checkpoint()? {
        prompt.add("story_so_far", &text::clip(&latest.player_recap, bytes));
        prompt.add("gm_plans", &text::clip(&latest.gm_notes, bytes));
    }
    Ok(())
}

pub fn recalled(reader: &Reader, searcher: &Searcher, message: &Utterance, bytes: usize) -> Result<Knowledge> {
    Ok(recall::recall_for(reader, searcher, message, bytes.clamp(FEWEST_TOKENS * BYTES_PER_TOKEN, MOST_RECALLED))?
        .known)
}

/// Only what answers a question, without what every `recall` has.
pub fn looked_up(reader: &Reader, searcher: &Searcher, question: &Utterance, bytes: usize) -> Result<Knowledge> {
    let Knowledge { mut entities, events, passages, .. } = recalled(reader, searcher, question, 2 * bytes)?;
    entities.retain(|row| !matches!(row.why, Some(Why::Pinned | Why::Present | Why::Plot)) || !row.gm_notes.is_empty());
    Ok(Knowledge { entities, events, passages, ..Knowledge::default() })
}

pub fn as_json(known: &Knowledge) -> Result<String> {
    if known.is_empty() { Ok(String::new()) } else { serde_json::to_string(known).map_err(Error::internal) }
}

/// The entities and events that it has.
pub fn records_in(known: &Knowledge) -> BTreeSet<(Source, u64)> {
    let events = known.events.iter().chain(&known.recent).map(|row| (Source::Event, row.id.0));
    known.entities.iter().map(|row| (Source::Entity, row.id.0)).chain(events).collect()
}

/// Adds what the transcript has before the message `first`, and then what `recall` finds, as far as `room` has space.
pub fn add_past(
    prompt: &mut Prompt,
    (reader, searcher): (&Reader, &Searcher),
    (first, message): (MessageId, &Utterance),
    room: usize,
) -> Result<Knowledge> {
    let free = room.saturating_sub(prompt.bytes());
    let mut left = free * 2 / 5;
    let mut earlier: Vec<Message> = Vec::new();
    for message in reader.messages(first.previous().and_earlier())?.rev().take(4 * EARLIER_MESSAGES) {
        let mut message = message?;
        if message.secret || message.occasion == Occasion::Play {
            continue;
        }
        if earlier.len() == EARLIER_MESSAGES || message.text.len() > left && !earlier.is_empty() {
            break;
        }
        // The end of the last message is what the players answer.
        message.text.drain(..message.text.ceil_char_boundary(message.text.len().saturating_sub(left)));
        left -= message.text.len();
        earlier.push(message);
    }
    earlier.iter().rev().for_each(|message| prompt.add(EARLIER, &message.line()));
    let mut known =
        recalled(reader, searcher, message, room.saturating_sub(prompt.bytes() + "<world>\n\n</world>\n".len()))?;
    let first_quoted = earlier.last().map_or(first, |oldest| oldest.id);
    known.passages.retain(|row| row.source != Some(PassageSource::Chat) || row.id < Some(first_quoted.0));
    prompt.add("world", &as_json(&known)?);
    Ok(known)
}

/// The ID from which on the messages are a turn's own.
pub fn first_of(turn: &PlayedTurn) -> MessageId {
    turn.moves.first().unwrap_or(&turn.telling).id
}
