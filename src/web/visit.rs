//! One request: who makes it, and what it asks for.

use std::collections::HashMap;
use std::ops::Deref;
use std::sync::Arc;

use axum::http::StatusCode;
use maud::Markup;

use super::site::{Guest, Role};
use crate::base::error::{Error, refusal};
use crate::model::{Id, WorldId};
use crate::play::{Queues, Sender};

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
    pub world: WorldId,
    pub id: u64,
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
    pub fn number<T: std::str::FromStr>(&self, name: &str) -> Option<T> {
        self.text(name).parse().ok()
    }

    /// As the ID of what the page is about.
    pub fn id<I: Id>(&self) -> I {
        I::from_raw(self.id)
    }

    pub fn in_world(&self, world: WorldId) -> Self {
        Self { world, ..self.clone() }
    }

    pub fn base(&self) -> String {
        format!("{}/worlds/{}", self.root, self.world)
    }

    pub fn has_desk(&self) -> bool {
        self.role == Role::Desk
    }

    /// Where its messages go, and as whose, if this guest may play.
    pub fn player(&self) -> Option<(&Arc<Queues>, Sender)> {
        let sender = match (self.role, self.campaign.invite_id()) {
            (Role::Owner, _) => Sender::Owner,
            (_, Some(invite)) if self.campaign.may_speak() => Sender::Seat(invite),
            _ => return None,
        };
        Some((self.site.queues.as_ref()?, sender))
    }

    pub fn explain(&self, error: &Error) -> String {
        self.campaign.screened(error.clone()).to_string()
    }
}
