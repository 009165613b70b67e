//! Games that the server runs itself.

pub mod adventure;
