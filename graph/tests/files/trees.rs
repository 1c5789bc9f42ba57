//! Seeded trees in every layout, and their rounding, against a plain walk.

use crate::floats;
use rand::prelude::*;
use rand::rngs::Xoshiro256PlusPlus as Random;
use scorelet_graph::{
    BinColumn, Child, Cuts, ExactSum, Graph, Range, Split, Stage, Tree, TreeSum, TreeSums,
    TreeVectors,
};
use scorelet_runtime::Model;

/// A graph whose bytes are its fields, for rows of whole numbers from 0 to 255.
fn binned(columns: usize) -> (Graph, Range) {
    let ascending: Vec<f32> = (0..255u8).map(f32::from).collect();
    let cuts = Cuts::Thresholds { ascending, zero_is_missing: false };
    let column = |source| BinColumn { source, cuts: cuts.clone(), missing: 0 };
    let mut graph = Graph::of_numbers(columns);
    let bytes = graph.push(Stage::Bins((0..columns as u32).map(column).collect()));
    (graph, bytes)
}

fn random_rows(random: &mut Random, columns: usize) -> Vec<Vec<f32>> {
    (0..100).map(|_| (0..columns).map(|_| random.random::<u8>().into()).collect()).collect()
}

/// A tree whose leaves hold their own numbers.
fn random_tree(random: &mut Random, splits: u32, columns: usize) -> Tree {
    let split = |index| {
        (random.random_range(0..=index), random.random_range(0..columns as u32), random.random())
    };
    Tree::grown((0..splits).map(split).collect::<Vec<_>>().into_iter())
}

fn walk(tree: &Tree, row: &[f32]) -> u32 {
    let mut node = tree.root;
    loop {
        match node {
            Child::Leaf(number) => return number,
            Child::Split(index) => {
                let split = tree.splits[index as usize];
                let is_above = row[split.column as usize] > f32::from(split.threshold);
                node = split.children[usize::from(is_above)];
            }
        }
    }
}

/// Adds `stage`, and checks its outputs before and after a trip through a file. Returns whether the
/// file holds a grove.
fn check(mut graph: Graph, stage: Stage, rows: &[Vec<f32>], expected: &[Vec<f32>]) -> bool {
    let outputs = graph.push(stage);
    graph.classes = (0..graph.softmax(outputs).len).map(|class| class.to_string()).collect();
    let file = graph.write().unwrap();
    assert_eq!(graph.size(), file.len());
    let (read, layout) = Graph::read_with_layout(&Model::open(&file).unwrap()).unwrap();
    for graph in [graph, read] {
        for (found, expected) in floats(&graph, rows).iter().zip(expected) {
            assert_eq!(outputs.of(found).unwrap(), expected);
        }
    }
    layout.stages[1].is_grove
}

fn check_sums(columns: usize, sums: Vec<TreeSum>, random: &mut Random) -> bool {
    const SCALE: f32 = 1.0 / 1024.0;
    let (graph, input) = binned(columns);
    let rows = random_rows(random, columns);
    let output = |sum: &TreeSum, row: &[f32]| {
        sum.trees.iter().map(|tree| walk(tree, row)).sum::<u32>() as f32 * SCALE + sum.bias
    };
    let outputs = |row: &Vec<f32>| sums.iter().map(|sum| output(sum, row)).collect();
    let expected: Vec<Vec<f32>> = rows.iter().map(outputs).collect();
    check(graph, Stage::TreeSums(TreeSums { input, sums, scale: SCALE }), &rows, &expected)
}

