//! One batch being applied: what it has done so far, and how it finds what a change refers to.

use std::collections::{BTreeSet, HashMap, HashSet};

use super::change::Change;
use crate::base::error::{At, Result, refusal, refuse};
use crate::base::refusal::Refusal;
use crate::campaign::grant::{Grant, Power};
use crate::campaign::read::names;
use crate::campaign::read::reader::Reader;
use crate::campaign::read::throws::NewRoll;
use crate::campaign::read::timers::Reminder;
use crate::campaign::write::dating::put_dated;
use crate::campaign::write::rolls::Tray;
use crate::campaign::write::warnings::Warnings;
use crate::model::{Attribute, Entity, EntityId, Event, Kind, Link, Ref, Scene, distinct_ids, limits, text};
use crate::store::Edit;

pub enum Outcome {
    Saved { entity: Box<Entity>, changed_attributes: Vec<String> },
    Copies(Vec<Outcome>),
    Deleted { id: EntityId, name: String },
    Merged { entity: Box<Entity>, from: EntityId },
    Corrected(Box<Event>),
    EventDeleted(Box<Event>),
    Linked { link: Link, from: String, to: String, removed: bool },
}

impl Outcome {
    pub(super) fn in_short(&self) -> String {
        match self {
            Self::Saved { entity, .. } => entity.name.clone(),
            Self::Copies(copies) => copies.iter().map(Self::in_short).collect::<Vec<_>>().join(", "),
            Self::Deleted { name, .. } => format!("{name} (deleted)"),
            Self::Merged { entity, .. } => format!("{} (merged)", entity.name),
            Self::Corrected(event) => format!("the event \"{}\"", text::clip(&event.summary(), 50)),
            Self::EventDeleted(event) => format!("the event \"{}\" (deleted)", text::clip(&event.summary(), 50)),
            Self::Linked { link, from, to, removed } => {
                format!("{from} {} {to}{}", link.relation, if *removed { " (no longer)" } else { "" })
            }
        }
    }
}

pub struct NewText {
    pub entity: EntityId,
    pub field: &'static str,
    pub text: String,
}

/// About one value of an entity.
pub struct Notice {
    pub entity: EntityId,
    pub entity_name: String,
    pub name: String,
    /// Players do not see it so.
    pub secret: bool,
}

pub struct Run<'r, 'a, 't> {
    pub edit: &'r mut Edit<'a, 't>,
    pub warnings: &'r mut Warnings,
    pub grant: Grant,
    /// Each create's `ref`, with the ID that it got.
    pub created: Vec<(String, EntityId)>,
    /// What those stand for now, which a merge changes.
    pub refs: HashMap<String, EntityId>,
    /// All that the ref of a create with `count` stands for in a scene's lists.
    pub bands: HashMap<String, Vec<EntityId>>,
    pub creations: usize,
    pub(in crate::campaign::write) tray: Tray,
    /// The repeating timers that came.
    pub repeated: Vec<Reminder>,
    pub ended: Vec<Notice>,
    /// The attributes that reached their minimum.
    pub emptied: Vec<(EntityId, String)>,
    pub touched: BTreeSet<EntityId>,
    /// Those whose change a player can see.
    pub publicly_changed: BTreeSet<EntityId>,
    /// The first change that a player can see.
    pub shown: Option<String>,
    /// The first secret that the batch touched.
    pub secret: Option<String>,
    /// The ref of every create, also of those that are yet to come.
    pub labels: HashSet<String>,
    /// What it made public.
    pub revealed: Vec<String>,
    /// Whether it starts a scene, and so ends the current one.
    pub ends_scene: bool,
    /// Those of the scene that it ends whom it brought on stage.
    pub entering: BTreeSet<EntityId>,
    /// The current one, as the batch found it.
    pub scene_before: Option<Scene>,
    /// Where it found the entities that it changed.
    pub was_at: HashMap<EntityId, Option<EntityId>>,
    /// New texts of entities. Whether they give a secret away is only known after the last change.
    pub new_texts: Vec<NewText>,
    /// The text in the results so far.
    result_bytes: usize,
}

