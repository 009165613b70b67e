//! A batch: changes, a scene and events in one transaction.

mod entities;
mod input;
mod links;
mod nesting;
mod order;
mod removal;

use std::collections::BTreeSet;

pub use self::input::{Batch, NewScene};

use self::input::{Action, Change};
use super::request::{Answered, Request};
use super::warnings::Warnings;
use super::worlds::{in_short, not_blank, record_event, revise};
use super::{Campaign, Reader, SceneView, Written, names};
use crate::error::{At, Error, Result, refusal, refuse};
use crate::model::{Entity, Event, Id, Kind, Link, Scene, World, limits};
use crate::store::{Edit, RecordKind, Revised};

pub struct Applied {
    /// One for each change, as it left things.
    pub results: Vec<Outcome>,
    /// They were too large for an answer, and have only names and changed attributes.
    pub results_are_brief: bool,
    pub created_refs: Vec<(String, Id)>,
    pub scene: Option<SceneView>,
}

pub enum Outcome {
    Saved { entity: Box<Entity>, changed_attributes: Vec<String> },
    Deleted { id: Id, name: String },
    Linked { link: Link, from: String, to: String, removed: bool },
}

impl Outcome {
    fn in_short(&self) -> String {
        match self {
            Self::Saved { entity, .. } => entity.name.clone(),
            Self::Deleted { name, .. } => format!("{name} (deleted)"),
            Self::Linked { link, from, to, removed } => {
                format!("{from} {} {to}{}", link.relation, if *removed { " (no longer)" } else { "" })
            }
        }
    }
}

impl Campaign {
    /// `answer` runs inside the transaction, so that a retried request can get the same text.
    pub fn apply(
        &self,
        world: Id,
        batch: &Batch,
        request: Option<&str>,
        answer: impl FnOnce(Written<Applied>) -> String,
    ) -> Result<String> {
        self.once(world, Request::new(request, batch)?, |transaction| {
            let written = revise(transaction, world, |edit, warnings| Run::new(edit, warnings).apply(batch))?;
            Ok(Answered { revision: written.revision, answer: answer(written) })
        })
    }

    /// A scene by IDs, with refusals that name `set_current_scene`'s arguments.
    pub fn set_scene(
        &self,
        world: Id,
        new: NewScene,
        location: Option<Id>,
        participants: &[Id],
    ) -> Result<Written<SceneView>> {
        self.revise(world, |edit, warnings| {
            let mut run = Run::new(edit, warnings);
            let location = run.pointed_at("location", location, None, &[Kind::Location])?;
            let reader = run.reader();
            let by_id =
                |(at, &id): (usize, &Id)| reader.by_id(id, &[Kind::Character]).at(format_args!("participantIds[{at}]"));
            let participants = participants.iter().enumerate().map(by_id).collect::<Result<_>>()?;
            let scene = run.start_scene(&new, "", location, participants)?;
            Ok(Revised { summary: format!("Scene: {}", in_short(&scene.scene.title)), value: scene })
        })
    }
}

/// One batch being applied.
struct Run<'r, 'a, 't> {
    edit: &'r mut Edit<'a, 't>,
    refs: Vec<(String, Id)>,
    touched: BTreeSet<Id>,
    /// Those whose change a player can see.
    publicly_changed: BTreeSet<Id>,
    /// The first secret that the batch touched.
    secret: Option<String>,
    warnings: &'r mut Warnings,
    /// The text in the results so far.
    result_bytes: usize,
}

impl<'r, 'a, 't> Run<'r, 'a, 't> {
    fn new(edit: &'r mut Edit<'a, 't>, warnings: &'r mut Warnings) -> Self {
        let (touched, publicly_changed) = Default::default();
        Self { edit, refs: Vec::new(), touched, publicly_changed, secret: None, warnings, result_bytes: 0 }
    }

    fn results_are_brief(&self) -> bool {
        self.result_bytes > limits::ANSWER * char::MAX.len_utf8()
    }

