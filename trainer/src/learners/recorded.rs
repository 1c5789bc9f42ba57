//! The small table on which scikit-learn's outputs were recorded for the tests.

use crate::encoding::Inputs;
use crate::sample::Data;

pub(super) struct Recorded(pub Data);

impl Recorded {
    pub fn new() -> Self {
        let class = |row: i16| [0, 0, 0, 1, 1, 2][row as usize % 6];
        let values = |row: i16| {
            let (shared, class) = (row * 7 % 5, class(row));
            [shared + 2 * class, row * 3 % 4 + shared - class, row % 7 + 3 * (class % 2)]
        };
        Self(Data {
            parents: Vec::new(),
            fields: vec![Default::default(); 3],
            values: (0..120).flat_map(values).map(f32::from).collect(),
            labels: (0..120).map(|row| class(row) as u16).collect(),
            classes: 3,
        })
    }

    /// With each column taken from its range to [0, 1].
    pub fn scaled(mut self) -> Self {
        let ranges = [(0.0, 8.0), (-1.0, 7.0), (0.0, 9.0)];
        for (value, (low, high)) in self.0.values.iter_mut().zip(ranges.iter().cycle()) {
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
            rows.iter().flat_map(|&row| &self.0.values[3 * row as usize..][..3]).copied().collect();
    }
}
