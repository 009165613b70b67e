//! The written forms of attributes, timers, the clock and hidden values, which both exports share.

use serde_json::{Map, Value, json};

use super::fields::{field, flag, squeezed, text_of};
use crate::base::error::{At, Result, refusal, refuse};
use crate::exchange::fields::list_of;
use crate::model::{
    Attribute, Calendar, Clock, Condition, Entity, EntityId, Fact, Hidden, Moment, Name, NewCalendar, NewMonth, Repeat,
    Scalar, Schedule, Span, Term, Timer, Whereabouts, Words, limits, text,
};

/// A value that has a written form.
pub trait Form: Sized {
    fn write(&self) -> Value;
    fn read(written: &Value) -> Result<Self>;
}

fn fields(written: &Value) -> Result<impl Iterator<Item = (&String, &Value)>> {
    if !written.is_object() && !written.is_null() {
        refuse!("It must be an object.");
    }
    Ok(written.as_object().into_iter().flatten())
}

impl Form for Option<Moment> {
    fn write(&self) -> Value {
        self.map(|moment| moment.to_string()).into()
    }

    fn read(written: &Value) -> Result<Self> {
        let given = text_of(written);
        (!given.is_empty()).then(|| Clock::default().read(&given)).transpose()
    }
}

impl Form for Clock {
    fn write(&self) -> Value {
        let calendar = self.calendar.as_ref().map(|own| json!(own.written()));
        let parts = [("now", self.now.write()), ("calendar", calendar.into())];
        parts.into_iter().filter(|(_, part)| !part.is_null()).collect()
    }

    fn read(written: &Value) -> Result<Self> {
        let (calendar, mut clock) = (field(written, &["calendar"]), Self::default());
        if !calendar.is_null() {
            clock.calendar = Some(Calendar::new(read_calendar(calendar), None).at("calendar")?);
        }
        let now = text_of(field(written, &["now"]));
        clock.now = (!now.is_empty()).then(|| clock.read(&now)).transpose().at("now")?;
        Ok(clock)
    }
}

fn given(owner: &Value, key: &str) -> Option<String> {
    Some(text_of(field(owner, &[key]))).filter(|text| !text.is_empty())
}

fn read_calendar(written: &Value) -> NewCalendar {
    let whole = |owner: &Value, key: &str| Scalar::parse(&given(owner, key)?).to_string().parse().ok();
    let month = |month: &Value| NewMonth {
        name: Name(given(month, "name").unwrap_or_default()),
        days: whole(month, "days").unwrap_or(0),
        leap_every: whole(month, "leapevery"),
    };
    let list = |key: &str| field(written, &[key]).as_array();
    NewCalendar {
        months: list("months").map(|months| months.iter().map(month).collect()),
        gregorian: flag(field(written, &["gregorian"])),
        first_day: given(written, "firstday"),
        weekdays: list("weekdays").map(|names| names.iter().map(|name| Name(text_of(name))).collect()),
        era: given(written, "era").map(Name),
        round: given(written, "round"),
    }
}

/// YAML hands over a number with a point as text.
fn scalar(written: &Value, text_may_be_number: bool) -> Scalar {
    match written {
        Value::String(text) if text_may_be_number => Scalar::parse(text),
        Value::String(text) => Scalar::Text(text.clone()),
        other => Scalar::parse(&other.to_string()),
    }
}

fn write_attribute(attribute: &Attribute) -> Value {
    if let Some(value) = attribute.value.as_ref().filter(|_| !attribute.is_bounded()) {
        return value.to_json();
    }
    let parts = [("value", &attribute.value), ("min", &attribute.min), ("max", &attribute.max)];
    parts.into_iter().filter_map(|(key, part)| Some((key, part.as_ref()?.to_json()))).collect()
}

/// Whether an object is a value with its bounds, and not a value that happens to be an object.
pub fn is_bounded(written: &Value) -> bool {
    written.as_object().is_some_and(|parts| parts.keys().all(|key| ["value", "min", "max"].contains(&key.as_str())))
}

