//! A turn of the server's own game master. It is tried as often as needed, and stored once, with its narration.

use std::collections::BTreeSet;

use super::batch::Batch;
use super::batch::run::Run;
use super::rolls::Tray;
use super::takebacks::{Start, undo_record_for_retelling};
use super::warnings::Warnings;
use crate::base::error::{Error, Result};
use crate::base::refusal::{Ground, Refusal};
use crate::campaign::grant::{Grant, Power};
use crate::campaign::handle::Campaign;
use crate::campaign::read::leaks::{Cleared, Sieve};
use crate::campaign::read::played::turn_summary;
use crate::campaign::read::public::Public;
use crate::campaign::read::reader::Reader;
use crate::campaign::read::throws::NewRoll;
use crate::model::{
    Entity, EntityId, Event, Game, Id, Link, Message, Occasion, Proceedings, Roll, Thread, Viewer, WorldId, limits,
    text,
};
use crate::search::{Searcher, Source};
use crate::store::{Author, Edit, Revised, Transaction};

/// A player's message.
#[derive(Debug, Clone, PartialEq)]
pub struct Attempt {
    pub character: Option<EntityId>,
    pub text: String,
}

#[derive(Clone, PartialEq)]
pub struct Asked {
    pub roll: NewRoll,
    pub secret: bool,
}

/// A turn so far.
#[derive(Default)]
pub struct Proposal {
    pub start: Start,
    pub thread: Thread,
    pub attempts: Vec<Attempt>,
    pub rolls: Vec<Asked>,
    pub batch: Batch,
}

/// What a proposal came to.
#[derive(Default)]
struct Enacted {
    asked: Vec<Result<Roll, Refusal>>,
    /// With those that the batch made.
    rolls: Vec<Roll>,
    touched: BTreeSet<EntityId>,
}

/// A world in which a proposal has taken place, and that is never stored.
pub struct Trial<'a> {
    before: &'a Reader<'a>,
    /// The game master's.
    pub after: &'a Reader<'a>,
    /// Its index is that of the stored world.
    pub searcher: &'a Searcher<'a>,
    enacted: Enacted,
}

impl Trial<'_> {
    /// For each of the proposal's rolls.
    pub fn asked(&self) -> &[Result<Roll, Refusal>] {
        &self.enacted.asked
    }

    /// All of the turn's, the secret ones too.
    pub fn rolls(&self) -> &[Roll] {
        &self.enacted.rolls
    }

    /// For judging `texts`, whose writer has read the `known` records.
    pub fn sieve(&self, texts: &[&str], known: &BTreeSet<(Source, u64)>) -> Result<Sieve<'_>> {
        let mut known = known.clone();
        known.extend(self.enacted.touched.iter().map(|id| (Source::Entity, id.0)));
        let last = self.before.data.last::<Event>()?.map(|event| event.id).unwrap_or_default();
        for event in self.after.data.scan::<Event>(last.next()..=Id::MAX)? {
            known.insert((Source::Event, event?.id.0));
        }
        let last = self.before.data.last::<Link>()?.map(|link| link.id).unwrap_or_default();
        for link in self.after.data.scan::<Link>(last.next()..=Id::MAX)? {
            known.insert((Source::Link, link?.id.0));
        }
        Sieve::new([self.before, self.after], self.searcher, texts, known)
    }

    pub fn for_narrator<T>(&self, read: impl FnOnce(&Public) -> Result<T>) -> Result<T> {
        Public::of(self.after.data, self.searcher, true, read)
    }
}

fn put_message(edit: &mut Edit, message: Message) -> Result<()> {
    let id = edit.next_id::<Message>()?;
    edit.put(&Message { id, created_at: edit.now(), ..message })
}

impl Asked {
    fn make(&self, edit: &mut Edit, tray: &mut Tray) -> Result<Result<Roll, Refusal>> {
        let mut made = tray.roll(edit, &self.roll, self.secret);
        // One who only enters the world with this ruling has no dice yet.
        if self.roll.by.is_some() && made.as_ref().is_err_and(|error| error.ground() == Some(Ground::NotFound)) {
            made = tray.roll(edit, &NewRoll { by: None, ..self.roll.clone() }, self.secret);
        }
        match made {
            Err(Error::Refused(refusal)) => Ok(Err(*refusal)),
            made => made.map(Ok),
        }
    }
}

