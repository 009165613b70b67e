//! Writing a world's files, without harming any that are there.

use std::io::Write;
use std::path::{Path, PathBuf};

use super::{json, sqlite, vault};
use crate::base::error::{Error, Result, refuse};
use crate::campaign::Contents;

#[derive(Debug, Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    /// One file that imports again without loss
    Json,
    /// A folder that opens as an Obsidian vault
    Markdown,
}

pub struct Target<'a> {
    pub format: Format,
    pub out: &'a Path,
    pub overwrite: bool,
    pub for_players: bool,
}

impl Target<'_> {
    /// Returns how many files it wrote.
    pub fn write(&self, mut contents: Contents) -> Result<usize> {
        // IDs from 1 make equal worlds equal files, and leave no gap where a secret was.
        contents.renumber_after(0)?;
        let files = match self.format {
            Format::Json => vec![(self.out.to_owned(), json::write(contents)?)],
            Format::Markdown => {
                vault::write(&contents).into_iter().map(|(name, text)| (self.out.join(name), text)).collect()
            }
        };
        self.check(&files)?;
        for (path, text) in &files {
            write_whole(path, text).map_err(|cause| Error::io(format_args!("write {}", path.display()), cause))?;
        }
        Ok(files.len())
    }

    fn check(&self, files: &[(PathBuf, String)]) -> Result<()> {
        for (path, _) in files.iter().filter(|(path, _)| path.symlink_metadata().is_ok()) {
            if is_save(path) {
                refuse!("{} is a save, which is never overwritten.", path.display(), hint = "Choose another --out.");
            }
            if !self.overwrite {
                refuse!(
                    "{} already exists, so nothing was written.",
                    path.display(),
                    hint = "Choose another --out, or add --force to overwrite."
                );
            }
        }
        if self.for_players
            && self.format == Format::Markdown
            && let Some(path) = vault::leftover(self.out, files)
        {
            refuse!(
                "{} is left from an earlier export and may be secret, so nothing was written.",
                path.display(),
                hint = "Export into an empty folder."
            );
        }
        Ok(())
    }
}

pub fn is_save(path: &Path) -> bool {
    sqlite::is_sqlite(path) || path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("redb"))
}

fn write_whole(path: &Path, text: &str) -> std::io::Result<()> {
    let directory = path.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."));
    std::fs::create_dir_all(directory)?;
    let mut file = tempfile::NamedTempFile::new_in(directory)?;
    file.write_all(text.as_bytes())?;
    file.as_file().sync_all()?;
    file.persist(path)?;
    Ok(())
}
