//! Finding a world's turns in a chat that an app sends whole, and may have swiped, edited, cut or branched.

use std::sync::Arc;

use super::host::Host;
use super::narrator::Framing;
use super::turn::{Order, Sign};
use crate::base::cancel::Cancel;
use crate::base::error::Result;
use crate::campaign::{Attempt, PlayedTurn, Reader, Start};
use crate::model::{EntityId, RevisionId, Roll, Thread, WorldId, text};

/// A chat is compared with so many of the world's last turns.
const COMPARED: usize = 300;
const MOST_UNDONE: usize = 10;
const ROLL_MARK: char = '🎲';
/// A narration that is shorter may be in a player's message by chance.
const TELLING_QUOTE: usize = 16;
/// How Open WebUI's own requests begin: for titles and the like, for an emoji in a call, and to merge answers.
const ERRANDS: [&str; 3] =
    ["### Task:", "Your task is to reflect the speaker", "You have been provided with a set of responses"];
/// How its system message begins when it asks which tool to use.
const TOOL_CHOICE: &str = "Available Tools:";

#[derive(Clone, Copy, PartialEq)]
pub enum Voice {
    System,
    Player,
    Narrator,
}

pub struct Chat {
    /// Each earlier message of the player that has an answer, with that answer.
    earlier: Vec<(String, String)>,
    /// `None` unless the chat ends with the player's message.
    message: Option<String>,
    framing: Framing,
    is_one_message: bool,
    character: Option<EntityId>,
}

/// How a reply shows the public rolls, before its narration.
pub fn roll_lines(rolls: &[Roll]) -> String {
    rolls.iter().map(|roll| format!("> {ROLL_MARK} {}\n\n", roll.in_short())).collect()
}

fn without_rolls(reply: &str) -> String {
    let is_roll =
        |line: &&str| line.trim_start_matches(|c: char| !c.is_alphanumeric() && c != ROLL_MARK).starts_with(ROLL_MARK);
    Vec::from_iter(reply.lines().filter(|line| !is_roll(line))).join("\n").trim().into()
}

fn plain(message: &str) -> String {
    text::one_line(&text::lower(message))
}

/// Where a chat and a world last agree.
#[derive(Clone, Copy)]
struct Alignment {
    /// The chat's earlier messages up to there.
    known: usize,
    /// The world's turns up to there.
    kept: usize,
    /// How many in a row agree.
    run: usize,
}

/// A turn as it is compared.
struct Side {
    message: String,
    /// With those that an app has merged into it, apart.
    parts: Vec<String>,
    telling: String,
}

impl Side {
    fn new(message: &str, telling: &str) -> Self {
        let paragraphs: Vec<&str> = message.split("\n\n").collect();
        let parts = [paragraphs.first(), paragraphs.last()].into_iter().flatten().map(|own| plain(own)).collect();
        Self { message: plain(message), parts, telling: text::phrase(telling) }
    }

    fn of(turn: &PlayedTurn) -> Self {
        Self::new(&Vec::from_iter(turn.moves.iter().map(|own| own.text.as_str())).join("\n\n"), &turn.telling.text)
    }

    fn has_message_of(&self, turn: &Self) -> bool {
        self.message == turn.message || self.parts.contains(&turn.message) || turn.parts.last() == Some(&self.message)
    }

    /// Apps cut the end off a reply.
    fn has_telling_of(&self, turn: &Self) -> bool {
        !self.telling.is_empty() && turn.telling.starts_with(&self.telling)
    }
}

impl Chat {
    pub fn new(messages: Vec<(Voice, String)>, character: Option<EntityId>) -> Self {
        let mut chat = Self {
            earlier: Vec::new(),
            message: None,
            framing: Framing::default(),
            is_one_message: messages.len() == 1,
            character,
        };
        for (voice, content) in messages.into_iter().filter(|(_, content)| !text::is_blank(content)) {
            match voice {
                Voice::System => text::push_paragraph(&mut chat.framing.style, &content),
                // One before it that has no answer was never played.
                Voice::Player => chat.message = Some(content.trim().into()),
                Voice::Narrator => {
                    chat.earlier.extend(chat.message.take().map(|message| (message, String::new())));
                    chat.framing.prelude = without_rolls(&content);
                    if let Some((_, telling)) = chat.earlier.last_mut() {
                        text::push_paragraph(telling, &chat.framing.prelude);
                    }
                }
            }
        }
        chat
    }

    /// Whether the app is asking for itself: a title, a summary, a test of its connection.
    pub fn is_errand(&self, world: &Reader) -> Result<bool> {
        let Some(message) = &self.message else { return Ok(true) };
        let is_test = self.is_one_message && ["hi", "test", "ping"].contains(&text::phrase(message).as_str());
        let last = world.played_turns(1)?.pop().map(|turn| text::one_line(&turn.telling.text)).unwrap_or_default();
        let can_be_quoted = last.len() >= TELLING_QUOTE || !last.is_empty() && self.earlier.is_empty();
        let is_known =
            ERRANDS.iter().any(|start| message.starts_with(start)) || self.framing.style.starts_with(TOOL_CHOICE);
        Ok(is_test || is_known || can_be_quoted && text::one_line(message).contains(&last))
    }

