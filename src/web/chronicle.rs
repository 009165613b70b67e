//! The whole story: scenes, events, rolls, turns, chat and checkpoints.

use maud::{Markup, html};

use super::page::{Page, Section};
use super::pager::PAGE_SIZE;
use super::pieces::{shown_name, time};
use super::visit::{Visit, no_such_page};
use crate::base::error::Result;
use crate::campaign::{Cut, Happening, Strand};
use crate::model::{
    Account, Checkpoint, CheckpointId, Circle, EntityId, Event, Id, Message, Moment, Occasion, Roll, Roller, Scene,
    Witnesses, text,
};
use crate::recall::latest_events_about;

const STRANDS: [(Strand, &str); 4] =
    [(Strand::Message, "chat"), (Strand::Scene, "scene"), (Strand::Event, "event"), (Strand::Checkpoint, "checkpoint")];
/// Entries before the one that a link leads to.
const LEAD_IN: usize = 3;
const CHAPTERS: usize = 300;

fn anchor(entry: &Happening) -> String {
    let (strand, id) = entry.key();
    format!("{}-{id}", STRANDS.iter().find(|(own, _)| *own == strand).map_or("", |(_, name)| name))
}

pub fn url_at(page: &Page, entry: &Happening) -> String {
    format!("{}?at={1}#{1}", page.url(Section::Chronicle), anchor(entry))
}

fn moment(entry: &Happening) -> Option<Moment> {
    match entry {
        Happening::Event(Event { when, .. }) | Happening::Scene(Scene { when, .. }) => *when,
        Happening::Message(_) | Happening::Checkpoint(_) => None,
    }
}

/// In the world, where that is known.
pub fn when(page: &Page, entry: &Happening) -> Result<Markup> {
    let mut times = Vec::from_iter(page.reader.when(moment(entry))?);
    if let Happening::Event(Event { time, .. }) | Happening::Scene(Scene { time, .. }) = entry {
        times.extend((!time.is_empty()).then(|| time.clone()));
    }
    Ok(html! { @if times.is_empty() { (time(entry.time())) } @else { (times.join(" · ")) } })
}

pub fn recap(page: &Page, checkpoint: &Checkpoint) -> Result<Markup> {
    Ok(
        html! { p.name dir="auto" { (checkpoint.title) } (page.prose(&checkpoint.player_recap, None)?) (page.gm_notes(&checkpoint.gm_notes)?) },
    )
}

pub fn cast(page: &Page, scene: &Scene) -> Result<Markup> {
    let place = page.reader.entities(scene.location)?;
    let cast = page.reader.entities(scene.participants.iter().copied())?;
    let (unseen, participants): (Vec<_>, Vec<_>) =
        cast.into_iter().partition(|entity| scene.unseen.contains(&entity.id));
    Ok(html! {
        p.aside {
            @if !place.is_empty() { "At " (page.links(&place)) ". " }
            @if !participants.is_empty() { "With " (page.links(&participants)) "." }
        @if !unseen.is_empty() { " " span.mark { "unseen" } " " (page.links(&unseen)) "." }
        }
    })
}

fn message(page: &Page, message: &Message) -> Result<Markup> {
    let text = page.prose(&message.text, None)?;
    let Occasion::Action(_, deed) = message.occasion else { return Ok(text) };
    Ok(html! {
        div.deed { (text) }
        @if let Some(check) = deed.check {
            p.check { "Check: rolled " b { (check.roll) } " against " (check.required) @if check.passed() { ", and passed." } @else { ", and failed." } }
        }
    })
}

pub fn roll(roll: &Roll, is_revealed: bool) -> Markup {
    let has_reason = !roll.reason.is_empty();
    html! {
        bdi { (roll.opening()) } " " (roll.notation)
        @if has_reason && roll.has_plain_reason() { " for " i { (roll.reason) } }
        ": " b { (roll.outcome()) }
        @if has_reason && !roll.has_plain_reason() {
            ". " (roll.reason_label()) ": “" i { bdi { (text::quotable(&roll.reason)) } } "”"
        }
        @if let Roller::Unseen(name) = &roll.roller { " " span.mark { "for " (name) ", unseen" } }
        @if is_revealed { " (rolled in secret)" }
    }
}

/// Empty in any view but the game master's.
fn who_knows(page: &Page, secret: bool, witnesses: &Witnesses) -> Result<Markup> {
    let listed = page.reader.entities(witnesses.ids.iter().copied())?;
    Ok(html! {
        @match witnesses.circle {
            Circle::Everyone => " · known to everyone",
            _ if !listed.is_empty() => { @if secret { " known by " } @else { " · witnessed by " } (page.links(&listed)) },
            Circle::Listed if !secret => " · no witness",
            _ => {},
        }
    })
}

