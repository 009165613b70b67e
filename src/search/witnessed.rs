//! What a character witnessed. The search index lists that in a few bits each, where the save's indexes would take
//! as much room as the events themselves.

use tantivy::Term;
use tantivy::schema::IndexRecordOption;

use super::document::{Source, WITNESS, Witness};
use super::segment::Segment;
use crate::base::error::Result;

impl Witness {
    /// Whatever the view.
    pub fn records(self, segments: &[Segment]) -> Result<Vec<(Source, u64)>> {
        let (term, mut found) = (Term::from_field_u64(WITNESS, self.code()), Vec::new());
        for segment in segments {
            let postings = segment.reader.inverted_index(WITNESS)?.read_block_postings(&term, IndexRecordOption::Basic);
            let Some(mut blocks) = postings.map_err(tantivy::TantivyError::from)? else { continue };
            while !blocks.docs().is_empty() {
                let current = blocks.docs().iter().filter(|&&doc| segment.is_current(doc));
                found.extend(current.map(|&doc| &segment.documents[doc as usize]).map(|own| (own.source, own.id)));
                blocks.advance();
            }
        }
        Ok(found)
    }
}
