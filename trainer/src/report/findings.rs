//! What the figures say, in plain words.

use super::grids::by_importance;
use super::{Subject, percent};
use crate::checks::fairness::LEAST_ROWS;
use crate::error::{counted, listed};
use crate::{Groups, Metrics};

/// The four-fifths rule of thumb for a group's approval ratio.
const LEAST_RATIO: f64 = 0.8;

pub(super) struct Finding {
    pub text: String,
    /// Whether a validator should look into it.
    pub needs_a_look: bool,
}

/// Whether the first AUC lies above, within or below the second's interval.
fn standing(own: &Metrics, other: &Metrics) -> Option<std::cmp::Ordering> {
    let auc = own.auc?;
    let [low, high] = other.auc_interval?;
    auc.partial_cmp(&auc.clamp(low, high))
}

fn ranking(metrics: &Metrics, name: &str) -> Option<(bool, String)> {
    let auc = metrics.auc?;
    let [low, high] = metrics.auc_interval?;
    let of = metrics
        .positive
        .as_ref()
        .map_or("a case of a class above one of another class".into(), |label| {
            format!("a case of class {label:?} above one of the other class")
        });
    let doubt = if low <= 0.5 { " That may be no better than chance." } else { "" };
    Some((
        low <= 0.5,
        format!(
            "The {name} model ranks {of} {} of the time (AUC {auc:.3}, 95% interval {low:.3} to {high:.3}), on {}.{doubt}",
            percent(auc),
            counted(metrics.rows, "case")
        ),
    ))
}

fn challenge(metrics: &Metrics, challenger: &Metrics) -> Option<(bool, String)> {
    let order = standing(metrics, challenger)?;
    let verdict = ["is clearly behind", "is not clearly different from", "is clearly ahead of"]
        [(order as i8 + 1) as usize];
    Some((
        order.is_lt(),
        format!("It {verdict} a plain logistic regression, whose AUC is {:.3}.", challenger.auc?),
    ))
}

fn calibration(metrics: &Metrics) -> (bool, String) {
    // The mean distance that chance alone puts between a band's rate and its probability.
    let chance = |band: &crate::Band| band.share * band.error * (2.0 / std::f64::consts::PI).sqrt();
    let noise: f64 = metrics.bands.iter().map(chance).sum();
    let is_off = metrics.calibration_error > (2.0 * noise).max(0.02);
    let verdict = if is_off { "do not match" } else { "match" };
    let [error, noise] = [metrics.calibration_error, noise].map(|share| 100.0 * share);
    (
        is_off,
        format!(
            "Its probabilities {verdict} what happened: they are off by {error:.1} percentage points on average, where chance alone gives about {noise:.1}."
        ),
    )
}

fn fairness(groups: &Groups) -> Option<(bool, String)> {
    let ratios = groups
        .groups
        .iter()
        .filter(|group| group.rows >= LEAST_ROWS)
        .filter_map(|group| Some((group.approval_ratio?, group)));
    let (ratio, lowest) = ratios.min_by(|a, b| a.0.total_cmp(&b.0))?;
    let rule = if ratio < LEAST_RATIO { "below" } else { "within" };
    Some((
        ratio < LEAST_RATIO,
        format!(
            "By {:?}, the group {:?} is approved least: {ratio:.2} times as often as the most approved, which is {rule} the four-fifths rule of thumb.",
            groups.column, lowest.group
        ),
    ))
}

/// `subjects` have the best first.
pub(super) fn findings(subjects: &[&Subject], challenger: Option<&Metrics>) -> Vec<Finding> {
    let Subject { description, metrics, trained } = subjects[0];
    let mut found = Vec::new();
    if subjects.len() > 1 {
        let close: Vec<&str> = subjects[1..]
            .iter()
            .filter(|other| standing(other.metrics, metrics).is_some_and(|order| order.is_eq()))
            .map(|other| other.description.model.as_str())
            .collect();
        let rest = if close.is_empty() {
            "No other is within its interval.".into()
        } else {
            format!("Within its interval: {}.", close.join(", "))
        };
        found.push((
            false,
            format!(
                "Of {} models, {} has the highest AUC, and the findings below are about it. {rest}",
                subjects.len(),
                description.model
            ),
        ));
    }
    found.extend(ranking(metrics, &description.model));
    found.extend(challenger.and_then(|challenger| challenge(metrics, challenger)));
    found.push((false, format!("Its predicted class is right for {} of the cases; always guessing the commonest class gives {}.", percent(metrics.accuracy), percent(metrics.majority_accuracy))));
    found.push(calibration(metrics));
    if let Some(decisions) = &metrics.decisions {
        let [approve, refer, decline] = decisions.each().map(|(_, own)| percent(own.share));
        let bad = percent(decisions.approve.bad_rate);
        let unusual = counted(decisions.unusual, "applicant");
        found.push((false, format!("The cut-offs approve {approve}, refer {refer} and decline {decline}. Of those approved, {bad} turned out bad. The referrals include {unusual} unlike any in training.")));
    }
    found.extend(metrics.groups.iter().filter_map(fairness));
    if let Some(drift) = &metrics.drift {
        let moved: Vec<&str> = drift
            .fields
            .iter()
            .chain([&drift.score])
            .filter(|field| field.has_moved())
            .map(|field| field.name.as_str())
            .collect();
        found.push(if moved.is_empty() {
            (false, "No field has clearly moved between the training rows and these.".into())
        } else {
            (
                true,
                format!(
                    "These rows differ from the training rows in {}.",
                    listed(moved.into_iter())
                ),
            )
        });
    }
    let grouping = trained.and_then(|trained| trained.grouping.as_ref());
    found.extend(grouping.map(|grouping| (false, format!("The data holds {grouping}."))));
    let leading: Vec<&str> =
        by_importance(description).iter().take(3).map(|field| field.name.as_str()).collect();
    found.extend(
        (!leading.is_empty())
            .then(|| (false, format!("It leans most on {}.", listed(leading.into_iter())))),
    );
    let warnings = trained
        .iter()
        .flat_map(|trained| &trained.warnings)
        .chain(&metrics.warnings)
        .map(|warning| &warning.message)
        .chain(&metrics.failures);
    found.extend(warnings.map(|warning| (true, format!("Scorelet warned: {warning}."))));
    found.into_iter().map(|(needs_a_look, text)| Finding { text, needs_a_look }).collect()
}
