//! The adventure.

use schemars::JsonSchema;
use serde::Deserialize;

use crate::base::error::Result;
use crate::base::lean::lean;
use crate::campaign::{Reader, Report};
use crate::mcp::context::Context;
use crate::mcp::tool::{About, Answer, Effect, Tool};
use crate::model::schema::unset_when_empty;
use crate::model::{Name, RevisionId, Turn, Viewer, WorldId};
use crate::play::adventure::{Move, Outcome, Played, Step};
use crate::wire::room::{Omitted, Room};

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct DungeonMaster {
    /// What the player does, in their words.
    action: String,
    /// What you narrated from the last prompt.
    previous_narrative: Option<String>,
    /// From roll_d20, when a check is pending.
    encrypted_data: Option<String>,
    /// Default: the world "Adventure", made on first use.
    world_id: Option<WorldId>,
    /// Sets a check for the player's following action, not for this one.
    #[schemars(range(min = 1, max = 20))]
    next_check_difficulty: Option<u8>,
    /// What you wrote for the last answer's summaryPrompt.
    #[schemars(transform = unset_when_empty)]
    summary: Option<String>,
    /// Any string that is new for each turn. A retry with the same one is not played twice.
    #[schemars(transform = unset_when_empty)]
    request_id: Option<Name>,
}

impl From<DungeonMaster> for Move {
    fn from(call: DungeonMaster) -> Self {
        Self {
            world: call.world_id,
            action: call.action,
            report: Report { narrative: call.previous_narrative, summary: call.summary },
            request: call.request_id.map(Into::into),
            token: call.encrypted_data,
            next_difficulty: call.next_check_difficulty,
        }
    }
}

impl Tool for DungeonMaster {
    const ABOUT: About = About {
        name: "dungeon_master",
        title: "Play an adventure turn",
        description: "Plays one turn of the built-in text adventure. Show the player narrative; if it is empty, narrate \
            from prompt yourself and pass your text as previousNarrative next time. Likewise answer a \
            summaryPrompt in summary, without showing it. If skillCheckRequired is above 0, the \
            next action needs that roll: call roll_d20 first and pass its encryptedData. Never act for the player.",
        effect: Effect::Adds,
        for_players: false,
    };

    /// The way without sampling. The other two are in `narration`.
    fn run(self, context: &Context) -> Result<Answer> {
        let adventure = context.adventure();
        turn_answer(match adventure.prepare(self.into(), false, None)? {
            Step::Done(outcome) => outcome,
            Step::Narrate(pending) => adventure.record(*pending, None, None)?,
        })
    }
}

lean! {
    struct CheckRow { roll: u8, required: u8, passed: bool; }

    struct TurnAnswer {
        narrative: String, turn_number: u64, skill_check_required: u8, world_id: WorldId;
        check: Option<CheckRow>, prompt: Option<String>, summary_prompt: Option<String>, error_message: String,
        revision: Option<RevisionId>, warnings: Vec<String>,
    }

    struct D20 { result: u8, encrypted_data: String; }

    struct GameState {
        current_turn_number: u64, turn_history: Vec<TurnRow>, summary: String, skill_check_required: u8;
        opening: Option<String>,
        #[serde(flatten)] omitted: Omitted,
    }

    struct TurnRow { turn_number: u64, action: String, narrative: String; check: Option<CheckRow>, }
}

fn check(turn: &Turn) -> Option<CheckRow> {
    turn.deed.check.map(|check| CheckRow { roll: check.roll, required: check.required, passed: check.passed() })
}

pub fn turn_answer(outcome: Outcome) -> Result<Answer> {
    let at = |world_id: WorldId, turn: &Turn| TurnAnswer {
        turn_number: turn.number,
        skill_check_required: turn.deed.next_difficulty,
        world_id,
        ..TurnAnswer::default()
    };
    Answer::of(&match outcome {
        Outcome::Played(Played { world, turn, revision, prompt, summary_prompt, warnings }) => {
            let narrative = turn.narrative.clone();
            TurnAnswer {
                narrative,
                check: check(&turn),
                prompt,
                summary_prompt,
                revision: revision.into(),
                warnings,
                ..at(world, &turn)
            }
        }
        Outcome::Blocked { world, last, revision } => {
            let error_message = format!(
                "Skill check required! This action needs a roll of {} or more. Call roll_d20 with worldId {world}, \
                 then send the action again with its encryptedData.",
                last.deed.next_difficulty
            );
            TurnAnswer { error_message, revision, ..at(world, &last) }
        }
    })
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct RollD20 {
    world_id: Option<WorldId>,
}

impl Tool for RollD20 {
    const ABOUT: About = About {
        name: "roll_d20",
        title: "Roll the adventure's check",
        description: "Rolls the pending check of dungeon_master, in the same world. A check has one roll: asking again gives the same.",
        effect: Effect::Reads,
        for_players: false,
    };

    fn run(self, context: &Context) -> Result<Answer> {
        let (result, encrypted_data) = context.adventure().roll_d20(self.world_id)?;
        Answer::of(&D20 { result, encrypted_data })
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct DebugGameState {
    world_id: Option<WorldId>,
}

impl Tool for DebugGameState {
    const ABOUT: About = About {
        name: "debug_gameState",
        title: "Adventure state",
        description: "The adventure's summary, the turns since, and the pending check.",
        effect: Effect::Reads,
        for_players: false,
    };

    fn run(self, context: &Context) -> Result<Answer> {
        let Some(world) = context.adventure().world(self.world_id)? else {
            return Answer::of(&GameState::default());
        };
        Answer::of(&context.campaign.read(world, &Viewer::Players, game_state)?)
    }
}

fn game_state(reader: &Reader) -> Result<GameState> {
    let game = reader.game()?;
    let last = reader.last_turn()?.unwrap_or_default();
    let mut state = GameState {
        current_turn_number: last.number,
        summary: game.summary,
        skill_check_required: last.deed.next_difficulty,
        opening: reader.turn(0)?.map(|opening| opening.narrative),
        ..GameState::default()
    };
    let row = |turn: Turn| TurnRow {
        turn_number: turn.number,
        check: check(&turn),
        action: turn.action,
        narrative: turn.narrative,
    };
    let latest_first = reader.turns_after(game.summarized_through)?.rev().map(|turn| turn.map(row));
    state.turn_history = Room::beside(&state)?.fill(latest_first)?.0;
    state.turn_history.reverse();
    let total = last.number.saturating_sub(game.summarized_through) as usize;
    state.omitted.note("turnHistory", total, state.turn_history.len(), "recall finds older turns by their words");
    Ok(state)
}
