//! The questions that an index answers.

use super::analysis::{Word, required_words};
use super::document::{Part, Source};
use super::expand::{Reach, typo_distance};
use super::index::Segments;
use super::matcher::{Match, Matcher, Sight, Viewpoint};
use super::score::{Bm25, Score};
use crate::cancel::Cancel;
use crate::error::{Result, refuse};
use crate::model::text::Shape;
use crate::model::{Id, limits};
use crate::store::Class;

#[derive(Debug, Clone, Copy)]
pub struct Hit {
    pub source: Source,
    pub id: Id,
    /// Meaningful for entities.
    pub class: Class,
    pub score: Score,
}

impl Hit {
    /// Best first. Of equals, the older entity, but the newer part of the story: it is the truer one.
    /// One number, which compares without a branch; scores are never negative, so their bits sort as they do.
    fn rank(&self) -> u128 {
        let age = if self.source == Source::Entity { self.id } else { !self.id };
        u128::from(!self.score.to_bits()) << 96 | (self.source as u128) << 64 | u128::from(age)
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

/// The entities that have one word of a message in a name or alias.
pub struct NameMatch {
    pub entities: Vec<Id>,
    /// Whether the word is too common in descriptions to point at anything.
    pub ordinary: bool,
}

/// An index as one view sees it.
pub struct Searcher<'a> {
    segments: &'a Segments,
    sight: Sight,
    cancel: &'a Cancel,
}

const RANKED_SHORT_WORDS: usize = 2;

/// In a message, a short word in lower case is more likely an ordinary one than a misspelling.
fn slips_in_prose(word: &Word) -> u8 {
    if word.capitalized || word.length() > 4 { typo_distance(word) } else { 0 }
}

fn hit(found: &Match, score: Score) -> Hit {
    Hit { source: found.document.source, id: found.document.id, class: found.document.class, score }
}

impl<'a> Searcher<'a> {
    pub fn new(segments: &'a Segments, sight: Sight, cancel: &'a Cancel) -> Self {
        Self { segments, sight, cancel }
    }

    fn viewpoint(&self) -> Viewpoint<'_> {
        Viewpoint { segments: self.segments, sight: &self.sight, cancel: self.cancel }
    }

    fn in_names(&self) -> Matcher<'_> {
        Matcher::new(self.viewpoint(), |source| source == Source::Entity, &[Part::Name])
    }

    /// The records that match every word, in no order. A score's whole part adds up how well each
    /// word matched: in the name, as a whole word, or as part of one.
    pub fn all_words(&self, wanted: Source, query: &str) -> Result<Vec<Hit>> {
        let parts = if wanted == Source::Entity { &Part::ALL[..] } else { &Part::ALL[1..] };
        intersect(Matcher::new(self.viewpoint(), |source| source == wanted, parts), query)
    }

    /// At least the entities whose name contains `part`, in no order. `None` if the index cannot
    /// narrow them down.
    pub fn name_candidates(&self, part: &str) -> Result<Option<Vec<Hit>>> {
        let longest = required_words(part).into_iter().max_by_key(|word| word.folded.len());
        let Some(word) = longest.filter(|word| word.folded.len() >= 3) else { return Ok(None) };
        let matches = self.in_names().matches(&word, Reach::Substrings)?;
        Ok(Some(matches.iter().map(|found| hit(found, 0.0)).collect()))
    }

    /// Every record that matches any word, scored by BM25, in no order. The statistics come from
    /// the view alone, so secrets do not even move the ranking.
    pub fn any_word(&self, words: &[Word]) -> Result<Vec<Hit>> {
        let mut matcher = Matcher::new(self.viewpoint(), |_| true, &Part::ALL);
        let total = matcher.measure();
        let (mut hits, mut positions) = (Vec::<Hit>::with_capacity(total), vec![0_u32; matcher.size()]);
        for word in words {
            let matches = matcher.forgiving(word, Reach::Related, slips_in_prose(word))?;
            let bm25 = Bm25::new(matches.iter().map(|found| found.frequency), total);
            let worth = if word.shape == Shape::Glyph && word.length() == 1 { 0.5 } else { 1.0 };
            for found in &matches {
                let position = &mut positions[found.place as usize];
                if *position == 0 {
                    hits.push(hit(found, 0.0));
                    *position = hits.len() as u32;
                }
                hits[*position as usize - 1].score += worth * bm25.score(found.frequency);
            }
        }
        Ok(hits)
    }

    /// The entities named by a word, an inflection of it, or a slight misspelling.
    pub fn named_by(&self, word: &Word) -> Result<NameMatch> {
        let mut names = self.in_names();
        let mut matches = names.matches(word, Reach::Forms)?;
        let is_spelled_right = !matches.is_empty();
        for distance in 1..=slips_in_prose(word).min(if word.capitalized { 2 } else { 1 }) {
            if matches.is_empty() {
                matches = names.matches(word, Reach::Typos(distance))?;
            }
        }
        let mut uses = Vec::new();
        if !matches.is_empty() {
            uses = Matcher::new(self.viewpoint(), |_| true, &[Part::Body]).matches(word, Reach::Forms)?;
        }
        // Nor is a word that the world uses a misspelling.
        matches.retain(|_| is_spelled_right || uses.is_empty());
        let descriptions = uses.iter().filter(|found| found.document.source == Source::Entity).count();
        Ok(NameMatch { entities: matches.iter().map(|found| found.document.id).collect(), ordinary: descriptions > 8 })
    }
}

fn intersect(mut matcher: Matcher, query: &str) -> Result<Vec<Hit>> {
    let mut words = required_words(query);
    if words.len() > limits::LIST {
        refuse!(
            "query: It has {} different words, and the limit is {}. Use recall for a long text.",
            words.len(),
            limits::LIST
        );
    }
    // Long words match least, and the first word without a match ends the search.
    words.sort_by_key(|word| (word.may_span_words, std::cmp::Reverse(word.folded.len())));
    let share = 1.0 / words.len() as f32;
    let score = |found: &Match| f32::from(found.tier as u8) + share * found.frequency.strength();
    let Some((first, others)) = words.split_first() else { return Ok(Vec::new()) };
    let mut hits: Vec<(u32, Hit)> = matcher
        .forgiving(first, Reach::Search, typo_distance(first))?
        .iter()
        .map(|found| (found.place, hit(found, score(found))))
        .collect();
    let mut short_words = 0;
    for word in others {
        if hits.is_empty() {
            break;
        }
        // A letter or two is in most of the vocabulary, so only the first few of them count for the rank.
        short_words += usize::from(word.folded.len() <= 2);
        if short_words > RANKED_SHORT_WORDS {
            let found = matcher.containing(word)?;
            hits.retain(|(place, _)| found[*place as usize]);
            continue;
        }
        let (matches, mut scores) =
            (matcher.forgiving(word, Reach::Search, typo_distance(word))?, vec![0.0; matcher.size()]);
        if matches.is_empty() && word.may_span_words {
            continue;
        }
        matches.iter().for_each(|found| scores[found.place as usize] = score(found));
        hits.retain_mut(|(place, hit)| {
            hit.score += scores[*place as usize];
            scores[*place as usize] > 0.0
        });
    }
    Ok(hits.into_iter().map(|(_, hit)| hit).collect())
}
