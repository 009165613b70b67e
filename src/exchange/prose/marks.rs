//! Which blocks a heading, callout or label marks as the game master's.

use std::collections::VecDeque;

use super::block::Block;
use super::inline::field_of;
use super::reading::{Findings, Reading};
use super::{noise, tables, tree};
use crate::base::pattern::pattern;
use crate::exchange::words::{self, Verdict};
use crate::model::text;

/// A line with more words says something, and is no label.
const LABEL_WORDS: usize = 8;
/// Code inside code inside code is not read as prose again.
const REREADINGS: usize = 3;

pub fn apply(blocks: Vec<Block>, reading: Reading, findings: &mut Findings) -> Vec<Block> {
    Marker { reading, findings, level: 0, styles: Vec::new(), rereadings: 0 }.walk(blocks, false).0
}

struct Marker<'a, 'f> {
    reading: Reading<'a>,
    findings: &'f mut Findings,
    /// Of the last public heading.
    level: usize,
    /// How the note has written its public labels so far.
    styles: Vec<Style>,
    rereadings: usize,
}

#[derive(Clone, Copy, PartialEq)]
enum Style {
    Bold,
    Colon,
    Capitals,
    /// With its value on the same line.
    Field,
    /// In italics at the start of its paragraph, without a colon.
    RunIn,
    Other,
}

/// A mark that hides what follows.
struct Open {
    reach: Reach,
    /// Until it has hidden something, it reaches out of its quote or item.
    is_fed: bool,
    is_from_item: bool,
}

#[derive(Clone, Copy)]
enum Reach {
    /// To the next heading of this level or above.
    Section { level: usize, is_underlined: bool },
    /// To the end of the section that it is in, or to a label like it where a note has labels for headings.
    Label(Style),
    /// The list that follows a line.
    List,
    /// The rest of its item.
    Item,
}

impl Open {
    fn new(reach: Reach) -> Option<Self> {
        Some(Self { reach, is_fed: matches!(reach, Reach::List | Reach::Item), is_from_item: false })
    }
}

fn style_of(line: &str) -> Style {
    let is_short = line.len() < 120 && line.split_whitespace().count() <= LABEL_WORDS;
    match field_of(line) {
        _ if is_short && pattern!(r"^[^\w*]*(?:\*\*|__)[^*]+(?:\*\*|__)[:：]?$").is_match(line) => Style::Bold,
        _ if pattern!(r"^(?:[*_]|[*_]{3})[^*_:：]{1,60}[*_]{1,3}[.\s]+[^\s:：]").is_match(line) => Style::RunIn,
        Some(field) if field.value.is_empty() => Style::Colon,
        Some(_) => Style::Field,
        None if is_short && line.contains(char::is_uppercase) && !line.contains(char::is_lowercase) => Style::Capitals,
        None => Style::Other,
    }
}

/// How much of a line is marked.
enum Marked {
    Not,
    /// It is a label, and nothing else.
    Bare,
    /// From this byte to the end of its paragraph.
    From(usize),
    Line,
}

impl Marker<'_, '_> {
    /// Also returns a mark that is still waiting for its text.
    fn walk(&mut self, blocks: Vec<Block>, in_item: bool) -> (Vec<Block>, Option<Open>) {
        let (mut queue, mut done, mut open) = (VecDeque::from(blocks), Vec::new(), None::<Open>);
        while let Some(mut block) = queue.pop_front() {
            if let Some(mark) = open.as_mut().filter(|mark| !self.ends(mark, &block)) {
                if let Block::Lines(lines) = &mut block
                    && let Some(at) = lines.iter().skip(1).position(|line| self.is_peer(mark.reach, line, false))
                {
                    queue.push_front(Block::Lines(lines.split_off(at + 1)));
                }
                mark.is_fed |= !matches!(block, Block::Rule | Block::Hidden(_));
                match done.last_mut() {
                    Some(Block::Hidden(hidden)) => hidden.push(block),
                    _ => done.push(Block::Hidden(vec![block])),
                }
                continue;
            }
            open = match block {
                Block::Lines(lines) if !self.reading.only_sections => self.lines(lines, in_item, &mut queue, &mut done),
                // A plugin's code is dropped, unless it is inside other code.
                Block::Code { language, text } if !noise::is_plugin(&language) || self.rereadings > 0 => {
                    self.code(language, text, &mut queue, &mut done);
                    None
                }
                other => self.block(other, &mut done),
            };
        }
        (done, open.filter(|mark| !mark.is_fed))
    }

    fn ends(&self, mark: &Open, block: &Block) -> bool {
        let lead = if mark.is_from_item { block.lead() } else { block };
        match (mark.reach, lead) {
            (Reach::Item, _) | (_, Block::Hidden(_)) => false,
            (Reach::List, _) => !matches!(block, Block::Item { .. }),
            (Reach::Section { level, is_underlined }, Block::Heading { level: next, is_underlined: also, .. }) => {
                *next <= level && (is_underlined || !also)
            }
            (Reach::Label(_), Block::Heading { level, text, is_underlined }) => {
                !is_underlined && (*level <= self.level || self.level < 2 && (mark.is_fed || *level <= 2))
                    || words::meaning(text).is_open()
            }
            (Reach::Label(_), Block::Lines(lines)) => {
                (mark.is_fed || mark.is_from_item)
                    && lines.first().is_some_and(|line| self.is_peer(mark.reach, line, mark.is_from_item))
            }
            _ => false,
        }
    }

