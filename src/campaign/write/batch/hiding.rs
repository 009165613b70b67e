//! What happens off stage, who is told of it, and when players learn it.

use super::change::Change;
use super::run::{Run, ids};
use crate::base::error::{At, Result, refuse};
use crate::campaign::write::warnings::Concern;
use crate::model::{Entity, EntityId, Face, Topic, Words, distinct_ids, text};

/// Who gets to see a change of an entity.
#[derive(Default)]
pub struct Staging {
    pub mode: Mode,
    /// The hidden numbers that it changed for everyone.
    pub open: Vec<Topic>,
    tell: Vec<EntityId>,
    reveal: Vec<Topic>,
    reveals_self: bool,
    reveals_all: bool,
}

#[derive(Default, Clone, Copy, PartialEq, Eq)]
pub enum Mode {
    /// Everyone who saw the old value.
    #[default]
    Plain,
    OffStage,
    /// Players alone.
    Seems,
}

impl Staging {
    pub fn off_stage() -> Self {
        Self { mode: Mode::OffStage, ..Self::default() }
    }

    pub fn reveals(&self) -> bool {
        self.reveals_self || !self.reveal.is_empty()
    }
}

const ALL: &str = "all";
const SELF: &str = "self";

fn is_keyword(name: &str) -> bool {
    [ALL, SELF].iter().any(|keyword| name.trim().eq_ignore_ascii_case(keyword))
}

fn names(topics: &[&Topic]) -> String {
    text::listed(&topics.iter().take(10).map(|topic| format!("\"{topic}\"")).collect::<Vec<_>>())
}

impl Change {
    /// Whether it reveals a link or an event, which have no parts to reveal.
    pub(super) fn reveals_whole(&self) -> Result<bool> {
        if let Some(name) = self.reveal.iter().flatten().find(|name| !is_keyword(name)) {
            refuse!(at = "reveal", "A link or an event has no \"{}\".", text::clip(name, 60), hint = "Give \"self\".");
        }
        self.reveals_self()
    }

    fn reveals_self(&self) -> Result<bool> {
        let reveals = self.reveal.iter().flatten().any(|name| is_keyword(name));
        if reveals && self.secret == Some(true) {
            refuse!(at = "reveal", "It ends secret, and secret: true is given too.", hint = "Give one of them.");
        }
        Ok(reveals)
    }

    /// Whether players miss its change to a value of `entity`, which `is_hidden` from them or not.
    pub(super) fn hides_from_players(&self, entity: &Entity, is_hidden: bool) -> Result<bool> {
        let is_off_stage = match self.mode()? {
            Mode::Plain => is_hidden,
            Mode::OffStage => true,
            Mode::Seems => false,
        };
        Ok(is_off_stage || entity.secret && !self.reveals_self()?)
    }

    pub(super) fn mode(&self) -> Result<Mode> {
        match (self.off_stage, self.seems) {
            (Some(true), Some(true)) => {
                refuse!(at = "seems", "offStage is given too.", hint = "Make a change for each.")
            }
            (Some(true), _) => Ok(Mode::OffStage),
            (_, Some(true)) => Ok(Mode::Seems),
            _ => Ok(Mode::Plain),
        }
    }
}