fn item(page: &Page, entry: &Happening, is_sought: bool) -> Result<Markup> {
    let (_, id) = entry.key();
    let (class, label, editor) = match entry {
        Happening::Message(message) => match message.occasion {
            Occasion::Chat | Occasion::Play => ("chat", shown_name(&message.speaker), Some("chat")),
            Occasion::Move(_) | Occasion::Telling(_) => ("turn", shown_name(&message.speaker), Some("chat")),
            Occasion::Action(number, _) => ("turn", format!("Turn {number}"), None),
            Occasion::Narration(0) => ("turn", "Opening".into(), None),
            Occasion::Narration(_) => ("turn", "Narrator".into(), None),
        },
        Happening::Scene(_) => ("scene", "Scene".into(), Some("scenes")),
        Happening::Event(event) if event.rolls().is_empty() => ("event", String::new(), Some("events")),
        Happening::Event(_) => ("roll", "Roll".into(), Some("events")),
        Happening::Checkpoint(_) => ("checkpoint", "Checkpoint".into(), Some("recaps")),
    };
    let (secret, witnesses) = match entry {
        Happening::Event(Event { secret, witnesses, .. }) | Happening::Message(Message { secret, witnesses, .. }) => {
            (*secret, who_knows(page, *secret, witnesses)?)
        }
        _ => (false, html! {}),
    };
    Ok(html! {
        li.(class).hidden[secret].sought[is_sought] id=(anchor(entry)) {
            p.aside {
                @if !label.is_empty() { span.label { (label) } " " }
                (when(page, entry)?) (page.secret_mark(secret))
                @if matches!(entry, Happening::Message(own) if own.is_masked) { " " span.mark { "unseen" } }
                (witnesses)
                @if let Some(editor) = editor { (page.desk_link(format_args!("{editor}/{id}"), "Edit")) }
            }
            @match entry {
                Happening::Message(own) => (message(page, own)?),
                Happening::Scene(scene) => { p.name dir="auto" { (scene.title) } (page.prose(&scene.summary, None)?) (cast(page, scene)?) },
                Happening::Event(event) => @match &event.account {
                    Account::Rolled(rolls) => @for own in rolls { p dir="auto" { (roll(own, own.is_secret && !event.secret)) } },
                    Account::Told(summary) => (page.prose(summary, None)?),
                },
                Happening::Checkpoint(checkpoint) => (recap(page, checkpoint)?),
            }
        }
    })
}

pub fn is_roll(entry: &Happening) -> bool {
    matches!(entry, Happening::Event(event) if !event.rolls().is_empty())
}

/// Rolls that follow one another are folded.
fn items(page: &Page, entries: &[Happening], sought: &str) -> Result<Markup> {
    Ok(html! {
        @for run in entries.chunk_by(|a, b| is_roll(a) && is_roll(b)) {
            @let own = html! { @for entry in run { (item(page, entry, anchor(entry) == sought)?) } };
            @let rolls: usize = run.iter().map(|entry| if let Happening::Event(event) = entry { event.rolls().len() } else { 0 }).sum();
            @if rolls > 2 {
                li { details open[run.iter().any(|entry| anchor(entry) == sought)] { summary { (rolls) " rolls" } ol.timeline { (own) } } }
            } @else { (own) }
        }
    })
}

pub fn entries(page: &Page, entries: &[Happening]) -> Result<Markup> {
    Ok(html! { ol.timeline { (items(page, entries, "")?) } })
}

/// With a heading wherever the in-world day changes.
fn by_day(page: &Page, entries: &[Happening], sought: &str) -> Result<Markup> {
    let (mut parts, mut day, mut start) = (Vec::new(), None, 0);
    for (at, entry) in entries.iter().enumerate() {
        if let Some(now) = moment(entry).filter(|now| day.replace(now.day()) != Some(now.day())) {
            let date = page.reader.clock()?.date_of(now.day());
            parts.push(items(page, &entries[std::mem::replace(&mut start, at)..at], sought)?);
            parts.push(html! { li.day { h2 { "Day " (now.day()) @if let Some(date) = date { " · " (date) } } } });
        }
    }
    Ok(html! { ol.timeline { @for part in parts { (part) } (items(page, &entries[start..], sought)?) } })
}

fn written(cut: Cut) -> String {
    cut.0.values().map(|&id| if id == u64::MAX { "z".into() } else { id.to_string() }).collect::<Vec<_>>().join(".")
}

