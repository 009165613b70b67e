//! Who else is at the table: invites, and hosted clients.

pub mod connections;
pub mod invites;
