//! What is asked of a model, and what it answers.

use serde_json::Value;

use super::net::Bounds;
use crate::base::error::Result;

/// Few texts have more tokens than this gives.
pub const BYTES_PER_TOKEN: usize = 3;

#[derive(Clone, Copy)]
pub enum Form<'a> {
    /// With its name and its schema.
    Json(&'static str, &'a Value),
    /// Prose for players, which may have a model of its own.
    Narration,
    Prose,
}

pub struct Request<'a> {
    /// A list in OpenAI's shape.
    pub messages: &'a Value,
    pub form: Form<'a>,
}

#[derive(Debug, Default)]
pub struct Reply {
    pub text: String,
    /// The token limit ended it.
    pub is_cut: bool,
    /// As the endpoint counted them, if it did.
    pub prompt_tokens: Option<u64>,
    pub answer_tokens: Option<u64>,
}

pub trait Model: Send + Sync {
    /// How many bytes of prompt fit beside an answer. It shrinks when a request fails for being too long.
    fn room(&self) -> usize;

    /// `hear` gets a narration piece by piece.
    fn ask(&self, request: &Request, bounds: &Bounds, hear: &mut dyn FnMut(&str)) -> Result<Reply>;
}
