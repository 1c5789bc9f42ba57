//! Writes a graph as a model file, which `docs/format.md` specifies.
//!
//! What was learned comes first, straight after the directory, so that its padding does not depend
//! on any name. A file's size is then the size of its description plus its learned bytes.

mod description;
pub(crate) mod grove;
mod linked;
mod stages;
mod text;

use crate::{Graph, OpenError};
use bytemuck::{Pod, Zeroable};
use scorelet_formats::trees::OVERREAD;
use scorelet_formats::{self as formats, Array, Directory, List, envelope};
use scorelet_runtime::{Model, Pipeline, ScoreError};
use serde::Serialize;
use sha2::{Digest, Sha256};

/// A file being laid out.
#[derive(Clone)]
struct Writer {
    /// But for the version, the envelope and the directory are zeros until the file is finished.
    file: Vec<u8>,
    directory: Directory,
    /// The stages' records so far.
    records: Vec<u8>,
    /// How long the file must be for the vector loads that run past its arrays.
    least_length: usize,
}

impl Writer {
    /// Lays out any term bag and the stages.
    fn of_learned(graph: &Graph) -> Self {
        let mut writer = Self {
            file: vec![0; Directory::END],
            directory: Directory::zeroed(),
            records: Vec::new(),
            least_length: 0,
        };
        graph.version.write(&mut writer.file);
        if let Some((name, bag)) = graph.text_field() {
            writer.term_bag(name, bag);
        }
        for stage in &graph.stages {
            writer.stage(stage);
        }
        let records = std::mem::take(&mut writer.records);
        writer.directory.stages = writer.array(&records);
        writer
    }

    fn array<T: Pod>(&mut self, elements: &[T]) -> Array<T> {
        if elements.is_empty() {
            return Array::EMPTY;
        }
        let offset = self.file.len() as u32;
        self.file.extend_from_slice(bytemuck::cast_slice(elements));
        Array::new(offset, elements.len() as u32)
    }

    /// Pads the file so that the next array starts at a multiple of `bytes`.
    fn align(&mut self, bytes: usize) {
        self.file.resize(self.file.len().next_multiple_of(bytes), 0);
    }

    /// An array at a multiple of 16 bytes, for the kernels that are faster there.
    fn aligned_array<T: Pod>(&mut self, elements: &[T]) -> Array<T> {
        self.align(16);
        self.array(elements)
    }

    /// An array that kernels read past the end of.
    fn overread_array<T: Pod>(&mut self, elements: &[T]) -> Array<T> {
        let array = self.array(elements);
        self.least_length = self.file.len() + OVERREAD;
        array
    }

    fn list<T: Serialize>(&mut self, records: impl IntoIterator<Item = T>) -> List {
        let mut offsets = Vec::new();
        for record in records {
            let bytes = postcard::to_allocvec(&record).expect("records are plain data");
            offsets.push(self.array(&bytes).offset() as u32);
        }
        List(self.array(&offsets))
    }

    fn record(&mut self, stage: formats::Stage) {
        let (tag, record) = stage.encode();
        self.records.extend([tag, record.len() as u8]);
        self.records.extend_from_slice(record);
    }

    fn len(&self) -> usize {
        self.file.len().max(self.least_length)
    }

    /// The file with its directory, and as yet no envelope.
    fn into_pipeline(mut self) -> Vec<u8> {
        self.file.resize(self.len(), 0);
        self.file[envelope::BYTES..Directory::END]
            .copy_from_slice(bytemuck::bytes_of(&self.directory));
        self.file
    }

    /// The whole file, with its fingerprint and its envelope.
    fn into_sealed(self) -> Vec<u8> {
        let fingerprint_bytes = self.directory.fingerprint.len();
        let mut file = self.into_pipeline();
        let (fingerprint, rest) = file[envelope::BYTES..].split_at_mut(fingerprint_bytes);
        fingerprint.copy_from_slice(&Sha256::digest(rest)[..fingerprint_bytes]);
        envelope::seal(&mut file, false);
        file
    }
}

/// A graph's fields and stages in the form that the runtime runs, whatever they end in.
pub struct Prefix {
    file: Vec<u8>,
    learned_bytes: usize,
}

impl Prefix {
    /// Checks the fields and stages, and gives them to the runtime.
    ///
    /// # Errors
    /// If they break a rule of the format, as a weight that is not finite does.
    pub fn open(&self) -> Result<Pipeline<'_>, OpenError> {
        Pipeline::open(&self.file)
    }

    /// The same as [`Graph::learned_bytes`].
    pub fn learned_bytes(&self) -> usize {
        self.learned_bytes
    }
}

impl Graph {
    /// The bytes that the stages and any term bag take in a file.
    pub fn learned_bytes(&self) -> usize {
        Writer::of_learned(self).file.len() - Directory::END
    }

    /// The exact length of the file that [`write`](Self::write) gives.
    pub fn size(&self) -> usize {
        let mut writer = Writer::of_learned(self);
        writer.description(self);
        writer.self_test(self, &self.blank_probabilities());
        writer.len()
    }

    /// The stages so far, ready to run. Learners get their inputs in this way.
    pub fn prefix(&self) -> Prefix {
        let mut writer = Writer::of_learned(self);
        let learned_bytes = writer.file.len() - Directory::END;
        writer.fields(self);
        Prefix { file: writer.into_pipeline(), learned_bytes }
    }

    /// The model file. The runtime has opened it, and has scored its self-test.
    ///
    /// # Errors
    /// If the graph breaks a rule of the format.
    pub fn write(&self) -> Result<Vec<u8>, OpenError> {
        let mut writer = Writer::of_learned(self);
        writer.description(self);

        // Only the runtime knows the workspace's size and the self-test's bits, so it gets a draft first.
        let mut draft = writer.clone();
        draft.self_test(self, &self.blank_probabilities());
        let workspace_bytes = Pipeline::open(&draft.clone().into_pipeline())?.workspace_bytes();
        draft.directory.workspace_bytes = workspace_bytes as u32;
        let mut draft = draft.into_pipeline();
        envelope::seal(&mut draft, false);
        let probabilities =
            self.score_self_test(&Model::open(&draft)?).map_err(|_| OpenError::Malformed)?;

        writer.directory.workspace_bytes = workspace_bytes as u32;
        writer.self_test(self, &probabilities);
        Ok(writer.into_sealed())
    }

    /// A model of documents has one case, whose row is empty: its text is the names in its term bag.
    fn self_test_rows(&self) -> Vec<Vec<f32>> {
        match self.text_field() {
            Some(_) => vec![Vec::new()],
            None if self.self_test.is_empty() => vec![vec![f32::NAN; self.fields.len()]],
            None => self.self_test.clone(),
        }
    }

    fn blank_probabilities(&self) -> Vec<Vec<f32>> {
        vec![vec![0.0; self.classes.len()]; self.self_test_rows().len()]
    }

    fn score_self_test(&self, model: &Model) -> Result<Vec<Vec<f32>>, ScoreError> {
        let mut workspace = vec![0; model.workspace_bytes()];
        let mut cases = self.blank_probabilities();
        for (row, probabilities) in self.self_test_rows().iter().zip(&mut cases) {
            if model.is_text() {
                let mut document = model.document(&mut workspace)?;
                model.text_names().for_each(|words| document.feed(words.as_bytes()));
                document.finish(probabilities)?;
            } else {
                model.score(row, &mut workspace, probabilities)?;
            }
        }
        Ok(cases)
    }
}
