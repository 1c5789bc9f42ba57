//! Every learner fits what it should, on awkward tables too, and repeats.

use crate::sandbox::tables::{loans, sectors, table};
use crate::sandbox::zoo::{fit, quick_learners, scalar_scores};
use crate::sandbox::{Sandbox, column};
use scorelet_trainer::Learner;

#[test]
fn every_learner_learns_two_classes_and_many() {
    let two = loans(2_000);
    let many = sectors(2_000, 4, 2);
    for name in Learner::names() {
        let model = format!("{name} calibration=none");
        let two = fit(&two, "status", &model).test.unwrap();
        let many = fit(&many, "sector", &model).test.unwrap();
        // One uncalibrated tree's leaves are coarser than any other model's scores.
        let most_loss = if name == "cart" { 0.45 } else { 0.42 };
        assert!(two.auc.unwrap() > 0.88 && two.log_loss < most_loss, "{name}: {two:?}");
        assert!(many.accuracy > 0.9, "{name}: {many:?}");
    }
}

#[test]
fn labels_that_are_noise_give_no_skill() {
    let noise = table("a,b,code,label", 3_000, |_, dice| {
        format!("{},{},c{},{}", dice.share(), dice.share(), dice.below(200), dice.below(2))
    });
    for name in quick_learners() {
        let auc = fit(&noise, "label", &name).test.unwrap().auc.unwrap();
        assert!((0.42..0.58).contains(&auc), "{name}: {auc}");
    }
}

#[test]
fn the_file_does_not_depend_on_the_thread_count_but_does_on_the_seed() {
    let sandbox = Sandbox::with("small.csv", loans(1_200));
    sandbox.write("large.csv", loans(50_000));
    let runs = quick_learners()
        .map(|model| format!("small.csv --target home --model {}", model.replace(' ', " --set ")));
    for run in runs.chain(
        ["boost --set trees=10", "logistic"]
            .map(|model| format!("large.csv --target status --model {model}")),
    ) {
        sandbox.ok(&format!("for n in 1 3; do scorelet train {run} --threads $n -o $n.slm; done; scorelet train {run} --seed 5 -o 5.slm"));
        assert!(
            sandbox.read("1.slm") == sandbox.read("3.slm")
                && sandbox.read("1.slm") != sandbox.read("5.slm"),
            "{run}"
        );
    }
}

#[test]
fn lda_and_logistic_match_their_formulas() {
    // Class a is 0 or 2 and class b is 2 or 4: means 1 and 3, variance 1, so the log-odds are 2x − 4.
    let gaussians = table("x,class", 400, |row, _| ["0,a", "2,a", "2,b", "4,b"][row % 4].into());
    let scores = scalar_scores(
        &fit(&gaussians, "class", "lda holdout=0 calibration=none").file,
        &[2.0, 3.0, 0.5],
    );
    for (found, logit) in scores.chunks(2).zip([0.0f32, 2.0, -3.0]) {
        assert!((found[1] - 1.0 / (1.0 + (-logit).exp())).abs() < 1e-4, "{scores:?}");
    }
    // With no penalty, a regression on one indicator gives each group's own rate.
    let rates = table("x,class", 400, |row, _| {
        ["0,a", "0,a", "0,a", "0,b", "1,a", "1,b", "1,b", "1,b", "1,b", "1,b"][row % 10].into()
    });
    let scores = scalar_scores(
        &fit(&rates, "class", "logistic penalty=0.000001 holdout=0 calibration=none").file,
        &[0.0, 1.0],
    );
    assert!((scores[1] - 0.25).abs() < 1e-3 && (scores[3] - 5.0 / 6.0).abs() < 1e-3, "{scores:?}");
}

#[test]
fn degenerate_tables_still_fit() {
    let duplicates = table("x,copy,low,high,class", 300, |_, dice| {
        let x = dice.below(100);
        format!(
            "{x},{x},{},{},{}",
            u8::from(x < 50),
            u8::from(x >= 50),
            u8::from(x + dice.below(20) > 60)
        )
    });
    let no_spread = table("x,class", 100, |row, _| format!("{},{}", row % 2, row % 2));
    let header: String = (0..200).map(|column| format!("x{column},")).collect();
    let wide = table(&format!("{header}class"), 60, |row, dice| {
        (0..200)
            .map(|_| format!("{:.3},", dice.share() + 0.7 * (row % 2) as f64))
            .collect::<String>()
            + &(row % 2).to_string()
    });
    for (csv, name) in [duplicates, no_spread, wide]
        .iter()
        .flat_map(|csv| Learner::names().map(move |name| (csv, name)))
    {
        let auc = fit(csv, "class", name).test.unwrap().auc.unwrap();
        assert!(auc > if name == "cart" { 0.6 } else { 0.9 }, "{name}: {auc} on {}", &csv[..12]);
    }
}

#[test]
fn tiny_tables_train() {
    for (rows, name) in
        [2, 3, 5, 12].into_iter().flat_map(|rows| Learner::names().map(move |name| (rows, name)))
    {
        let tiny = table("x,class", rows, |row, _| format!("{}.5,{}", row % 2 * 50 + row, row % 2));
        let scores = scalar_scores(&fit(&tiny, "class", name).file, &[0.0, 60.0]);
        assert!(
            scores.iter().all(|score| score.is_finite()) && (rows < 12 || scores[3] > scores[1]),
            "{name} on {rows} rows: {scores:?}"
        );
    }
}

#[test]
fn a_class_with_one_row_is_kept_for_training_and_called_untested() {
    let csv = sectors(300, 3, 0) + "5,5,lonely\n";
    for name in Learner::names() {
        let trained = fit(&csv, "sector", name);
        assert!(
            trained.warnings.iter().any(
                |warning| warning.contains("\"lonely\" is untested: it has 1 row for training")
            ),
            "{name}"
        );
        assert!(trained.test.unwrap().accuracy > 0.8, "{name}");
    }
}

