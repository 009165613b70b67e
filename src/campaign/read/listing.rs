//! Lists of entities and their sizes, straight from the indexes.

use std::collections::{BTreeSet, HashSet};

use super::reader::Reader;
use crate::base::error::Result;
use crate::model::{Entity, EntityId, Face, Kind, Sort};
use crate::store::{Class, Index, Listed, Part, Shelf, lists_of, sort_name, tag_owner};

#[derive(Clone, Copy)]
pub enum List<'a> {
    All,
    Pinned,
    /// The locations that are in no other.
    Outermost,
    Tagged(&'a str),
    At(EntityId),
    Children(EntityId),
    Held(EntityId),
}

impl List<'_> {
    pub(in crate::campaign) fn shelf(self) -> Shelf {
        match self {
            Self::All => Index::Roster.whole(),
            Self::Pinned => Index::Pinned.whole(),
            Self::Outermost => Index::Children.whole(),
            Self::Tagged(tag) => Index::Tagged.of(tag_owner(tag)),
            Self::At(id) => Index::At.of(id),
            Self::Children(id) => Index::Children.of(id),
            Self::Held(id) => Index::Held.of(id),
        }
    }
}

#[derive(Debug, Default, Clone, Copy)]
pub struct Filter {
    pub kind: Option<Kind>,
    pub active: Option<bool>,
}

impl Filter {
    pub const ANY: Self = Self { kind: None, active: None };

    pub fn kind(kind: Kind) -> Self {
        Self { kind: Some(kind), active: None }
    }

    pub fn active(kind: Kind) -> Self {
        Self { kind: Some(kind), active: Some(true) }
    }

    pub(in crate::campaign) fn admits(self, class: Class) -> bool {
        self.kind.is_none_or(|kind| kind == class.kind) && self.active.is_none_or(|active| active == class.active)
    }
}

/// An entity's place in the order of lists: by kind, then name.
pub type Place = (Kind, Listed);

pub type Stream<'a, T> = Box<dyn Iterator<Item = Result<T>> + 'a>;

