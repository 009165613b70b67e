//! The tokens that are kept in the save's folder, so that an address or a key outlives a restart.

use std::io::Write;
use std::path::Path;

use crate::base::error::{Error, Result};
use crate::base::token::{is_token, new_token};

/// Where the folder cannot keep it, it lasts for this run.
pub fn kept(directory: &Path, file: &str) -> String {
    let path = directory.join(file);
    if let Some(kept) = std::fs::read_to_string(&path).ok().filter(|kept| is_token(kept.trim())) {
        return kept.trim().into();
    }
    let token = new_token();
    // A temporary file is readable by its owner alone.
    let kept = std::fs::create_dir_all(directory).and_then(|()| tempfile::NamedTempFile::new_in(directory)).and_then(
        |mut file| {
            file.write_all(token.as_bytes())?;
            Ok(file.persist(&path)?)
        },
    );
    if let Err(cause) = kept {
        tracing::debug!("cannot keep {}: {cause}", path.display());
    }
    token
}

pub fn forget(directory: &Path, file: &str) -> Result<()> {
    match std::fs::remove_file(directory.join(file)) {
        Err(cause) if cause.kind() != std::io::ErrorKind::NotFound => {
            Err(Error::io(format_args!("remove {file}"), cause))
        }
        _ => Ok(()),
    }
}
