//! No list of marks is complete, so a person is shown the public text that may give a secret away.

use std::collections::HashSet;

use aho_corasick::{AhoCorasick, MatchKind};

use super::Draft;
use crate::exchange::prose::Findings;
use crate::exchange::words;
use crate::model::{Entity, text};

/// A shorter name is too often an ordinary word.
const TELLING_NAME: usize = 4;

fn public_lines(entity: &Entity) -> impl Iterator<Item = &str> {
    entity.description.lines().chain([entity.status.as_str(), &entity.role])
}

fn sentence_at(line: &str, at: usize) -> &str {
    &line[text::sentences(line, 400).into_iter().find(|sentence| sentence.contains(&at)).unwrap_or(0..line.len())]
}

pub fn find_hints(entity: &Entity, findings: &mut Findings) {
    for line in public_lines(entity) {
        if let Some(at) = words::hint_in(line) {
            findings.doubt(true, sentence_at(line, at), "it reads like a secret, and has no mark");
        }
    }
}

fn first_naming<'a>(entity: &'a Entity, names: &AhoCorasick) -> Option<&'a str> {
    let is_letter = |c: char| c.is_ascii_alphanumeric();
    public_lines(entity).find_map(|line| {
        let mut found = names.find_iter(line);
        let whole =
            found.find(|at| !line[..at.start()].ends_with(is_letter) && !line[at.end()..].starts_with(is_letter))?;
        Some(sentence_at(line, whole.start()))
    })
}

impl Draft {
    /// One doubt for each public note whose text names a secret one.
    pub(super) fn doubt_named_secrets(&mut self) {
        let entities = &self.contents.entities;
        let mut secret: HashSet<&str> =
            entities.iter().filter(|entity| entity.secret).map(|entity| entity.name.as_str()).collect();
        secret.retain(|name| name.len() >= TELLING_NAME);
        for name in entities.iter().filter(|entity| !entity.secret).flat_map(Entity::names) {
            secret.remove(name);
        }
        let names = AhoCorasick::builder().match_kind(MatchKind::LeftmostLongest).build(&secret);
        let Some(names) = names.ok().filter(|_| !secret.is_empty()) else { return };
        for (entity, pending) in entities.iter().zip(&self.pending).filter(|(entity, _)| !entity.secret) {
            if let Some(provenance) = pending.provenance.filter(|_| pending.is_foreign)
                && let Some(sentence) = first_naming(entity, &names)
            {
                let mut findings = Findings::default();
                findings.doubt(true, sentence, "it names something that is secret");
                self.contents.provenances[provenance].doubts.extend(findings.doubts);
            }
        }
    }
}
