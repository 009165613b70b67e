//! Random tables as people write them in Markdown.

use std::ops::RangeInclusive;

use crate::base::pattern::pattern;
use crate::model::grid::{cells, is_divider};
use crate::model::text;

/// The bytes that may stand beside even the smallest table.
const INTRODUCTION: usize = 120;

#[derive(Debug, PartialEq)]
pub struct Table {
    pub notation: String,
    /// Its rows have no numbers of their own.
    pub is_list: bool,
    rows: Vec<(RangeInclusive<i64>, String)>,
}

impl Table {
    /// The first that can be rolled, under `heading` if there is one. That may be a column's too.
    pub fn first_in(whole: &str, heading: Option<&str>) -> Option<Self> {
        let unquoted =
            whole.lines().map(|line| pattern!(r"^(?:\s*>)+ ?").find(line).map_or(line, |found| &line[found.end()..]));
        let lines: Vec<&str> = unquoted.collect();
        match heading {
            Some(heading) => parts_called(&text::phrase(heading), &lines).into_iter().find_map(Self::first_of),
            None => Self::first_of(&lines),
        }
    }

    fn first_of(lines: &[&str]) -> Option<Self> {
        (0..lines.len()).find_map(|at| {
            if is_divider(lines[at]) {
                Self::of_grid(lines[..at].last().unwrap_or(&""), &lines[at + 1..])
            } else {
                Self::of_list(&lines[at..])
            }
        })
    }

    /// Whether a text is mostly rows.
    pub fn fills(whole: &str) -> bool {
        let is_row = |line: &&str| line.contains('|') || pattern!(r"^[\s>]*([-*+•#]|[0-9]+[.)])").is_match(line);
        let rows: usize = whole.lines().filter(is_row).map(str::len).sum();
        whole.len() - rows <= rows.max(INTRODUCTION)
    }

    fn of_grid(head: &str, lines: &[&str]) -> Option<Self> {
        let head = cells(head.trim());
        let label = head.first().cloned().unwrap_or_default();
        // A long table may stand in several halves, side by side.
        let starts: Vec<usize> =
            (0..head.len().max(1)).filter(|&at| at == 0 || !label.is_empty() && head[at] == label).collect();
        let mut rows = Vec::new();
        let mut others = 0;
        for line in lines.iter().take_while(|line| line.contains('|') && !is_divider(line)) {
            let row = cells(line.trim());
            for (half, &start) in starts.iter().enumerate().filter(|(_, start)| **start < row.len()) {
                let end = starts.get(half + 1).map_or(row.len(), |&end| end.min(row.len()));
                let texts: Vec<&str> =
                    row[start + 1..end].iter().map(String::as_str).filter(|cell| !cell.is_empty()).collect();
                match row[start].split([',', '/']).map(range_of).collect::<Option<Vec<_>>>() {
                    Some(ranges) => {
                        rows.extend(ranges.into_iter().map(|range| (range, texts.join("; ").replace("\\|", "|"))))
                    }
                    None => others += usize::from(!row[start].is_empty()),
                }
            }
        }
        if rows.len() <= others {
            return None;
        }
        // A d10 shows its 10 as 0.
        if let [.., (nine, _), (last, _)] = &mut rows[..]
            && (*nine.end(), &*last) == (9, &(0..=0))
        {
            *last = 10..=10;
        }
        let ends = rows.iter().flat_map(|(range, _)| [*range.start(), *range.end()]).filter(|end| end.abs() < i64::MAX);
        let span = ends.clone().min()?..=ends.max()?;
        // Difficulties of 5, 10 and 15 are a scale, and most rolls would have no row.
        let covered =
            rows.iter().map(|(range, _)| (*range.end()).min(*span.end()) - (*range.start()).max(*span.start()) + 1);
        let notation = notation_for(&label, span.clone());
        let is_scale = 3 * covered.sum::<i64>() < span.end() - span.start() && !notation.contains('*');
        (!is_scale).then_some(Self { notation, is_list: false, rows })
    }

