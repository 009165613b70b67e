//! Moving the clock, and setting timers.

use super::change::TimerChange;
use super::input::Batch;
use super::run::Run;
use crate::base::error::{At, Result, refuse};
use crate::campaign::grant::Power;
use crate::campaign::write::warnings::Concern;
use crate::campaign::write::worlds::not_blank;
use crate::model::{Advance, Clock, Entity, Face, Fact, Moment, Topic, World, limits};

pub struct ClockMove {
    /// `None` if the clock was unset.
    pub from: Option<Moment>,
}

/// An unset clock counts from its start.
fn after(clock: &Clock, duration: &str) -> Result<Moment> {
    clock.now.unwrap_or_default().after(Advance::parse(duration)?)
}

impl Run<'_, '_, '_> {
    pub(super) fn move_clock(&mut self, batch: &Batch) -> Result<Option<ClockMove>> {
        if batch.now.is_none() && batch.advance.is_none() {
            return Ok(None);
        }
        self.grant.require(Power::Play).at("advance")?;
        let mut world: World = self.edit.data().world()?;
        let to = match (&batch.now, &batch.advance) {
            (Some(moment), None) => world.clock.read(moment).at("now")?,
            (None, Some(duration)) => after(&world.clock, duration).at("advance")?,
            _ => refuse!(at = "advance", "now is given too.", hint = "Give one of them."),
        };
        let from = world.clock.now.replace(to);
        if let Some(from) = from.filter(|&from| to < from) {
            self.grant.require(Power::Retcon).at("now")?;
            let [from, to] = [from, to].map(|moment| world.clock.show(moment));
            self.warnings
                .add(Concern::Time, format!("now turns the clock back, from {from} to {to}. Nothing else is undone."));
        }
        self.edit.put(&world)?;
        Ok(Some(ClockMove { from }))
    }

    /// Returns those that it set or removed.
    pub(super) fn set_timers(&mut self, entity: &mut Entity, changes: &[TimerChange]) -> Result<Vec<Topic>> {
        if changes.is_empty() {
            return Ok(Vec::new());
        }
        let clock = self.reader().clock()?.clone();
        let most = limits::ATTRIBUTES.max(entity.timers.len());
        let mut written = Vec::new();
        for (at, change) in changes.iter().enumerate() {
            let timer = self.changed_timer(entity, &clock, change).at(("timers", at))?;
            written.push(timer.topic());
            entity.set_fact(timer);
        }
        if entity.timers.len() > most {
            refuse!(
                at = "timers",
                "The entity would have more than {}, the limit.",
                limits::ATTRIBUTES,
                hint = "Remove some."
            );
        }
        Ok(written)
    }

    fn changed_timer(&mut self, entity: &Entity, clock: &Clock, change: &TimerChange) -> Result<Fact> {
        // It keeps the spelling that it has.
        let current = entity.fact(&Topic::Timer(not_blank(&change.name).at("name")?), Face::Truth);
        let name = current.topic().to_string();
        let at = match (&change.after, &change.at, change.remove == Some(true)) {
            (Some(duration), None, false) => Some(after(clock, duration).at("in")?),
            (None, Some(moment), false) => Some(clock.read(moment).at("at")?),
            (None, None, true) => None,
            _ => refuse!(at = "in", "Give \"{name}\" exactly one of in, at and remove."),
        };
        if change.after.is_some() && clock.now.is_none() {
            let message = format!(
                "The clock is not set, so \"{name}\" counts from {}. Start the clock with now or advance.",
                Moment::default()
            );
            self.warnings.add(Concern::Time, message);
        } else if at.is_none() && current.is_unset() {
            self.warnings.add(Concern::Time, format!("{} has no timer \"{name}\" to remove.", entity.label()));
        }
        Ok(Fact::Timer(name, at))
    }
}
