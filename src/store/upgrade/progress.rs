//! Telling how far an upgrade is.

use std::time::{Duration, Instant};

use crate::base::cancel::Cancel;
use crate::base::error::Result;

/// A quick upgrade says nothing between its start and its end.
const QUIET: Duration = Duration::from_secs(1);

pub struct Progress {
    cancel: Cancel,
    stage: &'static str,
    total: u64,
    done: u64,
    last_told: Instant,
}

impl Progress {
    pub fn new(cancel: &Cancel) -> Self {
        Self { cancel: cancel.clone(), stage: "", total: 0, done: 0, last_told: Instant::now() }
    }

    /// `total` is how often [`Self::step`] will be called.
    pub fn begin(&mut self, stage: &'static str, total: u64) {
        (self.stage, self.total, self.done) = (stage, total, 0);
        self.tell();
    }

    pub fn step(&mut self) -> Result<()> {
        self.done += 1;
        self.tell();
        self.cancel.check()
    }

    fn tell(&mut self) {
        if self.last_told.elapsed() > QUIET {
            tracing::info!("upgrading: {}, {}%", self.stage, (100 * self.done / self.total.max(1)).min(100));
            self.last_told = Instant::now();
        }
    }
}
