//! The order in which a batch's changes apply.

use std::collections::HashMap;

use super::change::{Action, Change};
use crate::base::error::{At, Result, refusal, refuse};

/// As given, except that a create moves up to just before the first change that needs its ref.
pub fn order(changes: &[Change]) -> Result<Vec<usize>> {
    let mut creators: HashMap<&str, usize> = HashMap::new();
    for (at, change) in changes.iter().enumerate().filter(|(_, change)| change.action == Action::Create) {
        if let Some(label) = change.label.as_deref().map(str::trim)
            && let Some(first) = creators.insert(label, at)
        {
            let taken = refusal!(
                at = "ref",
                "changes[{first}] already has the ref \"{label}\".",
                hint = "Give each create its own."
            );
            return Err(taken).at(("changes", at));
        }
    }
    let mut order = Vec::with_capacity(changes.len());
    let mut placed = vec![false; changes.len()];
    for first in 0..changes.len() {
        let mut waiting = vec![first];
        while let Some(&at) = waiting.last() {
            let mut needs = changes[at].references().filter_map(|label| Some((label, *creators.get(label)?)));
            match needs.find(|&(_, creator)| !placed[creator]) {
                Some((label, creator)) if waiting.contains(&creator) => {
                    refuse!(
                        at = ("changes", at),
                        "The ref \"{label}\" is circular.",
                        hint = "Create one entity first, and point it back with an update."
                    )
                }
                Some((_, creator)) => waiting.push(creator),
                None => {
                    if !placed[at] {
                        placed[at] = true;
                        order.push(at);
                    }
                    waiting.pop();
                }
            }
        }
    }
    Ok(order)
}
