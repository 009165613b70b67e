//! One change of a batch. The doc comments on its arguments are the descriptions that a model reads.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::base::lean::is_empty;
use crate::campaign::grant::Power;
use crate::model::schema::unset_when_empty;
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
#[serde(rename_all = "lowercase")]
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
        #[derive(Debug, Serialize, Deserialize, JsonSchema)]
        pub struct Change {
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
    /// Deadlines, and effects that wear off. Each is due until you remove it.
    #[schemars(transform = unset_when_empty)]
    "timers" timers: Vec<TimerChange> => Detail, Play;
    /// update: players have not seen it. They keep seeing the old status, role, active, whereabouts, attributes and timers until you reveal them.
    #[schemars(transform = unset_when_empty)]
    "offStage" off_stage: bool => Staging, KeepSecrets;
    /// What players now learn: status, role, active, whereabouts, an attribute's or timer's name, or all, which also makes a secret entity, link or event public.
    #[schemars(transform = unset_when_empty)]
    "reveal" reveal: Vec<String> => Reveal, KeepSecrets;
    /// Refs of the characters who alone learn this secret, or these hidden values.
    #[schemars(transform = unset_when_empty)]
    "tell" tell: Vec<Ref> => Knowledge, KeepSecrets;
    "locationRef" location_ref: Ref => Field, Play;
    "locationId" location_id: EntityId => Field, Play;
    /// For a location: the location that it is part of.
    "parentRef" parent_ref: Ref => Field, Play;
    "parentId" parent_id: EntityId => Field, Play;
    /// For an item: the character or item that carries it.
    "holderRef" holder_ref: Ref => Field, Play;
    "clear" clear: Vec<Pointer> => Clear, Play;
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
}

#[derive(Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[schemars(extend("x-by-name" = "value"))]
pub struct AttributeChange {
    pub name: Name,
    /// Text, or a number such as "7".
    pub value: Option<Text>,
    /// The server does the sum: -3 for a wound.
    #[schemars(with = "Option<f64>")]
    pub add: Option<serde_json::Number>,
    pub remove: Option<bool>,
    /// A number stops at min and max. "none" removes one.
    #[schemars(transform = unset_when_empty)]
    pub min: Option<String>,
    #[schemars(transform = unset_when_empty)]
    pub max: Option<String>,
}

#[derive(Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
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
    #[schemars(transform = unset_when_empty)]
    pub remove: Option<bool>,
}

impl Change {
    /// Every ref that the change needs resolved.
    pub(super) fn references(&self) -> impl Iterator<Item = &str> {
        let single = [&self.entity_ref, &self.location_ref, &self.parent_ref, &self.holder_ref, &self.to_ref];
        let lists = [&self.known_by, &self.tell].into_iter().flatten().flatten();
        single.into_iter().flatten().chain(lists).map(|reference| reference.trim())
    }
}
