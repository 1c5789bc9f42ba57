//! Tunes a learner on folds of the training rows, each prepared from its own rows.

use super::Run;
use super::preparation::Prepared;
use crate::engines::Control;
use crate::error::{Error, Result};
use crate::learners::Job;
use crate::learners::validation::Trial;
use crate::numeric::{Seed, Stream};
use crate::samples::{Fold, Sample};
use crate::selection::Learner;
use crate::selection::budget::Budget;
use crate::selection::tuning::{Search, Tuned, Tuning};

pub(super) fn tune(
    run: &Run,
    tuning: Tuning,
    prepared: &Prepared,
    budget: Budget,
) -> Result<(Learner, Tuned)> {
    let options = run.options;
    if run.text.is_some_and(|text| text.earlier.is_some()) {
        return Err(Error::options(
            "tuning needs the old documents to check on, and an earlier model holds none",
        ));
    }
    let seed = Seed(options.seed);
    let sample = prepared.sample();
    let folds = sample.all_folds(tuning.folds, seed.stream(Stream::TuningFolds)).each;
    let prepared_folds: Vec<Prepared> = folds
        .iter()
        .map(|fold| Prepared::new(run, fold.fitted.rows.clone()))
        .collect::<Result<_>>()?;

    let fold_loss = |learner: &Learner, number: usize, control: Control| {
        let prepared = &prepared_folds[number];
        let checked = Sample::new(&prepared.set, folds[number].checked.rows.clone());
        let estimator = options.preparation.estimator(learner)?;
        let fold = Fold { fitted: prepared.sample_for(&*estimator), checked };
        let job = Job::new(seed, control).part(budget.room());
        let trial = Trial::of_fold(&*estimator, &fold, &job)?;
        let targets = fold.checked.targets();
        let shift = prepared.shift_for(&*estimator).unwrap_or_default();
        Ok(trial.map(|mut trial| {
            for (logit, shift) in trial.logits.iter_mut().zip(shift.iter().cycle()) {
                *logit += shift;
            }
            tuning.metric.loss(&trial.probabilities(&fold.checked, &targets), &targets)
        }))
    };

    let given = &options.learner;
    let mut space = given.estimator()?.search_space(sample.targets().weight_scale().recip());
    space.retain(|(key, _)| {
        !(given.has_set(key) || options.preparation.min_max && *key == "numbers")
    });
    let is_cancelled = || options.is_cancelled();
    let control = Control { progress: options.progress, is_cancelled: &is_cancelled };
    let search = Search {
        given,
        space,
        tuning,
        folds: folds.len(),
        fold_loss: &fold_loss,
        seed,
        stop: options.stop,
        control,
    };
    rayon::scope(|_| search.run())
}
