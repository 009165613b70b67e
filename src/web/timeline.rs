//! Events and checkpoints, newest first.

use maud::{Markup, html};

use super::layout::{PAGE_SIZE, Page, Section, date, gm_notes, secret_mark};
use super::{Parameters, markdown};
use crate::campaign::EventQuery;
use crate::error::Result;
use crate::model::{Checkpoint, Event, Id};

pub fn recap(checkpoint: &Checkpoint) -> Markup {
    html! {
        p.name dir="auto" { (checkpoint.title) " " span.aside { (date(checkpoint.created_at)) } }
        (markdown::render(&checkpoint.player_recap))
        (gm_notes(&checkpoint.gm_notes))
    }
}

fn item(page: &Page, event: &Event) -> Result<Markup> {
    let witnesses = page.reader.entities(event.known_by.iter().copied())?;
    let mut times = Vec::from_iter(page.reader.when(event.when)?);
    times.extend((!event.time.is_empty()).then(|| event.time.clone()));
    Ok(html! {
        li.hidden[event.secret] {
            p.aside {
                @if times.is_empty() { (date(event.created_at)) } @else { (times.join(" · ")) }
                (secret_mark(event.secret))
                @if !witnesses.is_empty() { " known by " (page.links(&witnesses)) }
            }
            (markdown::render(&event.summary))
        }
    })
}

pub fn events(page: &Page, events: &[Event]) -> Result<Markup> {
    Ok(html! { ol.timeline { @for event in events { (item(page, event)?) } } })
}

pub fn page(page: &Page, parameters: &Parameters) -> Result<Markup> {
    let reader = page.reader;
    let about = parameters.about.map(|id| reader.find(&format!("#{id}"), &[])).transpose()?;
    let query = EventQuery {
        before: parameters.event,
        entity: about.as_ref().map(|entity| format!("#{}", entity.id)),
        ..EventQuery::default()
    };
    let events: Vec<Event> = reader.events(&query)?.take(PAGE_SIZE + 1).collect::<Result<_>>()?;
    let last_checkpoint =
        if about.is_some() { 0 } else { parameters.checkpoint.map_or(Id::MAX, |before| before.saturating_sub(1)) };
    let checkpoints: Vec<Checkpoint> =
        reader.checkpoints(last_checkpoint)?.take(PAGE_SIZE + 1).collect::<Result<_>>()?;

    let (mut events, mut checkpoints, mut items) =
        (events.iter().peekable(), checkpoints.iter().peekable(), Vec::new());
    while items.len() < PAGE_SIZE {
        let event = events.peek().copied();
        let is_later = |checkpoint: &&Checkpoint| {
            event.is_none_or(|event| {
                checkpoint.event_cursor.map_or(checkpoint.created_at > event.created_at, |cursor| cursor >= event.id)
            })
        };
        if let Some(checkpoint) = checkpoints.next_if(is_later) {
            items.push(html! { li.checkpoint { p.label { "Checkpoint" } (recap(checkpoint)) } });
        } else if let Some(event) = events.next() {
            items.push(item(page, event)?);
        } else {
            break;
        }
    }
    let (event, checkpoint) = (events.next().map(|next| next.id + 1), checkpoints.next().map(|next| next.id + 1));
    let main = html! {
        h1 { "Timeline" @if let Some(entity) = &about { " of " (page.link(entity)) } }
        @if items.is_empty() { p { "Nothing has happened yet." } }
        ol.timeline { @for item in items { (item) } }
        @if event.or(checkpoint).is_some() {
            nav.pager aria-label="Pages" {
                a rel="next" href={ "?event=" (event.unwrap_or(1)) "&checkpoint=" (checkpoint.unwrap_or(1)) @if let Some(entity) = &about { "&about=" (entity.id) } } { "Older →" }
            }
        }
    };
    page.frame("Timeline", Some(Section::Timeline), "", main)
}
