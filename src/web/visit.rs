//! One request: who makes it, and what it asks for.

use std::collections::HashMap;
use std::ops::Deref;

use axum::http::StatusCode;
use maud::Markup;

use super::site::{Guest, Role};
use crate::base::error::{Error, refusal};
use crate::model::Id;

pub enum Reply {
    Page(StatusCode, Markup),
    Redirect(String),
}

impl From<Markup> for Reply {
    fn from(page: Markup) -> Self {
        Self::Page(StatusCode::OK, page)
    }
}

#[derive(Clone)]
pub struct Visit {
    pub guest: Guest,
    /// Of the path; 0 where it has none.
    pub world: Id,
    pub id: Id,
    /// The path and the query, after the guest's root.
    pub place: String,
    pub query: HashMap<String, String>,
    /// What a form sent.
    pub typed: HashMap<String, String>,
}

impl Deref for Visit {
    type Target = Guest;

    fn deref(&self) -> &Guest {
        &self.guest
    }
}

pub fn no_such_page() -> Error {
    refusal!(NotFound, "no such page")
}

impl Visit {
    pub fn text(&self, name: &str) -> &str {
        self.query.get(name).map_or("", |value| value.trim())
    }

    /// What does not parse counts as absent.
    pub fn number(&self, name: &str) -> Option<u64> {
        self.text(name).parse().ok()
    }

    pub fn in_world(&self, world: Id) -> Self {
        Self { world, ..self.clone() }
    }

    pub fn base(&self) -> String {
        format!("{}/worlds/{}", self.root, self.world)
    }

    pub fn has_desk(&self) -> bool {
        self.role == Role::Desk
    }

    pub fn explain(&self, error: &Error) -> String {
        self.campaign.screened(error.clone()).to_string()
    }
}
