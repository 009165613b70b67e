//! Forms that are saved once, never over someone else's change, and never lose what was typed.
//!
//! A form carries a digest of each value that it showed. So the server can tell what the person changed, and what
//! changed under them.

mod fields;

pub use self::fields::{Control, Field, Typed, digest};

use axum::http::StatusCode;
use maud::{Markup, html};

use super::layout;
use super::page::{Page, Section};
use super::receipts::Saved;
use super::visit::{Reply, Visit};
use crate::base::error::{Error, Result, refusal};
use crate::base::refusal::{Ground, Refusal};
use crate::base::token::{is_token, new_token};
use crate::campaign::Campaign;

/// How often a save is tried while other writes keep coming between its check and itself.
const TRIES: usize = 4;

pub struct Sheet {
    pub title: String,
    pub intro: Markup,
    pub fields: Vec<Field>,
    /// What else must be as it was.
    pub guard: String,
    pub submit: &'static str,
    /// The label of a second button, which deletes.
    pub delete: Option<&'static str>,
    /// Where saving or cancelling leads.
    pub back: String,
}

impl Sheet {
    pub fn new(title: &str, back: String, fields: Vec<Field>) -> Self {
        Self { title: title.into(), intro: html! {}, fields, guard: String::new(), submit: "Save", delete: None, back }
    }

    fn stamp(&self) -> String {
        digest(
            &self
                .fields
                .iter()
                .flat_map(|field| [field.name.as_str(), &field.value])
                .chain([self.guard.as_str()])
                .collect::<Vec<_>>()
                .join("\0"),
        )
    }
}

pub type Plan = Box<dyn FnOnce(&Campaign) -> Result<Saved>>;

pub struct Editor {
    pub sheet: fn(&Page) -> Result<Sheet>,
    /// Runs in the same read as the sheet.
    pub plan: fn(&Page, &Typed) -> Result<Plan>,
}

/// A form of one button, for `act`.
pub fn button(action: &str, label: &str, values: &[(&str, String)]) -> Markup {
    html! {
        form.inline method="post" action=(action) {
            input type="hidden" name="nonce" value=(new_token());
            @for (name, value) in values { input type="hidden" name=(name) value=(value); }
            button { (label) }
        }
    }
}

pub fn inline(sheet: &Sheet, action: &str) -> Markup {
    render(sheet, action, None, false)
}

fn render(sheet: &Sheet, action: &str, typed: Option<&Typed>, can_cancel: bool) -> Markup {
    html! {
        form.editor method="post" action=(action) data-typed[typed.is_some()] {
            input type="hidden" name="nonce" value=(new_token());
            input type="hidden" name="stamp" value=(sheet.stamp());
            (fields::render(&sheet.fields, typed))
            p.buttons {
                button { (sheet.submit) }
                @if let Some(label) = sheet.delete { button.danger name="delete" value="yes" { (label) } }
                @if can_cancel { a.button href=(sheet.back) { "Cancel" } }
            }
        }
    }
}

fn whole(page: &Page, sheet: &Sheet, trouble: Option<(Markup, &Typed)>) -> Result<Markup> {
    let (alert, typed) = trouble.unzip();
    let main = html! {
        h1 dir="auto" { (sheet.title) }
        @if let Some(alert) = alert { div.alert role="alert" tabindex="-1" { (alert) } }
        (sheet.intro)
        (render(sheet, &format!("{}{}", page.visit.root, page.visit.place), typed, true))
    };
    page.frame(&sheet.title, page.visit.has_desk().then_some(Section::Desk), main)
}

pub fn show(visit: &Visit, editor: &Editor) -> Result<Markup> {
    visit.read(|page| whole(page, &(editor.sheet)(page)?, None))
}

fn nonce(visit: &Visit) -> Result<&str> {
    let nonce = visit.typed.get("nonce").filter(|nonce| is_token(nonce));
    nonce.map(String::as_str).ok_or_else(|| refusal!("The form is not whole.", hint = "Open its page again."))
}

/// Leads on to the page that tells what a form came to.
fn onward(saved: Saved, nonce: &str) -> Reply {
    let next = saved.next.unwrap_or_default();
    let page = next.split('#').next().unwrap_or_default();
    Reply::Redirect(format!("{page}{}done={nonce}", if page.contains('?') { '&' } else { '?' }))
}

/// Runs `write` unless this very form was sent before.
pub fn act(visit: &Visit, back: &str, write: impl FnOnce() -> Result<Saved>) -> Result<Reply> {
    let nonce = nonce(visit)?;
    Ok(onward(visit.site.receipts.once(&visit.root, nonce, write)?.or_back(back), nonce))
}

pub fn submit(visit: &Visit, editor: &Editor) -> Result<Reply> {
    let nonce = nonce(visit)?;
    let saved = visit.site.receipts.once(&visit.root, nonce, || {
        let mut tried = attempt(visit, editor);
        for _ in 1..TRIES {
            if matches!(tried, Err(Error::Overtaken)) {
                tried = attempt(visit, editor);
            }
        }
        match tried {
            Err(error) => Err(refused(visit, editor, &error)),
            Ok(None) => Err(again(visit, editor, StatusCode::CONFLICT, "This changed while you were editing, so nothing was saved. What you typed is still here, and what is stored now is beside it. Check it, and save again.")),
            Ok(Some(saved)) => Ok(saved),
        }
    });
    Ok(saved.map_or_else(|page| page, |saved| onward(saved, nonce)))
}

/// `None` on a conflict.
fn attempt(visit: &Visit, editor: &Editor) -> Result<Option<Saved>> {
    let planned = visit.read(|page| {
        let sheet = (editor.sheet)(page)?;
        if visit.typed.get("stamp") != Some(&sheet.stamp()) {
            return Ok(None);
        }
        Ok(Some(((editor.plan)(page, &Typed::new(&visit.typed))?, page.reader.world()?.revision, sheet.back)))
    })?;
    planned
        .map(|(plan, revision, back)| Ok(plan(&visit.campaign.only_at(visit.world, revision))?.or_back(&back)))
        .transpose()
}

fn refused(visit: &Visit, editor: &Editor, error: &Error) -> Reply {
    // A person knows of no list of changes.
    let own = error.clone().amended(|refusal| match refusal.index_in("changes") {
        Some(_) => Refusal { path: refusal.path[1..].into(), others: Vec::new(), ..refusal },
        None => refusal,
    });
    let cause = visit.explain(&own);
    again(visit, editor, StatusCode::UNPROCESSABLE_ENTITY, &format!("Nothing was saved. {cause}"))
}

/// The form once more. Where it cannot be made, what was typed is still there to copy.
fn again(visit: &Visit, editor: &Editor, status: StatusCode, message: &str) -> Reply {
    let typed = Typed::new(&visit.typed);
    let form = visit.read(|page| {
        let sheet = (editor.sheet)(page)?;
        whole(page, &sheet, Some((html! { p { (message) } (typed.strays(&sheet.fields)) }, &typed)))
    });
    let copy = |error: Error| {
        let cause = if error.ground() == Some(Ground::NotFound) {
            "What you were editing is gone, so nothing was saved."
        } else {
            message
        };
        layout::document(
            visit,
            "Not saved",
            html! {},
            html! { h1 { "Not saved" } div.alert role="alert" tabindex="-1" { p { (cause) } (typed.strays(&[])) } },
        )
    };
    Reply::Page(status, form.unwrap_or_else(copy))
}
