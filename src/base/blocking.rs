//! Storage work on behalf of a request.

use super::error::{Error, Result};

/// A panic becomes an error, so that the caller gets a reply and the server lives on.
pub async fn survive<T: Send + 'static>(work: impl FnOnce() -> Result<T> + Send + 'static) -> Result<T> {
    let failed = |cause| {
        Err(Error::Internal(format!(
            "Internal error ({cause}). Nothing was stored. `rpg-worldstate check` verifies the save."
        )))
    };
    tokio::task::spawn_blocking(work).await.unwrap_or_else(failed)
}
