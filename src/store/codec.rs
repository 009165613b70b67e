//! Values as bytes.

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::base::error::{Error, Result};

pub fn encode(value: &impl Serialize) -> Result<Vec<u8>> {
    postcard::to_stdvec(value).map_err(|cause| Error::Internal(format!("Cannot encode a record: {cause}")))
}

/// Ignores what follows the value, so a pair's first half reads by itself.
pub fn decode<T: DeserializeOwned>(bytes: &[u8]) -> Result<T> {
    postcard::from_bytes(bytes).map_err(|cause| Error::Damaged(format!("a record cannot be read: {cause}")))
}
