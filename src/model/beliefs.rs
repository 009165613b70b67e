//! Hidden values as answers show them.

use serde_json::{Map, Value, json};

use super::clock::Clock;
use super::entity::Entity;
use super::facts::{Fact, Timer};
use super::id::Id;
use super::moment::Moment;

fn timer(name: &str, at: Option<Moment>, clock: &Clock) -> Value {
    json!({"name": name, "at": at.map(|at| clock.show(at))})
}

impl Timer {
    pub fn to_json(&self, clock: &Clock) -> Value {
        timer(&self.name, Some(self.at), clock)
    }
}

impl Entity {
    /// Facts about it under the keys that every kind of row shares, with null for unset.
    /// `active` and whereabouts are left to the caller.
    pub fn beliefs_json<'a>(&self, facts: impl IntoIterator<Item = &'a Fact>, clock: &Clock) -> Map<String, Value> {
        let mut row = Map::new();
        let (mut attributes, mut bounds, mut timers) = (Map::new(), Map::new(), Vec::new());
        for fact in facts {
            match fact {
                Fact::Status(text) | Fact::Role(text) => {
                    row.insert(fact.topic().to_string(), json!((!text.is_empty()).then_some(text)));
                }
                Fact::Attribute(believed) => {
                    attributes.insert(believed.name.clone(), believed.value_json());
                    if believed.is_bounded() || self.attribute(&believed.name).is_some_and(|truth| truth.is_bounded()) {
                        bounds.insert(believed.name.clone(), believed.bounds_json());
                    }
                }
                Fact::Timer(name, at) => timers.push(timer(name, *at, clock)),
                Fact::Active(_) | Fact::Whereabouts(_) => {}
            }
        }
        for (key, values) in [("attributes", attributes), ("bounds", bounds)] {
            row.extend((!values.is_empty()).then(|| (key.into(), values.into())));
        }
        row.extend((!timers.is_empty()).then(|| ("timers".into(), timers.into())));
        row
    }

    /// What players see in place of each hidden value.
    pub fn players_see(&self) -> impl Iterator<Item = &Fact> {
        self.hidden.iter().map(|hidden| &hidden.players_see)
    }

    pub fn told_to(&self, character: Id) -> impl Iterator<Item = &Fact> {
        self.hidden.iter().filter_map(move |hidden| hidden.told_to(character))
    }
}
