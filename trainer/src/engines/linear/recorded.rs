//! The small table on which scikit-learn's outputs were recorded for the tests.

use crate::numeric::{Inputs, Objective, Targets};

pub(super) struct Recorded {
    values: Vec<f32>,
    pub targets: Targets,
}

impl Recorded {
    pub fn new() -> Self {
        let class = |row: i16| [0, 0, 0, 1, 1, 2][row as usize % 6];
        let values = |row: i16| {
            let shared = row * 7 % 5;
            [
                shared + 2 * class(row),
                row * 3 % 4 + shared - class(row),
                row % 7 + 3 * (class(row) % 2),
            ]
        };
        Self {
            values: (0..120).flat_map(values).map(f32::from).collect(),
            targets: Targets::new(
                Objective::of_classes(3),
                (0..120).map(|row| class(row) as u16).collect(),
            ),
        }
    }

    /// With each column taken from its range to [0, 1].
    pub fn scaled(mut self) -> Self {
        let ranges = [(0.0, 8.0), (-1.0, 7.0), (0.0, 9.0)];
        for (value, (low, high)) in self.values.iter_mut().zip(ranges.iter().cycle()) {
            *value = (*value - low) / (high - low);
        }
        self
    }
}

impl Inputs for Recorded {
    fn width(&self) -> usize {
        3
    }

    fn fill(&self, rows: &[u32], inputs: &mut Vec<f32>) {
        *inputs =
            rows.iter().flat_map(|&row| &self.values[3 * row as usize..][..3]).copied().collect();
    }
}
