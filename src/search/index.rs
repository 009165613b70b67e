//! Keeping a world's index in step with its journal.
//!
//! Writes never touch the index. A search first catches up: changed records go into small layers
//! in memory, and once there are many, into the base index, which is then stored.

use std::collections::BTreeSet;
use std::path::PathBuf;

use tantivy::directory::RamDirectory;
use tantivy::indexer::{IndexWriterOptions, LogMergePolicy, NoMergePolicy};
use tantivy::{Index, IndexSettings, IndexWriter, SegmentReader, TantivyDocument};

use super::cache::{self, Mark};
use super::document::{Key, Source, documents, schema};
use super::segment::Segment;
use crate::base::error::Result;
use crate::store::WorldData;

/// Changed records that the layers hold at most. Every new process indexes them again.
const LAYERED: usize = 1_000;
const WRITER_BYTES: usize = 24 << 20;
const LAYER_WRITER_BYTES: usize = 256 << 10;
/// About what tantivy's arenas take for a layer, however small it is.
const LAYER_ARENA_BYTES: usize = 10 << 20;

/// An index at one revision, which stays as it is while the index moves on.
pub type Segments = Vec<Segment>;

pub struct WorldIndex {
    path: PathBuf,
    /// The save's file.
    save: PathBuf,
    base: Option<Base>,
    /// Oldest first, each more than twice the size of the next.
    layers: Vec<Layer>,
    /// What has changed since the base was made.
    changed: BTreeSet<Key>,
}

struct Base {
    files: RamDirectory,
    index: Index,
    segments: Vec<Segment>,
    /// The revision that the base and the layers show together.
    mark: Mark,
}

struct Layer {
    segment: Segment,
    keys: BTreeSet<Key>,
}

impl WorldIndex {
    /// With the stored index, if there is a sound one.
    pub fn load(path: PathBuf, save: PathBuf) -> Self {
        keep_arenas_between_layers();
        let open = || -> tantivy::Result<Base> {
            let (files, mark) = cache::read(&path)?;
            let index = Index::open(files.clone())?;
            Ok(Base { segments: open_segments(&index, Vec::new())?, files, index, mark })
        };
        let base = open().inspect_err(|cause| tracing::debug!("rebuilding {}: {cause}", path.display())).ok();
        Self { path, save, base, layers: Vec::new(), changed: BTreeSet::new() }
    }

    pub fn segments(&self) -> Segments {
        let base = self.base.iter().flat_map(|base| &base.segments);
        base.chain(self.layers.iter().map(|layer| &layer.segment)).cloned().collect()
    }

    pub fn catch_up(&mut self, data: WorldData) -> Result<()> {
        let mark = Mark::of(data)?;
        let Some(base) = &mut self.base else { return self.rebuild(data, mark) };
        if base.mark == mark {
            return Ok(());
        }
        if !base.mark.is_in(data)? {
            return self.rebuild(data, mark);
        }
        let keys = base.mark.changed_until(mark, data)?;
        base.mark = mark;
        self.changed.extend(&keys);
        let size: usize = base.segments.iter().map(|segment| segment.documents.len()).sum();
        match self.changed.len() {
            ..=LAYERED => self.add_layer(data, keys),
            changed if changed > size / 2 => self.rebuild(data, mark),
            _ => self.update_base(data),
        }
    }

    fn add_layer(&mut self, data: WorldData, mut keys: BTreeSet<Key>) -> Result<()> {
        let base = self.base.iter_mut().flat_map(|base| &mut base.segments);
        for segment in base.chain(self.layers.iter_mut().map(|layer| &mut layer.segment)) {
            keys.iter().try_for_each(|&key| segment.outdate(key))?;
        }
        while let Some(smaller) = self.layers.pop_if(|layer| layer.keys.len() <= 2 * keys.len()) {
            keys.extend(smaller.keys);
        }
        let builder = Index::builder().schema(schema()).settings(settings());
        let mut writer = builder.single_segment_index_writer(RamDirectory::create(), LAYER_WRITER_BYTES)?;
        let mut is_empty = true;
        each_document(data, &keys, |document| {
            is_empty = false;
            writer.add_document(document)
        })?;
        if !is_empty {
            let segment = open_segments(&writer.finalize()?, Vec::new())?.pop();
            self.layers.extend(segment.map(|segment| Layer { segment, keys }));
        }
        Ok(())
    }

