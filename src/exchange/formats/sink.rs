//! What the readers of all formats share.

use crate::base::error::Result;
use crate::campaign::Contents;
use crate::exchange::decode::Json;
use crate::exchange::document::{Chat, Document};
use crate::exchange::report::Report;

/// Where a reader puts what it finds in one file.
pub trait Sink {
    /// The file, within what was given to `import`.
    fn path(&self) -> &str;
    fn report(&mut self) -> &mut Report;
    fn document(&mut self, document: Document) -> Result<()>;
    /// A title that no other has, if the user wants this one of a file's `count` conversations.
    fn choose_chat(&mut self, title: &str, id: &str, count: usize) -> Option<String>;
    fn chat(&mut self, chat: Chat);
    /// A whole world of our own export.
    fn world(&mut self, contents: Contents) -> Result<()>;
    /// What a card or a book calls itself, and says of its world.
    fn introduce(&mut self, name: &str, description: &str);

    fn skipped(&mut self, part: &str, reason: &str) {
        let source = if part.is_empty() { self.path().to_owned() } else { format!("{}, {part}", self.path()) };
        self.report().skipped(source, reason);
    }
}

/// A record, and where it is in its file.
pub struct Record<'a> {
    pub unit: &'static str,
    pub number: usize,
    pub json: Json<'a>,
}

impl Record<'_> {
    pub fn place(&self) -> String {
        format!("{} {}", self.unit, self.number)
    }
}
