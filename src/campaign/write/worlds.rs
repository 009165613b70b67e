//! Writes on a world as a whole, and checkpoints.

use super::warnings::Warnings;
use crate::base::error::{At, Result, refusal, refuse};
use crate::campaign::handle::Campaign;
use crate::campaign::read::names::parse_id;
use crate::campaign::read::reader::{Reader, WorldInfo};
use crate::dice::Chance;
use crate::model::{
    Authorship, Calendar, Checkpoint, Event, EventId, NewCalendar, RevisionId, Scene, Viewer, World, WorldId, limits,
    text,
};
use crate::store::{Edit, RecordKind, Revised, Snapshot, Transaction};

/// What a write made.
pub struct Written<T> {
    pub value: T,
    pub revision: RevisionId,
    /// The world's clock, once it is set.
    pub now: Option<String>,
    pub warnings: Vec<String>,
}

#[derive(Default)]
pub struct WorldFields {
    pub name: Option<String>,
    pub description: Option<String>,
    pub summary: Option<String>,
    pub calendar: Option<NewCalendar>,
}

impl WorldFields {
    pub fn named(name: &str) -> Self {
        Self { name: Some(name.into()), ..Self::default() }
    }
}

#[derive(serde::Deserialize, schemars::JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct NewCheckpoint {
    pub title: String,
    pub player_recap: String,
    pub gm_notes: String,
}

/// Trimmed, unless nothing is left.
pub(super) fn not_blank(text: &str) -> Result<String> {
    if text::is_blank(text) {
        refuse!("It is blank.", hint = "Give it a text.");
    }
    Ok(text.trim().into())
}

fn world_named(save: Snapshot, name: &str, is_among: impl Fn(WorldId) -> bool) -> Result<Option<WorldId>> {
    for data in save.worlds()?.into_iter().filter(|data| is_among(data.id)) {
        if text::same(data.world()?.name.trim(), name) {
            return Ok(Some(data.id));
        }
    }
    Ok(None)
}

/// A name that no world but `owner` has.
pub(super) fn free_name(save: Snapshot, name: &str, owner: Option<WorldId>) -> Result<String> {
    let name = not_blank(name)?;
    if name.chars().count() > limits::NAME {
        refuse!("It is longer than {} characters.", limits::NAME);
    }
    match world_named(save, &name, |id| Some(id) != owner)? {
        Some(other) => refuse!("The name \"{name}\" is taken by world {other}.", hint = "Choose another."),
        None => Ok(name),
    }
}

/// Makes an empty world as its own first revision.
pub(super) fn found_world(transaction: &mut Transaction, fields: WorldFields) -> Result<WorldId> {
    let name = free_name(transaction.snapshot(), &fields.name.unwrap_or_default(), None).at("name")?;
    let id = transaction.next_id(RecordKind::World)?;
    let now = transaction.now();
    let description = fields.description.unwrap_or_default();
    let summary = fields.summary.unwrap_or_default();
    transaction.found_world(id, Chance::from_os().bytes(), now, |edit| {
        edit.put(&World { name, description, summary, created_at: now, ..World::default() })?;
        Ok(Revised { value: (), summary: "Created the world".into() })
    })?;
    Ok(id)
}

pub(super) fn written_world(transaction: &Transaction, id: WorldId, warnings: Warnings) -> Result<Written<WorldInfo>> {
    let value = Reader::game_master(transaction.snapshot().world(id)?).world()?;
    Ok(Written {
        revision: value.revision,
        now: value.world.clock.show_now(),
        value,
        warnings: warnings.into_messages(),
    })
}

/// Makes one revision of a world, and collects its warnings.
pub(super) fn revise<T>(
    transaction: &mut Transaction,
    world: WorldId,
    make: impl FnOnce(&mut Edit, &mut Warnings) -> Result<Revised<T>>,
) -> Result<Written<T>> {
    let mut warnings = Warnings::default();
    let (value, revision) = transaction.revise(world, |edit| make(edit, &mut warnings))?;
    let now = transaction.snapshot().world(world)?.world()?.clock.show_now();
    Ok(Written { value, revision, now, warnings: warnings.into_messages() })
}

/// Stores an event at the clock's moment and the current scene's time, unless it has a moment.
pub(super) fn record_event(edit: &mut Edit, event: Event) -> Result<EventId> {
    let world: World = edit.data().world()?;
    let scene = world.current_scene.map_or(Ok(None), |id| edit.data().get::<Scene>(id))?;
    let time = scene.map(|scene| scene.time).unwrap_or_default();
    let id = edit.next_id::<Event>()?;
    let (time, when) = if event.when.is_some() { (String::new(), event.when) } else { (time, world.clock.now) };
    edit.put(&Event { id, time, when, created_at: edit.now(), ..event })?;
    Ok(id)
}

