//! A request for a completion. Whatever else it has is ignored.

use serde::Deserialize;
use serde_json::{Value, json};

use crate::base::error::{Result, refusal, refuse};
use crate::play::chat::Voice;

const MOST_MESSAGES: usize = 50_000;

pub struct Asked {
    pub model: String,
    pub streams: bool,
    /// To pass on.
    pub messages: Value,
    pub turns: Vec<(Voice, String)>,
}

#[derive(Deserialize)]
struct Written {
    model: String,
    stream: Option<bool>,
    messages: Vec<Message>,
}

#[derive(Deserialize)]
struct Message {
    role: String,
    content: Option<Content>,
}

#[derive(Deserialize)]
#[serde(untagged, expecting = "content must be a text, or a list of parts")]
enum Content {
    Text(String),
    Parts(Vec<Part>),
}

/// One without a text is a picture, or the like.
#[derive(Deserialize)]
struct Part {
    text: Option<String>,
}

impl Asked {
    pub fn read(body: &[u8]) -> Result<Self> {
        let written: Written =
            serde_json::from_slice(body).map_err(|cause| refusal!("The request is not understood: {cause}."))?;
        if !(1..=MOST_MESSAGES).contains(&written.messages.len()) {
            refuse!(at = "messages", "It must have from 1 to {MOST_MESSAGES}.");
        }
        let mut messages = Vec::new();
        let mut turns = Vec::new();
        for Message { role, content } in written.messages {
            let text = match content {
                Some(Content::Text(text)) => text,
                Some(Content::Parts(parts)) => {
                    Vec::from_iter(parts.into_iter().filter_map(|part| part.text)).join("\n")
                }
                None => String::new(),
            };
            messages.push(json!({"role": role, "content": text}));
            match role.as_str() {
                "system" | "developer" => turns.push((Voice::System, text)),
                "user" => turns.push((Voice::Player, text)),
                "assistant" => turns.push((Voice::Narrator, text)),
                _ => {}
            }
        }
        Ok(Self { model: written.model, streams: written.stream == Some(true), messages: messages.into(), turns })
    }
}
