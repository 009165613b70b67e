//! What only an editor or its plugins can use, and the headings and callouts that are empty without it.

use super::block::Block;
use crate::base::pattern::pattern;
use crate::model::text;

/// How the languages of fenced code start that a plugin turns into something else.
const PLUGINS: &str = "dataview datacore meta-bind leaflet templater button query tasks base chart calendarium js-engine \
    encounter aat- zoommap";

pub fn is_plugin(language: &str) -> bool {
    PLUGINS.split_whitespace().any(|plugin| language.starts_with(plugin))
}

#[derive(Default)]
pub struct Dropped {
    pub plugin_code: bool,
    pub embedded_files: bool,
    /// The lines of public callouts, which may have come from a template.
    pub callout_lines: Vec<String>,
}

/// `title` is the note's name, which needs no heading.
pub fn tidy(blocks: &mut Vec<Block>, title: &str, dropped: &mut Dropped) {
    Tidier { title: text::phrase(title), dropped }.blocks(blocks, Within::default());
}

/// Of a text that was rendered, and has lost lines since: the callouts' titles that now head nothing.
pub fn drop_empty_titles(blocks: &mut Vec<Block>) {
    let is_title = |block: &Block| matches!(block, Block::Lines(lines) if matches!(&lines[..], [line] if pattern!(r"^\*\*[^*.!?]+\*\*$").is_match(line)));
    let mut has_text = false;
    blocks.reverse();
    blocks.retain(|block| {
        let is_kept = has_text || !is_title(block);
        has_text = !is_title(block) && !matches!(block, Block::Heading { .. });
        is_kept
    });
    blocks.reverse();
}

#[derive(Default, Clone, Copy)]
struct Within {
    callout: bool,
    hidden: bool,
}

struct Tidier<'a> {
    title: String,
    dropped: &'a mut Dropped,
}

/// A callout or a heading may say all that it has in its title.
fn is_sentence(title: &str) -> bool {
    title.ends_with(['.', '!', '?']) || title.split_whitespace().count() > 3
}

fn is_public(block: &Block) -> bool {
    match block {
        Block::Hidden(_) => false,
        Block::Quote { blocks, callout } => {
            blocks.iter().any(is_public) || callout.as_ref().is_some_and(|callout| is_sentence(&callout.title))
        }
        Block::Item { blocks, .. } => blocks.iter().any(is_public),
        _ => true,
    }
}

