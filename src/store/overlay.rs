//! A run of stored index entries as the pending changes leave it.

use std::cmp::Ordering;

use super::index::Posting;
use super::ledger::Pending;
use crate::error::Result;

pub fn overlay<'a>(
    stored: impl DoubleEndedIterator<Item = Result<Posting>>,
    pending: impl DoubleEndedIterator<Item = (&'a Posting, &'a Pending)>,
) -> impl DoubleEndedIterator<Item = Result<Posting>> {
    Overlay { stored: Peeker::new(stored), pending: Peeker::new(pending) }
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

struct Overlay<S: Iterator, P: Iterator> {
    stored: Peeker<S>,
    pending: Peeker<P>,
}

impl<'a, S, P> Overlay<S, P>
where
    S: DoubleEndedIterator<Item = Result<Posting>>,
    P: DoubleEndedIterator<Item = (&'a Posting, &'a Pending)>,
{
    fn take(&mut self, end: End) -> Option<Result<Posting>> {
        loop {
            let (stored, pending) = (self.stored.at(end), self.pending.at(end));
            let stored_comes = match (&*stored, &*pending, end) {
                (Some(Err(_)), ..) | (_, None, _) => Ordering::Less,
                (None, ..) => Ordering::Greater,
                (Some(Ok(stored)), Some((pending, _)), End::Front) => stored.cmp(pending),
                (Some(Ok(stored)), Some((pending, _)), End::Back) => stored.cmp(pending).reverse(),
            };
            match stored_comes {
                Ordering::Less => return stored.take(),
                Ordering::Equal => *stored = None,
                Ordering::Greater => {}
            }
            if let Some((posting, Pending::Added)) = pending.take() {
                return Some(Ok(posting.clone()));
            }
        }
    }
}

impl<'a, S, P> Iterator for Overlay<S, P>
where
    S: DoubleEndedIterator<Item = Result<Posting>>,
    P: DoubleEndedIterator<Item = (&'a Posting, &'a Pending)>,
{
    type Item = Result<Posting>;

    fn next(&mut self) -> Option<Self::Item> {
        self.take(End::Front)
    }
}

impl<'a, S, P> DoubleEndedIterator for Overlay<S, P>
where
    S: DoubleEndedIterator<Item = Result<Posting>>,
    P: DoubleEndedIterator<Item = (&'a Posting, &'a Pending)>,
{
    fn next_back(&mut self) -> Option<Self::Item> {
        self.take(End::Back)
    }
}

#[test]
fn reads_like_the_changed_set_from_both_ends() {
    use std::collections::{BTreeMap, VecDeque};

    use rand::prelude::*;

    let mut rng = StdRng::seed_from_u64(1);
    let posting = |id: u64| Posting::new(1, super::index::Index::Events.whole(), "", id);
    for _ in 0..500 {
        let (mut stored, mut pending, mut expected) = (Vec::new(), BTreeMap::new(), VecDeque::new());
        for id in 0..rng.random_range(0..12) {
            let (was_there, is_there) = (rng.random_bool(0.5), rng.random_bool(0.5));
            stored.extend(was_there.then(|| Ok(posting(id))));
            expected.extend(is_there.then_some(id));
            if was_there != is_there {
                pending.insert(posting(id), if is_there { Pending::Added } else { Pending::Removed });
            }
        }
        let mut read = overlay(stored.into_iter(), pending.iter());
        for _ in 0..13 {
            let (got, wanted) = if rng.random() {
                (read.next(), expected.pop_front())
            } else {
                (read.next_back(), expected.pop_back())
            };
            assert_eq!(got.map(|posting| posting.unwrap().id), wanted);
        }
    }
}
