//! Keeps special codes out of any estimator's numbers.
//!
//! The estimator sees a missing value in place of each code, and one more field that says whether a
//! row has that code. So a code gets its own risk, and bends nothing around it.

use crate::error::{Result, Warning};
use crate::learners::settings::{Assignment, SearchSpace};
use crate::learners::{Candidate, Estimator, Fitted, Job, OutOfFold, boxed};
use crate::samples::{Field, Sample};
use scorelet_graph::{Graph, InputCode, Range, Stage};

/// The stage after the codes may need up to this much more padding in front of its arrays.
const ALIGNMENT: usize = 64;

pub(crate) struct WithCodes(pub Box<dyn Estimator>);

/// The codes of all fields.
struct Codes {
    /// Those that training can learn from come first.
    all: Vec<InputCode>,
    learned: usize,
}

impl Codes {
    fn of(fields: &[Field]) -> Self {
        let mut learned = Vec::new();
        let mut unseen = Vec::new();
        for (field, input) in fields.iter().zip(0..) {
            for code in &field.special_codes {
                let list = if code.is_expected == 1 { &mut learned } else { &mut unseen };
                list.push(InputCode { input, value: code.value });
            }
        }
        Self { learned: learned.len(), all: [learned, unseen].concat() }
    }

    /// Adds the stage that takes the codes out, and returns the amounts and the learned indicators.
    fn add_stage(&self, input: Range, graph: &mut Graph) -> Range {
        let outputs = graph.push(Stage::Codes { input, codes: self.all.clone() });
        Range { len: input.len + self.learned as u32, ..outputs }
    }
}

impl Estimator for WithCodes {
    fn configure(&mut self, assignment: &mut Assignment) {
        self.0.configure(assignment);
    }

    fn search_space(&self, row_weight: f64) -> SearchSpace {
        self.0.search_space(row_weight)
    }

    fn fit(&self, sample: &Sample, job: &Job) -> Result<Box<dyn Fitted>> {
        let codes = Codes::of(sample.fields());
        if codes.all.is_empty() {
            return self.0.fit(sample, job);
        }
        let amounts =
            sample.fields().iter().map(|own| Field { special_codes: Vec::new(), ..own.clone() });
        let indicator = Field { is_indicator: true, ..Field::default() };
        let fields: Vec<Field> = amounts.chain(vec![indicator; codes.learned]).collect();
        let mut graph = Graph::of_numbers(sample.fields().len());
        let inputs = codes.add_stage(graph.inputs(), &mut graph);
        let stage_bytes = graph.learned_bytes();
        // This copy is the last stage, and so leaves out the indicators that are not learned from.
        graph.blend([(inputs, 1.0)], &vec![0.0; fields.len()]);
        let values = sample.last_floats(&graph.prefix().open()?, fields.len());

        let set = sample.with_fields(fields, values);
        let room = job.room.saturating_sub(stage_bytes + ALIGNMENT);
        let inner = self.0.fit(&Sample::all(&set), &Job { room, ..*job })?;
        let stopping_rows = sample.at(inner.stopping_rows()).rows;
        let rows = sample.rows.clone();
        Ok(Box::new(FittedWithCodes { inner, codes, stage_bytes, rows, stopping_rows }))
    }

    fn smaller(&self, room: usize) -> Vec<Box<dyn Estimator>> {
        self.0.smaller(room).into_iter().map(|inner| boxed(Self(inner))).collect()
    }

    fn is_monotone(&self) -> bool {
        self.0.is_monotone()
    }

    fn needs_exact_weights(&self) -> bool {
        self.0.needs_exact_weights()
    }

    fn default_size_limit(&self) -> Option<usize> {
        self.0.default_size_limit()
    }

    fn least_calibration_rows(&self) -> Option<usize> {
        self.0.least_calibration_rows()
    }
}

struct FittedWithCodes {
    inner: Box<dyn Fitted>,
    codes: Codes,
    stage_bytes: usize,
    /// The row of the whole set that each of the inner fit's rows is.
    rows: Vec<u32>,
    stopping_rows: Vec<u32>,
}

impl Fitted for FittedWithCodes {
    fn sizes(&self) -> usize {
        self.inner.sizes()
    }

    fn add_stages(&self, size: usize, fields: Range, graph: &mut Graph) -> Range {
        let inputs = self.codes.add_stage(fields, graph);
        self.inner.add_stages(size, inputs, graph)
    }

    fn summary(&self, size: usize) -> String {
        self.inner.summary(size)
    }

    fn out_of_fold(&self) -> Option<OutOfFold> {
        let OutOfFold { rows, logits } = self.inner.out_of_fold()?;
        Some(OutOfFold { rows: rows.iter().map(|&row| self.rows[row as usize]).collect(), logits })
    }

    fn stopping_rows(&self) -> &[u32] {
        &self.stopping_rows
    }

    fn warnings(&self) -> Vec<Warning> {
        self.inner.warnings()
    }

    fn comparison(&self) -> Vec<Candidate> {
        let with_stage =
            |line: Candidate| Candidate { bytes: line.bytes + self.stage_bytes, ..line };
        self.inner.comparison().into_iter().map(with_stage).collect()
    }
}
