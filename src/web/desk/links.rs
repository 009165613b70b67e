//! Making, editing and deleting a link.

use serde_json::{Value, json};

use super::{batch, entity};
use crate::base::error::Result;
use crate::model::{Kind, Link, LinkId};
use crate::web::form::{Control, Editor, Field, Plan, Sheet, Typed};
use crate::web::page::Page;
use crate::web::pieces::shown_name;
use crate::web::visit::no_such_page;

pub const NEW: Editor =
    Editor { sheet: |page| sheet(page, &blank(page)?), plan: |page, typed| plan(page, &blank(page)?, typed) };
pub const EDIT: Editor =
    Editor { sheet: |page| sheet(page, &stored(page)?), plan: |page, typed| plan(page, &stored(page)?, typed) };

fn blank(page: &Page) -> Result<Link> {
    Ok(Link { from: entity::subject(page)?.id, ..Link::default() })
}

fn stored(page: &Page) -> Result<Link> {
    page.reader.link(page.visit.id())?.ok_or_else(no_such_page)
}

fn sheet(page: &Page, link: &Link) -> Result<Sheet> {
    let fields = vec![
        Field::new("relation", "Relation", Control::Line, &link.relation).hint("Such as “owes money to”").narrow(),
        batch::name_field(page, ("to", "To"), &Kind::ALL, Some(link.to))?.narrow(),
        Field::check("secret", "Secret", link.secret),
        batch::characters_field(page, "knownBy", "Known by, while secret", &link.known_by)?,
    ];
    let title = format!("A link from {}", shown_name(&page.reader.name_of(Some(link.from))?.unwrap_or_default()));
    Ok(Sheet {
        delete: (link.id != LinkId::default()).then_some("Delete the link"),
        ..Sheet::new(&title, page.entity_url(link.from), fields)
    })
}

fn plan(page: &Page, link: &Link, typed: &Typed) -> Result<Plan> {
    let unlink =
        json!({"action": "unlink", "entityId": link.from, "toRef": format!("#{}", link.to), "relation": link.relation});
    if typed.is_on("delete") {
        return batch::plan(page, json!({"changes": [unlink]}), "Deleted the link.");
    }
    let is_another = typed.changed("to").is_some() || typed.changed("relation").is_some();
    // Another link may be there already, and be a secret that this form knew nothing of.
    let new = json!({
        "action": "link", "entityId": link.from, "toRef": batch::reference(typed.get("to")), "relation": typed.get("relation"),
        "secret": (!is_another || typed.is_on("secret")).then(|| typed.is_on("secret")),
        "knownBy": Some(batch::references(typed, "knownBy")).filter(|knowers| !is_another || !knowers.is_empty()),
    });
    let changes: Vec<Value> =
        (link.id != LinkId::default() && is_another).then_some(unlink).into_iter().chain([new]).collect();
    batch::plan(page, json!({"changes": changes}), "Saved the link.")
}