#[test]
fn sums_of_trees_match_a_plain_walk_in_every_layout() {
    // The columns, each output's number of trees, the splits of a tree, and the bits of a leaf.
    let groves = [
        (5, vec![1], 1..=1, 1),
        (5, vec![150], 1..=127, 8),
        (256, vec![70, 0, 3], 1..=127, 16),
        (5, vec![0, 64], 84..=84, 24),
        (5, vec![1, 1], 1..=63, 32),
    ];
    let linked = [
        (257, vec![9], 1..=5, 8),
        (5, vec![40], 0..=2, 1),
        (5, vec![4, 0, 4], 128..=400, 22),
        (5, vec![2], 64..=64, 31),
    ];
    let mut random = Random::seed_from_u64(1);
    for (is_grove, shapes) in [(true, &groves[..]), (false, &linked[..])] {
        for (columns, counts, splits, bits) in shapes.iter().cloned() {
            let mut sums = Vec::new();
            for &count in &counts {
                let mut trees = Vec::new();
                for _ in 0..count {
                    let size = random.random_range(splits.clone());
                    let leaves: Vec<u32> =
                        (0..=size).map(|_| random.random::<u32>() >> (32 - bits)).collect();
                    let tree = random_tree(&mut random, size, columns);
                    trees.push(tree.map_leaves(|leaf| leaves[leaf as usize]));
                }
                sums.push(TreeSum { trees, bias: random.random() });
            }
            assert_eq!(
                check_sums(columns, sums, &mut random),
                is_grove,
                "{counts:?} of {splits:?}"
            );
        }
    }
}

#[test]
fn splits_that_share_children_are_not_copied_for_every_path() {
    let mut random = Random::seed_from_u64(2);
    let count = 100;
    let child = |index: u32| if index < count { Child::Split(index) } else { Child::Leaf(index) };
    let split = |index| Split {
        column: index % 5,
        threshold: random.random(),
        children: [child(index + 1), child(index + 2)],
    };
    let tree = Tree { root: Child::Split(0), splits: (0..count).map(split).collect() };
    assert_eq!(tree.depth(), 100);
    assert!(!check_sums(5, vec![TreeSum { trees: vec![tree], bias: 0.0 }], &mut random));
}

#[test]
fn trees_of_vectors_match_a_plain_walk() {
    let mut random = Random::seed_from_u64(3);
    let (graph, input) = binned(5);
    let rows = random_rows(&mut random, 5);
    let values: Vec<u16> = (0..7 * 3).map(|_| random.random()).collect();
    let trees = [0, 1, 30, 500].map(|splits| random_tree(&mut random, splits, 5));
    let trees = trees.map(|tree| tree.map_leaves(|leaf| leaf % 7)).to_vec();
    let bias = vec![0.5, 1.0, -2.0];
    let output = |row: &[f32], output: usize| {
        let value = |tree| f32::from(values[walk(tree, row) as usize * 3 + output]);
        trees.iter().map(value).sum::<f32>() * 0.25 + bias[output]
    };
    let expected: Vec<Vec<f32>> =
        rows.iter().map(|row| (0..3).map(|index| output(row, index)).collect()).collect();
    let stage = TreeVectors { input, trees, values, scale: 0.25, bias };
    check(graph, Stage::TreeVectors(stage), &rows, &expected);
}

#[test]
fn rounded_leaves_keep_within_their_stated_error() {
    let mut random = Random::seed_from_u64(4);
    for (most_splits, tolerance) in [(9, 1.0), (9, 1e-3), (70, 1e-4), (300, 1e-4), (9, 0.0)] {
        let mut sums = vec![ExactSum { trees: Vec::new(), bias: -3.0 }; 2];
        for tree in 0..60 {
            let splits = random.random_range(0..=most_splits);
            let values = (0..=splits).map(|_| random.random_range(-1.0..1.0)).collect();
            sums[tree % 2].trees.push((random_tree(&mut random, splits, 5), values));
        }
        let (mut graph, input) = binned(5);
        let (stage, bound) = TreeSums::rounded_within(input, sums.clone(), tolerance);
        assert!(bound <= f64::max(tolerance, 2e-5), "{bound} for {tolerance}");
        let outputs = graph.push(Stage::TreeSums(stage));
        let rows = random_rows(&mut random, 5);
        for (row, found) in rows.iter().zip(floats(&graph, &rows)) {
            for (sum, &found) in sums.iter().zip(outputs.of(&found).unwrap()) {
                let leaves =
                    sum.trees.iter().map(|(tree, values)| values[walk(tree, row) as usize]);
                let exact = sum.bias + leaves.sum::<f64>();
                assert!((f64::from(found) - exact).abs() <= bound);
            }
        }
    }
}
