//! Importing and exporting other tools' models. `tests/libraries` checks more against the tools.

use crate::sandbox::tables::Dice;
use crate::sandbox::zoo::scalar_scores;
use crate::sandbox::{Sandbox, bits, column, repository};
use scorelet_runtime::{Level, Model};
use scorelet_trainer::describe;
use scorelet_trainer::foreign::{ImportOptions, import, to_onnx};

const MODELS: [&str; 4] = ["lightgbm.txt", "xgboost.json", "forest.onnx", "network.onnx"];

fn fixture(name: &str) -> Vec<u8> {
    std::fs::read(repository().join("fixtures/foreign").join(name)).unwrap()
}

fn text(name: &str) -> String {
    String::from_utf8(fixture(name)).unwrap()
}

fn sandbox() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.ok("cp \"$REPO\"/fixtures/foreign/* .");
    sandbox
}

fn refusal(foreign: impl AsRef<[u8]>) -> String {
    import(foreign.as_ref(), &ImportOptions::default()).err().expect("a refusal").to_string()
}

#[test]
fn imports_score_as_their_libraries_did_and_work_like_any_model() {
    let sandbox = sandbox();
    let expected = text("expected.csv");
    for name in MODELS {
        let imported = sandbox.json(&format!("scorelet import {name} -o m.slm --data rows.csv"));
        assert_eq!(imported["target"], "late");
        let predicted = sandbox.ok("scorelet predict m.slm rows.csv");
        let numbers = |cells: Vec<&str>| cells.iter().map(|cell| cell.parse().unwrap()).collect();
        let found: Vec<f64> = numbers(column(&predicted, "p_1"));
        assert_eq!(found.len(), 120);
        for (found, expected) in found.iter().zip(numbers(column(&expected, name))) {
            assert!((found - expected).abs() < 1e-4, "{name}: {found}, not {expected}");
        }
        assert!(sandbox.json("scorelet eval m.slm rows.csv")["auc"].as_f64().unwrap() > 0.85);
        sandbox
            .ok("scorelet export m.slm --to c -o m.h; scorelet export m.slm --to onnx -o m.onnx");
        sandbox.fails("scorelet import m.onnx -o again.slm", &["its own export"]);
    }
}

#[test]
fn options_name_what_the_file_does_not() {
    let sandbox = sandbox();
    sandbox.ok("sed -i 's/,0$/,paid/; s/,1$/,overdue/' rows.csv");
    let import = "scorelet import lightgbm.txt -o m.slm";
    sandbox.ok(&format!("{import} --target late --classes paid,overdue"));
    assert!(sandbox.json("scorelet eval m.slm rows.csv")["auc"].as_f64().unwrap() > 0.85);
    let guessed = sandbox.json(&format!("{import} --data rows.csv"));
    assert!(guessed["warnings"][0].as_str().unwrap().contains("\"overdue\", \"paid\""));
    sandbox.fails(&format!("{import} --classes a,b,c"), &["2 classes", "3 labels"]);
    sandbox.fails(&format!("{import} --classes a,A"), &["repeated"]);
    sandbox.fails(&format!("{import} --target ratio"), &["one of its fields"]);
    sandbox.fails(&format!("{import} --data expected.csv"), &["no column \"ratio\""]);
    sandbox.fails("scorelet import lightgbm.txt -o lightgbm.txt", &["is an input"]);
}

/// A LightGBM model of one field, and the logit that it gives each `x`. Each tree is a ladder, whose
/// rows leave at the first threshold that they are not above.
fn ladders(trees: usize, splits: usize, size: f64) -> (String, impl Fn(f32) -> f64) {
    let mut dice = Dice(7);
    let mut ladder = |_| {
        let mut thresholds: Vec<f64> = (0..splits).map(|_| dice.share() / 3.0 + 0.1).collect();
        thresholds.sort_by(f64::total_cmp);
        (thresholds, (0..=splits).map(|_| size * (dice.share() - 0.5)).collect())
    };
    let ladders: Vec<(Vec<f64>, Vec<f64>)> = (0..trees).map(&mut ladder).collect();
    let list = |entry: &dyn Fn(i64) -> f64, len: usize| {
        (0..len as i64).map(|at| entry(at).to_string()).collect::<Vec<_>>().join(" ")
    };
    let mut model = "tree\nnum_tree_per_iteration=1\nmax_feature_idx=0\nobjective=binary sigmoid:1\nfeature_names=x\nfeature_infos=[0:1]\n".to_owned();
    for (thresholds, leaves) in &ladders {
        let right = |at: i64| if at + 1 < splits as i64 { at + 1 } else { -at - 2 } as f64;
        model += &format!(
            "\nTree=0\nnum_leaves={}\nnum_cat=0\nsplit_feature={zeros}\ndecision_type={zeros}\nthreshold={}\nleft_child={}\nright_child={}\nleaf_value={}\n",
            splits + 1,
            list(&|at| thresholds[at as usize], splits),
            list(&|at| (-at - 1) as f64, splits),
            list(&right, splits),
            list(&|at| leaves[at as usize], splits + 1),
            zeros = list(&|_| 0.0, splits),
        );
    }
    let logit = move |x: f32| {
        let leaf = |thresholds: &[f64]| thresholds.partition_point(|&cut| cut < f64::from(x));
        ladders.iter().map(|(thresholds, leaves)| leaves[leaf(thresholds)]).sum()
    };
    (model + "\nend of trees\n", logit)
}

