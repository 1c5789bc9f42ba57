//! The record of how a model was made, which its file keeps.
//!
//! The options are stored as a command line would give them, whichever front made the model, so
//! that the same data and options give the same file.

use super::{Run, Special};
use crate::checks::monotone::Direction;
use crate::policy::profile::DEFAULT_REASON_ORDERS;
use crate::policy::{Cutoffs, Scorecard};
use crate::selection::Learner;
use crate::selection::balance::Balance;
use crate::workflow::import::ImportOptions;
use scorelet_graph::Origin;

#[derive(Default)]
struct Words(Vec<String>);

impl Words {
    fn switch(&mut self, option: &str, is_on: bool) {
        if is_on {
            self.0.push(format!("--{option}"));
        }
    }

    /// Adds the option once for each of `values`, in quotes where a value needs them.
    fn each(&mut self, option: &str, values: impl IntoIterator<Item = impl ToString>) {
        for value in values {
            let value = value.to_string();
            let is_plain =
                value.chars().all(|letter| letter.is_alphanumeric() || "=,._-".contains(letter));
            self.switch(option, true);
            self.0.push(if is_plain { value } else { format!("{value:?}") });
        }
    }

    fn numbers(&mut self, option: &str, numbers: impl IntoIterator<Item = f64>) {
        let numbers: Vec<String> = numbers.into_iter().map(|number| number.to_string()).collect();
        self.each(option, [numbers.join(",")]);
    }

    fn scorecard(&mut self, Scorecard { bad, points, odds, double, cutoffs }: &Scorecard) {
        self.each("bad", [bad]);
        self.numbers("points", [*points, *odds, *double]);
        match *cutoffs {
            Some(Cutoffs::Probabilities { refer, decline }) => {
                self.numbers("cutoffs", [refer, decline])
            }
            Some(Cutoffs::Rates { approve, refer }) => {
                self.numbers("approval-rate", [approve, refer])
            }
            Some(Cutoffs::Costs { bad_approved, good_declined, referral }) => {
                self.numbers("costs", [bad_approved, good_declined].into_iter().chain(referral))
            }
            None => {}
        }
    }

    fn preparation(&mut self, steps: &super::Preparation) {
        self.switch("drop-duplicates", steps.drop_duplicates);
        self.switch("fill-gaps", steps.fill_gaps);
        self.switch("min-max", steps.min_max);
        self.each(
            "order",
            steps.orders.iter().map(|(column, order)| format!("{column}={}", order.join(","))),
        );
        self.each("max-correlation", steps.max_correlation);
        self.each("max-vif", steps.max_vif);
        let balance =
            |balance| if balance == Balance::Weights { "weights" } else { "borderline-smote" };
        self.each("balance", steps.balance.map(balance));
    }
}

/// The options that shape the file, with `learner`'s settings in place of any search for them.
pub(super) fn origin(run: &Run, learner: &Learner, size_limit: usize) -> Origin {
    let Run { table, options, .. } = run;
    let mut words = Words::default();
    words.each("from", run.text.and_then(|text| text.earlier_fingerprint.as_ref()));
    words.each("model", [learner.name()]);
    words.each("holdout", [options.holdout]);
    words.each("seed", [options.seed]);
    words.each("set", learner.settings.iter().map(|(key, value)| format!("{key}={value}")));
    table.named.iter().for_each(|(option, value)| words.each(option, [value]));
    words.each("positive", &options.positive);
    words.each("calibration", (!options.calibration).then_some("none"));
    words.each("base-rate", options.base_rate);
    options.scorecard.iter().for_each(|scorecard| words.scorecard(scorecard));
    words.each(
        "reason-orders",
        Some(options.reason_orders).filter(|&orders| orders != DEFAULT_REASON_ORDERS),
    );
    let way = |direction: &Direction| if *direction == Direction::Up { "up" } else { "down" };
    words.each(
        "monotone",
        options.monotone.iter().map(|(column, direction)| format!("{column}={}", way(direction))),
    );
    for Special { column, codes } in &options.special {
        let codes = codes.iter().map(f64::to_string).collect::<Vec<_>>().join(",");
        words.each(
            "special",
            [column.as_ref().map_or(codes.clone(), |own| format!("{own}={codes}"))],
        );
    }
    words.preparation(&options.preparation);
    if options.max_size.is_some() {
        // At a fixed width, the smallest size that an error offers still fits once it is asked for.
        words.switch("max-size", true);
        words.0.push(format!("{size_limit:<10}"));
    }
    Origin {
        version: env!("CARGO_PKG_VERSION").into(),
        data_hash: hex::encode(table.digest),
        options: words.0.join(" "),
    }
}

/// The options that shape an imported model's file.
pub(in crate::workflow) fn import_options(options: &ImportOptions) -> String {
    let mut words = Words(vec!["import".into()]);
    words.each("tolerance", [options.tolerance]);
    words.each("missing", options.missing);
    options.scorecard.iter().for_each(|scorecard| words.scorecard(scorecard));
    words.0.join(" ")
}
