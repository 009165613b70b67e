//! The installed model: a folder of files, and a manifest that names it and has their hashes.
//!
//! The manifest is written last and in one rename, so there is never half a model.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use ring::digest::{Context, SHA256};
use serde::{Deserialize, Serialize};

use super::engine::{self, Encoder, Thread};
use super::hub::Hub;
use super::terms::Role;
use crate::base::error::{At, Error, Result, refusal, refuse};
use crate::base::pattern::pattern;

pub const DEFAULT_MODEL: &str = "intfloat/e5-small-v2";
const DEFAULT_REVISION: &str = "ffb93f3bd4047442299a41ebb6fa998a38507c52";
/// The files that every model needs, each with the default one's SHA-256.
const REQUIRED: [(&str, &str); 3] = [
    ("config.json", "5dfb0363cd0243be179c03bcaafd1542d0fbb95e8cbcf575fff3e229342adc2f"),
    ("tokenizer.json", "d241a60d5e8f04cc1b2b3e9ef7a4921b27bf526d9f6050ab90f9267a1f9e5c66"),
    ("model.safetensors", "45bfa60070649aae2244fbc9d508537779b93b6f353c17b0f95ceccb1c5116c1"),
];
const OPTIONAL: [&str; 4] =
    ["modules.json", "1_Pooling/config.json", "sentence_bert_config.json", "config_sentence_transformers.json"];

const MANIFEST: &str = "installed.json";
const LOCK: &str = "rpg-worldstate.lock";
/// Of our own folders and drafts. Nothing else in the folder of models is ever removed.
const PREFIX: &str = "rpg-worldstate-model-";

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Installed {
    pub name: String,
    folder: String,
    hashes: BTreeMap<String, String>,
}

impl Installed {
    /// Differs wherever the vectors could.
    pub fn id(&self) -> String {
        blake3::hash(format!("{} {:?}", self.name, self.hashes).as_bytes()).to_hex()[..16].into()
    }

    fn is_default(&self) -> bool {
        REQUIRED.iter().all(|(file, pinned)| self.hashes.get(*file).is_some_and(|hash| hash == pinned))
    }
}

/// Hears of a file's name, how many of its bytes have come, and its length.
pub type Progress<'a> = &'a mut dyn FnMut(&str, u64, Option<u64>);

/// The folder of models.
#[derive(Clone)]
pub struct Models(pub PathBuf);

impl Models {
    pub fn installed(&self) -> Result<Option<Installed>> {
        match fs::read(self.0.join(MANIFEST)) {
            Ok(bytes) => serde_json::from_slice(&bytes).map(Some).map_err(|_| self.damaged(MANIFEST)),
            Err(cause) if matches!(cause.kind(), io::ErrorKind::NotFound | io::ErrorKind::NotADirectory) => Ok(None),
            Err(cause) => Err(Error::io(format_args!("read {}", self.0.join(MANIFEST).display()), cause)),
        }
    }

    fn damaged(&self, file: &str) -> Error {
        refusal!(
            "The model in {} is damaged ({file}).",
            self.0.display(),
            hint = "`rpg-worldstate embeddings install` replaces it. Until then, recall works by words."
        )
    }

    pub fn verify(&self, installed: &Installed) -> Result<()> {
        for (file, hash) in &installed.hashes {
            if hash_of(&self.0.join(&installed.folder).join(file)).ok().as_ref() != Some(hash) {
                return Err(self.damaged(file));
            }
        }
        Ok(())
    }

    pub fn load(&self, installed: &Installed) -> Result<Encoder> {
        self.verify(installed)?;
        Encoder::load(&self.0.join(&installed.folder), &installed.name).of(&installed.name)
    }

    /// Installs the default model, unless another process has installed one meanwhile.
    pub fn install_if_missing(&self, progress: Progress) -> Result<Installed> {
        let _lock = self.lock()?;
        self.installed()?.map_or_else(|| self.replace(DEFAULT_MODEL, progress), Ok)
    }

    /// `source` is a folder, or a model's name on the hub. On a failure, the earlier model stays.
    pub fn install(&self, source: &str, progress: Progress) -> Result<Installed> {
        let _lock = self.lock()?;
        let is_there =
            |installed: &Installed| source == DEFAULT_MODEL && installed.is_default() && self.verify(installed).is_ok();
        self.installed().ok().flatten().filter(is_there).map_or_else(|| self.replace(source, progress), Ok)
    }

