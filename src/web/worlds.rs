//! The list of worlds, and a world's front page.

use maud::{Markup, html};

use super::layout::{self, Page, Section, shown_name};
use super::{Site, markdown, timeline};
use crate::campaign::{EventQuery, Filter, List};
use crate::error::{Error, Result};
use crate::model::Kind;

const PLOTS: usize = 8;
const PINNED: usize = 30;
const EVENTS: usize = 5;

pub fn list(site: &Site) -> Result<Markup> {
    let worlds = site.campaign.each_world(&site.campaign.widest_audience(), |reader| {
        Ok((reader.world()?, reader.count(&[List::All], Filter::ANY)?))
    });
    let mut worlds = match worlds {
        // The save is not there yet.
        Err(Error::NotFound(_)) => Vec::new(),
        other => other?,
    };
    // By name, so that the list neither jumps about nor tells players of a secret write.
    worlds.sort_by_cached_key(|(info, _)| crate::model::text::fold(&info.world.name));
    let main = html! {
        h1 { "Worlds" }
        @if worlds.is_empty() { p { "There are none yet. Ask your game master to start one, or run " code { "rpg-worldstate demo" } "." } }
        ul.cards {
            @for (info, entities) in &worlds {
                li {
                    p.name { a href={ (site.root) "/worlds/" (info.id) } { (shown_name(&info.world.name)) } " " span.aside { (entities) " entries" } }
                    p.gist dir="auto" { (markdown::gist(&info.world.summary)) }
                }
            }
        }
    };
    Ok(layout::document(site, "Worlds", html! {}, main))
}

pub fn front(page: &Page) -> Result<Markup> {
    let reader = page.reader;
    let (world, scene, checkpoint) = (reader.world()?.world, reader.current_scene()?, reader.latest_checkpoint()?);
    let (plots, plot_count) = reader.active_plots(PLOTS)?;
    let mut pinned = reader.first(&[List::Pinned], Filter::ANY, PINNED)?;
    let more_pinned = reader.count(&[List::Pinned], Filter::ANY)? - pinned.len();
    pinned.retain(|entity| plots.iter().all(|plot| plot.id != entity.id));
    let events: Vec<_> = reader.events(&EventQuery::default())?.take(EVENTS).collect::<Result<_>>()?;
    let count = |kind: Kind| Ok((Section::Entities(kind), reader.count(&[List::All], Filter::kind(kind))?));
    let counts = [Kind::Location, Kind::Character, Kind::Item, Kind::Plot, Kind::Note]
        .into_iter()
        .map(count)
        .collect::<Result<Vec<_>>>()?;
    let main = html! {
        h1 dir="auto" { (shown_name(&world.name)) }
        div.lead { (markdown::render(&world.summary)) }
        div.columns {
            div {
                @if let Some(view) = &scene {
                    section.scene {
                        p.label { "Now" @if !view.scene.time.is_empty() { " · " (view.scene.time) } }
                        h2 dir="auto" { (view.scene.title) }
                        (markdown::render(&view.scene.summary))
                        p.aside {
                            @if let Some(place) = &view.location { "At " (page.link(place)) ". " }
                            @if !view.participants.is_empty() { "With " (page.links(&view.participants)) "." }
                        }
                    }
                }
                @if let Some(checkpoint) = &checkpoint {
                    h2 { "The story so far" }
                    (timeline::recap(checkpoint))
                }
                @if !events.is_empty() {
                    h2 { "Lately" }
                    (timeline::events(page, &events)?)
                    p { a href=(page.url(Section::Timeline)) { "The whole timeline →" } }
                }
                @if !world.description.is_empty() { h2 { "The setting" } (markdown::render(&world.description)) }
                h2 { "In this world" }
                ul.counts { @for (section, count) in counts { li { a href=(page.url(section)) { b { (count) } (section.title()) } } } }
            }
            div.side {
                @if !plots.is_empty() {
                    h2 { "Active plots" }
                    (page.cards(&plots, false))
                    @if plot_count > plots.len() { p { a href=(page.url(Section::Entities(Kind::Plot))) { (plot_count - plots.len()) " more →" } } }
                }
                @if !pinned.is_empty() {
                    h2 { "Pinned" }
                    @for entity in &pinned { p.name { (page.link(entity)) } (markdown::render(&crate::model::text::clip(&entity.description, 1_000))) }
                    @if more_pinned > 0 { p.aside { "And " (more_pinned) " more." } }
                }
            }
        }
    };
    page.frame("Front page", None, "", main)
}
