//! Tools that change what is in a world.

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;

use crate::base::error::Result;
use crate::campaign::{Applied, Batch, NewScene, Reader, Written};
use crate::mcp::context::Context;
use crate::mcp::tool::{About, Answer, Effect, Tool};
use crate::model::{EntityId, Name, WorldId};
use crate::wire::{applied, arguments, rows};

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ApplyWorldChanges {
    world_id: WorldId,
    #[serde(flatten)]
    batch: Batch,
    /// Any string that is new for each turn. A retry with the same one is not applied twice.
    request_id: Option<Name>,
    /// true: short results.
    brief: Option<bool>,
    #[serde(skip)]
    had_filler: bool,
}

const ON_FILLER: &str = "Unused fields were filled with empty values, so all of those count as not given. To erase or \
    deactivate, use clear. To make something public, use reveal.";

impl Tool for ApplyWorldChanges {
    const ABOUT: About = About {
        name: "apply_world_changes",
        title: "Save a turn",
        description: "Saves a whole turn in one call, all or nothing: changes, what happened, and a new scene if there is one. \
        Store what lasts or matters to the story, and advance the clock. A ref is \"@Name\" (exact name or alias), \"#12\" (ID), or the ref of a \
        create in this call. create needs kind and name; update and delete need entityRef, and fields left out stay; \
        link and unlink need entityRef, toRef and relation. \
        Players can read everything but gmNotes, gmSummary, what is secret and what was changed offStage. So use \
        offStage with a gmSummary for all that they have not seen, and reveal when they learn it. For what they wrongly believe, use seems. \
        reveal [\"self\"] brings a secret on stage. Pin the players' characters. Arrows and coins are attributes with min 0: pay with spend. \
        Act on the warnings and on due timers. Example: {\"worldId\":1,\"changes\":[{\"action\":\"update\",\"entityRef\":\"@Mara\",\
        \"attributes\":[{\"name\":\"hp\",\"add\":-3}]},{\"action\":\"create\",\"kind\":\"item\",\"name\":\"Dagger\",\
        \"holderRef\":\"@Mara\"}],\"summary\":\"Mara won the dagger.\",\"advance\":\"1h\",\"brief\":true}",
        effect: Effect::Overwrites,
        for_players: false,
    };
    const BEYOND_LEAN: &str = "A round of a fight is one roll_dice with every attack in rolls, then one call with advance \"1 round\" \
        and an update for each who was hit: \"attributes\":[{\"name\":\"hp\",\"roll\":\"-(1d8+3)\"}],\"conditions\":[{\"name\":\"Prone\",\"for\":\"1 round\"}]. \
        A lurker goes in scene.unseen, and a faction's timers are offStage too. Those in the scene witness summary: give witnesses for a whisper or an \
        unnoticed deed. Keep factions as notes, promises and debts as plots, and deadlines as timers. merge folds entityRef into toRef: a twin, or an \
        unmasking. For a retcon, correct the event (update with eventId and summary) and the entities; never add an event that contradicts it.";

    fn adjust(arguments: &mut Value) {
        arguments::repair_batch(arguments);
    }

    fn note_filler(&mut self) {
        self.had_filler = self.batch.changes.iter().flatten().next().is_some();
    }

    fn run(self, context: &Context) -> Result<Answer> {
        let show = |reader: &Reader, mut written: Written<Applied>| {
            written.warnings.extend(self.had_filler.then(|| ON_FILLER.into()));
            applied::answer(reader, written, self.brief == Some(true))
        };
        Ok(context.campaign.apply(self.world_id, &self.batch, self.request_id.as_deref(), show)?.into())
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct SetCurrentScene {
    world_id: WorldId,
    title: String,
    summary: String,
    location_id: Option<EntityId>,
    /// Characters.
    participant_ids: Option<Vec<EntityId>>,
    /// In-world time.
    time: Option<String>,
}

impl Tool for SetCurrentScene {
    const ABOUT: About = About {
        name: "set_current_scene",
        title: "Set the scene",
        description: "Starts a new current scene, which players can read. Moves nobody. The scene argument of \
            apply_world_changes does the same by name.",
        effect: Effect::Adds,
        for_players: false,
    };

    fn run(self, context: &Context) -> Result<Answer> {
        let new =
            NewScene { title: Some(self.title), summary: Some(self.summary), time: self.time, ..NewScene::default() };
        let cast = (self.location_id, self.participant_ids.as_deref().unwrap_or_default());
        Answer::of(&rows::written(context.campaign.set_scene(self.world_id, new, cast, rows::scene)?, |row| row))
    }
}
