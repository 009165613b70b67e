//! The questions that an index answers.

use super::analysis::{Word, content_words, required_words};
use super::document::{Part, Source};
use super::expand::{Reach, typo_distance};
use super::hit::Hit;
use super::matcher::{Match, Matcher, Scope, Tier};
use super::score::Bm25;
use super::similar::{self, Similar};
use crate::base::error::{Result, refuse};
use crate::meaning::Probe;
use crate::model::text::Shape;
use crate::model::{EntityId, limits};

/// The entities that have one word of a message in a name or alias.
pub struct NameMatch {
    pub entities: Vec<EntityId>,
    /// Whether the word is too common in descriptions to point at anything.
    pub ordinary: bool,
}

/// An index as one view sees it.
pub struct Searcher<'a>(pub Scope<'a>);

const RANKED_SHORT_WORDS: usize = 2;
/// For each word of a message.
const RECALLED_LINKS: usize = 100;

/// In a message, a short word in lower case is more likely an ordinary one than a misspelling.
fn slips_in_prose(word: &Word) -> u8 {
    if word.capitalized || word.length() > 4 { typo_distance(word) } else { 0 }
}

impl<'a> Searcher<'a> {
    fn in_names(&self) -> Matcher<'_> {
        Matcher::new(self.0, |source| source == Source::Entity, &[Part::Name])
    }

    /// The records that match every word, in no order. A score's whole part adds up how well each
    /// word matched: in the name, as a whole word, or as part of one.
    pub fn all_words(&self, wanted: Source, query: &str) -> Result<Vec<Hit>> {
        let parts = if wanted == Source::Entity { &Part::OWN[..] } else { &Part::OWN[1..] };
        self.all_words_in(Matcher::new(self.0, |source| source == wanted, parts), required_words(query))
    }

    /// The same in records of every source, for a person: "the" counts only if there is nothing else, and
    /// "a" does not find every word with that letter.
    pub fn everywhere(&self, query: &str) -> Result<Vec<Hit>> {
        let mut matcher = Matcher::new(self.0, |source| source != Source::Link, &Part::OWN);
        matcher.finds_slight_parts = false;
        let mut words = required_words(query);
        let telling = content_words(query);
        words.retain(|word| !word.is_slight() || telling.iter().any(|own| own.folded == word.folded));
        self.all_words_in(matcher, words)
    }

    fn all_words_in(&self, mut matcher: Matcher, mut words: Vec<Word>) -> Result<Vec<Hit>> {
        if words.len() > limits::LIST {
            refuse!(
                at = "query",
                "It has {} different words, and the limit is {}.",
                words.len(),
                limits::LIST,
                hint = "Use recall for a long text."
            );
        }
        // Long words match least, and the first word without a match ends the search.
        words.sort_by_key(|word| (word.may_span_words, std::cmp::Reverse(word.folded.len())));
        let hits = intersect(&mut matcher, &words, as_written)?;
        if !hits.is_empty()
            || words.len() < 2
            || words.iter().all(|word| typo_distance(word) == 0 && !word.is_conjunction())
        {
            return Ok(hits);
        }
        // A slip may match some other word, and so go uncorrected.
        words.retain(|word| !word.is_conjunction());
        intersect(&mut matcher, &words, with_slips)
    }

    /// The IDs of one source's records in view, in order. Rolls are no part of it.
    pub fn timeline(&self, wanted: Source) -> Vec<u64> {
        let records = Matcher::new(self.0, |source| source == wanted, &[]);
        let mut ids: Vec<u64> =
            records.in_view().filter(|(_, record)| !record.is_roll).map(|(_, record)| record.id).collect();
        ids.sort_unstable();
        ids
    }

    /// The records in view that are nearest in meaning.
    pub fn similar_to(&self, probe: &Probe) -> Result<Similar> {
        similar::find(self.0, probe)
    }

    /// At least the entities whose name contains `part`, in no order. `None` if the index cannot
    /// narrow them down.
    pub fn name_candidates(&self, part: &str) -> Result<Option<Vec<Hit>>> {
        let longest = required_words(part).into_iter().max_by_key(|word| word.folded.len());
        let Some(word) = longest.filter(|word| word.folded.len() >= 3) else { return Ok(None) };
        let matches = self.in_names().matches(&word, Reach::Substrings)?;
        Ok(Some(matches.iter().map(|found| Hit::of(found.document, 0.0)).collect()))
    }

    /// Every record that matches any word, scored by BM25, in no order. The statistics come from
    /// the view alone, so secrets do not even move the ranking.
    pub fn any_word(&self, words: &[Word]) -> Result<Vec<Hit>> {
        self.ranked(words, |matcher, word| {
            let mut matches = matcher.forgiving(word, Reach::Related, slips_in_prose(word))?;
            matcher.add_linked(&mut matches, word, Reach::Forms, RECALLED_LINKS)?;
            Ok(matches)
        })
    }

    /// The same for finding what a text quotes, which has the very same words.
    pub fn any_whole_word(&self, words: &[Word]) -> Result<Vec<Hit>> {
        self.ranked(words, |matcher, word| matcher.matches(word, Reach::Itself))
    }

    fn ranked(&self, words: &[Word], read: Reading) -> Result<Vec<Hit>> {
        let mut matcher = Matcher::new(self.0, |_| true, &Part::OWN);
        let total = matcher.measure();
        let mut hits = Vec::<Hit>::with_capacity(total);
        let mut positions = vec![0_u32; matcher.size()];
        for word in words {
            let matches = read(&mut matcher, word)?;
            let bm25 = Bm25::new(matches.iter().map(|found| found.frequency), total);
            let worth = if word.shape == Shape::Glyph && word.length() == 1 { 0.5 } else { 1.0 };
            for found in &matches {
                let position = &mut positions[found.place as usize];
                if *position == 0 {
                    hits.push(Hit::of(found.document, 0.0));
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
            uses = Matcher::new(self.0, |_| true, &[Part::Body]).matches(word, Reach::Forms)?;
        }
        // Nor is a word that the world uses a misspelling.
        matches.retain(|_| is_spelled_right || uses.is_empty());
        let descriptions = uses.iter().filter(|found| found.document.source == Source::Entity).count();
        Ok(NameMatch {
            entities: matches.iter().map(|found| EntityId(found.document.id)).collect(),
            ordinary: descriptions > 8,
        })
    }
}

/// One way to find what a word of a query matches.
type Reading = for<'a> fn(&mut Matcher<'a>, &Word) -> Result<Vec<Match<'a>>>;