    /// Whether a line starts the next section of a note that has labels for headings.
    fn is_peer(&self, reach: Reach, line: &str, in_list: bool) -> bool {
        let Reach::Label(own) = reach else { return false };
        let style = style_of(line);
        let is_alike = style == own && style != Style::Other || in_list && style == Style::Field;
        is_alike && (style == Style::RunIn || self.styles.contains(&style) || words::meaning(line).is_open())
    }

    fn judge(&mut self, label: &str) -> Verdict {
        let verdict = self.reading.labels.judge(label, self.reading.subject);
        if verdict == Verdict::Plain {
            return verdict;
        }
        if text::phrase(label) == text::phrase(self.reading.subject)
            && self.reading.labels.judge(label, "") < Verdict::Mark
        {
            return Verdict::Plain;
        }
        match verdict {
            Verdict::Title => self.findings.doubt(true, label, "it was read as a title, and not as a mark"),
            Verdict::Likely => self.findings.doubt(false, label, "it was read as a mark, and may be only a title"),
            _ => {}
        }
        verdict
    }

    fn block(&mut self, block: Block, done: &mut Vec<Block>) -> Option<Open> {
        match block {
            Block::Heading { level, ref text, is_underlined } => {
                let mut tags = Vec::new();
                super::inline::tags(&[Block::Lines(vec![text.clone()])], &mut tags);
                if self.judge(text).hides() || tags.iter().any(|(tag, _)| self.reading.labels.is_marker(tag)) {
                    done.push(Block::Hidden(vec![block]));
                    return Open::new(Reach::Section { level, is_underlined });
                }
                self.level = level;
                done.push(block);
            }
            Block::Quote { callout: Some(ref callout), ref blocks }
                if callout
                    .kind
                    .split('|')
                    .any(|kind| self.reading.labels.is_marker(kind) || self.reading.labels.is_secret_key(kind))
                    || self.judge(&callout.title).hides() =>
            {
                let is_bare = blocks.is_empty() && callout.title.split_whitespace().count() <= 3;
                done.push(Block::Hidden(vec![block]));
                return Open::new(Reach::Label(Style::Other)).filter(|_| is_bare);
            }
            Block::Quote { callout, blocks } => {
                let level = self.level;
                let (blocks, open) = self.walk(blocks, false);
                self.level = level;
                done.push(Block::Quote { callout, blocks });
                return open;
            }
            Block::Item { marker, blocks } => {
                let (blocks, open) = self.walk(blocks, true);
                done.push(Block::Item { marker, blocks });
                return open.map(|open| Open { is_from_item: true, ..open });
            }
            Block::Table(mut rows) if !self.reading.only_sections => {
                let hidden = tables::take_secrets(&mut rows, self.reading, |cell| self.take_from_cell(cell));
                done.push(Block::Table(rows));
                done.extend((!hidden.is_empty()).then_some(Block::Hidden(hidden)));
            }
            other => done.push(other),
        }
        None
    }

    /// A fence that was meant as a divider, or left open, must hide no secret's mark.
    fn code(&mut self, language: String, text: String, queue: &mut VecDeque<Block>, done: &mut Vec<Block>) {
        if self.reading.labels.is_secret_key(&language) || self.rereadings >= REREADINGS {
            return done.push(Block::Hidden(vec![Block::Code { language, text }]));
        }
        if !self.reading.labels.may_be_in(&text) {
            return done.push(Block::Code { language, text });
        }
        let (blocks, findings) = (tree::parse(&text, 0), &mut Findings::default());
        let mut trial = Marker { findings, styles: Vec::new(), rereadings: self.rereadings + 1, ..*self };
        if trial.walk(blocks.clone(), false).0.iter().any(Block::has_hidden) {
            blocks.into_iter().rev().for_each(|block| queue.push_front(block));
        } else {
            done.push(Block::Code { language, text });
        }
    }

