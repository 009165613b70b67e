//! The scribe: it keeps what the prose invented, turns an imported chat into a world, and writes recaps. It sees no secret.

use std::sync::Mutex;

use serde_json::{Value, json};

use super::prompt::Prompt;
use super::pruning::{self, Dropped};
use super::sitting::Sitting;
use super::{answers, schemas, story};
use crate::base::error::{Error, Result};
use crate::base::locked::locked;
use crate::base::refusal::Ground;
use crate::campaign::{Campaign, Chapter, Public, Reader, Unread};
use crate::llm::{self, Form};
use crate::model::{Message, Viewer, WorldId, text};
use crate::recall::Utterance;

const AFTER_A_RULING: &str = include_str!("prompts/scribe.md");
const WITHOUT_A_RULING: &str = include_str!("prompts/chronicler.md");
const RECAP: &str = include_str!("prompts/recap.md");
const MOST_MESSAGES: usize = 40;
/// What a message takes beside its text.
const FRAME_BYTES: usize = 25;

pub struct Scribe<'a> {
    pub campaign: &'a Campaign,
    pub world: WorldId,
    /// Held for each write, so that none falls between a turn's ruling and its narration.
    pub turn: &'a Mutex<()>,
}

/// Whether `next` fits in one request with `taken`.
fn fits(taken: &[Message], next: &Message, room: usize) -> bool {
    let bytes: usize = taken.iter().chain([next]).map(|own| own.speaker.len() + own.text.len() + FRAME_BYTES).sum();
    taken.first().is_none_or(|first| {
        first.is_ruled_on() == next.is_ruled_on() && taken.len() < MOST_MESSAGES && bytes <= room * 2 / 5
    })
}

/// How many requests all that is unread takes, without any that is sent back, and the most bytes that they have.
pub fn estimate(reader: &Reader, room: usize) -> Result<(usize, usize)> {
    let mut requests = 0;
    for part in [Unread::ImportedChat, Unread::Play] {
        let mut taken = Vec::new();
        for message in reader.unread(part)? {
            let message = message?;
            if !fits(&taken, &message, room) {
                taken.clear();
            }
            requests += usize::from(taken.is_empty());
            taken.push(message);
        }
    }
    Ok((requests, requests * room))
}

