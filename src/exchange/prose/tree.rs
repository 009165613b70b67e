//! Parsing Markdown into blocks.

use std::ops::Range;

use pulldown_cmark::{CodeBlockKind, Event, Parser, Tag, TagEnd};

use super::block::{Block, Callout};
use super::repair::PLAIN;
use super::tables;
use crate::base::pattern::pattern;

/// What is nested deeper is not examined, and so is hidden.
const DEPTH: usize = 32;

pub fn parse(source: &str, depth: usize) -> Vec<Block> {
    parse_with_offsets(source, depth).into_iter().map(|(_, block)| block).collect()
}

/// With where each starts.
pub fn parse_with_offsets(source: &str, depth: usize) -> Vec<(usize, Block)> {
    if depth >= DEPTH {
        return vec![(0, Block::Hidden(vec![Block::Lines(lines_of(source))]))];
    }
    let mut builder = Builder { source, events: Parser::new(source).into_offset_iter() };
    builder.blocks(depth)
}

struct Builder<'a> {
    source: &'a str,
    events: pulldown_cmark::OffsetIter<'a>,
}

/// Without the marks of the quotes and lists around them.
fn lines_of(text: &str) -> Vec<String> {
    let bare = text
        .lines()
        .enumerate()
        .map(|(at, line)| if at == 0 { line } else { line.trim_start_matches([' ', '\t', '>']) });
    bare.map(|line| line.replace(PLAIN, "").trim().to_owned()).filter(|line| !line.is_empty()).collect()
}

fn is_inline(event: &Event) -> bool {
    match event {
        Event::Start(tag) => matches!(tag, Tag::Emphasis | Tag::Strong | Tag::Link { .. } | Tag::Image { .. }),
        Event::End(tag) => matches!(tag, TagEnd::Emphasis | TagEnd::Strong | TagEnd::Link | TagEnd::Image),
        other => *other != Event::Rule,
    }
}

impl Builder<'_> {
    /// Reads up to the end of the container that it is in.
    fn blocks(&mut self, depth: usize) -> Vec<(usize, Block)> {
        // A tight list's items have their text without a paragraph around it.
        let (mut blocks, mut bare) = (Vec::new(), None::<Range<usize>>);
        loop {
            let next = self.events.next();
            if let Some((_, range)) = next.as_ref().filter(|(event, _)| is_inline(event)) {
                let start = range.start - usize::from(self.source[..range.start].ends_with('\\'));
                bare = Some(bare.map_or(start..range.end, |text| text.start..text.end.max(range.end)));
                continue;
            }
            if let Some(text) = bare.take() {
                blocks.extend(
                    tables::among(lines_of(&self.source[text.clone()])).into_iter().map(|block| (text.start, block)),
                );
            }
            match next {
                Some((Event::Start(Tag::List(_)), _)) => blocks.extend(self.blocks(depth)),
                Some((Event::Start(tag), range)) => {
                    blocks.extend(self.block(tag, range.clone(), depth).into_iter().map(|block| (range.start, block)));
                }
                Some((Event::Rule, range)) => blocks.push((range.start, Block::Rule)),
                _ => return blocks,
            }
        }
    }

    fn inner(&mut self, depth: usize) -> Vec<Block> {
        self.blocks(depth + 1).into_iter().map(|(_, block)| block).collect()
    }

    /// Passes over a block, and returns its literal text.
    fn skip(&mut self) -> String {
        let (mut open, mut text) = (1, String::new());
        while open > 0 {
            match self.events.next().map(|(event, _)| event) {
                Some(Event::Start(_)) => open += 1,
                Some(Event::End(_)) => open -= 1,
                Some(Event::Text(part) | Event::Html(part)) => text.push_str(&part),
                Some(_) => {}
                None => break,
            }
        }
        text
    }

    fn block(&mut self, tag: Tag, range: Range<usize>, depth: usize) -> Vec<Block> {
        let written = &self.source[range];
        match tag {
            Tag::BlockQuote(_) | Tag::Item if depth >= DEPTH => {
                self.skip();
                parse(written, depth)
            }
            Tag::BlockQuote(_) => vec![quote(self.inner(depth))],
            Tag::Item => {
                let number = pattern!(r"^\s*(\d+[.)])").captures(written);
                let marker = number.map_or("-".into(), |number| number[1].to_owned());
                vec![Block::Item { marker, blocks: self.inner(depth) }]
            }
            Tag::Heading { level, .. } => {
                self.skip();
                heading(level as usize, lines_of(written))
            }
            // People indent prose far more often than code.
            Tag::CodeBlock(CodeBlockKind::Indented) => {
                let text = self.skip();
                parse(text.trim_start(), depth + 1)
            }
            Tag::CodeBlock(CodeBlockKind::Fenced(info)) => vec![fenced(&info, self.skip(), depth)],
            Tag::HtmlBlock => {
                let text = self.skip();
                parse(&pattern!(r"(?m)^([ \t>*+-]*)<").replace_all(&text, format!("${{1}}{PLAIN}<")), depth + 1)
            }
            _ => {
                self.skip();
                tables::among(lines_of(written))
            }
        }
    }
}

fn heading(level: usize, mut lines: Vec<String>) -> Vec<Block> {
    let underline = if lines.len() > 1 { lines.pop() } else { None };
    let text = lines.join(" ");
    let Some(underline) = underline else {
        let text = pattern!(r"^#+\s*|\s+#+$").replace_all(&text, "").into();
        return vec![Block::Heading { level, text, is_underlined: false }];
    };
    // Dashes under a sentence were meant as a rule.
    if lines.len() > 1 || underline.starts_with('-') && (text.contains(['.', ':', '。']) || text.chars().count() > 60)
    {
        return tables::among(lines).into_iter().chain([Block::Rule]).collect();
    }
    vec![Block::Heading { level, text, is_underlined: true }]
}

fn quote(mut blocks: Vec<Block>) -> Block {
    let mut callout = None;
    if let Some(Block::Lines(lines)) = blocks.first_mut()
        && let Some(found) = lines.first().and_then(|line| pattern!(r"^\[!([^\]]*)\][+-]?\s*(.*)").captures(line))
    {
        callout = Some(Callout { kind: found[1].into(), title: found[2].into() });
        lines.remove(0);
    }
    blocks.retain(|block| *block != Block::Lines(Vec::new()));
    Block::Quote { callout, blocks }
}

/// The Admonition plugin writes callouts as code.
fn fenced(info: &str, text: String, depth: usize) -> Block {
    let language = info.split_whitespace().next().unwrap_or_default().to_lowercase();
    let Some(kind) = language.strip_prefix("ad-") else {
        return Block::Code { language, text: text.replace(PLAIN, "") };
    };
    let settings = pattern!(r"\A(?:\s*(?:title:(.*)|(?:collapse|icon|color):.*)\n)*").captures(&text);
    let title = settings.as_ref().and_then(|found| found.get(1)).map_or("", |title| title.as_str().trim()).into();
    let body = &text[settings.map_or(0, |found| found[0].len())..];
    Block::Quote { callout: Some(Callout { kind: kind.into(), title }), blocks: parse(body, depth + 1) }
}
