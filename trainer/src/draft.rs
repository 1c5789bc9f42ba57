//! A model file being written. Its size is exact at every step, which the size budget relies on.

use crate::schema::{Field, Fill};
use bytemuck::{Pod, Zeroable};
use scorelet_formats::text::TermBag;
use scorelet_formats::trees::OVERREAD;
use scorelet_formats::{
    self as formats, About, Alias, Array, Blend, CategoryField, Directory, List, Range, Stage, Term,
};
use serde::Serialize;

/// The synthetic rows that a model carries.
pub(crate) const SELF_TEST_ROWS: usize = 3;

#[derive(Clone)]
pub(crate) struct Draft {
    file: Vec<u8>,
    stages: Vec<u8>,
    pub directory: Directory,
    /// What learners take for their fields.
    inputs: Range,
    floats: u32,
    bytes: u32,
    /// How long the file must be for the vector loads past its arrays.
    least_length: usize,
    /// Bytes that count towards the size, kept for stages that come after the learner's.
    pub reserved: usize,
}

impl Draft {
    /// Just the fields, which is enough for the runtime to run encoding stages.
    pub fn of_fields(fields: &[Field]) -> Self {
        let (file, floats) = (vec![0; Directory::END], fields.len() as u32);
        let mut draft = Self {
            file,
            stages: Vec::new(),
            directory: Directory::zeroed(),
            inputs: Range { start: 0, len: floats },
            floats,
            bytes: 0,
            least_length: 0,
            reserved: 0,
        };
        let (mut records, mut category_fields) = (Vec::new(), Vec::new());
        for (index, field) in fields.iter().enumerate() {
            let categories = field.categories.as_ref().map(|categories| {
                category_fields.push(CategoryField {
                    field: index as u16,
                    count: categories.names.len() as u16,
                });
                let aliases = categories
                    .aliases
                    .iter()
                    .map(|(spelling, index)| Alias { spelling, index: *index });
                formats::Categories {
                    names: draft.list(&categories.names),
                    aliases: draft.list(aliases),
                }
            });
            records.push(formats::Field {
                name: &field.name,
                expects_gaps: field.expects_gaps || field.fill != Fill::Learned,
                categories,
            });
        }
        draft.directory.fields = draft.list(records);
        draft.directory.category_fields = draft.array(&category_fields);
        draft
    }

    /// Everything but the stages, with room kept for what is measured on the finished model.
    pub fn of_model(fields: &[Field], classes: &[String], about: About) -> Self {
        let mut draft = Self::of_fields(fields);
        draft.directory.classes = draft.list(classes);
        draft.directory.about = draft.list([about]);
        draft.directory.importance = draft.array(&vec![0; fields.len()]);
        let cases = if fields.is_empty() { 1 } else { SELF_TEST_ROWS };
        draft.directory.self_test = draft.array(&vec![0.0; cases * (fields.len() + classes.len())]);
        draft
    }

    pub fn list<T: Serialize>(&mut self, records: impl IntoIterator<Item = T>) -> List {
        let write = |record: T| {
            let bytes = postcard::to_allocvec(&record).expect("records are plain data");
            self.array(&bytes).offset() as u32
        };
        let offsets: Vec<u32> = records.into_iter().map(write).collect();
        List(self.array(&offsets))
    }

    pub fn array<T: Pod>(&mut self, elements: &[T]) -> Array<T> {
        if elements.is_empty() {
            return Array::EMPTY;
        }
        let offset = self.file.len() as u32;
        self.file.extend_from_slice(bytemuck::cast_slice(elements));
        Array::new(offset, elements.len() as u32)
    }

    /// Pads the file so that the next array starts at a multiple of `bytes`.
    pub fn align(&mut self, bytes: usize) {
        self.file.resize(self.file.len().next_multiple_of(bytes), 0);
    }

    /// An array at a multiple of 16 bytes, for the kernels that are faster there.
    pub fn aligned<T: Pod>(&mut self, elements: &[T]) -> Array<T> {
        self.align(16);
        self.array(elements)
    }

