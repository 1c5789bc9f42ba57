//! How to train, and the words for that which a model file keeps.

use crate::decisions::monotone::Direction;
use crate::decisions::profile::ORDERS;
use crate::decisions::scorecard::{Cutoffs, Scorecard};
use crate::error::{Error, Result, listed, quoted};
use crate::learners::{Learner, Progress};
use crate::protocol::preparation::Preparation;
use crate::protocol::resampling::Balance;
use crate::protocol::tuning::Tuning;
use crate::samples::table::{Table, label_key};
use scorelet_data::Source;
use scorelet_formats::decisions::MAX_ORDERS;
use std::sync::atomic::AtomicBool;

/// No file is larger than this, whatever the options.
const MAX_BYTES: usize = 1 << 30;

/// How to train.
#[derive(Clone)]
pub struct Options<'a> {
    /// The kind of model.
    pub learner: Learner,
    /// The share of each class to hold out and report on. With 0 there is no test figure.
    pub holdout: f64,
    /// A table to report on, in place of held-out rows.
    pub test: Option<Source>,
    /// The positive one of two classes. By default it is the bad one, or else the rarer.
    pub positive: Option<String>,
    /// The most bytes that the file may take. For `auto` the default is 256 KiB.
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
    /// The steps before fitting.
    pub preparation: Preparation,
    /// A search of the learner's settings.
    pub tuning: Option<Tuning>,
    /// Whether the test figures get drift and a challenger, as a report needs.
    pub for_report: bool,
    /// Is told how far training has come, from any thread.
    pub progress: Option<&'a (dyn Fn(Progress) + Sync)>,
    /// Once this is set, tuning keeps its best so far.
    pub stop: Option<&'a AtomicBool>,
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
            reason_orders: ORDERS,
            monotone: Vec::new(),
            preparation: Preparation::default(),
            tuning: None,
            for_report: false,
            progress: None,
            stop: None,
        }
    }
}

/// The one of two classes that has this label.
pub(crate) fn one_of_two(classes: &[String], label: &str, role: &str) -> Result<u32> {
    if classes.len() != 2 {
        return Err(Error::data(format!(
            "only one of two classes can be {role}, and the target has {}",
            classes.len()
        )));
    }
    let unknown = || {
        Error::data(format!("the target has no label {}", quoted(label)))
            .help(format!("its classes are {}", listed(classes.iter().map(String::as_str))))
    };
    (0..2)
        .find(|&class| label_key(&classes[class as usize]) == label_key(label))
        .ok_or_else(unknown)
}

