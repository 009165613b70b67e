//! From a request to a visit, and from its result to a response.

use axum::extract::RawPathParams;
use axum::http::{StatusCode, Uri, header};
use axum::response::{IntoResponse, Response};
use axum::routing::{MethodRouter, get, post};
use axum::{Extension, Form};
use maud::html;

use super::layout;
use super::site::{Guest, Role};
use super::visit::{Reply, Visit, no_such_page};
use crate::base::cancel::Cancel;
use crate::base::error::{Error, Result};
use crate::base::refusal::Ground;
use crate::model::WorldId;

pub type Pairs = Vec<(String, String)>;

pub fn serves<R: Into<Reply> + 'static>(
    render: impl Fn(&Visit) -> Result<R> + Clone + Send + Sync + 'static,
) -> MethodRouter {
    get(move |Extension(guest): Extension<Guest>, path: Result<RawPathParams, _>, uri: Uri| {
        answer(guest, path.ok(), uri, Pairs::new(), render)
    })
}

pub fn takes(act: impl Fn(&Visit) -> Result<Reply> + Clone + Send + Sync + 'static) -> MethodRouter {
    post(move |Extension(guest): Extension<Guest>, path: RawPathParams, uri: Uri, Form(typed): Form<Pairs>| {
        answer(guest, Some(path), uri, typed, act)
    })
}

async fn answer<R: Into<Reply>>(
    mut guest: Guest,
    path: Option<RawPathParams>,
    uri: Uri,
    typed: Pairs,
    render: impl Fn(&Visit) -> Result<R> + Send + 'static,
) -> Response {
    let cancel = Cancel::default();
    // This future is dropped if the browser goes. A write goes on, so that a second click finds it done.
    let _on_drop = typed.is_empty().then(|| cancel.on_drop());
    guest.campaign = guest.campaign.until(cancel);
    let part = |name: &str| path.iter().flatten().find(|(own, _)| *own == name).map(|(_, value)| value);
    let [world, id] = ["world", "id"].map(|name| part(name).map_or(Some(0), |value| value.parse().ok()));
    let is_own_path = part("token").is_some() != (guest.role == Role::Player)
        && part("whom").is_some() == (guest.role == Role::Preview);
    let is_known = is_own_path && world.is_some() && id.is_some();
    let whole = uri.path_and_query().map_or("/", |whole| whole.as_str());
    let visit = Visit {
        world: WorldId(world.unwrap_or_default()),
        id: id.unwrap_or(0),
        place: whole.strip_prefix(&guest.root).unwrap_or("/").into(),
        query: axum::extract::Query::<Pairs>::try_from_uri(&uri)
            .map(|query| query.0.into_iter().collect())
            .unwrap_or_default(),
        typed: typed.into_iter().map(|(name, value)| (name, value.replace("\r\n", "\n"))).collect(),
        guest,
    };
    let own = visit.clone();
    let rendered =
        crate::base::blocking::survive(
            move || if is_known { render(&own).map(Into::into) } else { Err(no_such_page()) },
        )
        .await;
    match rendered.unwrap_or_else(|error| visit.apology(&error)) {
        Reply::Page(status, page) => {
            (status, [(header::CONTENT_TYPE, "text/html; charset=utf-8")], page.into_string()).into_response()
        }
        Reply::Redirect(url) => (StatusCode::SEE_OTHER, [(header::LOCATION, url)]).into_response(),
    }
}

impl Visit {
    pub fn apology(&self, error: &Error) -> Reply {
        let (status, title) = match error {
            Error::Refused(refusal) => match refusal.ground {
                Ground::NotFound => (StatusCode::NOT_FOUND, "Not found"),
                Ground::Limited => (StatusCode::TOO_MANY_REQUESTS, "Not so fast"),
                _ => (StatusCode::BAD_REQUEST, "That cannot be done"),
            },
            Error::Busy(_) | Error::Overtaken | Error::Cancelled => {
                (StatusCode::SERVICE_UNAVAILABLE, "The save is busy")
            }
            Error::Damaged(_) | Error::Storage(_) => (StatusCode::INTERNAL_SERVER_ERROR, "The save cannot be read"),
            Error::Index(_) | Error::Io(_) | Error::Model(_) | Error::Internal(_) => {
                (StatusCode::INTERNAL_SERVER_ERROR, "Something failed")
            }
        };
        let text = if status == StatusCode::NOT_FOUND {
            "There is no such page in this view. It may have been merged, hidden, deleted or undone.".into()
        } else {
            super::wording::for_a_person(&self.explain(error))
        };
        let main =
            html! { h1 { (title) } p { (text) } p { a.button href={ (self.root) "/" } { "To the first page" } } };
        Reply::Page(
            status,
            if status == StatusCode::NOT_FOUND {
                self.framed(title, main)
            } else {
                layout::document(self, title, html! {}, main)
            },
        )
    }
}
