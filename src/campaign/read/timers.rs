//! Timers by their moment. Any number of them costs the same to read.

use std::ops::Range;

use super::listing::{Stream, merged};
use super::reader::Reader;
use crate::base::error::{Error, Result};
use crate::model::{Entity, EntityId, Face, Fact, Moment, Repeat, Sort, Topic};
use crate::store::{Index, Listed, Side, timer_key, timer_of_key};

pub struct Reminder {
    pub entity: EntityId,
    pub entity_name: String,
    pub name: String,
    pub at: Moment,
    pub repeat: Option<Repeat>,
    /// How often a repeating one came in one write.
    pub times: Option<u64>,
    /// Players do not see it.
    pub secret: bool,
}

/// The earliest of some timers.
#[derive(Default)]
pub struct Reminders {
    pub first: Vec<Reminder>,
    pub total: usize,
}

fn just_after(moment: Option<Moment>) -> Moment {
    moment.map_or_else(Moment::default, |moment| Moment::from_seconds(moment.seconds() + 1))
}

impl Reader<'_> {
    /// The timers that the clock has reached since it showed `since`.
    pub fn due(&self, since: Option<Moment>, most: usize) -> Result<Reminders> {
        let span = just_after(since)..just_after(self.clock()?.now);
        let first = self.timers(span.clone(), most)?;
        let total = if first.len() < most {
            first.len()
        } else {
            self.count_before(span.end)? - self.count_before(span.start)?
        };
        Ok(Reminders { first, total })
    }

    /// The nearest timers that the clock has not reached.
    pub fn upcoming(&self, most: usize) -> Result<Vec<Reminder>> {
        self.timers(just_after(self.clock()?.now)..just_after(Some(Moment::LAST)), most)
    }

    pub fn timer_count(&self) -> Result<usize> {
        self.count_before(just_after(Some(Moment::LAST)))
    }

    /// The index has a character's secret and retold entities in the wrong way, if at all.
    fn unindexed_entities(&self) -> Result<Vec<Entity>> {
        let mut entities: Vec<Entity> = self.retold.clone();
        let known = self.view.known[Sort::Entity].iter().copied().map(EntityId);
        for id in known.filter(|id| !self.view.told_of.contains(id)) {
            entities.extend(self.stored_in_view(id)?.filter(|entity| entity.secret));
        }
        Ok(entities)
    }

    fn indexed_secrecies(&self) -> &'static [bool] {
        if self.view.has_all(Sort::Entity, true) { &[false, true] } else { &[false] }
    }

    fn timers(&self, span: Range<Moment>, most: usize) -> Result<Vec<Reminder>> {
        // Its own are in its row.
        if self.is_mind() {
            return Ok(Vec::new());
        }
        let mut streams: Vec<Stream<Listed>> = Vec::new();
        for side in Side::seen_in(self.view.face()) {
            for &secret in self.indexed_secrecies() {
                let listed =
                    self.data.listed_from(Index::Timers.whole().side(side, secret), &timer_key(span.start, ""))?;
                streams.push(Box::new(
                    listed.filter(|entry| !entry.as_ref().is_ok_and(|entry| self.view.told_of.contains(&entry.id))),
                ));
            }
        }
        let mut others = Vec::new();
        for entity in self.unindexed_entities()? {
            let timers = entity.timers_in(self.view.face()).into_iter().filter(|timer| timer.schedule.at >= span.start);
            others
                .extend(timers.map(|timer| Listed { text: timer_key(timer.schedule.at, &timer.name), id: entity.id }));
        }
        others.sort_unstable();
        streams.push(Box::new(others.into_iter().map(Ok)));

        let mut reminders = Vec::new();
        for entry in merged(streams).take(most) {
            let Listed { text, id } = entry?;
            let (at, name) = timer_of_key(&text).ok_or_else(|| Error::Damaged("a timer has no moment".into()))?;
            if at >= span.end {
                break;
            }
            let entity: Entity = self.data.require(id)?;
            let topic = Topic::Timer(name.into());
            let timer = entity.fact(&topic, self.view.face());
            let secret = entity.secret || timer != entity.fact(&topic, Face::Players);
            let repeat = if let Fact::Timer(_, Some(schedule)) = timer { schedule.repeat } else { None };
            reminders.push(Reminder {
                entity: id,
                entity_name: entity.name,
                name: name.into(),
                at,
                repeat,
                times: None,
                secret,
            });
        }
        Ok(reminders)
    }

    fn count_before(&self, end: Moment) -> Result<usize> {
        let count =
            |entity: &Entity, face: Face| entity.timers_in(face).iter().filter(|timer| timer.schedule.at < end).count();
        let mut total = self.data.count_timers(end, self.view.face(), self.indexed_secrecies())? as usize;
        for entity in self.unindexed_entities()? {
            total += count(&entity, self.view.face());
            total = total.saturating_sub(if entity.secret { 0 } else { count(&entity, Face::Players) });
        }
        Ok(total)
    }
}
