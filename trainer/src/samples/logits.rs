//! A model that ends in its logits, and what the runtime gives for a sample's rows.

use super::classify::classify;
use super::{Sample, TextField, TrainingSet};
use crate::error::{Error, ErrorKind, Result};
use rayon::prelude::*;
use scorelet_graph::{Graph, Range};
use scorelet_runtime::Model;

/// What a learner has learned: a graph with unnamed fields and no softmax yet.
#[derive(Clone)]
pub(crate) struct LogitGraph {
    pub graph: Graph,
    /// The outputs of its last stage, or of its term bag if it has no stage.
    pub logits: Range,
}

fn overflowed() -> Error {
    Error::new(ErrorKind::Training, "the model's arithmetic overflowed")
}

impl LogitGraph {
    /// The graph that `add_stages` builds on the fields of `set`. It gets where those lie, and
    /// returns where the logits do.
    pub fn build(set: &TrainingSet, add_stages: impl FnOnce(Range, &mut Graph) -> Range) -> Self {
        let mut graph = Graph::of_numbers(set.fields.len());
        let logits = add_stages(graph.inputs(), &mut graph);
        Self { graph, logits }
    }

    /// The whole model of `set`: its fields and classes are named, and it ends in probabilities.
    pub fn into_graph(self, set: &TrainingSet) -> Graph {
        let mut graph = self.graph;
        for (stored, field) in graph.fields.iter_mut().zip(&set.fields) {
            *stored = field.to_stored();
        }
        graph.classes = set.classes.clone();
        graph.softmax(self.logits);
        graph
    }

    /// Each row's logits, row by row.
    pub fn predict(&self, sample: &Sample) -> Result<Vec<f32>> {
        if let Some(text) = &sample.set.text {
            return self.predict_documents(text, sample);
        }
        let prefix = self.graph.prefix();
        Ok(sample.last_floats(&prefix.open().map_err(|_| overflowed())?, self.logits.len as usize))
    }

    /// Only a whole model takes a document, so the logits come back from its probabilities.
    fn predict_documents(&self, text: &TextField, sample: &Sample) -> Result<Vec<f32>> {
        let file = self.clone().into_graph(sample.set).write().map_err(|_| overflowed())?;
        let model = Model::open(&file)?;
        let logits = |&row: &u32| {
            let probabilities = classify(&model, &text.documents[row as usize])?.probabilities;
            let shares: Vec<f64> = probabilities.into_iter().map(f64::from).collect();
            Ok(sample.objective().logits(&shares))
        };
        Ok(sample.rows.par_iter().map(logits).collect::<Result<Vec<_>>>()?.concat())
    }
}
