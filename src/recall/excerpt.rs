//! Cutting a text to its most relevant part.

use std::borrow::Cow;
use std::ops::Range;

use crate::model::text::{self, Shape};
use crate::search::Word;

/// A sentence longer than this is split, so that an excerpt can start inside it.
const LONGEST_SPAN: usize = 140;
const ELLIPSIS: &str = "…";

/// A shorter word is inside others by chance.
const TELLING_PART: usize = 5;

#[derive(Clone)]
enum Clue {
    /// Which the word's inflections share.
    Start(String),
    /// The word itself, also in a compound or in a script without spaces.
    Anywhere(String),
}

impl Clue {
    fn is_in(&self, folded: &str) -> bool {
        match self {
            Self::Start(start) => {
                folded.match_indices(start).any(|(at, _)| !folded[..at].ends_with(char::is_alphanumeric))
            }
            Self::Anywhere(word) => folded.contains(word),
        }
    }
}

/// What an excerpt should show.
#[derive(Default, Clone)]
pub struct Focus {
    clues: Vec<Clue>,
    /// The passage that is nearest in meaning, maybe after a title.
    passage: Option<String>,
}

impl Focus {
    pub fn new(words: &[Word]) -> Self {
        let mut clues = Vec::new();
        for word in words {
            let (is_glyphs, length) = (word.shape == Shape::Glyph, word.length());
            if length >= if is_glyphs { 2 } else { TELLING_PART } {
                clues.push(Clue::Anywhere(word.folded.clone()));
            }
            if !is_glyphs && length >= 3 {
                clues.push(Clue::Start(text::rough_stem(&word.folded).into()));
            }
        }
        Self { clues, passage: None }
    }

    /// An entity's own name says nothing about which part of its text matters.
    pub fn without(mut self, name: &str) -> Self {
        let name = text::fold(name);
        self.clues.retain(|clue| !clue.is_in(&name));
        self
    }

    pub fn around(&self, passage: Option<String>) -> Self {
        Self { passage, ..self.clone() }
    }

    /// Whether a text has anything that was asked for.
    pub fn finds_in(&self, text: &str) -> bool {
        self.passage_in(text).is_some() || !self.words_in(text).is_empty()
    }

    fn passage_in(&self, text: &str) -> Option<Range<usize>> {
        let passage = self.passage.as_deref()?;
        let mut candidates =
            std::iter::once(passage).chain(passage.match_indices(": ").take(3).map(|(at, _)| &passage[at + 2..]));
        candidates.find_map(|own| text.find(own).map(|start| start..start + own.len()))
    }

    /// At most `bytes` of `text` and two ellipses. Borrowed if nothing was cut.
    pub fn excerpt<'a>(&self, text: &'a str, bytes: usize) -> Cow<'a, str> {
        if text.len() <= bytes {
            return text.into();
        }
        let spans = text::sentences(text, LONGEST_SPAN.min(bytes.max(8)));
        let start = self.best_start(text, &spans, bytes);
        let mut end = text.floor_char_boundary(start + bytes);
        // End with a sentence if little is lost by it, else with a word.
        let sentence_end =
            spans.iter().map(|span| span.end).rfind(|&at| at <= end && at >= start + bytes - bytes / 10 - 2);
        if end < text.len() {
            end = sentence_end
                .or_else(|| text[start..end].rfind(' ').filter(|&at| at > bytes / 2).map(|at| start + at))
                .unwrap_or(end);
        }
        let [before, after] = [start > 0, end < text.len()].map(|cut| if cut { ELLIPSIS } else { "" });
        format!("{before}{}{after}", text[start..end].trim()).into()
    }

    /// Where the window with the most of the rarest words starts.
    fn best_start(&self, text: &str, spans: &[Range<usize>], bytes: usize) -> usize {
        let has: Vec<Vec<usize>> = spans.iter().map(|span| self.words_in(&text[span.clone()])).collect();
        let mut uses = vec![0_u32; self.clues.len()];
        let passage = self.passage_in(text).unwrap_or_default();
        has.iter().flatten().for_each(|&word| uses[word] += 1);
        let mut best = (0.0, 0);
        for first in (0..spans.len()).filter(|&first| {
            first == 0 || !has[first].is_empty() || passage.contains(&spans[first].end.saturating_sub(1))
        }) {
            let window = (first..spans.len()).take_while(|&at| spans[at].end - spans[first].start <= bytes);
            let mut words: Vec<usize> = window.flat_map(|at| has[at].iter().copied()).collect();
            words.sort_unstable();
            words.dedup();
            let by_meaning = f32::from(passage.contains(&spans[first].end.saturating_sub(1)));
            let score = words.iter().map(|&word| 1.0 / (uses[word] as f32).sqrt()).sum::<f32>() + by_meaning;
            if score > best.0 {
                best = (score, spans[first].start);
            }
        }
        // Near the end of the text, the room that is left goes to what comes before.
        let fits = |at: &usize| at + bytes >= text.len();
        let sentence =
            spans.iter().map(|span| span.start).find(fits).filter(|at| at + bytes - text.len() <= bytes / 10);
        let word = || {
            text.match_indices(' ').map(|(at, _)| at + 1).chain(spans.iter().map(|span| span.start)).filter(fits).min()
        };
        sentence.or_else(word).map_or(best.1, |at| at.min(best.1))
    }

    fn words_in(&self, span: &str) -> Vec<usize> {
        let folded = if self.clues.is_empty() { String::new() } else { text::fold(span) };
        (0..self.clues.len()).filter(|&clue| self.clues[clue].is_in(&folded)).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::Focus;
    use crate::search::content_words;

    #[test]
    fn shows_the_part_that_answers() {
        let filler = "The road goes on. ".repeat(40);
        let text = format!("{filler}The key lies under the anvil. {filler}");
        let focus = Focus::new(&content_words("Where are the anvils?"));
        assert_eq!(focus.excerpt(&text, 50), "…The key lies under the anvil. The road goes on.…");
        assert_eq!(Focus::default().excerpt(&text, 40), "The road goes on. The road goes on.…");
    }

    #[test]
    fn a_name_outweighs_words_that_only_resemble_it() {
        let filler = "The road goes on. ".repeat(9);
        let text = format!("{filler}An errand at random. {filler}Randal bought it. {filler}");
        assert!(Focus::new(&content_words("Randal House")).excerpt(&text, 40).starts_with("…Randal"));
    }

    #[test]
    fn cuts_between_characters_at_every_size() {
        let text = "巨龙😀é ".repeat(30) + "宝藏";
        let focus = Focus::new(&content_words("宝藏"));
        for bytes in 0..text.len() {
            assert!(focus.excerpt(&text, bytes).len() <= bytes + 6);
        }
    }
}
