//! Rate limits.

use std::hash::Hash;
use std::num::NonZeroU32;
use std::time::Duration;

use governor::{DefaultKeyedRateLimiter, Quota};

/// Each key has its own allowance.
pub struct Limiter<K: Hash + Eq + Clone = ()>(DefaultKeyedRateLimiter<K>);

impl<K: Hash + Eq + Clone> Limiter<K> {
    /// `count` units at once, which come back evenly over `period`.
    pub fn new(count: u32, period: Duration) -> Self {
        let count = NonZeroU32::new(count).unwrap_or(NonZeroU32::MIN);
        let quota = Quota::with_period(period / count.get()).unwrap_or(Quota::per_second(count));
        Self(DefaultKeyedRateLimiter::keyed(quota.allow_burst(count)))
    }

    /// Takes all of the units, or none.
    pub fn take(&self, key: &K, units: usize) -> bool {
        let units = NonZeroU32::new(units.try_into().unwrap_or(u32::MAX));
        units.is_none_or(|units| matches!(self.0.check_key_n(key, units), Ok(Ok(()))))
    }
}
