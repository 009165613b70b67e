//! Going through what an import was unsure of.

use maud::{Markup, html};

use crate::base::error::Result;
use crate::campaign::Doubtful;
use crate::web::form;
use crate::web::page::{Page, Section};
use crate::web::pager::{PAGE_SIZE, Pager};
use crate::web::receipts::Saved;
use crate::web::visit::{Reply, Visit};

pub fn page(page: &Page) -> Result<Markup> {
    let imported = page.reader.imported()?;
    let notes = imported.doubtful();
    let pager = Pager::new(page.visit, notes.len(), PAGE_SIZE);
    let main = html! {
        h1 { "Doubtful passages " span.aside { (notes.len()) } }
        @if notes.is_empty() { p { "There are none to check." } }
        ul.cards { @for own in notes.iter().skip(pager.offset()).take(PAGE_SIZE) { (note(page, own)) } }
        (pager.links(""))
    };
    page.frame("Doubtful passages", Some(Section::Desk), main)
}

fn note(page: &Page, Doubtful { provenance, entity, doubts }: &Doubtful) -> Markup {
    html! {
        li id={ "doubts-" (provenance.id) } {
            p.name { (page.link(entity)) " " span.aside { (provenance.path) } }
            @for doubt in doubts {
                blockquote dir="auto" { (doubt.passage) }
                p.aside { @if doubt.is_public { "Players can read it: " } @else { "It was imported as hidden: " } (doubt.reason) "." }
            }
            div.actions {
                (page.desk_link(format_args!("entities/{}/paragraphs?review", entity.id), "Move paragraphs"))
                (page.desk_link(format_args!("entities/{}", entity.id), "Edit or hide"))
                (form::button(&format!("{}/desk/doubts/{}", page.base, provenance.id), "Mark as checked", &[]))
            }
        }
    }
}

pub fn settle(visit: &Visit) -> Result<Reply> {
    form::act(visit, &format!("{}/desk/doubts", visit.base()), || {
        Ok(Saved::new("Checked.", visit.campaign.settle_doubts(visit.world, visit.id())?.warnings))
    })
}
