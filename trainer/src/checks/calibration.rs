//! Tests whether probabilities match what happened.
//!
//! Each class's total is tested, and so is each band of the score. A miss counts only if chance does
//! not explain it and it is large enough to matter, so neither few rows nor many raise a false alarm.

use super::metrics::ClassRoles;
use crate::numeric::Targets;
use crate::numeric::ranking::Band;
use crate::numeric::significance::{FALSE_ALARMS, chi_squared_tail, deviance};
use scorelet_runtime::most_likely;
use serde::Serialize;
use std::fmt;

/// A class's observed odds may differ from the predicted ones by this factor, and a band's by the next.
const TOTAL_TOLERANCE: f64 = 1.15;
const BAND_TOLERANCE: f64 = 1.3;
/// A band's miss must also be this share of all the cases of the rarer outcome. Twice as many defaults
/// in a band that has next to none change no decision.
const LEAST_BAND_SHARE: f64 = 0.02;
/// Where fewer cases than this are expected, even twice as many would often go unnoticed.
const LEAST_EXPECTED: f64 = 10.0;
/// No rate is taken as nearer than this to 0 or 1.
const LEAST_RATE: f64 = 1e-9;

/// Whether probabilities match what happened.
#[derive(Clone, Debug, Default, Serialize)]
pub struct CalibrationTest {
    /// `match`, `do not match` or `too few cases`.
    pub verdict: &'static str,
    /// What the figures below are of: the clearest miss, or else the first total.
    pub subject: String,
    /// Its mean probability.
    pub predicted: f64,
    /// The share that it came true for.
    pub observed: f64,
    /// The chance of so large a miss if the probabilities are right, allowing for all that were tested.
    pub p_value: f64,
}

/// A row's probability of some outcome, and whether it came true.
type Forecast = (f64, bool);

/// Some rows' mean forecast, beside what happened.
struct Comparison {
    predicted: f64,
    observed: f64,
    /// The rows' share of all the weight.
    share: f64,
    /// How many independent rows, each with the mean probability, would be as precise.
    effective_rows: f64,
}

impl Comparison {
    /// `rows` are those of `all` that are compared, and `forecast` gives each of these.
    fn new(all: &Targets, rows: &[u32], forecast: impl Fn(usize) -> Forecast) -> Self {
        let targets = all.select(rows);
        let forecasts: Vec<Forecast> = rows.iter().map(|&row| forecast(row as usize)).collect();
        let predicted = targets.mean(|row| forecasts[row].0).clamp(LEAST_RATE, 1.0 - LEAST_RATE);
        let observed = targets.mean(|row| forecasts[row].1.into());
        let rows = || 0..targets.len();
        let spread = |row: usize| forecasts[row].0 * (1.0 - forecasts[row].0);
        let variance: f64 = rows().map(|row| targets.weight(row).powi(2) * spread(row)).sum();

        // The variance grows by as much as a customer's rows err together.
        let residual = |row: usize| {
            targets.weight(row)
                * (f64::from(forecasts[row].1) - forecasts[row].0 - observed + predicted)
        };
        let by_row: f64 = rows().map(|row| residual(row).powi(2)).sum();
        let design_effect = if by_row > LEAST_RATE {
            (targets.standard_error(residual).powi(2) / by_row).max(1.0)
        } else {
            targets.effective_rows() / targets.effective_customers()
        };
        let total = targets.total_weight();
        let variance_of_mean = (variance * design_effect).max(LEAST_RATE) / (total * total);
        let effective_rows = predicted * (1.0 - predicted) / variance_of_mean;
        Self { predicted, observed, share: total / all.total_weight(), effective_rows }
    }

    fn p_value(&self) -> f64 {
        let per_row = deviance(self.observed, self.predicted)
            + deviance(1.0 - self.observed, 1.0 - self.predicted);
        chi_squared_tail(self.effective_rows * per_row, 1)
    }

    fn odds_differ_by(&self, factor: f64) -> bool {
        let odds = |rate: f64| rate / (1.0 - rate);
        !(factor.recip()..=factor).contains(&(odds(self.observed) / odds(self.predicted)))
    }

