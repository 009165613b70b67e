//! Leaving out of a finished page what the caller has been sent.

use super::budget::{Page, Row};
use super::marks::{Fingerprint, Mark, Sent};
use crate::base::error::Result;

impl Page<'_> {
    /// Returns what the page still says. The room that this frees stays free.
    pub fn leave_out_repeats(&mut self, mark: Option<&Mark>) -> Result<Sent> {
        let holds = |part: Fingerprint| mark.is_some_and(|mark| mark.holds(part));
        let mut sent = Sent::new();
        for (slot, _) in self.details() {
            let is_left_out = self.is_left_out(slot);
            let Some(row) = self.row_mut(slot) else { continue };
            if let Row::Entity(entity) = row {
                let bounds = Fingerprint::of(&(entity.id, &entity.numbers.bounds));
                if holds(bounds) {
                    entity.numbers.bounds.clear();
                } else if !is_left_out {
                    sent.insert(bounds);
                }
                continue;
            }
            let Some(parts) = parts_of(row) else { continue };
            let has = |parts: &[Fingerprint]| parts.iter().copied().all(holds);
            // One who has the whole text has every excerpt of it.
            if mark.is_some()
                && (has(&parts) || self.in_full(slot)?.as_ref().and_then(parts_of).is_some_and(|whole| has(&whole)))
            {
                self.repeat(slot);
            } else if !is_left_out {
                sent.extend(parts);
            }
        }
        Ok(sent)
    }
}

/// Of an event or a passage: its text, and each person who does not know it. So it comes again when such a person
/// enters the scene, but not when one leaves.
fn parts_of(row: &Row) -> Option<Vec<Fingerprint>> {
    let (text, unknown_to) = match row {
        Row::Story(own) | Row::Event(own) | Row::Recent(own) => {
            (Fingerprint::of(&(own.id, &own.summary, &own.when, own.secret, &own.known_by)), &own.unknown_to)
        }
        Row::Passage(own) => {
            (Fingerprint::of(&(own.source, own.id, &own.text, own.secret, own.outdated)), &own.unknown_to)
        }
        _ => return None,
    };
    Some(unknown_to.iter().map(|name| Fingerprint::of(&(text, name))).chain([text]).collect())
}