/// How a revision's summary quotes a text.
pub(super) fn in_short(text: &str) -> String {
    text::clip(text.trim(), 160).into_owned()
}

impl Campaign {
    /// The world with this name, ignoring case.
    pub fn world_named(&self, name: &str) -> Result<Option<WorldId>> {
        self.store.read(|save| world_named(save, name.trim(), |id| self.knows_world(id)))
    }

    /// The world with this name, else with this ID.
    pub fn find_world(&self, name_or_id: &str) -> Result<WorldId> {
        let by_id = || {
            parse_id(name_or_id.trim())
                .map(|id| WorldId(id.0))
                .filter(|&id| self.read(id, &Viewer::Players, |_| Ok(())).is_ok())
        };
        let found = self.world_named(name_or_id)?.or_else(by_id);
        found.ok_or_else(|| {
            refusal!(NotFound, "No world \"{name_or_id}\".", hint = "`rpg-worldstate worlds` lists them.")
        })
    }

    pub fn create_world(&self, fields: WorldFields) -> Result<Written<WorldInfo>> {
        self.write(|transaction| {
            let id = found_world(transaction, fields)?;
            written_world(transaction, id, Warnings::default())
        })
    }

    pub fn update_world(&self, id: WorldId, fields: WorldFields) -> Result<Written<WorldInfo>> {
        self.write(|transaction| {
            let save = transaction.snapshot();
            let data = save.world(id)?;
            let mut warnings = Warnings::default();
            let mut world: World = data.world()?;
            if let Some(name) = fields.name.filter(|name| *name != world.name) {
                world.name = free_name(save, &name, Some(id)).at("name")?;
            }
            let texts = [
                ("description", fields.description, &mut world.description),
                ("summary", fields.summary, &mut world.summary),
            ];
            for (argument, given, field) in texts {
                if let Some(text) = given {
                    warnings.check_public_text(data, argument, &text)?;
                    *field = text;
                }
            }
            if let Some(new) = fields.calendar {
                let calendar = Calendar::new(new, world.clock.calendar.as_ref()).at("calendar")?;
                warnings.check_new_calendar(data, &calendar)?;
                world.clock.calendar = Some(calendar);
            }
            transaction.revise(id, |edit| {
                edit.put(&world)?;
                Ok(Revised { value: (), summary: "Updated the world".into() })
            })?;
            written_world(transaction, id, warnings)
        })
    }

    /// Returns the world's name.
    pub fn delete_world(&self, id: WorldId, confirmation: &str) -> Result<String> {
        let name = self.write(|transaction| {
            let name = transaction.snapshot().world(id)?.world()?.name;
            if confirmation != format!("DELETE: {name}") {
                refuse!(
                    at = "confirmation",
                    "It must be exactly \"DELETE: {name}\".",
                    hint = "Ask the user first: this cannot be undone."
                );
            }
            transaction.delete_world(id)?;

            Ok(name)
        })?;
        self.indexes.remove(id);
        Ok(name)
    }

    pub fn create_checkpoint(&self, world: WorldId, new: NewCheckpoint) -> Result<Written<Checkpoint>> {
        let title = not_blank(&new.title).at("title")?;
        let player_recap = not_blank(&new.player_recap).at("playerRecap")?;
        self.revise(world, |edit, warnings| {
            let id = edit.next_id::<Checkpoint>()?;
            let data = edit.data();
            warnings.check_public_text(data, "title", &title)?;
            warnings.check_public_text(data, "playerRecap", &player_recap)?;
            let value = Checkpoint {
                id,
                title,
                player_recap,
                gm_notes: new.gm_notes.trim().into(),
                scene: data.world()?.current_scene,
                event_cursor: data.last::<Event>()?.map(|event| event.id),
                created_at: edit.now(),
                authorship: Authorship::GameMaster,
            };
            edit.put(&value)?;
            Ok(Revised { summary: format!("Checkpoint: {}", text::clip(&value.title, 60)), value })
        })
    }

    pub(super) fn revise<T>(
        &self,
        world: WorldId,
        make: impl FnOnce(&mut Edit, &mut Warnings) -> Result<Revised<T>>,
    ) -> Result<Written<T>> {
        self.write(|transaction| revise(transaction, world, make))
    }
}
