//! Format 1's tables as today's. Its journal held a whole record for every change.

use super::format1 as old;
use super::format1_records as records;

use std::collections::BTreeMap;

use redb::{ReadTransaction, ReadableTable, ReadableTableMetadata, WriteTransaction};

use super::helpers::map_records;
use super::progress::Progress;
use crate::base::error::{Error, Result};
use crate::model::{Entity, Id, Timestamp};
use crate::store::codec::decode;
use crate::store::kind::{RecordKey, RecordKind};
use crate::store::ledger::{Census, Ledger};
use crate::store::patch::{Patch, State};
use crate::store::receipt::{Fingerprint, Receipt, WORTH_QUOTING};
use crate::store::revision::{Author, FIRST_REVISION, Head, Revision, Step};
use crate::store::rows::Rows;
use crate::store::writable::Writable;

/// Under world and number.
type Revisions = BTreeMap<(Id, u64), old::Revision>;

/// Everything but the indexes.
pub fn convert<'t>(from: &ReadTransaction, to: &'t WriteTransaction, progress: &mut Progress) -> Result<Writable<'t>> {
    let mut revisions = Revisions::new();
    for pair in from.open_table(old::REVISIONS)?.iter()? {
        let (key, bytes) = pair?;
        revisions.insert(key.value(), decode(bytes.value())?);
    }
    let mut tables = Writable::create(to, ledger(from, &revisions)?)?;
    for (kind, table, _) in old::KINDS {
        for pair in from.open_table(table)?.iter()? {
            let (key, bytes) = pair?;
            tables.replace_row(Rows::Records(records::kind(kind)), key.value(), Some(bytes.value()))?;
        }
    }
    for pair in from.open_table(old::HEADS)?.iter()? {
        let (key, bytes) = pair?;
        let old::Head { revision, last_revision, updated_at, write_number, dice_key } = decode(bytes.value())?;
        let updated_at = Timestamp::from_millis(updated_at);
        tables.put_row(
            Rows::Heads,
            key.value(),
            &Head { revision, last_revision, updated_at, write_number, dice_key },
        )?;
    }
    convert_receipts(from, &revisions, &mut tables, progress)?;
    convert_journal(from, revisions, &mut tables, progress)?;
    map_records(&mut tables, progress, records::record)?;
    Ok(tables)
}

fn ledger(from: &ReadTransaction, revisions: &Revisions) -> Result<Ledger> {
    let header = from.open_table(old::HEADER)?;
    let number = |key: &str| Result::<_>::Ok(header.get(key)?.map(|value| value.value()));
    let earliest = revisions.values().map(|revision| Timestamp::from_millis(revision.created_at)).min();
    let mut ledger = Ledger {
        created_at: earliest.unwrap_or_else(Timestamp::now),
        origin: number(old::ORIGIN)?,
        writes: number(old::WRITES)?.unwrap_or(0),
        signing_key: rand::random(),
        ..Ledger::default()
    };
    for (kind, _, counter) in old::KINDS {
        if let Some(counter) = counter {
            ledger.reserve_id(records::kind(kind), number(counter)?.unwrap_or(0));
        }
    }
    Ok(ledger)
}

fn image(bytes: &[u8]) -> Result<old::Image<'_>> {
    postcard::from_bytes(bytes).map_err(|cause| Error::Damaged(format!("its journal cannot be read: {cause}")))
}

fn is_abandoned(revisions: &Revisions, world: Id, number: u64) -> Result<bool> {
    let revision = revisions.get(&(world, number));
    Ok(revision.ok_or_else(|| Error::Damaged(format!("world {world} lacks its revision {number}")))?.abandoned)
}

fn stored(from: &ReadTransaction, world: Id, kind: u8, id: Id) -> Result<(RecordKey, State)> {
    let unknown = || Error::Damaged(format!("its journal has a record of kind {kind}"));
    let (kind, table, _) = *old::KINDS.get(usize::from(kind)).ok_or_else(unknown)?;
    let state = from.open_table(table)?.get((world, id))?.map(|bytes| bytes.value().to_vec());
    Ok((RecordKey { kind: records::kind(kind), id }, state))
}

