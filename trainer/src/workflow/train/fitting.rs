//! From prepared rows to a finished file: the fit, its calibration, points, cut-offs and profile.

use super::classes::Roles;
use super::origin::origin;
use super::preparation::Prepared;
use super::{Options, Run};
use crate::checks;
use crate::engines::Control;
use crate::engines::calibration::Calibration;
use crate::error::{Result, Warning};
use crate::learners::validation::CHECKED_ROWS;
use crate::learners::{Candidate, Estimator, Job, LEAST_CALIBRATION_ROWS, OutOfFold};
use crate::numeric::losses::brier;
use crate::numeric::{Seed, Stream};
use crate::policy::{Cutoffs, SCORED_ROWS, profile, set_other_cutoffs, summary};
use crate::samples::Sample;
use crate::selection::Learner;
use crate::selection::budget::{Budget, Fit, Shrinking, fit_within};
use crate::selection::calibration::{CalibrationPlan, predict_out_of_fold};
use crate::selection::challenger::best_additive;
use crate::workflow::scored::base_rate_factors;
use scorelet_graph::{About, Graph};
use scorelet_runtime::Pipeline;

/// No file is larger than this, whatever the options.
const MAX_BYTES: usize = 1 << 30;
/// A model is too sure of its training rows for their scores to stand for new ones if its Brier
/// score on them is under this share of that on unseen rows.
const OVERFITTED: f64 = 0.9;

/// One fit of the training rows, with all that it needs to know of the table.
pub(super) struct Fitting<'a> {
    options: Options<'a>,
    roles: Roles,
    sample: Sample<'a>,
    /// The same rows, weighted as the estimator learns from them.
    learned_from: Sample<'a>,
    /// What takes logits from those weights back to the user's, if they differ in that.
    shift: Option<&'a [f32]>,
    estimator: Box<dyn Estimator>,
    /// What each class's weights are multiplied by for the rows to have the base rate, if there is one.
    base_rate_factors: Option<[f32; 2]>,
    /// The model with nothing learned yet. Its other parts have their final sizes.
    outline: Graph,
    size_limit: usize,
}

/// A model file, and what there is to say of the fit.
pub(super) struct Finished {
    pub file: Vec<u8>,
    pub summary: String,
    pub comparison: Vec<Candidate>,
    pub shrinking: Option<Shrinking>,
    pub calibration: Option<&'static str>,
    pub warnings: Vec<Warning>,
}

/// Some training rows, and their probabilities.
struct Predictions<'a> {
    rows: Sample<'a>,
    probabilities: Vec<f32>,
}

impl Predictions<'_> {
    fn brier(&self) -> f64 {
        brier(&self.probabilities, &self.rows.targets())
    }
}

impl<'a> Fitting<'a> {
    pub fn new(run: &Run<'_, 'a>, learner: &Learner, prepared: &'a Prepared) -> Result<Self> {
        let options = run.options;
        let sample = prepared.sample();
        let estimator = options.preparation.estimator(learner)?;
        let size_limit =
            options.max_size.or(estimator.default_size_limit()).unwrap_or(MAX_BYTES).min(MAX_BYTES);
        let base_rate = options.base_rate.zip(run.roles.positive);
        let outline = Graph {
            about: About {
                target: run.table.target.clone(),
                learner: learner.name().into(),
                positive: run.roles.positive,
            },
            classes: sample.set.classes.clone(),
            origin: Some(origin(run, learner, size_limit)),
            policy: options
                .scorecard
                .as_ref()
                .zip(run.roles.bad)
                .map(|(scorecard, bad)| scorecard.provisional_policy(bad)),
            ..Graph::new(sample.fields().iter().map(|field| field.to_stored()).collect())
        };
        let mut fitting = Self {
            options: options.clone(),
            roles: run.roles,
            base_rate_factors: base_rate
                .map(|(rate, positive)| base_rate_factors(rate, positive, &sample.targets())),
            sample,
            learned_from: prepared.sample_for(&*estimator),
            shift: prepared.shift_for(&*estimator),
            estimator,
            outline,
            size_limit,
        };
        if run.text.is_none() {
            fitting.outline.self_test = summary::self_test_rows(&fitting.sample);
            let room = size_limit.saturating_sub(fitting.outline.size());
            let profile = profile::of_fields(&fitting.as_population(&fitting.sample), room);
            fitting.outline.profile =
                Some(scorelet_graph::Profile { reason_orders: options.reason_orders, ..profile });
        }
        Ok(fitting)
    }

