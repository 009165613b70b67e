//! A run of stored keys as some changes leave it.

use std::cmp::Ordering;

use crate::base::error::Result;

/// Both are in order of key. A change to `None` removes its key.
pub fn overlay<K: Ord, V>(
    stored: impl DoubleEndedIterator<Item = Result<(K, V)>>,
    changes: impl DoubleEndedIterator<Item = (K, Option<V>)>,
) -> impl DoubleEndedIterator<Item = Result<(K, V)>> {
    Overlay { stored: Peeker::new(stored), changes: Peeker::new(changes) }
}

#[derive(Clone, Copy)]
enum End {
    Front,
    Back,
}

/// Like `Peekable`, at both ends.
struct Peeker<I: Iterator> {
    inner: I,
    front: Option<I::Item>,
    back: Option<I::Item>,
}

impl<I: DoubleEndedIterator> Peeker<I> {
    fn new(inner: I) -> Self {
        Self { inner, front: None, back: None }
    }

    /// The item at one end, to look at or to take.
    fn at(&mut self, end: End) -> &mut Option<I::Item> {
        let (near, far) = match end {
            End::Front => (&mut self.front, &mut self.back),
            End::Back => (&mut self.back, &mut self.front),
        };
        if near.is_none() {
            let next = match end {
                End::Front => self.inner.next(),
                End::Back => self.inner.next_back(),
            };
            *near = next.or_else(|| far.take());
        }
        near
    }
}

struct Overlay<S: Iterator, C: Iterator> {
    stored: Peeker<S>,
    changes: Peeker<C>,
}

impl<K: Ord, V, S, C> Overlay<S, C>
where
    S: DoubleEndedIterator<Item = Result<(K, V)>>,
    C: DoubleEndedIterator<Item = (K, Option<V>)>,
{
    fn take(&mut self, end: End) -> Option<Result<(K, V)>> {
        loop {
            let stored = self.stored.at(end);
            let change = self.changes.at(end);
            let stored_comes = match (&*stored, &*change, end) {
                (Some(Err(_)), ..) | (_, None, _) => Ordering::Less,
                (None, ..) => Ordering::Greater,
                (Some(Ok((stored, _))), Some((changed, _)), End::Front) => stored.cmp(changed),
                (Some(Ok((stored, _))), Some((changed, _)), End::Back) => stored.cmp(changed).reverse(),
            };
            match stored_comes {
                Ordering::Less => return stored.take(),
                Ordering::Equal => *stored = None,
                Ordering::Greater => {}
            }
            if let Some((key, Some(value))) = change.take() {
                return Some(Ok((key, value)));
            }
        }
    }
}

impl<K: Ord, V, S, C> Iterator for Overlay<S, C>
where
    S: DoubleEndedIterator<Item = Result<(K, V)>>,
    C: DoubleEndedIterator<Item = (K, Option<V>)>,
{
    type Item = Result<(K, V)>;

    fn next(&mut self) -> Option<Self::Item> {
        self.take(End::Front)
    }
}

impl<K: Ord, V, S, C> DoubleEndedIterator for Overlay<S, C>
where
    S: DoubleEndedIterator<Item = Result<(K, V)>>,
    C: DoubleEndedIterator<Item = (K, Option<V>)>,
{
    fn next_back(&mut self) -> Option<Self::Item> {
        self.take(End::Back)
    }
}

#[test]
fn reads_like_the_changed_map_from_both_ends() {
    use std::collections::VecDeque;

    use rand::prelude::*;

    let mut rng = StdRng::seed_from_u64(1);
    for _ in 0..500 {
        let mut stored = Vec::new();
        let mut changes = Vec::new();
        let mut expected = VecDeque::new();
        for key in 0..rng.random_range(0..12) {
            let old = rng.random_bool(0.5).then_some("old");
            let change = *[None, Some(None), Some(Some("new"))].choose(&mut rng).unwrap();
            stored.extend(old.map(|value| Ok((key, value))));
            changes.extend(change.map(|new| (key, new)));
            expected.extend(change.unwrap_or(old).map(|value| (key, value)));
        }
        let mut read = overlay(stored.into_iter(), changes.into_iter());
        for _ in 0..13 {
            let (got, wanted) = if rng.random() {
                (read.next(), expected.pop_front())
            } else {
                (read.next_back(), expected.pop_back())
            };
            assert_eq!(got.map(Result::unwrap), wanted);
        }
    }
}
