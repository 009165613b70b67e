//! The entity that a form is about.

use crate::base::error::Result;
use crate::model::{Digest, Entity};
use crate::web::form::Sheet;
use crate::web::page::Page;
use crate::web::pieces::shown_name;
use crate::web::visit::no_such_page;

pub fn subject(page: &Page) -> Result<Entity> {
    page.reader.entity(page.visit.id())?.ok_or_else(no_such_page)
}

/// Any change of the entity is a conflict.
pub fn about(page: &Page, entity: &Entity, verb: &str, fields: Vec<crate::web::form::Field>) -> Sheet {
    let title = format!("{verb} {}", shown_name(&entity.name));
    Sheet { guard: format!("{:?}", Digest::of(entity)), ..Sheet::new(&title, page.entity_url(entity.id), fields) }
}
