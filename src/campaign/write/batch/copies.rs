//! Creating an entity like another, and several at once.

use super::change::Change;
use super::run::{Outcome, Run};
use crate::base::error::{At, Result, refusal, refuse};
use crate::base::pattern::pattern;
use crate::campaign::write::warnings::Concern;
use crate::campaign::write::worlds::not_blank;
use crate::model::schema::NewName;
use crate::model::{Entity, Face, Fact, Topic, Words, limits, text};
use crate::store::{Index, name_key};

impl Run<'_, '_, '_> {
    pub(super) fn create_all(&mut self, change: &Change) -> Result<Outcome> {
        let source = change.like.as_ref().map(|like| self.resolve(like, &[])).transpose().at("like")?;
        let kind = change.kind.or(source.as_ref().map(|source| source.kind));
        let kind =
            kind.ok_or_else(|| refusal!(at = "kind", "A create needs it: character, location, plot, note or item."))?;
        let mut blank = Entity::new(Default::default(), kind, String::new(), self.edit.now());
        if let Some(source) = &source {
            self.copy(source, &mut blank, change);
        }
        self.creations += change.count.unwrap_or(1);
        if self.creations > limits::CHANGES {
            refuse!(at = "count", "One call creates at most {} entities.", limits::CHANGES);
        }
        let mut ids = Vec::new();
        let mut outcomes = Vec::new();
        for name in self.names_for(change, source.as_ref()).at("name")? {
            let id = self.edit.next_id::<Entity>()?;
            let own = Change { name: Some(NewName(name)), ..change.clone() };
            outcomes.push(self.fill(None, Entity { id, ..blank.clone() }, &own)?);
            ids.push(id);
        }
        if let Some((label, &first)) = change.label.as_deref().map(str::trim).zip(ids.first()) {
            self.created.push((label.into(), first));
            self.refs.insert(label.into(), first);
            self.bands.insert(label.into(), ids);
        }
        Ok(if change.count.is_some() { Outcome::Copies(outcomes) } else { outcomes.remove(0) })
    }

    fn copy(&mut self, source: &Entity, copy: &mut Entity, change: &Change) {
        copy.description.clone_from(&source.description);
        copy.gm_notes.clone_from(&source.gm_notes);
        let mut topics: Vec<Topic> = source.attributes.iter().map(|own| Topic::Attribute(own.name.clone())).collect();
        topics.extend(change.role.is_none().then_some(Topic::Role));
        topics.extend(change.tags.is_none().then_some(Topic::Words(Words::Tags)));
        let goes_public = source.secret && change.secret != Some(true);
        for topic in &topics {
            let truth = source.fact(topic, Face::Truth);
            // A fight is played by the numbers, and the words of a secret say what it is.
            let is_telling =
                goes_public && !truth.is_unset() && !matches!(&truth, Fact::Attribute(own) if own.is_number());
            if is_telling {
                copy.hide(Entity::default().fact(topic, Face::Truth));
            } else if let Some(hidden) = source.hidden_on(topic) {
                copy.hide(hidden.players_see.clone());
            }
            copy.set_fact(truth);
        }
        if goes_public {
            copy.gm_notes = std::mem::take(&mut copy.description);
            text::push_paragraph(&mut copy.gm_notes, &source.gm_notes);
            let message =
                format!("{} is secret, so of a public copy players see only the name and the numbers.", source.label());
            self.warnings.add(Concern::StaysHidden, message);
        }
    }

    fn names_for(&self, change: &Change, source: Option<&Entity>) -> Result<Vec<String>> {
        let stem = match (&change.name, change.count, source) {
            (Some(name), None, _) => return Ok(vec![name.to_string()]),
            (Some(name), Some(_), _) => not_blank(name)?,
            (None, Some(_), Some(source)) if !source.secret => pattern!(r" [0-9]+$").replace(&source.name, "").into(),
            (None, Some(_), Some(_)) => refuse!("The copies of a secret need it, since players read it."),
            (None, ..) => refuse!("A create needs it."),
        };
        if stem.chars().count() > limits::NUMBERED_NAME {
            refuse!("With count, it has at most {} characters.", limits::NUMBERED_NAME);
        }
        // A gap would tell players of a secret one, so those are only stepped over.
        let [public, secret] = [false, true].map(|secret| self.numbers_after(&stem, secret));
        let (public, secret) = (public?, secret?);
        let counted = public.iter().chain(secret.iter().filter(|_| change.secret == Some(true)));
        let free = (counted.max().map_or(1, |highest| highest + 1)..).filter(|number| !secret.contains(number));
        Ok(free.take(change.count.unwrap_or(1)).map(|number| format!("{stem} {number}")).collect())
    }

    /// Those that follow `stem` in the public, or the secret, names.
    fn numbers_after(&self, stem: &str, secret: bool) -> Result<Vec<u64>> {
        let start = name_key(&format!("{stem} 0"));
        let start = start.strip_suffix('0').unwrap_or(&start);
        let mut numbers = Vec::new();
        for entry in self.edit.data().listed_from(Index::Named.whole().secret(secret), &format!("{start}0"))? {
            let entry = entry?;
            let Some(rest) = entry.text.strip_prefix(start).filter(|rest| rest.starts_with(char::is_numeric)) else {
                break;
            };
            numbers.extend(rest.parse::<u32>().ok().map(u64::from));
        }
        Ok(numbers)
    }
}
