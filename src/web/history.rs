//! How an entity came to be as it is, in words.

use std::collections::BTreeMap;

use maud::{Markup, html};

use super::difference;
use super::page::Page;
use super::pieces::{shown_name, time};
use crate::base::error::Result;
use crate::campaign::{Author, Revision, Tie, TieChange};
use crate::model::{Entity, EntityId, Face, Fact, Id, RevisionId, Scalar, Topic, text};

const REVISIONS: usize = 10;
/// A value of more bytes is shown by its changes, and in so many characters.
const SHORT: usize = 80;
const CHANGED: usize = 400;
const TIES: usize = 30;

pub fn author(revision: &Revision) -> &'static str {
    match revision.author {
        Author::Model | Author::Adventure => "the model",
        Author::Desk => "the desk",
        Author::Import => "an import",
        Author::Invite(_) => "a player",
        Author::Referee => "the referee",
        Author::Narrator => "the narrator",
        Author::Scribe => "the scribe",
    }
}

pub fn heading(page: &Page, revision: &Revision) -> Result<Markup> {
    Ok(html! {
        p.aside { "Revision " (revision.number) " · " @if let Some(now) = page.reader.when(revision.now)? { (now) " · " } (time(revision.created_at)) " · by " (author(revision)) @if revision.abandoned { " · " b { "undone" } } }
        p.summary dir="auto" { (revision.summary) }
    })
}

#[derive(Default)]
struct Step {
    sides: Option<(Option<Entity>, Option<Entity>)>,
    ties: Vec<TieChange>,
}

pub fn of_entity(page: &Page, entity: &Entity) -> Result<Markup> {
    let last = page.visit.number("revision").unwrap_or(RevisionId::MAX);
    let mut steps = BTreeMap::<RevisionId, (Revision, Step)>::new();
    for version in page.reader.versions(&format!("#{}", entity.id), last)?.take(REVISIONS + 1) {
        let version = version?;
        steps.insert(
            version.revision.number,
            (version.revision, Step { sides: Some((version.before, version.after)), ties: Vec::new() }),
        );
    }
    for change in page.reader.tie_changes(entity.id, last)?.take(REVISIONS + 1) {
        let (revision, ties) = change?;
        steps.entry(revision.number).or_insert((revision, Step::default())).1.ties = ties;
    }
    Ok(html! {
        @if !steps.is_empty() {
            section.history #history {
                h2 { "History" }
                @for (revision, step) in steps.values().rev().take(REVISIONS) {
                    div id={ "revision-" (revision.number) } { (heading(page, revision)?) ul { (Telling { page, revision }.step(entity.id, step)?) } }
                }
                @if let Some(next) = steps.keys().rev().nth(REVISIONS) { p { a.button href={ "?revision=" (next) "#history" } { "Older" } } }
            }
        }
    })
}

struct Telling<'a> {
    page: &'a Page<'a>,
    revision: &'a Revision,
}

