//! One model of every kind, which between them use every stage and every kernel.

use super::tables::{loans, sectors, taiwan};
use scorelet_runtime::{Level, Model};
use scorelet_trainer::{
    Learner, Options, Source, Special, Table, TableOptions, Trained, read_rows, train,
};
use std::sync::LazyLock;

/// `model` is a learner's name, then any `KEY=VALUE` settings, of which `size=` is the size limit.
pub fn fit(csv: &str, target: &str, model: &str) -> Trained {
    let mut words = model.split(' ');
    let mut options =
        Options { learner: Learner::named(words.next().unwrap()).unwrap(), ..Options::default() };
    for (key, value) in words.map(|word| word.split_once('=').unwrap()) {
        match key {
            "size" => options.max_size = Some(value.parse().unwrap()),
            "calibration" => options.calibration = value != "none",
            "special" => {
                let codes = value.split(',').map(|code| code.parse().unwrap()).collect();
                options.special = vec![Special { column: None, codes }];
            }
            "holdout" => options.holdout = value.parse().unwrap(),
            _ => options.learner = options.learner.with(key, value).unwrap(),
        }
    }
    train(
        Table::read(&Source::memory("test.csv", csv), &TableOptions::new(target)).unwrap(),
        &options,
    )
    .unwrap()
}

/// Every learner as [`fit`] takes it, for tests that fit each many times. One autoencoder at full
/// size is enough there.
pub fn quick_learners() -> impl Iterator<Item = String> {
    Learner::names().map(|name| match name.strip_prefix("ssae-") {
        Some(head) if head != "lda" => format!("{name} hidden=12 rate=0.02 epochs=25"),
        _ => name.into(),
    })
}

/// The rows' probabilities, one row at a time on the scalar level.
pub fn scalar_scores(file: &[u8], rows: &[f32]) -> Vec<f32> {
    let model = Model::open(file).unwrap().with_level(Level::available().next().unwrap());
    let mut workspace = vec![0; model.workspace_bytes()];
    let score = |row: &[f32]| {
        let mut probabilities = vec![0.0; model.class_count()];
        model.score(row, &mut workspace, &mut probabilities).unwrap();
        probabilities
    };
    rows.chunks(model.field_count()).flat_map(score).collect()
}

pub struct Specimen {
    pub name: String,
    pub file: Vec<u8>,
    /// Rows of its table, then the same rows with odd values put in.
    pub rows: Vec<f32>,
}

fn specimen(csv: &str, target: &str, model: &str) -> Specimen {
    const ODD: [f32; 10] =
        [f32::NAN, f32::INFINITY, f32::NEG_INFINITY, 1e38, -1e38, 1e-42, -0.0, 1.5, -1.0, 70_000.0];
    let file = fit(csv, target, model).file;
    let mut rows =
        read_rows(&Model::open(&file).unwrap(), &Source::memory("test.csv", csv), 300).unwrap();
    let odd = rows[..rows.len() / 300 * 45]
        .iter()
        .enumerate()
        .map(|(index, &value)| *ODD.get(index * 7 % 23).unwrap_or(&value));
    rows.extend(odd.collect::<Vec<_>>());
    Specimen { name: format!("{model} on {target}"), file, rows }
}

pub static ZOO: LazyLock<Vec<Specimen>> = LazyLock::new(|| {
    let cards = [
        "logistic calibration=none",
        "mlp numbers=minmax activation=sigmoid epochs=3",
        "mlp numbers=quantile hidden=37,19 epochs=3 size=3500",
        "mlp hidden=250,3 epochs=2",
        "ssae-lda epochs=3",
        "cart",
        "forest trees=37 min-leaf=1",
        "forest trees=70 depth=5",
        "boost trees=330 leaves=31",
        "boost trees=150 leaves=100 min-leaf=2",
        "boost size=5000",
        "deep-forest trees=6 layers=2",
    ];
    let two = taiwan(3_000);
    let three = loans(1_500);
    let many = sectors(1_500, 19, 1);
    let wide = sectors(600, 3, 400);
    let tables: [(&str, &str, &[&str]); 9] = [
        (&two, "default", &cards),
        (
            &three,
            "status",
            &[
                "auto",
                "lda",
                "mlp epochs=5 size=9000",
                "boost",
                "forest kind=extra trees=20",
                "ndt epochs=3",
            ],
        ),
        (&three, "home", &["logistic numbers=piecewise", "deep-forest trees=4 layers=3"]),
        (&many, "sector", &["lda", "mlp epochs=5", "boost trees=20", "forest trees=20", "cart"]),
        (
            &wide,
            "sector",
            &["forest trees=30 min-leaf=1", "boost trees=10 features=0.1", "logistic"],
        ),
        (
            &two,
            "default",
            &[
                "knn neighbours=9 centres=200",
                "svm centres=90 size=8000",
                "ssae-knn hidden=9 epochs=2 centres=40",
                "node trees=21 depth=3 epochs=2",
                "tbcnn epochs=2",
            ],
        ),
        (
            &three,
            "home",
            &[
                "knn store=rows numbers=raw neighbours=4",
                "knn size=3500",
                "svm",
                "node layers=3 trees=3 depth=6 epochs=2",
                "tbcnn channels=5 hidden=9 epochs=2",
            ],
        ),
        (&many, "sector", &["ndt depth=4 epochs=3", "tbcnn epochs=8 size=7500"]),
        (&two, "default", &["boost trees=40 special=-2,-1", "logistic special=-1,70000"]),
    ];
    tables
        .into_iter()
        .flat_map(|(csv, target, models)| {
            models.iter().map(move |model| specimen(csv, target, model))
        })
        .collect()
});
