//! Who gets in over HTTP, and as whom: bearer tokens, origins and OAuth.

mod address;
mod doors;
pub mod net;
pub mod oauth;
mod origins;
mod throttle;

pub use self::address::{PublicUrl, ROUTE};
pub use self::doors::Doors;
pub use self::origins::Origins;
