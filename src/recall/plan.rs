//! The order in which a budget is spent: breadth before depth. Each step shows some rows in more
//! detail, where there is room.

use std::ops::Range;

use super::answer::Why;
use super::budget::Page;
use super::cast::Pick;
use super::detail::Detail::{self, Brief, Fair, Glance, Line, Long, Whole};
use super::select::{Section, Selection, Slot};
use crate::base::error::Result;

const ALL: usize = usize::MAX;

type Step = (Vec<Slot>, Detail);

pub fn fill(page: &mut Page, selection: &Selection) -> Result<()> {
    let rows = Rows(selection);
    page.raise(&rows.scene(), Glance)?;
    page.raise(&rows.timers(1), Glance)?;
    if !page.show_all_or_name(&rows.essential())? {
        return Ok(());
    }
    page.raise(&rows.timers(ALL), Glance)?;
    let stages = [
        rows.the_story(),
        rows.the_least(),
        rows.the_outline(),
        rows.what_the_turn_is_about(),
        rows.its_surroundings(),
        rows.whatever_fits(),
    ];
    stages.into_iter().flatten().try_for_each(|(slots, detail)| page.raise(&slots, detail))
}

/// Fills the share of a budget that does not depend on the question.
pub fn stand(page: &mut Page, selection: &Selection) -> Result<()> {
    let rows = Rows(selection);
    page.raise(&rows.scene(), Glance)?;
    // The scene is shown in any case. If this share cannot hold it, the rest is for what was asked.
    if page.details().len() < rows.scene().len() {
        return Ok(());
    }
    let steps = [
        (rows.essential(), Glance),
        (rows.essential(), Brief),
        (rows.on_stage(), Glance),
        (rows.range(Section::Recent, 0..3), Glance),
        (rows.because(Why::Plot, 3), Line),
        (rows.scene(), Brief),
        (rows.on_stage(), Brief),
        (rows.because(Why::Present, 12), Glance),
        (rows.because(Why::Plot, ALL), Line),
        (rows.because(Why::Plot, 3), Brief),
        (rows.because(Why::Present, 6), Brief),
    ];
    steps.into_iter().try_for_each(|(slots, detail)| page.raise(&slots, detail))
}

#[derive(Clone, Copy)]
struct Rows<'a>(&'a Selection);

/// The stages.
impl Rows<'_> {
    /// Whoever asks for a story wants that most.
    fn the_story(self) -> Vec<Step> {
        if self.0.len(Section::Story) == 0 {
            return Vec::new();
        }
        vec![
            (self.range(Section::Story, 0..2), Glance),
            (self.resumption(), Glance),
            (self.because(Why::Mentioned, 1), Brief),
            (self.best_events(2), Glance),
            (self.range(Section::Story, 0..ALL), Glance),
            (self.range(Section::Story, 0..ALL), Fair),
        ]
    }

    /// When resuming: every plot and chapter in a line.
    fn the_outline(self) -> Vec<Step> {
        if self.0.world.is_none() {
            return Vec::new();
        }
        vec![
            (self.resumption(), Brief),
            (in_turns([self.because(Why::Plot, ALL), self.chapters()]), Glance),
            (self.because(Why::Plot, ALL), Line),
        ]
    }

    /// Something of everything.
    fn the_least(self) -> Vec<Step> {
        vec![
            (self.resumption(), Glance),
            (self.essential(), Brief),
            (self.best_events(1), Glance),
            (self.on_stage(), Glance),
            (self.best_events(3), Glance),
            (self.range(Section::Passages, 0..1), Glance),
            (self.picks(Pick::takes_part, ALL), Line),
            (self.because(Why::Match, 2), Brief),
            (self.range(Section::Recent, 0..3), Glance),
            (self.because(Why::Plot, 3), Glance),
        ]
    }

    fn what_the_turn_is_about(self) -> Vec<Step> {
        vec![
            (self.scene(), Brief),
            (self.resumption(), Brief),
            (self.essential(), Fair),
            (self.on_stage(), Brief),
            (self.best_events(5), Glance),
            (self.because(Why::Present, 12), Glance),
            (self.because(Why::Linked, 6), Glance),
            (self.because(Why::Plot, 3), Brief),
            (self.because(Why::Match, 2), Fair),
            (self.best_events(10), Glance),
            (self.best_events(3), Brief),
        ]
    }

    fn its_surroundings(self) -> Vec<Step> {
        vec![
            (self.passages(), Glance),
            (self.because(Why::Match, ALL), Brief),
            (self.because(Why::Present, 6), Brief),
            (self.essential(), Long),
            (self.events(), Glance),
            (self.recent(), Glance),
            (self.everyone(), Glance),
            (self.scene(), Fair),
            (self.resumption(), Fair),
            (self.chapters(), Brief),
            (self.everyone(), Brief),
            (self.on_stage(), Fair),
            ([self.events(), self.passages(), self.recent()].concat(), Brief),
        ]
    }

    fn whatever_fits(self) -> Vec<Step> {
        vec![
            (self.essential(), Whole),
            (self.everyone(), Fair),
            (self.spare(), Glance),
            ([self.on_stage(), self.because(Why::Match, 3)].concat(), Long),
            ([self.best_events(3), self.passages(), self.scene(), self.resumption()].concat(), Long),
            (self.spare(), Brief),
            (self.chapters(), Fair),
        ]
    }
}

