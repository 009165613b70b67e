//! Worlds that were read, and are not yet stored.

use std::collections::HashSet;

use super::report::Report;
use crate::base::error::{Result, refuse};
use crate::campaign::{Arrival, Contents, Refresh};
use crate::model::{EntityId, WorldId, text};

/// Worlds that were read, and not yet stored.
pub struct Import {
    /// Each with the ID that it had, if it came from a save.
    pub worlds: Vec<(Option<WorldId>, Contents)>,
    /// See [`Refresh::stand_ins`].
    pub stand_ins: Vec<(EntityId, EntityId)>,
    /// See [`Refresh::missing`].
    pub missing: HashSet<(usize, String)>,
    pub report: Report,
}

impl Import {
    /// Names the one world. Of several, picks the one that has this name, which a second call then renames.
    pub fn name_world(&mut self, name: &str) -> Result<()> {
        if let [(_, only)] = &mut self.worlds[..] {
            only.world.name = name.trim().into();
            return Ok(());
        }
        let names: Vec<String> =
            self.worlds.iter().map(|(_, contents)| format!("\"{}\"", contents.world.name)).collect();
        // The Node server allows names that differ only in case.
        let has_exact = self.worlds.iter().any(|(_, contents)| contents.world.name == name);
        self.worlds.retain(
            |(_, Contents { world, .. })| {
                if has_exact { world.name == name } else { text::same(&world.name, name.trim()) }
            },
        );
        if self.worlds.is_empty() {
            refuse!("--world: This save holds {} worlds, so it picks one of them: {}.", names.len(), names.join(", "));
        }
        Ok(())
    }

    #[cfg(feature = "sqlite-import")]
    pub(super) fn whole(worlds: Vec<(Option<WorldId>, Contents)>, report: Report) -> Self {
        Self { worlds, stand_ins: Vec::new(), missing: HashSet::new(), report }
    }

    pub fn into_arrival(self) -> Arrival {
        Arrival { worlds: self.worlds, source: self.report.format() }
    }

    /// Of an import that was read for one world.
    pub fn into_refresh(mut self) -> Refresh {
        let contents = self.worlds.pop().map(|(_, contents)| contents).unwrap_or_default();
        Refresh { contents, stand_ins: self.stand_ins, missing: self.missing, source: self.report.format() }
    }
}