    /// The logistic regression that a report sets the model beside, if it gets one.
    pub fn of_challenger(run: &Run<'_, 'a>, prepared: &'a Prepared) -> Result<Option<Self>> {
        if !run.options.for_report || run.text.is_some_and(|text| text.earlier.is_some()) {
            return Ok(None);
        }
        let Options { seed, base_rate, cancel, .. } = *run.options;
        let options = &Options { seed, base_rate, cancel, ..Options::default() };
        let mut learner = Learner::named("logistic")?.for_input(run.text.is_some())?;
        if run.text.is_none() {
            let is_cancelled = || options.is_cancelled();
            let job = Job::new(Seed(seed), Control { progress: None, is_cancelled: &is_cancelled });
            let random = job.seed.stream(Stream::ChallengerFolds);
            let folds = prepared.sample().folds_to_check(CHECKED_ROWS, random);
            if let Some((numbers, _)) = best_additive(&folds, &job)? {
                learner = learner.with("numbers", numbers)?;
            }
        }
        Self::new(&Run { options, ..*run }, &learner, prepared).map(Some)
    }

    /// The same rows, weighted to stand for the applicants to come.
    fn as_population<'s>(&'s self, rows: &Sample<'s>) -> Sample<'s> {
        self.base_rate_factors
            .as_ref()
            .map_or_else(|| rows.clone(), |factors| rows.with_class_factors(factors))
    }

    fn calibration_plan(&self) -> CalibrationPlan {
        // Once lifted classes are shifted back, a sure but wrong score on a heavy row costs a great
        // deal. So even a learner that is usually left uncalibrated is then calibrated.
        let for_shift = self.shift.map(|_| LEAST_CALIBRATION_ROWS);
        let least_rows = self.estimator.least_calibration_rows().or(for_shift);
        CalibrationPlan {
            restores_rates: self.options.preparation.balance.is_some(),
            least_rows: least_rows.filter(|_| self.options.calibration),
        }
    }

    pub fn budget(&self) -> Budget {
        let mut outline = self.outline.clone();
        outline.softmax(outline.inputs());
        let is_shifted = self.shift.is_some() || self.base_rate_factors.is_some();
        let is_mapped = is_shifted || self.calibration_plan().needs_logits(usize::MAX);
        let map_bytes =
            if is_mapped { Calibration::most_bytes(self.sample.objective()) } else { 0 };
        Budget { limit: self.size_limit, overhead: outline.size() + map_bytes }
    }

    /// Calibration needs them, and so do cut-offs that are set by the share to approve.
    fn wants_out_of_fold(&self) -> bool {
        let cutoffs = self.options.scorecard.as_ref().and_then(|scorecard| scorecard.cutoffs);
        let decides_by_rate = matches!(cutoffs, Some(Cutoffs::Rates { .. }));
        let rows = self.sample.len();
        // Folds of new documents say nothing of the classes that only an earlier model knows.
        let goes_on_learning =
            self.sample.set.text.as_ref().is_some_and(|text| text.earlier.is_some());
        !goes_on_learning
            && (self.calibration_plan().needs_logits(rows)
                || decides_by_rate && rows >= LEAST_CALIBRATION_ROWS)
    }

