//! The one error type. Its variant says who is at fault, and its message the cause and the way out.

use std::fmt;

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Error {
    /// The request breaks a rule.
    Refused(String),
    /// The request names something that is not there, or not in its view.
    NotFound(String),
    /// A file is of no format that an import knows.
    UnknownFormat(String),
    /// An import would not fit in memory.
    TooLarge(String),
    /// The world has left the revision that a write was made for.
    Overtaken,
    /// Another process kept the save for longer than we wait.
    Busy(String),
    /// One seat at the table has asked for more than its share.
    Limited(String),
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
    /// A fault of this program.
    Internal(String),
}

impl Error {
    /// Whether the request is at fault.
    pub fn is_refusal(&self) -> bool {
        matches!(
            self,
            Self::Refused(_) | Self::NotFound(_) | Self::UnknownFormat(_) | Self::TooLarge(_) | Self::Limited(_)
        )
    }

    /// Changes a refusal's message, and leaves a failure as it is.
    pub fn reworded(self, reword: impl FnOnce(String) -> String) -> Self {
        match self {
            Self::Refused(message) => Self::Refused(reword(message)),
            Self::NotFound(message) => Self::NotFound(reword(message)),
            Self::UnknownFormat(message) => Self::UnknownFormat(reword(message)),
            Self::TooLarge(message) => Self::TooLarge(reword(message)),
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

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Cancelled => "It was cancelled, and changed nothing.",
            Self::Overtaken => "The world changed in the meantime, so nothing was stored. Look again first.",
            Self::Refused(message)
            | Self::UnknownFormat(message)
            | Self::TooLarge(message)
            | Self::NotFound(message)
            | Self::Busy(message)
            | Self::Limited(message)
            | Self::Damaged(message)
            | Self::Storage(message)
            | Self::Index(message)
            | Self::Io(message)
            | Self::Internal(message) => message,
        })
    }
}

impl std::error::Error for Error {}

pub trait At<T> {
    /// Names the argument that a refusal is about.
    fn at(self, argument: impl fmt::Display) -> Result<T>;

    /// Turns a refusal of `name` into one of `changes[3].name`.
    fn within(self, argument: impl fmt::Display) -> Result<T>;
}

impl<T> At<T> for Result<T> {
    fn at(self, argument: impl fmt::Display) -> Result<T> {
        self.map_err(|error| error.reworded(|message| format!("{argument}: {message}")))
    }

    fn within(self, argument: impl fmt::Display) -> Result<T> {
        self.map_err(|error| error.reworded(|message| format!("{argument}.{message}")))
    }
}

/// An [`Error::Refused`] with a formatted message.
macro_rules! refusal {
    ($($message:tt)*) => { $crate::base::error::Error::Refused(format!($($message)*)) };
}

/// Returns a [`refusal!`] from the enclosing function.
macro_rules! refuse {
    ($($message:tt)*) => { return Err($crate::base::error::refusal!($($message)*)) };
}

/// An [`Error::NotFound`] with a formatted message.
macro_rules! not_found {
    ($($message:tt)*) => { $crate::base::error::Error::NotFound(format!($($message)*)) };
}

pub(crate) use {not_found, refusal, refuse};
