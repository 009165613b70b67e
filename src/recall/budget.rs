//! Filling an answer row by row, counting every byte.

use std::collections::BTreeMap;

use serde::Serialize;

use super::answer::{
    CheckpointRow, EntityRow, EventRow, Knowledge, Omitted, PassageRow, Recalled, SceneRow, TimerRow, Why, WorldRow,
};
use super::detail::Detail;
use super::excerpt::Focus;
use super::rows;
use super::select::{Section, Selection, Slot};
use crate::campaign::Reader;
use crate::error::Result;

/// The share of a budget kept for the names of essential entities that do not fit.
const NAMES_SHARE: usize = 5;

#[derive(Serialize)]
#[serde(untagged)]
enum Row {
    World(WorldRow),
    Checkpoint(CheckpointRow),
    Scene(SceneRow),
    Due(TimerRow),
    Upcoming(TimerRow),
    Entity(Box<EntityRow>),
    Event(EventRow),
    Passage(PassageRow),
    Recent(EventRow),
}

impl Row {
    fn is_cut(&self) -> bool {
        match self {
            Self::World(row) => row.cut,
            Self::Checkpoint(row) => row.cut,
            Self::Scene(row) => row.cut,
            Self::Due(_) | Self::Upcoming(_) => false,
            Self::Entity(row) => row.cut,
            Self::Event(row) | Self::Recent(row) => row.cut,
            Self::Passage(row) => row.cut,
        }
    }
}

struct Shown {
    detail: Detail,
    row: Row,
    bytes: usize,
}

pub struct Page<'a> {
    reader: &'a Reader<'a>,
    selection: &'a Selection,
    focus: Focus,
    revision: u64,
    now: Option<String>,
    shown: BTreeMap<Slot, Shown>,
    /// Bytes that no row has yet.
    free: usize,
}

fn size(value: &impl Serialize) -> usize {
    serde_json::to_vec(value).map_or(0, |json| json.len())
}

impl<'a> Page<'a> {
    pub fn new(reader: &'a Reader<'a>, selection: &'a Selection, bytes: usize) -> Result<Self> {
        let (focus, revision) = (Focus::new(&selection.words), reader.world()?.revision);
        let now = reader.clock()?.show_now();
        let mut page = Self { reader, selection, focus, revision, now, shown: BTreeMap::new(), free: 0 };
        // With no row shown, the counts in `omitted` are as long as they can get.
        // The revision's room is fixed, so that the number of secret writes cannot move a cut.
        let known = Knowledge { now: page.now.clone(), ..Knowledge::default() };
        let frame = Recalled { revision: revision.max(9_999_999), known, omitted: page.omitted() };
        page.free = bytes.saturating_sub(size(&frame));
        Ok(page)
    }

    /// Shows each row in `detail`, unless it has more already or there is no room.
    pub fn raise(&mut self, slots: &[Slot], detail: Detail) -> Result<()> {
        /// No row is shorter, and none gains anything in less.
        const SMALLEST: usize = 16;
        for &slot in slots {
            let current = self.shown.get(&slot);
            let needs_no_more =
                |shown: &Shown| shown.detail >= detail || shown.detail > Detail::Glance && !shown.row.is_cut();
            if self.free < SMALLEST || current.is_some_and(needs_no_more) {
                continue;
            }
            // Timers are the earliest that fit, with no gap.
            if matches!(slot.section, Section::Due | Section::Upcoming) && self.count(slot.section) < slot.at {
                continue;
            }
            let Some(row) = self.render(slot, detail)? else { continue };
            let frame = if self.count(slot.section) == 0 { size(&slot.section) + ",:[]".len() } else { 0 };
            let bytes = size(&row) + ",".len();
            if let Some(free) = (self.free + current.map_or(0, |shown| shown.bytes)).checked_sub(frame + bytes) {
                self.free = free;
                self.shown.insert(slot, Shown { detail, row, bytes });
            }
        }
        Ok(())
    }

