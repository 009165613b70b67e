//! A batch: changes, a scene and events in one transaction.

mod attributes;
mod entities;
mod events;
mod hiding;
mod input;
mod links;
mod merge;
pub(super) mod nesting;
mod order;
mod removal;
mod run;
mod scene;
mod time;
mod usage;

pub use self::input::{Batch, NewScene};
pub use self::run::Outcome;

use self::input::Change;
use self::run::Run;
use self::usage::Operation;
use super::request::{Answered, Request};
use super::warnings::Concern;
use super::worlds::{Written, in_short, revise};
use crate::base::error::{At, Result, refuse};
use crate::campaign::handle::Campaign;
use crate::campaign::read::reader::{Reader, SceneView};
use crate::campaign::read::timers::Reminders;
use crate::model::{Id, Kind, limits, text};
use crate::store::Revised;

pub struct Applied {
    /// One for each change, as it left things.
    pub results: Vec<Outcome>,
    /// They were too large for an answer, and have only names and changed attributes.
    pub results_are_brief: bool,
    pub created_refs: Vec<(String, Id)>,
    pub scene: Option<SceneView>,
    /// If it moved the clock: the timers that this reached.
    pub due: Option<Reminders>,
}

impl Campaign {
    /// `answer` runs inside the transaction, so that a retried request can get the same text.
    pub fn apply(
        &self,
        world: Id,
        batch: &Batch,
        request: Option<&str>,
        answer: impl FnOnce(&Reader, Written<Applied>) -> Result<String>,
    ) -> Result<String> {
        self.once(world, Request::new(request, batch)?, |transaction| {
            let written = revise(transaction, world, |edit, warnings| Run::new(edit, warnings).apply(batch))?;
            let reader = Reader::game_master(transaction.snapshot().world(world)?);
            Ok(Answered { revision: written.revision, answer: answer(&reader, written)? })
        })
    }

    /// A scene by IDs, with refusals that name `set_current_scene`'s arguments.
    pub fn set_scene<T>(
        &self,
        world: Id,
        new: NewScene,
        (location, participants): (Option<Id>, &[Id]),
        show: impl FnOnce(&Reader, &SceneView) -> Result<T>,
    ) -> Result<Written<T>> {
        self.revise(world, |edit, warnings| {
            let mut run = Run::new(edit, warnings);
            let location = run.pointed_at("location", location, None, &[Kind::Location])?;
            let reader = run.reader();
            let by_id = |(at, &id): (usize, &Id)| reader.by_id(id, &[Kind::Character]).at(("participantIds", at));
            let participants = participants.iter().enumerate().map(by_id).collect::<Result<_>>()?;
            let scene = run.start_scene(&new, "", location, participants)?;
            Ok(Revised {
                summary: format!("Scene: {}", in_short(&scene.scene.title)),
                value: show(&run.reader(), &scene)?,
            })
        })
    }
}

impl Run<'_, '_, '_> {
    fn apply(mut self, batch: &Batch) -> Result<Revised<Applied>> {
        let changes = batch.changes.as_deref().unwrap_or_default();
        let told = batch.summary.as_ref().or(batch.gm_summary.as_ref());
        let clock_move = self.move_clock(batch)?;
        if changes.is_empty() && told.is_none() && batch.scene.is_none() && clock_move.is_none() {
            refuse!(
                at = "changes",
                "It is empty, and there is no summary, scene or advance.",
                hint = "Give at least one."
            );
        }
        let mut results = Vec::with_capacity(changes.len());
        for at in order::order(changes)? {
            results.push((at, self.change(at, &changes[at]).at(("changes", at))?));
        }
        results.sort_by_key(|(at, _)| *at);
        let results: Vec<Outcome> = results.into_iter().map(|(_, outcome)| outcome).collect();
        let scene = match &batch.scene {
            Some(new) => Some(self.scene(new).at("scene")?),
            None => None,
        };
        self.record_events(batch)?;
        let due = match clock_move {
            Some(moved) => Some(self.reader().due(moved.from, limits::LIST)?),
            None => None,
        };

        let summary = match (told, &scene) {
            (Some(told), _) => told.clone(),
            (None, _) if !results.is_empty() => {
                format!("Changed {}", results.iter().take(20).map(Outcome::in_short).collect::<Vec<_>>().join(", "))
            }
            (None, Some(view)) => format!("Scene: {}", view.scene.title),
            (None, None) => format!("Clock: {}", self.reader().clock()?.show_now().unwrap_or_default()),
        };
        let applied =
            Applied { results, results_are_brief: self.results_are_brief(), created_refs: self.created, scene, due };
        Ok(Revised { value: applied, summary: in_short(&summary) })
    }

    /// Every refusal from here starts with the name of an argument of the change.
    fn change(&mut self, at: usize, change: &Change) -> Result<Outcome> {
        let unused: Vec<String> = change.unused_arguments()?.into_iter().map(Into::into).collect();
        if !unused.is_empty() {
            let (action, unused) = (change.action_name(), text::listed(&unused));
            self.warnings
                .add(Concern::Unused, format!("changes[{at}]: {action} does not use {unused}, which changed nothing."));
        }
        match change.operation() {
            Operation::Create => self.create(change),
            Operation::Update => self.update(change),
            Operation::Delete => self.delete(change),
            Operation::Link => self.link(change),
            Operation::Unlink => self.unlink(change),
            Operation::Merge => self.merge(change),
            Operation::CorrectEvent(event) => self.correct_event(event, change),
            Operation::DeleteEvent(event) => self.delete_event(event),
        }
    }
}
