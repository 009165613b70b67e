//! A world's overview and its entities as resources, always in the player view.

use percent_encoding::percent_decode_str;
use rmcp::model::{ReadResourceResult, Resource, ResourceContents, ResourceTemplate};

use super::card;
use crate::base::error::{Result, refuse};
use crate::campaign::Campaign;
use crate::model::Viewer;
use crate::wire::{pages, room};

const ROOT: &str = "rpg-worldstate://worlds/";
const JSON: &str = "application/json";

pub fn templates() -> Vec<ResourceTemplate> {
    let templates = [
        ("{world}", "world", "A world's overview, as players may see it. {world} is its name or ID."),
        ("{world}/entities/{entity}", "entity", "An entity, as players may see it. {entity} is its name or ID."),
    ];
    let template = |(path, name, description)| {
        ResourceTemplate::new(format!("{ROOT}{path}"), name).with_description(description).with_mime_type(JSON)
    };
    templates.map(template).into()
}

pub fn list(campaign: &Campaign) -> Result<Vec<Resource>> {
    campaign.each_world(&Viewer::Players, |reader| {
        let resource = Resource::new(format!("{ROOT}{}", reader.world_id()), reader.world()?.world.name);
        Ok(resource.with_description("The world's overview, as players may see it.").with_mime_type(JSON))
    })
}

pub fn read(campaign: &Campaign, uri: &str) -> Result<ReadResourceResult> {
    if uri == card::URI {
        return Ok(ReadResourceResult::new(vec![card::contents()]));
    }
    let path = uri.strip_prefix(ROOT).into_iter().flat_map(|path| path.split('/'));
    let segments: Vec<_> = path.map(|segment| percent_decode_str(segment).decode_utf8_lossy()).collect();
    let (world, entity) = match &segments[..] {
        [world] => (world, None),
        [world, entities, entity] if entities == "entities" => (world, Some(entity)),
        _ => refuse!("There is no such resource.", hint = "resources/templates/list shows the forms."),
    };
    // The listed URIs hold IDs, so a number is one even where a world has it as its name.
    let world = world.parse().or_else(|_| campaign.find_world(world))?;
    let page = campaign.read(world, &Viewer::Players, |reader| match entity {
        Some(entity) => room::json(&pages::entity(reader, entity, 0)?),
        None => room::json(&pages::overview(reader)?),
    })?;
    Ok(ReadResourceResult::new(vec![ResourceContents::text(page, uri).with_mime_type(JSON)]))
}
