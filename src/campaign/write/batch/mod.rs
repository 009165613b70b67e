//! A batch: changes, a scene and events in one transaction.

mod attributes;
mod change;
mod copies;
mod entities;
mod entrances;
mod events;
mod fight;
mod hiding;
mod input;
mod links;
mod merge;
pub(super) mod nesting;
mod order;
mod recording;
mod removal;
pub(super) mod run;
mod scene;
#[cfg(test)]
mod tests;
mod time;
mod upkeep;
mod usage;
mod witnessing;

pub use self::input::{Batch, NewScene};
pub use self::run::{Notice, Outcome};

use std::collections::{BTreeMap, BTreeSet, HashSet};

use self::change::Change;
use self::run::Run;
use self::scene::Cast;
use self::usage::Operation;
use super::request::{Answered, Request};
use super::warnings::Concern;
use super::worlds::{Written, in_short, revise};
use crate::base::error::{At, Error, Result, refuse};
use crate::base::refusal::Refusal;
use crate::campaign::grant::Power;
use crate::campaign::handle::Campaign;
use crate::campaign::read::reader::{Reader, SceneView};
use crate::campaign::read::timers::Reminders;
use crate::model::{Entity, EntityId, Kind, Roll, Witnesses, WorldId, text};
use crate::store::{Author, Revised};

pub struct Applied {
    /// One for each change, as it left things.
    pub results: Vec<Outcome>,
    /// They were too large for an answer, and have only names and changed attributes.
    pub results_are_brief: bool,
    pub created_refs: Vec<(String, EntityId)>,
    /// What it made public.
    pub revealed: Vec<String>,
    pub scene: Option<SceneView>,
    /// Of its first event.
    pub witnesses: Option<Witnesses>,
    /// If it moved the clock: the timers that this reached.
    pub due: Option<Reminders>,
    pub ended: Vec<Notice>,
    /// The numbers that it brought to their minimum.
    pub spent: Vec<Notice>,
    pub rolls: Vec<Roll>,
    pub(super) touched: BTreeSet<EntityId>,
}

impl Campaign {
    /// `answer` runs inside the transaction, so that a retried request can get the same text.
    pub fn apply(
        &self,
        world: WorldId,
        batch: &Batch,
        request: Option<&str>,
        answer: impl FnOnce(&Reader, Written<Applied>) -> Result<String>,
    ) -> Result<String> {
        self.grant.require(Power::Add)?;
        self.admit_world(world)?;
        let mut held = Vec::new();
        let answered = self.once(world, Request::new(request, batch)?, |transaction| {
            if self.grant.author == Author::Model && self.grant.sees_secrets() {
                held = self.held.standing(transaction.snapshot().world(world)?)?;
            }
            let mut written =
                revise(transaction, world, |edit, warnings| Run::new(edit, warnings, self.grant).apply(batch, &held))?;
            // They are worked out from the truth.
            written.warnings.retain(|_| self.grant.sees_secrets());
            let reader = self.grant.writer(transaction.snapshot().world(world)?);
            Ok(Answered { revision: written.revision, answer: answer(&reader, written)? })
        })?;
        self.held.release(world, &held);
        Ok(answered)
    }

    /// A scene by IDs, with refusals that name `set_current_scene`'s arguments.
    pub fn set_scene<T>(
        &self,
        world: WorldId,
        new: NewScene,
        (location, participants): (Option<EntityId>, &[EntityId]),
        show: impl FnOnce(&Reader, &SceneView) -> Result<T>,
    ) -> Result<Written<T>> {
        self.revise(world, |edit, warnings| {
            let mut run = Run::new(edit, warnings, self.grant);
            let location = run.pointed_at("location", location, None, &[Kind::Location])?;
            let reader = run.reader();
            let by_id = |(at, &id): (usize, &EntityId)| reader.by_id(id, &[Kind::Character]).at(("participantIds", at));
            let seen: Vec<Entity> = participants.iter().enumerate().map(by_id).collect::<Result<_>>()?;
            run.check_whereabouts("participantIds", &seen)?;
            let scene = run.start_scene(&new, "", location, Cast { seen, unseen: Vec::new() })?;
            Ok(Revised {
                summary: format!("Scene: {}", in_short(&scene.scene.title)),
                value: show(&run.reader(), &scene)?,
            })
        })
    }
}