#[test]
fn no_customer_is_in_the_file() {
    let rich = 987_654.3f32;
    let csv = loans(600)
        + &format!("9999,2024-01-01,{rich},0.5,3,Lighthouse,EU,bad\n")
            .repeat(2)
            .replacen("9999", "1600", 1)
            .replace("9999", "1601");
    let incomes: Vec<f32> =
        column(&csv, "income").iter().map(|cell| cell.parse().unwrap()).collect();
    let lowest = incomes.iter().copied().fold(f32::MAX, f32::min);
    for name in Learner::names() {
        let file = fit(&csv, "status", &format!("{name} holdout=0")).file;
        for secret in [&b"Lighthouse"[..], &rich.to_le_bytes(), &lowest.to_le_bytes()] {
            assert!(
                !file.windows(secret.len()).any(|window| window == secret),
                "{name} holds {secret:?}"
            );
        }
    }
}

#[test]
fn gaps_are_learned_or_else_scored_as_typical() {
    // Gaps in `learned` mark class 1, as high values do. `whole` has no gaps, and is mostly 10.
    let csv = table("learned,whole,class", 1_000, |row, dice| {
        let learned = [
            dice.below(40).to_string(),
            dice.below(40).to_string(),
            (60 + dice.below(40)).to_string(),
            String::new(),
        ];
        format!(
            "{},{},{}",
            learned[row % 4],
            if dice.below(4) > 0 { 10 } else { 15 * (row % 4 / 2) },
            row % 4 / 2
        )
    });
    for name in Learner::names() {
        let scores = scalar_scores(
            &fit(&csv, "class", name).file,
            &[f32::NAN, 10.0, 20.0, 10.0, 20.0, f32::NAN],
        );
        assert!(
            scores[1] > 0.8 && scores[3] < 0.2 && (scores[3] - scores[5]).abs() < 1e-6,
            "{name}: {scores:?}"
        );
    }
}

#[test]
fn the_unsupervised_autoencoder_keeps_what_lda_needs() {
    assert!(
        fit(&loans(1_500), "status", "ssae-lda supervised=false epochs=20")
            .test
            .unwrap()
            .auc
            .unwrap()
            > 0.85
    );
}

/// Rows whose classes follow no pattern, on a grid whose edges are shared by many rows.
fn scattered(rows: usize) -> String {
    table("x,y,class", rows, |row, dice| {
        let mut along = |size: f64| (size * (1.2 * dice.share() - 0.1).clamp(0.0, 1.0)) as f32;
        format!("{},{},{}", along(1_000.0), along(100.0), row % 3)
    })
}

#[test]
fn textbook_knn_counts_the_nearest_rows_and_says_that_it_holds_them() {
    let csv = scattered(300);
    let trained =
        fit(&csv, "class", "knn store=rows numbers=raw neighbours=7 holdout=0 calibration=none");
    assert!(trained.summary.contains("holds these customers' rows"), "{}", trained.summary);
    let [xs, ys] = ["x", "y"].map(|name| -> Vec<f32> {
        column(&csv, name).iter().map(|cell| cell.parse().unwrap()).collect()
    });
    for step in 0..40u16 {
        let x = 100.3 + 20.0 * f32::from(step);
        let y = 80.1 - 1.5 * f32::from(step);
        let mut rows: Vec<usize> = (0..300).collect();
        let distance = |row: &usize| (xs[*row] - x).hypot(ys[*row] - y);
        rows.sort_by(|a, b| distance(a).total_cmp(&distance(b)));
        for (class, found) in scalar_scores(&trained.file, &[x, y]).into_iter().enumerate() {
            // One more vote is shared among the classes.
            let votes = rows[..7].iter().filter(|&row| row % 3 == class).count() as f32 + 1.0 / 3.0;
            assert!((found - votes / 8.0).abs() < 1e-5, "{found} for {votes} at {x}, {y}");
        }
    }
}

#[test]
fn a_stored_centre_stands_for_five_rows_however_many_are_asked_for() {
    for (rows, most) in [(4, 0), (14, 2), (300, 60)] {
        for name in ["knn", "svm"] {
            let summary =
                fit(&scattered(rows), "class", &format!("{name} centres=4000 holdout=0")).summary;
            let stored: usize = summary.rsplit(' ').nth(1).unwrap().parse().unwrap();
            assert!((most / 2..=most).contains(&stored), "{summary}");
        }
    }
}

#[test]
fn the_rbf_kernel_learns_a_ring_and_the_linear_one_cannot() {
    let ring = table("x,y,inside", 1_000, |_, dice| {
        let x = dice.share() - 0.5;
        let y = dice.share() - 0.5;
        format!("{x},{y},{}", u8::from(x.hypot(y) < 0.35))
    });
    let auc = |csv: &str, target, model| fit(csv, target, model).test.unwrap().auc.unwrap();
    assert!(auc(&ring, "inside", "svm kernel=rbf") > 0.99);
    assert!(auc(&ring, "inside", "svm kernel=linear") < 0.6);
    assert!(auc(&loans(1_000), "status", "svm kernel=linear") > 0.9);
    assert!(auc(&loans(1_000), "status", "svm kernel=linear numbers=raw") > 0.9);
}

#[test]
fn an_autoencoder_passes_settings_to_its_head() {
    let model = "ssae-knn hidden=6 epochs=2 numbers=minmax store=rows neighbours=3 holdout=0";
    let summary = fit(&loans(200), "status", model).summary;
    assert!(
        summary.contains("of 6 units, then the nearest 3 of 200 rows (the file holds"),
        "{summary}"
    );
}
