//! The turns that the server's own game master ran.

use super::reader::Reader;
use super::timeline::EventQuery;
use crate::base::error::Result;
use crate::model::{Id, Message, MessageId, Occasion, RevisionId, Roll, Thread, text};
use crate::store::{Author, Revision};

/// How far back a turn is looked for, in messages or revisions.
const LOOKED_AT: usize = 5_000;

#[derive(Clone)]
pub struct PlayedTurn {
    /// None in an opening.
    pub moves: Vec<Message>,
    pub telling: Message,
}

impl PlayedTurn {
    pub fn thread(&self) -> Thread {
        match self.moves.first().map(|first| first.occasion) {
            Some(Occasion::Move(thread)) => thread,
            _ => Thread::Table,
        }
    }
}

/// What a turn's revision is called.
pub fn turn_summary(first_move: Option<&str>) -> String {
    first_move.map_or("The opening".into(), |own| format!("Turn: {}", text::clip(&text::one_line(own), 150)))
}

/// Whether it is part of a turn of the server's own game master. What the scribe made of an imported chat is not.
pub fn is_own(revision: &Revision) -> bool {
    match revision.author {
        Author::Scribe => revision.joins_step,
        author => matches!(author, Author::Referee | Author::Narrator),
    }
}

impl Reader<'_> {
    /// The last `most`, oldest first.
    pub fn played_turns(&self, most: usize) -> Result<Vec<PlayedTurn>> {
        let mut turns: Vec<PlayedTurn> = Vec::new();
        for message in self.messages(MessageId::ALL)?.rev().take(LOOKED_AT) {
            let message = message?;
            let is_full = turns.len() == most;
            match (message.occasion, turns.last_mut()) {
                (Occasion::Telling(_), _) if is_full => break,
                (Occasion::Telling(_), _) => turns.push(PlayedTurn { moves: Vec::new(), telling: message }),
                (Occasion::Move(_), Some(turn)) => turn.moves.insert(0, message),
                _ => {}
            }
        }
        turns.reverse();
        Ok(turns)
    }

    /// `None` if it was played before this world was copied or imported.
    pub fn revision_of(&self, turn: &PlayedTurn) -> Result<Option<Revision>> {
        self.require_game_master()?;
        let Occasion::Telling(number) = turn.telling.occasion else { return Ok(None) };
        let is_its = |own: &Revision| {
            own.author == Author::Referee && own.created_at == turn.telling.created_at && !own.abandoned
        };
        Ok(self.data.revision(number)?.filter(is_its))
    }

    /// Those in view. They have its time, since one revision stored them all.
    pub fn rolls_of(&self, turn: &PlayedTurn) -> Result<Vec<Roll>> {
        let time = turn.telling.created_at;
        let mut rolls = Vec::new();
        for event in self.events(&EventQuery::default())?.take(LOOKED_AT) {
            let event = event?;
            if event.created_at < time {
                break;
            } else if event.created_at == time {
                rolls.splice(0..0, event.rolls().iter().cloned());
            }
        }
        Ok(rolls)
    }

    /// The undone line whose turns are `moves`: its last revision, and the one at which it leaves the present line.
    pub fn undone_line(&self, moves: &[&str]) -> Result<Option<(RevisionId, RevisionId)>> {
        let wanted: Vec<String> = moves.iter().rev().map(|own| turn_summary(Some(own))).collect();
        for end in self.revisions(RevisionId::MAX)?.take(LOOKED_AT) {
            let end = end?;
            if !end.abandoned || end.author != Author::Referee || wanted.first() != Some(&end.summary) {
                continue;
            }
            let mut turns = Vec::new();
            let mut at = end.clone();
            while at.abandoned && is_own(&at) && turns.len() <= wanted.len() {
                let parent = self.data.require_revision(at.parent)?;
                turns.extend((at.author == Author::Referee).then_some(at.summary));
                at = parent;
            }
            if !at.abandoned && turns == wanted {
                return Ok(Some((end.number, at.number)));
            }
        }
        Ok(None)
    }
}
