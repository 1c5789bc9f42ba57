//! Numbers that are codes and not amounts, and numbers beyond the training range.

use crate::sandbox::tables::{Dice, table};
use crate::sandbox::{Sandbox, assert_near, column, numbers};
use scorelet_trainer::Learner;

const TRAIN: &str = "scorelet train t.csv --target bad --bad 1 -o m.slm";
const PREDICT: &str = "scorelet predict m.slm new.csv";

fn outcome(risk: f64, dice: &mut Dice) -> u8 {
    (dice.share() < risk).into()
}

/// Risk rises from 5% to 50% with the months in arrears. The code -8 has 70%, and -7 has 25%.
fn bureau() -> String {
    table("months,noise,bad", 4_000, |_, dice| {
        let months = dice.below(31) as f64;
        let (months, risk) = match dice.below(8) {
            0 => (-8.0, 0.7),
            1 => (-7.0, 0.25),
            _ => (months, 0.05 + 0.015 * months),
        };
        format!("{months},{},{}", dice.below(50), outcome(risk, dice))
    })
}

/// The mean risk of each value, over some values of the other field.
fn risks(sandbox: &Sandbox, values: &[&str]) -> Vec<f64> {
    let rows = table("months,noise", 50 * values.len(), |row, _| {
        format!("{},{}", values[row / 50], row % 50)
    });
    sandbox.write("new.csv", rows);
    numbers(&sandbox.ok(PREDICT), "p_1").chunks(50).map(crate::sandbox::mean).collect()
}

#[test]
fn every_learner_gives_each_code_its_own_risk() {
    let sandbox = Sandbox::with("t.csv", bureau());
    for name in Learner::names() {
        sandbox.ok(&format!("{TRAIN} --model {name} --special months=-7,-8,-9"));
        let found = risks(&sandbox, &["-8", "-7", "1", "29"]);
        let is_near = |(found, truth): (&f64, f64)| (found - truth).abs() < 0.15;
        assert!(found.iter().zip([0.7, 0.25, 0.065, 0.485]).all(is_near), "{name}: {found:?}");
    }
}

#[test]
fn a_code_stands_outside_the_constraint_and_the_range_and_has_its_own_drift_bin() {
    let sandbox = Sandbox::with("t.csv", bureau());
    for options in
        ["--model boost", "--model logistic", "--max-size 4KiB --balance weights --model boost"]
    {
        let options = format!("{options} --special=-7,-8,-9 --monotone months=up --cutoffs 0.9");
        assert_eq!(sandbox.warnings(&format!("{TRAIN} {options}")), "");
        let found = risks(&sandbox, &["-8", "0", "10", "20", "30"]);
        assert!(found[1..].is_sorted() && found[0] > found[4] + 0.1, "{options}: {found:?}");
    }
    sandbox.write("new.csv", "months,noise\n-8,1\n-9,1\n-3,1\n");
    let predicted = sandbox.ok(PREDICT);
    assert_eq!(column(&predicted, "decision"), ["approve", "refer", "refer"]);
    let notes = ["", "months: unexpected special code", "months: far out of range"];
    assert_eq!(column(&predicted, "notes"), notes);

    sandbox.write("new.csv", bureau().replace("\n-7,", "\n-8,"));
    let moved = &sandbox.json("scorelet drift m.slm new.csv")["fields"][0];
    assert_eq!(
        (moved["name"].as_str(), moved["verdict"].as_str()),
        (Some("months"), Some("shifted"))
    );
    let bins = moved["bins"].as_array().unwrap();
    let code = bins.iter().find(|bin| bin["values"] == "exactly -8").unwrap();
    assert_near(code["training"].as_f64().unwrap(), 0.125, 0.02);
    assert_near(code["now"].as_f64().unwrap(), 0.25, 0.02);
}