pub fn read_attribute(name: &str, written: &Value, text_may_be_number: bool) -> Attribute {
    if !is_bounded(written) {
        return Attribute {
            value: (!written.is_null()).then(|| scalar(written, text_may_be_number)),
            ..Attribute::unset(name)
        };
    }
    let bound = |key: &str| Some(scalar(&written[key], true)).filter(|bound| !matches!(bound, Scalar::Text(_)));
    let value = (!written["value"].is_null()).then(|| scalar(&written["value"], text_may_be_number));
    Attribute { name: name.into(), value, min: bound("min"), max: bound("max") }
}

impl Form for Vec<Attribute> {
    fn write(&self) -> Value {
        self.iter().map(|attribute| (attribute.name.clone(), write_attribute(attribute))).collect()
    }

    fn read(written: &Value) -> Result<Self> {
        let set = fields(written)?.filter(|(_, value)| !value.is_null());
        Ok(set.map(|(name, value)| read_attribute(name, value, false)).collect())
    }
}

/// A moment, or an object if it repeats.
impl Form for Option<Schedule> {
    fn write(&self) -> Value {
        let Some(Schedule { at, repeat: Some(repeat) }) = self else { return self.as_ref().map(|own| own.at).write() };
        let mut written =
            json!({"at": at.to_string(), "every": repeat.every.to_string(), "since": repeat.first.to_string()});
        if let Some((attribute, amount)) = &repeat.upkeep {
            written["attribute"] = json!(attribute);
            written["add"] = amount.to_json();
        }
        written
    }

    fn read(written: &Value) -> Result<Self> {
        if !written.is_object() {
            return Ok(Option::<Moment>::read(written)?.map(|at| Schedule { at, repeat: None }));
        }
        let moment = |key: &str| Option::<Moment>::read(field(written, &[key])).at(key);
        let at = moment("at")?.ok_or_else(|| refusal!(at = "at", "It is missing."))?;
        let upkeep = match (given(written, "attribute"), scalar(field(written, &["add"]), true)) {
            (Some(_), Scalar::Text(_)) => refuse!(at = "add", "It must be a number."),
            (attribute, amount) => attribute.map(|name| (name, amount)),
        };
        let every = given(written, "every").map(|every| Span::fixed(&every)).transpose().at("every")?;
        let first = moment("since")?.unwrap_or(at);
        Ok(Some(Schedule { at, repeat: every.map(|every| Repeat { every, first, upkeep }) }))
    }
}

/// Its end, or `true` if it has none.
impl Form for Option<Term> {
    fn write(&self) -> Value {
        if *self == Some(Term::Open) { true.into() } else { self.and_then(Term::end).write() }
    }

    fn read(written: &Value) -> Result<Self> {
        match flag(written) {
            Some(is_there) => Ok(is_there.then_some(Term::Open)),
            None => Ok(Option::<Moment>::read(written)?.map(Term::Until)),
        }
    }
}

/// The timers or conditions of an object that has them by name.
fn read_named<T: Form>(written: &Value, fact: fn(String, T) -> Fact) -> Result<Vec<Fact>> {
    let mut facts = Vec::new();
    for (name, value) in fields(written)? {
        if name.trim().is_empty() || name.chars().count() > limits::NAME {
            refuse!("A name must have from 1 to {} characters.", limits::NAME);
        }
        facts.push(fact(name.trim().into(), T::read(value).at(name.as_str())?));
    }
    Ok(facts)
}

fn owner_of(facts: Vec<Fact>) -> Entity {
    let mut owner = Entity::default();
    facts.into_iter().for_each(|fact| owner.set_fact(fact));
    owner
}

impl Form for Vec<Timer> {
    fn write(&self) -> Value {
        self.iter().map(|timer| (timer.name.clone(), Some(timer.schedule.clone()).write())).collect()
    }

    fn read(written: &Value) -> Result<Self> {
        Ok(owner_of(read_named(written, Fact::Timer)?).timers)
    }
}

impl Form for Vec<Condition> {
    fn write(&self) -> Value {
        self.iter().map(|condition| (condition.name.clone(), Some(condition.term).write())).collect()
    }

    fn read(written: &Value) -> Result<Self> {
        Ok(owner_of(read_named(written, Fact::Condition)?).conditions)
    }
}

