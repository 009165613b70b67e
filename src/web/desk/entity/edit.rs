//! An entity's whole form. Only what was changed in it is written.

use serde_json::{Map, Value, json};

use super::common::{about, subject};
use crate::base::error::{At, Result, refuse};
use crate::model::{Advance, Attribute, Entity, EntityId, Kind, Scalar, Timestamp};
use crate::web::desk::batch;
use crate::web::form::{Control, Editor, Field, Plan, Sheet, Typed};
use crate::web::page::Page;

pub const EDIT: Editor = Editor { sheet, plan };

/// For new attributes, and for new timers.
const BLANK_ROWS: usize = 2;

/// The one that is edited, or a new one with ID 0.
fn entity_of(page: &Page) -> Result<Entity> {
    let kind = Kind::parse(page.visit.text("kind")).unwrap_or(Kind::Character);
    if page.visit.id == 0 {
        Ok(Entity::new(EntityId::default(), kind, String::new(), Timestamp::default()))
    } else {
        subject(page)
    }
}

/// A field is named after its attribute, so that it is still that one's if others come or go.
fn key(part: &str, name: &str) -> String {
    format!("{part} of {}", name.replace(['\n', '\r'], " "))
}

fn sheet(page: &Page) -> Result<Sheet> {
    let (entity, kinds) = (entity_of(page)?, Kind::ALL.map(|kind| (kind.as_str(), kind.as_str())));
    let holders: &[Kind] =
        if entity.kind == Kind::Item { &[Kind::Character, Kind::Location, Kind::Item] } else { &[Kind::Location] };
    let mut fields = vec![
        Field::new("name", "Name", Control::Line, &entity.name).narrow(),
        Field::choice("kind", "Kind", &kinds, entity.kind.as_str()).narrow(),
        Field::new("description", "Description", Control::Text(8), &entity.description).hint("Players can read this"),
        Field::new("gmNotes", "Game master’s notes", Control::Text(5), &entity.gm_notes).hint("Players never see this"),
        Field::new("role", "Role", Control::Line, &entity.role).narrow(),
        Field::new("status", "Status", Control::Line, &entity.status).narrow(),
        batch::name_field(page, ("where", "Where"), holders, entity.container())?.hint("Its place, or who carries it"),
        Field::check("active", "Active", entity.active).narrow(),
        Field::check("pinned", "Pinned", entity.pinned).narrow(),
        Field::check("secret", "Secret", entity.secret).narrow(),
        batch::characters_field(page, "knownBy", "Known by, while secret", &entity.known_by)?.narrow(),
        Field::new("aliases", "Also called", Control::Text(2), &entity.aliases.join("\n"))
            .hint("One on each line")
            .narrow(),
        Field::new("tags", "Tags", Control::Text(2), &entity.tags.join("\n")).hint("One on each line").narrow(),
    ];
    fields.extend(attribute_fields(&entity));
    fields.push(Field::group("Conditions").hint("Untick one to end it."));
    fields.extend(
        entity.conditions.iter().map(|own| Field::check(&key("condition", &own.name), &own.name, true).narrow()),
    );
    fields.push(Field::new("condition", "New condition", Control::Line, "").narrow());
    fields
        .push(Field::new("condition for", "It lasts", Control::Line, "").hint("Such as “2 rounds”, or empty").narrow());
    fields.push(
        Field::group("Timers")
            .hint("A moment such as “day 3 14:00”, or a duration such as “2 hours”. Empty a timer to remove it."),
    );
    for timer in &entity.timers {
        fields.push(Field::new(
            &key("moment", &timer.name),
            &timer.name,
            Control::Line,
            &timer.schedule.at.to_string(),
        ));
    }
    for row in 1..=BLANK_ROWS {
        fields.push(Field::new(&format!("timer {row}"), &format!("New timer {row}"), Control::Line, "").narrow());
        fields.push(
            Field::new(&format!("timer {row} moment"), &format!("Due, for timer {row}"), Control::Line, "").narrow(),
        );
    }
    if entity.id == EntityId::default() {
        return Ok(Sheet::new("New entity", format!("{}/desk", page.base), fields));
    }
    fields.push(
        Field::group("Off stage").hint("For status, role, active, whereabouts, attributes, conditions and timers."),
    );
    fields.push(Field::check("offStage", "Players do not see this change", false));
    fields.push(Field::check("seems", "Only players see this change, and the truth stays", false));
    fields.extend(
        entity
            .hidden_topics()
            .iter()
            .map(|topic| Field::check(&key("reveal", &topic.to_string()), &format!("Reveal the true {topic}"), false)),
    );
    fields.push(batch::characters_field(page, "tell", "Tell the truth to", &[])?);
    Ok(about(page, &entity, "Edit", fields))
}

fn attribute_fields(entity: &Entity) -> Vec<Field> {
    let mut fields = vec![Field::group("Attributes").hint("A number stops at its bounds. Empty a row to remove it.")];
    let bound = |bound: &Option<Scalar>| bound.as_ref().map(Scalar::to_string).unwrap_or_default();
    for Attribute { name, min, max, value } in entity.attributes.iter().filter(|attribute| !attribute.is_unset()) {
        let is_text = matches!(value, Some(Scalar::Text(_))) && min.is_none() && max.is_none();
        let own = Field::new(&key("value", name), name, Control::Line, &bound(value));
        fields.push(if is_text { own } else { own.narrow() });
        if !is_text {
            fields.push(Field::new(&key("min", name), &format!("Least {name}"), Control::Line, &bound(min)).narrow());
            fields.push(Field::new(&key("max", name), &format!("Most {name}"), Control::Line, &bound(max)).narrow());
        }
    }
    for row in 1..=BLANK_ROWS {
        let labels = [("", "New attribute"), (" value", "Value of attribute"), (" max", "Most of attribute")];
        fields.extend(labels.map(|(part, label)| {
            Field::new(&format!("attribute {row}{part}"), &format!("{label} {row}"), Control::Line, "").narrow()
        }));
    }
    fields
}