impl Run<'_, '_, '_> {
    /// The list that `knownBy` gives, if it is there.
    pub(super) fn knowers(
        &mut self,
        old: &[EntityId],
        change: &Change,
        what: impl Fn() -> String,
    ) -> Result<Option<Vec<EntityId>>> {
        let Some(references) = &change.known_by else { return Ok(None) };
        let new = ids(&self.characters("knownBy", references)?);
        let dropped = self.reader().entities(old.iter().copied().filter(|id| !new.contains(id)).take(10))?;
        if !dropped.is_empty() {
            let dropped = text::listed(&dropped.iter().map(Entity::label).collect::<Vec<_>>());
            let message = format!(
                "knownBy replaces the list, and drops {dropped} from those who know {}. tell adds to it.",
                what()
            );
            self.warnings.add(Concern::Knowledge, message);
        }
        Ok(Some(new))
    }

    /// Applies `knownBy` and `tell` to a link that is `secret` after the change.
    pub(super) fn share(
        &mut self,
        known_by: &mut Vec<EntityId>,
        secret: bool,
        change: &Change,
        what: &str,
    ) -> Result<()> {
        if let Some(new) = self.knowers(known_by, change, || what.into())? {
            *known_by = new;
        }
        let told = self.told(change)?;
        if secret {
            *known_by = distinct_ids([&known_by[..], &told].concat());
        } else if !told.is_empty() {
            self.warnings.add(Concern::Knowledge, format!("tell changed nothing: {what} is public."));
        }
        Ok(())
    }

    pub(super) fn told(&self, change: &Change) -> Result<Vec<EntityId>> {
        Ok(ids(&self.characters("tell", change.tell.as_deref().unwrap_or_default())?))
    }

    /// `entity` has the change's values already.
    pub(super) fn staging(&self, before: Option<&Entity>, entity: &Entity, change: &Change) -> Result<Staging> {
        let mut staging = Staging { tell: self.told(change)?, ..Staging::default() };
        let Some(before) = before else { return Ok(staging) };
        staging.mode = change.mode()?;
        staging.reveals_self = change.reveals_self()?;
        staging.reveals_all = change.reveal.iter().flatten().any(|name| name.trim().eq_ignore_ascii_case(ALL));
        match staging.mode {
            Mode::Plain => {}
            Mode::OffStage => check_only_values_differ(before, entity, change).at("offStage")?,
            Mode::Seems => check_only_values_differ(before, entity, change).at("seems")?,
        }
        for (at, name) in change.reveal.iter().flatten().enumerate().filter(|(_, name)| !is_keyword(name)) {
            let mut topics = entity.topics();
            topics.extend(before.timers.iter().map(|timer| Topic::Timer(timer.name.clone())));
            topics.extend(before.conditions.iter().map(|condition| Topic::Condition(condition.name.clone())));
            topics.retain(|topic| text::same(&topic.to_string(), name.trim()));
            if topics.is_empty() {
                let hidden = entity.hidden_topics();
                let hint = if hidden.is_empty() {
                    "Nothing of it is hidden".into()
                } else {
                    format!("Hidden: {}", names(&Vec::from_iter(&hidden)))
                };
                refuse!(
                    at = ("reveal", at),
                    "{} has no \"{}\".",
                    entity.label(),
                    text::clip(name, 60),
                    hint = "Give self, status, role, active, whereabouts, an attribute's, condition's or timer's name, or all. {hint}."
                );
            }
            staging.reveal.extend(topics);
        }
        Ok(staging)
    }

    /// Decides who sees the `written` values, which `entity` already has.
    pub(super) fn stage(
        &mut self,
        before: Option<&Entity>,
        entity: &mut Entity,
        written: &[Topic],
        staging: &Staging,
    ) -> Result<()> {
        let is_pretence = |topic: &Topic| staging.mode == Mode::Seems && written.contains(topic);
        if let Some(topic) = staging.reveal.iter().find(|topic| is_pretence(topic)) {
            refuse!(at = "reveal", "seems hides the true \"{topic}\".", hint = "Give one of them.");
        }
        let is_revealed = |topic: &Topic| staging.reveal.contains(topic) || staging.reveals_all && !is_pretence(topic);
        let mut hidden_now: Vec<&Topic> = written.iter().filter(|topic| !is_revealed(topic)).collect();
        hidden_now.retain(|topic| staging.mode == Mode::Plain || !matches!(topic, Topic::Words(_)));
        for topic in &hidden_now {
            if let Some(before) = before.filter(|_| staging.mode == Mode::OffStage) {
                entity.hide(before.fact(topic, Face::Truth));
            }
            entity.forget_if_void(topic);
        }
        let names_its_values = !hidden_now.is_empty() && staging.mode != Mode::Plain;
        hidden_now.retain(|topic| entity.hidden_on(topic).is_some());
        let deed = hidden_now.iter().find(|topic| topic.needs_secret_event());
        match (staging.mode, deed) {
            (Mode::Plain, Some(topic)) => refuse!(
                "The true {topic} of {} is hidden from players, and this would overwrite it.",
                entity.label(),
                hint = "Add seems: true to change what they see, offStage: true to change the truth, or reveal: [\"{topic}\"] for both."
            ),
            (Mode::Plain, None) => self.warn_of_unseen(entity, &hidden_now, &staging.open),
            (Mode::OffStage, Some(topic)) => {
                self.touch_secret(|| format!("the hidden \"{topic}\" of {}", entity.label()))
            }
            (Mode::OffStage, None) | (Mode::Seems, _) => {}
        }
        for topic in entity.hidden_topics().iter().filter(|topic| is_revealed(topic)) {
            entity.reveal(topic);
        }
        entity.secret &= !staging.reveals_self;
        // A removal that left nothing hidden must not turn into telling everything else.
        if !(staging.tell.is_empty() || names_its_values && hidden_now.is_empty()) {
            self.tell(entity, hidden_now.into_iter().cloned().collect(), &staging.tell);
        }
        Ok(())
    }

    fn warn_of_unseen(&mut self, entity: &Entity, hidden: &[&Topic], open: &[Topic]) {
        let unseen: Vec<&Topic> = hidden.iter().copied().filter(|topic| !open.contains(topic)).collect();
        if !unseen.is_empty() {
            let message = format!(
                "Players do not see the change to {} of {}: what is hidden stays off stage until you reveal it. seems changes what they see.",
                names(&unseen),
                entity.label()
            );
            self.warnings.add(Concern::StaysHidden, message);
        }
    }

    fn tell(&mut self, entity: &mut Entity, hidden_now: Vec<Topic>, characters: &[EntityId]) {
        if entity.secret {
            entity.known_by = distinct_ids([&entity.known_by, characters].concat());
            if !entity.hidden.is_empty() {
                let message =
                    format!("{} is secret, so tell lets them know of it, but not its hidden values.", entity.label());
                self.warnings.add(Concern::StaysHidden, message);
            }
            return;
        }
        let mut topics = if hidden_now.is_empty() { entity.hidden_topics() } else { hidden_now };
        topics.retain(|topic| !matches!(topic, Topic::Words(_)));
        if topics.is_empty() {
            let message = format!(
                "tell changed nothing: {} is public, and has no hidden value. Did you mean offStage?",
                entity.label()
            );
            self.warnings.add(Concern::Knowledge, message);
        }
        for topic in topics {
            let truth = entity.fact(&topic, Face::Truth);
            let hidden = entity.hide(truth.clone());
            characters.iter().for_each(|&character| hidden.tell(character, truth.clone()));
        }
    }
}

fn check_only_values_differ(before: &Entity, after: &Entity, change: &Change) -> Result<()> {
    let differ = |list: Words| {
        before.hidden_on(&Topic::Words(list)).is_none()
            && before.words(list, Face::Truth) != after.words(list, Face::Truth)
    };
    let public_fields = [
        ("kind", before.kind != after.kind),
        ("name", before.name != after.name),
        (if change.description.is_some() { "description" } else { "append" }, before.description != after.description),
        ("aliases", differ(Words::Aliases)),
        ("tags", differ(Words::Tags)),
        ("pinned", before.pinned != after.pinned),
        ("parent", before.parent != after.parent),
    ];
    match public_fields.into_iter().find(|(_, differs)| *differs) {
        Some((field, _)) => refuse!(
            "It cannot hide a change of {field}, only of status, role, active, whereabouts, attributes, conditions and timers.",
            hint = "Put hidden text in gmNotes, or hide the whole entity with secret: true."
        ),
        None => Ok(()),
    }
}
