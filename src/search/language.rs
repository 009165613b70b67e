//! Stems and stop words, for text whose language nobody has told us.

use std::collections::HashMap;
use std::sync::LazyLock;

use frostem::{Algorithm, Stemmer};

use crate::model::text;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Script {
    Latin,
    Arabic,
    Cyrillic,
    Greek,
    Tamil,
}

/// Stemmer, stop word list, script, and whether it writes compounds as one word.
const LANGUAGES: [(Algorithm, &str, Script, bool); 18] = [
    (Algorithm::English, "en", Script::Latin, false),
    (Algorithm::Danish, "da", Script::Latin, true),
    (Algorithm::Dutch, "nl", Script::Latin, true),
    (Algorithm::Finnish, "fi", Script::Latin, true),
    (Algorithm::French, "fr", Script::Latin, false),
    (Algorithm::German, "de", Script::Latin, true),
    (Algorithm::Hungarian, "hu", Script::Latin, true),
    (Algorithm::Italian, "it", Script::Latin, false),
    (Algorithm::Norwegian, "no", Script::Latin, true),
    (Algorithm::Portuguese, "pt", Script::Latin, false),
    (Algorithm::Romanian, "ro", Script::Latin, false),
    (Algorithm::Spanish, "es", Script::Latin, false),
    (Algorithm::Swedish, "sv", Script::Latin, true),
    (Algorithm::Turkish, "tr", Script::Latin, false),
    (Algorithm::Arabic, "ar", Script::Arabic, false),
    (Algorithm::Russian, "ru", Script::Cyrillic, false),
    (Algorithm::Greek, "el", Script::Greek, false),
    (Algorithm::Tamil, "ta", Script::Tamil, false),
];

/// A set of [`Language`]s, as bits.
pub type Languages = u32;

/// Marks a text too short to show its language.
pub const UNKNOWN: Languages = 1 << LANGUAGES.len();
pub const ANY: Languages = (UNKNOWN << 1) - 1;
/// English turns up in every language's texts, and the last four are alone in their scripts.
const ALWAYS: Languages = 1 | 0b1111 << 14;

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Language(usize);

impl Language {
    pub const ENGLISH: Self = Self(0);
    pub const GERMAN: Self = Self(5);

    /// The languages that are written like `word`.
    pub fn of(word: &str) -> impl Iterator<Item = Self> + use<> {
        let script = match word.chars().next() {
            Some('a'..='z' | '\u{c0}'..='\u{24f}') => Some(Script::Latin),
            Some('\u{370}'..='\u{3ff}') => Some(Script::Greek),
            Some('\u{400}'..='\u{4ff}') => Some(Script::Cyrillic),
            Some('\u{600}'..='\u{6ff}') => Some(Script::Arabic),
            Some('\u{b80}'..='\u{bff}') => Some(Script::Tamil),
            _ => None,
        };
        (0..LANGUAGES.len()).filter(move |&at| Some(LANGUAGES[at].2) == script).map(Self)
    }

    pub fn bit(self) -> Languages {
        1 << self.0
    }

    pub fn compounds(self) -> bool {
        LANGUAGES[self.0].3
    }

    /// Whether inflections also add to the front of a word.
    pub fn has_prefixes(self) -> bool {
        LANGUAGES[self.0].2 == Script::Arabic
    }

    /// The stem of a lower-case word, without accents.
    pub fn stem(self, word: &str) -> String {
        let base = if self == Self::ENGLISH { IRREGULAR_BASES.get(word).copied().unwrap_or(word) } else { word };
        let mut stem = text::unaccented(&Stemmer::new(self.algorithm()).stem(base)).into_owned();
        // A vowel that only some forms have: "замок", "замка".
        if let Some((at, vowel)) =
            stem.char_indices().nth_back(1).filter(|&(_, c)| "ое".contains(c) && stem.chars().count() >= 5)
        {
            stem.replace_range(at..at + vowel.len_utf8(), "");
        }
        stem
    }

    fn algorithm(self) -> Algorithm {
        LANGUAGES[self.0].0
    }

    /// A common form that the stemmer does not know, as one that it does.
    pub fn regular_form(self, word: &str) -> Option<String> {
        let endings: &[(&str, &str)] = match self.algorithm() {
            Algorithm::Portuguese => &[("ões", "ão"), ("oes", "ão"), ("ães", "ão"), ("éis", "el"), ("óis", "ol")],
            Algorithm::Spanish => &[("ces", "z")],
            Algorithm::Arabic => return word.strip_prefix('و').filter(|rest| rest.starts_with("ال")).map(Into::into),
            _ => &[],
        };
        endings.iter().find_map(|(plural, singular)| Some(format!("{}{singular}", word.strip_suffix(plural)?)))
    }

    /// Below this many letters, a word's stem is shared by chance. A Russian name may have no longer one: "Анной".
    pub fn shortest_stem(self, word: &str) -> usize {
        match self.algorithm() {
            Algorithm::English => 2,
            Algorithm::Russian if word.chars().count() >= 4 => 2,
            _ => 3,
        }
    }

    /// What every regular form with this stem starts with. Stemmers may respell a stem's end.
    pub fn shared_start(self, stem: &str) -> &str {
        let length = stem.chars().count();
        let respelled = match self.algorithm() {
            Algorithm::Spanish if stem.ends_with('z') => 1,
            Algorithm::Dutch if length >= 4 => 2,
            Algorithm::English => usize::from(stem.ends_with(['i', 'e']) || length >= 6),
            _ => usize::from(length >= 4),
        };
        text::prefix(stem, (length - respelled.min(length)).max(2))
    }

    /// The forms with this stem that start otherwise.
    pub fn irregular_forms(self, stem: &str) -> &'static [&'static str] {
        IRREGULAR_FORMS.get(stem).filter(|_| self == Self::ENGLISH).map_or(&[], Vec::as_slice)
    }
}

