//! Plain types and pure functions. Nothing here does I/O.
//!
//! The records are stored with postcard, which has no field names: any change to their fields, or
//! to the order of an enum's variants, is a new format version.

mod attribute;
mod roll;
mod transcript;

mod calendar;
mod clock;
mod cue;
mod date_words;
mod digest;
mod duration;
mod entity;
mod facts;
mod fight;
pub mod grid;
mod id;
pub mod limits;
mod moment;
mod proceedings;
mod provenance;
mod records;
pub mod schema;
pub mod text;
mod time;
mod timer;
mod upkeep;
mod view;
mod witnesses;
mod years;

pub use self::attribute::{Attribute, Scalar};
pub use self::calendar::{Calendar, NewCalendar, NewMonth};
pub use self::clock::Clock;
pub use self::cue::{Cue, Needs, Requirement};
pub use self::digest::Digest;
pub use self::duration::{Advance, Span};
pub use self::entity::{Entity, Kind};
pub use self::facts::{Face, Fact, Hidden, Topic, Whereabouts, Words, distinct_ids, repointed};
pub use self::fight::{Fight, Fighter};
pub use self::id::{
    CheckpointId, ConnectionId, EntityId, EventId, Id, InviteId, LinkId, MessageId, ProvenanceId, RevisionId, SceneId,
    WorldId,
};
pub use self::moment::Moment;
pub use self::proceedings::{Exchange, Proceedings};
pub use self::provenance::{Baseline, Doubt, Flags, ImportedLink, Imports, Outcome, Provenance, Root, Withheld};
pub use self::records::{Account, Authorship, Checkpoint, Event, Game, Link, Scene, Stream, World};
pub use self::roll::{Comparison, Die, Faces, Fate, Roll, Roller, TableResult};
pub use self::schema::{Name, NewName, Ref, Text};
pub use self::time::Timestamp;
pub use self::timer::{Condition, Repeat, Schedule, Term, Timer};
pub use self::transcript::{Check, Deed, Message, Occasion, Thread, Turn};
pub use self::view::{Extent, Mind, Sort, View, Viewer};
pub use self::witnesses::{Circle, Witnesses};
