//! Reading records as they were, or would be on an abandoned line. Nothing here writes.

use std::collections::{BTreeMap, BTreeSet, HashMap, btree_map};

use super::codec::decode;
use super::index::Index;
use super::kind::{RecordKey, RecordKind};
use super::patch::{Patch, State};
use super::read::WorldData;
use super::record::Record;
use super::revision::{FIRST_REVISION, Revision, Step};
use super::rows::Rows;
use super::ties::TieChange;
use crate::base::error::{Error, Result};
use crate::model::{Entity, EntityId, Event, Id, RevisionId};

/// A world at one of its revisions: the records that differ from the head's.
pub struct Past<'a> {
    data: WorldData<'a>,
    states: BTreeMap<RecordKey, State>,
}

impl<'a> Past<'a> {
    pub fn present(data: WorldData<'a>) -> Self {
        Self { data, states: BTreeMap::new() }
    }

    pub fn at(data: WorldData<'a>, revision: RevisionId) -> Result<Self> {
        let mut past = Self::present(data);
        for number in data.route(data.head()?.revision, revision)? {
            past.cross(data.step(number)?.patches)?;
        }
        Ok(past)
    }

    /// In order of ID.
    pub fn all<R: Record>(&self) -> Result<Vec<R>> {
        let key = |id: u64| RecordKey { kind: R::KIND, id };
        let mut records = Vec::new();
        for row in self.data.raw(Rows::Records(R::KIND))? {
            let (id, bytes) = row?;
            if !self.states.contains_key(&key(id)) {
                records.push(decode(&bytes)?);
            }
        }
        records.append(&mut self.differing()?);
        records.sort_by_key(R::id);
        Ok(records)
    }

    /// Those of its records that the head may have otherwise, or not at all.
    pub fn differing<R: Record>(&self) -> Result<Vec<R>> {
        let key = |id: u64| RecordKey { kind: R::KIND, id };
        let states = self.states.range(key(0)..=key(u64::MAX)).filter_map(|(_, state)| state.as_deref());
        states.map(decode).collect()
    }

    /// Applies a step's patches, and returns those that lead back.
    pub(super) fn cross(&mut self, patches: Vec<(RecordKey, Patch)>) -> Result<Vec<(RecordKey, Patch)>> {
        patches.into_iter().map(|(key, patch)| Ok((key, patch.apply(self.state(key)?)?))).collect()
    }

    pub(super) fn into_states(self) -> BTreeMap<RecordKey, State> {
        self.states
    }

    fn state(&mut self, key: RecordKey) -> Result<&mut State> {
        Ok(match self.states.entry(key) {
            btree_map::Entry::Occupied(known) => known.into_mut(),
            btree_map::Entry::Vacant(slot) => slot.insert(self.data.state(key)?),
        })
    }
}

/// One revision's change to one record.
pub struct Version<R> {
    pub revision: Revision,
    pub before: Option<R>,
    pub after: Option<R>,
}

/// A record on either side of a step: nearer to the head, and farther from it.
pub(super) struct Crossing<'a> {
    pub key: RecordKey,
    pub near: Option<&'a [u8]>,
    pub far: Option<&'a [u8]>,
}

impl<'a> WorldData<'a> {
    /// The revisions between two, in the order of crossing them: up to the common ancestor, then down.
    pub(super) fn route(self, mut from: RevisionId, mut to: RevisionId) -> Result<Vec<RevisionId>> {
        let mut up = Vec::new();
        let mut down = Vec::new();
        while from != to {
            let (end, crossed) = if from > to { (&mut from, &mut up) } else { (&mut to, &mut down) };
            crossed.push(*end);
            *end = self.parent_of(&self.require_revision(*end)?)?;
        }
        up.extend(down.into_iter().rev());
        Ok(up)
    }

