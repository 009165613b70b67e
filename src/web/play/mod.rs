//! Playing with the server's own game master: what the page's forms do.

mod story;

use axum::routing::MethodRouter;
use maud::Markup;

use super::form::{self, Control, Field, Sheet, Trouble, Typed};
use super::layout;
use super::page::Section;
use super::receipts::Saved;
use super::respond::{serves, takes};
use super::site::Role;
use super::visit::{Reply, Visit, no_such_page};
use crate::base::error::{Result, refuse};
use crate::campaign::Attempt;
use crate::model::{limits, text};
use crate::play::{Order, Sender};

pub use self::story::page;

pub fn routes() -> Vec<(&'static str, MethodRouter)> {
    vec![("/play", serves(page).merge(takes(act)))]
}

fn act(visit: &Visit) -> Result<Reply> {
    let (queues, sender) = visit.player().ok_or_else(no_such_page)?;
    let (back, character) = visit.read(|page| Ok((page.url(Section::Play), page.reader.seat())))?;
    let typed = Typed::new(&visit.typed);
    form::act(visit, &back, || {
        match (typed.get("do"), sender) {
            ("stop", _) => queues.stop(visit.world, sender),
            ("undo", Sender::Owner) => queues.undo(visit.world)?,
            ("retell", Sender::Owner) => queues.send(visit.world, sender, Order::retelling())?,
            ("begin", Sender::Owner) => queues.send(visit.world, sender, Order::default())?,
            ("", _) => {
                visit.campaign.count_message()?;
                queues.send(
                    visit.world,
                    sender,
                    Order::of(vec![Attempt { character, text: typed.get("message").trim().into() }]),
                )?;
            }
            _ => return Err(no_such_page()),
        }
        Ok(Saved::quiet())
    })
}

fn new_game_sheet(visit: &Visit) -> Sheet {
    let fields = vec![
        Field::new("name", "Name", Control::Line, ""),
        Field::new("premise", "Premise", Control::Text(5), "")
            .hint("A few lines: where it is set, whom you play, and what kind of story you want. The game master invents the rest."),
    ];
    Sheet { submit: "Begin", ..Sheet::new("A new game", format!("{}/", visit.root), fields) }
}

pub fn new_game_form(visit: &Visit) -> Markup {
    form::inline(&new_game_sheet(visit), &format!("{}/new-game", visit.root))
}

pub fn new_game(visit: &Visit) -> Result<Reply> {
    let may_found = visit.role == Role::Owner && visit.campaign.only_world().is_none();
    let (queues, sender) = visit.player().filter(|_| may_found).ok_or_else(no_such_page)?;
    let typed = Typed::new(&visit.typed);
    let made = form::act(visit, "", || {
        let premise = typed.get("premise");
        if text::is_blank(premise) || premise.chars().count() > limits::TEXT {
            refuse!(at = "premise", "Write a few lines, and at most {} characters.", limits::TEXT);
        }
        let world = queues.host.found_world(typed.get("name"), premise)?;
        queues.send(world, sender, Order::default())?;
        Ok(Saved { next: Some(format!("{}/play", visit.in_world(world).base())), ..Saved::quiet() })
    });
    made.or_else(|error| {
        let trouble = Trouble::refused(visit, &error);
        let main = form::body(visit, &new_game_sheet(visit), Some(&trouble));
        Ok(Reply::Page(trouble.status, layout::document(visit, "A new game", maud::html! {}, main)))
    })
}
