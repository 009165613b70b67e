//! Dice.

use schemars::JsonSchema;
use serde::Deserialize;

use crate::base::error::{Result, refuse};
use crate::base::lean::lean;
use crate::campaign::{NewRoll, Reader, each_roll};
use crate::dice::Chance;
use crate::mcp::context::Context;
use crate::mcp::tool::{About, Answer, Effect, Tool};
use crate::model::schema::unset_when_empty;
use crate::model::{Ref, Roll, Viewer, WorldId, text};
use crate::wire::rolls::Rolled;
use crate::wire::rows;

#[derive(Deserialize, JsonSchema)]
pub struct RandomNumbers {
    min: i64,
    max: i64,
    /// Default 1.
    #[schemars(range(min = 1, max = 100))]
    count: Option<usize>,
}

lean! {
    struct Drawn { min: i64, max: i64, values: Vec<i64>; }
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
            refuse!(at = "min", "{} is above max, {}.", self.min, self.max, hint = "Swap them.");
        }
        let mut chance = Chance::from_os();
        let values: Vec<i64> = (0..self.count.unwrap_or(1)).map(|_| chance.between(self.min..=self.max)).collect();
        Answer::of(&Drawn { min: self.min, max: self.max, values })
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct RollDice {
    /// E.g. 2d6+3, 2d20kh1 (also kl, dh, dl), d%, 4dF, 3d6! (exploding), 2d6r1 (rerolls), (2d6+6)*5, {1d8!,1d6!}kh, 5d10>=8 (counts dice).
    notation: Option<String>,
    /// What the total must reach: "15", or "<=45" to roll under. The answer has success.
    #[schemars(transform = unset_when_empty)]
    against: Option<String>,
    /// The ref of the character who rolls. Each has dice of its own.
    by: Option<Ref>,
    /// The ref of an entity whose text has a random table or a list. The answer has result.
    table: Option<Ref>,
    /// Several rolls at once, instead of notation.
    #[schemars(length(max = 100), transform = unset_when_empty)]
    rolls: Option<Vec<NewRoll>>,
    /// Records the roll as an event of this world, and binds it: after a rewind it falls the same. Give it for rolls that matter.
    world_id: Option<WorldId>,
    /// What the roll is for. Players can read it.
    reason: Option<String>,
    /// Hides the event from players.
    secret: Option<bool>,
}

impl RollDice {
    /// The call's own `reason`, `against` and `by` stand for a roll that has none.
    fn asked(&self) -> Result<Vec<NewRoll>> {
        let own = NewRoll { notation: self.notation.clone(), table: self.table.clone(), ..NewRoll::default() };
        let mut rolls = match &self.rolls {
            None => vec![own],
            Some(rolls) if own == NewRoll::default() => rolls.clone(),
            Some(_) => refuse!(at = "rolls", "notation or table is given too.", hint = "Give one of them."),
        };
        for roll in &mut rolls {
            roll.reason = roll.reason.take().or(self.reason.clone());
            roll.against = roll.against.take().or(self.against.clone());
            roll.by = roll.by.take().or(self.by.clone());
        }
        Ok(rolls)
    }

    fn show(&self, rolls: &[Roll]) -> Result<Rolled> {
        if self.rolls.is_some() { Rolled::several(rolls) } else { Ok(Rolled::one(rolls)) }
    }

    /// Only a table needs the `reader`.
    fn unrecorded(&self, asked: &[NewRoll], reader: Option<&Reader>) -> Result<Answer> {
        let mut warnings = Vec::new();
        let rolls = each_roll(asked, |new| {
            let Some(reader) = reader else {
                let throw = new.throw()?;
                warnings.extend(throw.warnings());
                return throw.roll(&mut Chance::from_os());
            };
            let thrown = reader.prepare(new)?.attempt(reader, &mut Chance::from_os());
            warnings.extend(thrown.warnings);
            thrown.outcome.map(|()| thrown.roll)
        })?;
        Answer::of(&Rolled { warnings: few(&warnings), ..self.show(&rolls)? })
    }
}

fn few(warnings: &[String]) -> Vec<String> {
    text::distinct(warnings).into_iter().take(10).collect()
}

impl Tool for RollDice {
    const ABOUT: About = About {
        name: "roll_dice",
        title: "Roll dice",
        description: "Rolls fair dice, a whole round at once with rolls. Never invent a roll, and keep to the result.",
        effect: Effect::Adds,
        for_players: true,
    };
    const NOT_FOR_PLAYERS: &[&str] = &["reason", "secret", "by"];
    const FOR_SEATS: &[&str] = &["reason"];

    fn run(self, context: &Context) -> Result<Answer> {
        let asked = self.asked()?;
        let Some(world) = self.world_id else { return self.unrecorded(&asked, None) };
        if context.campaign.is_for_players() && !context.campaign.may_roll() {
            if asked.iter().any(|roll| roll.table.is_none()) {
                refuse!(
                    at = "worldId",
                    "This connection is for players, and cannot record a roll.",
                    hint = "Leave it out."
                );
            }
            return context.campaign.read(world, &Viewer::Players, |reader| self.unrecorded(&asked, Some(reader)));
        }
        let mut written = context.campaign.record_rolls(world, &asked, self.secret == Some(true))?;
        written.warnings.extend(few(&written.value.warnings));
        let rolled = Rolled { event_id: Some(written.value.event), ..self.show(&written.value.rolls)? };
        Answer::of(&rows::written(written, |_| rolled))
    }
}
