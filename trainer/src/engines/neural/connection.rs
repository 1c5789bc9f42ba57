//! What a layer's weights are applied to: all of a row, windows of it, or a soft tree's leaves.

/// How a row becomes the inputs of a layer that has `inputs` rows of weights.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Connection {
    /// As it is.
    Whole,
    /// As `count` windows, of which the last ends the row. The layer gives outputs for each.
    Windows { start: usize, step: usize, count: usize },
    /// As the gates of a tree, level by level. An input is the share that reaches one leaf.
    Paths,
}

/// Fills `reach` with each node's share. The root is node 1, and node `n` has children `2n` and `2n + 1`.
fn descend(gates: &[f32], reach: &mut [f32]) {
    reach[1] = 1.0;
    for (node, gate) in (1..).zip(gates) {
        let second = reach[node] * gate;
        // A long path of shut gates would give subnormal numbers, which many processors take slowly.
        let second = if second < 1e-12 { 0.0 } else { second };
        reach[2 * node] = reach[node] - second;
        reach[2 * node + 1] = second;
    }
}

impl Connection {
    /// How many times the layer is applied to a row.
    pub fn windows(self) -> usize {
        if let Self::Windows { count, .. } = self { count } else { 1 }
    }

    fn row_width(self, inputs: usize) -> usize {
        match self {
            Self::Whole => inputs,
            Self::Windows { start, step, count } => start + (count - 1) * step + inputs,
            Self::Paths => inputs - 1,
        }
    }

    /// The layer's inputs, which are put in `read` unless they are the rows themselves.
    pub(super) fn forward<'a>(
        self,
        rows: &'a [f32],
        inputs: usize,
        read: &'a mut Vec<f32>,
    ) -> &'a [f32] {
        read.clear();
        let each_row = rows.chunks_exact(self.row_width(inputs));
        match self {
            Self::Whole => return rows,
            Self::Windows { start, step, .. } => each_row
                .flat_map(|row| row[start..].windows(inputs).step_by(step))
                .for_each(|window| read.extend_from_slice(window)),
            Self::Paths => {
                let mut reach = vec![0.0; 2 * inputs];
                for gates in each_row {
                    descend(gates, &mut reach);
                    read.extend_from_slice(&reach[inputs..]);
                }
            }
        }
        read
    }

    /// Turns `deltas`, the loss's derivatives by the layer's inputs, into those by the rows.
    /// `spare` is any buffer.
    #[inline(always)]
    pub(super) fn backward(
        self,
        rows: &[f32],
        inputs: usize,
        deltas: &mut Vec<f32>,
        spare: &mut Vec<f32>,
    ) {
        if self == Self::Whole {
            return;
        }
        std::mem::swap(deltas, spare);
        deltas.clear();
        deltas.resize(rows.len(), 0.0);
        let width = self.row_width(inputs);
        let pairs = deltas.chunks_exact_mut(width).zip(spare.chunks_exact(self.windows() * inputs));
        if let Self::Windows { start, step, .. } = self {
            for (row, windows) in pairs {
                for (index, window) in windows.chunks_exact(inputs).enumerate() {
                    for (sum, delta) in row[start + index * step..].iter_mut().zip(window) {
                        *sum += delta;
                    }
                }
            }
            return;
        }
        let mut reach = vec![0.0; 2 * inputs];
        let mut below = vec![0.0; 2 * inputs];
        for ((row, leaves), gates) in pairs.zip(rows.chunks_exact(width)) {
            descend(gates, &mut reach);
            below[inputs..].copy_from_slice(leaves);
            for node in (1..inputs).rev() {
                let difference = below[2 * node + 1] - below[2 * node];
                row[node - 1] = reach[node] * difference;
                below[node] = below[2 * node] + gates[node - 1] * difference;
            }
        }
    }
}
