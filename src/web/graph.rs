//! An entity's relationships as a diagram. The browser lays it out, so labels wrap and never shrink.

use maud::{Markup, html};

use super::page::Page;
use super::pieces::shown_name;
use crate::model::{Entity, Link, text};

const DRAWN: usize = 12;
const NAME_CHARACTERS: usize = 70;

pub struct Edge<'a> {
    pub link: &'a Link,
    pub other: Entity,
    pub outgoing: bool,
}

/// Long names often differ only at their ends.
fn fitted(name: &str) -> String {
    let (name, half) = (shown_name(name), NAME_CHARACTERS / 2);
    match name.char_indices().nth_back(half).filter(|_| name.chars().count() > NAME_CHARACTERS) {
        Some((end, _)) => format!("{}…{}", text::prefix(&name, half), &name[end..]),
        None => name,
    }
}

/// The list below it has the same links, for the keyboard and for screen readers.
pub fn draw(page: &Page, entity: &Entity, edges: &[Edge], (total, is_at_least): (usize, bool)) -> Markup {
    let mut drawn: Vec<&Edge> = edges.iter().take(DRAWN).collect();
    drawn.sort_by_key(|edge| edge.outgoing);
    let (left, right) = drawn.split_at(drawn.len() / 2);
    html! {
        figure.graph {
            div.drawing aria-hidden="true" {
                ul.left { @for edge in left { (node(page, edge)) } }
                p.centre dir="auto" { (fitted(&entity.name)) }
                ul.right { @for edge in right { (node(page, edge)) } }
            }
            @if total > DRAWN { figcaption.aside { "The diagram has " (DRAWN) " of " @if is_at_least { "at least " } (total) " links. The list has them all." } }
        }
    }
}

/// Reads in the order of the link's sentence: "Pim, works for", but "owes money to, Maltby".
fn node(page: &Page, edge: &Edge) -> Markup {
    let relation = html! { i { (fitted(&edge.link.relation)) } };
    html! {
        li.hidden[edge.link.secret || edge.other.secret].outgoing[edge.outgoing] {
            a href=(page.entity_url(edge.other.id)) tabindex="-1" dir="auto" {
                @if edge.outgoing { (relation) } span { (fitted(&edge.other.name)) } @if !edge.outgoing { (relation) }
            }
        }
    }
}
