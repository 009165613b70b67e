//! The server's own game master: one turn at a time in each world, and the scribe behind it.

use std::collections::HashMap;
use std::sync::{Arc, Condvar, Mutex, PoisonError};
use std::time::{Duration, Instant};

use serde_json::Value;

use super::prompt::Prompt;
use super::scribe::{self, Scribe};
use super::sitting::Sitting;
use super::turn::{Order, Sign};
use crate::base::cancel::Cancel;
use crate::base::error::{Error, Result};
use crate::base::locked::locked;
use crate::campaign::{Campaign, Reader, Unread, WorldFields};
use crate::llm::{BYTES_PER_TOKEN, Bounds, Form, Model, Request};
use crate::model::{Viewer, WorldId};

/// After one turn, the scribe makes at most so many records and recaps. `scribe` works off a longer backlog.
const STEPS_A_TURN: usize = 4;

pub struct Host {
    /// The game master's.
    campaign: Campaign,
    model: Box<dyn Model>,
    timeout: Duration,
    /// Ends all work.
    closing: Cancel,
    turns: Mutex<HashMap<WorldId, Arc<Mutex<()>>>>,
    /// The worlds in which the scribe is at work, and how many steps it has left there.
    scribes: Mutex<HashMap<WorldId, usize>>,
    scribe_has_ended: Condvar,
}

impl Host {
    pub fn new(campaign: Campaign, model: impl Model + 'static, timeout: Duration) -> Arc<Self> {
        let (closing, turns, scribes, scribe_has_ended) = Default::default();
        Arc::new(Self { campaign, model: Box::new(model), timeout, closing, turns, scribes, scribe_has_ended })
    }

    fn turn_of(&self, world: WorldId) -> Arc<Mutex<()>> {
        locked(&self.turns).entry(world).or_default().clone()
    }

    fn bounds(&self, cancel: &Cancel) -> Bounds {
        Bounds { cancel: cancel.clone(), deadline: Some(Instant::now() + self.timeout) }
    }

    pub fn room(&self) -> usize {
        self.model.room()
    }

    /// What a turn can be stopped with. Closing stops it too.
    pub fn new_cancel(&self) -> Cancel {
        self.closing.child()
    }

    /// Runs work that asks the model, and logs it if it fails. If it succeeds, it has stored its own log.
    fn sit<T>(
        &self,
        world: WorldId,
        title: &str,
        cancel: &Cancel,
        work: impl FnMut(&mut Sitting) -> Result<T>,
    ) -> Result<T> {
        let mut sitting = Sitting::new(&*self.model, self.bounds(cancel), title);
        let outcome = sitting.fitting(work);
        if let Some(error) = outcome.as_ref().err().filter(|_| !sitting.log.exchanges.is_empty()) {
            sitting.log.failure = Some(error.to_string());
            if let Err(cause) = self.campaign.keep_proceedings(world, &sitting.log) {
                tracing::debug!("cannot log a failure: {cause}");
            }
        }
        outcome
    }

    /// Works out an order from the world as it is now.
    pub(super) fn plan(&self, world: WorldId, order: impl FnOnce(&Reader) -> Result<Order>) -> Result<Order> {
        let order = self.campaign.read(world, &Viewer::GameMaster, order)?;
        order.check(self.room())?;
        Ok(order)
    }

    /// Plays the order that `plan` gives once it is this turn's time, and returns the narration.
    pub(super) fn play_planned(
        self: &Arc<Self>,
        world: WorldId,
        plan: impl FnOnce(&Reader) -> Result<Order>,
        cancel: &Cancel,
        watch: &mut dyn FnMut(Sign),
    ) -> Result<String> {
        let turn = self.turn_of(world);
        let _turn = locked(&turn);
        let order = self.plan(world, plan)?;
        let campaign = self.campaign.until(cancel.clone());
        let telling =
            self.sit(world, &order.title(), cancel, |sitting| order.play(&campaign, world, sitting, watch))?;
        self.wake_scribe(world);
        Ok(telling)
    }

    /// Returns the narration.
    pub fn play(
        self: &Arc<Self>,
        world: WorldId,
        order: Order,
        cancel: &Cancel,
        watch: &mut dyn FnMut(Sign),
    ) -> Result<String> {
        self.play_planned(world, |_| Ok(order), cancel, watch)
    }

