//! How long work learns that nobody waits for it any more.

use tokio_util::sync::{CancellationToken, DropGuard};

use super::error::{Error, Result};

/// Clones share one state.
#[derive(Debug, Clone, Default)]
pub struct Cancel(CancellationToken);

impl Cancel {
    pub fn cancel(&self) {
        self.0.cancel();
    }

    /// One that is cancelled with this one, and can be by itself.
    pub fn child(&self) -> Self {
        Self(self.0.child_token())
    }

    /// Cancels when the guard is dropped.
    pub fn on_drop(&self) -> DropGuard {
        self.0.clone().drop_guard()
    }

    pub fn check(&self) -> Result<()> {
        if self.0.is_cancelled() { Err(Error::Cancelled) } else { Ok(()) }
    }
}

impl From<CancellationToken> for Cancel {
    fn from(token: CancellationToken) -> Self {
        Self(token)
    }
}
