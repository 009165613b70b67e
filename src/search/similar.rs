//! The documents in view that are nearest in meaning to a message.
//!
//! Every vector in view is compared, and no other. An index over all of them would let a secret
//! change what a player finds.

use std::collections::HashSet;

use super::document::Source;
use super::hit::Hit;
use super::matcher::{Sight, Viewpoint};
use crate::error::Result;
use crate::meaning::Probe;
use crate::meaning::quantized::Factor;
use crate::model::Id;

#[derive(Default)]
pub struct Similar {
    /// In no order. A score is the cosine of the record's nearest passage, if that is positive.
    pub hits: Vec<Hit>,
    /// The records that lack a vector yet.
    pub pending: HashSet<(Source, Id)>,
}

pub fn find(view: Viewpoint, probe: &Probe) -> Result<Similar> {
    let (vectors, message, mut similar) = (probe.model.vectors(), Factor::new(&probe.vector), Similar::default());
    let sees_notes = matches!(view.sight, Sight::GameMaster);
    for segment in view.segments {
        view.cancel.check()?;
        for passages in segment.passages()?.chunk_by(|a, b| a.doc == b.doc) {
            let (doc, document) = (passages[0].doc, &segment.documents[passages[0].doc as usize]);
            if !segment.is_current(doc) || !view.sight.sees(document) {
                continue;
            }
            let mut hit =
                Hit { source: document.source, id: document.id, class: document.class, score: 0.0, passage: None };
            for passage in passages.iter().filter(|passage| sees_notes || !passage.is_notes) {
                match vectors.get(passage.key).map(|vector| message.dot(vector)) {
                    Some(cosine) if cosine > hit.score => (hit.score, hit.passage) = (cosine, Some(passage.key)),
                    Some(_) => {}
                    None => _ = similar.pending.insert((document.source, document.id)),
                }
            }
            similar.hits.extend(hit.passage.map(|_| hit));
        }
    }
    Ok(similar)
}
