//! The stages of trees, as ONNX nodes.
//!
//! A later layer of a deep forest splits on an earlier one's outputs, so those must come out to the
//! bit. The ensemble therefore sums the leaves as whole numbers, and other nodes scale them.

use super::Export;
use super::graph::Given;
use crate::foreign::proto::{DOUBLE, FLOAT, INT64};
use crate::trees::stored::{self, Stored};
use scorelet_formats::trees::{Bins, Column, Grove, Trees};
use scorelet_formats::{Range, Unaligned};

/// Floats add whole numbers exactly up to this.
const EXACT: usize = 1 << f32::MANTISSA_DIGITS;

/// One of a row's bytes. `tensor` has it at `place`: as the number itself, or a category's byte.
pub(super) struct Binned<'a> {
    tensor: String,
    place: usize,
    column: Column,
    thresholds: &'a [Unaligned<f32>],
}

/// The attributes of a `TreeEnsembleRegressor`, as they grow.
#[derive(Default)]
struct Table {
    /// Each node's tree, id, feature, true child, false child and whether gaps count as true.
    nodes: Vec<[usize; 6]>,
    thresholds: Vec<f32>,
    /// Each weight's tree, node and target.
    targets: Vec<[usize; 3]>,
    weights: Vec<f32>,
}

impl Export<'_> {
    pub(super) fn bins(&mut self, stage: &Bins) -> Option<()> {
        let columns = self.read(stage.columns);
        let sources = || columns.iter().map(|column| column.source);
        let Some((first, last)) = sources().min().zip(sources().max()) else { return Some(()) };
        let floats = self.range(Range { start: first, len: last + 1 - first });
        let graph = &mut self.graph;
        let mut tensor = graph.columns(&floats, sources().map(|source| source - first));
        if columns.iter().any(|column| column.kind == Column::NONZERO) {
            let limits: Vec<f32> = columns.iter().map(|column| column.gap_limit()).collect();
            let (gap, sizes) = (graph.row(&[f32::NAN]), graph.node("Abs", &[&tensor]));
            let is_present = graph.by("Greater", &sizes, &limits);
            tensor = graph.node("Where", &[&is_present, &tensor, &gap]);
        }
        if !stage.tables.is_empty() {
            tensor = self.look_up(&tensor, &columns, stage.tables.bytes(self.file)?);
        }
        let mut thresholds = stage.thresholds.read(self.file)?;
        for (place, column) in columns.into_iter().enumerate() {
            let len = if column.kind == Column::CATEGORY { 0 } else { column.len.into() };
            let thresholds = thresholds.split_off(..len)?;
            self.bins.push(Binned { tensor: tensor.clone(), place, column, thresholds });
        }
        Some(())
    }

    /// Replaces each category by its byte, and leaves numbers and gaps as they are.
    fn look_up(&mut self, tensor: &str, columns: &[Column], tables: &[u8]) -> String {
        let (mut lows, mut lasts, mut starts, mut start) = (vec![], vec![], vec![], 0);
        for column in columns {
            let is_category = column.kind == Column::CATEGORY;
            lows.push(if is_category { -1.0 } else { f32::INFINITY });
            lasts.push(if is_category { f32::from(column.len - 1) } else { 0.0 });
            starts.push(if is_category { start } else { 0 });
            start += if is_category { i64::from(column.len) } else { 0 };
        }
        let graph = &mut self.graph;
        let (zero, is_category) = (graph.row(&[0.0f32]), graph.by("Greater", tensor, &lows));
        let indices = graph.node("Where", &[&is_category, tensor, &zero]);
        let indices = graph.by("Min", &indices, &lasts);
        let indices = graph.cast(&indices, INT64);
        let indices = graph.by("Add", &indices, &starts);
        let tables = graph.row(&tables.iter().map(|&byte| f32::from(byte)).collect::<Vec<_>>());
        let bytes = graph.node("Gather", &[&tables, &indices]);
        graph.node("Where", &[&is_category, &bytes, tensor])
    }

    pub(super) fn grove(&mut self, stage: &Grove) -> Option<()> {
        let outputs = stored::grove(stage, self.file)?;
        let data = stage.data.bytes(self.file)?;
        let others = bytemuck::pod_collect_to_vec(&data[data.len() - 4 * (outputs.len() - 1)..]);
        let biases = [vec![stage.bias], others].concat();
        for (mut trees, bias) in outputs.into_iter().zip(biases) {
            if trees.is_empty() {
                trees.push(vec![Stored::Leaf(0)]);
            }
            let tensor = self.trees(stage.input, &trees, &[], stage.scale, &[bias])?;
            self.append(tensor, 1);
        }
        Some(())
    }

    pub(super) fn linked(&mut self, stage: &Trees) -> Option<String> {
        let (values, bias) = (self.read(stage.values), self.read(stage.bias));
        self.trees(stage.input, &stored::linked(stage, self.file)?, &values, stage.scale, &bias)
    }

    fn trees(
        &mut self,
        input: Range,
        trees: &[Vec<Stored>],
        values: &[u16],
        scale: f32,
        bias: &[f32],
    ) -> Option<String> {
        let (bins, outputs) = (input.of(&self.bins)?, bias.len());
        let tensor =
            Some(&bins[0].tensor).filter(|first| bins.iter().all(|own| own.tensor == **first))?;
        let value = |payload: usize, output: usize| {
            if outputs == 1 { payload } else { values[payload * outputs + output].into() }
        };
        // Leaves are cut into digits that are small enough to sum exactly, each with its own target.
        let bits = (EXACT / trees.len().max(1)).ilog2() as usize;
        let payloads = trees.iter().flatten().filter_map(|node| match *node {
            Stored::Leaf(payload) => Some(if outputs == 1 { payload } else { u16::MAX.into() }),
            Stored::Split { .. } => None,
        });
        let digits = payloads.max()?.max(1).ilog2() as usize / bits + 1;
        let mut table = Table::default();
        for (tree, nodes) in trees.iter().enumerate() {
            table.add_tree(tree, nodes, bins, |payload, target| {
                let digit = |target| value(payload, target % outputs) >> (target / outputs * bits);
                (target < digits * outputs).then(|| digit(target) & ((1 << bits) - 1))
            });
        }
        let graph = &mut self.graph;
        let mut sums =
            graph.with("TreeEnsembleRegressor", &[tensor], table.attributes(digits * outputs));
        if digits > 1 {
            let mut worth = vec![0.0; digits * outputs * outputs];
            for (target, row) in worth.chunks_mut(outputs).enumerate() {
                row[target % outputs] = (1u64 << (target / outputs * bits)) as f64;
            }
            let (wide, worth) =
                (graph.cast(&sums, DOUBLE), graph.constant(&[digits * outputs, outputs], &worth));
            let whole = graph.node("MatMul", &[&wide, &worth]);
            sums = graph.cast(&whole, FLOAT);
        }
        let scaled = graph.by("Mul", &sums, &[scale]);
        Some(graph.by("Add", &scaled, bias))
    }
}