    /// Checked, so that no walk can go round in a circle.
    fn parent_of(self, revision: &Revision) -> Result<RevisionId> {
        if revision.parent >= revision.number {
            return Err(Error::Damaged(format!("revision {} of world {} has no parent", revision.number, self.id)));
        }
        Ok(revision.parent)
    }

    /// The records that may differ between two revisions.
    pub fn changed_between(self, from: RevisionId, to: RevisionId) -> Result<BTreeSet<RecordKey>> {
        let mut keys = BTreeSet::new();
        for number in self.route(from, to)? {
            keys.extend(self.step(number)?.patches.into_iter().map(|(key, _)| key));
        }
        Ok(keys)
    }

    /// An entity's changes up to and with revision `last`, newest first.
    pub fn versions(
        self,
        entity: EntityId,
        last: RevisionId,
    ) -> Result<impl Iterator<Item = Result<Version<Entity>>> + use<'a>> {
        self.versions_before(entity, self.state(key_of(entity))?, last)
    }

    /// `state` is the entity as the head has it.
    pub(super) fn versions_before(
        self,
        entity: EntityId,
        state: State,
        last: RevisionId,
    ) -> Result<impl Iterator<Item = Result<Version<Entity>>> + use<'a>> {
        let mut lineage = Lineage::new(self, entity, state)?;
        let numbers: Vec<RevisionId> =
            lineage.changed_in.iter().rev().copied().filter(|&number| number <= last).collect();
        Ok(numbers.into_iter().map(move |number| {
            let revision = self.require_revision(number)?;
            let after = lineage.at(number)?;
            let before = lineage.at(revision.parent)?;
            Ok(Version { revision, before, after })
        }))
    }

    /// The revisions up to and with `last` that changed an entity's links or what it carries, newest first.
    pub fn tie_changes(
        self,
        entity: EntityId,
        last: RevisionId,
    ) -> Result<impl Iterator<Item = Result<(Revision, Vec<TieChange>)>> + use<'a>> {
        Ok(self.ids_under(Index::TiesOf.of(entity), "", last.and_earlier())?.rev().map(move |number| {
            let Step { revision, mut ties, .. } = self.step(number?)?;
            ties.retain(|change| change.tie.owners().contains(&entity));
            Ok((revision, ties))
        }))
    }

    /// The events of those of the last `count` rolls from seats that a rewind took back, newest first.
    pub fn undone_seat_rolls(self, count: usize) -> Result<Vec<Event>> {
        let mut events = Vec::new();
        for number in self.ids_under(Index::SeatRolls.whole(), "", RevisionId::ALL)?.rev().take(count) {
            let step = self.step(number?)?;
            for (key, patch) in step.patches {
                if let (true, RecordKind::Event, Patch::Set(Some(bytes))) = (step.revision.abandoned, key.kind, patch) {
                    events.push(decode(&bytes)?);
                }
            }
        }
        Ok(events)
    }

    /// An entity as a revision left it.
    pub fn entity_at(self, entity: EntityId, revision: RevisionId) -> Result<Option<Entity>> {
        Lineage::new(self, entity, self.state(key_of(entity))?)?.at(revision)
    }

    /// Shows `visit` every state that the journal holds, a step at a time, outwards from the head.
    pub(super) fn each_step(self, mut visit: impl FnMut(Revision, Vec<Crossing>) -> Result<()>) -> Result<()> {
        enum Move {
            Cross(RevisionId),
            Return(Vec<(RecordKey, Patch)>),
        }
        let mut branches = HashMap::<RevisionId, Vec<RevisionId>>::new();
        for revision in self.revisions(RevisionId::MAX)? {
            let revision = revision?;
            if revision.abandoned {
                branches.entry(revision.parent).or_default().push(revision.number);
            }
        }
        let mut branches_at = |number: RevisionId| branches.remove(&number).into_iter().flatten().map(Move::Cross);
        let head = self.head()?.revision;
        let mut past = Past::present(self);
        let mut moves = vec![Move::Cross(head)];
        moves.extend(branches_at(head));
        while let Some(next) = moves.pop() {
            let Step { revision, patches, .. } = match next {
                Move::Cross(number) => self.step(number)?,
                Move::Return(patches) => {
                    past.cross(patches)?;
                    continue;
                }
            };
            let near = patches.iter().map(|&(key, _)| Ok(past.state(key)?.clone())).collect::<Result<Vec<State>>>()?;
            let back = past.cross(patches)?;
            let crossings = back.iter().zip(&near).map(|(&(key, _), near)| Crossing {
                key,
                near: near.as_deref(),
                far: past.states.get(&key).and_then(Option::as_deref),
            });
            let number = revision.number;
            let parent = self.parent_of(&revision)?;
            let abandoned = revision.abandoned;
            visit(revision, crossings.collect())?;
            if abandoned {
                moves.push(Move::Return(back));
                moves.extend(branches_at(number));
            } else if parent >= FIRST_REVISION {
                moves.push(Move::Cross(parent));
                moves.extend(branches_at(parent));
            }
        }
        Ok(())
    }
}

