//! Forms that are saved once, never over someone else's change, and never lose what was typed.
//!
//! A form carries each value that it showed. So the server can tell what the person changed, and what
//! changed under them.

mod fields;

pub use self::fields::{Control, Field, Typed, digest};

use std::collections::BTreeMap;

use axum::http::StatusCode;
use maud::{Markup, html};

use super::page::{Page, Section};
use super::receipts::Saved;
use super::visit::{Reply, Visit};
use super::wording;
use crate::base::error::{Error, Result, refuse};
use crate::base::refusal::{Ground, Refusal, Step};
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
    /// It is sent again and again, so its page stays as it is.
    pub stays: bool,
}

impl Sheet {
    pub fn new(title: &str, back: String, fields: Vec<Field>) -> Self {
        Self {
            title: title.into(),
            intro: html! {},
            fields,
            guard: String::new(),
            submit: "Save",
            delete: None,
            back,
            stays: false,
        }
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
    one_button(action, label, values, false)
}

/// The same, and its page stays as it is.
pub fn quiet_button(action: &str, label: &str, values: &[(&str, String)]) -> Markup {
    one_button(action, label, values, true)
}

fn one_button(action: &str, label: &str, values: &[(&str, String)], stays: bool) -> Markup {
    html! {
        form.inline method="post" action=(action) data-stays[stays] data-clears[stays] {
            input type="hidden" name="nonce" value=(new_token());
            @for (name, value) in values { input type="hidden" name=(name) value=(value); }
            button { (label) }
        }
    }
}

pub fn inline(sheet: &Sheet, action: &str) -> Markup {
    render(sheet, action, None, false)
}

fn render(sheet: &Sheet, action: &str, trouble: Option<&Trouble>, can_cancel: bool) -> Markup {
    let fault = trouble.and_then(|trouble| Some((trouble.field_in(sheet)?.name.as_str(), trouble.cause.as_str())));
    html! {
        form.editor method="post" action=(action) autocomplete="off" data-typed[trouble.is_some()] data-stays[sheet.stays] {
            input type="hidden" name="nonce" value=(new_token());
            input type="hidden" name="stamp" value=(sheet.stamp());
            (fields::render(&sheet.fields, trouble.map(|trouble| &trouble.typed), fault))
            div.buttons {
                button { (sheet.submit) }
                @if let Some(label) = sheet.delete { button.danger name="delete" value="yes" { (label) } }
                @if can_cancel { a.button.cancel href=(sheet.back) { "Cancel" } }
            }
        }
    }
}

/// Why a form comes back.
pub struct Trouble<'a> {
    pub status: StatusCode,
    typed: Typed<'a>,
    cause: String,
    /// Those that a refusal is about.
    arguments: Vec<String>,
}

impl<'a> Trouble<'a> {
    fn conflict(visit: &'a Visit) -> Self {
        let cause = "This changed while you were editing. The form now has both your changes and the others. Check it, and save again.";
        Self {
            status: StatusCode::CONFLICT,
            typed: Typed::new(&visit.typed),
            cause: cause.into(),
            arguments: Vec::new(),
        }
    }

    pub fn refused(visit: &'a Visit, error: &Error) -> Self {
        let mut arguments = Vec::new();
        let own = error.clone().amended(|refusal| {
            arguments.extend(
                refusal
                    .path
                    .iter()
                    .map(|(Step::Argument(name) | Step::Item(name, _) | Step::Source(name))| name.clone()),
            );
            Refusal { path: Vec::new(), others: Vec::new(), ..refusal }
        });
        let cause = wording::for_a_person(&visit.explain(&own));
        Self { status: StatusCode::UNPROCESSABLE_ENTITY, typed: Typed::new(&visit.typed), cause, arguments }
    }

    /// The field of the refused argument's name, or else the changed one that the cause quotes.
    fn field_in<'s>(&self, sheet: &'s Sheet) -> Option<&'s Field> {
        let is_named =
            |field: &&Field| self.arguments.iter().any(|argument| argument.trim_end_matches("Ref") == field.name);
        let is_quoted = |field: &&Field| {
            self.typed.changed(&field.name).is_some_and(|typed| {
                [typed.trim(), &field.label].iter().any(|own| self.cause.contains(&format!("\"{own}\"")))
            })
        };
        sheet.fields.iter().find(is_named).or_else(|| sheet.fields.iter().find(is_quoted))
    }

    fn alert(&self, sheet: Option<&Sheet>) -> Markup {
        html! {
            div.alert role="alert" tabindex="-1" {
                p { "Nothing was saved. " @if let Some(field) = sheet.and_then(|sheet| self.field_in(sheet)) { (field.label) ": " } (self.cause) }
                (self.typed.strays(sheet.map_or(&[], |sheet| &sheet.fields)))
            }
        }
    }
}

