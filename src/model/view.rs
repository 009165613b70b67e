//! Who may see what. Reading, lists and search all ask here.

use std::collections::{HashMap, HashSet};

use enum_map::{Enum, EnumMap};

use super::facts::Face;
use super::id::{EntityId, EventId, Id, LinkId, MessageId};

/// Whom a read or a write is for. A request names its character by a ref.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Viewer<Who = EntityId> {
    GameMaster,
    Players,
    Character(Who),
    /// A character whose player reads along, and must not learn even that a secret was touched.
    Seat(Who),
    /// A character as the game master speaks it: without what only the players know.
    Mind(Who),
}

/// The records that can be out of view.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Enum)]
pub enum Sort {
    Entity,
    Link,
    Event,
    Message,
}

/// The ID of such a record.
pub trait Guarded: Id {
    const SORT: Sort;
}

impl Guarded for EntityId {
    const SORT: Sort = Sort::Entity;
}

impl Guarded for LinkId {
    const SORT: Sort = Sort::Link;
}

impl Guarded for EventId {
    const SORT: Sort = Sort::Event;
}

impl Guarded for MessageId {
    const SORT: Sort = Sort::Message;
}

/// How many of the public, or of the secret, records of one sort a view has.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Extent {
    None,
    /// Those that its character knows.
    Known,
    All,
}

pub struct View {
    pub viewer: Viewer,
    /// By sort, and then by `secret`.
    pub extents: EnumMap<Sort, EnumMap<bool, Extent>>,
    /// Filled from the store wherever the extent is [`Extent::Known`].
    pub known: EnumMap<Sort, HashSet<u64>>,
    /// The entities of which its character was told a hidden value.
    pub told_of: HashSet<EntityId>,
    pub mind: Mind,
    /// Whether it has who witnessed what. Besides the game master, only the narrator does.
    pub has_witnesses: bool,
}

/// What decides how much a [`Viewer::Mind`] has of others.
#[derive(Default)]
pub struct Mind {
    pub linked: HashSet<EntityId>,
    /// Those whom it sees in the scene, itself too. Empty if it is not there.
    pub company: HashSet<EntityId>,
    /// The aliases by which it has just heard of some.
    pub called: HashMap<EntityId, String>,
}

impl View {
    /// The rule. A character knows nothing yet.
    pub fn new(viewer: Viewer) -> Self {
        let extent = |sort: Sort, secret: bool| match (viewer, secret) {
            (Viewer::Mind(_), false) if matches!(sort, Sort::Event | Sort::Message) => Extent::Known,
            (Viewer::GameMaster, _) | (_, false) => Extent::All,
            (Viewer::Players, true) => Extent::None,
            (Viewer::Character(_) | Viewer::Seat(_) | Viewer::Mind(_), true) => Extent::Known,
        };
        let extents = EnumMap::from_fn(|sort| EnumMap::from_fn(|secret| extent(sort, secret)));
        Self {
            viewer,
            extents,
            known: EnumMap::default(),
            told_of: HashSet::new(),
            mind: Mind::default(),
            has_witnesses: viewer == Viewer::GameMaster,
        }
    }

    pub fn sees<I: Guarded>(&self, id: I, secret: bool) -> bool {
        self.sees_any(I::SORT, id.raw(), secret)
    }

    pub fn sees_any(&self, sort: Sort, id: u64, secret: bool) -> bool {
        match self.extents[sort][secret] {
            Extent::None => false,
            Extent::Known => self.known[sort].contains(&id),
            Extent::All => true,
        }
    }

    /// The values of `secret` of which it has at least some records.
    pub fn secrecies(&self, sort: Sort) -> Vec<bool> {
        [false, true].into_iter().filter(|&secret| self.extents[sort][secret] != Extent::None).collect()
    }

    pub fn has_all(&self, sort: Sort, secret: bool) -> bool {
        self.extents[sort][secret] == Extent::All
    }

    /// Whether it has `gmNotes`, and who knows and believes what.
    pub fn sees_notes(&self) -> bool {
        self.viewer == Viewer::GameMaster
    }

    pub fn character(&self) -> Option<EntityId> {
        match self.viewer {
            Viewer::Character(id) | Viewer::Seat(id) | Viewer::Mind(id) => Some(id),
            Viewer::GameMaster | Viewer::Players => None,
        }
    }

    pub fn face(&self) -> Face {
        match self.viewer {
            Viewer::GameMaster => Face::Truth,
            Viewer::Players => Face::Players,
            Viewer::Character(id) | Viewer::Seat(id) | Viewer::Mind(id) => Face::Character(id),
        }
    }

    /// A character has a face of its own only of what it was told about.
    pub fn face_of(&self, entity: EntityId) -> Face {
        match self.face() {
            Face::Character(_) if !self.told_of.contains(&entity) => Face::Players,
            face => face,
        }
    }
}
