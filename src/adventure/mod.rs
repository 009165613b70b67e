//! The text adventure: one state machine, stored in its world.
//!
//! A turn is prepared from a snapshot, narrated with no transaction open, and then recorded in one
//! revision if no other turn came between.

mod checks;
mod prompt;

use serde::{Deserialize, Serialize};
use subtle::ConstantTimeEq;

pub use self::prompt::Prompt;

use self::prompt::Situation;
use crate::campaign::{Audience, Campaign, DEFAULT_WORLD, NewTurn, Reader};
use crate::dice::Chance;
use crate::error::{Error, Result, refuse};
use crate::model::{Check, Game, Id, Turn, text};
use crate::recall::{PassageSource, recall_for};
use crate::search::Searcher;

const RECALL_BYTES: usize = 4_500;
/// Bounds the summary, whatever a model makes of its token limit.
const CHARACTERS_PER_TOKEN: usize = 5;

#[derive(Debug, Clone, clap::Args)]
#[command(next_help_heading = "Adventure")]
pub struct Settings {
    /// The model to ask the client for; a hint that it may ignore
    #[arg(long, value_name = "NAME")]
    pub model: Option<String>,
    /// The length of a turn's narration
    #[arg(long, value_name = "N", default_value_t = 200, value_parser = clap::value_parser!(u32).range(1..=20_000))]
    pub narrative_max_tokens: u32,
    /// The length of the summary
    #[arg(long, value_name = "N", default_value_t = 1_000, value_parser = clap::value_parser!(u32).range(1..=20_000))]
    pub summarize_max_tokens: u32,
    /// Past this many turns, the older half is summarised
    #[arg(long, value_name = "TURNS", default_value_t = 10, value_parser = clap::value_parser!(u32).range(1..=1_000))]
    pub summarize_threshold: u32,
    /// The fewest turns without a check, at the start and after each check
    #[arg(long, value_name = "TURNS", default_value_t = 1)]
    pub grace_period_min: u32,
    /// The most turns that the grace period lasts
    #[arg(long, value_name = "TURNS", default_value_t = 3)]
    pub grace_period_max: u32,
    /// The chance that a turn after the grace period sets a check
    #[arg(long, value_name = "0..1", default_value_t = 0.25, value_parser = probability)]
    pub skill_check_frequency: f64,
    /// How long to wait for the client's model
    #[arg(long, value_name = "SECONDS", default_value_t = 120, value_parser = clap::value_parser!(u64).range(1..=3_600))]
    pub sampling_timeout: u64,
}

fn probability(text: &str) -> Result<f64, String> {
    text.parse()
        .ok()
        .filter(|value| (0.0..=1.0).contains(value))
        .ok_or_else(|| "it must be a number from 0 to 1".into())
}

/// What the player does.
pub struct Move {
    pub world: Option<Id>,
    pub action: String,
    pub previous_narrative: Option<String>,
    pub token: Option<String>,
    pub next_difficulty: Option<u8>,
}

/// One try at one turn. A client that is asked for input hands it back with its retry.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub struct Attempt {
    turn: u64,
    id: u64,
    /// The attempt that played the turn before, which pins the game that this one continues.
    after: u64,
    /// A hash of the action that it is for.
    action: [u8; 8],
}

pub enum Outcome {
    Played {
        world: Id,
        turn: Turn,
        revision: u64,
        prompt: Option<String>,
    },
    /// The check that `last` set has not been rolled.
    Blocked {
        world: Id,
        last: Turn,
        /// Set if the call stored the narrative of `last`.
        revision: Option<u64>,
    },
}

pub enum Step {
    Done(Outcome),
    Narrate(Box<Pending>),
}

/// A turn that waits for its narration.
pub struct Pending {
    played: Move,
    pub attempt: Attempt,
    check: Option<Check>,
    pub narration: Prompt,
    /// When a summary is due: its prompt, and the last turn that it covers.
    pub summary: Option<(Prompt, u64)>,
}

pub struct Adventure<'a> {
    pub campaign: &'a Campaign,
    pub settings: &'a Settings,
}

