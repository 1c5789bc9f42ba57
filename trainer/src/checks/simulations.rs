//! Simulates each verdict: how often it alarms on sound data, and whether it catches a real fault.

use super::decisions::RowOutcome;
use super::drift::BinWeights;
use super::fairness::Groups;
use super::metrics::{ClassRoles, Metrics};
use super::{fit, monotone};
use crate::numeric::running::score;
use crate::numeric::{Objective, Random, Seed, Stream, Targets};
use crate::policy::summarize_rows;
use crate::samples::table::Words;
use crate::samples::{Sample, TrainingSet};
use rand::prelude::*;
use rayon::prelude::*;
use scorelet_graph::{Field, Graph};
use scorelet_runtime::Model;
use std::cmp::Ordering;

const TRIALS: u64 = 400;
/// One in twenty, and two standard errors of a rate that is measured over so many trials.
const ABOUT_ONE_IN_TWENTY: f64 = 0.072;

/// The share of trials in which `alarms` is true.
fn rate(trials: u64, alarms: impl Fn(&mut Random) -> bool + Sync) -> f64 {
    let is_alarm = |&seed: &u64| alarms(&mut Seed(seed).stream(Stream::Holdout));
    (0..trials).into_par_iter().filter(is_alarm).count() as f64 / trials as f64
}

#[track_caller]
fn assert_rare(case: &str, alarms: impl Fn(&mut Random) -> bool + Sync) {
    let rate = rate(TRIALS, alarms);
    println!("{case}: {rate}");
    assert!(rate <= ABOUT_ONE_IN_TWENTY, "{case}: {rate}");
}

#[track_caller]
fn assert_caught(case: &str, alarms: impl Fn(&mut Random) -> bool + Sync) {
    let rate = rate(TRIALS / 4, alarms);
    println!("{case}: {rate}");
    assert!(rate >= 0.95, "{case}: {rate}");
}

/// Risks with this mean, of which the highest are ten times the lowest.
fn risks(rows: usize, mean: f32, random: &mut Random) -> Vec<f32> {
    (0..rows).map(|_| mean * 10f32.powf(random.random()) / 3.909).collect()
}

fn outcomes(risks: &[f32], truth: impl Fn(f32) -> f32, random: &mut Random) -> Targets {
    let label = |&risk: &f32| u16::from(random.random::<f32>() < truth(risk));
    Targets::new(Objective::Binary, risks.iter().map(label).collect())
}

fn both_classes(risks: &[f32]) -> Vec<f32> {
    risks.iter().flat_map(|risk| [1.0 - risk, *risk]).collect()
}

fn measured(risks: &[f32], targets: &Targets) -> Metrics {
    let labels = ["good".into(), "bad".into()];
    let roles = ClassRoles { labels: &labels, positive: Some(1), bad: Some(1) };
    Metrics::new(&both_classes(risks), targets, roles, &[])
}

fn misses_calibration(rows: usize, mean: f32, truth: fn(f32) -> f32, random: &mut Random) -> bool {
    let risks = risks(rows, mean, random);
    measured(&risks, &outcomes(&risks, truth, random)).calibration_test.is_alarm()
}

#[test]
fn right_probabilities_seldom_fail_to_match() {
    for (rows, mean) in [(100, 0.3), (1_000, 0.2), (1_000, 0.01), (10_000, 0.01)] {
        let case = format!("calibration of {rows} rows at {mean}");
        assert_rare(&case, |random| misses_calibration(rows, mean, |risk| risk, random));
    }
    assert_rare("calibration of weighted customers with 8 rows each", |random| {
        let risks = risks(500, 0.1, random);
        let copies: Vec<u32> = (0..4_000).map(|row| row % 500).collect();
        let weights = copies.iter().map(|&customer| 1.0 + (customer % 20) as f32).collect();
        let targets = outcomes(&risks, |risk| risk, random).select(&copies);
        let targets = targets.with_groups(Some(copies)).with_weights(Some(weights));
        measured(&risks.repeat(8), &targets).calibration_test.is_alarm()
    });
    assert_rare("calibration of three classes", |random| {
        let shares: Vec<f32> =
            risks(600, 0.2, random).iter().flat_map(|&own| [own, 0.3, 0.7 - own]).collect();
        let draw = |own: &[f32]| {
            let chance: f32 = random.random();
            u16::from(chance > own[0]) + u16::from(chance > own[0] + own[1])
        };
        let targets = Targets::new(Objective::of_classes(3), shares.chunks(3).map(draw).collect());
        let labels = ["a", "b", "c"].map(String::from);
        let roles = ClassRoles { labels: &labels, positive: None, bad: None };
        Metrics::new(&shares, &targets, roles, &[]).calibration_test.is_alarm()
    });
}

#[test]
fn a_doubled_default_rate_or_a_flat_truth_does_not_match() {
    assert_caught("doubled", |random| misses_calibration(10_000, 0.01, |risk| 2.0 * risk, random));
    assert_caught("flat", |random| misses_calibration(2_000, 0.2, |_| 0.2, random));
}

#[test]
fn a_trivial_miss_matches_however_many_rows_show_it() {
    assert_eq!(rate(4, |random| misses_calibration(500_000, 0.2, |risk| 1.04 * risk, random)), 0.0);
}

