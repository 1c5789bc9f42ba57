//! The proof that a stage has passed its kernel's validator.
//!
//! The bins, grove and trees kernels follow indices that the file holds, without bounds checks. Each
//! takes a [`Checked`] record, and only this module can make one. A model stores nothing for each
//! stage, so the proof covers the whole list: [`CheckedStages`] exists only once every stage in it
//! has passed, and the bytes that it borrows cannot change, so they decode to the same records again.

use super::{bins, grove, trees};
use crate::OpenError;
use scorelet_formats::trees::{Bins, Grove, Trees};
use scorelet_formats::{Stage, Stages};

/// Without the feature, the three stages are neither validated nor given to their kernels.
const HAS_TREES: bool = cfg!(feature = "trees");

/// A file and its list of stages, all of which have passed their kernels' validators.
#[derive(Clone, Copy)]
pub(crate) struct CheckedStages<'a> {
    file: &'a [u8],
    records: &'a [u8],
    /// Every float that a bins stage reads has an index below this.
    binned_floats: usize,
}

impl<'a> CheckedStages<'a> {
    /// Validates each stage in `records`, and then shows it to `rules`, which may refuse it too.
    #[inline(always)]
    pub fn new(
        file: &'a [u8],
        records: &'a [u8],
        mut rules: impl FnMut(Checked<Stage>) -> Result<(), OpenError>,
    ) -> Result<Self, OpenError> {
        let mut stages = Self { file, records, binned_floats: 0 };
        for record in Stages(records) {
            let record = record?;
            stages.validate(&record).ok_or(OpenError::Malformed)?;
            rules(Checked { record: &record, stages: &stages })?;
        }
        Ok(stages)
    }

    #[inline(always)]
    fn validate(&mut self, record: &Stage) -> Option<()> {
        match record {
            Stage::Bins(record) if HAS_TREES => {
                self.binned_floats = self.binned_floats.max(bins::validate(record, self.file)?);
                Some(())
            }
            Stage::Grove(record) if HAS_TREES => grove::validate(record, self.file),
            Stage::Trees(record) if HAS_TREES => trees::validate(record, self.file),
            // The other kernels compare their slices' lengths on every call.
            _ => Some(()),
        }
    }

    /// The file that the stages' arrays lie in.
    #[inline(always)]
    pub fn file(&self) -> &'a [u8] {
        self.file
    }

    /// Shows each stage to `visit`, until it gives `None`.
    #[inline(always)]
    pub fn try_for_each(&self, mut visit: impl FnMut(Checked<Stage>) -> Option<()>) -> Option<()> {
        for record in Stages(self.records) {
            visit(Checked { record: &record.ok()?, stages: self })?;
        }
        Some(())
    }
}

/// A stage's record that has passed its kernel's validator, with the file that it passed in.
#[derive(Clone, Copy)]
pub(crate) struct Checked<'a, T> {
    record: &'a T,
    stages: &'a CheckedStages<'a>,
}

impl<'a, T> Checked<'a, T> {
    #[inline(always)]
    pub fn record(&self) -> &'a T {
        self.record
    }

    #[inline(always)]
    pub fn file(&self) -> &'a [u8] {
        self.stages.file
    }
}

impl<'a> Checked<'a, Stage> {
    /// The same stage, if it is a bins stage.
    #[inline(always)]
    pub fn bins(self) -> Option<Checked<'a, Bins>> {
        let Stage::Bins(record) = self.record else { return None };
        HAS_TREES.then_some(Checked { record, stages: self.stages })
    }

    /// The same stage, if it is a grove.
    #[inline(always)]
    pub fn grove(self) -> Option<Checked<'a, Grove>> {
        let Stage::Grove(record) = self.record else { return None };
        HAS_TREES.then_some(Checked { record, stages: self.stages })
    }

    /// The same stage, if it holds linked trees.
    #[inline(always)]
    pub fn trees(self) -> Option<Checked<'a, Trees>> {
        let Stage::Trees(record) = self.record else { return None };
        HAS_TREES.then_some(Checked { record, stages: self.stages })
    }
}

