//! A tantivy segment, with what we keep in memory to search inside its words.

use std::ops::Range;
use std::sync::{Arc, OnceLock};

use levenshtein_automata::{DFA, Distance, SINK_STATE};
use tantivy::fieldnorm::FieldNormReader;
use tantivy::postings::TermInfo;
use tantivy::schema::IndexRecordOption;
use tantivy::{DocId, InvertedIndexReader, SegmentReader, TantivyError};

use super::analysis::{SPELLING, split_term, with_digraphs};
use super::document::{Cells, Facts, Key, PASSAGES, Part};
use super::language::Languages;
use crate::meaning::TextKey;

type Result<T> = std::result::Result<T, TantivyError>;

/// A clone is cheap, and does not change when the original does.
#[derive(Clone)]
pub struct Segment {
    pub reader: SegmentReader,
    pub documents: Arc<[Facts]>,
    /// A bit for each document whose record has changed or gone.
    outdated: Arc<Vec<u64>>,
    lexicons: Arc<[Lexicon]>,
    /// Read only if a model is in use.
    passages: Arc<OnceLock<Vec<Passage>>>,
}

/// A text of a document that has a vector, or will.
pub struct Passage {
    pub doc: DocId,
    pub is_notes: bool,
    pub key: TextKey,
}

impl Segment {
    /// `earlier` is the same segment before further deletions, whose vocabulary still holds.
    pub fn open(reader: SegmentReader, earlier: Option<Self>) -> Result<Self> {
        let (documents, lexicons) = match earlier {
            Some(earlier) => (earlier.documents, earlier.lexicons),
            None => {
                let documents = read_facts(&reader)?;
                let lexicons = Part::ALL.into_iter().map(|part| Lexicon::read(&reader, part, &documents));
                let lexicons = lexicons.collect::<Result<_>>()?;
                (documents, lexicons)
            }
        };
        let outdated = Arc::new(vec![0; documents.len().div_ceil(64)]);
        let deleted: Vec<DocId> = (0..reader.max_doc()).filter(|&doc| reader.is_deleted(doc)).collect();
        let mut segment = Self { reader, documents, outdated, lexicons, passages: Arc::default() };
        segment.mark_outdated(&deleted);
        Ok(segment)
    }

    pub fn lexicon(&self, part: Part) -> &Lexicon {
        &self.lexicons[part as usize]
    }

    /// In the order of their documents.
    pub fn passages(&self) -> Result<&[Passage]> {
        if let Some(passages) = self.passages.get() {
            return Ok(passages);
        }
        let columns = PASSAGES
            .iter()
            .map(|name| self.reader.fast_fields().column_opt::<u64>(name))
            .collect::<Result<Vec<_>>>()?;
        let mut passages = Vec::new();
        for doc in 0..self.reader.max_doc() {
            for (column, is_notes) in columns.iter().zip([false, true]) {
                let keys = column.iter().flat_map(|column| column.values_for_doc(doc));
                passages.extend(keys.map(|key| Passage { doc, is_notes, key: TextKey(key) }));
            }
        }
        passages.shrink_to_fit();
        Ok(self.passages.get_or_init(|| passages))
    }

    pub fn is_current(&self, doc: DocId) -> bool {
        self.outdated[doc as usize / 64] & 1 << (doc % 64) == 0
    }

    pub fn outdate(&mut self, key: Key) -> Result<()> {
        let term = key.term();
        let found = self.reader.inverted_index(term.field())?.read_block_postings(&term, IndexRecordOption::Basic)?;
        if let Some(mut blocks) = found {
            while !blocks.docs().is_empty() {
                self.mark_outdated(blocks.docs());
                blocks.advance();
            }
        }
        Ok(())
    }

    fn mark_outdated(&mut self, docs: &[DocId]) {
        let bits = Arc::make_mut(&mut self.outdated);
        for doc in docs {
            bits[*doc as usize / 64] |= 1 << (doc % 64);
        }
    }
}

fn read_facts(reader: &SegmentReader) -> Result<Arc<[Facts]>> {
    let columns = Facts::COLUMNS.iter().map(|name| reader.fast_fields().u64(name)).collect::<Result<Vec<_>>>()?;
    let facts = |doc: DocId| {
        let cells: Cells = std::array::from_fn(|at| columns[at].first(doc).unwrap_or(0));
        Facts::from_cells(cells).ok_or_else(|| TantivyError::InternalError("a document is of no known kind".into()))
    };
    (0..reader.max_doc()).map(facts).collect()
}

/// One field's terms, in order.
pub struct Lexicon {
    inverted: Arc<InvertedIndexReader>,
    pub lengths: FieldNormReader,
    /// Those of all its texts together.
    pub languages: Languages,
    text: String,
    entries: Vec<Entry>,
    /// A term can contain a word only if it has all the bits of the word's [`signature`].
    signatures: Vec<u64>,
}

struct Entry {
    text: Range<u32>,
    postings: Range<u32>,
    documents: u32,
}

/// One bit per three-byte window.
fn signature(word: &str) -> u64 {
    let bit = |window: &[u8]| u32::from_le_bytes([window[0], window[1], window[2], 0]).wrapping_mul(0x9e37_79b1) >> 26;
    word.as_bytes().windows(3).fold(0, |bits, window| bits | 1 << bit(window))
}

