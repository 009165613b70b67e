//! How much of the server's time one seat may take, so that it cannot slow the table.

use std::collections::HashMap;
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use crate::base::error::{Result, refuse};
use crate::model::Id;

/// A seat may keep one thread busy for this share of the time, after a burst of this length.
const SHARE: f32 = 0.25;
const BURST: Duration = Duration::from_secs(10);
/// What the quickest call counts for.
const LEAST: Duration = Duration::from_millis(2);
const AT_ONCE: usize = 8;

#[derive(Default)]
pub struct Allowances(Mutex<HashMap<Id, Use>>);

struct Use {
    spent: Duration,
    counted_at: Instant,
    running: usize,
}

/// Charges its seat when it is dropped.
pub struct Turn<'a> {
    allowances: &'a Allowances,
    invite: Id,
    began: Instant,
}

impl Allowances {
    pub fn take(&self, invite: Id) -> Result<Turn<'_>> {
        let (mut uses, now) = (self.0.lock().unwrap_or_else(PoisonError::into_inner), Instant::now());
        let own = uses.entry(invite).or_insert(Use { spent: Duration::ZERO, counted_at: now, running: 0 });
        own.spent = own.spent.saturating_sub(now.duration_since(own.counted_at).mul_f32(SHARE));
        own.counted_at = now;
        if own.spent > BURST || own.running >= AT_ONCE {
            refuse!(Limited, "This seat is asking too much at once.", hint = "Wait a few seconds, and try again.");
        }
        own.running += 1;
        Ok(Turn { allowances: self, invite, began: now })
    }
}

impl Drop for Turn<'_> {
    fn drop(&mut self) {
        if let Some(own) = self.allowances.0.lock().unwrap_or_else(PoisonError::into_inner).get_mut(&self.invite) {
            own.spent += self.began.elapsed().max(LEAST);
            own.running -= 1;
        }
    }
}

#[test]
fn one_seat_uses_up_only_its_own_share() {
    let allowances = Allowances::default();
    let running: Vec<_> = (0..20).map_while(|_| allowances.take(1).ok()).collect();
    assert_eq!(running.len(), AT_ONCE);
    drop(running);
    assert!((0..1_000_000).any(|_| allowances.take(1).is_err()));
    assert!(allowances.take(2).is_ok());
}
