//! Calibration, points, cut-offs, and the options that constrain or test a lender's model.

use crate::sandbox::tables::{loans, table, taiwan};
use crate::sandbox::zoo::scalar_scores;
use crate::sandbox::{Sandbox, assert_near, column, mean, numbers};

const LOANS: &str = "scorelet train loans.csv --target status -o m.slm";

fn figure(value: &serde_json::Value) -> f64 {
    value.as_f64().unwrap()
}

#[test]
fn calibration_mends_a_linear_model_and_keeps_its_order() {
    let sandbox = Sandbox::with("cards.csv", taiwan(30_000));
    let train = |option| {
        sandbox.json(&format!(
            "scorelet train cards.csv --target default --holdout 0.3 --model lda {option}"
        ))
    };
    let with = train("");
    let without = train("--calibration none");
    assert!(
        figure(&with["test"]["calibration_error"]) < 0.025
            && figure(&without["test"]["calibration_error"]) > 0.04,
        "{with}"
    );
    assert_near(figure(&with["test"]["auc"]), figure(&without["test"]["auc"]), 1e-5);
    assert!(without["calibration"].is_null());
}

#[test]
fn weights_and_the_base_rate_move_the_odds_as_the_formula_says() {
    // One row in four is bad where x is 0, and three in four where it is 1.
    let csv = table("x,w,status", 800, |row, _| {
        ["0,1,good", "0,1,good", "0,1,good", "0,3,bad", "1,1,good", "1,3,bad", "1,3,bad", "1,3,bad"]
            [row % 8]
            .into()
    });
    let sandbox = Sandbox::with("loans.csv", csv + &"0,0,bad\n".repeat(8));
    for model in ["logistic", "boost", "cart"] {
        let risks = |options: &str| {
            sandbox.ok(&format!("{LOANS} --holdout 0 --model {model} --positive bad {options}"));
            let scores = scalar_scores(&sandbox.read("m.slm"), &[0.0, 1.0]);
            [scores[0], scores[2]].map(f64::from)
        };
        for (found, expected) in risks("--weight w")
            .into_iter()
            .zip([0.5, 0.9])
            .chain(risks("--ignore w --base-rate 10%").into_iter().zip([1.0 / 28.0, 0.25]))
        {
            assert_near(found, expected, 0.025);
        }
    }
    sandbox.fails(&format!("{LOANS} --base-rate 5"), &["between 0 and 1"]);
}

#[test]
fn points_follow_the_odds_and_there_are_none_without_a_bad_class() {
    let sandbox = Sandbox::with("loans.csv", loans(1_000));
    for (options, [points, odds, double]) in
        [("", [600.0, 50.0, 20.0]), ("--points 700,10,40", [700.0, 10.0, 40.0])]
    {
        let predicted = sandbox.ok(&format!(
            "{LOANS} --model logistic --bad BAD {options} >&2; scorelet predict m.slm loans.csv"
        ));
        assert!(predicted.starts_with("prediction,p_bad,p_good,points,notes\n"));
        for ((found, bad), good) in numbers(&predicted, "points")
            .iter()
            .zip(numbers(&predicted, "p_bad"))
            .zip(numbers(&predicted, "p_good"))
        {
            assert_near(*found, points + double * (good / bad / odds).log2(), 0.001);
        }
    }
    assert_eq!(sandbox.run(&format!("{LOANS} --cutoffs 0.2")).status.code(), Some(2));
    sandbox.fails(&format!("{LOANS} --bad awful"), &["no label", "good"]);
    sandbox.fails(&format!("{LOANS} --bad bad --cutoffs 0.5,0.2"), &["the lower first"]);
    sandbox.fails("scorelet train loans.csv --target home --bad Rent", &["one of two classes"]);
}

