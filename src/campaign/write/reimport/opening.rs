//! Showing players the notes that an import hid only because nothing marked them for players.

use std::collections::BTreeMap;

use super::baseline::{self, Field};
use crate::base::error::{Result, refuse};
use crate::campaign::handle::Campaign;
use crate::campaign::read::reader::Reader;
use crate::campaign::write::dating::put_dated;
use crate::campaign::write::worlds::Written;
use crate::model::{Digest, Entity, Face, ImportedLink, Imports, Link, Outcome, Provenance, Topic, WorldId, text};
use crate::store::{Edit, Index, Revised};

/// What has changed in play since the import stays hidden. The caller stores the provenance.
pub(super) fn open(edit: &mut Edit, provenance: &mut Provenance) -> Result<()> {
    let (Outcome::Entity(id), Some(withheld)) = (provenance.outcome, provenance.withheld.take()) else { return Ok(()) };
    let before: Entity = edit.data().require(id)?;
    let base = &mut provenance.baseline;
    let (unmarked, gm_notes) = withheld.split(&before.gm_notes);
    let mut entity = Entity { secret: false, gm_notes, ..before.clone() };
    // A label may stand for a secret.
    text::push_paragraph(&mut entity.description, &text::as_read(&unmarked).0);
    for field in Field::all(&before) {
        let is_as_imported = base.value_of(field.key()) == field.digest(&before);
        if is_as_imported {
            field.topic().iter().for_each(|topic| entity.reveal(topic));
            base.values.retain(|(key, _)| *key != field.key());
            base.values.extend(field.digest(&entity).map(|digest| (field.key(), digest)));
        }
    }
    if entity.container() == base.container && entity.whereabouts(Face::Players).container().is_none() {
        entity.reveal(&Topic::Whereabouts);
    }
    let opened: Vec<Digest> = baseline::lines(&unmarked).map(Digest::of).collect();
    base.hidden_lines.retain(|line| !opened.contains(line));
    base.secret = false;
    put_dated(edit, Some(&before), &mut entity)?;

    for link in edit.data().ids(Index::LinksOf.of(id))? {
        let link: Link = edit.data().require(link)?;
        if link.from == id && withheld.links.contains(&ImportedLink::of(&link)) {
            edit.put(&Link { secret: false, ..link })?;
        }
    }
    base.links.iter_mut().filter(|link| withheld.links.contains(link)).for_each(|link| link.secret = false);
    open_place_of(edit, &entity)
}

/// A place without a note of its own is known once anything in it is.
fn open_place_of(edit: &mut Edit, entity: &Entity) -> Result<()> {
    for id in edit.data().ids(Index::ProvenanceOf.of(entity.container().unwrap_or_default()))? {
        let mut place: Provenance = edit.data().require(id)?;
        if place.file().is_empty() {
            open(edit, &mut place)?;
            edit.put(&place)?;
        }
    }
    Ok(())
}

/// The folders around a file, and the file itself if it has entries.
fn folders(provenance: &Provenance) -> impl Iterator<Item = &str> {
    let file = provenance.file();
    let ends = file.match_indices('/').map(|(at, _)| at).chain((file != provenance.path).then_some(file.len()));
    ends.map(|end| &file[..end]).filter(|folder| !folder.is_empty())
}

impl Reader<'_> {
    /// How many notes can be opened in each root's folders.
    pub fn closed_folders(&self) -> Result<BTreeMap<(usize, String), usize>> {
        self.require_game_master()?;
        let mut counts = BTreeMap::new();
        for provenance in self.data.all::<Provenance>()? {
            let provenance = provenance?;
            if provenance.withheld.is_some() && matches!(provenance.outcome, Outcome::Entity(_)) {
                for folder in std::iter::once("").chain(folders(&provenance)) {
                    *counts.entry((provenance.root, folder.to_owned())).or_default() += 1;
                }
            }
        }
        Ok(counts)
    }
}

impl Campaign {
    /// An empty `folder` is the whole root. Later imports remember it. Returns how many notes it opened.
    pub fn open_folder(&self, world: WorldId, root: usize, folder: &str) -> Result<Written<usize>> {
        self.revise(world, |edit, _| {
            let mut inside: Vec<Provenance> = edit.data().all()?.collect::<Result<_>>()?;
            inside.retain(|own| {
                own.root == root
                    && own.withheld.is_some()
                    && (folder.is_empty() || folders(own).any(|own| own == folder))
            });
            let mut imports: Imports = edit.data().get(0)?.unwrap_or_default();
            let Some(own) = imports.roots.get_mut(root).filter(|_| !inside.is_empty()) else {
                refuse!(NotFound, "That folder has nothing left to open.");
            };
            // Anchored at the root, so that it fits no other folder of that name.
            own.flags.show.push(format!("/{folder}"));
            edit.put(&imports)?;
            for provenance in &mut inside {
                open(edit, provenance)?;
                edit.put(provenance)?;
            }
            Ok(Revised {
                value: inside.len(),
                summary: format!("Opened {} imported notes to the players", inside.len()),
            })
        })
    }
}
