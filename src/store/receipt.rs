//! The answers that retried calls get.

use serde::{Deserialize, Serialize};

use super::codec::decode;
use super::kind::RecordKind;
use super::read::WorldData;
use super::write::Transaction;
use crate::base::error::{Error, Result};
use crate::model::{Entity, EntityId, RevisionId, WorldId};

/// A hash of the arguments that a call gave.
pub type Fingerprint = [u8; 32];

/// An answer repeats the entities that its call changed. Their long texts are not stored again.
#[derive(Serialize, Deserialize)]
pub(super) struct Receipt {
    /// `None` if it is from format 1, and matches by its `requestId` alone.
    pub fingerprint: Option<Fingerprint>,
    pub answer: Vec<Piece>,
}

#[derive(Serialize, Deserialize)]
pub(super) enum Piece {
    Literal(String),
    /// An entity's text as the call's revision left it, as a JSON string.
    Quote(EntityId, Text),
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub(super) enum Text {
    Description,
    GmNotes,
}

impl Text {
    fn of(self, entity: &Entity) -> String {
        serde_json::Value::from(match self {
            Self::Description => entity.description.as_str(),
            Self::GmNotes => entity.gm_notes.as_str(),
        })
        .to_string()
    }
}

/// A shorter answer or text is stored as it is.
const WORTH_QUOTING: usize = 200;

impl Receipt {
    fn new(fingerprint: Fingerprint, answer: &str, changed: &[Entity]) -> Self {
        let mut quotes = Vec::new();
        for entity in changed {
            for text in [Text::Description, Text::GmNotes] {
                let quoted = text.of(entity);
                if quoted.len() >= WORTH_QUOTING {
                    let places = memchr::memmem::find_iter(answer.as_bytes(), &quoted);
                    quotes.extend(places.map(|at| (at..at + quoted.len(), entity.id, text)));
                }
            }
        }
        quotes.sort_by_key(|(place, ..)| place.start);
        let mut pieces = Vec::new();
        let mut done = 0;
        for (place, entity, text) in quotes {
            if place.start >= done {
                pieces.extend([Piece::Literal(answer[done..place.start].into()), Piece::Quote(entity, text)]);
                done = place.end;
            }
        }
        pieces.push(Piece::Literal(answer[done..].into()));
        Self { fingerprint: Some(fingerprint), answer: pieces }
    }
}

impl WorldData<'_> {
    /// What was asked and answered under a `requestId`, if its write still stands.
    pub fn receipt(self, request: &str) -> Result<Option<(Option<Fingerprint>, String)>> {
        for row in self.source.receipts(self.id.0, request)?.rev() {
            let (revision, bytes) = row?;
            let revision = RevisionId(revision);
            if !self.require_revision(revision)?.abandoned {
                let receipt: Receipt = decode(&bytes)?;
                return Ok(Some((receipt.fingerprint, self.spelled_out(receipt.answer, revision)?)));
            }
        }
        Ok(None)
    }

    fn spelled_out(self, pieces: Vec<Piece>, revision: RevisionId) -> Result<String> {
        let mut answer = String::new();
        for piece in pieces {
            answer += &match piece {
                Piece::Literal(text) => text,
                Piece::Quote(id, text) => match self.entity_at(id, revision)? {
                    Some(entity) => text.of(&entity),
                    None => return Err(Error::Damaged(format!("a receipt quotes entity {id}, which is missing"))),
                },
            };
        }
        Ok(answer)
    }
}

impl Transaction<'_> {
    /// The receipt lapses while `revision` is undone. That is the head, or the first revision.
    pub fn put_receipt(
        &mut self,
        world: WorldId,
        revision: RevisionId,
        request: &str,
        fingerprint: Fingerprint,
        answer: &str,
    ) -> Result<()> {
        let data = self.snapshot().world(world)?;
        let mut changed = Vec::new();
        if answer.len() >= WORTH_QUOTING {
            for (key, _) in data.step(revision)?.patches.iter().filter(|(key, _)| key.kind == RecordKind::Entity) {
                changed.extend(data.get::<Entity>(EntityId(key.id))?);
            }
        }
        self.tables.put_receipt((world.0, request, revision.0), &Receipt::new(fingerprint, answer, &changed))
    }
}
