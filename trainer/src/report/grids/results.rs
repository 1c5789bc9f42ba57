//! How a model did.

use crate::report::{Grid, bytes, figure, percent, within};
use crate::{Candidate, Decisions, Drift, Groups, Metrics, Movement, Rates, ScorecardDescription};

/// A wider confusion matrix fits neither a terminal nor a page.
const WIDEST_CONFUSION: usize = 26;

/// AUC, accuracy, log loss and the test of calibration, each with a word on how to read it.
pub fn headline(metrics: &Metrics) -> Grid {
    let of =
        metrics.positive.as_ref().map_or("mean of each class against the rest".into(), |label| {
            format!("the positive class is {label:?}")
        });
    let interval = metrics
        .auc_interval
        .map_or(String::new(), |[low, high]| format!("95% interval {low:.3} to {high:.3}; "));
    let other = if metrics.other > 0 {
        format!("; {} were \"other\", and count as wrong", metrics.other)
    } else {
        String::new()
    };
    let lines = [
        ["AUC".into(), figure(metrics.auc), interval + &of],
        [
            "accuracy".into(),
            figure(metrics.accuracy),
            format!(
                "always guessing the majority gives {}{other}",
                figure(metrics.majority_accuracy)
            ),
        ],
        [
            "log loss".into(),
            figure(metrics.log_loss),
            format!("the calibration error is {}", figure(metrics.calibration_error)),
        ],
        [
            "probabilities".into(),
            metrics.calibration_test.verdict.into(),
            metrics.calibration_test.to_string(),
        ],
    ];
    let weights = metrics.effective_rows.map(|rows| {
        [
            "worth".into(),
            format!("{rows:.0}"),
            "equal rows; every share and mean is weighted, and counts are not".into(),
        ]
    });
    Grid::new(3, ["", "", ""], lines.into_iter().chain(weights))
}

/// Each class's rates, and their means.
pub fn classes(metrics: &Metrics) -> Grid {
    let line = |name: &str, rows: String, rates: &Rates, auc: String| {
        [
            name.to_owned(),
            rows,
            figure(rates.precision),
            figure(rates.sensitivity),
            figure(rates.specificity),
            figure(rates.f1),
            auc,
        ]
    };
    let classes = metrics
        .classes
        .iter()
        .map(|class| line(&class.label, class.rows.to_string(), &class.rates, figure(class.auc)));
    let means =
        [("macro mean", &metrics.macro_average), ("weighted mean", &metrics.weighted_average)]
            .map(|(name, rates)| line(name, String::new(), rates, String::new()));
    Grid::new(
        1,
        ["class", "rows", "precision", "sensitivity", "specificity", "F1", "AUC"],
        classes.chain(means),
    )
}

/// Row counts by true and predicted class, unless there are too many classes to show.
pub fn confusion(metrics: &Metrics) -> Option<Grid> {
    let labels = || metrics.classes.iter().map(|class| class.label.clone());
    let rows = labels().zip(&metrics.confusion).map(|(label, counts)| {
        [label].into_iter().chain(counts.iter().map(usize::to_string)).collect()
    });
    (metrics.classes.len() <= WIDEST_CONFUSION).then(|| Grid {
        left: 1,
        header: ["actual \\ predicted".into()].into_iter().chain(labels()).collect(),
        rows: rows.collect(),
    })
}

/// How well each named model ranks, with 95% intervals.
pub fn ranking(models: &[(String, &Metrics)]) -> Grid {
    let line = |(name, own): &(String, &Metrics)| {
        [
            name.clone(),
            within(own.auc, own.auc_interval),
            within(own.gini, own.gini_interval),
            within(own.ks, own.ks_interval),
            figure(own.log_loss),
            figure(own.calibration_error),
        ]
    };
    Grid::new(
        1,
        ["model", "AUC", "Gini", "KS", "log loss", "calibration error"],
        models.iter().map(line),
    )
    .trimmed()
}

