//! Preparation, tuning and `compare`.

use crate::sandbox::letters::letters;
use crate::sandbox::tables::{loans, sectors, table};
use crate::sandbox::zoo::scalar_scores;
use crate::sandbox::{Sandbox, assert_near};

const TRAIN: &str = "scorelet train t.csv --target status -o m.slm";

#[test]
fn copies_stay_together_or_go_before_the_split() {
    let noise = table("a,b,status", 300, |_, dice| {
        format!("{},{},{}", dice.share(), dice.share(), dice.below(2))
    });
    let sandbox =
        Sandbox::with("t.csv", noise.clone() + &noise.split_once('\n').unwrap().1.repeat(4));
    let train = |option| sandbox.json(&format!("{TRAIN} --model forest --set min-leaf=1 {option}"));
    let leaking = train("--group none");
    let grouped = train("");
    let dropped = train("--drop-duplicates");
    assert!(
        leaking["test"]["auc"].as_f64().unwrap() > 0.9
            && grouped["test"]["auc"].as_f64().unwrap() < 0.7
            && dropped["test"]["auc"].as_f64().unwrap() < 0.7
    );
    assert!(
        dropped["training_rows"] == 240 && dropped["warnings"][0] == "dropped 1200 duplicate rows"
    );
}

#[test]
fn gaps_are_filled_with_the_mean_or_the_median_and_then_tell_nothing() {
    // `even` is symmetric with a mean of 15.5, and `skewed` has a median of 1. Gaps mark class 1.
    let csv = table("even,skewed,status", 500, |row, _| {
        ["0,1,0", "10,1,0", "20,1,0", "32,90,1", ",,1"][row % 5].into()
    });
    let sandbox = Sandbox::with("t.csv", csv);
    for model in ["logistic", "boost"] {
        let trained =
            sandbox.json(&format!("{TRAIN} --model {model} --holdout 0 --fill-gaps --min-max"));
        assert_eq!([0, 1].map(|field| trained["fields"][field]["typical"].clone()), ["15.5", "1"]);
        let scores = scalar_scores(&sandbox.read("m.slm"), &[f32::NAN, f32::NAN, 15.5, 1.0]);
        assert_eq!(scores[1], scores[3], "{model}");
    }
}

#[test]
fn an_ordered_category_is_one_number() {
    let csv = table("size,status", 900, |row, dice| {
        format!(
            "{},{}",
            ["low", "mid", "high"][row % 3],
            u8::from(dice.below(10) < [1, 8, 6][row % 3])
        )
    });
    let sandbox = Sandbox::with("t.csv", csv);
    sandbox.ok(&format!("{TRAIN} --model logistic --calibration none --order size=Low,mid,high"));
    // The file's order is high, low, mid.
    let logits: Vec<f64> = scalar_scores(&sandbox.read("m.slm"), &[1.0, 2.0, 0.0])
        .chunks(2)
        .map(|pair| f64::from(pair[1] / pair[0]).ln())
        .collect();
    assert_near(logits[1] - logits[0], logits[2] - logits[1], 1e-4);
    assert!(logits[2] > logits[0] + 1.0);
    sandbox.fails(&format!("{TRAIN} --order size=low,high"), &["leaves out \"mid\""]);
}

#[test]
fn screening_says_what_went_and_why() {
    let csv = table("a,b,c,twin,sum,flat,status", 400, |_, dice| {
        let [a, b, c] = [(); 3].map(|()| dice.share());
        format!(
            "{a},{b},{c},{},{},7,{}",
            0.1 * dice.share() - a,
            a + b + c + 0.1 * dice.share(),
            u8::from(a + dice.share() > 1.0)
        )
    });
    let sandbox = Sandbox::with("t.csv", csv);
    let printed = sandbox.ok(&format!("{TRAIN} --model lda --screen 2>&1"));
    for line in [
        "\"flat\": it has only one value",
        "\"twin\": its correlation with \"a\" is -0.99",
        "\"sum\": its variance inflation factor is",
        "Numbers: a, b, c\n",
    ] {
        assert!(printed.contains(line), "{printed}");
    }
    assert!(sandbox.json("scorelet eval m.slm t.csv")["auc"].as_f64().unwrap() > 0.75);
}

