//! HTML, alone or among Markdown, as Markdown. What only looks like a tag stays as it is.

use pulldown_cmark::{Event, Parser};

use super::repair;
use crate::base::pattern::pattern;
use crate::model::text::one_line;

const BLOCKS: &str = "p div section article aside blockquote details summary center figure figcaption header footer ul ol dl dt dd pre hr";
const INLINE: &str = "span font u i em small big sup sub mark img iframe input label a s del ins code abbr thead tbody tfoot \
    colgroup col caption video audio source button html body head meta link";

pub struct Converter {
    pub text: String,
    /// Inside a table: its rows so far, and the cells of the last.
    table: Option<(usize, usize)>,
    /// Those still to come.
    table_ends: usize,
}

impl Converter {
    /// For the parts of `whole`.
    pub fn new(whole: &str) -> Self {
        Self { text: String::new(), table: None, table_ends: pattern!(r"(?i)</table\s*>").find_iter(whole).count() }
    }

    pub fn push(&mut self, source: &str) {
        // A tag has no blank line, and a `>` at a line's start begins a quote.
        let markup = pattern!(
            r"(?isx) `[^`\n]*` | <script.*?</script> | <style.*?</style> | &(?:[a-z]+\d?|\#\d+|\#x[\da-f]+);
            | </?[a-z][a-z0-9]* (?:
                (?:[\ \t]|\n[\ \t]*[^\s<>]) (?:[^<>\n]|\n[\ \t]*[^\s<>])* = (?:[^<>\n]|\n[\ \t]*[^\s<>])* | [\ \t]*/?
            )>"
        );
        let mut at = 0;
        for found in markup.find_iter(source) {
            self.push_text(&source[at..found.start()]);
            at = found.end();
            match found.as_str() {
                entity if entity.starts_with('&') => self.push_entity(entity),
                tag if tag.starts_with('<') => self.push_tag(tag),
                code => self.text.push_str(code),
            }
        }
        self.push_text(&source[at..]);
    }

    fn push_text(&mut self, text: &str) {
        // A table that is never closed ends with its paragraph, or it would flatten every later mark.
        if self.table.is_some()
            && self.table_ends == 0
            && let Some(end) = pattern!(r"\n\s*\n\s*\S").find(text)
        {
            self.text.push_str(&one_line(&text[..end.start()]));
            self.table = None;
            return self.text.push_str(&text[end.start()..]);
        }
        if self.table.is_some() && text.contains('\n') {
            self.text.extend([&one_line(text), " "]);
        } else {
            self.text.push_str(text);
        }
    }

    fn push_entity(&mut self, entity: &str) {
        match Parser::new(entity).nth(1) {
            Some(Event::Text(sign)) if &*sign == "\u{a0}" => self.text.push(' '),
            Some(Event::Text(sign)) if !sign.contains('\n') => self.text.push_str(&sign),
            _ => self.text.push_str(entity),
        }
    }

    /// Ends the line, and stays inside the quotes and items around it. In a table's row it is only a space.
    fn break_line(&mut self, times: usize) {
        let tail = &self.text[self.text.ceil_char_boundary(self.text.len().saturating_sub(4_096))..];
        let line = tail.rsplit('\n').next().unwrap_or_default();
        let prefix = repair::prefix(line);
        if self.table.is_some() || line[prefix.len()..].starts_with('|') {
            self.text.push(' ');
        } else if prefix.len() < line.len() || prefix.trim_matches([' ', '\t', '>']).is_empty() {
            let next = format!("\n{}", repair::continuation(prefix));
            self.text.push_str(&next.repeat(times));
        }
    }

    fn push_tag(&mut self, tag: &str) {
        let name: String = tag.trim_start_matches(['<', '/']).chars().take_while(char::is_ascii_alphanumeric).collect();
        let (name, opens) = (name.to_lowercase(), !tag.starts_with("</"));
        let is_among = |names: &str| names.split_whitespace().any(|known| known == name);
        match name.as_str() {
            "script" | "style" => {}
            "b" | "strong" => self.text.push_str("**"),
            "br" => self.break_line(1),
            "h1" | "h2" | "h3" | "h4" | "h5" | "h6" => {
                self.break_line(2);
                if opens && self.table.is_none() {
                    self.text.extend([&"#".repeat(name[1..].parse().unwrap_or(1)), " "]);
                }
            }
            "li" | "ul" | "ol" if self.table.is_none() => self.push_item(&name, opens),
            "table" | "tr" | "td" | "th" => self.push_table_part(&name, opens),
            _ if is_among(BLOCKS) || name == "li" => self.break_line(2),
            _ if is_among(INLINE) => {}
            _ => self.text.push_str(tag),
        }
    }

    fn quotes(&self) -> String {
        let tail = &self.text[self.text.ceil_char_boundary(self.text.len().saturating_sub(4_096))..];
        "> ".repeat(repair::prefix(tail.rsplit('\n').next().unwrap_or_default()).matches('>').count())
    }

    fn push_item(&mut self, name: &str, opens: bool) {
        let start = format!("\n{}", self.quotes());
        match (name, opens) {
            ("li", true) => self.text.extend([&start, "- "]),
            ("li", false) => {}
            _ => self.text.push_str(&start.repeat(2)),
        }
    }

    fn push_table_part(&mut self, name: &str, opens: bool) {
        let start = format!("\n{}", self.quotes());
        match (name, opens, &mut self.table) {
            ("table", ..) => {
                self.table = opens.then_some((0, 0));
                self.table_ends = self.table_ends.saturating_sub(usize::from(!opens));
                self.text.push_str(&start.repeat(if opens { 1 } else { 2 }));
            }
            ("tr", true, Some((rows, cells))) => {
                if *rows == 1 {
                    self.text.extend([&start, "|", &"---|".repeat((*cells).max(1))]);
                }
                (*rows, *cells) = (*rows + 1, 0);
                self.text.push_str(&start);
            }
            ("td" | "th", true, Some((_, cells))) => {
                *cells += 1;
                self.text.push_str("| ");
            }
            _ => self.text.push(' '),
        }
    }
}
