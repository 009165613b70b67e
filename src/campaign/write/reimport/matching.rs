//! Which of a world's entities each source is about.

use std::collections::{BTreeMap, HashMap, HashSet};

use super::baseline::{lines, name_digest};
use super::hidden_text::TELLING_CHARACTERS;
use crate::base::error::Result;
use crate::campaign::read::contents::Contents;
use crate::campaign::read::reader::Reader;
use crate::model::{Baseline, Digest, Entity, EntityId, Outcome, Provenance, text};
use crate::store::WorldData;

/// For each of the contents' provenances, the one that it follows. One that has ID 0 adopts an entity of the same
/// name, which no import has made from this root.
pub fn earlier(
    data: WorldData,
    contents: &Contents,
    missing: &HashSet<(usize, String)>,
) -> Result<Vec<Option<Provenance>>> {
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

    // One that was renamed is known by its text.
    let files: HashSet<(usize, &str)> = contents.provenances.iter().map(|new| (new.root, new.file())).collect();
    let mut gone: Vec<Provenance> = by_name.into_values().flatten().collect();
    gone.retain(|old| missing.contains(&(old.root, old.path.clone())) || files.contains(&(old.root, old.file())));
    let mut gone = Gone::new(data, gone)?;
    for (new, slot) in contents.provenances.iter().zip(&mut found).filter(|(_, slot)| slot.is_none()) {
        *slot = entity_of(new).and_then(|entity| gone.take_like(entity));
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

/// The provenances whose sources are no longer there.
struct Gone {
    /// Each with the bytes of its telling lines.
    provenances: Vec<Option<(Provenance, usize)>>,
    /// Whose each line is. `None` if several have it, as those of a template.
    owners: HashMap<String, Option<usize>>,
}

/// As words, so that a line reads alike with and without its links, and on either side.
fn telling_lines(entity: &Entity) -> HashSet<String> {
    let values = entity.attributes.iter().map(|attribute| format!("{} {}", attribute.name, attribute.text()));
    let texts = [&entity.description, &entity.gm_notes]
        .into_iter()
        .flat_map(|own| lines(own))
        .filter(|line| !line.starts_with('#'));
    texts
        .map(|line| text::phrase(&text::as_read(line).0))
        .chain(values)
        .filter(|line| line.len() >= TELLING_CHARACTERS)
        .collect()
}

impl Gone {
    fn new(data: WorldData, provenances: Vec<Provenance>) -> Result<Self> {
        let mut gone = Self { provenances: Vec::new(), owners: HashMap::new() };
        for provenance in provenances {
            let Some(entity) = data.get::<Entity>(provenance.outcome.entity().unwrap_or_default())? else { continue };
            let (at, own) = (gone.provenances.len(), telling_lines(&entity));
            gone.provenances.push(Some((provenance, own.iter().map(String::len).sum())));
            for line in own {
                gone.owners.entry(line).and_modify(|owner| *owner = None).or_insert(Some(at));
            }
        }
        Ok(gone)
    }

    /// The one that shares more than half of the shorter text with `new`.
    fn take_like(&mut self, new: &Entity) -> Option<Provenance> {
        let own = if self.owners.is_empty() { HashSet::new() } else { telling_lines(new) };
        let mut shared = BTreeMap::<usize, usize>::new();
        for line in &own {
            if let Some(Some(owner)) = self.owners.get(line) {
                *shared.entry(*owner).or_default() += line.len();
            }
        }
        let (at, bytes) = shared.into_iter().max_by_key(|(_, bytes)| *bytes)?;
        let size: usize = own.iter().map(String::len).sum();
        Some(self.provenances[at].take_if(|(_, other)| 2 * bytes > size.min(*other))?.0)
    }
}
