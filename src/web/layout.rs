//! The frame of every page.

use maud::{DOCTYPE, Markup, html};

use super::page::{Page, Section};
use super::pieces::shown_name;
use super::site::Role;
use super::visit::Visit;
use crate::base::error::Result;
use crate::model::Kind;

fn edition(visit: &Visit) -> Markup {
    html! {
        @match visit.role {
            Role::Desk | Role::GameMaster => span.edition { "Game master’s edition" },
            Role::Preview => a.edition href={ (visit.own_root) (visit.place) } { "A preview. Back to the game master’s view" },
            Role::Player | Role::Owner => span { "Players’ edition" },
            Role::Seat => span { "Your seat" },
        }
    }
}

/// What the form that led here came to.
fn notice(visit: &Visit) -> Markup {
    html! {
        @if let Some(saved) = visit.site.receipts.find(&visit.root, visit.text("done")).filter(|saved| !saved.notice.0.is_empty()) {
            div.notice #notice role="status" { (saved.notice) @for warning in &saved.warnings { p.warning { b { "Note: " } (warning) } } }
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
                main #main tabindex="-1" { (notice(visit)) (main) }
                div #offline role="status" {}
            }
        }
    }
}

impl Visit {
    /// With the world's menu, if there is such a world.
    pub fn framed(&self, title: &str, main: Markup) -> Markup {
        self.read(|page| page.frame(title, None, main.clone()))
            .unwrap_or_else(|_| document(self, title, html! {}, main))
    }
}

impl Page<'_> {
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
                @if visit.player().is_some() {
                    a href=(self.url(Section::Play)) aria-current=[(current == Some(Section::Play)).then_some("page")] { "Play" }
                }
                a href=(self.base) { "Now" }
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
