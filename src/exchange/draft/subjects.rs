//! A file with many subjects: under a heading that names a kind, each heading is an entity.

use super::ties::unlinked;
use crate::exchange::prose::Block;
use crate::exchange::words::{self, Labels, Sense};
use crate::model::Kind;

/// In a vault, a note's "NPCs" section is about people who have notes of their own.
#[derive(Clone, Copy, PartialEq)]
pub enum Splitting {
    AnyFile,
    /// Only one that is called as a kind is.
    Lists,
    Never,
}

pub struct Subject {
    pub name: String,
    pub groups: Vec<String>,
    pub secret: Option<String>,
    pub blocks: Vec<Block>,
}

fn heading(block: &Block) -> Option<(usize, &str)> {
    match block {
        Block::Heading { level, text, .. } => {
            let title = text.trim_start_matches(|c: char| !c.is_alphanumeric() && !"[\"'(".contains(c));
            Some((*level, title.trim_end_matches(['*', '_', ' ', ':'])))
        }
        Block::Hidden(blocks) => blocks.first().and_then(heading),
        _ => None,
    }
}

/// "NPCs" or "Key Locations", but not "Session 3" or "The Green Inn".
fn names_a_kind(label: &str) -> bool {
    let Some(named) = super::kinds::of_label(label).filter(|named| !named.is_general) else { return false };
    let (tokens, is_plural) = (words::tokens(label), label.to_lowercase().ends_with('s'));
    let is_one_of_them = tokens.first().is_some_and(|first| first.senses.has(Sense::Article)) && !is_plural
        || label.split('(').next().unwrap_or(label).trim_end().ends_with(|c: char| c.is_ascii_digit());
    !is_one_of_them && (named.is_pure || named.is_last && named.kind != Kind::Note && tokens.len() == 2 && is_plural)
}

/// A heading that any subject may have.
fn is_section(title: &str, labels: &Labels) -> bool {
    let meaning = words::meaning(title);
    meaning.is_open()
        || meaning.has_any(&[Sense::TextKey, Sense::Aside, Sense::Section])
        || words::marks_for_players(title, &[Sense::Shared])
        || labels.is_marker(title)
}

/// Takes the subjects out of `blocks`. A note that is itself about someone or something has none, unless its
/// `name` is a kind's.
pub fn take(blocks: &mut Vec<Block>, name: &str, splitting: Splitting, labels: &Labels) -> Vec<Subject> {
    let is_list = names_a_kind(name);
    if splitting == Splitting::Never || splitting == Splitting::Lists && !is_list {
        return Vec::new();
    }
    let levels: Vec<usize> = blocks.iter().filter_map(heading).map(|(level, _)| level).collect();
    let top = levels.iter().copied().min().unwrap_or(0);
    let has_title = levels.iter().filter(|&&level| level == top).count() == 1 && levels.first() == Some(&top);
    let mut splitter = Splitter { labels, subjects: Vec::new(), rest: Vec::new(), groups: Vec::new(), open: None };
    if is_list {
        let title = blocks
            .first()
            .and_then(heading)
            .filter(|(_, title)| has_title && (levels.len() > 1 || names_a_kind(title)));
        if title.is_some() && matches!(blocks[0], Block::Heading { .. }) {
            splitter.rest.push(blocks.remove(0));
        }
        splitter.groups.push((0, name.into()));
    }
    splitter.add_all(std::mem::take(blocks), false);
    *blocks = splitter.rest;
    splitter.subjects
}

struct Splitter<'a> {
    labels: &'a Labels,
    subjects: Vec<Subject>,
    rest: Vec<Block>,
    /// The headings around that name a kind or a group of one, with their levels.
    groups: Vec<(usize, String)>,
    /// The level of the last subject, while its section lasts.
    open: Option<usize>,
}

impl Splitter<'_> {
    fn add_all(&mut self, blocks: Vec<Block>, is_hidden: bool) {
        let mut blocks = blocks.into_iter().peekable();
        while let Some(block) = blocks.next() {
            let own = heading(&block).map(|(level, title)| (level, title.to_owned()));
            let Some((level, title)) = own.filter(|(level, _)| self.open.is_none_or(|open| *level <= open)) else {
                self.keep(block, is_hidden);
                continue;
            };
            self.open = None;
            self.groups.retain(|(own, _)| *own < level);
            // "Merchants", with no text of its own and names below it.
            let next = blocks.peek().and_then(heading);
            let is_group = !self.groups.is_empty()
                && next.is_some_and(|(deeper, name)| deeper > level && !is_section(name, self.labels));
            match block {
                Block::Hidden(inner) => self.add_all(inner, true),
                _ if names_a_kind(&title) || is_group => {
                    self.keep(block, is_hidden);
                    self.groups.push((level, title));
                }
                _ if self.groups.is_empty() || is_section(&title, self.labels) => {
                    self.keep(block, is_hidden);
                    // Its subsections are its own.
                    while let Some(inner) = blocks.next_if(|next| {
                        !self.groups.is_empty() && heading(next).is_none_or(|(deeper, _)| deeper > level)
                    }) {
                        self.keep(inner, is_hidden);
                    }
                }
                _ => {
                    let groups = self.groups.iter().map(|(_, name)| name.clone()).collect();
                    let (name, secret) = (unlinked(&title), is_hidden.then(|| "its heading".into()));
                    self.subjects.push(Subject { name, groups, secret, blocks: Vec::new() });
                    self.open = Some(level);
                }
            }
        }
    }

    /// In a hidden section, a subject's text is hidden too: its heading may only have been a label.
    fn keep(&mut self, block: Block, is_hidden: bool) {
        let blocks = match self.subjects.last_mut().filter(|_| self.open.is_some()) {
            Some(subject) => &mut subject.blocks,
            None => &mut self.rest,
        };
        match blocks.last_mut() {
            Some(Block::Hidden(hidden)) if is_hidden => hidden.push(block),
            _ if is_hidden => blocks.push(Block::Hidden(vec![block])),
            _ => blocks.push(block),
        }
    }
}

#[test]
fn a_numbered_title_is_no_list() {
    let titles = ["04 NPCs", "NPCs (Act 1)", "Session 3", "Session 01 (2024-02-17)"];
    assert_eq!(titles.map(names_a_kind), [true, true, false, false]);
}
