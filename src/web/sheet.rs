//! An entity's numbers, timers and other short facts, and who believes otherwise.

use maud::{Markup, html};

use super::page::Page;
use super::pieces::repeats;
use crate::base::error::Result;
use crate::model::{Attribute, Condition, Entity, Face, Fact, Scalar, Timer, Topic};

fn gauge(attribute: &Attribute) -> Markup {
    let number = attribute.value.as_ref().filter(|value| !matches!(value, Scalar::Text(_)));
    html! {
        (attribute.text())
        @if let Some(max) = &attribute.max {
            " of " (max)
            @if let Some(value) = number { meter aria-label=(attribute.name) value=(value) min=(attribute.min.as_ref().unwrap_or(&Scalar::Integer(0))) max=(max) {} }
        }
    }
}

fn shown(page: &Page, fact: &Fact) -> Result<Markup> {
    Ok(match fact {
        _ if fact.is_unset() => html! { i { "nothing" } },
        Fact::Status(text) | Fact::Role(text) => html! { (text) },
        Fact::Active(active) => html! { @if *active { "yes" } @else { "no" } },
        Fact::Whereabouts(whereabouts) => page.links(&page.reader.entities(whereabouts.container())?),
        Fact::Attribute(attribute) => html! { (attribute.text()) },
        Fact::Words(_, words) => html! { (words.join(", ")) },
        Fact::Timer(..) | Fact::Condition(..) => html! { (page.timed(fact)?) },
    })
}

pub fn facts(page: &Page, entity: &Entity) -> Result<Markup> {
    let knowers = page.reader.entities(entity.known_by.iter().copied())?;
    Ok(html! {
        dl.facts {
            @for attribute in entity.attributes.iter().filter(|attribute| !attribute.is_unset()) { dt { (attribute.name) } dd dir="auto" { (gauge(attribute)) } }
            @for Condition { name, term } in &entity.conditions {
                dt { (name) } dd { (page.timed(&Fact::Condition(name.clone(), Some(*term)))?) }
            }
            @for Timer { name, schedule } in &entity.timers {
                dt { (name) } dd { (page.deadline(schedule.at)?) (repeats(schedule.repeat.as_ref())) }
            }
            @if !entity.aliases.is_empty() { dt { "Also called" } dd { (entity.aliases.join(", ")) } }
            @if !knowers.is_empty() { dt { "Known by" } dd { (page.links(&knowers)) } }
            @if !entity.tags.is_empty() { dt { "Tags" } dd { (entity.tags.join(", ")) } }
        }
        (beliefs(page, entity)?)
    })
}

/// For the game master, the truth beside what players see. For a seat, what its character was told.
fn beliefs(page: &Page, entity: &Entity) -> Result<Markup> {
    let is_master = page.reader.is_game_master();
    let public = if page.reader.seat().is_some() { page.reader.as_player().entity(entity.id)? } else { None };
    let mut topics = entity.hidden_topics();
    if let Some(public) = &public {
        let own = entity.topics();
        topics = public.topics().into_iter().filter(|topic| !own.contains(topic)).chain(own.iter().cloned()).collect();
        topics.retain(|topic| entity.fact(topic, Face::Truth) != public.fact(topic, Face::Truth));
    }
    let believed = |topic: &Topic| public.as_ref().unwrap_or(entity).fact(topic, Face::Players);
    Ok(html! {
        @if !topics.is_empty() {
            table.beliefs {
                caption { @if is_master { span.mark { "off stage" } } @else { (page.secret_mark(true)) } }
                thead { tr { td {} th scope="col" { @if is_master { "The truth" } @else { "You know" } } th scope="col" { "Players see" } } }
                tbody {
                    @for topic in &topics {
                        tr { th scope="row" { (topic) } td { (shown(page, &entity.fact(topic, Face::Truth))?) } td { (shown(page, &believed(topic))?) } }
                        @for (character, told) in entity.hidden_on(topic).into_iter().flat_map(|hidden| &hidden.told) {
                            tr { td {} td.aside colspan="2" { (page.links(&page.reader.entities([*character])?)) " was told: " (shown(page, told)?) } }
                        }
                    }
                }
            }
        }
    })
}
