//! Tools for a world as a whole.

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use super::arguments::ViewArguments;
use crate::base::error::Result;
use crate::campaign::{Audience, Filter, List, NewCalendar, Reader, WorldFields};
use crate::mcp::context::Context;
use crate::mcp::tool::{About, Answer, Effect, Tool};
use crate::model::schema::unset_when_empty;
use crate::model::{Entity, Fact, Id, Kind, Month};
use crate::wire::room::{Omitted, Room};
use crate::wire::rows;

const MORE_PLOTS: &str = "search_entities with kind \"plot\" and active true";

#[derive(Deserialize, JsonSchema)]
pub struct ListWorlds {
    offset: Option<usize>,
}

impl Tool for ListWorlds {
    const ABOUT: About = About {
        name: "list_worlds",
        title: "List worlds",
        description: "The saved worlds, last changed first. Start here to find a worldId.",
        effect: Effect::Reads,
        for_players: true,
    };

    fn run(self, context: &Context) -> Result<Answer> {
        let worlds = context.campaign.each_world(&Audience::Player, |reader| {
            let info = reader.world()?;
            Ok(json!({
                "id": info.id, "name": info.world.name, "summary": info.world.summary, "updated_at": info.updated_at.to_string(),
                "entity_count": reader.count(&[List::All], Filter::ANY)?, "checkpoint_count": reader.checkpoint_count()?,
            }))
        })?;
        let (total, offset) = (worlds.len(), self.offset.unwrap_or(0));
        let (shown, cut) = Room::new().fill(worlds.into_iter().skip(offset).map(Ok))?;
        let next = offset + shown.len();
        let note = cut.then(|| format!("{} more worlds. Call again with offset: {next}.", total - next));
        Ok(Answer { json: Value::from(shown).to_string(), note, structured: None })
    }
}

#[derive(Deserialize, JsonSchema)]
pub struct CreateWorld {
    name: String,
    /// Setting, tone and rules. Players can read it.
    description: Option<String>,
    /// The situation in a sentence or two. Players can read it.
    summary: Option<String>,
}

impl Tool for CreateWorld {
    const ABOUT: About = About {
        name: "create_world",
        title: "Create a world",
        description: "Starts a campaign in a new, empty world. Its id is the worldId for other tools. Fill it with apply_world_changes.",
        effect: Effect::Adds,
        for_players: false,
    };