    /// The predicted rate of the outcome or of its opposite, whichever is rarer.
    fn rarer_rate(&self) -> f64 {
        self.predicted.min(1.0 - self.predicted)
    }

    /// Totals and bands each get half of the false alarms, shared among the `tests` of that kind.
    fn judged(&self, subject: String, matters: bool, tests: usize) -> CalibrationTest {
        let p_value = (2.0 * tests as f64 * self.p_value()).min(1.0);
        let verdict = if matters && p_value < FALSE_ALARMS { "do not match" } else { "match" };
        CalibrationTest {
            verdict,
            subject,
            predicted: self.predicted,
            observed: self.observed,
            p_value,
        }
    }
}

impl CalibrationTest {
    /// `bands` are of the bad or else the positive class's probability, or else of the predicted one's.
    pub(crate) fn new(
        probabilities: &[f32],
        targets: &Targets,
        roles: ClassRoles,
        bands: &[Band],
    ) -> Self {
        let of_row = |row: usize| &probabilities[row * targets.classes()..][..targets.classes()];
        let of_class =
            |row: usize, class: usize| (of_row(row)[class].into(), targets.class(row) == class);
        let banded = roles.bad.or(roles.positive);
        let of_band =
            |row: usize| of_class(row, banded.unwrap_or_else(|| most_likely(of_row(row))));
        let rows: Vec<u32> =
            (0..targets.len() as u32).filter(|&row| targets.weight(row as usize) > 0.0).collect();

        let overall = Comparison::new(targets, &rows, of_band);
        let name = |class: usize| format!("class {:?}", roles.labels[class]);
        let outcome = banded.map_or("the predicted class".into(), name);
        let classes = if banded.is_some() { 0 } else { targets.classes() };
        let judge_total = |total: &Comparison, subject| {
            total.judged(subject, total.odds_differ_by(TOTAL_TOLERANCE), 1 + classes)
        };
        let mut tests = vec![judge_total(&overall, outcome.clone())];
        for class in 0..classes {
            tests.push(judge_total(
                &Comparison::new(targets, &rows, |row| of_class(row, class)),
                name(class),
            ));
        }
        let mut band_rows = vec![Vec::new(); bands.len()];
        for &row in &rows {
            let probability = of_band(row as usize).0;
            band_rows[bands.partition_point(|band| f64::from(band.up_to) < probability)].push(row);
        }
        for (number, rows) in (1..).zip(&band_rows) {
            let band = Comparison::new(targets, rows, of_band);
            let miss = band.share * (band.observed - band.predicted).abs();
            let matters = band.odds_differ_by(BAND_TOLERANCE)
                && miss >= LEAST_BAND_SHARE * overall.rarer_rate();
            let subject = format!("{outcome} in band {number} of {}", bands.len());
            tests.push(band.judged(subject, matters, bands.len()));
        }

        let misses = tests.iter().filter(|test| test.is_alarm());
        let clearest = misses.min_by(|a, b| a.p_value.total_cmp(&b.p_value));
        let has_few_cases = overall.rarer_rate() * targets.effective_customers() < LEAST_EXPECTED;
        match clearest {
            Some(clearest) if !tests[0].is_alarm() => clearest.clone(),
            None if has_few_cases => Self { verdict: "too few cases", ..tests.swap_remove(0) },
            _ => tests.swap_remove(0),
        }
    }

    /// Whether the probabilities do not match.
    pub fn is_alarm(&self) -> bool {
        self.verdict == "do not match"
    }
}

/// The size of the miss, as in `class "bad" came true 1.93 times as often as predicted`.
impl fmt::Display for CalibrationTest {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [observed, predicted] = [self.observed, self.predicted].map(|share| 100.0 * share);
        let ratio = self.observed / self.predicted;
        write!(
            f,
            "{} came true {ratio:.2} times as often as predicted ({observed:.2}% against {predicted:.2}%)",
            self.subject
        )
    }
}
