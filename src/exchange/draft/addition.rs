//! From a document to its entities.

use serde_json::{Map, Value};

use super::kinds::{self, Evidence};
use super::secrecy::Signs;
use super::state::{Draft, Source};
use super::subjects::{self, Splitting};
use super::ties::unlinked;
use super::values::Values;
use crate::base::error::Result;
use crate::exchange::document::{Document, Shape};
use crate::exchange::draft::state::place_of;
use crate::exchange::fields::text_of;
use crate::exchange::prose::{self, Block, Dropped, Field, Findings, Reading, Texts};
use crate::exchange::vault;
use crate::exchange::words::{self, Sense};
use crate::model::{Kind, text};

/// The folders around a file and the groups inside it, outermost first.
fn labels_around(source: Source, document: &Document) -> Vec<String> {
    source.folders().map(Into::into).chain(document.groups.iter().cloned()).collect()
}

/// The value of the first key that has a sense.
pub fn value_for(fields: &Map<String, Value>, sense: Sense) -> Option<(&String, &Value)> {
    let fitting = || fields.iter().filter(move |(key, value)| !value.is_null() && words::meaning(key).has(sense));
    fitting().find(|(key, _)| !key.eq_ignore_ascii_case("title")).or_else(|| fitting().next())
}

/// A file's name cannot have every sign, so its note may spell the name better.
fn better_name(document: &Document, blocks: &[Block]) -> Option<String> {
    let (stem, letters) = (&document.entity.name, |name: &str| text::words(name).concat());
    let is_slug =
        !stem.contains(' ') && (stem.contains('_') || stem.contains('-') && !stem.contains(char::is_uppercase));
    let given = value_for(&document.fields, Sense::NameKey)
        .map(|(key, name)| (key.eq_ignore_ascii_case("title"), text_of(name)));
    let heading = match blocks.iter().find(|block| !matches!(block, Block::Hidden(_))) {
        Some(Block::Heading { level: 1, text, .. }) => Some((true, text.trim_matches(['*', '_']).to_owned())),
        _ => None,
    };
    let fits = |(is_title, name): &(bool, String)| {
        let is_shouted = !name.contains(char::is_lowercase) && stem.contains(char::is_lowercase);
        !name.is_empty()
            && !name.contains(['<', '{', '`', '%'])
            && (!is_title || !is_shouted && (is_slug || letters(name) == letters(stem)))
    };
    let chosen = given.into_iter().chain(heading).find(fits).map(|(_, name)| unlinked(&name));
    chosen.or_else(|| is_slug.then(|| stem.replace('_', " ").trim().to_owned()))
}

impl Draft {
    pub fn add(&mut self, source: Source, mut document: Document) -> Result<()> {
        if document.shape == Shape::Exported && vault::is_page(&document) {
            document.secret =
                source.rules.ruling(source.path, "").secret.filter(|(secret, _)| *secret).map(|(_, flag)| flag);
            self.pages.push((source.root, source.path.into(), document));
            return Ok(());
        }
        let (mut findings, mut blocks, name) = (Findings::default(), Vec::new(), document.entity.name.clone());
        let reading =
            Reading { labels: &source.rules.labels, subject: &name, only_sections: document.shape == Shape::Exported };
        for text in &document.texts {
            blocks.extend(prose::read(text, reading, &mut findings));
        }
        if document.shape != Shape::Note {
            return self.add_one(source, document, blocks, findings).map(drop);
        }
        document.texts.clear();
        if let Some(better) = better_name(&document, &blocks).filter(|better| *better != name) {
            document
                .entity
                .aliases
                .extend((text::words(&better).concat() != text::words(&name).concat()).then(|| name.clone()));
            document.entity.name = better;
        }
        let around = labels_around(source, &document);
        let evidence =
            Evidence { fields: &document.fields, hints: &[], around: &around, tags: &[], root: source.root_name };
        let has_kind = source.splitting == Splitting::AnyFile && kinds::of(&evidence).is_some();
        let splitting = if has_kind { Splitting::Lists } else { source.splitting };
        // "veiled-gods" reads like a list, and its title "The Veiled Gods" shows that it is a name.
        let is_spelled_out = text::has_phrase(&text::phrase(&document.entity.name), &text::phrase(&name));
        let title = if is_spelled_out && name.contains(['-', '_']) { &document.entity.name } else { &name };
        let subjects = subjects::take(&mut blocks, title, splitting, &source.rules.labels);
        if subjects.is_empty() {
            return self.add_one(source, document, blocks, findings).map(drop);
        }
        // What hides the file hides every subject in it.
        let (groups, mut own) = (document.groups.clone(), Vec::new());
        for subject in &subjects {
            let public = prose::render(&subject.blocks);
            let is_its = |doubt: &mut crate::model::Doubt| {
                [&public.public, &public.hidden].iter().any(|text| text.contains(doubt.passage.trim_end_matches('…')))
            };
            own.push(Findings { doubts: findings.doubts.extract_if(.., is_its).collect(), mark: None });
        }
        let secret = self.add_one(
            source,
            Document { kind: Some(Kind::Note), shape: Shape::Index, ..document },
            blocks,
            findings,
        )?;
        for (subject, findings) in subjects.into_iter().zip(own) {
            let groups = [&groups[..], &subject.groups].concat();
            let document =
                Document { groups, secret: subject.secret.or(secret.clone()), ..Document::named(&subject.name) };
            self.add_one(source, document, subject.blocks, findings)?;
        }
        Ok(())
    }