/// Only a word that matches nothing is a typo.
fn as_written<'a>(matcher: &mut Matcher<'a>, word: &Word) -> Result<Vec<Match<'a>>> {
    let mut matches = matcher.matches(word, Reach::Search)?;
    matcher.add_linked(&mut matches, word, Reach::Search, usize::MAX)?;
    if matches.is_empty() {
        matches = matcher.forgiving(word, Reach::ForeignForms, typo_distance(word))?;
    }
    if matches.is_empty() && typo_distance(word) > 0 {
        matcher.add_linked(&mut matches, word, Reach::Typos(1), usize::MAX)?;
    }
    Ok(matches)
}

/// Any word may be a typo. A short one is a slip away from too many, and so only from those of names.
fn with_slips<'a>(matcher: &mut Matcher<'a>, word: &Word) -> Result<Vec<Match<'a>>> {
    let mut matches = as_written(matcher, word)?;
    if word.length() >= 2 && word.shape == Shape::Word && word.folded.chars().all(char::is_alphabetic) {
        let near = matcher.matches(word, Reach::Typos(typo_distance(word).max(1)))?;
        matches.extend(near.into_iter().filter(|found| typo_distance(word) > 0 || found.tier == Tier::InName));
        matches.sort_by_key(|found| (found.place, std::cmp::Reverse(found.tier)));
        matches.dedup_by_key(|found| found.place);
    }
    Ok(matches)
}

fn intersect(matcher: &mut Matcher, words: &[Word], read: Reading) -> Result<Vec<Hit>> {
    let share = 1.0 / words.len() as f32;
    let score = |found: &Match| f32::from(found.tier as u8) + share * found.frequency.strength();
    let Some((first, others)) = words.split_first() else { return Ok(Vec::new()) };
    let mut hits: Vec<(u32, Hit)> =
        read(matcher, first)?.iter().map(|found| (found.place, Hit::of(found.document, score(found)))).collect();
    // A letter or two is in most of the vocabulary, so only the first few of them count for the rank.
    let is_short = |word: &&Word| word.length() <= 2 && word.shape != Shape::Glyph && matcher.finds_slight_parts;
    let unranked: Vec<&Word> = others.iter().filter(is_short).skip(RANKED_SHORT_WORDS).collect();
    for word in others.iter().filter(|word| unranked.iter().all(|own| own.folded != word.folded)) {
        if hits.is_empty() {
            break;
        }
        let matches = read(matcher, word)?;
        let mut scores = vec![0.0; matcher.size()];
        if matches.is_empty() && word.may_span_words {
            continue;
        }
        matches.iter().for_each(|found| scores[found.place as usize] = score(found));
        hits.retain_mut(|(place, hit)| {
            hit.score += scores[*place as usize];
            scores[*place as usize] > 0.0
        });
    }
    if !hits.is_empty() {
        let found = matcher.containing_all(&unranked)?;
        hits.retain(|(place, _)| found[*place as usize]);
    }
    Ok(hits.into_iter().map(|(_, hit)| hit).collect())
}
