//! How texts compare. The store's index keys are made by these functions, so a change to what
//! [`lower`], [`fold`] or [`phrase`] return needs a higher `RULES` in `store/index.rs`.

use std::borrow::Cow;

use caseless::Caseless;
use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

use crate::base::pattern::pattern;

/// Without differences of case, Unicode form or typographic quotes. Equal names have equal forms.
pub fn lower(text: &str) -> String {
    if text.is_ascii() {
        return text.to_ascii_lowercase();
    }
    lowered(text).collect()
}

fn lowered(text: &str) -> impl Iterator<Item = char> {
    let mut last = ' ';
    text.chars().filter_map(plain).nfkc().default_case_fold().nfkc().filter(move |&c| {
        // Case folding leaves the dot of the Turkish İ behind.
        let is_kept = c != '\u{307}' || last != 'i';
        last = if is_kept { c } else { last };
        is_kept
    })
}

fn plain(c: char) -> Option<char> {
    match c {
        '‘' | '’' | '‚' | 'ʼ' | '´' => Some('\''),
        '“' | '”' | '„' => Some('"'),
        '\u{2010}'..='\u{2015}' => Some('-'),
        // Soft hyphen, tatweel, joiners, direction marks, variation selectors.
        '\u{ad}' | '\u{640}' | '\u{200b}'..='\u{200f}' | '\u{2060}' | '\u{fe00}'..='\u{fe0f}' | '\u{feff}' => None,
        _ => Some(c),
    }
}

/// Invisible characters count as blank too.
pub fn is_blank(text: &str) -> bool {
    text.chars().filter_map(plain).all(|c| c.is_whitespace() || c.is_control())
}

/// Takes the accents off [`lower`]ed text. Marks that are letters in their own right stay, such
/// as Indic vowels and the Japanese voicing marks.
pub fn unaccented(lowered: &str) -> Cow<'_, str> {
    if lowered.is_ascii() {
        return lowered.into();
    }
    let mut bare = String::with_capacity(lowered.len());
    for c in lowered.nfd().filter(|&c| !is_accent(c)).nfc() {
        match c {
            'æ' => bare.push_str("ae"),
            'œ' => bare.push_str("oe"),
            'þ' => bare.push_str("th"),
            'ø' => bare.push('o'),
            'ł' => bare.push('l'),
            'đ' | 'ð' => bare.push('d'),
            'ħ' => bare.push('h'),
            'ı' => bare.push('i'),
            _ => bare.push(c),
        }
    }
    bare.into()
}

fn is_accent(c: char) -> bool {
    let hebrew_point = matches!(c, '\u{591}'..='\u{5c7}') && is_combining_mark(c);
    hebrew_point || matches!(c, '\u{300}'..='\u{36f}' | '\u{64b}'..='\u{65f}' | '\u{670}' | '\u{1dc0}'..='\u{1dff}')
}

/// Without case or accents: the order of names.
pub fn fold(text: &str) -> String {
    let lowered = lower(text);
    if lowered.is_ascii() { lowered } else { unaccented(&lowered).into_owned() }
}

/// Whether their [`lower`] forms are equal. It reads no further than to their first difference.
pub fn same(a: &str, b: &str) -> bool {
    if a.is_ascii() && b.is_ascii() {
        return a.eq_ignore_ascii_case(b);
    }
    let shared = a.floor_char_boundary(a.bytes().zip(b.bytes()).take_while(|(a, b)| a == b).count());
    // What follows the last shared letter may still combine with it.
    let start =
        a[..shared].rfind(|c: char| c.is_alphabetic() && !is_combining_mark(c) && plain(c).is_some()).unwrap_or(0);
    lowered(&a[start..]).eq(lowered(&b[start..]))
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Shape {
    /// A run of letters and digits.
    Word,
    /// One character, with its marks, of a script that does not set words apart.
    Glyph,
    /// One punctuation mark or other sign.
    Symbol,
}

#[derive(Debug, Clone, Copy)]
pub struct Piece<'a> {
    pub shape: Shape,
    pub text: &'a str,
    /// The byte offset in the whole text.
    pub start: usize,
}

impl Piece<'_> {
    pub fn end(&self) -> usize {
        self.start + self.text.len()
    }
}

/// Splits a text into everything that is not white space.
pub fn pieces(text: &str) -> impl Iterator<Item = Piece<'_>> {
    let mut chars = text.char_indices().peekable();
    std::iter::from_fn(move || {
        let (start, shape) = chars.find_map(|(at, c)| Some((at, shape_of(c)?)))?;
        let continues = |c: char| match shape {
            Shape::Word => shape_of(c) == Some(Shape::Word),
            Shape::Glyph => is_combining_mark(c),
            Shape::Symbol => false,
        };
        while chars.next_if(|&(_, c)| continues(c)).is_some() {}
        let end = chars.peek().map_or(text.len(), |&(at, _)| at);
        Some(Piece { shape, text: &text[start..end], start })
    })
}

fn shape_of(c: char) -> Option<Shape> {
    if c.is_ascii_alphanumeric() {
        Some(Shape::Word)
    } else if c.is_whitespace() || c.is_control() {
        None
    } else if !c.is_alphanumeric() && !is_combining_mark(c) {
        Some(Shape::Symbol)
    } else {
        Some(if is_unspaced(c) { Shape::Glyph } else { Shape::Word })
    }
}