    fn replace(&self, source: &str, progress: Progress) -> Result<Installed> {
        self.sweep();
        let draft =
            tempfile::Builder::new().prefix(PREFIX).tempdir_in(&self.0).map_err(|cause| self.unwritable(cause))?;
        let (source, mut hashes) = (Source::of(source)?, BTreeMap::new());
        let optional = if source.is_default() { &[][..] } else { &OPTIONAL };
        for file in REQUIRED.iter().map(|(file, _)| file).chain(optional) {
            let path = draft.path().join(file);
            let mut out = fs::create_dir_all(path.parent().unwrap_or(&path))
                .and_then(|()| File::create(&path))
                .map_err(|cause| self.unwritable(cause))?;
            match source.copy(file, &mut out, &mut |bytes, length| progress(file, bytes, length)) {
                Ok(true) => {
                    let hash = out.sync_all().and_then(|()| hash_of(&path));
                    hashes.insert(file.to_string(), hash.map_err(|cause| self.unwritable(cause))?);
                }
                // A mirror may refuse what it does not have.
                Ok(false) | Err(Error::Refused(_)) if OPTIONAL.contains(file) => {
                    drop(out);
                    fs::remove_file(&path).map_err(|cause| self.unwritable(cause))?;
                }
                Ok(false) => return Err(source.lacks(file)),
                Err(error) => return Err(error),
            }
        }
        let folder = draft.path().file_name().unwrap_or_default().to_string_lossy().into();
        let mut installed = Installed { name: source.name(), folder, hashes };
        if installed.is_default() {
            installed.name = DEFAULT_MODEL.into();
        } else if source.is_default() {
            refuse!("The files that came for {DEFAULT_MODEL} do not have their known hashes, and were not installed.");
        }
        let tried = Encoder::load(draft.path(), &installed.name);
        tried.and_then(|encoder| encoder.embed("A test.", Role::Query, &Thread::new()?)).of(&installed.name)?;

        let manifest = draft.path().join(MANIFEST);
        File::create(&manifest)
            .and_then(|mut out| {
                out.write_all(serde_json::json!(installed).to_string().as_bytes()).and_then(|()| out.sync_all())
            })
            .and_then(|()| fs::set_permissions(draft.path(), fs::metadata(&self.0)?.permissions()))
            .and_then(|()| fs::rename(&manifest, self.0.join(MANIFEST)))
            .map_err(|cause| self.unwritable(cause))?;
        let _ = draft.keep();
        self.sweep();
        Ok(installed)
    }

    /// Returns whether there was one.
    pub fn remove(&self) -> Result<bool> {
        let was_installed = self.0.join(MANIFEST).exists();
        if was_installed || self.0.join(LOCK).exists() {
            let lock = self.lock()?;
            if was_installed {
                fs::remove_file(self.0.join(MANIFEST)).map_err(|cause| self.unwritable(cause))?;
            }
            self.sweep();
            drop(lock);
            let _ = fs::remove_file(self.0.join(LOCK));
        }
        Ok(was_installed)
    }

    fn unwritable(&self, cause: io::Error) -> Error {
        Error::io(format_args!("write in {} (RPG_WORLDSTATE_MODELS sets another folder)", self.0.display()), cause)
    }

    /// One install at a time.
    fn lock(&self) -> Result<File> {
        engine::require()?;
        let lock = fs::create_dir_all(&self.0).and_then(|()| File::create(self.0.join(LOCK)));
        lock.and_then(|lock| lock.lock().map(|()| lock)).map_err(|cause| self.unwritable(cause))
    }

    /// Removes earlier models, and what an interrupted install left.
    fn sweep(&self) {
        let kept = self.installed().ok().flatten().map(|installed| installed.folder);
        for entry in fs::read_dir(&self.0).into_iter().flatten().flatten() {
            let name = entry.file_name().to_string_lossy().into_owned();
            if name.starts_with(PREFIX) && Some(name) != kept {
                let _ = fs::remove_dir_all(entry.path());
            }
        }
    }
}

enum Source {
    Folder(PathBuf),
    Hub(Hub, String),
}

impl Source {
    fn of(given: &str) -> Result<Self> {
        if Path::new(given).is_dir() {
            return Ok(Self::Folder(
                Path::new(given).canonicalize().map_err(|cause| Error::io(format_args!("read {given}"), cause))?,
            ));
        }
        if !pattern!(r"^[A-Za-z0-9][A-Za-z0-9_.-]*(/[A-Za-z0-9][A-Za-z0-9_.-]*)?$").is_match(given) {
            refuse!("\"{given}\" is neither a folder nor a model's name, such as {DEFAULT_MODEL}.");
        }
        Ok(Self::Hub(Hub::new()?, given.into()))
    }

    fn is_default(&self) -> bool {
        matches!(self, Self::Hub(_, name) if name == DEFAULT_MODEL)
    }

    fn name(&self) -> String {
        match self {
            Self::Folder(path) => path.file_name().unwrap_or_default().to_string_lossy().into(),
            Self::Hub(_, name) => name.clone(),
        }
    }

    /// Returns whether there is such a file.
    fn copy(&self, file: &str, out: &mut File, progress: &mut dyn FnMut(u64, Option<u64>)) -> Result<bool> {
        match self {
            Self::Folder(path) if !path.join(file).is_file() => Ok(false),
            Self::Folder(path) => {
                let copied = File::open(path.join(file)).and_then(|mut from| io::copy(&mut from, out));
                copied.map(|_| true).map_err(|cause| Error::io(format_args!("copy {file}"), cause))
            }
            Self::Hub(hub, name) => {
                let mut fetch = |revision: &str| hub.fetch(&format!("{name}/resolve/{revision}/{file}"), out, progress);
                // A mirror may have only the main branch. The hashes decide either way.
                match self.is_default().then(|| fetch(DEFAULT_REVISION)) {
                    None | Some(Ok(false) | Err(Error::Refused(_))) => fetch("main"),
                    Some(outcome) => outcome,
                }
            }
        }
    }

    fn lacks(&self, file: &str) -> Error {
        let needs = "A model needs config.json, tokenizer.json and model.safetensors.";
        match self {
            Self::Folder(path) => refusal!("{} has no {file}. {needs}", path.display()),
            Self::Hub(_, name) => {
                refusal!("No {file} was found for {name}: it is no folder, and the hub has no such file. {needs}")
            }
        }
    }
}

fn hash_of(path: &Path) -> io::Result<String> {
    let mut file = File::open(path)?;
    let mut hash = Context::new(&SHA256);
    let mut buffer = vec![0; 1 << 16];
    while let count @ 1.. = file.read(&mut buffer)? {
        hash.update(&buffer[..count]);
    }
    Ok(hash.finish().as_ref().iter().map(|byte| format!("{byte:02x}")).collect())
}
