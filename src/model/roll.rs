//! Dice as they fell.

use std::fmt;
use std::ops::RangeInclusive;

use serde::{Deserialize, Serialize};

use super::text;
use crate::base::pattern::pattern;

#[derive(Debug, Default, Clone, PartialEq, Serialize, Deserialize)]
pub struct Roll {
    pub notation: String,
    pub reason: String,
    /// In the order rolled.
    pub dice: Vec<Die>,
    /// `None` if the dice left it without one, as in a division by zero.
    pub total: Option<i64>,
    pub against: Option<Comparison>,
    pub roller: Roller,
    /// It stays so when its event is revealed.
    pub is_secret: bool,
    pub table: Option<TableResult>,
}

#[derive(Debug, Default, Clone, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct TableResult {
    pub name: String,
    /// The row, with the outcomes of its links and dice.
    pub result: String,
}

#[derive(Debug, Default, Clone, PartialEq, Serialize, Deserialize)]
pub enum Roller {
    #[default]
    GameMaster,
    /// With the name that the player's character had, which is empty if that is a secret.
    Seat(String),
    /// The game master, for the character of this name.
    Character(String),
    /// The same for one whom players could not see. No sentence names it, and only the game master's view has it.
    Unseen(String),
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Die {
    /// `None` in a roll from format 2, which did not keep them.
    pub faces: Option<Faces>,
    /// With all that it compounded.
    pub value: i64,
    pub fate: Fate,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Fate {
    Kept,
    Dropped,
    Rerolled,
}

/// How an outcome introduces the dice of each fate.
const FATES: [(Fate, &str); 3] = [(Fate::Kept, ""), (Fate::Dropped, "dropped "), (Fate::Rerolled, "rerolled ")];

impl Roll {
    /// `None` if it was against nothing.
    pub fn success(&self) -> Option<bool> {
        Some(self.against?.holds(self.total?))
    }

    /// Empty if it was made for no character.
    pub fn by(&self) -> &str {
        match &self.roller {
            Roller::GameMaster => "",
            Roller::Seat(name) | Roller::Character(name) | Roller::Unseen(name) => name,
        }
    }

    pub fn is_from_a_seat(&self) -> bool {
        matches!(self.roller, Roller::Seat(_))
    }

    /// Whether its reason can stand before the result, where it could neither pass for that nor push it out of sight.
    pub fn has_plain_reason(&self) -> bool {
        !self.is_from_a_seat()
            && self.reason.len() <= 120
            && !self.reason.contains([':', '：', '꞉', '∶', '='])
            && text::quotable(&self.reason) == self.reason
    }

    /// For a line that may be cut: no padding of its notation pushes the result out of sight.
    pub fn in_short(&self) -> String {
        Self { notation: text::clip(&self.notation, 40).into(), ..self.clone() }.to_string()
    }

    /// Who rolled, as its sentence starts.
    pub fn opening(&self) -> String {
        match &self.roller {
            Roller::GameMaster | Roller::Unseen(_) => "Rolled".into(),
            Roller::Seat(name) if name.is_empty() => "A player rolled".into(),
            Roller::Seat(name) | Roller::Character(name) => format!("{name} rolled"),
        }
    }

    /// What comes before a reason that is quoted.
    pub fn reason_label(&self) -> &'static str {
        if self.is_from_a_seat() { "The player's reason" } else { "The reason" }
    }

    /// `13 (3, 6, 4; dropped 3), a success against >=12`.
    pub fn outcome(&self) -> String {
        let mut parts = Vec::new();
        for (fate, label) in FATES {
            let dice = self.dice.iter().filter(|die| die.fate == fate);
            let values: Vec<String> = dice.map(|die| die.value.to_string()).collect();
            if !values.is_empty() {
                parts.push(format!("{label}{}", values.join(", ")));
            }
        }
        let mut outcome = self.total.map_or("no total".into(), |total| total.to_string());
        if !parts.is_empty() {
            outcome += &format!(" ({})", parts.join("; "));
        }
        if let Some((against, success)) = self.against.zip(self.success()) {
            outcome += &format!(", a {} against {against}", if success { "success" } else { "failure" });
        }
        if let Some(TableResult { name, result }) = &self.table {
            outcome += &format!(", which on “{}” is “{}”", text::quotable(name), text::quotable(result));
        }
        outcome
    }

    /// From format 2 or its exports, which kept only the words of [`Self::outcome`].
    pub fn from_words(notation: &str, reason: &str, outcome: &str, by: &str) -> Option<Self> {
        let found = pattern!(r"^(-?\d+)(?: \((.*)\))?(?:, a \w+ against (.*))?$").captures(outcome)?;
        let mut dice = Vec::new();
        for part in found.get(2).into_iter().flat_map(|parts| parts.as_str().split("; ")) {
            let (fate, label) = FATES.into_iter().rfind(|(_, label)| part.starts_with(label))?;
            for value in part[label.len()..].split(", ") {
                dice.push(Die { faces: None, value: value.parse().ok()?, fate });
            }
        }
        Some(Self {
            notation: notation.into(),
            reason: reason.into(),
            dice,
            total: Some(found[1].parse().ok()?),
            against: found.get(3).and_then(|against| Comparison::read(against.as_str())),
            roller: if by.is_empty() { Roller::GameMaster } else { Roller::Seat(by.into()) },
            ..Self::default()
        })
    }
}

/// One line. Any reason that is not plain comes last and in quotes.
impl fmt::Display for Roll {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { notation, reason, .. } = self;
        let opening = self.opening();
        let outcome = self.outcome();
        if reason.is_empty() {
            write!(f, "{opening} {notation}: {outcome}")
        } else if self.has_plain_reason() {
            write!(f, "{opening} {notation} for {reason}: {outcome}")
        } else {
            write!(f, "{opening} {notation}: {outcome}. {}: “{}”", self.reason_label(), text::quotable(reason))
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Faces {
    Numbered(i64),
    Fudge,
}

impl Faces {
    pub fn range(self) -> RangeInclusive<i64> {
        match self {
            Self::Numbered(sides) => 1..=sides,
            Self::Fudge => -1..=1,
        }
    }
}

impl fmt::Display for Faces {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Numbered(sides) => write!(f, "d{sides}"),
            Self::Fudge => f.write_str("dF"),
        }
    }
}

/// Read literally: `<3` is 1 and 2.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Comparison {
    AtLeast(i64),
    AtMost(i64),
    Above(i64),
    Below(i64),
    Exactly(i64),
}

impl Comparison {
    /// As it is displayed.
    pub fn read(written: &str) -> Option<Self> {
        let number = written.trim_start_matches(['<', '>', '=']).parse::<i32>().ok()?.into();
        let all = [Self::AtLeast, Self::AtMost, Self::Above, Self::Below, Self::Exactly];
        all.into_iter().map(|relation| relation(number)).find(|own| own.to_string() == written)
    }

    pub fn passing(self) -> RangeInclusive<i64> {
        match self {
            Self::AtLeast(number) => number..=i64::MAX,
            Self::AtMost(number) => i64::MIN..=number,
            Self::Above(number) => number + 1..=i64::MAX,
            Self::Below(number) => i64::MIN..=number - 1,
            Self::Exactly(number) => number..=number,
        }
    }

    pub fn holds(self, value: i64) -> bool {
        self.passing().contains(&value)
    }
}

impl fmt::Display for Comparison {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::AtLeast(number) => write!(f, ">={number}"),
            Self::AtMost(number) => write!(f, "<={number}"),
            Self::Above(number) => write!(f, ">{number}"),
            Self::Below(number) => write!(f, "<{number}"),
            Self::Exactly(number) => write!(f, "={number}"),
        }
    }
}
