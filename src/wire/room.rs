//! Keeping answers within the size limit, and saying what that left out.

use serde::Serialize;
use serde_json::{Map, Value};

use crate::base::error::{Error, Result};
use crate::base::lean::lean;
use crate::model::limits;

pub fn json(answer: &impl Serialize) -> Result<String> {
    serde_json::to_string(answer).map_err(Error::internal)
}

pub fn characters(answer: &impl Serialize) -> Result<usize> {
    Ok(json(answer)?.chars().count())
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
    pub fn beside(fixed: &impl Serialize) -> Result<Self> {
        Ok(Self { free: Self::new().free.saturating_sub(characters(fixed)?), has_row: false })
    }

    /// The first row of an answer always fits.
    fn takes(&mut self, row: &impl Serialize) -> Result<bool> {
        let size = characters(row)? + 1;
        let fits = !std::mem::replace(&mut self.has_row, true) || size <= self.free;
        if fits {
            self.free = self.free.saturating_sub(size);
        }
        Ok(fits)
    }

    /// The rows that fit, and whether one did not.
    pub fn fill<T: Serialize>(&mut self, rows: impl IntoIterator<Item = Result<T>>) -> Result<(Vec<T>, bool)> {
        let mut kept = Vec::new();
        for row in rows {
            let row = row?;
            if !self.takes(&row)? {
                return Ok((kept, true));
            }
            kept.push(row);
        }
        Ok((kept, false))
    }

    /// Moves one row from `rest` to `kept`, so that several lists can take turns. Returns whether more may follow.
    pub fn grow<T: Serialize>(
        &mut self,
        kept: &mut Vec<T>,
        rest: &mut Option<impl Iterator<Item = Result<T>>>,
    ) -> Result<bool> {
        match rest.as_mut().and_then(Iterator::next).transpose()? {
            Some(row) if self.takes(&row)? => kept.push(row),
            _ => *rest = None,
        }
        Ok(rest.is_some())
    }
}

/// A page of rows, and the cursor of its last row if the page is full or was cut.
pub fn page<T: Serialize, C>(
    rows: impl Iterator<Item = Result<T>>,
    limit: usize,
    cursor: fn(&T) -> C,
) -> Result<(Vec<T>, Option<C>)> {
    let (rows, cut) = Room::new().fill(rows.take(limit))?;
    let next = rows.last().filter(|_| cut || rows.len() == limit).map(cursor);
    Ok((rows, next))
}

lean! {
    /// What an answer's lists left out, and how to get it.
    pub struct Omitted {; omitted: Map<String, Value>, hint: String, }
}

impl Omitted {
    pub fn note(&mut self, list: &str, total: usize, shown: usize, hint: impl std::fmt::Display) {
        if total > shown {
            self.omitted.insert(list.into(), (total - shown).into());
            self.hint = format!("{} For more {list}: {hint}.", self.hint).trim_start().into();
        }
    }
}
