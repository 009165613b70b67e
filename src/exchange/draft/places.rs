//! Where things are.

use std::collections::HashMap;

use super::state::{Draft, Withholding};
use super::targets::Targets;
use super::ties::{Role, unlinked};
use crate::base::error::Result;
use crate::exchange::document::without_id;
use crate::exchange::draft::state::place_of;
use crate::exchange::report::Action;
use crate::exchange::words::{self, Sense};
use crate::model::{Digest, Entity, EntityId, Kind, Link, Timestamp, limits, text};

/// A longer value tells of a place, and is not its name.
const NAME_WORDS: usize = 6;

/// A place or a holder that a document names.
pub struct Offer {
    pub outer: EntityId,
    pub key: String,
    pub is_hint: bool,
    /// A link's field has an attribute only for the names that lead nowhere.
    pub is_link: bool,
    /// The field says nothing else.
    pub is_whole: bool,
}

impl Draft {
    /// A place that a field names may have no note, or one that does not say what it is.
    pub(super) fn add_missing_places(&mut self, targets: &mut Targets) -> Result<()> {
        let mut made = Vec::new();
        for id in self.ids() {
            let (pending, path) = (&self.pending[place_of(id)], self.path(id));
            let needed = pending
                .ties
                .iter()
                .filter(|tie| tie.role == Role::Place { is_needed: true } && (!tie.is_hint || tie.is_link));
            let named: Vec<(String, bool)> = needed.map(|tie| (tie.target.clone(), tie.is_hint)).collect();
            let find = |name: &str| {
                targets.find(name, &path).or_else(|| targets.find(name.split([',', '(', ';']).next()?, &path))
            };
            let known: Vec<EntityId> =
                named.iter().filter_map(|(name, _)| find(name)).filter(|&other| other != id).collect();
            let is_secret = self.get(id).secret;
            let is_withheld = pending.withholding.as_ref().is_some_and(|own| own.is_by_default);
            // A session's place is where the table met.
            let is_log = self.get(id).kind == Kind::Note && !pending.is_untyped && words::has(&path, Sense::Session);
            let is_bodily = pending.is_foreign && self.get(id).kind != Kind::Plot && !is_log;
            for &other in &known {
                self.promote(other);
                // Players know of a place as soon as anything public is in it.
                if !is_secret && made.binary_search(&other).is_ok() {
                    self.entity(other).secret = false;
                    self.pending[place_of(other)].withholding = None;
                }
            }
            let Some((name, false)) = named.first().filter(|_| known.is_empty() && is_bodily) else { continue };
            let name = unlinked(&format!("[[{name}]]"));
            if name.split_whitespace().count() > NAME_WORDS
                || !name.contains(char::is_alphabetic)
                || name.contains(['<', '{', '?'])
                || words::meaning(&name).has(Sense::Nothing)
                || find(&name).is_some()
            {
                continue;
            }
            let place = Entity {
                secret: is_secret,
                ..Entity::new(EntityId::default(), Kind::Location, name.clone(), Timestamp::default())
            };
            let root = self.provenance(id).map_or(0, |provenance| provenance.root);
            let place = self.insert(root, &format!("#{name}"), place, Vec::new())?;
            self.report.remark(
                Action::Added,
                &path,
                format_args!("the place \"{name}\", which has no note of its own"),
            );
            self.pending[place_of(place)].withholding =
                is_withheld.then(|| Box::new(Withholding { shared: String::new(), is_by_default: true }));
            targets.add_name(&name, place);
            made.push(place);
        }
        Ok(())
    }

    fn promote(&mut self, id: EntityId) {
        let key = Digest::of(&(&Kind::Location, text::lower(&self.get(id).name)));
        if self.pending[place_of(id)].is_untyped && !self.uses.contains_key(&key) {
            self.uses.insert(key, 1);
            self.entity(id).kind = Kind::Location;
        }
    }

    /// The innermost folder that is called as a place is.
    pub(super) fn place_by_folder(&self, id: EntityId, targets: &Targets, path: &str) -> Option<Offer> {
        if matches!(self.get(id).kind, Kind::Note | Kind::Plot) {
            return None;
        }
        let folders = path.split('#').next()?.rsplit('/').skip(1).map(without_id);
        let names = folders.filter(|folder| super::kinds::of_label(folder).is_none_or(|named| !named.is_pure));
        let mut found = names.filter_map(|folder| targets.find(folder, path));
        let outer = found.find(|&other| other != id && self.get(other).kind == Kind::Location)?;
        Some(Offer { outer, key: String::new(), is_hint: true, is_link: false, is_whole: false })
    }

    /// From `id` outwards.
    fn around(&self, id: EntityId) -> Vec<EntityId> {
        std::iter::successors(Some(id), |&id| self.get(id).container()).take(2 * limits::NESTING + 2).collect()
    }

    /// Notes often list every place around them. Each goes into the innermost, and the others become links
    /// unless they are around that one anyway.
    pub(super) fn place(&mut self, mut offers: Vec<(EntityId, Vec<Offer>)>) {
        let mut depths = HashMap::<EntityId, usize>::new();
        for _ in 0..limits::NESTING {
            let depth = |offered: &[Offer]| {
                offered.iter().map(|offer| depths.get(&offer.outer).unwrap_or(&0) + 1).max().unwrap_or(0)
            };
            let next = offers.iter().map(|(id, offered)| (*id, depth(offered))).collect();
            if std::mem::replace(&mut depths, next) == depths {
                break;
            }
        }
        // Outermost first, so that each knows how deep it is.
        offers.sort_by_key(|(id, _)| depths.get(id).copied());
        for (id, offered) in &mut offers {
            let depth = |offer: &Offer| std::cmp::Reverse(depths.get(&offer.outer).copied());
            offered.sort_by_key(|offer| (offer.is_hint, self.get(offer.outer).kind == Kind::Location, depth(offer)));
            self.put_inside(*id, offered);
        }
        for (from, offered) in offers {
            let (chain, is_foreign) = (self.around(from), self.pending[place_of(from)].is_foreign);
            for offer in offered.into_iter().filter(|offer| !offer.is_hint) {
                if offer.is_whole && is_foreign {
                    self.entity(from).attributes.retain(|attribute| attribute.name != offer.key || offer.is_link);
                }
                if !chain.contains(&offer.outer) {
                    self.link(Link { from, to: offer.outer, relation: offer.key, ..Link::default() });
                }
            }
        }
    }

    fn put_inside(&mut self, id: EntityId, offered: &[Offer]) {
        let kind = self.get(id).kind;
        let has_room = |outer: &EntityId| {
            let chain = self.around(*outer);
            !chain.contains(&id)
                && chain.iter().filter(|&&outer| self.get(outer).kind == kind).count() < limits::NESTING
        };
        let Some(outer) = offered.iter().map(|offer| offer.outer).find(has_room) else {
            if offered.iter().any(|offer| !offer.is_hint) {
                self.report
                    .skipped(self.path(id), "its place would be inside itself, or too deep, and is kept as a link");
            }
            return;
        };
        match (kind, self.get(outer).kind) {
            (Kind::Location, _) => self.entity(id).parent = Some(outer),
            (_, Kind::Location) => self.entity(id).location = Some(outer),
            _ => self.entity(id).holder = Some(outer),
        }
    }
}
