//! The operations on worlds and their rules. A [`Reader`] is the only way to read, and a method of
//! [`Campaign`] the only way to write.

mod allowance;
mod grant;
mod handle;
mod held;
mod read;
mod seats;
mod upkeep;
mod write;

pub use self::handle::Campaign;
pub use self::read::chronicle::{Cut, Happening, Strand};
pub use self::read::contents::Contents;
pub use self::read::history::Position;
pub use self::read::knowledge::Known;
pub use self::read::leaks::Cleared;
pub use self::read::listing::{Filter, List};
pub use self::read::lookup::{EntityQuery, Wording};
pub use self::read::mentions::Mentions;
pub use self::read::played::{PlayedTurn, turn_summary};
pub use self::read::public::{Public, Unread};
pub use self::read::reader::{Reader, SceneView, WorldInfo};
pub use self::read::throws::{NewRoll, each_roll};
pub use self::read::timeline::EventQuery;
pub use self::read::timers::{Reminder, Reminders};
pub use self::seats::connections::{ACCESS_SECONDS, Tokens, is_access_token};
pub use self::seats::invites::Seat;
pub use self::upkeep::open::IfMissing;
pub use self::write::arrival::Arrival;
pub use self::write::batch::{Applied, Batch, NewScene, Notice, Outcome};
pub use self::write::corrections::MessageText;
pub use self::write::history::{Rewound, Target};
pub use self::write::records::Chapter;
pub use self::write::reimport::{Doubtful, Finding, InPlay, Memory, Refresh, Refreshed};
pub use self::write::request::Request;
pub use self::write::rulings::{Asked, Attempt, Proposal, Trial};
pub use self::write::takebacks::Start;

pub use self::write::turns::{DEFAULT_WORLD, NewTurn, Report};
pub use self::write::worlds::{NewCheckpoint, WorldFields, Written};

pub use crate::store::{Author, Credential, FILE_NAME, Restored, RestoredWorld, Revision, Tie, TieChange, Version};