    /// An array that kernels read past the end of.
    pub fn overread<T: Pod>(&mut self, elements: &[T]) -> Array<T> {
        let array = self.array(elements);
        self.least_length = self.file.len() + OVERREAD;
        array
    }

    /// The floats that a learner reads: the raw fields, unless [`reading`](Self::reading) others.
    pub fn fields(&self) -> Range {
        self.inputs
    }

    /// Lowers a model that was fitted on what earlier stages wrote to `inputs`.
    pub fn reading<T>(&mut self, inputs: Range, lower: impl FnOnce(&mut Self) -> T) -> T {
        let before = std::mem::replace(&mut self.inputs, inputs);
        let lowered = lower(self);
        self.inputs = before;
        lowered
    }

    /// Adds a stage with this many outputs, and returns where they lie.
    pub fn stage(&mut self, stage: Stage, outputs: usize) -> Range {
        let (tag, record) = stage.encode();
        self.stages.extend([tag, record.len() as u8]);
        self.stages.extend_from_slice(record);
        let written =
            if matches!(stage, Stage::Bins(_)) { &mut self.bytes } else { &mut self.floats };
        let range = Range { start: *written, len: outputs as u32 };
        *written += range.len;
        range
    }

    /// Adds `bias` plus a weighted sum of ranges as long as it.
    pub fn blend(&mut self, terms: impl IntoIterator<Item = (Range, f32)>, bias: &[f32]) -> Range {
        let terms: Vec<_> =
            terms.into_iter().map(|(range, weight)| Term { start: range.start, weight }).collect();
        let stage = Blend { bias: self.array(bias), terms: self.array(&terms) };
        self.stage(Stage::Blend(stage), bias.len())
    }

    /// Ends the model with the probabilities of `logits`.
    pub fn end(mut self, logits: Range) -> Self {
        self.stage(Stage::Softmax(logits), logits.len.max(2) as usize);
        self
    }

    /// Takes the softmax off again, and returns its logits.
    pub fn reopen(&mut self) -> Range {
        let record = self.stages.split_off(self.stages.len() - 2 - size_of::<Range>());
        let logits: Range = bytemuck::pod_read_unaligned(&record[2..]);
        self.floats -= logits.len.max(2);
        logits
    }

    /// Makes this a model of documents, and returns where the bag's outputs lie.
    pub fn start_from_documents(&mut self, bag: TermBag) -> Range {
        (self.directory.text, self.floats) = (self.array(&[bag]), bag.layer.bias.len() as u32);
        Range { start: 0, len: self.floats }
    }

    /// The label of a class.
    pub fn class(&self, index: usize) -> &str {
        self.directory.classes.get(&self.file, index).unwrap_or_default()
    }

    /// Records how the model was made.
    pub fn origin(&mut self, digest: [u8; 16], options: &str) {
        self.directory.origin =
            self.list([env!("CARGO_PKG_VERSION"), &hex::encode(digest), options]);
    }

    /// The length of the file as it stands.
    pub fn size(&self) -> usize {
        self.least_length.max(self.file.len() + self.stages.len()) + self.reserved
    }

    /// The file without its envelope, for [`Pipeline`](scorelet_runtime::Pipeline) to open.
    pub fn into_pipeline(mut self) -> Vec<u8> {
        let (size, stages) = (self.size() - self.reserved, std::mem::take(&mut self.stages));
        self.directory.stages = self.array(&stages);
        self.file.resize(size, 0);
        write_directory(&mut self.file, &self.directory);
        self.file
    }
}

pub(crate) fn write_directory(file: &mut [u8], directory: &Directory) {
    file[formats::envelope::BYTES..Directory::END].copy_from_slice(bytemuck::bytes_of(directory));
}

/// Opens what a [`Draft`] wrote.
pub(crate) fn open(file: &[u8]) -> scorelet_runtime::Pipeline<'_> {
    scorelet_runtime::Pipeline::open(file).expect("the trainer writes valid stages")
}
