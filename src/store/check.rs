//! Whether a world's indexes, counts, counters and journal agree with its records.

use std::collections::BTreeMap;

use super::codec::decode;
use super::index::{Filing, Shelf};
use super::kind::RecordKind;
use super::read::WorldData;
use super::record::entries_of_stored;
use super::revision::{FIRST_REVISION, Step};
use super::rows::Rows;
use crate::base::error::{Error, Result};
use crate::model::{Id, RevisionId};

impl WorldData<'_> {
    pub fn faults(self) -> Result<Vec<String>> {
        let mut faults = self.line_faults()?;
        if faults.is_empty() {
            faults.extend(self.patch_fault()?);
        }
        faults.extend(self.index_faults()?);
        for kind in RecordKind::all().filter(|kind| kind.has_counter()) {
            if let Some((id, _)) = self.raw(Rows::Records(kind))?.next_back().transpose()?
                && id > self.last_id(kind)?
            {
                faults.push(format!("{kind:?} {id} is above its counter"));
            }
        }
        Ok(faults)
    }

    /// The size of the journal, keys included.
    pub fn journal_bytes(self) -> Result<usize> {
        self.raw(Rows::Journal)?.map(|row| Ok(16 + row?.1.len())).sum()
    }

    /// Every entry that the indexes should have, with what it belongs to and its ID.
    pub(super) fn each_due_entry(self, mut visit: impl FnMut(&str, Filing, u64) -> Result<()>) -> Result<()> {
        for kind in RecordKind::all() {
            let owner = format!("{kind:?}");
            for row in self.raw(Rows::Records(kind))? {
                let (id, bytes) = row?;
                for entry in entries_of_stored(kind, &bytes)? {
                    visit(&owner, entry, id)?;
                }
            }
        }
        for row in self.raw(Rows::Journal)? {
            let (number, bytes) = row?;
            for shelf in decode::<Step>(&bytes)?.shelves() {
                visit("Revision", (shelf, String::new()), number)?;
            }
        }
        Ok(())
    }

    fn index_faults(self) -> Result<Vec<String>> {
        let mut faults = Vec::new();
        let mut found = 0;
        let mut counts = BTreeMap::<Shelf, u64>::new();
        self.each_due_entry(|owner, (shelf, text), id| {
            match self.ids_under(shelf, &text, id..=id)?.next().transpose()? {
                Some(_) => found += 1,
                None => faults.push(format!("{owner} {id} is missing from the {:?} index", shelf.index)),
            }
            if shelf.index.is_counted() {
                *counts.entry(shelf).or_default() += 1;
            }
            Ok(())
        })?;
        let (entries, counted) = self.source.index_size(self.id.0)?;
        if entries != found {
            faults.push(format!("{} index entries belong to no record", entries.abs_diff(found)));
        }
        let mut counts_agree = counted == counts.values().sum::<u64>();
        for (shelf, count) in counts {
            counts_agree &= self.count(shelf)? == count;
        }
        if !counts_agree {
            faults.push("the counts differ from the records".into());
        }
        Ok(faults)
    }

    fn line_faults(self) -> Result<Vec<String>> {
        let mut faults = Vec::new();
        let mut next_on_line = self.head()?.revision;
        for revision in self.revisions(RevisionId::MAX)?.rev() {
            let revision = revision?;
            if revision.abandoned == (revision.number == next_on_line) {
                faults.push(format!("revision {} is marked for the wrong line", revision.number));
            }
            if revision.number == next_on_line {
                next_on_line = revision.parent;
            }
        }
        if next_on_line >= FIRST_REVISION {
            faults.push(format!("revision {next_on_line} is missing"));
        }
        Ok(faults)
    }

    /// Every state that a rewind could reach must be a record.
    fn patch_fault(self) -> Result<Option<String>> {
        let walked = self.each_step(|_, crossings| {
            for crossing in crossings {
                if let Some(bytes) = crossing.far {
                    entries_of_stored(crossing.key.kind, bytes)?;
                }
            }
            Ok(())
        });
        match walked {
            Ok(()) => Ok(None),
            Err(Error::Damaged(fault)) => Ok(Some(format!("its history is broken: {fault}"))),
            Err(failure) => Err(failure),
        }
    }
}