impl Tidier<'_> {
    /// Returns whether there was plugin code.
    fn clean(&mut self, line: &mut String) -> bool {
        if !line.contains(['`', '!', '^', '{', ':', '(']) {
            return false;
        }
        let code = pattern!(
            r"`(?:\$?=|INPUT\[|VIEW\[|BUTTON\[|dice:|encounter:)[^`]*`|\{\{(?:query|renderer|video|function) .*\}\}"
        );
        let embedded = pattern!(
            r"(?i)!\[\[[^\]]*\.(?:png|jpe?g|gif|webp|svg|avif|bmp|pdf|mp[34]|webm|wav|ogg|m4a|base|canvas|excalidraw)(?:\\?[|#][^\]]*)?\]\]|!\[[^\]]*\]\((?:[^()]|\([^()]*\))*\)"
        );
        let anchors = pattern!(
            r"\s\^[\w-]+$|:(?:Fa[sbr]|Ri|Li|Ti|Bo|Ra)[A-Z]\w+:|\(\([0-9a-f-]{36}\)\)|\{\{embed |^:(?:LOGBOOK|END):$"
        );
        let (has_code, has_files) = (code.is_match(line), embedded.is_match(line));
        self.dropped.plugin_code |= has_code;
        self.dropped.embedded_files |= has_files;
        if has_code || has_files || anchors.is_match(line) {
            let embeds_opened = pattern!(r"\{\{embed (\[\[.*?\]\])\}\}").replace_all(line, "$1");
            *line =
                anchors.replace_all(&embedded.replace_all(&code.replace_all(&embeds_opened, ""), ""), "").trim().into();
        }
        has_code
    }

    fn keeps_line(&mut self, line: &mut String, within: Within) -> bool {
        let (was_text, has_code) = (line.contains(char::is_alphanumeric), self.clean(line));
        // What was only a label for the code goes with it.
        let is_husk = has_code && (line.contains('|') || line.trim_end_matches(['*', '_', ' ']).ends_with(':'));
        let is_blank = if was_text {
            !line.contains(char::is_alphanumeric)
        } else {
            line.trim_matches(['*', '|', ' ']).is_empty()
        };
        if within.callout && !within.hidden && !is_husk && !is_blank {
            self.dropped.callout_lines.push(line.clone());
        }
        !is_husk && !is_blank
    }

    fn keeps(&mut self, block: &mut Block, within: Within) -> bool {
        match block {
            Block::Heading { text, .. } => {
                let is_husk = self.clean(text) && text.ends_with(':')
                    || pattern!(r"(?i)^\W*(?:dataview|datacore)").is_match(text);
                text.contains(char::is_alphanumeric) && !is_husk
            }
            Block::Lines(lines) => {
                lines.retain_mut(|line| self.keeps_line(line, within));
                !lines.is_empty()
            }
            Block::Table(rows) => {
                let mut had_code = false;
                keep_dice(rows);
                for row in rows.iter_mut() {
                    let mut has_code = false;
                    for cell in row.iter_mut() {
                        has_code |= self.clean(cell);
                    }
                    if has_code && row.iter().skip(1).all(|cell| !cell.contains(char::is_alphanumeric)) {
                        row.clear();
                    }
                    had_code |= has_code;
                }
                // A head above nothing is a form that nobody has filled in.
                let is_pair = matches!(&rows[..], [only] if only.len() == 2);
                let mut at = 0..;
                rows.retain(|row| at.next() == Some(0) || row.iter().any(|cell| !cell.is_empty()));

                rows.len() > 1
                    || !had_code && (is_pair || within.hidden) && rows.concat().iter().any(|cell| !cell.is_empty())
            }
            Block::Code { language, text } => {
                self.dropped.plugin_code |= is_plugin(language);
                !is_plugin(language) && !text.trim().is_empty()
            }
            Block::Rule => false,
            Block::Quote { callout, blocks } => {
                self.blocks(blocks, Within { callout: within.callout || callout.is_some(), ..within });
                let title = callout.as_mut().map(|callout| &mut callout.title);
                !blocks.is_empty()
                    | title.is_some_and(|title| {
                        !self.clean(title) && (is_sentence(title) || within.hidden && !title.is_empty())
                    })
            }
            Block::Item { blocks, .. } => {
                self.blocks(blocks, within);
                !blocks.is_empty()
            }
            Block::Hidden(blocks) => {
                self.blocks(blocks, Within { hidden: true, ..within });
                !blocks.is_empty()
            }
        }
    }

    fn blocks(&mut self, blocks: &mut Vec<Block>, within: Within) {
        // An outliner's item that is only a heading heads the items after it.
        for block in blocks.iter_mut() {
            if let Block::Item { blocks: inner, .. } = block
                && let [Block::Heading { .. }] = inner[..]
            {
                *block = inner.remove(0);
            }
        }
        blocks.retain_mut(|block| self.keeps(block, within));
        // Backwards, so that a heading knows whether anything is under it.
        let mut empty_down_to = 0;
        blocks.reverse();
        blocks.retain(|block| {
            let Block::Heading { level, text, .. } = block else {
                empty_down_to = if is_public(block) { usize::MAX } else { empty_down_to };
                return true;
            };
            let says_something =
                is_sentence(text) || text.contains("[[") || within.hidden && text.contains([':', '：']);
            let is_kept = (*level < empty_down_to || says_something) && text::phrase(text) != self.title;
            empty_down_to = if is_kept && says_something { *level } else { empty_down_to.min(*level) };
            is_kept
        });
        blocks.reverse();
    }
}

/// In a random table, the code of a dice plugin is what there is to roll.
fn keep_dice(rows: &mut [Vec<String>]) {
    let is_numbered = |row: &Vec<String>| row.first().is_some_and(|cell| pattern!(r"^\W*[0-9]").is_match(cell));
    if !rows.iter().skip(1).any(is_numbered) {
        return;
    }
    let code = pattern!(r"`(?:dice|encounter):\s*(\[\[[^`]*?\]\]|[^`|\\]*)[^`]*`");
    for cell in rows.iter_mut().flatten() {
        *cell = code.replace_all(cell, "$1").into();
    }
}
