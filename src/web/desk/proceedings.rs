//! What the roles of the server's own game master were sent, and answered.

use maud::{Markup, html};

use crate::base::error::Result;
use crate::llm::BYTES_PER_TOKEN;
use crate::model::Exchange;
use crate::web::page::{Page, Section};
use crate::web::pieces::time;

pub fn page(page: &Page) -> Result<Markup> {
    let all = page.reader.proceedings()?;
    let main = html! {
        h1 { "Referee, narrator and scribe" }
        @if all.is_empty() { p { "Nothing has been played here with " code { "rpg-worldstate play" } " yet." } }
        @for own in &all {
            section.sent {
                h2 dir="auto" { (own.title) }
                p.aside { (time(own.created_at)) }
                @if let Some(cause) = &own.failure { p.failure { "It failed. " (cause) } }
                @if !own.dropped.is_empty() { p.label { "Dropped" } ul { @for part in &own.dropped { li { (part) } } } }
                @for exchange in &own.exchanges { (shown(exchange)) }
            }
        }
    };
    page.frame("Referee, narrator and scribe", Some(Section::Desk), main)
}

fn shown(exchange: &Exchange) -> Markup {
    let tokens = |counted: Option<u64>, bytes: usize| {
        counted.map_or(format!("about {}", bytes / BYTES_PER_TOKEN), |count| count.to_string())
    };
    let sent = tokens(exchange.prompt_tokens, exchange.instructions.len() + exchange.sent.len());
    html! {
        details {
            summary { (exchange.role) ": " (sent) " tokens sent, " (tokens(exchange.answer_tokens, exchange.answer.len())) " answered" }
            @for (label, text) in [("Answered", &exchange.answer), ("Sent", &exchange.sent), ("Instructions", &exchange.instructions)] {
                p.label { (label) }
                pre tabindex="0" { (text) }
            }
        }
    }
}
