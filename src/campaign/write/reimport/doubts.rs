//! The passages that an import was unsure of, until a person has looked at them.

use crate::base::error::{Result, refusal};
use crate::campaign::handle::Campaign;
use crate::campaign::read::reader::Reader;
use crate::campaign::write::worlds::Written;
use crate::model::{Id, Provenance, ProvenanceId, WorldId};
use crate::store::{Index, Revised};

impl Reader<'_> {
    /// A page of the provenances that have doubts, and how many there are.
    pub fn doubtful(&self, offset: usize, count: usize) -> Result<(Vec<Provenance>, usize)> {
        self.require_game_master()?;
        let ids = self.data.ids_under(Index::Doubtful.whole(), "", ProvenanceId::ALL)?.skip(offset).take(count);
        let page = ids.map(|id| self.data.require(id?)).collect::<Result<_>>()?;
        Ok((page, self.data.count(Index::Doubtful.whole())? as usize))
    }

    pub fn provenance(&self, id: ProvenanceId) -> Result<Provenance> {
        self.require_game_master()?;
        self.data.get(id)?.ok_or_else(|| refusal!(NotFound, "No such import."))
    }
}

impl Campaign {
    pub fn settle_doubts(&self, world: WorldId, provenance: ProvenanceId) -> Result<Written<()>> {
        self.revise(world, |edit, _| {
            let stored = Reader::game_master(edit.data()).provenance(provenance)?;
            let summary = format!("Checked {}", crate::model::text::clip(&stored.path, 120));
            edit.put(&Provenance { doubts: Vec::new(), ..stored }).map(|value| Revised { value, summary })
        })
    }
}
