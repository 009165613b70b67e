//! The documents in view that one word matches.

use std::collections::{HashMap, HashSet};

use aho_corasick::AhoCorasick;
use enum_map::EnumMap;
use tantivy::DocId;

use super::analysis::Word;
use super::document::{Facts, Part, Source};
use super::expand::{Expansion, Quality, Reach};
use super::score::{Frequency, weight_in_name, weight_in_text};
use super::segment::Segment;
use crate::base::cancel::Cancel;
use crate::base::error::{Error, Result};
use crate::model::{EntityId, LinkId, View};

/// Where a word was found, worst first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Tier {
    PartOfWord = 1,
    InText = 2,
    InName = 3,
}

pub struct Match<'a> {
    pub document: &'a Facts,
    /// The document's number across all segments.
    pub place: u32,
    pub tier: Tier,
    pub frequency: Frequency,
}

/// The two ends of a link, if it is in view. That depends on more than its own document.
pub type LinkEnds<'a> = &'a dyn Fn(LinkId) -> Result<Option<[EntityId; 2]>>;

/// What every search of one call shares.
#[derive(Clone, Copy)]
pub struct Scope<'a> {
    pub segments: &'a [Segment],
    pub view: &'a View,
    pub link_ends: LinkEnds<'a>,
    pub cancel: &'a Cancel,
}

pub struct Matcher<'a> {
    scope: Scope<'a>,
    sources: EnumMap<Source, bool>,
    parts: &'a [Part],
    /// Whether a slight word is found inside others too. Else it is only found whole, or at the start of a name.
    pub finds_slight_parts: bool,
    /// The mean length of a text.
    mean_lengths: EnumMap<Source, f32>,
    /// One more than each document's position in the list being built. All 0 between calls.
    positions: Vec<u32>,
}

impl<'a> Matcher<'a> {
    pub fn new(scope: Scope<'a>, searches: impl Fn(Source) -> bool, parts: &'a [Part]) -> Self {
        let size = scope.segments.iter().map(|segment| segment.documents.len()).sum();
        let sources = EnumMap::from_fn(|source| source != Source::Link && searches(source));
        let mean_lengths = EnumMap::from_fn(|_| 60.0);
        Self { scope, sources, parts, finds_slight_parts: true, mean_lengths, positions: vec![0; size] }
    }

    pub fn size(&self) -> usize {
        self.positions.len()
    }

    fn sees(&self, segment: &Segment, doc: DocId) -> bool {
        let document = &segment.documents[doc as usize];
        self.sources[document.source] && segment.is_current(doc) && document.is_in(self.scope.view)
    }