impl Checked<'_, Bins> {
    /// Every float that this or an earlier bins stage reads has an index below this.
    #[inline(always)]
    pub fn binned_floats(&self) -> usize {
        self.stages.binned_floats
    }
}

#[cfg(all(test, feature = "trees"))]
mod tests {
    extern crate std;

    use super::*;
    use crate::kernels::Scalar;
    use bytemuck::Zeroable;
    use scorelet_formats::trees::{Column, Node};
    use scorelet_formats::{Array, Range};
    use std::vec::Vec;

    /// Whether `stage`, whose arrays lie in `arrays`, passes its validator and then runs on `values`
    /// floats and bytes. None of opening's other rules is applied.
    fn runs(stage: Stage, arrays: &[u8], values: usize) -> bool {
        let file = [arrays, &[0; 64]].concat();
        let (tag, record) = stage.encode();
        let records = [&[tag, record.len() as u8], record].concat();
        let Ok(stages) = CheckedStages::new(&file, &records, |_| Ok(())) else { return false };
        let floats: Vec<[f32; 1]> = std::vec![[0.0]; values];
        let bytes: Vec<[u8; 1]> = std::vec![[0]; values];
        let run = |stage: Checked<Stage>| match stage.record() {
            Stage::Bins(_) => stage.bins()?.bin(Scalar, &floats, &mut [[0]]),
            Stage::Grove(_) => stage.grove()?.add_leaves(Scalar, &bytes, &mut [[0]]).map(drop),
            _ => stage.trees()?.walk(Scalar, &bytes, |_, _| {}),
        };
        stages.try_for_each(run).is_some()
    }

    #[test]
    fn bins_read_only_the_floats_that_they_are_given() {
        let stage = Stage::Bins(Bins { columns: Array::new(0, 1), ..Bins::zeroed() });
        let column = Column { source: 4, ..Column::zeroed() };
        assert!(runs(stage, bytemuck::bytes_of(&column), 5));
        assert!(!runs(stage, bytemuck::bytes_of(&column), 4));
        assert!(!runs(stage, bytemuck::bytes_of(&Column { len: 1, ..column }), 5));
    }

    #[test]
    fn a_grove_reads_only_the_bytes_that_it_is_given() {
        let stage = Stage::Grove(Grove {
            input: Range { start: 2, len: 3 },
            groups: Array::new(0, 1),
            data: Array::new(2, 6),
            leaf_bytes: 1,
            ..Grove::zeroed()
        });
        // One group of one tree, its only split, and its two leaves.
        let arrays = |column, next| [1, 1, column, 0, 0, next, 7, 9];
        assert!(runs(stage, &arrays(2, 0), 5));
        assert!(!runs(stage, &arrays(2, 0), 4));
        assert!(!runs(stage, &arrays(3, 0), 5));
        assert!(!runs(stage, &arrays(2, 1), 5));
    }

    #[test]
    fn linked_trees_read_only_the_bytes_that_they_are_given() {
        let stage = Stage::Trees(Trees {
            input: Range { start: 2, len: 3 },
            roots: Array::new(0, 1),
            nodes: Array::new(4, 12),
            node_bytes: 4,
            bias: Array::new(0, 1),
            ..Trees::zeroed()
        });
        // The root's index, a split, and its two leaves.
        let arrays = |column, distance| -> [u8; 16] {
            let words = [Some(0), i32::split(column, 0, distance), i32::leaf(7), i32::leaf(9)];
            bytemuck::cast(words.map(Option::unwrap))
        };
        assert!(runs(stage, &arrays(2, 1), 5));
        assert!(!runs(stage, &arrays(2, 1), 4));
        assert!(!runs(stage, &arrays(3, 1), 5));
        assert!(!runs(stage, &arrays(2, 2), 5));
    }
}
