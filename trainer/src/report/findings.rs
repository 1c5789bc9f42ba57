//! What the figures say, in plain words.

use super::grids::by_importance;
use super::{Subject, percent};
use crate::checks::decisions::Decisions;
use crate::checks::drift::Drift;
use crate::checks::fairness::LEAST_ROWS;
use crate::error::{counted, listed};
use crate::{Band, Description, Groups, Metrics};
use std::cmp::Ordering;

/// The four-fifths rule of thumb for a group's approval ratio.
const LEAST_RATIO: f64 = 0.8;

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

/// Whether the first AUC lies above, within or below the second's interval.
fn standing(own: &Metrics, other: &Metrics) -> Option<Ordering> {
    let auc = own.auc?;
    let [low, high] = other.auc_interval?;
    auc.partial_cmp(&auc.clamp(low, high))
}

fn winner(best: &Subject, others: &[&Subject]) -> Finding {
    let close: Vec<&str> = others
        .iter()
        .filter(|other| standing(other.metrics, best.metrics) == Some(Ordering::Equal))
        .map(|other| other.description.model.as_str())
        .collect();
    let rest = if close.is_empty() {
        "No other is within its interval.".into()
    } else {
        format!("Within its interval: {}.", close.join(", "))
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
    let may_be_chance = low <= 0.5;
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
    let order = standing(metrics, challenger)?;
    let verdict = match order {
        Ordering::Less => "is clearly behind",
        Ordering::Equal => "is not clearly different from",
        Ordering::Greater => "is clearly ahead of",
    };
    let auc = challenger.auc?;
    let text = format!("It {verdict} a plain logistic regression, whose AUC is {auc:.3}.");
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
    // The mean distance that chance alone puts between a band's rate and its probability.
    let chance = |band: &Band| band.share * band.error * (2.0 / std::f64::consts::PI).sqrt();
    let noise: f64 = metrics.bands.iter().map(chance).sum();
    let is_off = metrics.calibration_error > (2.0 * noise).max(0.02);
    let verdict = if is_off { "do not match" } else { "match" };
    let [error, noise] = [metrics.calibration_error, noise].map(|share| 100.0 * share);
    let text = format!(
        "Its probabilities {verdict} what happened: they are off by {error:.1} percentage points \
         on average, where chance alone gives about {noise:.1}."
    );
    Finding { text, needs_a_look: is_off }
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
    let large = groups.groups.iter().filter(|group| group.rows >= LEAST_ROWS);
    let ratios = large.filter_map(|group| Some((group.approval_ratio?, group)));
    let (ratio, lowest) = ratios.min_by(|a, b| a.0.total_cmp(&b.0))?;
    let rule = if ratio < LEAST_RATIO { "below" } else { "within" };
    let text = format!(
        "By {:?}, the group {:?} is approved least: {ratio:.2} times as often as the most \
         approved, which is {rule} the four-fifths rule of thumb.",
        groups.column, lowest.group
    );
    Some(Finding { text, needs_a_look: ratio < LEAST_RATIO })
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
