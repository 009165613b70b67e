//! Reading what an endpoint answers, whole or as a stream.

use std::io::{BufRead, BufReader, Read};

use serde_json::{Map, Value};

use super::faults::Fault;
use super::model::Reply;
use super::net::Response;
use crate::base::pattern::pattern;

const MOST_BYTES: u64 = 16 << 20;
const THINKING: [&str; 2] = ["<think>", "</think>"];

pub enum Failure {
    Said(Fault),
    Broken(String),
}

#[derive(Default)]
pub struct Reading {
    pub reply: Reply,
    /// With its thinking.
    content: String,
    /// Some endpoints put an answer in JSON here.
    pub reasoning: String,
    finish: Option<String>,
}

impl Reading {
    pub fn read(&mut self, response: Response, hear: &mut dyn FnMut(&str)) -> Result<(), Failure> {
        let broken = |cause: std::io::Error| Failure::Broken(format!("its answer broke off ({cause})"));
        let mut body = BufReader::new(response.body.take(MOST_BYTES));
        if response.status == 200 && response.is_stream {
            for line in body.lines() {
                match line.map_err(broken)?.strip_prefix("data:").map(str::trim) {
                    Some("[DONE]") => break,
                    Some(chunk) => self.add(&serde_json::from_str(chunk).unwrap_or_default(), "delta", hear)?,
                    None => {}
                }
            }
        } else {
            let mut bytes = Vec::new();
            body.read_to_end(&mut bytes).map_err(broken)?;
            let whole: Value = serde_json::from_slice(&bytes).unwrap_or_default();
            if response.status != 200 || whole["choices"][0].is_null() {
                return Err(Failure::Said(Fault::of(response.status, &String::from_utf8_lossy(&bytes))));
            }
            self.finish = Some("stop".into());
            self.add(&whole, "message", hear)?;
        }
        match self.finish.as_deref() {
            None | Some("error") => Err(Failure::Broken("its answer broke off".into())),
            Some("content_filter") => Err(Failure::Broken("its content filter stopped the answer".into())),
            Some(reason) => {
                self.reply.is_cut = reason == "length";
                Ok(())
            }
        }
    }

    fn add(&mut self, chunk: &Value, part: &str, hear: &mut dyn FnMut(&str)) -> Result<(), Failure> {
        if let Some(fault) = Fault::within(200, chunk) {
            return Err(Failure::Said(fault));
        }
        let choice = &chunk["choices"][0];
        self.content += choice[part]["content"].as_str().unwrap_or_default();
        self.reasoning += choice[part]["reasoning_content"].as_str().unwrap_or_default();
        if let Some(reason) = choice["finish_reason"].as_str().filter(|reason| !reason.is_empty()) {
            self.finish = Some(reason.into());
        }
        self.reply.prompt_tokens = chunk["usage"]["prompt_tokens"].as_u64().or(self.reply.prompt_tokens);
        self.reply.answer_tokens = chunk["usage"]["completion_tokens"].as_u64().or(self.reply.answer_tokens);
        let text = without_thinking(&self.content);
        // Where an endpoint drops the opening tag, what was heard turns out to have been thinking.
        let new = text.strip_prefix(&self.reply.text).unwrap_or(text);
        if !new.is_empty() {
            hear(new);
        }
        self.reply.text = text.into();
        Ok(())
    }
}

/// Of a text that may not be whole yet.
fn without_thinking(content: &str) -> &str {
    let [opening, closing] = THINKING;
    let text = content.split_once(closing).map_or(content, |(_, after)| after).trim_start();
    if text.starts_with(opening) || opening.starts_with(text) { "" } else { text }
}

/// The first JSON object in a text, also in a fence or after some words.
pub fn json_in(text: &str) -> Option<Map<String, Value>> {
    let fenced = text.find("```").filter(|&fence| text[..fence].matches('"').count() == 0).unwrap_or(0);
    let start = fenced + text[fenced..].find('{')?;
    serde_json::Deserializer::from_str(&text[start..]).into_iter().next()?.ok()
}

/// Without the sentence that a token limit broke off. If that is the only one, an ellipsis ends it.
pub fn whole_sentences(text: &str) -> String {
    let ends = pattern!(r#"[.!?…]["'”’»)*_]*(\s|$)|[。！？][」』”]?"#).find_iter(text);
    ends.last().map_or_else(|| format!("{text}…"), |end| text[..end.end()].trim_end().into())
}
