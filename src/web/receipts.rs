//! What each form came to, so that a second click does nothing more, and the next page can tell of it.

use std::collections::VecDeque;
use std::sync::Mutex;

use maud::{Markup, html};

use super::wording;
use crate::base::error::Result;
use crate::base::locked::locked;

const KEPT: usize = 1_000;

#[derive(Clone)]
pub struct Saved {
    pub notice: Markup,
    pub warnings: Vec<String>,
    /// The page to show next, unless it is the one that the form came from.
    pub next: Option<String>,
}

impl Saved {
    pub fn new(message: &str, warnings: Vec<String>) -> Self {
        let warnings = warnings.iter().map(|warning| wording::for_a_person(warning)).collect();
        Self { notice: html! { p { (message) } }, warnings, next: None }
    }

    /// For a form whose result shows by itself.
    pub fn quiet() -> Self {
        Self { notice: html! {}, warnings: Vec::new(), next: None }
    }

    pub fn or_back(self, back: &str) -> Self {
        Self { next: self.next.or_else(|| Some(back.into())), ..self }
    }
}

#[derive(Default)]
pub struct Receipts {
    /// Held while a form is saved, so that its twin waits for the result.
    saving: Mutex<()>,
    /// By the guest's root and the key of what was sent.
    kept: Mutex<VecDeque<(String, Saved)>>,
}

impl Receipts {
    pub fn find(&self, root: &str, key: &str) -> Option<Saved> {
        let key = format!("{root} {key}");
        let kept = locked(&self.kept);
        kept.iter().rev().find(|(own, _)| *own == key).map(|(_, saved)| saved.clone())
    }

    /// What `save` gives, unless this form was saved before.
    pub fn once<E>(&self, root: &str, key: &str, save: impl FnOnce() -> Result<Saved, E>) -> Result<Saved, E> {
        let _turn = locked(&self.saving);
        if let Some(saved) = self.find(root, key) {
            return Ok(saved);
        }
        let saved = save()?;
        let mut kept = locked(&self.kept);
        kept.push_back((format!("{root} {key}"), saved.clone()));
        if kept.len() > KEPT {
            kept.pop_front();
        }
        Ok(saved)
    }
}
