//! The first page: the list of worlds, or a seat's own sheet.

use maud::{Markup, html};

use super::pieces::shown_name;
use super::site::Role;
use super::visit::Visit;
use super::{entity, front, layout, play, snippet};
use crate::base::error::Result;
use crate::base::refusal::Ground;
use crate::campaign::{Filter, List};

pub fn home(visit: &Visit) -> Result<Markup> {
    let Some(world) = visit.campaign.only_world().filter(|_| matches!(visit.role, Role::Seat | Role::Owner)) else {
        return list(visit);
    };
    if visit.player().is_some() {
        return play::page(&visit.in_world(world));
    }
    visit.in_world(world).search(|page, searcher| match page.reader.seat() {
        Some(character) => entity::page(page, searcher, character),
        None => front::page(page),
    })
}

fn list(visit: &Visit) -> Result<Markup> {
    let worlds = visit.campaign.each_world(&visit.campaign.widest_audience(), |reader| {
        Ok((reader.world()?, reader.count(&[List::All], Filter::ANY)?))
    });
    let mut worlds = match worlds {
        // The save is not there yet.
        Err(missing) if missing.ground() == Some(Ground::NotFound) => Vec::new(),
        other => other?,
    };
    // By name, so that the list neither jumps about nor tells players of a secret write.
    worlds.sort_by_cached_key(|(info, _)| crate::model::text::fold(&info.world.name));
    let main = html! {
        h1 { "Worlds" }
        @if visit.role == Role::Owner {}
        @else if worlds.is_empty() && visit.campaign.is_for_players() {
            p { "There are none yet. Ask your game master to start one." }
        } @else if worlds.is_empty() {
            p { "There are none yet. Start one here or in your chat client, or run " code { "rpg-worldstate demo" } " or " code { "rpg-worldstate import" } "." }
        }
        @if visit.has_desk() { p.actions { a.action href={ (visit.root) "/new-world" } { "Start a world" } } }
        ul.cards { @for (info, entities) in &worlds {
                li {
                    p.name { a href={ (visit.root) "/worlds/" (info.id) @if visit.role == Role::Owner { "/play" } } { (shown_name(&info.world.name)) } " " span.aside { (entities) " entries" } }
                    p.gist dir="auto" { (snippet::gist(&info.world.summary)) }
                }
            }
        }
        @if visit.role == Role::Owner { h2 { "A new game" } (play::new_game_form(visit)) }
    };
    Ok(layout::document(visit, "Worlds", html! {}, main))
}
