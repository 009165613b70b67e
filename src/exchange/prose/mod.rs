//! A text of any format as a tree of blocks, and what of it is for players.

mod block;
mod html;
mod inline;
mod marks;
mod noise;
mod reading;
mod render;
mod repair;
mod shared;
mod spans;
mod tables;
mod tree;

pub use self::block::Block;
pub use self::inline::{Field, fields, hides, tags};
pub use self::noise::{Dropped, drop_empty_titles, tidy};
pub use self::reading::{Findings, Reading};
pub use self::render::{Texts, render};
pub use self::shared::{hide_other_sections, take_shared};

use super::words::Labels;
use crate::model::text;

/// Whatever is marked as the game master's is inside a [`Block::Hidden`].
pub fn read(source: &str, reading: Reading, findings: &mut Findings) -> Vec<Block> {
    let repaired = repair::repaired(source);
    let (mut public, mut hidden) = (html::Converter::new(&repaired), Vec::new());
    for piece in spans::split(&repaired, reading, findings) {
        match piece {
            spans::Piece::Public(text) => public.push(text),
            spans::Piece::Hidden(text) => hidden.push((public.text.len(), Block::Hidden(unmarked(text)))),
        }
    }
    let (mut blocks, mut hidden) = (Vec::new(), hidden.into_iter().peekable());
    for (start, block) in tree::parse_with_offsets(&public.text, 0) {
        while let Some((_, comment)) = hidden.next_if(|(at, _)| *at < start) {
            blocks.push(comment);
        }
        blocks.push(block);
    }
    blocks.extend(hidden.map(|(_, comment)| comment));
    marks::apply(blocks, reading, findings)
}

/// Without looking for marks.
pub fn unmarked(source: &str) -> Vec<Block> {
    let repaired = repair::repaired(source);
    let mut converter = html::Converter::new(&repaired);
    converter.push(&repaired);
    tree::parse(&converter.text, 0)
}

/// A short value as it is, unless it has something hidden in it.
pub fn split_value(value: &str, reading: Reading, findings: &mut Findings) -> Texts {
    let has_signs = value.contains(['%', '<', ':', '：', '(', '[', '|', '\n', '>']);
    let texts = has_signs.then(|| render(&read(value, reading, findings))).filter(|texts| !texts.hidden.is_empty());
    texts.unwrap_or_else(|| Texts { public: value.into(), hidden: String::new() })
}

/// A text as it was written, and its comments. For the pages of our own export.
pub fn without_spans(source: &str) -> Texts {
    let mut texts = Texts::default();
    let reading = Reading { labels: &Labels::default(), subject: "", only_sections: true };
    for piece in spans::split(source, reading, &mut Findings::default()) {
        match piece {
            spans::Piece::Public(public) => texts.public.push_str(public),
            spans::Piece::Hidden(hidden) => text::push_paragraph(&mut texts.hidden, hidden.trim()),
        }
    }
    texts
}
