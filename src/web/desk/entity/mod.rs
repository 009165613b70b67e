//! Making, editing, merging and deleting an entity.

mod edit;
mod paragraphs;

use maud::html;
use serde_json::json;

pub use self::edit::EDIT;
pub use self::paragraphs::PARAGRAPHS;

use super::batch;
use crate::error::Result;
use crate::model::{Digest, Entity};
use crate::web::form::{Editor, Plan, Sheet, Typed};
use crate::web::layout::{Page, Section};
use crate::web::pieces::shown_name;
use crate::web::visit::no_such_page;

pub const MERGE: Editor = Editor { sheet: merge_sheet, plan: merge };
pub const DELETE: Editor = Editor { sheet: delete_sheet, plan: delete };

pub fn subject(page: &Page) -> Result<Entity> {
    page.reader.entity(page.visit.id)?.ok_or_else(no_such_page)
}

/// Any change of the entity is a conflict.
fn about(page: &Page, entity: &Entity, verb: &str, fields: Vec<crate::web::form::Field>) -> Sheet {
    let title = format!("{verb} {}", shown_name(&entity.name));
    Sheet { guard: format!("{:?}", Digest::of(entity)), ..Sheet::new(&title, page.entity_url(entity.id), fields) }
}

fn merge_sheet(page: &Page) -> Result<Sheet> {
    let entity = subject(page)?;
    let fields = vec![batch::name_field(page, ("into", "Into"), &[entity.kind], None)?];
    let intro =
        html! { p { "Its names become the other’s aliases, and its texts, links, contents and events move there." } };
    Ok(Sheet { intro, submit: "Merge", ..about(page, &entity, "Merge", fields) })
}

fn merge(page: &Page, typed: &Typed) -> Result<Plan> {
    let heir = page.reader.find(&batch::reference(typed.get("into")), &[subject(page)?.kind])?;
    let change = json!({"action": "merge", "entityId": page.visit.id, "toRef": format!("#{}", heir.id)});
    Ok(batch::then(batch::plan(page, json!({"changes": [change]}), "Merged.")?, page.entity_url(heir.id)))
}

fn delete_sheet(page: &Page) -> Result<Sheet> {
    let intro = html! { p { "Its links go too, and what it holds stays where it was. The history can undo this. For someone who died, untick “Active” instead." } };
    Ok(Sheet { intro, submit: "Delete", ..about(page, &subject(page)?, "Delete", Vec::new()) })
}

fn delete(page: &Page, _: &Typed) -> Result<Plan> {
    let plan = batch::plan(page, json!({"changes": [{"action": "delete", "entityId": page.visit.id}]}), "Deleted.")?;
    Ok(batch::then(plan, page.url(Section::Entities(subject(page)?.kind))))
}
