//! From JSON as it arrives to typed arguments within their limits, for tools and for the desk alike.

mod filler;
mod lenient;
pub mod message;
mod repairs;
mod scalars;
pub mod schema;

pub use self::lenient::{Coerced, coerce};
pub use self::repairs::{repair_batch, repair_world};

use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::base::error::{Result, refusal};

/// Of arguments that [`coerce`] has seen.
pub fn typed<T: DeserializeOwned>(arguments: Value) -> Result<T> {
    serde_path_to_error::deserialize(arguments)
        .map_err(|error| refusal!(at = &*error.path().to_string(), "{}", error.inner()))
}

pub fn parse<T: DeserializeOwned + schemars::JsonSchema>(arguments: Value) -> Result<T> {
    typed(coerce(arguments, &schema::portable::<T>())?.arguments)
}