/// Merges sorted streams. An error comes out first.
pub fn merged<'a, T: Ord + 'a>(mut streams: Vec<Stream<'a, T>>) -> Stream<'a, T> {
    if streams.len() == 1 {
        return streams.remove(0);
    }
    let mut streams: Vec<_> = streams.into_iter().map(Iterator::peekable).collect();
    Box::new(std::iter::from_fn(move || {
        let heads = streams.iter_mut().enumerate().filter_map(|(at, stream)| Some((stream.peek()?.as_ref().ok(), at)));
        let (_, first) = heads.min()?;
        streams[first].next()
    }))
}

impl Reader<'_> {
    fn parts(&self, list: List, filter: Filter) -> Result<Vec<Part>> {
        let mut parts = self.data.parts(list.shelf(), self.view.face())?;
        parts
            .retain(|part| filter.admits(part.class) && self.view.secrecies(Sort::Entity).contains(&part.class.secret));
        Ok(parts)
    }

    fn places_of(&self, &Part { shelf, class, .. }: &Part) -> Result<Stream<'_, Place>> {
        let is_left_out =
            move |entry: &Listed| !self.view.sees(entry.id, class.secret) || self.view.told_of.contains(&entry.id);
        let in_view = self.data.listed_from(shelf, "")?.filter(move |entry| !entry.as_ref().is_ok_and(is_left_out));
        Ok(Box::new(in_view.map(move |entry| Ok((class.kind, entry?)))))
    }

    /// Those of a character's retold entities that `face` has in a list.
    fn retold_in(&self, list: List, filter: Filter, face: Face) -> impl Iterator<Item = &Entity> {
        let shelf = list.shelf();
        self.retold.iter().filter(move |entity| {
            lists_of(entity, face).iter().any(|&(own, class)| own == shelf && filter.admits(class))
        })
    }

    /// The caller vouches that a list's owner is in view.
    pub(in crate::campaign) fn places(&self, lists: &[List], filter: Filter) -> Result<Stream<'_, Place>> {
        let mut streams = Vec::new();
        let mut retold = Vec::new();
        for &list in lists {
            for part in self.parts(list, filter)? {
                streams.push(self.places_of(&part)?);
            }
            let place = |entity: &Entity| (entity.kind, Listed { text: sort_name(entity), id: entity.id });
            retold.extend(self.retold_in(list, filter, self.view.face()).map(place));
        }
        if !retold.is_empty() {
            retold.sort_unstable();
            streams.push(Box::new(retold.into_iter().map(Ok)));
        }
        Ok(merged(streams))
    }

    /// By kind, then name.
    pub fn list(&self, lists: &[List], filter: Filter) -> Result<Stream<'_, Entity>> {
        let places = self.places(lists, filter)?;
        Ok(Box::new(places.filter_map(|place| place.and_then(|(_, listed)| self.entity(listed.id)).transpose())))
    }

    pub fn first(&self, lists: &[List], filter: Filter, count: usize) -> Result<Vec<Entity>> {
        self.page(lists, filter, 0, count)
    }

    pub fn page(&self, lists: &[List], filter: Filter, offset: usize, count: usize) -> Result<Vec<Entity>> {
        let places = self.places(lists, filter)?.skip(offset).take(count);
        let mut entities = self.entities(places.map(|place| Ok(place?.1.id)).collect::<Result<Vec<_>>>()?)?;
        // The index knows where they are, and a mind may not.
        let is_listed = |entity: &Entity| {
            lists_of(entity, Face::Truth).iter().any(|(shelf, _)| lists.iter().any(|list| list.shelf() == *shelf))
        };
        entities.retain(|entity| !self.is_mind() || is_listed(entity));
        Ok(entities)
    }

    /// A page of the locations that are in no place in view, and how many there are.
    pub fn outermost_places(&self, offset: usize, count: usize) -> Result<(Vec<Entity>, usize)> {
        // A place inside a secret one stands alone for those who do not know of that.
        let locations = Filter::kind(Kind::Location);
        let mut alone = BTreeSet::new();
        for secret in
            Reader::game_master(self.data).secret_places()?.into_iter().filter(|&id| !self.view.sees(id, true))
        {
            for place in self.places(&Self::inside(secret), locations)? {
                let place = place?;
                if self.entity(place.1.id)?.is_some_and(|entity| entity.container().is_none()) {
                    alone.insert(place);
                }
            }
        }
        let total = self.count(&[List::Outermost], locations)? + alone.len();
        let places = merged(vec![self.places(&[List::Outermost], locations)?, Box::new(alone.into_iter().map(Ok))]);
        let ids = places.skip(offset).take(count).map(|place| Ok(place?.1.id)).collect::<Result<Vec<_>>>()?;
        Ok((self.entities(ids)?, total))
    }

    fn secret_places(&self) -> Result<Vec<EntityId>> {
        let mut ids = Vec::new();
        for part in self.parts(List::All, Filter::kind(Kind::Location))?.iter().filter(|part| part.class.secret) {
            for place in self.places_of(part)? {
                ids.push(place?.1.id);
            }
        }
        Ok(ids)
    }

    pub fn count(&self, lists: &[List], filter: Filter) -> Result<usize> {
        let mut total = 0;
        for &list in lists {
            for part in self.parts(list, filter)? {
                let partly_known = !self.view.has_all(Sort::Entity, part.class.secret);
                total += if partly_known { self.places_of(&part)?.count() } else { part.size as usize };
            }
            let counted_above = self.retold_in(list, filter, Face::Players).filter(|entity| !entity.secret).count();
            total = (total + self.retold_in(list, filter, self.view.face()).count()).saturating_sub(counted_above);
        }
        Ok(total)
    }

    /// The first `count` active plots, pinned ones first, and how many there are.
    pub fn active_plots(&self, count: usize) -> Result<(Vec<Entity>, usize)> {
        let filter = Filter::active(Kind::Plot);
        let others = self.list(&[List::All], filter)?.filter(|plot| !plot.as_ref().is_ok_and(|plot| plot.pinned));
        let plots = self.list(&[List::Pinned], filter)?.chain(others).take(count).collect::<Result<_>>()?;
        Ok((plots, self.count(&[List::All], filter)?))
    }

    /// The lists of what an entity directly holds or contains.
    pub fn inside(entity: EntityId) -> [List<'static>; 3] {
        [List::Children(entity), List::At(entity), List::Held(entity)]
    }

    /// Everything inside an entity at any depth, in no order. A secret hides what is inside it.
    pub(in crate::campaign) fn descendants(&self, root: EntityId) -> Result<Vec<Place>> {
        let mut found = Vec::new();
        let mut seen = HashSet::from([root]);
        let mut open = vec![root];
        while let Some(owner) = open.pop() {
            for place in self.places(&Self::inside(owner), Filter::ANY)? {
                let (kind, listed) = place?;
                if seen.insert(listed.id) {
                    open.extend((kind <= Kind::Location).then_some(listed.id));
                    found.push((kind, listed));
                }
            }
        }
        Ok(found)
    }
}
