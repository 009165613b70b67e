//! How a text is read, and what is found on the way.

use crate::exchange::words::Labels;
use crate::model::{Doubt, text};

/// How a text is read.
#[derive(Clone, Copy)]
pub struct Reading<'a> {
    pub labels: &'a Labels,
    /// What it is about. That name as a heading marks nothing.
    pub subject: &'a str,
    /// In our own export, where lines and tables are as players already saw them.
    pub only_sections: bool,
}

#[derive(Default)]
pub struct Findings {
    pub doubts: Vec<Doubt>,
    /// What marks the whole text as secret.
    pub mark: Option<String>,
}

impl Findings {
    const MOST: usize = 20;

    pub fn doubt(&mut self, is_public: bool, passage: &str, reason: &str) {
        if self.doubts.len() < Self::MOST {
            self.doubts.push(Doubt {
                is_public,
                passage: text::clip(passage.trim(), 200).into(),
                reason: reason.into(),
            });
        }
    }
}