    /// Finds the last turn that is among the chat's first so many `messages`.
    fn align(&self, messages: usize, turns: &[PlayedTurn]) -> Option<Alignment> {
        let theirs: Vec<Side> = turns.iter().map(Side::of).collect();
        let first = messages.saturating_sub(COMPARED);
        let own: Vec<Side> =
            self.earlier[first..messages].iter().map(|(message, telling)| Side::new(message, telling)).collect();
        // A message that was edited and has kept its answer is still that turn.
        let is_told_once: Vec<bool> = theirs
            .iter()
            .map(|turn| theirs.iter().filter(|other| other.telling == turn.telling).count() == 1)
            .collect();
        let is_same = |side: &Side, at: usize| {
            side.has_message_of(&theirs[at]) || is_told_once[at] && side.telling == theirs[at].telling
        };
        (1..=own.len()).rev().find_map(|end| {
            let fits = (1..=turns.len()).filter_map(|kept| {
                let pairs = own[..end].iter().rev().zip((0..kept).rev()).take_while(|(side, at)| is_same(side, *at));
                let run = pairs.clone().count();
                let told = pairs.filter(|(side, at)| side.has_telling_of(&theirs[*at])).count();
                let starts_a_chat = run > 0 && turns[kept - run].thread() != Thread::Chat;
                // One "yes" in the middle of another chat is no reason to undo anything.
                let is_credible = run > 1 || run == 1 && (told > 0 || starts_a_chat || end == 1 || kept == turns.len());
                is_credible.then_some((run, told, starts_a_chat && run == end, kept))
            });
            fits.max().map(|(run, .., kept)| Alignment { known: first + end, kept, run })
        })
    }

    /// The end of the undone turns that the chat has after `at`, if the player has come back from a branch.
    fn way_back(&self, world: &Reader, turns: &[PlayedTurn], at: Alignment) -> Result<Option<RevisionId>> {
        let unknown = Vec::from_iter(self.earlier[at.known..].iter().map(|(message, _)| message.as_str()));
        if unknown.is_empty() {
            return Ok(None);
        }
        let Some((end, fork)) = world.undone_line(&unknown)? else { return Ok(None) };
        let number = |at: usize| {
            turns.get(at).map_or(Ok(None), |own| world.revision_of(own)).map(|own| own.map(|own| own.number))
        };
        let forks_there =
            number(at.kept - 1)?.is_none_or(|kept| kept <= fork) && number(at.kept)?.is_none_or(|undone| fork < undone);
        Ok(forks_there.then_some(end))
    }

    /// Two branches may end in the same words. Then the chat belongs where all of it fits.
    fn place(&self, world: &Reader, turns: &[PlayedTurn]) -> Result<Option<(Alignment, Option<RevisionId>)>> {
        let Some(last) = self.align(self.earlier.len(), turns) else { return Ok(None) };
        if let Some(earlier) = self.align(last.known - last.run, turns).filter(|_| last.run < last.kept)
            && let Some(end) = self.way_back(world, turns, earlier)?
        {
            return Ok(Some((earlier, Some(end))));
        }
        Ok(Some((last, self.way_back(world, turns, last)?)))
    }

    fn order(&self, world: &Reader) -> Result<Order> {
        let message = self.message.clone().unwrap_or_default();
        let turns = world.played_turns(COMPARED)?;
        let repeats_last = turns.last().is_some_and(|last| Side::of(last).message == plain(&message));
        let mut order = Order::of(vec![Attempt { character: self.character, text: message }]);
        order.framing = self.framing.clone();
        let Some((Alignment { known, kept, .. }, way_back)) = self.place(world, &turns)? else {
            order.thread = Thread::NewChat;
            order.is_retelling = repeats_last;
            return Ok(order);
        };
        order.thread = Thread::Chat;
        order.framing.prelude.clear();
        let undone = &turns[kept..];
        if undone.iter().any(|turn| turn.thread() != Thread::Chat) {
            return Err(Start::conflict(
                "This world has since been played elsewhere, and this chat would take that back",
            ));
        }
        let first_undone = undone.first().map_or(Ok(None), |own| world.revision_of(own))?;
        if way_back.is_none() && undone.len() == 1 && repeats_last {
            return Ok(Order { is_retelling: true, ..order });
        }
        if undone.len() > MOST_UNDONE {
            return Err(Start::conflict(&format!(
                "This chat would take back {} turns, and the limit is {MOST_UNDONE}",
                undone.len()
            )));
        }
        let target = match (way_back, first_undone) {
            (Some(end), _) => Some(end),
            (None, Some(first)) => Some(first.parent),
            (None, None) if undone.is_empty() => None,
            (None, None) => {
                return Err(Start::conflict("This chat would take back turns from before this world was copied"));
            }
        };
        target.map_or(Ok(()), |target| world.check_undo(target, undone.len()))?;
        let (_, telling) = &self.earlier[if way_back.is_some() { self.earlier.len() } else { known } - 1];
        let is_retold = way_back.is_some() || text::phrase(telling) != text::phrase(&turns[kept - 1].telling.text);
        order.start = Start {
            back_to: target.map(|target| (target, undone.len())),
            retold: (is_retold && !telling.is_empty()).then(|| telling.clone()),
        };
        Ok(order)
    }
}

impl Host {
    /// The refusal that [`Self::play_chat`] would give now.
    pub fn check_chat(&self, world: WorldId, chat: &Chat) -> Result<()> {
        self.plan(world, |reader| chat.order(reader)).map(drop)
    }

    /// Returns the narration.
    pub fn play_chat(
        self: &Arc<Self>,
        world: WorldId,
        chat: &Chat,
        cancel: &Cancel,
        watch: &mut dyn FnMut(Sign),
    ) -> Result<String> {
        let plan = |reader: &Reader| {
            let order = chat.order(reader)?;
            if let Some((_, turns @ 1..)) = order.start.back_to {
                tracing::info!(
                    "the chat has gone back in the story. Turns undone: {turns}. The desk's History can bring them back"
                );
            }
            Ok(order)
        };
        self.play_planned(world, plan, cancel, watch)
    }
}
