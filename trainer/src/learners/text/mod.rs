//! The learners of documents: a choice of terms, and a sparse solver on them.

mod bag;
mod network;
mod svm;

pub(crate) use network::SparseNetwork;
pub(crate) use svm::LinearSvm;

use super::settings::{Assignment, SearchSpace, Values};
use super::validation::{Entry, LEAST_DOCUMENTS_TO_CALIBRATE, Trial, cross_validate, rank};
use super::{Estimator, Fitted, Job, OutOfFold, boxed};
use crate::engines::calibration::Calibration;
use crate::engines::sparse::forward;
use crate::error::{Error, Result};
use crate::features::encoding::Affine;
use crate::features::text::{SparseRows, TermChoice, Vocabulary, pseudo_documents};
use crate::numeric::Stream;
use crate::numeric::losses::log_loss;
use crate::samples::{Folds, MIN_CUSTOMERS, Sample, TextField};
use bag::{BagSize, TextModel};

/// A model of documents is just under 256 KiB unless the user gives another limit.
pub(crate) const DEFAULT_SIZE_LIMIT: usize = (256 << 10) - 1;
/// Choices are checked on this many documents, in as many folds as that takes.
pub(crate) const CHECKED_DOCUMENTS: usize = 3_000;
/// The lengths of the stop list that are tried.
const STOP_LISTS: [usize; 3] = [0, 20, 100];
/// A weight beyond this shows that descent has diverged.
const LARGEST_WEIGHT: f32 = 1e9;

/// A way to fit layers on sparse vectors, with its settings.
pub(crate) trait Solver: Clone + Send + Sync + 'static {
    fn configure(&mut self, assignment: &mut Assignment);

    /// As [`Estimator::search_space`].
    fn search_space(&self, row_weight: f64) -> SearchSpace;

    /// The widths of the layers before the logits.
    fn hidden(&self) -> &[usize];

    /// The layers, of which the first has a row for each of the vocabulary's entries.
    fn solve(
        &self,
        documents: &SparseRows,
        vocabulary: &Vocabulary,
        job: &Job,
    ) -> Result<Vec<Affine>>;

    /// The kind of model, in a few words.
    fn summary(&self) -> String;

    /// Itself if it is an SVM, whose scores are margins that only calibration makes into logits.
    fn as_svm(&self) -> Option<LinearSvm> {
        None
    }
}

/// The settings that every learner of documents has.
#[derive(Clone, Copy)]
pub(crate) struct Terms {
    /// The length of the stop list. `None` leaves it to cross-validation.
    stop_words: Option<usize>,
    pairs: bool,
}

impl Default for Terms {
    fn default() -> Self {
        Self { stop_words: None, pairs: true }
    }
}

impl Terms {
    pub fn configure(&mut self, assignment: &mut Assignment) {
        assignment.number("stop-words", &mut self.stop_words, 0..=1_000usize);
        assignment.switch("pairs", &mut self.pairs);
    }

    /// The estimator that fits `solver` on these terms.
    pub fn with(self, solver: impl Solver) -> Box<dyn Estimator> {
        boxed(TextEstimator { terms: self, solver })
    }

    pub fn stop_words(&self) -> usize {
        self.stop_words.unwrap_or(0)
    }

    /// Chooses the stop list on `folds` if it is open, and gives the trial that won. An SVM, which
    /// fits fastest, chooses for every learner. An earlier model's list stays.
    pub fn settle(self, svm: LinearSvm, folds: &Folds, job: &Job) -> Result<(Self, Option<Trial>)> {
        let with_list = |length| Self { stop_words: Some(length), ..self };
        if text_of(&folds.checked).earlier.is_some() {
            return Ok((with_list(0), None));
        } else if self.stop_words.is_some() {
            return Ok((self, None));
        }
        let estimators = STOP_LISTS.map(|length| with_list(length).with(svm));
        let entries = Entry::all(&estimators, job.room);
        let mut trials = cross_validate(&entries, folds, job, "choosing the stop list")?;
        let best = rank(&trials, folds, log_loss)[0];
        Ok((with_list(STOP_LISTS[best]), trials.swap_remove(best)))
    }
}

fn text_of<'a>(sample: &Sample<'a>) -> &'a TextField {
    sample.set.text.as_ref().expect("a learner of documents is given documents")
}

struct TextEstimator<S> {
    terms: Terms,
    solver: S,
}

impl<S: Solver> Estimator for TextEstimator<S> {
    fn configure(&mut self, assignment: &mut Assignment) {
        self.terms.configure(assignment);
        self.solver.configure(assignment);
    }

