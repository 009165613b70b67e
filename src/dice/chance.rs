use std::ops::RangeInclusive;

use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};

use crate::model::Faces;

/// The source of every roll: a cryptographic generator, sampled without bias.
pub struct Chance(StdRng);

impl Chance {
    pub fn from_os() -> Self {
        Self(rand::make_rng())
    }

    /// Unpredictable without `key`, and the same every time with it.
    pub fn derived(key: &[u8; 32], question: &str, number: u64) -> Self {
        let seed = blake3::Hasher::new_keyed(key).update(&number.to_le_bytes()).update(question.as_bytes()).finalize();
        Self(StdRng::from_seed(seed.into()))
    }

    /// The range's start if it is empty.
    pub fn between(&mut self, range: RangeInclusive<i64>) -> i64 {
        if range.is_empty() { *range.start() } else { self.0.random_range(range) }
    }

    pub fn happens(&mut self, probability: f64) -> bool {
        self.0.random::<f64>() < probability
    }

    pub fn bytes(&mut self) -> [u8; 32] {
        self.0.random()
    }
}

/// Where a roll's dice come from.
pub trait Dice {
    fn draw(&mut self, faces: Faces) -> i64;
}

impl Dice for Chance {
    fn draw(&mut self, faces: Faces) -> i64 {
        self.between(faces.range())
    }
}

#[cfg(test)]
mod tests {
    use super::Chance;

    /// Pearson's statistic for 20 equally likely faces; 43.8 is passed once in 1,000 fair runs.
    fn chi_squared(mut roll: impl FnMut(u64) -> i64) -> f64 {
        let mut counts = [0.0; 20];
        (0..20_000).for_each(|number| counts[roll(number) as usize - 1] += 1.0);
        counts.iter().map(|count: &f64| (count - 1000.0).powi(2) / 1000.0).sum()
    }

    #[test]
    fn a_stream_of_rolls_is_uniform() {
        let mut chance = Chance::derived(&[1; 32], "test", 0);
        assert!(chi_squared(|_| chance.between(1..=20)) < 43.8);
    }

    #[test]
    fn rolls_derived_from_successive_turns_are_uniform() {
        assert!(chi_squared(|turn| Chance::derived(&[2; 32], "roll", turn).between(1..=20)) < 43.8);
    }

    /// A pending check keeps its roll across an upgrade only while this holds.
    #[test]
    fn derived_rolls_are_stable() {
        let rolls = [1, 2, 3, 4].map(|turn| Chance::derived(&[3; 32], "roll", turn).between(1..=20));
        expect_test::expect!["[9, 17, 17, 10]"].assert_eq(&format!("{rolls:?}"));
    }
}