#[test]
fn likely_codes_are_pointed_out_and_codes_must_be_numbers() {
    let sandbox = Sandbox::with("t.csv", bureau());
    let warnings = sandbox.warnings(&format!("{TRAIN} --model lda"));
    assert!(warnings.contains("--special \"months=-8,-7\""), "{warnings}");
    sandbox.fails(&format!("{TRAIN} --special mnths=-8"), &["\"mnths\"", "months"]);
    sandbox.fails(&format!("{TRAIN} --special months=-8 --type months=category"), &["categories"]);
    let alike = format!("{TRAIN} --special months=99999998 --special=99999999");
    sandbox.fails(&alike, &["99999999 and 99999998", "become equal"]);
    assert_eq!(sandbox.run(&format!("{TRAIN} --special months=none")).status.code(), Some(2));
}

#[test]
fn a_far_code_does_not_widen_the_range() {
    let csv = table("income,bad", 2_000, |row, dice| {
        let income = if row % 20 == 0 { 99_999_999 } else { 50 + dice.below(400) };
        format!("{income},{}", outcome(if income < 150 { 0.5 } else { 0.05 }, dice))
    });
    let sandbox = Sandbox::with("t.csv", csv);
    sandbox.write("new.csv", "income\n400\n9999999\n150000\n99999999\n");
    assert!(sandbox.warnings(&format!("{TRAIN} --cutoffs 0.3")).contains("99999999"));
    assert_eq!(column(&sandbox.ok(PREDICT), "decision"), ["approve", "refer", "refer", "approve"]);
}

#[test]
fn infinity_has_its_own_risk_and_leaves_the_highest_ratio_its_own() {
    let csv = table("ratio,bad", 2_000, |row, dice| match row % 10 {
        0 => format!("inf,{}", outcome(0.8, dice)),
        _ => format!("{:.3},{}", 3.0 * dice.share(), outcome(0.1, dice)),
    });
    let sandbox = Sandbox::with("t.csv", csv);
    sandbox.write("new.csv", "ratio\n3\ninf\n-inf\n");
    for name in ["auto", "boost", "logistic", "mlp"] {
        sandbox.ok(&format!("{TRAIN} --model {name}"));
        let predicted = sandbox.ok(PREDICT);
        assert_near(numbers(&predicted, "p_1")[0], 0.1, 0.06);
        assert_near(numbers(&predicted, "p_1")[1], 0.8, 0.08);
        assert_eq!(column(&predicted, "notes"), ["", "", "ratio: far out of range"]);
    }
}

#[test]
fn a_number_out_of_range_blocks_an_approval_and_never_softens_a_decline() {
    let csv = table("late,home,bad", 2_000, |_, dice| {
        let late = dice.below(7);
        format!("{late},{},{}", ["own", "rent"][dice.below(2)], outcome(late as f64 / 7.0, dice))
    });
    let sandbox = Sandbox::with("t.csv", csv);
    sandbox.write("new.csv", "late,home,bad\n6,own,1\n60,own,1\n-5,own,0\n60,boat,1\n");
    sandbox.ok(&format!("{TRAIN} --model logistic --cutoffs 0.5"));
    assert_eq!(column(&sandbox.ok(PREDICT), "decision"), ["decline", "decline", "refer", "refer"]);
    assert_eq!(sandbox.json("scorelet eval m.slm new.csv")["decisions"]["decline"]["rows"], 2);

    // A file of format version 1 keeps its decisions.
    sandbox.write(
        "new.csv",
        "income,ratio,years,home,region\n21000,0.99,,Rent,EU\n21000,99,,Rent,EU\n",
    );
    let stored =
        sandbox.ok("scorelet predict \"$REPO/fixtures/models/loans-logistic.slm\" new.csv");
    assert_eq!(column(&stored, "decision"), ["decline", "refer"]);
}

#[test]
fn synthetic_rows_do_not_blur_a_codes_risk() {
    let sandbox = Sandbox::with("t.csv", bureau());
    sandbox.ok(&format!("{TRAIN} --model logistic --special=-7,-8 --balance borderline-smote"));
    let found = risks(&sandbox, &["-8", "-7"]);
    assert_near(found[0], 0.7, 0.12);
    assert_near(found[1], 0.25, 0.08);
}
