//! What turns one state of a record into another. It works on the record's bytes, so it needs no
//! code for a new field.

use std::ops::Range;

use imara_diff::{Algorithm, Diff, InternedInput};
use serde::{Deserialize, Serialize};

use crate::base::error::{Error, Result};

/// A record's bytes, or `None` where it does not exist.
pub type State = Option<Vec<u8>>;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum Patch {
    Set(State),
    Edit(Vec<Splice>),
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Splice {
    /// The bytes that stay, counted from the end of the splice before.
    keep: usize,
    remove: usize,
    insert: Vec<u8>,
}

/// Where a piece ends, from coarse to fine: after a sentence or a short field, then after a word
/// or, in any script, every few letters.
const GRAINS: [fn(&u8) -> bool; 2] = [|&byte| byte < b' ' || byte == b'.', |&byte| byte % 16 == 0];

/// A difference this short is not worth looking into, nor a match this short worth a splice.
const NEGLIGIBLE: usize = 12;

impl Patch {
    pub fn between(from: Option<&[u8]>, to: Option<&[u8]>) -> Self {
        let (Some(from), Some(to)) = (from, to) else { return Self::Set(to.map(<[u8]>::to_vec)) };
        let mut differences = Differences { from, to, found: Vec::new() };
        differences.find(0..from.len(), 0..to.len(), &GRAINS);
        let mut splices = Vec::new();
        let mut done = 0;
        for (removed, inserted) in differences.found {
            splices.push(Splice { keep: removed.start - done, remove: removed.len(), insert: to[inserted].to_vec() });
            done = removed.end;
        }
        Self::Edit(splices)
    }

    /// Returns the patch that leads back.
    pub fn apply(self, state: &mut State) -> Result<Self> {
        let splices = match self {
            Self::Set(new) => return Ok(Self::Set(std::mem::replace(state, new))),
            Self::Edit(splices) => splices,
        };
        let misfit = || Error::Damaged("the journal does not fit a record".into());
        let mut rest = state.as_deref().ok_or_else(misfit)?;
        let mut new = Vec::with_capacity(rest.len());
        let mut back = Vec::with_capacity(splices.len());
        for Splice { keep, remove, insert } in splices {
            new.extend_from_slice(rest.split_off(..keep).ok_or_else(misfit)?);
            new.extend_from_slice(&insert);
            let removed = rest.split_off(..remove).ok_or_else(misfit)?;
            back.push(Splice { keep, remove: insert.len(), insert: removed.to_vec() });
        }
        new.extend_from_slice(rest);
        *state = Some(new);
        Ok(Self::Edit(back))
    }
}

struct Differences<'a> {
    from: &'a [u8],
    to: &'a [u8],
    /// In order: a range of `from`, and the range of `to` that takes its place.
    found: Vec<(Range<usize>, Range<usize>)>,
}

impl Differences<'_> {
    fn find(&mut self, old: Range<usize>, new: Range<usize>, grains: &[fn(&u8) -> bool]) {
        let (old, new) = self.without_equal_ends(old, new);
        let is_long = old.len().min(new.len()) > NEGLIGIBLE;
        let Some((ends_piece, finer)) = grains.split_first().filter(|_| is_long) else {
            return self.note(old, new);
        };
        let sides = [&self.from[old.clone()], &self.to[new.clone()]];
        let [old_pieces, new_pieces] = sides.map(|side| side.split_inclusive(ends_piece).collect::<Vec<_>>());
        let mut input = InternedInput::default();
        input.update_before(old_pieces.iter().copied());
        input.update_after(new_pieces.iter().copied());
        let old_starts = starts(old.start, &old_pieces);
        let new_starts = starts(new.start, &new_pieces);
        let bytes = |starts: &[usize], pieces: Range<u32>| starts[pieces.start as usize]..starts[pieces.end as usize];
        for hunk in Diff::compute(Algorithm::Myers, &input).hunks() {
            self.find(bytes(&old_starts, hunk.before), bytes(&new_starts, hunk.after), finer);
        }
    }

    fn without_equal_ends(&self, old: Range<usize>, new: Range<usize>) -> (Range<usize>, Range<usize>) {
        let from = &self.from[old.clone()];
        let to = &self.to[new.clone()];
        let start = from.iter().zip(to).take_while(|(a, b)| a == b).count();
        let end = from[start..].iter().rev().zip(to[start..].iter().rev()).take_while(|(a, b)| a == b).count();
        (old.start + start..old.end - end, new.start + start..new.end - end)
    }

    fn note(&mut self, old: Range<usize>, new: Range<usize>) {
        match self.found.last_mut() {
            _ if old.is_empty() && new.is_empty() => {}
            Some((last_old, last_new)) if old.start - last_old.end < NEGLIGIBLE => {
                (last_old.end, last_new.end) = (old.end, new.end);
            }
            _ => self.found.push((old, new)),
        }
    }
}

/// Where each piece starts, and then where the last one ends.
fn starts(first: usize, pieces: &[&[u8]]) -> Vec<usize> {
    let mut starts = vec![first];
    let mut at = first;
    for piece in pieces {
        at += piece.len();
        starts.push(at);
    }
    starts
}

#[cfg(test)]
mod tests {
    use rand::prelude::*;

    use super::*;
    use crate::store::codec::encode;

    #[test]
    fn a_patch_leads_there_and_its_result_leads_back() {
        let mut rng = StdRng::seed_from_u64(1);
        let noise = |rng: &mut StdRng, most: usize| -> Vec<u8> {
            (0..rng.random_range(0..most)).map(|_| *b"aab. \n\0\xe3\x80".choose(rng).unwrap()).collect()
        };
        for _ in 0..2_000 {
            let from = noise(&mut rng, 600);
            let mut to = from.clone();
            for _ in 0..rng.random_range(0..5) {
                let at = rng.random_range(0..=to.len());
                to.splice(at..rng.random_range(at..=to.len().min(at + 80)), noise(&mut rng, 80));
            }
            let [from, to] = [from, to].map(|bytes| rng.random_bool(0.95).then_some(bytes));
            let mut state = from.clone();
            let back = Patch::between(from.as_deref(), to.as_deref()).apply(&mut state).unwrap();
            assert_eq!(state, to);
            back.apply(&mut state).unwrap();
            assert_eq!(state, from);
        }
    }

    #[test]
    fn a_change_costs_its_own_size_in_any_script() {
        for sentence in ["The road goes on past mile N. ", "no stop at N and ", "古老的巨龙沉睡了N年。"] {
            let text: String = (0..300).map(|number| sentence.replace('N', &number.to_string())).collect();
            let sheet =
                |hp: i64| Vec::from_iter((0..900).map(|at| (format!("a{at}"), if at % 800 == 7 { hp } else { at })));
            let record = |text: &str, hp: i64| encode(&(text, sheet(hp), hp)).unwrap();
            let before = record(&text, 1);
            let after = record(&format!("{text}\n\n{}", "x".repeat(100)), 2);
            let size = |from: &[u8], to: &[u8]| encode(&Patch::between(Some(from), Some(to))).unwrap().len();
            assert!(size(&after, &before) < 50 && size(&before, &after) < 150, "{sentence}");
        }
    }

    #[test]
    fn a_patch_that_does_not_fit_is_damage() {
        let patch = Patch::between(Some(b"a long record"), Some(b"a long recorder"));
        for mut state in [None, Some(b"short".to_vec())] {
            assert!(matches!(patch.clone().apply(&mut state), Err(Error::Damaged(_))));
        }
    }
}
