//! Finding entities by filters and text.

use std::collections::HashSet;

use super::listing::{Filter, List, Place, Stream};
use super::reader::Reader;
use crate::base::error::{At, Result};
use crate::model::{Entity, EntityId, Kind, text};
use crate::search::{Hit, Searcher, Source};
use crate::store::Listed;

/// What the store's own indexes can answer.
#[derive(Default)]
pub struct EntityQuery {
    pub filter: Filter,
    pub location: Option<EntityId>,
    pub tag: Option<String>,
    /// A ref to a location.
    pub within: Option<String>,
    pub offset: usize,
    pub limit: usize,
}

/// What needs the search index.
pub enum Wording {
    /// A substring of the name.
    Name(String),
    /// Words that must all match, and maybe a substring of the name.
    Text { words: String, name: Option<String> },
}

/// One page of entities.
#[derive(Default)]
pub struct Found {
    pub entities: Vec<Entity>,
    /// On all pages.
    pub total: usize,
}

/// The lists and the place that an entity must all be in.
struct Scope<'q> {
    filter: Filter,
    lists: Vec<List<'q>>,
    within: Option<EntityId>,
}

/// Up to this many candidates for a name are read and checked; beyond it, walking the list of
/// names is quicker.
const NAME_CANDIDATES: usize = 1_000;

/// Lifts an exact name above any sum of word scores.
const EXACT_NAME: f32 = 1_000.0;

impl Reader<'_> {
    /// By kind, then name.
    pub fn list_entities(&self, query: &EntityQuery) -> Result<Found> {
        let Some(scope) = self.scope(query)? else { return Ok(Found::default()) };
        if scope.within.is_none() && scope.lists.len() <= 1 {
            let list = [scope.lists.first().copied().unwrap_or(List::All)];
            let entities = self.page(&list, query.filter, query.offset, query.limit)?;
            return Ok(Found { entities, total: self.count(&list, query.filter)? });
        }
        let ids = ids_of(self.places_in(&scope)?)?;
        self.page_of(ids.len(), ids, query)
    }

    /// Best first, if there are words to rank by.
    pub fn search_entities(&self, searcher: &Searcher, wording: &Wording, query: &EntityQuery) -> Result<Found> {
        let Some(scope) = self.scope(query)? else { return Ok(Found::default()) };
        let (words, allowed) = match wording {
            Wording::Name(name) => {
                let ids = self.with_name(searcher, name, &scope)?;
                return self.page_of(ids.len(), ids, query);
            }
            Wording::Text { words, name: Some(name) } => (words, Some(self.with_name(searcher, name, &scope)?)),
            Wording::Text { words, name: None } if scope.is_whole_world() => (words, None),
            Wording::Text { words, name: None } => (words, Some(ids_of(self.places_in(&scope)?)?)),
        };
        let allowed: Option<HashSet<EntityId>> = allowed.map(HashSet::from_iter);
        let mut hits = searcher.all_words(Source::Entity, words)?;
        hits.retain(|hit| query.filter.admits(hit.class) && allowed.as_ref().is_none_or(|ids| ids.contains(&hit.id())));
        self.rank_entities(hits, words, query)
    }

    /// A page of the entities among hits for `words`.
    pub fn rank_entities(&self, mut hits: Vec<Hit>, words: &str, query: &EntityQuery) -> Result<Found> {
        let exact = self.ids_with_phrase(words)?;
        for hit in hits.iter_mut().filter(|hit| exact.contains(&hit.id())) {
            hit.score += EXACT_NAME;
        }
        let total = hits.len();
        Hit::keep_best(&mut hits, query.offset.saturating_add(query.limit));
        self.page_of(total, hits.iter().map(Hit::id).collect(), query)
    }

    fn page_of(&self, total: usize, ids: Vec<EntityId>, query: &EntityQuery) -> Result<Found> {
        Ok(Found { entities: self.entities(ids.into_iter().skip(query.offset).take(query.limit))?, total })
    }

    /// `None` if the location is not in view, and so has nothing in it.
    fn scope<'q>(&self, query: &'q EntityQuery) -> Result<Option<Scope<'q>>> {
        let within = match &query.within {
            Some(place) => Some(self.find(place, &[Kind::Location]).at("within")?.id),
            None => None,
        };
        if query.location.is_some() && self.name_of(query.location)?.is_none() {
            return Ok(None);
        }
        let lists = query.location.map(List::At).into_iter().chain(query.tag.as_deref().map(List::Tagged)).collect();
        Ok(Some(Scope { filter: query.filter, lists, within }))
    }

    /// In the order of lists.
    fn places_in(&self, scope: &Scope) -> Result<Stream<'_, Place>> {
        let Some((first, others)) = scope.lists.split_first() else {
            return match scope.within {
                Some(place) => self.sorted(self.descendants(place)?, scope.filter),
                None => self.places(&[List::All], scope.filter),
            };
        };
        let mut sets: Vec<HashSet<EntityId>> = Vec::new();
        for &list in others {
            sets.push(ids_of(self.places(&[list], scope.filter)?)?.into_iter().collect());
        }
        if let Some(place) = scope.within {
            sets.push(self.descendants(place)?.into_iter().map(|(_, listed)| listed.id).collect());
        }
        let is_outside = move |(_, listed): &Place| sets.iter().any(|set| !set.contains(&listed.id));
        Ok(Box::new(self.places(&[*first], scope.filter)?.filter(move |place| !place.as_ref().is_ok_and(&is_outside))))
    }

    fn with_name(&self, searcher: &Searcher, name: &str, scope: &Scope) -> Result<Vec<EntityId>> {
        let name = text::fold(name);
        let candidates = if scope.is_whole_world() { searcher.name_candidates(&name)? } else { None };
        let places = match candidates.filter(|hits| hits.len() <= NAME_CANDIDATES) {
            Some(hits) => {
                let entities = self.entities(hits.iter().filter(|hit| scope.filter.admits(hit.class)).map(Hit::id))?;
                let place = |entity: &Entity| (entity.kind, Listed { text: text::fold(&entity.name), id: entity.id });
                self.sorted(entities.iter().map(place).collect(), Filter::ANY)?
            }
            None => self.places_in(scope)?,
        };
        ids_of(places.filter(|place| !place.as_ref().is_ok_and(|(_, listed)| !listed.text.contains(&name))))
    }

    fn sorted(&self, places: Vec<Place>, filter: Filter) -> Result<Stream<'_, Place>> {
        let mut kept = Vec::new();
        for (kind, listed) in places.into_iter().filter(|(kind, _)| filter.kind.is_none_or(|wanted| wanted == *kind)) {
            if filter.active.is_none() || self.entity(listed.id)?.map(|entity| entity.active) == filter.active {
                kept.push((kind, listed));
            }
        }
        kept.sort_unstable();
        Ok(Box::new(kept.into_iter().map(Ok)))
    }
}

impl Scope<'_> {
    fn is_whole_world(&self) -> bool {
        self.lists.is_empty() && self.within.is_none()
    }
}

fn ids_of(places: impl Iterator<Item = Result<Place>>) -> Result<Vec<EntityId>> {
    places.map(|place| Ok(place?.1.id)).collect()
}
