//! Dice.

use schemars::JsonSchema;
use serde::Deserialize;

use crate::base::error::{At, Result, refuse};
use crate::base::lean::lean;
use crate::dice::{Chance, Throw};
use crate::mcp::context::Context;
use crate::mcp::tool::{About, Answer, Effect, Tool};
use crate::model::schema::unset_when_empty;
use crate::model::{Roll, WorldId, text};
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
    /// Several rolls at once, instead of notation.
    #[schemars(length(max = 100), transform = unset_when_empty)]
    rolls: Option<Vec<OneRoll>>,
    /// Records the roll as an event of this world, and binds it: after a rewind it falls the same. Give it for rolls that matter.
    world_id: Option<WorldId>,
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
        let show = |rolls: &[Roll]| if self.rolls.is_some() { Rolled::several(rolls) } else { Ok(Rolled::one(rolls)) };
        let mut warnings = text::distinct(throws.iter().flat_map(Throw::warnings));
        warnings.truncate(10);
        let Some(world) = self.world_id else {
            return Answer::of(&Rolled { warnings, ..show(&Throw::roll_all(&throws, &mut Chance::from_os())?)? });
        };
        let mut written = context.campaign.record_rolls(world, &throws, self.secret == Some(true))?;
        written.warnings.extend(text::distinct(&written.value.faults).into_iter().chain(warnings));
        let rolled = Rolled { event_id: Some(written.value.event), ..show(&written.value.rolls)? };
        Answer::of(&rows::written(written, |_| rolled))
    }
}
