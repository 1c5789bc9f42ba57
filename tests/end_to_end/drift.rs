//! Drift, from tables and from devices' buffers.

use crate::sandbox::tables::{loans, table, taiwan};
use crate::sandbox::zoo::{fit, scalar_scores};
use crate::sandbox::{Sandbox, assert_near};
use scorelet_runtime::{Model, ScoreError};
use scorelet_trainer::{Source, read_rows};

#[test]
fn the_index_is_the_one_worked_on_paper_and_stays_finite() {
    let file = fit(
        &table("x,y", 400, |row, _| format!("{},{}", row % 2, row / 2 % 2)),
        "y",
        "lda holdout=0",
    )
    .file;
    let model = Model::open(&file).unwrap();
    let psi = |rows: &[f32]| {
        let mut buffer = vec![0; model.drift_bytes()];
        model.count_drift(rows, &scalar_scores(&file, rows), &mut buffer).unwrap();
        f64::from(model.psi(&buffer).unwrap().next().unwrap())
    };
    assert_near(psi(&[0.0, 1.0, 1.0, 1.0]), 0.25 * 3f64.ln(), 1e-4);
    assert_near(psi(&[1.0]), 0.5 * 2f64.ln() + 0.4999 * 5_000f64.ln(), 1e-3);
    assert!(psi(&[f32::NAN]).is_finite() && psi(&[]) == 0.0);
    assert_eq!(
        model.count_drift(&[0.0], &[0.5; 2], &mut vec![1; model.drift_bytes()]),
        Err(ScoreError::ForeignBuffer)
    );
}

#[test]
fn devices_buffers_add_up_to_the_table_and_name_what_moved() {
    let moved = loans(900).replace(",Own,", ",Rent,");
    let sandbox = Sandbox::with("m.slm", fit(&loans(3_000), "status", "forest min-leaf=1").file);
    sandbox.write("moved.csv", &moved);
    let file = sandbox.read("m.slm");
    let model = Model::open(&file).unwrap();
    let rows = read_rows(&model, &Source::memory("moved.csv", moved), 900).unwrap();
    for (device, rows) in rows.chunks(5 * 300).chain([&[][..]]).enumerate() {
        let mut buffer = vec![0; model.drift_bytes()];
        rows.chunks(5).for_each(|row| {
            model.count_drift(row, &scalar_scores(&file, row), &mut buffer).unwrap()
        });
        sandbox.write(&format!("{device}.drift"), buffer);
    }
    let drift = sandbox.json("scorelet drift m.slm *.drift");
    assert_eq!(drift, sandbox.json("scorelet drift m.slm moved.csv"));
    assert_eq!([0, 1].map(|rank| drift["fields"][rank]["verdict"].clone()), ["shifted", "stable"]);
    assert!(drift["rows"] == 900 && drift["fields"][0]["name"] == "home");

    let all = loans(6_000);
    sandbox.write(
        "same.csv",
        all.lines().take(1).chain(all.lines().skip(3_001)).collect::<Vec<_>>().join("\n"),
    );
    assert_eq!(sandbox.json("scorelet drift m.slm same.csv")["score"]["verdict"], "stable");
    assert_eq!(
        sandbox.json("head -n 9 same.csv | scorelet drift m.slm -")["score"]["verdict"],
        "too few rows"
    );
    sandbox.write("other.slm", fit(&taiwan(2_000), "default", "lda").file);
    sandbox.fails("scorelet drift other.slm 0.drift", &["0.drift", "not filled by this model"]);
    sandbox.fails("head -c 100 0.drift >cut; scorelet drift m.slm cut", &["it has 100 bytes"]);
    assert!(sandbox.json("scorelet inspect other.slm")["drift_bytes"].as_u64().unwrap() < 2_048);
}