    fn parts_in_view(&self) -> impl Iterator<Item = Part> + use<'a> {
        let sees_notes = self.scope.view.sees_notes();
        self.parts.iter().copied().filter(move |&part| part != Part::Notes || sees_notes)
    }

    /// A start that many words share says nothing about any of them. Only words in view count, or
    /// a secret could change what a player finds.
    fn is_common_start(&self, start: &str) -> Result<bool> {
        const MANY: usize = 100;
        let lexicons = || {
            self.scope
                .segments
                .iter()
                .flat_map(|segment| self.parts_in_view().map(move |part| (segment, segment.lexicon(part))))
        };
        if lexicons().map(|(_, lexicon)| lexicon.starting_with(start).len()).sum::<usize>() <= MANY {
            return Ok(false);
        }
        let mut in_view = HashSet::new();
        for (segment, lexicon) in lexicons() {
            for term in lexicon.starting_with(start) {
                let mut is_seen = false;
                lexicon.postings(term, |doc, _| is_seen |= self.sees(segment, doc))?;
                if is_seen && in_view.insert(lexicon.term(term)) && in_view.len() > MANY {
                    return Ok(true);
                }
            }
        }
        Ok(false)
    }

    /// Sets the mean lengths from the documents in view, and counts those.
    pub fn measure(&mut self) -> usize {
        let sees_notes = self.scope.view.sees_notes();
        let mut totals = EnumMap::<Source, (usize, u64)>::default();
        for segment in self.scope.segments {
            let [body, notes] = [Part::Body, Part::Notes].map(|part| &segment.lexicon(part).lengths);
            for (doc, document) in (0..).zip(segment.documents.iter()).filter(|&(doc, _)| self.sees(segment, doc)) {
                let (count, length) = &mut totals[document.source];
                *count += 1;
                // An import may have all of its text in the notes.
                *length += u64::from(body.fieldnorm(doc).max(if sees_notes { notes.fieldnorm(doc) } else { 0 }));
            }
        }
        self.mean_lengths = totals.map(|_, (count, length)| (length as f32 / count.max(1) as f32).max(1.0));
        totals.values().map(|(count, _)| count).sum()
    }

    /// For each place, in view or not, whether its parts in view have every word somewhere. One pass over the
    /// vocabulary serves many words, where [`Self::matches`] makes one for each.
    pub fn containing_all(&self, words: &[&Word]) -> Result<Vec<bool>> {
        let mut has_all = vec![true; self.size()];
        for words in words.chunks(u128::BITS as usize) {
            let finder = AhoCorasick::new(words.iter().map(|word| &word.folded))
                .map_err(|cause| Error::Internal(cause.to_string()))?;
            // A bit for each word.
            let (mut found, mut first) = (vec![0_u128; self.size()], 0);
            for segment in self.scope.segments {
                for lexicon in self.parts_in_view().map(|part| segment.lexicon(part)) {
                    self.scope.cancel.check()?;
                    for term in lexicon.starting_with("") {
                        let bits = finder
                            .find_overlapping_iter(lexicon.term(term))
                            .fold(0, |bits, own| bits | 1 << own.pattern().as_usize());
                        if bits != 0 {
                            lexicon.postings(term, |doc, _| found[first + doc as usize] |= bits)?;
                        }
                    }
                }
                first += segment.documents.len();
            }
            has_all
                .iter_mut()
                .zip(found)
                .for_each(|(has_all, bits)| *has_all &= bits.count_ones() as usize == words.len());
        }
        Ok(has_all)
    }

    /// Adds the entities at the ends of the newest `most` links in view whose relation has the word.
    pub fn add_linked(&self, matches: &mut Vec<Match<'a>>, word: &Word, reach: Reach, most: usize) -> Result<()> {
        if !self.sources[Source::Entity] {
            return Ok(());
        }
        let mut expansion = Expansion::new(word, reach);
        let mut links = Vec::new();
        expansion.start = None;
        for segment in self.scope.segments {
            let lexicon = segment.lexicon(Part::Relation);
            for variant in expansion.variants(lexicon)? {
                lexicon.postings(variant.term, |doc, _| {
                    let document = &segment.documents[doc as usize];
                    let quality =
                        variant.quality(document.languages(Part::Relation)).filter(|_| segment.is_current(doc));
                    links.extend(quality.map(|quality| (document.id, quality)));
                })?;
            }
        }
        links.sort_unstable_by(|a, b| b.cmp(a));
        links.dedup_by_key(|(id, _)| *id);
        let mut ends = HashMap::<u64, Quality>::new();
        let mut room = most;
        for (link, quality) in links {
            let Some(found) = (self.scope.link_ends)(LinkId(link))? else { continue };
            for end in found {
                ends.entry(end.0).and_modify(|best| *best = quality.max(*best)).or_insert(quality);
            }
            room -= 1;
            if room == 0 {
                break;
            }
        }
        for found in matches.iter().filter(|found| found.document.source == Source::Entity) {
            if ends.is_empty() {
                break;
            }
            ends.remove(&found.document.id);
        }
        if !ends.is_empty() {
            for (place, document) in self.in_view().filter(|(_, document)| document.source == Source::Entity) {
                let Some(&quality) = ends.get(&document.id) else { continue };
                let tier = if quality == Quality::Part { Tier::PartOfWord } else { Tier::InText };
                let mut frequency = Frequency::default();
                frequency.add(quality, 1.0);
                matches.push(Match { document, place, tier, frequency });
            }
        }
        Ok(())
    }

    /// Each document with its place.
    pub fn in_view(&self) -> impl Iterator<Item = (u32, &'a Facts)> {
        let all =
            self.scope.segments.iter().flat_map(|segment| (0..segment.documents.len()).map(move |doc| (segment, doc)));
        let seen = (0..).zip(all).filter(|(_, (segment, doc))| self.sees(segment, *doc as DocId));
        seen.map(|(place, (segment, doc))| (place, &segment.documents[doc]))
    }

    /// Tries ever wider readings of a word until one matches something in view.
    pub fn forgiving(&mut self, word: &Word, first: Reach, typos: u8) -> Result<Vec<Match<'a>>> {
        for reach in [first, Reach::ForeignForms].into_iter().chain((1..=typos).map(Reach::Typos)) {
            let matches = self.matches(word, reach)?;
            if !matches.is_empty() {
                return Ok(matches);
            }
        }
        Ok(Vec::new())
    }

    pub fn matches(&mut self, word: &Word, reach: Reach) -> Result<Vec<Match<'a>>> {
        self.scope.cancel.check()?;
        let is_whole = !self.finds_slight_parts && reach == Reach::Search && word.is_slight();
        let mut expansion = Expansion::new(word, if is_whole { Reach::Forms } else { reach });
        if expansion.start.map_or(Ok(false), |start| self.is_common_start(start))? {
            expansion.start = None;
        }
        let mut matches = Vec::<Match>::new();
        let mut first = 0;
        for segment in self.scope.segments {
            for part in self.parts_in_view() {
                let lexicon = segment.lexicon(part);
                if is_whole {
                    expansion.start = (part == Part::Name).then_some(&word.folded);
                }
                for variant in expansion.variants(lexicon)? {
                    lexicon.postings(variant.term, |doc, count| {
                        let document = &segment.documents[doc as usize];
                        let quality = variant.quality(document.languages(part));
                        let Some(quality) = quality.filter(|_| self.sees(segment, doc)) else { return };
                        let length = lexicon.lengths.fieldnorm(doc) as f32;
                        let (tier, weight) = match part {
                            Part::Name => (Tier::InName, weight_in_name(length)),
                            Part::Body | Part::Notes | Part::Relation => {
                                (Tier::InText, weight_in_text(length / self.mean_lengths[document.source]))
                            }
                        };
                        let place = first + doc;
                        let position = &mut self.positions[place as usize];
                        if *position == 0 {
                            matches.push(Match {
                                document,
                                place,
                                tier: Tier::PartOfWord,
                                frequency: Frequency::default(),
                            });
                            *position = matches.len() as u32;
                        }
                        let found = &mut matches[*position as usize - 1];
                        found.tier = found.tier.max(if quality == Quality::Part { Tier::PartOfWord } else { tier });
                        found.frequency.add(quality, weight * count as f32);
                    })?;
                }
            }
            first += segment.documents.len() as u32;
        }
        matches.iter().for_each(|found| self.positions[found.place as usize] = 0);
        Ok(matches)
    }
}
