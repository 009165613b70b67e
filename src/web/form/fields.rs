//! A form's fields, and what was typed into them.

use std::collections::HashMap;

use maud::{Markup, html};

use crate::web::difference;

#[derive(Clone)]
pub enum Control {
    Line,
    /// With its height.
    Text(usize),
    /// Its value is "yes" or empty.
    Check,
    /// Values and their labels.
    Choice(Vec<(String, String)>),
    /// A line, with suggestions.
    Name(Vec<String>),
    /// No field, but the title of those that follow.
    Group,
}

pub struct Field {
    pub name: String,
    pub label: String,
    control: Control,
    pub value: String,
    hint: String,
    /// It shares a row with its neighbours.
    is_narrow: bool,
}

impl Field {
    /// A browser sends line ends as it likes.
    pub fn new(name: &str, label: &str, control: Control, value: &str) -> Self {
        let value = value.replace("\r\n", "\n").replace('\r', "\n").replace('\0', "\u{fffd}");
        let control = if matches!(control, Control::Line | Control::Name(_)) && value.contains('\n') {
            Control::Text(3)
        } else {
            control
        };
        Self { name: name.into(), label: label.into(), control, value, hint: String::new(), is_narrow: false }
    }

    pub fn check(name: &str, label: &str, is_on: bool) -> Self {
        Self::new(name, label, Control::Check, if is_on { "yes" } else { "" })
    }

    pub fn choice(name: &str, label: &str, choices: &[(&str, &str)], value: &str) -> Self {
        Self::new(
            name,
            label,
            Control::Choice(choices.iter().map(|&(value, label)| (value.into(), label.into())).collect()),
            value,
        )
    }

    pub fn group(title: &str) -> Self {
        Self::new("", title, Control::Group, "")
    }

    pub fn hint(self, hint: &str) -> Self {
        Self { hint: hint.into(), ..self }
    }

    pub fn narrow(self) -> Self {
        Self { is_narrow: true, ..self }
    }
}

pub fn digest(value: &str) -> String {
    blake3::hash(value.as_bytes()).to_hex()[..12].into()
}

pub struct Typed<'a>(&'a HashMap<String, String>);

impl<'a> Typed<'a> {
    pub fn new(sent: &'a HashMap<String, String>) -> Self {
        Self(sent)
    }

    pub fn get(&self, name: &str) -> &'a str {
        self.0.get(name).map_or("", String::as_str)
    }

    pub fn is_on(&self, name: &str) -> bool {
        !self.get(name).is_empty()
    }

    /// `None` if it is as the form showed it.
    pub fn changed(&self, name: &str) -> Option<&'a str> {
        self.shown(name).filter(|was| *was != self.get(name)).map(|_| self.get(name))
    }

    /// `None` if the form had no such field.
    fn shown(&self, name: &str) -> Option<&'a str> {
        self.0.get(&format!("was:{name}")).map(String::as_str)
    }

    /// Without the blank ones.
    pub fn lines(&self, name: &str) -> Vec<&'a str> {
        self.get(name).lines().map(str::trim).filter(|line| !line.is_empty()).collect()
    }

    /// What was typed into fields that are not among `fields`.
    pub(super) fn strays(&self, fields: &[Field]) -> Markup {
        let mut names: Vec<&String> = self
            .0
            .keys()
            .filter(|name| self.changed(name).is_some() && fields.iter().all(|field| field.name != **name))
            .collect();
        names.sort();
        html! { @for name in names { label { "You had typed, for " (name) textarea readonly rows="4" { "\n" (self.get(name)) } } } }
    }
}

/// `fault` is a field's name, and what is wrong with it.
pub fn render(fields: &[Field], typed: Option<&Typed>, fault: Option<(&str, &str)>) -> Markup {
    let mut numbers = 0..;
    html! {
        @for group in fields.chunk_by(|_, next| !matches!(next.control, Control::Group)) {
            @let title = group.first().filter(|first| matches!(first.control, Control::Group));
            @let own = html! { div.fields { @for field in &group[usize::from(title.is_some())..] { (one(field, numbers.next().unwrap_or(0), typed, fault.filter(|(name, _)| *name == field.name).map(|(_, cause)| cause))) } } };
            @match title {
                Some(title) => fieldset { legend { (title.label) } @if !title.hint.is_empty() { p.aside { (title.hint) } } (own) },
                None => (own),
            }
        }
    }
}

/// What a field holds when its form comes back, and a word on what changed under it.
fn merged(field: &Field, typed: &Typed) -> (String, Markup) {
    let (stored, own) = (field.value.as_str(), typed.changed(&field.name));
    let Some(shown) = typed.shown(&field.name).filter(|shown| *shown != stored) else {
        return (own.unwrap_or(stored).into(), html! {});
    };
    let (value, clash) = match (own.filter(|own| *own != stored), &field.control) {
        (None, _) => (stored.into(), None),
        (Some(own), Control::Text(_)) => {
            let merged = difference::merge(shown, stored, own);
            (
                merged.text,
                merged.has_clash.then_some("You both changed this. It now holds both versions. The other change: "),
            )
        }
        (Some(own), _) => (own.into(), Some("You both changed this. Saving keeps yours. The other change: ")),
    };
    let change = match field.control {
        Control::Check => html! { @if stored.is_empty() { "unticked" } @else { "ticked" } },
        _ => difference::marked(shown, stored),
    };
    (
        value,
        html! { p.meanwhile.clash[clash.is_some()] { b { (clash.unwrap_or("Changed meanwhile, and kept: ")) } span dir="auto" { (change) } } },
    )
}

fn one(field: &Field, number: usize, typed: Option<&Typed>, fault: Option<&str>) -> Markup {
    let (Field { name, label, .. }, id) = (field, format!("field-{number}"));
    let (value, meanwhile) = typed.map_or_else(|| (field.value.clone(), html! {}), |typed| merged(field, typed));
    let hint = (!field.hint.is_empty()).then(|| format!("{id}-hint"));
    html! {
        div.field.narrow[field.is_narrow].tick[matches!(field.control, Control::Check)] {
            input type="hidden" name={ "was:" (name) } value=(field.value);
            @if let Control::Check = field.control { input type="checkbox" id=(id) name=(name) value="yes" checked[!value.is_empty()] aria-describedby=[&hint]; }
            label for=(id) dir="auto" { (label) }
            @match &field.control {
                Control::Line => input id=(id) name=(name) value=(value) dir="auto" autocomplete="off" aria-describedby=[&hint];,
                // A browser drops the first line break.
                Control::Text(rows) => textarea id=(id) name=(name) rows=(rows) dir="auto" aria-describedby=[&hint] { "\n" (value) },
                Control::Choice(choices) => select id=(id) name=(name) aria-describedby=[&hint] { @for (own, label) in choices { option value=(own) selected[*own == value] { (label) } } },
                Control::Name(names) => {
                    input id=(id) name=(name) value=(value) dir="auto" autocomplete="off" list={ (id) "-names" } aria-describedby=[&hint];
                    datalist id={ (id) "-names" } { @for own in names { option value=(own) {} } }
                },
                Control::Check | Control::Group => {},
            }
            @if let Some(hint) = &hint { p.aside id=(hint) { (field.hint) } }
            @if let Some(cause) = fault { p.failure { (cause) } }
            (meanwhile)
        }
    }
}
