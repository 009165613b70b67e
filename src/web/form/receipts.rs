//! What each form came to, so that a second click does nothing more, and the next page can tell of it.

use std::collections::VecDeque;
use std::sync::{Mutex, PoisonError};

use maud::{Markup, html};

use crate::campaign::is_token;
use crate::error::{Result, refuse};
use crate::web::visit::{Reply, Visit};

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
        Self { notice: html! { p { (message) } }, warnings, next: None }
    }

    pub(super) fn or_back(self, back: &str) -> Self {
        Self { next: self.next.or_else(|| Some(back.into())), ..self }
    }
}

#[derive(Default)]
pub struct Receipts {
    /// Held while a form is saved, so that its twin waits for the result.
    saving: Mutex<()>,
    /// By the guest's root and the form's nonce.
    kept: Mutex<VecDeque<(String, Saved)>>,
}

impl Receipts {
    fn find(&self, visit: &Visit, nonce: &str) -> Option<Saved> {
        let (key, kept) = (format!("{} {nonce}", visit.root), self.kept.lock().unwrap_or_else(PoisonError::into_inner));
        kept.iter().rev().find(|(own, _)| *own == key).map(|(_, saved)| saved.clone())
    }

    /// `save` gives a page instead if it saved nothing.
    pub(super) fn once(&self, visit: &Visit, save: impl FnOnce() -> Result<Result<Saved, Reply>>) -> Result<Reply> {
        let Some(nonce) = visit.typed.get("nonce").filter(|nonce| is_token(nonce)) else {
            refuse!("The form is not whole. Open its page again.")
        };
        let _turn = self.saving.lock().unwrap_or_else(PoisonError::into_inner);
        let saved = match self.find(visit, nonce) {
            Some(saved) => saved,
            None => {
                let saved = match save()? {
                    Ok(saved) => saved,
                    Err(page) => return Ok(page),
                };
                let mut kept = self.kept.lock().unwrap_or_else(PoisonError::into_inner);
                kept.push_back((format!("{} {nonce}", visit.root), saved.clone()));
                if kept.len() > KEPT {
                    kept.pop_front();
                }
                saved
            }
        };
        let next = saved.next.unwrap_or_default();
        let page = next.split('#').next().unwrap_or_default();
        Ok(Reply::Redirect(format!("{page}{}done={nonce}", if page.contains('?') { '&' } else { '?' })))
    }

    pub fn notice(&self, visit: &Visit) -> Markup {
        let saved =
            Some(visit.text("done")).filter(|nonce| !nonce.is_empty()).and_then(|nonce| self.find(visit, nonce));
        html! {
            @if let Some(saved) = saved {
                div.notice #notice role="status" { (saved.notice) @for warning in &saved.warnings { p.warning { b { "Note: " } (warning) } } }
            }
        }
    }
}
