//! What passing time does to an entity. Each face runs by its own timers, so that none learns of another's.

use super::attribute::{Attribute, Scalar};
use super::clock::Clock;
use super::entity::Entity;
use super::facts::{Face, Fact, Topic};
use super::moment::Moment;
use super::text;
use super::timer::{Schedule, Timer};
use crate::base::error::Result;

/// Timers take turns so often, since a bound makes their order matter. The rest are summed.
const IN_ORDER: usize = 200;

/// A repeating timer that the clock has reached.
#[derive(PartialEq)]
pub struct Recurrence {
    pub name: String,
    /// The first of those times.
    pub at: Moment,
    pub times: u64,
}

impl Fact {
    /// When the clock changes it without being asked.
    fn acts_at(&self) -> Option<Moment> {
        match self {
            Self::Timer(_, Some(Schedule { at, repeat: Some(_) })) => Some(*at),
            Self::Condition(_, Some(term)) => term.end(),
            _ => None,
        }
    }
}

impl Entity {
    /// Its timers and conditions, in all faces.
    fn timed_facts(&self) -> impl Iterator<Item = Fact> {
        let timers = self.timers.iter().map(|timer| Fact::Timer(timer.name.clone(), Some(timer.schedule.clone())));
        let conditions = self.conditions.iter().map(|own| Fact::Condition(own.name.clone(), Some(own.term)));
        let believed = self.hidden.iter().flat_map(|hidden| hidden.facts().cloned());
        timers.chain(conditions).chain(believed)
    }

    /// The first moment at which [`Self::pass_time`] has something to do.
    pub fn next_upkeep(&self) -> Option<Moment> {
        self.timed_facts().filter_map(|fact| fact.acts_at()).min()
    }

    /// Ends conditions and repeats timers, up to the clock's moment. Returns the timers that came in truth.
    pub fn pass_time(&mut self, clock: &Clock) -> Result<Vec<Recurrence>> {
        let before = self.clone();
        let mut topics = Vec::new();
        for fact in before.timed_facts().filter(|fact| fact.acts_at().is_some_and(|at| Some(at) <= clock.now)) {
            if let Fact::Timer(_, Some(Schedule { repeat: Some(repeat), .. })) = &fact {
                topics.extend(repeat.upkeep.as_ref().map(|(attribute, _)| Topic::Attribute(attribute.clone())));
            }
            topics.push(fact.topic());
        }
        let run = |face: Face| {
            let mut seen = before.clone().into_face(face);
            let recurrences = seen.repeat_timers(clock, &before);
            seen.conditions.retain(|condition| condition.term.end().is_none_or(|end| Some(end) > clock.now));
            (seen, recurrences)
        };
        let (truth, recurrences) = run(Face::Truth);
        let others: Vec<(Face, Entity)> = before.faces().into_iter().skip(1).map(|face| (face, run(face).0)).collect();
        for topic in &topics {
            self.combine(&before, topic, |_, face| {
                let seen = others.iter().find(|(own, _)| *own == face).map_or(&truth, |(_, seen)| seen);
                Ok(seen.fact(topic, Face::Truth))
            })?;
            self.forget_if_void(topic);
        }
        Ok(recurrences)
    }

    /// Of one face of `whole`.
    fn repeat_timers(&mut self, clock: &Clock, whole: &Self) -> Vec<Recurrence> {
        let mut recurrences: Vec<Recurrence> = Vec::new();
        for step in 0..=IN_ORDER {
            let mut coming =
                self.timers.iter().filter(|timer| timer.schedule.repeat.is_some()).map(|timer| timer.schedule.at);
            let Some((first, now)) = coming.next().zip(clock.now).filter(|(first, now)| first <= now) else { break };
            // Until another comes, the times of one can be summed.
            let until = match coming.next().filter(|&second| second <= now && step < IN_ORDER) {
                Some(second) => first.max(Moment::from_seconds(second.seconds().saturating_sub(1))),
                None => now,
            };
            let reached: Vec<Timer> = self.timers.iter().filter(|timer| timer.schedule.at <= until).cloned().collect();
            let mut sums: Vec<(String, Scalar)> = Vec::new();
            for Timer { name, schedule: Schedule { at, repeat } } in reached {
                let Some(repeat) = repeat else { continue };
                let (count, next) = repeat.reach(clock, until);
                let times = 1 + count - repeat.reach(clock, at).0;
                if let Some((attribute, amount)) = &repeat.upkeep {
                    match sums.iter_mut().find(|(own, _)| text::same(own, attribute)) {
                        Some((_, sum)) => *sum = sum.plus_times(amount, times),
                        None => sums.push((attribute.clone(), Scalar::Integer(0).plus_times(amount, times))),
                    }
                }
                match recurrences.iter_mut().find(|own| own.name == name) {
                    Some(own) => own.times += times,
                    None => recurrences.push(Recurrence { name: name.clone(), at, times }),
                }
                self.set_fact(Fact::Timer(name, next.map(|at| Schedule { at, repeat: Some(repeat) })));
            }
            for (name, sum) in sums {
                let mut attribute = self.attribute(&name).cloned().unwrap_or_else(|| Attribute::unset(&name));
                // A face that has no number in place of a hidden one gets none.
                if attribute.is_number() || whole.hidden_on(&Topic::Attribute(name)).is_none() {
                    attribute.value = Some(attribute.value.unwrap_or(Scalar::Integer(0)).plus_times(&sum, 1));
                    attribute.keep_within_bounds();
                    self.set_fact(Fact::Attribute(attribute));
                }
            }
        }
        recurrences
    }
}
