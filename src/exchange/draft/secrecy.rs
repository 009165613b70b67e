//! Whether a whole document is secret.

use super::kinds::Evidence;
use super::state::{Draft, Publishing, Source};
use crate::exchange::document::{Document, Shape, file_stem};
use crate::exchange::fields::{flag, squeezed, texts_of};
use crate::exchange::prose::{Findings, hides};
use crate::exchange::words::{self, Labels, Sense, Verdict};
use crate::model::EntityId;

/// A vault publishes by choice if so many of its notes, and one in so many, say that they are published.
const PUBLISHED: usize = 3;
const PUBLISHED_SHARE: usize = 10;

pub struct Signs<'a> {
    pub document: &'a Document,
    pub name: &'a str,
    pub evidence: &'a Evidence<'a>,
    pub labels: &'a Labels,
    pub source: Source<'a>,
}

impl Signs<'_> {
    pub fn reason_to_hide(&self, findings: &mut Findings) -> Option<String> {
        let Self { document, evidence, labels, .. } = *self;
        let is_exported = document.shape == Shape::Exported;
        let field = self
            .fields()
            .filter(|(key, _)| !is_exported || !["status", "kind"].contains(&key.as_str()))
            .find(|(key, value)| hides(key, value, labels));
        let stated = document
            .secret
            .clone()
            .or(findings.mark.take())
            .or(field.map(|(key, value)| format!("\"{key}: {value}\"")));
        if let Some(doubt) = document.doubt {
            findings.doubt(stated.is_none(), self.name, doubt);
        }
        let is_declared_public =
            document.fields.iter().any(|(key, value)| squeezed(key) == "secret" && flag(value) == Some(false));
        if stated.is_some() || is_exported {
            return stated;
        }
        let is_marker = |tag: &&String| {
            tag.split('/').any(|part| {
                labels.is_marker(part) && labels.judge(part, "").hides()
                    || words::has(part, Sense::Master)
                    || words::meaning(part).has(Sense::Prep) && !words::meaning(part).has(Sense::Aside)
            })
        };
        let tag = evidence.tags.iter().find(is_marker).map(|tag| format!("its tag \"{tag}\""));
        if tag.is_some() || is_declared_public {
            return tag;
        }
        let reason = by_folder(self.source, evidence.around.iter().map(String::as_str), findings)
            .or_else(|| self.by_title(findings));
        if reason.is_none() {
            self.doubt_weak_signs(findings);
        }
        reason
    }

    /// Each key with each of its values, from the front matter and the text.
    fn fields(&self) -> impl Iterator<Item = (&String, String)> {
        let stated = self.document.fields.iter();
        let stated = stated.flat_map(|(key, value)| texts_of(value).into_iter().map(move |value| (key, value)));
        stated.chain(self.evidence.hints.iter().map(|hint| (&hint.key, hint.value.clone())))
    }

    /// An encounter may have been played, and everyone may have heard of a secret society. So a person decides.
    /// A tag is no such sign: a bestiary tags hundreds of traps, which would bury the few that are prepared.
    fn doubt_weak_signs(&self, findings: &mut Findings) {
        let mut surprise = self.evidence.around.iter().find(|folder| words::has(folder, Sense::Surprise)).cloned();
        for (key, value) in self.fields() {
            let meaning = words::meaning(&value);
            if meaning.has(Sense::Secret) {
                findings.doubt(true, &format!("{key}: {value}"), "this field was read as a fact, and not as a mark");
            } else if meaning.has(Sense::Surprise) && words::meaning(key).has(Sense::KindKey) {
                surprise.get_or_insert_with(|| format!("{key}: {value}"));
            }
        }
        if let Some(sign) = surprise {
            findings.doubt(true, &sign, "players may not have met this yet");
        }
    }

    fn by_title(&self, findings: &mut Findings) -> Option<String> {
        let titles = [self.name, file_stem(self.source.path)];
        let (title, verdict) = titles
            .into_iter()
            .map(|title| (title, self.labels.judge_title(title)))
            .max_by_key(|(_, verdict)| *verdict)?;
        if verdict == Verdict::Title {
            findings.doubt(true, title, "its title was read as a name, and not as a mark");
        }
        verdict.hides().then(|| "its title".into())
    }

    pub fn publishing(&self, is_ruled: bool) -> Publishing {
        let says_yes = |(key, value): (&String, &serde_json::Value)| {
            squeezed(key).contains("publish") && words::meaning(key).has(Sense::PublishKey) && flag(value) == Some(true)
        };
        match self.document.shape {
            Shape::Note if self.document.fields.iter().any(says_yes) => Publishing::Published,
            Shape::Note if !is_ruled => Publishing::Silent,
            _ => Publishing::Settled,
        }
    }
}

/// `around` is the folders and groups below the root.
pub fn by_folder<'a>(source: Source, around: impl Iterator<Item = &'a str>, findings: &mut Findings) -> Option<String> {
    let (root, labels) = (source.root_name, &source.rules.labels);
    if labels.is_marker(root) && labels.judge(root, "").hides() {
        return Some(format!("its folder \"{root}\""));
    }
    let (folder, verdict) =
        around.map(|folder| (folder, labels.judge_folder(folder))).max_by_key(|(_, verdict)| *verdict)?;
    if verdict == Verdict::Title {
        findings.doubt(true, folder, "its folder was read as a title, and not as a mark");
    }
    verdict.hides().then(|| format!("its folder \"{folder}\""))
}

impl Draft {
    /// Where the published notes say so, the others are not published.
    pub(super) fn hide_unpublished(&mut self) {
        for root in 0..self.contents.imports.roots.len() {
            let with = |wanted: Publishing| -> Vec<EntityId> {
                let ids =
                    self.ids().zip(&self.pending).filter(|(_, pending)| pending.publishing == wanted).map(|(id, _)| id);
                ids.filter(|&id| self.provenance(id).is_some_and(|own| own.root == root) && !self.get(id).secret)
                    .collect()
            };
            let (published, silent) = (with(Publishing::Published), with(Publishing::Silent));
            if published.len() >= PUBLISHED && published.len() * PUBLISHED_SHARE >= silent.len() {
                for id in silent {
                    self.entity(id).secret = true;
                    self.report.secret(&self.path(id), "its lack of the publish flag that other notes have");
                }
            } else if let Some(&first) = published.first().filter(|_| !silent.is_empty()) {
                let warning = format!(
                    "{} is flagged for publishing. The {} notes without such a flag are public too.",
                    self.path(first),
                    silent.len()
                );
                self.report.warn(warning);
            }
        }
    }
}