    fn update_base(&mut self, data: WorldData) -> Result<()> {
        let Some(base) = self.base.take() else { return Ok(()) };
        let mut writer = writer(&base.index)?;
        let mut policy = LogMergePolicy::default();
        policy.set_min_num_segments(3);
        policy.set_del_docs_ratio_before_merge(0.3);
        writer.set_merge_policy(Box::new(policy));
        for &key in &self.changed {
            writer.delete_term(key.term());
        }
        each_document(data, &self.changed, |document| writer.add_document(document).map(drop))?;
        writer.commit()?;
        self.adopt(base, writer)
    }

    fn rebuild(&mut self, data: WorldData, mark: Mark) -> Result<()> {
        self.base = None;
        let files = RamDirectory::create();
        let index = Index::create(files.clone(), schema(), settings())?;
        let mut writer = writer(&index)?;
        writer.set_merge_policy(Box::new(NoMergePolicy));
        for source in Source::all() {
            for document in documents(data, source, 0..=u64::MAX)? {
                writer.add_document(document?)?;
            }
        }
        writer.commit()?;
        // Every segment repeats the vocabulary, and every search goes through each.
        let segments = index.searchable_segment_ids()?;
        if segments.len() > 1 {
            writer.merge(&segments).wait()?;
        }
        self.adopt(Base { files, index, segments: Vec::new(), mark }, writer)
    }

    fn adopt(&mut self, mut base: Base, writer: IndexWriter) -> Result<()> {
        writer.garbage_collect_files().wait()?;
        writer.wait_merging_threads()?;
        base.segments = open_segments(&base.index, base.segments)?;
        if let Err(cause) = cache::write(&self.path, &self.save, &base.files, &base.index, base.mark) {
            tracing::warn!("the search index stays in memory only: cannot write {}: {cause}", self.path.display());
        }
        self.base = Some(base);
        self.layers.clear();
        self.changed.clear();
        Ok(())
    }
}

/// glibc keeps free memory up to twice the largest block that it has unmapped. Without a large one it would
/// return each layer's arenas to the system, and the search after the next write would fault them in again.
fn keep_arenas_between_layers() {
    drop(std::hint::black_box(Vec::<u8>::with_capacity(LAYER_ARENA_BYTES)));
}

fn settings() -> IndexSettings {
    IndexSettings { docstore_compress_dedicated_thread: false, ..IndexSettings::default() }
}

fn writer(index: &Index) -> tantivy::Result<IndexWriter> {
    let options = IndexWriterOptions::builder().memory_budget_per_thread(WRITER_BYTES).num_merge_threads(1);
    index.writer_with_options(options.build())
}

fn each_document(
    data: WorldData,
    keys: &BTreeSet<Key>,
    mut add: impl FnMut(TantivyDocument) -> tantivy::Result<()>,
) -> Result<()> {
    for key in keys {
        for document in documents(data, key.source, key.id..=key.id)? {
            add(document?)?;
        }
    }
    Ok(())
}

fn open_segments(index: &Index, mut earlier: Vec<Segment>) -> tantivy::Result<Vec<Segment>> {
    let segments = index.searchable_segments()?;
    let opened = segments.iter().map(|segment| {
        let same = earlier.iter().position(|known| known.reader.segment_id() == segment.id());
        Segment::open(SegmentReader::open(segment)?, same.map(|at| earlier.swap_remove(at)))
    });
    opened.collect()
}
