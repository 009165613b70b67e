//! From text to index terms and query words.
//!
//! Whatever is a substring of a text yields words that are each a substring of one of its terms.
//! That is what guarantees that a search finds at least what a substring match does.

use std::collections::HashSet;

use super::language::{self, Evidence, Language, Languages};
use crate::model::text::{self, Piece, Shape};

/// Raise this whenever terms or documents change, so that stored indexes are rebuilt.
pub const VERSION: u32 = 8;

/// A term is a folded word, then this and the accented spelling if that differs.
pub const SPELLING: char = '\0';

/// Longer words are searched in pieces of this many characters, and indexed in overlapping
/// pieces of twice as many.
const PIECE: usize = 32;

/// Terms with a space after each, and the evidence of their language.
#[derive(Default)]
pub struct Terms {
    pub text: String,
    pub evidence: Evidence,
}

impl Terms {
    pub fn add(&mut self, source: &str) {
        let lowered = text::lower(source);
        let mut previous: Option<Piece> = None;
        for piece in text::pieces(&lowered) {
            if let Some(pair) = glyph_pair(&lowered, previous, piece) {
                self.push(pair);
            }
            self.evidence.add(piece.text);
            let folded = text::unaccented(piece.text);
            if folded.len() > 2 * PIECE && folded.chars().count() > 2 * PIECE {
                piece_starts(&folded).for_each(|at| self.push(text::prefix(&folded[at..], 2 * PIECE)));
            } else {
                self.push(text::prefix(piece.text, 8 * PIECE));
            }
            if piece.text == "&" {
                self.push("and");
            }
            previous = Some(piece);
        }
    }

    fn push(&mut self, word: &str) {
        let folded = text::unaccented(word);
        self.text.push_str(&folded);
        if folded != word {
            self.text.push(SPELLING);
            self.text.push_str(word);
        }
        self.text.push(' ');
    }
}

fn piece_starts(word: &str) -> impl Iterator<Item = usize> {
    word.char_indices().step_by(PIECE).map(|(at, _)| at)
}

/// Scripts without spaces are indexed as single characters and overlapping pairs.
fn glyph_pair<'a>(text: &'a str, previous: Option<Piece>, piece: Piece) -> Option<&'a str> {
    let previous = previous.filter(|previous| previous.shape == Shape::Glyph && previous.end() == piece.start)?;
    (piece.shape == Shape::Glyph).then(|| text::prefix(&text[previous.start..piece.end()], PIECE))
}

/// A term's folded word and its spelling.
pub fn split_term(term: &str) -> (&str, &str) {
    term.split_once(SPELLING).unwrap_or((term, term))
}

/// "ölmühle" as "oelmuehle", the way it is typed without those keys.
pub fn with_digraphs(spelling: &str) -> Option<String> {
    const DIGRAPHS: [(char, &str); 5] = [('ä', "ae"), ('ö', "oe"), ('ü', "ue"), ('ø', "oe"), ('å', "aa")];
    if spelling.is_ascii() || !spelling.contains(DIGRAPHS.map(|(letter, _)| letter)) {
        return None;
    }
    let typed = DIGRAPHS.iter().fold(spelling.to_owned(), |word, &(letter, pair)| word.replace(letter, pair));
    Some(text::unaccented(&typed).into_owned())
}

/// One word of a query.
#[derive(Debug, Clone)]
pub struct Word {
    pub spelling: String,
    pub folded: String,
    pub shape: Shape,
    /// Written with a capital in the middle of a sentence, in a language where that marks a name.
    pub capitalized: bool,
    /// A pair of glyphs that may be the end of one word and the start of the next, or of a Korean particle.
    pub(super) may_span_words: bool,
    /// The languages that the query may be in.
    pub(super) languages: Languages,
}

impl Word {
    fn new(spelling: &str, shape: Shape) -> Self {
        let folded = text::unaccented(spelling).into_owned();
        Self {
            spelling: spelling.into(),
            folded,
            shape,
            capitalized: false,
            may_span_words: false,
            languages: language::ANY,
        }
    }

    /// "a" and "the" are inside a great share of all words.
    pub(super) fn is_slight(&self) -> bool {
        let is_stop_word = || self.length() <= 3 && language::stop_word_in(&self.spelling) != 0;
        self.shape == Shape::Word && (self.folded.len() <= 2 || is_stop_word())
    }

    pub(super) fn is_conjunction(&self) -> bool {
        ["&", "and", "und", "et"].contains(&self.folded.as_str())
    }

    pub fn length(&self) -> usize {
        self.folded.chars().count()
    }
}

