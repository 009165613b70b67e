//! The game master's desk. Its edits are the operations that the tools use, with their rules, warnings and journal.

mod batch;
mod doubts;
mod entity;
mod folders;
mod invites;
mod links;
mod proceedings;
mod recall;
mod revisions;
mod rows;
mod story;
mod world;

use axum::routing::MethodRouter;
use maud::{Markup, html};

use super::form::{self, Editor};
use super::page::{Page, Section};
use super::respond::{serves, takes};
use super::visit::{Reply, Visit, no_such_page};
use crate::base::error::Result;

fn at_desk<T>(visit: &Visit, work: impl FnOnce() -> Result<T>) -> Result<T> {
    if visit.has_desk() { work() } else { Err(no_such_page()) }
}

fn shows(page: fn(&Visit) -> Result<Markup>) -> MethodRouter {
    serves(move |visit| at_desk(visit, || page(visit)))
}

fn does(action: fn(&Visit) -> Result<Reply>) -> MethodRouter {
    takes(move |visit| at_desk(visit, || action(visit)))
}

fn edits(editor: &'static Editor) -> MethodRouter {
    serves(move |visit| at_desk(visit, || form::show(visit, editor)))
        .merge(takes(move |visit| at_desk(visit, || form::submit(visit, editor))))
}

pub fn new_world() -> MethodRouter {
    shows(world::new).merge(does(world::create))
}

pub fn routes() -> Vec<(&'static str, MethodRouter)> {
    vec![
        ("/desk", shows(|visit| visit.read(home))),
        ("/desk/new", edits(&entity::EDIT)),
        ("/desk/entities/{id}", edits(&entity::EDIT)),
        ("/desk/entities/{id}/paragraphs", edits(&entity::PARAGRAPHS)),
        ("/desk/entities/{id}/merge", edits(&entity::MERGE)),
        ("/desk/entities/{id}/delete", edits(&entity::DELETE)),
        ("/desk/entities/{id}/link", edits(&links::NEW)),
        ("/desk/entities/{id}/roll", does(entity::roll)),
        ("/desk/links/{id}", edits(&links::EDIT)),
        ("/desk/events/{id}", edits(&story::EVENT)),
        ("/desk/scenes/{id}", edits(&story::SCENE)),
        ("/desk/recaps/{id}", edits(&story::RECAP)),
        ("/desk/chat/{id}", edits(&story::CHAT)),
        ("/desk/world", edits(&world::EDIT)),
        ("/desk/scene", edits(&story::NEW_SCENE)),
        ("/desk/checkpoint", edits(&story::NEW_RECAP)),
        ("/desk/clock", edits(&story::CLOCK)),
        ("/desk/rows", edits(&rows::EDIT)),
        ("/desk/folders", shows(|visit| visit.read(folders::page))),
        ("/desk/folders/{id}", does(folders::open)),
        ("/desk/doubts", shows(|visit| visit.read(doubts::page))),
        ("/desk/doubts/{id}", does(doubts::settle)),
        ("/desk/history", shows(|visit| visit.read(revisions::page)).merge(does(revisions::rewind))),
        ("/desk/proceedings", shows(|visit| visit.read(proceedings::page))),
        ("/desk/recall", shows(recall::page)),
        ("/desk/invites", shows(invites::page).merge(does(|visit| form::submit(visit, &invites::NEW)))),
        ("/desk/invites/{id}", does(invites::end)),
    ]
}

fn home(page: &Page) -> Result<Markup> {
    let tasks = [
        ("new", "New entity", "A character, place, item, plot or note. To change one, open its page."),
        ("world", "The world", "Its name, summary and setting."),
        ("scene", "New scene", "Where the story is now, and who is there."),
        ("checkpoint", "New checkpoint", "A recap to resume from, and a save to go back to."),
        ("rows", "Hide, reveal or tell", "Many entities or events at once."),
        ("clock", "The clock", "Set it, or let time pass. Timers are on their entity’s form."),
        ("folders", "Hidden folders", "Open a folder of an import to the players."),
        ("doubts", "Doubtful passages", "What may give a secret away, after an import with --public."),
        ("history", "History", "Who changed what. Undo, redo, and load a checkpoint."),
        ("recall", "What the model is given", "Type a player’s message, and see what recall answers."),
        (
            "proceedings",
            "Referee, narrator and scribe",
            "What each was sent and answered lately, and what was dropped.",
        ),
        ("invites", "Invites", "A seat for each player, with a link and a QR code."),
    ];
    let main = html! {
        h1 { "Desk" }
        (revisions::undo_and_redo(page)?)
        ul.cards { @for (path, title, about) in tasks { li { p.name { a href={ (page.base) "/desk/" (path) } { (title) } } p.gist { (about) } } } }
    };
    page.frame("Desk", Some(Section::Desk), main)
}
