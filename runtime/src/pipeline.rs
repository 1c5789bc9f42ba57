//! Checks a file's fields and stages, and runs rows through them.

use crate::field::{Field, check_fields, has_refused, known_or_other};
use crate::kernels::transpose::transpose;
use crate::kernels::{CheckedStages, Isa, Kernel, Level};
use crate::meter::MeteredFile;
use crate::text::bag;
use crate::workspace::{BLOCK, Frame, Shape};
use crate::{OpenError, ScoreError, stages};
use scorelet_formats::decisions::Usual;
use scorelet_formats::{CategoryField, Directory, List, Stage, Unaligned};

/// A part-filled block costs as much as a full one, which is about this many single rows.
const WORTH_A_BLOCK: usize = 20;

/// The fields and stages of a [`Model`](crate::Model), whatever they end in.
///
/// The trainer gets its encoded inputs from this, so that the encoding exists once.
#[derive(Clone, Copy)]
pub struct Pipeline<'a> {
    fields: List,
    pub(crate) usual: &'a [Unaligned<Usual>],
    /// How many floats the stages start from.
    inputs: usize,
    /// The workspace that a document takes before the stages'.
    text_bytes: usize,
    pub(crate) category_fields: &'a [Unaligned<CategoryField>],
    stages: CheckedStages<'a>,
    /// How many probabilities the last stage gives, or 0 if it is not a softmax.
    pub(crate) probabilities: usize,
    shape: Shape,
    pub(crate) level: Level,
}

/// The values that the stages wrote for some consecutive rows.
///
/// Value `v` of the block's row `r` is at `v * lanes + r`. A row's floats start with its fields.
pub struct Block<'a> {
    /// The batch's rows that this block holds.
    pub rows: core::ops::Range<usize>,
    /// The distance between one row's values.
    pub lanes: usize,
    /// Every float.
    pub floats: &'a [f32],
    /// Every byte.
    pub bytes: &'a [u8],
}

impl<'a> Pipeline<'a> {
    /// Checks the fields and stages of `file`, but not its envelope or its classes.
    ///
    /// # Errors
    /// If they break a rule of the format, or need a feature that this build lacks.
    pub fn open(file: &'a [u8]) -> Result<Self, OpenError> {
        Self::check(&MeteredFile::new(file))
    }

    pub(crate) fn check(file: &MeteredFile<'a>) -> Result<Self, OpenError> {
        let malformed = OpenError::Malformed;
        let bytes = file.unmetered();
        let directory = Directory::read(bytes).ok_or(malformed)?;
        check_fields(file, &directory).ok_or_else(|| file.refusal())?;
        let inputs = input_count(bytes, &directory).ok_or(malformed)?;
        let category_fields = directory.category_fields.read(bytes).ok_or(malformed)?;
        let usual = directory.profile.usual.read(bytes).ok_or(malformed)?;
        let records = directory.stages.bytes(bytes).ok_or(malformed)?;
        let mut written = Shape::default().plus(Shape::floats(inputs)).ok_or(malformed)?;
        let text_bytes = bag::check(file)?;

        // The workspace must hold what the stages write, and at each stage its spare floats too.
        let mut shape = written;
        let mut probabilities = 0;
        let stages = CheckedStages::new(bytes, records, |stage| {
            let needs = stages::check(stage, file, written)?;
            written = written.plus(needs.output).ok_or(malformed)?;
            let peak = written.plus(Shape::floats(needs.spare_floats)).ok_or(malformed)?;
            shape = Shape { floats: shape.floats.max(peak.floats), bytes: peak.bytes };
            let is_softmax = matches!(stage.record(), Stage::Softmax(_));
            probabilities = if is_softmax { needs.output.floats } else { 0 };
            Ok(())
        })?;
        let fields = directory.fields;
        let level = Level::best();
        Ok(Self {
            fields,
            usual,
            inputs,
            text_bytes,
            category_fields,
            stages,
            probabilities,
            shape,
            level,
        })
    }

