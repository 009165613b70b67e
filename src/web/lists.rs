//! Lists of entities: by kind, and as a tree of places.

use std::collections::{HashMap, VecDeque};

use maud::{Markup, html};

use super::page::{Page, Section};
use super::pager::{PAGE_SIZE, Pager};
use super::visit::no_such_page;
use crate::base::error::Result;
use crate::campaign::{Filter, List, Reader};
use crate::model::{Entity, EntityId, Kind};

/// Places that one page of the tree unfolds at most.
const UNFOLDED: usize = 250;

fn actions(page: &Page, kind: Kind) -> Markup {
    html! { @if page.visit.has_desk() { p.actions { (page.desk_link(format_args!("new?kind={kind}"), "New")) (page.desk_link(format_args!("rows?kind={kind}"), "Hide or reveal many")) } } }
}

pub fn of_kind(page: &Page, kind: Kind) -> Result<Markup> {
    let (section, filter) = (Section::Entities(kind), Filter::kind(kind));
    let total = page.reader.count(&[List::All], filter)?;
    let pager = Pager::new(page.visit, total, PAGE_SIZE);
    let main = html! {
        h1 { (section.title()) " " span.aside { (total) } }
        (actions(page, kind))
        @if total == 0 { p { "None yet." } }
        (page.cards(&page.reader.page(&[List::All], filter, pager.offset(), PAGE_SIZE)?))
        (pager.links(""))
    };
    page.frame(section.title(), Some(section), main)
}

pub fn places(page: &Page) -> Result<Markup> {
    let (reader, section, filter) = (page.reader, Section::Entities(Kind::Location), Filter::kind(Kind::Location));
    let outer = page.visit.number("under");
    let under = outer.map(|id| reader.entity(id)?.ok_or_else(no_such_page)).transpose()?;
    let total = match outer {
        Some(id) => reader.count(&Reader::inside(id), filter)?,
        None => reader.outermost_places(0, 0)?.1,
    };
    let pager = Pager::new(page.visit, total, PAGE_SIZE);
    let top = match outer {
        Some(id) => reader.page(&Reader::inside(id), filter, pager.offset(), PAGE_SIZE)?,
        None => reader.outermost_places(pager.offset(), PAGE_SIZE)?.0,
    };
    // Level by level, so that a large world shows its regions before one region's rooms.
    let (mut tree, mut room) = (Tree::default(), UNFOLDED);
    let mut waiting: VecDeque<Entity> = top.iter().cloned().collect();
    while let Some(place) = waiting.pop_front() {
        let count = reader.count(&Reader::inside(place.id), filter)?;
        if count <= room.min(PAGE_SIZE) && !tree.unfolded.contains_key(&place.id) {
            let mut inner = reader.first(&Reader::inside(place.id), filter, count)?;
            inner.retain(|inner| inner.container() == Some(place.id) && Some(inner.id) != outer);
            room -= count;
            waiting.extend(inner.iter().cloned());
            tree.unfolded.insert(place.id, inner);
        } else {
            tree.folded.insert(place.id, count);
        }
    }
    let main = html! {
        @if let Some(place) = &under { (page.breadcrumbs(place)?) h1 { "Places in " (page.link(place)) } } @else { h1 { (section.title()) } }
        (actions(page, Kind::Location))
        @if total == 0 { p { "None yet." } }
        div.tree { (tree.render(page, &top)) }
        (pager.links(&outer.map(|id| format!("under={id}&")).unwrap_or_default()))
    };
    page.frame(section.title(), Some(section), main)
}

#[derive(Default)]
struct Tree {
    unfolded: HashMap<EntityId, Vec<Entity>>,
    /// How many places are directly inside.
    folded: HashMap<EntityId, usize>,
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
