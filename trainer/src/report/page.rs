//! The report: one page with no scripts, which fetches nothing.

use super::chart::{Bars, Lines};
use super::findings::{Finding, findings};
use super::{Grid, Subject, figure, grids};
use crate::Metrics;
use askama::Template;

/// The most classes, and the most fields, that are drawn or listed.
const MOST_SHOWN: usize = 30;
const ROC_AXES: [&str; 2] = ["False positive rate", "True positive rate"];

enum Block {
    Text(String),
    Grid(String, Grid),
    Charts(Vec<Lines>),
    Bars(Bars),
}

#[derive(Template)]
#[template(path = "report.html")]
struct Page<'a> {
    target: &'a str,
    data: &'a str,
    findings: Vec<Finding>,
    sections: Vec<(&'static str, Vec<Block>)>,
}

fn text(text: &str) -> Block {
    Block::Text(text.into())
}

fn grid(caption: &str, grid: Grid) -> Block {
    Block::Grid(caption.into(), grid)
}

/// A model's ROC curve: its positive class's, or the mean of its classes' at each false positive rate.
fn roc(metrics: &Metrics) -> Vec<[f64; 2]> {
    if let Some(class) =
        metrics.classes.iter().find(|class| Some(&class.label) == metrics.positive.as_ref())
    {
        return class.roc.clone();
    }
    let height = |curve: &[[f64; 2]], x: f64| match curve.iter().position(|point| point[0] <= x) {
        Some(place @ 1..) => {
            let [x1, y1] = curve[place - 1];
            let [x0, y0] = curve[place];
            y0 + (y1 - y0) * (x - x0) / (x1 - x0)
        }
        _ => 1.0,
    };
    let curves: Vec<&[[f64; 2]]> = metrics
        .classes
        .iter()
        .map(|class| &class.roc[..])
        .filter(|curve| !curve.is_empty())
        .collect();
    let point = |step: u8| (f64::from(step) / 100.0).powi(2);
    let mean = |x: f64| {
        [x, curves.iter().map(|curve| height(curve, x)).sum::<f64>() / curves.len().max(1) as f64]
    };
    [[0.0; 2]].into_iter().chain((0..=100).map(point).map(mean)).collect()
}

fn ranking(named: &[(String, &Metrics)], challenger: &str) -> Vec<Block> {
    let label = |name: &str, auc| format!("{name}: AUC {}", figure(auc));
    let models: Vec<_> =
        named.iter().map(|(name, metrics)| (label(name, metrics.auc), roc(metrics))).collect();
    let classes: Vec<_> = named[0]
        .1
        .classes
        .iter()
        .filter(|class| class.auc.is_some())
        .take(MOST_SHOWN)
        .map(|class| (label(&class.label, class.auc), class.roc.clone()))
        .collect();
    let mut charts = Lines::of("ROC curve by model", ROC_AXES, &models, false);
    charts.extend(Lines::of(
        &format!("ROC curve by class, for {}", named[0].0),
        ROC_AXES,
        &classes,
        false,
    ));
    vec![
        Block::Text(format!(
            "AUC is the chance that a case of a class outscores one outside it, and Gini is twice that less 1. KS is the widest gap between two classes' cumulative shares. Brackets hold 95% intervals. {challenger}"
        )),
        grid("", grids::ranking(named)),
        Block::Charts(charts),
    ]
}

fn calibration(named: &[(String, &Metrics)]) -> Vec<Block> {
    let lines: Vec<_> = named
        .iter()
        .map(|(name, metrics)| {
            (
                name.clone(),
                metrics.bands.iter().map(|band| [band.predicted, band.observed]).collect(),
            )
        })
        .collect();
    vec![
        text(
            "Cases are sorted by probability into ten equal bands. In a calibrated model each band's observed rate is its mean probability, so its point lies on the diagonal.",
        ),
        Block::Charts(Lines::of(
            "Calibration by band",
            ["Predicted rate", "Observed rate"],
            &lines,
            true,
        )),
        grid(&named[0].0, grids::bands(named[0].1)),
    ]
}

fn cutoffs(Subject { description, metrics, .. }: &Subject) -> Vec<Block> {
    let scorecard = description.scorecard.as_ref();
    let mut blocks = Vec::new();
    if let Some(rule) = scorecard.and_then(grids::rule) {
        blocks.push(Block::Text(format!(
            "The rule in the model is to {rule}. \
             An applicant with a field unlike training's is never approved."
        )));
    }
    if let Some(decisions) = &metrics.decisions {
        blocks.push(grid("What the rule decided", grids::decisions(decisions)));
    }
    if metrics.positive.is_some() {
        blocks.push(grid("What other cut-offs would do", grids::cutoffs(metrics, scorecard)));
    }
    blocks
}

