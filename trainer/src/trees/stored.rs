//! Reads the trees of a checked model file back, whichever way they are stored.

use scorelet_formats::Unaligned;
use scorelet_formats::trees::{Group, Grove, Node, Trees};

/// A node of a tree, whose root comes first and whose children come after their parents.
#[derive(Clone, Copy)]
pub(crate) enum Stored {
    /// The second child is for bytes above the threshold.
    Split { column: usize, threshold: u8, children: [usize; 2] },
    /// A value, or with several outputs a row of values.
    Leaf(usize),
}

/// Each output's trees.
pub(crate) fn grove(stage: &Grove, file: &[u8]) -> Option<Vec<Vec<Vec<Stored>>>> {
    let (mut data, width) = (stage.data.bytes(file)?, stage.leaf_bytes as usize);
    let mut outputs = vec![Vec::new()];
    for group in stage.groups.read(file)?.iter().map(|group| group.get()) {
        if group == Group::NEXT_OUTPUT {
            outputs.push(Vec::new());
        }
        let (count, splits) = (usize::from(group.trees), data.split_off(..group.split_bytes())?);
        for tree in 0..count {
            let leaves = data.split_off(..group.leaves() / count * width)?;
            let leaf = |leaf: usize| {
                let bytes = leaves[leaf * width..][..width].iter().rev();
                Stored::Leaf(bytes.fold(0, |value, &byte| value << 8 | usize::from(byte)))
            };
            // The node that each leaf is, until a split takes its place.
            let (mut nodes, mut places) = (vec![leaf(0)], [0; Group::MAX_SPLITS + 1]);
            for (split, runs) in splits.chunks_exact(4 * count).enumerate() {
                let [column, threshold, from] = [0, 1, 2].map(|run| runs[run * count + tree]);
                if from != Group::PADDING {
                    let (from, children) = (usize::from(from), [nodes.len(), nodes.len() + 1]);
                    nodes.extend([leaf(from), leaf(split + 1)]);
                    nodes[places[from]] =
                        Stored::Split { column: column.into(), threshold, children };
                    [places[from], places[split + 1]] = children;
                }
            }
            outputs.last_mut()?.push(nodes);
        }
    }
    Some(outputs)
}

pub(crate) fn linked(stage: &Trees, file: &[u8]) -> Option<Vec<Vec<Stored>>> {
    if stage.node_bytes == 4 {
        linked_as::<i32>(stage, file)
    } else {
        linked_as::<i64>(stage, file)
    }
}

fn linked_as<N: Node>(stage: &Trees, file: &[u8]) -> Option<Vec<Vec<Stored>>> {
    let mut nodes: &[Unaligned<N>] = bytemuck::try_cast_slice(stage.nodes.bytes(file)?).ok()?;
    let read = |(index, node): (usize, &Unaligned<N>)| match node.get() {
        leaf if leaf.is_leaf() => Stored::Leaf(leaf.payload()),
        split => Stored::Split {
            column: split.column(),
            threshold: split.threshold(),
            children: [0, 1].map(|child| index + split.step(0) + child),
        },
    };
    let mut trees = Vec::new();
    for root in stage.roots.read(file)?.iter().rev() {
        trees.push(nodes.split_off(root.get() as usize..)?.iter().enumerate().map(read).collect());
    }
    trees.reverse();
    Some(trees)
}