/// The figures that the two credit papers give for each named model. Weighted recall is accuracy.
pub fn rates(models: &[(String, &Metrics)]) -> Grid {
    let line = |(name, own): &(String, &Metrics)| {
        let plain = own.macro_average;
        let weighted = own.weighted_average;
        let rates = [
            own.accuracy,
            weighted.precision,
            weighted.f1,
            plain.precision,
            plain.sensitivity,
            plain.specificity,
            plain.f1,
        ];
        [name.clone(), within(own.auc, own.auc_interval)]
            .into_iter()
            .chain(rates.map(figure))
            .collect()
    };
    let header = [
        "model",
        "AUC (95% interval)",
        "accuracy",
        "weighted\nprecision",
        "weighted\nF1",
        "macro\nprecision",
        "macro\nsensitivity",
        "macro\nspecificity",
        "macro\nF1",
    ];
    Grid { rows: models.iter().map(line).collect(), ..Grid::new(1, header, []) }
}

/// What each band predicted, beside what happened.
pub fn bands(metrics: &Metrics) -> Grid {
    let line = |band: &crate::Band| {
        [
            figure(f64::from(band.up_to)),
            band.rows.to_string(),
            percent(band.predicted),
            percent(band.observed),
        ]
    };
    Grid::new(
        0,
        ["probability up to", "rows", "predicted", "observed"],
        metrics.bands.iter().map(line),
    )
}

/// What a cut-off at the top of each band would do.
pub fn cutoffs(metrics: &Metrics, scorecard: Option<&ScorecardDescription>) -> Grid {
    let member_share = |band: &crate::Band| band.observed * band.share;
    let all_members: f64 = metrics.bands.iter().map(member_share).sum();
    let mut share_below = 0.0;
    let mut members_below = 0.0;
    let mut lines = Vec::new();
    for band in &metrics.bands {
        share_below += band.share;
        members_below += member_share(band);
        lines.push([
            figure(f64::from(band.up_to)),
            scorecard
                .map_or("-".into(), |scorecard| format!("{:.0}", scorecard.points(band.up_to))),
            percent(share_below),
            percent(members_below / share_below),
            percent((1.0 - members_below / all_members).abs()),
        ]);
    }
    let header = match scorecard {
        Some(_) => [
            "approve a risk up to",
            "points from",
            "approved",
            "bad rate among them",
            "bad rows kept out",
        ],
        None => [
            "probability up to",
            "",
            "rows at or below",
            "positive rate among them",
            "positive rows above",
        ],
    };
    Grid::new(0, header, lines).trimmed()
}

/// What the model's own cut-offs decided.
pub fn decisions(decisions: &Decisions) -> Grid {
    let line = |(name, own): (&str, &crate::Decided)| {
        [name.into(), own.rows.to_string(), percent(own.share), percent(own.bad_rate)]
    };
    Grid::new(1, ["decision", "rows", "share", "bad rate"], decisions.each().map(line))
}

/// The groups of one protected column.
pub fn groups(groups: &Groups) -> Grid {
    let line = |group: &crate::Group| {
        let ratio = group.approval_ratio.map_or("-".into(), |ratio| format!("{ratio:.2}"));
        let positive = group.positive_rate.filter(|_| group.approval_rate.is_none());
        [
            group.group.clone(),
            group.rows.to_string(),
            percent(group.approval_rate),
            ratio,
            percent(group.good_not_approved),
            percent(group.bad_approved),
            percent(positive),
            percent(group.error_rate),
        ]
    };
    Grid::new(
        1,
        [
            &groups.column,
            "rows",
            "approved",
            "ratio",
            "good not approved",
            "bad approved",
            "predicted positive",
            "predicted wrongly",
        ],
        groups.groups.iter().map(line),
    )
    .trimmed()
}

/// The score and the `most` fields that moved furthest.
pub fn drift(drift: &Drift, most: usize) -> Grid {
    let line = |movement: &Movement| {
        let change = movement
            .largest_change()
            .filter(|_| movement.has_moved())
            .map_or(String::new(), |bin| {
                format!("{}: from {} to {}", bin.values, percent(bin.training), percent(bin.now))
            });
        [movement.name.clone(), figure(movement.psi), movement.verdict.into(), change]
    };
    Grid::new(
        4,
        ["field", "PSI", "", "largest change"],
        [&drift.score].into_iter().chain(drift.fields.iter().take(most)).map(line),
    )
}

/// What `auto` compared.
pub fn comparison(candidates: &[Candidate]) -> Grid {
    let line = |line: &Candidate| {
        [
            if line.chosen { "*" } else { "" }.into(),
            line.name.clone(),
            figure(line.auc),
            figure(line.log_loss),
            bytes(line.bytes),
        ]
    };
    Grid::new(2, ["", "model", "AUC", "log loss", "size"], candidates.iter().map(line))
}
