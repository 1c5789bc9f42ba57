//! What the terminal and the report tell a validator.

use crate::sandbox::tables::{Dice, table, taiwan};
use crate::sandbox::{Sandbox, assert_near, column, numbers};
use serde_json::json;

const TRAIN: &str = "scorelet train t.csv --target bad --bad 1 -o m.slm";

fn report(sandbox: &Sandbox) -> String {
    String::from_utf8(sandbox.read("r.html")).unwrap()
}

/// Loans with about this default rate, whose risk rises with `x`.
fn loans(rows: usize, rate: f64, seed: u64) -> String {
    let mut dice = Dice(seed);
    table("x,bad", rows, |_, _| {
        let x = dice.share();
        format!("{x:.4},{}", u8::from(dice.share() < rate * (0.5 + x)))
    })
}

#[test]
fn doubled_defaults_do_not_match_in_the_terminal_or_the_report() {
    let sandbox = Sandbox::with("t.csv", loans(40_000, 0.01, 1));
    sandbox.ok(&format!("{TRAIN} --model logistic"));
    for (rate, verdict, ratio) in [(0.01, "match", 1.0), (0.02, "do not match", 2.0)] {
        sandbox.write("new.csv", loans(40_000, rate, 2));
        let eval = "scorelet eval m.slm new.csv --report r.html";
        let test = &sandbox.json(eval)["calibration_test"];
        assert_eq!(test["verdict"], verdict);
        let found = test["observed"].as_f64().unwrap() / test["predicted"].as_f64().unwrap();
        assert_near(found, ratio, 0.15 * ratio);
        let size = format!("{found:.2} times as often as predicted");
        assert!(report(&sandbox).contains(&format!("probabilities {verdict} what happened")));
        assert!(report(&sandbox).contains(&size) && sandbox.ok(eval).contains(&size));
    }
}

#[test]
fn columns_that_leak_together_get_one_warning_that_names_them() {
    let csv = table("age,paid,fees,recovered,bad", 3_000, |_, dice| {
        let [paid, fees, recovered] = [0; 3].map(|_| dice.below(1_000));
        format!(
            "{},{paid},{fees},{recovered},{}",
            dice.below(50),
            u8::from(paid + fees + recovered < 1_100)
        )
    });
    let sandbox = Sandbox::with("t.csv", csv);
    let warnings = sandbox.warnings(&format!("{TRAIN} --model logistic --report r.html"));
    let leaks: Vec<&str> = warnings.lines().filter(|line| line.contains("leak")).collect();
    let names_them =
        |line: &str| ["paid", "fees", "recovered"].iter().all(|name| line.contains(name));
    assert!(leaks.len() == 1 && names_them(leaks[0]), "{warnings}");
    assert_eq!(report(&sandbox).matches("may leak").count(), 1);
    assert!(sandbox.warnings("scorelet eval m.slm t.csv").contains("may leak"));
    assert!(
        !sandbox.warnings("scorelet train t.csv --target bad --model logistic").contains("leak")
    );
}

#[test]
fn the_challenger_is_the_best_additive_model() {
    let sandbox = Sandbox::with("t.csv", taiwan(12_000));
    let train = "scorelet train t.csv --target default -o m.slm --model";
    let auc = |options: &str| {
        sandbox.json(&format!("{train} {options}"))["test"]["auc"].as_f64().unwrap()
    };
    let piecewise = auc("logistic --set numbers=piecewise");
    assert!(auc("logistic --report r.html") < piecewise - 0.02);
    let finding = format!(
        "is clearly behind the challenger, a logistic regression whose AUC is {piecewise:.3}"
    );
    assert!(report(&sandbox).contains(&finding), "{finding}");
    sandbox.ok("scorelet eval m.slm t.csv --report r.html");
    assert!(report(&sandbox).contains("is clearly behind the challenger"));
}

#[test]
fn ties_give_the_nearest_approval_rate_with_a_warning() {
    let csv = table("band,bad", 2_000, |row, dice| {
        let band = [0, 0, 0, 0, 0, 1, 1, 1, 1, 2][row % 10];
        format!("{},{}", ["A", "B", "C"][band], u8::from(dice.share() < 0.05 + 0.25 * band as f64))
    });
    let sandbox = Sandbox::with("t.csv", csv);
    for (asked, nearest) in [("60%", 0.5), ("80%", 0.9)] {
        let train = format!("{TRAIN} --holdout 0 --approval-rate {asked}");
        assert!(sandbox.warnings(&train).contains(&format!("approve {:.1}%", 100.0 * nearest)));
        assert_eq!(
            sandbox.json("scorelet eval m.slm t.csv")["decisions"]["approve"]["share"],
            nearest
        );
    }
    assert_eq!(sandbox.warnings(&format!("{TRAIN} --holdout 0 --approval-rate 50%")), "");
}

