//! The adventure.

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::base::error::Result;
use crate::campaign::{Audience, Reader, Report};
use crate::mcp::context::Context;
use crate::mcp::tool::{About, Answer, Effect, Tool};
use crate::model::schema::unset_when_empty;
use crate::model::{Check, Id, Turn};
use crate::play::adventure::{Move, Outcome, Played, Step};
use crate::wire::room::{Omitted, Room};
use crate::wire::rows;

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
    world_id: Option<Id>,
    /// Sets a check for the player's following action, not for this one.
    #[schemars(range(min = 1, max = 20))]
    next_check_difficulty: Option<u8>,
    /// What you wrote for the last answer's summaryPrompt.
    #[schemars(transform = unset_when_empty)]
    summary: Option<String>,
    /// Any string that is new for each turn. A retry with the same one is not played twice.
    #[schemars(transform = unset_when_empty)]
    request_id: Option<String>,
}

impl From<DungeonMaster> for Move {
    fn from(call: DungeonMaster) -> Self {
        Self {
            world: call.world_id,
            action: call.action,
            report: Report { narrative: call.previous_narrative, summary: call.summary },
            request: call.request_id,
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
        Ok(turn_answer(match adventure.prepare(self.into(), false, None)? {
            Step::Done(outcome) => outcome,
            Step::Narrate(pending) => adventure.record(*pending, None, None)?,
        }))
    }
}

fn check(check: Option<Check>) -> Value {
    check.map(|check| json!({"roll": check.roll, "required": check.required, "passed": check.passed()})).into()
}

pub fn turn_answer(outcome: Outcome) -> Answer {
    let answer = |world: Id, turn: &Turn, narrative: &str| json!({"narrative": narrative, "turnNumber": turn.number, "skillCheckRequired": turn.next_difficulty, "worldId": world});
    match outcome {
        Outcome::Played(Played { world, turn, revision, prompt, summary_prompt, warnings }) => {
            let more = [
                ("check", check(turn.check)),
                ("prompt", json!(prompt)),
                ("summaryPrompt", json!(summary_prompt)),
                ("revision", json!(revision)),
                ("warnings", json!(warnings)),
            ];
            rows::with_optional(answer(world, &turn, &turn.narrative), more)
        }
        Outcome::Blocked { world, last, revision } => {
            let message = format!(
                "Skill check required! This action needs a roll of {} or more. Call roll_d20 with worldId {world}, \
                 then send the action again with its encryptedData.",
                last.next_difficulty
            );
            rows::with_optional(
                answer(world, &last, ""),
                [("errorMessage", json!(message)), ("revision", json!(revision))],
            )
        }
    }
    .into()
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct RollD20 {
    world_id: Option<Id>,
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
        let (result, token) = context.adventure().roll_d20(self.world_id)?;
        Ok(json!({"result": result, "encryptedData": token}).into())
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct DebugGameState {
    world_id: Option<Id>,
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
            return Ok(state(&Turn::default(), "").into());
        };
        Ok(context.campaign.read(world, &Audience::Player, game_state)?.into())
    }
}

fn state(last: &Turn, summary: &str) -> Value {
    json!({"currentTurnNumber": last.number, "turnHistory": [], "summary": summary, "skillCheckRequired": last.next_difficulty})
}

fn game_state(reader: &Reader) -> Result<Value> {
    let (game, last) = (reader.game()?, reader.last_turn()?.unwrap_or_default());
    let opening = reader.turn(0)?.map(|opening| opening.narrative);
    let mut answer = rows::with_optional(state(&last, &game.summary), [("opening", opening.into())]);
    let row = |turn: Turn| {
        rows::with_optional(
            json!({"turnNumber": turn.number, "action": turn.action, "narrative": turn.narrative}),
            [("check", check(turn.check))],
        )
    };
    let (mut turns, _) =
        Room::beside(&answer).fill(reader.turns_after(game.summarized_through)?.rev().map(|turn| turn.map(row)))?;
    turns.reverse();
    let mut omitted = Omitted::default();
    omitted.note(
        "turnHistory",
        last.number.saturating_sub(game.summarized_through) as usize,
        turns.len(),
        "recall finds older turns by their words",
    );
    answer["turnHistory"] = turns.into();
    Ok(omitted.add_to(answer))
}
