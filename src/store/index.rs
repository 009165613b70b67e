//! The secondary indexes, and their keys.

use crate::model::{EntityId, Face, Id, Kind, Moment, limits, text};

/// Raise this when a record's entries change. A save with another [`version`] gets its indexes rebuilt.
const RULES: u8 = 8;

/// Names are folded by Unicode's tables, so a change to those changes keys too.
pub(super) fn version() -> u64 {
    let tables = (char::UNICODE_VERSION, unicode_normalization::UNICODE_VERSION, caseless::UNICODE_VERSION);
    hash(&format!("{RULES} {tables:?}"))
}

fn hash(text: &str) -> u64 {
    let [a, b, c, d, e, f, g, h, ..] = *blake3::hash(text.as_bytes()).as_bytes();
    u64::from_be_bytes([a, b, c, d, e, f, g, h])
}

/// The order is stored: a new index goes last.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Index {
    /// Every entity, by [`Class`], [`Side`] and name.
    Roster,
    /// The same for a location's occupants.
    At,
    /// The same for a location's child locations. Owner 0 has those that are in no other.
    Children,
    /// The same for what a holder carries.
    Held,
    /// The same for a tag's entities; the owner is [`tag_owner`].
    Tagged,
    /// The same for pinned entities.
    Pinned,
    Checkpoints,
    /// Every event, parted by secrecy.
    Events,
    /// Names and aliases as phrases, parted by secrecy.
    Named,
    /// Names spelled backwards, to find those that differ only near the start.
    NamedBackwards,
    Triggers,
    /// An entity's links, in both directions.
    LinksOf,
    /// A link under its source and [`link_key`].
    LinkByEnds,
    /// The entities whose `known_by` has the owner, parted by secrecy. Of events, only the secret ones are listed.
    KnownEntities,
    KnownLinks,
    KnownEvents,
    /// The events that remember the owner, parted by secrecy.
    EventsOf,
    /// The scenes that are set at the owner or have it as a participant.
    ScenesOf,
    /// The revisions that changed an entity, on any line.
    RevisionsOf,
    /// The revision that made a checkpoint.
    Anchor,
    /// The entities of which the owner was told a hidden value.
    ToldTo,
    /// The entities that some character was told are in or on the owner.
    ToldAt,
    /// Timers under their [`timer_key`], parted by [`Side`] and secrecy.
    Timers,
    /// The same once more for each [`timer_spans`] that they fall into, only to be counted.
    TimersWithin,
    /// The entities whose cue has patterns.
    Patterned,
    /// Every message, parted by secrecy.
    Messages,
    /// The action and the narration of the turn whose number is the owner.
    Turn,
    /// The revisions that played a turn of the adventure, on any line.
    Played,
    /// The provenances whose text the owner has.
    ProvenanceOf,
    /// The revisions that changed the owner's links, or what it carries.
    TiesOf,
    /// The revisions that a seat made, on any line.
    SeatRolls,
    /// Secret links under their [`pair_key`].
    SecretLinks,
    /// The secret messages that the owner heard.
    KnownMessages,
    /// The entities that the clock will change, under the [`timer_key`] of the first such moment in any face.
    Upkeep,
    /// The public messages that the scribe has yet to read. Owner 1 has those of imported chats.
    Unread,
    /// Entities under the status that they have in truth, where players see another.
    HiddenStatus,
}

impl Index {
    pub(super) fn is_counted(self) -> bool {
        use Index::*;
        match self {
            Roster | At | Children | Held | Tagged | Pinned | Checkpoints | Events | TimersWithin => true,
            Messages | Unread => true,
            Named | NamedBackwards | Triggers | LinksOf | LinkByEnds | KnownEntities | KnownLinks | KnownEvents
            | EventsOf | ScenesOf | RevisionsOf | Anchor | ToldTo | ToldAt | Timers | Patterned | ProvenanceOf
            | TiesOf | Turn | Played | SeatRolls | SecretLinks | KnownMessages | Upkeep | HiddenStatus => false,
        }
    }

