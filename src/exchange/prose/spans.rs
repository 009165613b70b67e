//! The marks that enclose text wherever they stand, across blocks or inside a line: comments, pairs of comments,
//! containers, HTML elements and inline fields. One that is never closed runs to the end.

use std::ops::Range;

use regex::Captures;

use super::reading::{Findings, Reading};
use crate::base::pattern::pattern;
use crate::exchange::words::{self, Labels, Sense};
use crate::model::text;

/// How far a closer on the same line is looked for.
const LINE: usize = 5_000;

pub enum Piece<'a> {
    Public(&'a str),
    Hidden(&'a str),
}

struct Scanner<'a, 'f> {
    labels: &'a Labels,
    findings: &'f mut Findings,
    /// Our export escapes comments alone, and any other mark in it is text that players already saw.
    only_comments: bool,
    /// It is unclear which `%%` open a comment and which close one.
    is_unpaired: bool,
}

/// What follows an opener.
enum Span {
    /// It opens nothing.
    None,
    /// Hidden up to this closer.
    Until(Range<usize>),
    /// A closer of this length, whose opener was forgotten.
    Closes(usize),
}

pub fn split<'t>(text: &'t str, reading: Reading, findings: &mut Findings) -> Vec<Piece<'t>> {
    let openers = pattern!(
        r"(?imx) `%%` | `<!--` | %% | <!-- | >! | \|\| | \[spoiler[^\[\]\n]*\] | \[(?://|comment)\]:[\x20]*(?:\#|<>)
        | [\[(](?<field>[^\[\]():<%|>\n]+)::
        | ^[\x20\t>]*(?::::+(?<container>.*) | (?:!!!|\?\?\?)(?<admonition>.*) | \#\+begin_(?<org>\w+))
        | <(?<tag>[a-z][a-z0-9_-]*)(?<html>(?:\s[^<>]*)?>(?:\s*<summary[^<>]*>(?:\s*<[^<>/]+>)*[^<\n]*)?)"
    );
    let is_unpaired = pattern!("`%%`|%%").find_iter(text).filter(|mark| mark.as_str() == "%%").count() % 2 == 1;
    let (mut scanner, mut pieces) =
        (Scanner { labels: reading.labels, only_comments: reading.only_sections, findings, is_unpaired }, Vec::new());
    let (mut kept_from, mut at) = (0, 0);
    while let Some(found) = openers.find_at(text, at).and_then(|found| openers.captures_at(text, found.start())) {
        let opener = found.get_match();
        let rest = &text[opener.end()..];
        match scanner.span(&found, &text[..opener.start()], rest) {
            // Any other opener starts with one byte, and may have a comment inside it.
            Span::None if opener.as_str().starts_with('`') => at = opener.end(),
            Span::None => at = opener.start() + 1,
            Span::Until(closer) => {
                pieces.extend([Piece::Public(&text[kept_from..opener.start()]), Piece::Hidden(&rest[..closer.start])]);
                (kept_from, at) = (opener.end() + closer.end, opener.end() + closer.end);
            }
            Span::Closes(length) => {
                pieces.push(Piece::Hidden(&text[kept_from..opener.start()]));
                (kept_from, at) = (opener.end() + length, opener.end() + length);
            }
        }
    }
    pieces.push(Piece::Public(&text[kept_from..]));
    pieces
}

fn until(rest: &str, closer: &str) -> Option<Range<usize>> {
    rest.find(closer).map(|start| start..start + closer.len())
}

impl Scanner<'_, '_> {
    fn span(&mut self, found: &Captures, before: &str, rest: &str) -> Span {
        let is_marked = |name: &str| {
            found
                .name(name)
                .is_some_and(|label| self.labels.is_secret_key(label.as_str()) || self.labels.is_marker(label.as_str()))
        };
        let line = || text::prefix(rest, LINE).split('\n').next().unwrap_or_default();
        let closer = match found.get_match().as_str() {
            "%%" if self.is_unpaired => {
                self.findings.doubt(false, line(), "a %% has no partner, so all after the first %% is in gmNotes");
                None
            }
            opener @ ("%%" | "<!--") => return self.comment(rest, if opener == "%%" { "%%" } else { "-->" }),
            _ if self.only_comments => return Span::None,
            ">!" => return until(line(), "!<").map_or(Span::None, Span::Until),
            "||" => {
                // With other bars beside them, these are a table's empty cells.
                let is_in_table = before.ends_with('|') || line().replace("||", "").contains('|');
                return until(line(), "||").filter(|end| end.start > 0 && !is_in_table).map_or(Span::None, Span::Until);
            }
            opener if opener.to_lowercase().starts_with("[spoiler") && found.name("field").is_none() => {
                match pattern!(r"(?i)\[/spoilers?\]").find(rest) {
                    Some(closer) => Some(closer.range()),
                    None => return Span::None,
                }
            }
            opener if opener.starts_with('[') && opener.contains("]:") => Some(line().len()..line().len()),
            opener if found.name("field").is_some() => {
                return self.field(&found["field"], opener.starts_with('['), rest);
            }
            _ if is_marked("container") => pattern!(r"(?m)^[ \t>]*:::+[ \t]*$").find(rest).map(|end| end.range()),
            _ if is_marked("admonition") => pattern!(r"\n\n\S").find(rest).map(|end| end.start()..end.start()),
            _ if is_marked("org")
                || found.name("org").is_some_and(|kind| kind.as_str().eq_ignore_ascii_case("comment")) =>
            {
                pattern!(r"(?i)#\+end_\w+").find(rest).map(|end| end.range())
            }
            _ if found.name("tag").is_some_and(|tag| self.is_secret_element(tag.as_str(), &found["html"])) => {
                end_of_element(rest, &found["tag"])
            }
            _ => return Span::None,
        };
        Span::Until(closer.unwrap_or(rest.len()..rest.len()))
    }

    /// A comment is hidden. One that is only a mark also hides what follows, up to its partner.
    fn comment(&mut self, rest: &str, closer: &str) -> Span {
        let Some(end) = until(rest, closer) else { return Span::Until(rest.len()..rest.len()) };
        match self.marker(&rest[..end.start]) {
            None => Span::Until(end),
            Some(false) => {
                self.findings.doubt(
                    false,
                    &rest[..end.start],
                    "this closing mark has no opening one, so what is before it is in gmNotes",
                );
                Span::Closes(end.end)
            }
            Some(true) => {
                let mut open = 1;
                for next in pattern!(r"<!--([^<>]{1,60})-->|%%([^%]{1,60})%%").captures_iter(&rest[end.end..]) {
                    let inside = next.get(1).or(next.get(2)).map_or("", |inside| inside.as_str());
                    let is_bare_end = ["/", "end"].contains(&inside.trim().to_lowercase().as_str());
                    open += self
                        .marker(inside)
                        .or(is_bare_end.then_some(false))
                        .map_or(0, |opens| if opens { 1 } else { -1 });
                    if open == 0 {
                        return Span::Until(end.end + next.get_match().start()..end.end + next.get_match().end());
                    }
                }
                self.findings.doubt(
                    false,
                    &rest[..end.start],
                    "this mark is never closed, so all after it is in gmNotes",
                );
                Span::Until(rest.len()..rest.len())
            }
        }
    }

    /// Whether a comment opens a hidden part or closes one, if it does either.
    fn marker(&self, comment: &str) -> Option<bool> {
        let ends = pattern!(r"(?i)^\s*/|(?:^|[^a-z])(?:end|ende|fin|fine|fim|stop|close)(?:[^a-z]|$)");
        let starts = pattern!(r"(?i)(?:^|[^a-z])(?:start|begin|open|anfang|d[ée]but|ini[czs]io)(?:[^a-z]|$)");
        let comment = Some(comment).filter(|comment| comment.len() <= 60)?;
        self.labels.is_marker(&starts.replace(&ends.replace(comment, " "), " ")).then(|| !ends.is_match(comment))
    }

    fn field(&mut self, key: &str, is_square: bool, rest: &str) -> Span {
        let (open, close) = if is_square { ('[', ']') } else { ('(', ')') };
        let value = rest.split([close, '\n']).next().unwrap_or_default();
        if super::inline::hides(key, value, self.labels) {
            self.findings.mark = Some(format!("{key}::{value}"));
        }
        if !self.labels.is_secret_key(key) {
            return Span::None;
        }
        let mut depth = 1;
        let end = rest.find(|c: char| {
            depth += i32::from(c == open) - i32::from(c == close);
            depth == 0
        });
        Span::Until(end.map_or(rest.len()..rest.len(), |end| end..end + 1))
    }

    fn is_secret_element(&self, tag: &str, html: &str) -> bool {
        if html.len() > 1_000
            || html == ">" && tag.len() < 2
            || ["img", "input", "br", "hr", "a"].contains(&tag.to_lowercase().as_str())
        {
            return false;
        }
        let html = pattern!(r#"(?i)(?:style|href|src|aria-hidden)\s*=\s*(?:"[^"]*"|'[^']*')"#).replace_all(
            html,
            |found: &Captures| {
                if pattern!(r"(?i)display:\s*none|visibility:\s*hidden").is_match(&found[0]) { "hidden" } else { "" }
            },
        );
        let summary = html.rsplit('>').next().unwrap_or_default();
        let attributes = html.split('>').next().unwrap_or_default();
        self.labels.is_secret_key(attributes)
            || words::has(attributes, Sense::Hidden)
            || self.labels.judge(summary, "").hides()
            || self.labels.judge(tag, "").hides()
    }
}

/// The end tag of an element whose start tag came before `rest`.
fn end_of_element(rest: &str, tag: &str) -> Option<Range<usize>> {
    let mut depth = 1;
    let tags = pattern!(r"<(/?)([A-Za-z][\w-]*)[^<>]*>").captures_iter(rest);
    let mut own = tags.filter(|found| found[2].eq_ignore_ascii_case(tag));
    let end = own.find(|found| {
        depth += if found[1].is_empty() { 1 } else { -1 };
        depth == 0
    });
    end.map(|found| found.get_match().range())
}
