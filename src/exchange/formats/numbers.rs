//! Numbers as a sheet writes them: `1.200` is a thousand times more in Berlin than in Boston.

use std::borrow::Cow;

use crate::base::pattern::pattern;

pub struct Numbers {
    has_decimal_comma: bool,
    /// A cell that can be read in two ways, in a sheet that does not show which.
    pub doubt: Option<String>,
}

fn fits(cell: &str, has_decimal_comma: bool) -> bool {
    match has_decimal_comma {
        true => pattern!(r"^-?(?:[1-9][0-9]{0,2}(?:[. '\u{a0}\u{202f}][0-9]{3})+|[0-9]+)(?:,[0-9]+)?$").is_match(cell),
        false => {
            pattern!(r"^-?(?:[1-9][0-9]{0,2}(?:[, '\u{a0}\u{202f}][0-9]{3})+|[0-9]+)(?:\.[0-9]+)?$").is_match(cell)
        }
    }
}

impl Numbers {
    /// By the cells that fit only one way, and else by the separator, which follows from it in spreadsheets.
    pub fn in_sheet(cells: impl Iterator<Item = String>, separator: u8) -> Self {
        let (mut commas, mut points, mut either) = (0, 0, None);
        for cell in cells.filter(|cell| cell.contains(['.', ','])) {
            match (fits(&cell, true), fits(&cell, false)) {
                (true, true) => _ = either.get_or_insert(cell),
                (comma, point) => (commas, points) = (commas + usize::from(comma), points + usize::from(point)),
            }
        }
        let is_told = (commas > 0) != (points > 0) || commas == 0 && b",;".contains(&separator);
        let has_decimal_comma = if commas == points { separator == b';' } else { commas > points };
        Self { has_decimal_comma, doubt: either.filter(|_| !is_told) }
    }

    /// A number as JSON writes it, and any other cell as it is.
    pub fn plain<'a>(&self, cell: &'a str) -> Cow<'a, str> {
        // East Asian keyboards type wide digits.
        let narrow = |c: char| char::from_digit(u32::from(c).wrapping_sub('０'.into()), 10).unwrap_or(c);
        let number: String = cell.chars().map(narrow).collect();
        if !fits(&number, self.has_decimal_comma) {
            return cell.into();
        }
        let decimal = if self.has_decimal_comma { ',' } else { '.' };
        let kept = number.chars().filter(|&c| c.is_ascii_digit() || c == '-' || c == decimal);
        kept.map(|c| if c == decimal { '.' } else { c }).collect()
    }
}

#[test]
fn other_digits_are_not_lost() {
    let numbers = Numbers { has_decimal_comma: false, doubt: None };
    assert_eq!(["１２", "٧", "1,200"].map(|cell| numbers.plain(cell)), ["12", "٧", "1200"]);
}
