//! Format 1's tables as today's. Its journal held a whole record for every change.
use std::collections::BTreeMap;

use redb::{ReadTransaction, ReadableTable, ReadableTableMetadata, TableDefinition, WriteTransaction};
use serde::Deserialize;

use super::format1;
use super::format2::{KINDS, Kind, Revision, Table};
use super::progress::Progress;
use super::target::Target;
use crate::base::error::{Error, Result};
use crate::model::{CheckpointId, Timestamp};
use crate::store::codec::decode;
use crate::store::patch::{Patch, State};
use crate::store::receipt::{Piece, Receipt};
use crate::store::register::Register;
use crate::store::revision::{Author, FIRST_REVISION, Head};
use crate::store::rows::{RowKey, Rows};
use crate::store::tables::{HEADER, RECEIPTS};
use crate::store::writable::Writable;

/// World, kind of record, ID, revision.
const IMAGES: TableDefinition<(u64, u8, u64, u64), &[u8]> = TableDefinition::new("journal");
/// In the header, for each of the first kinds.
const COUNTERS: [&str; 6] = ["last world", "last entity", "last link", "last scene", "last event", "last checkpoint"];

/// Under world and number, each with the records that it touched.
type Revisions = BTreeMap<RowKey, (Revision, Vec<(Kind, u64)>)>;

/// A record on either side of a revision. A revision that made a record other than an entity has no image of it
/// until it is undone.
#[derive(Deserialize)]
struct Image {
    before: State,
    /// Only once the revision has been undone. Until then it is the next image's `before`, or the record.
    after: Option<State>,
}

/// Everything but the indexes.
pub fn convert<'t>(from: &ReadTransaction, to: &'t WriteTransaction, progress: &mut Progress) -> Result<Writable<'t>> {
    let mut revisions = Revisions::new();
    for pair in from.open_table(Table::new("revisions"))?.iter()? {
        let (key, bytes) = pair?;
        revisions.insert(key.value(), decode(bytes.value())?);
    }
    let header = from.open_table(HEADER)?;
    let number = |key: &str| Result::<_>::Ok(header.get(key)?.map(|value| value.value()));
    let register = Register {
        created_at: revisions.values().map(|(revision, _)| revision.created_at).min().unwrap_or_else(Timestamp::now),
        origin: number("origin")?,
        writes: number("writes")?.unwrap_or(0),
        signing_key: rand::random(),
        ..Register::default()
    };
    let last_ids = KINDS.iter().zip(COUNTERS).map(|((kind, ..), counter)| Ok((*kind, number(counter)?.unwrap_or(0))));
    let mut target = Target::new(to, register, last_ids.collect::<Result<_>>()?)?;
    for (kind, table, _) in KINDS.into_iter().filter(|(kind, ..)| *kind <= Kind::Game) {
        for pair in from.open_table(table)?.iter()? {
            let (key, bytes) = pair?;
            target.put_record(kind, key.value(), bytes.value())?;
        }
    }
    for pair in from.open_table(Table::new("heads"))?.iter()? {
        let (key, bytes) = pair?;
        target.tables.put_row(Rows::Heads, key.value(), &decode::<Head>(bytes.value())?)?;
    }
    for pair in from.open_table(RECEIPTS)?.iter()? {
        let (key, bytes) = pair?;
        let (_, answer): ([u8; 32], String) = decode(bytes.value())?;
        target.tables.put_receipt(key.value(), &Receipt { fingerprint: None, answer: vec![Piece::Literal(answer)] })?;
    }
    convert_journal(from, revisions, &mut target, progress)?;
    target.finish(progress, format1::record)
}

/// The patches are between format 1's bytes, like the records so far.
fn convert_journal(
    from: &ReadTransaction,
    revisions: Revisions,
    target: &mut Target,
    progress: &mut Progress,
) -> Result<()> {
    let images = from.open_table(IMAGES)?;
    progress.begin("shrinking the journal", images.len()?);
    let mut patches = BTreeMap::<(RowKey, (Kind, u64)), Patch>::new();
    let mut record = None;
    let mut later: State = None;
    // Newest first, so that each image on the head's line follows the state that it led to.
    for pair in images.iter()?.rev() {
        progress.step()?;
        let (place, bytes) = pair?;
        let (world, kind, id, number) = place.value();
        let image: Image = decode(bytes.value())?;
        let known = KINDS.get(usize::from(kind)).zip(revisions.get(&(world, number)));
        let (&(kind, table, _), (revision, _)) =
            known.ok_or_else(|| Error::Damaged(format!("its journal does not fit revision {number}")))?;
        if record.replace((world, kind, id)) != Some((world, kind, id)) {
            later = from.open_table(table)?.get((world, id))?.map(|bytes| bytes.value().to_vec());
        }
        let patch = if revision.abandoned {
            Patch::between(image.before.as_deref(), image.after.flatten().as_deref())
        } else {
            let after = std::mem::replace(&mut later, image.before);
            Patch::between(after.as_deref(), later.as_deref())
        };
        patches.insert(((world, number), (kind, id)), patch);
    }
    for (place, (revision, touched)) in revisions {
        let checkpoint = touched.iter().find(|(kind, _)| *kind == Kind::Checkpoint).map(|&(_, id)| CheckpointId(id));
        let is_import = revision.number == FIRST_REVISION && revision.summary.starts_with("Imported from");
        let author = if is_import { Author::Import } else { Author::Model };
        let own = touched.into_iter().map(|key| (key, patches.remove(&(place, key)).unwrap_or(Patch::Set(None))));
        target.put_step(place.0, revision, checkpoint, author, own.collect())?;
    }
    Ok(())
}