pub(super) fn key_of(entity: EntityId) -> RecordKey {
    RecordKey { kind: RecordKind::Entity, id: entity.0 }
}

/// Moves one entity through time, crossing only the revisions that changed it.
struct Lineage<'a> {
    data: WorldData<'a>,
    key: RecordKey,
    /// Ascending.
    changed_in: Vec<RevisionId>,
    /// Of each revision read so far: its parent if it is abandoned.
    abandoned_parents: HashMap<RevisionId, Option<RevisionId>>,
    state: State,
    /// The way from the head to `state`, with the patches that lead back.
    crossed: Vec<(RevisionId, Patch)>,
}

impl<'a> Lineage<'a> {
    fn new(data: WorldData<'a>, entity: EntityId, state: State) -> Result<Self> {
        let key = key_of(entity);
        let changed_in = data.ids(Index::RevisionsOf.of(entity))?;
        Ok(Self { data, key, changed_in, abandoned_parents: HashMap::new(), state, crossed: Vec::new() })
    }

    fn at(&mut self, revision: RevisionId) -> Result<Option<Entity>> {
        let way = self.way_to(revision)?;
        let shared = self.crossed.iter().zip(&way).take_while(|((crossed, _), wanted)| crossed == *wanted).count();
        for (_, back) in self.crossed.drain(shared..).rev() {
            back.apply(&mut self.state)?;
        }
        for &number in &way[shared..] {
            if let Some((_, patch)) = self.data.step(number)?.patches.into_iter().find(|(key, _)| *key == self.key) {
                self.crossed.push((number, patch.apply(&mut self.state)?));
            }
        }
        self.state.as_deref().map(decode).transpose()
    }

    /// Back along the head's line to where the revision's branch starts, then out along that.
    fn way_to(&mut self, mut revision: RevisionId) -> Result<Vec<RevisionId>> {
        let mut branch = Vec::new();
        while let Some(parent) = self.abandoned_parent(revision)? {
            if self.changed_in.binary_search(&revision).is_ok() {
                branch.push(revision);
            }
            revision = parent;
        }
        let later = self.changed_in[self.changed_in.partition_point(|&number| number <= revision)..].to_vec();
        let mut way = Vec::new();
        for number in later.into_iter().rev() {
            if self.abandoned_parent(number)?.is_none() {
                way.push(number);
            }
        }
        way.extend(branch.into_iter().rev());
        Ok(way)
    }

    fn abandoned_parent(&mut self, number: RevisionId) -> Result<Option<RevisionId>> {
        if let Some(&known) = self.abandoned_parents.get(&number) {
            return Ok(known);
        }
        let revision = self.data.require_revision(number)?;
        let parent = if revision.abandoned { Some(self.data.parent_of(&revision)?) } else { None };
        self.abandoned_parents.insert(number, parent);
        Ok(parent)
    }
}