    fn run(self, context: &Context) -> Result<Answer> {
        let fields =
            WorldFields { name: Some(self.name), description: self.description, summary: self.summary, calendar: None };
        Ok(rows::written(context.campaign.create_world(fields)?, rows::world).into())
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct UpdateWorld {
    world_id: Id,
    name: Option<String>,
    description: Option<String>,
    summary: Option<String>,
    /// Names the days of the clock.
    #[schemars(transform = unset_when_empty)]
    calendar: Option<CalendarArgument>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct CalendarArgument {
    #[schemars(transform = unset_when_empty)]
    months: Option<Vec<MonthArgument>>,
    /// The date of day 1, e.g. "3 Frostfall 1492".
    first_day: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
struct MonthArgument {
    name: String,
    days: u64,
}

impl From<CalendarArgument> for NewCalendar {
    fn from(given: CalendarArgument) -> Self {
        let months = given.months.into_iter().flatten().map(|MonthArgument { name, days }| Month { name, days });
        Self { months: months.collect(), first_day: given.first_day }
    }
}

impl Tool for UpdateWorld {
    const ABOUT: About = About {
        name: "update_world",
        title: "Update a world",
        description: "Replaces a world's name, description, summary or calendar. Players can read them all.",
        effect: Effect::Overwrites,
        for_players: false,
    };

    fn run(self, context: &Context) -> Result<Answer> {
        let calendar = self.calendar.map(NewCalendar::from);
        let fields = WorldFields { name: self.name, description: self.description, summary: self.summary, calendar };
        Ok(rows::written(context.campaign.update_world(self.world_id, fields)?, rows::world).into())
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct DeleteWorld {
    world_id: Id,
    /// Exactly "DELETE: " and the world's name.
    confirmation: String,
}

impl Tool for DeleteWorld {
    const ABOUT: About = About {
        name: "delete_world",
        title: "Delete a world",
        description: "Deletes a world and its history for good. No rewind brings it back. Only on the user's explicit wish.",
        effect: Effect::Overwrites,
        for_players: false,
    };

    fn run(self, context: &Context) -> Result<Answer> {
        let name = context.campaign.delete_world(self.world_id, &self.confirmation)?;
        Ok(json!({"deleted": true, "worldId": self.world_id, "name": name}).into())
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct GetWorldOverview {
    world_id: Id,
    #[serde(flatten)]
    view: ViewArguments,
}

impl Tool for GetWorldOverview {
    const ABOUT: About = About {
        name: "get_world_overview",
        title: "World overview",
        description: "A world at a glance: latest checkpoint, current scene, active plots and counts.",
        effect: Effect::Reads,
        for_players: true,
    };
    const ON_SECRETS: &str = "No secrets unless includeSecrets.";

    fn run(self, context: &Context) -> Result<Answer> {
        Ok(context.campaign.read(self.world_id, &self.view.audience()?, overview)?.into())
    }
}

pub fn overview(reader: &Reader) -> Result<Value> {
    let info = reader.world()?;
    let mut counts = Vec::new();
    for kind in Kind::ALL {
        let count = reader.count(&[List::All], Filter::kind(kind))?;
        counts.extend((count > 0).then(|| json!({"kind": kind, "count": count})));
    }
    let mut answer = json!({
        "world": {"id": info.id, "name": info.world.name, "summary": info.world.summary, "updated_at": info.updated_at.to_string()},
        "checkpoint": reader.latest_checkpoint()?.map(|latest| rows::checkpoint(info.id, &latest)),
        "currentScene": reader.current_scene()?.map(|scene| rows::scene(reader, &scene)).transpose()?,
        "activePlots": [],
        "counts": counts,
    });
    let mut omitted = Omitted::default();
    let mut room = fit_participants(&mut answer, &mut omitted)?;
    let (plots, total) = reader.active_plots(10)?;
    let row = |plot: &Entity| {
        let believed = rows::players_see(reader, plot, |fact| matches!(fact, Fact::Status(_) | Fact::Active(_)))?;
        let row = json!({"id": plot.id, "name": plot.name, "status": plot.status});
        Ok(rows::with_optional(row, [("playersSee", believed)]))
    };
    let (plots, _) = room.fill(plots.iter().map(row))?;
    omitted.note("activePlots", total, plots.len(), MORE_PLOTS);
    answer["activePlots"] = plots.into();
    Ok(omitted.add_to(rows::with_optional(answer, [("now", info.world.clock.show_now().into())])))
}

/// Cuts the scene's participants to what fits, and returns the room that is left.
fn fit_participants(answer: &mut Value, omitted: &mut Omitted) -> Result<Room> {
    let Some(Value::Array(all)) = answer.pointer_mut("/currentScene/participants").map(Value::take) else {
        return Ok(Room::beside(answer));
    };
    let (mut room, total) = (Room::beside(answer), all.len());
    let (shown, _) = room.fill(all.into_iter().map(Ok))?;
    omitted.note("participants", total, shown.len(), "recall");
    answer["currentScene"]["participants"] = shown.into();
    Ok(room)
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct GetCurrentContext {
    world_id: Id,
    #[serde(flatten)]
    view: ViewArguments,
}

impl Tool for GetCurrentContext {
    const ABOUT: About = About {
        name: "get_current_context",
        title: "Current context",
        description: "The current scene, its location, the characters there and the active plots, as full rows. \
            recall is leaner and finds more.",
        effect: Effect::Reads,
        for_players: true,
    };
    const ON_SECRETS: &str = "The game master sees secrets unless includeSecrets is false.";

    fn run(self, context: &Context) -> Result<Answer> {
        Ok(context
            .campaign
            .read(self.world_id, &self.view.widest_audience(&context.campaign)?, current_context)?
            .into())
    }
}

fn current_context(reader: &Reader) -> Result<Value> {
    let (info, scene) = (reader.world()?, reader.current_scene()?);
    let place = scene.as_ref().and_then(|scene| scene.location.as_ref());
    let mut answer = json!({
        "world": {"id": info.id, "name": info.world.name, "description": info.world.description, "summary": info.world.summary},
        "currentScene": scene.as_ref().map(|scene| rows::scene(reader, scene)).transpose()?,
        "location": place.map(|place| rows::search_row(reader, place)).transpose()?,
    });
    let mut omitted = Omitted::default();
    let mut room = fit_participants(&mut answer, &mut omitted)?;
    let (there, filter): (Vec<List>, _) =
        (place.map(|place| List::At(place.id)).into_iter().collect(), Filter::active(Kind::Character));
    let lists = [
        (
            "charactersAtLocation",
            (reader.first(&there, filter, 100)?, reader.count(&there, filter)?),
            "search_entities with locationId",
        ),
        ("activePlots", reader.active_plots(25)?, MORE_PLOTS),
    ];
    let filled =
        room.share(lists.each_ref().map(|(_, (entities, _), _)| {
            Box::new(entities.iter().map(|entity| rows::search_row(reader, entity))) as _
        }))?;
    for ((key, (_, total), hint), shown) in lists.iter().zip(filled) {
        omitted.note(key, *total, shown.len(), hint);
        answer[key] = shown.into();
    }
    Ok(omitted.add_to(rows::with_optional(answer, [("now", info.world.clock.show_now().into())])))
}
