//! What a caller's last answers held, so that the next need not repeat it. This is only in memory.

use std::collections::{BTreeSet, VecDeque};
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher, Hash};
use std::sync::{Arc, Mutex};

use crate::base::locked::locked;
use crate::campaign::Position;
use crate::model::WorldId;

/// The answers that a caller is taken to have before it still.
const ANSWERS: usize = 10;
/// The marks that are remembered, of all callers.
const MARKS: usize = 256;
const TOKEN_CHARACTERS: usize = 8;
/// What the key `mark` takes of an answer.
pub const MARK_BYTES: usize = ",\"mark\":\"\"".len() + TOKEN_CHARACTERS;

/// Stands for something that an answer said.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Fingerprint(u64);

impl Fingerprint {
    pub fn of(value: &impl Hash) -> Self {
        Self(BuildHasherDefault::<DefaultHasher>::default().hash_one(value))
    }
}

pub type Sent = BTreeSet<Fingerprint>;

#[derive(Clone, Hash)]
pub struct Mark {
    pub world: WorldId,
    pub position: Position,
    /// The budget of its answer.
    pub bytes: usize,
    /// Oldest first.
    answers: Vec<Arc<Sent>>,
}

impl Mark {
    pub fn after(earlier: Option<&Self>, world: WorldId, position: Position, bytes: usize, sent: Sent) -> Self {
        let mut answers = earlier.map(|earlier| earlier.answers.clone()).unwrap_or_default();
        answers.push(sent.into());
        answers.drain(..answers.len().saturating_sub(ANSWERS));
        Self { world, position, bytes, answers }
    }

    pub fn holds(&self, part: Fingerprint) -> bool {
        self.answers.iter().any(|sent| sent.contains(&part))
    }
}

#[derive(Default)]
pub struct Marks(Mutex<VecDeque<(String, Mark)>>);

impl Marks {
    pub fn get(&self, token: &str) -> Option<Mark> {
        let marks = locked(&self.0);
        marks.iter().find(|(own, _)| own == token.trim()).map(|(_, mark)| mark.clone())
    }

    /// Returns its token, which is the same for the same answers.
    pub fn keep(&self, mark: Mark) -> String {
        // A letter first, so that no client takes it for a number.
        let token = format!("m{:07x}", Fingerprint::of(&mark).0 >> 36);
        let mut marks = locked(&self.0);
        marks.retain(|(own, _)| *own != token);
        marks.truncate(MARKS - 1);
        marks.push_front((token.clone(), mark));
        token
    }
}
