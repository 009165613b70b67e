//! The prompts that a template leaves in every note made from it.

use std::collections::BTreeMap;

use super::state::Draft;
use crate::exchange::prose::{self, Dropped};
use crate::model::{EntityId, text};

/// A callout's line that this many notes with plugin code share came from their template.
const USES: usize = 5;
/// A shorter one may be a common value, and counts only between two that do.
const TELLING_LINE: usize = 21;

/// The lines that stay, and the prompts.
fn split_prompts<'a>(description: &'a str, shared: &[&str]) -> (Vec<&'a str>, Vec<&'a str>) {
    let lines: Vec<&str> = description.lines().collect();
    let shared_at =
        |at: usize| Some(lines.get(at)?.trim_start_matches([' ', '>', '-'])).filter(|own| shared.contains(own));
    let is_telling = |at: usize| shared_at(at).is_some_and(|own| own.len() >= TELLING_LINE);
    let (mut kept, mut prompts) = (Vec::new(), Vec::new());
    for (at, line) in lines.iter().enumerate() {
        match shared_at(at).filter(|_| is_telling(at) || at > 0 && is_telling(at - 1) && is_telling(at + 1)) {
            Some(prompt) => prompts.push(prompt),
            None => kept.push(*line),
        }
    }
    (kept, prompts)
}

impl Draft {
    pub(super) fn drop_template_lines(&mut self) {
        let mut shared: Vec<_> =
            std::mem::take(&mut self.template_lines.0).into_iter().filter(|(_, users)| users.len() >= USES).collect();
        shared.sort();
        let mut by_entity = BTreeMap::<EntityId, Vec<&str>>::new();
        for (line, users) in &shared {
            users.iter().for_each(|id| by_entity.entry(*id).or_default().push(line));
        }
        let mut dropped = BTreeMap::<String, Vec<EntityId>>::new();
        for (id, shared) in by_entity {
            let entity = self.entity(id);
            let (kept, prompts) = split_prompts(&entity.description, &shared);
            if prompts.is_empty() {
                continue;
            }
            prompts.into_iter().for_each(|line| dropped.entry(line.into()).or_default().push(id));
            let mut blocks = prose::unmarked(&kept.join("\n"));
            prose::drop_empty_titles(&mut blocks);
            prose::tidy(&mut blocks, &entity.name, &mut Dropped::default());
            entity.description = prose::render(&blocks).public;
        }
        for (line, users) in dropped {
            let source = format!("{} and {} more", self.path(users[0]), users.len() - 1);
            self.report.skipped(source, format_args!("\"{}\" is template text", text::clip(&line, 80)));
        }
    }
}

#[test]
fn a_short_line_is_a_prompt_only_among_prompts() {
    let shared = ["Humans: 45% (natives, merchants)", "Elves: 5%", "Others: 5% (gnomes, kobolds)", "Village"];
    let description = format!("Village\n- {}\n- {}\n- {}\nIt burns.", shared[0], shared[1], shared[2]);
    assert_eq!(split_prompts(&description, &shared).0, ["Village", "It burns."]);
}
