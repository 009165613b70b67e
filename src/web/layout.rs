//! The frame of every page.

use maud::{DOCTYPE, Markup, html};

use super::mentions::Names;
use super::pieces::shown_name;
use super::site::Role;
use super::visit::Visit;
use crate::campaign::Reader;
use crate::error::Result;
use crate::model::{Id, Kind};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Section {
    Entities(Kind),
    Chronicle,
    Desk,
}

impl Section {
    pub const KINDS: [Kind; 5] = [Kind::Location, Kind::Character, Kind::Item, Kind::Plot, Kind::Note];

    pub fn title(self) -> &'static str {
        match self {
            Self::Entities(Kind::Location) => "Places",
            Self::Entities(Kind::Character) => "Characters",
            Self::Entities(Kind::Item) => "Items",
            Self::Entities(Kind::Plot) => "Plots",
            Self::Entities(Kind::Note) => "Notes",
            Self::Chronicle => "Chronicle",
            Self::Desk => "Desk",
        }
    }

    fn path(self) -> String {
        if self == Self::Chronicle { "timeline".into() } else { self.title().to_lowercase() }
    }
}

fn edition(visit: &Visit) -> Markup {
    html! {
        @match visit.role {
            Role::Desk | Role::GameMaster => span.edition { "Game master’s edition" },
            Role::Preview => a.edition href={ (visit.own_root) (visit.place) } { "A preview. Back to the game master’s view" },
            Role::Player => span { "Players’ edition" },
            Role::Seat => span { "Your seat" },
        }
    }
}

pub fn document(visit: &Visit, title: &str, header: Markup, main: Markup) -> Markup {
    html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                title { (title) }
                link rel="stylesheet" href={ (visit.root) "/style.css" };
                link rel="icon" href={ (visit.root) "/icon.svg" };
                script src={ (visit.root) "/live.js" } defer {}
                script src={ (visit.root) "/forms.js" } defer {}
            }
            body {
                a.skip href="#main" { "Skip to the content" }
                header {
                    div.masthead {
                        a href={ (visit.root) "/" } { @if visit.role == Role::Seat { "First page" } @else { "All worlds" } }
                        (edition(visit))
                    }
                    (header)
                }
                main #main tabindex="-1" { (visit.site.receipts.notice(visit)) (main) }
                div #offline role="status" {}
            }
        }
    }
}

/// A page of one world.
pub struct Page<'a> {
    pub visit: &'a Visit,
    pub reader: &'a Reader<'a>,
    pub base: String,
    pub(super) names: Names,
}

impl<'a> Page<'a> {
    pub fn new(visit: &'a Visit, reader: &'a Reader<'a>) -> Self {
        Self { visit, reader, base: visit.base(), names: Names::default() }
    }

    pub fn url(&self, section: Section) -> String {
        format!("{}/{}", self.base, section.path())
    }

    pub fn entity_url(&self, id: Id) -> String {
        format!("{}/entities/{id}", self.base)
    }

    /// A link to a page of the desk, for those who have one.
    pub fn desk_link(&self, path: impl std::fmt::Display, label: &str) -> Markup {
        html! { @if self.visit.has_desk() { " " a.action href={ (self.base) "/desk/" (path) } { (label) } } }
    }

    pub fn frame(&self, title: &str, current: Option<Section>, main: Markup) -> Result<Markup> {
        let (world, visit) = (self.reader.world()?.world.name, self.visit);
        let sections = Section::KINDS.map(Section::Entities).into_iter().chain([Section::Chronicle]);
        let seat = self.reader.seat().zip(self.reader.name_of(self.reader.seat())?);
        let header = html! {
            div.title {
                a.world href=(self.base) { (shown_name(&world)) }
                form role="search" action={ (self.base) "/search" } {
                    input type="search" name="q" value=(visit.text("q")) placeholder="Search (press /)" aria-label="Search this world";
                }
            }
            nav aria-label="This world" {
                @if let Some((id, name)) = &seat { a.own href=(self.entity_url(*id)) { (crate::model::text::clip(name, 30)) } }
                @for section in sections.chain(visit.has_desk().then_some(Section::Desk)) {
                    a href=(self.url(section)) aria-current=[(current == Some(section)).then_some("page")] { (section.title()) }
                }
            }
            @if self.reader.is_game_master() && current != Some(Section::Desk) { (self.previews()?) }
        };
        Ok(document(visit, &format!("{} · {}", shown_name(title), shown_name(&world)), header, main))
    }

    /// This page as the players see it, or the characters in play. Any other has such a link on its own page.
    fn previews(&self) -> Result<Markup> {
        use crate::campaign::{Filter, List};
        let mut characters = self.reader.first(&[List::Pinned], Filter::kind(Kind::Character), 8)?;
        characters.extend(self.reader.current_scene()?.into_iter().flat_map(|view| view.participants).take(8));
        characters.sort_by_key(|character| character.id);
        characters.dedup_by_key(|character| character.id);
        Ok(html! {
            details.previews {
                summary { "See this page as…" }
                (self.preview_link("players", "the players"))
                @for character in &characters { " " (self.preview_link(character.id, &shown_name(&character.name))) }
            }
        })
    }

    pub fn preview_link(&self, whom: impl std::fmt::Display, label: &str) -> Markup {
        html! { a.action rel="nofollow" href={ (self.visit.root) "/as/" (whom) (self.visit.place) } { (label) } }
    }
}
