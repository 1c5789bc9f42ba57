//! What the figures say, in plain words.

use super::grids::by_importance;
use super::{Subject, percent};
use crate::checks::decisions::Decisions;
use crate::checks::drift::Drift;
use crate::checks::fairness::LEAST_RATIO;
use crate::error::{counted, listed};
use crate::{Description, Groups, Metrics};
use std::cmp::Ordering;

pub(super) struct Finding {
    pub text: String,
    /// Whether a validator should look into it.
    pub needs_a_look: bool,
}

impl Finding {
    fn fact(text: String) -> Self {
        Self { text, needs_a_look: false }
    }
}

/// `subjects` have the best first.
pub(super) fn findings(subjects: &[&Subject], challenger: Option<&Metrics>) -> Vec<Finding> {
    let best = subjects[0];
    let metrics = best.metrics;
    let grouping = best.trained.and_then(|trained| trained.grouping.as_ref());
    let mut found = Vec::new();
    found.extend((subjects.len() > 1).then(|| winner(best, &subjects[1..])));
    found.extend(ranking(metrics, &best.description.model));
    found.extend(challenger.and_then(|challenger| challenge(metrics, challenger)));
    found.push(accuracy(metrics));
    found.push(calibration(metrics));
    found.extend(metrics.decisions.as_ref().map(decisions));
    found.extend(metrics.groups.iter().filter_map(fairness));
    found.extend(metrics.drift.as_ref().map(drift));
    found.extend(grouping.map(|grouping| Finding::fact(format!("The data holds {grouping}."))));
    found.extend(leading_fields(best.description));
    found.extend(warnings(best));
    found
}

fn winner(best: &Subject, others: &[&Subject]) -> Finding {
    // The best was picked after seeing the figures, so every pair of models counts as compared.
    let pairs = others.len() * (others.len() + 1) / 2;
    let close: Vec<&str> = others
        .iter()
        .filter(|other| best.metrics.standing(other.metrics, pairs) != Some(Ordering::Greater))
        .map(|other| other.description.model.as_str())
        .collect();
    let rest = if close.is_empty() {
        "It is clearly ahead of all the others.".into()
    } else {
        format!("Not clearly behind it: {}.", close.join(", "))
    };
    Finding::fact(format!(
        "Of {} models, {} has the highest AUC, and the findings below are about it. {rest}",
        others.len() + 1,
        best.description.model
    ))
}

fn ranking(metrics: &Metrics, name: &str) -> Option<Finding> {
    let auc = metrics.auc?;
    let [low, high] = metrics.auc_interval?;
    let pair = match &metrics.positive {
        Some(label) => format!("a case of class {label:?} above one of the other class"),
        None => "a case of a class above one of another class".into(),
    };
    let may_be_chance = metrics.may_be_chance();
    let doubt = if may_be_chance { " That may be no better than chance." } else { "" };
    let text = format!(
        "The {name} model ranks {pair} {} of the time \
         (AUC {auc:.3}, 95% interval {low:.3} to {high:.3}), on {}.{doubt}",
        percent(auc),
        counted(metrics.rows, "case")
    );
    Some(Finding { text, needs_a_look: may_be_chance })
}

fn challenge(metrics: &Metrics, challenger: &Metrics) -> Option<Finding> {
    let order = metrics.standing(challenger, 1)?;
    let verdict = match order {
        Ordering::Less => "is clearly behind",
        Ordering::Equal => "is not clearly different from",
        Ordering::Greater => "is clearly ahead of",
    };
    let auc = challenger.auc?;
    let text = format!(
        "It {verdict} the challenger, a logistic regression whose AUC is {auc:.3}, by a paired test."
    );
    Some(Finding { text, needs_a_look: order.is_lt() })
}

fn accuracy(metrics: &Metrics) -> Finding {
    Finding::fact(format!(
        "Its predicted class is right for {} of the cases; \
         always guessing the commonest class gives {}.",
        percent(metrics.accuracy),
        percent(metrics.majority_accuracy)
    ))
}

fn calibration(metrics: &Metrics) -> Finding {
    let test = &metrics.calibration_test;
    let text = match test.verdict {
        "too few cases" => format!("There are too few cases to test its probabilities: {test}."),
        verdict => format!("Its probabilities {verdict} what happened: {test}."),
    };
    Finding { text, needs_a_look: test.is_alarm() }
}

fn decisions(decisions: &Decisions) -> Finding {
    let [approve, refer, decline] = decisions.each().map(|(_, own)| percent(own.share));
    let bad = percent(decisions.approve.bad_rate);
    let unusual = counted(decisions.unusual, "applicant");
    Finding::fact(format!(
        "The cut-offs approve {approve}, refer {refer} and decline {decline}. Of those approved, \
         {bad} turned out bad. The referrals include {unusual} unlike any in training."
    ))
}

fn fairness(groups: &Groups) -> Option<Finding> {
    let (lowest, is_clearly_below) = groups.least_approved()?;
    let ratio = lowest.approval_ratio?;
    let (rule, doubt) = match ratio {
        _ if is_clearly_below => ("below", ""),
        ..LEAST_RATIO => ("below", ", though by no more than chance explains"),
        _ => ("within", ""),
    };
    let text = format!(
        "By {:?}, the group {:?} is approved {ratio:.2} times as often as the most \
         approved, which is {rule} the four-fifths rule of thumb{doubt}.",
        groups.column, lowest.group
    );
    Some(Finding { text, needs_a_look: is_clearly_below })
}

fn drift(drift: &Drift) -> Finding {
    let moved = drift.fields.iter().chain([&drift.score]).filter(|field| field.has_moved());
    let names: Vec<&str> = moved.map(|field| field.name.as_str()).collect();
    if names.is_empty() {
        let text = "No field has clearly moved between the training rows and these.";
        return Finding::fact(text.into());
    }
    let names = listed(names.into_iter());
    let text = format!("These rows differ from the training rows in {names}.");
    Finding { text, needs_a_look: true }
}

fn leading_fields(description: &Description) -> Option<Finding> {
    let leading: Vec<&str> =
        by_importance(description).iter().take(3).map(|field| field.name.as_str()).collect();
    (!leading.is_empty())
        .then(|| Finding::fact(format!("It leans most on {}.", listed(leading.into_iter()))))
}

fn warnings<'a>(subject: &'a Subject) -> impl Iterator<Item = Finding> + 'a {
    let of_training = subject.trained.iter().flat_map(|trained| &trained.warnings);
    let messages = of_training.chain(&subject.metrics.warnings).map(|warning| &warning.message);
    messages
        .chain(&subject.metrics.failures)
        .map(|warning| Finding { text: format!("Scorelet warned: {warning}."), needs_a_look: true })
}