impl Options<'_> {
    /// Refuses what is wrong whatever the data.
    pub(crate) fn check(&self) -> Result<()> {
        let steps = &self.preparation;
        let faults = [
            (
                !(0.0..=0.9).contains(&self.holdout),
                format!("the holdout cannot be {}", self.holdout),
                "it is a share from 0 to 0.9, such as 0.2",
            ),
            (
                self.base_rate.is_some_and(|rate| !(rate > 0.0 && rate < 1.0)),
                "the base rate must lie between 0 and 1".into(),
                "write it as in 0.05 or 5%",
            ),
            (
                !(2..=MAX_ORDERS).contains(&self.reason_orders) || self.reason_orders % 2 == 1,
                format!("reasons cannot take {} orders", self.reason_orders),
                "give an even number from 2 to 256",
            ),
            (
                steps.max_correlation.is_some_and(|most| !(most > 0.0 && most < 1.0)),
                "the highest correlation must lie between 0 and 1".into(),
                "0.9 is usual",
            ),
            (
                steps.max_vif.is_some_and(|most| most.is_nan() || most <= 1.0),
                "the highest variance inflation factor must be above 1".into(),
                "10 is usual",
            ),
            (
                self.tuning
                    .is_some_and(|tuning| tuning.trials == 0 || !(2..=20).contains(&tuning.folds)),
                "tuning needs a trial, and from 2 to 20 folds".into(),
                "try --tune 30 --folds 5",
            ),
        ];
        match faults.into_iter().find(|fault| fault.0) {
            Some((_, message, help)) => Err(Error::data(message).help(help)),
            None => self.scorecard.iter().try_for_each(Scorecard::check),
        }
    }

    pub(crate) fn limit(&self) -> usize {
        self.max_size.or(self.learner.default_limit()).unwrap_or(MAX_BYTES).min(MAX_BYTES)
    }

    /// The share of the rows to hold out.
    pub(crate) fn held_out(&self) -> f64 {
        if self.test.is_some() { 0.0 } else { self.holdout }
    }

    /// `counts` gives each class's training rows.
    pub(crate) fn positive(&self, classes: &[String], counts: &[usize]) -> Result<Option<u32>> {
        match (&self.positive, &self.scorecard, counts) {
            (Some(label), ..) => one_of_two(classes, label, "positive").map(Some),
            (_, Some(scorecard), _) => one_of_two(classes, &scorecard.bad, "bad").map(Some),
            (.., [first, second]) => Ok(Some(u32::from(second <= first))),
            _ if self.base_rate.is_some() => {
                Err(Error::data("--base-rate needs a target of two classes"))
            }
            _ => Ok(None),
        }
    }

    /// The options that shape the file, as the command line gives them, with `learner`'s settings
    /// in place of any search for them.
    pub(crate) fn words(&self, learner: &Learner, table: &Table) -> String {
        let mut words = format!(
            "--model {} --holdout {} --seed {}",
            learner.name(),
            self.held_out(),
            self.seed
        );
        let mut add = |option: &str, value: Option<String>| {
            let Some(value) = value else { return };
            let is_plain =
                value.chars().all(|letter| letter.is_alphanumeric() || "=,._-".contains(letter));
            words += format!(" --{option} {}", if is_plain { value } else { format!("{value:?}") })
                .trim_end();
        };
        let (flag, number) = (
            |on: bool| on.then(String::new),
            |number: Option<f64>| number.map(|number| number.to_string()),
        );
        learner.settings.iter().for_each(|(key, value)| add("set", Some(format!("{key}={value}"))));
        table.named.iter().for_each(|(option, value)| add(option, Some(value.clone())));
        add("positive", self.positive.clone());
        add("calibration", (!self.calibration).then(|| "none".into()));
        add("base-rate", number(self.base_rate));
        if let Some(Scorecard { bad, points, odds, double, cutoffs }) = &self.scorecard {
            add("bad", Some(bad.clone()));
            add("points", Some(format!("{points},{odds},{double}")));
            match *cutoffs {
                Some(Cutoffs::Probabilities { refer, decline }) => {
                    add("cutoffs", Some(format!("{refer},{decline}")))
                }
                Some(Cutoffs::Rates { approve, refer }) => {
                    add("approval-rate", Some(format!("{approve},{refer}")))
                }
                Some(Cutoffs::Costs { bad_approved, good_declined, referral }) => add(
                    "costs",
                    Some(format!(
                        "{bad_approved},{good_declined}{}",
                        referral.map_or(String::new(), |cost| format!(",{cost}"))
                    )),
                ),
                None => {}
            }
        }
        add(
            "reason-orders",
            (self.reason_orders != ORDERS).then(|| self.reason_orders.to_string()),
        );
        self.monotone.iter().for_each(|(column, direction)| {
            add(
                "monotone",
                Some(format!(
                    "{column}={}",
                    if *direction == Direction::Up { "up" } else { "down" }
                )),
            )
        });
        let steps = &self.preparation;
        add("drop-duplicates", flag(steps.drop_duplicates));
        add("fill-gaps", flag(steps.fill_gaps));
        add("min-max", flag(steps.min_max));
        steps.orders.iter().for_each(|(column, order)| {
            add("order", Some(format!("{column}={}", order.join(","))))
        });
        add("max-correlation", number(steps.max_correlation));
        add("max-vif", number(steps.max_vif));
        add(
            "balance",
            steps.balance.map(|balance| {
                if balance == Balance::Weights { "weights" } else { "borderline-smote" }.into()
            }),
        );
        // At a fixed width, the smallest size that an error offers still fits once it is asked for.
        words
            + &self.max_size.map_or(String::new(), |_| format!(" --max-size {:<10}", self.limit()))
    }
}