impl Adventure<'_> {
    /// `None` until the default world's first turn.
    pub fn world(&self, given: Option<Id>) -> Result<Option<Id>> {
        given.map_or_else(|| self.campaign.world_named(DEFAULT_WORLD), |id| Ok(Some(id)))
    }

    /// The pending check's roll and token; with none pending, a free roll and no token.
    pub fn roll_d20(&self, world: Option<Id>) -> Result<(u8, String)> {
        let pending = |reader: &Reader| match reader.last_turn()?.filter(|turn| turn.next_difficulty > 0) {
            Some(turn) => Ok(Some((checks::roll(reader, &turn)?, checks::token(reader, &turn)?))),
            None => Ok(None),
        };
        let rolled =
            self.world(world)?.map_or(Ok(None), |world| self.campaign.read(world, &Audience::Player, pending))?;
        Ok(rolled.unwrap_or_else(|| (checks::d20(&mut Chance::from_os()), String::new())))
    }

    /// `sampled` says whether a model can be asked; `retry` is the attempt that a call repeats.
    pub fn prepare(&self, mut played: Move, sampled: bool, retry: Option<Attempt>) -> Result<Step> {
        if played.action.trim().is_empty() {
            refuse!("action: It is blank. Give what the player does.");
        }
        if retry.is_some_and(|attempt| attempt.action != action_hash(&played)) {
            refuse!("requestState: It belongs to a call with another action. Call again without it.");
        }
        played.world = self.world(played.world)?;
        let Some(world) = played.world else { return self.plan(played, None, sampled, retry) };
        let narrative = played.previous_narrative.clone();
        let mut step = self.campaign.search(world, &Audience::Player, |reader, searcher| {
            self.plan(played, Some((reader, searcher)), sampled, retry)
        })?;
        if let (Step::Done(Outcome::Blocked { last, revision, .. }), Some(narrative)) = (&mut step, narrative) {
            *revision = self.campaign.narrate_turn(world, last, narrative)?;
        }
        Ok(step)
    }

    fn plan(
        &self,
        played: Move,
        world: Option<(&Reader, &Searcher)>,
        sampled: bool,
        retry: Option<Attempt>,
    ) -> Result<Step> {
        let threshold = self.settings.summarize_threshold as usize;
        let last = world.map_or(Ok(None), |(reader, _)| reader.last_turn())?;
        let (number, after) = following(last.as_ref());
        let (mut game, mut turns, mut check, mut known, mut summary) =
            (Game::default(), Vec::new(), None, String::new(), None);
        if let Some((reader, searcher)) = world {
            if let Some(turn) = repeated(reader, last.as_ref(), &played, retry)? {
                let prompt = turn.narrative.is_empty().then(|| self.retell(reader, searcher, &turn)).transpose()?;
                return Ok(Step::Done(Outcome::Played {
                    world: reader.world_id(),
                    turn,
                    revision: reader.world()?.revision,
                    prompt,
                }));
            }
            if let Some(last) = last.filter(|last| last.next_difficulty > 0) {
                if !has_token(reader, &last, &played)? {
                    return Ok(Step::Done(Outcome::Blocked { world: reader.world_id(), last, revision: None }));
                }
                check = Some(Check { roll: checks::roll(reader, &last)?, required: last.next_difficulty });
            }
            game = reader.game()?;
            // While summaries fail, or after many turns without them, the prompt still has a bound.
            let window = if sampled { 3 * threshold } else { threshold };
            turns = reader.turns_after(game.summarized_through)?.rev().take(window).collect::<Result<Vec<_>>>()?;
            turns.reverse();
            known =
                world_section(reader, searcher, &played.action, turns.first().map_or(u64::MAX, |turn| turn.number))?;
            let unsummarized = number.saturating_sub(game.summarized_through) as usize;
            if sampled && unsummarized > threshold {
                let oldest: Vec<Turn> = reader
                    .turns_after(game.summarized_through)?
                    .take(window.min(unsummarized / 2))
                    .collect::<Result<_>>()?;
                summary = oldest.last().map(|last| {
                    (prompt::summary(&game.summary, &oldest, self.settings.summarize_max_tokens), last.number)
                });
            }
        }

        let attempt = retry.unwrap_or_else(|| Attempt {
            turn: number,
            id: Chance::from_os().between(1..=i64::MAX).unsigned_abs(),
            after,
            action: action_hash(&played),
        });
        let previous = played.previous_narrative.as_deref().unwrap_or_default();
        if let Some(last) = turns.last_mut().filter(|last| last.narrative.is_empty()) {
            last.narrative = previous.into();
        }
        let opening = if number == 1 { previous } else { "" };
        let situation =
            Situation { world: &known, opening, summary: &game.summary, turns: &turns, action: &played.action, check };
        let narration = prompt::narration(&situation, self.settings.narrative_max_tokens);

        Ok(Step::Narrate(Box::new(Pending { played, attempt, check, narration, summary })))
    }

    /// The prompt of a turn that is recorded but not narrated.
    fn retell(&self, reader: &Reader, searcher: &Searcher, turn: &Turn) -> Result<String> {
        let game = reader.game()?;
        let first =
            game.summarized_through.max(turn.number.saturating_sub(1 + u64::from(self.settings.summarize_threshold)));
        let mut turns: Vec<Turn> = reader.turns_after(first)?.collect::<Result<_>>()?;
        turns.retain(|earlier| earlier.number < turn.number);
        let world = world_section(reader, searcher, &turn.action, first + 1)?;
        let situation = Situation {
            world: &world,
            opening: "",
            summary: &game.summary,
            turns: &turns,
            action: &turn.action,
            check: turn.check,
        };
        Ok(prompt::narration(&situation, self.settings.narrative_max_tokens).as_one_text())
    }

    /// Records a turn. Without `narrative`, the caller gets the prompt to narrate from.
    pub fn record(&self, pending: Pending, narrative: Option<String>, summary: Option<String>) -> Result<Outcome> {
        let Pending { played, attempt, check, narration, summary: due } = pending;
        let prompt = narrative.is_none().then(|| narration.as_one_text());
        let longest = self.settings.summarize_max_tokens as usize * CHARACTERS_PER_TOKEN;
        let new = NewTurn {
            number: attempt.turn,
            attempt: attempt.id,
            follows: attempt.after,
            action: played.action.clone(),
            narrative: narrative.unwrap_or_default(),
            check,
            previous_narrative: played.previous_narrative,
            summary: summary.zip(due).map(|(summary, (_, through))| (text::clip(&summary, longest).into(), through)),
        };
        let recorded = self.campaign.record_turn(played.world, new, |reader, game| match played.next_difficulty {
            Some(difficulty) => Ok(difficulty),
            None => checks::draw(reader, self.settings, game.last_check_turn, attempt.turn, &played.action),
        })?;
        Ok(Outcome::Played { world: recorded.world, turn: recorded.turn, revision: recorded.revision, prompt })
    }
}

