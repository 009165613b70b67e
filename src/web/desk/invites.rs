//! Making and ending invites.

use maud::{Markup, html};

use super::batch;
use crate::base::error::Result;
use crate::model::Kind;
use crate::web::form::{self, Control, Editor, Field, Plan, Sheet, Typed};
use crate::web::page::{Page, Section};
use crate::web::pieces::time;
use crate::web::qr;
use crate::web::receipts::Saved;
use crate::web::visit::{Reply, Visit};

pub const NEW: Editor = Editor { sheet, plan };

fn url(visit: &Visit) -> String {
    format!("{}/desk/invites", visit.base())
}

fn sheet(page: &Page) -> Result<Sheet> {
    let fields = vec![
        batch::name_field(page, ("character", "Character"), &[Kind::Character], None)?
            .hint("Empty for the player view")
            .narrow(),
        Field::new("label", "Whom it is for", Control::Line, "").narrow(),
        Field::check("play", "It can play with the server’s own game master", false)
            .hint("Needs a character, and a viewer started with --llm-url"),
    ];
    Ok(Sheet { submit: "Make the invite", ..Sheet::new("New invite", url(page.visit), fields) })
}

fn plan(page: &Page, typed: &Typed) -> Result<Plan> {
    let character = Some(typed.get("character")).filter(|name| !name.trim().is_empty()).map(batch::reference);
    let (world, label, site) = (page.visit.world, typed.get("label").to_owned(), &page.visit.site);
    // The game master may sit at the machine itself, under a name that means another one to a phone.
    let is_own_machine = ["localhost", "127.", "[::1]"].iter().any(|start| page.visit.host.starts_with(start));
    let host = if is_own_machine { site.address.to_string() } else { page.visit.host.clone() };
    let may_play = typed.is_on("play");
    let is_unreachable = is_own_machine && !site.is_on_the_network();
    Ok(Box::new(move |campaign| {
        let (id, token) = campaign.invite(world, character.as_deref(), &label, may_play)?;
        let link = format!("http://{host}/{token}/");
        let notice = html! {
            p { "Invite " (id) " is made. Pass its link on now: it cannot be shown again." }
            p { a.invite rel="noreferrer" href=(link) { (link) } }
            (qr::as_picture(&link))
            p.aside { "For an MCP client over HTTP, the bearer token is " code { (token) } "." }
        };
        let warning = "Only this machine can open that address. For phones, start the viewer with --host 0.0.0.0, and make the invite there.";
        Ok(Saved { notice, warnings: Vec::from_iter(is_unreachable.then(|| warning.into())), next: None })
    }))
}

pub fn page(visit: &Visit) -> Result<Markup> {
    let mut seats = visit.campaign.seats()?;
    seats.retain(|seat| seat.world == visit.world);
    visit.read(|page| {
        let main = html! {
            h1 { "Invites" }
            p { "An invite opens this world alone. With a character, it also shows what that character knows, and can roll dice." }
            ul.cards {
                @for seat in &seats {
                    li id={ "invite-" (seat.id) } {
                        p.name { (seat.id) ". " (seat.character.as_deref().unwrap_or("Player view")) " " span.aside { @if seat.may_play { "plays · " } (seat.label) " " (time(seat.created_at)) } }
                        @if seat.has_fallen_back { p.gist { "Its character is gone, or was merged with another." } }
                        details {
                            summary { "End this invite…" }
                            p.gist { "Its link stops working, for good." }
                            (form::button(&format!("{}/{}", url(visit), seat.id), &format!("End invite {}", seat.id), &[]))
                        }
                    }
                }
            }
            h2 { "New invite" }
            (form::inline(&sheet(page)?, &url(visit)))
        };
        page.frame("Invites", Some(Section::Desk), main)
    })
}

pub fn end(visit: &Visit) -> Result<Reply> {
    form::act(visit, &url(visit), || {
        visit.campaign.uninvite(visit.id()).map(|()| Saved::new("The invite has ended.", Vec::new()))
    })
}
