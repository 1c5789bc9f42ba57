//! Reads XGBoost's JSON model, as `save_model("model.json")` writes it.

use super::classifier::{
    Body, Classifier, Input, Link, class_count, damaged, field_count, unsupported,
};
use super::ensemble::{Ensemble, Found, Member, Question, Test, walk};
use super::feature::{Feature, Step};
use super::network::{Layer, Network};
use crate::error::{Error, Result, counted, quoted};
use scorelet_formats::dense::Activation;
use std::collections::BTreeMap;

mod schema;
use schema::{Encoding, Learner, Model, Tree};

pub(super) fn read(text: &str) -> Result<Classifier> {
    let (learner, version) = schema::parse(text)?;
    let parameters = &learner.learner_model_param;
    if parameters.num_target.as_deref().is_some_and(|targets| targets != "1") {
        return Err(unsupported("a model of several targets"));
    }
    let bias = base_margins(&learner)?;
    let mut inputs = inputs(&learner)?;
    let (booster, mut warnings) = (&learner.gradient_booster, Vec::new());
    let model = booster.gbtree.as_ref().map(|inner| &inner.model).or(booster.model.as_ref());
    let body = match (booster.name.as_str(), model) {
        ("gblinear", Some(model)) => Body::Network(linear(model, inputs.len(), &bias)?),
        ("gbtree" | "dart", Some(model)) => {
            name_categories(model, &version, &mut inputs)?;
            let count = trees_used(&learner, model, bias.len(), &mut warnings)?;
            let member = |(index, tree): (usize, &Tree)| {
                let weight = match &booster.weight_drop {
                    Some(weights) => *weights.get(index).ok_or_else(|| short("weight_drop"))?,
                    None => 1.0,
                };
                let output = *model.tree_info.get(index).ok_or_else(|| short("tree_info"))?;
                member(tree, output, bias.len(), weight, &mut inputs)
            };
            let members =
                model.trees[..count].iter().enumerate().map(member).collect::<Result<_>>()?;
            Body::Trees(Ensemble { members, bias })
        }
        (name, _) => return Err(unsupported(format!("the booster {}", quoted(name)))),
    };
    let is_named = !learner.feature_names.is_empty();
    let link = Link::Softmax;
    Ok(Classifier { library: "xgboost", inputs, is_named, classes: None, body, link, warnings })
}

fn short(name: &str) -> Error {
    damaged(format!("{name} is too short"))
}

fn count(text: &str, name: &str) -> Result<usize> {
    text.parse().map_err(|_| damaged(format!("{name} is {}", quoted(text))))
}

/// The logits that the trees add to.
fn base_margins(learner: &Learner) -> Result<Vec<f64>> {
    let parameters = &learner.learner_model_param;
    let outputs = class_count(count(&parameters.num_class, "num_class")?.max(1))?;
    // One number, or from version 3.1 a list with one for each output.
    let scores = parameters.base_score.trim_matches(['[', ']']).split(',');
    let scores: Option<Vec<f64>> =
        scores.map(|score| score.trim().parse::<f32>().ok().map(f64::from)).collect();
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
    let fields = field_count(count(&learner.learner_model_param.num_feature, "num_feature")?)?;
    if ![0, fields].contains(&learner.feature_names.len()) {
        return Err(damaged("feature_names does not match num_feature"));
    }
    let input = |field: usize| Input {
        name: learner.feature_names.get(field).cloned().unwrap_or_else(|| format!("f{field}")),
        // Every split has a side for gaps, and the file does not say whether training saw any.
        expects_gaps: true,
        categories: learner
            .feature_types
            .get(field)
            .filter(|kind| *kind == "c")
            .map(|_| BTreeMap::new()),
    };
    Ok((0..fields).map(input).collect())
}

/// From version 3.1, a model trained on a data frame has its categories' names.
fn name_categories(model: &Model, version: &[u32], inputs: &mut [Input]) -> Result<()> {
    for (Encoding { offsets, values }, input) in model.cats.enc.iter().zip(inputs) {
        let names: Vec<String> = match offsets {
            None => values.iter().map(i64::to_string).collect(),
            Some(offsets) => {
                let bytes: Vec<u8> = values.iter().map(|&byte| byte as u8).collect();
                // These versions count characters where they should count bytes, and cut the names.
                if !bytes.is_ascii() && version < &[3, 3][..] {
                    let field = quoted(&input.name);
                    return Err(unsupported(format!("the category names of field {field}")).help(
                        "XGBoost garbles names outside ASCII when it saves them; rename them and train again",
                    ));
                }
                let name = |ends: &[usize]| {
                    Some(str::from_utf8(bytes.get(ends[0]..ends[1])?).ok()?.into())
                };
                let names: Option<_> = offsets.windows(2).map(name).collect();
                names.ok_or_else(|| damaged("a category's name is not text"))?
            }
        };
        if !names.is_empty() {
            input.categories = Some((0..).zip(names).collect());
        }
    }
    Ok(())
}

