//! From a document to its entities.

use serde_json::{Map, Value};

use super::kinds::{self, Evidence};
use super::secrecy::Signs;
use super::state::{Draft, Source, Withholding};
use super::subjects::{self, Splitting};
use super::ties::unlinked;
use super::values::{Values, is_name, value_for};
use crate::base::error::Result;
use crate::exchange::document::{Audience, Document, Shape};
use crate::exchange::draft::state::place_of;
use crate::exchange::fields::text_of;
use crate::exchange::prose::{self, Block, Dropped, Field, Findings, Reading, Texts};
use crate::exchange::vault;
use crate::exchange::words::{Labels, Sense};
use crate::model::{Digest, Kind, text};

/// The folders around a file and the groups inside it, outermost first.
fn labels_around(source: Source, document: &Document) -> Vec<String> {
    source.folders().map(Into::into).chain(document.groups.iter().cloned()).collect()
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
        is_name(name) && (!is_title || !is_shouted && (is_slug || letters(name) == letters(stem)))
    };
    let chosen = given.into_iter().chain(heading).find(fits).map(|(_, name)| unlinked(&name));
    chosen.or_else(|| is_slug.then(|| stem.replace('_', " ").trim().to_owned()))
}

/// A marked title hides its whole note, and is a safer name than the file's.
fn take_marked_title(document: &mut Document, blocks: &[Block], labels: &Labels) {
    let Some(Block::Hidden(first)) = blocks.first() else { return };
    let Some(Block::Heading { level: 1, text, .. }) = first.first() else { return };
    let name = unlinked(&labels.without_mark(text));
    if !name.is_empty() || blocks.iter().all(|block| matches!(block, Block::Hidden(_))) {
        document.secret.get_or_insert("its title".into());
    }
    if is_name(&name) {
        document.entity.name = name;
    }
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
        if document.shape == Shape::Note {
            take_marked_title(&mut document, &blocks, &source.rules.labels);
        }
        if document.audience != Audience::Everyone && document.shape != Shape::Exported {
            prose::hide_other_sections(&mut blocks);
        }
        if document.shape != Shape::Note {
            return self.add_one(source, document, blocks, findings).map(drop);
        }
        document.texts.clear();
        if let Some(better) =
            better_name(&document, &blocks).filter(|better| *better != name && document.entity.name == name)
        {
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
        let (secret, audience) = self.add_one(
            source,
            Document { kind: Some(Kind::Note), shape: Shape::Index, ..document },
            blocks,
            findings,
        )?;
        for (subject, findings) in subjects.into_iter().zip(own) {
            let groups = [&groups[..], &subject.groups].concat();
            let document = Document {
                groups,
                audience,
                secret: subject.secret.or(secret.clone()),
                ..Document::named(&subject.name)
            };
            self.add_one(source, document, subject.blocks, findings)?;
        }
        Ok(())
    }

    /// Returns why it is marked as secret, if it is, and whom it is for otherwise.
    fn add_one(
        &mut self,
        source: Source,
        mut document: Document,
        mut blocks: Vec<Block>,
        mut findings: Findings,
    ) -> Result<(Option<String>, Audience)> {
        let path =
            if document.part.is_empty() { source.path.into() } else { format!("{}#{}", source.path, document.part) };
        let (ruling, labels) = (source.rules.ruling(source.path, &document.part), &source.rules.labels);
        let (is_exported, around) = (document.shape == Shape::Exported, labels_around(source, &document));
        let (mut hints, mut tags, mut dropped) = (Vec::new(), Vec::new(), Dropped::default());
        let name = document.entity.name.clone();
        if !is_exported {
            prose::tags(&blocks, &mut tags);
            prose::tidy(&mut blocks, &name, &mut dropped);
            prose::fields(&mut blocks, &mut hints);
            prose::tidy(&mut blocks, &name, &mut Dropped::default());
            adopt_declared(&mut document.fields, &mut hints);
        }
        let reading = Reading { labels, subject: &name, only_sections: is_exported };
        let mut values = Values::read(&mut document, reading, &mut findings);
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
        let shown_by = ruling.secret.as_ref().filter(|(secret, _)| !secret).map(|(_, flag)| flag.as_str());
        let signs = Signs { document: &document, name: &name, evidence: &evidence, labels, source, shown_by };
        let standing = signs.standing(&ruling, &mut findings);
        let passed_on = (standing.mark.clone(), standing.audience);
        if ruling.is_skipped {
            self.report.skipped(&path, "--skip says so");
            return Ok(passed_on);
        }
        let own_groups = Evidence { around: &document.groups, root: "", ..evidence };
        let kind = ruling.kind.or(document.kind);
        let kind = kind.or_else(|| kinds::of(if document.shape == Shape::Lore { &own_groups } else { &evidence }));
        let publishing = signs.publishing(ruling.secret.is_some());
        let is_finished = kind == Some(Kind::Plot) && !is_exported && kinds::is_finished(&evidence);

        let shared =
            if standing.is_withheld { texts(&document, &prose::take_shared(&mut blocks)) } else { Texts::default() };
        let mut body = texts(&document, &blocks);
        text::push_paragraph(&mut body.hidden, &shared.hidden);
        let (mut entity, ties) = values.finish(&body, &mut self.report, &path);
        let is_blank = entity.description.is_empty() && entity.gm_notes.is_empty() && shared.public.is_empty();
        if document.shape == Shape::Index && is_blank && entity.attributes.is_empty() {
            return Ok(passed_on);
        }
        (entity.kind, entity.secret) = (kind.unwrap_or_default(), standing.is_withheld || standing.reason.is_some());
        entity.active &= !is_finished;
        if let Some(reason) = &standing.reason {
            self.report.secret(&path, reason);
        }
        self.report.dropped(&path, &dropped);
        findings.doubts.retain(|doubt| source.rules.flags.public && (!doubt.is_public || !entity.secret));
        let id = self.insert(source.root, &path, entity, findings.doubts)?;
        let pending = &mut self.pending[place_of(id)];
        if let Some(provenance) = pending.provenance.map(|at| &mut self.contents.provenances[at]) {
            provenance.source = Digest::of(&(provenance.source, &shared.public, standing.is_withheld));
        }
        let is_by_default = standing.reason.is_none();
        pending.withholding =
            standing.is_withheld.then(|| Box::new(Withholding { shared: shared.public, is_by_default }));
        (pending.ties, pending.ids) = (ties.into(), std::mem::take(&mut document.ids).into());
        (pending.is_foreign, pending.is_untyped, pending.publishing) = (!is_exported, kind.is_none(), publishing);
        self.template_lines.count(id, dropped);
        if is_exported && vault::has_off_stage(&document) {
            self.exported.push((id, Document { texts: Vec::new(), ..document }));
        }
        Ok(passed_on)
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

fn texts(document: &Document, blocks: &[Block]) -> Texts {
    if document.shape == Shape::Exported {
        return vault::texts(document, blocks);
    }
    let texts = prose::render(blocks);
    if document.shape == Shape::Observations {
        Texts { public: texts.public.replace("\n\n", "\n"), ..texts }
    } else {
        texts
    }
}
