//! The stored models open, and give the bits that they gave when they were made.

use crate::sandbox::letters::{awkward_text, classify, letters};
use crate::sandbox::tables::loans;
use crate::sandbox::zoo::scalar_scores;
use crate::sandbox::{Sandbox, bits, repository};
use scorelet_graph::Graph;
use scorelet_runtime::Model;
use scorelet_trainer::Learner;
use std::collections::BTreeSet;

/// Each model's name, and the command that makes one where none is stored yet.
fn kinds() -> Vec<(String, String)> {
    let small = "--target status --bad bad --cutoffs 0.2,0.5 --max-size 6KiB";
    let tables = Learner::names()
        .map(|name| (format!("loans-{name}"), format!("train loans.csv {small} --model {name}")));
    let texts = ["svm", "mlp"].map(|name| {
        (
            format!("letters-{name}"),
            format!(
                "train letters.csv --target topic --model {name} --set stop-words=5 --max-size 8KiB"
            ),
        )
    });
    let others = [
        (
            "homes-forest",
            "train loans.csv --target home --model forest --set trees=3 --set min-leaf=10",
        ),
        ("homes-mlp", "train loans.csv --target home --model mlp --set hidden=6,4"),
        ("codes", "train loans.csv --target status --model lda --bad bad --special years=3,-9"),
        ("lightgbm", "import \"$REPO/fixtures/foreign/lightgbm.txt\""),
        ("xgboost", "import \"$REPO/fixtures/foreign/xgboost.json\""),
        (
            "signed",
            "keygen -o key; scorelet sign \"$REPO/fixtures/models/loans-lda.slm\" --key key --serial 1",
        ),
    ];
    tables.chain(texts).chain(others.map(|(name, command)| (name.into(), command.into()))).collect()
}

/// What a model says of itself, and its bits for fixed inputs.
fn behaviour(file: &[u8]) -> String {
    let model = Model::open(file).unwrap();
    let mut workspace = vec![0; 1 << 16];
    let mut row: Vec<f32> = model
        .fields()
        .map(|field| field.parse("Rent").unwrap_or(0.5 + field.index() as f32))
        .collect();
    let mut values = if model.is_text() {
        classify(&model, &mut workspace, &awkward_text(), 9).0
    } else {
        scalar_scores(file, &row)
    };
    let probabilities = values.clone();
    let mut costs = row.clone();
    let mut drift = vec![0; model.drift_bytes()];
    values.extend(model.assess(&row, &probabilities).map(|assessment| assessment.points));
    if model.explain(&row, &probabilities, &mut workspace, &mut costs).is_ok() {
        model.count_drift(&row, &probabilities, &mut drift).unwrap();
        values.extend([costs[0], model.psi(&drift).unwrap().sum()]);
    }
    assert_eq!(model.self_test(&mut row, &mut workspace), Ok(()));
    let names: Vec<&str> =
        model.fields().map(|field| field.name()).chain(model.classes()).collect();
    format!("{} {:08x?}", names.join(","), bits(&values))
}

#[test]
fn every_kind_is_stored_and_gives_its_bits() {
    let folder = repository().join("fixtures/models");
    let mut expected = std::fs::read_to_string(folder.join("expected.txt")).unwrap_or_default();
    for (name, command) in kinds() {
        let path = folder.join(format!("{name}.slm"));
        if !path.exists() && std::env::var_os("ADD_FIXTURES").is_some() {
            let sandbox = Sandbox::with("loans.csv", loans(600));
            sandbox.write("letters.csv", letters(200, 0..4));
            sandbox.ok(&format!("scorelet {command} -o '{}'", path.display()));
            expected += &format!("{name} {}\n", behaviour(&std::fs::read(&path).unwrap()));
            std::fs::write(folder.join("expected.txt"), &expected).unwrap();
        }
        assert!(
            expected.lines().any(|line| line.split(' ').next() == Some(&name)),
            "{name} is not stored"
        );
    }
    let mut tags = BTreeSet::new();
    for (name, expected) in expected.lines().filter_map(|line| line.split_once(' ')) {
        let file = std::fs::read(folder.join(format!("{name}.slm"))).unwrap();
        assert_eq!(behaviour(&file), expected, "{name}");
        let rewritten = Graph::read(&file).unwrap().write().unwrap();
        assert_eq!(behaviour(&rewritten), expected, "{name}, read and written again");
        tags.extend(crate::model_file::stages(&file).map(|stage| stage.encode().0));
    }
    let zoo = crate::sandbox::zoo::ZOO
        .iter()
        .flat_map(|specimen| crate::model_file::stages(&specimen.file));
    assert!(zoo.map(|stage| stage.encode().0).all(|tag| tags.contains(&tag)), "{tags:?}");
}
