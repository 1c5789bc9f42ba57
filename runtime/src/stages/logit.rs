//! Logits from class shares, so that a forest blends with other models and ends as they do.

use crate::kernels::math::ln;
use crate::workspace::{Access, Frame};
use scorelet_formats::Range;

#[inline(always)]
pub(super) fn run<const ROWS: usize>(input: Range, frame: &mut Frame<ROWS>) -> Option<()> {
    let Access { floats, output, .. } = frame.append_floats(input.len as usize)?;
    for (output, &share) in
        output.as_flattened_mut().iter_mut().zip(input.of(floats)?.as_flattened())
    {
        let rest = if input.len == 1 { 1.0 - share } else { 1.0 };
        *output = ln(share / if rest > 1e-30 { rest } else { 1e-30 });
    }
    Some(())
}
