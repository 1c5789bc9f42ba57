//! `--max-size`, and how `auto` chooses.

use crate::sandbox::Sandbox;
use crate::sandbox::tables::{loans, sectors, table, taiwan};
use crate::sandbox::zoo::{fit, quick_learners};

#[test]
fn every_learner_keeps_to_a_limit_and_stays_useful() {
    let two = loans(1_500);
    let many = sectors(1_000, 5, 1);
    for (name, limit) in quick_learners().flat_map(|name| [(name.clone(), 2_500), (name, 9_000)]) {
        for (csv, target) in [(&two, "status"), (&many, "sector")] {
            let trained = fit(csv, target, &format!("{name} size={limit}"));
            assert!(
                trained.file.len() <= limit && trained.test.unwrap().auc.unwrap() > 0.85,
                "{name} in {limit} on {target}"
            );
        }
    }
}

#[test]
fn the_smallest_size_that_an_error_names_can_be_reached() {
    let sandbox = Sandbox::with("loans.csv", loans(600));
    for (name, target) in
        quick_learners().flat_map(|name| [(name.clone(), "status"), (name, "home")])
    {
        let name = name.replace(' ', " --set ");
        let train = format!(
            "scorelet train loans.csv --target {target} --model {name} -o m.slm --max-size"
        );
        let message = String::from_utf8(sandbox.run(&format!("{train} 100")).stderr).unwrap();
        let smallest =
            message.split("the smallest takes ").nth(1).unwrap().split(' ').next().unwrap();
        assert!(
            sandbox.json(&format!("{train} {smallest}"))["bytes"].as_u64().unwrap()
                <= smallest.parse().unwrap(),
            "{name}"
        );
    }
}

#[test]
fn shrinking_says_what_was_done_and_what_it_cost() {
    let sandbox = Sandbox::with("cards.csv", taiwan(3_000));
    let train = "scorelet train cards.csv --target default --model forest -o m.slm --max-size";
    let shrunk = sandbox.json(&format!("{train} 8KiB"));
    assert!(
        shrunk["shrinking"]["from_bytes"].as_u64().unwrap() > 8192
            && sandbox.read("m.slm").len() <= 8192
    );
    assert!((0.6..0.85).contains(&shrunk["shrinking"]["auc"][1].as_f64().unwrap()));
    assert!(sandbox.ok(&format!("{train} 8KiB")).contains("from 100 random trees"));
    assert!(sandbox.json(&format!("{train} 10MB"))["shrinking"].is_null());
}

#[test]
fn auto_takes_a_small_model_where_one_is_enough_and_not_otherwise() {
    let labelled = |logit: fn(f64, f64) -> f64| {
        table("a,b,class", 3_000, |_, dice| {
            let a = dice.share() - 0.5;
            let b = dice.share() - 0.5;
            format!("{a},{b},{}", u8::from(dice.share() < 1.0 / (1.0 + (-logit(a, b)).exp())))
        })
    };
    let linear = fit(&labelled(|a, b| 4.0 * a - 3.0 * b), "class", "auto");
    assert!(
        linear.summary.ends_with("logistic regression") && linear.file.len() < 1_000,
        "{}",
        linear.summary
    );
    assert_eq!(linear.comparison.iter().filter(|line| line.chosen).count(), 1);
    let crossed = fit(&labelled(|a, b| 60.0 * a * b), "class", "auto");
    assert!(
        crossed.test.unwrap().auc.unwrap() > 0.9 && crossed.file.len() <= 256 << 10,
        "{}",
        crossed.summary
    );
}
