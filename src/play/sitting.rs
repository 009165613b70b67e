//! The requests of one turn, record or recap: their bounds, and their log.

use serde_json::json;

use super::prompt::Prompt;
use crate::base::error::Result;
use crate::llm::{self, Bounds, Form, Model, Request};
use crate::model::{Exchange, Proceedings, Timestamp, text};

/// How often work starts again with a shorter prompt.
const SHRINKINGS: usize = 4;

pub struct Sitting<'a> {
    model: &'a dyn Model,
    bounds: Bounds,
    pub log: Proceedings,
}

impl<'a> Sitting<'a> {
    pub fn new(model: &'a dyn Model, bounds: Bounds, title: &str) -> Self {
        let log = Proceedings {
            title: text::clip(title, 200).into(),
            created_at: Timestamp::now(),
            ..Proceedings::default()
        };
        Self { model, bounds, log }
    }

    pub fn room(&self) -> usize {
        self.model.room()
    }

    /// Runs `work` anew if it failed because the model's context is smaller than was thought.
    pub fn fitting<T>(&mut self, mut work: impl FnMut(&mut Self) -> Result<T>) -> Result<T> {
        for _ in 0..SHRINKINGS {
            let room = self.room();
            match work(self) {
                Err(_) if self.room() < room => {}
                outcome => return outcome,
            }
        }
        work(self)
    }

    pub fn ask(&mut self, role: &str, prompt: Prompt, form: Form, hear: &mut dyn FnMut(&str)) -> Result<String> {
        self.bounds.check()?;
        let prompt = prompt.within(self.room())?;
        let sent = prompt.material();
        let messages = json!([{"role": "system", "content": prompt.instructions}, {"role": "user", "content": sent}]);
        let asked = self.model.ask(&Request { messages: &messages, form }, &self.bounds, hear);
        let mut exchange =
            Exchange { role: role.into(), instructions: prompt.instructions, sent, ..Exchange::default() };
        if let Ok(reply) = &asked {
            exchange.answer.clone_from(&reply.text);
            exchange.prompt_tokens = reply.prompt_tokens;
            exchange.answer_tokens = reply.answer_tokens;
        }
        self.log.exchanges.push(exchange);
        let reply = asked?;
        let is_prose = !matches!(form, Form::Json(..));
        Ok(if reply.is_cut && is_prose { llm::whole_sentences(reply.text.trim()) } else { reply.text.trim().into() })
    }
}
