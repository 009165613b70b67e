//! Dice and the adventure.

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::adventure::{Move, Outcome, Step};
use crate::campaign::{Audience, Reader};
use crate::dice::{self, Chance, Die, Faces};
use crate::error::{At, Result, refuse};
use crate::mcp::context::Context;
use crate::mcp::room::{Omitted, Room};
use crate::mcp::tool::{About, Answer, Effect, Tool};
use crate::model::{Check, Id, RecordedRoll, Turn};
use crate::rows;

#[derive(Deserialize, JsonSchema)]
pub struct RandomNumbers {
    min: i64,
    max: i64,
    /// Default 1.
    #[schemars(range(min = 1, max = 100))]
    count: Option<usize>,
}

impl Tool for RandomNumbers {
    const ABOUT: About = About {
        name: "random_numbers",
        title: "Random numbers",
        description: "Fair whole numbers from min to max, both included: for tables and oracles.",
        effect: Effect::Reads,
        for_players: true,
    };

    fn run(self, _: &Context) -> Result<Answer> {
        if self.min > self.max {
            refuse!("min: {} is above max, {}. Swap them.", self.min, self.max);
        }
        let mut chance = Chance::from_os();
        let values: Vec<i64> = (0..self.count.unwrap_or(1)).map(|_| chance.between(self.min..=self.max)).collect();
        Ok(json!({"min": self.min, "max": self.max, "values": values}).into())
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct RollDice {
    /// E.g. 2d6+3, 2d20kh1 (also kl, dh, dl), d%, 4dF, 3d6! (exploding), 5d10>=8 (successes).
    notation: String,
    /// Records the roll as an event of this world. Leave it out for routine rolls.
    world_id: Option<Id>,
    /// What the roll is for. Players can read it.
    reason: Option<String>,
    /// Hides the event from players.
    secret: Option<bool>,
}

impl Tool for RollDice {
    const ABOUT: About = About {
        name: "roll_dice",
        title: "Roll dice",
        description: "Rolls fair dice. Never invent a roll, and keep to the result.",
        effect: Effect::Adds,
        for_players: true,
    };
    const NOT_FOR_PLAYERS: &[&str] = &["worldId", "reason", "secret"];

    fn run(self, context: &Context) -> Result<Answer> {
        if self.world_id.is_some() && context.campaign.is_for_players() {
            refuse!("worldId: This connection is for players, and cannot record a roll. Leave it out.");
        }
        let roll = dice::roll(&self.notation, &mut Chance::from_os()).at("notation")?;
        let die = |die: &Die| {
            let sides = if let Faces::Numbered(sides) = die.faces { json!(sides) } else { json!("F") };
            json!({"sides": sides, "value": die.value, "kept": die.kept})
        };
        let answer = json!({"notation": self.notation, "total": roll.total, "dice": roll.dice.iter().map(die).collect::<Value>()});
        let Some(world) = self.world_id else { return Ok(answer.into()) };
        let recorded = RecordedRoll {
            notation: self.notation.trim().into(),
            reason: RecordedRoll::reason(&self.reason.unwrap_or_default()),
            outcome: roll.to_string(),
        };
        let written = context.campaign.record_rolls(world, vec![recorded], self.secret == Some(true))?;
        Ok(rows::written(written, |event| rows::with_optional(answer, [("eventId", json!(event))])).into())
    }
}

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
}

impl From<DungeonMaster> for Move {
    fn from(call: DungeonMaster) -> Self {
        Self {
            world: call.world_id,
            action: call.action,
            previous_narrative: call.previous_narrative,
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
            from prompt yourself and pass your text as previousNarrative next time. If skillCheckRequired is above 0, the \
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
        Outcome::Played { world, turn, revision, prompt } => {
            let more = [("check", check(turn.check)), ("prompt", json!(prompt)), ("revision", json!(revision))];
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
    let mut answer = state(&last, &game.summary);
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
