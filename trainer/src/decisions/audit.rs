//! Points out fields that a lender may not be allowed to use, or that give the answer away.

use crate::distribution::Distribution;
use crate::error::{listed, quoted};
use crate::sample::Sample;
use std::collections::BTreeMap;

const PROTECTED_WORDS: [&str; 7] = ["sex", "age", "race", "dob", "native", "foreign", "caste"];
const PROTECTED_PARTS: [&str; 13] = [
    "gender",
    "ethnic",
    "religio",
    "marital",
    "marriage",
    "married",
    "nationality",
    "citizen",
    "disab",
    "pregnan",
    "birth",
    "sexual",
    "immigra",
];
/// A field is suspect if it alone takes this share off the Brier score of guessing the class rates.
const SUSPECT_SKILL: f64 = 0.7;
const CHECKED_ROWS: usize = 5_000;

fn looks_protected(name: &str) -> bool {
    let name = name.to_lowercase();
    name.split(|letter: char| !letter.is_alphabetic()).any(|word| PROTECTED_WORDS.contains(&word))
        || PROTECTED_PARTS.iter().any(|part| name.contains(part))
}

/// Goodman and Kruskal's tau, with each row left out of its own bin's shares.
fn skill(bins: impl Iterator<Item = usize>, labels: &[u16], chance: f64) -> f64 {
    let mut counts: BTreeMap<usize, BTreeMap<u16, f64>> = BTreeMap::new();
    bins.zip(labels)
        .for_each(|(bin, &label)| *counts.entry(bin).or_default().entry(label).or_default() += 1.0);
    let agreeing = |classes: &BTreeMap<u16, f64>| {
        classes.values().map(|count| count * (count - 1.0)).sum::<f64>()
            / (classes.values().sum::<f64>() - 1.0).max(1.0)
    };
    (counts.values().map(agreeing).sum::<f64>() / labels.len() as f64 - chance) / (1.0 - chance)
}

pub(crate) fn warnings(sample: &Sample) -> Vec<String> {
    let (fields, sample) = (&sample.data.fields, sample.originals().thinned(CHECKED_ROWS));
    let protected: Vec<&str> = fields
        .iter()
        .map(|field| field.name.as_str())
        .filter(|name| looks_protected(name))
        .collect();
    let mut warnings = Vec::new();
    if !protected.is_empty() {
        warnings.push(format!("the model uses what may be protected: {}; --protected COL keeps a column out and compares its groups", listed(protected.into_iter())));
    }
    let (labels, chance) =
        (sample.labels(), sample.priors().iter().map(|prior| prior * prior).sum());
    for (index, (field, distribution)) in
        fields.iter().zip(Distribution::of_fields(&sample)).enumerate()
    {
        let thresholds = distribution.thresholds(64);
        let bin = |&row: &u32| match sample.row(row)[index] {
            value if value.is_nan() => usize::MAX,
            value if field.categories.is_some() => value as usize,
            value => thresholds.partition_point(|&threshold| threshold < value),
        };
        if skill(sample.rows.iter().map(bin), &labels, chance) > SUSPECT_SKILL {
            warnings.push(format!("{} alone predicts the target suspiciously well; if it is not known at the time of the decision, --ignore it", quoted(&field.name)));
        }
    }
    warnings
}
