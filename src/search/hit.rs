//! A record that a search found.

use super::document::Source;
use super::score::Score;
use crate::meaning::TextKey;
use crate::model::Id;
use crate::search::document::Facts;
use crate::store::Class;

#[derive(Debug, Clone, Copy)]
pub struct Hit {
    pub source: Source,
    pub id: u64,
    /// Meaningful for entities.
    pub class: Class,
    pub is_roll: bool,
    pub score: Score,
    /// The passage that is nearest in meaning, if that is why it was found.
    pub passage: Option<TextKey>,
}

impl Hit {
    pub(super) fn of(document: &Facts, score: Score) -> Self {
        let &Facts { source, id, class, is_roll, .. } = document;
        Self { source, id, class, is_roll, score, passage: None }
    }

    /// Best first. Of equals, the older entity, but the newer part of the story: it is the truer one.
    /// One number, which compares without a branch; scores are never negative, so their bits sort as they do.
    fn rank(&self) -> u128 {
        let age = if self.source == Source::Entity { self.id } else { !self.id };
        u128::from(!self.score.to_bits()) << 96 | (self.source as u128) << 64 | u128::from(age)
    }

    /// As the ID of its source's records.
    pub fn id<I: Id>(&self) -> I {
        I::from_raw(self.id)
    }

    pub fn best_score(hits: &[Self]) -> Score {
        hits.iter().map(|hit| hit.score).fold(0.0, f32::max)
    }

    /// Keeps the best `count`, in order.
    pub fn keep_best(hits: &mut Vec<Self>, count: usize) {
        if count < hits.len() {
            hits.select_nth_unstable_by_key(count, Self::rank);
            hits.truncate(count);
        }
        hits.sort_unstable_by_key(Self::rank);
    }
}
