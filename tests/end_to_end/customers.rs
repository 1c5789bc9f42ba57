//! A customer's rows stay together, and count as one.

use crate::sandbox::Sandbox;
use crate::sandbox::tables::{Dice, table};

const TRAIN: &str = "scorelet train t.csv --target bad -o m.slm";

/// Six rows for each of 300 customers, whose label is noise that their fixed traits give away.
fn repeated_customers() -> String {
    table("customer_id,income,limit,spend,bad", 1_800, |row, dice| {
        let mut own = Dice(row as u64 / 6 * 7_919 + 3);
        own.below(2);
        format!(
            "{},{},{},{},{}",
            100_000 + row / 6,
            own.below(90_000),
            own.below(9_000),
            dice.below(3_000),
            own.below(2)
        )
    })
}

fn test_auc(trained: &serde_json::Value) -> f64 {
    trained["test"]["auc"].as_f64().unwrap()
}

#[test]
fn a_repeating_identifier_keeps_customers_on_one_side() {
    let sandbox = Sandbox::with("t.csv", repeated_customers());
    assert!(test_auc(&sandbox.json(&format!("{TRAIN} --model forest --group none"))) > 0.95);
    for model in ["auto", "forest", "boost", "deep-forest"] {
        let trained = sandbox.json(&format!("{TRAIN} --model {model}"));
        assert!(test_auc(&trained) < 0.7, "{model}: {}", test_auc(&trained));
        // A leak into the folds or the out-of-bag rows would make the model sure of its noise.
        assert!(
            trained["test"]["log_loss"].as_f64().unwrap() < 0.76,
            "{model}: {}",
            trained["test"]["log_loss"]
        );
        assert_eq!(trained["grouping"]["column"], "customer_id");
    }
    let said = sandbox.ok(&format!("{TRAIN} --model logistic"));
    assert!(
        said.contains("Groups: 300 customers, by \"customer_id\", a repeating identifier"),
        "{said}"
    );
}

#[test]
fn intervals_count_customers_and_not_rows() {
    let sandbox = Sandbox::with("t.csv", repeated_customers());
    sandbox.ok(&format!("{TRAIN} --model logistic"));
    let width = |options: &str| {
        let interval =
            &sandbox.json(&format!("scorelet eval m.slm t.csv {options}"))["auc_interval"];
        interval[1].as_f64().unwrap() - interval[0].as_f64().unwrap()
    };
    assert!(width("--group customer_id") > 1.5 * width("--group none"));
    assert_eq!(width(""), width("--group customer_id"));
}

/// Twelve rows for each of 120 people. One has an extreme income, a group and an age of their own.
fn people() -> String {
    table("person,employer,income,origin,age,x,bad", 1_440, |row, dice| {
        let person = row / 12;
        let (income, origin, age) = match person {
            0 => (987_654, "solo", 103),
            _ => (20_000 + 313 * person, ["north", "south"][person % 2], 20 + person % 50),
        };
        let employer = if person < 4 { "tiny" } else { ["mill", "bank", "port"][person % 3] };
        let x = dice.share();
        let is_bad = person == 0 || x + 0.5 * dice.share() > 0.9;
        format!("{person},{employer},{income},{origin},{age},{x:.3},{}", u8::from(is_bad))
    })
}

#[test]
fn nothing_stored_stands_for_fewer_than_five_customers() {
    let sandbox = Sandbox::with("t.csv", people());
    for model in ["boost", "logistic"] {
        let trained = sandbox.json(&format!("{TRAIN} --model {model} --holdout 0"));
        let fields = trained["fields"].to_string();
        for secret in ["tiny", "solo", "987654"] {
            assert!(!fields.contains(secret), "{model} tells {secret}: {fields}");
        }
        assert!(fields.contains("mill"));
    }
}

#[test]
fn protected_groups_of_a_few_people_are_pooled() {
    let sandbox = Sandbox::with("t.csv", people());
    sandbox.ok(&format!("{TRAIN} --model logistic --ignore origin --ignore age"));
    let options = "--group person --protected origin --protected age";
    let groups =
        sandbox.json(&format!("scorelet eval m.slm t.csv {options}"))["groups"].to_string();
    assert!(
        !groups.contains("solo") && !groups.contains("\"103") && !groups.contains("103\""),
        "{groups}"
    );
    assert!(groups.contains(" or more"), "{groups}");
}
