//! A world as players know it. Only their view can make one, so whatever takes one cannot be given a secret.

use super::leaks::Cleared;
use super::reader::Reader;
use crate::base::error::Result;
use crate::model::{Id, Message, MessageId, View, Viewer};
use crate::search::Searcher;
use crate::store::{Index, WorldData};

pub struct Public<'a> {
    reader: &'a Reader<'a>,
    searcher: &'a Searcher<'a>,
}

/// The two parts of the transcript that the scribe reads apart.
#[derive(Clone, Copy, PartialEq)]
pub enum Unread {
    Play,
    ImportedChat,
}

impl Public<'_> {
    /// `other` only lends its index.
    pub(in crate::campaign) fn of<T>(
        data: WorldData,
        other: &Searcher,
        has_witnesses: bool,
        read: impl FnOnce(&Public) -> Result<T>,
    ) -> Result<T> {
        let reader = Reader::in_view(data, View { has_witnesses, ..View::new(Viewer::Players) })?;
        reader.beside(other, |reader, searcher| read(&Public { reader, searcher }))
    }

    pub fn reader(&self) -> &Reader<'_> {
        self.reader
    }

    pub fn searcher(&self) -> &Searcher<'_> {
        self.searcher
    }

    /// Of the last turn.
    pub fn seen(&self) -> Result<Cleared> {
        Ok(Cleared(self.reader.data.game()?.seen))
    }
}

impl Reader<'_> {
    /// Oldest first. They are all public.
    pub fn unread(&self, part: Unread) -> Result<impl Iterator<Item = Result<Message>> + '_> {
        let ids = self.data.ids_under(Index::Unread.of(part as u64), "", MessageId::ALL)?;
        Ok(ids.filter_map(|id| id.and_then(|id| self.message(id)).transpose()))
    }

    pub fn unread_count(&self, part: Unread) -> Result<u64> {
        self.data.count(Index::Unread.of(part as u64))
    }
}
