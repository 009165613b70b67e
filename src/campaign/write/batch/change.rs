//! One change of a batch. The doc comments on its arguments are the descriptions that a model reads.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::base::lean::is_empty;
use crate::campaign::grant::Power;
use crate::model::schema::{never_filler, unset_when_empty};
use crate::model::{EntityId, EventId, Kind, Name, NewName, Ref, Text};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Action {
    Create,
    Update,
    Delete,
    Link,
    Unlink,
    Merge,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum Clear {
    Location,
    Parent,
    Holder,
    Description,
    GmNotes,
    Status,
    Role,
    Aliases,
    Tags,
    KnownBy,
    Pinned,
    Active,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Pointer {
    Location,
    Parent,
    Holder,
}

/// What an argument of a change is for. Each action has a use for some of these.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Part {
    Label,
    Target,
    OtherEnd,
    Relation,
    Identity,
    Active,
    Field,
    /// Beside a delete, one of these says that only a piece was meant.
    Detail,
    Clear,
    Knowledge,
    Staging,
    Reveal,
    Event,
    Wording,
}

/// An argument that a change has.
pub struct Given {
    pub name: &'static str,
    pub part: Part,
    /// What it takes to use it on something that exists.
    pub power: Power,
    /// It is `""`, `[]` or `false`.
    pub is_empty: bool,
}

macro_rules! change {
    ($($(#[$about:meta])* $name:literal $field:ident: $kind:ty => $part:ident, $power:ident;)*) => {
        #[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)] pub struct Change {
            pub action: Action,
            $($(#[$about])* #[serde(rename = $name)] pub $field: Option<$kind>,)*
        }

        impl Change {
            pub fn given(&self) -> Vec<Given> {
                let mut given = Vec::new();
                $(if let Some(value) = &self.$field {
                    given.push(Given { name: $name, part: Part::$part, power: Power::$power, is_empty: is_empty(value) });
                })*
                given
            }
        }
    };
}

change! {
    /// create: a label for other changes of this call.
    "ref" label: Name => Label, Add;
    /// The entity to change, link from, or merge away.
    "entityRef" entity_ref: Ref => Target, Add;
    "entityId" entity_id: EntityId => Target, Add;
    "kind" kind: Kind => Identity, Retcon;
    "name" name: NewName => Identity, Play;
    /// create: copies that entity's kind, texts, role, tags and attributes.
    "like" like: Ref => Label, Add;
    /// create: makes "Goblin 1", "Goblin 2" and so on. In a scene's lists, ref stands for all.
    #[schemars(range(min = 1, max = 100), transform = unset_when_empty)]
    "count" count: usize => Label, Add;
    /// Replaces the public description.
    "description" description: Text => Field, Play;
    /// Adds a paragraph to description.
    "append" append: String => Field, Add;
    /// Its state now, in a few words.
    "status" status: Text => Field, Play;
    "role" role: Text => Field, Play;
    /// false: dead, resolved or gone. Prefer this to delete.
    "active" active: bool => Active, Play;
    /// Hides the whole entity, link or event from players.
    "secret" secret: bool => Knowledge, KeepSecrets;
    /// Replaces the hidden side of the entity. Players never see it.
    "gmNotes" gm_notes: Text => Detail, KeepSecrets;
    /// Refs of the characters who know this secret. Replaces the list.
    "knownBy" known_by: Vec<Ref> => Knowledge, KeepSecrets;
    /// Always in recall: the players' characters, house rules, the main quest.
    "pinned" pinned: bool => Field, Play;
    /// First name, nicknames: each works as a ref. Replaces the list.
    "aliases" aliases: Vec<Name> => Detail, Add;
    /// Replaces the list.
    "tags" tags: Vec<Name> => Detail, Play;
    /// Values such as hp, coins or arrows. Others stay.
    "attributes" attributes: Vec<AttributeChange> => Detail, Play;
    /// They stack, and end by themselves.
    #[schemars(transform = unset_when_empty)]
    "conditions" conditions: Vec<ConditionChange> => Detail, Play;
    /// Deadlines. Each is due until you remove it, unless it has every.
    #[schemars(transform = unset_when_empty)]
    "timers" timers: Vec<TimerChange> => Detail, Play;
    /// update: players have not seen it. They keep seeing the old status, role, active, whereabouts, attributes, conditions and timers until you reveal them.
    #[schemars(transform = unset_when_empty)]
    "offStage" off_stage: bool => Staging, KeepSecrets;
    /// update, the reverse: only players see the new values, and the truth stays. A dead man "is missing".
    #[schemars(transform = unset_when_empty)]
    "seems" seems: bool => Staging, KeepSecrets;
    /// What players now learn: self (a secret entity, link or event comes on stage), status, role, active, whereabouts, an attribute's, condition's or timer's name, or all of these.
    #[schemars(transform = unset_when_empty)]
    "reveal" reveal: Vec<String> => Reveal, KeepSecrets;
    /// Refs of the characters who alone learn this secret or these hidden values, or who hear of this event.
    #[schemars(transform = unset_when_empty)]
    "tell" tell: Vec<Ref> => Knowledge, KeepSecrets;
    "locationRef" location_ref: Ref => Field, Play;
    "locationId" location_id: EntityId => Field, Play;
    /// For a location: the location that it is part of.
    "parentRef" parent_ref: Ref => Field, Play;
    "parentId" parent_id: EntityId => Field, Play;
    /// For an item: the character or item that carries it.
    "holderRef" holder_ref: Ref => Field, Play;
    /// Empties these fields, or sets them to false.
    "clear" clear: Vec<Clear> => Clear, Play;
    /// link, unlink: the other end. merge: the one that stays.
    "toRef" to_ref: Ref => OtherEnd, Add;
    /// link, unlink: free text, e.g. "owes money to".
    "relation" relation: Name => Relation, Add;
    /// update or delete a past event instead of an entity.
    #[schemars(transform = unset_when_empty)]
    "eventId" event_id: EventId => Event, Retcon;
    /// With eventId: its corrected text.
    #[schemars(transform = unset_when_empty)]
    "summary" summary: String => Wording, Retcon;
    /// With eventId: replaces its witnesses.
    #[schemars(transform = unset_when_empty)]
    "witnesses" witnesses: Vec<Ref> => Wording, Retcon;
    /// With a roll's eventId: one for each roll, in order. A blank one stays.
    #[schemars(transform = unset_when_empty)]
    "reasons" reasons: Vec<Text> => Wording, Retcon;
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[schemars(extend("x-by-name" = "value"))]
pub struct AttributeChange {
    pub name: Name,
    /// Text, or a number such as "7".
    pub value: Option<Text>,
    /// The server does the sum: -3 for a wound.
    #[schemars(with = "Option<f64>", transform = never_filler)]
    pub add: Option<serde_json::Number>,
    /// Pay with this: it is refused if there is not enough.
    #[schemars(with = "Option<f64>", transform = unset_when_empty)]
    pub spend: Option<serde_json::Number>,
    /// Rolls, and adds the total: "-(2d6+3)".
    pub roll: Option<String>,
    pub remove: Option<bool>,
    /// A number stops at min and max. "none" removes one.
    #[schemars(transform = unset_when_empty)]
    pub min: Option<String>,
    #[schemars(transform = unset_when_empty)]
    pub max: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[schemars(extend("x-by-name" = "in"))]
pub struct TimerChange {
    pub name: Name,
    /// A duration, as in advance.
    #[schemars(transform = unset_when_empty)]
    #[serde(rename = "in")]
    pub after: Option<String>,
    /// Or a moment, as in now.
    #[schemars(transform = unset_when_empty)]
    pub at: Option<String>,
    /// A duration. It repeats, and each time adds add to attribute.
    pub every: Option<String>,
    pub attribute: Option<Name>,
    #[schemars(with = "Option<f64>", transform = unset_when_empty)]
    pub add: Option<serde_json::Number>,
    #[schemars(transform = unset_when_empty)]
    pub remove: Option<bool>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[schemars(extend("x-by-name" = "for"))]
pub struct ConditionChange {
    pub name: Name,
    /// A duration: "2 rounds".
    #[serde(rename = "for")]
    pub lasts: Option<String>,
    #[schemars(transform = unset_when_empty)]
    pub remove: Option<bool>,
}

impl Change {
    /// With each field that `clear` names as an empty value, unless it is given. Only the pointers stay in `clear`.
    pub(super) fn spelled_out(&self) -> Self {
        let mut change = self.clone();
        for field in change.clear.take().into_iter().flatten() {
            match field {
                Clear::Location | Clear::Parent | Clear::Holder => change.clear.get_or_insert_default().push(field),
                Clear::Description => _ = change.description.get_or_insert_default(),
                Clear::GmNotes => _ = change.gm_notes.get_or_insert_default(),
                Clear::Status => _ = change.status.get_or_insert_default(),
                Clear::Role => _ = change.role.get_or_insert_default(),
                Clear::Aliases => _ = change.aliases.get_or_insert_default(),
                Clear::Tags => _ = change.tags.get_or_insert_default(),
                Clear::KnownBy => _ = change.known_by.get_or_insert_default(),
                Clear::Pinned => _ = change.pinned.get_or_insert_default(),
                Clear::Active => _ = change.active.get_or_insert_default(),
            }
        }
        change
    }

    pub(super) fn clears(&self, field: Clear) -> bool {
        self.clear.as_ref().is_some_and(|fields| fields.contains(&field))
    }

    /// Every ref that the change needs resolved.
    pub(super) fn references(&self) -> impl Iterator<Item = &str> {
        let single =
            [&self.entity_ref, &self.location_ref, &self.parent_ref, &self.holder_ref, &self.to_ref, &self.like];
        let lists = [&self.known_by, &self.tell, &self.witnesses].into_iter().flatten().flatten();
        single.into_iter().flatten().chain(lists).map(|reference| reference.trim())
    }
}
