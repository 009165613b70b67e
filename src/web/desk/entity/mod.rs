//! Making, editing, merging and deleting an entity.

mod common;
mod edit;
mod paragraphs;

pub use self::common::subject;
pub use self::edit::EDIT;
pub use self::paragraphs::PARAGRAPHS;

use maud::html;
use serde_json::json;

use self::common::about;
use super::batch;
use crate::base::error::Result;
use crate::campaign::NewRoll;
use crate::model::Ref;
use crate::web::form::{self, Editor, Plan, Sheet, Typed};
use crate::web::page::{Page, Section};
use crate::web::seat;
use crate::web::visit::{Reply, Visit};

pub const MERGE: Editor = Editor { sheet: merge_sheet, plan: merge };
pub const DELETE: Editor = Editor { sheet: delete_sheet, plan: delete };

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

/// Rolls on the entity's table.
pub fn roll(visit: &Visit) -> Result<Reply> {
    let new = NewRoll { table: Some(Ref(format!("#{}", visit.id))), ..NewRoll::default() };
    let back = format!("{}/entities/{}", visit.base(), visit.id);
    form::act(visit, &back, || seat::recorded(&visit.campaign, visit.world, new))
}
