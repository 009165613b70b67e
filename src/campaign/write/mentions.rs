//! A link that an import made of a sentence is as hidden as that sentence.

use crate::base::error::Result;
use crate::model::{Entity, Link, text};
use crate::store::{Edit, Index};

/// Hides the `mentions` links of `after` whose other end its description no longer names.
pub fn follow_text(edit: &mut Edit, before: &Entity, after: &Entity) -> Result<()> {
    if after.description.starts_with(&before.description) {
        return Ok(());
    }
    let [old, new] = [before, after].map(|entity| text::phrase(&entity.description));
    for id in edit.data().ids(Index::LinksOf.of(after.id))? {
        let link: Link = edit.data().require(id)?;
        if link.from == after.id && link.relation == Link::MENTIONS && !link.secret {
            let other: Entity = edit.data().require(link.to)?;
            let is_in = |whole: &str| other.names().any(|name| text::has_phrase(whole, &text::phrase(name)));
            if is_in(&old) && !is_in(&new) {
                edit.put(&Link { secret: true, ..link })?;
            }
        }
    }
    Ok(())
}
