//! What a budget asks for.

pub const BYTES_PER_TOKEN: usize = 3;
pub const FEWEST_TOKENS: usize = 200;
pub const DEFAULT_TOKENS: usize = 2_000;
pub const MOST_TOKENS: usize = 15_000;
/// Each sort has one spare row for this much of the budget.
pub const BYTES_PER_SPARE: usize = 120;
/// A hit with less than this share of the best one's score has only the question's small words.
pub const RELEVANT: f32 = 0.4;

/// How much of the past a budget asks for.
#[derive(Clone, Copy)]
pub struct Demand {
    pub core: usize,
    pub spare: usize,
    /// The share of the best score that a hit needs. Whoever pays for more than the usual answer wants the less likely too.
    pub share: f32,
}

impl Demand {
    pub fn of(core: usize, bytes: usize) -> Self {
        let times = bytes as f32 / (DEFAULT_TOKENS * BYTES_PER_TOKEN) as f32;
        Self { core, spare: bytes / BYTES_PER_SPARE, share: RELEVANT / times.max(1.0).sqrt() }
    }
}