/// `pointer` is how the file names an entity, here and below.
pub fn write_facts<'a>(facts: impl IntoIterator<Item = &'a Fact>, pointer: &impl Fn(EntityId) -> Value) -> Value {
    let mut written = Value::from(Map::new());
    for fact in facts {
        match fact {
            Fact::Status(status) => written["status"] = json!(status),
            Fact::Role(role) => written["role"] = json!(role),
            Fact::Active(active) => written["active"] = json!(active),
            Fact::Whereabouts(Whereabouts { holder: Some(holder), .. }) => written["holder"] = pointer(*holder),
            Fact::Whereabouts(Whereabouts { location, .. }) => {
                written["location"] = location.map(pointer).into();
            }
            Fact::Attribute(attribute) => written["attributes"][&attribute.name] = write_attribute(attribute),
            Fact::Timer(name, schedule) => written["timers"][name] = schedule.write(),
            Fact::Condition(name, term) => written["conditions"][name] = term.write(),
            Fact::Words(list, words) => written[list.as_str()] = json!(words),
        }
    }
    written
}

pub fn read_facts(written: &Value, pointer: &impl Fn(&Value) -> Option<EntityId>) -> Result<Vec<Fact>> {
    let mut facts = Vec::new();
    for (key, value) in fields(written)? {
        let text = || value.as_str().map_or_else(|| text_of(value), Into::into);
        match squeezed(key).as_str() {
            "status" => facts.push(Fact::Status(text())),
            "role" => facts.push(Fact::Role(text())),
            "active" => facts.push(Fact::Active(flag(value) != Some(false))),
            "location" => facts.push(Fact::Whereabouts(Whereabouts { location: pointer(value), holder: None })),
            "holder" => facts.push(Fact::Whereabouts(Whereabouts { location: None, holder: pointer(value) })),
            "attributes" => {
                facts.extend(
                    fields(value)
                        .at(key.as_str())?
                        .map(|(name, value)| Fact::Attribute(read_attribute(name, value, true))),
                );
            }
            "timers" => facts.extend(read_named(value, Fact::Timer).at(key.as_str())?),
            "conditions" => facts.extend(read_named(value, Fact::Condition).at(key.as_str())?),
            other => match Words::ALL.into_iter().find(|list| list.as_str() == other) {
                Some(list) => facts.push(Fact::Words(list, list_of(value))),
                None => refuse!(at = &*text::clip(key, 60), "No such value can be hidden."),
            },
        }
    }
    Ok(facts)
}

/// `[{character, sees}]`.
pub fn write_told(entity: &Entity, pointer: &impl Fn(EntityId) -> Value) -> Value {
    let row = |id: EntityId| json!({"character": pointer(id), "sees": write_facts(entity.told_to(id), pointer)});
    entity.told_characters().into_iter().map(row).collect()
}

pub fn read_told(written: &Value, hidden: &mut [Hidden], pointer: &impl Fn(&Value) -> Option<EntityId>) -> Result<()> {
    for row in written.as_array().into_iter().flatten() {
        let Some(character) = pointer(field(row, &["character"])) else { continue };
        for fact in read_facts(field(row, &["sees"]), pointer)? {
            let topic = fact.topic();
            let value = hidden.iter_mut().find(|hidden| hidden.players_see.topic() == topic);
            value
                .ok_or_else(|| refusal!("A character was told \"{topic}\", which is not hidden."))?
                .tell(character, fact);
        }
    }
    Ok(())
}

fn read_id(written: &Value) -> Option<EntityId> {
    scalar(written, true).to_string().parse().ok()
}

impl Form for Vec<Hidden> {
    fn write(&self) -> Value {
        let owner = Entity { hidden: self.clone(), ..Entity::default() };
        let pointer = |id: EntityId| id.0.into();
        json!({"playersSee": write_facts(owner.players_see(), &pointer), "told": write_told(&owner, &pointer)})
    }

    fn read(written: &Value) -> Result<Self> {
        if let Some((key, _)) =
            fields(written)?.find(|(key, _)| !["playerssee", "told"].contains(&squeezed(key).as_str()))
        {
            refuse!("It has \"{}\", and can only have playersSee and told.", text::clip(key, 60));
        }
        let mut owner = Entity::default();
        for fact in read_facts(field(written, &["playerssee"]), &read_id).at("playersSee")? {
            owner.hide(fact);
        }
        read_told(field(written, &["told"]), &mut owner.hidden, &read_id).at("told")?;
        Ok(owner.hidden)
    }
}