/// How a model stands against another, when each sees the true risk through this much noise.
fn standing(rows: usize, noise: [f32; 2], random: &mut Random) -> Ordering {
    let risks = risks(rows, 0.2, random);
    let targets = outcomes(&risks, |risk| risk, random);
    let [own, other] = noise.map(|noise| {
        let blurred = |risk: &f32| (risk + noise * random.random::<f32>()) / 2.0;
        measured(&risks.iter().map(blurred).collect::<Vec<_>>(), &targets)
    });
    own.standing(&other, 1).unwrap()
}

#[test]
fn only_a_model_that_is_better_by_enough_is_clearly_ahead() {
    assert_rare("equal models", |random| standing(1_000, [0.3; 2], random).is_ne());
    // Their own intervals overlap by far, so only a paired test can tell these apart.
    assert_caught("a better model", |random| standing(10_000, [0.0, 0.25], random).is_gt());
    assert_eq!(rate(4, |random| standing(500_000, [0.0, 0.05], random).is_ne()), 0.0);
}

#[test]
fn noise_is_seldom_better_than_chance() {
    let beats_chance = |truth: fn(f32) -> f32, random: &mut Random| {
        let risks = risks(500, 0.2, random);
        !measured(&risks, &outcomes(&risks, truth, random)).may_be_chance()
    };
    assert_rare("noise", |random| beats_chance(|_| 0.2, random));
    assert_caught("a true ranking", |random| beats_chance(|risk| risk, random));
}

/// Whether any of 20 fields is said to have moved, when the first has moved by `shift` of its range.
fn has_drifted([trained, new]: [usize; 2], shift: f32, random: &mut Random) -> bool {
    const FIELDS: usize = 20;
    let mut rows = |count: usize, shift: f32| -> Vec<f32> {
        let value = |at: usize| {
            random.random::<f32>() + if at.is_multiple_of(FIELDS) { shift } else { 0.0 }
        };
        (0..count * FIELDS).map(value).collect()
    };
    let mut graph = Graph::new((0..FIELDS).map(|index| Field::number(index.to_string())).collect());
    graph.classes = vec!["good".into(), "bad".into()];
    let logit = graph.blend([(graph.inputs(), 1.0)], &[0.0]);
    graph.softmax(logit);
    summarize_rows(&mut graph, rows(trained, 0.0), true, None).unwrap();
    let file = graph.write().unwrap();
    let model = Model::open(&file).unwrap();
    let new = rows(new, shift);
    let mut bins = BinWeights::new(&model).unwrap();
    bins.add_rows(&new, &score(&model, &new).unwrap(), None);
    let drift = bins.finish().unwrap();
    drift.fields.iter().chain([&drift.score]).any(|field| field.has_moved())
}

#[test]
fn fields_are_seldom_said_to_move_unless_they_have() {
    for rows in [[150, 150], [150, 2_000], [2_000, 60], [2_000, 150]] {
        assert_rare(&format!("drift of {rows:?} rows"), |random| has_drifted(rows, 0.0, random));
    }
    assert_caught("a shift", |random| has_drifted([2_000, 500], 0.15, random));
    assert_eq!(rate(2, |random| has_drifted([50_000, 100_000], 0.02, random)), 0.0);
}

fn breaks_four_fifths(rates: &[f64], rows_each: usize, random: &mut Random) -> bool {
    let mut words = Words::new();
    let mut outcomes = Vec::new();
    for group in (0..rates.len() * rows_each).map(|row| row % rates.len()) {
        words.add(&format!("group {group}"));
        outcomes.push(RowOutcome {
            is_wrong: false,
            is_positive: None,
            is_bad: None,
            is_approved: Some(random.random_bool(rates[group])),
            decision: None,
            is_unusual: false,
        });
    }
    let targets = Targets::new(Objective::Binary, vec![0; outcomes.len()]);
    Groups::new("", &words, &outcomes, &targets).least_approved().unwrap().1
}

#[test]
fn a_group_is_below_four_fifths_only_beyond_chance() {
    assert_rare("equal groups", |random| breaks_four_fifths(&[0.5; 8], 30, random));
    assert_rare("at four fifths", |random| breaks_four_fifths(&[0.8, 0.64], 300, random));
    assert_caught("at three fifths", |random| breaks_four_fifths(&[0.8, 0.48], 300, random));
}

#[test]
fn warnings_about_a_fit_are_seldom_false() {
    let warnings = |truth: fn(f32) -> f32, monotone_sign: f32, random: &mut Random| {
        let risks = risks(10_000, 0.01, random);
        let labels = outcomes(&risks, truth, random).labels;
        let mut set = TrainingSet::of_numbers(risks.clone(), 1, |row| labels[row]);
        set.fields[0].monotone_sign = monotone_sign;
        let sample = Sample::all(&set);
        let of_fit = fit::warnings(&both_classes(&risks), &sample, &sample);
        [!of_fit.is_empty(), !monotone::warnings(&sample, Some(1)).is_empty()]
    };
    assert_rare("a sound fit", |random| warnings(|risk| risk, 0.0, random)[0]);
    assert_caught("a doubled rate", |random| warnings(|risk| 2.0 * risk, 0.0, random)[0]);
    assert_rare("a flat field", |random| warnings(|_| 0.01, 1.0, random)[1]);
    assert_caught("a field against its constraint", |random| {
        warnings(|risk| risk, -1.0, random)[1]
    });
}
