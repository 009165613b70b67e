//! A turn is prepared from a snapshot, narrated with no transaction open, and then recorded in one
//! revision if no other turn came between.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::checks;
use super::prompt::{self, Situation};
use super::retry::{self, Attempt, Move};
use super::settings::Settings;
use super::story::{self, Story};
use crate::base::error::{Error, Result, refuse};
use crate::campaign::{Campaign, DEFAULT_WORLD, NewTurn, Reader, Report, Request};
use crate::dice::Chance;
use crate::model::{Check, Game, RevisionId, Turn, Viewer, WorldId, text};
use crate::play::host::Host;
use crate::play::prompt::Prompt;
use crate::play::story::{as_json, recalled};
use crate::recall::{PassageSource, Utterance};
use crate::search::Searcher;

const RECALL_BYTES: usize = 4_500;
/// Bounds the summary, whatever a model makes of its token limit.
const CHARACTERS_PER_TOKEN: usize = 5;

pub enum Outcome {
    Played(Played),
    /// The check that `last` set has not been rolled.
    Blocked {
        world: WorldId,
        last: Turn,
        /// Set if the call stored a report on `last`.
        revision: Option<RevisionId>,
    },
}

pub struct Played {
    pub world: WorldId,
    pub turn: Turn,
    pub revision: RevisionId,
    /// This and the next are for a caller that narrates by itself.
    pub prompt: Option<String>,
    pub summary_prompt: Option<String>,
    pub warnings: Vec<String>,
}

/// What a turn's answer has beyond the stored game. A retry gets the same answer from it, without a copy of the story.
#[derive(Serialize, Deserialize)]
struct Note {
    turn: u64,
    revision: RevisionId,
    /// For a caller that narrates by itself: what its prompt says of the world.
    world_section: Option<String>,
    warnings: Vec<String>,
}

pub enum Step {
    Done(Outcome),
    Narrate(Box<Pending>),
}

/// A turn that waits for its narration.
pub struct Pending {
    played: Move,
    /// What is stored of the move's.
    report: Report,
    warnings: Vec<String>,
    pub attempt: Attempt,
    check: Option<Check>,
    world_section: String,
    pub narration: Prompt,
    /// When a summary is due: its prompt, and the last turn that it covers.
    pub summary: Option<(Prompt, u64)>,
}

pub struct Adventure<'a> {
    pub campaign: &'a Campaign,
    pub settings: &'a Settings,
    /// Its scribe reads each turn.
    pub host: Option<&'a Arc<Host>>,
}

/// A world as the narrator may see it.
struct Stage<'a> {
    reader: &'a Reader<'a>,
    searcher: &'a Searcher<'a>,
    action: &'a Utterance<'a>,
}

