//! What the clock does by itself in a batch, and what the batch has used up.

use super::run::{Notice, Run};
use super::time::ClockMove;
use crate::base::error::Result;
use crate::campaign::read::timers::{Reminder, Reminders};
use crate::model::{Entity, Face, Fact, Moment, Topic, limits};
use crate::store::{Index, timer_key};

fn is_hidden(entity: &Entity, topic: &Topic) -> bool {
    entity.secret || entity.fact(topic, Face::Truth) != entity.fact(topic, Face::Players)
}

impl Notice {
    fn of(entity: &Entity, topic: &Topic) -> Self {
        let secret = is_hidden(entity, topic);
        Self { entity: entity.id, entity_name: entity.name.clone(), name: topic.to_string(), secret }
    }
}

impl Run<'_, '_, '_> {
    /// Repeats the timers and ends the conditions that the clock has reached.
    pub(super) fn keep_up(&mut self) -> Result<()> {
        let clock = self.edit.data().world()?.clock;
        let Some(now) = clock.now else { return Ok(()) };
        let reached = timer_key(Moment::from_seconds(now.seconds() + 1), "");
        let listed = self.edit.data().listed_before(Index::Upkeep.whole(), &reached)?;
        for id in listed.map(|entry| Ok(entry?.id)).collect::<Result<Vec<_>>>()? {
            let before: Entity = self.edit.data().require(id)?;
            let mut entity = before.clone();
            let recurrences = entity.pass_time(&clock)?;
            self.save(Some(&before), &mut entity)?;
            if !self.grant.sees_secrets() {
                continue;
            }
            let ended = before.conditions.iter().filter(|condition| !entity.conditions.contains(condition));
            self.ended.extend(ended.map(|condition| Notice::of(&before, &Topic::Condition(condition.name.clone()))));
            for own in recurrences {
                let secret = is_hidden(&before, &Topic::Timer(own.name.clone()));
                let (entity_name, times) = (entity.name.clone(), Some(own.times));
                self.repeated.push(Reminder {
                    entity: id,
                    entity_name,
                    name: own.name,
                    at: own.at,
                    repeat: None,
                    times,
                    secret,
                });
            }
        }
        Ok(())
    }

    /// `None` if the clock stood still, and reached nothing.
    pub(super) fn due(&mut self, moved: Option<ClockMove>) -> Result<Option<Reminders>> {
        let mut due = match moved {
            Some(moved) => self.writer().due(moved.from, limits::LIST)?,
            None if self.repeated.is_empty() => return Ok(None),
            None => Reminders::default(),
        };
        due.total += self.repeated.len();
        due.first.append(&mut self.repeated);
        due.first.sort_by_key(|reminder| reminder.at);
        due.first.truncate(limits::LIST);
        Ok(Some(due))
    }

    pub(super) fn note_spent(&mut self, before: &Entity, after: &Entity) {
        for attribute in after.attributes.iter().filter(|attribute| attribute.is_at_min()) {
            let key = (after.id, attribute.name.clone());
            if before.attribute(&attribute.name).is_some_and(|old| old.value != attribute.value)
                && !self.emptied.contains(&key)
            {
                self.emptied.push(key);
            }
        }
    }

    /// Those that the batch has not filled again.
    pub(super) fn spent(&self) -> Result<Vec<Notice>> {
        let mut spent = Vec::new();
        for (id, name) in &self.emptied {
            let topic = Topic::Attribute(name.clone());
            if let Some(entity) = self.writer().entity(*id)?
                && matches!(entity.fact(&topic, Face::Truth), Fact::Attribute(own) if own.is_at_min())
            {
                spent.push(Notice::of(&entity, &topic));
            }
        }
        Ok(spent)
    }
}
