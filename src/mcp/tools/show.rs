//! The tool whose answer a host draws as a card.

use schemars::JsonSchema;
use serde::Deserialize;

use crate::base::error::{Error, Result};
use crate::base::lean::lean;
use crate::campaign::Reader;
use crate::mcp::context::Context;
use crate::mcp::tool::{About, Answer, Effect, Tool};
use crate::model::{Ref, Viewer, WorldId, text};
use crate::wire::pages::{self, EntityPage};
use crate::wire::room::Room;
use crate::wire::rows;
use crate::wire::rows::{EntityRow, ReminderRow, SceneRow};

const TIMERS: usize = 8;
/// Characters of a participant's description.
const GIST: usize = 200;

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Show {
    world_id: WorldId,
    /// An entity's name or "#12". Without it, the scene.
    #[serde(rename = "ref")]
    reference: Option<Ref>,
}

impl Tool for Show {
    const ABOUT: About = About {
        name: "show",
        title: "Show a card",
        description: "Shows the player the current scene, or one entity with its numbers, inventory, timers and \
            relationships, as a card where the chat can draw one. It has only what the player may see.",
        effect: Effect::Reads,
        for_players: true,
    };
    const HAS_CARD: bool = true;

    fn run(self, context: &Context) -> Result<Answer> {
        // A card receives the whole answer, and so this is never the game master's view.
        let card = context.campaign.read(self.world_id, &Viewer::Players, |reader| {
            let now = reader.clock()?.show_now();
            let card = match &self.reference {
                Some(entity) => serde_json::to_value(EntityPage { now, ..pages::entity(reader, entity, 0)? }),
                None => serde_json::to_value(SceneCard { now, ..scene(reader)? }),
            };
            card.map_err(Error::internal)
        })?;
        Ok(Answer { json: card.to_string(), note: None, structured: Some(card) })
    }
}

lean! {
    struct SceneCard {
        world: String, scene: Option<SceneRow>, timers: Vec<ReminderRow>, present: Vec<EntityRow>;
        now: Option<String>,
    }
}

fn scene(reader: &Reader) -> Result<SceneCard> {
    let view = reader.current_scene()?;
    let timers = reader.due(None, TIMERS)?.first.into_iter().chain(reader.upcoming(TIMERS)?).take(TIMERS);
    let mut card = SceneCard {
        world: reader.world()?.world.name,
        scene: view.as_ref().map(|view| rows::scene(reader, view)).transpose()?,
        timers: timers.map(|timer| rows::reminder(reader, &timer)).collect::<Result<_>>()?,
        ..SceneCard::default()
    };
    let present = view.into_iter().flat_map(|view| view.participants).map(|mut entity| {
        entity.description = text::clip(&entity.description, GIST).into();
        rows::entity(reader, &entity)
    });
    card.present = Room::beside(&card)?.fill(present)?.0;
    Ok(card)
}
