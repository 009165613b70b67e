//! A seat's dice.

use maud::{Markup, html};

use super::chronicle;
use super::form::{self, Control, Editor, Field, Plan, Sheet, Typed};
use super::page::Page;
use super::receipts::Saved;
use super::visit::no_such_page;
use crate::base::error::Result;
use crate::campaign::{Campaign, EventQuery, NewRoll};
use crate::model::{Roll, WorldId};

/// Rolls are looked for among so many of the latest events.
const LOOKED_AT: usize = 30;
const ROLLS: usize = 3;

pub const ROLL: Editor = Editor { sheet: roll_sheet, plan: roll };

fn roll_sheet(page: &Page) -> Result<Sheet> {
    if !page.visit.campaign.may_roll() {
        return Err(no_such_page());
    }
    let fields = vec![
        Field::new("notation", "Dice", Control::Line, "1d20").hint("Such as 2d6+3, or 2d20kh1"),
        Field::new("reason", "What for", Control::Line, ""),
    ];
    Ok(Sheet {
        submit: "Roll for the table",
        stays: true,
        ..Sheet::new("Roll dice", format!("{}/", page.visit.root), fields)
    })
}

fn roll(page: &Page, typed: &Typed) -> Result<Plan> {
    let [notation, reason] = ["notation", "reason"].map(|name| Some(typed.get(name).into()));
    let new = NewRoll { notation, reason, ..NewRoll::default() };
    let world = page.visit.world;
    Ok(Box::new(move |campaign| recorded(campaign, world, new)))
}

pub fn recorded(campaign: &Campaign, world: WorldId, new: NewRoll) -> Result<Saved> {
    let made = campaign.record_rolls(world, &[new], false)?.value;
    let line = |roll: &Roll| format!("{roll}{}", if roll.is_secret { " (in secret)" } else { "" });
    Ok(Saved::new(&made.rolls.iter().map(line).collect::<String>(), made.warnings))
}

pub fn dice(page: &Page) -> Result<Markup> {
    if !page.visit.campaign.may_roll() {
        return Ok(html! {});
    }
    let standing = page.reader.events(&EventQuery::default())?.take(LOOKED_AT).map(|event| Ok((event?, false)));
    let mut events = standing.collect::<Result<Vec<_>>>()?;
    events.extend(page.reader.undone_seat_rolls(LOOKED_AT)?.into_iter().map(|event| (event, true)));
    events.sort_by_key(|(event, _)| std::cmp::Reverse(event.id));
    let mut lines = Vec::new();
    for (event, is_undone) in &events {
        lines.extend(event.rolls().iter().rev().map(|roll| html! {
        li { @if *is_undone { span.mark { "taken back by a rewind" } " " } (chronicle::roll(roll, roll.is_secret && !event.secret)) }
    }));
    }
    lines.truncate(LOOKED_AT);
    let (latest, earlier) = lines.split_at(lines.len().min(ROLLS));
    Ok(html! { section.dice {
        h2 { "Dice" }
        (form::inline(&roll_sheet(page)?, &format!("{}/roll", page.base)))
        ul.plain.spaced.aside { @for line in latest { (line) } }
        @if !earlier.is_empty() {
            details { summary { "Earlier rolls" } ul.plain.spaced.aside { @for line in earlier { (line) } } }
        }
    } })
}