impl Run<'_, '_, '_> {
    pub(super) fn apply(mut self, batch: &Batch, held: &[String]) -> Result<Revised<Applied>> {
        let changes = batch.changes.as_deref().unwrap_or_default();
        let told = batch.told();
        let clock_move = self.move_clock(batch)?;
        if batch.is_empty() {
            refuse!(
                at = "changes",
                "It is empty, and there is no summary, scene or advance.",
                hint = "Give at least one."
            );
        }
        self.ends_scene = batch.scene.as_ref().is_some_and(|scene| scene.title.is_some());
        self.scene_before = self.current_scene()?;
        self.labels = changes.iter().filter_map(|change| Some(change.label.as_ref()?.trim().into())).collect();
        self.keep_up()?;
        let holder = self.turn_in_sight()?;
        let results = self.changes(changes)?;
        // A change may set a timer that is due already.
        self.keep_up()?;
        self.check_public_texts()?;
        let scene = match &batch.scene {
            Some(new) => Some(self.grant.require(Power::Play).and_then(|()| self.scene(new)).at("scene")?),
            None => None,
        };
        self.keep_in_view(self.secret.is_some()).at("scene")?;
        let passed = self.pass_dropped_turn(batch, holder)?;
        let has_passed_turn = passed.is_some() || batch.passes_turn();
        let clock_move = clock_move.or(passed);
        self.keep_held(held)?;
        self.tray.hide_those_for(&self.current_scene()?.unwrap_or_default().unseen);
        let rolled = std::mem::take(&mut self.tray).record(self.edit, self.warnings)?;
        rolled.warnings.into_iter().for_each(|warning| self.warnings.add(Concern::Number, warning));
        let witnesses = self.record(batch)?.filter(|_| self.grant.sees_secrets());
        let due = self.due(clock_move)?;
        let spent = self.spent()?;

        let summary = match (told, &scene) {
            (Some(told), _) => told,
            (None, _) if !results.is_empty() => {
                format!("Changed {}", results.iter().take(20).map(Outcome::in_short).collect::<Vec<_>>().join(", "))
            }
            (None, Some(view)) => format!("Scene: {}", view.scene.title),
            (None, None) => match self.whose_turn()?.filter(|_| batch.passes_turn()) {
                Some(name) => format!("The turn of {name}"),
                None => format!("Clock: {}", self.reader().clock()?.show_now().unwrap_or_default()),
            },
        };
        let scene = if has_passed_turn { self.writer().current_scene()? } else { scene };
        let applied = Applied {
            results,
            results_are_brief: self.results_are_brief(),
            created_refs: self.created,
            revealed: self.revealed,
            scene,
            witnesses,
            due,
            ended: self.ended,
            spent,
            rolls: rolled.rolls,
            touched: self.touched,
        };
        Ok(Revised { value: applied, summary: in_short(&summary) })
    }

    /// Goes on after a refusal, so that the caller learns of all that is wrong.
    fn changes(&mut self, changes: &[Change]) -> Result<Vec<Outcome>> {
        let mut results = BTreeMap::new();
        let mut refusals = Vec::new();
        // The refs of the creates that failed. A change that uses one has no fault of its own.
        let mut missing = HashSet::new();
        for at in order::order(changes)? {
            let change = &changes[at];
            if !change.references().any(|reference| missing.contains(&text::lower(reference))) {
                match self.change(at, &change.spelled_out()).at(("changes", at)) {
                    Ok(outcome) => _ = results.insert(at, outcome),
                    Err(Error::Refused(refusal)) => refusals.push(*refusal),
                    Err(failure) => return Err(failure),
                }
            }
            if !results.contains_key(&at) {
                self.secret = None;
                let by_name = change.name.iter().map(|name| format!("@{}", name.trim()));
                missing.extend(by_name.chain(change.label.clone().map(Into::into)).map(|own| text::lower(own.trim())));
            }
        }
        let mut refusals = refusals.into_iter();
        match refusals.next() {
            Some(first) => Err(Refusal { others: refusals.collect(), ..first }.into()),
            None => Ok(results.into_values().collect()),
        }
    }

    /// Every refusal from here starts with the name of an argument of the change.
    fn change(&mut self, at: usize, change: &Change) -> Result<Outcome> {
        let change = &if self.grant.sees_secrets() { change.clone() } else { self.only_adding(change)? };
        change.check_powers(self.grant)?;
        let unused: Vec<String> = change.unused_arguments()?.into_iter().map(Into::into).collect();
        if !unused.is_empty() {
            let action = change.action_name();
            let unused = text::listed(&unused);
            self.warnings
                .add(Concern::Unused, format!("changes[{at}]: {action} does not use {unused}, which changed nothing."));
        }
        let outcome = match change.operation() {
            Operation::Create => self.create_all(change),
            Operation::Update => self.update(change),
            Operation::Delete => self.delete(change),
            Operation::Link => self.link(change),
            Operation::Unlink => self.unlink(change),
            Operation::Merge => self.merge(change),
            Operation::CorrectEvent(event) => self.correct_event(event, change),
            Operation::DeleteEvent(event) => self.delete_event(event),
        }?;
        self.keep_in_view(self.secret.is_some())?;
        Ok(outcome)
    }
}
