//! What a character knows by itself.

use maud::{Markup, html};

use super::page::Page;
use super::pager::{PAGE_SIZE, Pager};
use super::visit::no_such_page;
use super::{chronicle, snippet};
use crate::base::error::Result;
use crate::campaign::{Happening, Known};
use crate::model::Entity;
use crate::search::Searcher;

/// On the character's own page.
const FIRST: usize = 12;

fn title(page: &Page, character: &Entity) -> String {
    if page.reader.seat().is_some() { "Secrets that you know".into() } else { format!("What {} knows", character.name) }
}

fn list(page: &Page, known: &[Known]) -> Result<Markup> {
    Ok(html! {
        ul.plain.spaced {
            @for own in known {
                li {
                    @match own {
                        Known::Entity(entity) => (page.link(entity)),
                        Known::Link(link) => @if let [from, to] = &page.reader.entities([link.from, link.to])?[..] {
                            (page.link(from)) " " i { (link.relation) } " " (page.link(to))
                        },
                        Known::Event(event) => {
                            a href=(chronicle::url_at(page, &Happening::Event(event.clone()))) { (snippet::gist(&event.summary())) } (page.secret_mark(event.secret))
                        },
                    }
                }
            }
        }
    })
}

/// For the game master, and for the character's own seat.
pub fn in_short(page: &Page, searcher: &Searcher, character: &Entity) -> Result<Markup> {
    let (known, total) = page.reader.knowledge_of(searcher, character, 0, FIRST)?;
    Ok(html! {
        @if total > 0 {
            section.secret {
                h2.label { (title(page, character)) }
                (list(page, &known)?)
                @if total > FIRST { p { a.button href={ (page.entity_url(character.id)) "/knows" } { "All " (total) } } }
            }
        }
    })
}

pub fn page(page: &Page, searcher: &Searcher) -> Result<Markup> {
    let character = page.reader.entity(page.visit.id())?.ok_or_else(no_such_page)?;
    let pager = Pager::new(page.visit, page.reader.knowledge_of(searcher, &character, 0, 0)?.1, PAGE_SIZE);
    let (known, _) = page.reader.knowledge_of(searcher, &character, pager.offset(), PAGE_SIZE)?;
    let title = title(page, &character);
    page.frame(&title, None, html! { h1 dir="auto" { (title) } (list(page, &known)?) (pager.links("")) })
}