    fn search_space(&self, row_weight: f64) -> SearchSpace {
        let stop_words = ("stop-words", Values::Listed(&["0", "10", "30", "100", "300"]));
        [vec![stop_words], self.solver.search_space(row_weight)].concat()
    }

    fn fit(&self, sample: &Sample, job: &Job) -> Result<Box<dyn Fitted>> {
        let own_svm = self.solver.as_svm();
        let folds = sample.folds_to_check(CHECKED_DOCUMENTS, job.seed.stream(Stream::SettingFolds));
        let (terms, trial) = self.terms.settle(own_svm.unwrap_or_default(), &folds, job)?;
        let out_of_fold = trial.map(|trial| OutOfFold::new(&folds.checked, trial.logits));
        let text = text_of(sample);
        let choice = TermChoice { stop_words: terms.stop_words(), pairs: terms.pairs };
        let vocabulary = match &text.earlier {
            Some(earlier) => Vocabulary::extended(earlier, &text.corpus, sample, choice),
            None => Vocabulary::new(&text.corpus, sample, choice),
        };
        let widths = [self.solver.hidden(), &[sample.objective().outputs()]].concat();
        let mut size = BagSize::estimate(job.room, &vocabulary, &widths, &text.name);
        loop {
            let mut model =
                self.fit_terms(vocabulary.clone().keep(size.terms), size, sample, job)?;
            // Long keywords can take more than was kept for them.
            let excess =
                model.to_graph(1, sample.set).graph.learned_bytes().saturating_sub(job.room);
            match size.less(excess) {
                Some(smaller) => size = smaller,
                None => {
                    model.out_of_fold = out_of_fold.filter(|_| own_svm.is_some());
                    return Ok(Box::new(model));
                }
            }
        }
    }

    fn smaller(&self, _: usize) -> Vec<Box<dyn Estimator>> {
        Vec::new()
    }

    fn default_size_limit(&self) -> Option<usize> {
        Some(DEFAULT_SIZE_LIMIT)
    }

    /// Descent on the log loss needs no calibration.
    fn least_calibration_rows(&self) -> Option<usize> {
        self.solver.as_svm().map(|_| LEAST_DOCUMENTS_TO_CALIBRATE)
    }
}

impl<S: Solver> TextEstimator<S> {
    fn fit_terms(
        &self,
        vocabulary: Vocabulary,
        size: BagSize,
        sample: &Sample,
        job: &Job,
    ) -> Result<TextModel> {
        if vocabulary.entries.iter().all(|entry| entry.weight == 0) {
            let message = format!(
                "no word but the stop words is in {MIN_CUSTOMERS} of the training documents"
            );
            let help = "a model stores only words that several customers' documents share, so it needs more documents";
            return Err(Error::data(message).help(help));
        }
        let text = text_of(sample);
        let documents = match text.earlier {
            Some(_) => pseudo_documents(&vocabulary, job.seed),
            None => vocabulary.vectorize(&text.corpus, sample),
        };
        let layers = self.solver.solve(&documents, &vocabulary, job)?;
        let mut weights = layers.iter().flat_map(|layer| layer.weights.iter().chain(&layer.bias));
        if !weights.all(|weight| weight.abs() < LARGEST_WEIGHT) {
            return Err(Error::diverged(0.1));
        }
        let mut model =
            TextModel::new(text, &vocabulary, &layers, size.words, self.solver.summary());
        if text.earlier.is_some() && self.solver.as_svm().is_some() {
            model.calibration = Some(calibrate_on_pseudo_documents(&vocabulary, &layers, job));
        }
        Ok(model)
    }
}

/// A layered model's scores for one sparse vector.
fn scores(layers: &[Affine], vector: &[(u32, f32)]) -> Vec<f32> {
    let first = &layers[0];
    let mut values = vec![first.bias.clone(); layers.len()];
    for &(entry, value) in vector {
        let row = &first.weights[entry as usize * first.outputs()..];
        values[0].iter_mut().zip(row).for_each(|(sum, weight)| *sum += value * weight);
    }
    forward(layers, &mut values);
    values.pop().unwrap_or_default()
}

/// The old documents are gone, so fresh pseudo-documents are all that the model has not seen.
fn calibrate_on_pseudo_documents(
    vocabulary: &Vocabulary,
    layers: &[Affine],
    job: &Job,
) -> Calibration {
    let SparseRows { rows, targets } =
        pseudo_documents(vocabulary, job.seed.derive(Stream::CalibrationDocuments, 0));
    let margins: Vec<f32> = rows.iter().flat_map(|vector| scores(layers, vector)).collect();
    Calibration::fit(&margins, &targets, Calibration::identity(targets.objective))
}