/// The main part of a form's own page.
pub fn body(visit: &Visit, sheet: &Sheet, trouble: Option<&Trouble>) -> Markup {
    html! {
        h1 dir="auto" { (sheet.title) }
        @if let Some(trouble) = trouble { (trouble.alert(Some(sheet))) }
        (sheet.intro)
        (render(sheet, &format!("{}{}", visit.root, visit.place), trouble, true))
    }
}

fn whole(page: &Page, sheet: &Sheet, trouble: Option<&Trouble>) -> Result<Markup> {
    page.frame(&sheet.title, page.visit.has_desk().then_some(Section::Desk), body(page.visit, sheet, trouble))
}

pub fn show(visit: &Visit, editor: &Editor) -> Result<Markup> {
    visit.read(|page| whole(page, &(editor.sheet)(page)?, None))
}

/// Tells this very sending of a form, with all that it holds, from any other.
fn key(visit: &Visit) -> Result<String> {
    if !visit.typed.get("nonce").is_some_and(|nonce| is_token(nonce)) {
        refuse!("The form is not whole.", hint = "Open its page again.");
    }
    let sent = format!("{} {} {:?}", visit.root, visit.place, BTreeMap::from_iter(&visit.typed));
    Ok(blake3::hash(sent.as_bytes()).to_hex()[..32].into())
}

/// Leads on to the page that tells what a form came to.
fn onward(saved: Saved, key: &str) -> Reply {
    let next = saved.next.unwrap_or_default();
    let page = next.split('#').next().unwrap_or_default();
    Reply::Redirect(format!("{page}{}done={key}", if page.contains('?') { '&' } else { '?' }))
}

/// Runs `write` unless this very form was sent before.
pub fn act(visit: &Visit, back: &str, write: impl FnOnce() -> Result<Saved>) -> Result<Reply> {
    let key = key(visit)?;
    Ok(onward(visit.site.receipts.once(&visit.root, &key, write)?.or_back(back), &key))
}

pub fn submit(visit: &Visit, editor: &Editor) -> Result<Reply> {
    let key = key(visit)?;
    let saved = visit.site.receipts.once(&visit.root, &key, || {
        let mut tried = attempt(visit, editor, &key);
        for _ in 1..TRIES {
            if matches!(tried, Err(Error::Overtaken)) {
                tried = attempt(visit, editor, &key);
            }
        }
        match tried {
            Err(error) => Err(again(visit, editor, Trouble::refused(visit, &error))),
            Ok(None) => Err(again(visit, editor, Trouble::conflict(visit))),
            Ok(Some(saved)) => Ok(saved),
        }
    });
    Ok(saved.map_or_else(|page| page, |saved| onward(saved, &key)))
}

/// `None` on a conflict.
fn attempt(visit: &Visit, editor: &Editor, key: &str) -> Result<Option<Saved>> {
    let planned = visit.read(|page| {
        let (sheet, revision) = ((editor.sheet)(page), page.reader.world()?.revision);
        if page.reader.has_receipt(key)? {
            let plan: Plan = Box::new(|_| Ok(Saved::new("That was saved already.", Vec::new())));
            return Ok(Some((plan, revision, sheet.map_or(page.base.clone(), |sheet| sheet.back))));
        }
        let sheet = sheet?;
        if visit.typed.get("stamp") != Some(&sheet.stamp()) {
            return Ok(None);
        }
        Ok(Some(((editor.plan)(page, &Typed::new(&visit.typed))?, revision, sheet.back)))
    })?;
    planned
        .map(|(plan, revision, back)| Ok(plan(&visit.campaign.once_for(key, visit.world, revision))?.or_back(&back)))
        .transpose()
}

/// The form once more. Where it cannot be made, what was typed is still there to copy.
fn again(visit: &Visit, editor: &Editor, mut trouble: Trouble) -> Reply {
    let form = visit.read(|page| whole(page, &(editor.sheet)(page)?, Some(&trouble)));
    let page = form.unwrap_or_else(|error| {
        if error.ground() == Some(Ground::NotFound) {
            trouble.cause = "What you were editing is gone.".into();
        }
        visit.framed("Not saved", html! { h1 { "Not saved" } (trouble.alert(None)) })
    });
    Reply::Page(trouble.status, page)
}
