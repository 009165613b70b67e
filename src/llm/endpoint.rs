//! Asking an OpenAI-compatible endpoint, and learning its ways.

use std::sync::Mutex;

use serde_json::json;

use super::faults::Fault;
use super::model::{BYTES_PER_TOKEN, Form, Model, Reply, Request};
use super::net::{Bounds, Call, Setback, retrying};
use super::reading::{Failure, Reading};
use super::settings::Settings;
use crate::base::error::{Error, Result};
use crate::base::locked::locked;

/// Below this, a count of tokens is a placeholder and no context.
const LEAST_CONTEXT: u64 = 1_000;
/// No language has more characters in a token, on average.
const MOST_CHARACTERS_PER_TOKEN: u64 = 6;

pub struct Endpoint {
    settings: Settings,
    ways: Mutex<Ways>,
}

/// What its refusals have shown.
#[derive(Clone, Copy, PartialEq)]
struct Ways {
    context: usize,
    limit_name: &'static str,
    takes_schema: bool,
    tells_usage: bool,
}

impl Ways {
    /// Reasoning counts too, so a larger context also leaves more for the answer.
    fn answer_tokens(self) -> usize {
        (self.context / 4).min(16_000)
    }

    fn room(self) -> usize {
        (self.context - self.answer_tokens()) * BYTES_PER_TOKEN
    }
}

impl Endpoint {
    pub fn new(settings: Settings) -> Self {
        let ways = Ways { context: settings.context, limit_name: "max_tokens", takes_schema: true, tells_usage: true };
        Self { settings, ways: Mutex::new(ways) }
    }

    /// It has no temperature, which several models refuse.
    fn body(&self, request: &Request, ways: Ways) -> String {
        let mut body =
            json!({"model": self.settings.model, "messages": request.messages, ways.limit_name: ways.answer_tokens()});
        match request.form {
            Form::Json(name, schema) if ways.takes_schema => {
                body["response_format"] =
                    json!({"type": "json_schema", "json_schema": {"name": name, "strict": true, "schema": schema}});
                if self.settings.url.contains("openrouter") {
                    body["provider"] = json!({"require_parameters": true});
                }
            }
            Form::Json(..) | Form::Prose => {}
            Form::Narration => {
                body["model"] = json!(self.settings.narrator_model);
                body["stream"] = true.into();
                if ways.tells_usage {
                    body["stream_options"] = json!({"include_usage": true});
                }
            }
        }
        body.to_string()
    }

    /// Returns whether the same request is now sent otherwise.
    fn learn(&self, fault: &Fault, request: &Request, used: Ways) -> bool {
        let is_oversized = contents(request).map(str::len).sum::<usize>() > used.room();
        let mut ways = locked(&self.ways);
        if fault.is_too_long() && is_oversized {
            // A chat app's own request says nothing about ours.
            return false;
        }
        if fault.is_too_long() {
            let told = fault.context().filter(|&context| context < used.context);
            ways.context = ways.context.min(told.unwrap_or(used.context * 3 / 4));
            return false;
        }
        if fault.refuses_max_tokens() && used.limit_name == "max_tokens" {
            ways.limit_name = "max_completion_tokens";
        } else if fault.refuses_schema() && matches!(request.form, Form::Json(..)) {
            ways.takes_schema = false;
        } else if fault.refuses_usage() {
            ways.tells_usage = false;
        }
        *ways != used
    }

    fn attempt(&self, request: &Request, bounds: &Bounds, hear: &mut dyn FnMut(&str)) -> Result<Reading, Setback> {
        let url = format!("{}/chat/completions", self.settings.url);
        loop {
            let ways = *locked(&self.ways);
            let headers = self.settings.key.iter().map(|key| ("authorization", format!("Bearer {key}"))).collect();
            let mut reading = Reading::default();
            let mut retry_after = None;
            let outcome = Call { url: &url, headers, body: Some(&self.body(request, ways)), stall: None }.make(
                bounds,
                |response| {
                    let response = response.map_err(|cause| {
                        Failure::Broken(format!("{cause}. Check that it is running, and that --llm-url is right"))
                    })?;
                    retry_after = response.retry_after;
                    reading.read(response, hear)
                },
            );
            // What was heard cannot be taken back.
            let is_fresh = reading.reply.text.is_empty();
            let fault = match outcome {
                Ok(()) => return Ok(reading),
                Err(Failure::Said(fault)) => fault,
                Err(Failure::Broken(cause)) => {
                    return Err(Error::Model(format!(
                        "The model's endpoint at {} failed: {cause}.",
                        self.settings.url
                    ))
                    .into());
                }
            };
            if !(is_fresh && self.learn(&fault, request, ways)) {
                let error = fault.explained(&self.settings, request.messages);
                return Err(if is_fresh && fault.may_pass() {
                    Setback::Passing(error, retry_after)
                } else {
                    error.into()
                });
            }
        }
    }

    /// Ollama cuts a long prompt without a word. Only its count of tokens shows it.
    fn check_length(&self, request: &Request, reply: &Reply) -> Result<()> {
        let Some(read) = reply.prompt_tokens.filter(|&read| read >= LEAST_CONTEXT) else { return Ok(()) };
        let sent = contents(request).map(|content| content.chars().count() as u64).sum::<u64>();
        let is_at_a_limit =
            read.next_power_of_two() - read < 4 && read >= 2_000 && sent > read * BYTES_PER_TOKEN as u64;
        let mut ways = locked(&self.ways);
        if !is_at_a_limit && sent <= read * MOST_CHARACTERS_PER_TOKEN || ways.context <= read as usize {
            return Ok(());
        }
        ways.context = read as usize;
        let message = format!(
            "The endpoint read only {read} tokens of a longer prompt, so prompts are now kept shorter, and the game master \
             remembers less. With Ollama, set OLLAMA_CONTEXT_LENGTH to {} or more.",
            self.settings.context
        );
        tracing::warn!("{message}");
        // A narration has been heard by now.
        if matches!(request.form, Form::Narration) { Ok(()) } else { Err(Error::Model(message)) }
    }
}

impl Model for Endpoint {
    fn room(&self) -> usize {
        locked(&self.ways).room()
    }

    fn ask(&self, request: &Request, bounds: &Bounds, hear: &mut dyn FnMut(&str)) -> Result<Reply> {
        let Reading { mut reply, reasoning, .. } = retrying(bounds, || self.attempt(request, bounds, hear))?;
        self.check_length(request, &reply)?;
        if reply.text.trim().is_empty() && !reply.is_cut && matches!(request.form, Form::Json(..)) {
            reply.text = reasoning;
        }
        if reply.text.trim().is_empty() {
            return Err(Error::Model(match reply.is_cut {
                true => {
                    "The model used all its tokens on reasoning. Raise --llm-context, or use one that reasons less."
                        .into()
                }
                false => "The model's answer is empty. Try again, or use another model.".into(),
            }));
        }
        Ok(reply)
    }
}

fn contents<'a>(request: &Request<'a>) -> impl Iterator<Item = &'a str> {
    request.messages.as_array().into_iter().flatten().filter_map(|own| own["content"].as_str())
}
