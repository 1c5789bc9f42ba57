//! What tuning chooses by.

use crate::numeric::Targets;
use crate::numeric::confusion::Confusion;
use crate::numeric::losses::{auc, log_loss};

/// What tuning chooses by.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Metric {
    /// The highest AUC.
    Auc,
    /// The highest accuracy.
    Accuracy,
    /// The highest macro F1.
    F1,
    /// The lowest log loss.
    LogLoss,
}

impl Metric {
    /// Each metric and its name.
    pub const NAMES: [(&'static str, Self); 4] = [
        ("auc", Self::Auc),
        ("accuracy", Self::Accuracy),
        ("f1", Self::F1),
        ("log-loss", Self::LogLoss),
    ];

    pub(super) fn name(self) -> &'static str {
        Self::NAMES[self as usize].0
    }

    /// The figure, negated where more is better.
    pub(crate) fn loss(self, probabilities: &[f32], targets: &Targets) -> f64 {
        let confusion = || Confusion::new(probabilities, targets, &[]);
        match self {
            Self::Auc => -auc(probabilities, targets).unwrap_or(0.5),
            Self::Accuracy => -confusion().accuracy(),
            Self::F1 => -confusion().macro_average().f1,
            Self::LogLoss => log_loss(probabilities, targets),
        }
    }
}
