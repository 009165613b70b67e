//! Setting attributes, adding to them, and keeping them within their bounds.

use super::change::AttributeChange;
use super::run::Run;
use crate::base::error::{At, Result, refusal, refuse};
use crate::campaign::write::warnings::Concern;
use crate::campaign::write::worlds::not_blank;
use crate::model::{Attribute, Entity, Fact, Scalar, Topic, limits, text};

const ZERO: Scalar = Scalar::Integer(0);

impl Run<'_, '_, '_> {
    /// Returns those that were set or removed. `before` is the entity before the change.
    pub(super) fn set_attributes(
        &mut self,
        before: Option<&Entity>,
        entity: &mut Entity,
        changes: &[AttributeChange],
    ) -> Result<Vec<Topic>> {
        let most = limits::ATTRIBUTES.max(entity.attributes.len());
        let mut written = Vec::new();
        for (at, change) in changes.iter().enumerate() {
            let attribute = self.changed_attribute(entity, change).at(("attributes", at))?;
            let is_new = entity.attribute(&attribute.name).is_none() && !attribute.is_unset();
            if let Some(before) = before.filter(|_| is_new && change.remove != Some(true)) {
                self.warnings.check_new_attribute(before, &attribute.name);
            }
            written.push(Topic::Attribute(attribute.name.clone()));
            entity.set_fact(Fact::Attribute(attribute));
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

    fn changed_attribute(&mut self, entity: &Entity, change: &AttributeChange) -> Result<Attribute> {
        let name = not_blank(&change.name).at("name")?;
        // One that this change has removed may come back in another spelling.
        let is_hidden = entity.hidden_on(&Topic::Attribute(name.clone())).is_some();
        let existing = entity.attribute(&name).filter(|attribute| !attribute.is_unset() || is_hidden);
        let mut attribute = existing.cloned().unwrap_or_else(|| Attribute::unset(&name));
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
        match (&change.value, &change.add, change.remove == Some(true)) {
            (Some(value), None, false) => attribute.value = Some(Scalar::parse(value)),
            (None, Some(amount), false) => self.add(entity, &mut attribute, amount)?,
            (None, None, false) if sets_bounds => {}
            (None, None, true) if !sets_bounds => return Ok(Attribute::unset(&attribute.name)),
            _ => refuse!(
                at = "value",
                "Give \"{name}\" exactly one of value, add and remove. min and max go alone, or beside value or add."
            ),
        }
        self.keep_within_bounds(entity, &mut attribute);
        Ok(attribute)
    }

    fn add(&mut self, entity: &Entity, attribute: &mut Attribute, amount: &serde_json::Number) -> Result<()> {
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
        let sum = sum.ok_or_else(|| {
            refusal!(at = "add", "The sum for \"{name}\" overflows.", hint = "Give it a value instead.")
        })?;
        if sum.is_below(&ZERO) && !current.is_below(&ZERO) {
            let owner = entity.label();
            if attribute.value.is_none() {
                let message = format!(
                    "{owner} had no \"{name}\", so add made it from 0: {sum}. Check the name, or give it a value."
                );
                self.warnings.add(Concern::Number, message);
            } else if attribute.min.is_none() {
                self.warnings.add(
                    Concern::Number,
                    format!("\"{name}\" of {owner} is now below zero: {sum}. A min would stop it."),
                );
            }
        }
        attribute.value = Some(sum);
        Ok(())
    }

    fn keep_within_bounds(&mut self, entity: &Entity, attribute: &mut Attribute) {
        let Some(value) = &mut attribute.value else { return };
        let (bound, which, how) = match (&attribute.min, &attribute.max) {
            (Some(min), _) if value.is_below(min) => (min, "min", "under"),
            (_, Some(max)) if max.is_below(value) => (max, "max", "over"),
            _ => return,
        };
        let by = value.distance(bound).map_or_else(|| "far".into(), |distance| distance.to_string());
        let name = &attribute.name;
        let owner = entity.label();
        self.warnings.add(
            Concern::Number,
            format!("\"{name}\" of {owner} stops at its {which}, {bound}: {value} is {by} {how} it."),
        );
        *value = bound.clone();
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
