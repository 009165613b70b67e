//! Whole-file work: backups, snapshots, compaction and restoring.

mod compact;
mod copy;
mod restore;
mod snapshots;

pub use self::compact::Erased;
pub(super) use self::compact::{compact, repair};
pub(super) use self::copy::backup;
pub(super) use self::restore::restore;
pub use self::restore::{Restored, RestoredWorld};
pub(super) use self::snapshots::Snapshots;
