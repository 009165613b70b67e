//! The save file. `docs/storage.md` describes its format.
//!
//! The modules are grouped by layer: none uses one of a later group.

// What is stored.
mod codec;
mod index;
mod kind;
mod patch;
mod record;
mod register;
mod revision;
mod rows;
mod ties;

// Reading and writing inside a transaction.
mod overlay;
mod sealed;
mod tables;
mod writable;

mod read;

mod past;

mod check;
mod earlier;
mod write;

mod connections;
mod invites;
mod proceedings;
mod receipt;

// The file as a whole.
mod file;

mod upgrade;

mod upkeep;

mod handle;

pub use self::connections::{Connection, Credential, Retired};
pub use self::earlier::Earlier;
pub use self::file::{CACHE_FOLDER, Draft, FILE_NAME, sweep_drafts};
pub use self::handle::{Seed, Store};
pub use self::index::{Class, Index, Listed, Shelf, Side, name_key, pair_key, tag_owner, timer_key, timer_of_key};
pub use self::invites::Invite;
pub use self::kind::{RecordKey, RecordKind};
pub use self::past::{Past, Version};
pub use self::read::{Part, Snapshot, WorldData, unknown_world};
pub use self::record::{Record, lists_of, sort_name};
pub use self::revision::{Author, FIRST_REVISION, Revision};
pub use self::sealed::Scan;
pub use self::ties::{Tie, TieChange};
pub use self::upkeep::{Erased, Restored, RestoredWorld};
pub use self::write::{Edit, Revised, Transaction};
