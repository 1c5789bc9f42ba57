//! An opened model, and scoring with it.

use crate::field::has_refused;
use crate::meter::MeteredFile;
use crate::{Field, Level, OpenError, Pipeline, ScoreError, self_test};
use scorelet_formats::{About, Directory, List, Version, envelope};

/// Rounding leaves the sum of even a thousand probabilities nearer to 1 than this.
const SUM_TOLERANCE: f32 = 1e-3;

/// A checked view of a model file. It is small, `Copy`, and serves any number of threads.
///
/// A row holds one `f32` per field: the number, a category's index, or NaN for a missing value.
#[derive(Clone, Copy)]
pub struct Model<'a> {
    pub(crate) pipeline: Pipeline<'a>,
    classes: List,
}

impl<'a> Model<'a> {
    /// Checks all of `file` and borrows it. A signature is allowed but not verified.
    /// The time that this takes is at most in proportion to the length of `file`.
    ///
    /// # Errors
    /// If the bytes are not a whole, valid model that this build can score.
    pub fn open(file: &'a [u8]) -> Result<Self, OpenError> {
        Self::open_body(envelope::open(file)?.body)
    }

    pub(crate) fn open_body(body: &'a [u8]) -> Result<Self, OpenError> {
        let file = MeteredFile::new(body);
        Self::check(Pipeline::check(&file)?, &file).ok_or_else(|| file.refusal())
    }

    fn check(pipeline: Pipeline<'a>, metered: &MeteredFile) -> Option<Self> {
        let file = pipeline.file();
        let directory = &Directory::read(file)?;
        let model = Self { pipeline, classes: directory.classes };
        let about: About = directory.about.get(file, 0)?;
        let valid = pipeline.probabilities > 0
            && model.class_count() == pipeline.probabilities
            && about.positive.is_none_or(|class| (class as usize) < model.class_count())
            && directory.importance.read(file)?.len() == model.field_count()
            && directory.workspace_bytes as usize == model.workspace_bytes()
            && self_test::cases(&model).is_some();
        metered.check_strings(directory.classes)?;
        metered.check_strings(directory.origin)?;
        model.check_policy(directory)?;
        model.check_profile(directory)?;
        valid.then_some(model)
    }

    /// The same model, scored with the kernels of `level`. The bits do not change.
    #[must_use]
    pub fn with_level(mut self, level: Level) -> Self {
        self.pipeline.level = level;
        self
    }

    /// The kernels in use: by default the best that the processor has.
    pub fn level(&self) -> Level {
        self.pipeline.level
    }

    /// The length of a row.
    pub fn field_count(&self) -> usize {
        self.pipeline.field_count()
    }

