//! Setting attributes, adding to them, and keeping them within their bounds.

use super::change::{AttributeChange, Change};
use super::run::Run;
use crate::base::error::{At, Error, Result, refusal, refuse};
use crate::campaign::write::warnings::{Concern, Warnings};
use crate::campaign::write::worlds::not_blank;
use crate::model::{Attribute, Entity, Face, Fact, Scalar, Topic, limits, text};

const ZERO: Scalar = Scalar::Integer(0);

impl Run<'_, '_, '_> {
    /// With each `roll` as the `add` that it came to.
    pub(super) fn with_dice_rolled(&mut self, entity: &Entity, change: &Change) -> Result<Change> {
        let mut rolled = change.clone();
        for (at, own) in rolled.attributes.iter_mut().flatten().enumerate() {
            let Some(notation) = own.roll.take() else { continue };
            let name = own.name.trim();
            if own.add.is_some() {
                return Err(not_one_way(name)).at(("attributes", at));
            }
            let is_unseen =
                entity.hidden_on(&Topic::Attribute(name.into())).is_some() && !players_see_a_number(entity, name);
            let secret = change.hides_from_players(entity, is_unseen)?;
            let total = self.roll(&notation, &format!("{name} of {}", entity.name), secret);
            own.add = Some(total.at("roll").at(("attributes", at))?.into());
            self.tray.was_for(entity.id);
        }
        Ok(rolled)
    }

    /// Returns those that were set or removed. `before` is the entity before the change.
    pub(super) fn set_attributes(
        &mut self,
        before: Option<&Entity>,
        entity: &mut Entity,
        changes: &[AttributeChange],
        in_the_open: bool,
    ) -> Result<Vec<Topic>> {
        let most = limits::ATTRIBUTES.max(entity.attributes.len());
        let mut written = Vec::new();
        let mut added = Vec::new();
        for (at, change) in changes.iter().enumerate() {
            let name = not_blank(&change.name).at("name").at(("attributes", at))?;
            let stored = entity.attribute(&name);
            // One that this change has removed may come back in another spelling.
            let old =
                stored.filter(|old| !old.is_unset() || entity.hidden_on(&Topic::Attribute(name.clone())).is_some());
            let old = old.cloned().unwrap_or_else(|| Attribute::unset(&name));
            if in_the_open && change.is_sum() && !old.is_number() && players_see_a_number(entity, &name) {
                // Only the beliefs have a number to add to.
                continue;
            }
            let attribute = changed(old, change, &entity.label(), self.warnings).at(("attributes", at))?;
            if stored.is_none() && !attribute.is_unset() {
                added.push(attribute.name.clone());
            }
            written.push(Topic::Attribute(attribute.name.clone()));
            entity.set_fact(Fact::Attribute(attribute));
        }
        if let Some(before) = before {
            self.warnings.check_new_attributes(before, &added);
        }
        if entity.attributes.len() > most
            && entity.attributes.iter().filter(|attribute| !attribute.is_unset()).count() > most
        {
            refuse!(
                at = "attributes",
                "The entity would have more than {}, the limit.",
                limits::ATTRIBUTES,
                hint = "Remove some."
            );
        }
        Ok(written)
    }
}

/// Where players see a number in place of a hidden one, a sum moves every belief as it moved the truth. Returns those.
pub(super) fn add_in_the_open(entity: &mut Entity, changes: &[AttributeChange]) -> Result<Vec<Topic>> {
    let mut open = Vec::new();
    for (at, change) in changes.iter().enumerate().filter(|(_, change)| change.is_sum()) {
        let topic = Topic::Attribute(change.name.trim().into());
        if !players_see_a_number(entity, change.name.trim()) {
            continue;
        }
        for belief in entity.beliefs_mut(&topic) {
            if let Fact::Attribute(believed) = belief
                && believed.is_number()
            {
                let own = change.within_reach_of(believed);
                *believed = changed(believed.clone(), &own, "", &mut Warnings::default()).at(("attributes", at))?;
            }
        }
        open.push(topic);
    }
    Ok(open)
}

fn players_see_a_number(entity: &Entity, name: &str) -> bool {
    matches!(entity.fact(&Topic::Attribute(name.into()), Face::Players), Fact::Attribute(seen) if seen.is_number())
}

fn changed(
    mut attribute: Attribute,
    change: &AttributeChange,
    owner: &str,
    warnings: &mut Warnings,
) -> Result<Attribute> {
    let name = attribute.name.clone();
    let sets_bounds = change.min.is_some() || change.max.is_some();
    set_bound(&mut attribute.min, change.min.as_deref()).at("min")?;
    set_bound(&mut attribute.max, change.max.as_deref()).at("max")?;
    if let (Some(min), Some(max)) = (&attribute.min, &attribute.max)
        && max.is_below(min)
    {
        refuse!(
            at = if change.min.is_some() { "min" } else { "max" },
            "The min of \"{name}\", {min}, would be above its max, {max}."
        );
    }
    match (&change.value, &change.add, &change.spend, change.remove == Some(true)) {
        (Some(value), None, None, false) => attribute.value = Some(value_for(&attribute, value).at("value")?),
        (None, Some(amount), None, false) => add(&mut attribute, amount, owner, warnings)?,
        (None, None, Some(price), false) => spend(&mut attribute, price, owner).at("spend")?,
        (None, None, None, false) if sets_bounds => {}
        (None, None, None, true) if !sets_bounds => return Ok(Attribute::unset(&attribute.name)),
        _ => return Err(not_one_way(&name)),
    }
    warn_of_minimum(&attribute, owner, warnings);
    attribute.keep_within_bounds();
    Ok(attribute)
}

