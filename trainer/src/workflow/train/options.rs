//! How to train.

use super::{Preparation, Special};
use crate::checks::monotone::Direction;
use crate::engines::Progress;
use crate::error::{Error, Remedy, Result};
use crate::policy::Scorecard;
use crate::policy::profile::DEFAULT_REASON_ORDERS;
use crate::samples::table::Table;
use crate::selection::Learner;
use crate::selection::balance::Balance;
use crate::selection::tuning::Tuning;
use crate::workflow::evaluate::check_base_rate;
use scorelet_data::Source;
use scorelet_formats::decisions::MAX_ORDERS;
use std::sync::atomic::{AtomicBool, Ordering};

/// How to train.
#[derive(Clone)]
pub struct Options<'a> {
    /// The kind of model.
    pub learner: Learner,
    /// The share of each class to hold out and report on. With 0 there is no test figure.
    pub holdout: f64,
    /// A table to report on, in place of held-out rows.
    pub test: Option<Source>,
    /// The positive one of two classes. By default it is the bad one, or else 1, true or yes, or
    /// else the rarer.
    pub positive: Option<String>,
    /// The most bytes that the file may take. For `auto` and for documents the default is 256 KiB.
    pub max_size: Option<usize>,
    /// Decides every random choice.
    pub seed: u64,
    /// Whether to calibrate the probabilities, where that helps.
    pub calibration: bool,
    /// The positive class's share of the population, if the table's differs.
    pub base_rate: Option<f64>,
    /// The bad class, its points and its cut-offs.
    pub scorecard: Option<Scorecard>,
    /// How many orders of the fields reasons are averaged over: an even number up to 256.
    pub reason_orders: u32,
    /// Columns that may move the positive class's probability only one way.
    pub monotone: Vec<(String, Direction)>,
    /// Numbers that are codes and not amounts.
    pub special: Vec<Special>,
    /// The steps before fitting.
    pub preparation: Preparation,
    /// A search of the learner's settings.
    pub tuning: Option<Tuning>,
    /// Whether the test figures get drift and a challenger, as a report needs.
    pub for_report: bool,
    /// Is told how far training has come, from any thread.
    pub progress: Option<&'a (dyn Fn(Progress) + Sync)>,
    /// Once this is set, tuning keeps its best so far, and training goes on with that.
    pub stop: Option<&'a AtomicBool>,
    /// Once this is set, training soon fails with [`ErrorKind::Cancelled`](crate::ErrorKind::Cancelled).
    pub cancel: Option<&'a AtomicBool>,
}

impl Default for Options<'_> {
    fn default() -> Self {
        Self {
            learner: Learner::default(),
            holdout: 0.2,
            test: None,
            positive: None,
            max_size: None,
            seed: 0,
            calibration: true,
            base_rate: None,
            scorecard: None,
            reason_orders: DEFAULT_REASON_ORDERS,
            monotone: Vec::new(),
            special: Vec::new(),
            preparation: Preparation::default(),
            tuning: None,
            for_report: false,
            progress: None,
            stop: None,
            cancel: None,
        }
    }
}

fn require(is_right: bool, message: impl Into<String>, help: &str) -> Result<()> {
    if is_right { Ok(()) } else { Err(Error::options(message).help(help)) }
}

impl Options<'_> {
    pub(super) fn is_cancelled(&self) -> bool {
        self.cancel.is_some_and(|cancel| cancel.load(Ordering::Relaxed))
    }

    /// The options as they apply to this data, if they do. Where there are other rows to test on,
    /// none is held out.
    pub(super) fn checked_for(
        &self,
        table: &Table,
        is_documents: bool,
        has_test: bool,
    ) -> Result<Self> {
        self.check_ranges()?;
        check_base_rate(self.base_rate, table.labels.classes.len())?;
        if is_documents {
            self.refuse_what_needs_fields(&table.name)?;
        }
        let learner = self.learner.clone().for_input(is_documents)?;
        let keeps_promise = self.monotone.is_empty() || learner.estimator()?.is_monotone();
        let message = format!("{} cannot promise to be monotone", learner.name());
        require(keeps_promise, message, "the models that can are auto, boost and logistic")?;
        Ok(Self { learner, holdout: if has_test { 0.0 } else { self.holdout }, ..self.clone() })
    }

    fn check_ranges(&self) -> Result<()> {
        let Self { holdout, reason_orders, preparation, .. } = self;
        require(
            (0.0..=0.9).contains(holdout),
            format!("the holdout cannot be {holdout}"),
            "it is a share from 0 to 0.9, such as 0.2",
        )?;
        require(
            (2..=MAX_ORDERS).contains(reason_orders) && reason_orders % 2 == 0,
            format!("reasons cannot take {reason_orders} orders"),
            "give an even number from 2 to 256",
        )?;
        require(
            preparation.max_correlation.is_none_or(|most| most > 0.0 && most < 1.0),
            "the highest correlation must lie between 0 and 1",
            "0.9 is usual",
        )?;
        require(
            preparation.max_vif.is_none_or(|most| most > 1.0),
            "the highest variance inflation factor must be above 1",
            "10 is usual",
        )?;
        require(
            self.tuning.is_none_or(|tuning| tuning.trials > 0 && (2..=20).contains(&tuning.folds)),
            "tuning needs a trial, and from 2 to 20 folds",
            "30 trials of 5 folds are usual",
        )?;
        self.scorecard.iter().try_for_each(Scorecard::check)
    }

    fn refuse_what_needs_fields(&self, data: &str) -> Result<()> {
        let steps = &self.preparation;
        let asked = [
            ("a bad class", "bad", self.scorecard.is_some()),
            ("a monotone field", "monotone", !self.monotone.is_empty()),
            ("a special code", "special", !self.special.is_empty()),
            ("oversampling", "balance", steps.balance == Some(Balance::BorderlineSmote)),
            ("filling missing values", "fill_gaps", steps.fill_gaps),
            ("scaling", "min_max", steps.min_max),
            ("ordering categories", "order", !steps.orders.is_empty()),
            ("screening", "max_correlation", steps.max_correlation.is_some()),
            ("screening", "max_vif", steps.max_vif.is_some()),
        ];
        let Some((what, option, _)) = asked.into_iter().find(|(.., is_asked)| *is_asked) else {
            return Ok(());
        };
        let error =
            Error::options(format!("{what} needs a table's fields, and {data} holds documents"));
        Err(error.with_remedy(Remedy::KeepForTables { option }))
    }
}
