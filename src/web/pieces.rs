//! The pieces that pages share.

use maud::{Markup, html};

use super::page::Page;
use super::snippet;
use crate::base::error::Result;
use crate::campaign::{Reminder, SceneView};
use crate::model::{Entity, Face, Fact, Repeat, Schedule, Span, Term, Timestamp, limits, text};

impl Page<'_> {
    /// To a seat, a secret in view is one that its character knows.
    pub fn secret_mark(&self, secret: bool) -> Markup {
        html! { @if secret { " " span.mark { @if self.reader.seat().is_some() { "a secret you know" } @else { "secret" } } } }
    }

    pub fn link(&self, entity: &Entity) -> Markup {
        html! { a.inactive[!entity.active] href=(self.entity_url(entity.id)) dir="auto" { (shown_name(&entity.name)) } (self.secret_mark(entity.secret)) (off_stage_mark(entity)) }
    }

    pub fn links(&self, entities: &[Entity]) -> Markup {
        html! { @for (at, entity) in entities.iter().enumerate() { @if at > 0 { ", " } (self.link(entity)) } }
    }

    /// Entities with a line or two about each.
    pub fn cards(&self, entities: &[Entity]) -> Markup {
        html! {
            ul.cards {
                @for entity in entities {
                    li id={ "entity-" (entity.id) } {
                        p.name { (self.link(entity)) " " span.aside { (text::clip(&byline(entity, false), 120)) } }
                        (what_players_see(entity))
                        @if !entity.description.is_empty() {
                            p.gist dir="auto" { (snippet::gist(&entity.description)) }
                        } @else if !entity.gm_notes.is_empty() {
                            p.gist dir="auto" { (snippet::gist(&entity.gm_notes)) (self.secret_mark(true)) }
                        }
                    }
                }
            }
        }
    }

    pub fn breadcrumbs(&self, entity: &Entity) -> Result<Markup> {
        let path = self.reader.path(entity)?;
        Ok(
            html! { @if !path.is_empty() { nav.path aria-label="Whereabouts" { @for outer in &path { span { (self.link(outer)) } " " } } } },
        )
    }

    pub fn gm_notes(&self, notes: &str) -> Result<Markup> {
        Ok(
            html! { @if !notes.is_empty() { div.secret { p.label { "Secret: game master’s notes" } (self.prose(notes, None)?) } } },
        )
    }

    /// "Day 3, 14:00 · in 2 hours", or that it is due.
    pub fn deadline(&self, at: crate::model::Moment) -> Result<Markup> {
        let clock = self.reader.clock()?;
        Ok(html! {
            (clock.show(at))
            @match clock.now {
                Some(now) if now >= at => { " " b.due { "due" } },
                Some(now) => span.aside { " · in " (Span::between(now, at)) },
                None => {},
            }
        })
    }

    /// A timer or a condition in words.
    pub fn timed(&self, fact: &Fact) -> Result<String> {
        let clock = self.reader.clock()?;
        Ok(match fact {
            Fact::Timer(_, Some(Schedule { at, repeat: Some(repeat) })) => format!("{}, {repeat}", clock.show(*at)),
            Fact::Timer(_, Some(schedule)) => clock.show(schedule.at),
            Fact::Condition(_, Some(Term::Until(end))) => format!("until {}", clock.show(*end)),
            Fact::Condition(_, Some(Term::Open)) => "until it is removed".into(),
            _ => String::new(),
        })
    }

    /// Empty outside a fight.
    pub fn turn_order(&self, view: &SceneView) -> Markup {
        html! {
            @if let Some((round, fighters)) = view.turn_order() {
                p.label { "Round " (round) }
                ol.order {
                    @for (fighter, has_turn) in fighters {
                        li aria-current=[has_turn.then_some("step")] {
                            (self.link(fighter))
                            @if has_turn { " " b { "acts now" } }
                            " " span.aside { (condition_names(fighter)) }
                            (what_players_see(fighter))
                        }
                    }
                }
            }
        }
    }

    pub fn reminders(&self, reminders: &[Reminder]) -> Result<Markup> {
        Ok(html! {
            ul.plain {
                @for reminder in reminders {
                    li {
                        a href=(self.entity_url(reminder.entity)) { (shown_name(&reminder.entity_name)) } ": " (reminder.name)
                        (self.secret_mark(reminder.secret)) br; (self.deadline(reminder.at)?) (repeats(reminder.repeat.as_ref()))
                    }
                }
            }
        })
    }
}

/// Imported names can be blank or huge.
pub fn shown_name(name: &str) -> String {
    if name.trim().is_empty() { "(no name)".into() } else { text::clip(name, limits::NAME).into() }
}

pub fn repeats(repeat: Option<&Repeat>) -> Markup {
    html! { @if let Some(repeat) = repeat { span.aside { " · " (repeat) } } }
}

fn condition_names(entity: &Entity) -> String {
    entity.conditions.iter().map(|condition| condition.name.as_str()).collect::<Vec<_>>().join(", ")
}

pub fn byline(entity: &Entity, with_kind: bool) -> String {
    let conditions = condition_names(entity);
    let parts = [
        if with_kind { entity.kind.as_str() } else { "" },
        &entity.role,
        &entity.status,
        &conditions,
        if entity.active { "" } else { "inactive" },
    ];
    parts.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join(" · ")
}

/// The browser shows it in its own time zone.
pub fn time(time: Timestamp) -> Markup {
    let stamp = time.to_string();
    html! { time datetime=(stamp) { (text::prefix(&stamp, 16).replace('T', " ")) " UTC" } }
}

/// Wherever a public entity is named, the game master must not take its truth for what players know.
pub fn off_stage_mark(entity: &Entity) -> Markup {
    let differs = |believed: &Fact| {
        believed.topic().needs_secret_event() && *believed != entity.fact(&believed.topic(), Face::Truth)
    };
    html! { @if !entity.secret && entity.players_see().any(differs) { " " span.mark { "off stage" } } }
}

pub fn what_players_see(entity: &Entity) -> Markup {
    let seen =
        (!entity.secret && !entity.hidden.is_empty()).then(|| byline(&entity.clone().into_face(Face::Players), false));
    html! {
        @if let Some(seen) = seen.filter(|seen| *seen != byline(entity, false)) {
            p.aside.due { "Players see: " @if seen.is_empty() { "nothing of this" } @else { (text::clip(&seen, 120)) } }
        }
    }
}
