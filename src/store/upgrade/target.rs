//! The new file of an upgrade. It gets the old records and patches as they are, and then converts each state.
use std::collections::BTreeMap;

use redb::WriteTransaction;

use super::format2::{self, KINDS, Kind};
use super::progress::Progress;
use crate::base::cancel::Cancel;
use crate::base::error::Result;
use crate::model::{CheckpointId, Event, Message, MessageId, WorldId, text};
use crate::store::codec::{decode, encode};
use crate::store::file::mark_as_current;
use crate::store::index::Posting;
use crate::store::kind::{RecordKey, RecordKind};
use crate::store::patch::{Patch, State};
use crate::store::read::Snapshot;
use crate::store::register::Register;
use crate::store::revision::{Author, Revision, Step};
use crate::store::rows::{RowKey, Rows};
use crate::store::tables::Source;
use crate::store::ties;
use crate::store::writable::Writable;

pub struct Target<'t> {
    pub tables: Writable<'t>,
    /// Chat messages keep their IDs. From this one on, each turn has two: for its action and its narration.
    first_turn_id: u64,
}

fn world_ids(tables: &Writable) -> Result<Vec<WorldId>> {
    Ok(Snapshot(tables).worlds()?.into_iter().map(|data| data.id).collect())
}

impl<'t> Target<'t> {
    pub fn new(to: &'t WriteTransaction, mut register: Register, last_ids: BTreeMap<Kind, u64>) -> Result<Self> {
        for (kind, id) in last_ids {
            register.reserve_id(KINDS[kind as usize].2, id);
        }
        Ok(Self { first_turn_id: register.last_id(RecordKind::Message) + 1, tables: Writable::create(to, &register)? })
    }

    fn keys(&mut self, kind: Kind, id: u64) -> Result<Vec<RecordKey>> {
        let mut ids = id..=id;
        if kind == Kind::Turn {
            let action = self.first_turn_id.saturating_add(id.saturating_mul(2));
            ids = action..=action.saturating_add(1);
            self.tables.amend_register(|register| register.reserve_id(RecordKind::Message, *ids.end()))?;
        }
        Ok(ids.map(|id| RecordKey { kind: KINDS[kind as usize].2, id }).collect())
    }

    pub fn put_record(&mut self, kind: Kind, (world, id): RowKey, bytes: &[u8]) -> Result<()> {
        for key in self.keys(kind, id)? {
            self.tables.replace_row(Rows::Records(key.kind), (world, key.id), Some(bytes))?;
        }
        Ok(())
    }

    pub fn put_step(
        &mut self,
        world: u64,
        old: format2::Revision,
        checkpoint: Option<CheckpointId>,
        mut author: Author,
        old_patches: Vec<((Kind, u64), Patch)>,
    ) -> Result<()> {
        let mut patches = Vec::new();
        for ((kind, id), patch) in old_patches {
            patches.extend(self.keys(kind, id)?.into_iter().map(|key| (key, patch.clone())));
            if kind == Kind::Turn {
                author = Author::Adventure;
            }
        }
        patches.sort_by_key(|(key, _)| *key);
        let format2::Revision { number, parent, stamp, abandoned, created_at, summary } = old;
        let joins_step = matches!(author, Author::Invite(_));
        let revision = Revision {
            number,
            parent,
            stamp,
            abandoned,
            created_at,
            summary,
            checkpoint,
            author,
            joins_step,
            now: None,
        };
        self.tables.put_row(Rows::Journal, (world, number.0), &Step { revision, patches, ties: Vec::new() })
    }

    /// Converts every record: in the tables, and in every state that the journal can bring back. `convert` does all
    /// but the messages.
    pub fn finish(
        self,
        progress: &mut Progress,
        convert: fn(RecordKind, &[u8]) -> Result<Vec<u8>>,
    ) -> Result<Writable<'t>> {
        let Self { mut tables, first_turn_id } = self;
        let converted = |key: RecordKey, state: Option<&[u8]>| -> Result<State> {
            let Some(bytes) = state else { return Ok(None) };
            let message = match (key.kind, key.id.checked_sub(first_turn_id)) {
                (RecordKind::Message, None) => Some(format2::chat_message(bytes)?),
                (RecordKind::Message, Some(place)) => format2::turn(bytes)?[place as usize % 2].take(),
                (kind, _) => return convert(kind, bytes).map(Some),
            };
            message.map(|message| encode(&Message { id: MessageId(key.id), ..message })).transpose()
        };
        let revisions = tables.rows(Rows::Journal, (0, 0)..=(u64::MAX, u64::MAX))?.count();
        progress.begin("converting the records", revisions as u64);
        let worlds = world_ids(&tables)?;
        for &world in &worlds {
            convert_journal(&mut tables, world, progress, &converted)?;
            for kind in RecordKind::all() {
                let rows = Snapshot(&tables).world(world)?.raw(Rows::Records(kind))?.collect::<Result<Vec<_>>>()?;
                for (id, bytes) in rows {
                    let new = converted(RecordKey { kind, id }, Some(&bytes))?;
                    tables.replace_row(Rows::Records(kind), (world.0, id), new.as_deref())?;
                }
            }
        }
        // The old file, which is kept, may have the text of a deleted world in its free pages.
        tables.amend_register(|register| {
            if register.last_id(RecordKind::World) > worlds.len() as u64 {
                register.deleted_worlds.push(Register::UNKNOWN_WORLD);
            }
        })?;
        Ok(tables)
    }
}

fn convert_journal(
    tables: &mut Writable,
    world: WorldId,
    progress: &mut Progress,
    converted: &impl Fn(RecordKey, Option<&[u8]>) -> Result<State>,
) -> Result<()> {
    let mut steps = Vec::new();
    Snapshot(tables).world(world)?.each_step(|revision, crossings| {
        let mut step = Step { revision, patches: Vec::new(), ties: Vec::new() };
        for crossing in crossings {
            let near = converted(crossing.key, crossing.near)?;
            let far = converted(crossing.key, crossing.far)?;
            let (before, after) = if step.revision.abandoned { (&near, &far) } else { (&far, &near) };
            step.ties.extend(ties::between(crossing.key.kind, before.as_deref(), after.as_deref())?);
            // Its summary had the seat's reason first, where that could pass for the result.
            if let (Author::Invite(_), RecordKind::Event, Some(event)) =
                (step.revision.author, crossing.key.kind, after)
                && let Some(roll) = decode::<Event>(event)?.rolls().first()
            {
                step.revision.summary = text::clip(&roll.in_short(), 160).into();
            }
            if near.is_some() || far.is_some() {
                step.patches.push((crossing.key, Patch::between(near.as_deref(), far.as_deref())));
            }
        }
        steps.push(step);
        progress.step()
    })?;
    steps.iter().try_for_each(|step| tables.put_row(Rows::Journal, (world.0, step.revision.number.0), step))
}

/// Makes every index and count anew from the records and the journal.
pub fn rebuild_indexes(tables: &mut Writable, cancel: &Cancel) -> Result<()> {
    for world in world_ids(tables)? {
        let mut postings = Vec::new();
        Snapshot(tables).world(world)?.each_due_entry(|_, (shelf, text), id| {
            postings.push(Posting::new(world, shelf, text, id));
            cancel.check()
        })?;
        postings.sort_unstable();
        tables.clear_index(world.0)?;
        for posting in postings {
            tables.set_entry(&posting, true)?;
        }
    }
    mark_as_current(tables)
}
