//! Where the sentence models are, and whether they are used.

use std::path::PathBuf;

use super::folders::{self, with_home};
use crate::base::error::{Result, refusal, refuse};
use crate::meaning::Models;

pub const MODELS_VARIABLE: &str = "RPG_WORLDSTATE_MODELS";

pub const MODE_VARIABLE: &str = "RPG_WORLDSTATE_EMBEDDINGS";

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Mode {
    Off,
    On,
    /// A server installs the default model if there is none.
    Auto,
}

impl Mode {
    pub fn chosen() -> Result<Self> {
        let given = std::env::var_os(MODE_VARIABLE).unwrap_or_default();
        match given.to_string_lossy().trim().to_lowercase().as_str() {
            "" | "on" => Ok(Self::On),
            "off" => Ok(Self::Off),
            "auto" => Ok(Self::Auto),
            other => refuse!("{MODE_VARIABLE} must be on, off or auto, not \"{other}\"."),
        }
    }
}

/// The folder that the environment names, if it names one.
pub fn given_folder() -> Option<PathBuf> {
    let given = std::env::var_os(MODELS_VARIABLE).filter(|given| !given.to_string_lossy().trim().is_empty())?;
    std::path::absolute(with_home(given.into())).ok()
}

pub fn models() -> Result<Models> {
    let folder = given_folder().or_else(|| folders::usual("models"));
    folder.map(Models).ok_or_else(|| refusal!("This user has no data directory.", hint = "Set {MODELS_VARIABLE}."))
}

/// `None` if embeddings are off.
pub fn models_in_use() -> Result<Option<Models>> {
    Ok(if Mode::chosen()? == Mode::Off { None } else { models().ok() })
}
