//! What an import has to say of its files.

use std::fmt::Display;

use super::action::Action;

#[derive(Default)]
pub struct Report {
    /// In the order in which they were met.
    pub(super) formats: Vec<&'static str>,
    pub(super) warnings: Vec<String>,
    /// Each thing that was skipped, renamed or read with a guess.
    pub(super) remarks: Vec<Remark>,
}

pub struct Remark {
    pub(super) action: Action,
    pub(super) source: String,
    pub(super) reason: String,
}

impl Display for Remark {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}: {}: {}", self.action.label(), self.source, self.reason)
    }
}