impl Table {
    /// `weight` gives a leaf's weight for each target in turn, and then `None`.
    fn add_tree(
        &mut self,
        tree: usize,
        nodes: &[Stored],
        bins: &[Binned],
        weight: impl Fn(usize, usize) -> Option<usize>,
    ) {
        // The file's splits share leaves, so each gets copies. A split keeps one id.
        let (mut order, mut ids, mut id) = (vec![0], vec![None; nodes.len()], 0);
        while let Some(&node) = order.get(id) {
            match nodes[node] {
                Stored::Leaf(payload) => {
                    self.nodes.push([tree, id, 0, 0, 0, 0]);
                    self.thresholds.push(0.0);
                    let weights =
                        (0..).map_while(|target| Some((target, weight(payload, target)?)));
                    for (target, weight) in
                        weights.filter(|&(target, weight)| weight > 0 || target == 0)
                    {
                        self.targets.push([tree, id, target]);
                        self.weights.push(weight as f32);
                    }
                }
                Stored::Split { column, threshold, children } => {
                    let [stayed, moved] = children.map(|child| {
                        let known =
                            ids[child].filter(|_| matches!(nodes[child], Stored::Split { .. }));
                        *ids[child].insert(known.unwrap_or_else(|| {
                            order.push(child);
                            order.len() - 1
                        }))
                    });
                    let Binned { place, column, thresholds, .. } = &bins[column];
                    self.nodes.push([
                        tree,
                        id,
                        *place,
                        stayed,
                        moved,
                        usize::from(column.gap <= threshold),
                    ]);
                    self.thresholds.push(match thresholds.get(usize::from(threshold)) {
                        _ if column.kind == Column::CATEGORY => threshold.into(),
                        Some(cut) => cut.get(),
                        None => f32::INFINITY,
                    });
                }
            }
            id += 1;
        }
    }

    fn attributes(self, targets: usize) -> Vec<(&'static str, Given)> {
        fn lists<const N: usize>(
            names: [&'static str; N],
            rows: &[[usize; N]],
        ) -> impl Iterator<Item = (&'static str, Given)> {
            let list =
                |column: usize| Given::Ints(rows.iter().map(|row| row[column] as i64).collect());
            names.into_iter().zip((0..N).map(list))
        }
        // The root is nobody's child, so only a leaf has 0 for one.
        let mode = |node: &[usize; 6]| if node[3] == 0 { "LEAF" } else { "BRANCH_LEQ" }.to_owned();
        let of_nodes = [
            "nodes_treeids",
            "nodes_nodeids",
            "nodes_featureids",
            "nodes_truenodeids",
            "nodes_falsenodeids",
            "nodes_missing_value_tracks_true",
        ];
        let others = [
            ("n_targets", Given::Int(targets as i64)),
            ("nodes_modes", Given::Strings(self.nodes.iter().map(mode).collect())),
            ("nodes_values", Given::Floats(self.thresholds)),
            ("target_weights", Given::Floats(self.weights)),
        ];
        let of_weights = lists(["target_treeids", "target_nodeids", "target_ids"], &self.targets);
        lists(of_nodes, &self.nodes).chain(of_weights).chain(others).collect()
    }
}
