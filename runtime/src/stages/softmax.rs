//! Probabilities from logits.

use crate::kernels::Isa;
use crate::kernels::math::{Exp, Sigmoid, map};
use crate::workspace::{Access, Frame};
use scorelet_formats::Range;

#[inline(always)]
pub(super) fn run<I: Isa, const ROWS: usize>(
    isa: I,
    input: Range,
    frame: &mut Frame<ROWS>,
) -> Option<()> {
    let Access { floats, output, .. } = frame.append_floats((input.len as usize).max(2))?;
    let logits = input.of(floats)?;
    // Clamping hides an overflow, so a logit that is not finite turns its row to NaN at the end.
    let unless_overflow = |value, logit: f32| if logit.is_finite() { value } else { f32::NAN };
    if let ([logit], [first, second]) = (logits, &mut *output) {
        for lane in 0..ROWS {
            first[lane] = -logit[lane];
            second[lane] = logit[lane];
        }
        map(isa, Sigmoid, output.as_flattened_mut());
        for output in output {
            combine(output, logits, unless_overflow);
        }
        return Some(());
    }
    let mut highest = *logits.first()?;
    combine(&mut highest, logits, |highest, logit| if logit > highest { logit } else { highest });
    for (output, logit) in output.iter_mut().zip(logits) {
        for lane in 0..ROWS {
            output[lane] = logit[lane] - highest[lane];
        }
    }
    map(isa, Exp, output.as_flattened_mut());
    let mut totals = [0.0f32; ROWS];
    combine(&mut totals, output, |total, share| total + share);
    combine(&mut totals, logits, unless_overflow);
    for output in output {
        for lane in 0..ROWS {
            output[lane] /= totals[lane];
        }
    }
    Some(())
}

/// Folds `columns` into `results`, lane by lane.
#[inline(always)]
fn combine<const ROWS: usize>(
    results: &mut [f32; ROWS],
    columns: &[[f32; ROWS]],
    step: impl Fn(f32, f32) -> f32,
) {
    for column in columns {
        for lane in 0..ROWS {
            results[lane] = step(results[lane], column[lane]);
        }
    }
}