    /// What is indented below an item belongs to it.
    fn of_list(lines: &[&str]) -> Option<Self> {
        let item = pattern!(r"^(\s*)(?:[-*+•]|[0-9]{1,4}[.)])\s+(\S.*)");
        let is_rule = |line: &str| line.chars().all(|c| "*- ".contains(c));
        let indent = item.captures(lines.first().filter(|line| !is_rule(line))?)?[1].len();
        let mut items: Vec<String> = Vec::new();
        for line in lines.iter().filter(|line| !line.trim().is_empty()) {
            match (item.captures(line), items.last_mut()) {
                (Some(found), _) if found[1].len() <= indent => items.push(found[2].trim().into()),
                (_, Some(last)) if line.starts_with([' ', '\t']) => last.extend([" ", line.trim()]),
                _ => break,
            }
        }
        if let Some(table) = Self::of_ranges(&items) {
            return Some(table);
        }
        let rows: Vec<_> = (1..).zip(items).map(|(number, text)| (number..=number, text)).collect();
        Some(Self { notation: format!("1d{}", rows.len()), is_list: true, rows })
    }

    /// A list whose items all start like "1-5: goblins", from 1 on and without a gap.
    fn of_ranges(items: &[String]) -> Option<Self> {
        let mut rows = Vec::new();
        let mut last = 0;
        for (cell, text) in items.iter().map(|item| item.split_once(':')).collect::<Option<Vec<_>>>()? {
            let range = range_of(cell).filter(|range| *range.start() == last + 1 && *range.end() < i64::MAX)?;
            last = *range.end();
            rows.push((range, text.trim_start_matches(['*', ' ']).into()));
        }
        Some(Self { notation: format!("1d{last}"), is_list: false, rows })
    }

    pub fn row(&self, total: i64) -> Option<&str> {
        self.rows.iter().find(|(range, _)| range.contains(&total)).map(|(_, text)| text.as_str())
    }

    /// For a total that a modifier has pushed past either end.
    pub fn nearest_row(&self, total: i64) -> Option<&str> {
        let lowest = self.rows.iter().map(|(range, _)| *range.start()).min()?;
        let highest = self.rows.iter().map(|(range, _)| *range.end()).max()?;
        self.row(total.max(lowest).min(highest))
    }
}