    #[inline(always)]
    pub(crate) fn file(&self) -> &'a [u8] {
        self.stages.file()
    }

    /// The length of a row.
    pub fn field_count(&self) -> usize {
        self.fields.len()
    }

    /// One field.
    pub fn field(&self, index: usize) -> Option<Field<'a>> {
        Field::read(self.file(), self.fields, self.usual, index)
    }

    /// The smallest workspace. It is the same on every target.
    pub fn workspace_bytes(&self) -> usize {
        self.text_bytes + self.shape.buffer_bytes(1)
    }

    /// The workspace in which batches run fastest.
    pub fn batch_workspace_bytes(&self) -> usize {
        self.shape.buffer_bytes(BLOCK)
    }

    /// Runs `count` rows, which start `stride` values apart, and shows `visit` the results in order.
    ///
    /// # Errors
    /// If `rows` or `workspace` is too short, or a row holds a refused cell.
    pub fn run(
        &self,
        rows: &[f32],
        stride: usize,
        count: usize,
        workspace: &mut [u8],
        visit: &mut dyn FnMut(Block<'_>),
    ) -> Result<(), ScoreError> {
        let fits = |last: usize| last.checked_mul(stride)?.checked_add(self.inputs);
        let needed = count.checked_sub(1).map_or(Some(0), fits);
        if stride < self.inputs || needed.is_none_or(|needed| rows.len() < needed) {
            return Err(ScoreError::Length);
        }
        self.run_rows(Strided { rows, stride }, count, workspace, visit)
    }

    #[inline(always)]
    pub(crate) fn run_rows(
        &self,
        rows: impl Rows,
        count: usize,
        workspace: &mut [u8],
        visit: &mut dyn FnMut(Block<'_>),
    ) -> Result<(), ScoreError> {
        if workspace.len() < self.shape.buffer_bytes(1) {
            return Err(ScoreError::Workspace);
        }
        // With the stages checked and the workspace long enough, nothing else stops a batch.
        let batch = Batch { pipeline: self, rows, count, workspace, visit };
        self.level.run(batch).ok_or(ScoreError::RefusedCell)
    }
}

/// How many floats the stages start from: the fields, or else the outputs of the term bag.
fn input_count(file: &[u8], directory: &Directory) -> Option<usize> {
    let count = match directory.text.read(file)? {
        [] => directory.fields.len(),
        [bag] if directory.fields.is_empty() => bag.get().layer.bias.len(),
        _ => return None,
    };
    (count > 0).then_some(count)
}

/// Where a batch's rows come from.
pub(crate) trait Rows {
    /// Writes these rows to the first lanes of `fields`.
    fn fill<I: Isa, const ROWS: usize>(
        &self,
        isa: I,
        rows: core::ops::Range<usize>,
        fields: &mut [[f32; ROWS]],
    ) -> Option<()>;
}

struct Strided<'a> {
    rows: &'a [f32],
    stride: usize,
}

impl Rows for Strided<'_> {
    #[inline(always)]
    fn fill<I: Isa, const ROWS: usize>(
        &self,
        isa: I,
        rows: core::ops::Range<usize>,
        fields: &mut [[f32; ROWS]],
    ) -> Option<()> {
        // Spare lanes repeat the last row.
        let row =
            |lane: usize| self.rows.get((rows.start + lane).min(rows.end - 1) * self.stride..);
        transpose(isa, row, fields)
    }
}

struct Batch<'a, R> {
    pipeline: &'a Pipeline<'a>,
    rows: R,
    count: usize,
    workspace: &'a mut [u8],
    visit: &'a mut dyn FnMut(Block<'_>),
}

impl<R: Rows> Kernel for Batch<'_, R> {
    type Output = Option<()>;

    #[inline(always)]
    fn run<I: Isa>(mut self, isa: I) -> Option<()> {
        let mut next = 0;
        while I::LANES > 1
            && self.count - next >= WORTH_A_BLOCK
            && self.workspace.len() >= self.pipeline.batch_workspace_bytes()
        {
            let end = self.count.min(next + BLOCK);
            self.block::<I, BLOCK>(isa, next..end)?;
            next = end;
        }
        for row in next..self.count {
            self.block::<I, 1>(isa, row..row + 1)?;
        }
        Some(())
    }
}

impl<R: Rows> Batch<'_, R> {
    #[inline(always)]
    fn block<I: Isa, const ROWS: usize>(
        &mut self,
        isa: I,
        rows: core::ops::Range<usize>,
    ) -> Option<()> {
        let pipeline = self.pipeline;
        let mut frame = Frame::<ROWS>::new(self.workspace, pipeline.shape)?;
        let fields = frame.append_floats(pipeline.inputs)?.output;
        self.rows.fill(isa, rows.clone(), fields)?;
        if has_refused(fields.as_flattened()) {
            return None;
        }
        for category in pipeline.category_fields {
            let CategoryField { field, count } = category.get();
            for value in fields.get_mut(usize::from(field))? {
                *value = known_or_other(*value, count);
            }
        }
        pipeline.stages.try_for_each(
            #[inline(always)]
            |stage| stages::run(isa, stage, &mut frame),
        )?;
        let (floats, bytes) = frame.written()?;
        (self.visit)(Block { rows, lanes: ROWS, floats, bytes });
        Some(())
    }
}
