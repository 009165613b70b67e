//! What the engine and its users both speak of.

/// Some models embed a question otherwise than its answer.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Query,
    Passage,
}
