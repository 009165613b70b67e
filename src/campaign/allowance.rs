//! How much one seat may ask of the server, so that it cannot slow the table.

use std::collections::HashMap;
use std::sync::Mutex;
use std::time::{Duration, Instant};

use crate::base::error::{Result, refuse};
use crate::base::limiter::Limiter;
use crate::base::locked::locked;
use crate::model::InviteId;

/// A seat may keep one thread busy for a quarter of the time, after a burst of this length.
const BURST_MILLIS: u32 = 10_000;
/// What the quickest call counts for.
const LEAST_MILLIS: u128 = 2;
const AT_ONCE: usize = 8;
const ROLLS_AN_HOUR: u32 = 200;
const MESSAGES_AN_HOUR: u32 = 60;

pub struct Allowances {
    millis: Limiter<InviteId>,
    rolls: Limiter<InviteId>,
    messages: Limiter<InviteId>,
    accounts: Mutex<HashMap<InviteId, Account>>,
}

#[derive(Default)]
struct Account {
    /// A call's time is only known afterwards, so the next call pays for it.
    owed_millis: u128,
    running: usize,
}

/// Charges its seat when it is dropped.
pub struct Meter<'a> {
    allowances: &'a Allowances,
    invite: InviteId,
    began: Instant,
}

impl Default for Allowances {
    fn default() -> Self {
        let millis = Limiter::new(BURST_MILLIS, Duration::from_millis(4 * u64::from(BURST_MILLIS)));
        Self {
            millis,
            rolls: Limiter::new(ROLLS_AN_HOUR, Duration::from_hours(1)),
            messages: Limiter::new(MESSAGES_AN_HOUR, Duration::from_hours(1)),
            accounts: Mutex::default(),
        }
    }
}

impl Allowances {
    pub fn start_call(&self, invite: InviteId) -> Result<Meter<'_>> {
        let mut accounts = locked(&self.accounts);
        let own = accounts.entry(invite).or_default();
        while own.owed_millis > 0 && self.millis.take(&invite, 1) {
            own.owed_millis -= 1;
        }
        if own.owed_millis > 0 || own.running >= AT_ONCE {
            refuse!(Limited, "This seat is asking too much at once.", hint = "Wait a few seconds, and try again.");
        }
        own.running += 1;
        Ok(Meter { allowances: self, invite, began: Instant::now() })
    }

    pub fn count_rolls(&self, invite: InviteId, rolls: usize) -> Result<()> {
        if !self.rolls.take(&invite, rolls) {
            refuse!(Limited, "A seat records at most {ROLLS_AN_HOUR} rolls an hour.", hint = "Roll without worldId.");
        }
        Ok(())
    }

    pub fn count_message(&self, invite: InviteId) -> Result<()> {
        if !self.messages.take(&invite, 1) {
            refuse!(Limited, "A seat sends at most {MESSAGES_AN_HOUR} messages an hour.", hint = "Wait a minute.");
        }
        Ok(())
    }
}

impl Drop for Meter<'_> {
    fn drop(&mut self) {
        let mut accounts = locked(&self.allowances.accounts);
        let own = accounts.entry(self.invite).or_default();
        own.owed_millis += self.began.elapsed().as_millis().max(LEAST_MILLIS);
        own.running -= 1;
    }
}

#[test]
fn one_seat_uses_up_only_its_own_share() {
    let allowances = Allowances::default();
    let running: Vec<_> = (0..20).map_while(|_| allowances.start_call(InviteId(1)).ok()).collect();
    assert_eq!(running.len(), AT_ONCE);
    drop(running);
    assert!((0..1_000_000).any(|_| allowances.start_call(InviteId(1)).is_err()));
    assert!(allowances.start_call(InviteId(2)).is_ok());
}
