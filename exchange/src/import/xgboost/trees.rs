//! Reads the trees of XGBoost's `gbtree` and `dart` boosters.

use super::schema::{Learner, Model, Tree, parse_count};
use crate::error::{Error, Result, damaged};
use crate::import::ensemble::{Condition, Ensemble, SourceNode, SourceTree, Test, TreeShape};
use crate::import::input::Input;
use std::collections::BTreeMap;

fn too_short(list: &str) -> Error {
    damaged(format!("{list} is too short"))
}

pub(super) fn read(
    learner: &Learner,
    model: &Model,
    bias: Vec<f64>,
    inputs: &mut [Input],
    warnings: &mut Vec<String>,
) -> Result<Ensemble> {
    let count = trees_used(learner, model, bias.len(), warnings)?;
    let dart_weights = model.weight_drop.as_ref().or(learner.gradient_booster.weight_drop.as_ref());
    let mut trees = Vec::new();
    for (index, tree) in model.trees[..count].iter().enumerate() {
        let weight = match dart_weights {
            Some(weights) => *weights.get(index).ok_or_else(|| too_short("weight_drop"))?,
            None => 1.0,
        };
        let first_output = *model.tree_info.get(index).ok_or_else(|| too_short("tree_info"))?;
        let shape = read_shape(tree, inputs)?;
        let width = parse_count(&tree.tree_param.size_leaf_vector, "size_leaf_vector")?.max(1);
        if first_output >= bias.len() || width > bias.len() - first_output {
            return Err(damaged("a tree adds to a class that it does not have"));
        }
        let values = leaf_values(tree, &shape.leaf_nodes, width)?;
        trees.push(SourceTree {
            splits: shape.splits,
            outputs: first_output..first_output + width,
            values: values.into_iter().map(|value| f64::from(value) * f64::from(weight)).collect(),
        });
    }
    Ok(Ensemble { trees, bias })
}

/// After early stopping, `XGBClassifier` predicts with the best round's trees and `Booster` with all.
fn trees_used(
    learner: &Learner,
    model: &Model,
    outputs: usize,
    warnings: &mut Vec<String>,
) -> Result<usize> {
    let all = model.trees.len();
    let parameters = &model.gbtree_model_param;
    if parse_count(&parameters.num_trees, "num_trees")? != all {
        return Err(damaged("some of its trees are missing"));
    }
    let Some(best_iteration) = &learner.attributes.best_iteration else { return Ok(all) };
    let rounds = parse_count(best_iteration, "best_iteration")?.saturating_add(1);
    let parallel =
        parse_count(parameters.num_parallel_tree.as_deref().unwrap_or("1"), "num_parallel_tree")?;
    let in_full_rounds = rounds.saturating_mul(parallel).saturating_mul(outputs);
    let best = model.iteration_indptr.get(rounds).copied().unwrap_or(in_full_rounds);
    if best >= all {
        Ok(all)
    } else if learner.attributes.scikit_learn.is_some() {
        let noun = if rounds == 1 { "round" } else { "rounds" };
        warnings.push(format!(
            "kept the {rounds} {noun} that early stopping chose, as XGBClassifier does"
        ));
        Ok(best)
    } else {
        warnings.push(format!(
            "kept all {all} trees, as Booster.predict does; for early stopping's best, save booster[:{rounds}]"
        ));
        Ok(all)
    }
}

/// A split's threshold, or the value of a leaf that has only one.
fn split_condition(tree: &Tree, node: usize) -> f32 {
    tree.split_conditions[node].unwrap_or(f32::NAN)
}

/// The codes that go right at each node that splits on a category.
fn category_sets(tree: &Tree) -> Result<BTreeMap<usize, &[u32]>> {
    let mut sets = BTreeMap::new();
    let mut rest = &tree.categories[..];
    for (&node, &size) in tree.categories_nodes.iter().zip(&tree.categories_sizes) {
        let set = rest.split_off(..size).ok_or_else(|| too_short("categories"))?;
        sets.insert(node, set);
    }
    Ok(sets)
}

/// Reads a tree's splits, and gives the inputs the category codes that they mention.
fn read_shape(tree: &Tree, inputs: &mut [Input]) -> Result<TreeShape> {
    let node_count = tree.left_children.len();
    let lengths = [
        tree.right_children.len(),
        tree.split_indices.len(),
        tree.split_conditions.len(),
        tree.default_left.len(),
    ];
    if lengths != [node_count; 4] {
        return Err(damaged("a tree's lists differ in length"));
    }
    let sets = category_sets(tree)?;
    TreeShape::walk(node_count, |node| {
        if tree.left_children[node] == -1 {
            return Ok(SourceNode::Leaf);
        }
        let field = tree.split_indices[node];
        let test = match (tree.split_type.get(node), sets.get(&node), inputs.get_mut(field)) {
            // Only values strictly below the condition go left.
            (None | Some(0), ..) => Test::Above {
                threshold: split_condition(tree, node).next_down(),
                zero_is_missing: false,
            },
            (Some(1), Some(set), Some(input)) => {
                input.add_codes(set.iter().copied());
                Test::Among(set.to_vec())
            }
            _ => return Err(damaged("a split has an unknown type, field or set of categories")),
        };
        let missing_goes_right = !tree.default_left[node].is_set();
        Ok(SourceNode::Split {
            condition: Condition { field, test, missing_goes_right },
            left: tree.left_children[node] as usize,
            right: tree.right_children[node] as usize,
        })
    })
}

/// The `width` values of each leaf.
fn leaf_values(tree: &Tree, leaf_nodes: &[usize], width: usize) -> Result<Vec<f32>> {
    if width == 1 {
        return Ok(leaf_nodes.iter().map(|&node| split_condition(tree, node)).collect());
    }
    let mut values = Vec::new();
    for &node in leaf_nodes {
        // From version 3.2 vector leaves have a list of their own, and a leaf's place in it stands
        // in for its right child.
        let (vectors, place) = match &tree.leaf_weights {
            Some(vectors) => (vectors, tree.right_children[node] as usize),
            None => (&tree.base_weights, node),
        };
        // Leaves may not come to more than the list holds, as they would if they shared a vector.
        let vector =
            vectors.chunks_exact(width).nth(place).filter(|_| values.len() < vectors.len());
        let vector = vector.ok_or_else(|| too_short("a tree's list of leaves"))?;
        values.extend(vector.iter().map(|value| value.unwrap_or(f32::NAN)));
    }
    Ok(values)
}