/// The patches are between format 1's bytes, like the records so far.
fn convert_journal(
    from: &ReadTransaction,
    revisions: Revisions,
    tables: &mut Writable,
    progress: &mut Progress,
) -> Result<()> {
    let images = from.open_table(old::IMAGES)?;
    progress.begin("shrinking the journal", images.len()?);
    let mut patches = BTreeMap::<(Id, u64, RecordKey), Patch>::new();
    // Newest first, so that each image on the head's line follows the state that it led to.
    let (mut record, mut key, mut later) = (None, RecordKey { kind: RecordKind::World, id: 0 }, None);
    for pair in images.iter()?.rev() {
        progress.step()?;
        let (place, bytes) = pair?;
        let ((world, kind, id, number), image) = (place.value(), image(bytes.value())?);
        if record.replace((world, kind, id)) != Some((world, kind, id)) {
            (key, later) = stored(from, world, kind, id)?;
        }
        let patch = if is_abandoned(&revisions, world, number)? {
            Patch::between(image.before, image.after.flatten())
        } else {
            let after = std::mem::replace(&mut later, image.before.map(<[u8]>::to_vec));
            Patch::between(after.as_deref(), image.before)
        };
        patches.insert((world, number, key), patch);
    }
    for ((world, _), old::Revision { number, parent, stamp, abandoned, created_at, summary, touched }) in revisions {
        let keys = touched.into_iter().map(|(kind, id)| RecordKey { kind: records::kind(kind), id });
        let patches: Vec<_> =
            keys.map(|key| (key, patches.remove(&(world, number, key)).unwrap_or(Patch::Set(None)))).collect();
        let checkpoint = patches.iter().find(|(key, _)| key.kind == RecordKind::Checkpoint).map(|(key, _)| key.id);
        let created_at = Timestamp::from_millis(created_at);
        let author = if number == 1 && summary.starts_with("Imported from") { Author::Import } else { Author::Model };
        let revision = Revision { number, parent, stamp, abandoned, created_at, summary, checkpoint, author };
        tables.put_row(Rows::Journal, (world, number), &Step { revision, patches, ties: Vec::new() })?;
    }
    Ok(())
}

fn convert_receipts(
    from: &ReadTransaction,
    revisions: &Revisions,
    tables: &mut Writable,
    progress: &mut Progress,
) -> Result<()> {
    let receipts = from.open_table(old::RECEIPTS)?;
    progress.begin("shrinking the stored answers", receipts.len()?);
    for pair in receipts.iter()? {
        progress.step()?;
        let (key, bytes) = pair?;
        let ((world, _, number), old::Receipt { fingerprint, answer }) = (key.value(), decode(bytes.value())?);
        let mut changed = Vec::new();
        // A brief answer quotes nothing, and its entities need not be read.
        if answer.len() >= WORTH_QUOTING && answer.contains("\"description\"") {
            let touched = revisions.get(&(world, number)).into_iter().flat_map(|revision| &revision.touched);
            for &(_, id) in touched.filter(|(kind, _)| *kind == old::RecordKind::Entity) {
                changed.extend(entity_after(from, revisions, (world, number), id)?);
            }
        }
        tables.put_receipt(key.value(), &Receipt::new(Fingerprint::Format1(fingerprint), &answer, &changed))?;
    }
    Ok(())
}

/// An entity as a revision that changed it left it.
fn entity_after(
    from: &ReadTransaction,
    revisions: &Revisions,
    (world, revision): (Id, u64),
    id: Id,
) -> Result<Option<Entity>> {
    let read = |state: Option<&[u8]>| state.map(|bytes| decode(bytes).map(records::entity)).transpose();
    let (images, kind) = (from.open_table(old::IMAGES)?, old::RecordKind::Entity as u8);
    for pair in images.range((world, kind, id, revision)..=(world, kind, id, u64::MAX))? {
        let (place, bytes) = pair?;
        let ((.., number), image) = (place.value(), image(bytes.value())?);
        match image.after {
            Some(after) if number == revision => return read(after),
            _ if number > revision && !is_abandoned(revisions, world, number)? => return read(image.before),
            _ => {}
        }
    }
    read(stored(from, world, kind, id)?.1.as_deref())
}

pub fn census(from: &ReadTransaction) -> Result<Census> {
    let (revisions, mut census) = (from.open_table(old::REVISIONS)?, Census::default());
    for pair in from.open_table(old::HEADS)?.iter()? {
        if let Some(first) = revisions.get((pair?.0.value().0, FIRST_REVISION))? {
            census.living.push(decode::<old::Revision>(first.value())?.stamp);
        }
    }
    // Format 1 kept no list of its deleted worlds, but its counter shows that there were some.
    if ledger(from, &Revisions::new())?.last_id(RecordKind::World) > census.living.len() as u64 {
        census.deleted.push(Census::UNKNOWN_WORLD);
    }
    Ok(census)
}