/// The groups of rows.
impl Rows<'_> {
    fn range(self, section: Section, range: Range<usize>) -> Vec<Slot> {
        (range.start..range.end.min(self.0.len(section))).map(|at| Slot { section, at }).collect()
    }

    fn picks(self, wanted: impl Fn(&Pick) -> bool, most: usize) -> Vec<Slot> {
        let picks = self.0.cast.picks.iter().enumerate().filter(|(_, pick)| wanted(pick));
        picks.map(|(at, _)| Slot { section: Section::Entities, at }).take(most).collect()
    }

    fn because(self, why: Why, most: usize) -> Vec<Slot> {
        self.picks(|pick| pick.why == why && !pick.is_spare, most)
    }

    fn essential(self) -> Vec<Slot> {
        let others = |why: Why| self.picks(|pick| pick.why == why && !pick.is_own, ALL);
        in_turns([self.picks(|pick| pick.is_own, 1), others(Why::Pinned), others(Why::Mentioned)])
    }

    fn on_stage(self) -> Vec<Slot> {
        self.picks(|pick| pick.on_stage, ALL)
    }

    fn everyone(self) -> Vec<Slot> {
        self.picks(|pick| !pick.is_spare, ALL)
    }

    fn scene(self) -> Vec<Slot> {
        self.range(Section::Scene, 0..1)
    }

    fn timers(self, most: usize) -> Vec<Slot> {
        in_turns([self.range(Section::Due, 0..most), self.range(Section::Upcoming, 0..most)])
    }

    fn chapters(self) -> Vec<Slot> {
        self.range(Section::Chapters, 0..ALL)
    }

    fn resumption(self) -> Vec<Slot> {
        [self.range(Section::World, 0..1), self.range(Section::Checkpoint, 0..1)].concat()
    }

    fn best_events(self, count: usize) -> Vec<Slot> {
        self.range(Section::Events, 0..count)
    }

    fn events(self) -> Vec<Slot> {
        self.best_events(self.0.events.core)
    }

    fn passages(self) -> Vec<Slot> {
        self.range(Section::Passages, 0..self.0.passages.core)
    }

    fn recent(self) -> Vec<Slot> {
        self.range(Section::Recent, 0..ALL)
    }

    fn spare(self) -> Vec<Slot> {
        in_turns([
            self.picks(|pick| pick.is_spare, ALL),
            self.range(Section::Events, self.0.events.core..ALL),
            self.range(Section::Passages, self.0.passages.core..ALL),
        ])
    }
}

/// One of each list after another, so that none crowds the others out.
fn in_turns<T, const N: usize>(lists: [Vec<T>; N]) -> Vec<T> {
    let mut rows: Vec<(usize, T)> = lists.into_iter().flat_map(|list| list.into_iter().enumerate()).collect();
    rows.sort_by_key(|&(turn, _)| turn);
    rows.into_iter().map(|(_, row)| row).collect()
}
