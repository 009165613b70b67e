//! A page of one world, and its addresses.

use maud::{Markup, html};

use super::visit::Visit;
use crate::base::error::Result;
use crate::campaign::{Mentions, Reader};
use crate::model::{EntityId, Kind};
use crate::search::Searcher;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Section {
    Entities(Kind),
    Chronicle,
    Desk,
    Play,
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
            Self::Play => "Play",
        }
    }

    fn path(self) -> String {
        if self == Self::Chronicle { "timeline".into() } else { self.title().to_lowercase() }
    }
}

/// A page of one world.
pub struct Page<'a> {
    pub visit: &'a Visit,
    pub reader: &'a Reader<'a>,
    pub base: String,
    pub(super) mentions: Mentions<'a>,
}

impl<'a> Page<'a> {
    pub fn new(visit: &'a Visit, reader: &'a Reader<'a>) -> Self {
        Self { visit, reader, base: visit.base(), mentions: Mentions::new(reader) }
    }

    pub fn url(&self, section: Section) -> String {
        format!("{}/{}", self.base, section.path())
    }

    pub fn entity_url(&self, id: EntityId) -> String {
        format!("{}/entities/{id}", self.base)
    }

    /// A link to a page of the desk, for those who have one.
    pub fn desk_link(&self, path: impl std::fmt::Display, label: &str) -> Markup {
        html! { @if self.visit.has_desk() { " " a.action href={ (self.base) "/desk/" (path) } { (label) } } }
    }
}

impl Visit {
    pub fn read<T>(&self, render: impl FnOnce(&Page) -> Result<T>) -> Result<T> {
        self.campaign.read(self.world, &self.campaign.widest_audience(), |reader| render(&Page::new(self, reader)))
    }

    pub fn search<T>(&self, render: impl FnOnce(&Page, &Searcher) -> Result<T>) -> Result<T> {
        let audience = self.campaign.widest_audience();
        self.campaign.search(self.world, &audience, |reader, searcher| render(&Page::new(self, reader), searcher))
    }
}
