//! Starting a world, and editing its own texts.

use maud::html;
use serde_json::json;

use crate::base::error::Result;
use crate::campaign::WorldFields;
use crate::model::{Name, World};
use crate::web::form::{self, Control, Editor, Field, Plan, Sheet, Typed};
use crate::web::layout;
use crate::web::page::Page;
use crate::web::receipts::Saved;
use crate::web::visit::{Reply, Visit};
use crate::wire::arguments;

pub const EDIT: Editor =
    Editor { sheet: |page| Ok(sheet("The world", &page.reader.world()?.world, page.base.clone())), plan };

#[derive(serde::Deserialize, schemars::JsonSchema)]
struct Texts {
    name: Name,
    summary: String,
    description: String,
}

fn sheet(title: &str, world: &World, back: String) -> Sheet {
    let fields = vec![
        Field::new("name", "Name", Control::Line, &world.name),
        Field::new("summary", "Summary", Control::Text(3), &world.summary)
            .hint("The situation now. Players can read it"),
        Field::new("description", "The setting", Control::Text(8), &world.description)
            .hint("Tone and rules too. Players can read it"),
    ];
    Sheet::new(title, back, fields)
}

fn fields(typed: &Typed) -> Result<WorldFields> {
    let given =
        json!({"name": typed.get("name"), "summary": typed.get("summary"), "description": typed.get("description")});
    let Texts { name, summary, description } = arguments::parse(given)?;
    Ok(WorldFields { name: Some(name.into()), summary: Some(summary), description: Some(description), calendar: None })
}

fn plan(page: &Page, typed: &Typed) -> Result<Plan> {
    let (world, fields) = (page.visit.world, fields(typed)?);
    Ok(Box::new(move |campaign| Ok(Saved::new("Saved.", campaign.update_world(world, fields)?.warnings))))
}

fn blank(visit: &Visit) -> Sheet {
    Sheet { submit: "Start the world", ..sheet("A new world", &World::default(), format!("{}/", visit.root)) }
}

pub fn new(visit: &Visit) -> Result<maud::Markup> {
    Ok(layout::document(visit, "A new world", html! {}, form::body(visit, &blank(visit), None)))
}

pub fn create(visit: &Visit) -> Result<Reply> {
    let typed = Typed::new(&visit.typed);
    let made = form::act(visit, "", || {
        let id = visit.campaign.create_world(fields(&typed)?)?.value.id;
        Ok(Saved {
            next: Some(visit.in_world(id).base()),
            ..Saved::new("The world is made. Fill it at the desk, or in your chat.", Vec::new())
        })
    });
    made.or_else(|error| {
        let trouble = form::Trouble::refused(visit, &error);
        let main = form::body(visit, &blank(visit), Some(&trouble));
        Ok(Reply::Page(trouble.status, layout::document(visit, "A new world", html! {}, main)))
    })
}
