//! CSV and TSV as spreadsheets save them: a document for each row.

use serde_json::Value;

use super::numbers::Numbers;
use super::sink::Sink;
use super::{chat, note};
use crate::base::error::{Result, refusal, refuse};
use crate::exchange::document::{Document, file_stem};
use crate::exchange::report::Action;
use crate::exchange::words::{self, Sense};
use crate::model::text;

/// The head is among so many rows. Those above it are titles.
const TOP: usize = 30;

type Row = Vec<String>;

fn rows(text: &str, separator: u8) -> impl Iterator<Item = csv::Result<(u64, Row)>> {
    let reader =
        csv::ReaderBuilder::new().delimiter(separator).has_headers(false).flexible(true).from_reader(text.as_bytes());
    reader.into_records().map(|record| {
        let record = record?;
        Ok((
            record.position().map_or(0, csv::Position::line),
            record.iter().map(|cell| cell.trim().to_owned()).collect(),
        ))
    })
}

fn filled(row: &Row) -> usize {
    row.iter().filter(|cell| !cell.is_empty()).count()
}

fn is_known(cell: &str) -> bool {
    use Sense::*;
    words::meaning(cell).has_any(&[NameKey, KindKey, TextKey, PlaceKey, RoleKey, StatusKey, PersonKey])
}

fn first_column(head: &Row) -> Option<usize> {
    head.iter().position(|cell| !["id", "i", ""].contains(&text::words(cell).concat().as_str()))
}

/// A column of names is called so, or after what it lists.
fn name_column(head: &Row) -> Option<usize> {
    let column = |fits: &dyn Fn(&String) -> bool| head.iter().position(fits);
    let listing = first_column(head).filter(|&at| words::meaning(&head[at]).kind().is_some());
    let ends_so = column(&|cell| text::words(cell).last().is_some_and(|last| words::meaning(last).has(Sense::NameKey)));
    // "Province name" is that of the column "Province".
    let is_of_another =
        |at: usize| head.iter().any(|other| *other != head[at] && !other.is_empty() && head[at].starts_with(other));
    column(&|cell| words::meaning(cell).has(Sense::NameKey) && !cell.eq_ignore_ascii_case("title"))
        .or(ends_so.filter(|&at| listing.is_none() || !is_of_another(at)))
        .or(ends_so.and(listing))
}

struct Layout {
    separator: u8,
    /// How many rows come before the head.
    above: usize,
    head: Row,
}

/// The first row that has known words and is not much narrower than those below.
fn layout(text: &str) -> Option<Layout> {
    let with = |separator: u8| {
        let top: Vec<Row> = rows(text, separator).take(TOP).flatten().map(|(_, row)| row).collect();
        let (widest, most_known) =
            (top.iter().map(filled).max()?, |row: &Row| row.iter().filter(|cell| is_known(cell)).count());
        let is_wide = |row: &Row| filled(row) > widest / 2 || filled(row) > 1 && most_known(row) > 0;
        let named = top.iter().position(|row| is_wide(row) && most_known(row) > 0 && filled(row) >= widest.min(3));
        let above = named
            .filter(|&at| name_column(&top[at]).is_some() || most_known(&top[at]) > 1)
            .or_else(|| top.iter().position(is_wide))?;
        let alike = top[above..].iter().filter(|row| row.len() == top[above].len() && row.len() > 1).count();
        Some((
            (most_known(&top[above]), alike, filled(&top[above])),
            Layout { separator, above, head: top[above].clone() },
        ))
    };
    b"|\t;,".iter().filter_map(|&separator| with(separator)).max_by_key(|(score, _)| *score).map(|(_, layout)| layout)
}

/// For a file whose name does not say so. Excel saves "Unicode text" with tabs.
pub fn looks_like_one(text: &str) -> bool {
    let start = &text[..text.floor_char_boundary(64 << 10)];
    layout(start).is_some_and(|Layout { head, separator, above }| {
        let below: Vec<Row> = rows(start, separator).skip(above + 1).take(TOP).flatten().map(|(_, row)| row).collect();
        // An editor may trim the tabs at a line's end.
        let least = if separator == b'\t' { 2 } else { head.len() };
        let fits = |row: &Row| (least..=head.len()).contains(&row.len()) || filled(row) == 0;
        let is_even = !below.is_empty() && below.iter().all(fits);
        separator != b'|'
            && is_even
            && above < 5
            && filled(&head) > 1
            && head.iter().any(|cell| words::meaning(cell).has(Sense::NameKey))
    })
}