/// After early stopping, `XGBClassifier` predicts with the best round's trees and `Booster` with all.
fn trees_used(
    learner: &Learner,
    model: &Model,
    outputs: usize,
    warnings: &mut Vec<String>,
) -> Result<usize> {
    let (all, parameters) = (model.trees.len(), &model.gbtree_model_param);
    if count(&parameters.num_trees, "num_trees")? != all {
        return Err(damaged("some of its trees are missing"));
    }
    let Some(best) = &learner.attributes.best_iteration else { return Ok(all) };
    let rounds = count(best, "best_iteration")?.saturating_add(1);
    let parallel =
        count(parameters.num_parallel_tree.as_deref().unwrap_or("1"), "num_parallel_tree")?;
    let best = (model.iteration_indptr.get(rounds).copied())
        .unwrap_or(rounds.saturating_mul(parallel).saturating_mul(outputs))
        .min(all);
    if best == all {
        Ok(all)
    } else if learner.attributes.scikit_learn.is_some() {
        let rounds = counted(rounds, "round");
        warnings
            .push(format!("kept the {rounds} that early stopping chose, as XGBClassifier does"));
        Ok(best)
    } else {
        warnings.push(format!(
            "kept all {all} trees, as Booster.predict does; for early stopping's best, save booster[:{rounds}]"
        ));
        Ok(all)
    }
}

fn member(
    tree: &Tree,
    output: usize,
    outputs: usize,
    weight: f32,
    inputs: &mut [Input],
) -> Result<Member> {
    let nodes = tree.left_children.len();
    let lengths = [
        tree.right_children.len(),
        tree.split_indices.len(),
        tree.split_conditions.len(),
        tree.default_left.len(),
    ];
    if lengths != [nodes; 4] {
        return Err(damaged("a tree's lists differ in length"));
    }
    let condition = |node: usize| tree.split_conditions[node].unwrap_or(f32::NAN);
    let mut sets = BTreeMap::new();
    let mut rest = &tree.categories[..];
    for (&node, &size) in tree.categories_nodes.iter().zip(&tree.categories_sizes) {
        sets.insert(node, rest.split_off(..size).ok_or_else(|| short("categories"))?);
    }
    let (splits, leaves) = walk(nodes, |node| {
        let children = [tree.left_children[node], tree.right_children[node]];
        if children[0] == -1 {
            return Ok(Found::Leaf);
        }
        let field = tree.split_indices[node];
        let test = match (tree.split_type.get(node), sets.get(&node), inputs.get_mut(field)) {
            // Values below the condition go left.
            (None | Some(0), ..) => {
                Test::Above { cut: condition(node).next_down(), zero_is_gap: false }
            }
            (Some(1), Some(set), Some(input)) => {
                input.add_codes(set.iter().copied());
                Test::Among(set.to_vec())
            }
            _ => return Err(damaged("a split has an unknown type, field or set of categories")),
        };
        let question = Question { field, test, gaps_move: !tree.default_left[node].is_set() };
        Ok(Found::Split(question, children.map(|child| child as usize)))
    })?;

    let width = count(&tree.tree_param.size_leaf_vector, "size_leaf_vector")?.max(1);
    if output >= outputs || width > outputs - output {
        return Err(damaged("a tree adds to a class that it does not have"));
    }
    let mut values = Vec::new();
    for leaf in leaves {
        // From version 3.2 a vector leaf's place stands in for its right child.
        let (all, place) = match &tree.leaf_weights {
            Some(all) => (all, tree.right_children[leaf] as usize),
            None => (&tree.base_weights, leaf),
        };
        match all.chunks_exact(width).nth(place).filter(|_| values.len() < all.len()) {
            _ if width == 1 => values.push(condition(leaf)),
            Some(own) => values.extend(own.iter().map(|value| value.unwrap_or(f32::NAN))),
            None => return Err(short("a tree's list of leaves")),
        }
    }
    let values = values.into_iter().map(|value| f64::from(value) * f64::from(weight)).collect();
    Ok(Member { splits, outputs: output..output + width, values })
}

/// The weights have a row for each field and then one of biases. A gap adds nothing, and every class
/// starts from the first one's base score.
fn linear(model: &Model, fields: usize, base: &[f64]) -> Result<Network> {
    if model.weights.len() != (fields + 1) * base.len() {
        return Err(damaged("the weights do not match num_feature"));
    }
    let mut weights: Vec<f64> = model.weights.iter().map(|&weight| weight.into()).collect();
    let bias = weights.drain(fields * base.len()..).map(|own| own + base[0]).collect();
    let mut features: Vec<Feature> = (0..fields).map(|field| Feature::new(field, None)).collect();
    features.iter_mut().try_for_each(|feature| feature.then(Step::Fill(0.0)))?;
    Ok(Network {
        features,
        layers: vec![Layer { weights, bias, activation: Activation::Identity }],
    })
}