#[test]
fn smote_uses_the_neighbours_there_are_and_stores_no_ones_value() {
    let rare = "7.654321,5,rare\n".repeat(3) + "5.4321,5,lonely\n";
    let sandbox = Sandbox::with("t.csv", sectors(300, 2, 0) + &rare);
    for model in ["mlp", "boost"] {
        let trained = sandbox.json(&format!("scorelet train t.csv --target sector --holdout 0 --model {model} --balance borderline-smote -o m.slm"));
        assert!(
            trained["warnings"].to_string().contains("has 3 rows, so SMOTE uses 2 neighbours"),
            "{trained}"
        );
        assert!(
            !sandbox.read("m.slm").windows(4).any(|window| [7.654321f32, 5.4321]
                .iter()
                .any(|value| window == value.to_le_bytes()))
        );
    }
}

#[test]
fn noise_stays_noise_with_oversampling_and_tuning() {
    let noise = table("a,b,code,status", 3_000, |_, dice| {
        format!(
            "{},{},c{},{}",
            dice.share(),
            dice.share(),
            dice.below(5),
            u8::from(dice.below(8) == 0)
        )
    });
    let trained = Sandbox::with("t.csv", noise).json(&format!(
        "{TRAIN} --model forest --set trees=20 --holdout 0.4 --balance borderline-smote --tune 6"
    ));
    assert_near(trained["test"]["auc"].as_f64().unwrap(), 0.5, 0.07);
    assert_near(trained["tuned"]["best"].as_f64().unwrap(), 0.5, 0.07);
}

#[test]
fn tuning_improves_prunes_keeps_what_was_set_and_repeats() {
    let ring = table("x,status", 600, |_, dice| {
        let x = dice.share();
        format!("{x},{}", u8::from((x - 0.5).abs() + 0.1 * dice.share() > 0.3))
    });
    let sandbox = Sandbox::with("t.csv", ring);
    let tuned =
        &sandbox.json(&format!("{TRAIN} --model logistic --tune 20 --metric accuracy"))["tuned"];
    assert!(
        tuned["trials"] == 20
            && tuned["pruned"].as_u64().unwrap() > 0
            && tuned["settings"]["numbers"] == "piecewise",
        "{tuned}"
    );
    assert!(tuned["best"].as_f64().unwrap() > tuned["before"].as_f64().unwrap() + 0.2);
    sandbox.ok(&format!("mv m.slm 2.slm; {TRAIN} --model logistic --tune 20 --metric accuracy --threads 1; cmp m.slm 2.slm"));
    assert_eq!(
        sandbox.json(&format!("{TRAIN} --model logistic --tune 12 --set numbers=minmax"))["tuned"]
            ["settings"]["numbers"],
        "minmax"
    );
    sandbox.fails(&format!("{TRAIN} --tune 5"), &["auto cannot be tuned"]);
}

#[test]
#[cfg(unix)]
fn a_time_limit_or_ctrl_c_keeps_the_best_so_far() {
    let sandbox = Sandbox::with("t.csv", loans(500));
    let endless = "train t.csv --target status --model boost --tune 1000000";
    let limited = sandbox.json(&format!("scorelet {endless} -o a.slm --time-limit 0.2s"));
    let interrupted = sandbox.json(&format!(
        "timeout --foreground --preserve-status -s INT 3 \"$SCORELET\" {endless} -o b.slm"
    ));
    for (trained, name) in [(limited, "a.slm"), (interrupted, "b.slm")] {
        assert!(
            trained["tuned"]["stopped_early"] == true
                && trained["bytes"] == sandbox.read(name).len()
        );
    }
}

#[test]
fn compare_gives_what_train_gives_for_each_model() {
    let sandbox = Sandbox::with("t.csv", loans(800));
    let compared = sandbox.json("scorelet compare t.csv --target status --models lda,boost,cart --set depth=2 --set cart.min-leaf=30 --screen --save out");
    for (place, model) in ["lda", "boost --set depth=2", "cart --set depth=2 --set min-leaf=30"]
        .into_iter()
        .enumerate()
    {
        let trained = sandbox.json(&format!("{TRAIN} --screen --model {model}"));
        let entry = &compared["models"][place];
        assert!(entry["test"] == trained["test"] && entry["single_ns"].as_f64().unwrap() > 0.0);
        assert!(
            sandbox.read(entry["output"].as_str().unwrap()) == sandbox.read("m.slm"),
            "{model}"
        );
    }
    sandbox.fails(
        "scorelet compare t.csv --target status --models lda --set depth=2",
        &["has the setting \"depth\""],
    );
    let printed = sandbox.fails(
        "scorelet compare t.csv --target status --models boost,lda --monotone income=down",
        &["lda could not be trained"],
    );
    assert!(printed.contains("boost") && printed.contains("95% interval"));
    sandbox.write("letters.csv", letters(150, 0..3));
    assert_eq!(
        sandbox.json("scorelet compare letters.csv --target topic --tune 2")["models"][2]["model"],
        "mlp"
    );
}
