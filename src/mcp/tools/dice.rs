//! Dice.

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::base::error::{At, Result, refuse};
use crate::campaign::roll_all;
use crate::dice::{Chance, Die, Faces, Fate, Roll, Throw};
use crate::mcp::context::Context;
use crate::mcp::tool::{About, Answer, Effect, Tool};
use crate::model::schema::unset_when_empty;
use crate::model::{Id, limits, text};
use crate::wire::room::Omitted;
use crate::wire::rows;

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
            refuse!(at = "min", "{} is above max, {}.", self.min, self.max, hint = "Swap them.");
        }
        let mut chance = Chance::from_os();
        let values: Vec<i64> = (0..self.count.unwrap_or(1)).map(|_| chance.between(self.min..=self.max)).collect();
        Ok(json!({"min": self.min, "max": self.max, "values": values}).into())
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
    /// Several rolls at once, instead of notation.
    #[schemars(length(max = 100), transform = unset_when_empty)]
    rolls: Option<Vec<OneRoll>>,
    /// Records the roll as an event of this world, and binds it: after a rewind it falls the same. Give it for rolls that matter.
    world_id: Option<Id>,
    /// What the roll is for. Players can read it.
    reason: Option<String>,
    /// Hides the event from players.
    secret: Option<bool>,
}

#[derive(Deserialize, JsonSchema)]
struct OneRoll {
    notation: String,
    reason: Option<String>,
    #[schemars(transform = unset_when_empty)]
    against: Option<String>,
}

impl RollDice {
    /// The call's own `reason` and `against` stand for a roll that has none.
    fn throws(&self) -> Result<Vec<Throw>> {
        let throw = |notation: &str, reason: &Option<String>, against: &Option<String>| {
            let reason = reason.as_ref().or(self.reason.as_ref()).map_or("", String::as_str);
            Throw::new(notation, reason, against.as_deref().or(self.against.as_deref()))
        };
        match (&self.notation, &self.rolls) {
            (Some(notation), None) => Ok(vec![throw(notation, &None, &None)?]),
            (None, Some(rolls)) => {
                let each = |(at, roll): (usize, &OneRoll)| {
                    throw(&roll.notation, &roll.reason, &roll.against).at(("rolls", at))
                };
                rolls.iter().enumerate().map(each).collect()
            }
            (Some(_), Some(_)) => refuse!(at = "rolls", "notation is given too.", hint = "Give one of them."),
            (None, None) => {
                refuse!(
                    at = "notation",
                    "It is required, and missing.",
                    hint = "Give, say, \"2d6+3\", or several in rolls."
                )
            }
        }
    }
}

impl Tool for RollDice {
    const ABOUT: About = About {
        name: "roll_dice",
        title: "Roll dice",
        description: "Rolls fair dice, a whole round at once with rolls. Never invent a roll, and keep to the result.",
        effect: Effect::Adds,
        for_players: true,
    };
    const NOT_FOR_PLAYERS: &[&str] = &["worldId", "reason", "secret"];
    const FOR_SEATS: &[&str] = &["worldId", "reason"];

    fn run(self, context: &Context) -> Result<Answer> {
        if self.world_id.is_some() && context.campaign.is_for_players() && !context.campaign.may_roll() {
            refuse!(
                at = "worldId",
                "This connection is for players, and cannot record a roll.",
                hint = "Leave it out."
            );
        }
        let throws = self.throws()?;
        let show = |rolls: &[Roll]| match (&self.rolls, throws.first().zip(rolls.first())) {
            (None, Some((throw, roll))) => row(throw, roll),
            _ => several(&throws, rolls),
        };
        let mut answer = match self.world_id {
            None => show(&roll_all(&throws, || Ok(Chance::from_os()))?),
            Some(world) => {
                let written = context.campaign.record_rolls(world, &throws, self.secret == Some(true))?;
                rows::written(written, |(rolls, event)| rows::with_optional(show(rolls), [("eventId", json!(event))]))
            }
        };
        let mut warnings: Vec<Value> = answer["warnings"].as_array().cloned().unwrap_or_default();
        warnings.extend(text::distinct(throws.iter().flat_map(Throw::warnings)).into_iter().take(10).map(Value::from));
        answer = rows::with_optional(answer, [("warnings", warnings.into())]);
        Ok(answer.into())
    }
}

fn row(throw: &Throw, roll: &Roll) -> Value {
    let die = |die: &Die| {
        let sides = if let Faces::Numbered(sides) = die.faces { json!(sides) } else { json!("F") };
        json!({"sides": sides, "value": die.value, "kept": die.fate == Fate::Kept})
    };
    let mut row =
        json!({"notation": throw.notation, "total": roll.total, "dice": roll.dice.iter().map(die).collect::<Value>()});
    if let Some((against, success)) = throw.against.zip(throw.success(roll)) {
        (row["against"], row["success"]) = (against.to_string().into(), success.into());
    }
    row
}

/// Every total is there. The single dice of the last rolls go, if they would make it too long.
fn several(throws: &[Throw], rolls: &[Roll]) -> Value {
    const FOR_WARNINGS: usize = 3_000;
    const FOR_OTHER_FIELDS: usize = 320;
    const MOST_RESERVED: usize = 35_000;
    let reserved = MOST_RESERVED.min(FOR_WARNINGS + FOR_OTHER_FIELDS * rolls.len());
    let (mut shown, mut room, mut with_dice) = (Vec::new(), limits::ANSWER - reserved, 0);
    for (throw, roll) in throws.iter().zip(rolls) {
        let mut row = rows::with_optional(row(throw, roll), [("reason", text::clip(&throw.reason, 200).into())]);
        match room.checked_sub(row["dice"].to_string().len()) {
            Some(rest) => (room, with_dice) = (rest, with_dice + 1),
            None => row["dice"] = json!([]),
        }
        shown.push(row);
    }
    let mut omitted = Omitted::default();
    omitted.note("dice", rolls.len(), with_dice, "make fewer rolls at a time; these totals stand");
    omitted.add_to(json!({"rolls": shown}))
}
