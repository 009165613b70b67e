//! The one change to a record that is no revision: completing a turn with its narration.
//!
//! A client sends a narration with the next action, but it belongs to its own turn. Patches lead
//! away from the head, so a record that only its first revision has touched can be completed in
//! place, and then reads as if that revision had made it so.

use super::codec::{decode, encode};
use super::kind::RecordKind;
use super::read::WorldData;
use super::revision::Step;
use super::rows::Rows;
use super::write::Transaction;
use crate::base::error::Result;
use crate::model::{Id, Turn};

impl WorldData<'_> {
    /// The number of the last turn, 0 for the opening, if it has no narration.
    pub fn unnarrated_turn(self) -> Result<Option<u64>> {
        Ok(self.last::<Turn>()?.map_or(Some(0), |last| last.narrative.is_empty().then_some(last.number)))
    }

    /// Whether no turn was played after the last one, not even one that is undone. Else what a client tells of "the
    /// last turn" may be about another.
    pub fn last_turn_is_the_latest(self) -> Result<bool> {
        // By its rows, because a restore leaves gaps among the numbers.
        for row in self.raw(Rows::Journal)?.rev() {
            let step: Step = decode(&row?.1)?;
            if step.patches.iter().any(|(key, _)| key.kind == RecordKind::Turn) {
                return Ok(!step.revision.abandoned);
            }
        }
        Ok(true)
    }
}

impl Transaction<'_> {
    /// Changes nothing if the last turn has its narration, or is not the latest.
    pub fn narrate_last_turn(&mut self, world: Id, narrative: &str) -> Result<()> {
        let data = self.snapshot().world(world)?;
        if data.unnarrated_turn()?.is_none() || !data.last_turn_is_the_latest()? {
            return Ok(());
        }
        let last = data.last::<Turn>()?.unwrap_or_else(|| Turn { created_at: self.now(), ..Turn::default() });
        let bytes = encode(&Turn { narrative: narrative.into(), ..last })?;
        self.tables.replace_row(Rows::Records(RecordKind::Turn), (world, last.number), Some(&bytes)).map(drop)
    }
}
