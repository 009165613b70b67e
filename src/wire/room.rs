//! Keeping answers within the size limit, and saying what that left out.

use serde_json::{Map, Value};

use super::rows::with_optional;
use crate::base::error::Result;
use crate::model::limits;

fn characters(value: &Value) -> usize {
    value.to_string().chars().count()
}

/// The characters that an answer has left for its lists.
pub struct Room {
    free: usize,
    has_row: bool,
}

impl Room {
    /// For brackets, cursors and the note on what was left out.
    const FRAME: usize = 500;

    pub fn new() -> Self {
        Self { free: limits::ANSWER - Self::FRAME, has_row: false }
    }

    /// The room beside what an answer always has.
    pub fn beside(fixed: &Value) -> Self {
        Self { free: Self::new().free.saturating_sub(characters(fixed)), has_row: false }
    }

    /// The rows that fit, at least one in an answer, and whether one did not.
    pub fn fill(&mut self, rows: impl IntoIterator<Item = Result<Value>>) -> Result<(Vec<Value>, bool)> {
        let mut kept = Vec::new();
        for row in rows {
            let row = row?;
            let size = characters(&row) + 1;
            if std::mem::replace(&mut self.has_row, true) && size > self.free {
                return Ok((kept, true));
            }
            self.free = self.free.saturating_sub(size);
            kept.push(row);
        }
        Ok((kept, false))
    }

    /// Fills several lists a row at a time, so that a long one does not starve the others.
    pub fn share<const N: usize>(
        &mut self,
        lists: [Box<dyn Iterator<Item = Result<Value>> + '_>; N],
    ) -> Result<[Vec<Value>; N]> {
        let (mut open, mut kept) = (lists.map(Some), [const { Vec::new() }; N]);
        while open.iter().any(Option::is_some) {
            for (list, kept) in open.iter_mut().zip(&mut kept) {
                match self.fill(list.as_mut().and_then(Iterator::next))?.0.pop() {
                    Some(row) => kept.push(row),
                    None => *list = None,
                }
            }
        }
        Ok(kept)
    }
}

/// A page of rows, and the `cursor` field of its last row if the page is full or was cut.
pub fn page(rows: impl Iterator<Item = Result<Value>>, limit: usize, cursor: &str) -> Result<(Vec<Value>, Value)> {
    let (rows, cut) = Room::new().fill(rows.take(limit))?;
    let next = rows.last().filter(|_| cut || rows.len() == limit).map(|last| last[cursor].clone());
    Ok((rows, next.into()))
}

/// What an answer's lists left out, and how to get it.
#[derive(Default)]
pub struct Omitted {
    counts: Map<String, Value>,
    hints: Vec<String>,
}

impl Omitted {
    pub fn note(&mut self, list: &str, total: usize, shown: usize, hint: impl std::fmt::Display) {
        if total > shown {
            self.counts.insert(list.into(), (total - shown).into());
            self.hints.push(format!("For more {list}: {hint}."));
        }
    }

    pub fn add_to(self, answer: Value) -> Value {
        with_optional(answer, [("omitted", self.counts.into()), ("hint", self.hints.join(" ").into())])
    }
}
