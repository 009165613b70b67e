//! The page to play on: the story, the turn under way, and the sheet and the scene beside them.

use maud::{Markup, html};

use crate::base::error::{Error, Result};
use crate::base::token::new_token;
use crate::campaign::{Attempt, EventQuery, Filter, List};
use crate::model::{Entity, Id, Kind, Message, MessageId, Occasion, Roll, Timestamp};
use crate::play::{Live, Sender};
use crate::web::page::{Page, Section};
use crate::web::pieces::{byline, shown_name};
use crate::web::visit::{Visit, no_such_page};
use crate::web::{chronicle, form, sheet};

const MESSAGES: usize = 24;
/// Rolls are looked for among so many of the latest events.
const EVENTS: usize = 200;
const SHEETS: usize = 6;
const CARRIED: usize = 30;

pub fn page(visit: &Visit) -> Result<Markup> {
    let (queues, sender) = visit.player().ok_or_else(no_such_page)?;
    // Before the world is read, so that a turn that ends in between is in one of the two.
    let mut live = queues.live(visit.world);
    visit.read(|page| {
        let spoken = page
            .reader
            .messages(MessageId::ALL)?
            .rev()
            .filter(|own| !own.as_ref().is_ok_and(|own| own.occasion == Occasion::Play));
        let mut messages: Vec<Message> = spoken.take(MESSAGES).collect::<Result<_>>()?;
        let is_busy = live.playing.is_some();
        let is_long = messages.len() == MESSAGES;
        let has_a_turn = messages.iter().any(Message::is_ruled_on);
        live.playing
            .take_if(|own| !own.told.is_empty() && messages.first().is_some_and(|last| last.text == own.told.trim()));
        if live.playing.as_ref().is_some_and(|own| own.order.is_retelling) && !messages.is_empty() {
            messages.remove(0);
        }
        let main = html! {
            div.columns.play data-busy[is_busy] {
                aside.side aria-label="Your sheet and the scene" { (beside(page)?) }
                div {
                    h1 dir="auto" { (shown_name(&page.reader.world()?.world.name)) }
                    @if is_long { p.more { a href=(page.url(Section::Chronicle)) { "The story before this" } } }
                    @if messages.is_empty() && !is_busy { (before_the_story(page, sender)?) }
                    ol.story #story { (story(page, &messages)?) (under_way(page, &live)?) }
                    (controls(page, &live, sender, has_a_turn))
                }
            }
            script src={ (visit.root) "/play.js" } defer {}
        };
        page.frame("Play", Some(Section::Play), main)
    })
}

fn button(page: &Page, label: &str, action: &str) -> Markup {
    html! { span id=(action) { (form::quiet_button(&page.url(Section::Play), label, &[("do", action.into())])) } }
}

fn before_the_story(page: &Page, sender: Sender) -> Result<Markup> {
    let world = page.reader.world()?.world;
    Ok(html! {
        (page.prose(&world.description, None)?)
        @if sender == Sender::Owner { p { "Say what you do, or let the game master set the first scene." } (button(page, "Set the first scene", "begin")) }
    })
}

fn attempt(speaker: &str, text: &str) -> Markup {
    html! { p.label { (shown_name(speaker)) } p.words dir="auto" { (text) } }
}

fn dice(rolls: &[Roll]) -> Markup {
    html! {
        @for roll in rolls { p.die.passed[roll.success() == Some(true)].failed[roll.success() == Some(false)] dir="auto" { (chronicle::roll(roll, false)) } }
    }
}

/// `messages` are newest first. A turn's rolls stand between its messages and its narration.
fn story(page: &Page, messages: &[Message]) -> Result<Markup> {
    let mut entries: Vec<(Timestamp, u8, Markup)> = Vec::new();
    for message in messages.iter().rev() {
        let id = format!("message-{}", message.id);
        entries.push(match message.occasion {
            Occasion::Move(_) | Occasion::Action(..) => {
                (message.created_at, 0, html! { li.attempt id=(id) { (attempt(&message.speaker, &message.text)) } })
            }
            Occasion::Chat => (
                message.created_at,
                0,
                html! { li id=(id) { p.label { (shown_name(&message.speaker)) } (page.prose(&message.text, None)?) } },
            ),
            _ => (message.created_at, 2, html! { li.telling id=(id) { (page.prose(&message.text, None)?) } }),
        });
    }
    let since = messages.last().map(|oldest| oldest.created_at);
    let events: Vec<_> = page.reader.events(&EventQuery::default())?.take(EVENTS).collect::<Result<_>>()?;
    for event in events.iter().rev().filter(|event| Some(event.created_at) >= since && !event.rolls().is_empty()) {
        entries.push((event.created_at, 1, html! { li id={ "roll-" (event.id) } { (dice(event.rolls())) } }));
    }
    entries.sort_by_key(|(time, rank, _)| (*time, *rank));
    Ok(html! { @for (.., entry) in entries { (entry) } })
}

