//! What tuning may try for each learner. Those of the deep-forest paper's four are the paper's.

/// The values of one setting.
#[derive(Clone, Copy)]
pub(super) enum Values {
    /// One of these.
    Listed(&'static [&'static str]),
    /// Evenly between two numbers.
    Linear(f64, f64),
    /// Evenly between their logarithms.
    Logarithmic(f64, f64),
}

use crate::Learner;
use Values::{Linear, Listed, Logarithmic};

type Space = Vec<(&'static str, Values)>;

const NUMBERS: (&str, Values) = ("numbers", Listed(&["minmax", "quantile", "piecewise"]));
const RATE: (&str, Values) = ("rate", Logarithmic(1e-4, 1e-2));
const SMALL_BATCHES: (&str, Values) = ("batch", Listed(&["32", "64", "128"]));
const MIN_LEAF: (&str, Values) = ("min-leaf", Listed(&["1", "2", "5", "10", "20", "50", "100"]));

const STOP_WORDS: (&str, Values) = ("stop-words", Listed(&["0", "10", "30", "100", "300"]));

pub(super) fn space(learner: &Learner) -> Space {
    let dropout = ("dropout", Linear(0.0, 0.6));
    match learner.name() {
        "svm" if learner.is_for_documents => vec![STOP_WORDS, ("cost", Logarithmic(0.05, 20.0))],
        "logistic" if learner.is_for_documents => {
            vec![STOP_WORDS, dropout, ("rate", Logarithmic(0.5, 16.0))]
        }
        "mlp" if learner.is_for_documents => vec![
            STOP_WORDS,
            dropout,
            ("rate", Logarithmic(0.05, 2.0)),
            ("hidden", Listed(&["8", "16", "32"])),
        ],
        "logistic" => vec![NUMBERS, ("penalty", Logarithmic(1e-2, 1e3))],
        "lda" => vec![NUMBERS, ("shrinkage", Logarithmic(1e-4, 1.0))],
        "knn" => vec![
            ("neighbours", Listed(&["1", "3", "5", "9", "15", "25"])),
            ("centres", Listed(&["128", "256", "512", "1024"])),
        ],
        "svm" => vec![
            ("kernel", Listed(&["linear", "rbf"])),
            ("cost", Logarithmic(1e-2, 1e2)),
            ("gamma", Logarithmic(1e-2, 1e1)),
        ],
        "mlp" => vec![
            ("hidden", Listed(&["32", "100", "100,85", "200,100"])),
            ("dropout", Linear(0.0, 0.5)),
            ("decay", Logarithmic(1e-6, 1e-2)),
            RATE,
        ],
        "cart" => vec![("depth", Listed(&["3", "5", "8", "12", "20"])), MIN_LEAF],
        "forest" => vec![
            ("kind", Listed(&["random", "extra"])),
            ("features", Logarithmic(0.05, 1.0)),
            MIN_LEAF,
        ],
        "deep-forest" => vec![
            ("trees", Listed(&["100", "200", "300"])),
            ("depth", Listed(&["5", "10", "15"])),
            ("min-leaf", Listed(&["1", "2", "5"])),
            ("layers", Listed(&["2", "3", "4"])),
        ],
        "boost" => vec![
            ("leaves", Listed(&["4", "8", "16", "31", "63"])),
            ("rate", Logarithmic(0.02, 0.3)),
            ("penalty", Logarithmic(0.1, 100.0)),
            ("features", Logarithmic(0.1, 1.0)),
            MIN_LEAF,
        ],
        "ndt" => vec![
            ("depth", Listed(&["3", "4", "5", "6", "7"])),
            ("hidden", Listed(&["32", "64", "128"])),
            ("batch", Listed(&["64", "128", "256"])),
            ("dropout", Linear(0.1, 0.5)),
            RATE,
        ],
        "node" => vec![
            ("layers", Listed(&["2", "3", "4"])),
            ("trees", Listed(&["128", "256", "512"])),
            ("depth", Listed(&["4", "6", "8"])),
            SMALL_BATCHES,
            ("dropout", Linear(0.1, 0.4)),
            RATE,
        ],
        "tbcnn" => vec![
            ("hidden", Listed(&["64", "128", "256"])),
            SMALL_BATCHES,
            ("dropout", Linear(0.1, 0.5)),
            RATE,
        ],
        name if name.starts_with("ssae-") => vec![
            ("hidden", Listed(&["50,40", "100,85", "200,100"])),
            ("sparsity", Logarithmic(0.02, 0.3)),
            ("beta", Logarithmic(0.1, 10.0)),
            ("dropout", Linear(0.0, 0.5)),
            RATE,
        ],
        _ => Vec::new(),
    }
}

impl Values {
    /// The range that the search works in.
    pub fn range(self) -> [f64; 2] {
        match self {
            Listed(values) => [0.0, values.len() as f64],
            Linear(low, high) => [low, high],
            Logarithmic(low, high) => [low.ln(), high.ln()],
        }
    }

    /// The setting for a point of that range, to three digits.
    pub fn at(self, point: f64) -> String {
        let number = match self {
            Listed(values) => return values[point as usize].into(),
            Linear(..) => point,
            Logarithmic(..) => point.exp(),
        };
        format!("{number:.2e}").parse().unwrap_or(number).to_string()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_learner_but_auto_takes_both_ends_of_its_space() {
        let named = |name| Learner::named(name).unwrap();
        let all = Learner::names()
            .map(named)
            .chain(Learner::names_for_documents().map(|name| named(name).for_documents().unwrap()));
        for learner in all.filter(|learner| learner.name() != "auto") {
            assert!(!space(&learner).is_empty(), "{learner:?}");
            for (key, values) in space(&learner) {
                for point in [values.range()[0], values.range()[1].next_down()] {
                    learner.clone().with(key, &values.at(point)).unwrap();
                }
            }
        }
    }
}
