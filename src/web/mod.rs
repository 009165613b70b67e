//! The viewer: the campaign as pages that are rendered on the server, with the game master's desk and the players' seats.

mod chronicle;
mod desk;
mod difference;
mod entity;
mod form;
mod front;
mod graph;
mod history;
mod knowledge;
mod layout;
mod lists;
mod markdown;

mod page;
mod pager;
mod pieces;
mod play;
pub mod qr;
mod receipts;
mod respond;
mod search;
mod seat;
mod sheet;
mod site;
mod snippet;
mod visit;
mod wording;
mod worlds;

pub use self::site::{CODEX, Edition, Site, bare_page};

use std::sync::Arc;

use axum::Router;
use axum::extract::DefaultBodyLimit;
use axum::http::header;
use axum::routing::{MethodRouter, get};

use self::respond::{serves, takes};
use self::visit::no_such_page;
use crate::model::Kind;

const FILES: [(&str, &str, &str); 5] = [
    ("/play.js", "text/javascript; charset=utf-8", include_str!("play/play.js")),
    ("/style.css", "text/css; charset=utf-8", include_str!("style.css")),
    ("/live.js", "text/javascript; charset=utf-8", include_str!("live.js")),
    ("/forms.js", "text/javascript; charset=utf-8", include_str!("forms.js")),
    ("/icon.svg", "image/svg+xml", include_str!("icon.svg")),
];
/// Two texts at their limit, as shown and as typed, in a script whose letters take nine bytes in a form.
const FORM_BYTES: usize = 8 << 20;

/// The pages of a world, after `/worlds/{world}`.
fn pages() -> Vec<(&'static str, MethodRouter)> {
    let mut pages = vec![
        ("", serves(|visit| visit.read(front::page))),
        ("/places", serves(|visit| visit.read(lists::places))),
        ("/characters", serves(|visit| visit.read(|page| lists::of_kind(page, Kind::Character)))),
        ("/items", serves(|visit| visit.read(|page| lists::of_kind(page, Kind::Item)))),
        ("/plots", serves(|visit| visit.read(|page| lists::of_kind(page, Kind::Plot)))),
        ("/notes", serves(|visit| visit.read(|page| lists::of_kind(page, Kind::Note)))),
        ("/entities/{id}", serves(|visit| visit.search(|page, searcher| entity::page(page, searcher, visit.id())))),
        ("/entities/{id}/knows", serves(|visit| visit.search(knowledge::page))),
        ("/timers", serves(|visit| visit.read(front::timers))),
        ("/timeline", serves(chronicle::page)),
        ("/search", serves(search::page)),
        (
            "/roll",
            serves(|visit| form::show(visit, &seat::ROLL)).merge(takes(|visit| form::submit(visit, &seat::ROLL))),
        ),
    ];
    pages.extend(desk::routes());
    pages.extend(play::routes());
    pages
}

pub fn router(site: Site) -> Router {
    let files = FILES.map(|(path, kind, content)| {
        (path.to_owned(), get(move || async move { ([(header::CONTENT_TYPE, kind)], content) }))
    });
    let pages = pages().into_iter().map(|(path, route)| (format!("/worlds/{{world}}{path}"), route));
    let mut router = Router::new();
    for (path, route) in pages.chain(files).chain([
        (String::new(), serves(worlds::home)),
        ("/new-world".into(), desk::new_world()),
        ("/new-game".into(), takes(play::new_game)),
    ]) {
        for root in ["", "/{token}", "/{token}/as/{whom}"] {
            let whole = format!("{}{root}{path}", site.base);
            router = router.route(&format!("{whole}/"), route.clone());
            if !whole.is_empty() {
                router = router.route(&whole, route.clone());
            }
        }
    }
    router
        .fallback_service(serves(|_| Err::<maud::Markup, _>(no_such_page())))
        .layer(DefaultBodyLimit::max(FORM_BYTES))
        .layer(axum::middleware::from_fn_with_state(Arc::new(site), site::admit))
}