#[test]
fn every_width_of_leaf_keeps_its_bound_and_its_bits_on_every_level() {
    // Leaves of 1 to 4 bytes, several stages, both sizes of node, and a tree too deep for recursion.
    let shapes = [
        (3, 5, 0.01, "grove"),
        (20, 100, 0.1, "grove"),
        (200, 70, 0.5, "grove"),
        (70, 60, 0.5, "grove"),
        (1_000, 3, 0.5, "grove"),
        (2_500, 2, 0.1, "grove"),
        (20, 200, 1.0, "trees"),
        (1, 100_000, 1.0, "trees"),
    ];
    for (index, (trees, splits, size, stage)) in shapes.into_iter().enumerate() {
        let (model, logit) = ladders(trees, splits, size);
        let tolerance = if index == 3 { 1e-5 } else { 1e-4 };
        let options = ImportOptions { tolerance, ..ImportOptions::default() };
        let imported = import(model.as_bytes(), &options).unwrap();
        assert_eq!(describe(&imported.file).unwrap().stages[1].stage, stage, "{trees} trees");
        let bound = imported.error_bound.unwrap();
        assert!(bound <= tolerance);

        let listed = model.lines().filter_map(|line| line.strip_prefix("threshold="));
        let cuts = listed.flat_map(|line| line.split(' ')).step_by(trees * splits / 50 + 1);
        let cuts = cuts.map(|cut| cut.parse::<f64>().unwrap() as f32);
        let rows: Vec<f32> = cuts.flat_map(|cut| [cut.next_down(), cut, cut.next_up()]).collect();
        let scores = scalar_scores(&imported.file, &rows);
        for (&x, scores) in rows.iter().zip(scores.chunks(2)) {
            let exact = 1.0 / (1.0 + (-logit(x)).exp());
            assert!((f64::from(scores[1]) - exact).abs() <= bound, "{trees} trees at {x}");
        }
        assert_same_bits(&imported.file, &rows);
    }
}

#[track_caller]
fn assert_same_bits(file: &[u8], rows: &[f32]) {
    let scores = scalar_scores(file, rows);
    for model in Level::available().map(|level| Model::open(file).unwrap().with_level(level)) {
        for workspace in [model.workspace_bytes(), model.batch_workspace_bytes()] {
            let mut found = vec![0.0; scores.len()];
            let stride = model.field_count();
            model.score_batch(rows, stride, &mut vec![0; workspace], &mut found).unwrap();
            assert_eq!(bits(&found), bits(&scores), "{}", model.level().name());
        }
    }
}

#[test]
fn many_classes_zeros_and_category_sets_give_the_same_bits_on_every_level() {
    let classes = |trees| {
        let model = ladders(trees, 30, 0.5).0.replace("binary sigmoid:1", "multiclass num_class:7");
        model.replace("iteration=1", "iteration=7").into_bytes()
    };
    let zeros = ladders(40, 9, 0.5).0.replace("decision_type=0 0 0", "decision_type=4 6 8");
    let made = [classes(7), classes(700), classes(1_400), zeros.into_bytes()];
    let mut dice = Dice(5);
    let mut value = |_| match dice.below(3) {
        0 => [f32::NAN, 0.0, 1.0, 2.0, 3.0, -1e-36, f32::INFINITY][dice.below(7)],
        _ => dice.share() as f32 / 2.0,
    };
    let rows: Vec<f32> = (0..600).map(&mut value).collect();
    for foreign in made.into_iter().chain(MODELS.map(fixture)) {
        assert_same_bits(&import(&foreign, &ImportOptions::default()).unwrap().file, &rows);
    }
}

#[test]
fn leaves_too_large_for_the_tolerance_are_refused() {
    let (model, _) = ladders(10, 3, 1e5);
    Sandbox::with("m.txt", &model).fails("scorelet import m.txt -o m.slm", &["--tolerance"]);
    let options = ImportOptions { tolerance: 0.1, ..ImportOptions::default() };
    assert!(import(model.as_bytes(), &options).unwrap().error_bound.unwrap() > 1e-4);
}

