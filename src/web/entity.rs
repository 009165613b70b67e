//! An entity's page.

use maud::{Markup, html};

use super::graph::{self, Edge};
use super::page::{Page, Section};
use super::pager::{PAGE_SIZE, Pager};
use super::pieces::{byline, off_stage_mark, shown_name};
use super::visit::no_such_page;
use super::{chronicle, form, history, knowledge, seat, sheet};
use crate::base::error::Result;
use crate::campaign::{Filter, Happening, Reader};
use crate::model::{Entity, EntityId, Kind, Link};
use crate::recall::latest_events_about;
use crate::search::Searcher;

const EVENTS: usize = 10;
/// Links are counted only so far beyond the page.
const COUNTED_LINKS: usize = 500;

pub fn page(page: &Page, searcher: &Searcher, id: EntityId) -> Result<Markup> {
    let (reader, asked) = (page.reader, page.visit.number("page").unwrap_or(1) as usize);
    let entity = reader.entity(id)?.ok_or_else(no_such_page)?;
    let links: Vec<Link> =
        reader.links(id)?.take(asked.saturating_mul(PAGE_SIZE).saturating_add(COUNTED_LINKS)).collect::<Result<_>>()?;
    let mut counts = Vec::new();
    for kind in Section::KINDS {
        counts.push((kind, reader.count(&Reader::inside(id), Filter::kind(kind))?));
    }
    let pager = Pager::new(page.visit, counts.iter().map(|(_, count)| *count).fold(links.len(), usize::max), PAGE_SIZE);
    let mut events = latest_events_about(reader, searcher, &entity, None, EVENTS + 1)?;
    let told = events.iter().filter(|event| event.rolls().is_empty()).count();
    let has_more_events = events.len() > EVENTS;
    events.truncate(events.len() - usize::from(told > EVENTS));

    let main = html! {
        (page.breadcrumbs(&entity)?)
        h1 dir="auto" { (shown_name(&entity.name)) (page.secret_mark(entity.secret)) }
        p.byline { (byline(&entity, true)) @if entity.pinned { " · pinned" } (off_stage_mark(&entity)) }
        (actions(page, &entity))
        div.columns {
            div.side {
                (sheet::facts(page, &entity)?)
                @if reader.seat() == Some(id) { (seat::dice(page)?) }
                @for (kind, count) in counts { (contents(page, &entity, (kind, count), pager)?) }
                (believed_inside(page, &entity)?)
            }
            div {
                @if !entity.description.is_empty() { h2 { "About" } }
                @if page.visit.has_desk() && Reader::is_table(&entity) {
                    (form::button(&format!("{}/desk/entities/{id}/roll", page.base), "Roll", &[]))
                }
                (page.prose(&entity.description, Some(id))?)
                (page.gm_notes(&entity.gm_notes)?)
                @if entity.kind == Kind::Character { (knowledge::in_short(page, searcher, &entity)?) }
                (relationships(page, &entity, &links, pager)?)
                @if !events.is_empty() {
                    h2 { "Events" }
                    (chronicle::entries(page, &Vec::from_iter(events.into_iter().map(Happening::Event)))?)
                    @if has_more_events { p { a.button href={ (page.url(Section::Chronicle)) "?about=" (id) } { "All its events" } } }
                }
            }
        }
        (pager.links(""))
        @if reader.is_game_master() { (history::of_entity(page, &entity)?) }
    };
    page.frame(&entity.name, Some(Section::Entities(entity.kind)), main)
}

fn actions(page: &Page, entity: &Entity) -> Markup {
    let editors = [
        ("", "Edit"),
        ("/paragraphs", "Move paragraphs"),
        ("/link", "Add a link"),
        ("/merge", "Merge"),
        ("/delete", "Delete"),
    ];
    html! {
        @if page.reader.is_game_master() {
            p.actions {
                @for (path, label) in editors { (page.desk_link(format_args!("entities/{}{path}", entity.id), label)) }
                @if entity.kind == Kind::Character { " " (page.preview_link(entity.id, "See as this character")) }
            }
        }
    }
}

/// Each kind has pages of its own, so that a crowd does not push the places off the first.
fn contents(page: &Page, entity: &Entity, (kind, count): (Kind, usize), pager: Pager) -> Result<Markup> {
    if count <= pager.offset() {
        return Ok(html! {});
    }
    let inside = page.reader.page(&Reader::inside(entity.id), Filter::kind(kind), pager.offset(), PAGE_SIZE)?;
    Ok(html! {
        h2 {
            @if entity.kind == Kind::Location { (Section::Entities(kind).title()) " here" } @else { "Carries" }
            @if count > PAGE_SIZE { " " span.aside { (count) } }
        }
        ul.plain.inside { @for inner in &inside { li { (page.link(inner)) } } }
    })
}

/// What has left off stage.
fn believed_inside(page: &Page, entity: &Entity) -> Result<Markup> {
    let inside = Reader::inside(entity.id);
    let believed = if page.reader.is_game_master() {
        page.reader.as_player().first(&inside, Filter::ANY, COUNTED_LINKS)?
    } else {
        Vec::new()
    };
    let mut gone = page.reader.entities(believed.iter().map(|inner| inner.id))?;
    gone.retain(|inner| inner.container() != Some(entity.id) && inner.location != Some(entity.id));
    Ok(html! { @if !gone.is_empty() { p.aside { "Players wrongly believe these to be here: " (page.links(&gone)) } } })
}

fn relationships(page: &Page, entity: &Entity, links: &[Link], pager: Pager) -> Result<Markup> {
    let mut edges = Vec::new();
    for link in links.iter().skip(pager.offset()).take(PAGE_SIZE) {
        let outgoing = link.from == entity.id;
        edges.extend(page.reader.entity(if outgoing { link.to } else { link.from })?.map(|other| Edge {
            link,
            other,
            outgoing,
        }));
    }
    Ok(html! {
        @if !edges.is_empty() {
            h2 { "Relationships" }
            @if pager.is_first() { (graph::draw(page, entity, &edges, (links.len(), links.len() > COUNTED_LINKS))) }
            ul.plain.spaced { @for edge in &edges { (sentence(page, entity, edge)?) } }
        }
    })
}

fn sentence(page: &Page, entity: &Entity, edge: &Edge) -> Result<Markup> {
    let (own, other, knowers) =
        (shown_name(&entity.name), page.link(&edge.other), page.reader.entities(edge.link.known_by.iter().copied())?);
    Ok(html! {
        li {
            @if edge.outgoing { (own) " " i { (edge.link.relation) } " " (other) } @else { (other) " " i { (edge.link.relation) } " " (own) }
            @if edge.link.secret { " " span.mark { @if page.reader.seat().is_some() { "a secret you know" } @else { "secret link" } } }
            @if !knowers.is_empty() { span.aside { " known by " (page.links(&knowers)) } }
            (page.desk_link(format_args!("links/{}", edge.link.id), "Edit"))
        }
    })
}
