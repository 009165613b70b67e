//! What an endpoint says went wrong, and what a person can do about it.

use std::collections::HashSet;

use serde_json::Value;

use super::settings::{KEY_VARIABLE, Settings};
use crate::base::error::Error;
use crate::base::pattern::pattern;
use crate::model::text;

/// A message with so many of the prompt's words in a row may be quoting a secret.
const QUOTED_WORDS: usize = 4;

pub struct Fault {
    pub status: u16,
    message: String,
    /// All that it said, in lower case.
    whole: String,
}

impl Fault {
    /// An error can come inside a 200, and as a list.
    pub fn within(status: u16, body: &Value) -> Option<Self> {
        let body = body.get(0).unwrap_or(body);
        let error = [&body["error"], &body["choices"][0]["error"]].into_iter().find(|error| !error.is_null())?;
        let code =
            error["code"].as_u64().and_then(|code| code.try_into().ok()).filter(|code| (400..600).contains(code));
        Some(Self {
            status: code.filter(|_| status == 200).unwrap_or(status),
            message: error["message"].as_str().or(error.as_str()).unwrap_or_default().into(),
            whole: error.to_string().to_lowercase(),
        })
    }

    pub fn of(status: u16, body: &str) -> Self {
        let json = serde_json::from_str(body).unwrap_or(Value::Null);
        Self::within(status, &json).unwrap_or_else(|| {
            let plain = Some(body).filter(|body| !body.trim_start().starts_with(['<', '{', '[']));
            let message = json["message"].as_str().or(json["detail"].as_str()).or(plain).unwrap_or_default();
            Self { status, message: message.into(), whole: body.to_lowercase() }
        })
    }

    fn is_about_the_request(&self) -> bool {
        matches!(self.status, 200 | 400 | 404 | 413 | 415 | 422 | 501)
    }

    pub fn is_too_long(&self) -> bool {
        let signs = pattern!(
            r"exceed_context_size|context[_ ](length|window|size)|(prompt|input) is too long|input token count"
        );
        self.status == 413 || self.is_about_the_request() && signs.is_match(&self.whole)
    }

    /// The context that the endpoint says it has.
    pub fn context(&self) -> Option<usize> {
        pattern!(r#"(?:"n_ctx":\s*|context length (?:is|of only) )([0-9]+)"#).captures(&self.whole)?[1].parse().ok()
    }

    pub fn refuses_max_tokens(&self) -> bool {
        self.is_about_the_request() && pattern!(r"max_(completion_)?tokens").is_match(&self.whole)
    }

    pub fn refuses_schema(&self) -> bool {
        let signs = pattern!(r"response[_ ]format|schema|grammar|structured output|no endpoints found that");
        self.is_about_the_request() && signs.is_match(&self.whole)
    }

    pub fn refuses_usage(&self) -> bool {
        self.is_about_the_request() && self.whole.contains("stream_options")
    }

    pub fn may_pass(&self) -> bool {
        super::net::is_passing(self.status) && !self.whole.contains("insufficient_quota")
    }

    /// Players may read it, so it has neither the key nor a part of `messages`.
    pub fn explained(&self, settings: &Settings, messages: &Value) -> Error {
        let mut message = text::one_line(&self.message);
        if let Some(key) = &settings.key {
            message = message.replace(key, "…");
        }
        let message = text::clip(without_answer(&message), 300);
        let contents = messages.as_array().into_iter().flatten().filter_map(|own| own["content"].as_str());
        let sent: Vec<String> = contents.flat_map(text::words).collect();
        let runs: HashSet<&[String]> = sent.windows(QUOTED_WORDS).collect();
        let said = match text::words(&message).windows(QUOTED_WORDS).any(|run| runs.contains(run)) {
            true => " Its message quotes the request, and is not shown.".into(),
            false if message.is_empty() => String::new(),
            false => format!(" It said: “{message}”"),
        };
        let advice = match self.status {
            401 | 403 if settings.key.is_none() => format!("It needs a key: set {KEY_VARIABLE}."),
            401 | 403 => format!("Check the key in {KEY_VARIABLE}."),
            _ if self.status == 402 || self.whole.contains("insufficient_quota") => "Its credit is used up.".into(),
            _ if self.is_too_long() => "Give the model a larger context, or lower --llm-context.".into(),
            _ if self.is_about_the_request() && self.whole.contains("model") => {
                "Check that --llm-model is one that it has. With Ollama, `ollama pull` fetches one.".into()
            }
            200 | 404 | 405 | 501 => "Check --llm-url, which usually ends in /v1.".into(),
            _ => "Try again in a moment.".into(),
        };
        Error::Model(format!("The model's endpoint at {} failed (HTTP {}).{said} {advice}", settings.url, self.status))
    }
}

/// An endpoint that cannot parse its model's answer may quote it, and that may be a ruling.
fn without_answer(message: &str) -> &str {
    let is_about_it = pattern!(r"(?i)pars|json|output|generat|raw").is_match(message);
    let marks: &[char] = if is_about_it { &['{', ':', '"', '\'', '`', '='] } else { &['{'] };
    message.split(marks).next().unwrap_or_default().trim_end()
}