fn read(written: &str) -> Option<Cut> {
    let (mut cut, mut ids) = (Cut::start(), written.split('.'));
    for first in cut.0.values_mut() {
        *first = Some(ids.next()?).filter(|id| *id != "z").map_or(Ok(u64::MAX), str::parse).ok()?;
    }
    Some(cut)
}

/// Where a page starts, and whether it goes back from there.
fn entrance(page: &Page) -> Result<(Cut, bool)> {
    let visit = page.visit;
    if let Some((name, id)) = visit.text("at").split_once('-') {
        let strand = STRANDS.iter().find(|(_, own)| *own == name).ok_or_else(no_such_page)?.0;
        let entry = page.reader.entry(strand, id.parse().map_err(|_| no_such_page())?)?.ok_or_else(no_such_page)?;
        let lead_in = if strand == Strand::Checkpoint { 0 } else { LEAD_IN };
        let (_, earlier) = page.reader.chronicle(page.reader.cut_before(&entry)?, true, lead_in)?;
        return Ok((earlier.unwrap_or(Cut::start()), false));
    }
    let before_event = visit
        .number("event")
        .map(|id: u64| page.reader.entry(Strand::Event, id.saturating_sub(1)))
        .transpose()?
        .flatten();
    Ok(match (read(visit.text("from")), read(visit.text("before")), before_event) {
        _ if visit.text("at") == "start" => (Cut::start(), false),
        (Some(cut), ..) => (cut, false),
        (_, Some(cut), _) => (cut, true),
        (.., Some(event)) => {
            (page.reader.chronicle(page.reader.cut_before(&event)?, false, 1)?.1.unwrap_or(Cut::end()), true)
        }
        _ => (Cut::end(), true),
    })
}

pub fn page(visit: &Visit) -> Result<Markup> {
    match visit.number("about") {
        Some(entity) => about(visit, entity),
        None => visit.read(whole),
    }
}

fn whole(page: &Page) -> Result<Markup> {
    let (reader, (cut, backwards)) = (page.reader, entrance(page)?);
    let (entries, beyond) = reader.chronicle(cut, backwards, PAGE_SIZE)?;
    let behind = reader.chronicle(cut, !backwards, 0)?.1;
    let (earlier, later) = if backwards { (beyond, behind) } else { (behind, beyond) };
    let earlier =
        html! { @if let Some(cut) = earlier { a rel="prev" href={ "?before=" (written(cut)) } { "Earlier" } } };
    let later = html! { @if let Some(cut) = later { a rel="next" href={ "?from=" (written(cut)) } { "Later" } } };
    let chapters: Vec<Checkpoint> = reader.checkpoints(CheckpointId::MAX)?.take(CHAPTERS).collect::<Result<_>>()?;
    let main = html! {
        h1 { "Chronicle" }
        @if entries.is_empty() && cut == Cut::end() {
            p { "Nothing has happened yet." }
        } @else {
            nav.pager aria-label="Entrances" {
                a href="?at=start" { "From the start" } a href=(page.url(Section::Chronicle)) { "Latest" }
                @if backwards { (later) } @else { (earlier) }
                span { @if backwards { "Newest first" } @else { "Oldest first" } }
            }
        }
        @if !chapters.is_empty() {
            details.chapters {
                summary { "From a checkpoint" }
                ol.plain { @for chapter in chapters.into_iter().rev() { @let title = shown_name(&chapter.title); li { a href=(url_at(page, &Happening::Checkpoint(chapter))) { (title) } } } }
            }
        }
        (by_day(page, &entries, page.visit.text("at"))?)
        nav.pager aria-label="Pages" { @if backwards { (earlier) } @else { (later) } }
    };
    page.frame("Chronicle", Some(Section::Chronicle), main)
}

fn about(visit: &Visit, entity: EntityId) -> Result<Markup> {
    visit.search(|page, searcher| {
        let entity = page.reader.entity(entity)?.ok_or_else(no_such_page)?;
        let mut events = latest_events_about(page.reader, searcher, &entity, visit.number("event"), PAGE_SIZE + 1)?;
        let next = if events.len() > PAGE_SIZE { events.pop() } else { None };
        let main = html! {
            h1 { "Chronicle of " (page.link(&entity)) }
            @if events.is_empty() { p { "No event tells of it yet." } }
            (by_day(page, &Vec::from_iter(events.into_iter().map(Happening::Event)), "")?)
            @if let Some(next) = next { nav.pager aria-label="Pages" { a rel="prev" href={ "?about=" (entity.id) "&event=" (next.id.next()) } { "Earlier" } } }
        };
        page.frame("Chronicle", Some(Section::Chronicle), main)
    })
}