fn plan(page: &Page, typed: &Typed) -> Result<Plan> {
    let (entity, mut change) = (entity_of(page)?, Map::new());
    for name in ["name", "kind", "description", "gmNotes", "role", "status"] {
        let is_needed = entity.id == EntityId::default() && ["name", "kind"].contains(&name);
        change.extend(
            typed.changed(name).or(is_needed.then(|| typed.get(name))).map(|value| (name.into(), value.into())),
        );
    }
    for name in ["active", "pinned", "secret", "offStage", "seems"] {
        change.extend(typed.changed(name).map(|_| (name.into(), typed.is_on(name).into())));
    }
    for name in ["aliases", "tags"] {
        change.extend(typed.changed(name).map(|_| (name.into(), typed.lines(name).into())));
    }
    for name in ["knownBy", "tell"] {
        change.extend(typed.changed(name).map(|_| (name.into(), batch::references(typed, name).into())));
    }
    let hidden = entity.hidden_topics().into_iter().map(|topic| topic.to_string());
    let reveal = hidden.filter(|topic| typed.is_on(&key("reveal", topic))).map(Value::from).collect();
    for (name, list) in [
        ("attributes", attributes(&entity, typed)),
        ("conditions", conditions(&entity, typed)),
        ("timers", timers(&entity, typed)?),
        ("reveal", reveal),
    ] {
        change.extend((!list.is_empty()).then(|| (name.into(), list.into())));
    }
    change.extend(whereabouts(page, typed)?);
    if change.is_empty() {
        return Ok(batch::unchanged());
    }
    let target = if entity.id == EntityId::default() {
        json!({"action": "create", "ref": "new"})
    } else {
        json!({"action": "update", "entityId": entity.id})
    };
    change.extend(target.as_object().cloned().unwrap_or_default());
    batch::plan(page, json!({"changes": [change]}), "Saved.")
}

fn whereabouts(page: &Page, typed: &Typed) -> Result<Vec<(String, Value)>> {
    let Some(named) = typed.changed("where") else { return Ok(Vec::new()) };
    let mut fields =
        Vec::from_iter((page.visit.id != 0).then(|| ("clear".into(), json!(["location", "parent", "holder"]))));
    if !named.trim().is_empty() {
        let kinds: &[Kind] = if typed.get("kind") == "item" {
            &[Kind::Location, Kind::Character, Kind::Item]
        } else {
            &[Kind::Location]
        };
        let outer = page.reader.find(&batch::reference(named), kinds).at("where")?;
        let pointer = match outer.kind {
            Kind::Location if typed.get("kind") == "location" => "parentRef",
            Kind::Location => "locationRef",
            _ => "holderRef",
        };
        fields.push((pointer.into(), format!("#{}", outer.id).into()));
    }
    Ok(fields)
}

fn attributes(entity: &Entity, typed: &Typed) -> Vec<Value> {
    let mut changes = Vec::new();
    for Attribute { name, .. } in &entity.attributes {
        let [value, min, max] = ["value", "min", "max"].map(|part| typed.changed(&key(part, name)));
        let bound = |typed: Option<&str>| {
            typed.map(|bound| if bound.trim().is_empty() { "none".to_owned() } else { bound.into() })
        };
        match value {
            Some("") => changes.push(json!({"name": name, "remove": true})),
            None if min.or(max).is_none() => {}
            _ => changes.push(json!({"name": name, "value": value, "min": bound(min), "max": bound(max)})),
        }
    }
    for row in 1..=BLANK_ROWS {
        let [name, value, max] = ["", " value", " max"].map(|part| typed.get(&format!("attribute {row}{part}")).trim());
        if [name, value, max] != [""; 3] {
            changes.push(json!({"name": name, "value": value, "max": max, "min": (!max.is_empty()).then_some("0")}));
        }
    }
    changes
}

fn conditions(entity: &Entity, typed: &Typed) -> Vec<Value> {
    let ended = entity.conditions.iter().filter(|own| typed.changed(&key("condition", &own.name)).is_some());
    let [name, lasts] = ["condition", "condition for"].map(|field| typed.get(field).trim());
    let new = ([name, lasts] != [""; 2]).then(|| json!({"name": name, "for": lasts}));
    ended.map(|own| json!({"name": own.name, "remove": true})).chain(new).collect()
}

fn timers(entity: &Entity, typed: &Typed) -> Result<Vec<Value>> {
    let old = entity
        .timers
        .iter()
        .filter_map(|timer| Some((timer.name.as_str(), typed.changed(&key("moment", &timer.name))?)));
    let new =
        (1..=BLANK_ROWS).map(|row| (typed.get(&format!("timer {row}")), typed.get(&format!("timer {row} moment"))));
    if let Some((name, _)) = new.clone().find(|(name, moment)| !name.is_empty() && moment.trim().is_empty()) {
        refuse!("Say when the new timer \"{name}\" is due.");
    }
    let timer = |(name, moment): (&str, &str)| match moment.trim() {
        "" => json!({"name": name, "remove": true}),
        duration if Advance::parse(duration, |_| Ok(1)).is_ok() => json!({"name": name, "in": duration}),
        moment => json!({"name": name, "at": moment}),
    };
    Ok(old.chain(new.filter(|row| *row != ("", ""))).map(timer).collect())
}
