//! What a model was sent and answered. It is the game master's, and no part of the world.

use serde::{Deserialize, Serialize};

use super::time::Timestamp;

/// Of one turn, record or recap.
#[derive(Debug, Default, Clone, Serialize, Deserialize)]
pub struct Proceedings {
    pub title: String,
    pub created_at: Timestamp,
    pub exchanges: Vec<Exchange>,
    /// What was left out of an answer, and why.
    pub dropped: Vec<String>,
    pub failure: Option<String>,
}

#[derive(Debug, Default, Clone, Serialize, Deserialize)]
pub struct Exchange {
    pub role: String,
    pub instructions: String,
    pub sent: String,
    pub answer: String,
    /// As the endpoint counted them, if it did.
    pub prompt_tokens: Option<u64>,
    pub answer_tokens: Option<u64>,
}
