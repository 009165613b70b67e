//! Attributes, timers and hidden values, in the shapes that the rows of all answers share.

use serde_json::{Map, Value};

use crate::base::lean::lean;
use crate::model::{Attribute, Clock, Entity, Fact, Roll, Scalar, Timer, limits, text};

lean! {
    pub struct TimerAt { name: String, at: Option<String>; }

    /// A roll as data, which no summary can imitate.
    pub struct RollFacts { notation: String, total: Option<i64>; success: Option<bool>, reason: String, by: String, }

    pub struct Numbers {;
        /// `{"hp": 7, "mood": "grim"}`.
        attributes: Map<String, Value>,
        /// `{"hp": {"min": 0, "max": 22}}`.
        bounds: Map<String, Value>,
    }

    /// Each is left out unless it is hidden, and null if it is believed to be unset.
    pub struct Beliefs {;
        status: Option<Option<String>>,
        role: Option<Option<String>>,
        #[serde(flatten)]
        numbers: Numbers,
        timers: Vec<TimerAt>,
        #[serde(flatten)]
        words: Map<String, Value>,
    }
}

impl TimerAt {
    pub fn of(timer: &Timer, clock: &Clock) -> Self {
        Self { name: timer.name.clone(), at: Some(clock.show(timer.at)) }
    }
}

impl RollFacts {
    pub fn of(roll: &Roll) -> Self {
        Self {
            notation: roll.notation.clone(),
            total: roll.total,
            success: roll.success(),
            reason: text::clip(&text::printable(&roll.reason), limits::NAME).into(),
            by: roll.by().into(),
        }
    }
}

impl Numbers {
    pub fn of<'a>(attributes: impl IntoIterator<Item = &'a Attribute>) -> Self {
        let mut numbers = Self::default();
        for attribute in attributes {
            numbers.add(attribute, attribute.value.is_some(), attribute.is_bounded());
        }
        numbers
    }

    fn add(&mut self, attribute: &Attribute, with_value: bool, with_bounds: bool) {
        if with_value {
            self.attributes.insert(attribute.name.clone(), attribute.value.as_ref().map(Scalar::to_json).into());
        }
        if with_bounds {
            let ends = [("min", &attribute.min), ("max", &attribute.max)].into_iter();
            let set: Value = ends.filter_map(|(key, bound)| Some((key, bound.as_ref()?.to_json()))).collect();
            self.bounds.insert(attribute.name.clone(), attribute.is_bounded().then_some(set).into());
        }
    }
}

impl Beliefs {
    /// `active` and whereabouts differ between the kinds of row, and are left to the caller.
    pub fn of(entity: &Entity, facts: &[&Fact], clock: &Clock) -> Self {
        let mut beliefs = Self::default();
        let unless_empty = |text: &String| Some((!text.is_empty()).then(|| text.clone()));
        for fact in facts {
            match fact {
                Fact::Status(text) => beliefs.status = unless_empty(text),
                Fact::Role(text) => beliefs.role = unless_empty(text),
                Fact::Attribute(believed) => {
                    let truth_is_bounded = entity.attribute(&believed.name).is_some_and(Attribute::is_bounded);
                    beliefs.numbers.add(believed, true, believed.is_bounded() || truth_is_bounded);
                }
                Fact::Timer(name, at) => {
                    beliefs.timers.push(TimerAt { name: name.clone(), at: at.map(|at| clock.show(at)) });
                }
                Fact::Words(list, words) => _ = beliefs.words.insert(list.as_str().into(), words.clone().into()),
                Fact::Active(_) | Fact::Whereabouts(_) => {}
            }
        }
        beliefs
    }
}
