//! A world's front page.

use maud::{Markup, html};

use super::page::{Page, Section};
use super::pager::{PAGE_SIZE, Pager};
use super::pieces::shown_name;
use super::{chronicle, seat};
use crate::base::error::Result;
use crate::campaign::{Cut, Filter, Happening, List};
use crate::model::{Entity, text};

const PLOTS: usize = 8;
const PINNED: usize = 30;
const LATELY: usize = 20;
const TIMERS: usize = 8;
/// The entries that are read for those.
const LOOKED_AT: usize = 300;

pub fn page(page: &Page) -> Result<Markup> {
    let (world, checkpoint) = (page.reader.world()?.world, page.reader.latest_checkpoint()?);
    let mut counts = Vec::new();
    for kind in Section::KINDS {
        counts.push((Section::Entities(kind), page.reader.count(&[List::All], Filter::kind(kind))?));
    }
    let main = html! {
        @if page.reader.seat().is_none() && page.visit.campaign.had_a_character()? {
            p.notice { "Your character is gone, or was merged with another. Ask your game master for a new invite." }
        }
        h1 dir="auto" { (shown_name(&world.name)) (page.desk_link("world", "Edit")) }
        div.lead { (page.prose(&world.summary, None)?) }
        (scene(page)?)
        div.columns {
            div.side { (seat::dice(page)?) (clock(page)?) (plots_and_pinned(page)?) }
            div {
                @if let Some(checkpoint) = &checkpoint {
                    h2 { "The story so far" (page.desk_link(format_args!("recaps/{}", checkpoint.id), "Edit")) }
                    (chronicle::recap(page, checkpoint)?)
                }
                (adventure(page)?)
                (lately(page, checkpoint.map(Happening::Checkpoint))?)
                @if !world.description.is_empty() { h2 { "The setting" } (page.prose(&world.description, None)?) }
                h2 { "In this world" }
                ul.counts { @for (section, count) in counts { li { a href=(page.url(section)) { b { (count) } (section.title()) } } } }
            }
        }
    };
    page.frame("Front page", None, main)
}

fn scene(page: &Page) -> Result<Markup> {
    let Some(view) = page.reader.current_scene()? else { return Ok(html! {}) };
    Ok(html! {
        section.now {
            p.label { "Now" @if !view.scene.time.is_empty() { " · " (view.scene.time) } }
            h2 dir="auto" { (view.scene.title) (page.desk_link(format_args!("scenes/{}", view.scene.id), "Edit")) }
            (page.prose(&view.scene.summary, None)?)
            (chronicle::cast(page, &view.scene)?)
            (page.turn_order(&view))
        }
    })
}

/// What happened since the recap, newest first.
fn lately(page: &Page, recap: Option<Happening>) -> Result<Markup> {
    let (mut entries, mut earlier) = (Vec::new(), Some(Cut::end()));
    // Rolls are folded, and take no other entry's place.
    while let (Some(cut), wanted @ 1..) =
        (earlier, LATELY - entries.iter().filter(|entry| !chronicle::is_roll(entry)).count())
        && entries.len() < LOOKED_AT
    {
        let (more, beyond) = page.reader.chronicle(cut, true, wanted)?;
        entries.extend(more);
        earlier = beyond;
    }
    let since = entries.iter().position(|entry| matches!(entry, Happening::Checkpoint(_)));
    entries.truncate(since.unwrap_or(entries.len()));
    Ok(html! {
        @if recap.is_some() || !entries.is_empty() {
            h2 { @if recap.is_some() { "Since the recap" } @else { "Lately" } }
            @if entries.is_empty() { p { "Nothing has happened since." } }
            (chronicle::entries(page, &entries)?)
            p.more {
                @if let Some(recap) = recap.filter(|_| since.is_none() && earlier.is_some()) { a.button href=(chronicle::url_at(page, &recap)) { "All since the recap" } " " }
                a.button href=(page.url(Section::Chronicle)) { "The whole chronicle" }
            }
        }
    })
}

fn clock(page: &Page) -> Result<Markup> {
    let (now, due, upcoming) =
        (page.reader.clock()?.show_now(), page.reader.due(None, TIMERS)?, page.reader.upcoming(TIMERS + 1)?);
    Ok(html! {
        @if let Some(now) = now { h2 { "The clock" (page.desk_link("clock", "Set")) } p.clock { (now) } }
        @if due.total > 0 {
            h2 { "Due" } (page.reminders(&due.first)?)

        }
        @if !upcoming.is_empty() { h2 { "Coming" } (page.reminders(&upcoming[..upcoming.len().min(TIMERS)])?) }
        @if due.total.max(upcoming.len()) > TIMERS { p { a.button href={ (page.base) "/timers" } { "All timers" } } }
    })
}

fn plots_and_pinned(page: &Page) -> Result<Markup> {
    let (mut plots, mut plot_count) = page.reader.active_plots(PLOTS)?;
    // One that has ended off stage is still under way at the table.
    let believed = page.reader.entities(page.reader.as_player().active_plots(PLOTS)?.0.iter().map(|plot| plot.id))?;
    for ended in believed.into_iter().filter(|plot| !plot.active && page.reader.is_game_master()) {
        plots.push(ended);
        plot_count += 1;
    }
    let mut pinned = page.reader.first(&[List::Pinned], Filter::ANY, PINNED)?;
    let more_pinned = page.reader.count(&[List::Pinned], Filter::ANY)? - pinned.len();
    pinned.retain(|entity| plots.iter().all(|plot| plot.id != entity.id));
    let note = |entity: &Entity| {
        let notes = if entity.description.is_empty() { text::clip(&entity.gm_notes, 1_000) } else { "".into() };
        Result::<_>::Ok(
            html! { p.name { (page.link(entity)) } (page.prose(&text::clip(&entity.description, 1_000), Some(entity.id))?) (page.gm_notes(&notes)?) },
        )
    };
    Ok(html! {
        @if !plots.is_empty() {
            h2 { "Active plots" }
            (page.cards(&plots))
            @if plot_count > plots.len() { p { a.button href=(page.url(Section::Entities(crate::model::Kind::Plot))) { (plot_count - plots.len()) " more" } } }
        }
        @if !pinned.is_empty() {
            h2 { "Pinned" }
            @for entity in &pinned { (note(entity)?) }
            @if more_pinned > 0 { p.aside { "And " (more_pinned) " more." } }
        }
    })
}

fn adventure(page: &Page) -> Result<Markup> {
    let (summary, check) =
        (page.reader.game()?.summary, page.reader.last_turn()?.map_or(0, |turn| turn.deed.next_difficulty));
    Ok(html! {
        @if check > 0 || !summary.is_empty() { h2 { "The adventure" } (page.prose(&summary, None)?) }
        @if check > 0 { p.check { "The next action needs a roll of " b { (check) } " or more." } }
    })
}

/// Earliest first.
pub fn timers(page: &Page) -> Result<Markup> {
    let pager = Pager::new(page.visit, page.reader.timer_count()?, PAGE_SIZE);
    let end = pager.offset() + PAGE_SIZE;
    let timers = page.reader.due(None, end)?.first.into_iter().chain(page.reader.upcoming(end)?);
    let timers: Vec<_> = timers.skip(pager.offset()).take(PAGE_SIZE).collect();
    page.frame("Timers", None, html! { h1 { "Timers" } (page.reminders(&timers)?) (pager.links("")) })
}
