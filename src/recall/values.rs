//! Attributes, timers and hidden values, in the shapes that the rows of all answers share.

use serde_json::{Map, Value};

use crate::base::lean::lean;
use crate::campaign::SceneView;
use crate::model::{Attribute, Clock, Entity, Fact, Repeat, Roll, Scalar, Schedule, Term, Timer, limits, text};

lean! {
    pub struct TimerAt { name: String, at: Option<String>;
        #[serde(flatten)] repeat: Repeats,
    }

    pub struct Repeats {;
        every: String,
        attribute: String,
        add: Option<Value>,
    }

    pub struct ConditionRow {
        name: String;
        until: Option<String>,
        /// In a belief: it is not believed to be there.
        absent: bool,
    }

    pub struct TurnRow {
        round: u64,
        now: String,
        order: Vec<String>;
    }

    /// A roll as data, which no summary can imitate.
    pub struct RollFacts { notation: String, total: Option<i64>; success: Option<bool>, reason: String, by: String,
        result: Option<String>, }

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
        conditions: Vec<ConditionRow>,
        #[serde(flatten)]
        words: Map<String, Value>,
    }
}

impl TimerAt {
    pub fn of(timer: &Timer, clock: &Clock) -> Self {
        let Schedule { at, repeat } = &timer.schedule;
        Self { name: timer.name.clone(), at: Some(clock.show(*at)), repeat: Repeats::of(repeat.as_ref()) }
    }
}

impl Repeats {
    pub fn of(repeat: Option<&Repeat>) -> Self {
        let Some(repeat) = repeat else { return Self::default() };
        let (attribute, add) = repeat.upkeep.as_ref().map(|(name, amount)| (name.clone(), amount.to_json())).unzip();
        Self { every: repeat.every.to_string(), attribute: attribute.unwrap_or_default(), add }
    }
}

impl ConditionRow {
    fn of(name: &str, term: Option<Term>, clock: &Clock) -> Self {
        Self { name: name.into(), until: term.and_then(Term::end).map(|end| clock.show(end)), absent: term.is_none() }
    }

    pub fn all(entity: &Entity, clock: &Clock) -> Vec<Self> {
        entity.conditions.iter().map(|own| Self::of(&own.name, Some(own.term), clock)).collect()
    }
}

impl TurnRow {
    /// `None` outside a fight.
    pub fn of(view: &SceneView, name: impl Fn(&Entity) -> String) -> Option<Self> {
        let (round, fighters) = view.turn_order()?;
        let now = name(fighters.iter().find(|(_, has_turn)| *has_turn)?.0);
        Some(Self { round, now, order: fighters.iter().map(|(fighter, _)| name(fighter)).collect() })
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
            result: roll.table.as_ref().map(|table| text::clip(&table.result, limits::NAME).into()),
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
                Fact::Timer(name, schedule) => beliefs.timers.push(match schedule.clone() {
                    Some(schedule) => TimerAt::of(&Timer { name: name.clone(), schedule }, clock),
                    None => TimerAt { name: name.clone(), ..TimerAt::default() },
                }),
                Fact::Condition(name, term) => beliefs.conditions.push(ConditionRow::of(name, *term, clock)),
                Fact::Words(list, words) => _ = beliefs.words.insert(list.as_str().into(), words.clone().into()),
                Fact::Active(_) | Fact::Whereabouts(_) => {}
            }
        }
        beliefs
    }
}
