//! What `recall` would give the model.

use maud::{Markup, html};

use crate::base::error::{Error, Result};
use crate::model::Viewer;
use crate::recall::{self, BYTES_PER_TOKEN, DEFAULT_TOKENS, FEWEST_TOKENS, MOST_TOKENS, Question, Thread};
use crate::web::page::Section;
use crate::web::visit::Visit;

pub fn page(visit: &Visit) -> Result<Markup> {
    let message = visit.text("text");
    let tokens = visit.number("tokens").unwrap_or(DEFAULT_TOKENS).clamp(FEWEST_TOKENS, MOST_TOKENS);
    let text = Some(message).filter(|message| !message.is_empty());
    let question = Question { text, thread: Thread::default(), since_revision: None, bytes: tokens * BYTES_PER_TOKEN };
    let recalled = recall::recall(&visit.campaign, visit.world, &Viewer::GameMaster, &question)?;
    let answer = serde_json::to_string_pretty(&recalled).map_err(Error::internal)?;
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
        div.prose { pre { (answer) } }
    };
    visit.read(|page| page.frame("Recall", Some(Section::Desk), main))
}
