//! The versions in the header.

use std::path::Path;

use crate::base::error::{Error, Result, refuse};
use crate::store::index;
use crate::store::tables::Source;
use crate::store::writable::Writable;

pub const CURRENT_FORMAT: u64 = 3;

/// Its name also marks a redb file as ours.
const FORMAT: &str = "rpg-worldstate format";
const INDEX_VERSION: &str = "index version";

/// The file's format, unless it is foreign or too new.
pub fn format_of(tables: &dyn Source, path: &Path) -> Result<u64> {
    match tables.header(FORMAT)? {
        None | Some(0) => Err(Error::Damaged("it has no format header".into())),
        Some(format) if format > CURRENT_FORMAT => refuse!(
            "{} has format {format}, from a newer rpg-worldstate; this one reads up to format {CURRENT_FORMAT}.",
            path.display(),
            hint = "Upgrade rpg-worldstate. The save was left as it is."
        ),
        Some(format) => Ok(format),
    }
}

pub fn has_current_index(tables: &dyn Source) -> Result<bool> {
    Ok(tables.header(INDEX_VERSION)? == Some(index::version()))
}

pub fn mark_as_current(tables: &mut Writable) -> Result<()> {
    tables.put_header(FORMAT, CURRENT_FORMAT)?;
    tables.put_header(INDEX_VERSION, index::version())
}