    pub fn undo(self: &Arc<Self>, world: WorldId) -> Result<()> {
        let turn = self.turn_of(world);
        let _turn = locked(&turn);
        self.campaign.undo_turn(world)?;
        // Its record of the turn before may have gone too.
        self.wake_scribe(world);
        Ok(())
    }

    pub fn found_world(&self, name: &str, premise: &str) -> Result<WorldId> {
        let fields = WorldFields { description: Some(premise.trim().into()), ..WorldFields::named(name) };
        Ok(self.campaign.create_world(fields)?.value.id)
    }

    /// For the adventure, which has its own rules and keeps its own turns.
    pub fn write(&self, prompt: &Prompt, form: Form, cancel: &Cancel) -> Result<String> {
        let mut sitting = Sitting::new(&*self.model, self.bounds(cancel), "");
        sitting.fitting(|sitting| sitting.ask("Narrator", prompt.clone(), form, &mut |_| {}))
    }

    /// Hands a chat app's own request to the narrator's model.
    pub fn pass_on(&self, messages: &Value, cancel: &Cancel, hear: &mut dyn FnMut(&str)) -> Result<String> {
        Ok(self.model.ask(&Request { messages, form: Form::Narration }, &self.bounds(cancel), hear)?.text)
    }
}

/// The scribe.
impl Host {
    /// Makes a recap if one is due, and else a record of `parts`. Returns how many messages it read, or `None` if it was idle.
    pub fn scribe_step(&self, world: WorldId, parts: &[Unread], cancel: &Cancel) -> Result<Option<usize>> {
        let turn = self.turn_of(world);
        let scribe = Scribe { campaign: &self.campaign.until(cancel.clone()), world, turn: &turn };
        let step = || {
            if self.sit(world, "A recap", cancel, |sitting| scribe.recap(sitting))? {
                return Ok(Some(0));
            }
            for &part in parts {
                if let read @ 1.. = self.sit(world, "A record", cancel, |sitting| scribe.read_on(part, sitting))? {
                    return Ok(Some(read));
                }
            }
            Ok(None)
        };
        match step() {
            // What it read was undone or retold meanwhile.
            Err(Error::Overtaken) => Ok(Some(0)),
            outcome => outcome,
        }
    }

    /// How many messages are unread, and how many requests and tokens they take at most.
    pub fn backlog(&self, world: WorldId) -> Result<(u64, usize, usize)> {
        self.campaign.read(world, &Viewer::Players, |reader| {
            let messages = reader.unread_count(Unread::ImportedChat)? + reader.unread_count(Unread::Play)?;
            let (requests, bytes) = scribe::estimate(reader, self.room())?;
            Ok((messages, requests, bytes / BYTES_PER_TOKEN))
        })
    }

    pub fn wake_scribe(self: &Arc<Self>, world: WorldId) {
        if locked(&self.scribes).insert(world, STEPS_A_TURN).is_some() {
            return;
        }
        let host = self.clone();
        std::thread::spawn(move || {
            let mut has_work = true;
            while host.scribe_goes_on(world, has_work) {
                let step = host.scribe_step(world, &[Unread::Play], &host.closing);
                has_work = matches!(step, Ok(Some(_)));
                if let Some(error) = step.err().filter(|error| *error != Error::Cancelled) {
                    tracing::warn!("the scribe will try again after the next turn. {error}");
                }
            }
        });
    }

    /// Takes a step off the scribe's share, or ends its work. It goes on without work if it was woken during its last step.
    fn scribe_goes_on(&self, world: WorldId, has_work: bool) -> bool {
        let mut scribes = locked(&self.scribes);
        match scribes.get_mut(&world).filter(|left| **left == STEPS_A_TURN || has_work && **left > 0) {
            Some(left) => *left -= 1,
            None => {
                scribes.remove(&world);
                self.scribe_has_ended.notify_all();
            }
        }
        scribes.contains_key(&world)
    }

    /// Gives the scribe so long to finish, and then stops all work. What it has not read stays unread.
    pub fn close(&self, patience: Duration) {
        let wait = |patience: Duration| {
            let waited = self
                .scribe_has_ended
                .wait_timeout_while(locked(&self.scribes), patience, |scribes| !scribes.is_empty());
            drop(waited.unwrap_or_else(PoisonError::into_inner));
        };
        wait(patience);
        self.closing.cancel();
        wait(Duration::from_secs(2));
    }
}
