//! Shows on the device that scoring gives the bits that were validated.

use crate::{Model, ScoreError};
use core::hint::black_box;
use scorelet_formats::{Directory, Unaligned};

/// The stored rows, each followed by its expected probabilities, if there are some and all are whole.
pub(crate) fn cases<'a>(model: &Model<'a>) -> Option<&'a [Unaligned<f32>]> {
    let cases = Directory::read(model.body())?.self_test.read(model.body())?;
    (!cases.is_empty() && cases.len().is_multiple_of(model.field_count() + model.class_count()))
        .then_some(cases)
}

fn float_mode_is_standard() -> bool {
    let one = black_box(1.0f32);
    let tiny = black_box(f32::MIN_POSITIVE);
    let subnormal = black_box(tiny * 0.5);
    let keeps_subnormals =
        subnormal.to_bits() == 1 << 22 && (subnormal * 2.0).to_bits() == tiny.to_bits();
    // Each directed rounding mode moves one of these away from 1.
    let rounds_to_nearest = one + tiny == 1.0 && one - tiny == 1.0;
    keeps_subnormals && rounds_to_nearest
}

impl Model<'_> {
    /// Checks the processor's float mode, then scores the synthetic rows that the model carries
    /// and compares their bits with the trainer's. Call it from the task that will score.
    ///
    /// `row` is scratch space for one row.
    ///
    /// # Errors
    /// [`ScoreError::FloatMode`] or [`ScoreError::SelfTest`] if scores here would differ, or the
    /// errors of [`score`](Self::score).
    pub fn self_test(&self, row: &mut [f32], workspace: &mut [u8]) -> Result<(), ScoreError> {
        if row.len() != self.field_count() {
            return Err(ScoreError::Length);
        }
        if !float_mode_is_standard() {
            return Err(ScoreError::FloatMode);
        }
        let mut values = cases(self).ok_or(ScoreError::SelfTest)?.iter().map(|value| value.get());
        let mut same = true;
        let mut compare = |found: &[f32], values: &mut dyn Iterator<Item = f32>| {
            found
                .iter()
                .zip(values)
                .for_each(|(found, expected)| same &= found.to_bits() == expected.to_bits())
        };
        if cfg!(feature = "text") && self.is_text() {
            let mut document = self.document(workspace)?;
            self.text_names().for_each(|words| document.feed(words.as_bytes()));
            document.finish_with(&mut |found| compare(found, &mut values))?;
        }
        while values.len() > 0 && !self.is_text() {
            row.iter_mut().zip(&mut values).for_each(|(field, value)| *field = value);
            self.pipeline.run(row, row.len(), 1, workspace, &mut |block| {
                compare(
                    block.floats.get(block.floats.len() - self.class_count()..).unwrap_or_default(),
                    &mut values,
                );
            })?;
        }
        if same { Ok(()) } else { Err(ScoreError::SelfTest) }
    }
}
