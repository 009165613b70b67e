//! Printing to the terminal.

use std::io::Write;

use crate::base::error::{Error, Result};

/// Prints a line of a command's result. A reader that has had enough, such as `head`, is no failure.
pub fn say(line: impl std::fmt::Display) -> Result<()> {
    match writeln!(std::io::stdout(), "{}", printable(line)) {
        Err(cause) if cause.kind() != std::io::ErrorKind::BrokenPipe => Err(Error::io("print", cause)),
        _ => Ok(()),
    }
}

/// Prints a line that is not part of the result.
pub fn tell(line: impl std::fmt::Display) {
    let _ = writeln!(std::io::stderr(), "{}", printable(line));
}

/// Stored text must not steer the terminal.
pub fn printable(line: impl std::fmt::Display) -> String {
    line.to_string().replace(|c: char| c.is_control() && c != '\n', "\u{fffd}")
}
