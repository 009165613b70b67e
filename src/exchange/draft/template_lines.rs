//! The prompts that a template leaves in every note made from it.

use std::collections::{BTreeMap, HashMap};

use super::Draft;
use crate::exchange::prose::{self, Dropped};
use crate::model::{Id, text};

/// A callout's line that this many notes with plugin code share came from their template.
const USES: usize = 5;

#[derive(Default)]
pub struct TemplateLines(HashMap<String, Vec<Id>>);

impl TemplateLines {
    pub fn count(&mut self, id: Id, dropped: Dropped) {
        for line in dropped.callout_lines.into_iter().filter(|line| dropped.plugin_code && !line.contains("[[")) {
            let users = self.0.entry(line).or_default();
            users.extend((users.last() != Some(&id)).then_some(id));
        }
    }
}

impl Draft {
    pub(super) fn drop_template_lines(&mut self) {
        let mut shared: Vec<_> =
            std::mem::take(&mut self.template_lines.0).into_iter().filter(|(_, users)| users.len() >= USES).collect();
        shared.sort();
        let mut by_entity = BTreeMap::<Id, Vec<&str>>::new();
        for (line, users) in &shared {
            let source = format!("{} and {} more", self.path(users[0]), users.len() - 1);
            self.report.skipped(source, format_args!("\"{}\" is template text", text::clip(line, 80)));
            users.iter().for_each(|id| by_entity.entry(*id).or_default().push(line));
        }
        for (id, lines) in by_entity {
            let entity = self.entity(id);
            let is_prompt = |line: &&str| lines.contains(&line.trim_start_matches([' ', '>', '-']));
            let kept: Vec<&str> = entity.description.lines().filter(|line| !is_prompt(line)).collect();
            let mut blocks = prose::unmarked(&kept.join("\n"));
            prose::drop_empty_titles(&mut blocks);
            prose::tidy(&mut blocks, &entity.name, &mut Dropped::default());
            entity.description = prose::render(&blocks).public;
        }
    }
}
