//! Blocks as Markdown again.

use super::block::Block;
use crate::base::pattern::pattern;
use crate::model::text;

#[derive(Default)]
pub struct Texts {
    pub public: String,
    pub hidden: String,
}

pub fn render(blocks: &[Block]) -> Texts {
    let mut hidden = String::new();
    let mut public = sequence(blocks, &mut hidden);
    move_footnotes(&mut public, &mut hidden);
    Texts { public, hidden }
}

/// A footnote is as hidden as the text that cites it.
fn move_footnotes(public: &mut String, hidden: &mut String) {
    if !hidden.contains("[^") {
        return;
    }
    let mut moved = Vec::new();
    let kept = pattern!(r"(?m)^(\[\^[^\]]+\]):.*(?:\n[^\[\n].*)*\n?").replace_all(public, |note: &regex::Captures| {
        if hidden.contains(&note[1]) && public.matches(&note[1]).count() == 1 {
            moved.push(note[0].trim().to_owned());
            return String::new();
        }
        note[0].to_owned()
    });
    *public = kept.trim_end().into();
    moved.iter().for_each(|note| text::push_paragraph(hidden, note));
}

fn sequence(blocks: &[Block], hidden: &mut String) -> String {
    let (mut whole, mut last) = (String::new(), None::<&Block>);
    for block in blocks {
        let own = one(block, hidden);
        if own.is_empty() {
            continue;
        }
        whole.push_str(match (last, block) {
            (None, _) => "",
            (Some(Block::Heading { .. }), Block::Lines(_) | Block::Item { .. }) => "\n",
            (Some(Block::Item { .. } | Block::Lines(_)), Block::Item { marker, .. })
                if last.is_some_and(|last| matches!(last, Block::Item { .. }))
                    || ["-", "1."].contains(&marker.as_str()) =>
            {
                "\n"
            }
            _ => "\n\n",
        });
        whole.push_str(&own);
        last = Some(block);
    }
    whole
}

fn indented(text: &str, first: &str, others: &str) -> String {
    let lines = text
        .lines()
        .enumerate()
        .map(|(at, line)| format!("{}{line}", if at == 0 { first } else { others }).trim_end().to_owned());
    lines.collect::<Vec<_>>().join("\n")
}

fn one(block: &Block, hidden: &mut String) -> String {
    match block {
        Block::Heading { level, text, .. } => format!("{} {text}", "#".repeat(*level)),
        Block::Lines(lines) => lines.join("\n"),
        Block::Quote { callout: None, blocks } => indented(&sequence(blocks, hidden), "> ", "> "),
        Block::Quote { callout: Some(callout), blocks } => {
            let (title, body) = (callout.title.trim_matches(['*', ' ']), sequence(blocks, hidden));
            match (title, blocks.first()) {
                ("", _) => body,
                (_, Some(Block::Heading { text, .. })) if text == title => body,
                _ if body.is_empty() && !blocks.is_empty() => body,
                _ => format!("**{title}**\n\n{body}").trim_end().into(),
            }
        }
        Block::Item { marker, blocks } => {
            indented(&sequence(blocks, hidden), &format!("{marker} "), &" ".repeat(marker.len() + 1))
        }
        Block::Table(rows) if rows.len() == 1 => rows[0].join(if rows[0].len() == 2 { ": " } else { ", " }),
        Block::Table(rows) => {
            let width = rows.iter().map(Vec::len).max().unwrap_or(0);
            let cell = |row: &Vec<String>, at: usize| format!("| {} ", row.get(at).map_or("", String::as_str));
            let line = |(number, row): (usize, &Vec<String>)| {
                (0..if number == 0 { width } else { row.len() }).map(|at| cell(row, at)).collect::<String>() + "|"
            };
            let mut lines: Vec<String> = rows.iter().enumerate().map(line).collect();
            if lines.len() > 1 {
                lines.insert(1, format!("|{}", "---|".repeat(width)));
            }
            lines.join("\n")
        }
        Block::Code { language, text } => {
            let fence = if text.contains("```") { "~~~~" } else { "```" };
            format!("{fence}{language}\n{}\n{fence}", text.trim_end())
        }
        Block::Rule => "---".into(),
        Block::Hidden(blocks) => {
            let mut inner = String::new();
            let own = sequence(blocks, &mut inner);
            [own, inner].iter().for_each(|part| text::push_paragraph(hidden, part));
            String::new()
        }
    }
}