/// The words that a hit must all have. Punctuation beside a word is not one of them, so `dagger?`
/// finds "dagger"; signs such as `%` and `_` are.
pub fn required_words(query: &str) -> Vec<Word> {
    let lowered = text::lower(query);
    let mut words = Vec::new();
    for chunk in lowered.split_whitespace() {
        let chunk = chunk.strip_suffix("'s").filter(|rest| !rest.is_empty()).unwrap_or(chunk);
        let pieces: Vec<Piece> = text::pieces(chunk).collect();
        let has_word = pieces.iter().any(|piece| piece.shape != Shape::Symbol);
        for (at, &piece) in pieces.iter().enumerate() {
            let pair = glyph_pair(chunk, at.checked_sub(1).map(|before| pieces[before]), piece);
            let starts_pair = pieces.get(at + 1).is_some_and(|&next| glyph_pair(chunk, Some(piece), next).is_some());
            let mut word = Word::new(pair.unwrap_or(piece.text), piece.shape);
            let follows_pair = at >= 2 && glyph_pair(chunk, Some(pieces[at - 2]), pieces[at - 1]).is_some();
            let is_hangul = piece.text.starts_with(|c| ('\u{ac00}'..='\u{d7af}').contains(&c));
            word.may_span_words = pair.is_some() && follows_pair && (starts_pair || is_hangul);
            if word.length() > PIECE {
                let parts = piece_starts(&word.folded).map(|at| text::prefix(&word.folded[at..], PIECE));
                words.extend(parts.map(|part| Word::new(part, Shape::Symbol)));
            } else if pair.is_some() || !(starts_pair || has_word && is_punctuation(piece.text)) {
                words.push(word);
            }
        }
    }
    without_repeats(words)
}

fn is_punctuation(symbol: &str) -> bool {
    symbol.starts_with(|c| ".,;:!?'\"()-¿¡«»。、「」".contains(c))
}

/// The words that say what a message is about: no punctuation, and no stop words unless there is
/// nothing else.
pub fn content_words(message: &str) -> Vec<Word> {
    let lowered = text::lower(message);
    let capitalized = capitalized_words(message);
    let mut words = Vec::new();
    let mut evidence = Evidence::default();
    let mut previous = None;
    for piece in text::pieces(&lowered) {
        words.extend(glyph_pair(&lowered, previous, piece).map(|pair| Word::new(pair, Shape::Glyph)));
        if piece.shape != Shape::Symbol {
            evidence.add(piece.text);
            words.push(Word::new(text::prefix(piece.text, PIECE), piece.shape));
        }
        previous = Some(piece);
    }
    let certain = evidence.certain();
    for word in &mut words {
        word.capitalized = capitalized.contains(&word.spelling) && certain & Language::GERMAN.bit() == 0;
        word.languages = evidence.languages(1);
    }
    let is_stop_word = |word: &Word| language::stop_word_in(&word.spelling) & certain != 0 || asks(word);
    if !words.iter().all(is_stop_word) {
        words.retain(|word| !is_stop_word(word) || word.capitalized && word.length() > 2);
    }
    without_repeats(words)
}

/// Chinese has no list of stop words. These glyphs only make a question, and being rare in a story they would weigh most.
fn asks(word: &Word) -> bool {
    word.shape == Shape::Glyph && word.folded.contains(['哪', '什', '么', '麼', '吗', '嗎', '呢', '谁', '誰', '怎'])
}

fn capitalized_words(message: &str) -> HashSet<String> {
    let mut words = HashSet::new();
    let mut inside_sentence = false;
    for piece in text::pieces(message) {
        if inside_sentence && piece.text.starts_with(char::is_uppercase) {
            words.insert(text::lower(piece.text));
        }
        inside_sentence =
            piece.shape != Shape::Symbol || inside_sentence && !piece.text.starts_with(['.', '!', '?', ':', '"', '“']);
    }
    words
}

fn without_repeats(mut words: Vec<Word>) -> Vec<Word> {
    let mut seen = HashSet::new();
    words.retain(|word| !word.folded.is_empty() && seen.insert(word.spelling.clone()));
    words
}

#[cfg(test)]
mod tests {
    use rand::prelude::*;

    use super::*;

    fn folded(words: Vec<Word>) -> Vec<String> {
        words.into_iter().map(|word| word.folded).collect()
    }

    #[test]
    fn signs_are_required_and_punctuation_is_not() {
        assert_eq!(folded(required_words("Mara's \"dagger\", 100% ?")), ["mara", "dagger", "100", "%", "?"]);
        assert_eq!(folded(required_words("巨龙沉 剣")), ["巨龙", "龙沉", "剣"]);
    }

    #[test]
    fn stop_words_go_only_on_evidence() {
        assert_eq!(folded(content_words("Did the king die in the war?")), ["king", "die", "war"]);
        assert_eq!(folded(content_words("dragon war")), ["dragon", "war"]);
        assert_eq!(folded(content_words("Wo war die Königin?")), ["konigin"]);
    }

    #[test]
    fn every_word_of_a_substring_is_inside_a_term() {
        let alphabet: Vec<char> = "aaabbÖßéİıΣς'’-%_ .巨龙がกิ한1½ﬁж".chars().collect();
        let mut rng = StdRng::seed_from_u64(1);
        for round in 0..3000 {
            let letters = if round % 10 == 0 { &alphabet[..8] } else { &alphabet[..] };
            let chars: Vec<char> = (0..rng.random_range(1..150)).map(|_| *letters.choose(&mut rng).unwrap()).collect();
            let start = rng.random_range(0..chars.len());
            let query: String = chars[start..rng.random_range(start..chars.len()) + 1].iter().collect();
            let mut terms = Terms::default();
            terms.add(&chars.iter().collect::<String>());
            for word in required_words(&query) {
                let found = terms.text.split(' ').any(|term| split_term(term).0.contains(&word.folded));
                assert!(found, "{:?} of {query:?} in {:?}", word.folded, terms.text);
            }
        }
    }
}