impl Scribe<'_> {
    /// Makes one record. Returns how many messages it read.
    pub fn read_on(&self, part: Unread, sitting: &mut Sitting) -> Result<usize> {
        let room = sitting.room();
        let messages = self.campaign.read(self.world, &Viewer::Players, |reader| {
            let mut taken = Vec::new();
            for message in reader.unread(part)? {
                let message = message?;
                if !fits(&taken, &message, room) {
                    break;
                }
                taken.push(message);
            }
            Ok(taken)
        })?;
        let Some(first) = messages.first() else { return Ok(0) };
        let schema: &Value = if first.is_ruled_on() { &schemas::ADDITIONS } else { &schemas::RECORD };
        let lines = Vec::from_iter(messages.iter().map(Message::line)).join("\n");
        let text = Utterance::new(self.campaign, &lines, &[]);
        let mut prompt = self.campaign.for_the_public(self.world, |world| brief(world, &messages, &text, room))?;
        for may_send_back in [true, false] {
            let answer = sitting.ask("Scribe", prompt.clone(), Form::Json("record", schema), &mut |_| {})?;
            let faults = match llm::json_in(&answer) {
                Some(fields) => self.keep(&messages, answers::into_arguments(fields), may_send_back, sitting)?,
                None => vec!["It was not one whole JSON object. Keep it short.".into()],
            };
            if faults.is_empty() {
                return Ok(messages.len());
            }
            prompt.add("your_answer", &answer);
            prompt.add("refused", &faults.join("\n"));
            prompt.task = "Nothing of your answer was stored. Give all of it again, mended.".into();
        }
        Err(Error::Model("The model gave no readable record. Try again, or use a more capable model.".into()))
    }

    /// Stores what is valid of a record. If it `may_send_back`, it stores nothing of one with faults, and returns them.
    fn keep(
        &self,
        messages: &[Message],
        mut arguments: Value,
        may_send_back: bool,
        sitting: &mut Sitting,
    ) -> Result<Vec<String>> {
        let _turn = locked(self.turn);
        let mut unseen: Vec<Dropped> = Vec::new();
        let mut faults = Vec::new();
        for left in (0..=pruning::TRIES).rev() {
            if left == 0 {
                arguments = json!({});
            }
            let is_final = !may_send_back || faults.is_empty();
            let tried = answers::read_batch(&mut arguments).and_then(|batch| match is_final {
                true => self.campaign.keep_record(self.world, messages, &batch, &sitting.log),
                false => self.campaign.try_record(self.world, messages, &batch),
            });
            let refusal = match tried {
                Ok(()) => return Ok(if is_final { Vec::new() } else { faults }),
                Err(Error::Refused(refusal)) => *refusal,
                Err(failure) => return Err(failure),
            };
            for dropped in pruning::prune(&mut arguments, refusal) {
                let is_silent =
                    dropped.ground == Ground::Unseen || unseen.iter().any(|cause| follows_from(&dropped, cause));
                if is_silent || !may_send_back {
                    sitting.log.dropped.push(dropped.to_string());
                }
                if is_silent {
                    unseen.push(dropped);
                } else {
                    faults.push(dropped.to_string());
                }
            }
        }
        Err(Error::Overtaken)
    }

    /// Writes one recap, if one is due. Returns whether it was.
    pub fn recap(&self, sitting: &mut Sitting) -> Result<bool> {
        let Some(chapter) = self.campaign.due_chapter(self.world)? else { return Ok(false) };
        let answer = match chapter.events.is_empty() {
            true => "Nothing of it is left to tell.".into(),
            false => sitting.ask("Scribe", recap_prompt(&chapter, sitting.room()), Form::Prose, &mut |_| {})?,
        };
        let (title, recap) = match answer.split_once('\n') {
            Some((title, rest)) if title.chars().count() <= 80 => {
                (title.trim_matches(['#', '*', ' ', '"', '\r']), rest.trim())
            }
            _ => ("", answer.as_str()),
        };
        let _turn = locked(self.turn);
        self.campaign.keep_recap(
            self.world,
            &chapter,
            (if title.is_empty() { "Recap" } else { title }, recap),
            &sitting.log,
        )?;
        Ok(true)
    }
}

/// Whether a part was refused only because it needs one that was dropped without a word.
fn follows_from(dropped: &Dropped, cause: &Dropped) -> bool {
    let names = [&cause.part["name"], &cause.part["ref"]].into_iter().filter_map(Value::as_str);
    let reason = text::lower(&dropped.reason);
    cause.part["action"] == "create"
        && names.into_iter().any(|name| reason.contains(&format!("\"{}\"", text::lower(name.trim()))))
}

fn brief(world: &Public, messages: &[Message], text: &Utterance, room: usize) -> Result<Prompt> {
    let instructions = if messages.iter().any(Message::is_ruled_on) { AFTER_A_RULING } else { WITHOUT_A_RULING };
    let mut prompt = Prompt::new(instructions, "Write the record of these messages.");
    let lines: Vec<String> = messages.iter().map(|message| text::clip(&message.line(), room / 2).into()).collect();
    let taken = prompt.bytes() + lines.iter().map(|line| line.len() + FRAME_BYTES).sum::<usize>() + room / 8;
    let mut known = story::recalled(world.reader(), world.searcher(), text, room.saturating_sub(taken))?;
    // The messages that follow are not known yet, and those that are sent need no second telling.
    known.passages.clear();
    prompt.add("world", &story::as_json(&known)?);
    lines.iter().for_each(|line| prompt.add("message", line));
    Ok(prompt)
}

fn recap_prompt(chapter: &Chapter, room: usize) -> Prompt {
    let mut prompt = Prompt::new(RECAP, "Write the recap of these events.");
    let each = room.saturating_sub(prompt.bytes()) / chapter.events.len().max(1);
    let lines = chapter.events.iter().map(|event| text::clip(&text::one_line(&event.summary()), each).into_owned());
    prompt.add("events", &Vec::from_iter(lines).join("\n"));
    prompt
}
