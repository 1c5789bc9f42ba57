//! Reads a model file back as a graph. This is the one decoder of every stored layout.
//!
//! The runtime has checked the file, so nothing here checks it again. What the format allows and the
//! writer never does is to point many fields or stages at one array. A graph holds a copy for each,
//! so the reader counts the bytes that it copies and stops at a limit.

mod description;
mod stages;
mod text;
mod trees;

use crate::{Graph, OpenError};
use bytemuck::Pod;
use scorelet_formats::{self as formats, Array, Directory, List, Stages};
use scorelet_runtime::Model;

/// How many times over a file's bytes may be copied. A file that shares nothing is copied once.
const MAX_COPIES: usize = 16;
/// How many bytes any file may come to on top of that.
const SPARE_BYTES: usize = 1 << 20;

type Result<T> = std::result::Result<T, OpenError>;

/// How one particular file stores a graph, which another writer might have stored differently.
#[derive(Clone, Debug, Default)]
pub struct Layout {
    /// The bytes of the term bag's hashes, weights and term memory, or 0 if there is none.
    pub term_bag_bytes: usize,
    /// One for each of the graph's stages.
    pub stages: Vec<StoredStage>,
}

/// How a file stores one stage.
#[derive(Clone, Copy, Debug)]
pub struct StoredStage {
    /// The bytes of its record and its arrays, without any padding between them.
    pub bytes: usize,
    /// Whether it holds trees that are interleaved as a grove, and not linked.
    pub is_grove: bool,
}

impl Graph {
    /// Opens a model file and decodes it. Each stored stage becomes one stage of the graph.
    ///
    /// # Errors
    /// If the file does not open, or as for [`read_with_layout`](Self::read_with_layout).
    pub fn read(file: &[u8]) -> Result<Self> {
        let (graph, _) = Self::read_with_layout(&Model::open(file)?)?;
        Ok(graph)
    }

    /// Decodes an open model, and says how its file stores each stage.
    ///
    /// # Errors
    /// [`OpenError::Repetitive`] if its parts share arrays so much that a copy for each would come
    /// to more than 16 times the file's size plus 1 MiB.
    pub fn read_with_layout(model: &Model) -> Result<(Self, Layout)> {
        let limit = model.body().len().saturating_mul(MAX_COPIES).saturating_add(SPARE_BYTES);
        Reader::new(model, limit).graph(model)
    }

    /// Decodes an open model, however much its parts share. For a file that may be hostile, use
    /// [`read`](Self::read), which bounds the memory that this takes.
    pub fn of_model(model: &Model) -> Self {
        let decoded = Reader::new(model, usize::MAX).graph(model);
        let (graph, _) = decoded.expect("the runtime has checked the file");
        graph
    }
}

/// A checked file being decoded.
struct Reader<'a> {
    file: &'a [u8],
    /// How many of its bytes have been copied so far.
    copied: usize,
    /// How many may be.
    limit: usize,
}

/// A part of the file that the runtime has found to be there.
fn checked<T>(part: Option<T>) -> Result<T> {
    part.ok_or(OpenError::Malformed)
}

impl<'a> Reader<'a> {
    fn new(model: &Model<'a>, limit: usize) -> Self {
        Self { file: model.body(), copied: 0, limit }
    }

    fn graph(mut self, model: &Model) -> Result<(Graph, Layout)> {
        let directory = checked(Directory::read(self.file))?;
        let mut graph = self.description(model, &directory)?;
        let mut layout = Layout::default();
        if let Some(record) = self.array(directory.text)?.first() {
            let (name, bag) = self.term_bag(record)?;
            graph.push_text_field(&name, bag);
            layout.term_bag_bytes = text::stored_bytes(record);
        }
        for record in Stages(self.bytes(directory.stages)?) {
            let record = record?;
            let copied_before = self.copied;
            graph.stages.push(self.stage(&record)?);
            // A record follows its tag and its length, which take a byte each.
            let record_bytes = 2 + record.encode().1.len();
            layout.stages.push(StoredStage {
                bytes: record_bytes + self.copied - copied_before,
                is_grove: matches!(record, formats::Stage::Grove(_)),
            });
        }
        Ok((graph, layout))
    }

    fn count_copied(&mut self, bytes: usize) -> Result<()> {
        self.copied = self.copied.saturating_add(bytes);
        if self.copied <= self.limit { Ok(()) } else { Err(OpenError::Repetitive) }
    }

    /// The bytes of an array, which count as copied.
    fn bytes<T: Pod>(&mut self, array: Array<T>) -> Result<&'a [u8]> {
        // The runtime does not look at where every empty array claims to be.
        if array.is_empty() {
            return Ok(&[]);
        }
        let bytes = checked(array.bytes(self.file))?;
        self.count_copied(bytes.len())?;
        Ok(bytes)
    }

    fn array<T: Pod>(&mut self, array: Array<T>) -> Result<Vec<T>> {
        Ok(bytemuck::pod_collect_to_vec(self.bytes(array)?))
    }

    /// A copy of a string in a record. Its place in a list counts too, so that even an empty one costs.
    fn string(&mut self, text: &str) -> Result<String> {
        self.count_copied(size_of::<u32>() + text.len())?;
        Ok(text.to_owned())
    }

    fn strings(&mut self, list: List) -> Result<Vec<String>> {
        (0..list.len()).map(|index| self.string(checked(list.get(self.file, index))?)).collect()
    }
}
