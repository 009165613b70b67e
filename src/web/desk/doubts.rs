//! Going through what an import was unsure of.

use maud::{Markup, html};

use crate::base::error::Result;
use crate::model::Provenance;
use crate::web::form;
use crate::web::page::{Page, Section};
use crate::web::pager::{PAGE_SIZE, Pager};
use crate::web::receipts::Saved;
use crate::web::visit::{Reply, Visit};

pub fn page(page: &Page) -> Result<Markup> {
    let pager = Pager::new(page.visit, page.reader.doubtful(0, 0)?.1, PAGE_SIZE);
    let (provenances, total) = page.reader.doubtful(pager.offset(), PAGE_SIZE)?;
    let main = html! {
        h1 { "Doubtful passages " span.aside { (total) } }
        @if total == 0 { p { "There are none to check." } }
        ul.cards { @for provenance in &provenances { (note(page, provenance)?) } }
        (pager.links(""))
    };
    page.frame("Doubtful passages", Some(Section::Desk), main)
}

fn note(page: &Page, provenance: &Provenance) -> Result<Markup> {
    let Some(entity) = page.reader.entities(provenance.outcome.entity())?.pop() else { return Ok(html! {}) };
    Ok(html! {
        li id={ "doubts-" (provenance.id) } {
            p.name { (page.link(&entity)) " " span.aside { (provenance.path) } }
            @for doubt in &provenance.doubts {
                blockquote dir="auto" { (doubt.passage) }
                p.aside { @if doubt.is_public { "It was imported as public: " } @else { "It was imported as hidden: " } (doubt.reason) "." }
            }
            div.actions {
                (page.desk_link(format_args!("entities/{}/paragraphs", entity.id), "Move paragraphs"))
                (page.desk_link(format_args!("entities/{}", entity.id), "Edit or hide"))
                (form::button(&format!("{}/desk/doubts/{}", page.base, provenance.id), "Mark as checked", &[]))
            }
        }
    })
}

pub fn settle(visit: &Visit) -> Result<Reply> {
    form::act(visit, &format!("{}/desk/doubts", visit.base()), || {
        Ok(Saved::new("Checked.", visit.campaign.settle_doubts(visit.world, visit.id())?.warnings))
    })
}
