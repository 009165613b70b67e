//! A world's history, and moving through it.

use maud::{Markup, html};

use crate::base::error::{Error, Result, refusal};
use crate::campaign::{Revision, Target};
use crate::model::{Checkpoint, CheckpointId, Id, RevisionId, text};
use crate::web::page::{Page, Section};
use crate::web::pager::PAGE_SIZE;
use crate::web::pieces::{shown_name, time};
use crate::web::receipts::Saved;
use crate::web::visit::{Reply, Visit};
use crate::web::{form, history};

/// It moves the world only from where this page saw it.
fn button(page: &Page, label: &str, name: &str, value: impl Id) -> Result<Markup> {
    let values = [("from", page.reader.world()?.revision.to_string()), (name, value.to_string())];
    Ok(form::button(&format!("{}/desk/history", page.base), label, &values))
}

pub fn undo_and_redo(page: &Page) -> Result<Markup> {
    Ok(html! {
        div.actions {
            @if let Some(last) = page.reader.undoable()? { (button(page, &format!("Undo: {}", text::clip(&last.summary, 60)), "steps", 1)?) }
            @if let Some(next) = page.reader.redoable()? { (button(page, &format!("Redo: {}", text::clip(&next.summary, 60)), "revision", next.number)?) }
        }
    })
}

pub fn page(page: &Page) -> Result<Markup> {
    let (reader, last) = (page.reader, page.visit.number("revision").unwrap_or(RevisionId::MAX));
    let revisions: Vec<Revision> = reader.revisions(last)?.take(PAGE_SIZE + 1).collect::<Result<_>>()?;
    let (head, checkpoints) = (
        reader.world()?.revision,
        reader.checkpoints(CheckpointId::MAX)?.take(PAGE_SIZE).collect::<Result<Vec<Checkpoint>>>()?,
    );
    let main = html! {
        h1 { "History" }
        p { "Going back destroys nothing: what is undone stays in this list, and you can return to it." }
        (undo_and_redo(page)?)
        @if !checkpoints.is_empty() {
            h2 { "Checkpoints" }
            ul.plain {
                @for checkpoint in &checkpoints {
                    li {
                        @if reader.can_load(checkpoint.id)? { (button(page, &format!("Load: {}", text::clip(&checkpoint.title, 60)), "checkpoint", checkpoint.id)?) }
                        @else { (shown_name(&checkpoint.title)) ", which was imported or copied, and cannot be loaded" }
                        " " span.aside { (time(checkpoint.created_at)) }
                    }
                }
            }
        }
        h2 { "Changes" }
        ol.cards {
            @for revision in revisions.iter().take(PAGE_SIZE) {
                li.inactive[revision.abandoned] id={ "revision-" (revision.number) } {
                    (history::heading(page, revision)?)
                    @if revision.number == head { p { b { "The world is here." } } } @else { (button(page, &format!("Go to revision {}", revision.number), "revision", revision.number)?) }
                }
            }
        }
        @if let Some(next) = revisions.get(PAGE_SIZE) { nav.pager aria-label="Pages" { a href={ "?revision=" (next.number) } { "Older" } } }
    };
    page.frame("History", Some(Section::Desk), main)
}

pub fn rewind(visit: &Visit) -> Result<Reply> {
    let number = |name: &str| visit.typed.get(name).and_then(|value| value.parse::<u64>().ok());
    let target = number("steps")
        .map(Target::Steps)
        .or(number("revision").map(RevisionId).map(Target::Revision))
        .or(number("checkpoint").map(CheckpointId).map(Target::Checkpoint));
    let (from, target) =
        number("from").zip(target).ok_or_else(|| refusal!("The form is not whole.", hint = "Open its page again."))?;
    form::act(visit, &format!("{}/desk/history", visit.base()), || {
        let (mut warnings, mut way_back) = (Vec::new(), html! {});
        let told = visit.campaign.only_at(visit.world, RevisionId(from)).rewind(visit.world, target, None, |rewound| {
            warnings = rewound.warnings;
            let values = [("from", rewound.revision.to_string()), ("revision", rewound.previous_revision.to_string())];
            way_back = form::button(&format!("{}/desk/history", visit.base()), "Back to where you were", &values);
            Ok(match &rewound.undone[..] {
                [] => format!("The world is at revision {}.", rewound.revision),
                [only] => format!("Undone: {only}"),
                _ => format!("Undid {} changes.", rewound.undone_count),
            })
        });
        match told {
            Err(error @ (Error::Busy(_) | Error::Overtaken)) => Ok(Saved::new(&error.to_string(), Vec::new())),
            told => Ok(Saved { notice: html! { p { (told?) } (way_back) }, ..Saved::new("", warnings) }),
        }
    })
}