/// The first section with that heading, table with that column, and text after a line of just those words.
/// The last may also be an entry in a table of contents, and so counts only without the others.
fn parts_called<'a>(name: &str, lines: &'a [&'a str]) -> Vec<&'a [&'a str]> {
    let level = |line: &str| pattern!(r"^#{1,6}\s").find(line).map(|marks| marks.len());
    let section = |at: usize| {
        let own = level(lines[at]).unwrap_or(usize::MAX);
        let rest = &lines[at + 1..];
        let length = rest.iter().position(|line| level(line).is_some_and(|other| other <= own));
        &rest[..length.unwrap_or(rest.len())]
    };
    let grid = |at: usize| &lines[at..at + 2 + lines[at + 2..].iter().take_while(|line| line.contains('|')).count()];
    let has_column =
        |pair: &[&str]| is_divider(pair[1]) && cells(pair[0].trim()).iter().any(|cell| text::phrase(cell) == name);

    let mut parts = Vec::new();
    parts.extend(lines.iter().position(|line| level(line).is_some() && text::phrase(line) == name).map(section));
    parts.extend(lines.windows(2).position(has_column).map(grid));
    if parts.is_empty() {
        parts.extend(lines.iter().position(|line| text::phrase(line) == name).map(section));
    }
    parts
}

/// `7`, `01-15`, `00`, `11+`, `0 or less`.
fn range_of(cell: &str) -> Option<RangeInclusive<i64>> {
    let plain = text::lower(cell).replace(['*', '_', '`', '\\', ' '], "").replace('−', "-");
    let found = pattern!(r"^(<=?|>=?|≤|≥)?([-+]?[0-9]{1,9})(?:(?:-+|to|\.\.)([-+]?[0-9]{1,9}))?(\+|-|or[a-z]+)?\.?$")
        .captures(&plain)?;
    let number = |digits: &str| match digits {
        "00" => Some(100),
        "000" => Some(1_000),
        _ => digits.parse::<i64>().ok(),
    };
    let low = number(&found[2])?;
    if let Some(high) = found.get(3) {
        return Some(match (low, number(high.as_str())?) {
            (1..=9, 0) => low..=10,
            (100, high @ ..100) => 0..=high,
            (_, high) => low.min(high)..=low.max(high),
        });
    }
    Some(match found.get(1).or(found.get(4)).map(|sign| sign.as_str()) {
        None => low..=low,
        Some("<") => -i64::MAX..=low - 1,
        Some(">") => low + 1..=i64::MAX,
        Some("<=" | "≤" | "-" | "orless" | "orlower" | "orunder" | "orbelow") => -i64::MAX..=low,
        Some(_) => low..=i64::MAX,
    })
}

fn notation_for(label: &str, span: RangeInclusive<i64>) -> String {
    let (low, high) = span.into_inner();
    let lowered = text::lower(label);
    let written = pattern!(r"(?:^|[^a-z0-9])([0-9]*[dw](?:[0-9]+|%)(?:\s*[-+]\s*[0-9]*d?[0-9]+)*)").captures(&lowered);
    match written.as_ref().map(|found| &found[1]) {
        Some("d66" | "1d66" | "w66") if low == 11 => "1d6*10+1d6".into(),
        Some("d666" | "1d666") if low == 111 => "1d6*100+1d6*10+1d6".into(),
        Some(dice) if low == 0 && pattern!(r"^1?d(10|100|%)$").is_match(dice) && [9, 99].contains(&high) => {
            format!("{dice}-1")
        }
        Some(dice) => dice.into(),
        None if low == 1 => format!("1d{high}"),
        // From 2 to 12 is two dice.
        None if (2..=4).contains(&low) && [4, 6, 8, 10, 12, 20].contains(&(high / low)) && high % low == 0 => {
            format!("{low}d{}", high / low)
        }
        None => format!("1d{}{:+}", high - low + 1, low - 1),
    }
}

/// A part of a row's text.
#[derive(Debug, PartialEq)]
pub enum Piece<'a> {
    Text(&'a str),
    Link { written: &'a str, target: &'a str },
    Dice(String),
}

pub fn pieces_of(row: &str) -> Vec<Piece<'_>> {
    let marked = pattern!(
        r"(?x)
        `(?:dice:\s*)?\[\[(?<coded>[^\[\]|]+)[^\[\]]*\]\][^`]*` | \[\[(?<link>[^\[\]|]+)[^\[\]]*\]\] | \]\([^)]*\) |
        (?:`(?:dice:\s*)?)? \b(?<before>_*)
        (?<dice>(?:(?:[0-9]*[dD]|[0-9]+[wW])[0-9]+ (?:[kd][hl][0-9]*)? | [0-9]*[dD]%)
        (?:\s?[-+]\s?[0-9]*[dD]?[0-9]+(?:,[0-9]{3})*)* (?:\s?[x×*]\s?[0-9]+(?:,[0-9]{3})*)?)
        (?<after>(?:[cespg]p)?_*) \b{end-half} (?:`)?"
    );
    let mut pieces = Vec::new();
    let mut done = 0;
    for found in marked.captures_iter(row) {
        let whole = found.get_match();
        let piece = match (found.name("link").or(found.name("coded")), found.name("dice")) {
            (Some(target), _) => {
                Piece::Link { written: whole.as_str(), target: target.as_str().trim_end_matches('\\').trim() }
            }
            (_, Some(dice)) => Piece::Dice(dice.as_str().replace('x', "*").replace(',', "")),
            _ => continue,
        };
        // Coins and emphasis stay, and the marks of inline code go.
        let kept = |name: &str| found.name(name).filter(|own| !own.is_empty());
        pieces.extend([Piece::Text(&row[done..kept("before").map_or(whole.start(), |own| own.end())]), piece]);
        done = kept("after").map_or(whole.end(), |own| own.start());
    }
    pieces.push(Piece::Text(&row[done..]));
    pieces
}

#[test]
fn tables_read_as_people_write_them() {
    let cases = [
        ("| d% | A |\n|-|-|\n| 01–50 | low |\n| **51-00** | high |", "d%", 100, "high"),
        ("> | `dice: 1d20\\|noform` | A |\n> |-|-|\n> | 1-10 | low |\n> | 11+ | high |", "1d20", 20, "high"),
        ("| HP | 7 |\n|-|-|\n| AC | 9 |\n\nRoll | A | B\n-|-|-\n1 | x | y\n2 | [[p\\|q]] | z", "1d2", 2, "[[p|q]]; z"),
        ("| Roll | A | | Roll | A |\n|-|-|-|-|-|\n| 1 | a | | 3 | c |\n| 2 | b | | 4 | d |", "1d4", 4, "d"),
        ("| Roll | A |\n|-|-|\n| 2-6 | a |\n| 7-12 | b |", "2d6", 7, "b"),
        ("| Roll | A |\n|-|-|\n| 0 or less | a |\n| 1 to 3 | b |", "1d4-1", -5, "a"),
        ("| d66 | A |\n|-|-|\n| 11-36 | a |\n| 41-66 | b |", "1d6*10+1d6", 66, "b"),
        ("| W10 | A |\n|-|-|\n| 1-9 | a |\n| 0 | b |", "w10", 10, "b"),
        ("| d6 | A |\n|-|-|\n| 1, 6 | a |\n| 2-5 | b |", "d6", 3, "b"),
        ("* * *\n- **1-5:** a\n- 6: b", "1d6", 5, "a"),
        ("Loot:\r\n1. a\r\n\r\n2. b\r\n   - more\r\nText\r\n- c", "1d2", 2, "b - more"),
    ];
    for (written, notation, total, row) in cases {
        let table = Table::first_in(written, None).expect(written);
        assert_eq!((table.notation.as_str(), table.row(total)), (notation, Some(row)));
    }
    assert_eq!(Table::first_in("| Roll | Lift |\n|-|-|\n| 5 | a |\n| 10 | b |\n| 20 | c |", None), None);
    assert_eq!(Table::first_in("Just text | with a bar.", None), None);
}

#[test]
fn a_heading_leads_to_its_own_table_and_no_other() {
    let note = "- Spring\n- Winter\n\n## Spring\nMild.\n\n## Winter\n### Days\n- snow\n\n**Nights:**\n- frost\n\n\
        ## Feats\n| Roll | Lift |\n|-|-|\n| 5 | a |\n| 10 | b |\n| 20 | c |\n\n| d2 | Quirk |\n|-|-|\n| 1-2 | hums |";
    let first_row = |heading: &str| Some(Table::first_in(note, Some(heading))?.row(1)?.to_owned());
    for (heading, row) in [("winter", "snow"), ("Nights", "frost"), ("quirk", "hums")] {
        assert_eq!(first_row(heading).as_deref(), Some(row));
    }
    for heading in ["Spring", "Lift", "Autumn"] {
        assert_eq!(first_row(heading), None, "{heading}");
    }
}

#[test]
fn dice_in_a_row_are_found_between_its_marks() {
    let cases = [
        ("1d6x1,000gp", "", "1d6*1000", "gp"),
        ("Strength 4d6kh3+1.", "Strength ", "4d6kh3+1", "."),
        ("d% coins", "", "d%", " coins"),
        ("_1d4_ rats", "_", "1d4", "_ rats"),
        ("`dice: 2d6` bats", "", "2d6", " bats"),
        ("Take 1d6!", "Take ", "1d6", "!"),
    ];
    for (row, before, dice, after) in cases {
        assert_eq!(pieces_of(row), [Piece::Text(before), Piece::Dice(dice.into()), Piece::Text(after)]);
    }
    assert_eq!(pieces_of("map_d6_old, 3d6x"), [Piece::Text("map_d6_old, 3d6x")]);
}
