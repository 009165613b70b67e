//! Filling an answer row by row, counting every byte.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;

use super::answer::{
    CheckpointRow, EntityRow, EventRow, Knowledge, Omitted, PassageRow, Recalled, SceneRow, TimerRow, Why, WorldRow,
};
use super::detail::Detail;
use super::rows;
use super::select::{Section, Selection, Slot};
use crate::base::error::Result;
use crate::campaign::Reader;
use crate::model::{Event, RevisionId};
use crate::search::Embedded;

/// The share of a budget kept for the names of essential entities that do not fit.
const NAMES_SHARE: usize = 5;
const ONE_NAME: usize = 40;

#[derive(PartialEq, Serialize)]
#[serde(untagged)]
pub enum Row {
    World(WorldRow),
    Chapter(CheckpointRow),
    Checkpoint(CheckpointRow),
    Scene(SceneRow),
    Due(TimerRow),
    Upcoming(TimerRow),
    Entity(Box<EntityRow>),
    Story(EventRow),
    Event(EventRow),
    Passage(PassageRow),
    Recent(EventRow),
}

impl Row {
    fn is_cut(&self) -> bool {
        match self {
            Self::World(row) => row.cut,
            Self::Chapter(row) | Self::Checkpoint(row) => row.cut,
            Self::Scene(row) => row.cut,
            Self::Due(_) | Self::Upcoming(_) => false,
            Self::Entity(row) => row.cut,
            Self::Story(row) | Self::Event(row) | Self::Recent(row) => row.cut,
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
    revision: RevisionId,
    now: Option<String>,
    shown: BTreeMap<Slot, Shown>,
    /// Those that are shown whatever else must go.
    reserved: BTreeSet<Slot>,
    /// Those that the caller has already.
    left_out: BTreeSet<Slot>,
    /// The events among them that are listed as such.
    repeated: BTreeSet<Slot>,
    /// Bytes that no row has yet.
    free: usize,
}

fn size(value: &impl Serialize) -> usize {
    serde_json::to_vec(value).map_or(0, |json| json.len())
}

impl<'a> Page<'a> {
    pub fn new(reader: &'a Reader<'a>, selection: &'a Selection, bytes: usize) -> Result<Self> {
        let (revision, (shown, reserved, left_out, repeated)) = (reader.world()?.revision, Default::default());
        let now = reader.clock()?.show_now();
        let mut page = Self { reader, selection, revision, now, shown, reserved, left_out, repeated, free: 0 };
        // With no row shown, the counts in `omitted` are as long as they can get.
        // The revision's room is fixed, so that the number of secret writes cannot move a cut.
        let known = Knowledge { now: page.now.clone(), ..Knowledge::default() };
        let frame = Recalled {
            revision: revision.max(RevisionId(9_999_999)),
            known,
            omitted: page.omitted(),
            ..Recalled::default()
        };
        page.free = bytes.saturating_sub(size(&frame));
        Ok(page)
    }

    /// Shows each row in `detail`, unless it has more already or there is no room.
    pub fn raise(&mut self, slots: &[Slot], detail: Detail) -> Result<()> {
        /// No row is shorter, and none gains anything in less.
        const SMALLEST: usize = 16;
        for &slot in slots {
            let current = self.shown.get(&slot);
            let is_dormant = slot.section == Section::Entities && self.selection.cast.picks[slot.at].is_dormant;
            let detail = if is_dormant && self.selection.world.is_none() { detail.min(Detail::Line) } else { detail };
            let needs_no_more =
                |shown: &Shown| shown.detail >= detail || shown.detail > Detail::Line && !shown.row.is_cut();
            if self.free < SMALLEST || current.is_some_and(needs_no_more) {
                continue;
            }
            // Timers are the earliest that fit, with no gap.
            if matches!(slot.section, Section::Due | Section::Upcoming) && self.count(slot.section) < slot.at {
                continue;
            }
            if current.is_none() && self.waits_for_participants(slot) {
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

    /// A mere match takes no room that the state of those in the scene needs.
    fn waits_for_participants(&self, slot: Slot) -> bool {
        let picks = &self.selection.cast.picks;
        let lacks_state = |at: usize| {
            picks[at].takes_part()
                && self
                    .shown
                    .get(&Slot { section: Section::Entities, at })
                    .is_none_or(|shown| shown.detail < Detail::Line)
        };
        slot.section == Section::Entities && picks[slot.at].why == Why::Match && (0..picks.len()).any(lacks_state)
    }

    pub fn reserve(&mut self, slot: Slot, detail: Detail) -> Result<()> {
        self.reserved.insert(slot);
        self.raise(&[slot], detail)
    }

    pub fn details(&self) -> Vec<(Slot, Detail)> {
        self.shown.iter().map(|(slot, shown)| (*slot, shown.detail)).collect()
    }

    pub fn is_cut(&self, slot: Slot, detail: Detail) -> Result<bool> {
        Ok(self.render(slot, detail)?.is_some_and(|row| row.is_cut()))
    }

    /// All that a row can say, apart from why it is there.
    pub fn in_full(&self, slot: Slot) -> Result<Option<Row>> {
        Ok(match self.render(slot, Detail::Whole)? {
            Some(Row::Entity(row)) => Some(Row::Entity(Box::new(EntityRow { why: None, ..*row }))),
            other => other,
        })
    }

    /// An entity's row is always longer than the name that stands for it.
    pub fn leave_out(&mut self, slots: &[Slot]) {
        self.left_out.extend(slots.iter().filter(|slot| self.shown.contains_key(slot)));
    }

    /// An event's row is always longer than its ID and the key that lists it.
    pub fn repeat(&mut self, slot: Slot) {
        self.left_out.insert(slot);
        self.repeated.insert(slot);
    }

    pub fn is_left_out(&self, slot: Slot) -> bool {
        self.left_out.contains(&slot)
    }

    pub fn row_mut(&mut self, slot: Slot) -> Option<&mut Row> {
        self.shown.get_mut(&slot).map(|shown| &mut shown.row)
    }

    /// Shows all of the rows at a glance and returns true; or as many as leave room to name the others.
    pub fn show_all_or_name(&mut self, slots: &[Slot]) -> Result<bool> {
        let reserve = (self.free / NAMES_SHARE).max(ONE_NAME);
        self.raise(slots, Detail::Glance)?;
        if slots.iter().all(|slot| self.shown.contains_key(slot)) {
            return Ok(true);
        }
        for slot in slots.iter().skip(2).rev() {
            if self.free < reserve && !self.reserved.contains(slot) {
                self.free += self.shown.remove(slot).map_or(0, |shown| shown.bytes);
            }
        }
        Ok(false)
    }

    fn render(&self, Slot { section, at }: Slot, detail: Detail) -> Result<Option<Row>> {
        let (selection, focus, clock) = (self.selection, &self.selection.focus, self.reader.clock()?);
        let event = |event: &Event| {
            let is_cut = event.summary().len() > detail.event_bytes();
            let gist = selection.gists.get(&event.id).filter(|_| is_cut).and_then(|key| event.passages().find(*key));
            let row = rows::event(self.reader, event, &focus.around(gist), detail)?;
            let unknown_to = if event.rolls().is_empty() {
                selection.unknown_to(&event.witnesses, event.secret)
            } else {
                Vec::new()
            };
            Result::<_>::Ok(EventRow { unknown_to, ..row })
        };
        Ok(match section {
            Section::World => selection.world.as_ref().map(|world| Row::World(rows::world(world, focus, detail))),
            Section::Chapters => Some(Row::Chapter(rows::chapter(&selection.chapters.rows[at], focus, detail))),
            Section::Story => Some(Row::Story(event(&selection.story.rows[at])?)),
            Section::Checkpoint => {
                selection.checkpoint.as_ref().map(|latest| Row::Checkpoint(rows::checkpoint(latest, focus, detail)))
            }
            Section::Scene => {
                selection.scene.as_ref().map(|scene| Row::Scene(rows::scene(scene, clock, focus, detail)))
            }
            Section::Due => Some(Row::Due(rows::timer(&selection.due.first[at], clock))),
            Section::Upcoming => Some(Row::Upcoming(rows::timer(&selection.upcoming[at], clock))),
            Section::Entities => {
                Some(Row::Entity(Box::new(rows::entity(self.reader, &selection.cast.picks[at], focus, detail)?)))
            }
            Section::Events => Some(Row::Event(event(&selection.events.rows[at])?)),
            Section::Passages => {
                let passage = &selection.passages.rows[at];
                let unknown_to =
                    passage.witnesses.as_ref().map(|own| selection.unknown_to(own, passage.secret)).unwrap_or_default();
                Some(Row::Passage(PassageRow { unknown_to, ..rows::passage(passage, focus, detail) }))
            }
            Section::Recent => Some(Row::Recent(event(&selection.recent[at])?)),
        })
    }

    fn count(&self, section: Section) -> usize {
        self.shown.range(Slot { section, at: 0 }..=Slot { section, at: usize::MAX }).count()
    }

    fn omitted(&self) -> Omitted {
        let missing = |section: Section| self.selection.len(section) - self.count(section);
        Omitted {
            entities: missing(Section::Entities) + self.selection.cast.more,
            events: missing(Section::Events) + missing(Section::Recent) + self.selection.events.more,
            passages: missing(Section::Passages) + self.selection.passages.more,
            story: missing(Section::Story) + self.selection.story.more,
            chapters: missing(Section::Chapters) + self.selection.chapters.more,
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
        for (at, pick) in self.selection.cast.picks.iter().enumerate() {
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
        for (slot, Shown { row, .. }) in self.shown {
            match row {
                Row::Entity(row) if self.left_out.contains(&slot) => recalled.unchanged.push(row.name),
                Row::Story(row) | Row::Event(row) | Row::Recent(row) if self.repeated.contains(&slot) => {
                    recalled.repeated.push(row.id)
                }
                _ if self.left_out.contains(&slot) => {}
                Row::Chapter(row) => known.chapters.push(row),
                Row::Story(row) => known.story.push(row),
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
        known.chapters.reverse();
        let moments: BTreeMap<_, _> = self.selection.story.rows.iter().map(|event| (event.id, event.when)).collect();
        known.story.sort_by_key(|event| (moments.get(&event.id).copied(), event.id));
        recalled
    }
}