/// Hangul is here because its particles attach to the word.
fn is_unspaced(c: char) -> bool {
    matches!(c,
        '\u{e00}'..='\u{fff}' // Thai, Lao, Tibetan
        | '\u{1000}'..='\u{109f}' // Myanmar
        | '\u{1780}'..='\u{17ff}' // Khmer
        | '\u{3005}'..='\u{30ff}' // kana
        | '\u{3400}'..='\u{9fff}' | '\u{f900}'..='\u{faff}' | '\u{20000}'..='\u{3ffff}' // Han
        | '\u{ac00}'..='\u{d7af}')
}

/// The folded words and glyphs of a text, in order.
pub fn words(text: &str) -> Vec<String> {
    let folded = fold(text);
    pieces(&folded).filter(|piece| piece.shape != Shape::Symbol).map(|piece| piece.text.into()).collect()
}

/// A name as it would be spotted in running text: its [`words`], one space apart.
pub fn phrase(name: &str) -> String {
    let words = words(name);
    if words.is_empty() { fold(name) } else { words.join(" ") }
}

/// Whether one [`phrase`] has another as whole words.
pub fn has_phrase(whole: &str, part: &str) -> bool {
    format!(" {whole} ").contains(&format!(" {part} "))
}

/// The first `chars` characters.
pub fn prefix(text: &str, chars: usize) -> &str {
    text.char_indices().nth(chars).map_or(text, |(at, _)| &text[..at])
}

/// What the inflections of a word mostly share, in any language.
pub fn rough_stem(word: &str) -> &str {
    prefix(word, word.chars().count().saturating_sub(2).max(4))
}

/// At most `chars` characters, and an ellipsis if there were more.
pub fn clip(text: &str, chars: usize) -> Cow<'_, str> {
    let kept = prefix(text, chars);
    if kept.len() == text.len() { text.into() } else { format!("{}…", kept.trim_end()).into() }
}

/// Sentences and lines, none longer than `longest` bytes.
pub fn sentences(text: &str, longest: usize) -> Vec<std::ops::Range<usize>> {
    let mut spans = Vec::new();
    let mut start = 0;
    while start < text.len() {
        let window = &text[start..text.floor_char_boundary(start + longest)];
        let ends_sentence = |&(at, c): &(usize, char)| {
            "\n。！？".contains(c) || ".!?".contains(c) && text[start + at + 1..].starts_with(' ')
        };
        let sentence = window.char_indices().find(ends_sentence).map(|(at, c)| at + c.len_utf8());
        let word = window.rfind(' ').filter(|&at| at > 0 && start + window.len() < text.len());
        let end = start + sentence.or(word).unwrap_or(window.len());
        spans.push(start..end);
        start = end;
    }
    spans
}

/// With one space for each run of white space, and none at the ends.
pub fn one_line(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// One line without padding, that cannot turn what is around it.
pub fn printable(text: &str) -> String {
    let blanks = pattern!(r"[\p{Cc}\p{Bidi_Control}\u{115f}\u{1160}\u{200b}\u{2060}\u{2800}\u{3164}\u{feff}\u{ffa0}]");
    one_line(&blanks.replace_all(text, " "))
}

/// For standing between “ and ”, so it cannot end the quotation either.
pub fn quotable(text: &str) -> String {
    pattern!(r#"["“”„‟«»″ˮ❝❞〝〞＂]"#).replace_all(&printable(text), "'").into()
}

/// As it is read: `[[Mara Vell|a stranger]]` is "a stranger". Also returns the targets that this hides.
pub fn as_read(text: &str) -> (Cow<'_, str>, Vec<&str>) {
    let link = pattern!(r"\[\[([^\[\]|]*)\|([^\[\]]*)\]\]");
    (link.replace_all(text, "$2"), link.captures_iter(text).map(|found| found.extract::<2>().1[0]).collect())
}

/// Appends a paragraph, unless it is blank.
pub fn push_paragraph(text: &mut String, paragraph: &str) {
    if paragraph.trim().is_empty() {
        return;
    }
    if !text.is_empty() {
        text.push_str("\n\n");
    }
    text.push_str(paragraph);
}

/// `a, b and c`.
pub fn listed(items: &[String]) -> String {
    match items.split_last() {
        Some((last, others)) if !others.is_empty() => format!("{} and {last}", others.join(", ")),
        _ => items.concat(),
    }
}

/// Trimmed, without blanks, and without repeats that differ only in case.
pub fn distinct<S: AsRef<str>>(list: impl IntoIterator<Item = S>) -> Vec<String> {
    let mut seen = std::collections::HashSet::new();
    let trimmed = list.into_iter().map(|item| item.as_ref().trim().to_owned());
    trimmed.filter(|item| !item.is_empty() && seen.insert(lower(item))).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_are_the_same_across_case_and_form_but_not_accents() {
        assert!(same("Zoë", "ZOE\u{308}"));
        assert!(same("O’Dell", "o'dell"));
        assert!(same("Ｍａｒａ", "mara"));
        assert!(!same("Zoë", "Zoe"));
    }

    #[test]
    fn folding_drops_accents_only() {
        assert_eq!(fold("Große ÖLMÜHLE, İzmir, Łódź"), "grosse olmuhle, izmir, lodz");
        assert_eq!(fold("ガ 한 किला"), "ガ 한 किला");
    }

    #[test]
    fn a_phrase_sets_glyphs_apart() {
        assert_eq!(phrase("St. Ägidius’ 巨龙"), "st agidius 巨 龙");
        assert_eq!(phrase("⚔"), "⚔");
    }
}
