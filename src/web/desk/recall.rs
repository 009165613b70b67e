//! What `recall` would give the model.

use maud::{Markup, html};
use serde_json::Value;

use crate::base::error::{Error, Result};
use crate::base::pattern::pattern;
use crate::model::Viewer;
use crate::recall::{self, BYTES_PER_TOKEN, DEFAULT_TOKENS, FEWEST_TOKENS, MOST_TOKENS, Question};
use crate::web::page::Section;
use crate::web::visit::Visit;

pub fn page(visit: &Visit) -> Result<Markup> {
    let message = visit.text("text");
    let tokens = visit.number("tokens").unwrap_or(DEFAULT_TOKENS).clamp(FEWEST_TOKENS, MOST_TOKENS);
    let text = Some(message).filter(|message| !message.is_empty());
    let question = Question { text, bytes: tokens * BYTES_PER_TOKEN, ..Question::default() };
    let recalled = recall::recall(&visit.campaign, visit.world, &Viewer::GameMaster, &question)?;
    let answer = serde_json::to_value(&recalled).map_err(Error::internal)?;
    let main = html! {
        h1 { "What the model is given" }
        form.editor {
            div.fields {
                div.field { label for="text" { "A player’s message" } textarea #text name="text" rows="3" dir="auto" { "\n" (message) } }
                div.field.narrow { label for="tokens" { "Tokens, at most" } input #tokens name="tokens" inputmode="numeric" value=(tokens); }
            }
            p.buttons { button { "Recall" } }
        }
        h2 { @if text.is_some() { "The answer" } @else { "The answer without a message, which resumes the campaign" } }
        div.given { (outline(&answer)) }
        details { summary { "As the model gets it" } div.prose { pre { (answer) } } }
    };
    visit.read(|page| page.frame("Recall", Some(Section::Desk), main))
}

/// Without what only a model needs.
fn outline(value: &Value) -> Markup {
    let label = |key: &str| match key {
        "gmNotes" => "game master’s notes".into(),
        "cut" => "shortened".into(),
        "omitted" => "left out".into(),
        _ => pattern!("[A-Z]").replace_all(key, " $0").to_lowercase(),
    };
    html! {
        @match value {
            Value::Object(fields) => div {
                @for (key, own) in fields.iter().filter(|(key, _)| !["id", "revision", "mark"].contains(&key.as_str())) {
                    @if own.is_object() || own[0].is_object() { p.label { (label(key)) } (outline(own)) }
                    @else { div { span.aside { (label(key)) ": " } (outline(own)) } }
                }
            },
            Value::Array(rows) if value[0].is_object() => ul.plain.spaced { @for row in rows { li { (outline(row)) } } },
            Value::Array(items) => @for (at, item) in items.iter().enumerate() { @if at > 0 { "; " } (outline(item)) },
            Value::String(text) => bdi { (text) },
            Value::Bool(is) => @if *is { "yes" } @else { "no" },
            Value::Null => "nothing",
            Value::Number(number) => (number),
        }
    }
}
