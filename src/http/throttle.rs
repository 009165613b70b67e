//! A limit on what strangers may try. It is one for all of them: behind a tunnel they have one address.

use std::time::Duration;

use crate::base::error::{Result, refuse};
use crate::base::limiter::Limiter;

pub struct Throttle(Limiter);

impl Throttle {
    pub fn new(per_minute: u32) -> Self {
        Self(Limiter::new(per_minute, Duration::from_mins(1)))
    }

    pub fn count(&self) -> Result<()> {
        if !self.0.take(&(), 1) {
            refuse!(Limited, "There have been too many tries.", hint = "Wait a minute, and try again.");
        }
        Ok(())
    }

    /// Only a wrong guess counts, so that strangers cannot lock anyone out.
    pub fn guess<T>(&self, found: Option<T>) -> Result<Option<T>> {
        if found.is_none() {
            self.count()?;
        }
        Ok(found)
    }
}
