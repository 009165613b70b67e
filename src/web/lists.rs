//! Lists of entities: by kind, as a tree of places, and as search results.

use std::collections::{HashMap, VecDeque};

use maud::{Markup, html};
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};

use super::layout::{PAGE_SIZE, Page, Section};
use super::{Parameters, Site, timeline};
use crate::campaign::{EntityQuery, EventQuery, Filter, List, Reader, Wording};
use crate::error::{Error, Result, not_found};
use crate::model::{Entity, Id, Kind};

/// Places that one page of the tree unfolds at most.
const UNFOLDED: usize = 250;
const EVENT_HITS: usize = 20;

pub fn of_kind(page: &Page, kind: Kind, parameters: &Parameters) -> Result<Markup> {
    let (section, filter) = (Section::Entities(kind), Filter::kind(kind));
    let (entities, total) = (
        page.reader.page(&[List::All], filter, parameters.offset(), PAGE_SIZE)?,
        page.reader.count(&[List::All], filter)?,
    );
    let main = html! {
        h1 { (section.title()) " " span.aside { (total) } }
        @if total == 0 { p { "None yet." } }
        (page.cards(&entities, false))
        (parameters.pager(total, ""))
    };
    page.frame(section.title(), Some(section), "", main)
}

pub fn places(page: &Page, parameters: &Parameters) -> Result<Markup> {
    let (reader, section, filter) = (page.reader, Section::Entities(Kind::Location), Filter::kind(Kind::Location));
    let under = parameters.under.map(|id| reader.entity(id)?.ok_or_else(|| not_found!("no such place"))).transpose()?;
    let (top, total) = match &under {
        Some(place) => (
            reader.page(&Reader::inside(place.id), filter, parameters.offset(), PAGE_SIZE)?,
            reader.count(&Reader::inside(place.id), filter)?,
        ),
        None => reader.outermost_places(parameters.offset(), PAGE_SIZE)?,
    };
    // Level by level, so that a large world shows its regions before one region's rooms.
    let (mut tree, mut room) = (Tree::default(), UNFOLDED);
    let mut waiting: VecDeque<Entity> = top.iter().cloned().collect();
    while let Some(place) = waiting.pop_front() {
        let count = reader.count(&Reader::inside(place.id), filter)?;
        if count <= room.min(PAGE_SIZE) && !tree.unfolded.contains_key(&place.id) {
            let mut inner = reader.first(&Reader::inside(place.id), filter, count)?;
            inner.retain(|inner| inner.container() == Some(place.id) && Some(inner.id) != parameters.under);
            room -= count;
            waiting.extend(inner.iter().cloned());
            tree.unfolded.insert(place.id, inner);
        } else {
            tree.folded.insert(place.id, count);
        }
    }
    let main = html! {
        @if let Some(place) = &under { (page.breadcrumbs(place)?) h1 { "Places in " (page.link(place)) } } @else { h1 { (section.title()) } }
        @if total == 0 { p { "None yet." } }
        div.tree { (tree.render(page, &top)) }
        (parameters.pager(total, &parameters.under.map(|id| format!("under={id}&")).unwrap_or_default()))
    };
    page.frame(section.title(), Some(section), "", main)
}

#[derive(Default)]
struct Tree {
    unfolded: HashMap<Id, Vec<Entity>>,
    /// How many places are directly inside.
    folded: HashMap<Id, usize>,
}

impl Tree {
    fn render(&self, page: &Page, places: &[Entity]) -> Markup {
        html! {
            ul {
                @for place in places {
                    li {
                        (page.link(place))
                        @if let Some(count) = self.folded.get(&place.id) { " " a.more href={ "?under=" (place.id) } { (count) " inside →" } }
                        @if let Some(inner) = self.unfolded.get(&place.id).filter(|inner| !inner.is_empty()) { (self.render(page, inner)) }
                    }
                }
            }
        }
    }
}

pub fn search(site: &Site, world: Id, parameters: &Parameters) -> Result<Markup> {
    let (audience, words) = (site.campaign.widest_audience(), parameters.q.as_deref().unwrap_or_default().trim());
    let entities = EntityQuery { offset: parameters.offset(), limit: PAGE_SIZE, ..EntityQuery::default() };
    let events = EventQuery { before: parameters.event, ..EventQuery::default() };
    let wording = Wording::Text { words: words.into(), name: None };
    let kept = format!("q={}&", utf8_percent_encode(words, NON_ALPHANUMERIC));
    site.campaign.search(world, &audience, |reader, searcher| {
        let page = Page::new(site, reader);
        let results = reader.search_entities(searcher, &wording, &entities).and_then(|found| {
            let hits: Vec<_> = reader.search_events(searcher, words, &events)?.take(EVENT_HITS + 1).collect::<Result<_>>()?;
            Ok(html! {
                @if found.total == 0 && hits.is_empty() && !words.is_empty() { p { "Nothing matches “" (words) "”." } }
                @if parameters.event.is_none() { (page.cards(&found.entities, true)) (parameters.pager(found.total, &kept)) }
                @if !hits.is_empty() && parameters.offset() == 0 {
                    h2 { "Events" }
                    (timeline::events(&page, &hits[..hits.len().min(EVENT_HITS)])?)
                    @if let Some(next) = hits.get(EVENT_HITS) { p { a href={ "?" (kept) "event=" (next.id + 1) } { "Older events →" } } }
                }
            })
        });
        let results = results.or_else(|error| if let Error::Refused(_) = error { Ok(html! { p { "That is too many words to search for." } }) } else { Err(error) })?;
        page.frame("Search", None, words, html! { h1 { "Search" } (results) })
    })
}
