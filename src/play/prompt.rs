//! A prompt: instructions that never change, so that endpoints can cache them, and then tagged material.

use std::fmt::Write;

use crate::base::error::{Error, Result};
use crate::base::pattern::pattern;

pub const EARLIER: &str = "earlier_turn";
/// The least that a prompt needs beside its instructions.
const LEAST_MATERIAL: usize = 1_500;

#[derive(Clone)]
pub struct Prompt {
    pub instructions: String,
    sections: Vec<(&'static str, String)>,
    /// What to do with the material.
    pub task: String,
}

impl Prompt {
    pub fn new(instructions: &str, task: &str) -> Self {
        Self { instructions: instructions.trim().into(), sections: Vec::new(), task: task.trim().into() }
    }

    /// Content cannot close its section: it has no tags.
    pub fn add(&mut self, tag: &'static str, content: &str) {
        let brackets = pattern!(r"[<>]=?[0-9]|[<>]");
        let escaped = brackets.replace_all(content.trim(), |found: &regex::Captures| match &found[0] {
            "<" => "&lt;".to_owned(),
            ">" => "&gt;".into(),
            comparison => comparison.into(),
        });
        if !escaped.is_empty() {
            self.sections.push((tag, escaped.into()));
        }
    }

    pub fn material(&self) -> String {
        let mut material = String::new();
        for (tag, content) in &self.sections {
            let _ = writeln!(material, "<{tag}>\n{content}\n</{tag}>");
        }
        material + &self.task
    }

    /// For a model that gets no system prompt.
    pub fn as_one_text(&self) -> String {
        format!("{}\n\n{}", self.instructions, self.material())
    }

    pub fn bytes(&self) -> usize {
        let sections = self.sections.iter().map(|(tag, content)| 2 * tag.len() + content.len() + "<>\n\n</>\n".len());
        self.instructions.len() + self.task.len() + sections.sum::<usize>()
    }

    /// Makes room by leaving out earlier turns, oldest first, and then by cutting the longest sections.
    pub fn within(mut self, room: usize) -> Result<Self> {
        if self.instructions.len() + self.task.len() + LEAST_MATERIAL > room {
            return Err(Error::Model(
                "The model's context is too small to play. It needs 4,096 tokens, and 8,192 are better. With Ollama, set \
                 OLLAMA_CONTEXT_LENGTH."
                    .into(),
            ));
        }
        while let Some(excess) = self.bytes().checked_sub(room).filter(|&excess| excess > 0) {
            if let Some(oldest) = self.sections.iter().position(|(tag, _)| *tag == EARLIER) {
                self.sections.remove(oldest);
            } else if let Some((_, longest)) = self.sections.iter_mut().max_by_key(|(_, content)| content.len()) {
                longest.truncate(
                    longest.floor_char_boundary(longest.len().saturating_sub(excess).max(longest.len() * 3 / 4)),
                );
                self.sections.retain(|(_, content)| !content.is_empty());
            }
        }
        Ok(self)
    }
}