    pub fn of(self, owner: impl Id) -> Shelf {
        Shelf { index: self, owner: owner.raw(), part: 0 }
    }

    /// For indexes that have no owner.
    pub fn whole(self) -> Shelf {
        self.of(0)
    }
}

/// One sorted run of an index.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Shelf {
    pub index: Index,
    pub owner: u64,
    pub(super) part: u8,
}

impl Shelf {
    pub fn class(self, class: Class, side: Side) -> Self {
        Self {
            part: (class.kind as u8) << 4 | (side as u8) << 2 | u8::from(class.secret) << 1 | u8::from(class.active),
            ..self
        }
    }

    /// For a list of timers.
    pub fn side(self, side: Side, secret: bool) -> Self {
        self.class(Class { kind: Kind::ALL[0], secret, active: false }, side)
    }

    /// What [`Self::class`] was given.
    pub(super) fn parting(self) -> Option<(Class, Side)> {
        let kind = Kind::ALL.get(usize::from(self.part >> 4))?;
        let side = Side::ALL.get(usize::from(self.part >> 2 & 3))?;
        Some((Class { kind: *kind, secret: self.part & 2 != 0, active: self.part & 1 != 0 }, *side))
    }

    pub fn secret(self, secret: bool) -> Self {
        Self { part: secret.into(), ..self }
    }

    /// For the aliases and triggers that are hidden values.
    pub fn hidden(self) -> Self {
        Self { part: 2, ..self }
    }
}

/// Entity lists are parted by this, so that no filter or view steps over what it leaves out.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Class {
    pub kind: Kind,
    pub secret: bool,
    pub active: bool,
}

/// Which views an entry is for. Only a hidden value makes the two differ.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Side {
    Both,
    Truth,
    Players,
}

impl Side {
    const ALL: [Self; 3] = [Self::Both, Self::Truth, Self::Players];

    /// A character starts from the players' entries.
    pub fn seen_in(face: Face) -> [Self; 2] {
        [Self::Both, if face == Face::Truth { Self::Truth } else { Self::Players }]
    }
}

const MOMENT_DIGITS: usize = 12;

/// Sorts by moment, then name.
pub fn timer_key(at: Moment, name: &str) -> String {
    format!("{:0MOMENT_DIGITS$x}{name}", at.seconds())
}

pub fn timer_of_key(key: &str) -> Option<(Moment, &str)> {
    let (seconds, name) = key.split_at_checked(MOMENT_DIGITS)?;
    Some((Moment::from_seconds(u64::from_str_radix(seconds, 16).ok()?), name))
}

/// The owners of the spans around a moment: its second, its 256 seconds, its 256 of those, and so on.
/// The timers before any moment add up from at most 255 spans of each length.
pub fn timer_spans(at: Moment) -> impl Iterator<Item = u64> {
    (0..MOMENT_DIGITS as u64 / 2).map(move |level| level << 56 | at.seconds() >> (8 * level))
}

pub fn tag_owner(tag: &str) -> u64 {
    hash(&text::fold(tag.trim()))
}

pub fn link_key(to: EntityId, relation: &str) -> String {
    format!("{to} {}", text::lower(relation))
}

/// The same in both directions.
pub fn pair_key(a: EntityId, b: EntityId) -> String {
    format!("{} {}", a.min(b), a.max(b))
}

/// The text of a name in [`Index::Named`].
pub fn name_key(name: &str) -> String {
    text::phrase(text::prefix(name, limits::NAME))
}

/// Where a record is listed, and under which text.
pub type Filing = (Shelf, String);

/// An entry's text and the entity that it points to. Ordered as in the index.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Listed {
    pub text: String,
    pub id: EntityId,
}

/// An entry's whole key. Ordered as in the index.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Posting {
    pub world: u64,
    pub shelf: Shelf,
    pub text: Vec<u8>,
    pub id: u64,
}

impl Posting {
    pub fn new(world: impl Id, shelf: Shelf, text: impl Into<Vec<u8>>, id: impl Id) -> Self {
        Self { world: world.raw(), shelf, text: text.into(), id: id.raw() }
    }
}
