//! Warnings about the training rows: fields that a lender may not be allowed to use or that give the
//! answer away, and weights that leave few rows to learn from.

use crate::error::{Remedy, Warning, listed, quoted};
use crate::features::Distribution;
use crate::numeric::Targets;
use crate::samples::Sample;
use rustc_hash::FxHashMap;

/// Whole words, and parts of words, that make a field's name look protected.
const PROTECTED_WORDS: &str = "sex age race dob native foreign caste";
const PROTECTED_PARTS: &str = "gender ethnic religio marital marriage married nationality citizen disab pregnan birth sexual immigra";
/// A field is suspect if it alone takes this share off the Brier score of guessing the class rates.
const SUSPECT_SKILL: f64 = 0.7;
const CHECKED_ROWS: usize = 5_000;
const CHECKED_BINS: usize = 64;
/// Weights are worth a warning if half of their sum lies in under one row in this many.
const FEW_HEAVY_ROWS: usize = 10;

pub(crate) fn warnings(sample: &Sample) -> Vec<Warning> {
    let mut warnings: Vec<Warning> = protected_fields(sample).into_iter().collect();
    warnings.extend(leaking_fields(&sample.thinned(CHECKED_ROWS)));
    warnings.extend(concentrated_weights(&sample.targets()));
    warnings
}

fn looks_protected(name: &str) -> bool {
    let name = name.to_lowercase();
    let mut words = name.split(|letter: char| !letter.is_alphabetic());
    words.any(|word| PROTECTED_WORDS.split(' ').any(|protected| protected == word))
        || PROTECTED_PARTS.split(' ').any(|part| name.contains(part))
}

fn protected_fields(sample: &Sample) -> Option<Warning> {
    let names = sample.fields().iter().map(|field| field.name.as_str());
    let protected: Vec<&str> = names.filter(|name| looks_protected(name)).collect();
    if protected.is_empty() {
        return None;
    }
    let message =
        format!("the model uses what may be protected: {}", listed(protected.into_iter()));
    Some(Warning::new(message).with_remedy(Remedy::ProtectColumn))
}

fn leaking_fields(sample: &Sample) -> Vec<Warning> {
    let targets = sample.targets();
    let mut warnings = Vec::new();
    for (index, distribution) in Distribution::of_fields(sample).into_iter().enumerate() {
        let field = &sample.fields()[index];
        let thresholds = distribution.thresholds(CHECKED_BINS);
        let bin = |value: f32| match value {
            _ if value.is_nan() => usize::MAX,
            _ if field.is_category() => value as usize,
            _ => thresholds.partition_point(|&threshold| threshold < value),
        };
        if skill(&sample.column(index).map(bin).collect::<Vec<_>>(), &targets) > SUSPECT_SKILL {
            let message =
                format!("{} alone predicts the target suspiciously well", quoted(&field.name));
            warnings.push(Warning::new(message).with_remedy(Remedy::IgnoreLeak));
        }
    }
    warnings
}

/// Goodman and Kruskal's tau, with each customer left out of the shares of its own bin.
fn skill(bins: &[usize], targets: &Targets) -> f64 {
    // A row adds to its bin and to its class within it, both in all and for its customer.
    let keys = |row: usize| {
        let class = Some(targets.class(row));
        let customer = Some(targets.group(row));
        [(None, None), (None, customer), (class, None), (class, customer)]
            .map(|part| (bins[row], part))
    };
    let mut weights: FxHashMap<_, f64> = FxHashMap::default();
    for row in 0..bins.len() {
        for key in keys(row) {
            *weights.entry(key).or_default() += targets.weight(row);
        }
    }
    let agreement = targets.mean(|row| {
        let [bin, own_bin, class, own_class] = keys(row).map(|key| weights[&key]);
        if bin > own_bin { (class - own_class) / (bin - own_bin) } else { 0.0 }
    });
    let by_chance: f64 = targets.priors().iter().map(|prior| prior * prior).sum();
    (agreement - by_chance) / (1.0 - by_chance)
}

fn concentrated_weights(targets: &Targets) -> Option<Warning> {
    let mut weights = targets.weights()?.to_vec();
    weights.sort_unstable_by(|a, b| b.total_cmp(a));
    let half = targets.total_weight() / 2.0;
    let mut passed = 0.0;
    let mut heavy_rows = 0;
    while passed < half {
        passed += f64::from(weights[heavy_rows]);
        heavy_rows += 1;
    }
    let rows = targets.len();
    let worth = targets.effective_rows();
    (FEW_HEAVY_ROWS * heavy_rows < rows).then(|| {
        Warning::new(format!(
            "half of the weight lies in {heavy_rows} of the {rows} training rows, so they are worth only about {worth:.0} equal rows"
        ))
    })
}
