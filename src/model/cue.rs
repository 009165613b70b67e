//! What else decides whether a message brings up an entry of a lorebook, besides its trigger words.

use std::collections::BTreeMap;
use std::sync::Mutex;

use serde::{Deserialize, Serialize};

use super::text;
use crate::base::locked::locked;

/// Compiled, in bytes. A book's patterns are short.
const PATTERN_BYTES: usize = 1 << 20;
const KEPT_COMPILED: usize = 2_000;

#[derive(Debug, Default, Clone, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Cue {
    /// Regular expressions that count as triggers.
    pub patterns: Vec<String>,
    /// A trigger counts only if the message meets all of them.
    pub conditions: Vec<Requirement>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Requirement {
    pub needs: Needs,
    pub words: Vec<String>,
    pub patterns: Vec<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Needs {
    Any,
    NotAll,
    None,
    All,
}

impl Cue {
    pub fn compile(pattern: &str) -> Option<regex::Regex> {
        regex::RegexBuilder::new(pattern).size_limit(PATTERN_BYTES).build().ok()
    }

    pub fn has_pattern_in(&self, message: &str) -> bool {
        self.patterns.iter().any(|pattern| matches(pattern, message))
    }

    pub fn allows(&self, message: &str) -> bool {
        self.conditions.iter().all(|condition| condition.is_met_by(message))
    }
}

/// Every message is tried on all of a book's patterns, and compiling one takes a hundred times as long as that.
fn matches(pattern: &str, message: &str) -> bool {
    static COMPILED: Mutex<BTreeMap<String, Option<regex::Regex>>> = Mutex::new(BTreeMap::new());
    let mut compiled = locked(&COMPILED);
    if compiled.len() >= KEPT_COMPILED && !compiled.contains_key(pattern) {
        compiled.pop_last();
    }
    let own = compiled.entry(pattern.into()).or_insert_with(|| Cue::compile(pattern));
    own.as_ref().is_some_and(|pattern| pattern.is_match(message))
}

impl Requirement {
    fn is_met_by(&self, message: &str) -> bool {
        let phrase = text::phrase(message);
        let words = self.words.iter().map(|word| text::has_phrase(&phrase, &text::phrase(word)));
        let mut found = words.chain(self.patterns.iter().map(|pattern| matches(pattern, message)));
        match self.needs {
            Needs::Any => found.any(|is_there| is_there),
            Needs::NotAll => !found.all(|is_there| is_there),
            Needs::None => !found.any(|is_there| is_there),
            Needs::All => found.all(|is_there| is_there),
        }
    }
}
