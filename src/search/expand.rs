//! Which terms of a vocabulary a query word stands for.

use std::collections::HashMap;
use std::sync::LazyLock;

use levenshtein_automata::{DFA, LevenshteinAutomatonBuilder};

use super::analysis::{Word, split_term, with_digraphs};
use super::language::{self, Language, Languages};
use super::segment::Lexicon;
use crate::model::text::{self, Shape};

/// Worst first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, enum_map::Enum)]
pub enum Quality {
    Part,
    Inflected,
    Exact,
}

/// How far from the word a term may be.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Reach {
    /// The word alone.
    Itself,
    /// Terms that contain it.
    Substrings,
    /// Its inflections.
    Forms,
    /// Both, and compounds of its inflections.
    Search,
    /// As `Search`, but parts only where they are long enough to mean something, and also terms
    /// that start alike: derivations, and inflections in languages that we cannot stem.
    Related,
    /// Its inflections, whatever language a text seems to be in.
    ForeignForms,
    Typos(u8),
}

pub struct Variant {
    pub term: usize,
    /// How the term matches in a text of any language.
    pub anywhere: Option<Quality>,
    /// The languages in which it is an inflection.
    pub inflected_in: Languages,
    /// The languages in which it is a compound of an inflection.
    pub compound_in: Languages,
}

impl Variant {
    pub fn quality(&self, languages: Languages) -> Option<Quality> {
        let inflected = (self.inflected_in & languages != 0).then_some(Quality::Inflected);
        self.anywhere.max(inflected).or((self.compound_in & languages != 0).then_some(Quality::Part))
    }
}

/// A stem this long is seldom shared by chance, so it counts where the language is unknown.
const TELLING_STEM: usize = 4;
const TELLING_PART: usize = 5;

pub struct Expansion<'a> {
    word: &'a Word,
    reach: Reach,
    /// The folded word, and its digraph spelling.
    forms: Vec<String>,
    stems: Vec<(Language, String)>,
    typos: Option<DFA>,
    /// Terms that start with this match too.
    pub start: Option<&'a str>,
}

/// The edits that a word of this length may be off by.
pub fn typo_distance(word: &Word) -> u8 {
    match word.length() {
        _ if word.shape != Shape::Word || !word.folded.chars().all(|c| !c.is_numeric()) => 0,
        ..4 => 0,
        4..8 => 1,
        _ => 2,
    }
}

impl<'a> Expansion<'a> {
    pub fn new(word: &'a Word, reach: Reach) -> Self {
        static ONE: LazyLock<LevenshteinAutomatonBuilder> = LazyLock::new(|| LevenshteinAutomatonBuilder::new(1, true));
        static TWO: LazyLock<LevenshteinAutomatonBuilder> = LazyLock::new(|| LevenshteinAutomatonBuilder::new(2, true));
        let typos = match reach {
            Reach::Typos(1) => Some(ONE.build_dfa(&word.folded)),
            Reach::Typos(_) => Some(TWO.build_dfa(&word.folded)),
            _ => None,
        };
        let mut stems = Vec::new();
        if word.shape == Shape::Word && !matches!(reach, Reach::Itself | Reach::Substrings | Reach::Typos(_)) {
            for language in Language::of(&word.folded) {
                let shortest = language.shortest_stem(&word.folded);
                let own =
                    stems_of(language, &word.folded, &word.spelling).filter(|stem| stem.chars().count() >= shortest);
                stems.extend(own.map(|stem| (language, stem)));
            }
            stems.dedup();
        }
        let forms = std::iter::once(word.folded.clone()).chain(with_digraphs(&word.spelling)).collect();
        let has_start = reach == Reach::Related && word.shape == Shape::Word && word.length() >= TELLING_PART;
        let start = has_start.then(|| text::prefix(&word.folded, TELLING_PART.max(word.length() * 2 / 3)));
        Self { word, reach, forms, stems, typos, start }
    }

    pub fn variants(&self, lexicon: &Lexicon) -> tantivy::Result<Vec<Variant>> {
        let mut found = Found(HashMap::new());
        if let Some(typos) = &self.typos {
            lexicon.near(typos)?.into_iter().for_each(|term| found.at(term).anywhere = Some(Quality::Inflected));
        } else {
            self.add_spellings(lexicon, &mut found);
            self.add_inflections(lexicon, &mut found);
        }
        if matches!(self.reach, Reach::Search | Reach::Related) {
            self.add_compounds(lexicon, &mut found);
        }
        for term in self.start.into_iter().flat_map(|start| lexicon.starting_with(start)) {
            found.at(term).anywhere.get_or_insert(Quality::Part);
        }
        let mut variants: Vec<Variant> = found.0.into_values().collect();
        variants.sort_unstable_by_key(|variant| variant.term);
        Ok(variants)
    }

