//! The rows that every answer has, whatever was asked.
//!
//! They get a fixed share of the budget first. So what an earlier answer must have shown follows
//! from its revision alone, and the server needs no memory of its callers.

use super::answer::Why;
use super::budget::Page;
use super::detail::Detail;
use super::plan;
use super::select::{Section, Selection, Slot};
use crate::base::error::Result;
use crate::campaign::Reader;
use crate::model::RevisionId;

const PERCENT: usize = 50;

pub struct Standing {
    selection: Selection,
    rows: Vec<(Slot, Detail)>,
}

impl Standing {
    /// `bytes` is the whole budget.
    pub fn of(reader: &Reader, bytes: usize) -> Result<Self> {
        let selection = Selection::standing(reader, bytes)?;
        let mut page = Page::new(reader, &selection, bytes * PERCENT / 100)?;
        plan::stand(&mut page, &selection)?;
        Ok(Self { rows: page.details(), selection })
    }

    pub fn show_on(&self, page: &mut Page, selection: &Selection) -> Result<()> {
        for &(slot, detail) in &self.rows {
            selection.slot_of(&self.selection, slot).map_or(Ok(()), |slot| page.reserve(slot, detail))?;
        }
        Ok(())
    }

    /// The slots of `selection` that stood at `revision`, in a budget of `bytes`, and read the same now, unless the message asks about them.
    pub fn unchanged_since(
        revision: RevisionId,
        bytes: usize,
        reader: &Reader,
        selection: &Selection,
    ) -> Result<Vec<Slot>> {
        let unchanged = reader.read_earlier(revision, |earlier| {
            let stood = Self::of(earlier, bytes)?;
            let (then, now) = (Page::new(earlier, &stood.selection, 0)?, Page::new(reader, selection, 0)?);
            let mut unchanged = Vec::new();
            for &(old, detail) in &stood.rows {
                let Some(slot) = selection.slot_of(&stood.selection, old) else { continue };
                if may_leave_out(selection, slot, then.is_cut(old, detail)?)
                    && then.in_full(old)? == now.in_full(slot)?
                {
                    unchanged.push(slot);
                }
            }
            Ok(unchanged)
        })?;
        Ok(unchanged.unwrap_or_default())
    }
}

fn may_leave_out(selection: &Selection, slot: Slot, was_cut: bool) -> bool {
    match slot.section {
        Section::Entities => selection.cast.picks.get(slot.at).is_some_and(|pick| {
            let is_wanted = pick.is_mentioned || pick.is_own || was_cut && pick.is_asked_about;
            matches!(pick.why, Why::Pinned | Why::Present | Why::Plot) && !is_wanted
        }),
        Section::Scene | Section::Recent => true,
        _ => false,
    }
}
