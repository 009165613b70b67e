//! Moving the clock, and setting timers and conditions.

use super::change::{Change, ConditionChange, TimerChange};
use super::input::Batch;
use super::run::{Run, ids};
use crate::base::error::{At, Result, refuse};
use crate::campaign::grant::Power;
use crate::campaign::write::warnings::Concern;
use crate::campaign::write::worlds::not_blank;
use crate::model::{
    Advance, Clock, Entity, EntityId, Face, Fact, Moment, Repeat, Scalar, Schedule, Span, Term, Topic, World, limits,
};

pub struct ClockMove {
    /// `None` if the clock was unset.
    pub from: Option<Moment>,
}

/// A timer or a condition that is being set.
struct Subject {
    owner: EntityId,
    clock: Clock,
    /// As it is, in the spelling that it has.
    current: Fact,
    name: String,
    /// What its dice are rolled for, and whether in secret.
    reason: String,
    is_secret: bool,
}

impl Batch {
    pub(super) fn passes_turn(&self) -> bool {
        self.advance.as_ref().is_some_and(|advance| advance.trim().eq_ignore_ascii_case("next"))
    }
}

impl Run<'_, '_, '_> {
    pub(super) fn move_clock(&mut self, batch: &Batch) -> Result<Option<ClockMove>> {
        if batch.now.is_none() && batch.advance.is_none() {
            return Ok(None);
        }
        self.grant.require(Power::Play).at("advance")?;
        let mut world: World = self.edit.data().world()?;
        let from = world.clock.now;
        let to = match (&batch.now, &batch.advance) {
            (Some(moment), None) => world.clock.read(moment).at("now")?,
            (None, Some(_)) if batch.passes_turn() => match self.pass_turn().at("advance")? {
                true => world.clock.after(Advance::By(Span::ROUND)).at("advance")?,
                false => return Ok(Some(ClockMove { from })),
            },
            (None, Some(duration)) => {
                let advance =
                    Advance::parse(duration, |dice| self.roll(dice, "the time that passes", false)).at("advance")?;
                if let Advance::By(Span { rounds: rounds @ 1.., .. }) = advance {
                    self.pass_rounds(rounds)?;
                }
                world.clock.after(advance).at("advance")?
            }
            _ => refuse!(at = "advance", "now is given too.", hint = "Give one of them."),
        };
        world.clock.now = Some(to);
        if let Some(from) = from.filter(|&from| to < from) {
            self.grant.require(Power::Retcon).at("now")?;
            let [from, to] = [from, to].map(|moment| world.clock.show(moment));
            self.warnings
                .add(Concern::Time, format!("now turns the clock back, from {from} to {to}. Nothing else is undone."));
        }
        self.edit.put(&world)?;
        Ok(Some(ClockMove { from }))
    }

    /// Passes the turn on if the batch took its `holder` out of the fight, or felled the one that it had passed it to.
    pub(super) fn pass_dropped_turn(&mut self, batch: &Batch, holder: Option<EntityId>) -> Result<Option<ClockMove>> {
        let is_anew = batch.scene.as_ref().is_some_and(|scene| scene.title.is_some() || scene.order.is_some());
        let (Some(holder), Some(fight), false) = (holder, self.current_scene()?.and_then(|scene| scene.fight), is_anew)
        else {
            return Ok(None);
        };
        let able = ids(&self.able(&fight)?);
        let is_gone = fight.order.iter().all(|fighter| fighter.id != holder);
        if able.is_empty() || !(is_gone || batch.passes_turn() && !able.contains(&holder)) {
            return Ok(None);
        }
        let moved = self.move_clock(&Batch { advance: Some("next".into()), ..Batch::default() })?;
        self.keep_up()?;
        Ok(moved)
    }

    /// Returns those that it set or removed.
    pub(super) fn set_timers(&mut self, entity: &mut Entity, change: &Change) -> Result<Vec<Topic>> {
        let most = limits::ATTRIBUTES.max(entity.timers.len());
        let mut written = Vec::new();
        for (at, own) in change.timers.iter().flatten().enumerate() {
            let subject = self.subject(entity, change, &own.name, Topic::Timer).at(("timers", at))?;
            let schedule = self.schedule(entity, &subject, own).at(("timers", at))?;
            written.push(self.set_timed(entity, &subject, Fact::Timer(subject.name.clone(), schedule), "timer"));
        }
        check_count(entity.timers.len(), most).at("timers")?;
        Ok(written)
    }

    /// Returns those that it set or removed.
    pub(super) fn set_conditions(&mut self, entity: &mut Entity, change: &Change) -> Result<Vec<Topic>> {
        let most = limits::ATTRIBUTES.max(entity.conditions.len());
        let mut written = Vec::new();
        for (at, own) in change.conditions.iter().flatten().enumerate() {
            let subject = self.subject(entity, change, &own.name, Topic::Condition).at(("conditions", at))?;
            let term = self.term(&subject, own).at("for").at(("conditions", at))?;
            written.push(self.set_timed(entity, &subject, Fact::Condition(subject.name.clone(), term), "condition"));
        }
        check_count(entity.conditions.len(), most).at("conditions")?;
        Ok(written)
    }

    fn subject(&self, entity: &Entity, change: &Change, name: &str, topic: fn(String) -> Topic) -> Result<Subject> {
        let topic = topic(not_blank(name).at("name")?);
        let current = entity.fact(&topic, Face::Truth);
        let name = current.topic().to_string();
        Ok(Subject {
            owner: entity.id,
            clock: self.edit.data().world()?.clock,
            reason: format!("{name} of {}", entity.name),
            is_secret: change.hides_from_players(entity, entity.hidden_on(&topic).is_some())?,
            current,
            name,
        })
    }

    fn set_timed(&mut self, entity: &mut Entity, subject: &Subject, fact: Fact, what: &str) -> Topic {
        if fact.is_unset() && subject.current.is_unset() {
            self.warnings
                .add(Concern::Time, format!("{} has no {what} \"{}\" to remove.", entity.label(), subject.name));
        }
        let topic = fact.topic();
        entity.set_fact(fact);
        topic
    }

    fn duration(&mut self, subject: &Subject, given: &str) -> Result<Advance> {
        Advance::parse(given, |dice| {
            let total = self.roll(dice, &subject.reason, subject.is_secret)?;
            self.tray.was_for(subject.owner);
            Ok(total)
        })
    }

    fn after(&mut self, subject: &Subject, advance: Advance) -> Result<Moment> {
        self.warn_without_clock(subject);
        subject.clock.after(advance)
    }

    fn warn_without_clock(&mut self, subject: &Subject) {
        if subject.clock.now.is_none() {
            let message = format!(
                "The clock is not set, so \"{}\" counts from {}. Start the clock with now or advance.",
                subject.name,
                Moment::default()
            );
            self.warnings.add(Concern::Time, message);
        }
    }

    fn term(&mut self, subject: &Subject, change: &ConditionChange) -> Result<Option<Term>> {
        match (&change.lasts, change.remove == Some(true)) {
            (Some(_), true) => refuse!("remove is given too.", hint = "Give one of them."),
            (Some(duration), false) => {
                let advance = self.duration(subject, duration)?;
                Ok(Some(Term::Until(self.after(subject, advance)?)))
            }
            (None, false) => Ok(Some(Term::Open)),
            (None, true) => Ok(None),
        }
    }

    fn schedule(&mut self, entity: &Entity, subject: &Subject, change: &TimerChange) -> Result<Option<Schedule>> {
        // A change of a timer that repeats keeps what it does not mention.
        let old = match &subject.current {
            Fact::Timer(_, Some(Schedule { at, repeat: Some(repeat) })) => Some((*at, repeat)),
            _ => None,
        };
        let every = change.every.as_ref().map(|every| self.duration(subject, every)).transpose().at("every")?;
        let at = match (&change.after, &change.at, every, change.remove == Some(true)) {
            (Some(duration), None, _, false) => {
                let advance = self.duration(subject, duration).at("in")?;
                self.after(subject, advance).at("in")?
            }
            (None, Some(moment), _, false) => {
                if every.is_some() {
                    self.warn_without_clock(subject);
                }
                subject.clock.read(moment).at("at")?
            }
            (None, None, Some(every), false) => match old {
                Some((at, _)) => at,
                None => self.after(subject, every).at("every")?,
            },
            (None, None, _, true) => return Ok(None),
            _ => refuse!(at = "in", "Give \"{}\" exactly one of in, at and remove.", subject.name),
        };
        let upkeep = upkeep(entity, change)?;
        if let Some((name, _)) = upkeep
            .as_ref()
            .filter(|(name, amount)| entity.attribute(name).is_none() && amount.is_below(&Scalar::Integer(0)))
        {
            let message = format!(
                "{} has no \"{name}\" yet, so \"{}\" will count it down from 0. Check the name.",
                entity.label(),
                subject.name
            );
            self.warnings.add(Concern::Number, message);
        }
        let upkeep = upkeep.or_else(|| old?.1.upkeep.clone());
        let every = match every {
            Some(Advance::By(span)) if span == Span::default() => {
                refuse!(at = "every", "It must be at least a second.")
            }
            Some(Advance::By(span)) => subject.clock.after(Advance::By(span)).map(|_| span).at("every")?,
            Some(Advance::Until(_)) => Span::DAY,
            None => match old {
                Some((_, repeat)) => repeat.every,
                None if upkeep.is_some() => {
                    refuse!(at = "every", "attribute and add need it.", hint = "Give, say, \"1 day\".")
                }
                None => return Ok(Some(Schedule { at, repeat: None })),
            },
        };
        Ok(Some(Schedule { at, repeat: Some(Repeat { every, first: at, upkeep }) }))
    }
}

fn upkeep(entity: &Entity, change: &TimerChange) -> Result<Option<(String, Scalar)>> {
    let (name, amount) = match (&change.attribute, &change.add) {
        (Some(name), Some(amount)) => (name.trim(), Scalar::parse(&amount.to_string())),
        (None, None) => return Ok(None),
        _ => refuse!(at = "add", "attribute and add go together.", hint = "Give both, or neither."),
    };
    let attribute = entity.attribute(name);
    if matches!(amount, Scalar::Text(_)) || attribute.is_some_and(|own| own.value.is_some() && !own.is_number()) {
        refuse!(at = "attribute", "{amount} cannot be added to \"{name}\", which must be a number.");
    }
    Ok(Some((attribute.map_or(name, |own| &own.name).into(), amount)))
}

fn check_count(count: usize, most: usize) -> Result<()> {
    if count > most {
        refuse!("The entity would have more than {}, the limit.", limits::ATTRIBUTES, hint = "Remove some.");
    }
    Ok(())
}
