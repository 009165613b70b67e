//! Which arguments of a change its action has a use for.

use super::change::{Action, Change, Clear, Part};
use crate::base::error::{At, Result, refuse};
use crate::campaign::grant::{Grant, Power};
use crate::model::EventId;

/// What a change does, once its target is taken into account.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Operation {
    Create,
    Update,
    Delete,
    Link,
    Unlink,
    Merge,
    CorrectEvent(EventId),
    DeleteEvent(EventId),
}

impl Operation {
    fn uses(self) -> &'static [Part] {
        use Part::*;
        match self {
            Self::Create => &[Label, Identity, Active, Knowledge, Field, Detail],
            Self::Update => &[Target, Identity, Active, Clear, Staging, Reveal, Knowledge, Field, Detail],
            Self::Delete => &[Target],
            Self::Link => &[Target, OtherEnd, Relation, Knowledge, Reveal],
            Self::Unlink => &[Target, OtherEnd, Relation],
            Self::Merge => &[Target, OtherEnd],
            Self::CorrectEvent(_) => &[Event, Wording, Reveal, Knowledge],
            Self::DeleteEvent(_) => &[Event],
        }
    }

    /// Going on without these would do something else than the caller meant.
    fn refuses(self, part: Part, change: &Change) -> bool {
        match (self, part) {
            (Self::Create | Self::Update | Self::Delete, Part::OtherEnd | Part::Relation)
            | (Self::Create | Self::CorrectEvent(_) | Self::DeleteEvent(_), Part::Target)
            | (Self::Delete | Self::Link | Self::Unlink, Part::Detail)
            | (Self::Link | Self::Unlink, Part::Field) => true,
            (Self::Delete | Self::Link | Self::Unlink, Part::Clear) => change.clears(Clear::Holder),
            (Self::Link, Part::Active) => change.active == Some(false),
            _ => false,
        }
    }

    fn power(self) -> Power {
        match self {
            Self::Create | Self::Update | Self::Link => Power::Add,
            Self::Unlink => Power::Play,
            Self::Delete | Self::Merge | Self::CorrectEvent(_) | Self::DeleteEvent(_) => Power::Retcon,
        }
    }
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
        for (name, flag) in [("offStage", self.off_stage), ("seems", self.seems)] {
            if flag == Some(true) && operation != Operation::Update {
                refuse!(
                    at = name,
                    "Only the update of an entity takes it.",
                    hint = "Hide a whole entity, link or event with secret: true, and a text in gmNotes."
                );
            }
        }
        let mut unused = self.given();
        // Clients send empty values for the fields that they do not use.
        unused
            .retain(|given| !operation.uses().contains(&given.part) && (!given.is_empty || given.part == Part::Active));
        if let Some(given) = unused.iter().find(|given| operation.refuses(given.part, self)) {
            refuse!(
                at = given.name,
                "{} does not take it.",
                self.action_name(),
                hint = "Check the action, or make it a change of its own."
            );
        }
        Ok(unused.iter().map(|given| given.name).collect())
    }

    pub(super) fn check_powers(&self, grant: Grant) -> Result<()> {
        let operation = self.operation();
        grant.require(operation.power()).at("action")?;
        for given in self.given() {
            let keeps_a_secret = given.power == Power::KeepSecrets && !given.is_empty;
            if operation == Operation::Update || keeps_a_secret {
                grant.require(given.power).at(given.name)?;
            }
        }
        Ok(())
    }
}