fn value_for(attribute: &Attribute, given: &str) -> Result<Scalar> {
    let number = Some(Scalar::parse(given.trim())).filter(|value| !matches!(value, Scalar::Text(_)));
    let bound = || match given.trim().to_lowercase().as_str() {
        "max" | "full" => attribute.max.clone(),
        "min" => attribute.min.clone(),
        _ => None,
    };
    match number.or_else(bound) {
        Some(number) => Ok(number),
        None if !attribute.is_bounded() => Ok(Scalar::Text(given.into())),
        None => refuse!(
            "\"{}\" has bounds, so it must be a number, and not \"{}\".",
            attribute.name,
            text::clip(given, 60),
            hint = "\"max\" and \"min\" stand for the bounds that it has."
        ),
    }
}

fn add(attribute: &mut Attribute, amount: &serde_json::Number, owner: &str, warnings: &mut Warnings) -> Result<()> {
    let name = &attribute.name;
    let current = attribute.value.as_ref().unwrap_or(&ZERO);
    if let Scalar::Text(text) = current {
        refuse!(
            at = "add",
            "\"{name}\" is \"{}\", which is not a number.",
            text::clip(text, 60),
            hint = "Give it a value instead."
        );
    }
    let sum = current.checked_add(&Scalar::parse(&amount.to_string()));
    let sum = sum
        .ok_or_else(|| refusal!(at = "add", "The sum for \"{name}\" overflows.", hint = "Give it a value instead."))?;
    if sum.is_below(&ZERO) && !current.is_below(&ZERO) {
        if attribute.value.is_none() {
            let message =
                format!("{owner} had no \"{name}\", so add made it from 0: {sum}. Check the name, or give it a value.");
            warnings.add(Concern::Number, message);
        } else if attribute.min.is_none() {
            warnings
                .add(Concern::Number, format!("\"{name}\" of {owner} is now below zero: {sum}. A min would stop it."));
        }
    }
    attribute.value = Some(sum);
    Ok(())
}

fn not_one_way(name: &str) -> Error {
    refusal!(
        at = "value",
        "Give \"{name}\" exactly one of value, add, spend, roll and remove. min and max go alone, or beside one but remove."
    )
}

/// What can be spent of it.
fn means(attribute: &Attribute) -> Option<Scalar> {
    let above =
        attribute.value.as_ref().unwrap_or(&ZERO).checked_add(&attribute.min.as_ref().unwrap_or(&ZERO).negated()?)?;
    Some(if above.is_below(&ZERO) { ZERO } else { above })
}

fn spend(attribute: &mut Attribute, price: &serde_json::Number, owner: &str) -> Result<()> {
    let price = Scalar::parse(&price.to_string());
    let name = &attribute.name;
    if price.is_below(&ZERO) {
        refuse!("It cannot be negative.", hint = "For a gain, give add.");
    }
    let Some(means) = means(attribute) else {
        refuse!("\"{name}\" is \"{}\", which is not a number.", text::clip(&attribute.text(), 60));
    };
    if means.is_below(&price) {
        refuse!(
            "{owner} has only {means} \"{name}\" to spend, and not {price}.",
            hint = "Nothing was stored. Play out that there is not enough."
        );
    }
    let current = attribute.value.as_ref().unwrap_or(&ZERO);
    attribute.value =
        Some(price.negated().and_then(|cost| current.checked_add(&cost)).ok_or_else(|| refusal!("It overflows."))?);
    Ok(())
}

fn warn_of_minimum(attribute: &Attribute, owner: &str, warnings: &mut Warnings) {
    let Attribute { name, value: Some(value), min: Some(min), .. } = attribute else { return };
    if value.is_below(min) {
        let by = value.distance(min).map_or_else(|| "far".into(), |distance| distance.to_string());
        warnings
            .add(Concern::Number, format!("\"{name}\" of {owner} stops at its min, {min}: {value} is {by} under it."));
    }
}

impl AttributeChange {
    fn is_sum(&self) -> bool {
        self.add.is_some() || self.spend.is_some()
    }

    /// Only the truth decides whether there is enough. A belief pays what it has.
    fn within_reach_of(&self, believed: &Attribute) -> Self {
        let means = means(believed).unwrap_or(ZERO);
        match &self.spend {
            Some(price) if means.is_below(&Scalar::parse(&price.to_string())) => {
                Self { spend: means.to_json().as_number().cloned(), ..self.clone() }
            }
            _ => self.clone(),
        }
    }
}

fn set_bound(bound: &mut Option<Scalar>, given: Option<&str>) -> Result<()> {
    match given.map(|given| Scalar::parse(given.trim())) {
        None => {}
        Some(Scalar::Text(text)) if text.eq_ignore_ascii_case("none") => *bound = None,
        Some(Scalar::Text(text)) => {
            refuse!("It must be a number, or \"none\" to remove it, not \"{}\".", text::clip(&text, 60))
        }
        number => *bound = number,
    }
    Ok(())
}
