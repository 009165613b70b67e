//! The values of an entity that an import sets, one by one, so that each can be compared and copied alone.

use std::collections::HashMap;

use crate::model::{Baseline, Digest, Entity, ImportedLink, Link, Topic, Words, text};

#[derive(Debug, Clone, PartialEq)]
pub enum Field {
    Name,
    Kind,
    Description,
    GmNotes,
    Status,
    Role,
    Active,
    Pinned,
    Aliases,
    Tags,
    Triggers,
    Attribute(String),
}

impl Field {
    /// Those that `entity` has, set or not.
    pub fn all(entity: &Entity) -> impl Iterator<Item = Self> {
        use Field::*;
        let fixed = [Kind, Name, Description, GmNotes, Status, Role, Active, Pinned, Aliases, Tags, Triggers];
        fixed.into_iter().chain(entity.attributes.iter().map(|attribute| Attribute(attribute.name.clone())))
    }

    pub fn label(&self) -> String {
        match self {
            Self::GmNotes => "gmNotes".into(),
            Self::Attribute(name) => format!("attribute \"{name}\""),
            other => format!("{other:?}").to_lowercase(),
        }
    }

    pub fn key(&self) -> Digest {
        Digest::of(&text::lower(&self.label()))
    }

    /// `None` if it is as a new entity has it.
    pub fn digest(&self, entity: &Entity) -> Option<Digest> {
        let of_text = |text: &String| (!text.is_empty()).then(|| Digest::of(text));
        let of_list = |list: &Vec<String>| (!list.is_empty()).then(|| Digest::of(list));
        match self {
            Self::Name => of_text(&entity.name),
            Self::Kind => Some(Digest::of(&entity.kind)),
            Self::Description => of_text(&entity.description),
            Self::GmNotes => of_text(&entity.gm_notes),
            Self::Status => of_text(&entity.status),
            Self::Role => of_text(&entity.role),
            Self::Active => (!entity.active).then(|| Digest::of(&false)),
            Self::Pinned => entity.pinned.then(|| Digest::of(&true)),
            Self::Aliases => of_list(&entity.aliases),
            Self::Tags => of_list(&entity.tags),
            Self::Triggers => (!entity.triggers.is_empty() || entity.cue != Default::default())
                .then(|| Digest::of(&(&entity.triggers, &entity.cue))),
            Self::Attribute(name) => entity.attribute(name).map(Digest::of),
        }
    }

    /// What of it can change off stage.
    pub fn topic(&self) -> Option<Topic> {
        match self {
            Self::Status => Some(Topic::Status),
            Self::Role => Some(Topic::Role),
            Self::Active => Some(Topic::Active),
            Self::Attribute(name) => Some(Topic::Attribute(name.clone())),
            Self::Aliases => Some(Topic::Words(Words::Aliases)),
            Self::Tags => Some(Topic::Words(Words::Tags)),
            Self::Triggers => Some(Topic::Words(Words::Triggers)),
            _ => None,
        }
    }

    pub fn copy(&self, from: &Entity, to: &mut Entity) {
        match self {
            Self::Name => to.name.clone_from(&from.name),
            Self::Kind => to.kind = from.kind,
            Self::Description => to.description.clone_from(&from.description),
            Self::GmNotes => to.gm_notes.clone_from(&from.gm_notes),
            Self::Status => to.status.clone_from(&from.status),
            Self::Role => to.role.clone_from(&from.role),
            Self::Active => to.active = from.active,
            Self::Pinned => to.pinned = from.pinned,
            Self::Aliases => to.aliases.clone_from(&from.aliases),
            Self::Tags => to.tags.clone_from(&from.tags),
            Self::Triggers => (to.triggers, to.cue) = (from.triggers.clone(), from.cue.clone()),
            Self::Attribute(name) => {
                to.set_fact(from.fact(&Topic::Attribute(name.clone()), crate::model::Face::Truth));
                to.drop_unset_attributes();
            }
        }
    }
}

/// Names match across case.
pub fn name_digest(name: &str) -> Digest {
    Digest::of(&text::lower(name))
}

/// The lines that say something.
pub fn lines(text: &str) -> impl Iterator<Item = &str> {
    text.lines().map(str::trim).filter(|line| line.contains(char::is_alphanumeric))
}

/// `links` start at `entity`.
pub fn baseline<'a>(entity: &Entity, links: impl IntoIterator<Item = &'a Link>) -> Baseline {
    Baseline {
        secret: entity.secret,
        name: name_digest(&entity.name),
        values: Field::all(entity).filter_map(|field| Some((field.key(), field.digest(entity)?))).collect(),
        hidden_lines: lines(&entity.gm_notes).map(Digest::of).collect(),
        container: entity.container(),
        links: links.into_iter().map(ImportedLink::of).collect(),
        messages: Vec::new(),
    }
}

pub fn by_source(links: &[Link]) -> HashMap<crate::model::EntityId, Vec<&Link>> {
    let mut grouped = HashMap::<_, Vec<&Link>>::new();
    for link in links {
        grouped.entry(link.from).or_default().push(link);
    }
    grouped
}
