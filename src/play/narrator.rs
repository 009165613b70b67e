//! The narrator's prompt. It is made of the players' view and of what was cleared, and so cannot have a secret.

use super::prompt::Prompt;
use super::story;
use crate::base::error::Result;
use crate::campaign::{Cleared, PlayedTurn, Public};
use crate::model::{Message, Roll, text};
use crate::recall::Utterance;

const INSTRUCTIONS: &str = include_str!("prompts/narrator.md");

/// What a chat app sent besides the turns.
#[derive(Default, Clone)]
pub struct Framing {
    /// Its system messages: a card, a style.
    pub style: String,
    /// What a new chat had before the player's message.
    pub prelude: String,
}

pub struct Briefing {
    pub prompt: Prompt,
    pub turn: PlayedTurn,
    /// The public ones.
    pub rolls: Vec<Roll>,
}

impl Briefing {
    /// For the last turn of `world`. `message` is what its players wrote.
    pub fn new(world: &Public, seen: &Cleared, message: &Utterance, framing: &Framing, room: usize) -> Result<Self> {
        let reader = world.reader();
        let turn = story::current_turn(reader)?;
        let rolls = reader.rolls_of(&turn)?;
        let task = if turn.moves.is_empty() { "Narrate the opening scene." } else { "Narrate this turn." };
        let mut prompt = Prompt::new(INSTRUCTIONS, task);
        prompt.add("style", &text::clip(&framing.style, room / 4));
        story::add_setting(&mut prompt, reader, room / 20)?;
        let moves: Vec<String> = turn.moves.iter().map(Message::line).collect();
        let dice: Vec<String> = rolls.iter().map(Roll::in_short).collect();
        let prelude = text::clip(&framing.prelude, room / 10);
        let own = [
            ("chat_so_far", &*prelude),
            ("players", &moves.join("\n")),
            ("rolls", &dice.join("\n")),
            ("seen", seen.as_str()),
        ];
        let reserved: usize = own.iter().map(|(tag, content)| 2 * tag.len() + content.len() + 10).sum();
        story::add_past(
            &mut prompt,
            (reader, world.searcher()),
            (story::first_of(&turn), message),
            room.saturating_sub(reserved),
        )?;
        own.into_iter().for_each(|(tag, content)| prompt.add(tag, content));
        Ok(Self { prompt, turn, rolls })
    }
}
