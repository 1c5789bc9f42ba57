//! A model and a row give the same bits at every level, alone or in a batch, at any address.

use crate::sandbox::bits;
use crate::sandbox::zoo::{ZOO, scalar_scores};
use scorelet_runtime::{Level, Model, ScoreError};
use std::collections::BTreeSet;

#[test]
fn the_zoo_has_every_stage_and_layout() {
    use scorelet_formats::{Directory, Stage, Stages};
    let mut kinds = BTreeSet::new();
    for file in ZOO.iter().map(|specimen| &specimen.file) {
        for stage in
            Stages(Directory::read(file).unwrap().stages.bytes(file).unwrap()).map(Result::unwrap)
        {
            let layout = match stage {
                Stage::Lookup(stage) => u32::from(stage.layer.scale.is_empty()),
                Stage::Dense(stage) => u32::from(stage.layer.scale.is_empty()),
                Stage::Grove(stage) => stage.leaf_bytes,
                Stage::Trees(stage) => stage.node_bytes + u32::from(stage.bias.len() > 1),
                Stage::Convolution(stage) => u32::from(stage.first.layer.scale.is_empty()),
                Stage::SoftTrees(stage) => stage.oblivious.into(),
                Stage::Radial(stage) => stage.points.coordinate_bytes() as u32,
                Stage::Neighbours(stage) => stage.points.coordinate_bytes() as u32,
                _ => 0,
            };
            kinds.insert((stage.encode().0, layout));
        }
    }
    let expected = [
        (1, 0),
        (2, 0),
        (3, 0),
        (4, 0),
        (5, 0),
        (5, 1),
        (6, 0),
        (6, 1),
        (7, 0),
        (8, 1),
        (8, 2),
        (9, 4),
        (9, 5),
        (9, 9),
        (10, 0),
        (11, 0),
        (11, 1),
        (12, 0),
        (13, 0),
        (13, 1),
        (14, 1),
        (14, 4),
        (15, 1),
        (15, 4),
        (16, 0),
    ];
    assert_eq!(kinds, expected.into());
}

#[test]
fn every_level_gives_the_scalar_bits() {
    for specimen in &*ZOO {
        let expected = scalar_scores(&specimen.file, &specimen.rows);
        let shifted = [&[0][..], &specimen.file].concat();
        for (file, skip) in [(&specimen.file[..], 0), (&shifted[1..], 1)] {
            let model = Model::open(file).unwrap();
            for model in Level::available().map(|level| model.with_level(level)) {
                // The smallest workspace scores row by row, and the larger one in blocks.
                for size in [model.workspace_bytes(), model.batch_workspace_bytes()] {
                    let mut workspace = vec![0xA5; skip + size];
                    let mut found = vec![0.0; expected.len()];
                    model
                        .score_batch(
                            &specimen.rows,
                            model.field_count(),
                            &mut workspace[skip..],
                            &mut found,
                        )
                        .unwrap();
                    assert!(
                        bits(&found) == bits(&expected),
                        "{}, {}, workspace {size}",
                        specimen.name,
                        model.level().name()
                    );
                }
            }
        }
    }
}

#[test]
fn odd_inputs_give_finite_probabilities_that_sum_to_one() {
    for specimen in &*ZOO {
        let classes = Model::open(&specimen.file).unwrap().class_count();
        for row in scalar_scores(&specimen.file, &specimen.rows).chunks(classes) {
            assert!(
                row.iter().all(|probability| (0.0..=1.0).contains(probability)),
                "{}: {row:?}",
                specimen.name
            );
            assert!((row.iter().sum::<f32>() - 1.0).abs() < 1e-5, "{}: {row:?}", specimen.name);
        }
    }
}

#[test]
fn batches_of_any_length_and_stride_agree() {
    let specimen = &ZOO[1];
    let model = Model::open(&specimen.file).unwrap();
    let fields = model.field_count();
    let expected = scalar_scores(&specimen.file, &specimen.rows);
    let spread: Vec<f32> =
        specimen.rows.chunks(fields).flat_map(|row| [row, &[f32::NAN; 3]].concat()).collect();
    let mut workspace = vec![0; model.batch_workspace_bytes()];
    for count in 0..140 {
        let rows = &spread[..(count * (fields + 3)).saturating_sub(3)];
        let mut found = vec![0.0; 2 * count];
        model.score_batch(rows, fields + 3, &mut workspace, &mut found).unwrap();
        assert_eq!(bits(&found), bits(&expected[..2 * count]));
    }
}

#[test]
fn wrong_lengths_are_errors() {
    let model = Model::open(&ZOO[0].file).unwrap();
    let rows = &ZOO[0].rows;
    let mut workspace = vec![0; model.workspace_bytes()];
    assert_eq!(
        model.score(&rows[..23], &mut workspace[1..], &mut [0.0; 2]),
        Err(ScoreError::Workspace)
    );
    assert_eq!(model.score(&rows[..22], &mut workspace, &mut [0.0; 2]), Err(ScoreError::Length));
    assert_eq!(model.score(&rows[..23], &mut workspace, &mut [0.0; 3]), Err(ScoreError::Length));
    for (length, stride) in [(45, 23), (46, 0), (44, 22), (69, 23)] {
        assert_eq!(
            model.score_batch(&rows[..length], stride, &mut workspace, &mut [0.0; 4]),
            Err(ScoreError::Length)
        );
    }
}
