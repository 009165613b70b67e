//! A document's fields as an entity's.

use serde_json::{Map, Value};

use super::ties::{Role, Tie, unlinked, without_links};
use crate::exchange::document::{Document, Shape};
use crate::exchange::fields::{flag, list_of, plain_text, squeezed, text_of, texts_of};
use crate::exchange::prose::{self, Field, Findings, Reading, Texts, hides};
use crate::exchange::report::{Action, Report};
use crate::exchange::words::{self, Sense};
use crate::exchange::{forms, vault};
use crate::model::{Attribute, Entity, Scalar, limits, text};

pub struct Values {
    pub entity: Entity,
    ties: Vec<Tie>,
    /// Keys that say only how a note looks.
    left_out: Vec<String>,
    /// What the fields add before the text, and after `gmNotes`.
    texts: Texts,
}

struct Reader<'a, 'f> {
    values: Values,
    reading: Reading<'a>,
    findings: &'f mut Findings,
    is_exported: bool,
    is_entry: bool,
}

/// Not code, and no placeholder.
pub fn is_name(name: &str) -> bool {
    name.contains(char::is_alphanumeric)
        && !name.contains(['<', '{', '`', '%'])
        && !words::meaning(name).has(Sense::Nothing)
}

/// The value of the first key that has a sense.
pub fn value_for(fields: &Map<String, Value>, sense: Sense) -> Option<(&String, &Value)> {
    let fitting = || fields.iter().filter(move |(key, value)| !value.is_null() && words::meaning(key).has(sense));
    fitting().find(|(key, _)| !key.eq_ignore_ascii_case("title")).or_else(|| fitting().next())
}

impl Values {
    pub fn read(document: &mut Document, reading: Reading, findings: &mut Findings) -> Self {
        let ties = document.relations.drain(..).map(Tie::from).collect();
        let values =
            Self { entity: std::mem::take(&mut document.entity), ties, left_out: Vec::new(), texts: Texts::default() };
        let is_exported = document.shape == Shape::Exported;
        let mut reader = Reader {
            values,
            reading,
            findings,
            is_exported,
            is_entry: matches!(document.shape, Shape::Entry | Shape::Lore),
        };
        for (key, value) in &document.fields {
            reader.add(key, value.clone());
        }
        reader.values
    }

    pub fn add_tags<'a>(&mut self, tags: impl Iterator<Item = &'a str>) {
        self.entity.tags.extend(tags.map(|tag| tag.trim().trim_start_matches('#').to_owned()));
    }

    /// A line such as "Location: Quay" can say where something is, and stays in the text.
    pub fn add_hints(&mut self, hints: &[Field]) {
        for hint in hints.iter().filter(|hint| hint.value.len() <= limits::NAME) {
            if matches!(Role::of(&hint.key), Role::Place { .. } | Role::Holder) {
                self.ties.extend(Tie::all_in(&hint.key, &hint.value.as_str().into()).into_iter().map(Tie::into_hint));
            }
        }
        let nested = self.entity.tags.iter().filter_map(|tag| tag.split_once('/'));
        let placing = nested.filter(|(key, _)| matches!(Role::of(key), Role::Place { .. }));
        self.ties.extend(placing.flat_map(|(key, name)| Tie::all_in(key, &name.into())).map(Tie::into_hint));
    }

    /// Within the limits. What is beyond one becomes text.
    pub fn finish(self, body: &Texts, report: &mut Report, path: &str) -> (Entity, Vec<Tie>) {
        let Self { mut entity, ties, left_out, texts } = self;
        entity.description = texts.public;
        text::push_paragraph(&mut entity.description, &body.public);
        [&body.hidden, &texts.hidden].into_iter().for_each(|hidden| text::push_paragraph(&mut entity.gm_notes, hidden));
        let mut beyond = Vec::new();
        let mut seen = std::collections::HashSet::new();
        entity.attributes.retain(|attribute| {
            let fits = !attribute.name.trim().is_empty()
                && attribute.name.chars().count() <= limits::NAME
                && attribute.text().len() <= limits::TEXT
                && seen.len() < limits::ATTRIBUTES
                && seen.insert(text::lower(&attribute.name));
            beyond.extend((!fits).then(|| attribute.text()));
            fits
        });
        entity.aliases.retain(|alias| !text::same(alias, &entity.name));
        for list in [&mut entity.aliases, &mut entity.tags, &mut entity.triggers] {
            let (mut fitting, long): (Vec<String>, Vec<String>) =
                text::distinct(&*list).into_iter().partition(|item| item.chars().count() <= limits::NAME);
            beyond.extend(fitting.drain(fitting.len().min(limits::LIST)..).chain(long));
            *list = fitting;
        }
        for field in [&mut entity.status, &mut entity.role].into_iter().filter(|field| field.len() > limits::TEXT) {
            beyond.push(std::mem::take(field));
        }
        if !beyond.is_empty() {
            report.remark(Action::KeptAsText, path, format_args!("{} values that are beyond a limit", beyond.len()));
            text::push_paragraph(&mut entity.description, &beyond.join("\n"));
        }
        if !left_out.is_empty() {
            report.remark(
                Action::Dropped,
                path,
                format_args!("keys that only an editor uses: {}", left_out.join(", ")),
            );
        }
        entity.description.shrink_to_fit();
        entity.gm_notes.shrink_to_fit();
        (entity, ties)
    }
}

impl Reader<'_, '_> {
    fn hide(&mut self, key: &str, value: &Value) {
        let value = plain_text(value);
        let line = if value.is_empty() || squeezed(key) == "gmnotes" { value } else { format!("{key}: {value}") };
        text::push_paragraph(&mut self.values.texts.hidden, &line);
    }

