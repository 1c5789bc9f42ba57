//! What each field cost an applicant.

use crate::sandbox::tables::loans;
use crate::sandbox::zoo::{ZOO, scalar_scores};
use crate::sandbox::{Sandbox, assert_near, bits, column, numbers};
use scorelet_runtime::{Level, Model, most_likely, reasons};

fn log_odds(probabilities: &[f32], class: usize) -> f64 {
    let others: f64 = (0..probabilities.len())
        .filter(|&other| other != class)
        .map(|other| f64::from(probabilities[other]))
        .sum();
    f64::from(probabilities[class]).max(1e-30).ln() - others.max(1e-30).ln()
}

#[test]
fn costs_add_up_for_every_model_with_the_same_bits_in_any_workspace() {
    for specimen in ZOO.iter().filter(|specimen| specimen.rows.len() < 30_000) {
        let model = Model::open(&specimen.file).unwrap();
        let typical: Vec<f32> =
            model.fields().map(|field| field.usual().unwrap().typical).collect();
        // The last rows have gaps and extreme values.
        for row in
            specimen.rows.chunks(typical.len()).rev().step_by(40).take(3).chain([&typical[..]])
        {
            let probabilities = scalar_scores(&specimen.file, row);
            let explain = |level, size| {
                let mut costs = vec![f32::NAN; row.len()];
                (
                    model
                        .with_level(level)
                        .explain(row, &probabilities, &mut vec![0; size], &mut costs)
                        .unwrap(),
                    costs,
                )
            };
            let (start, costs) =
                explain(Level::available().next().unwrap(), model.workspace_bytes());
            let positive = model.about().positive.map(|class| class as usize);
            let class = positive.unwrap_or_else(|| most_likely(&probabilities));
            assert_near(
                start.into(),
                log_odds(&scalar_scores(&specimen.file, &typical), class),
                1e-4,
            );
            assert_near(
                f64::from(start + costs.iter().sum::<f32>()),
                log_odds(&probabilities, class),
                1e-3,
            );
            assert_eq!(
                bits(&explain(Level::best(), model.batch_workspace_bytes()).1),
                bits(&costs),
                "{}",
                specimen.name
            );
        }
    }
}

#[test]
fn costs_are_near_the_exact_shapley_values_and_add_up_to_the_points() {
    let sandbox = Sandbox::with("loans.csv", loans(2_000));
    sandbox.ok("scorelet train loans.csv --target status --model boost --bad bad --reason-orders 128 -o m.slm");
    let file = sandbox.read("m.slm");
    let model = Model::open(&file).unwrap();
    let typical: Vec<f32> = model.fields().map(|field| field.usual().unwrap().typical).collect();
    for row in [[25_000.0, 0.9, f32::NAN, 2.0, 1.0], [140_000.0, 0.8, 3.0, 1.0, f32::NAN]] {
        let mixed = |set: usize| {
            (0..5)
                .map(|field| if set >> field & 1 == 1 { row[field] } else { typical[field] })
                .collect::<Vec<_>>()
        };
        let value = |set: usize| log_odds(&scalar_scores(&file, &mixed(set)), 0) * 20.0 / 2f64.ln();
        let probabilities = scalar_scores(&file, &row);
        let mut costs = [0.0; 5];
        let start = model.explain(&row, &probabilities, &mut [0; 4096], &mut costs).unwrap();
        for (field, &cost) in costs.iter().enumerate() {
            // A set of k other fields comes first in k! (4 − k)! of the 120 orders.
            let gain = |set: usize| {
                (value(set | 1 << field) - value(set))
                    * [24.0, 6.0, 4.0, 6.0, 24.0][set.count_ones() as usize]
                    / 120.0
            };
            assert_near(
                cost.into(),
                (0..32).filter(|set| set >> field & 1 == 0).map(gain).sum(),
                2.0,
            );
        }
        assert_near(
            (start - costs.iter().sum::<f32>()).into(),
            model.assess(&row, &probabilities).unwrap().points.into(),
            0.01,
        );
    }
}

#[test]
fn only_fields_that_cost_are_reasons_the_worst_first() {
    assert_eq!(reasons(&[1.0, -2.0, 3.0, 0.0, 1.0, f32::NAN]).collect::<Vec<_>>(), [2, 0, 4]);
    let sandbox = Sandbox::with("loans.csv", loans(2_000));
    sandbox.ok("scorelet train loans.csv --target status --model logistic --bad bad --ignore region --ignore years -o m.slm");
    sandbox.write("new.csv", "income,ratio,home\n60000,0.99,Own\n140000,0.1,Own\nx,0.5,Own\n");
    let predicted = sandbox.fails("scorelet predict m.slm new.csv --reasons 4", &["line 4"]);
    assert_eq!(
        [1, 2, 3].map(|rank| column(&predicted, &format!("reason_{rank}"))),
        [["ratio", "", ""], ["income", "", ""], ["", "", ""]]
    );
    let first: String = predicted.split_inclusive('\n').take(2).collect();
    assert!(numbers(&first, "reason_1_cost")[0] > 2.0 * numbers(&first, "reason_2_cost")[0]);
}
