//! One ranking from words and meaning.

use std::collections::HashMap;

use enum_map::EnumMap;

use crate::meaning::Probe;
use crate::search::{Hit, Similar, Source};

/// Each ranking's scores are scaled from 0 to 1 over its best.
const SCALED: usize = 300;
const MEANING: f32 = 0.65;
/// The nearest event is at least so far above the score of no worth.
const LEAST_SPREAD: f32 = 0.01;

/// So many of a source's nearest records count however far they are. In a small world the only answer may be.
fn nearest(source: Source) -> usize {
    match source {
        Source::Event | Source::Message => 3,
        Source::Entity => 2,
        Source::Scene | Source::Checkpoint | Source::Link => 1,
    }
}

/// Keeps the best of `hits`, in order, and returns what scales a score. `low` is the score of no worth, unless there
/// are too many hits that are better.
fn scale(hits: &mut Vec<Hit>, low: f32) -> impl Fn(f32) -> f32 + use<> {
    Hit::keep_best(hits, SCALED + 1);
    let (best, low) = (Hit::best_score(hits), hits.get(SCALED).map_or(low, |last| last.score.max(low)));
    move |score| if best > low { ((score - low) / (best - low)).max(0.0) } else { 1.0 }
}

pub fn fuse(
    mut by_words: Vec<Hit>,
    Similar { hits: mut by_meaning, pending, is_unreadable }: Similar,
    probe: &Probe,
) -> Vec<Hit> {
    if is_unreadable {
        return by_words;
    }
    // In whole numbers, so that the order of the index cannot change the sum.
    let sum: u64 = by_meaning.iter().map(|hit| (hit.score * 1e6) as u64).sum();
    let mean = (sum / by_meaning.len().max(1) as u64) as f32 / 1e6;
    // Short names are near to any short message, and must not set the standard for events.
    let events =
        by_meaning.iter().filter(|hit| matches!(hit.source, Source::Event | Source::Message)).map(|hit| hit.score);
    let mean = events.reduce(f32::max).map_or(mean, |best| mean.min(best - LEAST_SPREAD));
    let (words, nearness) = (scale(&mut by_words, 0.0), scale(&mut by_meaning, mean));
    let mut fused = HashMap::new();
    for hit in by_words {
        // What was just written must not rank lower for having no vector.
        let share = if pending.contains(&(hit.source, hit.id)) { 1.0 } else { 1.0 - MEANING };
        fused.insert((hit.source, hit.id), Hit { score: share * words(hit.score), ..hit });
    }
    let mut free = EnumMap::from_fn(|source| if probe.measure.is_small_talk { 0 } else { nearest(source) });
    for hit in by_meaning {
        let (key, score) = ((hit.source, hit.id), MEANING * nearness(hit.score));
        let free = &mut free[hit.source];
        let counts = *free > 0 || hit.score > probe.measure.bar;
        *free = free.saturating_sub(1);
        match fused.get_mut(&key) {
            Some(found) if pending.contains(&key) => found.score = found.score.max(score),
            Some(found) => (found.score, found.passage) = (found.score + score, hit.passage),
            None if counts => _ = fused.insert(key, Hit { score, ..hit }),
            None => {}
        }
    }
    fused.into_values().filter(|hit| hit.score > 0.0).collect()
}

/// One ranking from those of a message, which is the first, and of its rewordings. Squares are summed, so one wording's best hit
/// beats what all of them barely find.
pub fn agree(mut rankings: Vec<Vec<Hit>>) -> Vec<Hit> {
    /// A player's words are further from the record's than a rewording is.
    const OWN_WEIGHT: f32 = 0.5;
    if rankings.len() == 1 {
        return rankings.remove(0);
    }
    let mut agreed: HashMap<(Source, u64), Hit> = HashMap::new();
    for (at, mut ranking) in rankings.into_iter().enumerate() {
        Hit::keep_best(&mut ranking, SCALED);
        let (best, weight) = (Hit::best_score(&ranking), if at == 0 { OWN_WEIGHT } else { 1.0 });
        for hit in ranking.into_iter().filter(|hit| hit.score > 0.0) {
            let own = agreed.entry((hit.source, hit.id)).or_insert(Hit { score: 0.0, ..hit });
            let score = weight * (hit.score / best).powi(2);
            own.passage = if score > own.score { hit.passage.or(own.passage) } else { own.passage.or(hit.passage) };
            own.score += score;
        }
    }
    agreed.into_values().map(|hit| Hit { score: hit.score.sqrt(), ..hit }).collect()
}
