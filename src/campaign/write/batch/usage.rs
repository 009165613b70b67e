//! Which arguments of a change its action has a use for.

use super::input::{Action, Change, Pointer};
use crate::base::error::{Result, refuse};
use crate::model::Id;

/// What a change does, once its target is taken into account.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Operation {
    Create,
    Update,
    Delete,
    Link,
    Unlink,
    Merge,
    CorrectEvent(Id),
    DeleteEvent(Id),
}

const TARGET: &str = "entityId entityRef";
const LINK: &str = "toRef relation";
const KNOWLEDGE: &str = "secret knownBy tell";
const FIELDS: &str = "description append status role pinned locationRef locationId parentRef parentId holderRef";
/// Beside a delete, these say that only a part was meant.
const PARTS: &str = "gmNotes aliases tags attributes timers";

impl Operation {
    fn uses(self) -> &'static [&'static str] {
        match self {
            Self::Create => &["ref kind name active", KNOWLEDGE, FIELDS, PARTS],
            Self::Update => &[TARGET, "kind name active clear offStage reveal", KNOWLEDGE, FIELDS, PARTS],
            Self::Delete => &[TARGET],
            Self::Link => &[TARGET, LINK, KNOWLEDGE, "reveal"],
            Self::Unlink => &[TARGET, LINK],
            Self::Merge => &[TARGET, "toRef"],
            Self::CorrectEvent(_) => &["eventId summary reveal", KNOWLEDGE],
            Self::DeleteEvent(_) => &["eventId"],
        }
    }

    /// Going on without these would do something else than the caller meant.
    fn refuses(self, argument: &str, change: &Change) -> bool {
        let clears_holder =
            argument == "clear" && change.clear.iter().flatten().any(|pointer| *pointer == Pointer::Holder);
        match self {
            Self::Create => has(&[LINK, TARGET], argument),
            Self::Update => has(&[LINK], argument),
            Self::Delete => has(&[LINK, PARTS], argument) || clears_holder,
            Self::Link => {
                has(&[FIELDS, PARTS], argument) || clears_holder || argument == "active" && change.active == Some(false)
            }
            Self::Unlink => has(&[FIELDS, PARTS], argument) || clears_holder,
            Self::Merge => false,
            Self::CorrectEvent(_) | Self::DeleteEvent(_) => has(&[TARGET], argument),
        }
    }
}

fn has(groups: &[&str], argument: &str) -> bool {
    groups.iter().flat_map(|group| group.split(' ')).any(|name| name == argument)
}

impl Change {
    pub(super) fn operation(&self) -> Operation {
        match (self.action, self.event_id) {
            (Action::Update, Some(event)) => Operation::CorrectEvent(event),
            (Action::Delete, Some(event)) => Operation::DeleteEvent(event),
            (Action::Create, _) => Operation::Create,
            (Action::Update, None) => Operation::Update,
            (Action::Delete, None) => Operation::Delete,
            (Action::Link, _) => Operation::Link,
            (Action::Unlink, _) => Operation::Unlink,
            (Action::Merge, _) => Operation::Merge,
        }
    }

    /// `"delete"`, or `"delete" of an event`.
    pub(super) fn action_name(&self) -> String {
        let of_event = matches!(self.operation(), Operation::CorrectEvent(_) | Operation::DeleteEvent(_));
        format!("\"{}\"{}", format!("{:?}", self.action).to_lowercase(), if of_event { " of an event" } else { "" })
    }

    /// The arguments that the action will pass over. It refuses those that it must not.
    pub(super) fn unused_arguments(&self) -> Result<Vec<&'static str>> {
        let operation = self.operation();
        if self.off_stage == Some(true) && operation != Operation::Update {
            refuse!(
                at = "offStage",
                "Only the update of an entity can be off stage.",
                hint = "Hide a whole entity, link or event with secret: true, and a text in gmNotes."
            );
        }
        let mut unused = self.given();
        unused.retain(|argument| !has(operation.uses(), argument));
        if let Some(argument) = unused.iter().find(|argument| operation.refuses(argument, self)) {
            refuse!(
                at = *argument,
                "{} does not take it.",
                self.action_name(),
                hint = "Check the action, or make it a change of its own."
            );
        }
        Ok(unused)
    }

    /// Without what a client sends for the fields that it does not use.
    fn given(&self) -> Vec<&'static str> {
        fn list<T>(field: &Option<Vec<T>>) -> bool {
            field.as_ref().is_some_and(|list| !list.is_empty())
        }
        let text = |field: &Option<String>| field.as_ref().is_some_and(|text| !text.is_empty());
        let arguments = [
            ("ref", text(&self.label)),
            ("entityId", self.entity_id.is_some()),
            ("entityRef", text(&self.entity_ref)),
            ("toRef", text(&self.to_ref)),
            ("relation", text(&self.relation)),
            ("kind", self.kind.is_some()),
            ("name", text(&self.name)),
            ("description", text(&self.description)),
            ("append", text(&self.append)),
            ("status", text(&self.status)),
            ("role", text(&self.role)),
            ("active", self.active.is_some()),
            ("secret", self.secret == Some(true)),
            ("pinned", self.pinned == Some(true)),
            ("gmNotes", text(&self.gm_notes)),
            ("knownBy", list(&self.known_by)),
            ("aliases", list(&self.aliases)),
            ("tags", list(&self.tags)),
            ("attributes", list(&self.attributes)),
            ("timers", list(&self.timers)),
            ("offStage", self.off_stage == Some(true)),
            ("reveal", list(&self.reveal)),
            ("tell", list(&self.tell)),
            ("locationRef", text(&self.location_ref)),
            ("locationId", self.location_id.is_some()),
            ("parentRef", text(&self.parent_ref)),
            ("parentId", self.parent_id.is_some()),
            ("holderRef", text(&self.holder_ref)),
            ("clear", list(&self.clear)),
            ("eventId", self.event_id.is_some()),
            ("summary", text(&self.summary)),
        ];
        arguments.into_iter().filter(|(_, is_given)| *is_given).map(|(name, _)| name).collect()
    }
}
