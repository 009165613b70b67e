//! Whether a whole document is secret.

use super::kinds::Evidence;
use super::state::{Draft, Publishing, Source};
use super::values::value_for;
use crate::exchange::document::{Audience, Document, Shape, file_stem};
use crate::exchange::fields::{flag, squeezed, text_of, texts_of};
use crate::exchange::prose::{Findings, hides};
use crate::exchange::rules::Ruling;
use crate::exchange::words::{self, Labels, Sense, Verdict};
use crate::model::{EntityId, text};

/// A vault publishes by choice if so many of its notes, and one in so many, say that they are published.
const PUBLISHED: usize = 3;
const PUBLISHED_SHARE: usize = 10;

pub struct Signs<'a> {
    pub document: &'a Document,
    pub name: &'a str,
    pub evidence: &'a Evidence<'a>,
    pub labels: &'a Labels,
    pub source: Source<'a>,
    /// The `--show` that fits it.
    pub shown_by: Option<&'a str>,
}

/// Who may read a document.
pub struct Standing {
    /// What in the document or around it says that it is secret.
    pub mark: Option<String>,
    /// Why it is secret, once the user's flags have had their say.
    pub reason: Option<String>,
    pub audience: Audience,
    /// It is secret, and so are its text and values once it is revealed.
    pub is_withheld: bool,
}

impl Signs<'_> {
    pub fn standing(&self, ruling: &Ruling, findings: &mut Findings) -> Standing {
        let mark = self.reason_to_hide(findings);
        let audience = match self.document.audience {
            _ if self.source.rules.flags.public || self.document.shape == Shape::Exported => Audience::Everyone,
            Audience::GameMaster if self.shown_by.is_some() || self.is_for_players() => Audience::Players,
            own => own,
        };
        // To open a folder is not to publish the secrets that are filed in it.
        let is_overruled =
            audience == Audience::Everyone || self.is_shown(self.name) || self.is_shown(file_stem(self.source.path));
        let reason = match &ruling.secret {
            Some((true, flag)) => Some(flag.clone()),
            Some((false, _)) if is_overruled => None,
            _ => mark.clone(),
        };
        let is_withheld = audience == Audience::GameMaster || audience == Audience::Players && reason.is_some();
        Standing { mark, reason, audience, is_withheld }
    }

    fn reason_to_hide(&self, findings: &mut Findings) -> Option<String> {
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
        let is_declared_public =
            document.fields.iter().any(|(key, value)| squeezed(key) == "secret" && flag(value) == Some(false));
        if stated.is_some() || is_exported {
            return stated;
        }
        let is_marker = |tag: &&String| {
            tag.split('/').any(|part| {
                labels.is_marker(part) && labels.judge(part, "").hides()
                    || words::has(&words::spaced(part), Sense::Master)
                    || words::meaning(part).has(Sense::Prep) && !words::meaning(part).has(Sense::Aside)
            })
        };
        let tag = evidence.tags.iter().find(is_marker).map(|tag| format!("its tag \"{tag}\""));
        if tag.is_some() || is_declared_public {
            return tag;
        }
        let around = evidence.around.iter().map(String::as_str).filter(|folder| !self.is_shown(folder));
        by_folder(self.source, around, findings).or_else(|| self.by_title(findings))
    }

    /// Whether `--show` spells out a file's or a folder's name, and so overrules its mark.
    fn is_shown(&self, name: &str) -> bool {
        self.shown_by.is_some_and(|flag| text::has_phrase(&text::phrase(flag), &text::phrase(name)))
    }

    /// Whether a flag, a tag or a folder says that it is for players.
    fn is_for_players(&self) -> bool {
        let marks = |label: &str| words::marks_for_players(label, &[Sense::Shared, Sense::Handout]);
        let says_so = |(key, value): (&String, &serde_json::Value)| {
            let meaning = words::meaning(key);
            let is_audience = |who: &String| {
                marks(who) || ["player", "players", "party", "all", "everyone"].contains(&text::phrase(who).as_str())
            };
            match flag(value) {
                Some(true) => meaning.has_any(&[Sense::PublishKey, Sense::Handout]),
                Some(false) => ["secret", "issecret"].contains(&squeezed(key).as_str()),
                None if meaning.has(Sense::KindKey) => words::meaning(&text_of(value)).has(Sense::Handout),
                None => {
                    meaning.has_any(&[Sense::AudienceKey, Sense::PublishKey]) && texts_of(value).iter().any(is_audience)
                }
            }
        };
        let is_tag = |part: &str| marks(part) || words::meaning(part).has(Sense::PublishKey);
        self.document.fields.iter().any(says_so)
            || self.evidence.tags.iter().any(|tag| tag.rsplit('/').next().is_some_and(is_tag))
            || self.evidence.around.iter().map(String::as_str).chain([self.source.root_name]).any(marks)
    }

    /// Each key with each of its values, from the front matter and the text.
    fn fields(&self) -> impl Iterator<Item = (&String, String)> {
        let stated = self.document.fields.iter();
        let stated = stated.flat_map(|(key, value)| texts_of(value).into_iter().map(move |value| (key, value)));
        stated.chain(self.evidence.hints.iter().map(|hint| (&hint.key, hint.value.clone())))
    }

    fn by_title(&self, findings: &mut Findings) -> Option<String> {
        let stated = value_for(&self.document.fields, Sense::NameKey).filter(|_| self.document.shape == Shape::Note);
        let titles =
            [self.name, file_stem(self.source.path), stated.and_then(|(_, title)| title.as_str()).unwrap_or_default()];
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
            _ if !self.source.rules.flags.public => Publishing::Settled,
            Shape::Note if self.document.fields.iter().any(says_yes) => Publishing::Published,
            Shape::Note if !is_ruled => Publishing::Silent,
            _ => Publishing::Settled,
        }
    }
}

/// `around` is the folders and groups below the root.
pub fn by_folder<'a>(source: Source, around: impl Iterator<Item = &'a str>, findings: &mut Findings) -> Option<String> {
    let (root, labels) = (source.root_name, &source.rules.labels);
    let is_prep = [Sense::Session, Sense::Prep].iter().all(|&sense| words::has(&words::spaced(root), sense));
    if is_prep || labels.is_marker(root) && labels.judge_folder(root).hides() {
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
