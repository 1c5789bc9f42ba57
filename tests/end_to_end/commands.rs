//! What each command gives for good input.

use crate::sandbox::tables::{loans, table};
use crate::sandbox::{Sandbox, column};

#[test]
fn the_demo_trains_writes_and_reports() {
    let sandbox = Sandbox::new();
    let demo = sandbox.json("scorelet demo --save-data taiwan.csv");
    assert_eq!(
        (demo["model"].as_str(), demo["test"]["rows"].as_u64()),
        (Some("ssae-lda"), Some(9_000))
    );
    assert!((0.76..0.80).contains(&demo["test"]["auc"].as_f64().unwrap()));
    assert!(
        sandbox.read("demo.slm").len() < 128 << 10
            && demo["workspace_bytes"].as_u64().unwrap() < 4096
    );
    assert!(
        sandbox
            .ok("scorelet eval demo.slm taiwan.csv")
            .contains("always guessing the majority gives 0.7788")
    );
}

#[test]
fn train_eval_and_predict_agree_on_the_written_file() {
    let all = loans(1_000);
    let lines: Vec<&str> = all.split_inclusive('\n').collect();
    let test = [&lines[..1], &lines[701..]].concat().concat();
    let sandbox = Sandbox::with("train.csv", lines[..701].concat());
    sandbox.write("test.csv", &test);
    let trained = sandbox.json("scorelet train train.csv --test test.csv --target status -o m.slm");
    assert_eq!(trained["training_rows"], 700);
    assert_eq!(trained["test"], sandbox.json("scorelet eval m.slm test.csv"));

    let predicted = sandbox.ok("scorelet predict m.slm - --keep id <test.csv");
    assert!(predicted.starts_with("id,prediction,p_bad,p_good,notes\n"));
    assert_eq!(column(&predicted, "id"), column(&test, "id"));
    let right = column(&predicted, "prediction")
        .iter()
        .zip(column(&test, "status"))
        .filter(|(found, label)| *found == label)
        .count();
    assert_eq!(trained["test"]["accuracy"], right as f64 / 300.0);

    let json = sandbox.json("scorelet predict m.slm test.csv");
    assert_eq!(
        (&json["rows"], json["predictions"][299]["p_bad"].to_string().as_str()),
        (&300.into(), column(&predicted, "p_bad")[299])
    );
    assert_eq!(sandbox.json("scorelet predict m.slm test.csv --keep id -o out.csv")["failed"], 0);
    assert_eq!(sandbox.read("out.csv"), predicted.as_bytes());
}

#[test]
fn a_long_table_keeps_its_order() {
    let csv = loans(60_000);
    let sandbox = Sandbox::with("data.csv", &csv);
    sandbox.ok("scorelet train data.csv --target status --model lda -o m.slm");
    assert!(
        column(&sandbox.ok("scorelet predict m.slm data.csv --keep id"), "id")
            == column(&csv, "id")
    );
    assert_eq!(
        sandbox.ok("scorelet predict m.slm data.csv 2>errors | head -n 1; cat errors"),
        "prediction,p_bad,p_good,notes\n"
    );
}

#[test]
fn the_holdout_and_the_positive_class_follow_the_options() {
    let sandbox = Sandbox::with(
        "data.csv",
        table("x,y", 1_000, |row, dice| {
            format!("{},{}", dice.below(9), if row % 5 == 0 { "a" } else { "b" })
        }),
    );
    let train = |options: &str| {
        sandbox.json(&format!("scorelet train data.csv --target y --model lda -o m.slm {options}"))
    };
    let test = train("")["test"].clone();
    assert_eq!(
        (&test["positive"], &test["classes"][0]["rows"], &test["classes"][1]["rows"]),
        (&"a".into(), &40.into(), &160.into())
    );
    assert_eq!(train("--positive b")["test"]["positive"], "b");
    let whole = train("--holdout 0");
    assert!(whole["test"].is_null() && whole["training_rows"] == 1_000);
}

#[test]
fn a_default_name_replaces_no_other_file() {
    let sandbox = Sandbox::with("data.csv", loans(100));
    let train = |name: &str| {
        sandbox.json(&format!("scorelet train data.csv --target status --model {name}"))["output"]
            .clone()
    };
    assert_eq!([train("lda"), train("lda"), train("cart")], ["data.slm", "data.slm", "data-2.slm"]);
}

#[test]
fn inspect_accounts_for_every_byte_and_finds_what_matters() {
    let sandbox = Sandbox::with("data.csv", loans(1_000));
    for name in ["mlp", "boost", "deep-forest"] {
        sandbox.ok(&format!("scorelet train data.csv --target status --model {name} -o m.slm"));
        let model = sandbox.json("scorelet inspect m.slm");
        let in_stages: u64 = model["stages"]
            .as_array()
            .unwrap()
            .iter()
            .map(|stage| stage["bytes"].as_u64().unwrap())
            .sum();
        assert_eq!(model["bytes"], sandbox.read("m.slm").len());
        assert!((300..1_000).contains(&(model["bytes"].as_u64().unwrap() - in_stages)), "{name}");
        let importance = |field: usize| model["fields"][field]["importance"].as_f64().unwrap();
        assert!(
            importance(1) > 4.0 * importance(4),
            "{name}: ratio decides the status, and region does not"
        );
    }
    assert!(sandbox.ok("scorelet inspect m.slm").contains("Mortgage, Own, Rent"));
    let timing = sandbox.json("scorelet bench m.slm data.csv --level scalar");
    assert!(
        timing["level"] == "scalar"
            && timing["single_ns"].as_f64().unwrap() > 0.0
            && timing["batch_ns"].as_f64().unwrap() > 0.0
    );
}

#[test]
fn text_that_a_spreadsheet_would_run_stays_text() {
    let csv = table("note,x,y", 100, |row, _| {
        format!("{},{},{}", ["=1+1", "-5", "@x", "007"][row % 4], row % 2, ["+a", "b"][row % 2])
    });
    let sandbox = Sandbox::with("data.csv", csv);
    let predicted = sandbox.ok("scorelet train data.csv --target y --model lda -o m.slm >log; scorelet predict m.slm data.csv --keep note");
    assert_eq!(column(&predicted, "note")[..4], ["'=1+1", "-5", "'@x", "007"]);
    assert_eq!(column(&predicted, "prediction")[..2], ["'+a", "b"]);
}
