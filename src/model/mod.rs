//! Plain types and pure functions. Nothing here does I/O.
//!
//! The records are stored with postcard, which has no field names: any change to their fields, or
//! to the order of an enum's variants, is a new format version.

mod attribute;
mod beliefs;
mod calendar;
mod clock;
mod cue;
mod entity;
mod facts;
mod id;
pub mod limits;
mod moment;
mod provenance;
mod records;
pub mod schema;
pub mod text;
mod time;

pub use self::attribute::{Attribute, Scalar};
pub use self::calendar::{Calendar, Month};
pub use self::clock::Clock;
pub use self::cue::{Condition, Cue, Needs};
pub use self::entity::{Entity, Kind};
pub use self::facts::{Face, Fact, Hidden, Timer, Topic, Whereabouts, distinct_ids, repointed};
pub use self::moment::{Advance, Moment};
pub use self::provenance::{Baseline, Digest, Doubt, Flags, ImportedLink, Imports, Outcome, Provenance, Root};
pub use self::records::{ChatMessage, Check, Checkpoint, Event, Game, Link, RecordedRoll, Roller, Scene, Turn, World};
pub use self::time::Timestamp;

pub use self::id::Id;