    /// Moves whatever is marked inside a value, at any depth.
    fn take_hidden(&mut self, key: &str, value: &mut Value) {
        let labels = self.reading.labels;
        if value.as_object().is_some_and(|fields| fields.iter().any(|(key, inner)| hides(key, &text_of(inner), labels)))
        {
            return self.hide(key, &value.take());
        }
        match value {
            Value::String(text) => {
                let Texts { public, hidden } = prose::split_value(text, self.reading, self.findings);
                text::push_paragraph(&mut self.values.texts.hidden, &hidden);
                *text = public;
            }
            Value::Array(items) => items.iter_mut().for_each(|item| self.take_hidden(key, item)),
            Value::Object(fields) => {
                for (key, inner) in fields {
                    if labels.is_secret_key(key) && flag(inner).is_none() {
                        self.hide(key, &inner.take());
                    }
                    self.take_hidden(key, inner);
                }
            }
            _ => {}
        }
    }

    fn add(&mut self, key: &str, mut value: Value) {
        let (meaning, name, labels) = (words::meaning(key), squeezed(key), self.reading.labels);
        let is_flag = meaning.has_any(&[Sense::PublishKey, Sense::UnpublishKey]) && flag(&value).is_some();
        if plain_text(&value).is_empty() && name != "attributes"
            || is_flag
            || self.is_exported && vault::is_own_key(&name)
        {
            return;
        }
        if labels.is_secret_key(key) {
            if flag(&value).is_none() {
                self.hide(key, &value);
                self.values
                    .ties
                    .extend(Tie::all_in(key, &value).into_iter().filter(|tie| tie.is_link).map(Tie::into_secret));
            }
            return;
        }
        if !self.is_exported {
            self.take_hidden(key, &mut value);
        }
        let (entity, as_text) = (&mut self.values.entity, |value: &Value| unlinked(&texts_of(value).join(", ")));
        let is_plain =
            !value.is_object() && value.as_array().is_none_or(|items| items.iter().all(|item| !item.is_object()));
        match name.as_str() {
            "attributes" if value.is_object() => self.add_listed_attributes(&value),
            "active" if flag(&value).is_some() => entity.active = flag(&value) == Some(true),
            "pinned" => entity.pinned = flag(&value) == Some(true),
            "triggers" => entity.triggers = list_of(&value),
            _ if !is_plain => self.add_other(key, &value),
            // Beside an entry's name, a title is a rank.
            _ if meaning.has(Sense::NameKey) && !self.is_entry => {
                self.values
                    .entity
                    .aliases
                    .extend(Some(as_text(&value)).filter(|alias| !self.is_exported && is_name(alias)));
            }
            _ if meaning.has(Sense::AliasKey) => {
                let is_exported = self.is_exported;
                self.values.entity.aliases.extend(
                    list_of(&value).into_iter().map(|alias| if is_exported { alias } else { unlinked(&alias) }),
                );
            }
            _ if meaning.has(Sense::TagKey) => self.add_tags(&value),
            _ if meaning.has(Sense::StatusKey) && self.values.entity.status.is_empty() => {
                self.values.entity.status = self.as_written(&value)
            }
            _ if meaning.has(Sense::RoleKey) && self.values.entity.role.is_empty() => {
                self.values.entity.role = self.as_written(&value)
            }
            _ if meaning.has(Sense::TextKey) => {
                text::push_paragraph(&mut self.values.texts.public, &texts_of(&value).join("\n"))
            }
            _ if meaning.has(Sense::KindKey) && Self::only_names_a_kind(&text_of(&value)) => {}
            _ if meaning.has(Sense::LookKey) => self.values.left_out.push(key.into()),
            _ => self.add_other(key, &value),
        }
    }

    fn only_names_a_kind(label: &str) -> bool {
        let label = label.to_lowercase();
        label == "npc" || crate::model::Kind::ALL.iter().any(|kind| kind.as_str() == label)
    }

    fn as_written(&self, value: &Value) -> String {
        let text = texts_of(value).join(", ");
        if self.is_exported { text } else { unlinked(&text) }
    }

    fn add_tags(&mut self, value: &Value) {
        let listed = list_of(value);
        if self.is_exported {
            self.values.entity.tags = listed;
            return;
        }
        // One text without commas has its tags apart by spaces.
        let is_spaced = value.as_str().is_some_and(|tags| !tags.contains([',', '[']));
        let tags = listed
            .iter()
            .flat_map(|tags| tags.split(if is_spaced { " " } else { " #" }))
            .flat_map(|tags| tags.split(';'));
        let tags: Vec<String> = tags.map(unlinked).collect();
        self.values.add_tags(tags.iter().map(String::as_str));
    }

    fn add_listed_attributes(&mut self, listed: &Value) {
        for (name, value) in listed.as_object().into_iter().flatten().filter(|(_, value)| !value.is_null()) {
            self.values.entity.attributes.push(match value {
                _ if value.is_string() || forms::is_bounded(value) => forms::read_attribute(name, value, true),
                _ => Attribute::new(name.clone(), Scalar::parse(&plain_text(value))),
            });
        }
    }

    /// Links, if it has any, and else an attribute.
    fn add_other(&mut self, key: &str, value: &Value) {
        if let Some(nested) = value.as_object() {
            return nested.iter().for_each(|(key, inner)| self.add_other(key, inner));
        }
        self.values.ties.extend(Tie::all_in(key, value));
        let written = plain_text(value);
        let says_more = without_links(&written).contains(char::is_alphanumeric);
        if says_more || !written.contains("[[") && !written.is_empty() {
            if written.contains("[[") {
                text::push_paragraph(&mut self.values.texts.public, &format!("{key}: {written}"));
            } else {
                self.values.entity.attributes.push(Attribute::new(key.into(), Scalar::parse(&written)));
            }
        }
    }
}