impl Telling<'_> {
    fn name(&self, id: EntityId) -> Result<String> {
        Ok(self
            .page
            .reader
            .name_around(id, self.revision)?
            .map_or("something that is gone".into(), |name| shown_name(&name)))
    }

    fn step(&self, id: EntityId, step: &Step) -> Result<Markup> {
        Ok(html! {
            @match &step.sides {
                Some((Some(before), Some(after))) => (self.changes(before, after)?),
                Some((None, _)) => li { "Created." },
                Some((_, None)) => li { "Deleted." },
                None => {},
            }
            @for change in step.ties.iter().take(TIES) { li { (self.tie(id, change)?) } }
            @if step.ties.len() > TIES { li { "And " (step.ties.len() - TIES) " more links and items." } }
        })
    }

    fn tie(&self, id: EntityId, TieChange { tie, is_gained }: &TieChange) -> Result<String> {
        Ok(match (tie, is_gained) {
            (Tie::Carries { item, .. }, true) => format!("Gained {}.", self.name(*item)?),
            (Tie::Carries { item, .. }, false) => format!("Lost {}.", self.name(*item)?),
            (Tie::Link { from, to, relation, secret }, _) => {
                let (state, kind) =
                    (if *is_gained { "New" } else { "Ended" }, if *secret { "secret link" } else { "link" });
                let subject = if *from == id { String::new() } else { self.name(*from)? + " " };
                format!("{state} {kind}: {subject}{relation} {}.", self.name(*to)?)
            }
        })
    }

    fn value(&self, fact: &Fact) -> Result<String> {
        Ok(match fact {
            Fact::Words(_, words) => words.join(", "),
            Fact::Whereabouts(whereabouts) => {
                whereabouts.container().map_or(Ok("nowhere".into()), |id| self.name(id))?
            }
            _ if fact.is_unset() => "nothing".into(),
            Fact::Status(text) | Fact::Role(text) => text.clone(),
            Fact::Active(active) => if *active { "yes" } else { "no" }.into(),
            Fact::Attribute(own) => match (own.min.as_ref().filter(|min| **min != Scalar::Integer(0)), &own.max) {
                (Some(min), Some(max)) => format!("{} (from {min} to {max})", own.text()),
                (Some(min), None) => format!("{} (at least {min})", own.text()),
                (None, Some(max)) => format!("{} of {max}", own.text()),
                (None, None) => own.text(),
            },
            Fact::Timer(..) | Fact::Condition(..) => self.page.timed(fact)?,
        })
    }

    fn changes(&self, before: &Entity, after: &Entity) -> Result<Markup> {
        let names = |ids: &[EntityId]| {
            Result::<_>::Ok(ids.iter().map(|&id| self.name(id)).collect::<Result<Vec<_>>>()?.join(", "))
        };
        let texts = |own: &Entity| {
            Result::<_>::Ok([
                ("Name", own.name.clone()),
                ("Kind", own.kind.to_string()),
                ("Description", own.description.clone()),
                ("Game master’s notes", own.gm_notes.clone()),
                ("Part of", names(own.parent.as_slice())?),
                ("Also called", own.aliases.join(", ")),
                ("Tags", own.tags.join(", ")),
                ("Triggers", own.triggers.join(", ")),
                ("Known by", names(&own.known_by)?),
            ])
        };
        let mut topics = after.topics();
        topics.extend(before.topics().into_iter().filter(|topic| !after.topics().contains(topic)).collect::<Vec<_>>());
        let flags = [
            (before.secret, after.secret, "Made secret.", "Revealed."),
            (before.pinned, after.pinned, "Pinned.", "Unpinned."),
        ];
        Ok(html! {
            @for ((label, old), (_, new)) in texts(before)?.into_iter().zip(texts(after)?) { @if old != new { li { b { (label) } " " span dir="auto" { (difference::marked(&old, &new)) } } } }
            @for topic in &topics { (self.fact(topic, before, after)?) }
            @for (was, is, on, off) in flags { @if was != is { li { @if is { (on) } @else { (off) } } } }
        })
    }

    fn fact(&self, topic: &Topic, before: &Entity, after: &Entity) -> Result<Markup> {
        let ([old, new], [was_hidden, is_hidden]) = (
            [before, after].map(|side| side.fact(topic, Face::Truth)),
            [before, after].map(|side| side.hidden_on(topic)),
        );
        if old == new && was_hidden == is_hidden {
            return Ok(html! {});
        }
        let told = is_hidden
            .into_iter()
            .flat_map(|hidden| &hidden.told)
            .filter(|own| was_hidden.is_none_or(|was| !was.told.contains(own)));
        let told = told.map(|(id, _)| self.name(*id)).collect::<Result<Vec<_>>>()?;
        let seen = [before, after].map(|side| side.fact(topic, Face::Players));
        let (old_text, new_text) = (self.value(&old)?, self.value(&new)?);
        Ok(html! {
            li {
                @match topic {
                    Topic::Active if old != new => @if after.active { "Active again." } @else { "No longer active." },
                    _ if old == new => { b { (topic) } " " (text::clip(&new_text, CHANGED)) },
                    _ if old_text.len().max(new_text.len()) > SHORT => { b { (topic) } " " (difference::marked(&old_text, &new_text)) },
                    _ => { b { (topic) } " " del { (old_text) } " → " ins { (new_text) } },
                }
                @match (was_hidden, is_hidden) {
                    (Some(_), None) => " (revealed)",
                    (_, Some(_)) if seen[0] != seen[1] => { " (players see " (self.value(&seen[1])?) ")" },
                    (_, Some(_)) if old != new => " (off stage)",
                    _ => {},
                }
                @if !told.is_empty() { " (told to " (text::listed(&told)) ")" }
            }
        })
    }
}
