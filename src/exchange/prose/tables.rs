//! Tables, and what is marked in them.

use super::block::Block;
use super::reading::Reading;
use crate::exchange::words::{self, Verdict};
use crate::model::grid::{cells, is_divider};

/// A paragraph's lines, with the tables among them set apart.
pub fn among(lines: Vec<String>) -> Vec<Block> {
    let (mut blocks, mut text, mut lines) = (Vec::new(), Vec::<String>::new(), lines.into_iter().peekable());
    while let Some(line) = lines.next() {
        if !is_divider(&line) {
            text.push(line);
            continue;
        }
        let mut rows = vec![text.pop_if(|head| head.contains('|')).map(|head| cells(&head)).unwrap_or_default()];
        while let Some(row) = lines.next_if(|row| row.contains('|')) {
            rows.extend((!is_divider(&row)).then(|| cells(&row)));
        }
        blocks.extend((!text.is_empty()).then(|| Block::Lines(std::mem::take(&mut text))));
        blocks.push(Block::Table(rows));
    }
    blocks.extend((!text.is_empty()).then_some(Block::Lines(text)));
    blocks
}

/// Takes out the columns and rows that are marked, and what is marked inside a cell.
pub fn take_secrets(
    rows: &mut Vec<Vec<String>>,
    reading: Reading,
    mut in_cell: impl FnMut(&mut String) -> Vec<String>,
) -> Vec<Block> {
    let Some(head) = rows.first().cloned() else { return Vec::new() };
    let is_marked = |cell: &String| cell.len() < 60 && reading.labels.judge(cell, reading.subject).hides();
    let is_flag = |row: &[String], at: usize| row.get(at).is_some_and(|cell| words::flag(cell).is_some());
    let columns: Vec<usize> = (0..head.len()).filter(|&at| is_marked(&head[at])).collect();
    if columns.first() == Some(&0) && !is_flag(&head, 1) {
        return vec![Block::Table(std::mem::take(rows))];
    }
    let (mut hidden_rows, mut lines) = (vec![head.clone()], Vec::new());
    for mut row in rows.split_off(1) {
        let says_hidden = |(key, value): (&String, &String)| super::inline::hides(key, value, reading.labels);
        let is_labelled = row.first().is_some_and(|label| {
            // A longer one is a name, whatever words it has.
            let is_key = row.len() == 2 && label.split_whitespace().count() <= 3 && !label.contains(',');
            (is_key && is_marked(label) || reading.labels.judge_title(label) == Verdict::Mark)
                && !(row.len() == 2 && is_flag(&row, 1))
        });
        if is_labelled || head.iter().zip(&row).any(says_hidden) {
            hidden_rows.push(row);
            continue;
        }
        let name = row.first().cloned().unwrap_or_default();
        // A bar too many shifts a secret cell into those after it.
        let is_ragged = row.len() > head.len();
        for (at, cell) in row.iter_mut().enumerate() {
            let label = head.get(at).map_or("", String::as_str);
            if columns.contains(&at) && at > 0 || is_ragged && columns.first().is_some_and(|&first| at > first) {
                let cell = std::mem::take(cell);
                lines.extend(
                    (!cell.is_empty() && words::flag(&cell).is_none()).then(|| format!("{name}, {label}: {cell}")),
                );
            } else {
                lines.extend(in_cell(cell).into_iter().map(|part| format!("{name}: {part}")));
            }
        }
        rows.push(row);
    }
    for row in rows.iter_mut() {
        let mut at = 0..;
        row.retain(|_| at.next().is_some_and(|at| at == 0 || !columns.contains(&at)));
    }
    let table = (hidden_rows.len() > 1).then_some(Block::Table(hidden_rows));
    table.into_iter().chain((!lines.is_empty()).then_some(Block::Lines(lines))).collect()
}