#[test]
fn windows_line_ends_and_byte_order_marks_change_nothing() {
    let rows = [0.2, 0.0, 0.9, 2.0, f32::NAN, 1.0];
    let scores = |foreign: &[u8]| {
        scalar_scores(&import(foreign, &ImportOptions::default()).unwrap().file, &rows)
    };
    for name in &MODELS[..2] {
        let saved = format!("\u{feff}{}", text(name).replace('\n', "\r\n"));
        let wide: Vec<u8> = saved.encode_utf16().flat_map(u16::to_le_bytes).collect();
        assert_eq!(
            [scores(saved.as_bytes()), scores(&wide)],
            [(); 2].map(|()| scores(&fixture(name)))
        );
    }
}

#[test]
fn a_faulty_file_gets_an_error_that_names_the_cause() {
    let lightgbm = text("lightgbm.txt");
    let xgboost = text("xgboost.json");
    let cases = [
        (lightgbm.replace("max_feature_idx=1", "max_feature_idx=4000000000"), "4000000001 fields"),
        (lightgbm.replace("num_leaves=5", "num_leaves=4000000000"), "leaf_value"),
        (lightgbm.replacen("Tree=1", "", 1), "trees are missing"),
        (ladders(1, 2, 1.0).0.replace("right_child=1", "right_child=0"), "two paths"),
        (ladders(1, 2, 1.0).0.replace("right_child=1", "right_child=9"), "does not have"),
        (ladders(1, 2, f64::INFINITY).0, "not finite"),
        (lightgbm[..lightgbm.len() / 4].into(), "cut short"),
        (xgboost[..xgboost.len() / 2].into(), "cut short"),
        (xgboost.replace("\"num_class\":\"0\"", "\"num_class\":\"99999999\""), "99999999 classes"),
        (format!("{{\"learner\":{}", "[".repeat(1_000_000)), "damaged"),
        ("{\"name\":\"tree\",\"tree_info\":[]}".into(), "dump_model"),
        ("ratio,home\n".into(), "not in a format"),
    ];
    for (foreign, cause) in cases {
        let message = refusal(foreign);
        assert!(message.contains(cause), "{cause}: {message}");
    }
    assert!(refusal(&fixture("forest.onnx")[..900]).contains("cut short"));
    // A graph of 2^20 empty nodes.
    let nodes = [&[8, 7, 0x3A, 0x80, 0x80, 0x80, 1][..], &[0x0A, 0].repeat(1 << 20)].concat();
    assert!(refusal(nodes).contains("nodes, attributes and tensors"));
}

#[test]
fn a_mutated_file_is_refused_or_makes_a_sound_model() {
    const WORDS: [&str; 9] = ["0", "1", "2", "-1", "70000", "4294967295", "1e300", "NaN", ""];
    let mut dice = Dice(3);
    for name in MODELS {
        let original = fixture(name);
        let mut imported = 0;
        // What follows LightGBM's trees is mostly settings that scoring does not read.
        let span =
            original.windows(12).position(|at| at == b"end of trees").unwrap_or(original.len());
        for _ in 0..3_000 {
            let mut foreign = original.clone();
            let at = dice.below(span);
            let digits = foreign[at..].iter().take_while(|byte| byte.is_ascii_digit()).count();
            match dice.below(4) {
                _ if digits > 0 && !name.ends_with("onnx") => {
                    foreign.splice(at..at + digits, WORDS[dice.below(WORDS.len())].bytes());
                }
                0 => foreign[at] = dice.below(256) as u8,
                1 => foreign[at] = dice.below(4) as u8,
                2 => foreign[at] = foreign[dice.below(span)],
                _ => foreign[at] ^= 1 << dice.below(8),
            }
            let Ok(found) = import(&foreign, &ImportOptions::default()) else { continue };
            let model = Model::open(&found.file).unwrap();
            let mut row = vec![0.0; model.field_count()];
            model.self_test(&mut row, &mut vec![0; model.workspace_bytes()]).unwrap();
            to_onnx(&model).unwrap();
            imported += 1;
        }
        assert!((100..2_900).contains(&imported), "{name}: {imported} were imported");
    }
}

#[test]
fn export_refuses_what_onnx_cannot_hold() {
    let sandbox = Sandbox::with("m.txt", text("lightgbm.txt").replace("=ratio", "=probabilities"));
    sandbox.ok("scorelet import m.txt -o m.slm");
    sandbox.fails("scorelet export m.slm --to onnx -o m.onnx", &["\"probabilities\""]);
    sandbox.fails("scorelet export m.slm --to onnx -o m.onnx --name m", &["--to c"]);
}

#[test]
fn export_refuses_documents_and_other_stages_by_name() {
    let sandbox = Sandbox::new();
    for (name, words) in
        [("letters-svm", "documents"), ("loans-knn", "knn"), ("loans-node", "node")]
    {
        sandbox.fails(
            &format!("scorelet export \"$REPO/fixtures/models/{name}.slm\" --to onnx -o m.onnx"),
            &[words],
        );
    }
}
