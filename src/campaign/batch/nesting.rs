//! Places inside places and items inside items: no cycles, and not too deep.

use std::collections::BTreeSet;

use crate::campaign::{Filter, Reader};
use crate::error::{Result, refuse};
use crate::model::{Entity, Id, Kind, limits};
use crate::store::WorldData;

/// Whether `inner` may go into `outer`. Only a chain of one kind can close on itself.
pub fn check(data: WorldData, inner: &Entity, outer: &Entity) -> Result<()> {
    if inner.id != outer.id && inner.kind != outer.kind {
        return Ok(());
    }
    let outers_of = |id: Id| -> Result<Vec<Id>> {
        let Some(entity) = data.get::<Entity>(id)? else { return Ok(Vec::new()) };
        let outers = Reader::game_master(data)
            .entities([entity.location, entity.parent, entity.holder].into_iter().flatten())?;
        // `inner` may still be stored with the kind that it had before this change.
        Ok(outers
            .iter()
            .filter(|outer| outer.kind == inner.kind || outer.id == inner.id)
            .map(|outer| outer.id)
            .collect())
    };
    let above = levels(outer.id, |id| {
        if id == inner.id {
            refuse!("{} would be inside itself. Move {} out of it first.", inner.label(), outer.label());
        }
        outers_of(id)
    })?;
    // What is inside it fitted where it was, so it fits anywhere that is no deeper.
    let keeps_kind = data.get::<Entity>(inner.id)?.is_some_and(|stored| stored.kind == inner.kind);
    if keeps_kind && above < levels(inner.id, outers_of)? {
        return Ok(());
    }
    let below = levels(inner.id, |id| {
        let reader = Reader::game_master(data);
        reader.places(&Reader::inside(id), Filter::kind(inner.kind))?.map(|place| Ok(place?.1.id)).collect()
    })?;
    if above + below > limits::NESTING {
        let what = if inner.kind == Kind::Location { "Places" } else { "Holders" };
        refuse!("{what} would be nested more than {} deep. Put {} further out.", limits::NESTING, inner.label());
    }
    Ok(())
}

/// The length of the longest chain from `start`, counted no further than past the limit.
fn levels(start: Id, next: impl Fn(Id) -> Result<Vec<Id>>) -> Result<usize> {
    let (mut level, mut count) = (BTreeSet::from([start]), 0);
    while !level.is_empty() && count <= limits::NESTING {
        count += 1;
        level = level.into_iter().map(&next).collect::<Result<Vec<_>>>()?.into_iter().flatten().collect();
    }
    Ok(count)
}