    pub fn fit(&self) -> Result<Finished> {
        // Inside the pool, each of the many small parallel steps starts without waking a thread.
        rayon::scope(|_| {
            let Fit { mut model, summary, comparison, shrinking, out_of_fold, mut warnings } =
                self.fit_with_logits()?;
            let unseen = out_of_fold
                .map(|OutOfFold { rows, logits }| (self.learned_from.with_rows(rows), logits));
            let mut map = match &unseen {
                Some((rows, logits)) => self.calibration_plan().fit(logits, rows),
                None => Calibration::identity(self.sample.objective()),
            };
            let calibration = map.summary();
            if let Some(shift) = self.shift {
                map.shift(shift);
            }
            if let Some([first, second]) = self.base_rate_factors {
                map.shift(&[(second / first).ln()]);
            }
            model.logits = map.add_stages(model.logits, &mut model.graph);

            let Graph { fields, stages, .. } = model.into_graph(self.sample.set);
            let mut graph = Graph { fields, stages, ..self.outline.clone() };
            if let Some(text) = &self.sample.set.text {
                set_other_cutoffs(&mut graph, text, &self.sample)?;
            } else {
                let unseen = unseen.map(|(rows, logits)| Predictions {
                    probabilities: rows.objective().probabilities(&map.apply(&logits)),
                    rows: self.as_population(&self.sample.with_rows(rows.rows)),
                });
                warnings.extend(self.describe_scores(&mut graph, unseen)?);
            }
            Ok(Finished {
                file: graph.write()?,
                summary,
                comparison,
                shrinking,
                calibration,
                warnings,
            })
        })
    }

    /// The fit within the size limit. It has out-of-fold logits just if they are wanted and can be had.
    fn fit_with_logits(&self) -> Result<Fit> {
        let is_cancelled = || self.options.is_cancelled();
        let control = Control { progress: self.options.progress, is_cancelled: &is_cancelled };
        let budget = self.budget();
        let wants_out_of_fold = self.wants_out_of_fold();
        let job =
            Job { seed: Seed(self.options.seed), room: budget.room(), wants_out_of_fold, control };
        let mut fit = fit_within(&*self.estimator, &self.learned_from, budget, &job)?;
        if wants_out_of_fold && fit.out_of_fold.is_none() {
            fit.out_of_fold = predict_out_of_fold(&*self.estimator, &self.learned_from, &job)?;
        }
        fit.out_of_fold =
            fit.out_of_fold.filter(|unseen| wants_out_of_fold && !unseen.rows.is_empty());
        Ok(fit)
    }

    /// Fills in what only the finished stages can tell: the fields' importance, the score's spread and
    /// the cut-offs. Returns what is wrong with the scores.
    fn describe_scores(
        &self,
        graph: &mut Graph,
        unseen: Option<Predictions>,
    ) -> Result<Vec<Warning>> {
        let prefix = graph.prefix();
        let pipeline = prefix.open()?;
        let seen = self.predict_seen(&pipeline);
        let mut warnings = checks::fit::warnings(&seen.probabilities, &seen.rows, &self.sample);
        // Rows that the model has not seen stand for the applicants to come, unless seen ones will do.
        let expected =
            unseen.filter(|unseen| seen.brier() < OVERFITTED * unseen.brier()).unwrap_or(seen);

        graph.importance = summary::importance(&pipeline, &self.as_population(&self.sample));
        if let Some(profile) = &mut graph.profile {
            profile.score = profile::score_histogram(
                &expected.probabilities,
                &expected.rows,
                self.roles.positive,
            );
        }
        if let Some((scorecard, bad)) = self.options.scorecard.as_ref().zip(self.roles.bad) {
            let (policy, warning) =
                scorecard.policy_for(bad, &expected.probabilities, &expected.rows.targets());
            graph.policy = Some(policy);
            warnings.extend(warning);
        }
        Ok(warnings)
    }

    fn predict_seen(&self, pipeline: &Pipeline) -> Predictions<'_> {
        let rows = self.as_population(&self.sample.thinned(SCORED_ROWS));
        Predictions { probabilities: rows.last_floats(pipeline, rows.objective().classes()), rows }
    }
}
