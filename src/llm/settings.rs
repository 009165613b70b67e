//! The flags that name a model.

use std::time::Duration;

use crate::base::error::{Result, refuse};

pub const KEY_VARIABLE: &str = "RPG_WORLDSTATE_LLM_KEY";

#[derive(clap::Args)]
#[group(id = "llm")]
#[command(next_help_heading = "Language model")]
pub struct Options {
    /// An OpenAI-compatible endpoint, such as http://localhost:11434/v1. Its key is RPG_WORLDSTATE_LLM_KEY
    #[arg(long, global = true, env = "RPG_WORLDSTATE_LLM_URL", value_name = "URL", hide_env_values = true)]
    llm_url: Option<String>,
    /// The model's name there
    #[arg(long, global = true, env = "RPG_WORLDSTATE_LLM_MODEL", value_name = "NAME")]
    llm_model: Option<String>,
    /// Another model there, for the prose
    #[arg(long, global = true, value_name = "NAME")]
    llm_narrator_model: Option<String>,
    /// The most that a request and its answer take together
    #[arg(long, global = true, value_name = "TOKENS", default_value_t = 8_192, value_parser = clap::value_parser!(u32).range(4_096..))]
    llm_context: u32,
    /// The most that a turn takes
    #[arg(long, global = true, value_name = "SECONDS", default_value_t = 600, value_parser = clap::value_parser!(u32).range(1..))]
    llm_timeout: u32,
}

pub struct Settings {
    /// Without a slash at its end.
    pub url: String,
    pub model: String,
    pub narrator_model: String,
    pub key: Option<String>,
    pub context: usize,
}

fn given(setting: Option<&str>) -> Option<String> {
    setting.map(str::trim).filter(|value| !value.is_empty()).map(Into::into)
}

impl Options {
    /// `None` if no endpoint is named.
    pub fn settings(&self) -> Result<Option<Settings>> {
        let (url, model) = match (given(self.llm_url.as_deref()), given(self.llm_model.as_deref())) {
            (None, None) => return Ok(None),
            (Some(url), Some(model)) => (url, model),
            (None, _) => refuse!("--llm-model needs --llm-url, such as http://localhost:11434/v1 for Ollama."),
            (_, None) => refuse!("--llm-url needs --llm-model, with the model's name at that endpoint."),
        };
        if !url.starts_with("http://") && !url.starts_with("https://") || url.contains(['@', '?', '#', ' ']) {
            refuse!(
                "--llm-url must be an address such as http://localhost:11434/v1, without a user or a query.",
                hint = "A key goes in {KEY_VARIABLE}."
            );
        }
        let key = given(std::env::var(KEY_VARIABLE).ok().as_deref());
        if key.as_ref().is_some_and(|key| !key.bytes().all(|byte| byte.is_ascii_graphic())) {
            refuse!("{KEY_VARIABLE} has a space or another character that no key has.");
        }
        Ok(Some(Settings {
            url: url.trim_end_matches('/').trim_end_matches("/chat/completions").into(),
            narrator_model: given(self.llm_narrator_model.as_deref()).unwrap_or_else(|| model.clone()),
            model,
            key,
            context: self.llm_context as usize,
        }))
    }

    pub fn timeout(&self) -> Duration {
        Duration::from_secs(self.llm_timeout.into())
    }
}