    /// Returns why it is secret, if it is.
    fn add_one(
        &mut self,
        source: Source,
        mut document: Document,
        mut blocks: Vec<Block>,
        mut findings: Findings,
    ) -> Result<Option<String>> {
        let path =
            if document.part.is_empty() { source.path.into() } else { format!("{}#{}", source.path, document.part) };
        let (ruling, labels) = (source.rules.ruling(source.path, &document.part), &source.rules.labels);
        let (is_exported, around) = (document.shape == Shape::Exported, labels_around(source, &document));
        let (mut hints, mut tags, mut dropped) = (Vec::new(), Vec::new(), Dropped::default());
        let texts = if is_exported {
            vault::texts(&document, &blocks)
        } else {
            prose::tags(&blocks, &mut tags);
            prose::tidy(&mut blocks, &document.entity.name, &mut dropped);
            prose::fields(&mut blocks, &mut hints);
            prose::tidy(&mut blocks, &document.entity.name, &mut Dropped::default());
            adopt_declared(&mut document.fields, &mut hints);
            let texts = prose::render(&blocks);
            if document.shape == Shape::Observations {
                Texts { public: texts.public.replace("\n\n", "\n"), ..texts }
            } else {
                texts
            }
        };
        let name = document.entity.name.clone();
        let reading = Reading { labels, subject: &name, only_sections: is_exported };
        let mut values = Values::read(&mut document, texts, reading, &mut findings);
        values.add_hints(&hints);
        values.add_tags(tags.iter().filter(|(_, is_alone)| *is_alone).map(|(tag, _)| tag.as_str()));

        let all_tags: Vec<String> =
            values.entity.tags.iter().cloned().chain(tags.into_iter().map(|(tag, _)| tag)).collect();
        let evidence = Evidence {
            fields: &document.fields,
            hints: &hints,
            around: &around,
            tags: &all_tags,
            root: source.root_name,
        };
        let signs = Signs { document: &document, name: &name, evidence: &evidence, labels, source };
        let guessed = signs.reason_to_hide(&mut findings);
        let secret = match &ruling.secret {
            Some((secret, flag)) => secret.then(|| flag.clone()),
            None => guessed.clone(),
        };
        if ruling.is_skipped {
            self.report.skipped(&path, "--skip says so");
            return Ok(guessed);
        }
        let own_groups = Evidence { around: &document.groups, root: "", ..evidence };
        let kind = ruling.kind.or(document.kind);
        let kind = kind.or_else(|| kinds::of(if document.shape == Shape::Lore { &own_groups } else { &evidence }));
        let publishing = signs.publishing(ruling.secret.is_some());
        let is_finished = kind == Some(Kind::Plot) && !is_exported && kinds::is_finished(&evidence);
        let (mut entity, ties) = values.finish(&mut self.report, &path);
        if document.shape == Shape::Index
            && entity.description.is_empty()
            && entity.gm_notes.is_empty()
            && entity.attributes.is_empty()
        {
            return Ok(guessed);
        }
        (entity.kind, entity.secret) = (kind.unwrap_or_default(), secret.is_some());
        entity.active &= !is_finished;
        match &secret {
            Some(reason) => {
                findings.doubts.retain(|doubt| !doubt.is_public);
                self.report.secret(&path, reason);
            }
            None if !is_exported => super::doubts::find_hints(&entity, &mut findings),
            None => {}
        }
        self.report.dropped(&path, &dropped);
        let id = self.insert(source.root, &path, entity, findings.doubts)?;
        let pending = &mut self.pending[place_of(id)];
        (pending.ties, pending.is_foreign, pending.is_untyped, pending.publishing) =
            (ties.into(), !is_exported, kind.is_none(), publishing);
        self.template_lines.count(id, dropped);
        if is_exported && vault::has_off_stage(&document) {
            self.exported.push((id, Document { texts: Vec::new(), ..document }));
        }
        Ok(guessed)
    }
}

/// `key:: value` in the text counts as front matter. A repeated key makes a list.
fn adopt_declared(fields: &mut Map<String, Value>, hints: &mut Vec<Field>) {
    for Field { key, value, .. } in
        hints.extract_if(.., |field| field.is_declared).filter(|field| !field.value.is_empty())
    {
        match fields.entry(key).or_insert(Value::Null) {
            empty @ Value::Null => *empty = value.into(),
            Value::Array(values) => values.push(value.into()),
            single => *single = vec![single.take(), value.into()].into(),
        }
    }
}
