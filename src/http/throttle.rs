//! A limit on what strangers may try. It is one for all of them: behind a tunnel they have one address.

use std::collections::VecDeque;
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use crate::base::error::{Result, refuse};

pub struct Throttle {
    per_minute: usize,
    counted: Mutex<VecDeque<Instant>>,
}

impl Throttle {
    pub fn new(per_minute: usize) -> Self {
        Self { per_minute, counted: Mutex::default() }
    }

    /// Counts it, unless it finds something.
    pub fn guess<T>(&self, attempt: impl FnOnce() -> Option<T>) -> Result<Option<T>> {
        let mut counted = self.counted.lock().unwrap_or_else(PoisonError::into_inner);
        counted.retain(|time| time.elapsed() < Duration::from_secs(60));
        if counted.len() >= self.per_minute {
            refuse!(Limited, "There have been too many tries.", hint = "Wait a minute, and try again.");
        }
        let found = attempt();
        if found.is_none() {
            counted.push_back(Instant::now());
        }
        Ok(found)
    }

    pub fn count(&self) -> Result<()> {
        self.guess(|| None::<()>).map(drop)
    }
}