impl Proposal {
    fn enact(&self, transaction: &mut Transaction, world: WorldId, seen: &Cleared, telling: &str) -> Result<Enacted> {
        self.start.go(transaction, world)?;
        transaction.author = Author::Referee;
        let (enacted, _) = transaction.revise(world, |edit| {
            let mut warnings = Warnings::default();
            let mut enacted = Enacted::default();
            let witnesses = Run::new(edit, &mut warnings, Grant::REFEREE).default_witnesses(&[])?;
            for attempt in &self.attempts {
                let voice = edit.data().get::<Entity>(attempt.character.unwrap_or_default())?;
                let message = Message {
                    speaker: voice.as_ref().map_or(Message::PLAYER, |own| &own.name).into(),
                    text: attempt.text.clone(),
                    witnesses: witnesses.clone(),
                    voice: voice.as_ref().map(|own| own.id),
                    is_masked: voice.is_some_and(|own| own.secret),
                    occasion: Occasion::Move(self.thread),
                    ..Message::default()
                };
                put_message(edit, message)?;
            }
            let mut tray = Tray::default();
            for asked in &self.rolls {
                enacted.asked.push(asked.make(edit, &mut tray)?);
            }
            enacted.rolls = tray.record(edit, &mut warnings)?.rolls;
            if !self.batch.is_empty() {
                let applied = Run::new(edit, &mut warnings, Grant::REFEREE).apply(&self.batch, &[])?.value;
                enacted.rolls.extend(applied.rolls);
                enacted.touched = applied.touched;
            }
            edit.put(&Game { seen: seen.as_str().into(), ..edit.data().game()? })?;
            let message = Message {
                speaker: Message::NARRATOR.into(),
                text: text::prefix(telling, limits::TEXT).into(),
                occasion: Occasion::Telling(edit.revision()),
                ..Message::default()
            };
            put_message(edit, message)?;
            Ok(Revised {
                value: enacted,
                summary: turn_summary(self.attempts.first().map(|first| first.text.as_str())),
            })
        })?;
        Ok(enacted)
    }
}

impl Campaign {
    fn rehearse<T>(
        &self,
        world: WorldId,
        write: impl FnOnce(&mut Transaction) -> Result<Enacted>,
        read: impl FnOnce(&Trial) -> Result<T>,
    ) -> Result<T> {
        self.grant.require(Power::Administer)?;
        self.search(world, &Viewer::GameMaster, |before, stored| {
            self.store.rehearse(|transaction| {
                let enacted = write(transaction)?;
                let after = Reader::game_master(transaction.snapshot().world(world)?);
                after.beside(stored, |after, searcher| read(&Trial { before, after, searcher, enacted }))
            })
        })
    }

    /// In the trial, the turn is the last one, and its narration is empty.
    pub fn try_turn<T>(
        &self,
        world: WorldId,
        proposal: &Proposal,
        read: impl FnOnce(&Trial) -> Result<T>,
    ) -> Result<T> {
        self.rehearse(world, |transaction| proposal.enact(transaction, world, &Cleared::default(), ""), read)
    }

    /// The world without what the scribe made of the last turn.
    pub fn try_retelling<T>(&self, world: WorldId, read: impl FnOnce(&Public) -> Result<T>) -> Result<T> {
        let write =
            |transaction: &mut Transaction| undo_record_for_retelling(transaction, world).map(|()| Enacted::default());
        self.rehearse(world, write, |trial| trial.for_narrator(read))
    }

    /// Fails with [`Error::Overtaken`] if the ruling no longer fits, or its dice are no longer the `rolls` that were told.
    pub fn play_turn(
        &self,
        world: WorldId,
        proposal: &Proposal,
        (rolls, seen): (&[Roll], &Cleared),
        telling: &str,
        proceedings: &Proceedings,
    ) -> Result<()> {
        self.write(|transaction| {
            match proposal.enact(transaction, world, seen, telling) {
                Ok(enacted) if enacted.rolls == rolls => transaction.put_proceedings(world, proceedings),
                Err(error) if !error.is_refusal() || error.ground() == Some(Ground::Conflict) => Err(error),
                // A refusal would quote the ruling.
                _ => Err(Error::Overtaken),
            }
        })
    }

    /// For those that ended without a write.
    pub fn keep_proceedings(&self, world: WorldId, proceedings: &Proceedings) -> Result<()> {
        self.write(|transaction| transaction.put_proceedings(world, proceedings))
    }

    pub fn for_the_public<T>(&self, world: WorldId, read: impl FnOnce(&Public) -> Result<T>) -> Result<T> {
        self.search(world, &Viewer::Players, |reader, searcher| Public::of(reader.data, searcher, false, read))
    }
}
