//! The documents in view that are nearest in meaning to a message.
//!
//! Every vector in view is ranked, and no other. An index over all of them would let a secret
//! change what a player finds.

use std::collections::HashSet;

use super::document::{Part, Source};
use super::hit::Hit;
use super::language::{Census, UNKNOWN};
use super::matcher::Scope;
use crate::base::error::Result;
use crate::meaning::Probe;
use crate::meaning::quantized::Factor;

#[derive(Default)]
pub struct Similar {
    /// In no order. A score is the cosine of the record's nearest passage, if that is positive.
    pub hits: Vec<Hit>,
    /// The records that lack a vector yet.
    pub pending: HashSet<(Source, u64)>,
    /// Most texts are in a language that the model does not know, so the scores mean little.
    pub is_unreadable: bool,
}

pub fn find(scope: Scope, probe: &Probe) -> Result<Similar> {
    let vectors = probe.model.vectors();
    let message = Factor::new(&probe.vector);
    let mut similar = Similar::default();
    let cosine = vectors.products(&message);
    let mut languages = Census::default();
    let sees_notes = scope.view.sees_notes();
    for segment in scope.segments {
        scope.cancel.check()?;
        for passages in segment.passages()?.chunk_by(|a, b| a.doc == b.doc) {
            let doc = passages[0].doc;
            let document = &segment.documents[passages[0].doc as usize];
            if !segment.is_current(doc) || !document.is_in(scope.view) {
                continue;
            }
            let mut hit = Hit::of(document, 0.0);
            for passage in passages.iter().filter(|passage| sees_notes || !passage.is_notes) {
                match cosine(passage.key) {
                    Some(cosine) if cosine > hit.score => (hit.score, hit.passage) = (cosine, Some(passage.key)),
                    Some(_) => {}
                    None => _ = similar.pending.insert((document.source, document.id)),
                }
            }
            let is_in_notes = sees_notes && document.languages(Part::Body) & UNKNOWN != 0;
            languages.add(document.languages(if is_in_notes { Part::Notes } else { Part::Body }));
            similar.hits.extend(hit.passage.map(|_| hit));
        }
    }
    similar.is_unreadable = !probe.model.knows(&languages.common_words());
    Ok(similar)
}