fn under_way(page: &Page, live: &Live) -> Result<Markup> {
    let sent = |own: &Attempt| {
        let unnamed = if own.character.is_some() { Message::SOMEONE } else { Message::PLAYER };
        Result::<_>::Ok(attempt(&page.reader.name_of(own.character)?.unwrap_or(unnamed.into()), &own.text))
    };
    Ok(html! {
        @if let Some(playing) = &live.playing {
            @for own in &playing.order.attempts { li.attempt { (sent(own)?) } }
            @if let (Some(rolls), false) = (&playing.rolls, playing.order.is_retelling) { li { (dice(rolls)) } }
            li.telling #telling { p.words dir="auto" { (playing.told) } }
        }
        @for own in live.waiting.iter().flat_map(|(_, order)| &order.attempts) {
            li.attempt.waiting { (sent(own)?) p.aside { "For the next turn" } }
        }
    })
}

fn controls(page: &Page, live: &Live, sender: Sender, has_a_turn: bool) -> Markup {
    let failure = live.failures.get(&sender);
    let cause = failure.map(|failure| match (&failure.error, sender) {
        (Error::Cancelled, _) => "The turn was stopped, and changed nothing.".into(),
        (Error::Model(_), Sender::Seat(_)) => {
            "The game master’s model failed, and nothing was changed. Send it again, or tell your host.".into()
        }
        (Error::Overtaken, _) => "The world changed during the turn, so nothing was stored. Send it again.".into(),
        (error, _) => format!("Nothing was changed. {}", page.visit.explain(error)),
    });
    let unsent = failure.map_or("", |failure| &failure.text);
    html! {
        div.controls #controls {
            div.state {
                p #waiting role="status" {
                    @if let Some(playing) = &live.playing {
                        @if playing.rolls.is_none() && !playing.order.is_retelling { "The referee is deciding what happens…" } @else { "The narrator is writing…" }
                    }
                }
                @match &live.playing {
                    Some(playing) => @if playing.may_be_stopped_by(sender) { (button(page, "Stop", "stop")) },
                    None => @if sender == Sender::Owner && has_a_turn { (button(page, "Retell", "retell")) (button(page, "Undo", "undo")) },
                }
            }
            @if let Some(cause) = cause { p.failure #failed role="alert" data-unsent=(unsent) { (cause) } }
            form.composer #composer method="post" action=(page.url(Section::Play)) data-stays data-clears {
                input type="hidden" name="nonce" value=(new_token());
                textarea name="message" rows="2" required aria-label="What you do or say" placeholder="What do you do?" dir="auto" { "\n" (unsent) }
                div.buttons { button { "Send" } }
            }
        }
    }
}

fn beside(page: &Page) -> Result<Markup> {
    let reader = page.reader;
    let characters = match reader.seat() {
        Some(own) => reader.entities([own])?,
        None => reader.first(&[List::Pinned], Filter::kind(Kind::Character), SHEETS)?,
    };
    Ok(html! {
        details open {
            summary { "Sheet and scene" }
            @for character in &characters { (character_sheet(page, character)?) }
            @if let Some(view) = reader.current_scene()? {
                h2 dir="auto" { (view.scene.title) }
                (chronicle::cast(page, &view.scene)?)
                (page.turn_order(&view))
            }
            @if let Some(now) = reader.clock()?.show_now() { p.aside { (now) } }
        }
    })
}

fn character_sheet(page: &Page, character: &Entity) -> Result<Markup> {
    let carried = page.reader.first(&[List::Held(character.id)], Filter::ANY, CARRIED)?;
    Ok(html! {
        h2 { (page.link(character)) }
        p.aside { (byline(character, false)) }
        (sheet::facts(page, character)?)
        @if !carried.is_empty() { p.aside { "Carries " (page.links(&carried)) "." } }
    })
}