impl Adventure<'_> {
    /// `None` until the default world's first turn.
    pub fn world(&self, given: Option<WorldId>) -> Result<Option<WorldId>> {
        given.map_or_else(|| self.campaign.world_named(DEFAULT_WORLD), |id| Ok(Some(id)))
    }

    /// The pending check's roll and token; with none pending, a free roll and no token.
    pub fn roll_d20(&self, world: Option<WorldId>) -> Result<(u8, String)> {
        let pending = |reader: &Reader| match reader.last_turn()?.filter(|turn| turn.deed.next_difficulty > 0) {
            Some(turn) => Ok(Some((checks::roll(reader, &turn)?, checks::token(reader, &turn)?))),
            None => Ok(None),
        };
        let rolled =
            self.world(world)?.map_or(Ok(None), |world| self.campaign.read(world, &Viewer::Players, pending))?;
        Ok(rolled.unwrap_or_else(|| (checks::d20(&mut Chance::from_os()), String::new())))
    }

    /// `sampled` says whether a model can be asked; `retry` is the attempt that a call repeats.
    pub fn prepare(&self, mut played: Move, sampled: bool, retry: Option<Attempt>) -> Result<Step> {
        if played.action.trim().is_empty() {
            refuse!(at = "action", "It is blank.", hint = "Give what the player does.");
        }
        if retry.is_some_and(|attempt| !attempt.is_for(&played.action)) {
            refuse!(at = "requestState", "It belongs to a call with another action.", hint = "Call again without it.");
        }
        played.world = self.world(played.world)?;
        played.report.summary = played.report.summary.map(|summary| self.bounded(&summary));
        let Some(world) = played.world else { return Ok(self.first_turn(played, retry)) };
        let typed = played.action.clone();
        let action = Utterance::new(self.campaign, &typed, &[]);
        let (mut step, report) = self.campaign.search(world, &Viewer::Players, |reader, searcher| {
            let (stage, sifted) =
                (Stage { reader, searcher, action: &action }, story::sift(reader, played.report.clone())?);
            let report = sifted.0.clone();
            Ok(match self.repeat(&stage, &played, retry)? {
                Some(again) => (Step::Done(Outcome::Played(again)), report),
                None => (self.next_turn(&stage, played, sifted, sampled, retry)?, report),
            })
        })?;
        if let Step::Done(Outcome::Blocked { last, revision, .. }) = &mut step
            && report != Report::default()
        {
            *revision = self.campaign.report_on_turn(world, last, report)?;
        }
        Ok(step)
    }

    /// In a world that is yet to be made.
    fn first_turn(&self, played: Move, retry: Option<Attempt>) -> Step {
        let report = Report { narrative: played.report.narrative.clone(), summary: None };
        let story = Story::opened_with(report.narrative.clone().unwrap_or_default());
        Step::Narrate(Box::new(Pending {
            attempt: retry.unwrap_or_else(|| Attempt::following(None, &played.action)),
            narration: self.narration(&story, "", &played.action, None),
            played,
            report,
            warnings: Vec::new(),
            check: None,
            world_section: String::new(),
            summary: None,
        }))
    }

    fn next_turn(
        &self,
        stage: &Stage,
        played: Move,
        (report, warnings): (Report, Vec<String>),
        sampled: bool,
        retry: Option<Attempt>,
    ) -> Result<Step> {
        let (reader, last, mut check) = (stage.reader, stage.reader.last_turn()?, None);
        let attempt = retry.unwrap_or_else(|| Attempt::following(last.as_ref(), &played.action));
        if let Some(last) = last.filter(|last| last.deed.next_difficulty > 0) {
            if !checks::is_token(reader, &last, played.token.as_deref())? {
                return Ok(Step::Done(Outcome::Blocked { world: reader.world_id(), last, revision: None }));
            }
            check = Some(Check { roll: checks::roll(reader, &last)?, required: last.deed.next_difficulty });
        }
        let story = Story::before(attempt.turn, reader, &report, sampled, self.settings)?;
        let world_section = world_section(stage, &story)?;
        let (narration, summary) =
            (self.narration(&story, &world_section, &played.action, check), story.summary_prompt(self.settings));
        Ok(Step::Narrate(Box::new(Pending {
            played,
            report,
            warnings,
            attempt,
            check,
            world_section,
            narration,
            summary,
        })))
    }

    /// The answer again, if this very call has played its turn already.
    fn repeat(&self, stage: &Stage, played: &Move, retry: Option<Attempt>) -> Result<Option<Played>> {
        let reader = stage.reader;
        let turn = match (Request::new(played.request.as_deref(), played)?, retry, reader.last_turn()?) {
            (Some(request), ..) => {
                return reader.note_for(&request)?.map(|note| self.answer_noted(reader, &note)).transpose();
            }
            (None, Some(attempt), _) => attempt.played(reader)?,
            (None, None, Some(last)) if retry::seems_to_repeat(reader, &last, played)? => Some(last),
            _ => None,
        };
        let Some(turn) = turn else { return Ok(None) };
        let mut note =
            Note { turn: turn.number, revision: reader.world()?.revision, world_section: None, warnings: Vec::new() };
        if turn.narrative.is_empty() {
            let story = Story::before(turn.number, reader, &Report::default(), false, self.settings)?;
            note.world_section = Some(world_section(stage, &story)?);
        }
        self.answer(reader, note).map(Some)
    }

    /// As the game stood right after that turn.
    fn answer_noted(&self, reader: &Reader, note: &str) -> Result<Played> {
        let read = || serde_json::from_str::<Note>(note).map_err(Error::internal);
        let then = reader.read_earlier(read()?.revision, |earlier| self.answer(earlier, read()?))?;
        then.map_or_else(|| self.answer(reader, read()?), Ok)
    }

    fn answer(&self, reader: &Reader, Note { turn, revision, world_section, warnings }: Note) -> Result<Played> {
        let turn = reader.turn(turn)?.ok_or_else(|| Error::Internal(format!("Turn {turn} is missing")))?;
        let mut played =
            Played { world: reader.world_id(), turn, revision, prompt: None, summary_prompt: None, warnings };
        if let Some(world_section) = world_section {
            let story = Story::before(played.turn.number, reader, &Report::default(), false, self.settings)?;
            played.turn.narrative.clear();
            played.prompt =
                Some(self.narration(&story, &world_section, &played.turn.action, played.turn.deed.check).as_one_text());
            played.summary_prompt = story.summary_prompt(self.settings).map(|(prompt, _)| prompt.as_one_text());
        }
        Ok(played)
    }

    fn narration(&self, story: &Story, world: &str, action: &str, check: Option<Check>) -> Prompt {
        let situation = Situation {
            world,
            opening: &story.opening,
            summary: &story.game.summary,
            turns: &story.turns,
            action,
            check,
        };
        prompt::narration(&situation, self.settings.narrative_max_tokens)
    }

    fn bounded(&self, summary: &str) -> String {
        text::clip(summary, self.settings.summarize_max_tokens as usize * CHARACTERS_PER_TOKEN).into()
    }

    /// Records a turn. Without `narrative`, the caller gets the prompts to write from.
    pub fn record(&self, pending: Pending, narrative: Option<String>, summary: Option<String>) -> Result<Outcome> {
        let Pending { played, report, warnings, attempt, check, world_section, summary: due, .. } = pending;
        let world_section = narrative.is_none().then_some(world_section);
        let new = NewTurn {
            number: attempt.turn,
            attempt: attempt.id,
            follows: attempt.after,
            action: played.action.clone(),
            narrative: narrative.unwrap_or_default(),
            check,
            report,
            summary_due_through: due.map(|(_, through)| through),
            summary: summary.map(|summary| self.bounded(&summary)),
        };
        let difficulty = |reader: &Reader, game: &Game| match played.next_difficulty {
            Some(difficulty) => Ok(difficulty),
            None => checks::draw(reader, self.settings, game.last_check_turn, attempt.turn, &played.action),
        };
        let mut first = None;
        let note = |reader: &Reader, revision: RevisionId| {
            let note = Note { turn: attempt.turn, revision, world_section, warnings };
            let written = serde_json::to_string(&note).map_err(Error::internal);
            first = Some(self.answer(reader, note)?);
            written
        };
        let request = Request::new(played.request.as_deref(), &played)?;
        let (world, note) = self.campaign.record_turn((played.world, request), new, difficulty, note)?;
        self.host.inspect(|host| host.wake_scribe(world));
        let again = || self.campaign.read(world, &Viewer::Players, |reader| self.answer_noted(reader, &note));
        first.map_or_else(again, Ok).map(Outcome::Played)
    }
}

/// The world's own description, and the player view's `recall` for an action, which has the clock and what is due.
fn world_section(stage: &Stage, story: &Story) -> Result<String> {
    let mut known = recalled(stage.reader, stage.searcher, stage.action, RECALL_BYTES)?;
    let (world, mut section) = (stage.reader.world()?.world, String::new());
    for own in [&world.description, &world.summary] {
        text::push_paragraph(&mut section, &text::clip(own, 1_000));
    }
    known.passages.retain(|passage| {
        passage.source != Some(PassageSource::Turn) || passage.id.is_some_and(|turn| story.has_let_go_of(turn))
    });
    text::push_paragraph(&mut section, &as_json(&known)?);
    Ok(section)
}
