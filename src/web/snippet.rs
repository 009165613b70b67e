//! A line or two of a text: its start, or the part that a search found, with the words marked.

use std::ops::Range;

use maud::{Markup, html};
use pulldown_cmark::{Event, Tag, TagEnd};

use super::markdown;
use crate::model::text::{self, Shape};

const CHARACTERS: usize = 200;
/// A cut moves back to a space only this far. Chinese may have none.
const WORD_BYTES: usize = 24;

/// Without markup. `with_headings` is for a search, which may have found one.
pub fn plain(source: &str, with_headings: bool) -> String {
    let (mut plain, mut is_left_out, meant) = (String::new(), false, markdown::as_meant(source));
    for event in markdown::parser(&meant) {
        match event {
            Event::Start(Tag::Heading { .. }) => is_left_out = !with_headings,
            Event::End(TagEnd::Heading(_)) => {
                is_left_out = false;
                plain.push(' ');
            }
            Event::Text(words) | Event::Code(words) | Event::Html(words) | Event::InlineHtml(words) if !is_left_out => {
                plain.push_str(&words)
            }
            Event::SoftBreak | Event::HardBreak | Event::End(TagEnd::Paragraph | TagEnd::Item | TagEnd::TableCell) => {
                plain.push(' ')
            }
            _ => {}
        }
    }
    plain.trim().into()
}

fn shortened(whole: &str) -> String {
    let kept = text::prefix(whole, CHARACTERS);
    if kept.len() == whole.len() {
        return whole.into();
    }
    format!(
        "{} …",
        kept.rfind(' ').filter(|space| kept.len() - space < WORD_BYTES).map_or(kept, |space| &kept[..space])
    )
}

pub fn gist(source: &str) -> String {
    shortened(&plain(text::prefix(source, 1_000), false))
}

/// The words of a query, folded.
pub struct Marker(Vec<String>);

impl Marker {
    pub fn new(query: &str) -> Self {
        Self(text::words(query))
    }

    fn is_match(&self, folded: &str) -> bool {
        self.0.iter().any(|word| {
            let length = word.chars().count();
            folded == word
                || length > 2 && folded.contains(word.as_str())
                || length > 4 && folded.starts_with(text::rough_stem(word))
        })
    }

    fn places<'a>(&'a self, plain: &'a str) -> impl Iterator<Item = Range<usize>> + 'a {
        let words = text::pieces(plain).filter(|piece| piece.shape != Shape::Symbol);
        words.filter(|piece| self.is_match(&text::fold(piece.text))).map(|piece| piece.start..piece.end())
    }

    pub fn finds_in(&self, plain: &str) -> bool {
        self.places(plain).next().is_some()
    }

    pub fn marked(&self, plain: &str) -> Markup {
        let mut written = 0;
        html! { @for place in self.places(plain) { (plain[std::mem::replace(&mut written, place.end)..place.start]) mark { (plain[place]) } } (plain[written..]) }
    }

    /// From a little before the longest word that it finds.
    pub fn excerpt(&self, plain: &str) -> Markup {
        let best = self
            .places(plain)
            .take(200)
            .min_by_key(|place| std::cmp::Reverse(place.len().min(5)))
            .map_or(0, |place| place.start);
        let start = if best > CHARACTERS / 2 { plain.ceil_char_boundary(best - CHARACTERS / 3) } else { 0 };
        let start = plain[start..best]
            .find(' ')
            .filter(|space| start > 0 && *space < WORD_BYTES)
            .map_or(start, |space| start + space + 1);
        html! { @if start > 0 { "… " } (self.marked(&shortened(&plain[start..]))) }
    }

    /// The words that are not in the hits' `texts`, each with the one there that it was taken for. From now on those
    /// are marked too.
    pub fn correct(&mut self, texts: &[&str]) -> Vec<(String, String)> {
        let (mut corrections, folded) = (Vec::new(), Vec::from_iter(texts.iter().copied().map(text::fold)));
        for slip in self.0.clone() {
            if folded.iter().any(|own| own.contains(&slip)) {
                continue;
            }
            let words = texts.iter().flat_map(|own| text::pieces(text::prefix(own, 20_000)));
            let near = words.filter(|word| word.shape == Shape::Word && word.text.len().abs_diff(slip.len()) <= 4);
            let nearest = near.map(|word| (strsim::osa_distance(&text::fold(word.text), &slip), word.text)).min();
            let most = (slip.chars().count() / 3).min(2);
            if let Some((_, meant)) = nearest.filter(|(edits, _)| *edits <= most) {
                self.0.push(text::fold(meant));
                corrections.push((slip, meant.into()));
            }
        }
        corrections
    }
}

#[test]
fn a_preview_is_not_cut_at_a_far_space() {
    assert_eq!(gist(&format!("第一章 {}", "巨龙沉睡".repeat(80))).chars().count(), CHARACTERS + 2);
    assert!(gist(&"word ".repeat(80)).ends_with("word …"));
}