/// The number of the turn after `last`, and the attempt that it continues.
fn following(last: Option<&Turn>) -> (u64, u64) {
    last.map_or((1, 0), |last| (last.number + 1, last.attempt))
}

fn action_hash(played: &Move) -> [u8; 8] {
    let hash = blake3::hash(played.action.as_bytes());
    std::array::from_fn(|at| hash.as_bytes()[at])
}

fn has_token(reader: &Reader, turn: &Turn, played: &Move) -> Result<bool> {
    let given = played.token.as_deref().unwrap_or_default().trim();
    Ok(checks::token(reader, turn)?.as_bytes().ct_eq(given.as_bytes()).into())
}

/// The turn that this very call has already played. It is known by its attempt, or by an action
/// that comes again with the token that it spent or the narrative that it stored.
fn repeated(reader: &Reader, last: Option<&Turn>, played: &Move, retry: Option<Attempt>) -> Result<Option<Turn>> {
    if let Some(attempt) = retry {
        return Ok(reader.turn(attempt.turn)?.filter(|turn| turn.attempt == attempt.id));
    }
    let Some(last) = last.filter(|last| last.action == played.action) else { return Ok(None) };
    let Some(before) = reader.turn(last.number.saturating_sub(1))? else { return Ok(None) };
    let spent_its_token = last.check.is_some() && has_token(reader, &before, played)?;
    // A player who was already repeating the action may have been told the same again.
    let stored_its_narrative = last.narrative.is_empty()
        && played.previous_narrative.as_ref() == Some(&before.narrative)
        && (spent_its_token || before.action != played.action)
        && played.next_difficulty.is_none_or(|difficulty| difficulty == last.next_difficulty)
        && !has_token(reader, last, played)?;
    // While a new check is pending, an old token alone may be a try at getting past it.
    Ok((spent_its_token && last.next_difficulty == 0 || stored_its_narrative).then(|| last.clone()))
}

/// The world's own description, and the player view's `recall` for an action. Turns from
/// `first_quoted` on are in the prompt anyway.
fn world_section(reader: &Reader, searcher: &Searcher, action: &str, first_quoted: u64) -> Result<String> {
    let mut known = recall_for(reader, searcher, crate::recall::Message { text: action, probe: None }, RECALL_BYTES)?.known;
    let world = reader.world()?.world;
    let mut section = String::new();
    [&world.description, &world.summary]
        .into_iter()
        .for_each(|text| text::push_paragraph(&mut section, &text::clip(text, 1_000)));
    known.passages.retain(|passage| passage.source != Some(PassageSource::Turn) || passage.id < first_quoted);
    if !known.is_empty() {
        let json = serde_json::to_string(&known).map_err(|cause| Error::Internal(cause.to_string()))?;
        text::push_paragraph(&mut section, &json);
    }
    Ok(section)
}
