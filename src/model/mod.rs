//! Plain types and pure functions. Nothing here does I/O.
//!
//! The records are stored with postcard, which has no field names: any change to their fields, or
//! to the order of an enum's variants, is a new format version.

mod attribute;
mod beliefs;
mod calendar;
mod clock;
mod cue;
mod facts;
pub mod limits;
mod moment;
mod provenance;
mod records;
pub mod schema;
pub mod text;
mod time;

pub use attribute::{Attribute, Scalar};
pub use calendar::{Calendar, Month};
pub use clock::Clock;
pub use cue::{Condition, Cue, Needs};
pub use facts::{Face, Fact, Hidden, Topic, Whereabouts, distinct_ids, repointed};
pub use moment::{Advance, Moment};
pub use provenance::{Baseline, Digest, Doubt, Flags, ImportedLink, Imports, Outcome, Provenance, Root};
pub use records::{
    ChatMessage, Check, Checkpoint, Entity, Event, Game, Kind, Link, RecordedRoll, Roller, Scene, Timer, Turn, World,
};
pub use time::Timestamp;

pub type Id = u64;