    fn lines(
        &mut self,
        lines: Vec<String>,
        in_item: bool,
        queue: &mut VecDeque<Block>,
        done: &mut Vec<Block>,
    ) -> Option<Open> {
        let (mut public, mut hidden, mut open) = (Vec::new(), Vec::new(), None);
        let mut lines = lines.into_iter().peekable();
        while let Some(mut line) = lines.next() {
            hidden.extend(self.take_brackets(&mut line));
            match self.marked(&line) {
                Marked::Not => {
                    let style = style_of(&line);
                    self.styles.extend((!self.styles.contains(&style)).then_some(style));
                    public.push(line);
                }
                Marked::Bare => {
                    open = Open::new(Reach::Label(style_of(&line)));
                    hidden.push(line);
                    if lines.peek().is_some() {
                        queue.push_front(Block::Lines(lines.collect()));
                    }
                    break;
                }
                extent => {
                    let start = if let Marked::From(start) = extent { start } else { 0 };
                    let is_run_in = matches!(extent, Marked::From(0)) && style_of(&line) == Style::RunIn;
                    hidden.push(line.split_off(start));
                    public.extend((start > 0).then(|| line.trim_end().to_owned()));
                    let is_among_fields =
                        self.styles.contains(&Style::Field) || hidden.iter().any(|line| line.contains("::"));
                    let continues = |next: &String| !is_among_fields || style_of(next) != Style::Field;
                    hidden.extend(std::iter::from_fn(|| lines.next_if(continues)));
                    if lines.peek().is_none() {
                        let announces = hidden.last().is_some_and(|last| last.ends_with([':', '：']));
                        open = Open::new(match () {
                            () if in_item => Reach::Item,
                            () if is_run_in => Reach::Label(Style::RunIn),
                            () if announces => Reach::Label(Style::Colon),
                            () => Reach::List,
                        });
                    }
                }
            }
        }
        done.extend((!public.is_empty()).then_some(Block::Lines(public)));
        done.extend((!hidden.is_empty()).then(|| Block::Hidden(vec![Block::Lines(hidden)])));
        open
    }

    fn is_label(&mut self, label: &str) -> bool {
        !label.contains("[[") && label.split_whitespace().count() <= LABEL_WORDS && self.judge(label).hides()
    }

    fn is_mark(&self, label: &str) -> bool {
        self.reading.labels.judge(label, "") == Verdict::Mark && label.split_whitespace().count() <= 4
    }

    fn marked(&mut self, line: &str) -> Marked {
        if let Some(field) = field_of(line).filter(|field| self.is_label(&field.key)) {
            return match words::flag(&field.value) {
                Some(_) => Marked::Not,
                None if field.is_declared && field.value.is_empty() => Marked::Line,
                None if field.value.is_empty() => Marked::Bare,
                None => Marked::From(0),
            };
        }
        let is_tag = pattern!(r"#[\p{L}\[]").is_match(line);
        let is_bare = match style_of(line) {
            _ if is_tag || line.len() > 120 => false,
            Style::Bold | Style::Capitals => self.is_label(line),
            Style::Other => {
                !line.contains("[[")
                    && !line.contains("](")
                    && self.reading.labels.is_marker(line)
                    && self.is_mark(line)
            }
            Style::Colon | Style::Field | Style::RunIn => false,
        };
        if is_bare {
            return Marked::Bare;
        }
        let leading =
            pattern!(r"^[^\w*]*[*_]{1,3}([^*_]{1,60})[*_]{1,3}|^([^|–—\[]{1,40}?)\s*(?:\s-\s|[|–—])").captures(line);
        if leading.is_some_and(|found| !is_tag && self.is_mark(found.extract::<1>().1[0])) {
            return Marked::From(0);
        }
        let inside = pattern!(r"(?:[.!?;。]\s*|\s[-–—|]\s+|\s\*\*)([*_]*[^:：()\[\].!?;*|。]{1,40}[*_]*[:：])");
        if line.contains([':', '：'])
            && let Some(label) =
                inside.captures_iter(line).filter_map(|found| found.get(1)).find(|label| self.is_mark(label.as_str()))
        {
            return Marked::From(line[..label.start()].trim_end_matches('*').len());
        }
        let mut asides =
            pattern!(r"\[\[[^\]]*\]\]|\[[^\]]*\]\([^)]*\)|[(\[（]([^()\[\]（）]{1,30})[)\]）]").captures_iter(line);
        let is_flagged = asides.any(|found| {
            found
                .get(1)
                .is_some_and(|aside| self.reading.labels.is_marker(aside.as_str()) && self.is_mark(aside.as_str()))
        });
        if is_flagged { Marked::Line } else { Marked::Not }
    }

    /// Takes "(GM: he lies)" out of a line.
    fn take_brackets(&mut self, line: &mut String) -> Vec<String> {
        let (mut taken, mut at) = (Vec::new(), 0);
        while let Some(found) = pattern!(r"[(\[（]([^:：()\[\]]{1,40})[:：]").captures_at(line, at) {
            let opener = found.get_match().range();
            at = opener.end;
            if !self.is_mark(&found[1]) || line[..opener.start].ends_with('[') {
                continue;
            }
            let mut depth = 1;
            let closer = line[at..].char_indices().find(|&(_, c)| {
                depth += i32::from("([（".contains(c)) - i32::from(")]）".contains(c));
                depth == 0
            });
            let end = closer.map_or(line.len(), |(offset, c)| at + offset + c.len_utf8());
            at = line[..opener.start].trim_end().len();
            taken.push(line.drain(at..end).collect::<String>().trim().to_owned());
        }
        taken
    }

    fn take_from_cell(&mut self, cell: &mut String) -> Vec<String> {
        if !cell.contains([':', '：', '(', '[', '*']) {
            return Vec::new();
        }
        let mut taken = self.take_brackets(cell);
        match self.marked(cell) {
            Marked::Not | Marked::Bare => {}
            Marked::From(start) => taken.push(cell.split_off(start)),
            Marked::Line => taken.push(std::mem::take(cell)),
        }
        taken
    }
}
