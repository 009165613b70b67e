//! Which of a world's entities each source is about.

use std::collections::{HashMap, HashSet};

use super::baseline::name_digest;
use crate::base::error::Result;
use crate::campaign::read::contents::Contents;
use crate::campaign::read::reader::Reader;
use crate::model::{Baseline, Digest, EntityId, Outcome, Provenance};
use crate::store::WorldData;

/// For each of the contents' provenances, the one that it follows. One that has ID 0 adopts an entity of the same
/// name, which no import has made from this root.
pub fn earlier(data: WorldData, contents: &Contents) -> Result<Vec<Option<Provenance>>> {
    let mut by_path = HashMap::new();
    for stored in data.all::<Provenance>()? {
        let stored = stored?;
        by_path.insert((stored.root, stored.path.clone()), stored);
    }
    let mut found: Vec<Option<Provenance>> =
        contents.provenances.iter().map(|new| by_path.remove(&(new.root, new.path.clone()))).collect();

    // A file that was moved has left its provenance behind.
    let mut left: Vec<Provenance> = by_path.into_values().collect();
    left.sort_by_key(|stored| std::cmp::Reverse(stored.id));
    let entities: HashMap<EntityId, _> = contents.entities.iter().map(|entity| (entity.id, entity)).collect();
    let entity_of = |new: &Provenance| entities.get(&new.outcome.entity()?).copied();
    let mut by_name = HashMap::<Option<Digest>, Vec<Provenance>>::new();
    for stored in left {
        by_name.entry((stored.outcome != Outcome::Chat).then_some(stored.baseline.name)).or_default().push(stored);
    }
    for (new, slot) in contents.provenances.iter().zip(&mut found).filter(|(_, slot)| slot.is_none()) {
        let candidates = by_name.entry(entity_of(new).map(|entity| name_digest(&entity.name))).or_default();
        *slot = candidates.iter().rposition(|stored| follows(new, stored)).map(|at| candidates.remove(at));
    }

    let mut taken: HashSet<EntityId> = found.iter().flatten().filter_map(|stored| stored.outcome.entity()).collect();
    for (new, slot) in contents.provenances.iter().zip(&mut found).filter(|(_, slot)| slot.is_none()) {
        let Some(entity) = entity_of(new) else { continue };
        let namesakes = Reader::game_master(data).twins_of(entity)?;
        if let Some(namesake) = namesakes.into_iter().find(|other| taken.insert(other.id)) {
            *slot = Some(Provenance {
                outcome: Outcome::Entity(namesake.id),
                baseline: Baseline::default(),
                ..Provenance::default()
            });
        }
    }
    Ok(found)
}

/// Of two with one name. A chat is known by how it starts.
fn follows(new: &Provenance, stored: &Provenance) -> bool {
    const START: usize = 5;
    if new.outcome == Outcome::Chat {
        return new.baseline.messages.iter().zip(&stored.baseline.messages).take(START).all(|(a, b)| a == b);
    }
    // An import of the folder around an earlier one has longer paths.
    new.root == stored.root || new.path.ends_with(&format!("/{}", stored.path))
}
