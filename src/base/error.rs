//! The one error type. Its variant says who is at fault.

use std::fmt;

use super::refusal::{Ground, Refusal, Step};

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Error {
    /// The request is at fault.
    Refused(Box<Refusal>),
    /// The world has left the revision that a write was made for.
    Overtaken,
    /// Another process kept the save for longer than we wait.
    Busy(String),
    /// The caller has stopped waiting.
    Cancelled,
    /// The save's content cannot be trusted.
    Damaged(String),
    /// The save's file cannot be used: its disk failed or is full, or it cannot be opened.
    Storage(String),
    /// A cache in `index/` failed. The save is not affected.
    Index(String),
    /// Another file, a socket or the terminal failed.
    Io(String),
    /// The language model or its endpoint failed.
    Model(String),
    /// A fault of this program.
    Internal(String),
}

impl Error {
    pub fn is_refusal(&self) -> bool {
        matches!(self, Self::Refused(_))
    }

    /// `None` unless it is a refusal.
    pub fn ground(&self) -> Option<Ground> {
        if let Self::Refused(refusal) = self { Some(refusal.ground) } else { None }
    }

    /// Changes a refusal, and leaves a failure as it is.
    pub fn amended(self, amend: impl FnOnce(Refusal) -> Refusal) -> Self {
        match self {
            Self::Refused(refusal) => amend(*refusal).into(),
            failure => failure,
        }
    }

    pub fn internal(cause: impl fmt::Display) -> Self {
        Self::Internal(cause.to_string())
    }

    pub fn io(doing: impl fmt::Display, cause: impl fmt::Display) -> Self {
        Self::Io(format!("Cannot {doing}: {cause}"))
    }
}

impl From<Refusal> for Error {
    fn from(refusal: Refusal) -> Self {
        Self::Refused(Box::new(refusal))
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Refused(refusal) => return refusal.fmt(f),
            Self::Cancelled => "It was cancelled, and changed nothing.",
            Self::Overtaken => "The world changed in the meantime, so nothing was stored. Look again first.",
            Self::Busy(message)
            | Self::Damaged(message)
            | Self::Storage(message)
            | Self::Index(message)
            | Self::Io(message)
            | Self::Model(message)
            | Self::Internal(message) => message,
        })
    }
}

impl std::error::Error for Error {}

pub trait At<T> {
    /// Names the argument that a refusal is about, or the one around that: `"name"`, `("changes", 3)`.
    fn at(self, argument: impl Into<Step>) -> Result<T>;

    /// Names the file or setting that a refusal is about.
    fn of(self, source: impl fmt::Display) -> Result<T>;
}

impl<T> At<T> for Result<T> {
    fn at(self, argument: impl Into<Step>) -> Result<T> {
        self.map_err(|error| error.amended(|refusal| refusal.within(argument)))
    }

    fn of(self, source: impl fmt::Display) -> Result<T> {
        self.map_err(|error| error.amended(|refusal| refusal.within(Step::Source(source.to_string()))))
    }
}

/// An [`Error::Refused`]: `refusal!(at = "name", "It is {what}.", hint = "Choose another.")`. It may start with its
/// [`Ground`]. The cause and the hint are each formatted.
macro_rules! refusal {
    (@cause [$($cause:tt)*] $(, hint = $($hint:tt)+)?) => {
        $crate::base::refusal::Refusal::new(format!($($cause)*))$(.hint(format!($($hint)+)))?
    };
    (@cause [$($cause:tt)*] $next:tt $($rest:tt)*) => { $crate::base::error::refusal!(@cause [$($cause)* $next] $($rest)*) };
    ($($ground:ident,)? $cause:literal $($rest:tt)*) => {
        $crate::base::error::Error::from(
            $crate::base::error::refusal!(@cause [$cause] $($rest)*)$(.on($crate::base::refusal::Ground::$ground))?
        )
    };
    (at = $at:expr, $($rest:tt)*) => { $crate::base::error::refusal!($($rest)*).amended(|refusal| refusal.within($at)) };
}

/// Returns a [`refusal!`] from the enclosing function.
macro_rules! refuse {
    ($($refusal:tt)*) => { return Err($crate::base::error::refusal!($($refusal)*)) };
}

pub(crate) use {refusal, refuse};
