//! What any upgrade can use on a file that has the current tables.

use super::progress::Progress;
use crate::base::cancel::Cancel;
use crate::base::error::Result;
use crate::model::Id;
use crate::store::codec::encode;
use crate::store::file::mark_as_current;
use crate::store::index::Posting;
use crate::store::kind::RecordKind;
use crate::store::ledger::Pending;
use crate::store::patch::Patch;
use crate::store::read::Snapshot;
use crate::store::revision::Step;
use crate::store::rows::Rows;
use crate::store::tables::Source;
use crate::store::writable::Writable;

fn world_ids(tables: &Writable) -> Result<Vec<Id>> {
    Ok(Snapshot(tables).worlds()?.into_iter().map(|data| data.id).collect())
}

/// Replaces the bytes of every record with what `map` makes of them: in the tables, and in every
/// state that the journal can bring back.
pub fn map_records(
    tables: &mut Writable,
    progress: &mut Progress,
    map: impl Fn(RecordKind, &[u8]) -> Result<Vec<u8>>,
) -> Result<()> {
    let revisions = tables.rows(Rows::Journal, (0, 0)..=(Id::MAX, u64::MAX))?.count();
    progress.begin("converting the records", revisions as u64);
    for world in world_ids(tables)? {
        let mut steps = Vec::new();
        Snapshot(tables).world(world)?.each_step(|revision, crossings| {
            let (mut patches, mut ties) = (Vec::new(), Vec::new());
            for crossing in crossings {
                let mapped = |state: Option<&[u8]>| state.map(|bytes| map(crossing.key.kind, bytes)).transpose();
                let (near, far) = (mapped(crossing.near)?, mapped(crossing.far)?);
                let (before, after) = if revision.abandoned { (&near, &far) } else { (&far, &near) };
                ties.extend(crate::store::ties::between(crossing.key.kind, before.as_deref(), after.as_deref())?);
                patches.push((crossing.key, Patch::between(near.as_deref(), far.as_deref())));
            }
            steps.push((revision.number, encode(&Step { revision, patches, ties })?));
            progress.step()
        })?;
        for (number, bytes) in steps {
            tables.replace_row(Rows::Journal, (world, number), Some(&bytes))?;
        }
        for kind in RecordKind::all() {
            let rows = Snapshot(tables).world(world)?.raw(Rows::Records(kind))?.collect::<Result<Vec<_>>>()?;
            for (id, bytes) in rows {
                tables.replace_row(Rows::Records(kind), (world, id), Some(&map(kind, &bytes)?))?;
            }
        }
    }
    Ok(())
}

/// Makes every index and count anew from the records and the journal.
pub fn rebuild_indexes(tables: &mut Writable, cancel: &Cancel) -> Result<()> {
    for world in world_ids(tables)? {
        let mut postings = Vec::new();
        Snapshot(tables).world(world)?.each_due_entry(|_, (shelf, text), id| {
            postings.push(Posting::new(world, shelf, text, id));
            cancel.check()
        })?;
        postings.sort_unstable();
        tables.clear_index(world)?;
        for posting in postings {
            tables.change_entry(posting, Pending::Added)?;
        }
    }
    mark_as_current(tables)
}
