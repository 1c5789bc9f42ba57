//! Reads XGBoost's JSON model, as `save_model("model.json")` writes it.

mod schema;
mod trees;
pub(super) mod ubjson;

use super::classifier::{Classifier, Estimator, Link, check_class_count, check_field_count};
use super::doubt::Doubt;
use super::feature::{Feature, Step};
use super::input::Input;
use super::input::json_name;
use super::network::{Network, SourceLayer};
use crate::error::{Result, damaged, quoted, unknown, unsupported};
use schema::{Encoding, Learner, Model, parse_count};
use std::collections::BTreeMap;

pub(super) fn read(text: &str) -> Result<Classifier> {
    let schema::File { learner, version } = schema::parse(text)?;
    if learner.learner_model_param.num_target.as_deref().is_some_and(|targets| targets != "1") {
        return Err(unsupported("a model of several targets"));
    }
    let bias = base_margins(&learner)?;
    let class_count = bias.len().max(2);
    if let Some(member) = learner.objective.others.keys().find(|key| !key.ends_with("_param")) {
        return Err(unknown("member", member));
    }
    let mut inputs = inputs(&learner)?;
    let mut warnings = Vec::new();
    let booster = &learner.gradient_booster;
    let model = booster.gbtree.as_ref().map(|inner| &inner.model).or(booster.model.as_ref());
    let estimator = match (booster.name.as_str(), model) {
        ("gblinear", Some(model)) => Estimator::Network(linear(model, inputs.len(), &bias)?),
        ("gbtree" | "dart", Some(model)) => {
            name_categories(model, &version, &mut inputs)?;
            let trees = trees::read(&learner, model, bias, &mut inputs, &mut warnings)?;
            // A data frame has field names. Its categories were positions, and an array's were values.
            if model.cats.enc.is_empty()
                && version[..] < [3, 1][..]
                && !learner.feature_names.is_empty()
            {
                for input in inputs.iter_mut().filter(|input| input.categories.is_some()) {
                    input.doubt = Some(Doubt::Unnamed);
                }
            }
            Estimator::Trees(trees)
        }
        (name, _) => return Err(unsupported(format!("the booster {}", quoted(name)))),
    };
    let wrapper = learner.attributes.wrapper()?;
    let labels = wrapper.classes.filter(|classes| classes.len() == class_count);
    Ok(Classifier {
        library: "xgboost",
        is_named: !learner.feature_names.is_empty(),
        warnings,
        inputs,
        missing: wrapper.missing.map(|missing| missing as f32),
        labels: labels.map(|classes| classes.iter().map(json_name).collect()),
        estimator,
        link: Link::Softmax,
    })
}

/// The logits that the trees add to.
fn base_margins(learner: &Learner) -> Result<Vec<f64>> {
    let parameters = &learner.learner_model_param;
    let outputs = check_class_count(parse_count(&parameters.num_class, "num_class")?.max(1))?;
    // The base score is one number, or from version 3.1 a list with one for each output.
    let words = parameters.base_score.trim_matches(['[', ']']).split(',');
    let scores: Option<Vec<f64>> =
        words.map(|score| score.trim().parse::<f32>().ok().map(f64::from)).collect();
    let scores = scores
        .filter(|scores| scores.len() == 1 || scores.len() == outputs)
        .ok_or_else(|| damaged(format!("base_score is {}", quoted(&parameters.base_score))))?;
    match (learner.objective.name.as_str(), outputs) {
        ("binary:logistic" | "reg:logistic", 1) => Ok(vec![(scores[0] / (1.0 - scores[0])).ln()]),
        ("multi:softprob" | "multi:softmax", 2..) => Ok(scores.repeat(outputs / scores.len())),
        (name, _) => Err(unsupported(format!("the objective {}", quoted(name))).help(
            "Scorelet imports binary:logistic, reg:logistic, multi:softprob and multi:softmax",
        )),
    }
}

fn inputs(learner: &Learner) -> Result<Vec<Input>> {
    let count = parse_count(&learner.learner_model_param.num_feature, "num_feature")?;
    check_field_count(count)?;
    if ![0, count].contains(&learner.feature_names.len()) {
        return Err(damaged("feature_names does not match num_feature"));
    }
    let is_unknown =
        |kind: &&String| !["float", "int", "q", "i", "c", "categorical"].contains(&kind.as_str());
    if let Some(kind) = learner.feature_types.iter().find(is_unknown) {
        return Err(unknown("feature type", kind));
    }
    let input = |field: usize| {
        let kind = learner.feature_types.get(field).map_or("float", String::as_str);
        Input {
            name: learner.feature_names.get(field).cloned().unwrap_or_else(|| format!("f{field}")),
            // Every split has a side for missing values, and the file does not say whether training saw any.
            expects_missing: true,
            categories: ["c", "categorical"].contains(&kind).then(BTreeMap::new),
            has_truth_values: kind == "i",
            ..Input::default()
        }
    };
    Ok((0..count).map(input).collect())
}

/// From version 3.1, a model trained on a data frame has its categories' names.
fn name_categories(model: &Model, version: &[u32], inputs: &mut [Input]) -> Result<()> {
    for (encoding, input) in model.cats.enc.iter().zip(inputs) {
        let is_ascii = encoding.values.iter().all(|byte| (0..128).contains(byte));
        match &encoding.offsets {
            // These versions count characters where they should count bytes, and so cut the names.
            Some(offsets) if !is_ascii && version < &[3, 4][..] => {
                input.doubt = Some(Doubt::Garbled(offsets.len().saturating_sub(1)));
            }
            _ if encoding.values.is_empty() => {}
            _ => input.categories = Some((0..).zip(category_names(encoding)?).collect()),
        }
    }
    Ok(())
}

fn category_names(encoding: &Encoding) -> Result<Vec<String>> {
    let Some(offsets) = &encoding.offsets else {
        return Ok(encoding.values.iter().map(i64::to_string).collect());
    };
    let bytes: Vec<u8> = encoding.values.iter().map(|&byte| byte as u8).collect();
    let name = |ends: &[usize]| Some(str::from_utf8(bytes.get(ends[0]..ends[1])?).ok()?.into());
    let names: Option<Vec<String>> = offsets.windows(2).map(name).collect();
    names.ok_or_else(|| damaged("a category's name is not text"))
}

/// The weights have a row for each field and then one of biases. A missing value adds nothing, and
/// every class starts from the first one's base margin.
fn linear(model: &Model, field_count: usize, base_margins: &[f64]) -> Result<Network> {
    let outputs = base_margins.len();
    if model.weights.len() != (field_count + 1) * outputs {
        return Err(damaged("the weights do not match num_feature"));
    }
    let (weights, bias) = model.weights.split_at(field_count * outputs);
    let weights = weights.iter().map(|&weight| f64::from(weight)).collect();
    let bias = bias.iter().map(|&bias| f64::from(bias) + base_margins[0]).collect();
    let mut features = Vec::new();
    for field in 0..field_count {
        let mut feature = Feature::new(field, None);
        feature.push(Step::Impute(0.0))?;
        features.push(feature);
    }
    Ok(Network { features, layers: vec![SourceLayer::linear(weights, bias)] })
}
