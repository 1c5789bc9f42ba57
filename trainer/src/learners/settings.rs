//! Reads `KEY=VALUE` into an estimator's typed settings, and says which values tuning may try.

use crate::engines::neural::Schedule;
use crate::engines::trees::Shape;
use crate::error::{Error, Remedy, Result, quoted};
use crate::features::binning::MAX_BINS;
use scorelet_graph::Activation;
use std::fmt::Display;
use std::ops::RangeInclusive;
use std::str::FromStr;

const MOST_LAYERS: usize = 16;
const MOST_UNITS: usize = 4_096;

/// The values of one setting that tuning may try.
#[derive(Clone, Copy)]
pub(crate) enum Values {
    /// One of these.
    Listed(&'static [&'static str]),
    /// Evenly between two numbers.
    Linear(f64, f64),
    /// Evenly between their logarithms.
    Logarithmic(f64, f64),
}

/// Each searched setting's key and values.
pub(crate) type SearchSpace = Vec<(&'static str, Values)>;

// The parts of search spaces that several learners share.
pub(super) const NUMBERS: (&str, Values) =
    ("numbers", Values::Listed(&["minmax", "quantile", "piecewise"]));
pub(super) const NETWORK_RATE: (&str, Values) = ("rate", Values::Logarithmic(1e-4, 1e-2));
pub(super) const SMALL_BATCHES: (&str, Values) = ("batch", Values::Listed(&["32", "64", "128"]));
pub(super) const MIN_LEAF: (&str, Values) =
    ("min-leaf", Values::Listed(&["1", "2", "5", "10", "20", "50", "100"]));

/// One assignment, which an estimator offers each of its settings to. Of two settings with one
/// key, only the first is offered: an encoder's thus hides its head's.
pub(crate) struct Assignment<'a> {
    key: &'a str,
    value: &'a str,
    offered: Vec<&'static str>,
    /// What the key takes, if the value is something else.
    expected: Option<String>,
}

impl<'a> Assignment<'a> {
    pub fn new(key: &'a str, value: &'a str) -> Self {
        Self { key: key.trim(), value: value.trim(), offered: Vec::new(), expected: None }
    }

    fn offer<T>(
        &mut self,
        key: &'static str,
        setting: &mut T,
        parsed: Option<T>,
        expected: String,
    ) {
        if self.offered.contains(&key) {
            return;
        }
        self.offered.push(key);
        match parsed {
            _ if key != self.key => {}
            Some(value) => *setting = value,
            None => self.expected = Some(expected),
        }
    }

    /// A number within `range`, for a setting that is that number or an `Option` of it.
    pub fn number<N: FromStr + PartialOrd + Display>(
        &mut self,
        key: &'static str,
        setting: &mut impl From<N>,
        range: RangeInclusive<N>,
    ) {
        let parsed = self.value.parse().ok().filter(|number| range.contains(number));
        let kind = if "0.5".parse::<N>().is_ok() { "a number" } else { "a whole number" };
        let expected = format!("{kind} from {} to {}", range.start(), range.end());
        self.offer(key, setting, parsed.map(From::from), expected);
    }

    pub fn choice<T: Copy>(&mut self, key: &'static str, setting: &mut T, choices: &[(&str, T)]) {
        let chosen = choices.iter().find(|(name, _)| name.eq_ignore_ascii_case(self.value));
        let names: Vec<&str> = choices.iter().map(|(name, _)| *name).collect();
        self.offer(key, setting, chosen.map(|(_, value)| *value), names.join(" or "));
    }

    pub fn switch(&mut self, key: &'static str, setting: &mut bool) {
        self.choice(key, setting, &[("true", true), ("false", false)]);
    }

    /// The widths of some layers.
    pub fn widths(&mut self, key: &'static str, setting: &mut Vec<usize>) {
        let width =
            |text: &str| text.trim().parse().ok().filter(|width| (1..=MOST_UNITS).contains(width));
        let parsed: Option<Vec<usize>> = self.value.split(',').map(width).collect();
        let expected = format!("up to {MOST_LAYERS} widths from 1 to {MOST_UNITS}, such as 100,85");
        self.offer(key, setting, parsed.filter(|widths| widths.len() <= MOST_LAYERS), expected);
    }

    pub fn activation(&mut self, setting: &mut Activation) {
        self.choice(
            "activation",
            setting,
            &[("sigmoid", Activation::Sigmoid), ("relu", Activation::Relu)],
        );
    }

    pub fn dropout(&mut self, setting: &mut f32) {
        self.number("dropout", setting, 0.0..=0.9f32);
    }

    /// The settings that every network of a table has.
    pub fn schedule(&mut self, schedule: &mut Schedule) {
        self.number("epochs", &mut schedule.epochs, 1..=100_000usize);
        self.number("batch", &mut schedule.batch, 2..=65_536usize);
        self.number("rate", &mut schedule.rate, 1e-6..=1f32);
        self.number("decay", &mut schedule.decay, 0.0..=1f32);
        self.number("patience", &mut schedule.patience, 0..=100_000usize);
    }

    /// The settings that every tree learner has.
    pub fn tree_shape(&mut self, shape: &mut Shape, most_leaves: usize) {
        self.number("leaves", &mut shape.leaves, 2..=most_leaves);
        self.number("depth", &mut shape.depth, 1..=1_000usize);
        self.number("min-leaf", &mut shape.min_leaf, 1..=1_000_000usize);
        self.number("bins", &mut shape.bins, 2..=MAX_BINS);
    }

    /// Whether any setting that was offered has this assignment's key.
    pub fn is_known(&self) -> bool {
        self.offered.contains(&self.key)
    }

    /// Fails unless a setting took the value.
    pub fn finish(self, learner: &str) -> Result<()> {
        if !self.is_known() {
            let error = Error::options(format!("{learner} has no setting {}", quoted(self.key)));
            return Err(match self.offered[..] {
                [] => error.help("it takes no settings").with_remedy(Remedy::NameLearner),
                _ => error.help(format!("its settings are {}", self.offered.join(", "))),
            });
        }
        let Some(expected) = self.expected else { return Ok(()) };
        let error = Error::options(format!("{} cannot be {}", self.key, quoted(self.value)));
        Err(error.help(format!("it takes {expected}")))
    }
}
