//! The tool whose answer a host draws as a card.

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use super::arguments::unless_blank;
use super::entities::entity_page;
use crate::base::error::Result;
use crate::campaign::{Audience, Reader};
use crate::mcp::context::Context;
use crate::mcp::tool::{About, Answer, Effect, Tool};
use crate::model::{Id, text};
use crate::wire::room::Room;
use crate::wire::rows;

const TIMERS: usize = 8;
/// Characters of a participant's description.
const GIST: usize = 200;

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Show {
    world_id: Id,
    /// An entity's name or "#12". Without it, the scene.
    #[serde(rename = "ref")]
    reference: Option<String>,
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
        let card = context.campaign.read(self.world_id, &Audience::Player, |reader| {
            let card =
                unless_blank(self.reference).map_or_else(|| scene(reader), |own| entity_page(reader, &own, 0))?;
            Ok(rows::with_optional(card, [("now", reader.clock()?.show_now().into())]))
        })?;
        Ok(Answer { json: card.to_string(), note: None, structured: Some(card) })
    }
}

fn scene(reader: &Reader) -> Result<Value> {
    let view = reader.current_scene()?;
    let scene = view.as_ref().map(|view| rows::scene(reader, view)).transpose()?;
    let timers = reader.due(None, TIMERS)?.first.into_iter().chain(reader.upcoming(TIMERS)?).take(TIMERS);
    let timers: Value = timers.map(|timer| rows::reminder(reader, &timer)).collect::<Result<_>>()?;
    let mut card = json!({"world": reader.world()?.world.name, "scene": scene, "timers": timers});
    let present = view.into_iter().flat_map(|view| view.participants).map(|mut entity| {
        entity.description = text::clip(&entity.description, GIST).into();
        rows::entity(reader, &entity)
    });
    card["present"] = Room::beside(&card).fill(present)?.0.into();
    Ok(card)
}