#[test]
fn a_new_category_is_drift_even_among_many_rare_ones() {
    let shops = |new_share: f64| {
        table("shop,bad", 3_000, |_, dice| {
            let shop = if dice.share() < new_share { 99 } else { dice.below(60) };
            format!("s{shop},{}", dice.below(2))
        })
    };
    let sandbox = Sandbox::with("t.csv", shops(0.0));
    sandbox.write("new.csv", shops(0.25));
    sandbox.ok(&format!("{TRAIN} --model logistic"));
    assert_eq!(sandbox.json("scorelet drift m.slm t.csv")["fields"][0]["verdict"], "stable");
    let shown = sandbox.ok("scorelet drift m.slm new.csv");
    assert!(shown.contains("shifted") && shown.contains("unknown: from 0.0% to 2"), "{shown}");
}

#[test]
fn numbers_beyond_the_training_range_are_drift() {
    let flags = |value: i32| {
        table("flag,bad", 2_000, |row, dice| {
            let flag = if row % 4 == 0 { value } else { dice.below(2) as i32 };
            format!("{flag},{}", dice.below(2))
        })
    };
    let sandbox = Sandbox::with("t.csv", flags(0));
    sandbox.write("new.csv", flags(-1));
    sandbox.ok(&format!("{TRAIN} --model logistic"));
    let flag = &sandbox.json("scorelet drift m.slm new.csv")["fields"][0];
    assert_eq!(flag["verdict"], "shifted");
    assert_eq!(flag["bins"][0], json!({"values": "under 0", "training": 0.0, "now": 0.25}));
}

#[test]
fn a_few_customers_with_many_rows_raise_no_more_alarms_than_their_own_rows_would() {
    let sandbox = Sandbox::with("t.csv", loans(20_000, 0.3, 1));
    sandbox.ok(&format!("{TRAIN} --model logistic"));
    let mut alarms = 0;
    for seed in 2..12 {
        let once = loans(60, 0.3, seed);
        let rows =
            once.lines().skip(1).zip(1..).map(|(row, id)| format!("{id},{row}\n").repeat(12));
        sandbox.write("new.csv", format!("customer_id,x,bad\n{}", rows.collect::<String>()));
        let test = &sandbox.json("scorelet eval m.slm new.csv")["calibration_test"];
        let drift = &sandbox.json("scorelet drift m.slm new.csv")["fields"][0];
        alarms += usize::from(test["verdict"] == "do not match");
        alarms += usize::from(drift["verdict"] == "moved" || drift["verdict"] == "shifted");
    }
    assert!(alarms <= 2, "{alarms} of 20");
}

#[test]
fn a_reason_costs_a_point_but_a_decline_always_has_its_first() {
    let csv = table("use,shoe,bad", 3_000, |_, dice| {
        let used = dice.share();
        format!("{used:.3},{},{}", dice.below(12), u8::from(dice.share() < 0.1 + 0.7 * used))
    });
    let sandbox = Sandbox::with("t.csv", csv);
    // At the lower cut-off even the typical applicant is declined.
    for cutoff in ["0.6", "0.2"] {
        sandbox.ok(&format!("{TRAIN} --model logistic --cutoffs {cutoff}"));
        let predicted = sandbox.ok("scorelet predict m.slm t.csv --reasons 2");
        let cells = ["decision", "reason_1", "reason_1_cost", "reason_2_cost"]
            .map(|name| column(&predicted, name));
        let is_slight = |cost: &str| cost.parse().is_ok_and(|cost: f64| cost < 1.0);
        for row in 0..numbers(&predicted, "points").len() {
            let [decision, first, first_cost, second_cost] = cells.each_ref().map(|own| own[row]);
            assert!(if decision == "decline" { !first.is_empty() } else { !is_slight(first_cost) });
            assert!(!is_slight(second_cost));
        }
    }
}

#[test]
fn a_postcode_is_named_as_a_likely_stand_in() {
    let csv = table("Post Code,zipper,bad", 300, |row, dice| {
        format!("AB{},{},{}", row % 9, dice.below(5), dice.below(2))
    });
    let warnings = Sandbox::with("t.csv", csv).warnings(&format!("{TRAIN} --model lda"));
    assert!(
        warnings.contains("stand-in")
            && warnings.contains("Post Code")
            && !warnings.contains("zipper")
    );
}
