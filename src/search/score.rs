//! BM25, with a word counted by how well it matches.

use enum_map::{EnumMap, enum_map};

use super::expand::Quality;

/// Never negative.
pub type Score = f32;

/// BM25's `k1`.
const SATURATION: f32 = 1.2;
/// BM25's `b`.
const LENGTH_PENALTY: f32 = 0.75;
const NAME_WEIGHT: f32 = 2.5;

/// How often a word is in a document, weighted for the length and part of its text as in BM25F.
#[derive(Debug, Default, Clone, Copy)]
pub struct Frequency(EnumMap<Quality, f32>);

impl Frequency {
    pub fn add(&mut self, quality: Quality, weighted_count: f32) {
        self.0[quality] += weighted_count;
    }

    /// For each quality, the frequency of that or better.
    pub fn at_least(self) -> EnumMap<Quality, f32> {
        let exact = self.0[Quality::Exact];
        let inflected = exact + self.0[Quality::Inflected];
        enum_map! { Quality::Part => inflected + self.0[Quality::Part], Quality::Inflected => inflected, Quality::Exact => exact }
    }

    /// From 0 to 1, to order documents that a word matches equally well.
    pub fn strength(self) -> Score {
        saturated(self.0[Quality::Exact] + 0.5 * self.0[Quality::Inflected] + 0.25 * self.0[Quality::Part])
    }
}

/// What one use of a word counts in a name of `length` words.
pub fn weight_in_name(length: f32) -> f32 {
    NAME_WEIGHT / (0.8 + 0.1 * length)
}

/// The same in a text that is `relative_length` times as long as the mean.
pub fn weight_in_text(relative_length: f32) -> f32 {
    1.0 / (1.0 - LENGTH_PENALTY + LENGTH_PENALTY * relative_length)
}

fn saturated(frequency: f32) -> f32 {
    frequency / (frequency + SATURATION)
}

/// How much a word tells that `matching` of `total` documents have.
fn idf(matching: u32, total: usize) -> f32 {
    (1.0 + (total as f32 - matching as f32 + 0.5) / (matching as f32 + 0.5)).ln()
}

/// One word's BM25. Each quality or better is a term of its own, so a rare spelling of a common stem counts for more.
pub struct Bm25 {
    weights: EnumMap<Quality, f32>,
}

impl Bm25 {
    pub fn new(matches: impl Iterator<Item = Frequency>, total: usize) -> Self {
        let mut matching = EnumMap::<Quality, u32>::default();
        for frequency in matches {
            for (quality, frequency) in frequency.at_least() {
                matching[quality] += u32::from(frequency > 0.0);
            }
        }
        let worth = enum_map! { Quality::Part => 0.3, Quality::Inflected => 0.7, Quality::Exact => 0.1 };
        Self { weights: matching.map(|quality, matching| worth[quality] * idf(matching, total)) }
    }

    pub fn score(&self, frequency: Frequency) -> Score {
        frequency.at_least().into_iter().map(|(quality, frequency)| self.weights[quality] * saturated(frequency)).sum()
    }
}