#[test]
fn cutoffs_come_from_probabilities_rates_or_costs() {
    let sandbox = Sandbox::with("loans.csv", loans(6_000));
    for (option, [refer, decline]) in [
        ("--cutoffs 0.1,0.6", [0.1, 0.6]),
        ("--costs 4,1", [0.2, 0.2]),
        ("--costs 5,1,0.25", [0.05, 0.75]),
    ] {
        let predicted = sandbox.ok(&format!(
            "{LOANS} --model logistic --bad bad {option} >&2; scorelet predict m.slm loans.csv"
        ));
        let expected = |&risk: &f64| {
            if risk < refer {
                "approve"
            } else if risk < decline {
                "refer"
            } else {
                "decline"
            }
        };
        assert!(
            column(&predicted, "decision")
                == numbers(&predicted, "p_bad").iter().map(expected).collect::<Vec<_>>(),
            "{option}"
        );
    }
    // A forest knows its training rows, so their scores would put these cut-offs in the wrong place.
    for model in ["boost", "forest --set min-leaf=1"] {
        let decisions = &sandbox.json(&format!(
            "{LOANS} --model {model} --holdout 0.5 --bad bad --approval-rate 50%,15%"
        ))["test"]["decisions"];
        assert_near(figure(&decisions["approve"]["rows"]) / 3_000.0, 0.5, 0.04);
        assert_near(figure(&decisions["refer"]["rows"]) / 3_000.0, 0.15, 0.04);
    }
}

#[test]
fn an_applicant_unlike_training_is_referred_with_the_field_named() {
    let sandbox = Sandbox::with("loans.csv", loans(1_000));
    assert!(
        sandbox
            .ok(&format!("{LOANS} --model boost --bad bad --cutoffs 0.5"))
            .contains("as are 0.0% of the test rows")
    );
    let rows = [
        "140000,0.1,,Own,EU",
        "160000,0.1,5,Own,EU",
        "9000000,0.1,5,Own,EU",
        "140000,-0.1,5,Own,EU",
        "140000,,5,Own,EU",
        "20000,0.99,5,Boat,EU",
    ];
    sandbox.write("new.csv", format!("income,ratio,years,home,region\n{}\n", rows.join("\n")));
    let predicted = sandbox.ok("scorelet predict m.slm new.csv");
    assert_eq!(
        column(&predicted, "decision"),
        ["approve", "approve", "refer", "refer", "refer", "refer"]
    );
    assert_eq!(
        column(&predicted, "notes")[1..5],
        ["", "income: far out of range", "ratio: far out of range", "ratio: unexpected gap"]
    );
    assert!(predicted.contains("home: unknown category"));
}

#[test]
fn a_monotone_field_is_monotone_in_the_written_file_even_against_the_data() {
    let sandbox = Sandbox::with("loans.csv", loans(2_000));
    // Risk really rises with the ratio, falls with income, and does not depend on the years.
    let options = "--positive bad --monotone ratio=down --monotone income=down --monotone years=up";
    for model in [
        "auto",
        "boost",
        "boost --max-size 2500",
        "logistic --set numbers=piecewise",
        "boost --balance weights",
    ] {
        assert!(
            figure(&sandbox.json(&format!("{LOANS} --model {model} {options}"))["test"]["auc"])
                > 0.75
        );
        for (base, (field, top, sign)) in (0..12u8).flat_map(|base| {
            [(0, 2e5, -1.0), (1, 1.0, -1.0), (2, 12.0, 1.0)].map(|sweep| (base, sweep))
        }) {
            let row = |step: u16| {
                let mut row = [
                    1e4 * f32::from(base),
                    f32::from(base) / 11.0,
                    if base % 2 == 0 { f32::NAN } else { 4.0 },
                    f32::from(base % 3),
                    0.0,
                ];
                row[field] = top * f32::from(step) / 300.0;
                row
            };
            let scores =
                scalar_scores(&sandbox.read("m.slm"), &(0..400).flat_map(row).collect::<Vec<_>>());
            assert!(
                scores.chunks(2).map(|pair| sign * pair[0]).is_sorted_by(|a, b| *a <= b + 1e-6),
                "{model}, field {field}"
            );
        }
    }
    sandbox.fails(&format!("{LOANS} --model mlp {options}"), &["mlp cannot promise"]);
    sandbox.fails(&format!("{LOANS} --monotone home=up"), &["only a number"]);
    sandbox.fails(&format!("{LOANS} --monotone incme=up"), &["did you mean \"income\""]);
}

