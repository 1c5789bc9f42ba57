//! Which class is the positive one, and what happens when it is very rare.

use crate::sandbox::Sandbox;
use crate::sandbox::tables::table;
use crate::sandbox::zoo::quick_learners;

#[test]
fn one_true_or_yes_is_positive_even_as_the_commoner_class() {
    for labels in [["0", "1"], ["false", "true"], ["No", "Yes"]] {
        // The second label has three rows in four, and gets likelier as x rises.
        let csv = table("x,y", 2_000, |_, dice| {
            let x = dice.share();
            format!("{x:.3},{}", labels[usize::from(dice.share() < x.cbrt())])
        });
        let sandbox = Sandbox::with("t.csv", csv);
        let train = |direction: &str| {
            let options = format!("--model boost --monotone x={direction}");
            sandbox.json(&format!("scorelet train t.csv --target y -o m.slm {options}"))
        };
        let is_warned = |trained: &serde_json::Value| {
            trained["warnings"].to_string().contains("the data runs against the constraint")
        };
        let rising = train("up");
        assert!(rising["test"]["auc"].as_f64().unwrap() > 0.7, "{labels:?}");
        assert!(!is_warned(&rising) && is_warned(&train("down")), "{labels:?}");
    }
}

#[test]
fn each_learner_ranks_and_matches_a_rare_class_or_says_that_it_may_not() {
    // One row in 250 is bad, and all of those have a high x.
    let rows = |count| {
        table("x,z,bad", count, |row, dice| {
            let is_bad = row % 250 == 0;
            let x = if is_bad { 0.9 + 0.1 * dice.share() } else { dice.share() };
            format!("{x:.4},{:.4},{}", dice.share(), u8::from(is_bad))
        })
    };
    let sandbox = Sandbox::with("t.csv", rows(10_000));
    for learner in quick_learners() {
        let name = learner.split(' ').next().unwrap();
        let trained =
            sandbox.json(&format!("scorelet train t.csv --target bad --model {name} -o m.slm"));
        let figure = |name: &str| trained["test"][name].as_f64().unwrap();
        // Always giving the rate would have a log loss of 0.026.
        let is_sound = figure("auc") > 0.8 && figure("log_loss") < 0.026;
        let is_warned = trained["warnings"].to_string().contains("the model failed");
        assert!(is_sound || is_warned, "{name}: {}", trained["test"]);
    }

    sandbox.write("few.csv", rows(2_500));
    let trained = sandbox.json("scorelet train few.csv --target bad --model knn -o m.slm");
    let warnings = trained["warnings"].to_string();
    assert!(warnings.contains("has only 8 customers to learn from"), "{warnings}");
}
