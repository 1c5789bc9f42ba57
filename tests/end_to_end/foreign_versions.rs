//! Files from other versions of LightGBM and XGBoost import faithfully, or are refused by name.

use crate::sandbox::{Sandbox, assert_near, column, numbers};

fn sandbox() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.ok("cp \"$REPO\"/fixtures/foreign/* \"$REPO\"/fixtures/foreign_versions/* .");
    sandbox
}

fn edit(sandbox: &Sandbox, name: &str, old: &str, new: &str) {
    let text = String::from_utf8(sandbox.read(name)).unwrap();
    assert!(text.contains(old), "{old}");
    sandbox.write("edited", text.replacen(old, new, 1));
}

/// `rows` have the library's own answers in `expected_p_1`.
#[track_caller]
fn assert_agrees(sandbox: &Sandbox, import: &str, rows: &str) {
    sandbox.ok(&format!("scorelet import {import} -o m.slm"));
    let predicted = sandbox.ok(&format!("scorelet predict m.slm {rows} --keep expected_p_1"));
    for (found, expected) in
        numbers(&predicted, "p_1").into_iter().zip(numbers(&predicted, "expected_p_1"))
    {
        assert_near(found, expected, 1e-4);
    }
}

#[test]
fn dart_weights_a_stored_missing_value_and_booleans_are_honoured() {
    let sandbox = sandbox();
    for name in ["xgboost_3_4_dart", "xgboost_1_7_missing", "xgboost_booleans"] {
        assert_agrees(&sandbox, &format!("{name}.json"), &format!("{name}.csv"));
    }
    let (model, rows) = ("xgboost_1_7_missing.json", "xgboost_1_7_missing.csv");
    sandbox.fails(&format!("scorelet import {model} --missing 0 -o m.slm"), &["-999"]);
    edit(&sandbox, model, r#"\"missing\": -999.0, "#, "");
    assert_agrees(&sandbox, "edited --missing -999", rows);
    let import = format!("scorelet import edited --data {rows} --ignore expected_p_1 -o m.slm");
    assert!(sandbox.warnings(&import).contains("--missing"));
}

#[test]
fn what_is_unknown_and_could_change_a_score_is_refused_by_name() {
    let sandbox = sandbox();
    for (file, old, new) in [
        ("xgboost.json", "\"tree_info\"", "\"novelty\":[2],\"tree_info\""),
        ("xgboost.json", "\"left_children\"", "\"novelty\":[2],\"left_children\""),
        ("xgboost.json", "\"base_score\"", "\"novelty\":\"2\",\"base_score\""),
        ("lightgbm.txt", "num_class=", "novelty=2\nnum_class="),
        ("lightgbm.txt", "leaf_value=", "novelty=2\nleaf_value="),
    ] {
        edit(&sandbox, file, old, new);
        sandbox.fails("scorelet import edited -o m.slm", &["\"novelty\"", "could change a score"]);
    }
    edit(&sandbox, "xgboost.json", "\"attributes\":{", "\"attributes\":{\"owner\":\"risk\",");
    sandbox.ok("sed -i 's/,}/}/' edited; scorelet import edited -o m.slm");
}

#[test]
fn categories_in_doubt_are_refused_unless_the_table_settles_them() {
    let sandbox = sandbox();
    let import = |arguments: &str| format!("scorelet import {arguments} -o m.slm");
    sandbox.fails(&import("lightgbm_ordered.txt"), &["ambiguous", "\"region\"", "\"rating\""]);
    sandbox
        .fails(&import("lightgbm_ordered.txt --data lightgbm_ordered.csv"), &["do not settle it"]);
    sandbox.fails(&import("xgboost_2_1_codes.json"), &["positions", "\"edu\"", "--data"]);
    sandbox.fails(&import("xgboost_3_3_names.json"), &["garbled", "\"city\"", "--data"]);

    let categories = || sandbox.json("scorelet inspect m.slm")["fields"][4]["categories"].clone();
    assert!(
        sandbox
            .warnings(&import("xgboost_2_1_codes.json --data xgboost_2_1_codes.csv"))
            .contains("sorted")
    );
    assert_eq!(categories(), serde_json::json!(["1", "2", "3", "4"]));
    let cities = "a,b,c,d,city\n0,0,0,0,Ulm\n0,0,0,0,Köln\n0,0,0,0,Berlin\n";
    sandbox.write("cities.csv", cities);
    sandbox.fails(&import("xgboost_3_3_names.json --data cities.csv"), &["do not settle it"]);
    sandbox.write("cities.csv", cities.to_owned() + "0,0,0,0,Mainz\n");
    sandbox.ok(&import("xgboost_3_3_names.json --data cities.csv"));
    assert_eq!(categories(), serde_json::json!(["Berlin", "Köln", "Mainz", "Ulm"]));
}

#[test]
fn splits_that_an_f32_cannot_make_are_refused_or_warned_of() {
    let sandbox = sandbox();
    let import = "scorelet import lightgbm_long_code.txt -o m.slm";
    sandbox.fails(
        &format!("{import} --data lightgbm_long_code.csv"),
        &["\"product\"", "other side of a split"],
    );
    assert!(sandbox.warnings(import).contains("more finely than an f32"));
}

#[test]
fn a_lightgbm_file_needs_no_end_of_trees_line() {
    let sandbox = sandbox();
    edit(&sandbox, "lightgbm.txt", "end of trees\n", "");
    let predict = |file: &str| {
        sandbox.ok(&format!("scorelet import {file} -o m.slm >&2; scorelet predict m.slm rows.csv"))
    };
    assert_eq!(predict("edited"), predict("lightgbm.txt"));
}

#[test]
fn an_import_decides_and_its_reasons_point_towards_risk() {
    let sandbox = sandbox();
    let import = "scorelet import xgboost_3_4_dart.json --data xgboost_3_4_dart.csv --ignore expected_p_1 -o m.slm";
    let predict = |options: &str| {
        sandbox.ok(&format!(
            "{import} {options} >&2; scorelet predict m.slm xgboost_3_4_dart.csv --reasons 1"
        ))
    };
    let decided = predict("--bad 1 --points 500,20,40 --approval-rate 75%");
    let approved = column(&decided, "decision").into_iter().filter(|&own| own == "approve").count();
    assert_near(approved as f64, 45.0, 1.0);
    let risks = numbers(&decided, "p_1");
    let odds = (1.0 - risks[0]) / risks[0];
    assert_near(numbers(&decided, "points")[0], 500.0 + 40.0 * (odds / 20.0).log2(), 0.01);

    // Without a bad class the same field is to blame, and the safest applicant has little to explain.
    let plain = predict("");
    let by_risk = |a: &usize, b: &usize| risks[*a].total_cmp(&risks[*b]);
    let riskiest = (0..risks.len()).max_by(by_risk).unwrap();
    let safest = (0..risks.len()).min_by(by_risk).unwrap();
    assert_eq!(column(&plain, "reason_1")[riskiest], column(&decided, "reason_1")[riskiest]);
    assert!(column(&plain, "reason_1_cost")[safest].parse().unwrap_or(0.0) < 0.5);
    sandbox.fails("scorelet import xgboost.json --bad 1 --approval-rate 70% -o m.slm", &["--data"]);
}

#[test]
fn an_import_approves_no_gap_that_its_table_lacks_and_warns_without_a_table() {
    let sandbox = sandbox();
    let import = "scorelet import xgboost_3_4_dart.json --bad 1 --cutoffs 0.99 -o m.slm";
    assert!(sandbox.warnings(import).contains("knows no field's range"));
    sandbox.ok(&format!("{import} --data xgboost_3_4_dart.csv --ignore expected_p_1"));
    sandbox.write("new.csv", "a,b,c,d\n0,0,0,0\n0,0,0,\n0,0,0,1000\n");
    let decided = sandbox.ok("scorelet predict m.slm new.csv");
    assert_eq!(column(&decided, "decision"), ["approve", "refer", "refer"]);
}
