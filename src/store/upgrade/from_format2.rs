//! Format 2's tables as today's. Its latest changes were not in their tables yet, but waited in its ledger.
use std::collections::BTreeMap;

use redb::{ReadTransaction, ReadableTable, TableDefinition, WriteTransaction};
use serde::Deserialize;

use super::format2::{self, KINDS, Kind, Revision, Table};
use super::progress::Progress;
use super::target::Target;
use crate::base::error::{Error, Result};
use crate::model::Timestamp;
use crate::store::codec::decode;
use crate::store::kind::RecordKind;
use crate::store::receipt::Receipt;
use crate::store::register::Register;
use crate::store::revision::Head;
use crate::store::rows::{RowKey, Rows};
use crate::store::tables::RECEIPTS;
use crate::store::writable::Writable;

const LEDGER: TableDefinition<(), &[u8]> = TableDefinition::new("ledger");

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
enum OldRows {
    Records(Kind),
    Heads,
    Journal,
    Invites,
    Connections,
}

/// World, index, owner, part, text, ID, and whether it was added or removed.
type PendingEntry = (u64, u32, u64, u8, Vec<u8>, u64, u32);

#[derive(Deserialize)]
struct Ledger {
    created_at: Timestamp,
    origin: Option<u64>,
    signing_key: [u8; 32],
    last_ids: BTreeMap<Kind, u64>,
    writes: u64,
    deleted_worlds: Vec<u64>,
    _entries: Vec<PendingEntry>,
    /// `None` removes one.
    rows: BTreeMap<(OldRows, RowKey), Option<Vec<u8>>>,
    receipts: BTreeMap<(u64, String, u64), Vec<u8>>,
}

/// Everything but the indexes.
pub fn convert<'t>(from: &ReadTransaction, to: &'t WriteTransaction, progress: &mut Progress) -> Result<Writable<'t>> {
    let stored = from.open_table(LEDGER)?.get_owned(())?;
    let ledger: Ledger = decode(stored.ok_or_else(|| Error::Damaged("it has no ledger".into()))?.value())?;
    let Ledger { created_at, origin, signing_key, last_ids, writes, deleted_worlds, rows, receipts, .. } = ledger;
    let register = Register { created_at, origin, signing_key, last_ids: BTreeMap::new(), writes, deleted_worlds };
    let mut target = Target::new(to, register, last_ids)?;

    let others = [
        (OldRows::Heads, Table::new("heads")),
        (OldRows::Journal, Table::new("journal")),
        (OldRows::Invites, Table::new("invites")),
        (OldRows::Connections, Table::new("connections")),
    ];
    for (which, table) in KINDS.map(|(kind, table, _)| (OldRows::Records(kind), table)).into_iter().chain(others) {
        for pair in from.open_table(table)?.iter()? {
            let (key, bytes) = pair?;
            if !rows.contains_key(&(which, key.value())) {
                put_row(&mut target, which, key.value(), bytes.value())?;
            }
        }
    }
    for ((which, key), bytes) in rows {
        bytes.map_or(Ok(()), |bytes| put_row(&mut target, which, key, &bytes))?;
    }
    for pair in from.open_table(RECEIPTS)?.iter()? {
        let (key, bytes) = pair?;
        target.tables.put_receipt(key.value(), &receipt(bytes.value())?)?;
    }
    for ((world, request, revision), bytes) in receipts {
        target.tables.put_receipt((world, &request, revision), &receipt(&bytes)?)?;
    }
    target.finish(progress, |kind, bytes| match kind {
        RecordKind::World => format2::world(bytes),
        RecordKind::Entity => format2::entity(bytes),
        RecordKind::Checkpoint => format2::checkpoint(bytes),
        RecordKind::Scene => format2::scene(bytes),
        RecordKind::Event => format2::event(bytes),
        RecordKind::Game => format2::game(bytes),
        RecordKind::Imports => format2::imports(bytes),
        RecordKind::Provenance => format2::provenance(bytes),
        _ => Ok(bytes.into()),
    })
}

fn put_row(target: &mut Target, which: OldRows, key: RowKey, bytes: &[u8]) -> Result<()> {
    match which {
        OldRows::Records(kind) => target.put_record(kind, key, bytes),
        OldRows::Journal => {
            let (revision, checkpoint, author, patches): (Revision, _, _, _) = decode(bytes)?;
            target.put_step(key.0, revision, checkpoint, author, patches)
        }
        OldRows::Heads => target.tables.put_row(Rows::Heads, key, &decode::<Head>(bytes)?),
        OldRows::Invites => target.tables.put_row(Rows::Invites, key, &format2::invite(bytes)?),
        OldRows::Connections => target.tables.put_row(Rows::Connections, key, &format2::connection(bytes)?),
    }
}

fn receipt(bytes: &[u8]) -> Result<Receipt> {
    let (is_from_format_1, fingerprint, answer): (bool, _, _) = decode(bytes)?;
    Ok(Receipt { fingerprint: (!is_from_format_1).then_some(fingerprint), answer })
}