fn inputs(Subject { description, trained, .. }: &Subject) -> Vec<Block> {
    if let Some(text) = &description.text {
        return vec![grid("Each class's weightiest words", grids::keywords(text))];
    }
    let shares: Vec<_> = grids::by_importance(description)
        .iter()
        .take(MOST_SHOWN)
        .map(|field| (field.name.as_str(), field.importance))
        .collect();
    let mut blocks = vec![
        text(
            "A field's importance is its share of how far the probabilities move when it is shuffled among training rows. It says what the model leans on, not what causes the outcome.",
        ),
        Block::Bars(Bars::of("Field importance", "Share of the movement", &shares)),
    ];
    let unused = trained
        .iter()
        .flat_map(|trained| trained.unused())
        .map(|(column, reason)| [column.into(), reason.into()]);
    blocks.extend(
        Some(Grid::new(2, ["column", "why"], unused))
            .filter(|unused| !unused.rows.is_empty())
            .map(|unused| grid("Columns left out", unused)),
    );
    blocks
}

fn origin(Subject { description, trained, .. }: &&Subject) -> Vec<Block> {
    let mut facts = grids::facts(description);
    if let Some(trained) = trained {
        let own = [
            ("shape", trained.summary.clone()),
            ("training rows", trained.training_rows.to_string()),
            ("calibration", trained.calibration.unwrap_or("none").into()),
        ];
        facts.rows.splice(
            1..1,
            own.into_iter()
                .chain(trained.tuned.as_ref().map(|tuned| ("tuning", tuned.to_string())))
                .map(|(name, value)| vec![name.into(), value]),
        );
    }
    let comparison =
        trained.iter().filter(|trained| !trained.comparison.is_empty()).map(|trained| {
            grid(
                "Compared on folds of the training rows; * was kept",
                grids::comparison(&trained.comparison),
            )
        });
    [grid("", facts)].into_iter().chain(comparison).collect()
}

/// The report on one model, or on several that were tested on the same rows of `data`.
///
/// # Panics
/// If there is no subject.
pub fn page(data: &str, subjects: &[Subject]) -> String {
    let auc = |subject: &Subject| subject.metrics.auc.unwrap_or(0.0);
    let mut subjects: Vec<&Subject> = subjects.iter().collect();
    subjects.sort_by(|a, b| auc(b).total_cmp(&auc(a)));
    let best = subjects[0];
    let models: Vec<(String, &Metrics)> = subjects
        .iter()
        .map(|subject| (subject.description.model.clone(), subject.metrics))
        .collect();
    let challenger = best.metrics.challenger.as_deref();
    let mut with_challenger = models.clone();
    with_challenger.extend(challenger.map(|challenger| ("logistic challenger".into(), challenger)));

    let mut sections = vec![
        ("Ranking", ranking(&with_challenger, challenger_method(best))),
        ("Predicted classes", predicted_classes(&models)),
        ("Calibration", calibration(&with_challenger)),
        ("Cut-offs", cutoffs(best)),
        ("What the model leans on", inputs(best)),
        ("Groups", groups(best)),
        ("Drift", drift(best.metrics)),
        ("Footprint and origin", subjects.iter().flat_map(origin).collect()),
    ];
    sections.retain(|(_, blocks)| !blocks.is_empty());
    let findings = findings(&subjects, challenger);
    Page { target: &best.description.target, data, findings, sections }.to_string()
}

fn challenger_method(subject: &Subject) -> &'static str {
    match (&subject.metrics.challenger, subject.trained) {
        (None, _) => "",
        (_, Some(_)) => {
            "The challenger is a logistic regression fitted on the same training rows. For a table, cross-validation chose whether it takes each number as it is, as its rank or piecewise."
        }
        (_, None) => {
            "The challenger is a logistic regression, cross-validated in five folds on these very rows. It takes each number as it is, as its rank or piecewise, whichever did best."
        }
    }
}

fn predicted_classes(models: &[(String, &Metrics)]) -> Vec<Block> {
    let rates = match models {
        [(_, metrics)] => grids::classes(metrics),
        _ => grids::rates(models),
    };
    let mut blocks = vec![grid("", rates)];
    for (name, metrics) in models {
        let caption = format!("Confusion matrix of {name}");
        blocks.extend(grids::confusion(metrics).map(|confusion| grid(&caption, confusion)));
    }
    blocks
}

fn groups(Subject { description, metrics, .. }: &Subject) -> Vec<Block> {
    let mut blocks: Vec<Block> =
        metrics.groups.iter().map(|groups| grid("", grids::groups(groups))).collect();
    if !blocks.is_empty() {
        blocks.push(text(
            "A ratio is a group's approval rate over the highest of any group with 30 rows or more. \
             Approval rates need a bad class.",
        ));
    } else if description.text.is_none() {
        blocks.push(text("No protected column was named, so no groups were compared."));
    }
    blocks
}

fn drift(metrics: &Metrics) -> Vec<Block> {
    let Some(drift) = &metrics.drift else { return Vec::new() };
    let explanation = "The population stability index (PSI) compares these rows with the training rows. \
                       Under 0.1 is usually read as stable, and over 0.25 as shifted. A field has moved only if a test finds that chance does not explain its index.";
    vec![text(explanation), grid("", grids::drift(drift, MOST_SHOWN))]
}
