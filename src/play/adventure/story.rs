//! The story that a prompt tells: the opening, the summary and the turns since.

use super::prompt;
use super::settings::Settings;
use crate::base::error::Result;
use crate::campaign::{Reader, Report};
use crate::model::{Game, Turn};
use crate::play::prompt::Prompt;

/// While summaries fail, a prompt quotes up to this many times the threshold.
const BACKLOG: usize = 3;

#[derive(Default)]
pub struct Story {
    pub game: Game,
    /// Empty once it is in the summary.
    pub opening: String,
    /// The latest of those since the summary.
    pub turns: Vec<Turn>,
    /// When a summary is due: the turns that it is to take in.
    to_summarize: Vec<Turn>,
}

impl Story {
    pub fn opened_with(opening: String) -> Self {
        Self { opening, ..Self::default() }
    }

    /// Before turn `number`, as it is once `report` is stored. `sampled` says whether a model can be asked.
    pub fn before(number: u64, reader: &Reader, report: &Report, sampled: bool, settings: &Settings) -> Result<Self> {
        let (mut game, threshold) = (reader.game()?, settings.summarize_threshold as usize);
        game.take_summary(report.summary.clone());
        let told = |mut turn: Turn| {
            if turn.number + 1 == number && turn.narrative.is_empty() {
                turn.narrative = report.narrative.clone().unwrap_or_default();
            }
            turn
        };
        let since = || -> Result<_> {
            let turns = reader.turns_after(game.summarized_through)?;
            Ok(turns.filter(|turn| !turn.as_ref().is_ok_and(|turn| turn.number >= number)).map(|turn| turn.map(told)))
        };
        let mut turns: Vec<Turn> =
            since()?.rev().take(if sampled { BACKLOG * threshold } else { threshold }).collect::<Result<_>>()?;
        turns.reverse();
        // A client may answer any of the times that it is asked, so it is asked the same each time.
        let due = match (game.summary_asked_through, number.saturating_sub(game.summarized_through) as usize) {
            (asked @ 1.., _) if !sampled => asked.saturating_sub(game.summarized_through) as usize,
            (_, unsummarized) if unsummarized > threshold => (unsummarized / 2).min(BACKLOG * threshold),
            _ => 0,
        };
        let to_summarize = since()?.take(due).collect::<Result<_>>()?;
        let opening = if game.summarized_through == 0 {
            told(reader.turn(0)?.unwrap_or_default()).narrative
        } else {
            String::new()
        };
        Ok(Self { game, opening, turns, to_summarize })
    }

    /// The prompt for the summary that is due, and the last turn that it covers.
    pub fn summary_prompt(&self, settings: &Settings) -> Option<(Prompt, u64)> {
        let last = self.to_summarize.last()?.number;
        Some((
            prompt::summary(&self.opening, &self.game.summary, &self.to_summarize, settings.summarize_max_tokens),
            last,
        ))
    }

    /// Whether a turn is too old to be quoted.
    pub fn has_let_go_of(&self, turn: u64) -> bool {
        let first_quoted = self.turns.first().map_or(self.game.summarized_through + 1, |first| first.number);
        turn < first_quoted && (turn > 0 || self.opening.is_empty())
    }
}

/// The parts of a report that belong to the last turn, and a warning for each that is not stored.
pub fn sift(reader: &Reader, mut report: Report) -> Result<(Report, Vec<String>)> {
    let last = reader.last_turn()?.or(reader.turn(0)?).unwrap_or_default();
    let (mut warnings, game) = (Vec::new(), reader.game()?);
    let is_latest = report == Report::default() || last.number == 0 || reader.last_turn_is_the_latest()?;
    if report
        .narrative
        .take_if(|_| !is_latest || !last.narrative.is_empty())
        .is_some_and(|told| told.trim() != last.narrative.trim())
    {
        let cause = if is_latest { "the last turn has its narration" } else { "it follows a turn that was undone" };
        warnings.push(format!("previousNarrative was not stored: {cause}."));
    }
    if report
        .summary
        .take_if(|_| !is_latest || game.summary_asked_through == 0)
        .is_some_and(|told| told != game.summary)
    {
        warnings.push("summary was not stored: it answers no summaryPrompt that still stands.".into());
    }
    Ok((report, warnings))
}
