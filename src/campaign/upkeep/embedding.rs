//! Making the vectors of a save's texts. They are read in short transactions, and embedded outside any.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::sync::{Arc, Mutex, Weak};
use std::time::Duration;

use crate::base::error::{Error, Result};
use crate::base::locked::locked;
use crate::campaign::handle::Campaign;
use crate::meaning::{Meaning, Model, Role, TextKey, Thread};
use crate::model::WorldId;
use crate::search::Backlog;
use crate::store::Store;

/// How often an idle server looks for new texts, which any process may have written.
const PAUSE: Duration = Duration::from_millis(300);
const PAUSE_AFTER_A_FAULT: Duration = Duration::from_secs(5);

/// How far a world is.
pub struct Coverage {
    pub id: WorldId,
    pub name: String,
    pub texts: usize,
    pub embedded: usize,
}

/// The texts of all worlds, each once, and again when it changes.
#[derive(Default)]
struct Texts(HashMap<WorldId, Backlog>);

impl Texts {
    /// The next few of the world that was changed last. `None` if there are no more for now.
    fn next(&mut self, store: &Store) -> Result<Option<Vec<String>>> {
        store.read(|save| {
            let mut worlds = Vec::new();
            for data in save.worlds()? {
                worlds.push((data.head()?.write_number, data));
            }
            worlds.sort_by_key(|(written, _)| std::cmp::Reverse(*written));
            for (_, data) in worlds {
                if let Some(texts) = self.0.entry(data.id).or_default().next(data)? {
                    return Ok(Some(texts));
                }
            }
            Ok(None)
        })
    }

    fn next_missing(&mut self, store: &Store, model: &Model) -> Result<Option<Vec<String>>> {
        let Some(mut texts) = self.next(store)? else { return Ok(None) };
        let vectors = model.vectors();
        let mut seen = HashSet::new();
        texts.retain(|text| vectors.get(TextKey::of(text)).is_none() && seen.insert(TextKey::of(text)));
        Ok(Some(texts))
    }
}

impl Campaign {
    pub fn meaning(&self) -> &Meaning {
        &self.meaning
    }

    fn text_keys(&self, world: WorldId) -> Result<BTreeSet<TextKey>> {
        let mut backlog = Backlog::default();
        let mut keys = BTreeSet::new();
        while let Some(texts) = self.own_store()?.read(|save| backlog.next(save.world(world)?))? {
            keys.extend(texts.iter().map(|text| TextKey::of(text)));
        }
        Ok(keys)
    }

    fn world_names(&self) -> Result<Vec<(WorldId, String)>> {
        self.store.read(|save| save.worlds()?.iter().map(|data| Ok((data.id, data.world()?.name))).collect())
    }

    pub fn coverage(&self) -> Result<Vec<Coverage>> {
        let model = self.meaning.model()?;
        let mut worlds = Vec::new();
        for (id, name) in self.world_names()? {
            let keys = self.text_keys(id)?;
            let vectors = model.as_ref().map(|model| model.vectors());
            let embedded = vectors.map_or(0, |vectors| keys.iter().filter(|&&key| vectors.get(key).is_some()).count());
            worlds.push(Coverage { id, name, texts: keys.len(), embedded });
        }
        Ok(worlds)
    }

    /// Forgets the vectors of texts that no world has now.
    pub(super) fn prune_vectors(&self) -> Result<()> {
        self.meaning.prune(|| {
            let mut keys = BTreeSet::new();
            for (id, _) in self.world_names()? {
                keys.append(&mut self.text_keys(id)?);
            }
            Ok(keys)
        })
    }

    /// On every core, and without waiting for a server that does the same. `progress` hears how many are done.
    pub fn embed_everything(&self, model: &Model, mut progress: impl FnMut(usize)) -> Result<()> {
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        let threads: Vec<Thread> = (0..cores).map(|_| Thread::new()).collect::<Result<_>>()?;
        model.prepare(&Thread::new()?)?;
        let mut texts = Texts::default();
        let mut turn = None;
        let mut done = 0;
        while let Some(missing) = texts.next_missing(self.own_store()?, model)? {
            turn = turn.or_else(|| model.try_lock_work());
            let queue = Mutex::new(missing.iter());
            let next = || locked(&queue).next();
            std::thread::scope(|scope| {
                let work = |thread| {
                    scope.spawn(move || {
                        std::iter::from_fn(next).try_for_each(|text| model.learn(text, Role::Passage, thread))
                    })
                };
                let workers: Vec<_> = threads.iter().map(work).collect();
                let failed = |_| Err(Error::Internal("The model failed.".into()));
                workers.into_iter().try_for_each(|worker| worker.join().unwrap_or_else(failed))
            })?;
            done += missing.len();
            progress(done);
        }
        Ok(())
    }

    /// Keeps the vectors up to date, until the result is dropped.
    pub fn embed_in_background(&self) -> Background {
        let store = Arc::new(Mutex::new(Some(self.store.clone())));
        let mut worker = Worker { store: store.clone(), meaning: self.meaning.clone(), shift: None };
        std::thread::spawn(move || worker.run());
        Background(store)
    }
}

/// The worker's way to the save. Taking it away lets the save close without waiting for the model.
type Loan = Arc<Mutex<Option<Store>>>;

pub struct Background(Loan);

impl Drop for Background {
    fn drop(&mut self) {
        locked(&self.0).take();
    }
}

struct Worker {
    store: Loan,
    meaning: Arc<Meaning>,
    shift: Option<Shift>,
}

/// The work for one model, as long as its vectors last.
struct Shift {
    model: Weak<Model>,
    losses: u64,
    thread: Thread,
    texts: Texts,
}

impl Worker {
    fn run(&mut self) {
        let mut pause = PAUSE;
        while Arc::strong_count(&self.store) > 1 {
            std::thread::sleep(pause);
            pause = self.step().unwrap_or_else(|fault| {
                self.meaning.complain(&fault);
                self.shift = None;
                PAUSE_AFTER_A_FAULT
            });
        }
    }

    /// Returns how long to pause before the next.
    fn step(&mut self) -> Result<Duration> {
        let Some(model) = self.meaning.model()? else { return Ok(PAUSE) };
        let losses = model.vectors().losses;
        let same_model = Arc::downgrade(&model);
        let shift = match self.shift.take().filter(|shift| shift.model.ptr_eq(&same_model) && shift.losses == losses) {
            Some(shift) => self.shift.insert(shift),
            None => {
                let thread = Thread::new()?;
                thread.lower_priority();
                self.shift.insert(Shift { model: same_model, losses, thread, texts: Texts::default() })
            }
        };
        let missing = match &*locked(&self.store) {
            Some(store) => shift.texts.next_missing(store, &model)?,
            None => None,
        };
        let Some(missing) = missing else { return Ok(PAUSE) };
        if !missing.is_empty() || !model.is_prepared() {
            model.load()?;
            let _turn = loop {
                match model.try_lock_work() {
                    Some(turn) => break turn,
                    None => std::thread::sleep(PAUSE),
                }
            };
            model.prepare(&shift.thread).unwrap_or_else(|fault| self.meaning.complain(&fault));
            for text in &missing {
                model.learn(text, Role::Passage, &shift.thread).unwrap_or_else(|fault| self.meaning.complain(&fault));
            }
        }
        // Long enough for a call that waits for the save to go first.
        Ok(Duration::from_micros(200))
    }
}