pub fn read(text: &str, sink: &mut dyn Sink) -> Result<&'static str> {
    let Layout { separator, above, head } = layout(text).ok_or_else(|| refusal!("It is a sheet without any row."))?;
    let invalid = |cause: csv::Error| refusal!("It is not a valid sheet: {cause}.");
    if let Some(columns) = chat::Columns::of(&head) {
        return columns.read(rows(text, separator).skip(above + 1).map(|row| Ok(row.map_err(invalid)?.1)), sink);
    }
    let numbers = Numbers::in_sheet(rows(text, separator).flatten().flat_map(|(_, row)| row), separator);
    if let Some(doubt) = &numbers.doubt {
        let path = sink.path().to_owned();
        sink.report().warn(format!(
            "{path} does not show how it writes decimals, so \"{doubt}\" was read as {}.",
            numbers.plain(doubt)
        ));
    }
    let names = name_column(&head).or(first_column(&head)).unwrap_or(0);
    if name_column(&head).is_none() {
        let (path, column) = (sink.path().to_owned(), head.get(names).cloned().unwrap_or_default());
        sink.report().remark(
            Action::Note,
            path,
            format_args!(
                "its head is \"{}\", and the column \"{column}\" was taken for the names",
                text::clip(&head.join(", "), 60)
            ),
        );
    }
    let mut groups = vec![file_stem(sink.path()).to_owned()];
    groups.extend(
        head.get(names)
            .filter(|column| words::tokens(column).iter().any(|token| token.senses.kind().is_some()))
            .cloned(),
    );
    for (at, row) in rows(text, separator).enumerate() {
        let (line, row) = row.map_err(invalid)?;
        if row.iter().any(|cell| {
            cell.len() > 2_000 && cell.lines().filter(|line| line.contains(char::from(separator))).count() > 50
        }) && text.matches('"').count() % 2 == 1
        {
            refuse!("Line {line} opens a quotation mark that is never closed, so its columns cannot be told apart.");
        }
        if filled(&row) == 0 || at == above || row == head || is_wrapping(&row) {
            continue;
        }
        if at < above {
            let title = text::clip(row.join(" ").trim(), 60).into_owned();
            sink.skipped(&format!("line {line}"), &format!("\"{title}\" is above the head"));
            groups.insert(0, title);
        } else if is_total(&row) {
            sink.skipped(&format!("line {line}"), "it adds up other rows");
        } else if at == above + 1 && gives_units(&row, names) {
            sink.skipped(&format!("line {line}"), "it gives the columns' units");
        } else {
            sink.document(document(&head, row, names, &groups, &numbers))?;
        }
    }
    Ok("a sheet")
}

/// Excel's line that names the separator, or the fence around a sheet that was copied from a chat.
fn is_wrapping(row: &Row) -> bool {
    row.first()
        .is_some_and(|cell| cell.to_lowercase().starts_with("sep=") || cell.starts_with("```") && filled(row) == 1)
}

fn is_total(row: &Row) -> bool {
    let mut cells = row.iter().filter(|cell| !cell.is_empty());
    cells.next().is_some_and(|label| words::meaning(label).has(Sense::Total))
        && filled(row) > 1
        && cells.all(|cell| cell.contains(|c: char| c.is_ascii_digit()) && text::words(cell).len() <= 3)
}

/// It names nobody, and has only cells such as "gp", "(ft)" or "-".
fn gives_units(row: &Row, names: usize) -> bool {
    const LONGEST: usize = 8;
    let is_unit = |cell: &String| cell.chars().count() <= LONGEST && !cell.contains(char::is_numeric);
    row.get(names).is_none_or(|name| ["", "-"].contains(&name.as_str())) && row.iter().all(is_unit)
}

fn document(head: &Row, row: Row, names: usize, groups: &[String], numbers: &Numbers) -> Document {
    let name = row.get(names).cloned().unwrap_or_default();
    let mut document = Document { groups: groups.into(), ..Document::named(&name) };
    // A separator too many has shifted the cells, and a secret one may now be under any later head.
    if row.iter().skip(head.len()).any(|cell| !cell.is_empty()) {
        document.secret = Some("its row having more cells than the head".into());
    }
    for (at, cell) in row.into_iter().enumerate().filter(|(at, cell)| *at != names && !cell.is_empty()) {
        let column = head.get(at).filter(|column| !column.is_empty());
        let mut key = column.map_or_else(|| format!("Column {}", at + 1), |column| text::one_line(column));
        if document.fields.contains_key(&key) {
            key = format!("{key} ({})", at + 1);
        }
        document.fields.insert(key, Value::from(note::with_wikilinks(&numbers.plain(&cell))));
    }
    document
}
