//! Rows that count for more or less than one.

use crate::sandbox::letters::letters;
use crate::sandbox::tables::{Dice, table};
use crate::sandbox::zoo::{quick_learners, scalar_scores};
use crate::sandbox::{Sandbox, assert_near};

const TRAIN: &str = "scorelet train t.csv --target bad -o m.slm";

/// A bell-shaped number with a mean of 0 and a variance of 1.
fn bell(dice: &mut Dice) -> f64 {
    (0..12).map(|_| dice.share()).sum::<f64>() - 6.0
}

/// Every fraud, and one in 500 of the other payments. The best possible AUC is 0.856.
fn sampled_payments() -> String {
    table("x,z,w,bad", 3_000, |row, dice| {
        let is_fraud = row % 5 == 0;
        let x = bell(dice) + if is_fraud { 1.5 } else { 0.0 };
        format!(
            "{x:.3},{:.3},{},{}",
            bell(dice),
            if is_fraud { 1 } else { 500 },
            u8::from(is_fraud)
        )
    })
}

fn figure(result: &serde_json::Value, name: &str) -> f64 {
    result[name].as_f64().unwrap()
}

#[test]
fn every_learner_learns_from_light_rows() {
    let sandbox = Sandbox::with("t.csv", sampled_payments());
    for (seed, learner) in quick_learners().enumerate() {
        let name = learner.split(' ').next().unwrap();
        let trained = sandbox.json(&format!("{TRAIN} --weight w --model {name} --seed {seed}"));
        assert_eq!(trained["training_rows"], 2_400, "{name}");
        assert!(figure(&trained["test"], "auc") > 0.76, "{name}: {}", trained["test"]["auc"]);
        // Always giving the weighted rate of 0.0005 would have a log loss of 0.0043.
        assert!(
            figure(&trained["test"], "log_loss") < 0.0043,
            "{name}: {}",
            trained["test"]["log_loss"]
        );
    }
}

#[test]
fn a_light_segment_keeps_its_own_risk() {
    let csv = table("segment,w,bad", 4_000, |row, dice| match row % 2 {
        0 => format!("corporate,1000,{}", u8::from(dice.share() < 0.1)),
        _ => format!("retail,1,{}", u8::from(dice.share() < 0.5)),
    });
    let sandbox = Sandbox::with("t.csv", csv);
    for model in ["logistic", "boost", "forest", "auto"] {
        sandbox.ok(&format!("{TRAIN} --weight w --model {model} --holdout 0"));
        let scores = scalar_scores(&sandbox.read("m.slm"), &[0.0, 1.0]);
        assert!(
            (scores[1] - 0.1).abs() < 0.03 && (scores[3] - 0.5).abs() < 0.05,
            "{model}: {scores:?}"
        );
    }
}

#[test]
fn whole_weights_equal_repeated_rows() {
    let weighted = table("x,z,kind,bad,w", 600, |_, dice| {
        let x = bell(dice);
        let z = bell(dice);
        let kind = dice.below(3);
        let is_bad = x - 0.5 * z + kind as f64 + 2.0 * bell(dice) > 1.5;
        // Heavier bad rows make an unweighted fit far off.
        let weight = 1 + dice.below(if is_bad { 6 } else { 2 });
        format!("{x:.1},{z:.1},{},{},{weight}", ["a", "b", "c"][kind], u8::from(is_bad))
    });
    let mut repeated = String::from("x,z,kind,bad\n");
    for line in weighted.lines().skip(1) {
        let (row, weight) = line.rsplit_once(',').unwrap();
        repeated += &format!("{row}\n").repeat(weight.parse().unwrap());
    }
    let rows = [-1.0, 0.5, 0.0, 0.0, 0.0, 1.0, 1.5, -1.0, 2.0, 0.3, 1.2, 0.0];
    for model in ["logistic --set penalty=1", "lda --set shrinkage=0.1"] {
        let scores = |csv: &str, options: &str| {
            let sandbox = Sandbox::with("t.csv", csv);
            sandbox
                .ok(&format!("{TRAIN} --model {model} --holdout 0 --calibration none {options}"));
            scalar_scores(&sandbox.read("m.slm"), &rows)
        };
        let expected = scores(&repeated, "");
        for (found, expected) in scores(&weighted, "--weight w").into_iter().zip(expected) {
            assert_near(found.into(), expected.into(), 0.001);
        }
    }
}

#[test]
fn test_figures_are_weighted_in_train_and_eval() {
    let sandbox = Sandbox::with("t.csv", sampled_payments());
    let by_weight = sandbox.json(&format!("{TRAIN} --weight w --model logistic"));
    let by_base_rate =
        sandbox.json(&format!("{TRAIN} --ignore w --base-rate 0.0005 --model logistic"));
    assert_near(
        figure(&by_weight["test"], "log_loss"),
        figure(&by_base_rate["test"], "log_loss"),
        0.0001,
    );
    assert!(figure(&by_base_rate["test"], "calibration_error") < 0.001);

    let log_loss = |options: &str| {
        figure(&sandbox.json(&format!("scorelet eval m.slm t.csv {options}")), "log_loss")
    };
    assert!(log_loss("") > 1.0 && log_loss("--weight w") < 0.0043);
    assert_near(log_loss("--weight w"), log_loss("--base-rate 0.0005"), 0.00001);
}

#[test]
fn a_few_rows_that_hold_most_of_the_weight_get_a_warning() {
    let csv = table("x,w,bad", 1_000, |row, dice| {
        format!("{:.3},{},{}", bell(dice), if row < 10 { 10_000 } else { 1 }, row % 2)
    });
    let trained = Sandbox::with("t.csv", csv).json(&format!("{TRAIN} --weight w --model logistic"));
    assert!(trained["warnings"].to_string().contains("weight"), "{}", trained["warnings"]);
}

#[test]
fn documents_take_weights_too() {
    let csv = letters(300, 0..2);
    let (header, lines) = csv.split_once('\n').unwrap();
    // Every letter comes under both topics, so only the weights can tell which is right.
    let mut weighted = format!("{header},w\n");
    let topics: Vec<&str> =
        lines.lines().take(2).map(|line| line.split(',').next().unwrap()).collect();
    for line in lines.lines() {
        let (topic, text) = line.split_once(',').unwrap();
        let other = topics[usize::from(topic == topics[0])];
        weighted += &format!("{topic},{text},20\n{other},{text},1\n");
    }
    let sandbox = Sandbox::with("t.csv", weighted);
    sandbox.write("right.csv", &csv);
    for model in ["svm", "logistic", "mlp"] {
        sandbox.ok(&format!(
            "scorelet train t.csv --target topic --weight w --model {model} -o m.slm"
        ));
        let accuracy = figure(&sandbox.json("scorelet eval m.slm right.csv"), "accuracy");
        assert!(accuracy > 0.9, "{model}: {accuracy}");
    }
}