#[test]
fn a_protected_column_stays_out_and_its_groups_are_compared() {
    // The bad rows are those with a debt: a quarter of the women and half of the men.
    let csv = table("debt,sex,age,status", 800, |row, _| {
        format!(
            "{},{},{},{}",
            u8::from(row % 8 < 3),
            ["m", "F"][row % 2],
            20 + row % 40,
            if row % 8 < 3 { "bad" } else { "good" }
        )
    });
    let sandbox = Sandbox::with("loans.csv", csv);
    let trained = sandbox.json(&format!(
        "{LOANS} --model boost --test loans.csv --bad bad --cutoffs 0.5 --protected sex"
    ));
    assert_eq!(trained["fields"].as_array().unwrap().len(), 2);
    let groups = &trained["test"]["groups"][0]["groups"];
    let warnings = trained["warnings"].to_string();
    assert_eq!(
        [0, 1].map(|group| (
            groups[group]["group"].as_str().unwrap(),
            figure(&groups[group]["approval_rate"])
        )),
        [("F", 0.75), ("m", 0.5)]
    );
    assert_near(figure(&groups[1]["approval_ratio"]), 2.0 / 3.0, 1e-9);
    assert_eq!(groups[1]["good_not_approved"], 0.0);
    assert!(
        warnings.contains("protected: \\\"age\\\";")
            && warnings.contains("debt\\\" alone predicts"),
        "{warnings}"
    );
    assert_eq!(
        sandbox.json("scorelet eval m.slm loans.csv --protected age")["groups"][0]["groups"][1]["group"],
        "30 to 39"
    );
    sandbox.write("loans.csv", loans(1_000));
    assert_eq!(sandbox.json(&format!("{LOANS} --model lda"))["warnings"].to_string(), "[]");
}

#[test]
fn a_split_by_date_tests_on_the_latest_rows_and_the_file_says_so() {
    // The rule turns round in November and December, which only a test on those months shows.
    let csv = table("x,day,status", 1_200, |row, dice| {
        let x = dice.below(100);
        format!(
            "{x},15/{}/2024,{}",
            1 + row % 12,
            if (x > 50) == (row % 12 < 10) { "bad" } else { "good" }
        )
    });
    let sandbox = Sandbox::with("loans.csv", &csv);
    let trained = sandbox.json(&format!("{LOANS} --model cart --split-by day --seed 7"));
    assert!(trained["test"]["rows"] == 200 && figure(&trained["test"]["auc"]) < 0.05);
    let origin = &sandbox.json("scorelet inspect m.slm")["origin"];
    assert_eq!(
        (&origin["version"], &origin["options"]),
        (
            &env!("CARGO_PKG_VERSION").into(),
            &"--model cart --holdout 0.2 --seed 7 --split-by day".into()
        )
    );
    sandbox.write("loans.csv", csv + "1,15/1/2024,good\n");
    assert_ne!(
        sandbox.json(&format!("{LOANS} --model cart --split-by day"))["origin"]["data_hash"],
        origin["data_hash"]
    );
}

#[test]
fn mean_probabilities_match_the_class_rates_after_balancing() {
    let sandbox = Sandbox::with("cards.csv", taiwan(12_000));
    let labels = column(&taiwan(12_000), "default").iter().filter(|label| **label == "1").count();
    for model in ["logistic", "forest --set trees=20 --set min-leaf=20", "boost --calibration none"]
    {
        for balance in ["weights", "borderline-smote"] {
            let predicted = sandbox.ok(&format!("scorelet train cards.csv --target default --holdout 0.7 --model {model} --balance {balance} -o m.slm >&2; scorelet predict m.slm cards.csv"));
            assert_near(mean(&numbers(&predicted, "p_1")), labels as f64 / 12_000.0, 0.02);
        }
    }
}
