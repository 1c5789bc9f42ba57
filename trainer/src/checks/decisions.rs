//! What became of each test row, and what a model's cut-offs decided in all.

use crate::numeric::Targets;
use scorelet_runtime::Decision;
use serde::Serialize;

/// What the cut-offs decided.
#[derive(Clone, Debug, Serialize)]
pub struct Decisions {
    /// The rows approved.
    pub approve: Decided,
    /// Those referred.
    pub refer: Decided,
    /// Those declined.
    pub decline: Decided,
    /// How many of the referred had a field unlike training's.
    pub unusual: usize,
}

/// The rows that got one decision.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Decided {
    /// How many.
    pub rows: usize,
    /// How many of them were bad.
    pub bad: usize,
    /// Their share of all rows' weight.
    pub share: f64,
    /// The bad rows' share of their weight, if there are any rows.
    pub bad_rate: Option<f64>,
}

/// What a model made of one labelled row.
pub(crate) struct RowOutcome {
    pub is_wrong: bool,
    /// Whether it was predicted to be of the positive class, if there is one.
    pub is_positive: Option<bool>,
    /// Whether it is of the bad class, if there is one.
    pub is_bad: Option<bool>,
    /// Without cut-offs, a row that is predicted good counts as approved.
    pub is_approved: Option<bool>,
    pub decision: Option<Decision>,
    /// Whether it was referred with a field unlike training's.
    pub is_unusual: bool,
}

/// Of the weight of the `rows` for which `answer` has one, the share for which it is yes.
pub(super) fn weighted_share(
    rows: &[usize],
    targets: &Targets,
    answer: impl Fn(usize) -> Option<bool>,
) -> Option<f64> {
    let mut asked = 0.0;
    let mut yes = 0.0;
    for &row in rows {
        if let Some(is_yes) = answer(row) {
            asked += targets.weight(row);
            yes += targets.weight(row) * f64::from(is_yes);
        }
    }
    (asked > 0.0).then(|| yes / asked)
}

impl Decisions {
    /// There are none if the model has no cut-offs.
    pub(crate) fn new(outcomes: &[RowOutcome], targets: &Targets) -> Option<Self> {
        outcomes.first()?.decision?;
        let decided = |decision: Decision| {
            let is_decided = |row: usize| outcomes[row].decision == Some(decision);
            let rows: Vec<usize> = (0..outcomes.len()).filter(|&row| is_decided(row)).collect();
            Decided {
                rows: rows.len(),
                bad: rows.iter().filter(|&&row| outcomes[row].is_bad == Some(true)).count(),
                share: targets.mean(|row| is_decided(row).into()),
                bad_rate: weighted_share(&rows, targets, |row| outcomes[row].is_bad),
            }
        };
        Some(Self {
            approve: decided(Decision::Approve),
            refer: decided(Decision::Refer),
            decline: decided(Decision::Decline),
            unusual: outcomes.iter().filter(|outcome| outcome.is_unusual).count(),
        })
    }

    /// Each decision's name and rows.
    pub fn each(&self) -> [(&'static str, &Decided); 3] {
        [
            (Decision::Approve.name(), &self.approve),
            (Decision::Refer.name(), &self.refer),
            (Decision::Decline.name(), &self.decline),
        ]
    }
}
