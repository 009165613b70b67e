//! A user's messages between the `recall` that brought them and the write that keeps them. They are only in memory.

use std::collections::HashMap;
use std::sync::{Mutex, MutexGuard};

use crate::base::error::Result;
use crate::base::locked::locked;
use crate::model::{RevisionId, WorldId};
use crate::store::WorldData;

/// For each world. A model that never writes must not fill the memory.
const MOST: usize = 100;

type ByWorld = HashMap<WorldId, Vec<(RevisionId, String)>>;

#[derive(Default)]
pub struct Held(Mutex<ByWorld>);

impl Held {
    fn lock(&self) -> MutexGuard<'_, ByWorld> {
        locked(&self.0)
    }

    /// Oldest first. Another process may have rewound past some.
    pub fn standing(&self, data: WorldData) -> Result<Vec<String>> {
        let mut standing = Vec::new();
        for (revision, text) in self.lock().get(&data.id).into_iter().flatten() {
            standing.extend(data.revision(*revision)?.filter(|own| !own.abandoned).map(|_| text.clone()));
        }
        Ok(standing)
    }

    /// Returns the earlier ones. The last text once more is a regenerated reply.
    pub fn hold(&self, data: WorldData, text: &str) -> Result<Vec<String>> {
        let (mut earlier, revision) = (self.standing(data)?, data.head()?.revision);
        earlier.pop_if(|last| last == text);
        let kept = earlier.iter().skip(earlier.len().saturating_sub(MOST - 1)).map(String::as_str);
        self.lock().insert(data.id, kept.chain([text]).map(|own| (revision, own.into())).collect());
        Ok(earlier)
    }

    /// Lets go of those that are `stored`, and of none that came meanwhile.
    pub fn release(&self, world: WorldId, stored: &[String]) {
        self.lock().entry(world).or_default().retain(|(_, text)| !stored.contains(text));
    }

    pub fn clear(&self, world: WorldId) {
        self.lock().remove(&world);
    }
}
