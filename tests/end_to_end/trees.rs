//! What tree models must get right.

use crate::sandbox::tables::{sectors, table, taiwan};
use crate::sandbox::zoo::{fit, scalar_scores};
use scorelet_formats::{Directory, Stage, Stages};
use scorelet_runtime::{Level, Model};
use scorelet_trainer::describe;

const TREE_LEARNERS: [&str; 5] = ["cart", "forest", "forest kind=extra", "deep-forest", "boost"];

#[test]
fn a_value_on_a_threshold_stays_and_one_step_above_moves() {
    // Neighbouring f32s above 2^24, and ratios.
    for (low, high) in [(16_777_216.0, 16_777_218.0), (0.25, 0.2501), (40_000.0, 3e9)] {
        let csv = table("x,class", 200, |row, _| format!("{},{}", [low, high][row % 2], row % 2));
        for name in TREE_LEARNERS {
            let file = fit(&csv, "class", name).file;
            let stage = Stages(Directory::read(&file).unwrap().stages.bytes(&file).unwrap()).next();
            let Some(Ok(Stage::Bins(bins))) = stage else { panic!("{name} starts with bins") };
            let threshold = bins.thresholds.read(&file).unwrap()[0].get();
            let rows =
                [low, threshold.next_down(), threshold, threshold.next_up(), high].repeat(16);
            for model in
                Level::available().map(|level| Model::open(&file).unwrap().with_level(level))
            {
                let mut scores = [0.0; 160];
                model
                    .score_batch(&rows, 1, &mut vec![0; model.batch_workspace_bytes()], &mut scores)
                    .unwrap();
                let moved: Vec<bool> = scores.chunks(2).map(|row| row[1] > 0.5).collect();
                assert_eq!(
                    moved,
                    [false, false, false, true, true].repeat(16),
                    "{name} at {threshold}"
                );
            }
        }
    }
}

#[test]
fn ratios_and_large_incomes_both_keep_their_detail() {
    let csv = table("ratio,income,class", 2_000, |_, dice| {
        let ratio = dice.share();
        let income = 30_000 + dice.below(70_000);
        format!("{ratio},{income},{}", u8::from(ratio > 0.4 && income > 66_000))
    });
    for name in TREE_LEARNERS {
        assert!(fit(&csv, "class", name).test.unwrap().accuracy > 0.97, "{name}");
    }
}

#[test]
fn mixed_leaves_give_shares_and_not_votes() {
    let two = table("x,class", 2_000, |row, _| {
        format!("{},{}", row % 2, u8::from(row / 2 % 10 < [3, 8][row % 2]))
    });
    let three = table("x,class", 2_000, |row, _| {
        format!("{},{}", row % 2, [[0, 0, 1, 2], [2, 2, 2, 1]][row % 2][row / 2 % 4])
    });
    for name in ["cart", "forest", "forest kind=extra", "deep-forest layers=1"] {
        for (csv, expected) in
            [(&two, &[0.7, 0.3, 0.2, 0.8][..]), (&three, &[0.5, 0.25, 0.25, 0.0, 0.25, 0.75])]
        {
            let scores =
                scalar_scores(&fit(csv, "class", &format!("{name} holdout=0")).file, &[0.0, 1.0]);
            assert!(
                scores
                    .iter()
                    .zip(expected)
                    .all(|(found, expected)| (found - expected).abs() < 0.01),
                "{name}: {scores:?}"
            );
        }
    }
}

#[test]
fn gaps_can_join_either_side() {
    for (name, gap_class) in TREE_LEARNERS.into_iter().flat_map(|name| [(name, 0), (name, 1)]) {
        let csv = table("x,class", 900, |row, dice| match row % 3 {
            2 => format!(",{gap_class}"),
            class => format!("{},{class}", 100 * class + dice.below(50)),
        });
        let scores = scalar_scores(&fit(&csv, "class", name).file, &[20.0, 120.0, f32::NAN]);
        assert!(
            scores[0] > 0.95 && scores[3] > 0.95 && scores[4 + gap_class] > 0.95,
            "{name}: {scores:?}"
        );
    }
}

#[test]
fn one_split_parts_any_set_of_categories() {
    let csv = table("branch,class", 12_000, |_, dice| {
        let branch = dice.below(600);
        format!("b{branch},{}", branch * 7 % 11 % 2)
    });
    for name in ["cart leaves=2", "boost"] {
        let trained = fit(&csv, "class", name);
        assert_eq!(describe(&trained.file).unwrap().fields[0].categories.len(), 600);
        assert!(trained.test.unwrap().accuracy > 0.99, "{name}");
    }
}

#[test]
fn fields_past_the_first_256_are_not_wrapped() {
    let csv = sectors(1_500, 4, 400);
    for name in ["forest features=0.2 min-leaf=1", "boost trees=40 features=0.2", "cart"] {
        assert!(fit(&csv, "sector", name).test.unwrap().accuracy > 0.95, "{name}");
    }
}

#[test]
fn a_tree_of_more_than_65535_nodes_recalls_its_rows() {
    let mut labels = Vec::new();
    let mut rows = Vec::new();
    let csv = table("a,b,c,class", 150_000, |row, dice| {
        let cells = [row % 60, row / 60 % 50, row / 3_000];
        labels.push(dice.below(2));
        rows.extend(cells.map(|cell| cell as f32));
        format!("{},{},{},{}", cells[0], cells[1], cells[2], labels[row])
    });
    let trained = fit(
        &csv,
        "class",
        "forest kind=extra trees=1 min-leaf=1 leaves=1000000 features=1 holdout=0",
    );
    assert!(trained.file.len() > 4 * 70_000, "{}", trained.summary);
    let recalled = scalar_scores(&trained.file, &rows)
        .chunks(2)
        .zip(&labels)
        .filter(|(scores, label)| scores[**label] > 0.5)
        .count();
    assert!(recalled > 140_000, "{recalled}");
}

#[test]
fn settings_bound_the_trees() {
    let csv = taiwan(2_000);
    let shape =
        |model: &str| describe(&fit(&csv, "default", model).file).unwrap().stages[1].shape.clone();
    assert_eq!(shape("boost trees=7 leaves=5 depth=3"), "7 trees, 28 splits, depth up to 3");
    assert_eq!(shape("forest trees=3 depth=1"), "3 trees, 3 splits, depth up to 1");
    assert_eq!(shape("cart min-leaf=700"), "1 tree, 1 split, depth up to 1");
}

#[test]
fn the_cascade_grows_only_while_it_helps() {
    let layers = |csv: &str, target| {
        describe(&fit(csv, target, "deep-forest").file)
            .unwrap()
            .stages
            .iter()
            .filter(|stage| stage.stage == "bins")
            .count()
    };
    assert!(layers(&sectors(2_000, 6, 10), "sector") > 1);
    assert_eq!(
        layers(
            &table("x,class", 2_000, |_, dice| format!("{},{}", dice.below(3), dice.below(2))),
            "class"
        ),
        1
    );
}
