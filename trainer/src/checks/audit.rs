//! Warnings about the training rows: fields that a lender may not be allowed to use, that give the
//! answer away or that seem to hold codes, and weights that leave few rows to learn from.

use crate::error::{Remedy, Warning, listed, quoted};
use crate::features::Distribution;
use crate::features::likely_codes::code_text;
use crate::numeric::Targets;
use crate::samples::table::name_words;
use crate::samples::{Field, Sample};
use rayon::prelude::*;
use scorelet_runtime::Model;
use std::cmp::Reverse;

/// Whole words, and parts of words, that make a field's name look protected.
const PROTECTED_WORDS: &str = "sex male female age race dob native foreign caste";
const PROTECTED_PARTS: &str = "gender ethnic religio marital marriage married nationality citizen disab pregnan birth sexual immigra";
/// The same for a field that says where someone lives, which often stands in for their ethnicity.
const PLACE_WORDS: &str = "zip zipcode plz cep pincode tract";
const PLACE_PARTS: &str = "postcode post_code postal postleitzahl neighbourhood neighborhood";
/// More fields with likely codes than this share one warning.
const MOST_CODE_WARNINGS: usize = 3;
/// A field is suspect if it alone takes this share off the Brier score of guessing the class rates.
const SUSPECT_SKILL: f64 = 0.7;
/// A model of credit risk that ranks better than this has seldom done so honestly.
const SUSPECT_AUC: f64 = 0.99;
const CHECKED_ROWS: usize = 5_000;
const CHECKED_BINS: usize = 64;
/// Weights are worth a warning if half of their sum lies in under one row in this many.
const FEW_HEAVY_ROWS: usize = 10;

pub(crate) fn warnings(sample: &Sample) -> Vec<Warning> {
    let mut warnings: Vec<Warning> = protected_fields(sample).into_iter().collect();
    warnings.extend(stand_in_fields(sample));
    warnings.extend(likely_codes(sample.fields()));
    warnings.extend(leaking_fields(&sample.thinned(CHECKED_ROWS)));
    warnings.extend(concentrated_weights(&sample.targets()));
    warnings
}

/// The fields whose names have one of `words`, or hold one of `parts`, as a list.
fn fields_named(sample: &Sample, words: &str, parts: &str) -> Option<String> {
    let is_named = |name: &&str| {
        let own = name_words(name);
        let name = own.join("_");
        own.iter().any(|word| words.split(' ').any(|listed| listed == word))
            || parts.split(' ').any(|part| name.contains(part))
    };
    let names = sample.fields().iter().map(|field| field.name.as_str());
    let named: Vec<&str> = names.filter(is_named).collect();
    (!named.is_empty()).then(|| listed(named.into_iter()))
}

fn protected_fields(sample: &Sample) -> Option<Warning> {
    let names = fields_named(sample, PROTECTED_WORDS, PROTECTED_PARTS)?;
    let message = format!("the model uses what may be protected: {names}");
    Some(Warning::new(message).with_remedy(Remedy::ProtectColumn))
}

fn stand_in_fields(sample: &Sample) -> Option<Warning> {
    let names = fields_named(sample, PLACE_WORDS, PLACE_PARTS)?;
    let message = format!(
        "the model uses a likely stand-in for protected fields, such as ethnicity: {names}"
    );
    Some(Warning::new(message).with_remedy(Remedy::ProtectColumn))
}

fn likely_codes(fields: &[Field]) -> Vec<Warning> {
    let fields: Vec<&Field> = fields.iter().filter(|own| !own.likely_codes.is_empty()).collect();
    let written =
        |codes: &[f32]| codes.iter().map(|&code| code_text(code)).collect::<Vec<_>>().join(",");
    let warning = |field: &&Field| {
        let codes = written(&field.likely_codes);
        let name = quoted(&field.name);
        let message = format!("{name} has what may be special codes and not amounts: {codes}");
        Warning::new(message)
            .with_remedy(Remedy::DeclareCodes { column: field.name.clone(), codes })
    };
    let (first, others) = fields.split_at(fields.len().min(MOST_CODE_WARNINGS));
    let mut warnings: Vec<Warning> = first.iter().map(warning).collect();
    if !others.is_empty() {
        let each = |own: &&Field| format!("{} ({})", quoted(&own.name), written(&own.likely_codes));
        let list = others.iter().map(each).collect::<Vec<_>>().join(", ");
        warnings
            .push(Warning::new(format!("there may be special codes in these fields too: {list}")));
    }
    warnings
}

