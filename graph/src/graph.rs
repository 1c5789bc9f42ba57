//! The whole model, and the steps that build one.

use crate::{Field, FieldKind, Layer, Policy, Range, Stage, Term, TermBag, Usual, Version};

/// A whole model.
///
/// A row is a list of floats, which starts with the fields, and a list of bytes. Each stage reads
/// from what is there and appends its outputs. In a finished model the last stage is a softmax.
#[derive(Clone, Debug, Default)]
pub struct Graph {
    /// The format version, which settles how it matches text, decides and gives reasons.
    pub version: Version,
    /// What it predicts, and how it was fitted.
    pub about: About,
    /// Its inputs: numbers and categories, or a single text.
    pub fields: Vec<Field>,
    /// A label for each probability.
    pub classes: Vec<String>,
    /// The steps from the fields to the probabilities.
    pub stages: Vec<Stage>,
    /// How much each field moves the score, out of 65,535. Fields past its end count as 0.
    pub importance: Vec<u16>,
    /// Synthetic rows, which the file stores with their probabilities so that a device can check
    /// its own. Without any, the file gets one row of missing values.
    pub self_test: Vec<Vec<f32>>,
    /// How it was made, if that is known.
    pub origin: Option<Origin>,
    /// How its probabilities become points and a decision.
    pub policy: Option<Policy>,
    /// What reasons, ranges and drift are measured against.
    pub profile: Option<Profile>,
}

/// What a model predicts, and how it was fitted.
#[derive(Clone, Debug, Default)]
pub struct About {
    /// The name of the target column.
    pub target: String,
    /// The name of the learner, or of the library that the model was imported from.
    pub learner: String,
    /// Which of two classes the metrics treat as positive.
    pub positive: Option<u32>,
}

/// How a model was made.
#[derive(Clone, Debug)]
pub struct Origin {
    /// The version of Scorelet.
    pub version: String,
    /// A hash of the data as it was read, in hexadecimal.
    pub data_hash: String,
    /// The options, the seed among them.
    pub options: String,
}

/// The training rows in summary.
#[derive(Clone, Debug)]
pub struct Profile {
    /// How many orders of the fields reasons are averaged over, reverses included.
    pub reason_orders: u32,
    /// How many customers the histograms stand for, or 0 if that is not known.
    pub customers: usize,
    /// One for each field.
    pub fields: Vec<FieldProfile>,
    /// The positive class's probability, or with more than two classes the predicted class.
    pub score: Histogram,
}

/// What training saw of one field.
#[derive(Clone, Debug)]
pub struct FieldProfile {
    /// Its typical value and its range.
    pub usual: Usual,
    /// How its values were spread.
    pub histogram: Histogram,
}

/// The bins that drift is measured in. There are two more bins than edges, the last for missing values.
#[derive(Clone, Debug)]
pub struct Histogram {
    /// A number's ascending cuts, or the indices of the categories that have a bin of their own.
    pub edges: Vec<f32>,
    /// Each bin's share of the training rows, out of 65,535.
    pub shares: Vec<u16>,
}

impl Graph {
    /// A model of these fields, with no stages yet.
    pub fn new(fields: Vec<Field>) -> Self {
        Self { fields, ..Self::default() }
    }

    /// A model of `count` unnamed numbers, which is enough to run stages on rows that are already parsed.
    pub fn of_numbers(count: usize) -> Self {
        Self::new(vec![Field::default(); count])
    }

    /// The floats that the stages start from.
    pub fn inputs(&self) -> Range {
        Range { start: 0, len: self.fields.iter().map(Field::width).sum::<usize>() as u32 }
    }

    /// The text field's name and term bag, if this is a model of documents.
    pub fn text_field(&self) -> Option<(&str, &TermBag)> {
        self.fields.iter().find_map(|field| Some((field.name.as_str(), field.term_bag()?)))
    }

    /// Adds a text field, and returns where the outputs of its term bag lie.
    ///
    /// # Panics
    /// If there already is a stage, whose outputs would move.
    pub fn push_text_field(&mut self, name: &str, bag: TermBag) -> Range {
        assert!(self.stages.is_empty(), "fields come before stages");
        let range = Range { start: self.inputs().len, len: bag.layer.outputs() as u32 };
        let kind = FieldKind::Text(Box::new(bag));
        self.fields.push(Field { name: name.into(), kind, ..Field::default() });
        range
    }

    /// Each stage, with where its outputs lie among the floats, or for a bins stage among the bytes.
    pub fn stages_with_outputs(&self) -> impl Iterator<Item = (&Stage, Range)> {
        let mut floats = self.inputs().len;
        let mut bytes = 0;
        self.stages.iter().map(move |stage| {
            let written = if matches!(stage, Stage::Bins(_)) { &mut bytes } else { &mut floats };
            let outputs = Range { start: *written, len: stage.outputs() as u32 };
            *written += outputs.len;
            (stage, outputs)
        })
    }

    /// Adds a stage, and returns where its outputs lie.
    pub fn push(&mut self, stage: Stage) -> Range {
        self.stages.push(stage);
        let (_, outputs) = self.stages_with_outputs().last().expect("a stage was just added");
        outputs
    }

    /// Adds a fully connected layer.
    pub fn dense(&mut self, input: Range, layer: Layer) -> Range {
        self.push(Stage::Dense { input, layer })
    }

    /// Adds `bias` plus a weighted sum of ranges that are as long as it. With no ranges, that is a constant.
    pub fn blend(&mut self, terms: impl IntoIterator<Item = (Range, f32)>, bias: &[f32]) -> Range {
        let term = |(range, weight): (Range, f32)| Term { start: range.start, weight };
        self.push(Stage::Blend { terms: terms.into_iter().map(term).collect(), bias: bias.into() })
    }

    /// Ends the model with the probabilities of `logits`.
    pub fn softmax(&mut self, logits: Range) -> Range {
        self.push(Stage::Softmax { logits })
    }
}