    /// Shows all of the rows at a glance and returns true; or as many as leave room to name the others.
    pub fn show_all_or_name(&mut self, slots: &[Slot]) -> Result<bool> {
        let reserve = self.free / NAMES_SHARE;
        self.raise(slots, Detail::Glance)?;
        if slots.iter().all(|slot| self.shown.contains_key(slot)) {
            return Ok(true);
        }
        for slot in slots.iter().skip(2).rev() {
            if self.free < reserve {
                self.free += self.shown.remove(slot).map_or(0, |shown| shown.bytes);
            }
        }
        Ok(false)
    }

    fn render(&self, Slot { section, at }: Slot, detail: Detail) -> Result<Option<Row>> {
        let (selection, focus, clock) = (self.selection, &self.focus, self.reader.clock()?);
        Ok(match section {
            Section::World => selection.world.as_ref().map(|world| Row::World(rows::world(world, focus, detail))),
            Section::Checkpoint => {
                selection.checkpoint.as_ref().map(|latest| Row::Checkpoint(rows::checkpoint(latest, focus, detail)))
            }
            Section::Scene => {
                selection.scene.as_ref().map(|scene| Row::Scene(rows::scene(scene, clock, focus, detail)))
            }
            Section::Due => Some(Row::Due(rows::timer(&selection.due.first[at], clock))),
            Section::Upcoming => Some(Row::Upcoming(rows::timer(&selection.upcoming[at], clock))),
            Section::Entities => {
                Some(Row::Entity(Box::new(rows::entity(self.reader, &selection.entities[at], focus, detail)?)))
            }
            Section::Events => Some(Row::Event(rows::event(&selection.events.rows[at], clock, focus, detail))),
            Section::Passages => Some(Row::Passage(rows::passage(&selection.passages.rows[at], focus, detail))),
            Section::Recent => Some(Row::Recent(rows::event(&selection.recent[at], clock, focus, detail))),
        })
    }

    fn count(&self, section: Section) -> usize {
        self.shown.range(Slot { section, at: 0 }..=Slot { section, at: usize::MAX }).count()
    }

    fn omitted(&self) -> Omitted {
        let missing = |section: Section| self.selection.len(section) - self.count(section);
        Omitted {
            entities: missing(Section::Entities) + self.selection.more_entities,
            events: missing(Section::Events) + missing(Section::Recent) + self.selection.events.more,
            passages: missing(Section::Passages) + self.selection.passages.more,
            due: self.selection.due.total - self.count(Section::Due),
            upcoming: missing(Section::Upcoming),
            world: missing(Section::World),
            checkpoint: missing(Section::Checkpoint),
            scene: missing(Section::Scene),
            names: Vec::new(),
        }
    }

    /// The pinned and mentioned entities that are not shown, while there is room.
    fn names_left_out(&self) -> Vec<String> {
        let (mut names, mut free) = (Vec::new(), self.free.saturating_sub(",\"names\":[]".len()));
        for (at, pick) in self.selection.entities.iter().enumerate() {
            let is_shown = self.shown.contains_key(&Slot { section: Section::Entities, at });
            if matches!(pick.why, Why::Pinned | Why::Mentioned) && !is_shown {
                let name = rows::name(&pick.entity);
                if let Some(rest) = free.checked_sub(size(&name) + ",".len()) {
                    free = rest;
                    names.push(name);
                }
            }
        }
        names
    }

    pub fn finish(self) -> Recalled {
        let omitted = Omitted { names: self.names_left_out(), ..self.omitted() };
        let mut recalled = Recalled { revision: self.revision, omitted, ..Recalled::default() };
        let known = &mut recalled.known;
        known.now = self.now;
        for Shown { row, .. } in self.shown.into_values() {
            match row {
                Row::World(row) => known.world = Some(row),
                Row::Checkpoint(row) => known.checkpoint = Some(row),
                Row::Scene(row) => known.scene = Some(row),
                Row::Due(row) => known.due.push(row),
                Row::Upcoming(row) => known.upcoming.push(row),
                Row::Entity(row) => known.entities.push(*row),
                Row::Event(row) => known.events.push(row),
                Row::Passage(row) => known.passages.push(row),
                Row::Recent(row) => known.recent.push(row),
            }
        }
        recalled
    }
}