impl Lexicon {
    fn read(reader: &SegmentReader, part: Part, documents: &[Facts]) -> Result<Self> {
        let inverted = reader.inverted_index(part.field())?;
        let size = inverted.terms().num_terms();
        let mut text = String::new();
        let mut entries = Vec::with_capacity(size);
        let mut signatures = Vec::with_capacity(size);
        let narrow = |range: Range<usize>| match (u32::try_from(range.start), u32::try_from(range.end)) {
            (Ok(start), Ok(end)) => Ok(start..end),
            _ => Err(TantivyError::InternalError("a field is larger than 4 GiB".into())),
        };
        let mut terms = inverted.terms().stream()?;
        while let Some((term, info)) = terms.next() {
            let term = std::str::from_utf8(term).unwrap_or_default();
            let (folded, spelling) = split_term(term);
            signatures.push(signature(folded) | with_digraphs(spelling).map_or(0, |typed| signature(&typed)));
            let place = narrow(text.len()..text.len() + term.len())?;
            entries.push(Entry {
                text: place,
                postings: narrow(info.postings_range.clone())?,
                documents: info.doc_freq,
            });
            text.push_str(term);
        }
        drop(terms);
        text.shrink_to_fit();
        let lengths = reader.get_fieldnorms_reader(part.field())?;
        let languages = documents.iter().fold(0, |all, document| all | document.languages(part));
        Ok(Self { inverted, lengths, languages, text, entries, signatures })
    }

    pub fn term(&self, ordinal: usize) -> &str {
        self.text_of(&self.entries[ordinal])
    }

    fn text_of(&self, entry: &Entry) -> &str {
        &self.text[entry.text.start as usize..entry.text.end as usize]
    }

    pub fn starting_with(&self, start: &str) -> Range<usize> {
        let first = self.entries.partition_point(|entry| self.text_of(entry) < start);
        first..first + self.entries[first..].partition_point(|entry| self.text_of(entry).starts_with(start))
    }

    /// The terms that contain `part`, as folded or as typed with digraphs.
    pub fn containing<'a>(&'a self, part: &'a str) -> impl Iterator<Item = usize> + 'a {
        const BLOCK: usize = 32;
        let wanted = signature(part);
        let finder = memchr::memmem::Finder::new(part);
        let contains = move |word: &str| finder.find(word.as_bytes()).is_some();
        let fits = move |bits: &u64| bits & wanted == wanted;
        // Blocks are tested without a branch, which the compiler turns into vector code.
        let blocks = (0..).step_by(BLOCK).zip(self.signatures.chunks(BLOCK));
        let blocks = blocks.filter(move |(_, block)| block.iter().fold(false, |any, bits| any | fits(bits)));
        let candidates =
            blocks.flat_map(move |(first, block)| (first..).zip(block).filter(move |(_, bits)| fits(bits)));
        candidates.map(|(ordinal, _)| ordinal).filter(move |&ordinal| {
            let term = self.term(ordinal);
            contains(term)
                || !term.is_ascii() && with_digraphs(split_term(term).1).is_some_and(|typed| contains(&typed))
        })
    }

    /// The terms whose folded word `automaton` accepts.
    pub fn near(&self, automaton: &DFA) -> Result<Vec<usize>> {
        let mut terms = self.inverted.terms().search(FoldedWord(automaton)).into_stream()?;
        Ok(std::iter::from_fn(|| terms.advance().then(|| terms.term_ord() as usize)).collect())
    }

    /// Calls `visit` with each document that has the term, and how often.
    pub fn postings(&self, ordinal: usize, mut visit: impl FnMut(DocId, u32)) -> Result<()> {
        let Entry { postings, documents, .. } = &self.entries[ordinal];
        let postings_range = postings.start as usize..postings.end as usize;
        let info = TermInfo { doc_freq: *documents, postings_range, positions_range: 0..0 };
        let mut blocks = self.inverted.read_block_postings_from_terminfo(&info, IndexRecordOption::WithFreqs)?;
        while !blocks.docs().is_empty() {
            blocks.docs().iter().zip(blocks.freqs()).for_each(|(&doc, &count)| visit(doc, count));
            blocks.advance();
        }
        Ok(())
    }
}

/// Runs an automaton on a term up to its spelling.
struct FoldedWord<'a>(&'a DFA);

impl tantivy_fst::Automaton for FoldedWord<'_> {
    /// The inner state, and whether the folded word has ended.
    type State = (u32, bool);

    fn start(&self) -> Self::State {
        (self.0.initial_state(), false)
    }

    fn is_match(&self, &(state, _): &Self::State) -> bool {
        matches!(self.0.distance(state), Distance::Exact(_))
    }

    fn can_match(&self, state: &Self::State) -> bool {
        if state.1 { self.is_match(state) } else { state.0 != SINK_STATE }
    }

    fn accept(&self, &(state, ended): &Self::State, byte: u8) -> Self::State {
        if ended || byte == SPELLING as u8 { (state, true) } else { (self.0.transition(state, byte), false) }
    }
}
