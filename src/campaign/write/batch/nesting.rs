//! Places inside places and items inside items: no cycles, and not too deep. That holds for the truth
//! and for what players believe, each by itself.

use std::collections::BTreeSet;

use crate::base::error::{Result, refuse};
use crate::campaign::read::reader::Reader;
use crate::model::{Entity, EntityId, Face, Kind, limits};
use crate::store::WorldData;

/// Its location, parent and holder.
pub fn outers(entity: &Entity, face: Face) -> [Option<EntityId>; 3] {
    let whereabouts = entity.whereabouts(face);
    [whereabouts.location, entity.parent, whereabouts.holder]
}

/// Whether `inner` may go into `outer`.
pub fn check_move(data: WorldData, face: Face, inner: &Entity, outer: EntityId) -> Result<()> {
    let chain = Chain { data, face, inner };
    let Some(above) = chain.above(outer)? else { return Ok(()) };
    // What is inside it fitted where it was, so it fits anywhere that is no deeper.
    let keeps_kind = data.get::<Entity>(inner.id)?.is_some_and(|stored| stored.kind == inner.kind);
    if keeps_kind && above < levels(inner.id, |id| chain.outers_of(id))? {
        return Ok(());
    }
    chain.check_depth(above)
}

/// Whether `inner` fits where it is, with all that is now inside it.
pub fn check_in_place(data: WorldData, inner: &Entity) -> Result<()> {
    if !matches!(inner.kind, Kind::Location | Kind::Item) {
        return Ok(());
    }
    for face in [Face::Truth, Face::Players] {
        let chain = Chain { data, face, inner };
        let mut above = 0;
        for outer in outers(inner, face).into_iter().flatten() {
            above = above.max(chain.above(outer)?.unwrap_or(0));
        }
        chain.check_depth(above)?;
    }
    Ok(())
}

/// Whether `start` is `outer`, or inside it at any depth.
pub fn is_within(data: WorldData, face: Face, start: EntityId, outer: EntityId) -> Result<bool> {
    let mut open = vec![start];
    let mut seen = BTreeSet::new();
    while let Some(id) = open.pop() {
        if id == outer {
            return Ok(true);
        }
        if seen.insert(id) {
            open.extend(data.get(id)?.iter().flat_map(|entity| outers(entity, face)).flatten());
        }
    }
    Ok(false)
}

/// The entities of one kind around and inside `inner`. Only such a chain can close on itself.
struct Chain<'a> {
    data: WorldData<'a>,
    face: Face,
    inner: &'a Entity,
}

impl Chain<'_> {
    fn outers_of(&self, id: EntityId) -> Result<Vec<EntityId>> {
        let Some(entity) = self.data.get::<Entity>(id)? else { return Ok(Vec::new()) };
        let mut found = Vec::new();
        for outer in outers(&entity, self.face).into_iter().flatten() {
            // `inner` may still be stored with the kind that it had before this change.
            if outer == self.inner.id
                || self.data.get::<Entity>(outer)?.is_some_and(|outer| outer.kind == self.inner.kind)
            {
                found.push(outer);
            }
        }
        Ok(found)
    }

    /// How many levels there are from `outer` up, unless it is of another kind.
    fn above(&self, outer: EntityId) -> Result<Option<usize>> {
        let stored: Entity = self.data.require(outer)?;
        if outer != self.inner.id && stored.kind != self.inner.kind {
            return Ok(None);
        }
        let count = levels(outer, |id| match (id == self.inner.id, self.face) {
            (false, _) => self.outers_of(id),
            (true, Face::Truth) => {
                refuse!(
                    "{} would be inside itself.",
                    self.inner.label(),
                    hint = "Move {} out of it first.",
                    stored.label()
                )
            }
            (true, _) => refuse!(
                "Players would see {} inside itself, as they believe that {} is in it.",
                self.inner.label(),
                stored.label(),
                hint = "Reveal the whereabouts of that first."
            ),
        })?;
        Ok(Some(count))
    }

    fn check_depth(&self, above: usize) -> Result<()> {
        let below = levels(self.inner.id, |id| {
            let mut inside = Vec::new();
            for list in Reader::inside(id) {
                for part in
                    self.data.parts(list.shelf(), self.face)?.iter().filter(|part| part.class.kind == self.inner.kind)
                {
                    for entry in self.data.listed_from(part.shelf, "")? {
                        inside.push(entry?.id);
                    }
                }
            }
            Ok(inside)
        })?;
        if above + below > limits::NESTING {
            let what = if self.inner.kind == Kind::Location { "Places" } else { "Holders" };
            refuse!(
                "{what} would be nested more than {} deep.",
                limits::NESTING,
                hint = "Put {} further out.",
                self.inner.label()
            );
        }
        Ok(())
    }
}

/// The length of the longest chain from `start`, counted no further than past the limit.
fn levels(start: EntityId, next: impl Fn(EntityId) -> Result<Vec<EntityId>>) -> Result<usize> {
    let mut level = BTreeSet::from([start]);
    let mut count = 0;
    while !level.is_empty() && count <= limits::NESTING {
        count += 1;
        level = level.into_iter().map(&next).collect::<Result<Vec<_>>>()?.into_iter().flatten().collect();
    }
    Ok(count)
}