fn leaking_fields(sample: &Sample) -> Vec<Warning> {
    let targets = sample.targets();
    let rows = targets.rows_by_customer();
    let customers: Vec<&[usize]> =
        rows.chunk_by(|&a, &b| targets.group(a) == targets.group(b)).collect();
    let warning = |(index, distribution): (usize, Distribution)| {
        let field = &sample.fields()[index];
        let thresholds = distribution.thresholds(CHECKED_BINS);
        let bin = |value: f32| match value {
            _ if field.without_code(value).is_nan() => 0,
            _ if field.is_category() => 1 + value as usize,
            _ => 1 + thresholds.partition_point(|&threshold| threshold < value),
        };
        let bins: Vec<usize> = sample.column(index).map(bin).collect();
        (skill(&bins, &customers, &targets) > SUSPECT_SKILL).then(|| {
            let message =
                format!("{} alone predicts the target suspiciously well", quoted(&field.name));
            Warning::new(message).with_remedy(Remedy::IgnoreLeak)
        })
    };
    Distribution::of_fields(sample).into_par_iter().enumerate().filter_map(warning).collect()
}

/// Several columns from after the outcome may give it away together, though none does so alone.
pub(crate) fn suspiciously_good(model: &Model, test_auc: Option<f64>) -> Option<Warning> {
    let auc = test_auc.filter(|&auc| auc > SUSPECT_AUC && model.policy().is_some())?;
    let mut fields: Vec<_> = model.fields().zip(model.importance()).collect();
    fields.sort_by_key(|&(_, importance)| Reverse(importance));
    let leading = listed(fields.iter().take(3).map(|(field, _)| field.name()));
    let message = format!(
        "a test AUC of {auc:.4} is so high that the outcome may leak into the fields; \
         the model leans most on {leading}"
    );
    Some(Warning::new(message).with_remedy(Remedy::IgnoreLeak))
}

/// The rows in each bin of a field.
struct BinTotals<'a> {
    /// Each row's bin.
    bins: &'a [usize],
    targets: &'a Targets,
    weights: Vec<f64>,
    /// The weight of each class, bin by bin.
    class_weights: Vec<f64>,
}

impl BinTotals<'_> {
    fn cell(&self, row: usize) -> usize {
        self.bins[row] * self.targets.classes() + self.targets.class(row)
    }

    /// Adds these rows, or with a `sign` of -1 takes them out.
    fn add(&mut self, rows: &[usize], sign: f64) {
        for &row in rows {
            let cell = self.cell(row);
            self.weights[self.bins[row]] += sign * self.targets.weight(row);
            self.class_weights[cell] += sign * self.targets.weight(row);
        }
    }

    /// The share of a row's class in its bin, or 0 if the bin holds nothing but rounding errors.
    fn share(&self, row: usize) -> f64 {
        let weight = self.weights[self.bins[row]];
        if weight > 1e-9 { self.class_weights[self.cell(row)] / weight } else { 0.0 }
    }
}

/// Goodman and Kruskal's tau, with each customer's rows left out of the shares that judge them.
fn skill(bins: &[usize], customers: &[&[usize]], targets: &Targets) -> f64 {
    let count = bins.iter().max().map_or(0, |highest| highest + 1);
    let class_weights = vec![0.0; count * targets.classes()];
    let mut totals = BinTotals { bins, targets, weights: vec![0.0; count], class_weights };
    customers.iter().for_each(|rows| totals.add(rows, 1.0));
    let mut agreement = 0.0;
    for rows in customers {
        totals.add(rows, -1.0);
        agreement += rows.iter().map(|&row| targets.weight(row) * totals.share(row)).sum::<f64>();
        totals.add(rows, 1.0);
    }
    let by_chance: f64 = targets.priors().iter().map(|prior| prior * prior).sum();
    (agreement / targets.total_weight() - by_chance) / (1.0 - by_chance)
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