    /// One field.
    pub fn field(&self, index: usize) -> Option<Field<'a>> {
        self.pipeline.field(index)
    }

    /// The fields, in the order of a row.
    pub fn fields(&self) -> impl Iterator<Item = Field<'a>> + use<'a> {
        let model = *self;
        (0..).map_while(move |index| model.field(index))
    }

    /// How many probabilities a row gets.
    pub fn class_count(&self) -> usize {
        self.classes.len()
    }

    /// The label of one class.
    pub fn class(&self, index: usize) -> Option<&'a str> {
        self.classes.get(self.body(), index)
    }

    /// The labels, in the order of the probabilities.
    pub fn classes(&self) -> impl Iterator<Item = &'a str> + use<'a> {
        let model = *self;
        (0..).map_while(move |index| model.class(index))
    }

    /// How much each field moves the score, out of 65,535.
    pub fn importance(&self) -> impl Iterator<Item = u16> + use<'a> {
        let stored = self.directory().ok().and_then(|own| own.importance.read(self.body()));
        stored.unwrap_or_default().iter().map(|importance| importance.get())
    }

    /// What the model predicts, and which learner fitted it.
    pub fn about(&self) -> About<'a> {
        let about =
            Directory::read(self.body()).and_then(|directory| directory.about.get(self.body(), 0));
        about.unwrap_or(About { target: "", learner: "", positive: None })
    }

    /// The version of Scorelet that made the model, the hash of its data, and its options.
    pub fn origin(&self) -> Option<[&'a str; 3]> {
        let line = |line| self.directory().ok()?.origin.get(self.body(), line);
        Some([line(0)?, line(1)?, line(2)?])
    }

    #[inline]
    pub(crate) fn directory(&self) -> Result<Directory, ScoreError> {
        Directory::read(self.body()).ok_or(ScoreError::Length)
    }

    /// Refuses a row or probabilities of the wrong length.
    #[inline]
    pub(crate) fn check_lengths(
        &self,
        row: &[f32],
        probabilities: &[f32],
    ) -> Result<(), ScoreError> {
        let fits = row.len() == self.field_count() && probabilities.len() == self.class_count();
        if fits { Ok(()) } else { Err(ScoreError::Length) }
    }

    /// Refuses rows and probabilities that cannot have come from scoring.
    pub(crate) fn check_scored(
        &self,
        rows: &[f32],
        probabilities: &[f32],
    ) -> Result<(), ScoreError> {
        if has_refused(rows) {
            Err(ScoreError::RefusedCell)
        } else if probabilities.chunks(self.class_count().max(1)).all(are_probabilities) {
            Ok(())
        } else {
            Err(ScoreError::NotProbabilities)
        }
    }

    /// The file's format version, which settles how it matches text, decides and gives reasons.
    #[inline]
    pub fn version(&self) -> Version {
        Version::of(self.body())
    }

    /// Names this model in a log. Signing does not change it.
    pub fn fingerprint(&self) -> [u8; 16] {
        Directory::read(self.body()).map_or([0; 16], |directory| directory.fingerprint)
    }

    /// The file without its signature.
    pub fn body(&self) -> &'a [u8] {
        self.pipeline.file()
    }

    /// The smallest workspace, at any address. It is the same on every target.
    pub fn workspace_bytes(&self) -> usize {
        self.pipeline.workspace_bytes()
    }

    /// The workspace in which batches run fastest.
    pub fn batch_workspace_bytes(&self) -> usize {
        if self.is_text() { self.workspace_bytes() } else { self.pipeline.batch_workspace_bytes() }
    }

    /// Writes one row's probabilities, one per class.
    ///
    /// # Errors
    /// If `row` or `probabilities` has the wrong length, `workspace` is too short, or `row` holds a
    /// refused cell. The probabilities are then NaN, so an earlier row's cannot be taken for these.
    pub fn score(
        &self,
        row: &[f32],
        workspace: &mut [u8],
        probabilities: &mut [f32],
    ) -> Result<(), ScoreError> {
        self.check_lengths(row, probabilities)
            .and_then(|()| self.score_rows(row, row.len(), 1, workspace, probabilities))
            .inspect_err(|_| probabilities.fill(f32::NAN))
    }

    /// Scores rows that start `stride` values apart, and writes their probabilities row by row.
    /// The last row may stop at its last field.
    ///
    /// # Errors
    /// If `rows` and `probabilities` do not hold the same number of rows, `workspace` is too short,
    /// or a row holds a refused cell. All the probabilities are then NaN.
    pub fn score_batch(
        &self,
        rows: &[f32],
        stride: usize,
        workspace: &mut [u8],
        probabilities: &mut [f32],
    ) -> Result<(), ScoreError> {
        let count = rows.len().div_ceil(stride.max(1));
        let fits = count.checked_mul(self.class_count()) == Some(probabilities.len());
        (if fits { Ok(()) } else { Err(ScoreError::Length) })
            .and_then(|()| self.score_rows(rows, stride, count, workspace, probabilities))
            .inspect_err(|_| probabilities.fill(f32::NAN))
    }

    fn score_rows(
        &self,
        rows: &[f32],
        stride: usize,
        count: usize,
        workspace: &mut [u8],
        probabilities: &mut [f32],
    ) -> Result<(), ScoreError> {
        if self.is_text() {
            return Err(ScoreError::WrongKind);
        }
        let classes = self.class_count();
        self.pipeline.run(rows, stride, count, workspace, &mut |block| {
            let found =
                block.floats.get(block.floats.len() - classes * block.lanes..).unwrap_or_default();
            let outputs = probabilities
                .get_mut(block.rows.start * classes..block.rows.end * classes)
                .unwrap_or_default();
            // The general loop below takes longer to set up than a single row takes to copy.
            if block.lanes == 1 {
                outputs.iter_mut().zip(found).for_each(|(output, found)| *output = *found);
                return;
            }
            let mut at = 0;
            for output in outputs {
                *output = found.get(at).copied().unwrap_or(f32::NAN);
                // Past a row's last class comes the next row's first.
                at += block.lanes;
                at -= if at >= found.len() { found.len() - 1 } else { 0 };
            }
        })?;
        if probabilities.iter().fold(false, |any, probability| any | probability.is_nan()) {
            Err(ScoreError::NotFinite)
        } else {
            Ok(())
        }
    }
}

/// Whether each of these lies from 0 to 1, and they add up to 1.
pub fn are_probabilities(values: &[f32]) -> bool {
    values.iter().all(|value| (0.0..=1.0).contains(value))
        && (values.iter().sum::<f32>() - 1.0).abs() <= SUM_TOLERANCE
}

/// The predicted class: the one with the highest probability, or the first of several.
pub fn most_likely(probabilities: &[f32]) -> usize {
    let higher = |best: (usize, f32), (class, &probability): (usize, &f32)| {
        if probability > best.1 { (class, probability) } else { best }
    };
    probabilities.iter().enumerate().fold((0, 0.0), higher).0
}
