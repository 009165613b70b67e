//! Why a request was not carried out: the argument, the cause and the way out, each by itself.

use std::fmt;

#[derive(Debug, Default, Clone, PartialEq, Eq)]
pub struct Refusal {
    pub ground: Ground,
    /// Outermost first.
    pub path: Vec<Step>,
    pub cause: String,
    pub hint: String,
    /// What else is wrong with the same request.
    pub others: Vec<Refusal>,
}

#[derive(Debug, Default, Clone, Copy, PartialEq, Eq)]
pub enum Ground {
    #[default]
    Rule,
    /// It names something that is not there, or not in its view.
    NotFound,
    /// It runs into something outside its view. Even the refusal would tell of that.
    Unseen,
    /// A file is of no format that an import knows.
    UnknownFormat,
    /// An import would not fit in memory.
    TooLarge,
    /// The caller has asked for more than its share.
    Limited,
    /// It would take back what someone else wrote.
    Conflict,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Step {
    Argument(String),
    /// One of a list.
    Item(String, usize),
    /// A file or a setting.
    Source(String),
}

impl From<&str> for Step {
    fn from(argument: &str) -> Self {
        Self::Argument(argument.into())
    }
}

impl From<(&str, usize)> for Step {
    fn from((list, index): (&str, usize)) -> Self {
        Self::Item(list.into(), index)
    }
}

impl Refusal {
    pub fn new(cause: String) -> Self {
        Self { cause, ..Self::default() }
    }

    pub fn on(self, ground: Ground) -> Self {
        Self { ground, ..self }
    }

    pub fn hint(self, hint: String) -> Self {
        Self { hint, ..self }
    }

    pub fn within(mut self, outer: impl Into<Step>) -> Self {
        self.path.insert(0, outer.into());
        self
    }
}

/// `changes[3].name: It is blank. Give it a text.`, and a line for each of the others.
impl fmt::Display for Refusal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        const OTHERS_SHOWN: usize = 5;
        for (at, step) in self.path.iter().enumerate() {
            let joint = if at + 1 == self.path.len() { ": " } else { "." };
            match step {
                Step::Argument(name) => write!(f, "{name}{joint}")?,
                Step::Item(list, index) => write!(f, "{list}[{index}]{joint}")?,
                Step::Source(source) => write!(f, "{source}: ")?,
            }
        }
        f.write_str(&self.cause)?;
        if !self.hint.is_empty() {
            write!(f, " {}", self.hint)?;
        }
        for other in self.others.iter().take(OTHERS_SHOWN) {
            write!(f, "\n{other}")?;
        }
        match self.others.len().saturating_sub(OTHERS_SHOWN) {
            0 => Ok(()),
            more => write!(f, "\n{more} more are refused."),
        }
    }
}
