//! No list of marks is complete, so a person is shown the public text that may give a secret away.

use std::collections::HashSet;

use aho_corasick::{AhoCorasick, MatchKind};

use super::state::Draft;
use crate::exchange::prose::{self, Findings, Reading};
use crate::exchange::words::{self, Labels};
use crate::model::{Entity, Message, text};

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
    /// A chat is kept word for word, so a mark in it hides nothing.
    pub(super) fn doubt_chat(&mut self, path: &str, messages: &[Message], labels: &Labels) {
        let reading = Reading { labels, subject: "", only_sections: false };
        let marked_part = |message: &Message| {
            let may_be_marked =
                ["||", "%%", ">!"].iter().any(|sign| message.text.contains(sign)) || labels.may_be_in(&message.text);
            let hidden =
                may_be_marked.then(|| prose::split_value(&message.text, reading, &mut Findings::default()).hidden)?;
            Some(hidden).filter(|hidden| !hidden.is_empty())
        };
        if let Some(first) = messages.iter().filter(|message| !message.secret).find_map(marked_part) {
            self.report.warn(format!(
                "{path} is public word for word, and has what a note would hide, such as \"{}\". --hide GLOB hides the chat, \
                 and the desk deletes single messages.",
                text::clip(&text::one_line(&first), 80)
            ));
        }
    }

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