    fn add_spellings(&self, lexicon: &Lexicon, found: &mut Found) {
        let parts = match self.reach {
            Reach::Substrings | Reach::Search => true,
            Reach::Related => self.word.shape == Shape::Word && self.word.length() >= TELLING_PART,
            _ => false,
        };
        for form in &self.forms {
            let may_be_digraph = ["ae", "oe", "ue", "aa"].iter().any(|pair| form.contains(pair));
            let terms: Vec<usize> = if parts || may_be_digraph {
                lexicon.containing(form).collect()
            } else {
                spelled(lexicon, form).collect()
            };
            for term in terms {
                let (folded, spelling) = split_term(lexicon.term(term));
                if folded == form || with_digraphs(spelling).as_ref() == Some(form) {
                    found.at(term).anywhere = Some(Quality::Exact);
                } else if parts {
                    found.at(term).anywhere.get_or_insert(Quality::Part);
                }
            }
        }
    }

    fn add_inflections(&self, lexicon: &Lexicon, found: &mut Found) {
        for (language, stem) in &self.stems {
            let applies_in = self.applies_in(*language, stem);
            // Stemming is the dearest part of a search, and most worlds have one language.
            if applies_in & lexicon.languages == 0 {
                continue;
            }
            let regular: Vec<usize> = if language.has_prefixes() {
                lexicon.containing(language.shared_start(stem)).collect()
            } else {
                lexicon.starting_with(language.shared_start(stem)).collect()
            };
            let irregular = language.irregular_forms(stem).iter().flat_map(|form| spelled(lexicon, form));
            for term in regular.into_iter().chain(irregular) {
                let (folded, spelling) = split_term(lexicon.term(term));
                // A stemmer may cut a base form further than its inflections: "Иваном" gives "иван", and that "ива".
                let is_base = folded == stem && stem.chars().count() >= TELLING_STEM;
                if is_base
                    || folded.len() <= stem.len() + 16
                        && stems_of(*language, folded, spelling).any(|other| other == *stem)
                {
                    found.at(term).inflected_in |= applies_in;
                }
            }
        }
    }

    /// "Häuser" finds "Gasthaus".
    fn add_compounds(&self, lexicon: &Lexicon, found: &mut Found) {
        let mut heads: Vec<(&str, Languages)> = Vec::new();
        for (language, stem) in self.stems.iter().filter(|(language, _)| language.compounds()) {
            match heads.iter_mut().find(|(head, _)| head == stem) {
                Some((_, languages)) => *languages |= language.bit(),
                None if *stem != self.word.folded && stem.chars().count() >= TELLING_STEM => {
                    heads.push((stem, language.bit()))
                }
                None => {}
            }
        }
        for (head, languages) in heads {
            for term in lexicon.containing(head) {
                let folded = split_term(lexicon.term(term)).0;
                // At most an ending follows the head, and a word of its own comes before it.
                match folded.rfind(head) {
                    Some(at @ 3..) if folded.len() == at + head.len() => {
                        found.at(term).compound_in |= languages | language::UNKNOWN
                    }
                    Some(at @ 3..) if folded.len() <= at + head.len() + 2 => found.at(term).compound_in |= languages,
                    _ => {}
                }
            }
        }
    }

    fn applies_in(&self, language: Language, stem: &str) -> Languages {
        let query = self.word.languages;
        let guessed = stem.chars().count() >= TELLING_STEM && query & (language.bit() | language::UNKNOWN) != 0;
        match self.reach {
            Reach::ForeignForms => language::ANY,
            _ if guessed => language.bit() | language::UNKNOWN,
            _ => language.bit(),
        }
    }
}

/// The terms whose folded word is `word`: they sort first among those that start with it.
fn spelled<'a>(lexicon: &'a Lexicon, word: &'a str) -> impl Iterator<Item = usize> + 'a {
    lexicon.starting_with(word).take_while(move |&term| split_term(lexicon.term(term)).0 == word)
}

/// Stemmers need the accents, but people also type without them.
fn stems_of<'a>(language: Language, folded: &'a str, spelling: &'a str) -> impl Iterator<Item = String> + 'a {
    let regular = language.regular_form(spelling).map(|word| language.stem(&word));
    std::iter::once(spelling)
        .chain((folded != spelling).then_some(folded))
        .map(move |word| language.stem(word))
        .chain(regular)
}

struct Found(HashMap<usize, Variant>);

impl Found {
    fn at(&mut self, term: usize) -> &mut Variant {
        self.0.entry(term).or_insert(Variant { term, anywhere: None, inflected_in: 0, compound_in: 0 })
    }
}
