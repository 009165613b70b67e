//! The model that a process uses for one save. It follows an install or a removal without a restart.

use std::collections::BTreeSet;
use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock, PoisonError, RwLock, RwLockReadGuard};

use super::engine::{Encoder, Thread};
use super::install::{Installed, Models};
use super::terms::Role;
use super::vectors::{TextKey, Vectors, appendable};
use super::yardstick;
use crate::base::error::{Error, Result, refusal};
use crate::base::locked::locked;

const PREFIX: &str = "vectors-";
const SUFFIX: &str = ".bin";
/// Of the way that a text becomes a vector.
const VERSION: u32 = 2;
/// A longer message is embedded by its end, where a player says what they do.
const QUERY_BYTES: usize = 700;

pub struct Meaning {
    /// `None` if embeddings are off.
    models: Option<Models>,
    save: PathBuf,
    current: Mutex<Option<Arc<Model>>>,
    last_complaint: Mutex<String>,
}

/// A message, ready to be compared.
pub struct Probe {
    pub model: Arc<Model>,
    pub vector: Vec<f32>,
    pub measure: yardstick::Measure,
}

impl Meaning {
    /// `save` is the save's file. Touches nothing yet.
    pub fn new(models: Option<Models>, save: &Path) -> Self {
        Self { models, save: save.into(), current: Mutex::default(), last_complaint: Mutex::default() }
    }

    /// What is installed now.
    pub fn model(&self) -> Result<Option<Arc<Model>>> {
        let Some(models) = &self.models else { return Ok(None) };
        let installed = models.installed()?;
        let mut current = locked(&self.current);
        if current.as_ref().map(|model| &model.installed) != installed.as_ref() {
            *current = installed.map(|installed| Arc::new(Model::new(models, installed, &self.save)));
        }
        Ok(current.clone())
    }

    /// `common_words` are from the message's language. `None` if words must do: there is no model or no vector yet, the
    /// model does not know that language, or there is a fault, which is logged.
    pub fn probe(&self, message: &str, common_words: impl FnOnce() -> Vec<String>) -> Option<Probe> {
        let probe = || {
            let Some(model) = self.model()?.filter(|model| !model.vectors().is_empty()) else { return Ok(None) };
            if !model.encoder()?.knows(&common_words()) {
                return Ok(None);
            }
            let end = &message[message.floor_char_boundary(message.len().saturating_sub(QUERY_BYTES))..];
            let vector = model.embed(end, Role::Query, &Thread::new()?)?;
            let measure = yardstick::measure(&vector, &model.vectors());
            Ok(measure.map(|measure| Probe { model, vector, measure }))
        };
        probe().unwrap_or_else(|fault| {
            self.complain(&fault);
            None
        })
    }

    /// Logs a fault, but not the same one again and again.
    pub fn complain(&self, fault: &Error) {
        let (mut last, message) = (locked(&self.last_complaint), fault.to_string());
        if *last != message {
            tracing::warn!("{message}");
            *last = message;
        }
    }

    /// Leaves no vector on disk but the installed model's for `used` texts.
    pub fn prune(&self, used: impl FnOnce() -> Result<BTreeSet<TextKey>>) -> Result<()> {
        let model = self.model().ok().flatten().filter(|model| !model.vectors().is_empty());
        let failed = |cause| Error::io("rewrite the vectors in index", cause);
        if let Some(model) = &model {
            let mut used = used()?;
            used.extend(yardstick::texts().map(|(text, role)| yardstick::key(text, role)));
            model.vectors().keep_only(used.into_iter()).map_err(failed)?;
        }
        for entry in
            std::fs::read_dir(self.save.with_file_name(crate::store::CACHE_FOLDER)).into_iter().flatten().flatten()
        {
            let is_ours =
                entry.file_name().to_str().is_some_and(|name| name.starts_with(PREFIX) && name.ends_with(SUFFIX));
            if is_ours && model.as_ref().is_none_or(|model| model.path != entry.path()) {
                std::fs::remove_file(entry.path()).map_err(failed)?;
            }
        }
        Ok(())
    }
}

pub struct Model {
    models: Models,
    installed: Installed,
    save: PathBuf,
    /// Of its vectors.
    path: PathBuf,
    /// Loaded on first use. The error is a message.
    encoder: OnceLock<Result<Encoder, String>>,
    vectors: RwLock<Vectors>,
}

impl Model {
    fn new(models: &Models, installed: Installed, save: &Path) -> Self {
        let path = save
            .with_file_name(crate::store::CACHE_FOLDER)
            .join(format!("{PREFIX}{VERSION}-{}{SUFFIX}", installed.id()));
        let vectors = RwLock::new(Vectors::new(path.clone(), save.into()));
        Self { models: models.clone(), installed, save: save.into(), path, encoder: OnceLock::new(), vectors }
    }

    pub fn name(&self) -> &str {
        &self.installed.name
    }

    fn encoder(&self) -> Result<&Encoder> {
        let loaded = self.encoder.get_or_init(|| self.models.load(&self.installed).map_err(|fault| fault.to_string()));
        loaded.as_ref().map_err(|message| refusal!("{message}"))
    }

    /// Whether it was made for the language that has these words.
    pub fn knows(&self, common_words: &[String]) -> bool {
        self.encoder().is_ok_and(|encoder| encoder.knows(common_words))
    }

    /// Fails if the model is damaged.
    pub fn load(&self) -> Result<()> {
        self.encoder().map(drop)
    }

    pub fn embed(&self, text: &str, role: Role, thread: &Thread) -> Result<Vec<f32>> {
        self.encoder()?.embed(text, role, thread)
    }

    /// With those that other processes have made.
    pub fn vectors(&self) -> RwLockReadGuard<'_, Vectors> {
        let read = || self.vectors.read().unwrap_or_else(PoisonError::into_inner);
        let is_current = read().is_current();
        if !is_current && let Err(cause) = self.vectors.write().unwrap_or_else(PoisonError::into_inner).catch_up() {
            tracing::debug!("no vectors from {}: {cause}", self.path.display());
        }
        read()
    }

    /// Loads the model, and makes the vectors that it needs before any of a world's can be used.
    pub fn prepare(&self, thread: &Thread) -> Result<()> {
        self.encoder()?;
        let learned: Vec<Result<()>> = yardstick::texts().map(|(text, role)| self.learn(text, role, thread)).collect();
        learned.into_iter().collect()
    }

    pub fn is_prepared(&self) -> bool {
        let vectors = self.vectors();
        yardstick::texts().all(|(text, role)| vectors.get(yardstick::key(text, role)).is_some())
    }

    /// Makes a text's vector, unless it is there. One that cannot be written is kept in memory.
    pub fn learn(&self, text: &str, role: Role, thread: &Thread) -> Result<()> {
        let key = yardstick::key(text, role);
        if self.vectors().get(key).is_some() {
            return Ok(());
        }
        let vector = self.embed(text, role, thread)?;
        let added = self.vectors.write().unwrap_or_else(PoisonError::into_inner).add(key, &vector);
        added.map_err(|cause| Error::io(format_args!("write {}", self.path.display()), cause))
    }

    /// `None` while another process embeds for this save. It spares work, and protects nothing.
    pub fn try_lock_work(&self) -> Option<Turn> {
        let Ok(file) = appendable(&self.path.with_file_name("vectors.lock"), &self.save) else {
            return Some(Turn { _lock: None });
        };
        (!matches!(file.try_lock(), Err(std::fs::TryLockError::WouldBlock))).then_some(Turn { _lock: Some(file) })
    }
}

pub struct Turn {
    _lock: Option<File>,
}
