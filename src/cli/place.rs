//! Where the save is.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use super::folders::{self, with_home};
use super::models::models_in_use;
use crate::base::error::{At, Error, Result, refusal, refuse};
use crate::campaign::{Campaign, FILE_NAME, IfMissing};
use crate::exchange::sqlite;

pub const VARIABLE: &str = "RPG_WORLDSTATE_DB";
const SNAPSHOTS_VARIABLE: &str = "RPG_WORLDSTATE_SNAPSHOTS";
const DEFAULT_SNAPSHOTS: usize = 3;
const DEFAULT_NAME: &str = "rpg-worldstate.save";

#[derive(Clone)]
pub struct Place {
    /// Absolute.
    pub directory: PathBuf,
    /// The Node server's save that this one stands for, if that exists.
    pub sqlite: Option<PathBuf>,
    /// By the flag or the variable.
    pub is_given: bool,
}

impl Place {
    pub fn find(flag: Option<OsString>) -> Result<Self> {
        let given = [flag, std::env::var_os(VARIABLE)]
            .into_iter()
            .flatten()
            .find(|path| !path.to_string_lossy().trim().is_empty());
        let is_given = given.is_some();
        let nearby =
            || ["rpg-worldstate.sqlite", DEFAULT_NAME].into_iter().map(PathBuf::from).find(|path| path.exists());
        let usual = || folders::usual(DEFAULT_NAME);
        let path = given.map(|path| with_home(path.into())).or_else(nearby).or_else(usual);
        let path =
            path.ok_or_else(|| refusal!("This user has no data directory.", hint = "Set --db or {VARIABLE}."))?;
        let path =
            std::path::absolute(&path).map_err(|cause| Error::io(format_args!("find {}", path.display()), cause))?;

        let ends_in = |ending: &str| path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case(ending));
        // People delete the old file once it has been imported, and leave their configuration as it is.
        let was_sqlite = !path.exists()
            && ["db", "db3", "sqlite3"].into_iter().any(ends_in)
            && path.with_extension("save").join(FILE_NAME).exists();
        if sqlite::is_sqlite(&path) || ends_in("sqlite") && !path.is_dir() || was_sqlite {
            let directory = Some(path.with_extension("save"))
                .filter(|sibling| *sibling != path)
                .unwrap_or_else(|| path.with_extension("save.save"));
            return Ok(Self { directory, sqlite: path.exists().then_some(path), is_given });
        }
        let holder = path.parent().filter(|_| path.is_file() && path.ends_with(FILE_NAME));
        Ok(Self { directory: holder.map_or_else(|| path.clone(), Path::to_owned), sqlite: None, is_given })
    }

    pub fn exists(&self) -> bool {
        self.directory.join(FILE_NAME).exists() || self.sqlite.is_some()
    }

    /// A handle that has not opened the save yet. Its first use makes one if there is none.
    pub fn campaign(&self) -> Result<Campaign> {
        self.campaign_or(IfMissing::Create)
    }

    /// A handle that makes no new save, apart from importing the Node server's.
    pub fn campaign_if_any(&self) -> Result<Campaign> {
        self.campaign_or(IfMissing::Refuse)
    }

    fn campaign_or(&self, without_sqlite: IfMissing) -> Result<Campaign> {
        let if_missing = match self.sqlite.clone() {
            Some(original) => IfMissing::Import(Box::new(move || {
                let (import, fingerprint) = sqlite::read(&original).of(original.display())?;
                import.report.every_remark().for_each(|remark| tracing::warn!("{remark}"));
                let count = import.worlds.len();
                tracing::info!("importing {count} worlds from {}, which stays as it is", original.display());
                Ok((import.into_arrival(), fingerprint))
            })),
            None => without_sqlite,
        };
        Ok(Campaign::new(&self.directory, if_missing, snapshots_kept()?).with_models(models_in_use()?))
    }

    /// Opens the save, and warns if it may lack some of the Node server's.
    pub fn open(&self, campaign: &Campaign) -> Result<()> {
        let origin = campaign.open()?;
        if let Some(original) = &self.sqlite
            && origin != sqlite::fingerprint(original).ok()
        {
            tracing::warn!(
                "{0} has changed since it was imported, or was never imported, so this save may lack some of it. \
                 `rpg-worldstate import {0} --world NAME --rename NEW` adds a world from it",
                original.display()
            );
        }
        Ok(())
    }

    pub fn open_or_create(&self) -> Result<Campaign> {
        let campaign = self.campaign()?;
        self.open(&campaign)?;
        Ok(campaign)
    }

    /// For commands that would only mislead on a new, empty save.
    pub fn open_existing(&self) -> Result<Campaign> {
        self.require_save()?;
        let campaign = self.campaign_if_any()?;
        self.open(&campaign)?;
        Ok(campaign)
    }

    pub fn require_save(&self) -> Result<()> {
        if !self.exists() {
            refuse!(
                "There is no save in {}.",
                self.directory.display(),
                hint = "Set --db or {VARIABLE} to the one that your client uses."
            );
        }
        Ok(())
    }
}

fn snapshots_kept() -> Result<usize> {
    let given = std::env::var_os(SNAPSHOTS_VARIABLE).unwrap_or_default();
    match given.to_string_lossy().trim() {
        "" => Ok(DEFAULT_SNAPSHOTS),
        count => count.parse().map_err(|_| {
            refusal!("{SNAPSHOTS_VARIABLE} must be how many snapshots to keep, or 0 for none, not \"{count}\".")
        }),
    }
}
