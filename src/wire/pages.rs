//! The answers that gather several kinds of row: an entity in full, a world at a glance, the present.

use super::room::{Omitted, Room};
use super::rows::{self, Believed, CheckpointRow, EntityRow, EventRow, LinkRow, Named, SceneRow};
use crate::base::error::{At, Result};
use crate::base::lean::lean;
use crate::campaign::{Filter, List, Reader};
use crate::model::{Entity, EntityId, EventId, Fact, Id, Kind, WorldId, limits};

const LATEST_EVENTS: usize = 10;
const MORE_PLOTS: &str = "search_entities with kind \"plot\" and active true";

lean! {
    pub struct EntityPage {
        entity: EntityRow, path: Vec<Named>, contents: Vec<Named>, links: Vec<LinkRow>, events: Vec<EventRow>;
        /// Where get_recent_events with this entityRef goes on.
        next_before_id: Option<EventId>,
        #[serde(flatten)] omitted: Omitted,
        now: Option<String>,
    }

    pub struct Heading in "snake_case" {
        id: WorldId, name: String, summary: String;
        description: Option<String>, updated_at: String, entity_count: Option<usize>, checkpoint_count: Option<u64>,
    }

    pub struct Overview {
        world: Heading, checkpoint: Option<CheckpointRow>, current_scene: Option<SceneRow>, active_plots: Vec<Plot>,
        counts: Vec<Count>;
        now: Option<String>,
        #[serde(flatten)] omitted: Omitted,
    }

    pub struct Plot { id: EntityId, name: String, status: String; players_see: Believed, }

    pub struct Count { kind: Kind, count: usize; }

    pub struct Present {
        world: Heading, current_scene: Option<SceneRow>, location: Option<EntityRow>,
        characters_at_location: Vec<EntityRow>, active_plots: Vec<EntityRow>;
        now: Option<String>,
        #[serde(flatten)] omitted: Omitted,
    }
}

pub fn entity(reader: &Reader, reference: &str, offset: usize) -> Result<EntityPage> {
    let entity = reader.find(reference, &[]).at("ref")?;
    let path = reader.path(&entity)?.iter().map(|outer| rows::named(outer.id, &outer.name)).collect();
    let mut page = EntityPage { entity: rows::placed_entity(reader, &entity)?, path, ..EntityPage::default() };

    let inside = Reader::inside(entity.id);
    let named = |Entity { id, name, kind, .. }| Named { id, name, kind: Some(kind) };
    let mut contents =
        Some(reader.list(&inside, Filter::ANY)?.skip(offset).take(limits::LIST).map(|inner| inner.map(named)));
    let name = |id: EntityId| reader.name_of(Some(id)).map(Option::unwrap_or_default);
    let links = reader.links(entity.id)?.skip(offset).take(limits::LIST);
    let mut links =
        Some(links.map(|link| link.and_then(|link| Ok(rows::link(&link, &name(link.from)?, &name(link.to)?)))));
    let events: Vec<_> = reader.events_of(entity.id)?.take(LATEST_EVENTS + 1).collect::<Result<_>>()?;
    let mut latest = Some(events.iter().take(LATEST_EVENTS).map(|event| rows::event(reader, event)));
    let mut room = Room::beside(&page)?;
    while room.grow(&mut page.contents, &mut contents)?
        | room.grow(&mut page.links, &mut links)?
        | room.grow(&mut page.events, &mut latest)?
    {}

    let totals = [
        ("contents", page.contents.len(), reader.count(&inside, Filter::ANY)?),
        ("links", page.links.len(), reader.links(entity.id)?.count()),
    ];
    for (list, shown, total) in totals {
        let next = offset.saturating_add(shown);
        page.omitted.note(list, total, next, format_args!("call again with offset {next}"));
    }
    let left_out = events.get(page.events.len());
    page.next_before_id = left_out.map(|event| page.events.last().map_or(event.id.next(), |last| last.id));
    Ok(page)
}

pub fn heading(reader: &Reader) -> Result<Heading> {
    let info = reader.world()?;
    let updated_at = info.updated_at.to_string();
    Ok(Heading { id: info.id, name: info.world.name, summary: info.world.summary, updated_at, ..Heading::default() })
}

pub fn overview(reader: &Reader) -> Result<Overview> {
    let mut page = Overview {
        world: heading(reader)?,
        checkpoint: reader.latest_checkpoint()?.map(|latest| rows::checkpoint(reader.world_id(), latest)),
        current_scene: reader.current_scene()?.map(|scene| rows::scene(reader, &scene)).transpose()?,
        now: reader.clock()?.show_now(),
        ..Overview::default()
    };
    for kind in Kind::ALL {
        let count = reader.count(&[List::All], Filter::kind(kind))?;
        page.counts.extend((count > 0).then_some(Count { kind, count }));
    }
    let mut room = fit_participants(&mut page, |page| (&mut page.current_scene, &mut page.omitted))?;
    let (plots, total) = reader.active_plots(10)?;
    let row = |plot: Entity| {
        let players_see = rows::players_see(reader, &plot, |fact| matches!(fact, Fact::Status(_) | Fact::Active(_)))?;
        Ok(Plot { id: plot.id, name: plot.name, status: plot.status, players_see })
    };
    page.active_plots = room.fill(plots.into_iter().map(row))?.0;
    page.omitted.note("activePlots", total, page.active_plots.len(), MORE_PLOTS);
    Ok(page)
}

/// Cuts the scene's participants to what fits, and returns the room that is left.
fn fit_participants<P: serde::Serialize>(
    page: &mut P,
    parts: fn(&mut P) -> (&mut Option<SceneRow>, &mut Omitted),
) -> Result<Room> {
    let all = parts(page).0.as_mut().map(|scene| std::mem::take(&mut scene.participants)).unwrap_or_default();
    let mut room = Room::beside(page)?;
    if let (Some(scene), omitted) = parts(page) {
        let total = all.len();
        scene.participants = room.fill(all.into_iter().map(Ok))?.0;
        omitted.note("participants", total, scene.participants.len(), "recall");
    }
    Ok(room)
}

pub fn present(reader: &Reader) -> Result<Present> {
    let scene = reader.current_scene()?;
    let place = scene.as_ref().and_then(|scene| scene.location.as_ref());
    let row = |entity: &Entity| rows::placed_entity(reader, entity);
    let description = Some(reader.world()?.world.description);
    let mut page = Present {
        world: Heading { description, updated_at: String::new(), ..heading(reader)? },
        current_scene: scene.as_ref().map(|scene| rows::scene(reader, scene)).transpose()?,
        location: place.map(row).transpose()?,
        now: reader.clock()?.show_now(),
        ..Present::default()
    };
    let mut room = fit_participants(&mut page, |page| (&mut page.current_scene, &mut page.omitted))?;
    let there = Vec::from_iter(place.map(|place| List::At(place.id)));
    let living = Filter::active(Kind::Character);
    let characters = reader.first(&there, living, 100)?;
    let (plots, plot_count) = reader.active_plots(25)?;
    let [mut characters, mut plots] = [&characters, &plots].map(|list| Some(list.iter().map(row)));
    while room.grow(&mut page.characters_at_location, &mut characters)?
        | room.grow(&mut page.active_plots, &mut plots)?
    {}
    let shown = page.characters_at_location.len();
    page.omitted.note("charactersAtLocation", reader.count(&there, living)?, shown, "search_entities with locationId");
    page.omitted.note("activePlots", plot_count, page.active_plots.len(), MORE_PLOTS);
    Ok(page)
}