    fn reader(&self) -> Reader<'_> {
        Reader::game_master(self.edit.data())
    }

    fn apply(mut self, batch: &Batch) -> Result<Revised<Applied>> {
        let changes = batch.changes.as_deref().unwrap_or_default();
        if changes.is_empty() && batch.summary.is_none() && batch.gm_summary.is_none() && batch.scene.is_none() {
            refuse!("changes: It is empty, and there is no summary or scene. Give at least one.");
        }
        let mut results = Vec::with_capacity(changes.len());
        for at in order::order(changes)? {
            results.push((at, self.change(&changes[at]).within(format_args!("changes[{at}]"))?));
        }
        results.sort_by_key(|(at, _)| *at);
        let results: Vec<Outcome> = results.into_iter().map(|(_, outcome)| outcome).collect();
        let scene = match &batch.scene {
            Some(new) => Some(self.scene(new).within("scene")?),
            None => None,
        };
        self.record_events(batch)?;

        let changed = || {
            (!results.is_empty()).then(|| {
                format!("Changed {}", results.iter().take(20).map(Outcome::in_short).collect::<Vec<_>>().join(", "))
            })
        };
        let started = || scene.as_ref().map(|scene| format!("Scene: {}", scene.scene.title));
        let summary = batch.summary.clone().or_else(|| batch.gm_summary.clone()).or_else(changed).or_else(started);
        let applied = Applied {
            results,
            results_are_brief: self.results_are_brief(),
            created_refs: std::mem::take(&mut self.refs),
            scene,
        };
        Ok(Revised { value: applied, summary: in_short(&summary.unwrap_or_default()) })
    }

    /// Every refusal from here starts with the name of an argument of the change.
    fn change(&mut self, change: &Change) -> Result<Outcome> {
        if let Some(argument) = change.misplaced() {
            let action = format!("{:?}", change.action).to_lowercase();
            refuse!("{argument}: \"{action}\" does not take it. Check the action, or make it a change of its own.");
        }
        match change.action {
            Action::Create => self.create(change),
            Action::Update => self.update(change),
            Action::Delete => self.delete(change),
            Action::Link | Action::Unlink => self.link(change),
        }
    }

    /// Writes take no bare name: it could be a batch's ref that was mistyped.
    fn resolve(&self, reference: &str, kinds: &[Kind]) -> Result<Entity> {
        let (reference, reader) = (reference.trim(), self.reader());
        let own = self.refs.iter().find(|(label, _)| label == reference).map(|(_, id)| *id);
        match (own.or_else(|| names::parse_id(reference)), reference.strip_prefix('@')) {
            (Some(id), _) => reader.by_id(id, kinds),
            (None, Some(name)) => reader.by_name(name, kinds),
            (None, None) => Err(match reader.by_name(reference, kinds) {
                Ok(entity) => refusal!(
                    "No create in this call has the ref \"{reference}\". For {}, write \"@{reference}\".",
                    entity.label()
                ),
                Err(hint) if hint.is_refusal() => refusal!(
                    "No create in this call has the ref \"{reference}\", and an existing entity is \"@Name\". {hint}"
                ),
                Err(failure) => failure,
            }),
        }
    }

    /// The entity that `<field>Id` or `<field>Ref` gives.
    fn pointed_at(
        &self,
        field: &str,
        id: Option<Id>,
        reference: Option<&String>,
        kinds: &[Kind],
    ) -> Result<Option<Entity>> {
        match (id, reference) {
            (Some(_), Some(_)) => refuse!("{field}Ref: {field}Id is given too. Give one of them."),
            (Some(id), None) => self.reader().by_id(id, kinds).at(format_args!("{field}Id")).map(Some),
            (None, Some(reference)) => self.resolve(reference, kinds).at(format_args!("{field}Ref")).map(Some),
            (None, None) => Ok(None),
        }
    }

    fn target(&self, change: &Change) -> Result<Entity> {
        let target = self.pointed_at("entity", change.entity_id, change.entity_ref.as_ref(), &[])?;
        target.ok_or_else(|| refusal!("entityRef: It is missing. Give \"@Name\", or entityId."))
    }

    fn characters(&self, argument: &str, references: &[String]) -> Result<Vec<Entity>> {
        let resolve = |(at, reference): (usize, &String)| {
            self.resolve(reference, &[Kind::Character]).at(format_args!("{argument}[{at}]"))
        };
        references.iter().enumerate().map(resolve).collect()
    }

    fn touch_secret(&mut self, what: impl FnOnce() -> String) {
        self.secret.get_or_insert_with(what);
    }

    fn scene(&mut self, new: &NewScene) -> Result<SceneView> {
        let location = self.pointed_at("location", None, new.location_ref.as_ref(), &[Kind::Location])?;
        let participants = self.characters("participants", new.participants.as_deref().unwrap_or_default())?;
        self.start_scene(new, "scene.", location, participants)
    }

    fn start_scene(
        &mut self,
        new: &NewScene,
        prefix: &str,
        location: Option<Entity>,
        participants: Vec<Entity>,
    ) -> Result<SceneView> {
        let scene = Scene {
            id: self.edit.next_id(RecordKind::Scene)?,
            title: not_blank(&new.title).at("title")?,
            summary: new.summary.clone(),
            location: location.map(|place| place.id),
            participants: ids(&participants),
            time: new.time.as_deref().unwrap_or_default().trim().into(),
            created_at: self.edit.now(),
            updated_at: self.edit.now(),
        };
        self.edit.put(&scene)?;
        self.edit.put(&World { current_scene: Some(scene.id), ..self.edit.data().require(0)? })?;
        for (argument, text) in [("title", &scene.title), ("summary", &scene.summary), ("time", &scene.time)] {
            self.warnings.check_public_text(self.edit.data(), &format!("{prefix}{argument}"), text)?;
        }
        let view = self.reader().current_scene()?.ok_or_else(|| Error::Internal("The new scene is missing".into()))?;
        view.participants.iter().for_each(|participant| self.warnings.check_participant(participant));
        Ok(view)
    }

    fn record_events(&mut self, batch: &Batch) -> Result<()> {
        let summary_is_secret = batch.event_secret == Some(true);
        let witnesses = ids(&self.characters("eventKnownBy", batch.event_known_by.as_deref().unwrap_or_default())?);
        let has_secret_event = batch.gm_summary.is_some() || summary_is_secret && batch.summary.is_some();
        if !witnesses.is_empty() && !has_secret_event {
            refuse!("eventKnownBy: It lists who saw a secret event, and there is none. Add gmSummary.");
        }
        if let Some(public) = batch.summary.as_ref().filter(|_| !summary_is_secret) {
            if let Some(secret) = self.secret.as_ref().filter(|_| !has_secret_event) {
                refuse!(
                    "summary: Players can read it, and the changes touch {secret}. Keep it to what they know and \
                     add gmSummary for the hidden side (also for a reveal), or hide it with eventSecret: true."
                );
            }
            self.warnings.check_public_text(self.edit.data(), "summary", public)?;
        }
        for (summary, secret) in [(&batch.summary, summary_is_secret), (&batch.gm_summary, true)] {
            let Some(summary) = summary.clone() else { continue };
            let (entities, known_by) =
                if secret { (&self.touched, witnesses.clone()) } else { (&self.publicly_changed, Vec::new()) };
            let event =
                Event { summary, secret, known_by, entities: entities.iter().copied().collect(), ..Event::default() };
            record_event(self.edit, event)?;
        }
        Ok(())
    }
}

/// In the order given, each once.
fn ids(entities: &[Entity]) -> Vec<Id> {
    let mut seen = BTreeSet::new();
    entities.iter().map(|entity| entity.id).filter(|&id| seen.insert(id)).collect()
}
