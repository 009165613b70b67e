//! How an entity came to be as it is, in words.

use std::collections::BTreeMap;

use maud::{Markup, html};

use super::page::Page;
use super::pieces::{shown_name, time};
use crate::base::error::Result;
use crate::campaign::{Author, Revision, Tie, TieChange};
use crate::model::{Entity, EntityId, Face, Fact, Id, RevisionId, Topic, text};

const REVISIONS: usize = 10;
/// Bytes around a change, and characters of it.
const CONTEXT: usize = 40;
const CHANGED: usize = 400;
const TIES: usize = 30;

pub fn author(revision: &Revision) -> &'static str {
    match revision.author {
        Author::Model | Author::Adventure => "the model",
        Author::Desk => "the desk",
        Author::Import => "an import",
        Author::Invite(_) => "a player",
    }
}

pub fn heading(revision: &Revision) -> Markup {
    html! {
        p.aside { "Revision " (revision.number) " · " (time(revision.created_at)) " · by " (author(revision)) @if revision.abandoned { " · " b { "undone" } } }
        p.summary dir="auto" { (revision.summary) }
    }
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
                    div id={ "revision-" (revision.number) } { (heading(revision)) ul { (Telling { page, revision }.step(entity.id, step)?) } }
                }
                @if let Some(next) = steps.keys().rev().nth(REVISIONS) { p { a.button href={ "?revision=" (next) "#history" } { "Older" } } }
            }
        }
    })
}

/// The part of a text that differs, with a few words on either side.
fn difference(old: &str, new: &str) -> Markup {
    let is_break = |c: char| !c.is_ascii_alphanumeric();
    let same: usize = old.chars().zip(new.chars()).take_while(|(a, b)| a == b).map(|(c, _)| c.len_utf8()).sum();
    let start = if [old, new].iter().all(|side| side[same..].chars().next().is_none_or(is_break)) {
        same
    } else {
        old[..same].trim_end_matches(|c| !is_break(c)).len()
    };
    let same: usize = old[start..]
        .chars()
        .rev()
        .zip(new[start..].chars().rev())
        .take_while(|(a, b)| a == b)
        .map(|(c, _)| c.len_utf8())
        .sum();
    let end = old[old.len() - same..].trim_start_matches(|c| !is_break(c));
    let (before, after) =
        (&old[old.ceil_char_boundary(start.saturating_sub(CONTEXT))..start], &end[..end.floor_char_boundary(CONTEXT)]);
    let [lost, gained] = [old, new].map(|side| text::clip(&side[start..side.len() - end.len()], CHANGED));
    html! {
        @if before.len() < start { "…" } (before)
        @if !lost.is_empty() { del { (lost) } } @if !lost.is_empty() && !gained.is_empty() { " → " } @if !gained.is_empty() { ins { (gained) } }
        (after) @if after.len() < end.len() { "…" }
    }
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
            Fact::Attribute(own) => {
                let bounds = [(" (at least ", &own.min), (" (at most ", &own.max)].into_iter();
                bounds
                    .filter_map(|(words, bound)| Some(format!("{words}{})", bound.as_ref()?)))
                    .fold(own.text(), |all, bound| all + &bound)
            }
            Fact::Timer(_, at) => self.page.reader.when(*at)?.unwrap_or_default(),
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
            @for ((label, old), (_, new)) in texts(before)?.into_iter().zip(texts(after)?) { @if old != new { li { b { (label) } " " span dir="auto" { (difference(&old, &new)) } } } }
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
        let (old_text, new_text) = (self.value(&old)?, self.value(&new)?);
        Ok(html! {
            li {
                @match topic {
                    Topic::Active if old != new => @if after.active { "Active again." } @else { "No longer active." },
                    _ if old == new => { b { (topic) } " " (text::clip(&new_text, CHANGED)) },
                    _ if old_text.len().max(new_text.len()) > 2 * CONTEXT => { b { (topic) } " " (difference(&old_text, &new_text)) },
                    _ => { b { (topic) } " " del { (old_text) } " → " ins { (new_text) } },
                }
                @match (was_hidden, is_hidden) {
                    (Some(_), None) => " (revealed)",
                    (Some(_), Some(_)) if old == new => " (told to someone)",
                    (_, Some(_)) => " (off stage)",
                    (None, None) => {},
                }
            }
        })
    }
}

#[test]
fn only_the_part_that_differs_is_shown() {
    let long = "The ferry leaves at dusk, and is back by dawn. ".repeat(20);
    let shown = difference(&long, &format!("{long}Not today.")).into_string();
    assert!(shown.starts_with('…') && shown.ends_with("dawn. <ins>Not today.</ins>") && shown.len() < 80, "{shown}");
    assert_eq!(difference("a red door", "a reed door").into_string(), "a <del>red</del> → <ins>reed</ins> door");
}