/// Each line is a base form, then its irregular forms. Those that are also common words of their
/// own (left, rose, wound, ground) are not in it.
const IRREGULAR: &str = include_str!("irregular_english.txt");

static IRREGULAR_BASES: LazyLock<HashMap<&str, &str>> = LazyLock::new(|| {
    let lines = IRREGULAR.lines().filter_map(|line| line.split_once(' '));
    lines.flat_map(|(base, forms)| forms.split(' ').map(move |form| (form, base))).collect()
});

static IRREGULAR_FORMS: LazyLock<HashMap<String, Vec<&str>>> = LazyLock::new(|| {
    let lines = IRREGULAR.lines().filter_map(|line| line.split_once(' '));
    lines.map(|(base, forms)| (Language::ENGLISH.stem(base), forms.split(' ').collect())).collect()
});

static STOP_WORDS: LazyLock<HashMap<String, Languages>> = LazyLock::new(|| {
    let mut words = HashMap::<String, Languages>::new();
    for (at, (_, code, ..)) in LANGUAGES.iter().enumerate() {
        for word in stop_words::lookup(code).unwrap_or_default() {
            *words.entry(text::lower(word.trim())).or_default() |= 1 << at;
        }
    }
    // The English list lacks these, which fill a player's questions.
    for word in ["us", "would", "could", "shall", "must", "let", "also"] {
        *words.entry(word.into()).or_default() |= 1;
    }
    words
});

/// The languages in which a lower-case word is a stop word.
pub fn stop_word_in(word: &str) -> Languages {
    STOP_WORDS.get(word).copied().unwrap_or(0)
}

const SAMPLE: usize = 40;

/// Words by which to tell whether a model knows a text's language: its glyphs, or that language's stop words. None for
/// a text that may be English.
pub fn common_words(message: &str) -> Vec<String> {
    let lowered = text::lower(text::prefix(message, 2_000));
    let mut evidence = Evidence::default();
    let words: Vec<text::Piece> = text::pieces(&lowered).filter(|piece| piece.shape != text::Shape::Symbol).collect();
    let glyphs: Vec<&text::Piece> = words.iter().filter(|piece| piece.shape == text::Shape::Glyph).collect();
    if 2 * glyphs.len() > words.len() {
        return glyphs.into_iter().take(SAMPLE).map(|glyph| glyph.text.into()).collect();
    }
    words.iter().for_each(|word| evidence.add(word.text));
    let best = evidence.best();
    let language = LANGUAGES.iter().zip(evidence.0).find(|(_, count)| *count == best).filter(|_| best > evidence.0[0]);
    // One stop word may be chance, unless the text has letters that English lacks.
    let Some(((_, code, ..), _)) = language.filter(|_| best >= 2 || !lowered.is_ascii()) else { return Vec::new() };
    sample_of(code)
}

fn sample_of(code: &str) -> Vec<String> {
    let list = stop_words::lookup(code).unwrap_or_default();
    list.iter().step_by(list.len().div_ceil(SAMPLE).max(1)).map(|word| word.trim().into()).collect()
}

/// Counts texts by their language, to tell a world's.
#[derive(Default)]
pub struct Census {
    texts: [u32; LANGUAGES.len()],
    total: u32,
}

impl Census {
    pub fn add(&mut self, languages: Languages) {
        if languages & UNKNOWN == 0 {
            self.total += 1;
            // A text that fits several is more likely a short English one.
            let shown = languages & !ALWAYS;
            if let Some(count) = self.texts.get_mut(shown.trailing_zeros() as usize).filter(|_| shown.is_power_of_two())
            {
                *count += 1;
            }
        }
    }

    /// As [`common_words`], for the language that most of the texts are in.
    pub fn common_words(&self) -> Vec<String> {
        const ENOUGH: u32 = 10;
        let main = LANGUAGES.iter().zip(self.texts).find(|(_, count)| *count >= ENOUGH && 2 * count > self.total);
        main.map(|((_, code, ..), _)| sample_of(code)).unwrap_or_default()
    }
}

/// Counts stop words to tell a text's languages.
#[derive(Default)]
pub struct Evidence([u32; LANGUAGES.len()]);

impl Evidence {
    pub fn add(&mut self, word: &str) {
        let mut languages = if (2..=12).contains(&word.len()) { stop_word_in(word) } else { 0 };
        while languages != 0 {
            self.0[languages.trailing_zeros() as usize] += 1;
            languages &= languages - 1;
        }
    }

    /// The languages whose stems apply to the text, if `enough` stop words show them.
    pub fn languages(&self, enough: u32) -> Languages {
        let best = self.best();
        ALWAYS | if best < enough { UNKNOWN } else { self.with(|count| count * 2 > best) }
    }

    /// The languages whose stop words can be dropped from a question. One word is no evidence:
    /// "war" and "die" are German stop words.
    pub fn certain(&self) -> Languages {
        let best = self.best();
        let leading = if best == self.0[0] { 1 } else { self.with(|count| count == best && count >= 2) };
        leading | ALWAYS & !1 | Languages::from(best < 2)
    }

    fn best(&self) -> u32 {
        self.0.iter().copied().max().unwrap_or(0)
    }

    fn with(&self, holds: impl Fn(u32) -> bool) -> Languages {
        self.0.iter().enumerate().filter(|&(_, &count)| holds(count)).map(|(at, _)| 1 << at).sum()
    }
}

#[test]
fn every_language_has_stop_words() {
    for (at, (_, code, ..)) in LANGUAGES.iter().enumerate() {
        assert!(STOP_WORDS.values().any(|languages| languages & 1 << at != 0), "{code}");
    }
}
