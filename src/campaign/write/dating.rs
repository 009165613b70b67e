//! When an entity counts as changed.

use crate::base::error::Result;
use crate::campaign::read::reader::Reader;
use crate::model::{Entity, Face};
use crate::store::Edit;

/// Stores an entity, and returns whether a player can see a difference. Only then does a public
/// entity's `updated_at` move, or it would tell players when its secrets change.
pub fn put_dated(edit: &mut Edit, before: Option<&Entity>, entity: &mut Entity) -> Result<bool> {
    if let Some(before) = before.filter(|before| before.name != entity.name) {
        entity.first_name.get_or_insert_with(|| before.name.clone());
    }
    let player = Reader::player(edit.data());
    let shown_before = before.map_or(Ok(None), |before| player.show_entity(before.clone()))?;
    let is_public_change = shown_before != player.show_entity(entity.clone())?;
    // Those who know a secret entity must not learn from its time that more is hidden from them.
    let seen = |entity: &Entity| entity.clone().into_face(Face::Players);
    if is_public_change || entity.secret && (entity.hidden.is_empty() || before.map(seen) != Some(seen(entity))) {
        entity.updated_at = edit.now();
    }
    edit.put(entity)?;
    Ok(is_public_change)
}
