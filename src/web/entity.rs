//! An entity's page.

use maud::{Markup, html};
use serde_json::Value;

use super::graph::{self, Edge};
use super::layout::{PAGE_SIZE, Page, Section, byline, date, gm_notes, secret_mark, shown_name};
use super::{Parameters, markdown, timeline};
use crate::campaign::{Filter, Reader};
use crate::error::{Result, not_found};
use crate::model::{Entity, Fact, Id, Kind, text};
use crate::rows::changed_fields;

const EVENTS: usize = 10;
const VERSIONS: usize = 10;

impl Page<'_> {
    pub fn breadcrumbs(&self, entity: &Entity) -> Result<Markup> {
        let path = self.reader.path(entity)?;
        Ok(
            html! { @if !path.is_empty() { nav.path aria-label="Whereabouts" { @for outer in &path { span { (self.link(outer)) } " " } } } },
        )
    }
}

pub fn page(page: &Page, id: Id, parameters: &Parameters) -> Result<Markup> {
    let reader = page.reader;
    let entity = reader.entity(id)?.ok_or_else(|| not_found!("no such entity"))?;
    let contents = reader.page(&Reader::inside(id), Filter::ANY, parameters.offset(), PAGE_SIZE)?;
    let (content_count, link_count) = (reader.count(&Reader::inside(id), Filter::ANY)?, reader.links(id)?.count());
    let mut edges = Vec::new();
    for link in reader.links(id)?.skip(parameters.offset()).take(PAGE_SIZE) {
        let link = link?;
        let outgoing = link.from == id;
        edges.extend(reader.entity(if outgoing { link.to } else { link.from })?.map(|other| Edge {
            link,
            other,
            outgoing,
        }));
    }
    let events: Vec<_> = reader.events_of(id)?.take(EVENTS + 1).collect::<Result<_>>()?;
    let knowers = reader.entities(entity.known_by.iter().copied())?;

    let main = html! {
        (page.breadcrumbs(&entity)?)
        h1 dir="auto" { (shown_name(&entity.name)) (secret_mark(entity.secret)) }
        p.byline { (byline(&entity, true)) @if entity.pinned { " · pinned" } }
        div.columns {
            div {
                (markdown::render(&entity.description))
                (gm_notes(&entity.gm_notes))
                @if !edges.is_empty() {
                    h2 { "Relationships" }
                    (graph::draw(page, &entity, &edges))
                    ul.plain { @for edge in &edges { (sentence(page, &entity, edge)?) } }
                }
                @if !events.is_empty() {
                    h2 { "Events" }
                    (timeline::events(page, &events[..events.len().min(EVENTS)])?)
                    @if events.len() > EVENTS { p { a href={ (page.url(Section::Timeline)) "?about=" (id) } { "All its events →" } } }
                }
            }
            div.side {
                dl {
                    @if !entity.aliases.is_empty() { dt { "Also called" } dd { (entity.aliases.join(", ")) } }
                    @if !knowers.is_empty() { dt { "Known by" } dd { (page.links(&knowers)) } }
                    @for attribute in entity.attributes.iter().filter(|attribute| !attribute.is_unset()) {
                        dt { (attribute.name) }
                        dd { (attribute.text()) @if let Some(max) = &attribute.max { " of " (max) } }
                    }
                    @for timer in &entity.timers { dt { (timer.name) } dd { (reader.clock()?.show(timer.at)) } }
                    @if !entity.tags.is_empty() { dt { "Tags" } dd { (entity.tags.join(", ")) } }
                }
                @if !entity.hidden.is_empty() {
                    h2 { "Players see " span.mark { "hidden" } }
                    dl { @for fact in entity.players_see() { dt { (fact.topic()) } dd { (believed(page, fact)?) } } }
                }
                @for group in contents.chunk_by(|a, b| a.kind == b.kind) {
                    h2 { @if entity.kind == Kind::Location { (Section::Entities(group[0].kind).title()) " here" } @else { "Carries" } }
                    ul.plain { @for inner in group { li { (page.link(inner)) } } }
                }
            }
        }
        (parameters.pager(content_count.max(link_count), ""))
        @if reader.is_game_master() { (history(reader, id, parameters)?) }
    };
    page.frame(&entity.name, Some(Section::Entities(entity.kind)), "", main)
}

fn believed(page: &Page, fact: &Fact) -> Result<Markup> {
    let reader = page.reader;
    Ok(match fact {
        _ if fact.is_unset() => html! { "nothing" },
        Fact::Status(text) | Fact::Role(text) => html! { (text) },
        Fact::Active(active) => html! { @if *active { "yes" } @else { "no" } },
        Fact::Whereabouts(whereabouts) => page.links(&reader.entities(whereabouts.container())?),
        Fact::Attribute(attribute) => html! { (attribute.text()) },
        Fact::Timer(_, at) => html! { (reader.when(*at)?.unwrap_or_default()) },
    })
}

fn sentence(page: &Page, entity: &Entity, edge: &Edge) -> Result<Markup> {
    let (own, other, knowers) =
        (shown_name(&entity.name), page.link(&edge.other), page.reader.entities(edge.link.known_by.iter().copied())?);
    Ok(html! {
        li {
            @if edge.outgoing { (own) " " i { (edge.link.relation) } " " (other) } @else { (other) " " i { (edge.link.relation) } " " (own) }
            @if edge.link.secret { " " span.mark { "secret link" } }
            @if !knowers.is_empty() { span.aside { " known by " (page.links(&knowers)) } }
        }
    })
}

fn history(reader: &Reader, id: Id, parameters: &Parameters) -> Result<Markup> {
    let versions: Vec<_> = reader
        .versions(&format!("#{id}"), parameters.revision.unwrap_or(u64::MAX))?
        .take(VERSIONS + 1)
        .collect::<Result<_>>()?;
    let shown = |value: &Value| match value {
        Value::Null => "nothing".into(),
        value => text::clip(&value.as_str().map_or_else(|| value.to_string(), Into::into), 400).into_owned(),
    };
    Ok(html! {
        @if !versions.is_empty() {
            section.history #history {
                h2 { "History" }
                @for version in versions.iter().take(VERSIONS) {
                    @let revision = &version.revision;
                    p.aside { "Revision " (revision.number) " · " (date(revision.created_at)) @if revision.abandoned { " · " b { "undone" } } }
                    @if version.before.is_none() {
                        p { "Created." }
                    } @else {
                        dl { @for (field, from, to) in changed_fields(reader, version)? { dt { (field) } dd { del { (shown(&from)) } " → " ins { (shown(&to)) } } } }
                    }
                }
                @if let Some(next) = versions.get(VERSIONS) { p { a href={ "?revision=" (next.revision.number) "#history" } { "Older →" } } }
            }
        }
    })
}
