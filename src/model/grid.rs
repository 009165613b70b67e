//! The rows of Markdown tables. People's rows are ragged and have bars inside links, and a strict parser drops cells for that.

use crate::base::pattern::pattern;

pub fn is_divider(line: &str) -> bool {
    line.contains('|') && line.contains('-') && line.chars().all(|c| "|-: \t".contains(c))
}

pub fn cells(row: &str) -> Vec<String> {
    let mut cells = Vec::new();
    let mut start = 0;
    for found in pattern!(r"\[\[[^\]]*\]\]|`[^`]*`|\\\||\|").find_iter(row).filter(|found| found.as_str() == "|") {
        cells.push(row[start..found.start()].trim().to_owned());
        start = found.end();
    }
    cells.extend((start < row.len()).then(|| row[start..].trim().to_owned()));
    if row.starts_with('|') {
        cells.remove(0);
    }
    cells
}
