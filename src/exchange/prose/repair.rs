//! Markdown as editors accept it, made into Markdown as a strict parser reads it.

use std::borrow::Cow;

use super::noise::is_plugin;
use crate::base::pattern::pattern;
use crate::exchange::words::Labels;

/// Put before a line's first sign, it makes that sign ordinary text. It never leaves this module's parent.
pub const PLAIN: char = '\u{fdd0}';

/// The marks of the quotes and list items that a line starts with.
pub fn prefix(line: &str) -> &str {
    pattern!(r"^(?:[ \t>]|(?:[-*+]|\d{1,9}[.)])[ \t])*").find(line).map_or("", |found| found.as_str())
}

/// What continues the blocks that `prefix` opens.
pub fn continuation(prefix: &str) -> String {
    prefix.chars().map(|c| if c == '>' || c == '\t' { c } else { ' ' }).collect()
}

fn depth(line: &str) -> usize {
    prefix(line).matches('>').count()
}

/// A fence's marks and language.
fn fence(line: &str) -> Option<(&str, &str)> {
    if !line.contains("```") && !line.contains("~~~") {
        return None;
    }
    let (_, [marks, language]) =
        pattern!(r"^(`{3,}|~{3,})\s*([^`\s]*)[^`]*$").captures(&line[prefix(line).len()..])?.extract();
    Some((marks, language))
}

pub fn repaired(source: &str) -> Cow<'_, str> {
    if !source.contains(['`', '~', '[', '#', '{', '<', '\\', '\u{feff}']) {
        return source.into();
    }
    let source = pattern!(r"(?s)<%.*?%>|\{\{(?:title|date|time)[^}]*\}\}|\x{feff}").replace_all(source, "");
    let source = with_boxes_as_callouts(&source);
    let lines: Vec<&str> = source.lines().collect();
    let (mut text, mut at) = (String::with_capacity(source.len() + 64), 0);
    while let Some(&line) = lines.get(at) {
        at += 1;
        match fence(line) {
            Some((marks, language)) if is_plugin(&language.to_lowercase()) => {
                let (length, is_closed) = plugin_length(&lines[at..], depth(line), language);
                at += length + usize::from(is_closed);
                text.extend([line, "\n", &continuation(prefix(line)), marks, "\n"]);
            }
            _ => push_line(&mut text, line),
        }
    }
    text.into()
}

/// The Homebrewery's `{{note` … `}}`, without what only lays out its pages.
fn with_boxes_as_callouts(source: &str) -> Cow<'_, str> {
    let layout =
        pattern!(r"(?m)^\\(?:page|column)(?:break)?[ \t]*(?:\{.*\})?$|\{\{(?:pageNumber|footnote)\b[^{}]*\}\}");
    let opener = pattern!(r"(?m)^\{\{([\w,:#%.-]*)[ \t]*$");
    if !layout.is_match(source) && !opener.is_match(source) {
        return source.into();
    }
    let (mut text, mut open) = (String::new(), 0_usize);
    for line in source.lines() {
        let quotes = "> ".repeat(open);
        if let Some(found) = opener.captures(line) {
            open += 1;
            text.extend([&quotes, "\n", &quotes, "> [!", &found[1].replace(',', "|"), "]\n"]);
        } else if line.trim() == "}}" && open > 0 || line.starts_with("\\page") {
            open = if line.trim() == "}}" { open - 1 } else { 0 };
            text.extend([&"> ".repeat(open), "\n"]);
        } else {
            // A line of colons is a gap.
            let line = if line.trim().chars().all(|c| c == ':') { "" } else { line };
            text.extend([&quotes, &*layout.replace_all(line, ""), "\n"]);
        }
    }
    text.into()
}

/// How many lines of code follow a plugin's fence, and whether a fence closes them. In a callout they often
/// lack its marks. A fence that was left open must eat no prose, and no secret's mark.
fn plugin_length(lines: &[&str], quotes: usize, language: &str) -> (usize, bool) {
    let has_comments = ["leaflet", "zoommap", "base", "chart"].contains(&language);
    let is_prose = |line: &&str| {
        pattern!(r"^[ \t>]*(?:\[![^\]]*\]|#{2,6} )").is_match(line)
            && (!has_comments || Labels::default().judge(line, "").hides())
    };
    let next = lines.iter().take(2_000).position(|line| fence(line).is_some() || is_prose(line));
    let is_blank = |line: &&str| line.trim_matches([' ', '\t', '>']).is_empty();
    let leaves_quote =
        |end: usize| quotes > 0 && depth(lines[end]) == 0 && lines[..end].iter().any(|line| line.trim().is_empty());
    match next {
        Some(end) if fence(lines[end]).is_some_and(|(_, language)| language.is_empty()) && !leaves_quote(end) => {
            (end, true)
        }
        _ => {
            let end = next.unwrap_or(lines.len());
            (lines[..end].iter().position(is_blank).unwrap_or(end), false)
        }
    }
}

fn push_line(text: &mut String, line: &str) {
    if !line.contains(['[', '#']) {
        return text.extend([line, "\n"]);
    }
    let (marks, rest) = line.split_at(prefix(line).len());
    text.push_str(marks);
    if marks.contains('>') && rest.starts_with("[!") {
        // A callout's title is a line of its own, whatever follows.
        text.extend([rest, "\n", &continuation(marks)]);
    } else if pattern!(r"^\[[^\]]+\]:").is_match(rest) {
        // "[Tom]: dead" would vanish as the definition of a link.
        text.push(PLAIN);
        text.push_str(rest);
    } else {
        text.push_str(&pattern!(r"^(#{2,6})(\w)").replace(rest, "$1 $2"));
    }
    text.push('\n');
}
