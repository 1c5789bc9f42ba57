//! Another tool's model once it is read, and the graph that it becomes.

use super::ensemble::Ensemble;
use super::input::{CategoryIndices, Input, Schema};
use super::network::Network;
use crate::error::{Result, check_count};
use scorelet_graph::{About, Field, Graph, InputCode, Range, SpecialCode, Stage};

/// As many as a table can have columns.
const MAX_FIELDS: usize = 16_384;
/// As many as training takes.
const MAX_CLASSES: usize = 1_000;
/// The code of a category that is added to stand for a missing value. No split has it.
const MISSING_CODE: u32 = u32::MAX - 1;

/// A model from another tool. Its inputs can be renamed before it becomes a graph.
pub struct Classifier {
    /// `lightgbm`, `xgboost` or `onnx`.
    pub library: &'static str,
    /// Whether the inputs' names are columns' names, and not ones that the tool made up.
    pub is_named: bool,
    /// Where the import differs from what the tool's user may expect.
    pub warnings: Vec<String>,
    /// The number that stood for a missing value in training, beside NaN.
    pub missing: Option<f32>,
    pub(super) inputs: Vec<Input>,
    /// The class labels, if the file has any.
    pub(super) labels: Option<Vec<String>>,
    pub(super) estimator: Estimator,
    pub(super) link: Link,
}

/// What turns the inputs into a score for each class, or a single score for the second of two.
pub(super) enum Estimator {
    Trees(Ensemble),
    Network(Network),
}

/// How an estimator's scores become probabilities.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Link {
    /// They are logits.
    Softmax,
    /// Each one's sigmoid is divided by the sum of them all.
    OneVersusRest,
    /// They are the probabilities.
    Identity,
}

/// A [`Classifier`] as a graph.
pub struct Converted {
    /// It has its fields, its classes, and stages that end in a softmax.
    pub graph: Graph,
    /// For a tree model, how far rounding can move a probability on any row.
    pub error_bound: Option<f64>,
}

pub(super) fn check_field_count(count: usize) -> Result<usize> {
    check_count(count, MAX_FIELDS, "fields")
}

pub(super) fn check_class_count(count: usize) -> Result<usize> {
    check_count(count, MAX_CLASSES, "classes")
}

impl Classifier {
    /// Its inputs, in the order of a row. There is at least one.
    pub fn inputs(&self) -> &[Input] {
        &self.inputs
    }

    /// The same, to be renamed.
    pub fn inputs_mut(&mut self) -> &mut [Input] {
        &mut self.inputs
    }

    /// How many probabilities it gives.
    pub fn class_count(&self) -> usize {
        match &self.estimator {
            Estimator::Trees(ensemble) => ensemble.bias.len().max(2),
            Estimator::Network(network) => network.outputs().max(2),
        }
    }

    /// The file's class labels, or `0`, `1` and so on if it has none.
    pub fn classes(&self) -> Vec<String> {
        let numbered = || (0..self.class_count()).map(|class| class.to_string()).collect();
        self.labels.clone().unwrap_or_else(numbered)
    }

    /// The fields that its graph will have.
    ///
    /// # Errors
    /// If a field has too many categories, some that Scorelet cannot tell apart, or some in doubt.
    pub fn fields(&self) -> Result<Vec<Field>> {
        Ok(self.schema()?.fields)
    }

    /// The fields, in which the number for a missing value is a special code, or else a category.
    fn schema(&self) -> Result<Schema> {
        let Some(missing) = self.missing else { return Schema::of(&self.inputs) };
        let mut inputs = self.inputs.clone();
        for categories in inputs.iter_mut().filter_map(|input| input.categories.as_mut()) {
            if categories.values().all(|name| name.parse() != Ok(missing)) {
                categories.insert(MISSING_CODE, missing.to_string());
            }
        }
        let mut schema = Schema::of(&inputs)?;
        for field in schema.fields.iter_mut().filter(|field| field.categories().is_none()) {
            let is_expected = field.expects_missing.into();
            field.special_codes = vec![SpecialCode { value: missing, is_expected }];
        }
        Ok(schema)
    }

    /// Adds any stage that makes that number a missing value, and returns where the fields then lie.
    ///
    /// The tool compares it with a category's code, and not with its name. In a data frame the code is
    /// a position, so 0 blanks the first category and −999 none, not even one named −999.
    fn add_missing_stage(&self, indices: &[Option<CategoryIndices>], graph: &mut Graph) -> Range {
        let input = graph.inputs();
        let Some(missing) = self.missing else { return input };
        let own_code = Some(missing as u32).filter(|&code| code as f32 == missing);
        let mut codes = Vec::new();
        for (indices, input) in indices.iter().zip(0..) {
            let Some(indices) = indices else {
                codes.push(InputCode { input, value: missing });
                continue;
            };
            let blanked =
                own_code.iter().chain(&[MISSING_CODE]).filter_map(|code| indices.get(code));
            codes.extend(blanked.map(|&index| InputCode { input, value: index as f32 }));
        }
        Range { len: input.len, ..graph.push(Stage::Codes { input, codes }) }
    }

    /// Builds the graph that gives this model's probabilities.
    ///
    /// Rounding a tree model's leaves may move a probability by `tolerance`. In a linear model or a
    /// network, a missing number that no imputer fills counts as its field's `typical` value. Without
    /// those, it counts as the value that the scaler maps to 0.
    ///
    /// # Errors
    /// If the model is damaged, cannot be represented, or cannot be rounded within the tolerance.
    ///
    /// # Panics
    /// If `typical` has fewer values than there are inputs.
    pub fn to_graph(&self, tolerance: f64, typical: Option<&[f32]>) -> Result<Converted> {
        let Schema { fields, category_indices } = self.schema()?;
        let mut graph = Graph::new(fields);
        graph.classes = self.classes();
        graph.about = About {
            learner: self.library.into(),
            positive: (self.class_count() == 2).then_some(1),
            ..About::default()
        };
        let fields = self.add_missing_stage(&category_indices, &mut graph);
        let (logits, error_bound) = match &self.estimator {
            Estimator::Network(network) => (
                network.add_stages(fields, self.link, &category_indices, typical, &mut graph)?,
                None,
            ),
            Estimator::Trees(ensemble) => {
                let logits = ensemble.add_stages(
                    fields,
                    self.link,
                    &category_indices,
                    tolerance,
                    &mut graph,
                )?;
                (logits.range, Some(logits.error))
            }
        };
        graph.softmax(logits);
        Ok(Converted { graph, error_bound })
    }
}
