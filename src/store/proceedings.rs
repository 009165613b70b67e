//! The latest dealings with a model. They are outside the journal, so that no rewind, fork or export touches them.

use super::codec::decode;
use super::read::WorldData;
use super::rows::Rows;
use super::write::Transaction;
use crate::base::error::Result;
use crate::model::{Proceedings, WorldId};

const KEPT: u64 = 20;

impl WorldData<'_> {
    /// Newest first.
    pub fn proceedings(self) -> Result<Vec<Proceedings>> {
        self.raw(Rows::Proceedings)?.rev().map(|row| decode(&row?.1)).collect()
    }
}

impl Transaction<'_> {
    pub fn put_proceedings(&mut self, world: WorldId, proceedings: &Proceedings) -> Result<()> {
        let last = self.snapshot().world(world)?.raw(Rows::Proceedings)?.next_back().transpose()?;
        let number = last.map_or(KEPT, |(number, _)| number + 1);
        self.tables.replace_row(Rows::Proceedings, (world.0, number.saturating_sub(KEPT)), None)?;
        self.tables.put_row(Rows::Proceedings, (world.0, number), proceedings)
    }
}
