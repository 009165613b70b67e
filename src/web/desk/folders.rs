//! Opening a folder of an import to the players.

use maud::{Markup, html};

use crate::base::error::Result;
use crate::web::form;
use crate::web::page::{Page, Section};
use crate::web::pager::{PAGE_SIZE, Pager};
use crate::web::receipts::Saved;
use crate::web::visit::{Reply, Visit};

pub fn page(page: &Page) -> Result<Markup> {
    let folders = page.reader.closed_folders()?;
    let pager = Pager::new(page.visit, folders.len(), PAGE_SIZE);
    let main = html! {
        h1 { "Hidden folders" }
        p { "An import hides the notes that are not marked for players. Opening a folder shows them, apart from their marked secrets." }
        @if folders.is_empty() { p { "There are none." } }
        ul.cards {
            @for ((root, folder), count) in folders.iter().skip(pager.offset()).take(PAGE_SIZE) {
                li {
                    p.name dir="auto" { @if folder.is_empty() { "All of import " (root + 1) } @else { (folder) } " " span.aside { (count) " hidden" } }
                    (form::button(&format!("{}/desk/folders/{root}", page.base), "Open to players", &[("folder", folder.clone())]))
                }
            }
        }
        (pager.links(""))
    };
    page.frame("Hidden folders", Some(Section::Desk), main)
}

pub fn open(visit: &Visit) -> Result<Reply> {
    form::act(visit, &format!("{}/desk/folders", visit.base()), || {
        let opened = visit.campaign.open_folder(
            visit.world,
            visit.id::<u64>() as usize,
            visit.typed.get("folder").map_or("", String::as_str),
        )?;
        Ok(Saved::new(&format!("Players can now read {} more notes.", opened.value), opened.warnings))
    })
}