impl<'r, 'a, 't> Run<'r, 'a, 't> {
    pub fn new(edit: &'r mut Edit<'a, 't>, warnings: &'r mut Warnings, grant: Grant) -> Self {
        Self {
            edit,
            warnings,
            grant,
            created: Vec::new(),
            refs: HashMap::new(),
            bands: HashMap::new(),
            creations: 0,
            tray: Tray::default(),
            repeated: Vec::new(),
            ended: Vec::new(),
            emptied: Vec::new(),
            touched: BTreeSet::new(),
            publicly_changed: BTreeSet::new(),
            shown: None,
            secret: None,
            labels: HashSet::new(),
            revealed: Vec::new(),
            ends_scene: false,
            entering: BTreeSet::new(),
            scene_before: None,
            was_at: HashMap::new(),
            new_texts: Vec::new(),
            result_bytes: 0,
        }
    }

    /// The truth, by which the rules are checked.
    pub fn reader(&self) -> Reader<'_> {
        Reader::game_master(self.edit.data())
    }

    /// What the writer can name, and what it may be told.
    pub fn writer(&self) -> Reader<'_> {
        self.grant.writer(self.edit.data())
    }

    /// Refuses what would touch a secret for a writer that sees none.
    pub fn keep_in_view(&self, touches_secret: bool) -> Result<()> {
        if touches_secret && !self.grant.sees_secrets() {
            refuse!(Unseen, "It runs into something that this writer cannot see.");
        }
        Ok(())
    }

    /// With all that is hidden of it, so that storing it again loses nothing.
    fn as_stored(&self, seen: Entity) -> Result<Entity> {
        if self.grant.sees_secrets() { Ok(seen) } else { self.edit.data().require(seen.id) }
    }

    /// Writes take no bare name: it could be a batch's ref that was mistyped.
    pub fn resolve(&self, reference: &str, kinds: &[Kind]) -> Result<Entity> {
        let reference = reference.trim();
        let reader = self.writer();
        let own = self.refs.get(reference).copied();
        let seen = match (own.or_else(|| names::parse_id(reference)), reference.strip_prefix('@')) {
            (Some(id), _) => reader.by_id(id, kinds),
            (None, Some(name)) if self.labels.contains(name) && reader.named(name)?.is_empty() => {
                refuse!("No entity is called \"{name}\", but a create in this call has that ref.", hint = "Drop the @.")
            }
            (None, Some(name)) => reader.by_name(name, kinds),
            (None, None) => Err(match reader.by_name(reference, kinds) {
                Ok(entity) => refusal!(
                    "No create in this call has the ref \"{reference}\".",
                    hint = "For {}, write \"@{reference}\".",
                    entity.label()
                ),
                Err(hint) if hint.is_refusal() => refusal!(
                    "No create in this call has the ref \"{reference}\", and an existing entity is \"@Name\".",
                    hint = "{hint}"
                ),
                Err(failure) => failure,
            }),
        };
        self.as_stored(seen?)
    }

    /// The entity that `<field>Id` or `<field>Ref` gives.
    pub fn pointed_at(
        &self,
        field: &str,
        id: Option<EntityId>,
        reference: Option<&Ref>,
        kinds: &[Kind],
    ) -> Result<Option<Entity>> {
        match (id, reference) {
            (Some(_), Some(_)) => {
                refuse!(at = &*format!("{field}Ref"), "{field}Id is given too.", hint = "Give one of them.")
            }
            (Some(id), None) => self.as_stored(self.writer().by_id(id, kinds).at(&*format!("{field}Id"))?).map(Some),
            (None, Some(reference)) => self.resolve(reference, kinds).at(&*format!("{field}Ref")).map(Some),
            (None, None) => Ok(None),
        }
    }

    pub fn target(&self, change: &Change) -> Result<Entity> {
        let target = self.pointed_at("entity", change.entity_id, change.entity_ref.as_ref(), &[])?;
        target.ok_or_else(|| refusal!(at = "entityRef", "It is missing.", hint = "Give \"@Name\", or entityId."))
    }

    pub fn characters(&self, argument: &str, references: &[Ref]) -> Result<Vec<Entity>> {
        let resolve = |(at, reference): (usize, &Ref)| self.resolve(reference, &[Kind::Character]).at((argument, at));
        references.iter().enumerate().map(resolve).collect()
    }

    /// As [`Self::characters`], and the ref of copies stands for all of them.
    pub fn cast(&self, argument: &str, references: Option<&[Ref]>) -> Result<Vec<Entity>> {
        let mut cast = Vec::new();
        for (at, reference) in references.into_iter().flatten().enumerate() {
            cast.push(self.resolve(reference, &[Kind::Character]).at((argument, at))?);
            let others = self.bands.get(reference.trim()).into_iter().flatten().skip(1);
            cast.extend(self.reader().entities(others.copied())?.into_iter().filter(|own| own.kind == Kind::Character));
        }
        Ok(cast)
    }

    /// Rolls dice that an argument has. They are recorded with the batch.
    pub fn roll(&mut self, notation: &str, reason: &str, secret: bool) -> Result<i64> {
        self.grant.require(Power::Roll)?;
        let new = NewRoll { notation: Some(notation.into()), reason: Some(reason.into()), ..NewRoll::default() };
        let roll = self.tray.roll(self.edit, &new, secret);
        let roll = roll.map_err(|error| error.amended(|refusal| Refusal { path: Vec::new(), ..refusal }))?;
        Ok(roll.total.unwrap_or(0))
    }

    pub fn touch_secret(&mut self, what: impl FnOnce() -> String) {
        self.secret.get_or_insert_with(what);
    }

    pub fn change_in_public(&mut self, what: impl FnOnce() -> String) {
        self.shown.get_or_insert_with(what);
    }

    /// Returns whether a player can see a difference.
    pub fn save(&mut self, before: Option<&Entity>, entity: &mut Entity) -> Result<bool> {
        entity.drop_unset_attributes();
        self.was_at.entry(entity.id).or_insert(before.and_then(|before| before.location));
        if let Some(before) = before {
            self.note_spent(before, entity);
        }
        put_dated(self.edit, before, entity)
    }

    /// Stores an entity that a change is about, so that the batch's events list it.
    pub fn save_subject(&mut self, before: Option<&Entity>, entity: &mut Entity) -> Result<()> {
        self.touched.insert(entity.id);
        if self.save(before, entity)? {
            self.publicly_changed.insert(entity.id);
            self.change_in_public(|| entity.label());
        }
        Ok(())
    }

    pub fn results_are_brief(&self) -> bool {
        self.result_bytes > limits::ANSWER * char::MAX.len_utf8()
    }

    /// Only what a brief answer shows, once no full one could fit: 1,000 copies of a large entity would be gigabytes.
    pub fn as_result(&mut self, stored: Entity, changed_attributes: &[String]) -> Result<Box<Entity>> {
        let mut entity = self.writer().show_entity(stored)?.unwrap_or_default();
        let texts = [&entity.description, &entity.gm_notes, &entity.status, &entity.role].into_iter();
        let timed = entity.timers.iter().map(|timer| &timer.name).chain(entity.conditions.iter().map(|own| &own.name));
        let names = entity.aliases.iter().chain(&entity.tags).chain(timed);
        self.result_bytes += texts.chain(names).map(String::len).sum::<usize>();
        self.result_bytes +=
            entity.attributes.iter().map(Attribute::text_bytes).sum::<usize>() + 16 * entity.hidden.len();
        if !self.results_are_brief() {
            return Ok(Box::new(entity));
        }
        entity.attributes.retain(|attribute| changed_attributes.contains(&attribute.name));
        Ok(Box::new(Entity {
            attributes: entity.attributes,
            ..Entity::new(entity.id, entity.kind, entity.name, entity.created_at)
        }))
    }
}

/// In the order given, each once.
pub fn ids(entities: &[Entity]) -> Vec<EntityId> {
    distinct_ids(entities.iter().map(|entity| entity.id))
}
