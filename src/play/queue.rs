//! Turns for pages, which send a message and then look how it is going. Messages that arrive during a turn make the next together.

use std::collections::{HashMap, VecDeque};
use std::sync::{Arc, Mutex};

use super::host::Host;
use super::turn::{Order, Sign, longest_message};
use crate::base::cancel::Cancel;
use crate::base::error::{Error, Result, refuse};
use crate::base::locked::locked;
use crate::campaign::Attempt;
use crate::model::{InviteId, Roll, WorldId};

const MOST_WAITING: usize = 30;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Sender {
    /// Whoever has the page's own token.
    Owner,
    Seat(InviteId),
}

/// What is going on in a world. Players may see all of it but the failures of others.
#[derive(Default, Clone)]
pub struct Live {
    pub playing: Option<Playing>,
    pub waiting: VecDeque<(Sender, Order)>,
    /// Each sender's last, until it sends again.
    pub failures: HashMap<Sender, Failure>,
}

#[derive(Clone)]
pub struct Playing {
    pub senders: Vec<Sender>,
    pub order: Order,
    /// The public ones, once the referee has ruled.
    pub rolls: Option<Vec<Roll>>,
    pub told: String,
    cancel: Cancel,
}

#[derive(Clone)]
pub struct Failure {
    /// What the sender had typed.
    pub text: String,
    pub error: Error,
}

pub struct Queues {
    pub host: Arc<Host>,
    worlds: Mutex<HashMap<WorldId, Live>>,
}

impl Queues {
    pub fn new(host: Arc<Host>) -> Arc<Self> {
        Arc::new(Self { host, worlds: Mutex::default() })
    }

    fn with<T>(&self, world: WorldId, change: impl FnOnce(&mut Live) -> T) -> T {
        change(locked(&self.worlds).entry(world).or_default())
    }

    pub fn live(&self, world: WorldId) -> Live {
        locked(&self.worlds).get(&world).cloned().unwrap_or_default()
    }

    pub fn send(self: &Arc<Self>, world: WorldId, sender: Sender, order: Order) -> Result<()> {
        order.check(self.host.room())?;
        let first = self.with(world, |live| {
            if live.playing.is_some() && (order.attempts.is_empty() || live.waiting.len() >= MOST_WAITING) {
                refuse!("A turn is under way.", hint = "Wait for it, or stop it.");
            }
            live.failures.remove(&sender);
            live.waiting.push_back((sender, order));
            Ok(if live.playing.is_none() { self.take_next(live) } else { None })
        })?;
        if first.is_some() {
            let queues = self.clone();
            std::thread::spawn(move || queues.work(world, first));
        }
        Ok(())
    }

    pub fn undo(&self, world: WorldId) -> Result<()> {
        if self.live(world).playing.is_some() {
            refuse!("A turn is under way.", hint = "Wait for it, or stop it.");
        }
        self.host.undo(world)
    }

    /// A seat stops only a turn that is all its own.
    pub fn stop(&self, world: WorldId, sender: Sender) {
        if let Some(playing) = self.live(world).playing.filter(|playing| playing.may_be_stopped_by(sender)) {
            playing.cancel.cancel();
        }
    }

    fn take_next(&self, live: &mut Live) -> Option<Playing> {
        live.playing = None;
        let (sender, mut order) = live.waiting.pop_front()?;
        let mut senders = vec![sender];
        let bytes = |attempts: &[Attempt]| attempts.iter().map(|own| own.text.len()).sum::<usize>();
        let most = longest_message(self.host.room());
        while let Some((sender, next)) =
            live.waiting.pop_front_if(|(_, next)| bytes(&order.attempts) + bytes(&next.attempts) <= most)
        {
            senders.push(sender);
            order.attempts.extend(next.attempts);
        }
        live.playing =
            Some(Playing { senders, order, rolls: None, told: String::new(), cancel: self.host.new_cancel() });
        live.playing.clone()
    }

    fn work(&self, world: WorldId, mut next: Option<Playing>) {
        while let Some(Playing { senders, order, cancel, .. }) = next {
            let mut watch = |sign: Sign| {
                self.with(world, |live| match (&mut live.playing, sign) {
                    (Some(playing), Sign::Ruled(rolls)) => playing.rolls = Some(rolls.into()),
                    (Some(playing), Sign::Told(piece)) => playing.told += piece,
                    (None, _) => {}
                });
            };
            let played = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| {
                self.host.play(world, order.clone(), &cancel, &mut watch)
            }));
            let failure = played.unwrap_or_else(|_| Err(Error::internal("Internal error. Nothing was stored."))).err();
            if let Some(error) = failure.as_ref().filter(|error| **error != Error::Cancelled) {
                tracing::warn!("a turn failed. {error}");
            }
            next = self.with(world, |live| {
                for (at, (sender, error)) in senders.iter().zip(failure.iter().cycle()).enumerate() {
                    let own =
                        live.failures.entry(*sender).or_insert(Failure { text: String::new(), error: error.clone() });
                    crate::model::text::push_paragraph(
                        &mut own.text,
                        order.attempts.get(at).map_or("", |attempt| &attempt.text),
                    );
                }
                self.take_next(live)
            });
        }
    }
}

impl Playing {
    pub fn may_be_stopped_by(&self, sender: Sender) -> bool {
        sender == Sender::Owner || self.senders.iter().all(|own| *own == sender)
    }
}
